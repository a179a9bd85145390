"""Finding the rows of a relation that have given values in its first columns."""

import copy
from typing import NamedTuple

import numpy as np

from relearn.engine import join_kernels as kernels
from relearn.engine.jit import Ids, Mask
from relearn.engine.join_kernels import HASHED, HEADER, PARTIAL, PAYLOAD

_SPARSEST = 8  # address slots directly while that takes no more than this many per row
_ALWAYS_DIRECT = 1 << 15


class Matches(NamedTuple):
    """Row r of a table matched `payload[:, first[r]:last[r]]`.

    A row is `doubtful` when arrays cannot say what Prolog would do with it: its call raised an
    error, ran out of steps or left a variable unbound. Only the solver can settle such a row.
    """

    first: Ids
    last: Ids
    payload: Ids
    doubtful: Mask | None = None

    @classmethod
    def at_most_one(
        cls, holds: Mask, values: Ids | None = None, doubtful: Mask | None = None
    ) -> "Matches":
        first = np.arange(len(holds), dtype=np.int32)
        payload = np.empty((0, len(holds)), np.int32) if values is None else values
        return cls(first, first + holds, payload, doubtful)

    @property
    def found(self) -> Mask:
        return self.last > self.first

    def joined(self, table: Ids, spare_columns: int = 0) -> Ids:
        """`table` with the payload's columns added, and a row for each match."""
        width = len(table) + len(self.payload) + spare_columns
        joined = np.empty((width, int((self.last - self.first).sum())), np.int32)
        table, payload = np.ascontiguousarray(table), np.ascontiguousarray(self.payload)
        kernels.join(table, self.first, self.last, payload, joined)
        return joined


class Index:
    """A relation, (columns, rows), keyed by its first `width` columns. Groups keep their order."""

    def __init__(self, relation: Ids, width: int) -> None:
        relation = np.ascontiguousarray(relation)
        rows = relation.shape[1]
        lowest, slots = 0, 1
        if width == 1 and rows:
            lowest = int(relation[0].min())
            slots = int(relation[0].max()) - lowest + 1
        if width > 1 or slots > max(_SPARSEST * rows, _ALWAYS_DIRECT):
            lowest, slots = HASHED, 2 * rows + min(rows, _ALWAYS_DIRECT) + 1
        payload = HEADER + (slots * (width + 2) if lowest == HASHED else 2 * slots + 2)
        self.array = np.zeros(payload + (len(relation) - width) * rows, np.int32)
        self.array[:HEADER] = width, slots, lowest, rows, payload, False
        self.payload: Ids = self.array[payload:].reshape(len(relation) - width, rows)
        where = np.empty(rows, np.int64)
        kernels.find_slots(self.array, relation, np.arange(width, dtype=np.int32), True, where)
        self.largest_group, squares = kernels.group_rows(self.array, relation, where)
        self.usual_group = max(1.0, squares / max(rows, 1))  # the size of a random row's group

    @staticmethod
    def bytes_for(rows: int, width: int, others: int) -> int:
        """About what it takes to make one."""
        return 4 * rows * (2 + 2 * (width + others) + 2 * (width + 2) * (width > 1))

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        """Match each row of `table` by its columns numbered `keys`."""
        where = np.empty(table.shape[1], np.int64)
        kernels.find_slots(self.array, np.ascontiguousarray(table), keys, False, where)
        return Matches(self.array[where], self.array[1:][where], self.payload)

    def make_partial(self, empty_keys: Ids) -> None:
        """Keep these keys, (width, keys), but not their rows. Any other absent key is unknown."""
        where = np.empty(empty_keys.shape[1], np.int64)
        keys = np.arange(len(empty_keys), dtype=np.int32)
        kernels.find_slots(self.array, np.ascontiguousarray(empty_keys), keys, False, where)
        self.array[where] = self.array[where + 1]
        self.array[PARTIAL] = True

    def with_payload(self, payload: Ids) -> "Index":
        """The same groups with other columns."""
        other, start = copy.copy(self), self.array[PAYLOAD]
        other.array = np.concatenate([self.array[:start], payload.ravel()])
        other.payload = other.array[start:].reshape(payload.shape)
        return other
