"""Kernels that bound and keep clauses by the examples that they cover, and that conjoin parts."""

import numpy as np

from relearn.engine.intrinsics import as_long, bit_count
from relearn.engine.jit import Floats, Ids, Longs, inlined, inner, kernel
from relearn.search.programs.kernels import (
    ACCURACY,
    AIM,
    AT,
    BODY,
    CEILING,
    COVERAGE,
    CURSOR,
    CUT,
    DONE,
    ERROR,
    FLOOR,
    FOUND,
    FULL,
    GAIN,
    HEAD,
    JUDGES,
    LAPLACE,
    LAST,
    LENGTH,
    LIMIT,
    LOCALS,
    MAX_ARITY,
    MENTIONS,
    MISS,
    MOST_WRONG,
    NEXT,
    NODES,
    PART_LIMITS,
    PART_ONCE,
    PART_WRONG,
    PARTS,
    PAUSED,
    PENDING,
    POSONLY,
    PRECISION,
    PRICE,
    PRIOR,
    SEEN,
    SIZE,
    SKIPPED,
    SLACK,
    STRIDE,
    USED_ONCE,
    USEFUL,
    VAR_LIMIT,
    VARS,
    WEIGHT,
    WORK,
    WRONG,
    Conjunctions,
    Found,
    Harvest,
    Parts,
)


@kernel
def score(aim: int, aims: Floats, hits: float, wrong: float, price: float) -> float:
    """How good a clause is by itself. It rises with `hits`, and with nothing else."""
    if aim == GAIN:
        return aims[MISS] * hits - aims[ERROR] * wrong - price
    if aim == COVERAGE:
        return aims[MISS] * hits - aims[ERROR] * wrong
    if aim == POSONLY:
        return np.log(hits) - np.log((wrong + 1) / (aims[WEIGHT] + 2)) - (price + 1) / hits
    weight = 0.0 if aim == ACCURACY else 2.0 if aim == LAPLACE else aims[WEIGHT]
    weight = np.sqrt(hits + wrong) if weight < 0 else weight
    return (hits + weight * (0.5 if aim == LAPLACE else aims[PRIOR])) / (hits + wrong + weight)


@inlined
def could_do(aims: Floats, least: Floats, aim: int, hits: int, price: float, limit: float) -> bool:
    """Whether a clause could be of use at this price, even if it covered no negative."""
    if price >= limit - SLACK or hits < least[min(int(price), len(least) - 1)]:
        return False
    return aim < GAIN or score(aim, aims, float(hits), 0.0, price) > aims[FLOOR] + SLACK


@kernel
def allowance(aim: int, aims: Floats, hits: int, price: float) -> float:
    """The most negatives that a clause may cover, and still be wanted."""
    most = min(aims[MOST_WRONG], hits / aims[PRECISION] - hits + SLACK)
    if aim == USEFUL:
        return min(most, (min(aims[MISS] * hits, aims[CEILING]) - price) / aims[ERROR] - SLACK)
    if aim in (GAIN, COVERAGE):
        return min(most, (score(aim, aims, float(hits), 0.0, price) - aims[FLOOR]) / aims[ERROR])
    return most


@inner
def judged(
    judges: Longs,
    verdicts: Floats,
    state: Longs,
    covers: Longs,
    hits: int,
    miss: float,
    limit: float,
) -> float:
    """The least that it costs to do a clause's work with a judge, and miss the other positives."""
    for judge in range(state[JUDGES]):
        cost, word = verdicts[judge, 0], 0
        if cost + miss * max(0.0, hits - verdicts[judge, 1]) < limit:
            while word < judges.shape[1] and cost < limit:
                cost += miss * bit_count(covers[word] & ~judges[judge, word])
                word += 1
            limit = min(limit, cost)
    state[WORK] += state[JUDGES]
    return limit


@inner
def is_news(
    hashes: Longs, cheapest: Floats, state: Longs, covers: Longs, salt: int, price: float
) -> bool:
    """Whether nothing as cheap has had these examples, and this salt. A hash stands for them."""
    mixed = salt
    for word in range(len(covers)):
        mixed ^= covers[word]
        for _ in range(2):  # one round would let a change in the top bit cancel the next word's
            mixed = mixed * 0x1E3779B97F4A7C15 + 1
            mixed ^= mixed >> 32 & 0xFFFFFFFF
    state[WORK] += 20 + 2 * len(covers)
    mixed, slot = mixed | 1, mixed >> 20 & (len(hashes) - 1)
    while hashes[slot] and hashes[slot] != mixed:
        slot = (slot + 1) & (len(hashes) - 1)
    if hashes[slot] and cheapest[slot] <= price + SLACK:
        return False
    if hashes[slot] or 2 * state[SEEN] < len(hashes):
        state[SEEN] += hashes[slot] == 0
        hashes[slot], cheapest[slot] = mixed, price
    return True


@inlined
def is_new_part(harvest: Harvest, state: Longs, facts: Ids, covers: Longs, price: float) -> bool:
    salt = (1 + facts[LOCALS]) | facts[MENTIONS] << 5 | facts[PART_ONCE] << 32
    return is_news(
        harvest.hashes, harvest.cheapest, state, covers, salt * 0x2545F4914F6CDD1D, price
    )


@inner
def reap(harvest: Harvest, state: Longs, hits: int, wrong: int, price: float) -> bool:
    """Keep the clause whose examples are in the next free place, if it is wanted.

    Then the caller writes its literals.
    """
    aims, aim, covers = harvest.aims, state[AIM], harvest.found.covers[state[FOUND]]
    if aim >= GAIN:
        value = score(aim, aims, float(hits), float(wrong), price)
        if value <= aims[FLOOR] + SLACK:
            return False
        aims[FLOOR] = value
    elif not is_news(harvest.hashes, harvest.cheapest, state, covers, as_long(0), price):
        return False
    harvest.found.prices[state[FOUND]] = price
    state[FOUND] += 1
    judge = state[JUDGES]
    if aim == USEFUL and wrong == 0 and judge < len(harvest.judges):
        for word in range(harvest.judges.shape[1]):
            harvest.judges[judge, word] = covers[word]
        harvest.verdicts[judge, 0], harvest.verdicts[judge, 1] = price, hits
        state[JUDGES] += 1
    return True


@inlined
def _copy(source: Found, number: int, target: Found, place: int) -> None:
    target.prices[place] = source.prices[number]
    for word in range(source.covers.shape[1]):
        target.covers[place, word] = source.covers[number, word]
    for literal in range(source.literals.shape[1]):
        for k in range(1 + MAX_ARITY):
            target.literals[place, literal, k] = source.literals[number, literal, k]


@kernel
def absorb(
    harvest: Harvest,
    parts: Parts,
    state: Longs,
    found: Found,
    clauses: int,
    more: Parts,
    count: int,
) -> None:
    """Keep those of another lane's clauses and parts that are news here."""
    for number in range(clauses):
        _copy(found, number, harvest.found, state[FOUND])
        hits = wrong = 0
        for word in range(found.covers.shape[1]):
            ones = bit_count(found.covers[number, word])
            is_positive = word < harvest.judges.shape[1]
            hits, wrong = hits + ones * is_positive, wrong + ones * (not is_positive)
        reap(harvest, state, hits, wrong, found.prices[number])
    for number in range(count):
        part, facts, price = state[PARTS], more.facts[number], more.found.prices[number]
        if part == len(parts.limits):
            state[SKIPPED] += 1
        elif is_new_part(harvest, state, facts, more.found.covers[number], price):
            _copy(more.found, number, parts.found, part)
            for field in range(len(facts)):
                parts.facts[part, field] = facts[field]
            parts.limits[part], state[PARTS] = more.limits[number], part + 1


@inner
def _write(parts: Parts, stack: Conjunctions, depth: int, last: int, head: int, out: Ids) -> None:
    """The literals of a conjunction. Each part's local variables follow those before."""
    length = offset = 0
    for level in range(depth + 1):
        part = stack.lists[level, stack.nodes[level, CURSOR]] if level < depth else last
        for literal in range(parts.facts[part, LENGTH]):
            for k in range(1 + MAX_ARITY):
                value = parts.found.literals[part, literal, k]
                out[length, k] = value + offset if k and value >= head else value
            length += 1
        offset += parts.facts[part, LOCALS]
    out[length, 0] = -1


@inner
def _try_parts(
    parts: Parts, harvest: Harvest, state: Longs, stack: Conjunctions, depth: int
) -> int:
    """Add to a conjunction each part that comes before its last one, and list those that go on."""
    lists, nodes, bounds, bits = stack
    aims, aim, facts, covers = harvest.aims, state[AIM], parts.facts, parts.found.covers
    node, split, words = nodes[depth], harvest.judges.shape[1], covers.shape[1]
    own, node[LAST] = bits[depth], 0
    for place in range(nodes[depth - 1, CURSOR]):
        part = lists[depth - 1, place]
        spare = state[BODY] - node[SIZE] - facts[part, LENGTH]
        if spare < 0:
            state[CUT] |= bounds[depth, PRICE] + facts[part, LENGTH] < bounds[depth, LIMIT] - SLACK
            break
        state[WORK] += 1
        if (
            node[VARS] + facts[part, LOCALS] > state[VAR_LIMIT]
            or node[USED_ONCE] & facts[part, PART_ONCE]
        ):
            continue
        price = bounds[depth, PRICE] + parts.found.prices[part] - 1
        pending = node[PENDING] & ~facts[part, MENTIONS]
        limit = min(bounds[depth, LIMIT], parts.limits[part], aims[CEILING])
        if price + (pending != 0) >= limit - SLACK:
            continue
        if pending and not spare:
            state[CUT] = 1
            continue
        if state[FOUND] + 1 == len(harvest.found.prices):
            return FULL
        both, hits, wrong = harvest.found.covers[state[FOUND]], 0, 0
        for word in range(split):
            both[word] = own[word] & covers[part, word]
            hits += bit_count(both[word])
        state[WORK] += 4 + split // 2
        state[NODES] += spare == 0
        limit = min(limit, aims[MISS] * hits) if aim == USEFUL else limit
        if not could_do(aims, harvest.least, aim, hits, price, limit):
            continue
        for word in range(split, words):
            both[word] = own[word] & covers[part, word]
            wrong += bit_count(both[word])
        state[WORK] += 4 + (words - split) // 2
        # Either side is idle if it turns away no negative that the other lets in, and pays no debt.
        if wrong == node[WRONG] and pending == node[PENDING]:
            continue
        if (
            wrong == facts[part, PART_WRONG]
            and pending == nodes[0, PENDING] & ~facts[part, MENTIONS]
        ):
            continue
        wanted = pending == 0 and wrong <= allowance(aim, aims, hits, price)
        if aim == USEFUL and (wanted or spare > 0):
            limit = judged(harvest.judges, harvest.verdicts, state, both, hits, aims[MISS], limit)
        if wanted and price < limit - SLACK:
            if reap(harvest, state, hits, wrong, price):
                literals = harvest.found.literals[state[FOUND] - 1]
                _write(parts, stack, depth, as_long(part), state[HEAD], literals)
            limit = min(limit, price + aims[ERROR] * wrong) if aim <= GAIN or not wrong else limit
        if could_do(aims, harvest.least, aim, hits, price + 1, limit):
            state[CUT] |= spare == 0
            if spare:
                lists[depth, node[LAST]] = part
                bounds[depth, PART_LIMITS + node[LAST]] = limit
                node[LAST] += 1
    return DONE


@kernel
def conjoin(parts: Parts, harvest: Harvest, state: Longs, stack: Conjunctions, work: int) -> int:
    """Try the conjunctions of parts, depth first."""
    lists, nodes, bounds, bits = stack
    while state[AT] >= 0:
        depth = state[AT]
        node = nodes[depth]
        if node[CURSOR] < 0:
            if state[WORK] > work:
                return PAUSED
            if _try_parts(parts, harvest, state, stack, depth) == FULL:
                return FULL
            node[CURSOR], node[NEXT], node[STRIDE] = 0, 1, 1
        elif node[NEXT] >= node[LAST]:
            state[AT] -= 1
        else:
            node[CURSOR] = node[NEXT]
            node[NEXT] += node[STRIDE]
            part, child = lists[depth, node[CURSOR]], nodes[depth + 1]
            facts, child[WRONG] = parts.facts[part], 0
            for word in range(bits.shape[1]):
                bits[depth + 1, word] = bits[depth, word] & parts.found.covers[part, word]
                if word >= harvest.judges.shape[1]:
                    child[WRONG] += bit_count(bits[depth + 1, word])
            child[SIZE], child[VARS] = node[SIZE] + facts[LENGTH], node[VARS] + facts[LOCALS]
            child[PENDING] = node[PENDING] & ~facts[MENTIONS]
            child[USED_ONCE], child[CURSOR] = node[USED_ONCE] | facts[PART_ONCE], -1
            bounds[depth + 1, PRICE] = bounds[depth, PRICE] + parts.found.prices[part] - 1
            bounds[depth + 1, LIMIT] = bounds[depth, PART_LIMITS + node[CURSOR]]
            state[WORK] += 8 + bits.shape[1]
            state[AT] += 1
    return DONE
