"""The values of formulas."""

from collections.abc import Mapping, Sequence

import numpy as np

from relearn.data.matching import matched
from relearn.data.table import Column, Table, dense
from relearn.engine.jit import Floats
from relearn.features.formulas import ARITHMETIC, Formula
from relearn.models.conditions import Condition


def value_of(part: Formula | Column, cells: Mapping[str, Floats]) -> Floats:
    """`cells` has the inputs, by name."""
    if not isinstance(part, Formula):
        return np.where(np.isfinite(cells[part.name]), cells[part.name], np.nan)
    values = [value_of(each, cells) for each in part.parts]
    if part.operator == "same":
        return values[0]
    if part.operator == "and":
        passed = [Condition(0, *test).holds(x) for test, x in zip(part.tests, values, strict=True)]
        return np.asarray(np.all(passed, axis=0), float)
    with np.errstate(all="ignore"):
        found = ARITHMETIC[part.operator](*values)
    return np.where(np.isfinite(found), found, np.nan)


def computed(formulas: Sequence[Formula], table: Table) -> Floats:
    """(rows, formulas), from a table that has their inputs by name."""
    inputs = {name: column for each in formulas for name, column in each.inputs.items()}
    values = dense(matched(table, [*inputs.values()])).astype(float, copy=False)
    cells = dict(zip(inputs, values.T, strict=True))
    return np.column_stack([value_of(each, cells) for each in formulas])
