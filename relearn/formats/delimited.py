"""CSV and TSV as people save them: finds the separator, the quoting and the decimal mark."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from relearn.data import notation, spelling
from relearn.data.frames import arrow_texts, distinct_names
from relearn.data.table import Table, positions_of
from relearn.errors import ReadError, count, printable
from relearn.formats.cells import SEPARATOR, Hints, Rows, Sheet, inferred, release, row_of
from relearn.formats.headers import SAMPLED_ROWS, Top, top_of
from relearn.logic.source import decoded

BLOCK_BYTES = 1 << 25
_DELIMITERS = "\t;|,"  # among equals the first wins: commas also set off decimals and clauses
_SAMPLED_CHARACTERS = 1 << 20
_WORKBOOK_MARKS = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_TOTAL = re.compile(
    r"(?i)(grand )?(totals?|sum|summe|gesamt|totale|totaal"
    r"|average|avg|mean|median|durchschnitt|mittelwert|moyenne|promedio):?"
)


def read(path: Path, hints: Hints) -> Sheet:
    blocks = in_blocks(path)
    return read_rows(next(blocks), hints, blocks)


def in_blocks(path: Path) -> Iterator[Rows]:
    """A large file is never text all at once, unless it is UTF-16 or has spaces for a separator."""
    try:
        with path.open("rb") as file:
            if file.peek(4)[:4] in _WORKBOOK_MARKS:
                hint = "If it is a workbook, end its name in .xlsx or .xls. Or save it as CSV."
                raise ReadError(f"{path} is not text", hint=hint)
            is_wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            data = file.read(-1 if is_wide else BLOCK_BYTES) or b"\n"
            data, first = _block(path, file, data, partial(_rows_in, path))
            if first.delimiter.encode() not in data and (rest := file.read()):
                first = _rows_in(path, _text(path, data + rest))
            yield first
            line, mark = 1 + first.text.count("\n"), first.delimiter
            are_text = not first.quoted and b'"' in data
            while data := file.read(BLOCK_BYTES):
                own = partial(Rows if are_text else _with_quoting, str(path))
                _, rows = _block(path, file, data, partial(own, first_line=line, delimiter=mark))
                line += rows.text.count("\n")
                if re.search(rf"[^\s{re.escape(mark)}]", rows.text):
                    yield rows
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None


def _text(path: Path, data: bytes) -> str:
    return decoded(data, path).replace("\0", " ")


def _block(
    path: Path, file: BinaryIO, data: bytes, parse: Callable[[str], Rows]
) -> tuple[bytes, Rows]:
    """Read on to the end of a row. A quote within a field, as in 12", makes their count mislead."""
    data += file.readline()
    data += _closing(file) if data.count(b'"') % 2 else b""
    try:
        return data, parse(_text(path, data))
    except ReadError:
        data += _closing(file)
        return data, parse(_text(path, data))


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
    widths = Counter(len(cells) for _, _, cells in islice(rows.records(), SAMPLED_ROWS))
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


def read_rows(rows: Rows, hints: Hints, later: Iterable[Rows] = (), ends: bool = True) -> Sheet:
    """Any `later` blocks have only data. Unless the file `ends` with them, no row is a total."""
    top = top_of(rows, hints)
    blocks = map(top.without_header, chain([rows.after(top.end)], later))
    columns, has_total, locate = _columns(blocks, top.width, ends)
    names = _names(top, columns, rows)
    as_text = positions_of(list(hints.categories), [*names.values()])
    point, usual = _decimal_mark(top, rows.delimiter), "." if rows.delimiter != ";" else None
    size, fields = len(columns[0]), []
    for k, (n, name) in enumerate(names.items()):
        texts, columns[n] = columns[n], None
        fields.append(
            spelling.words(name, *arrow_texts(texts), any_case=True)
            if k in as_text or top.is_text(n)
            else inferred(name, texts, point, usual)
        )
        del texts
        release(size)
    table = Table.of(fields, size, True, named=bool(top.header), locate=locate)
    skipped = [f"{count(top.titles, 'line')} above the table in"] * bool(top.titles)
    skipped += ["the row of totals at the end of"] * has_total
    warnings = tuple(f"Skipped {what} {printable(rows.file)}." for what in skipped)
    return Sheet(table, warnings=warnings, primary=top.primary(names), links=top.links(names))


def _names(top: Top, columns: Sequence[Any], rows: Rows) -> dict[int, str]:
    """By position. The empty columns that spreadsheets add around a table get none."""

    def is_filled(n: int) -> bool:
        return any(row[n : n + 1] != [""] for row in top.rows) or any(arrow_texts(columns[n])[0])

    unheaded = range(len(top.header), top.width)
    if top.header and (any(top.header[top.width :]) or any(map(is_filled, unheaded))):
        raise rows.ragged(next(rows.after(top.end).records())[0], top.width, len(top.header))
    header = [*top.header, *[""] * top.width]
    kept = [n for n in range(top.width) if header[n] or is_filled(n)]
    return dict(zip(kept, distinct_names([header[n] for n in kept], f"{rows.file}: "), strict=True))


def _decimal_mark(top: Top, delimiter: str) -> str | None:
    """As the first rows show it. None if they do not, and the separator allows either."""
    full = [row for row in top.rows if len(row) == top.width]
    marks = {spelling.decimal_mark(column) for column in zip(*full, strict=True)}
    if "," in marks and "." not in marks:
        return ","
    return "." if "." in marks or delimiter in (",", SEPARATOR) else None


def _columns(
    blocks: Iterator[Rows], width: int, ends: bool
) -> tuple[list[Any], bool, Callable[[int], str]]:
    """Also whether a row of totals was skipped, and a way to say where a row is."""
    import pyarrow as pa

    parts, last = [], next(blocks)
    for rows in blocks:
        parts.append(last.columns(width))
        last = rows
    last, has_total = _without_total(last) if ends else (last, False)
    if not parts:
        return last.columns(width), has_total, last.locator()
    chunks = zip(*parts, last.columns(width), strict=True)
    columns = [
        pa.chunked_array([c for part in own for c in part.chunks], "string") for own in chunks
    ]
    return columns, has_total, partial(row_of, last.file)


def _without_total(rows: Rows) -> tuple[Rows, bool]:
    """Last rows that say Total or Average, and have only numbers besides, are no examples."""
    end = len(rows.text)
    while end and rows.text[end - 1] in (" ", "\n", rows.delimiter):  # `rstrip` would copy it all
        end -= 1
    start = rows.text.rfind("\n", 0, end) + 1
    cells = [
        cell
        for _, _, row in replace(rows, text=rows.text[start:]).records()
        for cell in row
        if cell
    ]
    is_total = cells and _TOTAL.fullmatch(cells[0]) and all(map(notation.is_value, cells[1:]))
    if is_total and not re.search(rf"(?m)^\W*{re.escape(cells[0])}\W", rows.text[:start]):
        return _without_total(replace(rows, text=rows.text[:start]))[0], True
    return rows, False
