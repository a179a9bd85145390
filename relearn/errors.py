"""Errors that name a place and a remedy, and the small pieces that messages are made of."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

EXCERPT_WIDTH = 100


def printable(text: str) -> str:
    """The text with anything that a terminal would act on replaced, one character for one."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "?" for c in text)


def without_passwords(text: str) -> str:
    """Of any URL in it, even one whose two slashes a path has made one."""
    text = re.sub(r"(\b[a-z][\w+]+:/+[^\s:/@]*:).*@", r"\1***@", text)
    return re.sub(r"(?i)([?&;](?:password|passwd|pwd|token|secret)=)[^\s&]+", r"\1***", text)


@dataclass(frozen=True)
class Place:
    """A position in a file. Lines and columns count from 1; `text` is the line, less `skipped`."""

    file: str
    line: int
    column: int
    text: str
    skipped: int = 0  # characters at its start

    def __str__(self) -> str:
        return f"{printable(self.file)}:{self.line}:{self.column}"

    def excerpt(self) -> str:
        column = self.column - self.skipped
        start = max(0, column - EXCERPT_WIDTH * 2 // 3)
        shown = printable(self.text[start : start + EXCERPT_WIDTH]).rstrip()
        return f"    {shown}\n    {' ' * (column - 1 - start)}^"


class RelearnError(Exception):
    """Bad input, or a run that cannot go on."""

    def __init__(self, message: str, at: Place | None = None, hint: str | None = None) -> None:
        self.message = without_passwords(message)
        self.at = at
        self.hint = hint and without_passwords(hint)
        super().__init__(self.message)

    def __reduce__(self) -> tuple[object, ...]:
        """Whatever the arguments of a subclass, so that any can come back from a worker."""
        return _blank, (type(self), self.message), vars(self)

    def __str__(self) -> str:
        lines = [f"{self.at}: {self.message}", self.at.excerpt()] if self.at else [self.message]
        return "\n".join([*lines, f"  {self.hint}"] if self.hint else lines)


def _blank(kind: type[RelearnError], message: str) -> RelearnError:
    return kind.__new__(kind, message)


class ReadError(RelearnError):
    """Text that is not what its format allows."""


class ReadErrors(ReadError):
    """Every error met while reading, so that one run shows them all."""

    def __init__(self, errors: Sequence[RelearnError]) -> None:
        super().__init__(errors[0].message, errors[0].at, errors[0].hint)
        self.errors = list(errors)

    def __str__(self) -> str:
        return "\n".join(map(str, self.errors))


class BiasError(RelearnError):
    """A declaration about the form of rules that is malformed or cannot be honoured."""


class DataError(RelearnError, ValueError):
    """A table, labels or weights that cannot be used as they are."""


class SettingError(RelearnError, ValueError):
    """An unknown learner, an unknown setting or a value outside its range."""


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = get_close_matches(name.lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[matches[0]]}?" if matches else None


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 rule`, `2,000 rules`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some_of(names: Sequence[str], most: int = 8) -> str:
    """`a, b and 3 more`."""
    text = ", ".join(names[:most])
    return text if len(names) <= most else f"{text} and {len(names) - most:,} more"


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{c:{'>' if n else '<'}{w}}" for n, (c, w) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]
