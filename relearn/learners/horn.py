"""Turns conjunctions of conditions on features back into Horn clauses."""

from collections.abc import Sequence
from math import inf

import numpy as np

from relearn.errors import count
from relearn.features.goals import negation, tested, valued
from relearn.features.queries import Feature
from relearn.learners.propositional import Relations
from relearn.logic.clauses import Clause
from relearn.logic.reader import read_term
from relearn.logic.terms import Term, Var, compound, variables
from relearn.models.clauses import ClauseModel
from relearn.models.conditions import Condition
from relearn.search.table_space import Limits

_TOO_LONG = 10_000


class Horn:
    def __init__(self, relations: Relations) -> None:
        assert relations.subject
        self.relations, self.subject, self.run = relations, relations.subject, relations.clauses
        self.inputs = [Var() for _ in relations.inputs]
        root = relations.discovery and relations.discovery.space.layout
        # A determinate literal has one answer, so conditions may share its variables.
        self.shared = {column.variable for column in root.columns if column.latent} if root else ()
        self.has_mixed_types = bool(root and root.vocabulary.mixed)
        self.labels = (
            [1] if self.subject.label_at is None else range(relations.labels.target.outputs)
        )

    def limits(self, is_classic: bool) -> Limits:
        """What the bias allows, in terms of features. The classic form adds no variable."""
        bias, features = self.run.bias, self.relations.features
        most = bias.limits.max_clauses
        longest = bias.limits.max_body
        variables_allowed = bias.limits.max_vars
        room = 0 if is_classic else (variables_allowed or inf) - self.subject.predicate.arity

        def length(feature: Feature) -> int:
            added = len(variables(feature.clause.head, *feature.clause.body)) - len(self.inputs)
            if added - (feature.summary == "category") > room:
                return _TOO_LONG
            return len(feature.clause.body) + (feature.summary not in ("exists", "category"))

        # Saying that a query has no solution, or none past a threshold, is a negation.
        may_negate = self.run.settings.negation or (
            bias.inferred and self.run.settings.negation is None
        )
        denies = [(f.summary in ("exists", "max"), f.summary == "min", True) for f in features]
        extra = np.where(np.array(denies, np.bool_).reshape(-1, 3), 1.0 if may_negate else inf, 0.0)
        return Limits(
            most,
            _TOO_LONG - 1 if longest is None else longest,
            np.array([*map(length, features)]),
            extra,
        )

    def _goals(self, condition: Condition) -> list[Term]:
        number, above, up_to, _, gaps = condition
        feature, column = self.relations.found[number].feature, self.relations.fields[number].column
        if not feature.has_value and up_to < 1:
            return [negation(feature.over(self.inputs).clause.body)]
        if not feature.has_value and above < 1 and up_to == inf:
            return [*feature.over(self.inputs, self.shared).clause.body]
        # "The greatest is above t" is "some is above t"; with gaps, "none is" says the opposite.
        needs_all = feature.summary not in ("number", "category")
        if feature.summary in ("min", "max"):
            needs_all = abs(up_to if (feature.summary == "max") != gaps else above) < inf

        def source() -> tuple[list[Term], Term]:
            if needs_all:
                value = Var()
                return valued(feature.over(self.inputs), value), value
            is_number = feature.summary != "category"
            own = feature.over(self.inputs, self.shared if is_number and not gaps else ())
            guard = [compound("number", own.value)] if is_number and self.has_mixed_types else []
            return [*own.clause.body, *guard], own.value

        return tested(source, column, read_term, *condition[1:])

    def _clause(self, body: Sequence[Condition], label: int) -> Clause:
        args, found = list[Term](self.inputs), self.relations.found
        if self.subject.label_at is not None:
            args.insert(self.subject.label_at, read_term(self.relations.labels.target.texts[label]))
        held = {c: found[c.column].route for c in body if self.relations.is_satisfied(c.column, c)}

        def is_implied(condition: Condition) -> bool:
            """A query that a later one goes on from adds nothing to it."""
            if condition not in held or found[condition.column].feature.summary != "exists":
                return False
            own = held[condition]
            return any(route != own == route[: len(own)] for route in held.values())

        goals = [goal for c in body if not is_implied(c) for goal in self._goals(c)]
        return Clause(compound(self.subject.predicate.name, *args), tuple(dict.fromkeys(goals)))

    def model(self, bodies: Sequence[tuple[Sequence[Condition], int]]) -> ClauseModel:
        clauses = [self._clause(body, label) for body, label in bodies if label in self.labels]
        allowed = [clause for clause in clauses if self._is_allowed(clause)]
        if dropped := len(clauses) - len(allowed):
            self.run.run.notes.append(
                f"Dropped {count(dropped, 'clause')} that the bias rules out."
            )
        self.run.learned = dict.fromkeys(allowed, 0)
        return self.run.result("-s max_chain=8 -s max_features=5000")

    def _is_allowed(self, clause: Clause) -> bool:
        limits = self.run.bias.limits
        fits = limits.max_body is None or len(clause.body) <= limits.max_body
        return fits and len(variables(clause.head, *clause.body)) <= (limits.max_vars or inf)
