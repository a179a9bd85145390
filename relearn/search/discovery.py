"""Propositionalisation: finds the queries in the space of clauses that are worth a column each.

The search goes a step at a time, and each query in its beam offers features. One that tells the
examples apart just as a shorter one does is dropped. The budget goes to those that say most about
the labels for their length, beyond what the query that they extend said.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Floats, Ids
from relearn.features.queries import Feature
from relearn.logic.terms import Var, arguments, compound, predicate_of
from relearn.search.feature_offers import Offer, Offering, Place, is_function
from relearn.search.probes import Step
from relearn.search.relevance import BIT_COST, relevance_of, standardised

_FIRST_BEAM, _BEAM = 80, 32  # for steps that add variables, and again for those that only test
_FREE_STEPS = 2  # beyond these, a query has to say more about the labels than it costs
_STATED_SHARE = 0.5  # of its bits, that a model pays to use a feature
_SPARE_SOLUTIONS = 4  # for each example
_WORK = 250_000_000  # row tests
# Solutions over all the examples: for one feature, and for all of them together.
_SOLUTIONS, _SOLUTIONS_PER_EXAMPLE, _ALL_SOLUTIONS = 300_000, 16, 100


class Found(NamedTuple):
    """`route` leads from the root to its query, and `column` of that holds any value."""

    feature: Feature
    cells: Floats
    bits: float  # beyond those of a column of a table
    route: tuple[Step, ...]
    column: int | None
    is_single: bool


class _Entry(NamedTuple):
    """The greater comes first. `relevance` is the greatest on the way to it."""

    worth: float
    serial: int
    place: Place
    offer: Offer
    relevance: float


class _Sieve:
    """Keeps the best offers, and those to go on from. An example stands for `scale` of them."""

    def __init__(self, signals: Floats, scale: float, most: int) -> None:
        self.signals, self.scale, self.most = signals, scale, most
        self._kept: list[_Entry] = []
        self._spare: list[_Entry] = []  # short ones that say little alone, but may beside others
        self._further: tuple[list[_Entry], ...] = [], []  # steps that test, and those that open
        self._seen: set[object] = set()
        self._serial = count(0, -1)

    def sift(self, place: Place, offers: Iterable[Offer], before: float, level: int) -> None:
        """`before` is the greatest relevance on the way to the place."""
        offers = sorted(offers, key=lambda offer: offer.bits)
        are_counts = [offer.summary == "count" for offer in offers]
        scores = relevance_of([offer.cells for offer in offers], are_counts, self.signals)
        for offer, relevance in zip(offers, scores, strict=True):
            key, price = hash(offer.cells.tobytes()), BIT_COST * (place.query.bits + offer.bits)
            is_again = offer.opens and offer.step in place.route
            if relevance >= 0 and not is_again and self._is_new(key):
                worth = min(relevance - price, relevance - before - BIT_COST * offer.bits)
                worth += 1e9 * _is_attribute(place, offer)
                entry = _Entry(worth, next(self._serial), place, offer, relevance)
                if worth > 0 or level + offer.opens * bool(level) < _FREE_STEPS:
                    _keep(self._kept, entry, self.most)
                elif offer.solutions <= _SPARE_SOLUTIONS * self.signals.shape[1]:
                    _keep(self._spare, entry._replace(worth=-price), self.most // 3)
            # Two literals that count alike may still bind other things.
            binds = offer.opens and offer.step and offer.step.test
            if _leads_on(place, offer) and self._is_new((key, place.query.layout, binds)):
                best = max(relevance, before * offer.opens)
                entry = _Entry(best - price, next(self._serial), place, offer, best)
                self._further[offer.opens].append(entry)

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._seen
        self._seen.add(key)
        return is_new

    def next_beam(self, width: int) -> list[_Entry]:
        further, self._further = self._further, ([], [])
        return sorted((e for part in further for e in heapq.nlargest(width, part)), reverse=True)

    def best(self, most_solutions: float) -> list[_Entry]:
        """In the order in which they were met, which has the shortest first."""
        kept = sorted(self._kept, reverse=True)
        kept += heapq.nlargest(self.most // 3 - len(kept), self._spare)
        solutions = np.cumsum([entry.offer.solutions * self.scale for entry in kept])
        return sorted(kept[: (solutions <= most_solutions).sum()], key=lambda entry: -entry.serial)


class Discovery:
    """`signals`, (kinds, examples), are what a feature should go with: classes, or a number."""

    def __init__(self, offering: Offering, signals: Floats) -> None:
        self.offering = offering
        self.space = offering.space
        self.watch = offering.watch
        self.signals = signals
        self.started = self.watch.work
        literals = self.space.layout.vocabulary.literals
        self.order = {literal.mode.predicate: n for n, literal in reversed([*enumerate(literals)])}
        facts = (
            d.facts.shape[1]
            for d in self.space.database.program.definitions.values()
            if len(d.parts) < 100
        )
        self.most_solutions = max(
            _SOLUTIONS, _SOLUTIONS_PER_EXAMPLE * signals.shape[1], 2 * max(facts, default=0)
        )

    @property
    def is_spent(self) -> bool:
        return self.watch.work > self.started + 2 * _WORK

    def search(
        self, examples: Ids, route: Sequence[Step], steps: int, most: int, beam: int | None = None
    ) -> list[Found]:
        """Features of the query at the end of `route`, and of those up to `steps` beyond it."""
        self.offering.look_at(examples)
        signals = standardised(self.signals[:, examples])
        sieve = _Sieve(signals, self.signals.shape[1] / len(examples), most)
        limit = self.watch.work + _WORK
        with self.watch.stoppable():
            start = self.space.after(self.space.root(examples, (), False), route)
            places = [(Place(start, tuple(route), not route), 0.0)] if start else []
            for level in range(max(1, steps)):
                for place, before in places:
                    if self.watch.work > limit:
                        break
                    sieve.sift(place, self._affordable(place, sieve.scale), before, level)
                chosen = sieve.next_beam(beam or (_BEAM if level else _FIRST_BEAM))
                places = [*self._entered(chosen)] if level + 1 < steps else []
        kept = sieve.best(_ALL_SOLUTIONS * self.most_solutions)
        return sorted((self._found(entry.place, entry.offer) for entry in kept), key=self._rank)

    def _affordable(self, place: Place, scale: float) -> Iterator[Offer]:
        """To ask whether a last step has an answer costs nothing, however many it has."""
        for offer in self.offering.offers(place):
            if offer.solutions * scale <= self.most_solutions:
                yield offer
            elif offer.opens:
                yield offer._replace(
                    summary="exists",
                    cells=np.minimum(offer.cells, 1),
                    solutions=place.query.table.shape[1],
                    opens=False,
                )

    def _entered(self, chosen: Sequence[_Entry]) -> Iterator[tuple[Place, float]]:
        for _, _, place, offer, relevance in chosen:
            assert offer.step
            self.watch.check()
            query = self.space.after(place.query, [offer.step])
            if query and (offer.opens or query.table.shape[1] < place.query.table.shape[1]):
                self.watch.work += query.table.size
                is_single = place.is_single and is_function(
                    place.query.layout.tests[offer.step.test]
                )
                yield Place(query, (*place.route, offer.step), is_single), relevance

    def _found(self, place: Place, offer: Offer) -> Found:
        query, route, is_single = place
        value: Var | None
        if offer.step is None:
            assert offer.column is not None
            draft = self.space.draft_binding(query, offer.column)
            value = query.layout.columns[offer.column].variable
        else:
            value = Var() if offer.summary == "category" else None
            draft, route = self.space.draft_after(query, offer.step, value), (*route, offer.step)
            is_single &= is_function(query.layout.tests[offer.step.test])
        head = compound("f", *arguments(draft.head), *([] if value is None else [value]))
        feature = Feature(offer.summary, replace(draft, head=head).clause)
        is_plain = _is_attribute(place, offer) and len(feature.clause.body) <= 1
        beyond = max(0.0, query.bits + offer.bits - 2 * self.space.blank.head_bits)
        bits = 0.0 if is_plain else _STATED_SHARE * beyond
        return Found(feature, offer.cells, bits, route, offer.column, is_single)

    def _rank(self, found: Found) -> tuple[int, ...]:
        """An example's own attributes come first, in the order of their predicates."""
        body = found.feature.clause.body
        if found.feature.summary not in ("category", "number") or len(body) > 1:
            return (1,)
        return 0, self.order.get(predicate_of(body[0]), 0) if body else -1, found.column or 0

    def beyond(self, found: Found, examples: Ids, above: float, up_to: float) -> tuple[Step, ...]:
        """The route to a feature's query; for an extreme, to the solutions past a threshold."""
        kind = {"max": kinds.AT_LEAST, "min": kinds.AT_MOST}.get(found.feature.summary)
        query = (
            self.space.after(self.space.root(examples, (), False), found.route) if kind else None
        )
        if query is None or found.column is None:
            return found.route
        ids = query.table[found.column]
        numbers = np.where(ids >= 0, self.offering.symbols.numbers[ids], np.nan)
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


def _keep(heap: list[_Entry], entry: _Entry, most: int) -> None:
    (heapq.heappush if len(heap) < most else heapq.heappushpop)(heap, entry)


def _is_attribute(place: Place, offer: Offer) -> bool:
    return place.is_single and offer.summary in ("category", "number")


def _leads_on(place: Place, offer: Offer) -> bool:
    """A second car is worth a variable only once something has been said of the first."""
    if offer.step is None or offer.summary == "category":
        return False
    if offer.opens:
        return place.route[-1:] != (offer.step,)
    return not place.is_single and not place.query.layout.tests[offer.step.test].new_arguments
