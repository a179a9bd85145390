"""Columns that are worked out from others of the same row."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from relearn.data.table import Column
from relearn.engine.jit import Floats

ARITHMETIC: dict[str, Callable[[Floats, Floats], Floats]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
}
Test = tuple[float, float, frozenset[int] | None, bool]  # as a Condition has after its column


@dataclass(frozen=True)
class Formula:
    """An operator of ARITHMETIC on two parts, which is a gap if either is; or `and`, which is
    true if each part passes its test; or `same`, for a column that learning left out."""

    name: str
    operator: str
    parts: "tuple[Formula | Column, ...]"
    tests: tuple[Test, ...] = ()

    @property
    def result(self) -> Column:
        if self.operator == "same":
            return column_of(self.parts[0])
        return Column(self.name, "number" if self.operator in ARITHMETIC else "truth")

    @property
    def inputs(self) -> dict[str, Column]:
        found: dict[str, Column] = {}
        for part in self.parts:
            found |= part.inputs if isinstance(part, Formula) else {part.name: part}
        return found


def column_of(part: Formula | Column) -> Column:
    return part.result if isinstance(part, Formula) else part


def operand(part: Formula | Column) -> str:
    """Its name within a longer one."""
    is_compound = isinstance(part, Formula) or re.search(r"[+*/<>=]|\s-|-\s", part.name)
    return f"({part.name})" if is_compound else part.name


def combination(operator: str, left: Formula | Column, right: Formula | Column) -> Formula:
    if operator == ">":
        name, difference = f"{operand(left)} > {operand(right)}", combination("-", left, right)
        return Formula(name, "and", (difference,), ((0.0, np.inf, None, False),))
    return Formula(f"{operand(left)} {operator} {operand(right)}", operator, (left, right))
