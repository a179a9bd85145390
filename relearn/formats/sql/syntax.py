"""Pieces of SQL. All but those of a `Dialect` read the same in the three databases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from textwrap import indent
from typing import Literal

from relearn.data.table import number_text
from relearn.errors import RelearnError, SettingError, did_you_mean, printable
from relearn.logic.terms import Term

TRUE, FALSE = "TRUE", "FALSE"
DIALECTS = {"sqlite": "SQLite", "duckdb": "DuckDB", "postgres": "PostgreSQL"}
_LONGEST_NAME = 56  # bytes, with room for a number: PostgreSQL cuts a name at 63
_SAFE_DIGITS = 15
_LINE_WIDTH = 80


class NoExactSql(RelearnError):
    def __init__(self, reason: str, hint: str = "Export it as Prolog.") -> None:
        super().__init__(f"the model has no exact form in SQL: {reason}", hint=hint)


def name(text: str) -> str:
    return _quoted(text, '"')


def string(text: str) -> str:
    return _quoted(text, "'")


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise NoExactSql(f"{printable(text)} holds a null character")
    return mark + text.replace(mark, mark * 2) + mark


def number(value: float) -> str:
    """DuckDB reads a long fraction as a decimal and then rounds it, unless it has an exponent."""
    text = number_text(float(value))
    return f"{text}e0" if len(text) > _SAFE_DIGITS and "e" not in text else text


def comment(text: str) -> str:
    return f"-- {printable(text)}"


def as_text(value: str) -> str:
    return f"CAST({value} AS TEXT)"


def is_number(value: str) -> str:
    """Whether it is a finite number, stored as one or as text."""
    text = f"ltrim({as_text(value)}, ' +-.')"
    exponent = f"lower(trim({text}, ' .0123456789')) IN ('', 'e', 'e+', 'e-')"
    return f"substr({text}, 1, 1) BETWEEN '0' AND '9' AND {exponent}"


def as_number(value: str) -> str:
    return f"CASE WHEN {is_number(value)} THEN CAST({value} AS DOUBLE PRECISION) END"


def rounded(value: str, decimals: int | None) -> str:
    """PostgreSQL rounds a float only to a whole number."""
    if decimals is None:
        return value
    scale = f"1e{decimals}"
    return f"round({value} * {scale}) / {scale}"


def every(tests: Iterable[str]) -> str:
    kept = [test for test in dict.fromkeys(tests) if test != TRUE]
    return FALSE if FALSE in kept else _joined(kept, "AND") or TRUE


def either(tests: Iterable[str]) -> str:
    kept = [test for test in dict.fromkeys(tests) if test != FALSE]
    if TRUE in kept or len(kept) < 2:
        return TRUE if TRUE in kept else next(iter(kept), FALSE)
    return bracketed(_joined(kept, "OR"))


def negated(test: str) -> str:
    """As in Prolog, what is not known to be true is false."""
    return {TRUE: FALSE, FALSE: TRUE}.get(test) or f"({test}) IS NOT TRUE"


def _joined(parts: Sequence[str], word: str) -> str:
    line = f" {word} ".join(parts)
    if len(line) <= _LINE_WIDTH or len(parts) < 2:
        return line
    return parts[0] + "\n" + indented("\n".join(f"{word} {part}" for part in parts[1:]))


def bracketed(text: str) -> str:
    return f"({text})" if len(text) <= _LINE_WIDTH else f"(\n{indented(text)}\n)"


def indented(text: str) -> str:
    """A line that begins inside quotes is part of a name or a value, and stays as it is."""
    mark = ""

    def is_outside(line: str) -> bool:
        nonlocal mark
        was_outside = not mark
        if not (was_outside and line.lstrip().startswith("--")):
            for quote in (character for character in line if character in "'\""):
                mark = "" if mark == quote else mark or quote
        return was_outside

    return indent(text, "  ", is_outside)


def select(columns: Sequence[str], tables: Sequence[str], tests: Sequence[str] = ()) -> str:
    parts = [f"SELECT {', '.join(columns) or '1'}"]
    parts += [f"FROM {', '.join(tables)}"] if tables else []
    parts += [f"WHERE {test}"] if (test := every(tests)) != TRUE else []
    return (" " if sum(map(len, parts)) <= _LINE_WIDTH else "\n").join(parts)


class Names:
    """Hands out names that differ from each other in any letter case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self.taken = {text.casefold() for text in taken}

    def new(self, wish: str) -> str:
        stem = wish.encode()[:_LONGEST_NAME].decode(errors="ignore") or "_"
        text, serial = stem, 1
        while text.casefold() in self.taken:
            serial += 1
            text = f"{stem}_{serial}"
        self.taken.add(text.casefold())
        return text


@dataclass
class Dialect:
    """`matters` once anything has been written that not all the databases read.

    It also notes the `constants` that were written, and what was `guessed` from a term's text.
    """

    name: str
    matters: bool = False
    constants: set[Term] = field(default_factory=set)
    guessed: set[Literal["number", "structure"]] = field(default_factory=set)

    def __post_init__(self) -> None:
        if self.name not in DIALECTS:
            hint = did_you_mean(self.name, DIALECTS) or f"Choose from {', '.join(DIALECTS)}."
            raise SettingError(f"there is no dialect of SQL called {self.name}", hint=hint)

    def choose(self, sqlite: str, others: str) -> str:
        self.matters = True
        return sqlite if self.name == "sqlite" else others

    def type_of(self, value: str) -> str:
        return f"{self.choose('typeof', 'pg_typeof')}({value})"

    def position(self, text: str, part: str) -> str:
        return f"{self.choose('instr', 'strpos')}({text}, {part})"

    def recursion(self, table: str, start: Sequence[str], steps: Sequence[str]) -> str:
        """Each step reads `table` once. Only SQLite lets several of them name it directly."""
        first, step = "\nUNION\n".join(start), "\nUNION\n".join(steps)
        if len(steps) > 1:
            shared = f"WITH {table} AS (SELECT * FROM {table})\n{step}"
            step = self.choose(step, bracketed(shared))
        return f"{first}\nUNION\n{step}" if steps else first

    def __str__(self) -> str:
        *some, last = [DIALECTS[self.name]] if self.matters else DIALECTS.values()
        return f"{', '.join(some)} and {last}" if some else last
