"""The cells of a row as a model reads them, and the conditions that it puts on them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from math import inf, nextafter
from unicodedata import normalize

from relearn.data.dates import DAY
from relearn.data.matching import NO_AND_YES, meanings
from relearn.data.notation import ADORNED
from relearn.data.table import Column, number_text
from relearn.formats.sql import moments, syntax
from relearn.formats.sql.syntax import Dialect, string
from relearn.models.conditions import Condition

_TRUTH = {1.0: "true", 0.0: "false"}
_SPACES = " \t\N{NO-BREAK SPACE}"
_MARK = "\N{SYMBOL FOR SPACE}"
_TEXT_TYPES = "('text', 'varchar', 'character varying')"
_LINE_LEVELS = 4
_Levels = Sequence[tuple[str, str]]


def read(stored: str, column: Column, dialect: Dialect) -> str:
    """NULL for a gap. As in `predict`, a category may be spelt in another way, or be new."""
    if column.kind == "date":
        return f"{moments.ticks(stored, column, dialect)} / {DAY}"
    if column.kind != "category":
        return _number(stored, column.style, dialect)
    text, exact, loose = _spelt(stored, column)
    return _looked_up(text, exact, _looked_up(_folded(text, column), loose, "NULL"))


def is_among(stored: str, column: Column, levels: Collection[str]) -> str:
    text, *lists = _spelt(stored, column)
    chosen = ([spelt for spelt, level in pairs if level in levels] for pairs in lists)
    keys = zip((text, _folded(text, column)), chosen, strict=True)
    return syntax.either(_is_listed(key, listed) for key, listed in keys if listed)


def _folded(text: str, column: Column) -> str:
    """In lower case; and if a level has several words, with one space between words."""
    if any(len(level.split()) > 1 for level in column.levels):
        changes = [(space, " ") for space in _SPACES[1:]]
        for old, new in *changes, (" ", f" {_MARK}"), (f"{_MARK} ", ""), (_MARK, ""):
            text = f"replace({text}, {string(old)}, {string(new)})"
    return f"lower({text})"


def _is_listed(key: str, listed: Sequence[str]) -> str:
    return f"{key} = {listed[0]}" if len(listed) == 1 else f"{key} IN ({', '.join(listed)})"


def _spelt(stored: str, column: Column) -> tuple[str, _Levels, _Levels]:
    """The cell's text; and the level of each spelling, as it stands or in lower case."""
    margins = _SPACES + '"' * (ADORNED in column.style)
    text = f"trim({syntax.as_text(stored)}, {string(margins)})"
    own = meanings(column.levels)
    spellings = [
        (spelt, level)
        for level, meaning in zip(column.levels, own, strict=True)
        for spelt in _spellings(level, meaning, is_truth=set(own) == {0.0, 1.0})
    ]
    spellings = [*dict.fromkeys((_spaced(s), level) for s, level in spellings)]
    uses = Counter(folded for folded, _ in {(s.casefold(), level) for s, level in spellings})
    exact = [
        (string(text.strip()), text) for text in column.levels if uses[_spaced(text).casefold()] > 1
    ]
    loose = [
        (string(s) if s.isascii() and s == s.lower() else f"lower({string(s)})", level)
        for s, level in spellings
        if uses[s.casefold()] == 1
    ]
    return text, exact, loose


def _spaced(text: str) -> str:
    """As `_folded` leaves its spaces."""
    return re.sub(f"[{_SPACES}]+", " ", text.strip())


def _number(stored: str, style: str, dialect: Dialect) -> str:
    """Text is read as that of the training data was."""
    if "," not in style and ADORNED not in style:
        return syntax.as_number(stored)
    bare = syntax.as_text(stored)
    for mark in ("." if "," in style else ",") + "$€£¥%'\" \N{NO-BREAK SPACE}":
        bare = f"replace({bare}, {string(mark)}, '')"
    bare = f"replace(replace({bare}, ',', '.'), '\N{MINUS SIGN}', '-')"
    signed = (
        "CASE WHEN bare LIKE '%-' OR bare LIKE '(%)' THEN '-' || trim(bare, '(-)') ELSE bare END"
    )
    number = syntax.as_number("signed")
    read = (
        f"SELECT {number} FROM (SELECT {signed} AS signed FROM (SELECT {bare} AS bare) AS b) AS s"
    )
    plain = syntax.is_number(stored)
    if "," in style:  # 1.234 is a thousand and more only as text
        plain += f" AND CAST({dialect.type_of(stored)} AS TEXT) NOT IN {_TEXT_TYPES}"
    return f"CASE WHEN {plain} THEN CAST({stored} AS DOUBLE PRECISION) ELSE ({read}) END"


def _spellings(level: str, meaning: str | float, is_truth: bool) -> Iterator[str]:
    """A database may hold `true` as 1, 1 as 1.0, and 09:00 as 09:00:00."""
    yield (text := level.strip())
    if isinstance(meaning, str):
        yield from sorted({meaning, normalize("NFD", meaning)} - {text.lower()})
        if not text.isascii():  # which SQLite does not fold
            yield from sorted({text.lower(), text.upper(), text.capitalize(), text.title()})
    else:
        others = {number_text(meaning), repr(meaning), _TRUTH.get(meaning, text.lower())}
        others |= {pair[int(meaning)] for pair in NO_AND_YES if is_truth}
        yield from sorted(others - {text.lower()})


def _looked_up(key: str, pairs: _Levels, otherwise: str) -> str:
    if not pairs:
        return otherwise
    cases = [f"WHEN {spelt} THEN {string(level)}" for spelt, level in pairs]
    cases += [f"ELSE {otherwise}"] * (otherwise != "NULL")
    lines = "\n".join(
        " ".join(cases[n : n + _LINE_LEVELS]) for n in range(0, len(cases), _LINE_LEVELS)
    )
    return f"CASE {key}\n{syntax.indented(lines)}\nEND"


def tested(cell: str, condition: Condition, levels: Sequence[str]) -> str:
    """`levels` are the texts that the cell has for a category's levels."""
    if condition.takes_no_value:
        return f"{cell} IS NULL" if condition.gaps else syntax.FALSE
    if condition.levels is not None:
        test = _is_listed(cell, [string(levels[n]) for n in sorted(condition.levels)])
    else:
        bounds = [
            _bound(cell, ">", ">=", condition.above),
            _bound(cell, "<=", "<", condition.up_to),
        ]
        test = " AND ".join(filter(None, bounds)) or f"{cell} IS NOT NULL"
    return f"({test} OR {cell} IS NULL)" if condition.gaps else test


def _bound(cell: str, sign: str, next_sign: str, value: float) -> str:
    """In terms of the next number up, if that is shorter."""
    if abs(value) == inf:
        return ""
    if len(repr(following := nextafter(value, inf))) + 2 < len(repr(value)):
        sign, value = next_sign, following
    return f"{cell} {sign} {syntax.number(value)}"
