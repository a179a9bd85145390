"""Follows a route from some examples, and works out aggregates of the rows that it reaches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from math import inf

import numpy as np

from relearn.control import Workers
from relearn.data.bins import nothing
from relearn.data.dates import NO_TIME
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.engine.rowset import RowSet
from relearn.errors import DataError, count
from relearn.features import kernels
from relearn.features.aggregates import Aggregate, Filter, Route
from relearn.features.rounding import rounded
from relearn.features.store import Store

_ROWS_AT_ONCE, _EXAMPLES_AT_ONCE = 1 << 18, 1 << 12
MOST_ROWS = 50_000_000  # that one example may join
_SOME_EXAMPLES = 20
_KINDS = {
    "sum": kernels.SUM,
    "mean": kernels.MEAN,
    "min": kernels.MIN,
    "max": kernels.MAX,
    "value": kernels.ONE,
    "spread": kernels.SPREAD,
    "recency": kernels.MIN,
    "age": kernels.MAX,
}
_SIGNS = {"=": np.equal, "!=": np.not_equal, ">": np.greater, "<=": np.less_equal}


class TooManyRows(DataError):
    pass


class Reach:
    """The rows of a join. Example e owns `starts[e]:starts[e + 1]` of each step's `rows`.

    The examples' own rows come last among those, as step -1.
    """

    def __init__(self, store: Store, route: Route, starts: Longs, rows: Sequence[Ids]) -> None:
        self.store, self.route, self.starts, self.rows = store, route, starts, rows
        self.examples, self.size, self.last = len(starts) - 1, int(starts[-1]), len(route.joins) - 1
        self._gathered: dict[tuple[str, int, Column], np.ndarray] = {}
        self._masks: dict[Filter | float, Mask] = {}
        self._summarised: tuple[object, Floats] = None, np.empty(0)  # the last, for its fellows

    def _table(self, step: int) -> str | None:
        return self.route.joins[step].table if step >= 0 else None

    def cells(self, step: int, column: Column) -> Floats:
        return self._gather(("cells", step, column), self.store.cells(self._table(step), column))

    def words(self, step: int, name: str) -> tuple[list[str], Matrix]:
        """Of a column of text: its words, and how many of each example's rows have each."""
        from scipy.sparse import csr_array

        (present, words, _), codes = self.store.bags(self._table(step), name)
        arrays = np.ones(self.size), codes.take(self.rows[step]), self.starts
        return words, csr_array(arrays, (self.examples, present.shape[0])) @ present

    def _gather(self, key: tuple[str, int, Column], cells: np.ndarray) -> np.ndarray:
        if key not in self._gathered:
            self._gathered[key] = cells.take(self.rows[key[1]])
        return self._gathered[key]

    def ages(self, column: Column | None = None) -> Floats:
        """Ticks from a date of the last step, or from the stamp, until the example's time."""
        step = self.last if column else self.route.dated
        assert step is not None
        column = column or self.route.joins[step].stamp
        assert column
        if (key := ("ages", step, column)) not in self._gathered:
            times = self.store.ticks(self._table(step), column).take(self.rows[step])
            ages = self.store.cutoffs(self.route.clock).take(self.rows[-1]) - times
            self._gathered[key] = np.where(ages > 0, ages, np.nan)
        return self._gathered[key]

    @cached_property
    def _every(self) -> Mask:
        return np.ones(self.size, np.bool_)

    def _mask(self, test: Filter | float) -> Mask:
        if (mask := self._masks.get(test)) is None:
            if not isinstance(test, Filter):
                mask = self.ages() <= test
            elif test.sign == "has":
                having = self.store.having(self._table(test.step), test.column.name, test.word)
                mask = having.take(self.rows[test.step])
            else:
                cells = self.cells(test.step, test.column)
                known = np.isfinite(cells)
                mask = (
                    ~known
                    if test.sign == "missing"
                    else _SIGNS[test.sign](cells, test.value) & known
                )
            self._masks[test] = mask
        return mask

    def passing(self, filters: Sequence[Filter], window: float | None = None) -> Mask:
        tests: list[Filter | float] = [*filters, *([] if window is None else [window])]
        mask = self._mask(tests[0]) if tests else self._every
        for test in tests[1:]:
            mask = mask & self._mask(test)
        return mask

    def value(self, aggregate: Aggregate) -> Floats:
        """For each example, not yet rounded."""
        summary, column, out = aggregate.summary, aggregate.column, np.empty(self.examples)
        starts, passing = self.starts, self.passing(aggregate.filters, aggregate.window)
        unit = self.route.clock.unit if self.route.clock else 1
        if summary in ("recency", "age"):
            return self._summaries(passing, self.ages(column))[_KINDS[summary]] / unit
        if column is None:
            kernels.count_rows(starts, passing, out)
            if summary == "share":
                return out / np.where(np.diff(starts), np.diff(starts), np.nan)
            return np.minimum(out, 1) if summary == "exists" else out
        if summary == "distinct":
            codes, size = self.store.codes(self._table(self.last), column)
            codes = self._gather(("codes", self.last, column), codes)
            kernels.count_distinct(starts, passing, codes, np.zeros(size, np.int32), out)
            return out
        cells = self.cells(self.last, column)
        if summary == "trend":
            kernels.slopes(starts, passing, self.ages(), cells, out)
            return out * unit
        if summary == "latest":
            least = self._summaries(passing, self.ages())[kernels.MIN]
            passing = passing & (self.ages() == np.repeat(least, np.diff(starts)))
            return self._summaries(passing, cells)[kernels.ONE]
        key = column, aggregate.filters, aggregate.window, summary == "spread"
        if key != self._summarised[0]:
            self._summarised = key, self._summaries(passing, cells, summary == "spread")
        return self._summarised[1][_KINDS[summary]]

    def _summaries(self, passing: Mask, values: Floats, spreads: bool = False) -> Floats:
        out = np.full((len(kernels.SUMMARIES), self.examples), np.nan)
        kernels.summarise(self.starts, passing, values, spreads, out)
        return out


def reaches(
    store: Store,
    route: Route,
    examples: Ids,
    horizon: float = inf,
    most: int = _ROWS_AT_ONCE,
    limit: float = MOST_ROWS,
) -> Iterator[Reach]:
    """For one run of the examples after another, of at most `most` rows unless it is one example.

    The dated step leaves out rows that are older than `horizon`. No example may pass `limit`.
    """
    cutoffs = store.cutoffs(route.clock)

    def onward(starts: Longs, rows: list[Ids]) -> Iterator[Reach]:
        if (step := len(rows) - 1) == len(route.joins):
            yield Reach(store, route, starts, rows)
            return
        index = store.index(route.joins[step - 1].table if step else None, route.joins[step])
        runs, times = np.empty((len(rows[-1]), 3), np.int64), cutoffs.take(rows[-1])
        within, sizes = horizon if step == route.dated else inf, runs[:, 2]
        kernels.find_runs(index, index.codes.take(rows[step - 1]), times, within, runs)
        ends, first = np.append(0, np.cumsum(sizes))[starts], 0
        if np.diff(ends).max(initial=0) > limit:
            hint = "Lower max_joins, or remove a link with --link."
            raise TooManyRows(f"{route.text()} joins one example to over {limit:,} rows", hint=hint)
        while True:
            fitting = int(np.searchsorted(ends, ends[first] + most, "right")) - 1
            after = min(len(starts) - 1, max(first + 1, fitting))
            part = slice(starts[first], starts[after])
            new = np.empty(ends[after] - ends[first] + 1, np.int32)
            kernels.copy_runs(index, times[part], within, runs[part], new)
            *earlier, own = (np.repeat(each[part], sizes[part]) for each in rows)
            yield from onward(ends[first : after + 1] - ends[first], [*earlier, new[:-1], own])
            if (first := after) == len(starts) - 1:
                return

    return onward(np.arange(len(examples) + 1), [examples])


def anchors(store: Store, route: Route, examples: Ids) -> tuple[Ids, Ids]:
    """Examples with the same key and time reach the same rows. Gives one of each, and whose."""
    if not route.joins:
        return examples, np.arange(len(examples), dtype=np.int32)
    codes = store.index(None, route.joins[0]).codes[examples]
    halves = store.cutoffs(route.clock)[examples].view(np.int32).reshape(-1, 2).T
    numbers = (rows := RowSet(3)).add(np.vstack([codes, halves]))
    chosen = np.empty(len(rows), np.int32)
    chosen[numbers] = examples
    return chosen, numbers


def compute(
    aggregates: Sequence[Aggregate],
    store: Store,
    workers: Workers | None = None,
    check: Callable[[], None] = nothing,
) -> Floats:
    """(aggregates, examples)."""
    everyone = np.arange(len(store.examples), dtype=np.int32)
    found, by_route = np.empty((len(aggregates), len(everyone))), dict[Route, list[int]]()
    for n, aggregate in enumerate(aggregates):
        by_route.setdefault(aggregate.route, []).append(n)
    for route, numbers in by_route.items():
        chosen, places = anchors(store, route, everyone)
        work = partial(_computed, [aggregates[n] for n in numbers], store, check)
        parts = [
            chosen[n : n + _EXAMPLES_AT_ONCE] for n in range(0, len(chosen), _EXAMPLES_AT_ONCE)
        ]
        # The first fills the store, which the threads then only read.
        first, *others = parts if len(parts) == 1 else [chosen[:0], *parts]
        done = [work(first), *(workers or Workers()).spread(work, others, check)]
        if any(part is None for part in done):
            check()
        found[numbers] = np.hstack([part for part in done if part is not None])[:, places]
    return found


def warnings(aggregates: Iterable[Aggregate], store: Store) -> list[str]:
    """A few examples may well join no rows. If none does, the keys may be spelt otherwise."""
    found, routes = [], dict.fromkeys(aggregate.route for aggregate in aggregates)
    for join in dict.fromkeys(route.joins[0] for route in routes if route.joins):
        codes, starts, *_ = store.index(None, join)
        if len(codes) >= _SOME_EXAMPLES and not (np.diff(starts)[codes[codes >= 0]]).any():
            found.append(f"No row of {join.table} has the {', '.join(join.near)} of any example.")
    for clock in dict.fromkeys(route.clock for route in routes):
        if clock and (undated := int((store.cutoffs(clock) == NO_TIME).sum())):
            found.append(
                f"With no {clock.column.name}, {count(undated, 'example')} saw no dated rows."
            )
    return found


def _computed(
    aggregates: Sequence[Aggregate], store: Store, check: Callable[[], None], examples: Ids
) -> Floats:
    windows = (inf if a.window is None or a.summary == "share" else a.window for a in aggregates)
    parts = []
    for reach in reaches(store, aggregates[0].route, examples, max(windows)):
        check()
        parts.append([rounded(reach.value(each), each.decimals) for each in aggregates])
    return np.hstack(parts)
