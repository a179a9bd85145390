"""Sets of rows of symbols."""

import numpy as np

from relearn.engine.jit import Ids
from relearn.engine.set_kernels import insert_rows
from relearn.engine.symbol_kernels import rehash

_BATCH = 1 << 18


class RowSet:
    """Distinct rows, numbered in the order in which they first came."""

    def __init__(self, width: int) -> None:
        self._store = np.empty((width, 0), np.int32)
        self._slots = np.zeros(1, np.int64)
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def since(self, start: int = 0) -> Ids:
        """The rows from number `start` on, as (width, rows)."""
        return np.ascontiguousarray(self._store[:, start : self._count])

    def add(self, rows: Ids) -> Ids:
        """Insert (width, rows), and return each row's number."""
        rows = np.ascontiguousarray(rows)
        numbers = np.empty(rows.shape[1], np.int32)
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            if self._count + len(batch) > self._store.shape[1]:
                self._grow(self._count + len(numbers) - start if not self._count else 0, len(batch))
            self._count = insert_rows(self._slots, self._store, self._count, rows, start, batch)
        return numbers

    def _grow(self, expected: int, more: int) -> None:
        capacity = 1 << (max(expected, self._count + more) - 1).bit_length()
        store = np.empty((len(self._store), capacity), np.int32)
        store[:, : self._count] = self._store[:, : self._count]
        slots = np.zeros(2 * capacity, np.int64)
        rehash(self._slots, slots)
        self._store, self._slots = store, slots


def distinct(rows: Ids) -> Ids:
    """The rows of (width, rows) without repeats, in their order."""
    seen = RowSet(len(rows))
    seen.add(rows)
    return seen.since()
