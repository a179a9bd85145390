"""Finds the columns that name rows and do not describe them."""

import re
from functools import lru_cache

import numpy as np

from relearn.data.table import Field, Table
from relearn.errors import count, some_of

_NAMED_SO = re.compile(
    r"(?i:(?:^|[^a-z])(?:id|uid|uuid|key|index|idx|row|rowid|serial|unnamed: \d+)$"
    r"|^(?:no|nr|num|number|#|case|record)\.?$|[ _](?:no|nr|number|code)\.?$|^id[ _])"
    r"|[a-z](?:Id|ID|No|Number)$"
)
_FEWEST_ROWS, _SURE_ROWS = 6, 20
_UNIQUE_WORDS, _UNIQUE_NUMBERS = 2 / 3, 0.95  # distinct values for each row that has one
_DENSE = 5  # the mean step between serial numbers, in a sample of the rows
_GLANCE = 32


def identifiers(table: Table) -> list[int]:
    """Text in which few values recur; and distinct whole numbers that are named or run as keys.

    The numbers of an array with no names are all taken as measurements.
    """
    suspects = np.array([column.kind == "category" for column in table.columns], np.bool_)
    if not (table.named or suspects.any()):
        return []
    glance = table.values[:: 1 + len(table) // _GLANCE]
    if table.named:
        suspects |= ~(glance % 1 > 0).any(axis=0)
    rows = len(table)
    found = []
    for n in np.flatnonzero(suspects).tolist() if rows >= _FEWEST_ROWS else ():
        column = table.columns[n]
        if column.name in table.doubts and not is_named_as_key(column.name):
            continue  # it may be numbers, of which one is mistyped
        if column.kind == "category":
            early = glance[np.isfinite(glance[:, n]), n]
            repeats = (
                len(early) > 16
                and 2 * len(set(early.tolist())) < len(early)
                and rows > 4 * len(column.levels)
            )
            if len(column.levels) >= _FEWEST_ROWS and not repeats and _are_names(table.field(n)):
                found.append(n)
        elif column.kind == "number" and len(set(glance[:, n].tolist())) >= len(glance) * 0.8:
            alone = len(table.columns) == 1
            if _are_serial(table.field(n), is_first=n == 0, alone=alone):
                found.append(n)
    return found


def left_out(names: list[str]) -> str:
    return (
        f"Left out {count(len(names), 'identifier column')}, in which nearly every row has "
        f"its own value: {some_of(names)}. -s identifiers=true keeps such columns, and "
        "--text reads their words."
    )


@lru_cache(maxsize=1 << 14)
def words_of(name: str) -> tuple[str, ...]:
    """`customerID`, `Customer Id` and `customer_id` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=\D)(?=\d)", " ", name)
    return tuple(re.findall(r"[^\W_]+", spaced.casefold())) or (name,)


def is_named_as_key(name: str) -> bool:
    return bool(_NAMED_SO.search(name))


def _are_names(field: Field) -> bool:
    known = field.cells[np.isfinite(field.cells)].astype(np.intp)
    distinct = np.count_nonzero(np.bincount(known))
    if len(known) < _SURE_ROWS:
        return bool(distinct == len(known) >= _FEWEST_ROWS)
    return bool(distinct > _UNIQUE_WORDS * len(known))


def _are_serial(field: Field, is_first: bool, alone: bool) -> bool:
    cells = field.cells[np.isfinite(field.cells)]
    named = is_named_as_key(field.column.name)
    if len(cells) < _FEWEST_ROWS or (not named and (alone or len(cells) < _SURE_ROWS)):
        return False
    steps, span = np.diff(cells), np.ptp(cells) + 1
    in_order = max((steps > 0).mean(), (steps < 0).mean()) > 0.9  # perhaps once for each class
    dense = span < _DENSE * len(cells)
    if not (
        named
        or (dense and (in_order or is_first))
        or (in_order and is_first)
        or span < 1.3 * len(cells)
    ):
        return False
    return bool((cells % 1 == 0).all() and len(np.unique(cells)) >= _UNIQUE_NUMBERS * len(cells))
