"""Files with a sequence on each line: plain or labelled, tagged, Abbadingo, PAutomaC and FASTA."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relearn.data.frames import text_field
from relearn.data.sequence_tables import COLUMN, STATES
from relearn.data.sequences import as_text
from relearn.data.spelling import words
from relearn.data.table import SEQUENCES, Table
from relearn.data.table_task import TableTask
from relearn.errors import Place, ReadError, count, printable
from relearn.formats.suffixes import FASTA
from relearn.logic.source import read_text

_SIZES, _SIGNED = re.compile(r"(\d+)\s+\d+"), re.compile(r"([-+])(?:[\s,;]+(.*))?")
_TAGGED = re.compile(r"(?:\S+/[^\s/]+(?:\s+|$))+")
_HEADER = re.compile(r"(?i)(?:(?:label|class|sequence|seq|string)s?[\s,;]*){2}|sequences?")
_SIGNS, _EMPTY = {"+": "1", "-": "0"}, ("\N{GREEK SMALL LETTER EPSILON}", '""')
_MOSTLY, _MOST_CLASSES = 0.8, 100


class Line(NamedTuple):
    number: int
    text: str


class Entry(NamedTuple):
    line: int
    sequence: str
    label: str | None = None
    states: str | None = None
    name: str | None = None


def _lines(text: str) -> list[Line]:
    stripped = (Line(n, line.strip()) for n, line in enumerate(text.split("\n"), 1))
    return [
        line for line in stripped if line.text and not re.match(r"#+(?:\s.*\w{3}|$)", line.text)
    ]


def looks_like_sequences(path: Path) -> bool:
    """Whether its lines give their lengths; or have signs, and do not make a table."""
    if len(lines := _lines(read_text(path, 20_000))[:-1]) < 3:
        return False
    widths = {len(line.text.replace(",", " ").split()) for line in lines}
    is_signed = all(_SIGNED.fullmatch(line.text) for line in lines)
    return bool(_counted_fields(lines)) or (is_signed and (len(widths) > 1 or widths == {2}))


def _counted_fields(lines: Sequence[Line]) -> int:
    """If most lines give their length, the fields before the symbols: 2, or 1 with no label."""
    rows = [line.text.split() for line in lines[1:200]]
    for before in (2, 1) if rows and _SIZES.fullmatch(lines[0].text) else ():
        if (
            np.mean([row[before - 1 : before] == [str(len(row) - before)] for row in rows])
            > _MOSTLY
        ):
            return before
    return 0


def _counted(path: Path, lines: Sequence[Line], before: int) -> list[Entry]:
    entries = []
    for number, text in lines[1:]:
        if (row := text.split())[before - 1 : before] != [str(len(row) - before)]:
            hint = f"A line is {'a label, ' * (before - 1)}the number of symbols, and the symbols."
            raise ReadError(
                "the length is not that of the sequence", Place(str(path), number, 1, text), hint
            )
        label = row[0] if before == 2 and row[0] not in ("-1", "?") else None
        entries.append(Entry(number, as_text(row[before:]), label))
    return entries


def _fasta(path: Path, lines: Sequence[Line]) -> list[Entry]:
    """Letter case only marks repeats there, so it is dropped."""
    records: list[tuple[Line, list[str]]] = []
    for line in (line for line in lines if not line.text.startswith(";")):
        if line.text.startswith(">"):
            records.append((line, []))
        elif not records:
            raise ReadError("a record begins with >", Place(str(path), line.number, 1, line.text))
        else:
            records[-1][1].extend(line.text.upper().split())
    return [
        Entry(n, "".join(parts), name=(text[1:].split() or [""])[0]) for (n, text), parts in records
    ]


def _signed(path: Path, lines: Sequence[Line]) -> list[Entry] | None:
    """The signs may also come last, or stand right before the symbols."""
    for pattern in r"(?P<sign>[-+])[\s,;]*(?P<rest>.*)", r"(?P<rest>.*?)[\s,;]*+(?P<sign>[-+])":
        found = [*map(re.compile(pattern).fullmatch, (line.text for line in lines))]
        if sum(map(bool, found)) <= _MOSTLY * len(lines):
            continue
        if None in found:
            number, text = lines[found.index(None)]
            hint = "Other lines have + or - as a label. A comment begins with #."
            raise ReadError("this sequence has no label", Place(str(path), number, 1, text), hint)
        pairs = zip(lines, filter(None, found), strict=True)
        return [Entry(line.number, each["rest"], _SIGNS[each["sign"]]) for line, each in pairs]
    return None


def _in_two_fields(lines: Sequence[Line]) -> list[Entry] | None:
    """The label is on the side that has fewer values. A label alone is the empty sequence's."""
    for mark in "\t", ";", ",", None:
        rows = [[cell.strip() for cell in line.text.split(mark)] for line in lines]
        pairs = [row for row in rows if len(row) == 2]
        if max(map(len, rows)) != 2 or len(pairs) < _MOSTLY * len(rows):
            continue
        sides = [set(side) for side in zip(*pairs, strict=True)]
        at = min((0, 1), key=lambda n: (len(sides[n]), sum(map(len, sides[n]))))
        is_clear = mark == "\t" or 2 * len(sides[at]) < min(len(sides[1 - at]), 2 * _MOST_CLASSES)
        if is_clear and all(row[0] in sides[at] for row in rows if len(row) == 1):
            whole = (row if len(row) == 2 else [*row, ""][:: 1 - 2 * at] for row in rows)
            return [
                Entry(n, row[1 - at], row[at]) for (n, _), row in zip(lines, whole, strict=True)
            ]
    return None


def _tagged(line: Line) -> Entry:
    symbols, states = zip(*(token.rsplit("/", 1) for token in line.text.split()), strict=True)
    return Entry(line.number, as_text(symbols), states=as_text(states))


def _entries(path: Path) -> list[Entry]:
    if not (lines := _lines(read_text(path))):
        raise ReadError(f"{path} is empty")
    if path.suffix.lower() in FASTA or lines[0].text.startswith(">"):
        return _fasta(path, lines)
    if before := _counted_fields(lines):
        return _counted(path, lines, before)
    lines = lines[len(lines) > 1 and bool(_HEADER.fullmatch(lines[0].text)) :]
    if all(_TAGGED.fullmatch(line.text) and not line.text.startswith("/") for line in lines):
        return [*map(_tagged, lines)]
    entries = _signed(path, lines) or _in_two_fields(lines) or [Entry(*line) for line in lines]
    return [each._replace(sequence="") if each.sequence in _EMPTY else each for each in entries]


def load(paths: Sequence[Path]) -> TableTask:
    files = [*map(_entries, paths)]
    lines, sequences, labels, states, names = zip(*(e for file in files for e in file), strict=True)
    origins = np.repeat(np.arange(len(files), dtype=np.int32), [*map(len, files)])
    fields, target = [text_field(COLUMN, sequences, SEQUENCES)], None
    if any(names):
        fields.insert(0, text_field("id", names, ""))
    if any(states):
        fields.append(text_field(target := STATES, states))
    elif any(labels):
        places = {label: n for n, label in enumerate(Counter(label or "" for label in labels))}
        codes = np.array([places[label or ""] for label in labels])
        fields.append(words(target := "label", [*places], codes, any_case=True))
    warnings = []
    for path, file in zip(paths, files, strict=True):
        first = _lines(read_text(path, 20_000))
        if _counted_fields(first) and (said := int(first[0].text.split()[0])) != len(file):
            warnings.append(f"{path} announces {count(said, 'sequence')}, and has {len(file):,}.")
    table = Table.of(
        fields,
        len(lines),
        locate=lambda row: f"{printable(str(paths[int(origins[row])]))}:{lines[row]}",
    )
    return TableTask(table, target, origins=origins, files=[*map(str, paths)], warnings=warnings)
