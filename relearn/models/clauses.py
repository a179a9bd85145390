"""A model that is a set of Horn clauses: an example is true when they prove it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relearn.engine.coverage import Proofs, prove
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Ids
from relearn.errors import count
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, is_callable, predicate_of
from relearn.models.size import Size

_COMMENT_COLUMN = 64  # coverage goes beside a clause that ends before it, and else above


class Counts(NamedTuple):
    """Training examples. `assumed` negatives are those that stood in for missing ones."""

    positives: int
    negatives: int
    assumed: int = 0

    @property
    def probability(self) -> float:
        """Laplace's estimate of the share of positives."""
        return (self.positives + 1) / (sum(self) + 2)

    def __str__(self) -> str:
        assumed = f", {self.assumed:,} assumed negative" if self.assumed else ""
        return f"{self.positives:,} positive, {self.negatives:,} negative{assumed}"


class Rule(NamedTuple):
    clause: Clause
    covers: Counts


@dataclass(frozen=True)
class ClauseModel:
    target: Predicate
    rules: tuple[Rule, ...]
    uncovered: Counts
    max_steps: int

    @property
    def clauses(self) -> list[Clause]:
        return [rule.clause for rule in self.rules]

    @property
    def literals(self) -> int:
        return sum(1 + len(clause.body) for clause in self.clauses)

    @property
    def size(self) -> Size:
        return Size(len(self.rules), self.literals)

    def summary(self) -> str:
        return f"{count(len(self.rules), 'rule')} of {count(self.literals, 'literal')}"

    @property
    def is_recursive(self) -> bool:
        goals = (goal for clause in self.clauses for goal in clause.body)
        return any(is_callable(goal) and predicate_of(goal) == self.target for goal in goals)

    def prove(self, database: Database, examples: Ids) -> Proofs:
        return prove(database, self.clauses, examples)

    def probabilities(self, proofs: Proofs) -> Floats:
        """That of the surest rule that covers each example, kept on the side of the prediction."""
        of_rules = np.array([rule.covers.probability for rule in self.rules])
        best = (proofs.by_clause * of_rules[:, None]).max(axis=0, initial=0.5)
        return np.where(proofs.covered, best, min(self.uncovered.probability, 0.5))

    def __str__(self) -> str:
        """Prolog, with each clause's coverage as a comment."""
        if not self.rules:
            return f"% No rules: {self.target} is always false."
        texts = [str(clause) for clause in self.clauses]
        width = max(map(len, texts))
        if width < _COMMENT_COLUMN:
            lines = [f"{t:<{width}}  % {r.covers}" for t, r in zip(texts, self.rules, strict=True)]
            return "\n".join(lines)
        return "\n".join(f"% {r.covers}\n{t}" for t, r in zip(texts, self.rules, strict=True))
