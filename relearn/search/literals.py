"""Modes as the search uses them, and the indexes that answer them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relearn.data.modes import CONSTANT, INPUT, OUTPUT, Argument, Mode
from relearn.engine.database import Database
from relearn.engine.index import Index
from relearn.engine.jit import Ids
from relearn.engine.views import Stored, Tabled, tabled
from relearn.logic.terms import Term


class Comparison(NamedTuple):
    """A mode that the kernel tests on columns directly. `strict` marks `>` and `<`."""

    kind: int
    mode: Mode
    strict: bool = False


@dataclass(eq=False)
class Literal:
    """A mode that is looked up in an index. Constants not among `arguments` are in `goal`.

    With `names`, each open constant can only be one that has a goal to name it.
    """

    mode: Mode
    goal: Term
    arguments: tuple[Argument, ...]
    bits: float
    steadfast: bool
    recursive: bool
    signature: int  # equal for literals that differ only in direction; 1 more for their negation
    determinate: bool = False
    spread_bits: float = 0.0  # a variable with very many values says little, and is slow to test
    names: Sequence[Mapping[int, Term]] = ()

    @property
    def only_names(self) -> bool:
        """Whether it just says that its input is a named constant."""
        return bool(self.names) and self.mode.predicate == ("=", 2)

    def __post_init__(self) -> None:
        self.negated = self.mode.negated
        self.inputs, self.outputs, self.constants = (
            [n for n, argument in enumerate(self.arguments) if argument.role == role]
            for role in (INPUT, OUTPUT, CONSTANT)
        )


class Access:
    """A literal with some arguments bound, as an index. Open constants lead its payload as one."""

    def __init__(
        self, database: Database, literal: Literal, bound: Sequence[int], number: int
    ) -> None:
        self.literal = literal
        self.bound = bound
        self.free = [n for n in range(len(literal.arguments)) if n not in bound]
        self.number = number  # among the indexes that are laid out for the kernel
        self.use(database)

    def use(self, database: Database) -> None:
        self.database = database
        self._view: Stored | Tabled | None = None
        self._coded: tuple[Index, Index] | None = None

    @property
    def view(self) -> Stored | Tabled:
        if self._view is None and self.literal.only_names:
            self._view = Stored(
                lambda: 0, lambda: np.array([[*self.literal.names[0]]] * 2, np.int32), 1
            )
        if self._view is None:
            inputs = [self.literal.arguments[n].variable for n in self.bound]
            view = self.database.view(self.literal.goal, inputs)
            self._view = tabled(view, len(self.bound), len(self.free))
            if self.literal.names and isinstance(view, Stored):
                self._view = Stored(lambda: 0, lambda: self._named(view.rows()), len(inputs))
        return self._view

    def _named(self, rows: Ids) -> Ids:
        for number, names in zip(self.literal.constants, self.literal.names, strict=True):
            column = rows[len(self.bound) + self.free.index(number)]
            rows = rows.compress(np.isin(column, list(names)), axis=1)
        return rows

    @property
    def is_stored(self) -> bool:
        return isinstance(self.view, Stored)

    @property
    def index(self) -> Index:
        index, constants = self.view.index, self.literal.constants
        if not constants:
            return index
        if self._coded is None or self._coded[0] is not index:
            is_constant = np.isin(self.free, constants)
            codes = index.payload[is_constant]
            if len(constants) > 1:
                codes = self.database.symbols.compounds("", codes)[None]
            self._coded = index, index.with_payload(np.vstack([codes, index.payload[~is_constant]]))
        return self._coded[1]

    def prepare(self, table: Ids, keys: Ids) -> bool:
        """Make the index hold this table's keys. False if a call goes wrong."""
        rows = table[keys]
        rows = rows.compress((rows >= 0).all(axis=0), axis=1)
        return self.view.lookup(rows, np.arange(len(keys), dtype=np.int32)).doubtful is None
