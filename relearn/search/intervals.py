"""Counts the classes in each bin, and merges the bins of a number into a few intervals."""

from collections.abc import Callable

import numpy as np

from relearn.data.bins import Grid
from relearn.data.table import Matrix, blocks, is_sparse
from relearn.engine.jit import Floats, Ids, Mask, kernel
from relearn.search.histogram_kernels import fill

_BLOCK_CELLS = 1 << 19


def class_counts(
    grid: Grid,
    values: Matrix,
    labels: Ids,
    weights: Floats,
    classes: int,
    check: Callable[[], None],
) -> Floats:
    """(bins, classes), a block of rows at a time."""
    starts, columns = grid.starts, np.arange(len(grid.sizes), dtype=np.int32)
    counts = np.zeros((starts[-1], classes))
    if is_sparse(values):
        check()
        (stored, zeros), sizes = grid.encode_sparse(values), np.diff(values.indptr)
        cells = (starts[values.indices] + stored) * np.int64(classes) + np.repeat(labels, sizes)
        counts.ravel()[:] = np.bincount(cells, np.repeat(weights, sizes), counts.size)
        rest = np.bincount(labels, weights, classes) - np.add.reduceat(counts, starts[:-1])
        counts[starts[:-1] + zeros] += np.maximum(rest, 0)
        return counts
    for part, block in blocks(values, _BLOCK_CELLS):
        if part.start:
            check()
        rows = np.arange(len(block), dtype=np.uint32)
        fill(
            grid.encode(block),
            columns,
            starts,
            rows,
            labels[part],
            weights[part, None],
            classes,
            counts.ravel(),
        )
    return counts


@kernel
def _information(sums: Floats, start: int, end: int) -> tuple[float, float, int]:
    """For some bins: the bits that their labels take, their weight, and their classes."""
    bits, weight, present = 0.0, 0.0, 0
    for label in range(sums.shape[1]):
        part = sums[end, label] - sums[start, label]
        if part > 1e-9:
            bits, weight, present = bits - part * np.log2(part), weight + part, present + 1
    return bits + weight * np.log2(weight + 1e-300), weight, present


@kernel
def _cut(sums: Floats, starts: Ids, nominal: Mask, begins: Mask) -> None:
    """Fayyad and Irani's rule: halve an interval at its best point while that shortens the labels.

    `sums` are running totals of the counts. Marks each bin that begins an interval.
    """
    for column in range(len(nominal)):
        start, last = starts[column] + 1, starts[column + 1]
        for at in range(start - 1, last):
            begins[at] = nominal[column] or at <= start
        while start < last and not nominal[column]:
            end = start + 1
            while end < last and not begins[end]:
                end += 1
            whole, weight, classes = _information(sums, start, end)
            best, found, cost = whole, 0, 0.0
            for at in range(start + 1, end if classes > 1 else 0):
                low, below, low_classes = _information(sums, start, at)
                high, above, high_classes = _information(sums, at, end)
                if low + high < best and below > 0 and above > 0:
                    best, found = low + high, at
                    cost = low_classes * low / below + high_classes * high / above
            if found:
                cost += (
                    np.log2(end - start - 1)
                    + np.log2(3.0 ** min(classes, 600) - 2)
                    - classes * whole / weight
                )
            if found and whole - best > cost:
                begins[found] = True
            else:
                start = end


def merged_bins(grid: Grid, counts: Floats, spared: Mask | bool = False) -> tuple[Grid, Floats]:
    starts, begins = grid.starts, np.empty(len(counts), np.bool_)
    if not len(counts):
        return grid, counts
    sums = np.cumsum(np.vstack([0 * counts[:1], counts]), axis=0)
    _cut(sums, starts, grid.nominal | spared, begins)
    sizes = np.add.reduceat(begins, starts[:-1], dtype=np.int32)
    columns = np.repeat(np.arange(len(sizes)), grid.sizes)
    places = np.arange(len(begins)) - starts[columns]
    kept = np.zeros(grid.edges.shape, np.bool_)
    is_edge = begins & (places > 1) & ~grid.nominal[columns]
    kept[columns[is_edge], places[is_edge] - 2] = True
    edges = np.sort(np.where(kept, grid.edges, np.inf), axis=1)
    return Grid(grid.nominal, sizes, edges), np.add.reduceat(counts, np.flatnonzero(begins))
