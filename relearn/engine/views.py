"""A view answers one goal for a whole table of bindings at once.

A view is made for a goal and for which of its variables are inputs. `lookup` takes a table and
the columns that hold those inputs, and matches each row with the values of the other variables,
in order of first occurrence.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from relearn.engine.index import Index, Matches
from relearn.engine.jit import Ids, Mask
from relearn.engine.rowset import RowSet
from relearn.engine.symbols import Symbols
from relearn.logic.terms import Term, Var, arguments


class View(Protocol):
    def lookup(self, table: Ids, keys: Ids) -> Matches: ...


def select(relation: Ids, goal: Term, wanted: Sequence[Var], symbols: Symbols) -> Ids:
    """The rows that fit a goal's constants and repeated variables, with a column per variable."""
    columns: dict[Var, int] = {}
    tests = []
    for column, argument in enumerate(arguments(goal)):
        if type(argument) is not Var:
            tests.append(relation[column] == symbols.intern(argument))
        elif columns.setdefault(argument, column) != column:
            tests.append(relation[column] == relation[columns[argument]])
    order = [columns[variable] for variable in wanted]
    chosen = relation if order == list(range(len(relation))) else relation[order]
    return chosen.compress(np.logical_and.reduce(tests), axis=1) if tests else chosen


class Stored:
    """A goal on a relation that is held in memory. The index follows the relation if it grows."""

    def __init__(self, size: Callable[[], int], rows: Callable[[], Ids], width: int) -> None:
        self._size = size
        self.rows = rows
        self._width = width
        self._built: tuple[int, Index] | None = None

    @property
    def index(self) -> Index:
        if self._built is None or self._built[0] != self._size():
            self._built = self._size(), Index(self.rows(), self._width)
        return self._built[1]

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        return self.index.lookup(table, keys)


class WithConstants(NamedTuple):
    """A view whose last inputs are always the same."""

    view: View
    constants: Ids

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        inputs = np.empty((len(keys) + len(self.constants), table.shape[1]), np.int32)
        inputs[: len(keys)], inputs[len(keys) :] = table[keys], self.constants[:, None]
        return self.view.lookup(inputs, np.arange(len(inputs), dtype=np.int32))


class Answers(NamedTuple):
    """The answers for a batch of keys: `rows[0]` is the key's position, and the rest are values."""

    rows: Ids
    doubtful: Mask


class Tabled:
    """A goal that is worked out on demand, once for each distinct input."""

    def __init__(self, answer: Callable[[Ids], Answers], inputs: int, outputs: int) -> None:
        self._answer = answer
        self._keys = RowSet(inputs)
        self._ends = np.zeros(1, np.int32)  # key k has answers _ends[k] to _ends[k + 1]
        self._payload = np.empty((outputs, 0), np.int32)
        self._doubtful = np.empty(0, np.bool_)
        self._index: Index | None = None

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        numbers = self._keys.add(table[keys])
        if len(self._keys) > len(self._doubtful):
            self._extend(self._keys.since(len(self._doubtful)))
        doubtful = self._doubtful[numbers]
        first, last = self._ends[numbers], self._ends[1:][numbers]
        return Matches(first, last, self._payload, doubtful if doubtful.any() else None)

    @property
    def index(self) -> Index:
        """The answers to every input looked up so far, except those that are doubtful."""
        if self._index is None:
            keys = self._keys.since()[:, : len(self._doubtful)]
            counts = np.diff(self._ends)
            empty = keys.compress((counts == 0) & ~self._doubtful, axis=1)
            rows = np.zeros(
                (len(keys) + len(self._payload), self._ends[-1] + empty.shape[1]), np.int32
            )
            rows[: len(keys)] = np.hstack([np.repeat(keys, counts, axis=1), empty])
            rows[len(keys) :, : self._ends[-1]] = self._payload
            self._index = Index(rows, len(keys))
            self._index.make_partial(empty)
        return self._index

    def _extend(self, keys: Ids) -> None:
        rows, doubtful = self._answer(keys)
        rows = rows.compress(~doubtful[rows[0]], axis=1)
        counts = np.bincount(rows[0], minlength=len(doubtful))
        self._ends = np.append(self._ends, self._ends[-1] + np.cumsum(counts, dtype=np.int32))
        self._payload = np.hstack([self._payload, rows[1:, np.argsort(rows[0], kind="stable")]])
        self._doubtful = np.append(self._doubtful, doubtful)
        self._index = None


def numbered(keys: Ids) -> Ids:
    """A table with one row for each key, owned by the key's position."""
    table = np.empty((len(keys) + 1, keys.shape[1]), np.int32)
    table[0], table[1:] = np.arange(keys.shape[1]), keys
    return table


def tabled(view: View, inputs: int, outputs: int) -> Stored | Tabled:
    """The same view with an index, which is what the scoring kernel reads."""
    if isinstance(view, Stored | Tabled):
        return view

    def answer(keys: Ids) -> Answers:
        table = numbered(keys)
        matches = view.lookup(table, np.arange(1, len(table), dtype=np.int32))
        doubtful = (
            np.zeros(keys.shape[1], np.bool_) if matches.doubtful is None else matches.doubtful
        )
        return Answers(matches.joined(table[:1]), doubtful)

    return Tabled(answer, inputs, outputs)
