"""Tells whether examples are those that a model was learned from, without keeping any."""

from functools import lru_cache
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np

from relearn.data.table import Table, columns_at, dense
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.logic.terms import Predicate
from relearn.logic.writer import write

Verdict = Literal["training", "held out", "mixed", "unknown"]
_SAMPLE, _COLUMNS = 32, 64
_ODD = np.uint64(0x9E3779B97F4A7C15)


class Fingerprint(NamedTuple):
    """The number of the training examples, and 32-bit hashes of a few."""

    examples: int
    hashes: tuple[int, ...]

    @classmethod
    def of(cls, task: Task | TableTask, label: str) -> "Fingerprint":
        size = task.examples().size if isinstance(task, Task) else len(task.table)
        rows = np.arange(0, size, 1 + size // _SAMPLE)
        return cls(size, tuple(hashes(task, label, rows).tolist()))

    def verdict(self, found: np.ndarray) -> Verdict:
        """Examples may be equal by chance, which is likely where these repeat each other too."""
        share = float(np.isin(self.hashes, found).mean()) if self.hashes else 0.0
        if share == 1 and len(found) == self.examples:
            return "training"
        repeated = 1 - len(np.unique(found)) / len(found)
        if share <= min(0.3, 4 * repeated + 0.07 * bool(repeated)):
            return "held out"
        return "unknown" if repeated > 0.1 else "mixed"


def hashes(
    task: Task | TableTask,
    label: str,
    rows: np.ndarray | None = None,
    target: Predicate | None = None,
) -> np.ndarray:
    """Of all the examples, or of some rows. The column `label` does not count."""
    if isinstance(task, Task):
        examples = task.examples(target)
        terms = (examples if rows is None else examples.take(rows)).terms(task.program.symbols)
        return np.array([crc32(write(term).encode()) for term in terms], np.uint32)
    return row_hashes(task.table, label, rows)


def row_hashes(table: Table, label: str, rows: np.ndarray | None) -> np.ndarray:
    chosen = [n for n, column in enumerate(table.columns[: _COLUMNS + 1]) if column.name != label][
        :_COLUMNS
    ]
    cells = dense(
        columns_at(table.values[:] if rows is None else table.values[rows], chosen)
    ).astype(float)
    for own, column in zip(cells.T, map(table.columns.__getitem__, chosen), strict=True):
        if column.levels:
            codes, places = np.unique(np.fmax(own, -1).astype(np.intp), return_inverse=True)
            own[:] = np.array(
                [_salt(column.levels[n]) if n >= 0 else np.nan for n in codes.tolist()]
            )[places]
    bits = np.where(np.isfinite(cells), cells + 0.0, np.inf).view(np.uint64)
    mixed = (
        bits ^ bits >> 32 ^ np.array([_salt(table.columns[n].name) for n in chosen], np.uint64)
    ) * _ODD
    return (((mixed ^ mixed >> 29) * _ODD).sum(axis=1, dtype=np.uint64) >> 32).astype(np.uint32)


@lru_cache(maxsize=1 << 12)
def _salt(text: str) -> int:
    return crc32(text.casefold().encode(errors="replace"))
