"""Tells the label on each line of a file from its sequence."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from relearn.errors import Place, ReadError

MOSTLY = 0.8
_SIGNS = {"+": "1", "-": "0", "+1": "1", "-1": "0"}
_USUAL = re.compile(r"(?i)[-+]1?|[01]|yes|no|true|false|(accept|reject|pos|neg)[a-z]*")
_HEADING = re.compile(r"(?i)(label|class|target|seq|sequence|string|text|word|input)s?")
_SET_OFF = r"(?P<sign>[-+]1?)(?:[\s,;]+(?P<rest>.*))?", r"(?:(?P<rest>.*?)[\s,;]++)?(?P<sign>[-+])"
_ATTACHED = r"(?P<sign>[-+])(?P<rest>[^-+\s]*)", r"(?P<rest>[^-+\s]*)(?P<sign>[-+])"
_MOST_CLASSES = 100


class Line(NamedTuple):
    file: str
    number: int
    text: str

    def error(self, message: str, hint: str | None = None) -> ReadError:
        return ReadError(message, Place(self.file, self.number, 1, self.text), hint)


class Entry(NamedTuple):
    line: Line
    sequence: str
    label: str | None = None
    states: str | None = None
    name: str | None = None


class Known(NamedTuple):
    """What the model knows that the file is for."""

    classes: Collection[str]
    symbols: Collection[str]


def labelled(lines: Sequence[Line], known: Known | None) -> list[Entry]:
    """Without any header."""
    first = re.split(r"[\s,;]+", lines[0].text.strip())
    if len(lines) > 1 and len(first) <= 2 and all(map(_HEADING.fullmatch, first)):
        lines = lines[1:]
    found = _in_two(lines, "\t", known) or _signed(lines, known)
    for mark in ";", ",", None:
        found = found or _in_two(lines, mark, known)
    return found or [Entry(line, line.text.strip()) for line in lines]


def _signed(lines: Sequence[Line], known: Known | None) -> list[Entry] | None:
    texts = [line.text.strip() for line in lines]
    if set("".join(texts)) <= set("+-,; \t") or (
        known and "+" in known.symbols and not known.classes
    ):
        return None
    for pattern in *_SET_OFF, *_ATTACHED:
        found = [*map(re.compile(pattern).fullmatch, texts)]
        signs = {each["sign"] for each in found if each}
        if signs == {"-1"} or (pattern in _ATTACHED and len(signs) < 2 and not known):
            continue
        if None in found and sum(map(bool, found)) >= MOSTLY * len(lines) and pattern in _SET_OFF:
            hint = "Other lines have + or - as a label. A comment begins with #."
            raise lines[found.index(None)].error("this sequence has no label", hint)
        if None not in found:
            pairs = zip(lines, filter(None, found), strict=True)
            return [Entry(line, each["rest"] or "", _SIGNS[each["sign"]]) for line, each in pairs]
    return None


def _in_two(lines: Sequence[Line], mark: str | None, known: Known | None) -> list[Entry] | None:
    """A label alone is the empty sequence's."""
    rows = [[cell.strip() for cell in line.text.split(mark)] for line in lines]
    rows = [row[:2] if not any(row[2:]) else row for row in rows]
    pairs = [row for row in rows if len(row) == 2]
    if max(map(len, rows)) != 2 or 2 * len(pairs) < len(rows):
        return None
    sides = [set(side) for side in zip(*pairs[len(pairs) > 4 :], strict=True)]
    if (at := _label_side(sides, mark in ("\t", ";"), known)) is None:
        return None
    entries = []
    for line, row in zip(lines, rows, strict=True):
        if len(row) == 1 and row[0] not in sides[at] and not _USUAL.fullmatch(row[0]):
            raise line.error("this sequence has no label", "Other lines have one.")
        label, sequence = (row[at], row[1 - at]) if len(row) == 2 else (row[0], "")
        entries.append(
            Entry(
                line, sequence, _SIGNS.get(label, label) if sides[at] <= {*_SIGNS, "1"} else label
            )
        )
    # A header has a label of its own, and letters that no sequence has.
    first, *others = entries
    if len(others) > 4 and first.label not in {each.label for each in others}:
        letters = set("".join(each.sequence for each in others))
        if not set(first.sequence) <= letters or _HEADING.fullmatch(first.label or ""):
            return others
    return entries


def _label_side(sides: list[set[str]], is_sure: bool, known: Known | None) -> int | None:
    """`is_sure` says that the mark between them is not one that divides symbols."""
    classes = {name.casefold() for name in known.classes} if known else set()
    for at in sorted((0, 1), key=lambda n: len(sides[n])):
        own, other = {text for text in sides[at] if text}, sides[1 - at]
        are_classes = all(_SIGNS.get(text, text).casefold() in classes for text in own)
        if own and (are_classes or (not known and all(map(_USUAL.fullmatch, own)))):
            # Unless both sides are symbols of the one alphabet, as in `0 1`.
            are_symbols = (own | other) <= {*known.symbols} if known else own & other
            if (
                is_sure
                or not are_symbols
                or (not known and max(map(len, other)) > max(map(len, own)))
            ):
                return at
    at = int(len(sides[1]) < len(sides[0]))
    is_few = 2 < 2 * len(sides[at]) < min(len(sides[1 - at]), 2 * _MOST_CLASSES)
    return at if is_sure or (is_few and not known) else None
