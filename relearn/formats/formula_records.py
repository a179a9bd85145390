"""Formulas as JSON."""

from relearn.data.table import Column
from relearn.features.formulas import ARITHMETIC, Formula, column_of
from relearn.formats import column_records, condition_records
from relearn.formats.records import Record, deeper, field, items, require
from relearn.models.conditions import Condition


def to_record(part: Formula | Column) -> Record:
    if not isinstance(part, Formula):
        return dict(column_records.to_record(part))
    tests = (Condition(n, *test) for n, test in enumerate(part.tests))
    return {
        "name": part.name,
        "operator": part.operator,
        "parts": [*map(to_record, part.parts)],
        "tests": [*map(condition_records.to_record, tests)],
    }


def from_record(record: Record, depth: int = 0) -> Formula:
    within = deeper(depth, "parts")
    parts = tuple(
        from_record(each, within) if "operator" in each else column_records.column(each)
        for each in items(record, "parts", dict)
    )
    columns = [*map(column_of, parts)]
    tests = [condition_records.from_record(each, columns) for each in field(record, "tests", list)]
    if (operator := field(record, "operator", str)) in ARITHMETIC:
        require(len(parts) == 2 and not tests, "parts")
    elif operator == "same":
        require(not depth and len(parts) == 1 and isinstance(parts[0], Column), "parts")
    else:
        is_each_tested = [test.column for test in tests] == [*range(len(parts))]
        require(operator == "and" and parts and is_each_tested, "tests")
    return Formula(field(record, "name", str), operator, parts, tuple(t[1:] for t in tests))
