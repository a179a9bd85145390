"""Sets of rows of symbols."""

import numpy as np

from relearn.engine.jit import Ids, Longs
from relearn.engine.set_kernels import insert_rows, mark_rows
from relearn.engine.symbol_kernels import rehash

_BATCH = 1 << 18
_MAX_BITS = 1 << 28
_WORTH_AVOIDING_HASHES = 1 << 15  # rows


class RowSet:
    """Distinct rows, numbered in the order in which they first came.

    A large hash table misses the cache on every row, so rows are hashed only when nothing cheaper
    tells them apart. `side` is a guess at a bound on the ids: where all possible rows are few
    enough, each has a bit.
    """

    def __init__(self, width: int, side: int = 0) -> None:
        self._store = np.empty((width, 0), np.int32)
        self._count = 0
        self._slots = np.zeros(1, np.int64)
        self._hashed = 0
        self._side = side
        self._bits: Longs | None = None
        if 0 < side**width <= _MAX_BITS:
            self._bits = np.zeros(side**width // 64 + 1, np.int64)

    def __len__(self) -> int:
        return self._count

    def since(self, start: int = 0) -> Ids:
        """The rows from number `start` on, as (width, rows). Not to be changed."""
        return np.ascontiguousarray(self._store[:, start : self._count])

    def extend(self, rows: Ids) -> None:
        """Insert (width, rows)."""
        rows = np.ascontiguousarray(rows)
        if self._bits is not None and rows.max(initial=0) < self._side:
            self._make_room(rows.shape[1])
            self._count = mark_rows(self._bits, self._side, self._store, self._count, rows)
        elif not self._count and rows.shape[1] > _WORTH_AVOIDING_HASHES and _has_a_key(rows):
            self._store, self._count, self._bits = rows, rows.shape[1], None
        else:
            self.add(rows)

    def add(self, rows: Ids) -> Ids:
        """Insert (width, rows), and return each row's number."""
        self._bits = None
        if self._hashed < self._count:
            unhashed, self._count = self.since(self._hashed), self._hashed
            self._store = self._store.copy()
            self.add(unhashed)
        rows = np.ascontiguousarray(rows)
        numbers = np.empty(rows.shape[1], np.int32)
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            self._make_room(len(batch) if self._count else len(numbers))
            if 2 * self._store.shape[1] > len(self._slots):
                old, self._slots = self._slots, np.zeros(2 * _power(self._store.shape[1]), np.int64)
                rehash(old, self._slots)
            self._count = insert_rows(self._slots, self._store, self._count, rows, start, batch)
            self._hashed = self._count
        return numbers

    def _make_room(self, more: int) -> None:
        if self._count + more > self._store.shape[1]:
            store = np.empty((len(self._store), _power(self._count + more)), np.int32)
            store[:, : self._count] = self._store[:, : self._count]
            self._store = store


def _power(least: int) -> int:
    return 1 << (least - 1).bit_length()


def _has_a_key(rows: Ids) -> bool:
    for column in rows:
        if column.min() >= 0 and (highest := int(column.max())) + 1 >= len(column):
            seen = np.zeros(highest + 1, np.bool_)
            seen[column] = True
            if np.count_nonzero(seen) == len(column):
                return True
    return False


def distinct(rows: Ids) -> Ids:
    """The rows of (width, rows) without repeats, in their order."""
    seen = RowSet(len(rows))
    seen.extend(rows)
    return seen.since()
