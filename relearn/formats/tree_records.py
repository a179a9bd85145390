"""One tree as JSON. Whatever a kernel will index by is checked on the way in."""

from math import inf, isfinite
from typing import Any

import numpy as np

from relearn.data.bins import MAX_BINS
from relearn.engine.jit import Bytes, Floats, Ids, Mask
from relearn.formats.records import Record, Room, field, items, lists, numbers, positions, require
from relearn.models.tree import Shape, Tree


def to_record(tree: Tree) -> Record:
    """`cuts` has a threshold, the high levels, or null for "is known", for each test in turn."""
    shape, tests = tree.shape, np.flatnonzero(tree.shape.child)
    cuts: list[Any] = [x if isfinite(x) else None for x in shape.threshold[tests].tolist()]
    for n in np.flatnonzero(shape.set_at[tests]).tolist():
        cuts[n] = shape.members(tests[n])
    gaps_high, entries = shape.gaps_high[tests].astype(int), np.diff(tree.starts)[shape.child == 0]
    return {
        **lists(child=shape.child, column=shape.column[tests], gaps_high=gaps_high),
        "cuts": cuts,
        **lists(weight=tree.weight, entries=entries, outputs=tree.outputs, amounts=tree.amounts),
    }


def from_record(record: Record, nominal: Mask, levels: Ids, width: int, room: Room) -> Tree:
    """`nominal` and `levels` are of each column, and a leaf has up to `width` outputs."""
    shape = _shape(record, nominal, levels, room)
    leaves, starts = shape.child == 0, np.zeros(len(shape.child) + 1, np.int64)
    starts[1:][leaves] = positions(record, "entries", int(leaves.sum()), width + 1, 1)
    entries = int(starts.sum())
    return Tree(
        shape,
        numbers(record, "weight", len(leaves), least=0),
        np.cumsum(starts).astype(np.int32),
        positions(record, "outputs", entries, width),
        numbers(record, "amounts", entries),
    )


def _shape(record: Record, nominal: Mask, levels: Ids, room: Room) -> Shape:
    child = _children(record)
    size, tests, cuts = len(child), np.flatnonzero(child), field(record, "cuts", list)
    require(len(cuts) == len(tests), "cuts")
    column, gaps_high = np.full(size, -1, np.int32), np.zeros(size, np.bool_)
    column[tests] = positions(record, "column", len(tests), len(levels))
    by_set = nominal[column[tests]]
    gaps_high[tests] = (positions(record, "gaps_high", len(tests), 2) > 0) & ~by_set

    threshold = np.full(size, inf)
    threshold[tests[~by_set]] = _thresholds([cuts[n] for n in np.flatnonzero(~by_set).tolist()])

    (set_at, set_size), chosen = np.zeros((2, size), np.int32), tests[by_set]
    set_size[chosen] = levels[column[chosen]]
    listed = [cuts[n] for n in np.flatnonzero(by_set).tolist()]
    set_at[chosen], sets = _sets(listed, set_size[chosen], room)
    return Shape(column, child, threshold, gaps_high, set_at, set_size, sets)


def _children(record: Record) -> Ids:
    """Each node but the root is the child of exactly one that comes before it."""
    size = len(field(record, "child", list))
    child = positions(record, "child", size, size)
    tests = np.flatnonzero(child)
    are_pairs = size % 2 and np.array_equal(np.sort(child[tests]), np.arange(1, size, 2))
    require(are_pairs and (child[tests] > tests).all(), "child")
    return child


def _thresholds(cuts: list[Any]) -> Floats:
    finite = numbers({"cuts": [0 if cut is None else cut for cut in cuts]}, "cuts", len(cuts))
    return np.where([cut is None for cut in cuts], -inf, finite)


def _sets(cuts: list[Any], sizes: Ids, room: Room) -> tuple[np.ndarray, Bytes]:
    """Where each set begins, and all of them: a byte for a gap, and then one for each level."""
    ends = 1 + np.cumsum(sizes + 1)
    starts, total = ends - sizes - 1, int(ends.max(initial=1))
    require(sizes.all() and total < 2**31, "cuts")
    room.take(total)
    lengths = np.array([*map(len, items({"cuts": cuts}, "cuts", list))], np.intp)
    owners = np.repeat(np.arange(len(cuts)), lengths)
    members = positions({"cuts": [n for cut in cuts for n in cut]}, "cuts", len(owners), MAX_BINS)
    require((members < sizes[owners]).all(), "cuts")
    sets = np.zeros(total, np.uint8)
    sets[starts[owners] + 1 + members] = 1
    return starts, sets
