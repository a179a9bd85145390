"""The conditions of rules and formulas as JSON."""

from collections.abc import Sequence
from math import inf, isfinite

from relearn.data.table import Column
from relearn.formats.records import Record, field, number, positions, require
from relearn.models.conditions import Condition


def to_record(condition: Condition) -> Record:
    column, above, up_to, levels, gaps = condition
    if condition.takes_no_value:
        return {"column": column, "levels": [], "gaps": gaps}
    if levels is not None:
        return {"column": column, "levels": sorted(levels), "gaps": gaps}
    bounds = {name: x for name, x in (("above", above), ("up_to", up_to)) if isfinite(x)}
    return {"column": column, **bounds, "gaps": gaps}


def from_record(record: Record, columns: Sequence[Column]) -> Condition:
    column, gaps = field(record, "column", int), field(record, "gaps", bool)
    require(column < len(columns), "column")
    if columns[column].kind == "category":
        levels = positions(record, "levels", None, len(columns[column].levels))
        return Condition(column, levels=frozenset(levels.tolist()), gaps=gaps)
    if "levels" in record:
        require(record["levels"] == [], "levels")
        return Condition(column, inf, -inf, gaps=gaps)
    above = number(record, "above") if "above" in record else -inf
    up_to = number(record, "up_to") if "up_to" in record else inf
    return Condition(column, above, up_to, gaps=gaps)
