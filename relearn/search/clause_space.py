"""The space of Horn clauses: a node is a query with its bindings, grouped by example."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isqrt
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Bias, Constraints
from relearn.data.modes import INPUT
from relearn.data.problems import Problem
from relearn.engine import join_kernels as kinds
from relearn.engine.coverage import cover, prove
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.logic.clauses import Clause
from relearn.logic.terms import Term, predicate_of, variables
from relearn.search.drafts import Condition, Draft, condition_for, threshold
from relearn.search.layout import Layout, Test
from relearn.search.literals import Comparison
from relearn.search.offers import Offer, Offers
from relearn.search.scoring import Scorer
from relearn.search.space import Candidates, Promise
from relearn.search.tables import Sample, Tables

_LOOKAHEAD_TABLES = 16  # at each depth for the best node, and fewer for the others
_THOROUGH_EFFORT = 9
# Naming one of n values costs log n bits. Unlike a choice of literals, it has no slack to discount.
_VALUE_WEIGHT = 1.25
# With a few positives and no negatives, "A is like this and B is like that" fits too easily.
_UNLINKED_BITS = 8.0
_TRIAL_ROWS = 1_000_000  # for the consequences of a recursive theory


@dataclass(frozen=True, eq=False)
class Query:
    """`links` are those of its layout that the clause has taken up."""

    layout: Layout
    table: Ids
    examples: Ids
    draft: Draft
    links: int
    debts: int

    @property
    def bits(self) -> float:
        return self.draft.bits

    @property
    def tentative(self) -> bool:
        return self.draft.tentative


class _Step(NamedTuple):
    test: int  # in the layout that the steps before it lead to
    value: int
    value_bits: float
    neighbour: int = kinds.NO_VALUE  # the next value beyond a threshold


class _Probe(NamedTuple):
    """A node's bindings after some steps of lookahead, and the tests that are new there."""

    node: Query
    parent: int
    path: tuple[_Step, ...]
    sample: Sample
    offer: Offer


class _Origins(NamedTuple):
    probes: list[_Probe]
    probe: Longs
    test: Longs
    value: Ids
    value_bits: Floats


class _Refined(NamedTuple):
    parent: Query
    moves: list[tuple[Layout, _Step, Term | None]]  # each with the constant that it names
    layout: Layout
    draft: Draft
    links: int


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
        self.lookahead = lookahead
        self.earlier = earlier
        self.tables = Tables(scorer, problem.statistics, random)
        self.position = 0  # of the clause being sought, in its program
        self._covers: dict[tuple[Term, ...], Mask | None] = {}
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
        if self.recurses and self.position:
            # A recursive call holds if it is a positive example or the clauses so far prove it.
            positives = self.problem.columns.compress(self.problem.statistics[0] > 0, axis=1)
            parts: list[Ids | Clause] = [
                positives,
                *self.earlier,
                *(draft.clause for draft in theory),
            ]
            known = self.database.redefined(predicate_of(self.problem.head), parts, _TRIAL_ROWS)
            self.layout.vocabulary.answer_recursion_from(known)
            self.scorer.version += 1
        return self._query(
            self.layout, self._start.take(examples, axis=1), self._draft(self.layout, ()), 0
        )

    def _draft(self, layout: Layout, conditions: tuple[Condition, ...]) -> Draft:
        types = {column.variable: column.type for column in layout.columns} | {**self.blank.types}
        return replace(self.blank, conditions=conditions, types=types)

    def _query(self, layout: Layout, table: Ids, draft: Draft, links: int) -> Query:
        debts = (self.offers.required & ~links).bit_count()
        return Query(layout, table, self.tables.examples_of(table), draft, links, debts)

    def score(self, nodes: Sequence[Query], statistics: Floats, promise: Promise) -> Candidates:
        """A refinement is a test, perhaps behind a chain of literals that only add variables."""
        probes = []
        for parent, node in enumerate(nodes):
            offer = self._offer(node, node.layout, False)
            sample = self.tables.sample(node.table, len(offer.menu.numbers), statistics)
            probes.append(_Probe(node, parent, (), sample, offer))
        levels = [self._score(probes, statistics)]
        for _ in range(self.lookahead):
            if not (probes := self._deeper(levels[-1], statistics, promise)):
                break
            levels.append(self._score(probes, statistics))
        return _combined(levels)

    def _offer(self, node: Query, layout: Layout, only_fresh: bool) -> Offer:
        size = node.draft.size if self.offers.has_size_limit else (0, 0)
        return self.offers.offer(layout, only_fresh, node.links, size, self.position > 0)

    def _score(self, probes: list[_Probe], statistics: Floats) -> Candidates:
        scores = self.scorer.score([(p.offer.menu, p.sample.table) for p in probes], statistics)
        counts = [len(found.tests) for found in scores]
        starts = np.cumsum([0, *(len(probe.offer.menu.numbers) for probe in probes)])
        probe = np.repeat(np.arange(len(probes)), counts)
        rows = np.concatenate([found.tests for found in scores]) + starts[probe]
        bits, paid, recursive, opens, test = np.hstack([p.offer.traits for p in probes])[:, rows]
        value_bits = _VALUE_WEIGHT * np.log2(np.bincount(rows, minlength=1)[rows])
        before = [
            (
                p.parent,
                p.node.bits + sum(s.value_bits for s in p.path),
                p.node.debts,
                p.node.tentative,
                p.sample.scale is not None,
            )
            for p in probes
        ]
        parents, base, debts, tentative, estimated = np.array(before).T[:, probe]
        sums = np.hstack([found.sums for found in scores])
        if estimated.any():
            ones = np.ones(len(statistics))
            sums *= np.array(
                [ones if p.sample.scale is None else p.sample.scale for p in probes]
            ).T[:, probe]
        values = np.concatenate([found.values for found in scores])
        return Candidates(
            parents.astype(np.int64),
            sums,
            base + bits + value_bits,
            debts - paid,
            tentative + recursive > 0,
            estimated > 0,
            opens > 0,
            _Origins(probes, probe, test.astype(np.int64), values, value_bits),
        )

    def _deeper(self, level: Candidates, statistics: Floats, promise: Promise) -> list[_Probe]:
        """Join the most promising of the literals that add variables."""
        order = promise(level)
        origins: _Origins = level.handles
        taken: Counter[int] = Counter()
        deeper = []
        for number, parent in zip(order.tolist(), level.parents[order].tolist(), strict=True):
            if taken[parent] >= _LOOKAHEAD_TABLES * isqrt(self.tables.effort) / (1 + parent):
                continue
            probe, step = origins.probes[origins.probe[number]], _step(origins, number)
            layout = probe.offer.menu.layout
            sample = self.tables.look_ahead(layout, step.test, step.value, probe.sample, statistics)
            if sample is not None:
                taken[parent] += 1
                offer = self._offer(probe.node, layout.child(step.test), True)
                deeper.append(_Probe(probe.node, parent, (*probe.path, step), sample, offer))
        return deeper

    def _refined(self, candidates: Candidates, number: int) -> _Refined:
        origins: _Origins = candidates.handles
        probe = origins.probes[origins.probe[number]]
        layout, links, conditions = probe.node.layout, probe.node.links, probe.node.draft.conditions
        moves = []
        for step in (*probe.path, _step(origins, number)):
            value = self._value(layout.tests[step.test], step)
            moves.append((layout, step, value))
            layout, links, added = self._conditions(layout, links, step, value)
            conditions += added
        return _Refined(probe.node, moves, layout, self._draft(layout, conditions), links)

    def refine(self, candidates: Candidates, number: int) -> Query | None:
        parent, moves, layout, draft, links = self._refined(candidates, number)
        if self._is_ruled_out(draft, self.position):
            return None
        table = parent.table
        for before, step, value in moves:
            refined = self.tables.apply(before, step.test, step.value, value, table)
            if refined is None:
                return None
            table = refined
        return self._query(layout, table, draft, links)

    def _value(self, test: Test, step: _Step) -> Term | None:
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
        self, layout: Layout, links: int, step: _Step, value: Term | None
    ) -> tuple[Layout, int, tuple[Condition, ...]]:
        """A step's own condition, after those of the determinate links that it needs."""
        test = layout.tests[step.test]
        conditions = [
            condition_for(layout, link.test, link.column, None, link.test.bits, 1 << n)
            for n, link in enumerate(layout.links)
            if link.test and test.needs & ~links & 1 << n
        ]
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
        draft = self._refined(candidates, number).draft
        return draft if self._is_allowed(draft, self.position) else None

    def bare_rule(self) -> Draft | None:
        allowed = not self.offers.required and self._is_allowed(self.blank, self.position)
        return self.blank if allowed else None

    def _is_allowed(self, draft: Draft, position: int) -> bool:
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
            return self._covers_of(
                [*self.earlier, *(draft.clause for draft in theory)], len(theory)
            )
        rows = [np.zeros((0, self.problem.columns.shape[1]), np.bool_)]
        for draft in theory:
            if (covers := self._covers_of([draft.clause], 0)) is None:
                return None
            rows.append(covers)
        return np.vstack(rows)

    def _covers_of(self, clauses: list[Clause], recursive: int) -> Mask | None:
        """For one plain clause, or for the last `recursive` clauses of a program run whole."""
        key = tuple(clause.key for clause in clauses)
        if key not in self._covers:
            if recursive:
                proofs = prove(self.database, clauses, self.problem.columns, True, _TRIAL_ROWS)
                covers, errors = proofs.by_clause[-recursive:], proofs.errors
            else:
                covered, errors = cover(self.database, clauses[0], self.problem.columns, True)
                covers = covered[None]
            self._covers[key] = None if errors else covers
        return self._covers[key]

    @property
    def ill_typed(self) -> int:
        """How many clauses were dropped because running them raised an error or did not end."""
        return sum(covers is None for covers in self._covers.values())


def _step(origins: _Origins, number: int) -> _Step:
    following = number + 1
    same_test = following < len(origins.test) and (
        (origins.probe[following], origins.test[following])
        == (origins.probe[number], origins.test[number])
    )
    return _Step(
        int(origins.test[number]),
        int(origins.value[number]),
        float(origins.value_bits[number]),
        int(origins.value[following]) if same_test else kinds.NO_VALUE,
    )


def _combined(levels: list[Candidates]) -> Candidates:
    if len(levels) == 1:
        return levels[0]
    origins: list[_Origins] = [level.handles for level in levels]
    starts = np.cumsum([0, *(len(part.probes) for part in origins)])
    handles = _Origins(
        [probe for part in origins for probe in part.probes],
        np.concatenate([part.probe + start for part, start in zip(origins, starts, strict=False)]),
        *(np.concatenate([part[field] for part in origins]) for field in (2, 3, 4)),
    )
    arrays = (np.hstack(parts) for parts in zip(*(level[:-1] for level in levels), strict=True))
    return Candidates._make([*arrays, handles])
