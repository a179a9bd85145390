"""Turns conjunctions of conditions on features back into Horn clauses."""

from collections.abc import Sequence

import numpy as np

from relearn.features.goals import negation, tested, valued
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
        # A determinate literal has one answer, so conditions may share its variables.
        root = relations.discovery.space.layout.columns if relations.discovery else []
        self.shared = {column.variable for column in root if column.latent}
        self.labels = (
            [1] if self.subject.label_at is None else range(relations.labels.target.outputs)
        )

    def limits(self, is_classic: bool) -> Limits:
        """What the bias allows, in terms of features."""
        if self.relations.discovery is None:
            return Limits()
        bias, features = self.run.bias, self.relations.features
        negates = any(mode.negated for mode in bias.body) and (
            bias.inferred or bool(self.run.settings.negation)
        )
        lengths = np.array(
            [len(f.clause.body) + (f.summary not in ("exists", "category")) for f in features]
        )
        # Saying that a query has no solution, or none past a threshold, is a negation.
        denies = [(f.summary in ("exists", "max"), f.summary == "min", True) for f in features]
        extra = np.where(np.array(denies, np.bool_).reshape(-1, 3), 1.0 if negates else np.inf, 0.0)
        # A feature's own variables count against a limit, and rule out the classic form.
        added = np.array(
            [
                len(variables(f.clause.head, *f.clause.body))
                - len(self.inputs)
                - (f.summary == "category")
                for f in features
            ]
        )
        room = 0 if is_classic else (bias.limits.max_vars or np.inf) - self.subject.predicate.arity
        lengths = np.where(added > room, _TOO_LONG, lengths)
        return Limits(
            bias.limits.max_clauses,
            _TOO_LONG - 1 if bias.limits.max_body is None else bias.limits.max_body,
            lengths,
            extra,
        )

    def _goals(self, condition: Condition) -> list[Term]:
        feature, column = (
            self.relations.found[condition.column].feature,
            self.relations.fields[condition.column].column,
        )
        _, above, up_to, _, gaps = condition
        summary = feature.summary
        if summary == "exists" or (
            summary == "count" and (up_to < 1 or (above < 1 and up_to == np.inf))
        ):
            if up_to < 1:
                return [negation(feature.over(self.inputs).clause.body)]
            return [*feature.over(self.inputs, self.shared).clause.body]
        # "The greatest is above t" is "some is above t"; with gaps, "none is" says the opposite.
        is_plain = (
            summary in ("number", "category")
            or condition.takes_no_value
            or (above, up_to) == (-np.inf, np.inf)
        )
        if summary in ("min", "max"):
            is_plain |= abs(up_to if (summary == "max") != gaps else above) == np.inf

        def source() -> tuple[list[Term], Term]:
            own, value = (
                feature.over(
                    self.inputs, self.shared if not gaps and summary != "category" else ()
                ),
                Var(),
            )
            if not is_plain:
                return valued(feature.over(self.inputs), value), value
            mixed = (
                summary != "category"
                and self.relations.discovery
                and self.relations.discovery.space.layout.vocabulary.mixed
            )
            return [
                *own.clause.body,
                *([compound("number", own.value)] if mixed else []),
            ], own.value

        return tested(source, column, read_term, *condition[1:])

    def _clause(self, body: Sequence[Condition], label: int) -> Clause:
        args = list[Term](self.inputs)
        if self.subject.label_at is not None:
            args.insert(self.subject.label_at, read_term(self.relations.labels.target.texts[label]))
        # A query that a later one goes on from adds nothing to it.
        found = self.relations.found
        held = [
            found[c.column].route
            for c in body
            if (not c.gaps and c.above >= 0)
            or (found[c.column].feature.summary == "exists" and c.above >= 0)
        ]

        def is_implied(c: Condition) -> bool:
            route = found[c.column].route
            implied = any(
                len(other) > len(route) and other[: len(route)] == route for other in held
            )
            return implied and found[c.column].feature.summary == "exists" and c.above >= 0

        goals = [goal for c in body if not is_implied(c) for goal in self._goals(c)]
        return Clause(compound(self.subject.predicate.name, *args), tuple(dict.fromkeys(goals)))

    def model(self, bodies: Sequence[tuple[Sequence[Condition], int]]) -> ClauseModel:
        clauses = [self._clause(body, label) for body, label in bodies if label in self.labels]
        allowed = [clause for clause in clauses if self._is_allowed(clause)]
        if len(allowed) < len(clauses):
            self.run.run.notes.append(
                f"Dropped {len(clauses) - len(allowed)} of the clauses, as beyond the bias."
            )
        self.run.learned = dict.fromkeys(allowed, 0)
        return self.run.result("-s max_chain=8 -s max_features=5000")

    def _is_allowed(self, clause: Clause) -> bool:
        if self.relations.discovery is None:
            return True
        limits, sizes = (
            self.run.bias.limits,
            (len(clause.body), len(variables(clause.head, *clause.body))),
        )
        return all(
            limit is None or size <= limit
            for size, limit in zip(sizes, (limits.max_body, limits.max_vars), strict=True)
        )
