"""Follows rules through a graph.

A body is three steps, of which the last may be NONE, from the node that is asked about to an
answer. No node comes twice on a path, so no proof of an edge can use that edge. A body that begins
with OF_START or OF_END says only that this end has an edge, by its second step, to some third node.
"""

from typing import Any

from relearn.engine.jit import Bytes, Ids, Longs, inlined, inner, kernel

NONE, OF_START, OF_END = -1, -2, -3
_MANY = -1


@inlined
def _first(edges: Any, node: int, step: int) -> int:
    low, high = edges.starts[node], edges.starts[node + 1]
    while low < high:
        middle = (low + high) >> 1
        if edges.steps[middle] < step:
            low = middle + 1
        else:
            high = middle
    return int(low)


@inlined
def _has(edges: Any, node: int, at: int, step: int) -> bool:
    return bool(at < edges.starts[node + 1] and edges.steps[at] == step)


@inner
def _hangs(edges: Any, body: Ids, start: int, end: int) -> bool:
    node, other = (start, end) if body[0] == OF_START else (end, start)
    at = _first(edges, node, body[1])
    return _has(edges, node, at, body[1]) and (
        edges.ends[at] != other or _has(edges, node, at + 1, body[1])
    )


@inner
def _walk(edges: Any, body: Ids, start: int, room: Ids) -> int:
    """Put the ends of the paths first in `room[0]`, and give their number.

    `room` is (4, nodes): two lists of nodes, and for each list the only node that leads to each
    of them, plus 1, or else _MANY. Those two are all 0 between calls.
    """
    length = 1 + (body[1] != NONE) + (body[2] != NONE)
    side, size = length & 1, 1
    room[side, 0] = start
    for k in range(length):
        nodes, before, fresh, since = room[side], room[side + 2], room[1 - side], room[3 - side]
        found = 0
        for node in nodes[:size]:
            at, barred = _first(edges, node, body[k]), before[node] - 1
            while _has(edges, node, at, body[k]):
                end = edges.ends[at]
                at += 1
                if end != start and end != barred:
                    if since[end] == 0:
                        fresh[found] = end
                        found += 1
                    since[end] = node + 1 if since[end] == 0 else _MANY
            before[node] = 0
        side, size = 1 - side, found
    for node in room[0, :size]:
        room[2, node] = 0
    return size


@kernel
def scores(edges: Any, bodies: Ids, weights: Longs, starts: Ids, room: Ids, out: Longs) -> None:
    """`out` is (starts + 1, nodes), and all 0. Its last row is for what every start shares."""
    shared = out[len(starts)]
    for k in range(len(bodies)):
        for node in range(len(shared) * (bodies[k, 0] == OF_END)):
            shared[node] += weights[k] * _hangs(edges, bodies[k], NONE, node)
    for n in range(len(starts)):
        start, own, row = starts[n], 0, out[n]
        for k in range(len(bodies)):
            if bodies[k, 0] == OF_START:
                own += weights[k] * _hangs(edges, bodies[k], start, NONE)
        for node in range(len(shared)):
            row[node] = shared[node] + own
        # Only for a neighbour can the edge that a body hangs on be the one between the two.
        for node in edges.ends[edges.starts[start] : edges.starts[start + 1]]:
            row[node] = 0
            for k in range(len(bodies)):
                if bodies[k, 0] < NONE:
                    row[node] += weights[k] * _hangs(edges, bodies[k], start, node)
        for k in range(len(bodies)):
            for j in range(_walk(edges, bodies[k], start, room) if bodies[k, 0] >= 0 else 0):
                row[room[0, j]] += weights[k]


@kernel
def holds(
    edges: Any, bodies: Ids, start: int, ends: Ids, room: Ids, places: Ids, out: Bytes
) -> None:
    """`out` is (bodies, ends). `places` has a 0 for each node, and is left so."""
    for n in range(len(ends)):
        places[ends[n]] = n + 1
    for k in range(len(bodies)):
        for n in range(len(ends)):
            out[k, n] = bodies[k, 0] < NONE and _hangs(edges, bodies[k], start, ends[n])
        for j in range(_walk(edges, bodies[k], start, room) if bodies[k, 0] >= 0 else 0):
            if places[room[0, j]]:
                out[k, places[room[0, j]] - 1] = 1
    for node in ends:
        places[node] = 0


@kernel
def tally(
    edges: Any, bodies: Ids, step: int, starts: Ids, room: Ids, marks: Ids, out: Longs
) -> None:
    """For each body, add up the ends that it reaches, and those that `step` leads to as well."""
    for start in starts:
        first, after = _first(edges, start, step), _first(edges, start, step + 1)
        for node in edges.ends[first:after]:
            marks[node] = 1
        for k in range(len(bodies)):
            size = _walk(edges, bodies[k], start, room)
            out[k, 0] += size
            for node in room[0, :size]:
                out[k, 1] += marks[node]
        for node in edges.ends[first:after]:
            marks[node] = 0


@kernel
def paths_between(edges: Any, start: int, end: int, draws: Longs, marks: Ids, out: Ids) -> int:
    """Some bodies that lead from one node to the other: the short ones, and then a sample."""
    size, first, after = 0, edges.starts[start], edges.starts[start + 1]
    for at in range(edges.starts[end], edges.starts[end + 1]):
        marks[edges.ends[at]] += 1
    for turn in range(after - first + len(draws)):
        is_short = turn < after - first
        draw = 0 if is_short else draws[turn - (after - first)]
        at = first + (turn if is_short else draw % (after - first))
        one, two, node = edges.steps[at], NONE, edges.ends[at]
        if node == end:
            if is_short and size < len(out):
                out[size, 0], out[size, 1], out[size, 2] = one, NONE, NONE
                size += 1
            continue
        if not is_short:
            at = edges.starts[node] + (draw >> 31) % (edges.starts[node + 1] - edges.starts[node])
            two, node = edges.steps[at], edges.ends[at]
        if marks[node] and node != start:
            for at in range(edges.starts[end], edges.starts[end + 1]):
                if edges.ends[at] == node and size < len(out):
                    last = edges.steps[at] ^ 1
                    out[size, 0] = one
                    out[size, 1], out[size, 2] = (last, NONE) if is_short else (two, last)
                    size += 1
    for at in range(edges.starts[end], edges.starts[end + 1]):
        marks[edges.ends[at]] = 0
    return size
