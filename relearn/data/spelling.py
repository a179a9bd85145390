"""Decides what a column of text holds, from all of its distinct values, and reads them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress
from math import nan
from operator import ne
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from relearn.data.table import Column, Doubt, Field, folded
from relearn.engine.jit import Floats, Longs

GAPS = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n"])
GAP_PATTERN = "(?i)^(" + "|".join(map(re.escape, sorted(GAPS))) + ")$"
# Among numbers or dates these are gaps too. Among words they may be values.
_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
_ZERO_DATES = "0000-00-00", "0000-00-00 00:00:00"
_WEAK_GAPS = GAPS.union(
    _DASHES, [".", "none", "nil", "missing", "n.a.", "#div/0!", "#value!"], _ZERO_DATES
)
_MOSTLY = 0.9

_SPACES = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_UNIT = re.compile(rf"[$€£¥%][{_SPACES}]?|[{_SPACES}](?=[$€£¥%])")
_GROUP_MARKS = f"{_SPACES}'\N{RIGHT SINGLE QUOTATION MARK}"
_NUMBERS = {
    point: re.compile(
        rf"[-+]?(?:(?:(?:[1-9]\d{{0,2}}(?:[{other}{_GROUP_MARKS}]\d{{3}})+|\d+)(?:[{point}]\d*)?"
        rf"|[{point}]\d+)(?:e[-+]?\d+)?|inf|infinity)",
        re.IGNORECASE | re.ASCII,
    )
    for point, other in (".,", ",.")
}
_TO_PYTHON = {
    point: str.maketrans(point, ".", other + _GROUP_MARKS) for point, other in (".,", ",.")
}
_PROSE = 50  # characters, which no number or date has
_LONGEST_LABEL = 200
# A float would lose the zeros of 007, and the last digits of a long serial number.
CODE = r"0\d+|\d{16,}"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<day>\d{4}[-/.]\d\d?[-/.]\d\d?"
    r"|(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?:\d{4}|\d\d)"
    rf"|{_DAY}\.?[- /]?{_MONTH},?[- /]?(?:\d{{4}}|\d\d)|{_MONTH} {_DAY},? \d{{4}})"
    r"(?:(?:T|,? )(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?"
    r"(?: ?(?:z|utc|gmt|[-+]\d\d(?::?\d\d)?))?))?",
    re.IGNORECASE | re.ASCII,
)
DAY_FIRST, MONTH_FIRST = "day first", "month first"
# The styles of dates with a time zone, and of any others that are not in ISO.
ZONED, SPELT = "zoned", "spelt"
ADORNED = "$"  # ends the style of text such as $50, 1,200, 5% or "quoted"
PER_CENT = "%"  # comes before it, if some have that sign


def read_number(text: str, point: str) -> float | None:
    """`point` is the decimal mark. Signs of currency, per cent and thousands are dropped."""
    text = _UNIT.sub("", text).replace("\N{MINUS SIGN}", "-")
    text = text if text.isascii() else normalize("NFKC", text)
    if text.endswith("-"):
        text = f"-{text[:-1]}"
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    return float(text.translate(_TO_PYTHON[point])) if _NUMBERS[point].fullmatch(text) else None


def read_date(text: str, order: str) -> float | None:
    """In days from 1970. A time with no zone is taken as UTC."""
    if not (found := _DATE.fullmatch(text)):
        return None
    leading, trailing = found["first"], found["second"]
    if leading and int(trailing if order == DAY_FIRST else leading) > 12:
        return None
    with suppress(ValueError):
        return days(datetime.fromisoformat(text))
    try:
        day = _days_of(found["day"], bool(leading) and order == DAY_FIRST)
        return day + _days_of(found["time"], False) if found["time"] else day
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=1 << 17)
def _days_of(text: str, day_first: bool) -> float:
    from dateutil.parser import parse

    return days(parse(text, default=datetime(1970, 1, 1), dayfirst=day_first))


def days(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def read_as(column: Column, text: str) -> float | None:
    """A cell of a column of numbers or dates. NaN for a gap, and None if it cannot be read."""
    text = text.strip()
    if text.lower() in _WEAK_GAPS:
        return nan
    if column.kind == "date":
        day_first, month_first = read_date(text, DAY_FIRST), read_date(text, MONTH_FIRST)
        if None in (day_first, month_first) or day_first == month_first:
            return month_first if day_first is None else day_first
        return {DAY_FIRST: day_first, MONTH_FIRST: month_first}.get(column.style)
    point = "," if "," in column.style else "."
    number = read_number(text, point)
    return read_number(text, ".,".replace(point, "")) if number is None else number


def is_value(text: str) -> bool:
    """Whether it is a number, a date or a gap."""
    kinds = Column(""), Column("", "date", style=DAY_FIRST)
    return any(read_as(kind, text) is not None for kind in kinds)


def categories(name: str, texts: Sequence[str | None], codes: Longs) -> Field:
    """Row r holds `texts[codes[r]]`. It is missing if that is None, or if its code is -1."""
    used = np.flatnonzero(np.bincount(codes + 1, minlength=len(texts) + 1)[1:])
    used = used[[texts[n] is not None for n in used.tolist()]] if None in texts else used
    present: list[Any] = [*map(texts.__getitem__, used.tolist())]
    order = sorted(range(len(present)), key=present.__getitem__)
    ranked = [*map(present.__getitem__, order)]
    is_new = [*map(ne, ranked, [None, *ranked])]
    levels, own = compress(ranked, is_new), np.full(len(texts) + 1, nan)
    own[used[order]] = np.cumsum(is_new) - 1
    cells = own[codes]
    return Field(Column(name, "category", tuple(levels)), cells)


def gaps_among(texts: Sequence[str]) -> list[str | None]:
    """None for each gap. NA is a country, a region or a code, if its fellows look like that."""
    coded = len(texts) > 2 and all(len(t) == 2 and t.isupper() for t in texts if t)
    return [
        None if len(t) < _PROSE and t.lower() in GAPS and not (coded and t) else t for t in texts
    ]


def words(name: str, texts: Sequence[str], codes: Longs, any_case: bool = False) -> Field:
    """As `categories`, with the usual spellings of a gap. `any_case` makes `Yes` and `yes` one."""
    kept = gaps_among(texts)
    if any_case:
        counts: Counter[str | None] = Counter()
        for text, rows in zip(kept, np.bincount(codes + 1)[1:].tolist(), strict=False):
            counts[text] += rows
        ranked = counts.most_common()[::-1]
        spellings = {
            folded(text): text for text, _ in ranked if text and len(text) < _LONGEST_LABEL
        }

        def usual(text: str) -> str:
            """Case is all that tells genotypes, or the letters of an alphabet, apart."""
            common = spellings.get(folded(text), text) if len(text) < _LONGEST_LABEL else text
            is_code = len(text) <= 2 and text.lower() != "no" and 4 * counts[text] > counts[common]
            return text if is_code else common

        kept = [text and usual(text) for text in kept]
    return categories(name, kept, codes)


def decimal_mark(texts: Sequence[str]) -> str | None:
    """The mark that these numbers must have, if only one reads them all."""
    known = [text for text in texts if text.lower() not in _WEAK_GAPS]
    fits = [point for point in ".," if all(read_number(t, point) is not None for t in known)]
    return fits[0] if len(fits) == 1 else None


def interpret(
    name: str, texts: Sequence[str], codes: Longs, point: str | None = ".", any_case: bool = False
) -> Field:
    """Numbers, dates or categories. `point` is the decimal mark of the file, if that is known."""
    is_quoted = False
    if all(len(text) > 1 and text[0] == text[-1] == '"' for text in texts if text):
        texts, is_quoted = [text[1:-1].strip() for text in texts], any(texts)
    column, cells, doubt, _ = _interpreted(name, texts, codes, point, any_case)
    if is_quoted and column.kind != "date":  # the file was saved twice over
        column = column._replace(style=column.style.removesuffix(ADORNED) + ADORNED)
    return Field(column, cells, doubt, lambda: (texts, codes))


class _Cells(NamedTuple):
    """Row r holds `texts[codes[r]]`. The texts at the positions `known` are no gaps."""

    name: str
    texts: Sequence[str]
    codes: Longs
    known: list[int]

    def read(self, parse: Callable[[str, str], float | None], style: str) -> "_Reading":
        _, texts, _, known = self
        values = np.full(len(texts) + 1, nan)
        if all(parse(texts[n], style) is None for n in known[:: 1 + len(known) // 20]):
            return _Reading(values, known)
        values[known] = np.array([parse(texts[n], style) for n in known], float)
        return _Reading(values, [n for n in known if values[n] != values[n]])

    def doubtful(self, text: int, complaint: str, hint: str, of_dates: bool = False) -> Field:
        message = f"{self.name} holds {self.texts[text]}, {complaint}"
        doubt = Doubt(int(np.argmax(self.codes == text)), message, hint, of_dates)
        return words(self.name, self.texts, self.codes)._replace(doubt=doubt)


class _Reading(NamedTuple):
    """Each text's value in one style, and the texts that have none."""

    values: Floats
    failed: list[int]


def _interpreted(
    name: str, texts: Sequence[str], codes: Longs, point: str | None, any_case: bool
) -> Field:
    if sum(len(text) > _PROSE for text in texts[:: 1 + len(texts) // 20]) > 5:
        return words(name, texts, codes, any_case)
    known = [n for n, text in enumerate(texts) if text.lower() not in _WEAK_GAPS]
    if not known and all(text.lower() in GAPS for text in texts):
        return Field(Column(name), np.full(len(codes), nan))
    if not known or any(re.fullmatch(CODE, texts[n]) for n in known):
        return words(name, texts, codes, any_case)
    cells = _Cells(name, texts, codes, known)
    numbers, failed_numbers = _as_numbers(cells, point)
    if numbers:
        return numbers
    dates, failed_dates = _as_dates(cells)
    return (
        dates
        or _as_spoilt(cells, failed_numbers, "numbers")
        or _as_spoilt(cells, failed_dates, "dates")
        or words(name, texts, codes, any_case)
    )


def _as_numbers(cells: _Cells, point: str | None) -> tuple[Field | None, list[int]]:
    """Or else the fewest texts that stand in the way."""
    name, texts, codes, known = cells
    marked = next((n for n in known if "," in texts[n] or "." in texts[n]), None)
    marks = (point or ".") if marked is None else ".,"
    readings = {mark: cells.read(read_number, mark) for mark in marks}
    if not (fitting := [mark for mark in marks if not readings[mark].failed]):
        return None, min((each.failed for each in readings.values()), key=len)
    if not (mark := fitting[0] if len(fitting) == 1 else point):
        hint = "Save the file without marks between thousands, or with more or fewer decimals."
        return cells.doubtful(
            marked or 0, "whose mark could set off decimals or thousands", hint
        ), []
    is_plain = all(re.fullmatch(rf"[-+]?[\d{mark}]+(?:[eE][-+]?\d+)?", texts[n]) for n in known)
    style = mark * (marked is not None)
    style += "" if is_plain else PER_CENT * any("%" in text for text in texts) + ADORNED
    return Field(Column(name, style=style), readings[mark].values[codes]), []


def _as_dates(cells: _Cells) -> tuple[Field | None, list[int]]:
    """Or else the fewest texts that stand in the way."""
    name, texts, codes, known = cells
    slashed = any((found := _DATE.fullmatch(texts[n])) and found["first"] for n in known)
    orders = [DAY_FIRST, MONTH_FIRST] if slashed else [""]
    readings = {order: cells.read(read_date, order) for order in orders}
    if not (fitting := [order for order in orders if not readings[order].failed]):
        return None, min((each.failed for each in readings.values()), key=len)
    values = readings[fitting[0]].values
    if len(fitting) == 2 and not all("." in texts[n][:3] for n in known):  # 1.2.2020 is February
        differing = np.flatnonzero(abs(values - readings[MONTH_FIRST].values) > 0)
        if len(differing):
            complaint = "in which the day or the month could come first"
            hint = "Write the dates as year-month-day, or leave the column out with --ignore."
            return cells.doubtful(differing[0], complaint, hint, True), []
    return Field(Column(name, "date", style=fitting[0] or SPELT), values[codes]), []


def _as_spoilt(cells: _Cells, failed: list[int], noun: str) -> Field | None:
    """If all but a few of the rows, or of the texts, are of that kind."""
    _, _, codes, known = cells
    if len(known) - len(failed) < 4:
        return None
    rows = np.isin(codes, failed).sum() / np.isin(codes, known).sum()
    if min(rows, len(failed) / len(known)) > 1 - _MOSTLY:
        return None
    complaint = f"which does not read like its other {noun}"
    hint = "Correct it or leave it empty; or name the column with --category or --ignore."
    return cells.doubtful(failed[0], complaint, hint, noun == "dates")
