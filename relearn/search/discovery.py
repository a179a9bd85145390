"""Propositionalisation: finds the queries in the space of clauses that are worth a column each.

The search goes a step at a time. Each query in its beam offers a feature for every test that could
be added to it, and for every column of its bindings. Those that tell the examples apart in the same
way as a shorter one are dropped, and the budget goes to those that say most for their length.
"""

import heapq
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from math import log2
from typing import NamedTuple

import numpy as np

from relearn.data.types import Typing
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Floats, Ids
from relearn.engine.join_kernels import NO_VALUE
from relearn.features.queries import Feature, Summary, summarise
from relearn.logic.terms import Var, arguments, compound, predicate_of
from relearn.search.clause_space import ClauseSpace
from relearn.search.layout import Test
from relearn.search.literals import Literal
from relearn.search.probes import Query, Step

_FIRST_BEAM, _BEAM = 80, 16  # for steps that add variables, and again for those that only test
_MOST_CONSTANTS = 48
_BIT_COST = 0.25
_LOOSE_END_BITS = 3.0
_WORK, _WORK_PER_TEST = 250_000_000, 12_000  # row tests


class Found(NamedTuple):
    """`route` leads from the root to its query, and `column` of that holds any value."""

    feature: Feature
    cells: Floats
    route: tuple[Step, ...]
    column: int | None
    is_single: bool  # whether the query has at most one solution


class _State(NamedTuple):
    query: Query
    route: tuple[Step, ...]
    is_single: bool
    relevance: float  # the greatest on the way here


class _Offer(NamedTuple):
    summary: Summary
    cells: Floats
    bits: float
    step: Step | None
    column: int | None = None
    opens: bool = False


@dataclass
class Discovery:
    """`signals`, (kinds, examples), are what a feature should go with: classes, or a number."""

    space: ClauseSpace
    typing: Typing
    signals: Floats
    aggregates: bool
    _work: int = field(default=0, init=False)

    def __post_init__(self) -> None:
        vocabulary = self.space.layout.vocabulary
        tested = [(each.kind, each.mode.types[0]) for each in vocabulary.comparisons]
        self.numeric = {name for kind, name in tested if kind in (kinds.AT_LEAST, kinds.AT_MOST)}
        self.nominal = {name for kind, name in tested if kind == kinds.VALUE} - self.numeric
        self.symbols = self.space.database.symbols
        self.places = np.zeros(self.signals.shape[1], np.int32)
        self.order = {x.mode.predicate: n for n, x in reversed([*enumerate(vocabulary.literals)])}

    @property
    def is_spent(self) -> bool:
        return self._work > 2 * _WORK

    def search(
        self, examples: Ids, route: Sequence[Step], steps: int, most: int, beam: int = _FIRST_BEAM
    ) -> list[Found]:
        """Features of the query at the end of `route`, and of those up to `steps` beyond it."""
        self.size, limit = len(examples), self._work + _WORK
        self.places[examples] = np.arange(len(examples))
        self.centred = _standardised(self.signals[:, examples])
        kept: list[tuple[float, int, _State, _Offer]] = []
        seen: set[object] = set()
        serial = count(0, -1)
        with self.space.database.watch.stoppable():
            start = self.space.after(self.space.root(examples, (), False), route)
            states = [_State(start, tuple(route), not route, 0.0)] if start else []
            for level in range(max(1, steps)):
                further: tuple[list[tuple[float, int, _State, _Offer, float]], ...] = [], []
                for state in states:
                    self.space.database.watch.check()
                    if self._work > limit:
                        break
                    offers = sorted(self._offers(state), key=lambda offer: offer.bits)
                    for offer, relevance in zip(offers, self._relevance(offers), strict=True):
                        key = hash(offer.cells.tobytes())
                        price = _BIT_COST * (state.query.bits + offer.bits)
                        if key not in seen and relevance >= 0:
                            is_plain = state.is_single and offer.summary in ("category", "number")
                            worth = relevance - state.relevance - price + 1e6 * is_plain
                            push = heapq.heappush if len(kept) < most else heapq.heappushpop
                            push(kept, (worth, next(serial), state, offer))
                        # Two literals that count alike may still bind other things.
                        same = (
                            key,
                            state.query.layout,
                            offer.step and offer.opens and offer.step.test,
                        )
                        if (
                            offer.summary in ("exists", "count")
                            and same not in seen
                            and (offer.opens or not state.is_single)
                        ):
                            best = max(relevance, state.relevance if offer.opens else 0.0)
                            further[offer.opens].append(
                                (
                                    price - best,
                                    -next(serial),
                                    state,
                                    offer._replace(cells=offer.cells[:0]),
                                    best,
                                )
                            )
                        seen.update((key, same))
                chosen = [
                    entry
                    for part in further
                    for entry in heapq.nsmallest(beam if not level else min(beam, _BEAM), part)
                ]
                states = [*self._entered(sorted(chosen), seen)] if level + 1 < steps else []
        found = [
            self._found(state, offer) for *_, state, offer in sorted(kept, key=lambda e: -e[1])
        ]
        return sorted(found, key=self._place)

    def _place(self, found: Found) -> tuple[int, ...]:
        """An example's own attributes come first, in the order of their predicates."""
        body = found.feature.clause.body
        if found.feature.summary not in ("category", "number") or len(body) > 1:
            return (2,)
        return (
            (1, self.order.get(predicate_of(body[0]), 0), found.column or 0)
            if body
            else (0, found.column or 0)
        )

    def _entered(
        self, chosen: Sequence[tuple[float, int, _State, _Offer, float]], seen: set[object]
    ) -> Iterator[_State]:
        for *_, state, offer, relevance in chosen:
            assert offer.step
            query = self.space.after(state.query, [offer.step])
            if query and (offer.opens or query.table.shape[1] < state.query.table.shape[1]):
                self._work += query.table.size
                is_single = state.is_single and _is_function(
                    state.query.layout.tests[offer.step.test]
                )
                yield _State(query, (*state.route, offer.step), is_single, relevance)

    def _offers(self, state: _State) -> Iterator[_Offer]:
        layout, table = state.query.layout, state.query.table
        owners = self.places[table[0]]
        # The root's own tests are conjoined by the learner, so they are not repeated further down.
        first = len(layout.lineage[0].columns) if state.route else 1
        valued = set()
        for number, column in enumerate(layout.columns[first:], first):
            summaries: tuple[Summary, ...] = ()
            if state.is_single and column.steadfast and column.type in self.numeric | self.nominal:
                summaries = ("number",) if column.type in self.numeric else ("category",)
                valued.add(number)
            elif column.type in self.numeric:
                summaries = ("min", "max", "mean", "sum") if self.aggregates else ("min", "max")
            present = table[number] >= 0 if summaries else None
            for summary in summaries:
                cells = summarise(
                    summary, owners[present], table[number, present], self.symbols, self.size
                )
                self._work += _WORK_PER_TEST + 4 * len(owners)
                yield _Offer(
                    summary, cells, self._link_bits(state.query, column.needs) + 2, None, number
                )
        start = layout.lineage[1].fresh if len(layout.lineage) > 1 else 0
        for number, test in enumerate(layout.tests[start:], start):
            if not self._is_idle(test, state, valued):
                self._work += _WORK_PER_TEST + len(owners)
                self.space.database.watch.check()
                yield from self._counts(state, number, test, owners)

    def _link_bits(self, query: Query, needs: int) -> float:
        needs &= ~query.links
        return sum(
            link.test.bits
            for n, link in enumerate(query.layout.links)
            if link.test and needs >> n & 1
        )

    def _is_idle(self, test: Test, state: _State, valued: set[int]) -> bool:
        layout, source = state.query.layout, test.source
        if test.kind in (kinds.AT_LEAST, kinds.AT_MOST, kinds.OFFSET):
            return True
        columns = [layout.columns[n] for n in test.keys]
        if test.kind == kinds.VALUE and columns[0].type in self.numeric - self._few_valued:
            return True
        if (
            isinstance(source, Literal)
            and test.new_arguments
            and not source.determinate
            and self.space.bias.inferred
        ):
            # Going back from a colour to all that have it says no more than the colour does.
            types = [self.typing.types.get(column.type) for column in columns]
            if 0 not in source.inputs and all(t and (t.categorical or t.measured) for t in types):
                return True
        if not state.is_single:
            return False
        if test.kind in (kinds.ABSENT, kinds.UNEQUAL) or (
            (test.is_presence or test.kind == kinds.VALUE) and test.keys[0] in valued
        ):
            return True
        # As in a table, the attributes of one thing are not compared with each other.
        compares = not isinstance(source, Literal) or (
            len(columns) > len(source.inputs) and source.determinate
        )
        own = len(layout.head) == 1 and all(column.depth <= 1 for column in columns)
        return compares and own and len({*test.keys} - {1}) > (not isinstance(source, Literal))

    @property
    def _few_valued(self) -> set[str]:
        return {name for name, kind in self.typing.types.items() if kind.categorical}

    def _counts(self, state: _State, number: int, test: Test, owners: Ids) -> Iterator[_Offer]:
        layout, table = state.query.layout, state.query.table
        bits = (
            test.bits
            + self._link_bits(state.query, test.needs)
            + _LOOSE_END_BITS * bool(test.new_arguments)
        )
        opens, values = bool(test.new_arguments), None
        if opens or test.kind == kinds.MATCHED_VALUE:
            matches = self.space.tables.matches(layout, test, NO_VALUE, table)
            if matches is None:
                return
            sizes = matches.last - matches.first
            self._work += int(sizes.sum()) * (test.kind == kinds.MATCHED_VALUE)
            if test.kind != kinds.MATCHED_VALUE:
                if sizes.any():
                    yield self._counted(
                        np.bincount(owners, sizes, self.size),
                        bits,
                        Step(number, NO_VALUE, 0.0),
                        opens,
                    )
                return
            if sizes.sum() > self.space.tables.usual_rows * 20:
                return
            owners, values = matches._replace(payload=matches.payload[:1]).joined(owners[None])
            assert isinstance(test.source, Literal)
            if (
                state.is_single
                and not opens
                and sizes.max(initial=0) == 1 == len(test.source.constants)
                and not test.source.names
            ):
                named = summarise("category", owners, values, self.symbols, self.size)
                yield _Offer("category", named, bits + 1, Step(number, NO_VALUE, 0.0))
                return
        else:
            held = self.space.scorer.holds(layout, test, table)
            if held is None:
                return
            owners, values = (
                owners[held >= 0],
                held[held >= 0] if test.kind == kinds.VALUE else None,
            )
        if values is None:
            if len(owners):
                yield self._counted(
                    np.bincount(owners, minlength=self.size),
                    bits,
                    Step(number, NO_VALUE, 0.0),
                    False,
                )
            return
        constants, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
        common = np.sort(np.argsort(-rows, kind="stable")[:_MOST_CONSTANTS])
        places = np.full(len(constants), len(common))
        places[common] = np.arange(len(common))
        counts = np.bincount(
            places[codes] * self.size + owners, minlength=(len(common) + 1) * self.size
        )
        self._work += counts.size + _WORK_PER_TEST * len(common) // 4
        choice = log2(max(1, len(constants)))
        for constant, cells in zip(
            constants[common].tolist(), counts.reshape(-1, self.size), strict=False
        ):
            yield self._counted(cells, bits + choice, Step(number, constant, choice), opens)

    def _counted(self, counts: np.ndarray, bits: float, step: Step, opens: bool) -> _Offer:
        if self.aggregates and counts.max() > 1:
            return _Offer("count", counts.astype(float), bits, step, None, opens)
        return _Offer("exists", (counts > 0).astype(float), bits, step, None, opens)

    def _relevance(self, offers: Sequence[_Offer]) -> list[float]:
        """The bits that each saves on the signals, going by correlation. -1 if it is constant."""
        found: list[float] = []
        for start in range(0, len(offers), 64):
            some = offers[start : start + 64]
            cells = np.array([offer.cells for offer in some])
            known = ~np.isnan(cells)
            means = np.where(known, cells, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
            filled = np.where(known, cells, means[:, None])
            is_count = np.array([offer.summary == "count" for offer in some])
            both = _standardised(np.vstack([filled, np.where(is_count[:, None], cells > 0, known)]))
            strength = (
                ((both @ self.centred.T) ** 2).max(axis=1, initial=0).reshape(2, -1).max(axis=0)
            )
            bits = -self.size / 2 * np.log2(1 - np.minimum(strength, 0.75))
            varies = both.any(axis=1).reshape(2, -1).any(axis=0)
            found += np.where(
                varies, (bits + strength * self.size * (strength > 0.75)).round(6), -1.0
            ).tolist()
        return found

    def _found(self, state: _State, offer: _Offer) -> Found:
        query, value = state.query, None
        if offer.column is not None:
            draft, value = (
                self.space.draft_binding(query, offer.column),
                query.layout.columns[offer.column].variable,
            )
        else:
            assert offer.step
            value = Var() if offer.summary == "category" else None
            draft = self.space.draft_after(query, offer.step, value)
        head = compound("f", *arguments(draft.head), *([] if value is None else [value]))
        route = state.route if offer.step is None else (*state.route, offer.step)
        is_single = state.is_single and (
            not offer.opens or _is_function(query.layout.tests[route[-1].test])
        )
        return Found(
            Feature(offer.summary, replace(draft, head=head).clause),
            offer.cells,
            route,
            offer.column,
            is_single,
        )

    def beyond(self, found: Found, examples: Ids, above: float, up_to: float) -> tuple[Step, ...]:
        """The route to a feature's query; for an extreme, to the solutions that pass a threshold."""
        kind = {"max": kinds.AT_LEAST, "min": kinds.AT_MOST}.get(found.feature.summary)
        query = (
            self.space.after(self.space.root(examples, (), False), found.route) if kind else None
        )
        if query is None or found.column is None:
            return found.route
        ids = query.table[found.column]
        numbers = np.where(ids >= 0, self.symbols.numbers[ids], np.nan)
        passing = np.flatnonzero(numbers > above if kind == kinds.AT_LEAST else numbers <= up_to)
        tests = (
            n
            for n, t in enumerate(query.layout.tests)
            if t.kind == kind and t.columns[0] == found.column
        )
        if (test := next(tests, None)) is None or len(passing) in (0, np.isfinite(numbers).sum()):
            return found.route
        nearest = passing[(numbers[passing] * (1 if kind == kinds.AT_LEAST else -1)).argmin()]
        return (*found.route, Step(test, int(ids[nearest]), 0.0))


def _is_function(test: Test) -> bool:
    return not test.new_arguments or (isinstance(test.source, Literal) and test.source.determinate)


def _standardised(rows: Floats) -> Floats:
    """Of length 1 about a mean of 0, or all 0 if they do not vary."""
    centred = rows - rows[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-300)[:, None]
