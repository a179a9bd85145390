"""What a clause costs to state, in literals."""

from collections.abc import Iterable
from typing import NamedTuple

from relearn.logic.clauses import NEGATIONS, Clause
from relearn.logic.terms import Term, Var, arguments, is_ground, operands, predicate_of, variables

_CONSTANT, _FRACTION, _NEGATION = 0.5, 1.0, 0.25


class Tariff(NamedTuple):
    """A literal costs 1. With `surcharges`, so does the freedom to choose a constant, in part."""

    head: Term
    surcharges: bool

    def goal(self, goal: Term) -> float:
        if predicate_of(goal) in NEGATIONS and type(inner := arguments(goal)[0]) is not Var:
            parts = operands(inner)
            named = 2 * (len(parts) > 1)  # a conjunction becomes a predicate of its own
            return named + self.body(parts) + _NEGATION * self.surcharges
        fixed = [argument for argument in arguments(goal) if is_ground(argument)]
        extra = sum(_FRACTION if type(value) is float else _CONSTANT for value in fixed)
        return 1 + extra * self.surcharges

    def body(self, goals: Iterable[Term]) -> float:
        return sum(map(self.goal, goals))

    def clause(self, clause: Clause) -> float:
        """An equation that has been merged into the head still counts."""
        equations = 0
        if clause.predicate == predicate_of(self.head):
            equations = max(0, len(variables(self.head)) - len(variables(clause.head)))
        return 1 + equations + self.body(clause.body)
