"""A table: named columns over one matrix of numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from math import isfinite
from typing import Any, Literal, NamedTuple, TypeAlias
from unicodedata import normalize

import numpy as np

from relearn.engine.jit import Floats
from relearn.errors import DataError, did_you_mean, some_of

# A truth, which is 0 or 1, and a count come from queries. Neither is ever missing.
Kind = Literal["number", "category", "date", "truth", "count"]
# (rows, columns): a C-ordered array of float64 or float32, a SciPy CSR array, or Strips.
Matrix: TypeAlias = Any

# Gives the distinct texts that a column was read from, and each row's position among them.
Source: TypeAlias = Callable[[], tuple[Sequence[str], np.ndarray]]

# The styles of a category whose source says what it holds. Its levels are in no order.
TEXT, SEQUENCES = WHOLE = "text", "sequences"
_BLOCK_CELLS, _STRIP_ROWS = 1 << 22, 4096


class Column(NamedTuple):
    """A category's cells are positions in `levels`, which are sorted. A date's are days from 1970.

    `style` is how its text showed numbers or dates to be spelt, for new text that does not show it.
    """

    name: str
    kind: Kind = "number"
    levels: Sequence[str] = ()
    style: str = ""


class Field(NamedTuple):
    """A column with its cells. `doubt` says why they may have been misread from their `source`."""

    column: Column
    cells: Floats
    doubt: "Doubt | None" = None
    source: Source | None = None


class Doubt(NamedTuple):
    row: int
    message: str
    hint: str
    of_dates: bool = False
    is_firm: bool = False  # whether it stands even where other data shows how to read the column


class Strips:
    """A matrix that is kept as its columns, for tables that are joined and never learned from."""

    def __init__(self, columns: Sequence[Floats], rows: int) -> None:
        self.columns, self.shape = columns, (rows, len(columns))

    def __getitem__(self, rows: np.ndarray | slice) -> Floats:
        out = np.empty((len(np.empty((self.shape[0], 0))[rows]), self.shape[1]))
        if not isinstance(rows, slice):
            for n, cells in enumerate(self.columns):
                out[:, n] = cells[rows]
            return out
        # A block at a time, so that its rows stay in the cache from one column to the next.
        for part in (slice(n, n + _STRIP_ROWS) for n in range(0, len(out), _STRIP_ROWS)):
            for n, cells in enumerate(self.columns):
                out[part, n] = cells[rows][part]
        return out


def row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Table:
    """A cell that is not finite is missing. `locate` says where a row came from."""

    columns: tuple[Column, ...]
    values: Matrix
    named: bool = True
    doubts: Mapping[str, Doubt] = field(default_factory=dict)
    sources: Mapping[str, Source] = field(default_factory=dict)
    locate: Callable[[int], str] = row_number

    @classmethod
    def of(
        cls, fields: Sequence[Field], rows: int, by_column: bool = False, **more: Any
    ) -> "Table":
        """`by_column` stores it as a catalog does, which is not how learners read one."""
        values: Matrix = Strips([np.ascontiguousarray(f.cells, float) for f in fields], rows)
        if not by_column:
            values = values[:]
        doubts = {each.column.name: each.doubt for each in fields if each.doubt}
        more["sources"] = {each.column.name: each.source for each in fields if each.source}
        columns = tuple(each.column for each in fields)
        return cls(columns, values, doubts=doubts, **more)

    def __len__(self) -> int:
        return int(self.values.shape[0])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def find(self, name: str) -> int | None:
        return positions_of([name], self.names)[0]

    def position(self, name: str, role: str) -> int:
        found = self.find(name)
        if found is None:
            hint = did_you_mean(name, self.names) or f"The columns are {some_of(self.names, 20)}."
            raise DataError(f"{name}, named as {role}, is not a column", hint=hint)
        return found

    def field(self, position: int) -> Field:
        column = self.columns[position]
        if isinstance(self.values, Strips):
            cells = self.values.columns[position]
        else:
            cells = dense(self.values[:, [position]])[:, 0].astype(float, copy=False)
        return Field(column, cells, self.doubts.get(column.name), self.sources.get(column.name))

    def fields(self, names: Sequence[str]) -> list[Field]:
        return [self.field(self.position(name, "a key")) for name in names]

    def select(self, positions: Sequence[int]) -> "Table":
        if list(positions) == list(range(len(self.columns))):
            return self
        columns = tuple(self.columns[n] for n in positions)
        return replace(self, columns=columns, values=columns_at(self.values, positions))

    def take(self, rows: np.ndarray) -> "Table":
        """`rows` are positions. A doubt keeps the place that it had."""
        return replace(
            self,
            values=self.values[rows],
            doubts={name: self.settled(doubt) for name, doubt in self.doubts.items()},
            sources={name: partial(_some, source, rows) for name, source in self.sources.items()},
            locate=lambda row: self.locate(int(rows[row])),
        )

    def settled(self, doubt: Doubt) -> Doubt:
        if doubt.row < 0:
            return doubt
        return doubt._replace(row=-1, message=f"{self.locate(doubt.row)}: {doubt.message}")

    def refuse(self, doubt: Doubt | None) -> None:
        if doubt:
            raise DataError(self.settled(doubt).message, hint=doubt.hint)

    def beside(self, other: "Table") -> "Table":
        values = side_by_side([self.values, other.values])
        return replace(self, columns=self.columns + other.columns, values=values)


def _some(source: Source, rows: np.ndarray) -> tuple[Sequence[str], np.ndarray]:
    texts, codes = source()
    return texts, codes[rows]


@lru_cache(maxsize=8)
def numbered_columns(count: int) -> tuple[Column, ...]:
    return tuple(Column(f"c{n + 1}") for n in range(count))


def positions_of(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Where each name is: as it is spelt or, failing that, in another case or spacing."""
    exact = {name: n for n, name in enumerate(names)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    taken = set(wanted)
    loose = {_plain(name): n for name, n in exact.items() if name not in taken}
    return [exact.get(name, loose.get(_plain(name))) for name in wanted]


def folded(text: str) -> str:
    """The same in any letter case or spacing, and whether or not an accent stands by itself."""
    return normalize("NFC", " ".join(text.casefold().split()))


@lru_cache(maxsize=1 << 15)
def _plain(name: str) -> str:
    return folded(name.replace("_", " "))


def is_sparse(values: Matrix) -> bool:
    return hasattr(values, "tocsr")


def dense(values: Matrix) -> Floats:
    return np.ascontiguousarray(values.toarray() if is_sparse(values) else values[:])


def side_by_side(parts: Sequence[Matrix]) -> Matrix:
    """Sparse if any of them is."""
    if not any(map(is_sparse, parts)):
        return np.hstack([*map(dense, parts)])
    from scipy.sparse import csr_array, hstack

    wide = [part if is_sparse(part) else csr_array(dense(part)) for part in parts if part.shape[1]]
    return hstack(wide, "csr") if len(wide) > 1 else next(iter(wide), parts[0])


def columns_at(values: Matrix, positions: Sequence[int] | np.ndarray) -> Matrix:
    chosen = np.asarray(positions, np.intp)
    if isinstance(values, np.ndarray) and len(chosen) > 1 and (np.diff(chosen) == 1).all():
        return values[:, chosen[0] : chosen[-1] + 1].copy()
    return values[:, chosen] if is_sparse(values) else values.take(chosen, axis=1)


def by_column(values: Matrix) -> Callable[[int], Floats]:
    """Gives the cells of a column, from a copy that is laid out for that."""
    if not is_sparse(values):
        return np.ascontiguousarray(dense(values).T).__getitem__
    columns = values.tocsc()
    return lambda n: dense(columns[:, n : n + 1])[:, 0]


def blocks(values: Matrix, cells: int = _BLOCK_CELLS) -> Iterator[tuple[slice, Floats]]:
    """Runs of rows as dense arrays, so that a sparse matrix is never dense all at once."""
    step = max(1, cells // max(1, values.shape[1]))
    for start in range(0, values.shape[0], step):
        yield slice(start, start + step), dense(values[start : start + step])


def number_text(number: float) -> str:
    """With every digit that it has, and no more."""
    return str(int(number)) if number.is_integer() and abs(number) < 1e16 else repr(number)


def cell_text(column: Column, value: float) -> str:
    if not isfinite(value):
        return ""
    if column.kind == "category":
        return column.levels[int(value)]
    if column.kind != "date" or abs(value) > 1e8:
        return number_text(float(value))
    moment = str(np.datetime64(round(value * 86_400_000), "ms"))
    return moment.removesuffix(".000").removesuffix("T00:00:00").replace("T", " ")
