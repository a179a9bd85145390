"""Files with a sequence on each line: plain or labelled, tagged, Abbadingo, PAutomaC and FASTA."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from relearn.data.frames import text_field
from relearn.data.sequence_tables import COLUMN, STATES
from relearn.data.sequences import as_text
from relearn.data.spelling import words
from relearn.data.table import SEQUENCES, Table
from relearn.data.table_task import TableTask
from relearn.errors import ReadError, count, printable
from relearn.formats.sequence_labels import MOSTLY, Entry, Known, Line, labelled
from relearn.formats.suffixes import FASTA
from relearn.logic.source import read_text

_SIZES, _SIGNED = re.compile(r"\s*\d+\s+\d+\s*"), re.compile(r"[-+](?:[\s,;]+[^.]*)?")
_REMARK, _TAGGED = re.compile(r"\s+#\s*[^\W\d]{3}.*"), re.compile(r"\S+/[^\s/]+")
_LIST, _QUOTED = re.compile(r"\[([^][]*)]\.?"), re.compile(r"""(["'])((?:(?!\1).)*)\1""")
_EMPTY = "\N{GREEK SMALL LETTER EPSILON}", '""'


def _lines(path: Path, most: int = -1) -> list[Line]:
    """A line that begins with # is a comment, unless sequences have that as a symbol."""
    texts = enumerate(normalize("NFC", read_text(path, most)).split("\n"), 1)
    lines = [Line(str(path), n, _REMARK.sub("", text)) for n, text in texts if text.strip(" \t,;")]
    others = [line for line in lines if not line.text.lstrip().startswith("#")]
    if not any("#" in line.text for line in others):
        return others
    return [line for line in lines if not _REMARK.match(f" {line.text}")]


def looks_like_sequences(path: Path) -> bool:
    """Whether its lines give their lengths or have signs, and do not make a table."""
    if len(lines := _lines(path, 20_000)[:-1]) < 3:
        return False
    widths = {len(line.text.replace(",", " ").split()) for line in lines}
    if _counted_fields(lines):
        return widths != {2}
    return all(_SIGNED.fullmatch(x.text.strip()) for x in lines) and (
        len(widths) > 1 or widths == {2}
    )


def _counted_fields(lines: Sequence[Line]) -> int:
    """If most lines give their length, the fields before the symbols: 2, or 1 with no label."""
    rows = [line.text.split() for line in lines[1:200]]
    for before in (2, 1) if rows and _SIZES.fullmatch(lines[0].text) else ():
        fitting = [row for row in rows if row[before - 1 : before] == [str(len(row) - before)]]
        if len(fitting) > MOSTLY * len(rows) and max(map(len, fitting)) > 2:
            return before
    return 0


def _counted(line: Line, before: int) -> Entry:
    if (row := line.text.split())[before - 1 : before] != [str(len(row) - before)]:
        hint = f"A line is {'a label, ' * (before - 1)}the number of symbols, and the symbols."
        raise line.error("the length is not that of the sequence", hint)
    label = row[0] if before == 2 and row[0] not in ("-1", "?") else None
    return Entry(line, as_text(row[before:]), label)


def _fasta(lines: Sequence[Line]) -> list[Entry]:
    """Letter case only marks repeats there, so it is dropped."""
    records: list[tuple[Line, list[str]]] = []
    for line in (line for line in lines if not line.text.startswith(";")):
        if line.text.startswith(">"):
            records.append((line, []))
        elif not records:
            raise line.error("a record begins with >")
        else:
            records[-1][1].extend(line.text.upper().split())
    return [
        Entry(line, "".join(parts), name=(line.text[1:].split() or [""])[0])
        for line, parts in records
    ]


def _are_tagged(lines: Sequence[Line]) -> bool:
    """Paths such as /shop/cart are not, nor lines of one token such as 1/2."""
    tokens = [token for line in lines[:200] for token in line.text.split()]
    tagged = [t for t in tokens if _TAGGED.fullmatch(t) and not re.match(r"/\w|\w+://", t)]
    return len(tagged) > MOSTLY * len(tokens) and (
        len(tokens) > len(lines[:200]) or len(lines) == 1
    )


def _tagged(line: Line) -> Entry:
    if bare := [token for token in line.text.split() if not _TAGGED.fullmatch(token)]:
        raise line.error(f"{bare[0]} has no state", "The others are written as symbol/state.")
    symbols, states = zip(*(token.rsplit("/", 1) for token in line.text.split()), strict=True)
    return Entry(line, as_text(symbols), states=as_text(states))


def _unwrapped(texts: list[str]) -> list[str]:
    """If all are in quotes, or all are lists as Prolog and Python write them."""
    if all(map(_QUOTED.fullmatch, filter(None, texts))):
        return [text[1:-1] for text in texts]
    lists = [*map(_LIST.fullmatch, (text or "[]" for text in texts))]
    if None in lists or not any("," in text or len(text) == 3 for text in texts):
        return texts
    items = ([part.strip() for part in found[1].split(",")] for found in filter(None, lists))
    return [as_text([x[1:-1] if _QUOTED.fullmatch(x) else x for x in each if x]) for each in items]


def _entries(path: Path, known: Known | None, warnings: list[str]) -> list[Entry]:
    if not (lines := _lines(path)):
        raise ReadError(f"{path} is empty")
    if path.suffix.lower() in FASTA or (
        lines[0].text[0] == ">" and ">" not in "".join(x.text for x in lines[1:2])
    ):
        return _fasta(lines)
    if before := _counted_fields(lines):
        if (said := int(lines[0].text.split()[0])) != len(lines) - 1:
            warnings.append(
                f"{path} announces {count(said, 'sequence')}, and has {len(lines) - 1:,}."
            )
        return [_counted(line, before) for line in lines[1:]]
    if _are_tagged(lines) and not (known and lines[0].text.split()[0] in known.symbols):
        return [*map(_tagged, lines)]
    entries = labelled(lines, known)
    texts = _unwrapped(["" if each.sequence in _EMPTY else each.sequence for each in entries])
    return [each._replace(sequence=text) for each, text in zip(entries, texts, strict=True)]


def load(paths: Sequence[Path], known: Known | None) -> TableTask:
    warnings: list[str] = []
    files = [_entries(path, known, warnings) for path in paths]
    lines, sequences, labels, states, names = zip(*(e for file in files for e in file), strict=True)
    fields, target = [text_field(COLUMN, sequences, SEQUENCES)], None
    if any(names):
        fields.insert(0, text_field("id", names, ""))
    if any(states):
        fields.append(text_field(target := STATES, states))
    elif any(labels):
        texts, codes = np.unique([label or "" for label in labels], return_inverse=True)
        fields.append(words(target := "label", texts.tolist(), codes, any_case=True))
    table = Table.of(
        fields, len(lines), locate=lambda row: f"{printable(lines[row].file)}:{lines[row].number}"
    )
    origins = np.repeat(np.arange(len(files), dtype=np.int32), [*map(len, files)])
    return TableTask(table, target, origins=origins, files=[*map(str, paths)], warnings=warnings)
