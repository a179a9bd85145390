"""Kernels that run models on rows."""

from typing import Any, NamedTuple

import numpy as np

from relearn.engine.jit import Bytes, Codes, Floats, Ids, Longs, Mask, Rows, inlined, kernel

SLOT, CHILD, SET_AT = range(3)


class Packed(NamedTuple):
    """Trees laid end to end. A leaf is its own child, and no value passes its threshold.

    A block of rows is copied with two slots for each column. In the first a gap is the least
    number, and in the second the greatest, so a test reads the one that sends gaps its way. A
    category's slots hold its bin.
    """

    columns: Ids
    sizes: Ids  # levels, for a category; 0 for a number
    roots: Rows
    depths: Ids
    links: Rows  # (nodes, 3)
    thresholds: Floats
    sets: Bytes
    starts: Rows  # a leaf adds `amounts` to `outputs`, from its start to that of the next node
    outputs: Rows
    amounts: Floats


@inlined
def _next(trees: Packed, cells: Floats, node: Any) -> np.uint32:
    x = cells[trees.links[node, SLOT]]
    child = trees.links[node, CHILD] + np.uint32(x > trees.thresholds[node])
    if len(trees.sets) > 1:
        at = trees.links[node, SET_AT]
        child += trees.sets[at + np.uint32(min(max(x, 0.0), 1e9)) * np.uint32(at > 0)]
    return np.uint32(child)


@kernel
def add_trees(
    trees: Packed,
    values: Floats,
    counted: Mask,
    block: Floats,
    nodes: Rows,
    active: Rows,
    scores: Floats,
) -> None:
    """All rows of a block take each step together, so that none waits for another."""
    for first in range(0, len(values), len(block)):
        rows, sums = values[first : first + len(block)], scores[first:]
        for row in range(len(rows)):
            for n in range(len(trees.columns)):
                x = rows[row, np.uint32(trees.columns[n])]
                if trees.sizes[n]:
                    block[row, 2 * n] = x + 1 if 0 <= x < trees.sizes[n] else 0
                else:
                    block[row, 2 * n] = x if abs(x) < np.inf else -np.inf
                    block[row, 2 * n + 1] = x if abs(x) < np.inf else np.inf
        for tree in range(len(trees.roots)):
            root, depth = trees.roots[tree], trees.depths[tree]
            for row in range(len(rows)):
                nodes[row] = _next(trees, block[row], root)
            level, moving = 1, len(rows)
            while level < depth and 4 * moving > 3 * len(rows):
                level, moving = level + 1, 0
                for row in range(len(rows)):
                    node = _next(trees, block[row], nodes[row])
                    nodes[row], moving = node, moving + (node != nodes[row])
            # Once many rows have reached a leaf, it pays to keep a list of the others.
            moving = len(rows) if level < depth else 0
            for row in range(moving):
                active[row] = row
            while moving:
                listed, moving = moving, 0
                for n in range(listed):
                    each = active[n]
                    node = _next(trees, block[each], nodes[each])
                    active[np.uint64(moving)] = each
                    nodes[each], moving = node, moving + (node != nodes[each])
            for row in range(len(rows)):
                if len(counted) and not counted[tree, first + row]:
                    continue
                node = nodes[row]
                at = trees.starts[node]
                sums[row, trees.outputs[at]] += trees.amounts[at]
                for more in range(at + 1, trees.starts[node + 1]):
                    sums[row, trees.outputs[more]] += trees.amounts[more]


@kernel
def note_columns(column: Ids, set_size: Ids, levels: Ids) -> None:
    for node in range(len(column)):
        if column[node] >= 0:
            levels[column[node]] = set_size[node]


@kernel
def link(
    column: Ids,
    child: Ids,
    gaps_high: Mask,
    set_at: Ids,
    starts: Ids,
    slots: Longs,
    before: Longs,
    links: Rows,
    entries: Rows,
) -> None:
    """Lay out one tree, after so many nodes, bytes of sets, and amounts."""
    for node in range(len(child)):
        own = links[before[0] + node]
        own[SLOT] = 2 * slots[column[node]] + gaps_high[node] if child[node] else 0
        own[CHILD] = before[0] + (child[node] if child[node] else node)
        own[SET_AT] = before[1] + set_at[node] if set_at[node] else 0
    for node in range(len(starts)):
        entries[before[0] + node] = before[2] + starts[node]


@kernel
def depth_of(child: Ids, depths: Ids) -> int:
    """Children come after their parent, and a leaf's child is 0."""
    depths[0] = deepest = 0
    for node in range(len(child)):
        if child[node]:
            depths[child[node]] = depths[child[node] + 1] = depths[node] + 1
            deepest = max(deepest, depths[node] + 1)
    return deepest


@kernel
def add_by_bin(codes: Codes, starts: Ids, amounts: Floats, scores: Floats) -> None:
    """`amounts` is (outputs, bins) and `scores` is (outputs, rows)."""
    for output in range(len(scores)):
        sums = scores[output]
        for column in range(len(codes)):
            own, cells = amounts[output, starts[column] :], codes[column]
            for row in range(len(cells)):
                sums[row] += own[cells[row]]
