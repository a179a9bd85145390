"""Columns, and aggregates over linked tables, as JSON."""

from typing import Any, get_args

from relearn.data.bins import MAX_BINS
from relearn.data.notation import ADORNED, PER_CENT
from relearn.data.table import Column, Kind
from relearn.features.aggregates import (
    OF_ROWS,
    Aggregate,
    Clock,
    Filter,
    Join,
    Route,
    Sign,
    Summary,
)
from relearn.formats.records import Record, deeper, field, number, optional, require, texts


def to_record(part: Any) -> Any:
    """Of any of these, or of a part of one. What is empty is left out."""
    if isinstance(part, Aggregate) or hasattr(part, "_asdict"):
        named = vars(part) if isinstance(part, Aggregate) else part._asdict()
        kept = (
            n for n, v in named.items() if n == "name" or not (v is False or v in (None, "", ()))
        )
        return {name: to_record(named[name]) for name in kept}
    return [*map(to_record, part)] if isinstance(part, tuple) else part


def column(record: Any) -> Column:
    name, kind = field(record, "name", str), field(record, "kind", str)
    levels = texts(record, "levels") if "levels" in record else ()
    style = optional(record, "style", str) or ""
    require(kind in get_args(Kind) and len(levels) <= MAX_BINS * (kind == "category"), "columns")
    require(
        kind == "date" or style.removesuffix(ADORNED).removesuffix(PER_CENT) in ("", ".", ","),
        "style",
    )
    return Column(name, record["kind"], levels, style)


def aggregate(record: Record, decimals: int | None) -> Aggregate:
    given, summary = field(record, "route", dict), field(record, "summary", str)
    clock = None
    if timed := optional(given, "clock", dict):
        through = optional(timed, "through", dict)
        clock = Clock(column(field(timed, "column", dict)), _join(through) if through else None)
    route = Route(tuple(map(_join, optional(given, "joins", list) or ())), clock)
    read = column(record["column"]) if "column" in record else None
    window = number(record, "window") if "window" in record else None
    filters = tuple(_filter(each, route) for each in optional(record, "filters", list) or ())
    is_aged = summary in ("recency", "age")
    require(
        summary in get_args(Summary) and (is_aged or (read is None) == (summary in OF_ROWS)),
        "summary",
    )
    require(
        clock or not (is_aged or any(join.stamp or join.guards for join in route.joins)), "clock"
    )
    needs_stamps = window is not None or summary in ("latest", "trend") or (is_aged and not read)
    require(route.dated is not None or not needs_stamps, "route")
    require(route.joins or is_aged, "joins")
    return Aggregate(record["summary"], route, read, filters, window, decimals)


def _join(record: Any, depth: int = 0) -> Join:
    near, far, stamp = texts(record, "near"), texts(record, "far"), optional(record, "stamp", dict)
    within = deeper(depth, "guards")
    guards = tuple(_join(each, within) for each in optional(record, "guards", list) or ())
    require(
        len(near) == len(far) > 0 and all(guard.stamp or guard.guards for guard in guards), "joins"
    )
    return Join(
        field(record, "name", str),
        field(record, "table", str),
        near,
        far,
        bool(optional(record, "is_single", bool)),
        column(stamp) if stamp else None,
        guards,
        optional(record, "lag", int) or 0,
    )


def _filter(record: Any, route: Route) -> Filter:
    step, value = field(record, "step", int), number(record, "value")
    tested = column(field(record, "column", dict))
    require(step < len(route.joins) and field(record, "sign", str) in get_args(Sign), "filters")
    is_level = tested.kind == "category" and record["sign"] not in ("has", "missing")
    require(not is_level or value in range(len(tested.levels)), "filters")
    word = optional(record, "word", str) or ""
    require(bool(word) == (record["sign"] == "has"), "filters")
    return Filter(step, tested, record["sign"], value, word)
