"""CSV and TSV as people save them: finds the separator, the header and the decimal mark."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from relearn.data import spelling
from relearn.data.catalog import Link
from relearn.data.frames import arrow_texts, distinct_names
from relearn.data.table import Table, positions_of
from relearn.errors import ReadError, count, printable
from relearn.formats.cells import SEPARATOR, Hints, Rows, Sheet, inferred, release, row_of
from relearn.logic.source import decoded

BLOCK_BYTES = 1 << 25
_DELIMITERS = "\t;|,"  # among equals the first wins: commas also set off decimals and clauses
_SAMPLED_ROWS, _SAMPLED_CHARACTERS = 200, 1 << 20
_MOST_TITLES = 30
_TYPE = re.compile(
    r"(?i)(varchar|char|text|int|integer|bigint|float|real|double|decimal|numeric|date|datetime"
    r"|timestamp|boolean)(\([\d, ]+\))?"
)
_KEY = re.compile(r"(?i)(primary key)? *(foreign key *\[.+\..+])?")
_TOTAL = re.compile(r"(?i)(grand )?(totals?|sum|summe|gesamt|totale|totaal):?")


def read(path: Path, hints: Hints) -> Sheet:
    blocks = in_blocks(path)
    return read_rows(next(blocks), hints, blocks)


def in_blocks(path: Path) -> Iterator[Rows]:
    """A large file is never text all at once, unless it is UTF-16 or has spaces for a separator."""
    try:
        with path.open("rb") as file:
            is_wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            data = file.read(-1 if is_wide else BLOCK_BYTES) or b"\n"
            data, first = _block(file, data, partial(_rows_in, path))
            if first.delimiter.encode() not in data and (rest := file.read()):
                first = _rows_in(path, decoded(data + rest).replace("\0", " "))
            yield first
            line, are_text = 1 + first.text.count("\n"), not first.quoted and b'"' in data
            while data := file.read(BLOCK_BYTES):
                own = partial(Rows if are_text else _with_quoting, str(path))
                rows = _block(file, data, partial(own, first_line=line, delimiter=first.delimiter))[
                    1
                ]
                line += rows.text.count("\n")
                yield from [rows] * bool(re.search(rf"[^\s{re.escape(rows.delimiter)}]", rows.text))
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None


def _block(file: BinaryIO, data: bytes, parse: Callable[[str], Rows]) -> tuple[bytes, Rows]:
    """Read on to the end of a row. A quote within a field, as in 12", makes their count mislead."""
    data += file.readline()
    data += _closing(file) if data.count(b'"') % 2 else b""
    try:
        return data, parse(decoded(data).replace("\0", " "))
    except ReadError:
        data += _closing(file)
        return data, parse(decoded(data).replace("\0", " "))


def _closing(file: BinaryIO) -> bytes:
    """The lines up to one with an odd number of quotes, if that comes within a block."""
    lines, size = [file.readline()], 0
    while (
        lines[-1]
        and not lines[-1].count(b'"') % 2
        and (size := size + len(lines[-1])) < BLOCK_BYTES
    ):
        lines.append(file.readline())
    return b"".join(lines)


def _rows_in(path: Path, text: str) -> Rows:
    sample = text[: text.find("\n", _SAMPLED_CHARACTERS) + 1 or None]
    consistency = {mark: _consistency(Rows("", sample, 1, mark, True)) for mark in _DELIMITERS}
    delimiter = max(_DELIMITERS, key=consistency.__getitem__)
    if not consistency[delimiter] and path.suffix.lower() != ".csv":
        text, delimiter = re.sub(r'("[^"\n]*")|(?<=\S) +(?=\S)', lambda m: m[1] or "\t", text), "\t"
    elif not consistency[delimiter]:
        delimiter = ","
    return _with_quoting(str(path), text, delimiter)


def _consistency(rows: Rows) -> float:
    """The share of the first rows that have the usual number of fields, if that is two or more."""
    widths = Counter(len(cells) for _, _, cells in islice(rows.records(), _SAMPLED_ROWS))
    several = [rows for width, rows in widths.items() if width > 1]
    share = max(several, default=0) / max(1, widths.total())
    return share if share > 0.1 else 0.0


def _with_quoting(file: str, text: str, delimiter: str, first_line: int = 1) -> Rows:
    """Quotes are marks if every field that opens with one closes with one. Else they are text."""
    if '"' not in text:
        return Rows(file, text, first_line, delimiter)
    mark = re.escape(delimiter)
    quoted = r'"[^"]*+(?:""[^"]*+|(?!))*+"'
    field = rf' *+(?:{quoted} *+|(?!")[^{mark}\n]*+)'
    sound = re.match(rf"(?:{field}(?:[{mark}\n]|\Z)|(?!))*+", text)
    assert sound
    if sound.end() == len(text):
        if ' "' in text and re.search(rf'(?m)(?:^|{mark}) +"', text):
            text = re.sub(rf"(?m)(^|{mark}) *({quoted})", r"\1\2", text)
        return Rows(file, text, first_line, delimiter, True)
    rows = Rows(file, text, first_line, delimiter)
    if delimiter != "\t":
        place = rows.place(text.count("\n", 0, sound.end()) + first_line)
        hint = 'A field in quotes ends with a quote, and has "" for each quote inside it.'
        raise ReadError("a quote that opens a field here does not close it", place, hint)
    return rows


def _glance(rows: Rows) -> tuple[list[tuple[int, int, list[str]]], list[list[str]], int]:
    """The first records, their cells, and the usual number of those."""
    sample = list(islice(rows.records(), _SAMPLED_ROWS))
    if not sample:
        raise ReadError(f"{rows.file} is empty")
    cells = [cells for _, _, cells in sample]
    widths = Counter(len(row) for row in cells if sum(map(bool, row)) > 1) or Counter(
        [len(cells[0])]
    )
    return sample, cells, max(widths, key=widths.__getitem__)


def heading_of(rows: Rows, hints: Hints) -> Rows | None:
    """All up to the end of the header, if there is one."""
    sample, cells, width = _glance(rows)
    titles, has_header = _start(cells, width, hints)
    return replace(rows, text=rows.text[: sample[titles][1]]) if has_header else None


def read_rows(rows: Rows, hints: Hints, later: Iterable[Rows] = (), ends: bool = True) -> Sheet:
    """Any `later` blocks have only data. Unless the file `ends` with them, no row is a total."""
    sample, cells, width = _glance(rows)
    titles, has_header = _start(cells, width, hints)
    header = cells[titles] if has_header else []
    skipped = titles + has_header
    types, keys = _declarations(cells[skipped : skipped + 2]) if has_header else ([], [])
    skipped += bool(types) + bool(keys)
    body = rows.after(sample[skipped - 1][1]) if skipped else rows
    columns, has_total, locate = _columns(body, later, width, ends)
    if header and (
        any(header[width:]) or any(any(arrow_texts(c)[0]) for c in columns[len(header) :])
    ):
        raise body.ragged(sample[skipped][0], width, len(header))
    if header:
        header = [*header, *[""] * width][:width]
    # Spreadsheets add empty columns around a table.
    kept = [
        n
        for n, c in enumerate(columns)
        if (header and header[n])
        or any(row[n : n + 1] != [""] for row in cells[skipped:])
        or any(arrow_texts(c)[0])
    ]
    names = distinct_names([header[n] if header else "" for n in kept], f"{rows.file}: ")
    data = [row for row in cells[skipped:] if len(row) == width]
    marks = {spelling.decimal_mark(column) for column in zip(*data, strict=True)}
    point = (
        ","
        if "," in marks and "." not in marks
        else "."
        if "." in marks or rows.delimiter in (",", SEPARATOR)
        else None
    )
    as_text = set(positions_of(list(hints.categories), names))
    as_text |= {k for k, n in enumerate(kept) if types[n : n + 1] in (["varchar"], ["text"])}
    size, fields, usual = len(columns[0]), [], "." if rows.delimiter != ";" else None
    del body
    for k, (name, n) in enumerate(zip(names, kept, strict=True)):
        texts, columns[n] = columns[n], None
        is_text = k in as_text
        fields.append(
            spelling.words(name, *arrow_texts(texts), any_case=True)
            if is_text
            else inferred(name, texts, point, usual)
        )
        del texts
        release(size)
    table = Table.of(fields, size, True, named=has_header, locate=locate)
    warnings = (
        [f"Skipped {count(titles, 'line')} above the table in {printable(rows.file)}."]
        if titles
        else []
    )
    if has_total:
        warnings.append(f"Skipped the row of totals at the end of {printable(rows.file)}.")
    declared = [(name, keys[n]) for name, n in zip(names, kept, strict=True) if n < len(keys)]
    primary = tuple(name for name, text in declared if "primary key" in text.lower())
    found = ((name, re.search(r"\[(.+)\.(.+)]", text)) for name, text in declared)
    links = tuple(Link("", (name,), key[1], (key[2],)) for name, key in found if key)
    return Sheet(table, warnings=tuple(warnings), primary=primary, links=links)


def _columns(
    first: Rows, later: Iterable[Rows], width: int, ends: bool
) -> tuple[list[Any], bool, Callable[[int], str]]:
    """Also whether a row of totals was skipped, and a way to say where a row is."""
    import pyarrow as pa

    parts, last = [], first
    for rows in later:
        parts.append(last.columns(width))
        last = rows
    last, has_total = _without_total(last) if ends else (last, False)
    if not parts:
        return last.columns(width), has_total, last.locator()
    chunks = zip(*parts, last.columns(width), strict=True)
    columns = [
        pa.chunked_array([c for part in own for c in part.chunks], "string") for own in chunks
    ]
    return columns, has_total, partial(row_of, first.file)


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


def _without_total(rows: Rows) -> tuple[Rows, bool]:
    """A last row that says Total and has only numbers besides is no example."""
    start = rows.text.rfind("\n", 0, len(rows.text.rstrip(f" \n{rows.delimiter}"))) + 1
    cells = [
        cell
        for _, _, row in replace(rows, text=rows.text[start:]).records()
        for cell in row
        if cell
    ]
    is_total = cells and _TOTAL.fullmatch(cells[0]) and all(map(spelling.is_value, cells[1:]))
    if is_total and not re.search(rf"(?m)^\W*{re.escape(cells[0])}\W", rows.text[:start]):
        return replace(rows, text=rows.text[:start]), True
    return rows, False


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
        and not spelling.is_value(rows[titles][0])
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
        known = [text for text in column if text.lower() not in spelling.GAPS]
        if name.lower() in spelling.GAPS or not known:
            continue
        if spelling.is_value(name):
            like_data = True
        elif name not in known and np.mean([*map(spelling.is_value, known[:20])]) > 0.9:
            return True
        like_data |= name in known
    names = [name for name in row if name]
    return (
        not like_data
        and len(set(names)) * 2 > len(names)
        and (bool(below) or not any(map(spelling.is_value, names)))
    )
