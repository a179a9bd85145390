"""Chooses the column that dates each table's rows, and the one that gives an example its time."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from relearn.data.catalog import Link, holders, no_such_column, qualified
from relearn.data.dates import may_be_time, recognised
from relearn.data.matching import converted
from relearn.data.table import Column, Table, cell_text
from relearn.errors import DataError, SettingError

_BIRTH = re.compile(r"(?i)birth|born|(?:^|[^a-z])dob(?:$|[^a-z])")
_CUTOFF = re.compile(
    r"(?i)cut.?off|as.?of|snapshot|predict|(?:reference|observation).?(?:date|time)"
)
_FILLED = 0.5  # a date that most rows lack tells of something else than the row itself


class Timing(NamedTuple):
    """An example's time is the stamp of its own table or, `through` a link, that of its parent.

    With no `clock` every row is seen, and there are no `stamps`.
    """

    clock: Column | None = None
    through: Link | None = None
    stamps: Mapping[str, Column] = {}
    is_chosen: bool = False  # by relearn, and not by the user


def choose_timing(
    tables: Mapping[str, Table],
    columns: Mapping[str, Sequence[Column]],
    links: Sequence[Link],
    home: str,
    given: Sequence[str],
    ignored: Collection[tuple[str, str]],
) -> Timing:
    """`columns` are those of the tables that the examples reach, but for the labels."""
    if [text.lower() for text in given] == ["none"]:
        return Timing()
    named = _named(tables, given)
    options = {
        table: _candidates(tables[table], own, table, named, ignored, table == home)
        for table, own in columns.items()
    }
    parents = [k for k in links if k.child == home != k.parent and options.get(k.parent)]
    parents = [link for link in parents if link.parent in named] or parents
    if not (options[home] or (parents and home not in named)):
        if any(options.values()) and home not in named:
            _refuse_unread(tables[home], home, columns[home], "--time none")
        if dated := [table for table, column in named.items() if column]:
            hint = f"Name their time as well, with --time {home}.COLUMN."
            raise DataError(
                f"the rows of {dated[0]} have a time, but the examples have none", hint=hint
            )
        return Timing()
    if not options[home] and len(parents) > 1:
        raise ambiguous({link.parent: options[link.parent] for link in parents})
    through = None if options[home] else parents[0]
    source = through.parent if through else home
    if unsure := {table: found for table, found in options.items() if len(found) > 1}:
        raise ambiguous(
            {t: found + [Column("none")] * (t != source) for t, found in unsure.items()}
        )
    for table, own in columns.items():
        is_child = any(link.child == table for link in links) and table != home
        if is_child and not options[table] and table not in named:
            _refuse_unread(tables[table], table, own, f"--time {table}.none")
            _refuse_gappy(table, [c for c in own if (table, c.name) not in ignored])
    stamps = {table: found[0] for table, found in options.items() if found}
    _refuse_mixed_kinds(stamps, source)
    return Timing(stamps[source], through, stamps, source not in named)


def _refuse_gappy(table: str, columns: Sequence[Column]) -> None:
    """For a table with no time, where any date there is must be mostly empty."""
    if gappy := [c for c in columns if c.kind == "date" and not _BIRTH.search(c.name)]:
        problem = f"most rows of {table} have no {gappy[0].name}, so their time is unclear"
        raise ambiguous({table: [*gappy, Column("none")]}, problem)


def _refuse_mixed_kinds(stamps: Mapping[str, Column], source: str) -> None:
    clock = stamps[source]
    for table, stamp in stamps.items():
        if stamp.kind != clock.kind:
            hint = f"Name another with --time, or say --time {table}.none if its rows are timeless."
            raise DataError(
                f"{table}.{stamp.name} holds {stamp.kind}s, which cannot be compared with the "
                f"{clock.kind}s of {source}.{clock.name}",
                hint=hint,
            )


def _refuse_unread(table: Table, title: str, columns: Sequence[Column], timeless: str) -> None:
    """A table must not pass for timeless because its dates are spelt in an unknown way."""
    for field in table.fields(
        [c.name for c in columns if c.kind != "date" and not _BIRTH.search(c.name)]
    ):
        if may_be_time(field):
            first = cell_text(field.column, field.cells[np.isfinite(field.cells).argmax()])
            problem = table.settled(field.doubt).message if field.doubt else f"it holds {first}"
            raise DataError(
                f"{title}.{field.column.name} looks like a time, but is not read as one: {problem}",
                hint=f"Write it as in 2024-12-31 23:59. If it is no time, say {timeless}.",
            )


def ambiguous(options: Mapping[str, Sequence[Column]], problem: str = "") -> DataError:
    choices = "; ".join(
        " or ".join(f"--time {table}.{column.name}" for column in found)
        for table, found in options.items()
    )
    return DataError(
        problem or f"more than one column could say when a row of {' or '.join(options)} was known",
        hint=f"Choose: {choices}. Or say --time none, if no row can give a label away.",
    )


def _named(tables: Mapping[str, Table], given: Sequence[str]) -> dict[str, Column | None]:
    """`table.column`; `table.none`; or a column that several tables have."""
    found: dict[str, Column | None] = {}
    for text in given:
        timeless = [table for table, rest in qualified(tables, text) if rest.lower() == "none"]
        if text.lower() == "none":
            raise SettingError("--time none cannot go with another time")
        if not (places := holders(tables, text)) and not timeless:
            raise no_such_column(tables, text, "a time")
        found |= dict.fromkeys(timeless)
        for title, name in places:
            table = tables[title]
            field = table.field(table.position(name, "a time"))
            column = recognised(field, is_time=True)
            if column.kind == "category":
                table.refuse(field.doubt)
                raise DataError(f"{title}.{name}, named as a time, holds neither dates nor numbers")
            if found.setdefault(title, column) != column:
                raise SettingError(f"two times are named for {title}", hint="A table has one.")
    return found


def _candidates(
    table: Table,
    columns: Sequence[Column],
    title: str,
    named: Mapping[str, Column | None],
    ignored: Collection[tuple[str, str]],
    is_home: bool,
) -> list[Column]:
    """To ignore a table's only date keeps it out of the rules, and still shuts the future out."""
    if title in named:
        return [*filter(None, [named[title]])]
    counted = {c.name.casefold() for c in named.values() if c and c.kind == "number"}
    if same := [c for c in columns if c.name.casefold() in counted and c.kind == "number"]:
        return same
    found = []
    for column in columns:
        field = table.field(table.names.index(column.name))
        if column.kind == "date" and not _BIRTH.search(column.name):
            filled = np.isfinite(converted(field, column, table))
            found += [(column, float(filled.mean()) if len(filled) else 1.0)]
    # Dates that could not be read may be the true time, unless the user has ruled them out.
    for field in table.fields(
        [c.name for c in columns if (title, c.name) not in ignored] * bool(found)
    ):
        table.refuse(field.doubt if field.doubt and field.doubt.of_dates else None)
    dates = [column for column, share in found if share >= _FILLED]
    dates = [column for column in dates if (title, column.name) not in ignored] or dates
    return [column for column in dates if is_home and _CUTOFF.search(column.name)] or dates
