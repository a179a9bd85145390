"""Features that follow keys from an example to other rows, and summarise them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from relearn.data.catalog import Names
from relearn.data.dates import DAY
from relearn.data.table import Column, cell_text, number_text
from relearn.errors import count

Summary = Literal[
    "exists", "count", "share", "distinct", "value", "latest",
    "sum", "mean", "min", "max", "spread", "trend", "recency", "age",
]  # fmt: skip
OF_ROWS = "exists", "count", "share"  # which need no column
ROUNDED = "sum", "mean", "spread", "trend"
Sign = Literal["=", "!=", ">", "<=", "missing", "has"]
_HOUR = DAY // 24


class Join(NamedTuple):
    """Leads from a row to those of `table` whose `far` columns equal its `near` ones.

    A row is seen only if its `stamp` is before the example's time. A row with no stamp of its own
    is held back by those of the parents that its `guards` lead to.
    """

    name: str
    table: str
    near: Names
    far: Names
    is_single: bool = False  # in the training data
    stamp: Column | None = None
    guards: "tuple[Join, ...]" = ()
    lag: int = 0  # ticks after its stamp, within which a row may have come


class Clock(NamedTuple):
    """An example's time: a column of its own, or the earliest among the rows that it joins."""

    column: Column
    through: Join | None = None

    @property
    def unit(self) -> float:
        """The ticks in a day; or 1, where times are plain numbers."""
        return DAY if self.column.kind == "date" else 1


class Route(NamedTuple):
    """The joins from an example, whose own row is step -1."""

    joins: tuple[Join, ...]
    clock: Clock | None = None

    @property
    def is_single(self) -> bool:
        return all(join.is_single for join in self.joins)

    @property
    def dated(self) -> int | None:
        """The step whose stamps windows, recency and trends go by."""
        steps = [n for n, join in enumerate(self.joins) if join.stamp and not join.is_single]
        return steps[-1] if steps else None

    def text(self, step: int | None = None) -> str:
        return ".".join(join.name for join in self.joins[: None if step is None else step + 1])


class Filter(NamedTuple):
    """Only `missing` is true of a gap. A category's value is a position among its levels."""

    step: int
    column: Column
    sign: Sign
    value: float = 0.0
    word: str = ""  # that a text `has`

    def text(self, route: Route) -> str:
        table = f"{route.joins[self.step].name}." * (self.step < len(route.joins) - 1)
        if self.sign == "has":
            return f'{table}{self.column.name} has "{self.word}"'
        if self.sign == "missing":
            return f"{table}{self.column.name} is missing"
        return f"{table}{self.column.name} {self.sign} {cell_text(self.column, self.value)}"


@dataclass(frozen=True)
class Aggregate:
    """A summary of the rows of a join that pass the filters and lie within `window` ticks.

    `column` belongs to the last step; for `recency` and `age` with none, the stamps are meant. A
    `value` is the one that the rows have, and `latest` the one that the newest have: either is
    missing if they disagree. With no rows, all but `exists`, `count` and `distinct` are missing.
    """

    summary: Summary
    route: Route
    column: Column | None = None
    filters: tuple[Filter, ...] = ()
    window: float | None = None
    decimals: int | None = None

    @property
    def result(self) -> Column:
        name = str(self)
        if self.summary in ("exists", "count", "distinct"):
            return Column(name, "truth" if self.summary == "exists" else "count")
        if self.column and self.summary in ("value", "latest", "min", "max"):
            return Column(name, self.column.kind, self.column.levels)
        return Column(name)

    def __str__(self) -> str:
        route = self.route
        text = ".".join(filter(None, [route.text(), self.column and self.column.name]))
        if self.filters:
            text += f" where {' and '.join(each.text(route) for each in self.filters)}"
        if self.window is not None:
            text += f", last {self._span(self.window)}"
        if self.summary not in ("recency", "age"):
            return text if self.summary == "value" else f"{self.summary}({text})"
        since = "days since" if route.clock and route.clock.unit == DAY else "time since"
        if route.is_single:
            return f"{since} {text}"
        return f"{since} {'last' if self.summary == 'recency' else 'first'}({text})"

    def _span(self, window: float) -> str:
        clock = self.route.clock
        if clock and clock.unit != DAY:
            return f"{number_text(window)} of {clock.column.name}"
        return (
            count(int(window // DAY), "day")
            if window >= DAY
            else count(int(window // _HOUR), "hour")
        )
