"""Tells titles, the header and declarations from the rows of data that follow them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from relearn.data import notation
from relearn.data.catalog import Link, Names
from relearn.data.table import positions_of
from relearn.errors import ReadError
from relearn.formats.cells import Hints, Rows

SAMPLED_ROWS = 200
_MOST_TITLES = 30
_TYPE = re.compile(
    r"(?i)(varchar|char|text|int|integer|bigint|float|real|double|decimal|numeric|date|datetime"
    r"|timestamp|boolean)(\([\d, ]+\))?"
)
_KEY = re.compile(r"(?i)(primary key)? *(foreign key *\[.+\..+])?")


class Top(NamedTuple):
    """What stands above the data, up to the offset `end`. Any of the lists may be empty."""

    width: int
    titles: int
    header: list[str]
    header_line: str  # empty if a row of data could be the same
    types: list[str]
    keys: list[str]
    end: int
    rows: list[list[str]]  # the first of the data

    def is_text(self, position: int) -> bool:
        return self.types[position : position + 1] in (["varchar"], ["text"])

    def primary(self, names: Mapping[int, str]) -> Names:
        return tuple(name for name, key in self._keyed(names) if "primary key" in key.lower())

    def links(self, names: Mapping[int, str]) -> tuple[Link, ...]:
        found = ((name, re.search(r"\[(.+)\.(.+)]", key)) for name, key in self._keyed(names))
        return tuple(Link("", (name,), key[1], (key[2],)) for name, key in found if key)

    def _keyed(self, names: Mapping[int, str]) -> list[tuple[str, str]]:
        return [(name, self.keys[n]) for n, name in names.items() if n < len(self.keys)]

    def without_header(self, rows: Rows) -> Rows:
        """Files that were joined end to end repeat it. Its lines stay, empty, to be counted."""
        if not self.header_line or self.header_line not in rows.text:
            return rows
        repeated = rf"(?m)^\ufeff?{re.escape(self.header_line)}$"
        return replace(rows, text=re.sub(repeated, "", rows.text))


def top_of(rows: Rows, hints: Hints) -> Top:
    if not (sample := list(islice(rows.records(), SAMPLED_ROWS))):
        raise ReadError(f"{rows.file} is empty")
    cells, ends = [cells for *_, cells in sample], [0, *(end for _, end, _ in sample)]
    widths = Counter(len(row) for row in cells if sum(map(bool, row)) > 1)
    width = max(widths, key=widths.__getitem__, default=len(cells[0]))
    titles, has_header = _start(cells, width, hints)
    if not has_header:
        return Top(width, titles, [], "", [], [], ends[titles], cells[titles:])
    header, line = cells[titles], rows.text[ends[titles] : ends[titles + 1]].strip("\n")
    types, keys = _declarations(cells[titles + 1 : titles + 3])
    above = titles + 1 + bool(types) + bool(keys)
    data = [row for row in cells[above:] if [row[0].lstrip("\ufeff"), *row[1:]] != header]
    if _could_be_data(header, data):
        line, data = "", cells[above:]
    return Top(width, titles, header, line, types, keys, ends[above], data)


def _could_be_data(header: list[str], rows: list[list[str]]) -> bool:
    """Whether a row like the header might be a true one, as it might under the names 0 and 1."""
    names = [(n, name) for n, name in enumerate(header) if name]
    return len(names) < 2 or any(
        notation.is_value(name) or any(row[n : n + 1] == [name] for row in rows)
        for n, name in names
    )


def _declarations(rows: Sequence[list[str]]) -> tuple[list[str], list[str]]:
    """Under the names there may be a row of types, and under that a row of keys."""
    if not rows or not all(map(_TYPE.fullmatch, rows[0])):
        return [], []
    has_keys = len(rows) > 1 and all(map(_KEY.fullmatch, rows[1]))
    # A column of words could begin with "text", but then all the others would have to as well.
    is_declared = has_keys or {"varchar", "integer"} & {cell.lower() for cell in rows[0]}
    if not is_declared or (len(rows) > 1 and any(map(_TYPE.fullmatch, rows[1]))):
        return [], []
    return [cell.lower() for cell in rows[0]], rows[1] if has_keys else []


def _start(rows: Sequence[list[str]], width: int, hints: Hints) -> tuple[int, bool]:
    """How many rows are titles, and whether the next is a header."""
    fullest = max(sum(map(bool, row)) for row in rows)
    for titles, row in enumerate(rows[:_MOST_TITLES]):
        filled = sum(map(bool, row))
        below = [other for other in rows[titles + 1 :] if len(other) == width]
        fits = len(row) == width or (len(row) + 1 == width and not any(r[-1] for r in below))
        fits |= len(row) > width and not any(row[width:])
        if fits and (
            2 * filled > fullest or fullest == 1 or (fullest == 2 and row[-1] and not row[0])
        ):
            if _is_header(row, below, hints):
                return titles, True
            break
    # With no header to end them, only rows of one cell can be told from ragged data.
    titles = 0
    while (
        titles + 1 < len(rows)
        and width > 2
        and sum(map(bool, rows[titles])) == 1
        and not notation.is_value(rows[titles][0])
    ):
        titles += 1
    below = [other for other in rows[titles + 1 :] if len(other) == width]
    return titles, _is_header(rows[titles], below, hints)


def _is_header(row: list[str], below: list[list[str]], hints: Hints) -> bool:
    """A name stands over numbers, or does not recur among the values under it."""
    if any(place is not None for place in positions_of(list(hints.names), row)):
        return True
    if any(cell in hints.values for cell in row):
        return False
    like_data = False
    for name, column in zip(row, zip(*below, strict=True), strict=False):
        known = [text for text in column if text.lower() not in notation.GAPS]
        if name.lower() in notation.GAPS or not known:
            continue
        if notation.is_value(name):
            like_data = True
        elif name not in known and np.mean([*map(notation.is_value, known[:20])]) > 0.9:
            return True
        like_data |= name in known
    names = [name for name in row if name]
    return (
        not like_data
        and len(set(names)) * 2 > len(names)
        and (bool(below) or not any(map(notation.is_value, names)))
    )
