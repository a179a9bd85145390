"""Finds the aggregates over linked tables that are worth a column each.

Routes are taken in order of length. On each, the plain summaries come first, and those that count
rows are then narrowed a filter or a window at a time, going on from the ones that say most.
"""

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from math import inf
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.labels import Labels
from relearn.data.wiring import Wiring
from relearn.engine.jit import Floats, Ids
from relearn.features.aggregates import Aggregate, Route
from relearn.features.joined import Reach, TooManyRows, anchors, reaches
from relearn.features.store import Store
from relearn.search import relevance
from relearn.search.aggregate_offers import Offering, spans
from relearn.search.relevance import BIT_COST, SAMPLE
from relearn.search.routes import Routes

_MOST_ROUTES = 64
_GLANCE, _SAMPLED_ROWS, _FEWEST_EXAMPLES = 50_000, (300_000, 4_000_000), 500
_JOINED_ROWS, _ROWS_PER_EXAMPLE = 3_000_000, 50  # that a route may have, if no table on it has more
_CALL_WORK = 60_000  # in rows, for each aggregate that is tried
_ROUTE_WORK, _SEARCH_WORK, _FINAL_WORK = 4e8, 3e9, 3e9
_MOST_CELLS, _FEWEST_FEATURES = 24_000_000, 64
_STATED_SHARE = 0.25  # of its bits, that a model pays to use a feature
_BEAM, _ROUNDS, _JOIN_BITS = 6, 3, 1.5


class Candidate(NamedTuple):
    """`worth` is its relevance beyond that of what it narrows, less a price for its length."""

    aggregate: Aggregate
    relevance: float
    worth: float
    bits: float
    rows: float  # of its join, over all the examples


class _Sample(NamedTuple):
    reach: Reach
    horizon: float
    places: Ids  # in the reach, for each example that it has
    signals: Floats
    rows: float
    labels: Labels


class AggregateSearch:
    def __init__(
        self,
        wiring: Wiring,
        store: Store,
        labels: Labels,
        watch: Watch,
        random: np.random.Generator,
    ) -> None:
        self.wiring, self.store, self.watch, self.routes = wiring, store, watch, Routes(wiring)
        self.everyone = np.arange(len(labels.values), dtype=np.int32)
        self.sample = random.permutation(relevance.sample_of(self.everyone, SAMPLE, labels, random))
        self.signals = relevance.signals_of(labels)[:, self.sample]
        self.labels = labels.take(self.sample)
        self.found: list[Candidate] = []
        self.too_large: list[Route] = []
        self.unseen: list[Route] = []  # whose rows all come too late
        self._seen: set[int] = set()
        self._work = 0.0

    def search(self, max_joins: int, most: int, counts: bool) -> list[Candidate]:
        with self.watch.stoppable(), self.watch.leaving(0.6):
            pending = [self.routes.start]
            for taken in count():
                route = min(pending, key=self._detour, default=None)
                if route is None or (taken >= _MOST_ROUTES and len(route.joins) > 1):
                    break
                pending.remove(route)
                if sample := self._sampled(route):
                    self._explore(
                        Offering(self.wiring, sample.reach, sample.horizon, counts), sample
                    )
                    longer = self.routes.after(route) if len(route.joins) < max_joins else ()
                    pending += (r for r in longer if sample.horizon == inf or r.joins[-1].is_single)
        return self._chosen(most)

    def _detour(self, route: Route) -> int:
        """Its length, where to come back to a table counts for more than to reach a new one."""
        tables = [self.wiring.home, *(join.table for join in route.joins)]
        return len(route.joins) + 2 * (len(tables) - len(set(tables))) * (len(route.joins) > 1)

    def _sampled(self, route: Route) -> _Sample | None:
        """A route with too many rows keeps to the longest window that has few enough."""
        tables = (len(self.wiring.tables[join.table]) for join in route.joins)
        most = max(
            _JOINED_ROWS, _ROWS_PER_EXAMPLE * len(self.everyone), 1.5 * max(tables, default=0)
        )
        distinct = len(anchors(self.store, route, self.everyone)[0])
        chosen, places = anchors(self.store, route, self.sample)

        def first(horizon: float, room: int) -> Reach | None:
            self.watch.check()
            with suppress(TooManyRows):
                reach = next(reaches(self.store, route, chosen, horizon, room, most))
                return reach if reach.size / reach.examples * distinct <= most else None
            return None

        for horizon in (span for span in (inf, *spans(route)[::-1]) if first(span, _GLANCE)):
            for room in _SAMPLED_ROWS:
                if (reach := first(horizon, room)) is None:
                    break
                inside = places < reach.examples
                if inside.sum() >= min(_FEWEST_EXAMPLES, len(inside)) or room == _SAMPLED_ROWS[-1]:
                    self.unseen += [route] * (not reach.size and len(route.joins) == 1)
                    signals = relevance.standardised(self.signals[:, inside])
                    rows = reach.size / reach.examples * distinct
                    labels = self.labels.take(inside)
                    sample = _Sample(reach, horizon, places[inside], signals, rows, labels)
                    return sample if reach.size else None
        self.too_large.append(route)
        return None

    def _explore(self, offering: Offering, sample: _Sample) -> None:
        limit = min(self._work + _ROUTE_WORK, _SEARCH_WORK)
        known: set[Aggregate] = set()
        offering.add_words(sample.places, sample.labels)

        def tried(
            offers: Iterable[tuple[Aggregate, float]], always: bool = False
        ) -> list[Candidate]:
            """Each comes with the relevance that it has to better."""
            fresh, cells = [], []
            for aggregate, before in offers:
                if self._work > limit and not always:
                    break
                if aggregate not in known:
                    self.watch.check()
                    self._work += sample.reach.size + _CALL_WORK
                    known.add(aggregate)
                    fresh.append((aggregate, before))
                    cells.append(sample.reach.value(aggregate)[sample.places])
            return [*self._judged(fresh, cells, offering, sample)]

        def narrower(parents: Iterable[Candidate]) -> Iterator[tuple[Aggregate, float]]:
            return ((new, p.relevance) for p in parents for new in offering.narrower(p.aggregate))

        plain = tried(((each, 0.0) for each in offering.plain()), always=True)
        if offering.route.is_single:
            return
        base = max((c.relevance for c in plain if c.aggregate == offering.rows), default=0.0)
        is_near = sum(not join.is_single for join in offering.route.joins) == 1
        counted = tried(((each, base) for each in offering.narrower(offering.rows)), is_near)
        beam = _best(counted)
        related = tried(
            (new, 0.0)
            for c in counted
            for new in offering.others(c.aggregate, c in beam or not c.aggregate.filters)
        )
        beam += _best(c for c in plain + related if c.aggregate.column)[: _BEAM // 2]
        for _ in range(_ROUNDS):
            found = tried(narrower(beam))
            windowed = (
                c for c in _best([*found, *beam]) if c.aggregate.window != offering.rows.window
            )
            found += tried(
                (new, c.relevance)
                for c in windowed
                for new in offering.within(c.aggregate, offering.fine_windows)
            )
            beam = _best(c for c in found if c.worth > 0)
            counting = (c for c in beam if c.aggregate.summary == "count")
            tried(
                (new, c.relevance) for c in counting for new in offering.others(c.aggregate, True)
            )

    def _judged(
        self,
        offers: list[tuple[Aggregate, float]],
        cells: list[Floats],
        offering: Offering,
        sample: _Sample,
    ) -> Iterator[Candidate]:
        """One that tells the examples apart just as an earlier one does is not kept."""
        # That a mean is missing says only what the count has said.
        are_counts = [a.summary == "count" for a, _ in offers]
        scores = relevance.relevance_of(cells, are_counts, sample.signals, offering.route.is_single)
        for (aggregate, before), values, score in zip(offers, cells, scores, strict=True):
            bits = _JOIN_BITS * len(aggregate.route.joins) + offering.bits(aggregate)
            candidate = Candidate(
                aggregate,
                score,
                score - before - BIT_COST * bits,
                _STATED_SHARE * bits,
                sample.rows,
            )
            if score >= 0 and (key := hash(values.tobytes())) not in self._seen:
                self._seen.add(key)
                self.found.append(candidate)
                yield candidate

    def _chosen(self, most: int) -> list[Candidate]:
        """The simple ones, which may say little alone and much beside others; and any that pay."""
        most = min(most, max(_FEWEST_FEATURES, _MOST_CELLS // len(self.everyone)))
        paying = sorted(
            (c for c in self.found if c.worth > 0),
            key=lambda c: -(c.relevance - BIT_COST * c.bits + c.worth),
        )
        simple = sorted(
            (c for c in self.found if _steps(c.aggregate) <= 2),
            key=lambda c: (_steps(c.aggregate), -c.worth),
        )
        kept, work = dict[Aggregate, None](), 0.0
        for candidate in chain(paying[: most // 3], simple[: most // 2], paying[most // 3 :]):
            if len(kept) < most and candidate.aggregate not in kept and work <= _FINAL_WORK:
                kept[candidate.aggregate] = None
                work += candidate.rows
        return sorted((c for c in self.found if c.aggregate in kept), key=lambda c: c.bits)


def _steps(aggregate: Aggregate) -> int:
    """How often it multiplies rows, or narrows them."""
    many = sum(not join.is_single for join in aggregate.route.joins)
    return many + len(aggregate.filters) + (aggregate.window is not None)


def _best(candidates: Iterable[Candidate]) -> list[Candidate]:
    return heapq.nlargest(_BEAM, candidates, key=lambda c: c.relevance - BIT_COST * c.bits)
