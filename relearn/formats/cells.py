"""Splits rows of text into columns, and reads those of numbers quickly."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from relearn.data import notation, spelling
from relearn.data.catalog import Link, Names
from relearn.data.frames import MANY, arrow_numbers, arrow_texts, in_bulk
from relearn.data.matching import places_among
from relearn.data.table import Column, Doubt, Field, Table
from relearn.engine.jit import Floats, Ids, Longs
from relearn.errors import Place, ReadError, count, did_you_mean, printable

SEPARATOR = "\x1f"  # for rows that another format has split already
QUOTED = "\x02"  # around a cell of such a row that was in quotes
_BLOCK_BYTES, _CACHED_BYTES = 1 << 24, 1 << 20


def row_of(table: str, row: int) -> str:
    return f"{printable(table)}, row {row + 1}"


class Hints(NamedTuple):
    """`names` and `values` are likely to be there, and tell a header from data."""

    names: Collection[str] = ()
    values: Collection[str] = ()
    categories: Collection[str] = ()  # columns that hold labels, even as numbers


class Sheet(NamedTuple):
    """A file's table, and what the file says about it."""

    table: Table
    target: str | None = None
    ignored: frozenset[str] = frozenset()
    weights: Floats | None = None
    warnings: tuple[str, ...] = ()
    primary: Names = ()
    links: tuple[Link, ...] = ()  # whose child is this table


@dataclass(frozen=True)
class Rows:
    """The lines of a file from `first_line` on. Rows with nothing in them do not count."""

    file: str
    text: str
    first_line: int = 1
    delimiter: str = SEPARATOR
    quoted: bool = False

    def records(self) -> Iterator[tuple[int, int, list[str]]]:
        """Each row's first line, the offset of its end, and its cells."""
        csv.field_size_limit(1 << 30)
        end = 0

        def lines() -> Iterator[str]:
            nonlocal end
            for line in re.finditer(r"[^\n]*\n|[^\n]+", self.text):
                end = line.end()
                yield line[0]

        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader, line = csv.reader(lines(), delimiter=self.delimiter, quoting=quoting), 0
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells):
                yield self.first_line + line, end, cells
            line = reader.line_num

    def after(self, offset: int) -> "Rows":
        line = self.first_line + self.text.count("\n", 0, offset)
        return Rows(self.file, self.text[offset:], line, self.delimiter, self.quoted)

    def place(self, line: int) -> Place:
        text = next(islice(io.StringIO(self.text), line - self.first_line, None), "")
        return Place(self.file, line, 1, text.replace(SEPARATOR, ",").replace(QUOTED, "'"))

    def locate(self, row: int) -> str:
        return f"{printable(self.file)}:{next(islice(self.records(), row, None))[0]}"

    def locator(self) -> Callable[[int], str]:
        """For a large file it counts rows and not lines, so as not to hold on to the text."""
        return self.locate if len(self.text) < _BLOCK_BYTES else partial(row_of, self.file)

    def columns(self, width: int) -> list[Any]:
        """Arrow arrays of text, without the space around it."""
        import pyarrow as pa
        from pyarrow import compute
        from pyarrow import csv as arrow

        def skip_if_blank(row: Any) -> str:
            return "error" if row.text.strip(f' \t"{self.delimiter}') else "skip"

        names = [str(n) for n in range(width)]
        data = (self.text if self.text.strip() else self.delimiter * (width - 1) + " ").encode()
        # Small blocks stay in the cache, but have to hold a row.
        starts = range(0, len(data) - _CACHED_BYTES // 2, _CACHED_BYTES // 2)
        are_short = all(data.find(b"\n", n, n + _CACHED_BYTES // 2) >= 0 for n in starts)
        size = _CACHED_BYTES if are_short and not self.quoted else _BLOCK_BYTES
        try:
            table = arrow.read_csv(
                pa.BufferReader(data),
                arrow.ReadOptions(column_names=names, block_size=size, use_threads=False),
                arrow.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char='"' if self.quoted else False,
                    newlines_in_values=self.quoted,
                    invalid_row_handler=skip_if_blank,
                ),
                arrow.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, "string")),
            )
        except pa.ArrowInvalid as error:
            for line, _, cells in self.records():
                if len(cells) != width:
                    raise self.ragged(line, len(cells), width) from None
            raise ReadError(f"cannot read {self.file}: {error}") from None
        found, blank = table.columns, np.ones(table.num_rows, np.bool_)
        del data, table  # each is as large as the file
        for n in range(width):
            if any(map(_may_have_spaces, found[n].chunks)):
                found[n] = compute.utf8_trim_whitespace(found[n])
        for column in found:
            blank &= arrow_numbers(compute.binary_length(column)) == 0
            if not blank.any():
                return found
        bits = pa.py_buffer(np.packbits(~blank, bitorder="little"))
        kept = pa.Array.from_buffers(pa.bool_(), len(blank), [None, bits])
        return [column.filter(kept) for column in found]

    def ragged(self, line: int, found: int, width: int) -> ReadError:
        mark = "a separator" if self.delimiter == SEPARATOR else repr(self.delimiter)
        hint = (
            f"Put quotes around a value that holds {mark}."
            if found > width
            else "Give each missing value an empty field."
        )
        return ReadError(
            f"this row has {count(found, 'field')}, where {width:,} are expected",
            self.place(line),
            hint,
        )


def _may_have_spaces(texts: Any) -> bool:
    """As signed bytes, all that is not ASCII is below the space."""
    return bool(np.frombuffer(texts.buffers()[2] or b"", np.int8).min(initial=127) <= ord(" "))


def release(rows: int) -> None:
    """Arrow keeps what it has freed, which for a long column of text is much."""
    if rows > MANY:
        import pyarrow as pa

        pa.default_memory_pool().release_unused()


def plain_numbers(cells: Any, point: str = ".") -> Floats | None:
    """The cells as numbers, if all are gaps or are written plainly. Otherwise ask `interpret`."""
    import pyarrow as pa
    from pyarrow import compute

    sample = cells[:20].to_pylist()
    if any(
        text.lower() not in notation.GAPS and notation.read_number(text, point) is None
        for text in sample
    ):
        return None
    if point == ",":
        if compute.any(compute.match_substring(cells, ".")).as_py():
            return None
        cells = compute.replace_substring(cells, ",", ".")
    for has_gaps in (False, True):
        with suppress(pa.ArrowInvalid):
            return arrow_numbers(
                compute.replace_substring_regex(cells, notation.GAP_PATTERN, "nan")
                if has_gaps
                else cells
            )
    return None


def inferred(name: str, cells: Any, point: str | None, usual: str | None) -> Field:
    """`point` is the decimal mark that the file shows, and `usual` the one that its kind has."""
    from pyarrow import compute

    def has(pattern: str) -> bool:
        return bool(compute.any(compute.match_substring_regex(cells, pattern)).as_py())

    numbers = plain_numbers(cells, point or ".")
    if numbers is not None:
        is_whole = not (np.floor(numbers) < numbers).any()
        if (point or usual or not has(r"\.")) and not (is_whole and has(f"^({spelling.CODE})$")):
            # Numbers can be written out again, whole ones exactly, so a long column drops its text.
            is_long = len(numbers) > (MANY if is_whole else 5 * MANY)
            source = None if is_long else partial(arrow_texts, cells)
            return Field(Column(name, style=point or ""), numbers, source=source)
    return in_bulk(name, cells) or spelling.interpret(
        name, *arrow_texts(cells), point, any_case=True
    )


class Declared(NamedTuple):
    """A column whose kind the file gives. `values` is None if any text may be one."""

    column: Column
    values: Sequence[str] | None = None
    date_pattern: str | None = None  # as for strptime

    def read(self, texts: Sequence[str | None], codes: Longs | Ids) -> Field:
        """A text of None is a gap."""
        name, values = self.column.name, list[Any]()
        if self.column.kind != "category":
            values = [np.nan if text is None else self._value(text) for text in texts]
            complaint, hint = f"is not a {self.column.kind}", "A missing value is written as ?."
            field = Field(self.column, np.array([*values, np.nan], float)[codes])
        elif self.values is None:
            return spelling.categories(name, texts, codes.astype(np.int64))
        else:
            places = places_among([text or "" for text in texts], self.values)
            values = [text is None or place for text, place in zip(texts, places, strict=True)]
            spelt = [
                None if t is None or p is None else self.values[p]
                for t, p in zip(texts, places, strict=True)
            ]
            complaint, hint = "is not among its declared values", "Correct it or declare it."
            field = spelling.categories(name, spelt, codes.astype(np.int64))
        if None not in values:
            return field
        wrong = values.index(None)
        hint = did_you_mean(str(texts[wrong]), self.values or ()) or hint
        message = f"{name} holds {texts[wrong]}, which {complaint}"
        return field._replace(doubt=Doubt(int(np.argmax(codes == wrong)), message, hint))

    def _value(self, text: str) -> float | None:
        if self.date_pattern:
            with suppress(ValueError):
                return notation.days(
                    datetime.strptime(
                        text.replace("UTC", "Z").replace("GMT", "Z"), self.date_pattern
                    )
                )
        return notation.read_as(self.column, text)

    def read_cells(self, cells: Any) -> Field:
        """A bare ? is a gap. A cell that was quoted is taken as it is."""
        if self.column.kind == "number" and (numbers := plain_numbers(cells)) is not None:
            return Field(self.column, numbers)
        texts, codes = arrow_texts(cells)
        return self.read([unmarked(text) for text in texts], codes)


def unmarked(text: str) -> str | None:
    return None if text in ("", "?") else text.strip(QUOTED)


def checked(table: Table) -> Table:
    """Where kinds are declared, a cell of another kind is an error at once."""
    if table.doubts:
        table.refuse(min(table.doubts.values()))
    return table
