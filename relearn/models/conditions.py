"""Conditions on one column each, of which paths through trees and rules are made."""

import re
from collections.abc import Iterable, Sequence
from math import inf, isfinite, nextafter
from typing import NamedTuple

import numpy as np

from relearn.data.table import Column, cell_text
from relearn.engine.jit import Floats, Mask
from relearn.errors import printable

_DIGITS_SAVED = 2
GAP_MARK = " *"
GAP_NOTE = "* is also true of a value that is missing, or was not seen in training."
# A mark ends its condition, as the sign of a product does not.
_MARKED = re.compile(rf"(?m){re.escape(GAP_MARK)}(?:$|:| and | then )")


class Condition(NamedTuple):
    """True of one of `levels`, or of a number in (above, up_to]; with `gaps`, of a gap too."""

    column: int
    above: float = -inf
    up_to: float = inf
    levels: frozenset[int] | None = None
    gaps: bool = False

    @property
    def takes_no_value(self) -> bool:
        return self.above >= self.up_to if self.levels is None else not self.levels

    def holds(self, cells: Floats) -> Mask:
        known = np.isfinite(cells)
        if self.levels is not None:
            listed = np.zeros(max(self.levels, default=0) + 3, np.bool_)
            listed[list(self.levels)] = True
            inside = listed[np.fmin(np.fmax(cells, -1), len(listed) - 1).astype(np.intp)]
        else:
            inside = (cells > np.float64(self.above)) & (cells <= np.float64(self.up_to)) & known
        return inside | ~known if self.gaps else inside

    def both(self, other: "Condition") -> "Condition":
        levels = None if self.levels is None or other.levels is None else self.levels & other.levels
        above, up_to = max(self.above, other.above), min(self.up_to, other.up_to)
        return Condition(self.column, above, up_to, levels, self.gaps and other.gaps)

    def text(self, columns: Sequence[Column]) -> str:
        column = columns[self.column]
        name = printable(column.name)
        if column.kind == "truth":
            return name if self.up_to >= 1 else _denied(name)
        is_whether = self.up_to < 1 or (self.above < 1 and self.up_to == inf)
        if column.kind == "count" and name.startswith("count") and is_whether:
            is_rows = name.startswith("count(")
            query = f"exists{name.removeprefix('count')}" if is_rows else name[len("count{") : -1]
            return query if self.up_to >= 1 else _denied(query)
        if self.takes_no_value:
            return f"{name} is missing" if self.gaps else "false"
        mark = GAP_MARK if self.gaps and column.kind != "count" else ""
        if self.levels is not None:
            others = set(range(len(column.levels))) - self.levels
            negated = len(others) < len(self.levels) > 1
            listed = [
                printable(column.levels[n]) for n in sorted(others if negated else self.levels)
            ]
            if len(listed) == 1:
                return f"{name} {'!=' if negated else '='} {listed[0]}{mark}"
            if listed:
                return f"{name} {'not in' if negated else 'in'} {{{', '.join(listed)}}}{mark}"
        (above, is_from), (up_to, is_below) = _bound(column, self.above), _bound(column, self.up_to)
        upper = f"{'<' if is_below else '<='} {up_to}{mark}"
        if above and up_to:
            return f"{above} {'<=' if is_from else '<'} {name} {upper}"
        if above or up_to:
            return (
                f"{name} {'>=' if is_from else '>'} {above}{mark}" if above else f"{name} {upper}"
            )
        return f"{name} is known{mark}"


def _denied(query: str) -> str:
    return f"not {query}" if query.startswith("exists(") else f"not ({query})"


def _bound(column: Column, value: float) -> tuple[str, bool]:
    """As text; and whether that is of the next number up, which is much rounder."""
    if not isfinite(value):
        return "", False
    following = nextafter(value, inf)
    is_next = len(repr(following)) + _DIGITS_SAVED < len(repr(value))
    return cell_text(column, following if is_next else value), is_next


def merged(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    """One for each column, in order of first mention."""
    found: dict[int, Condition] = {}
    for condition in conditions:
        found[condition.column] = found.get(condition.column, condition).both(condition)
    return tuple(found.values())


def with_gap_note(lines: list[str]) -> str:
    text = "\n".join(lines)
    return f"{text}\n\n{GAP_NOTE}" if _MARKED.search(text) else text
