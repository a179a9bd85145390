"""Counts the classes in each bin, and merges the bins of a number into a few intervals."""

from collections.abc import Callable

import numpy as np

from relearn.data.bins import Grid
from relearn.data.table import Matrix, blocks, is_sparse
from relearn.engine.jit import Floats, Ids, Mask
from relearn.search.histogram_kernels import fill
from relearn.search.interval_kernels import cut_intervals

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


def merged_bins(grid: Grid, counts: Floats, spared: Mask | bool = False) -> tuple[Grid, Floats]:
    starts, begins = grid.starts, np.empty(len(counts), np.bool_)
    if not len(counts):
        return grid, counts
    sums = np.cumsum(np.vstack([0 * counts[:1], counts]), axis=0)
    cut_intervals(sums, starts, grid.nominal | spared, begins)
    sizes = np.add.reduceat(begins, starts[:-1], dtype=np.int32)
    columns = np.repeat(np.arange(len(sizes)), grid.sizes)
    places = np.arange(len(begins)) - starts[columns]
    kept = np.zeros(grid.edges.shape, np.bool_)
    is_edge = begins & (places > 1) & ~grid.nominal[columns]
    kept[columns[is_edge], places[is_edge] - 2] = True
    edges = np.sort(np.where(kept, grid.edges, np.inf), axis=1)
    return Grid(grid.nominal, sizes, edges), np.add.reduceat(counts, np.flatnonzero(begins))
