"""The space of Horn clauses: a node is a query with its bindings, grouped by example."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Bias, Constraints
from relearn.data.modes import INPUT
from relearn.data.problems import Problem
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Floats, Ids, Mask
from relearn.logic.clauses import Clause
from relearn.logic.terms import Term, predicate_of, variables
from relearn.search.drafts import Condition, Draft, condition_for, threshold
from relearn.search.layout import Layout, Test
from relearn.search.literals import Comparison
from relearn.search.offers import Offers
from relearn.search.probes import Prober, Query, Step
from relearn.search.runner import TRIAL, Runner
from relearn.search.scoring import Scorer
from relearn.search.space import Candidates, Promise
from relearn.search.tables import Tables

_THOROUGH_EFFORT = 9
# With a few positives and no negatives, "A is like this and B is like that" fits too easily.
_UNLINKED_BITS = 8.0


class _Refined(NamedTuple):
    parent: Query
    moves: list[tuple[Layout, Step, Term | None]]  # each with the constant that it names
    layout: Layout
    draft: Draft
    links: int


def _links(layout: Layout, wanted: int) -> list[Condition]:
    return [
        condition_for(layout, link.test, link.column, None, link.test.bits, 1 << n)
        for n, link in enumerate(layout.links)
        if link.test and wanted & 1 << n
    ]


class ClauseSpace:
    """Clauses for one problem. `earlier` holds clauses of the target learned for other heads."""

    def __init__(
        self,
        layout: Layout,
        problem: Problem,
        scorer: Scorer,
        offers: Offers,
        lookahead: int,
        random: np.random.Generator,
        earlier: Sequence[Clause] = (),
    ) -> None:
        self.layout = layout
        self.bias: Bias = layout.bias
        self.problem = problem
        self.scorer = scorer
        self.offers = offers
        self.database = scorer.database
        self.earlier = earlier
        self.random = random
        self.tables = Tables(scorer, problem.statistics, random)
        self.position = 0  # of the clause being sought, in its program
        self.prober = Prober(self.tables, offers, lookahead)
        self.runner = Runner(self.database, problem.columns)
        self._allowed: dict[tuple[Draft, int], bool] = {}
        self._constrained = self.bias.constraints != Constraints()
        self.recurses = any(literal.recursive for literal in layout.vocabulary.literals)
        inputs = tuple(argument.variable for argument in layout.head if argument.role == INPUT)
        named = layout.vocabulary.names.items()
        types = {v: kind for kind, names in named for v in variables(*names.values())}
        self.blank = Draft(
            problem.head,
            inputs,
            (),
            layout.vocabulary.condition_bits,
            types,
            _UNLINKED_BITS * problem.open_world,
        )
        self._start = self.tables.start(layout, problem.values)

    @property
    def work(self) -> int:
        return self.database.watch.work

    def root(self, examples: Ids, theory: Sequence[Draft], thorough: bool) -> Query:
        self.tables.effort = _THOROUGH_EFFORT if thorough else 1
        self.position = len(self.earlier) + len(theory)
        self.prober.recursion = self.recurses and self.position > 0  # a base case comes first
        if self.prober.recursion:
            # A recursive call holds if it is a positive example or the clauses so far prove it.
            positives = self.problem.columns.compress(self.problem.statistics[0] > 0, axis=1)
            parts: list[Ids | Clause] = [
                positives,
                *self.earlier,
                *(draft.clause for draft in theory),
            ]
            known = self.database.redefined(predicate_of(self.problem.head), parts, TRIAL)
            self.layout.vocabulary.answer_recursion_from(known)
            self.scorer.version += 1
        return self._query(
            self.layout, self._start.take(examples, axis=1), self._draft(self.layout, ()), 0
        )

    def _draft(self, layout: Layout, conditions: tuple[Condition, ...]) -> Draft:
        if not self._constrained:
            return self.blank.with_conditions(conditions)
        types = {column.variable: column.type for column in layout.columns}
        return replace(self.blank, conditions=conditions, types={**types, **self.blank.types})

    def _query(self, layout: Layout, table: Ids, draft: Draft, links: int) -> Query:
        debts = (self.offers.required & ~links).bit_count()
        return Query(layout, table, self.tables.examples_of(table), draft, links, debts)

    def score(self, nodes: Sequence[Query], statistics: Floats, promise: Promise) -> Candidates:
        """A refinement is a test, perhaps behind a chain of literals that only add variables."""
        return self.prober.score(nodes, statistics, promise)

    def _refined(self, node: Query, path: Sequence[Step]) -> _Refined:
        layout, links, conditions = node.layout, node.links, node.draft.conditions
        moves = []
        for step in path:
            value = self._value(layout.tests[step.test], step)
            moves.append((layout, step, value))
            layout, links, added = self._conditions(layout, links, step, value)
            conditions += added
        return _Refined(node, moves, layout, self._draft(layout, conditions), links)

    def draft_after(self, node: Query, step: Step, value: Term | None = None) -> Draft:
        """`value` stands where the step would have a constant."""
        value = self._value(node.layout.tests[step.test], step) if value is None else value
        layout, _, added = self._conditions(node.layout, node.links, step, value)
        return self._draft(layout, node.draft.conditions + added)

    def draft_binding(self, node: Query, column: int) -> Draft:
        """With the determinate literals that lead to a column."""
        added = _links(node.layout, node.layout.columns[column].needs & ~node.links)
        return self._draft(node.layout, (*node.draft.conditions, *added))

    def refine(self, candidates: Candidates, number: int) -> Query | None:
        return self.after(*candidates.handles.route(number))

    def after(self, node: Query, path: Sequence[Step]) -> Query | None:
        parent, moves, layout, draft, links = self._refined(node, path)
        if self._is_ruled_out(draft, self.position):
            return None
        table = parent.table
        for before, step, value in moves:
            refined = self.tables.apply(before, step.test, step.value, value, table)
            if refined is None:
                return None
            table = refined
        return self._query(layout, table, draft, links)

    def _value(self, test: Test, step: Step) -> Term | None:
        if step.value == kinds.NO_VALUE:
            return None
        if test.kind == kinds.OFFSET:
            return step.value - kinds.MAX_OFFSET
        term = self.database.symbols.term
        if test.kind in (kinds.AT_LEAST, kinds.AT_MOST):
            assert isinstance(test.source, Comparison)
            beyond = None if step.neighbour == kinds.NO_VALUE else term(step.neighbour)
            return threshold(test.source, term(step.value), beyond)
        return term(step.value)

    def _conditions(
        self, layout: Layout, links: int, step: Step, value: Term | None
    ) -> tuple[Layout, int, tuple[Condition, ...]]:
        """A step's own condition, after those of the determinate links that it needs."""
        test = layout.tests[step.test]
        conditions = _links(layout, test.needs & ~links)
        links |= self.offers.taken_up(test.needs)
        own_link, first_new = 0, len(layout.columns)
        if test.new_arguments:
            own_link, layout = 1 << len(layout.links), layout.child(step.test)
        if not test.is_presence:
            bits = test.bits + step.value_bits
            conditions.append(condition_for(layout, test, first_new, value, bits, own_link))
        return layout, links | own_link, tuple(conditions)

    def _is_ruled_out(self, draft: Draft, position: int) -> bool:
        limits = self.bias.limits.max_body, self.bias.limits.max_vars
        if self.offers.has_size_limit and any(
            limit is not None and used > limit
            for used, limit in zip(draft.size, limits, strict=True)
        ):
            return True
        return self._constrained and self.bias.constraints.rule_out(
            draft.clause, draft.types, position
        )

    def rule(self, candidates: Candidates, number: int) -> Draft | None:
        draft = self._refined(*candidates.handles.route(number)).draft
        return draft if self._is_allowed(draft, self.position) else None

    def bare_rule(self) -> Draft | None:
        allowed = not self.offers.required and self._is_allowed(self.blank, self.position)
        return self.blank if allowed else None

    def _is_allowed(self, draft: Draft, position: int) -> bool:
        if not self._constrained and not self.offers.has_size_limit:
            return True
        if (draft, position) not in self._allowed:
            met = not self._constrained or self.bias.constraints.are_met(
                draft.clause, draft.types, position
            )
            self._allowed[draft, position] = met and not self._is_ruled_out(draft, position)
        return self._allowed[draft, position]

    def generalisations(self, rule: Draft) -> Iterator[Draft]:
        for draft in rule.generalisations:
            links = 0
            for condition in draft.conditions:
                if condition.needs & self.offers.gates & ~links:
                    break
                links |= self.offers.taken_up(condition.needs)
            else:
                if not self.offers.required & ~links:
                    yield draft

    def covers(self, theory: Sequence[Draft]) -> Mask | None:
        if not all(self._is_allowed(d, n) for n, d in enumerate(theory, len(self.earlier))):
            return None
        if any(draft.tentative for draft in theory):
            whole = self.runner.program([*self.earlier, *(draft.clause for draft in theory)])
            return None if whole is None else whole[len(self.earlier) :]
        rows = np.empty((len(theory), self.problem.columns.shape[1]), np.bool_)
        for row, draft in enumerate(theory):
            if (covers := self.runner.clause(draft.clause)) is None:
                return None
            rows[row] = covers
        return rows
