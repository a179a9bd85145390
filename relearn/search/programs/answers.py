"""The indexes that the enumerator reads. Each is made, or added to, when the kernel asks for it."""

import numpy as np

from relearn.engine import join_kernels
from relearn.engine.index import Matches
from relearn.engine.jit import Floats, Ids, Longs
from relearn.engine.rowset import distinct
from relearn.engine.views import Stored, View
from relearn.search.programs import kernels, row_kernels
from relearn.search.programs.forms import Forms

_WORK_PER_BATCH, _WORK_PER_KEY = 12_000, 10


class _Partial:
    """What a computed goal has answered so far. Its answers are numbered from 1."""

    def __init__(self, view: View, width: int) -> None:
        self.view = view
        self.keys = np.empty((width, 0), np.int32)
        self.spans = np.empty((2, 0), np.int32)
        self.payload: Ids | None = None
        self.slots = self.rows = 0  # that its index has room for

    def extend(self, keys: Ids) -> None:
        first, last, payload, doubtful = self.view.lookup(
            keys, np.arange(len(keys), dtype=np.int32)
        )
        doubtful = np.zeros(len(first), np.bool_) if doubtful is None else doubtful
        last = np.where(doubtful, first, last)
        if self.payload is None:
            self.payload = np.zeros((len(payload), 1), np.int32)
        ends = self.payload.shape[1] + np.cumsum(last - first, dtype=np.int32)
        self.spans = np.hstack([self.spans, [ends - (last - first) + doubtful, ends]])
        self.payload = np.hstack([self.payload, Matches(first, last, payload).joined(keys[:0])])
        self.keys = np.hstack([self.keys, keys])


class Answers:
    def __init__(self, forms: Forms) -> None:
        self.forms, self.database = forms, forms.database
        self._arena = np.zeros(1 << 12, np.int32)
        self._used = 2  # place 0 is an empty slot
        self._places = np.zeros((0, 1 << kernels.MAX_ARITY), np.int64)
        self._partial: dict[tuple[int, int], _Partial] = {}

    @property
    def indexes(self) -> tuple[Ids, Longs, Floats]:
        """As `kernels.Lookups` begins."""
        if len(self._places) < len(self.forms.calls):
            places = np.zeros((2 * len(self.forms.calls), self._places.shape[1]), np.int64)
            places[: len(self._places)] = self._places
            self._places = places
        numbers = self.database.symbols.numbers if self.forms.compares else np.empty(0)
        return self._arena, self._places, numbers

    def answer(self, questions: Ids) -> None:
        topics = questions[:, 0] << kernels.MAX_ARITY | questions[:, 1]
        for topic in np.unique(topics).tolist():
            goal, keyed = divmod(topic, 1 << kernels.MAX_ARITY)
            self.database.watch.work += _WORK_PER_BATCH
            self.database.watch.check()
            if (goal, keyed) not in self._partial:
                if self._places[goal, keyed]:  # another lane has just asked for the same index
                    continue
                form = self.forms.calls[goal]
                inputs = [v for n, v in enumerate(form.variables) if keyed >> n & 1]
                view = self.database.view(form.call, inputs)
                if isinstance(view, Stored):
                    self._places[goal, keyed] = self._store(view.index.array)
                    continue
                self._partial[goal, keyed] = _Partial(view, len(inputs))
            asked = questions[topics == topic, 2 : 2 + keyed.bit_count()]
            self._add(goal, keyed, distinct(asked.T))

    def _store(self, index: Ids) -> int:
        sieve = int(index[join_kernels.SLOTS]) * (index[join_kernels.LOWEST] == join_kernels.HASHED)
        at = self._reserve(sieve + len(index)) + sieve
        self._arena[at : at + len(index)] = index
        self.database.watch.work += len(index) // 2
        if sieve:
            row_kernels.sieve(self._arena, at)
        return int(at)

    def _reserve(self, size: int) -> int:
        at, self._used = self._used, self._used + size
        if self._used > len(self._arena):
            arena = np.zeros(2 * self._used, np.int32)
            arena[:at] = self._arena[:at]
            self._arena = arena
        return at

    def _add(self, goal: int, keyed: int, keys: Ids) -> None:
        partial = self._partial[goal, keyed]
        written, width = partial.keys.shape[1], len(keys)
        partial.extend(keys)
        assert partial.payload is not None
        self.database.watch.work += _WORK_PER_KEY * keys.shape[1]
        (columns, rows), count = partial.payload.shape, partial.keys.shape[1]
        if 2 * count > partial.slots or rows > partial.rows:
            partial.slots, partial.rows, written = 4 << count.bit_length(), 4 * rows, 0
            payload = join_kernels.HEADER + partial.slots * (width + 2)
            at = self._places[goal, keyed] = self._reserve(payload + columns * partial.rows)
            header = width, partial.slots, join_kernels.HASHED, partial.rows, payload, True
            self._arena[at : at + join_kernels.HEADER] = header
        index = self._arena[self._places[goal, keyed] :]
        slots, keys = np.empty(count - written, np.int64), partial.keys[:, written:].copy()
        join_kernels.find_slots(index, keys, np.arange(width, dtype=np.int32), True, slots)
        index[slots], index[slots + 1] = partial.spans[:, written:]
        room = index[index[join_kernels.PAYLOAD] :][: columns * partial.rows]
        room.reshape(columns, partial.rows)[:, :rows] = partial.payload
