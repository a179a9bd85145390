"""A knowledge base as it was read: facts in arrays, and the other clauses as terms."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from relearn.engine.jit import Ids
from relearn.engine.memo import Memo
from relearn.engine.symbols import Symbols
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, arguments, compound, is_ground


@dataclass
class Definition:
    """The clauses of one predicate in order. An array is a run of ground facts: (arity, facts)."""

    predicate: Predicate
    parts: list[Ids | Clause] = field(default_factory=list)

    @property
    def rules(self) -> list[Clause]:
        """Every clause that is not a ground fact."""
        return [part for part in self.parts if isinstance(part, Clause)]

    @property
    def facts(self) -> Ids:
        runs = [part for part in self.parts if not isinstance(part, Clause)]
        if len(runs) == 1:
            return runs[0]
        return np.concatenate([np.empty((self.predicate.arity, 0), np.int32), *runs], axis=1)

    def clauses(self, symbols: Symbols) -> list[Clause]:
        found = []
        for part in self.parts:
            if isinstance(part, Clause):
                found.append(part)
            else:
                found += [Clause(compound(self.predicate.name, *row)) for row in symbols.rows(part)]
        return found


@dataclass
class Program:
    """Nothing changes a program once it is loaded. A definition with no parts is declared empty."""

    symbols: Symbols = field(default_factory=Symbols)
    definitions: dict[Predicate, Definition] = field(default_factory=dict)
    tabled: set[Predicate] = field(default_factory=set)
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)

    def declare(self, predicate: Predicate) -> Definition:
        return self.definitions.setdefault(predicate, Definition(predicate))

    def add_facts(self, predicate: Predicate, columns: Ids) -> None:
        self.declare(predicate).parts.append(np.ascontiguousarray(columns))

    def add_clause(self, clause: Clause) -> None:
        if clause.body or not is_ground(clause.head):
            self.declare(clause.predicate).parts.append(clause)
        else:
            row = self.symbols.intern_all(arguments(clause.head))
            self.add_facts(clause.predicate, row[:, None])

    def fork(self) -> "Program":
        """A program that can intern new terms without touching this one."""
        return replace(self, symbols=self.symbols.fork())

    def redefined(self, predicate: Predicate, parts: Iterable[Ids | Clause]) -> "Program":
        """This program with another definition of one predicate, tabled so that it may recurse."""
        definitions = {**self.definitions, predicate: Definition(predicate, list(parts))}
        return Program(self.symbols, definitions, self.tabled | {predicate}, self.memo)
