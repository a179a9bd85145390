"""Kernels that build a tree of prefixes, and merge its states into an automaton.

Red states are settled. A blue one is the root of a subtree that hangs from a red one, and is either
folded into some red state or made red itself.
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Mask, inlined, inner, kernel

REDS, WORK, FOLDED, MOVED = range(4)
REFUSED = -np.inf


class Machine(NamedTuple):
    child: Ids  # (nodes, symbols), -1 for none
    counts: Floats  # (nodes, outcomes + 1); last comes the weight of all that passes through
    is_red: Mask
    reds: Ids
    tally: Longs  # by REDS, WORK, FOLDED and MOVED
    pairs: Ids  # (nodes, 2): each node of the blue side, after the one that it is folded into
    moved: Ids  # (nodes, 2): a node and a symbol, where a subtree was hung on


class Taste(NamedTuple):
    """With a `doubt`, counts are of symbols and ends, and two nodes may differ by so many nats.

    With none they are of classes, of which a share `noise` may be wrong.
    """

    noise: float
    doubt: float
    surprises: Floats  # of each class
    order: Floats  # of the blue nodes, where that is not by their weight
    takes_first: bool
    width: int  # how many blue nodes to try


@kernel
def plant(symbols: Ids, starts: Longs, child: Ids, ends: Ids) -> int:
    """`child` is all -1. Gives the number of nodes, or 0 if it lacks room for them."""
    size = 1
    for s in range(len(ends)):
        node = 0
        for symbol in symbols[starts[s] : starts[s + 1]]:
            if child[node, symbol] < 0:
                if size == len(child):
                    return 0
                child[node, symbol], size = size, size + 1
            node = child[node, symbol]
        ends[s] = node
    return size


@kernel
def add_up(child: Ids, through: Floats) -> None:
    """From the weight that ends in each node to that which reaches it."""
    for node in range(len(child) - 1, -1, -1):
        for below in child[node]:
            through[node] += through[below] if below >= 0 else 0.0


@kernel
def breadth_first(child: Ids, is_seen: Mask, queue: Ids) -> int:
    """Lists the nodes that can be reached from the first, and gives their number."""
    at, size, queue[0], is_seen[0] = 0, 1, 0, True
    while at < size:
        for below in child[queue[at]]:
            if below >= 0 and not is_seen[below]:
                queue[size], is_seen[below], size = below, True, size + 1
        at += 1
    return size


@inlined
def _likeness(one: Floats, other: Floats) -> float:
    """The logarithm of the Bayes factor for two rows of counts having one distribution."""
    kinds = len(one) - 1
    prior, found = min(0.5, 2 / kinds), 0.0
    for k in range(kinds + 1):
        if one[k] > 1e-9 and other[k] > 1e-9:
            base, sign = (prior, 1) if k < kinds else (prior * kinds, -1)
            apart = lgamma(one[k] + base) + lgamma(other[k] + base)
            found += sign * (lgamma(one[k] + other[k] + base) + lgamma(base) - apart)
    return found


@inlined
def _clash(one: Floats, other: Floats) -> tuple[float, float, int]:
    """The errors that merging adds, the weight that is put to the test, and the class."""
    most = own = theirs = total = rest = 0.0
    label = 0
    for k in range(len(one) - 1):
        own = max(own, one[k])
        theirs = max(theirs, other[k])
        total = total + one[k]
        rest = rest + other[k]
        if one[k] + other[k] > most:
            most, label = one[k] + other[k], k
    return own + theirs - most, min(total, rest), label


@inner
def _fold(machine: Machine, taste: Taste, parent: int, symbol: int, red: int) -> float:
    """Merge a blue node into a red one, as far as that goes. Gives the evidence, or REFUSED."""
    child, counts, pairs, tally = machine.child, machine.counts, machine.pairs, machine.tally
    pairs[0, 0], pairs[0, 1], child[parent, symbol] = red, child[parent, symbol], red
    done, size, moved, evidence, errors, tested = 0, 1, 0, 0.0, 0.0, 0.0
    while done < size:
        into, node = pairs[done, 0], pairs[done, 1]
        if taste.doubt:
            likeness = _likeness(counts[into], counts[node])
            evidence = REFUSED if likeness < -taste.doubt else evidence + likeness
        else:
            wrong, weight, label = _clash(counts[into], counts[node])
            if weight > 1e-9:
                errors, tested = errors + wrong, tested + weight
                evidence += (weight - wrong) * taste.surprises[label]
                evidence += wrong * np.log(taste.noise) if wrong > 1e-9 and taste.noise else 0.0
                expected = taste.noise * tested
                if errors > expected + 3 * np.sqrt(expected) + (1.0 if taste.noise else 1e-7):
                    evidence = REFUSED
        if evidence == REFUSED:
            break
        for k in range(counts.shape[1]):
            counts[into, k] += counts[node, k]
        done += 1
        for a in range(child.shape[1]):
            if child[node, a] >= 0 and child[into, a] >= 0:
                pairs[size, 0], pairs[size, 1], size = child[into, a], child[node, a], size + 1
            elif child[node, a] >= 0:
                child[into, a] = child[node, a]
                machine.moved[moved, 0], machine.moved[moved, 1], moved = into, a, moved + 1
    tally[WORK] += (done + 2) * child.shape[1]
    tally[FOLDED], tally[MOVED] = done, moved
    return evidence


@inner
def _undo(machine: Machine, parent: int, symbol: int) -> None:
    counts, pairs = machine.counts, machine.pairs
    for n in range(machine.tally[FOLDED] - 1, -1, -1):
        for k in range(counts.shape[1]):
            counts[pairs[n, 0], k] -= counts[pairs[n, 1], k]
    for n in range(machine.tally[MOVED]):
        machine.child[machine.moved[n, 0], machine.moved[n, 1]] = -1
    machine.child[parent, symbol] = pairs[0, 1]


@inner
def _next_blue(machine: Machine, taste: Taste, below: float, after: int) -> tuple[int, int, float]:
    """The parent, symbol and rank of the first that comes after this rank and node."""
    found, way, best, chosen = -1, 0, -np.inf, 0
    for parent in machine.reds[: machine.tally[REDS]]:
        for symbol in range(machine.child.shape[1]):
            node = machine.child[parent, symbol]
            if node >= 0 and not machine.is_red[node]:
                rank = taste.order[node] if len(taste.order) else machine.counts[node, -1]
                is_later = rank < below or (rank == below and node > after)
                if is_later and (rank > best or (rank == best and node < chosen)):
                    found, way, best, chosen = parent, symbol, rank, node
    machine.tally[WORK] += machine.tally[REDS] * machine.child.shape[1]
    return found, way, best


@kernel
def merge(machine: Machine, taste: Taste, most_states: int, until: int) -> bool:
    """Go on until so much work is done, or there are more states. Gives whether no blue is left."""
    tally = machine.tally
    while tally[WORK] < until and tally[REDS] <= most_states:
        best, chosen, rank, blue = REFUSED, (-1, 0, 0), np.inf, -1
        for tried in range(taste.width):
            parent, symbol, rank = _next_blue(machine, taste, rank, blue)
            if parent < 0 and not tried:
                return True
            if parent < 0:
                break
            blue, fits = machine.child[parent, symbol], False
            for red in machine.reds[: tally[REDS]]:
                evidence = _fold(machine, taste, parent, symbol, int(red))
                _undo(machine, parent, symbol)
                fits |= evidence > REFUSED
                if evidence > best:
                    best, chosen = evidence, (parent, symbol, int(red))
                if fits and taste.takes_first:
                    break
            if not fits:
                machine.reds[tally[REDS]], machine.is_red[blue], best = blue, True, REFUSED
                tally[REDS] += 1
                break
        if best > REFUSED:
            _fold(machine, taste, chosen[0], chosen[1], chosen[2])
    return False
