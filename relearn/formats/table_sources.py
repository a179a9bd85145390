"""Makes one task of tables and databases, and of any background knowledge that comes with them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from relearn.data.catalog import (
    Catalog,
    by_columns,
    by_rows,
    holders,
    no_such_column,
    qualified,
    table_called,
)
from relearn.data.fingerprints import row_hashes
from relearn.data.frames import as_table
from relearn.data.matching import stacked, with_categories
from relearn.data.table import Table, positions_of
from relearn.data.table_task import Background, TableTask
from relearn.data.task import Task
from relearn.errors import DataError, without_passwords
from relearn.formats import databases, tables
from relearn.formats.cells import Hints, Sheet
from relearn.formats.suffixes import C45, DATABASES, sibling

# A file, a URL, or data frames by name.
Source: TypeAlias = Path | str | Mapping[str, object]
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_PART = re.compile(
    rf"(?i)(?:[\W_]*\d+|(?:^|[\W_]+)(?:train(?:ing)?|test|valid(?:ation)?|part|fold|new|{_MONTHS}))"
    r"(?![a-z])[\W_]*"
)


class Choices(NamedTuple):
    """What the user says about the columns. `expected`, `values` and `table` are a model's."""

    positive: Sequence[str] = ()
    weight: str | None = None
    categories: Collection[str] = ()
    expected: Collection[str] = ()
    values: Collection[str] = ()
    table: str | None = None


class _Part(NamedTuple):
    """A file that the user named `is_apart` from any folder or database."""

    name: str
    sheet: Sheet
    is_apart: bool


def load(
    sources: Sequence[tuple[Source, bool]],
    knowledge: Task | None,
    target: str | None,
    ignore: Sequence[str],
    choices: Choices,
) -> TableTask:
    """The table with the target holds the examples. Other files with its columns add to them."""
    parts, catalog = _read(sources, target, choices)
    first, column = _home(parts, target, choices)
    is_qualified = (column is not None and column != target) or choices.table is not None
    same = [
        p
        for p in parts
        if _is_alike(p, first) and (p.is_apart or not is_qualified or _stem(p) == _stem(first))
    ]
    main = [part for part in same if part.is_apart] or same
    sheets = [part.sheet for part in main]
    table = by_rows(whole := stacked([sheet.table for sheet in sheets]))
    related = _related([part for part in parts if not any(part is each for each in main)])
    displaced = (p.name for p in same if p.name in related)
    home = next(
        displaced, choices.table if choices.table and choices.table not in related else main[0].name
    )
    every = {home: whole, **related}
    _check_names(every, ignore, choices.categories, knowledge)
    own = {name for text in ignore for title, name in holders(every, text) if title == home}
    is_linked = len(every) > 1 or any(link.child == link.parent for link in catalog.links)
    linked = (
        replace(catalog, tables={n: by_columns(t) for n, t in every.items()}, home=home)
        if is_linked
        else None
    )
    weights = [np.ones(len(s.table)) if s.weights is None else s.weights for s in sheets]
    task = TableTask(
        table,
        table.names[table.position(column, "the target")] if column else sheets[0].target,
        weights=np.concatenate(weights) if any(s.weights is not None for s in sheets) else None,
        positive=tuple(choices.positive),
        ignored=sheets[0].ignored.union(ignore if linked else own),
        background=Background(knowledge, linked) if knowledge or linked else None,
        origins=np.repeat(np.arange(len(sheets), dtype=np.int32), [len(s.table) for s in sheets]),
        files=[*dict.fromkeys(_files(sources)), *(knowledge.files if knowledge else ())],
        warnings=[w for part in parts for w in part.sheet.warnings]
        + (knowledge.warnings if knowledge else []),
        is_settled=bool(target or choices.expected or main[0].is_apart),
    )
    return task.weighted_by(choices.weight.removeprefix(f"{home}.")) if choices.weight else task


def _related(parts: Sequence[_Part]) -> dict[str, Table]:
    """Files with the same columns are one table if their names say so."""
    groups: dict[str, list[_Part]] = {}
    for part in parts:
        name = next(
            (n for n, (p, *_) in groups.items() if _stem(p) == _stem(part) and _is_alike(p, part)),
            None,
        )
        if name is None and part.name in groups:
            raise DataError(f"there are two tables called {part.name}", hint="Rename one of them.")
        if name and any(_overlaps(part.sheet.table, p.sheet.table) for p in groups[name]):
            hint = "Remove one of them, or the rows that they share."
            raise DataError(f"{part.name} repeats rows of {name}, whose columns it has", hint=hint)
        groups.setdefault(name or part.name, []).append(part)
    return {
        (len(group) > 1 and _stem(group[0])) or name: stacked([p.sheet.table for p in group])
        for name, group in groups.items()
    }


def _read(
    sources: Sequence[tuple[Source, bool]], target: str | None, choices: Choices
) -> tuple[list[_Part], Catalog]:
    """The tables, and all that their sources declare."""
    parts, declared = list[_Part](), Catalog({})
    for source, is_named in sources:
        if isinstance(source, Path) and source.suffix.lower() not in DATABASES:
            own = (
                name.removeprefix(f"{source.stem}.") for name in (target, *choices.expected) if name
            )
            expected = [name for name in own if not re.fullmatch(r"c\d+", name)]
            labels = [name.removeprefix(f"{source.stem}.") for name in choices.categories]
            sheet = tables.read(source, Hints(expected, choices.values, labels))
            parts.append(_Part(source.stem, sheet, is_named))
            links = tuple(link._replace(child=source.stem) for link in sheet.links)
            found = Catalog({}, {source.stem: sheet.primary} if sheet.primary else {}, links)
        else:
            found = _database(source, [*filter(None, [target, choices.table])])
            for title, table in found.tables.items():
                labels = [name.removeprefix(f"{title}.") for name in choices.categories]
                parts.append(_Part(title, Sheet(with_categories(table, labels)), False))
        declared = declared.beside(replace(found, tables={}))
    return parts, declared


def _database(source: Source, views: Sequence[str]) -> Catalog:
    if isinstance(source, Mapping):
        if not source:
            raise DataError("the dictionary holds no data frames")
        return Catalog({str(name): as_table(frame, True) for name, frame in source.items()})
    if isinstance(source, Path):
        return databases.read_file(source, views)
    return databases.read_url(source, views)


def _home(parts: Sequence[_Part], target: str | None, choices: Choices) -> tuple[_Part, str | None]:
    """The examples' table, and the target's name in it."""
    named = {part.name: part for part in reversed(parts)}
    every = {name: part.sheet.table for name, part in reversed(named.items())}
    if target:
        if not (found := holders(every, target)):
            raise no_such_column(every, target, "the target")
        title, column = found[0]
        if not all(_is_alike(named[other], named[title]) for other, _ in found):
            hint = f"Choose from {', '.join(f'{title}.{column}' for title, column in found)}."
            raise DataError(f"more than one table has a column {target}", hint=hint)
        is_qualified = any(name == title for name, _ in qualified(every, target))
        return named[title], column if is_qualified else target

    def fit(part: _Part) -> tuple[bool, bool, int]:
        places = positions_of([*choices.expected], part.sheet.table.names)
        shared = sum(place is not None for place in places)
        is_new = part.is_apart and 0 < len(places) == shared
        return is_new, part.name == table_called(every, choices.table or ""), shared

    return max(parts, key=fit), None


def _is_alike(part: _Part, other: _Part) -> bool:
    names, others = part.sheet.table.names, other.sheet.table.names
    return len(names) == len(others) and None not in positions_of(names, others)


def _overlaps(table: Table, other: Table) -> bool:
    """Rows that are equal by chance are few, or else equal to some of their own table's too."""
    own, theirs = (row_hashes(each, "", None) for each in (table, other))
    is_varied = len(np.unique(own)) > 0.9 * len(own)
    return is_varied and int(np.isin(own, theirs).sum()) > max(5, 0.02 * len(own))


def _stem(part: _Part) -> str:
    """`orders_2020` and `orders-train` are parts of one table."""
    return _PART.sub("", part.name).casefold()


def _check_names(
    every: Mapping[str, Table],
    ignore: Sequence[str],
    categories: Collection[str],
    knowledge: Task | None,
) -> None:
    predicates = [text for p in knowledge.ignored for text in (p.name, str(p))] if knowledge else []
    for role, listed in (("what to ignore", ignore), ("a category", categories)):
        for name in listed:
            if not (holders(every, name) or name in predicates or table_called([*every][1:], name)):
                raise no_such_column(every, name, role)


def _files(sources: Sequence[tuple[Source, bool]]) -> Iterator[str]:
    for source, _ in sources:
        if not isinstance(source, Mapping):
            yield without_passwords(str(source))
        if isinstance(source, Path) and source.suffix.lower() in C45:
            yield from map(str, filter(None, [sibling(source, ".names")]))
