"""The bins of a sparse table's thin columns, which are those that are zero in most rows."""

from typing import NamedTuple

import numpy as np

from relearn.data.bins import Grid
from relearn.data.table import Matrix, is_sparse
from relearn.engine.jit import Codes, Ids, Longs, Mask, Rows

_THIN = 1 / 6  # of the rows. A fuller column takes less room with a code for every row


class Runs(NamedTuple):
    """Row or column n has the cells from `starts[n]` to `starts[n + 1]`."""

    starts: Longs
    places: Rows  # the column or the row of each
    codes: Codes

    @classmethod
    def of(cls, matrix: Matrix) -> "Runs":
        return cls(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data)


class Thin(NamedTuple):
    """The cells that are stored. Those of a column are in the order of their rows."""

    by_row: Runs
    by_column: Runs


_NO_RUNS = Runs(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0, np.uint16))
NOTHING_THIN = Thin(_NO_RUNS, _NO_RUNS)


def thin_columns(values: Matrix) -> Mask:
    rows, columns = values.shape
    if not is_sparse(values):
        return np.zeros(columns, np.bool_)
    return np.bincount(values.indices, minlength=columns) < _THIN * rows


def encode_thin(grid: Grid, values: Matrix, is_thin: Mask) -> tuple[Thin, Ids]:
    """And for each column its number among the full ones; or if it is thin, ~(the bin of zero)."""
    if not is_thin.any():
        return NOTHING_THIN, np.arange(len(is_thin), dtype=np.int32)
    (stored, zeros), kept = grid.encode_sparse(values), is_thin[values.indices]
    starts = np.append(0, np.cumsum(kept))[values.indptr]
    coded = type(values)((stored[kept], values.indices[kept], starts), values.shape)
    slots = np.where(is_thin, ~zeros.astype(np.int32), np.cumsum(~is_thin) - 1)
    return Thin(Runs.of(coded), Runs.of(coded.tocsc())), slots.astype(np.int32)
