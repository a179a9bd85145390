"""Runs clauses on a problem's examples, and remembers what they cover."""

from collections.abc import Sequence

import numpy as np

from relearn.engine.calls import independent_parts
from relearn.engine.coverage import cover, prove
from relearn.engine.database import Database, Limits
from relearn.engine.jit import Ids, Mask
from relearn.logic.clauses import Clause
from relearn.logic.terms import variables

# Many recursive candidates never end, and each would use up the whole step budget to show it.
TRIAL = Limits(steps=6_000, rows=1_000_000)


class Runner:
    """None stands for a clause or program that raises an error or runs on, on some example."""

    def __init__(self, database: Database, examples: Ids) -> None:
        self.database = database
        self.examples = examples
        self._clauses: dict[object, Mask | None] = {}
        self._parts: dict[object, Mask | None] = {}

    @property
    def failures(self) -> int:
        return sum(covers is None for covers in self._clauses.values())

    def clause(self, clause: Clause) -> Mask | None:
        """Parts that share only the head's variables are run apart, as other clauses share them."""
        if clause.key not in self._clauses:
            parts = independent_parts(clause.body, variables(clause.head)) or [[]]
            found = [self._part(Clause(clause.head, tuple(part))) for part in parts]
            known = [covers for covers in found if covers is not None]
            # One part may raise errors only on examples that an earlier part turns away.
            whole = np.logical_and.reduce(known) if len(known) == len(found) else self._part(clause)
            self._clauses[clause.key] = whole
        return self._clauses[clause.key]

    def _part(self, clause: Clause) -> Mask | None:
        if clause.key not in self._parts:
            covered, errors = cover(self.database, clause, self.examples, gives_up=True)
            self._parts[clause.key] = None if errors else covered
        return self._parts[clause.key]

    def program(self, clauses: Sequence[Clause], limits: Limits = TRIAL) -> Mask | None:
        """What each clause covers when they are run together: (clauses, examples)."""
        key = limits, *(clause.key for clause in clauses)
        if key not in self._clauses:
            proofs = prove(self.database, clauses, self.examples, trial=limits)
            self._clauses[key] = None if proofs.errors else proofs.by_clause
        return self._clauses[key]
