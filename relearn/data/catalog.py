"""Named tables, and what their source declares about the keys that link them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.table import Strips, Table, dense, is_sparse, positions_of
from relearn.engine.memo import Memo
from relearn.errors import DataError, did_you_mean, some_of

Names = tuple[str, ...]


class Link(NamedTuple):
    """The `columns` of a child hold the `keys` of a parent. Either side may repeat or dangle."""

    child: str
    columns: Names
    parent: str
    keys: Names
    origin: Literal["declared", "inferred", "guessed", "given"] = "declared"

    def __str__(self) -> str:
        return f"{self.child}.{','.join(self.columns)}={self.parent}.{','.join(self.keys)}"


@dataclass(frozen=True)
class Catalog:
    """`home` is the table that the examples are rows of, if it is one of these.

    The cells of the tables are stored column by column. `dialect` is that of their database.
    """

    tables: Mapping[str, Table]
    primary: Mapping[str, Names] = field(default_factory=dict)
    links: tuple[Link, ...] = ()
    home: str | None = None
    dialect: str = ""
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)

    def beside(self, other: "Catalog") -> "Catalog":
        if twice := self.tables.keys() & other.tables.keys():
            raise DataError(f"there are two tables called {min(twice)}", hint="Rename one of them.")
        return Catalog(
            {**self.tables, **other.tables},
            {**self.primary, **other.primary},
            self.links + other.links,
            self.home or other.home,
            self.dialect or other.dialect,
        )


def by_columns(table: Table) -> Table:
    if isinstance(table.values, Strips):
        return table
    return replace(
        table, values=Strips([*np.array(dense(table.values).T, float, order="C")], len(table))
    )


def by_rows(table: Table) -> Table:
    return table if is_sparse(table.values) else replace(table, values=dense(table.values))


def table_called(tables: Collection[str], name: str) -> str | None:
    [position] = positions_of([name], [*tables])
    return None if position is None else [*tables][position]


def qualified(tables: Mapping[str, Table], text: str) -> list[tuple[str, str]]:
    """Each way to read the text as a table's name, a dot and something more."""
    cuts = ((table_called(tables, text[:n]), text[n + 1 :]) for n, c in enumerate(text) if c == ".")
    return [(table, rest) for table, rest in cuts if table is not None]


def holders(tables: Mapping[str, Table], name: str) -> list[tuple[str, str]]:
    """The table and column that `table.column` stands for; or each that has such a column."""
    for readings in qualified(tables, name), [(table, name) for table in tables]:
        places = ((table, tables[table].find(column)) for table, column in readings)
        if found := [(table, tables[table].names[n]) for table, n in places if n is not None]:
            return found
    return []


def no_such_column(tables: Mapping[str, Table], name: str, role: str) -> DataError:
    every = [f"{title}.{column}" for title, table in tables.items() for column in table.names]
    known = every if "." in name else [column for t in tables.values() for column in t.names]
    listed = f"The columns are {some_of(every if len(tables) > 1 else known, 20)}."
    return DataError(
        f"{name}, named as {role}, is not a column", hint=did_you_mean(name, known) or listed
    )


def entries(setting: str | None) -> list[str]:
    return [part.strip() for part in (setting or "").split(";") if part.strip()]
