"""The aggregates that the rows at the end of one route have to offer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf, log2

import numpy as np

from relearn.data.bins import MAX_BINS
from relearn.data.dates import DAY
from relearn.data.frames import ManyTexts
from relearn.data.labels import Labels
from relearn.data.table import Column
from relearn.data.wiring import Wiring
from relearn.engine.jit import Ids
from relearn.features.aggregates import Aggregate, Filter, Route, Summary
from relearn.features.joined import Reach
from relearn.search.word_choice import association, best_first

_USUAL_DAYS = 1 / 24, 1, 7, 30, 90, 180, 365, 1095
_FINER_HOURS = 3, 6, 12
_FINER_DAYS = 2, 3, 5, 10, 14, 21, 28, 45, 60, 120, 150, 270, 540, 730, 1825
_USUAL_STEPS = [n * 10.0**power for power in range(13) for n in (1, 3)]
_FINER_STEPS = [n * 10.0**power for power in range(13) for n in (2, 4, 5, 7)]
_MOST_WINDOWS, _MOST_VALUES, _FEW_NUMBERS = 6, 32, 12
_MOST_WORDS, _FEWEST_HAVING = 40, 3
_CUTS = 0.1, 0.25, 0.5, 0.75, 0.9
_GLANCE, _ROWS_A_NAME = 20_000, 50
_NUMBERS: tuple[Summary, ...] = "sum", "mean", "min", "max", "spread"


def spans(route: Route, fine: bool = False) -> list[float]:
    """The windows that people ask about, the shortest first."""
    if route.clock is None or route.dated is None:
        return []
    if route.clock.unit != DAY:
        return sorted([*_USUAL_STEPS, *_FINER_STEPS * fine])
    finer = [*(hours / 24 for hours in _FINER_HOURS), *_FINER_DAYS]
    return sorted(float(round(days * DAY)) for days in (*_USUAL_DAYS, *finer * fine))


class Offering:
    """Where rows older than `horizon` were left out, every aggregate has a window."""

    def __init__(self, wiring: Wiring, reach: Reach, horizon: float, counts: bool) -> None:
        self.wiring, self.reach, self.route, self.counts = wiring, reach, reach.route, counts
        self.rows = Aggregate(
            "count" if counts else "exists", self.route, window=None if horizon == inf else horizon
        )
        self._glance = slice(None, None, 1 + reach.size // _GLANCE)
        self.columns = self._columns(reach.last)
        self.numbers = [column for column in self.columns if column.kind == "number"]
        self.fine_windows = self._windows(spans(self.route, fine=True), horizon)
        self.windows = self._windows(spans(self.route), horizon)[-_MOST_WINDOWS:]
        # What leads to one row has been asked about already, as a value.
        first = next((n for n, join in enumerate(self.route.joins) if not join.is_single), inf)
        steps = [step for step in range(reach.last + 1) if step >= first]
        self._unchosen = 0  # words
        self.filters = [
            f for step in steps for c in self._columns(step) for f in self._filters(step, c)
        ]

    def add_words(self, places: Ids, labels: Labels) -> None:
        """Filters for the words that go with the labels of the examples at these `places`."""
        first = next(
            (n for n, j in enumerate(self.route.joins) if not j.is_single), self.reach.last
        )
        for step in range(max(first, 0), self.reach.last + 1):
            for name in self.wiring.worded(self.route.joins[step].table):
                words, counts = self.reach.words(step, name)
                present, weights = counts[places].sign(), np.ones(len(places))
                shares = counts[places] / np.maximum(np.diff(self.reach.starts)[places], 1)[:, None]
                scores = np.maximum(
                    *(association(x.tocsr(), labels, weights) for x in (present, shares))
                )
                for n in best_first(
                    scores, weights @ present, _FEWEST_HAVING, _MOST_WORDS
                ).tolist():
                    self.filters.append(
                        Filter(step, Column(name, "category"), "has", word=words[n])
                    )
                self._unchosen += max(0, len(words) - _MOST_WORDS)

    def _columns(self, step: int) -> list[Column]:
        """A category keeps the values that are commonest here."""
        table = self.route.joins[step].table if step >= 0 else self.wiring.home
        found = []
        for column in self.wiring.attributes(table):
            if len(column.levels) > max(MAX_BINS, len(self.wiring.tables[table]) / _ROWS_A_NAME):
                continue  # surnames or towns, which would pick out single rows
            if len(column.levels) > MAX_BINS:
                cells = self.reach.cells(step, column)
                counts = np.bincount(cells[np.isfinite(cells)].astype(np.intp))
                common = np.sort(
                    np.argsort(-counts, kind="stable")[: min(MAX_BINS, np.count_nonzero(counts))]
                )
                column = column._replace(levels=tuple(column.levels[n] for n in common.tolist()))
            found += [column] * bool(column.levels or column.kind != "category")
        return found

    def _windows(self, spans: Sequence[float], horizon: float) -> list[float]:
        """Those that hold some of the rows, and not as many as the next."""
        if not spans or not self.reach.size:
            return []
        ages = np.sort(self.reach.ages()[self._glance])
        shares = np.searchsorted(ages, [*spans, inf], "right") / len(ages)
        pairs = zip(spans, shares, shares[1:], strict=False)
        return [
            span
            for span, share, then in pairs
            if 0.002 < share < min(then, 0.98) and span < horizon
        ]

    def _filters(self, step: int, column: Column) -> Iterator[Filter]:
        cells = self.reach.cells(step, column)[self._glance]
        known = cells[np.isfinite(cells)]
        # Under a clock, to have a date at all may be news from the future.
        if column.kind == "date" or not len(known):
            return
        if len(known) < len(cells):
            yield Filter(step, column, "missing")
        values, counts = np.unique(known, return_counts=True)
        common = np.argsort(-counts, kind="stable")[:_MOST_VALUES].tolist()
        is_code = len(values) <= _FEW_NUMBERS or (
            len(values) <= 4 * _FEW_NUMBERS and not (values % 1).any()
        )
        if len(values) > 1 and (column.levels or is_code):
            for n in (n for n in common if counts[n] > 1):
                yield Filter(step, column, "=", float(values[n]))
                if len(values) > 2 and 5 * counts[n] > len(known):
                    yield Filter(step, column, "!=", float(values[n]))
        if len(values) > 2 and not column.levels:
            cuts = np.quantile(known, _CUTS, method="lower").tolist()
            rounded = (
                x if is_code else float(f"{x:.2g}") if abs(x) < 20 * known.std() else x
                for x in cuts
            )
            for cut in (x for x in dict.fromkeys(rounded) if values[0] <= x < values[-1]):
                yield from (Filter(step, column, ">", cut), Filter(step, column, "<=", cut))

    def bits(self, aggregate: Aggregate) -> float:
        """To state it, once the route is known."""
        choices = [len(self.filters) + self._unchosen * bool(f.word) for f in aggregate.filters]
        choices += [len(self.windows) + 1] * (aggregate.window != self.rows.window)
        choices += [4 * len(self.columns) + 1] * (
            aggregate.summary not in ("count", "exists", "value")
        )
        return sum(log2(n + 1) for n in choices)

    def plain(self) -> Iterator[Aggregate]:
        """With no filter and no window."""
        route, rows, is_timed = self.route, self.rows, self.route.clock is not None
        is_dated = route.clock and route.clock.unit == DAY  # or else no date is known to be past
        dates = [column for column in self.columns if column.kind == "date" and is_dated]
        others = [column for column in self.columns if column.kind != "date" or not is_timed]
        if is_timed:
            stamp = route.joins[-1].stamp if route.joins else route.clock and route.clock.column
            for column in (c for c in dates if c != stamp or (route.joins and route.is_single)):
                yield replace(rows, summary="recency", column=column)
        if not route.joins:
            return
        if route.is_single:
            yield Aggregate("exists", route)
            yield from (Aggregate("exists", route, filters=(test,)) for test in self.filters)
            yield from (Aggregate("value", route, column) for column in others)
            return
        yield rows
        if not self.counts:
            return
        for column in others:
            kinds: Iterable[Summary] = {"number": _NUMBERS, "date": ("min", "max")}.get(
                column.kind, ()
            )
            yield from (replace(rows, summary=summary, column=column) for summary in kinds)
        yield from (replace(rows, summary="distinct", column=c) for c in self._varied())
        if route.dated is not None:
            yield from (replace(rows, summary="recency"), replace(rows, summary="age"))
            yield from (replace(rows, summary="latest", column=column) for column in others)
            yield from (replace(rows, summary="trend", column=column) for column in self.numbers)

    def _varied(self) -> Iterator[Column]:
        """Keys may be counted, which says nothing of which they are."""
        last = self.route.joins[-1]
        roles = self.wiring.roles[last.table]
        for column in self.wiring.tables[last.table].columns:
            is_own = (column.name,) in (last.far, self.wiring.primary[last.table])
            is_counted = roles[column.name] == "key" or (
                roles[column.name] == "attribute" and column.levels
            )
            is_hidden = (last.table, column.name) in self.wiring.ignored or column.kind == "date"
            if is_counted and not (is_own or is_hidden or isinstance(column.levels, ManyTexts)):
                yield Column(column.name, column.kind)

    def narrower(self, aggregate: Aggregate) -> Iterator[Aggregate]:
        """With one more filter, or with a window."""
        if self.route.is_single or (aggregate.summary == "latest" and aggregate.filters):
            return
        tested = {(f.step, f.column.name, f.sign, f.word) for f in aggregate.filters}
        fixed = {(f.step, f.column.name) for f in aggregate.filters if f.sign in ("=", "missing")}
        fixed |= {(self.reach.last, aggregate.column.name)} if aggregate.column else set()
        for new in self.filters if len(aggregate.filters) < 3 else ():
            column = new.step, new.column.name
            if column not in fixed and (*column, new.sign, new.word) not in tested:
                filters = sorted([*aggregate.filters, new], key=self.filters.index)
                yield replace(aggregate, filters=tuple(filters))
        if aggregate.window == self.rows.window:
            yield from self.within(aggregate, self.windows)

    def within(self, aggregate: Aggregate, windows: Iterable[float]) -> Iterator[Aggregate]:
        if aggregate.summary not in ("recency", "age", "latest"):
            yield from (replace(aggregate, window=window) for window in windows)

    def others(self, counted: Aggregate, all_kinds: bool) -> Iterator[Aggregate]:
        """Of the rows that an aggregate counts."""
        if not self.counts:
            return
        if all_kinds:
            yield replace(counted, summary="exists")
        if self.rows.window is None:
            yield replace(counted, summary="share")
        if self.route.dated is not None and counted.window == self.rows.window:
            yield replace(counted, summary="recency")
        fixed = {f.column.name for f in counted.filters if f.sign in ("=", "missing")}
        for column in (c for c in self.numbers if all_kinds and c.name not in fixed):
            yield from (replace(counted, summary=s, column=column) for s in _NUMBERS[:4])
        for column in (c for c in self._varied() if all_kinds and c.name not in fixed):
            yield replace(counted, summary="distinct", column=column)
