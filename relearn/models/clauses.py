"""A model that is a set of Horn clauses: an example is true when they prove it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relearn.engine.coverage import Proofs, prove
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Ids, Mask
from relearn.engine.program import Program
from relearn.errors import count
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, is_callable, match, predicate_of
from relearn.models.decision import Decision
from relearn.models.size import Size

_COMMENT_COLUMN = 64  # coverage goes beside a clause that ends before it, and else above


class Counts(NamedTuple):
    """Training examples. `assumed` negatives are those that stood in for missing ones."""

    positives: int
    negatives: int
    assumed: int = 0

    @classmethod
    def of(cls, chosen: Mask, positive: Mask, assumed: int) -> "Counts":
        positives = int((chosen & positive).sum())
        return cls(positives, int(chosen.sum()) - positives, assumed)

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


def needed(clauses: Sequence[Clause], invented: Sequence[Clause]) -> tuple[Clause, ...]:
    """The invented clauses that these lead to."""
    callers = list(clauses)
    for caller in callers:
        goals = ((match(goal, "\\+", 1) or (goal,))[0] for goal in caller.body)
        called = {predicate_of(goal) for goal in goals if is_callable(goal)}
        callers += [c for c in invented if c.predicate in called and c not in callers]
    return tuple(clause for clause in invented if clause in callers)


@dataclass(frozen=True)
class ClauseModel:
    target: Predicate
    rules: tuple[Rule, ...]
    uncovered: Counts
    max_steps: int
    invented: tuple[Clause, ...] = ()  # for the other predicates that the rules call
    declared: tuple[Predicate, ...] = ()  # which the background need not define
    decision: Decision | None = None  # which has been written into the rules

    @classmethod
    def empty(cls, target: Predicate, max_steps: int) -> "ClauseModel":
        return cls(target, (), Counts(0, 0), max_steps)

    @property
    def is_counted(self) -> bool:
        """A theory that was written by hand has seen no examples."""
        return any(self.uncovered) or any(any(rule.covers) for rule in self.rules)

    def defined_in(self, program: Program) -> Program:
        for predicate in dict.fromkeys([self.target, *(c.predicate for c in self.invented)]):
            own = (c for c in (*self.clauses, *self.invented) if c.predicate == predicate)
            program = program.redefined(predicate, own)
        return program

    @property
    def clauses(self) -> list[Clause]:
        return [rule.clause for rule in self.rules]

    @property
    def literals(self) -> int:
        return sum(1 + len(clause.body) for clause in (*self.clauses, *self.invented))

    @property
    def size(self) -> Size:
        return Size(len(self.rules) + len(self.invented), self.literals)

    def summary(self) -> str:
        return f"{count(self.size.rules, 'rule')} of {count(self.literals, 'literal')}"

    def decision_text(self) -> None:
        """Its rules say it all."""

    def prove(self, database: Database, examples: Ids) -> Proofs:
        return prove(database, self.clauses, examples, self.invented)

    def probabilities(self, proofs: Proofs) -> Floats:
        """That of the surest rule that covers each example, kept on the side of the prediction."""
        if not self.is_counted:
            return proofs.covered.astype(float)
        of_rules = np.array([rule.covers.probability for rule in self.rules])
        if self.decision:
            best = (proofs.by_clause * of_rules[:, None]).max(axis=0, initial=0.0)
            own = np.where(proofs.covered, best, self.uncovered.probability)
            return self.decision.adjusted(np.column_stack([1 - own, own]))[:, 1]
        best = (proofs.by_clause * of_rules[:, None]).max(axis=0, initial=0.5)
        return np.where(proofs.covered, best, min(self.uncovered.probability, 0.5))

    def __str__(self) -> str:
        """Prolog, with each clause's coverage as a comment."""
        if not self.rules:
            return f"% No rules: {self.target} is always false."
        texts = [str(clause) for clause in self.clauses]
        width = max(map(len, texts))
        if not self.is_counted:
            lines = texts
        elif width < _COMMENT_COLUMN:
            lines = [f"{t:<{width}}  % {r.covers}" for t, r in zip(texts, self.rules, strict=True)]
        else:
            lines = [f"% {r.covers}\n{t}" for t, r in zip(texts, self.rules, strict=True)]
        return "\n".join([*lines, *map(str, self.invented)])
