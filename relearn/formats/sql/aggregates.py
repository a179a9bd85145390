"""Aggregates over linked tables, as subqueries."""

from collections.abc import Iterator
from itertools import count

from relearn.data.spelling import GAPS
from relearn.data.table import Column
from relearn.features.aggregates import Aggregate, Clock, Filter, Join
from relearn.formats.sql import cells, moments, syntax
from relearn.formats.sql.syntax import Dialect, Names, name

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
    """For a row that is called `example`. It has to be given the columns in `times` as well."""

    def __init__(self, dialect: Dialect, names: Names) -> None:
        self.dialect, self.names, self._aliases = dialect, names, count(1)
        self._clocks: dict[Clock, str] = {}

    def times(self) -> Iterator[str]:
        for (column, through), title in self._clocks.items():
            time = self._ticks("parent" if through else "example", column)
            if through:
                tables, tests = (
                    [f"{name(through.table)} AS parent"],
                    _equal("example", "parent", through),
                )
                time = syntax.bracketed(syntax.select([f"min({time})"], tables, tests))
            yield f"{time} AS {title}"

    def of(self, aggregate: Aggregate) -> str:
        (joins, clock), summary = aggregate.route, aggregate.summary
        if clock and clock not in self._clocks:
            self._clocks[clock] = name(self.names.new("_time"))
        now = f"example.{self._clocks[clock]}" if clock else ""
        aliases = [*(f"r{next(self._aliases)}" for _ in joins), "example"]
        tables, tests = (
            [f"{name(j.table)} AS {a}" for j, a in zip(joins, aliases, strict=False)],
            [],
        )
        for step, join in enumerate(joins):
            tests += [
                *_equal(aliases[step - 1], aliases[step], join),
                *self._seen(aliases[step], join, now),
            ]
        dated, last = aggregate.route.dated, aliases[len(joins) - 1]
        stamp = "" if dated is None else self._ticks(aliases[dated], joins[dated].stamp)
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
            value, tests = f"({now} - {time}) / {unit}", [*tests, f"{time} < {now}"]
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
        return syntax.bracketed(
            syntax.select([total], [found], ["place = 1"] * (summary == "latest"))
        )

    def _ticks(self, alias: str, column: Column | None) -> str:
        assert column
        stored = f"{alias}.{name(column.name)}"
        return (moments.ticks if column.kind == "date" else cells.read)(
            stored, column, self.dialect
        )

    def _seen(self, alias: str, join: Join, now: str) -> Iterator[str]:
        if join.stamp:
            yield f"{self._ticks(alias, join.stamp)} < {now}"
        for guard in join.guards:
            parent = f"r{next(self._aliases)}"
            is_late = syntax.negated(syntax.every(self._seen(parent, guard, now)))
            tables, tests = [f"{name(guard.table)} AS {parent}"], _equal(alias, parent, guard)
            yield f"NOT EXISTS {syntax.bracketed(syntax.select([], tables, [*tests, is_late]))}"

    def _passes(self, alias: str, test: Filter) -> str:
        stored, column = f"{alias}.{name(test.column.name)}", test.column
        if test.sign == "missing":
            return f"({cells.read(stored, column, self.dialect)}) IS NULL"
        if column.kind != "category":
            value = cells.read(stored, column, self.dialect)
            return f"{value} {_SIGNS[test.sign]} {syntax.number(test.value)}"
        levels = [
            text for n, text in enumerate(column.levels) if (n == test.value) == (test.sign == "=")
        ]
        return cells.is_among(stored, column, levels)


def _equal(near: str, far: str, join: Join) -> list[str]:
    return [f"{far}.{name(b)} = {near}.{name(a)}" for a, b in zip(join.near, join.far, strict=True)]


def _identity(stored: str, column: Column) -> str:
    if column.kind != "category":
        return syntax.as_number(stored)
    text, gaps = (
        f"lower(trim({syntax.as_text(stored)}))",
        ", ".join(map(syntax.string, sorted(GAPS))),
    )
    return f"CASE WHEN {text} NOT IN ({gaps}) THEN {text} END"
