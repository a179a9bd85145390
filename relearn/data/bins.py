"""A table as small integers: what trees, rules and counts are learned from."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from relearn.data import bin_kernels as kernels
from relearn.data.table import Column, Matrix, Table, blocks, columns_at, dense, is_sparse
from relearn.engine.jit import Codes, Floats, Ids, Mask
from relearn.errors import DataError

MAX_BINS = 4095
MAX_CELLS = 4_000_000_000
_ROWS_PER_BIN, _ROUGH_ROWS_PER_BIN = 128, 24  # in the sample that the edges come from
_SORTED_CELLS = 1 << 17  # at a time, so that they stay in the cache


def nothing() -> None:
    pass


class Grid(NamedTuple):
    """Bin 0 of a column is for gaps. A category's other bins are its levels.

    A number is in bin b if `edges[b - 2] < x <= edges[b - 1]`, where those exist.
    """

    nominal: Mask
    sizes: Ids  # bins, with that for gaps
    edges: Floats  # (columns, a power of two), padded with infinity

    @classmethod
    def of(cls, columns: Sequence[Column], most: int = 1) -> "Grid":
        """With one bin for all the numbers of a column, and room for `most`."""
        nominal = np.array([column.kind == "category" for column in columns], np.bool_)
        sizes = np.array([1 + (len(column.levels) or 1) for column in columns], np.int32)
        return cls(nominal, sizes, np.full((len(columns), 1 << (most - 1).bit_length()), np.inf))

    @property
    def starts(self) -> Ids:
        """Where each column's bins begin when all are laid end to end; then their number."""
        return np.concatenate([[0], np.cumsum(self.sizes)]).astype(np.int32)

    def select(self, columns: np.ndarray) -> "Grid":
        return Grid(self.nominal[columns], self.sizes[columns], self.edges[columns])

    def encode(self, values: Matrix, check: Callable[[], None] = nothing) -> Codes:
        """(columns, rows)."""
        rows, columns = values.shape
        if rows * columns > MAX_CELLS:
            hint = "Use fewer columns or rows."
            raise DataError(f"this learner takes at most {MAX_CELLS:,} cells", hint=hint)
        codes = np.empty((columns, rows), np.uint16)
        if is_sparse(values):
            check()
            stored, zeros = self.encode_sparse(values)
            codes[:] = zeros[:, None]
            codes[values.indices, np.repeat(np.arange(rows), np.diff(values.indptr))] = stored
            return codes
        room = np.empty(kernels.BLOCK), np.empty(kernels.BLOCK, np.uint64)
        for part, block in blocks(values):
            if part.start:
                check()
            kernels.encode(readable(block), *self, codes, part.start, *room)
        return codes

    def encode_sparse(self, values: Matrix) -> tuple[Codes, Codes]:
        """The bin of each cell that is stored, and for each column that of a zero."""
        columns = np.append(values.indices, np.arange(len(self.sizes))).astype(np.int32)
        cells = np.append(values.data, np.zeros(len(self.sizes)))
        kernels.encode_cells(columns, cells, *self, codes := np.empty(len(cells), np.uint16))
        return codes[: values.nnz], codes[values.nnz :]


def readable(values: np.ndarray) -> np.ndarray:
    """A read-only view, since a kernel is compiled anew for an array that is writable."""
    view = values.view()
    view.flags.writeable = False
    return view


def fit_grid(
    table: Table, most: int, rough: bool = False, check: Callable[[], None] = nothing
) -> Grid:
    """At most `most` bins for each column of numbers, from a sample of the rows.

    Unless it is `rough`, a value too rare for the sample is still set apart if it is an extreme.
    """
    grid, sample = Grid.of(table.columns, most), table.values
    if is_sparse(sample) and (truths := sparse_truths(table)).any():
        others = np.flatnonzero(~truths)
        rest = fit_grid(table.select(others.tolist()), most, rough, check)
        grid.sizes[truths], grid.edges[truths, 0] = 3, 0
        grid.sizes[others], grid.edges[others] = rest.sizes, rest.edges
        return grid
    numeric = np.flatnonzero(~grid.nominal)
    bounds = np.empty((0, len(table.columns)))
    if len(table) > (size := most * (_ROUGH_ROWS_PER_BIN if rough else _ROWS_PER_BIN)):
        sample = sample[np.sort(np.random.default_rng(0).choice(len(table), size, replace=False))]
        if not rough:
            bounds = np.array([[np.inf], [-np.inf]]).repeat(len(table.columns), axis=1)
            for rows, block in blocks(table.values):
                if rows.start:
                    check()
                kernels.widen(readable(block), *bounds)
    sample = sample.tocsc() if is_sparse(sample) else sample
    step = max(8, _SORTED_CELLS // max(1, sample.shape[0]))
    for start in range(0, len(numeric), step):
        if start:
            check()
        chosen = numeric[start : start + step]
        whole = len(chosen) == len(table.columns)
        part = np.empty((len(chosen), sample.shape[0] + len(bounds)))
        part[:, len(bounds) :] = dense(sample if whole else columns_at(sample, chosen)).T
        part[:, : len(bounds)] = bounds[:, chosen].T
        part.sort(axis=1)
        edges, sizes = grid.edges[chosen], grid.sizes[chosen]
        kernels.find_edges(part, most, edges, sizes)
        grid.edges[chosen], grid.sizes[chosen] = edges, sizes
    return grid


def sparse_truths(table: Table) -> Mask:
    """The columns that say whether a text has a word, or the like. Their bins are known."""
    truths = np.array([column.kind == "truth" for column in table.columns], np.bool_)
    return truths & is_sparse(table.values)


def thresholds(lows: Floats, highs: Floats) -> Floats:
    """For each gap between two values, a number with few digits that divides them."""
    found = np.empty(len(lows))
    kernels.thresholds(np.ascontiguousarray(lows), np.ascontiguousarray(highs), found)
    return found
