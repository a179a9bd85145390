"""The ways in which people write one number, date or gap."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, lru_cache
from math import nan
from typing import Any, NamedTuple
from unicodedata import normalize

from relearn.data.table import Column

GAPS = frozenset(["", "?", "na", "n/a", "#n/a", "nan", "null", "<na>", "nat", "\\n"])
GAP_PATTERN = "(?i)^(" + "|".join(map(re.escape, sorted(GAPS))) + ")$"
# Among numbers or dates these are gaps too. Among words they may be values.
_DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
_ZERO_DATES = "0000-00-00", "0000-00-00 00:00:00"
WEAK_GAPS = GAPS.union(
    _DASHES, [".", "none", "nil", "missing", "n.a.", "#div/0!", "#value!"], _ZERO_DATES
)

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
# Two digits are of the 1900s from this year on, as in POSIX. Just below it, either is likely.
FIRST_YEAR, _DOUBTED_YEAR = 69, 40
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
    return days(_parser().parse(text, default=datetime(1970, 1, 1), dayfirst=day_first))


@cache
def _parser() -> Any:
    from dateutil.parser import parser, parserinfo

    class Centuries(parserinfo):  # type: ignore[misc]
        """dateutil's own go by today's date."""

        def convertyear(self, year: int, century_specified: bool = False) -> int:
            is_whole = century_specified or year >= 100
            return year if is_whole else year + (1900 if year >= FIRST_YEAR else 2000)

    return parser(Centuries())


def days(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86_400


def read_as(column: Column, text: str) -> float | None:
    """A cell of a column of numbers or dates. NaN for a gap, and None if it cannot be read."""
    text = text.strip()
    if text.lower() in WEAK_GAPS:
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


class Clash(NamedTuple):
    """The position of a text that cannot be read with the rest of its column, and why."""

    text: int
    complaint: str
    hint: str


def date_orders(texts: Sequence[str]) -> tuple[dict[str, int], Clash | None]:
    """For each order of day and month that some date must have, the first such; or "" for none."""
    shown: dict[str, int] = {}
    for n, text in enumerate(texts):
        if text[4:5] == "-" and text[:4].isdigit():  # ISO
            continue
        if not (found := _DATE.fullmatch(text)):
            continue
        year = re.search(r"(?<![\d:])\d\d$", found["day"])
        if year and not found["day"][:4].isdigit() and _DOUBTED_YEAR <= int(year[0]) < FIRST_YEAR:
            hint = "Write the years with four digits, or leave the column out with --ignore."
            return shown, Clash(n, "whose century is unclear", hint)
        if found["first"]:
            leading, trailing = int(found["first"]) > 12, int(found["second"]) > 12
            shown.setdefault(
                "" if leading == trailing else DAY_FIRST if leading else MONTH_FIRST, n
            )
    if DAY_FIRST not in shown or MONTH_FIRST not in shown:
        return shown, None
    early, late = sorted([shown[DAY_FIRST], shown[MONTH_FIRST]])
    complaint = f"whose day and month are not in the order of {texts[early]}"
    return shown, Clash(late, complaint, "Write all the dates as year-month-day.")


def clashing_units(texts: Sequence[str], values: Sequence[float]) -> Clash | None:
    """Numbers in two currencies; or percentages beside shares, as 75% and 0.75."""
    shown: dict[str, int] = {}
    for n, (text, value) in enumerate(zip(texts, values, strict=False)):
        if (sign := re.search("[$€£¥%]", text)) or 0 < abs(value) < 1:
            shown.setdefault(sign[0] if sign else "", n)
    if PER_CENT not in shown:
        shown.pop("", None)
    if len(shown) < 2:
        return None
    early, late, *_ = shown.values()
    return Clash(late, f"whose unit is not that of {texts[early]}", "Write all in one unit.")
