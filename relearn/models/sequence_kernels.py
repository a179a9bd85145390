"""Kernels that run automata and hidden Markov models. Sequence s is `starts[s]:starts[s + 1]`."""

from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, inlined, kernel

LEAST = 1e-300


class Arcs(NamedTuple):
    """State q has the arcs `starts[q]:starts[q + 1]`, in order of symbol.

    An arc has its own share of the state's probability. The `rest` is spread as by the state's
    `fallback`, which comes before it; and that of state 0, evenly.
    """

    starts: Longs
    symbols: Ids
    targets: Ids
    shares: Floats
    rest: Floats
    fallback: Ids


@kernel
def accept(moves: Ids, symbols: Ids, starts: Longs, reached: Ids) -> None:
    """The state in which each sequence ends. `moves` is (states, symbols)."""
    for s in range(len(reached)):
        state = 0
        for symbol in symbols[starts[s] : starts[s + 1]]:
            state = moves[state, symbol]
        reached[s] = state


@inlined
def _step(arcs: Arcs, state: int, symbol: int, outcomes: int) -> tuple[float, int]:
    """A symbol's probability, and the state that it leads to."""
    chance, left, target = 0.0, 1.0, -1
    while True:
        low, end = arcs.starts[state], arcs.starts[state + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if arcs.symbols[middle] < symbol else (low, middle)
        if low < end and arcs.symbols[low] == symbol:
            chance += left * arcs.shares[low]
            target = arcs.targets[low] if target < 0 else target
        left *= arcs.rest[state]
        if state == 0:
            return chance + left / outcomes, max(target, 0)
        state = arcs.fallback[state]


@kernel
def chances_at(arcs: Arcs, states: Ids, symbols: Ids, outcomes: int, found: Floats) -> None:
    for n in range(len(found)):
        found[n] = _step(arcs, states[n], symbols[n], outcomes)[0]


@kernel
def follow(
    arcs: Arcs,
    first: int,
    outcomes: int,
    symbols: Ids,
    starts: Longs,
    chances: Floats,
    reached: Ids,
) -> None:
    """The probability of each symbol, and the state in which each sequence ends."""
    for s in range(len(reached)):
        state = first
        for at in range(starts[s], starts[s + 1]):
            chances[at], state = _step(arcs, state, symbols[at], outcomes)
        reached[s] = state


@kernel
def viterbi(
    first: Floats,
    moves: Floats,
    emits: Floats,
    symbols: Ids,
    starts: Longs,
    best: Floats,
    paths: Ids,
    logs: Floats,
) -> None:
    """All in logarithms. `emits` is (symbols, states), and `best` is room for the longest sequence.

    Of equally likely states the first ends a path, and the last comes before another.
    """
    states, whole = len(first), len(first) - len(first) % 4
    for s in range(len(logs)):
        own, path = symbols[starts[s] : starts[s + 1]], paths[starts[s] : starts[s + 1]]
        logs[s] = 0.0
        if not len(own):
            continue
        for q in range(states):
            best[0, q] = first[q] + emits[own[0], q]
        for t in range(1, len(own)):
            before, now, emitted = best[t - 1], best[t], emits[own[t]]
            # Four states at a time, so that no comparison waits for the one before it.
            for q in range(0, whole, 4):
                a = b = c = d = -np.inf
                for p in range(states):
                    earlier, onward = before[p], moves[p, q:]
                    a, b = max(a, earlier + onward[0]), max(b, earlier + onward[1])
                    c, d = max(c, earlier + onward[2]), max(d, earlier + onward[3])
                four, more = now[q:], emitted[q:]
                four[0], four[1], four[2], four[3] = (
                    a + more[0],
                    b + more[1],
                    c + more[2],
                    d + more[3],
                )
            for q in range(whole, states):
                a = -np.inf
                for p in range(states):
                    a = max(a, before[p] + moves[p, q])
                now[q] = a + emitted[q]
        state, last = 0, best[len(own) - 1]
        for q in range(states):
            state = q if last[q] > last[state] else state
        path[len(own) - 1], logs[s] = state, last[state]
        for t in range(len(own) - 2, -1, -1):
            following, most = state, -np.inf
            for p in range(states):
                if best[t, p] + moves[p, following] >= most:
                    state, most = p, best[t, p] + moves[p, following]
            path[t] = state


@kernel
def forward(
    first: Floats,
    moves: Floats,
    emits: Floats,
    symbols: Ids,
    starts: Longs,
    beliefs: Floats,
    chances: Floats,
) -> None:
    """For each symbol: its probability after those before it, and then that of each state."""
    for s in range(len(starts) - 1):
        for t in range(starts[s], starts[s + 1]):
            now, emitted, total = beliefs[t], emits[symbols[t]], 0.0
            for q in range(len(first)):
                now[q] = first[q] if t == starts[s] else 0.0
            for p in range(len(first) * (t > starts[s])):
                earlier, onward = beliefs[t - 1, p], moves[p]
                for q in range(len(first)):
                    now[q] += earlier * onward[q]
            for q in range(len(first)):
                now[q] *= emitted[q]
                total += now[q]
            chances[t] = max(total, LEAST)
            for q in range(len(first)):
                now[q] = now[q] / total if total > LEAST else 1 / len(first)


@kernel
def backward(
    moves: Floats,
    emits: Floats,
    symbols: Ids,
    starts: Longs,
    weights: Floats,
    beliefs: Floats,
    chances: Floats,
    room: Floats,
    moved: Floats,
    emitted: Floats,
) -> None:
    """Makes `forward`'s beliefs those given the whole sequence, and adds up the expected counts.

    Those of `moved` are yet to be multiplied by `moves`. `room` has two rows.
    """
    later, ahead = room[0], room[1]
    for s in range(len(starts) - 1):
        for q in range(len(later)):
            later[q] = 1.0
        for t in range(starts[s + 1] - 1, starts[s] - 1, -1):
            now, emitting, own = beliefs[t], emits[symbols[t]], emitted[symbols[t]]
            for q in range(len(later)):
                now[q] *= later[q]
                own[q] += weights[s] * now[q]
                ahead[q] = later[q] * emitting[q] / chances[t]
            for p in range(len(later) * (t > starts[s])):
                total, earlier, onward, sums = (
                    0.0,
                    weights[s] * beliefs[t - 1, p],
                    moves[p],
                    moved[p],
                )
                for q in range(len(later)):
                    total += onward[q] * ahead[q]
                    sums[q] += earlier * ahead[q]
                later[p] = total
