"""Aggregates over linked tables, as subqueries."""

from collections.abc import Iterator, Sequence
from itertools import count

from relearn.data.dates import CODED, NO_TIME
from relearn.data.notation import GAPS
from relearn.data.table import Column
from relearn.features.aggregates import Aggregate, Clock, Filter, Join
from relearn.formats.sql import cells, moments, syntax
from relearn.formats.sql.syntax import Dialect, Names, name
from relearn.formats.sql.words import has_word

ONE = "CASE WHEN min(value) = max(value) THEN min(value) END"
_SUMMARIES = {
    "count": "count(*)",
    "share": "CAST(sum(value) AS DOUBLE PRECISION) / count(value)",
    "distinct": "count(DISTINCT value)",
    "mean": "avg(value)",
    "value": ONE,
    "latest": ONE,
    "recency": "min(value)",
    "age": "max(value)",
    "spread": "sqrt(sum(value * value) / nullif(count(value) - 1, 0))",
    "trend": "CASE WHEN min(time) < max(time) THEN sum(time * value) / sum(time * time) END",
}
_SIGNS = {"=": "=", "!=": "<>", ">": ">", "<=": "<="}


class Subqueries:
    """For a row that is called `example`. It has to be given the columns in `times` as well.

    A table whose times take more than a cast is read once, into one of the `named` subqueries.
    """

    def __init__(self, dialect: Dialect, names: Names) -> None:
        self.dialect, self.names, self._aliases = dialect, names, count(1)
        self.named: list[str] = []
        self._clocks: dict[Clock, str] = {}
        self._timed: dict[tuple[object, ...], str] = {}
        self._known = name(names.new("_known since"))

    def times(self) -> Iterator[str]:
        for (column, through), title in self._clocks.items():
            time = self._ticks("parent" if through else "example", column)
            if through:
                tables = [f"{name(through.table)} AS parent"]
                tests = _equal("example", "parent", through)
                time = syntax.bracketed(syntax.select([f"min({time})"], tables, tests))
            yield f"coalesce({time}, {NO_TIME}) AS {title}"

    def of(self, aggregate: Aggregate) -> str:
        (joins, clock), summary = aggregate.route, aggregate.summary
        if clock and clock not in self._clocks:
            self._clocks[clock] = name(self.names.new("_time"))
        now = f"example.{self._clocks[clock]}" if clock else ""
        aliases = [*(f"r{next(self._aliases)}" for _ in joins), "example"]
        tables, tests, times = list[str](), list[str](), list[str]()
        for step, join in enumerate(joins):
            table, time = self._rows(join, aliases[step])
            tests += [
                *_equal(aliases[step - 1], aliases[step], join),
                *[f"{_lagged(time, join)} < {now}"] * bool(time),
            ]
            tables, times = [*tables, table], [*times, time]
        dated, last = aggregate.route.dated, aliases[len(joins) - 1]
        stamp = "" if dated is None else times[dated]
        passing = [self._passes(aliases[each.step], each) for each in aggregate.filters]
        if aggregate.window is not None:
            passing.append(f"{stamp} >= {now} - {syntax.number(aggregate.window)}")
        tests += passing * (summary != "share")
        if summary in ("count", "exists"):
            rows = syntax.bracketed(
                syntax.select(["count(*)"] * (summary == "count"), tables, tests)
            )
            return rows if summary == "count" else f"CASE WHEN EXISTS {rows} THEN 1 ELSE 0 END"
        unit = syntax.number(clock.unit) if clock else "1"
        if summary == "share":
            value = f"CASE WHEN {syntax.every(passing)} THEN 1 ELSE 0 END"
        elif summary in ("recency", "age"):
            time = self._ticks(last, aggregate.column) if aggregate.column else stamp
            value = f"({now} - {time}) / {unit}"
        else:
            assert aggregate.column
            stored = f"{last}.{name(aggregate.column.name)}"
            value = (
                _identity(stored, aggregate.column)
                if summary == "distinct"
                else cells.read(stored, aggregate.column, self.dialect)
            )
        columns = [f"{value} AS value"]
        columns += [f"rank() OVER (ORDER BY {stamp} DESC) AS place"] * (summary == "latest")
        columns += [f"{stamp} - {now} AS time"] * (summary == "trend")
        found = f"{syntax.bracketed(syntax.select(columns, tables, tests))} AS found"
        if summary in ("spread", "trend"):  # about their means, or the squares would cancel
            centred = ["value - avg(value) OVER () AS value"]
            centred += [f"(time - avg(time) OVER ()) / {unit} AS time"] * (summary == "trend")
            known = syntax.select(centred, [found], ["value IS NOT NULL"])
            found = f"{syntax.bracketed(known)} AS centred"
        total = syntax.rounded(_SUMMARIES.get(summary, f"{summary}(value)"), aggregate.decimals)
        kept = {"latest": ["place = 1"], "recency": ["value > 0"], "age": ["value > 0"]}
        return syntax.bracketed(syntax.select([total], [found], kept.get(summary, [])))

    def _ticks(self, alias: str, column: Column | None) -> str:
        assert column
        stored = f"{alias}.{name(column.name)}"
        return (moments.ticks if column.kind == "date" else cells.read)(
            stored, column, self.dialect
        )

    def _rows(self, join: Join, alias: str) -> tuple[str, str]:
        """The table under this alias; and when a row came to be known, unless it always was."""
        if not join.guards and not (join.stamp and join.stamp.style in CODED):
            time = self._ticks(alias, join.stamp) if join.stamp else ""
            return f"{name(join.table)} AS {alias}", time
        if (key := (join.table, join.stamp, join.guards)) not in self._timed:
            time = self._ticks("own", join.stamp) if join.stamp else self._of_parents(join.guards)
            rows = syntax.select(
                ["own.*", f"{time} AS {self._known}"], [f"{name(join.table)} AS own"]
            )
            self._timed[key] = name(self.names.new(f"{join.table} in time"))
            self.named.append(f"{self._timed[key]} AS MATERIALIZED {syntax.bracketed(rows)}")
        return f"{self._timed[key]} AS {alias}", f"{alias}.{self._known}"

    def _of_parents(self, guards: Sequence[Join]) -> str:
        """The latest of their times. With no key a row was always known; and if its parent is
        missing or undated, it never is."""
        times = []
        for guard in guards:
            table, time = self._rows(guard, "parent")
            latest = syntax.select(
                [f"max(coalesce({_lagged(time, guard)}, 1e301))"],
                [table],
                _equal("own", "parent", guard),
            )
            gap = " OR ".join(f"own.{name(key)} IS NULL" for key in guard.near)
            known = f"coalesce({syntax.bracketed(latest)}, 1e301)"
            times.append(f"CASE WHEN {gap} THEN -1e301 ELSE {known} END")
        return (
            times[0]
            if len(times) == 1
            else f"{self.dialect.choose('max', 'greatest')}({', '.join(times)})"
        )

    def _passes(self, alias: str, test: Filter) -> str:
        stored, column = f"{alias}.{name(test.column.name)}", test.column
        if test.sign == "has":
            return has_word(stored, test.word, self.dialect)
        if test.sign == "missing":
            return f"({cells.read(stored, column, self.dialect)}) IS NULL"
        if column.kind != "category":
            value = cells.read(stored, column, self.dialect)
            return f"{value} {_SIGNS[test.sign]} {syntax.number(test.value)}"
        levels = [
            text for n, text in enumerate(column.levels) if (n == test.value) == (test.sign == "=")
        ]
        return cells.is_among(stored, column, levels)


def _lagged(time: str, join: Join) -> str:
    return f"{time} + {join.lag}" if join.lag else time


def _equal(near: str, far: str, join: Join) -> list[str]:
    return [f"{far}.{name(b)} = {near}.{name(a)}" for a, b in zip(join.near, join.far, strict=True)]


def _identity(stored: str, column: Column) -> str:
    if column.kind != "category":
        return syntax.as_number(stored)
    text = f"lower(trim({syntax.as_text(stored)}))"
    gaps = ", ".join(map(syntax.string, sorted(GAPS)))
    return f"CASE WHEN {text} NOT IN ({gaps}) THEN {text} END"
