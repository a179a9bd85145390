"""Formulas as JSON."""

from typing import Any

from relearn.data.table import Column
from relearn.features.formulas import ARITHMETIC, Formula, column_of
from relearn.formats import column_records, predictor_records
from relearn.formats.records import field, require
from relearn.models.conditions import Condition

_MOST_NESTED = 40


def to_record(part: Formula | Column) -> dict[str, Any]:
    if not isinstance(part, Formula):
        return dict(column_records.to_record(part))
    tests = (Condition(n, *test) for n, test in enumerate(part.tests))
    return {
        "name": part.name,
        "operator": part.operator,
        "parts": [*map(to_record, part.parts)],
        "tests": [*map(predictor_records.condition_record, tests)],
    }


def from_record(record: dict[str, Any], depth: int = 0) -> Formula:
    require(depth < _MOST_NESTED, "parts")
    parts = tuple(
        from_record(each, depth + 1)
        if isinstance(each, dict) and "operator" in each
        else column_records.column(each)
        for each in field(record, "parts", list)
    )
    reader = predictor_records.Reader([*map(column_of, parts)], 0)
    tests = [*map(reader.condition, field(record, "tests", list))]
    if (operator := field(record, "operator", str)) in ARITHMETIC:
        require(len(parts) == 2 and not tests, "parts")
    elif operator == "same":
        require(not depth and len(parts) == 1 and isinstance(parts[0], Column), "parts")
    else:
        is_each_tested = [test.column for test in tests] == [*range(len(parts))]
        require(operator == "and" and parts and is_each_tested, "tests")
    return Formula(field(record, "name", str), operator, parts, tuple(t[1:] for t in tests))
