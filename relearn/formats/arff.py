"""Weka's ARFF: dense and sparse rows, dates, quoting and weights."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from relearn.data.frames import distinct_names
from relearn.data.labels import checked_weights
from relearn.data.table import Column, Field, Table
from relearn.engine.jit import Floats
from relearn.errors import Place, ReadError, printable
from relearn.formats.cells import QUOTED, SEPARATOR, Declared, Rows, Sheet, checked, unmarked
from relearn.logic.source import read_text

MAX_SPARSE_CELLS = 500_000_000

_IN_QUOTES = r"""'(?:[^'\\]|\\.|(?!))*+'|"(?:[^"\\]|\\.|(?!))*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_IN_QUOTES}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_LIST = re.compile(rf"\{{((?:(?<=[{{,\s])(?:{_IN_QUOTES})|[^}}]|(?!))*+)\}}")
_VALUE = re.compile(rf"[ \t]*(?:({_IN_QUOTES})[ \t]*|([^,\t%]*))(?:([,\t])|%.*|$)|(.)")
_ENTRY = re.compile(rf"\s*(\d+)\s+({_IN_QUOTES}|[^,]*?)\s*(?:,|$)|(.)")
_WEIGHT = re.compile(r"(.*?[^\s,])[\s,]*,\s*\{\s*([\d.eE+-]+)\s*\}\s*(?:%.*)?")
_SPECIAL = "'\"%\t{\ufeff"  # rows with none of these are plain CSV
_ESCAPES = {"n": " ", "r": " ", "t": "\t"}
_DATE_PARTS = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H"}
_DATE_PARTS |= {"h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "E": "%a"} | dict.fromkeys(
    "zZX", "%z"
)


def read(path: Path) -> Sheet:
    """The target is the last attribute."""
    text, file = read_text(path), str(path)
    start = re.search(r"(?im)^[ \t]*@data\b.*\n?", text)
    header = text[: start.start() if start else None].split("\n")
    attributes = [*_attributes(file, header)]
    if not start or not attributes:
        hint = "An ARFF file has @attribute lines, then @data, then the rows."
        raise ReadError(f"{file} has no {'@attribute' if start else '@data'} line", hint=hint)
    names = distinct_names([each.column.name for each in attributes], f"{file}: ")
    if not any(text.find(mark, start.end()) >= 0 for mark in _SPECIAL):
        rows = Rows(file, text[start.end() :], len(header) + 1, ",")
        fields = _dense(rows, attributes)
        return Sheet(checked(Table.of(fields, len(fields[0].cells), locate=rows.locate)), names[-1])
    source = Rows(file, text[start.end() :], len(header) + 1)
    lines, weights = source.text.split("\n"), dict[int, str]()
    for n, line in enumerate(lines):
        line = lines[n] = "" if line.lstrip().startswith("%") else line.strip()
        if "{" in line[1:] and (weighted := _WEIGHT.fullmatch(line)):
            lines[n], weights[n] = weighted.groups()
    if any(line.startswith("{") for line in lines):
        fields = _sparse(source, lines, attributes)
    else:
        lines = [_joined(line, source, n) for n, line in enumerate(lines)]
        # After an empty line, since Arrow would drop a first row that is only a byte-order mark.
        rows = Rows(file, "\n".join(["", *lines]), source.first_line - 1)
        fields = _dense(rows, attributes)
    # A row of separators alone counts as empty.
    filled = np.flatnonzero([bool(line.strip()) for line in lines])

    def locate(row: int) -> str:
        return f"{printable(file)}:{source.first_line + filled[row]}"

    table = checked(Table.of(fields, len(fields[0].cells), locate=locate))
    given = [weights.get(n, "1") for n in filled.tolist()] if weights else []
    return Sheet(table, names[-1], weights=None if {*given} <= {"1"} else _weights(given, locate))


def _dense(rows: Rows, attributes: list[Declared]) -> list[Field]:
    return [*map(Declared.read_cells, attributes, rows.columns(len(attributes)))]


def _weights(texts: list[str], locate: Callable[[int], str]) -> Floats:
    found = Declared(Column("the weight")).read(texts, np.arange(len(texts))).cells
    is_usable = np.isfinite(found) & (found >= 0)
    if not (is_usable.all() and found.any()):
        row, hint = int(is_usable.argmin()), "A weight is 0 or more, and some row needs more."
        raise ReadError(f"{locate(row)}: the weight cannot be {texts[row]}", hint=hint)
    return checked_weights(found, len(texts))


def _attributes(file: str, lines: list[str]) -> Iterator[Declared]:
    for number, line in enumerate(lines, 1):
        place, line = Place(file, number, 1, line), line.strip()
        if not line.lower().startswith("@attribute"):
            continue
        if not (found := _ATTRIBUTE.fullmatch(line)):
            raise ReadError("an attribute needs a name and a type", place)
        name, kind = _unquoted(found[1]), found[2]
        while kind.startswith("{") and "}" not in kind and number < len(lines):
            kind, number = f"{kind} {lines[number]}", number + 1
        word = re.split(r"[\s%\[(]", kind.lower())[0]
        if listed := _LIST.match(kind):
            values = (cell.strip().strip(QUOTED) for cell in _cells(listed[1].strip()) or ())
            yield Declared(Column(name, "category"), [*values])
        elif word in ("numeric", "real", "integer"):
            yield Declared(Column(name))
        elif word == "string":
            yield Declared(Column(name, "category"))
        elif word == "date":
            pattern = _strptime(_unquoted(kind[4:].strip()), place)
            yield Declared(Column(name, "date"), date_pattern=pattern)
        else:
            hint = "The types are numeric, string, date, and a list of values in braces."
            if word == "relational":
                hint = (
                    "Give the inner rows as a second table, with a column that links to the first."
                )
            raise ReadError(f"cannot read the type of {name}", place, hint)


def _strptime(pattern: str, place: Place) -> str:
    """From the pattern of Java's SimpleDateFormat."""

    def part(found: re.Match[str]) -> str:
        quoted = found[1] and found[1].replace("%", "%%")
        return quoted or _DATE_PARTS.get(found[0]) or _DATE_PARTS.get(found[0][0], "%%")

    translated = re.sub(r"'([^']+)'|([a-zA-Z%])\2*", part, pattern)
    parts = [letter for letter in re.findall("%(.)", translated) if letter != "%"]
    if len(set(parts)) < len(parts):
        hint = "It is like yyyy-MM-dd HH:mm:ss, with MM for the month and mm for the minute."
        raise ReadError("this pattern of a date has one part twice", place, hint)
    return translated


def _unquoted(text: str) -> str:
    if not re.fullmatch(_IN_QUOTES, text):
        return text
    return (
        re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), text[1:-1])
        if "\\" in text
        else text[1:-1]
    )


def _marked(text: str) -> str:
    return f"{QUOTED}{_unquoted(text)}{QUOTED}" if text[:1] in ("'", '"') else text


def _cells(line: str) -> list[str] | None:
    cells = []
    for quoted, bare, separator, stray in _VALUE.findall(line):
        if stray or bare.startswith(("'", '"')):
            return None
        cells.append(_marked(quoted) or bare)
        if not separator:
            break
    return cells


def _joined(line: str, source: Rows, number: int) -> str:
    if not re.search(r"""['"%\t]""", line):
        return line.replace(",", SEPARATOR)
    if (cells := _cells(line)) is None:
        raise ReadError("a quote is not closed", source.place(source.first_line + number))
    return SEPARATOR.join(cells)


def _sparse(source: Rows, lines: list[str], attributes: list[Declared]) -> list[Field]:
    """A value that a row leaves out is 0, or the first of its attribute's list."""
    filled = [(n, line) for n, line in enumerate(lines, source.first_line) if line]
    if len(filled) * len(attributes) > MAX_SPARSE_CELLS:
        hint = "In Python, pass a SciPy sparse matrix."
        raise ReadError(f"{source.file} has more than {MAX_SPARSE_CELLS:,} cells", hint=hint)
    entries: list[dict[int, str]] = [{} for _ in attributes]
    for row, (number, line) in enumerate(filled):
        if not line.startswith("{"):
            cells = _joined(line, source, number - source.first_line).split(SEPARATOR)
            if len(cells) != len(attributes):
                raise source.ragged(number, len(cells), len(attributes))
            for column, cell in zip(entries, cells, strict=True):
                column[row] = cell.strip()
            continue
        for index, value, stray in _ENTRY.findall(line[1 : line.rfind("}")].strip()):
            if stray or "}" not in line or len(index) > 9 or int(index) >= len(attributes):
                hint = (
                    f"It is like {{0 x, 3 y}}, with attributes numbered 0 to {len(attributes) - 1}."
                )
                raise ReadError("cannot read this sparse row", source.place(number), hint)
            entries[int(index)][row] = _marked(value)
    fields = []
    for attribute, column in zip(attributes, entries, strict=True):
        default = (
            "0" if attribute.column.kind == "number" else next(iter(attribute.values or ()), None)
        )
        codes = np.zeros(len(filled), np.int64)
        codes[list(column)] = np.arange(1, len(column) + 1)
        fields.append(attribute.read([default, *map(unmarked, column.values())], codes))
    return fields
