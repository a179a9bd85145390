"""The `.names` and `.data` files of C4.5 and C5.0."""

import re
from pathlib import Path
from typing import NamedTuple

from relearn.data.frames import distinct_names
from relearn.data.table import Column, Kind, Table
from relearn.errors import Place, ReadError
from relearn.formats.cells import SEPARATOR, Declared, Rows, Sheet, checked
from relearn.logic.source import read_text

_COMMENT = re.compile(r"(?<!\\)\|.*")
# An entry ends at a full stop before a space, or else where a line declares another attribute.
_ENTRY = re.compile(r"(?s)\s*+((?:\\.|.)+?)(?:\.(?=\s|\Z)|\n(?=[^\n,]*:)|\s*\Z)")
_KINDS: dict[str, Kind] = {"continuous": "number", "date": "date", "timestamp": "date"}
_UNUSED = ("ignore", "label")


class Names(NamedTuple):
    attributes: list[Declared]
    target: str
    ignored: frozenset[str]


def read_names(path: Path) -> Names | None:
    """None for the prose that many archives keep in a file of this name."""
    text = _COMMENT.sub("", read_text(path))
    classes, attributes, ignored = list[str](), list[Declared](), set[str]()
    is_strict = re.search(r"(?im):\s*continuous\s*\.?\s*$", text)
    for entry in _ENTRY.finditer(text):
        name, *rest = re.split(r"(?<!\\):", entry[1], maxsplit=1)
        name, kind = _plain(name), _plain(rest[0]).lower() if rest else ""
        if not rest and not attributes:
            classes = _values(entry[1])
        elif rest and name.lower() in ("attributes excluded", "attributes included"):
            listed, every = set(_values(rest[0])), {each.column.name for each in attributes}
            ignored |= listed if name.lower().endswith("excluded") else every - listed
        elif not rest or kind.startswith("="):
            line = text.count("\n", 0, entry.start(1))
            place = Place(str(path), line + 1, 1, text.split("\n")[line])
            if not is_strict:
                return None
            hint = "It is a name, a colon, and a list of values or the word continuous."
            raise ReadError("cannot read this attribute", place, hint)
        elif kind in _KINDS:
            attributes.append(Declared(Column(name, _KINDS[kind])))
        elif kind in (*_UNUSED, "time") or re.fullmatch(r"discrete \d+", kind):
            attributes.append(Declared(Column(name, "category")))
            ignored |= {name} if kind in _UNUSED else set()
        else:
            values = _values(re.sub(r"(?i)^\s*\[ordered\]", "", rest[0]))
            attributes.append(Declared(Column(name, "category"), values))
    names = [each.column.name for each in attributes]
    if not classes or not names:
        if is_strict:
            raise ReadError(
                f"{path} does not begin with its classes", hint="List them, with a full stop."
            )
        return None
    target = classes[0] if len(classes) == 1 else "class" + "_" * ("class" in names)
    if target not in names:
        kind_of_target: Kind = "number" if classes == ["continuous"] else "category"
        target = "class" if len(classes) == 1 else target
        attributes.append(Declared(Column(target, kind_of_target), classes))
    distinct_names([each.column.name for each in attributes], f"{path}: ")
    return Names(attributes, target, frozenset(ignored - {target}))


def _plain(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", " ".join(text.split()))


def _values(text: str) -> list[str]:
    return [_plain(value) for value in re.split(r"(?<!\\),", text)]


def read(path: Path, names: Names) -> Sheet:
    text = read_text(path)
    text = _COMMENT.sub("", text) if "|" in text else text
    if text.endswith(".") or any(space in text and f".{space}" in text for space in "\n \t"):
        text = re.sub(r"(?m)(?<!\\)\.[ \t]*$", "", text)
    if "/" in text:
        text = re.sub(r"(?<![^\s,])N/A(?![^\s,])", "?", text)
    rows = Rows(str(path), text, delimiter=",")
    if "\\" in text:
        rows = Rows(str(path), re.sub(r"\\(.)|,", lambda m: m[1] or SEPARATOR, text))
    fields = [*map(Declared.read_cells, names.attributes, rows.columns(len(names.attributes)))]
    table = Table.of(fields, len(fields[0].cells), locate=rows.locate)
    return Sheet(checked(table), names.target, names.ignored)
