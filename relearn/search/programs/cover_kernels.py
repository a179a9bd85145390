"""Kernels that choose among clauses whose coverage is known.

`covers` has a bitset for each clause: the positives in the first `split` words, then the negatives.
"""

import numpy as np

from relearn.engine.intrinsics import bit_count, lowest_bit
from relearn.engine.jit import Floats, Longs, inlined, inner, kernel

_SLACK = 1e-6


@inlined
def _beyond(covers: Longs, clause: int, covered: Longs, first: int, last: int) -> int:
    count = 0
    for word in range(first, last):
        count += bit_count(covers[clause, word] & ~covered[word])
    return count


@inner
def _unite(covers: Longs, members: Longs, count: int, skipped: int, covered: Longs) -> None:
    for word in range(len(covered)):
        covered[word] = 0
    for n in range(count):
        if n != skipped:
            for word in range(len(covered)):
                covered[word] |= covers[members[n], word]


@inlined
def _random(seed: int) -> int:
    return (seed * 0x5851F42D4C957F2D + 0x14057B7EF767814F) & 0x7FFFFFFFFFFFFFFF


@kernel
def combine(
    covers: Longs,
    prices: Floats,
    split: int,
    miss: float,
    error: float,
    best: Longs,
    size: int,
    rounds: int,
    seed: int,
    scratch: Longs,
) -> tuple[int, int]:
    """Improve the choice `best[:size]`. Returns its new size, and the work done.

    Each round drops a few clauses at random, adds others greedily, and drops those that no longer
    pay. It may go on from a choice that is a little worse. `len(best)` is the most to choose.
    """
    words, work = covers.shape[1], 0
    covered, current, trial, hopeful = scratch[0, :words], scratch[1], scratch[2], scratch[3]
    kept, best_gain = size, -np.inf
    for n in range(size):
        current[n] = best[n]
    for turn in range(rounds + 2):
        count = kept if turn != 1 else 0
        for n in range(count):
            trial[n] = current[n]
        seed, banned = _random(seed), -1
        for _ in range(min(count, 1 + (seed >> 40) % 3) if turn else 0):
            seed, count = _random(seed), count - 1
            n = (seed >> 33) % (count + 1)
            banned, trial[n] = trial[n], trial[count]
        _unite(covers, trial, count, count, covered)
        left = len(prices)
        for n in range(left):
            hopeful[n] = n
        while count < len(best):
            chosen, top, still = -1, 0.0, 0
            work += left * split
            for n in range(left):
                clause = hopeful[n]
                gain = miss * _beyond(covers, clause, covered, 0, split) - prices[clause]
                if gain > _SLACK:
                    hopeful[still], still = clause, still + 1
                    loss = error * _beyond(covers, clause, covered, split, words)
                    merit = (gain - loss) / (prices[clause] + loss if turn & 1 else 1.0)
                    if turn > 3 and merit > 0:
                        seed = _random(seed)
                        merit *= 1 + (seed >> 53) / 4096
                    if merit > top and gain - loss > _SLACK and clause != banned:
                        chosen, top = clause, merit
            work += still * (words - split + 8)
            if chosen < 0 and banned < 0:
                break
            left, banned = still, -1
            if chosen >= 0:
                trial[count], count = chosen, count + 1
                for word in range(words):
                    covered[word] |= covers[chosen, word]
        while True:
            worst, least = -1, _SLACK
            for n in range(count):
                _unite(covers, trial, count, n, covered)
                gain = miss * _beyond(covers, trial[n], covered, 0, split) - prices[trial[n]]
                gain -= error * _beyond(covers, trial[n], covered, split, words)
                if gain < least:
                    worst, least = n, gain
            work += count * count * words
            if worst < 0:
                break
            count -= 1
            trial[worst] = trial[count]
        _unite(covers, trial, count, count, covered)
        gain = 0.0
        for word in range(words):
            gain += (miss if word < split else -error) * bit_count(covered[word])
        for n in range(count):
            gain -= prices[trial[n]]
        if gain > best_gain - 1 - _SLACK:
            kept = count
            for n in range(count):
                current[n] = trial[n]
        if gain > best_gain + _SLACK:
            size, best_gain = count, gain
            for n in range(count):
                best[n] = trial[n]
    return size, work


@kernel
def add_undominated(
    covers: Longs,
    prices: Floats,
    split: int,
    miss: float,
    error: float,
    clauses: Longs,
    kept: Longs,
    count: int,
) -> tuple[int, int]:
    """Add to `kept[:count]` each clause that none of those could replace at no loss.

    Returns their new number, and the work done.
    """
    work = 0
    for clause in clauses:
        rival = 0
        while rival < count:
            other, word = kept[rival], 0
            loss = prices[other] - prices[clause]
            while word < covers.shape[1] and loss <= _SLACK:
                own, theirs = covers[clause, word], covers[other, word]
                lost = own & ~theirs if word < split else theirs & ~own
                loss += (miss if word < split else error) * bit_count(lost)
                word += 1
            if loss <= _SLACK:
                break
            rival += 1
        work += 3 * rival
        if rival == count:
            kept[count], count = clause, count + 1
    return count, work


@kernel
def spread(
    bases: Longs, edges: Longs, guards: Longs, first: int, second: int, proved: Longs
) -> int:
    """Which base clauses end a proof of each call, (calls, words), under two guards.

    `edges` has rows for the caller, the callee, the step (0 or 1) and its bit in the guards.
    Returns the work.
    """
    for call in range(len(bases)):
        for word in range(bases.shape[1]):
            proved[call, word] = bases[call, word]
    changed, work = 1, bases.size
    while changed:
        changed = 0
        for edge in range(edges.shape[1] - 1, -1, -1):
            bit = edges[3, edge]
            if guards[second if edges[2, edge] else first, bit >> 6] >> (bit & 63) & 1:
                caller, callee = edges[0, edge], edges[1, edge]
                for word in range(bases.shape[1]):
                    changed |= proved[callee, word] & ~proved[caller, word]
                    proved[caller, word] |= proved[callee, word]
        work += edges.shape[1] * (2 + bases.shape[1])
    return work


@kernel
def bound_steps(
    bases: Longs,
    prices: Floats,
    edges: Longs,
    guards: Longs,
    pairs: Longs,
    examples: Longs,
    positives: int,
    penalties: Floats,
    proved: Longs,
    counts: Floats,
    bounds: Floats,
) -> int:
    """For each pair of guards and each row of penalties, the least that bases and errors can cost.

    Each positive pays for being missed, or its share of the cheapest base that leads to it. A row
    of penalties is for a miss, for an error, and for the part of an error that goes into the share.
    """
    work = 0
    for pair in range(len(pairs)):
        work += spread(bases, edges, guards, pairs[pair, 0], pairs[pair, 1], proved)
        for base in range(len(prices)):
            counts[0, base] = counts[1, base] = 0.0
        for n in range(len(examples)):
            for word in range(bases.shape[1]):
                bits = proved[examples[n], word]
                work += 2 * bit_count(bits)
                while bits:
                    counts[int(n >= positives), 64 * word + lowest_bit(bits)] += 1
                    bits &= bits - 1
        for row in range(len(penalties)):
            miss, error, shared = penalties[row, 0], penalties[row, 1], penalties[row, 2]
            for base in range(len(prices)):
                hits, wrong = counts[0, base], counts[1, base]
                pays = miss * hits - error * wrong > prices[base] and (wrong == 0 or error < 1e5)
                counts[2, base] = (prices[base] + shared * wrong) / hits if pays else miss
            bounds[pair, row] = 0.0
            for n in range(positives):
                least = miss
                for word in range(bases.shape[1]):
                    bits = proved[examples[n], word]
                    while bits:
                        least = min(least, counts[2, 64 * word + lowest_bit(bits)])
                        bits &= bits - 1
                bounds[pair, row] += least
    return work
