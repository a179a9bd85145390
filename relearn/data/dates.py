"""Dates that a database holds as digits: 931107, 19931107, or a count of days or seconds."""

import re
from math import nan

import numpy as np

from relearn.data.identifiers import is_named_as_key, words_of
from relearn.data.notation import FIRST_YEAR
from relearn.data.spelling import interpret
from relearn.data.table import Column, Field, cell_text
from relearn.engine.jit import Floats

YYMMDD, YYYYMMDD, SECONDS, MILLISECONDS = "YYMMDD", "YYYYMMDD", "seconds", "milliseconds"
SERIAL = "serial"  # a spreadsheet's days from the end of 1899
# Counts of time: how many make a day, their value in 1970, and the least and greatest to believe.
COUNTED = {
    SECONDS: (86_400, 0, 1e8, 5e9),
    MILLISECONDS: (86_400_000, 0, 1e11, 5e12),
    "microseconds": (86_400_000_000, 0, 1e14, 5e15),
    "julian": (1, 2_440_587.5, 2_400_000, 2_500_000),
    SERIAL: (1, 25_569, 25_569, 55_000),
}
CODED = YYMMDD, YYYYMMDD, *COUNTED
DAY = 86_400_000
NO_TIME = -1e300  # of an example that has none: it is before every row's

_CODE = re.compile(r"(\d{3,13})(?:\.0*)?(?:[ T](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?")
_WORDS = {"date", "day", "dt", "time", "timestamp", "datetime", "ts", "epoch", "at", "on", "when"}
_WORDS |= {"issued", "created", "updated", "cutoff", "datum", "fecha", "zeit", "zeitpunkt"}
_MOMENT = re.compile(
    r"(?i)^(?:19|20)\d\d(?:[-/. ]?[qw]?\d\d?\b|\d{10}\b)|\d[-/. ]\w+[-/. ]\d{2,4}\D+\d\d?[:.]\d\d"
    r"|^[a-z]{3,9}[-/. ](?:19|20)\d\d$|\d\d:\d\d.*(?:19|20)\d\d$|^\d\d?/\d\d?/\d{2,4}$"
    r"|^\d\d?\.? ?(?:de )?[^\W\d_]{3,10}\.?,? (?:de )?(?:19|20)\d\d\b|^(?:19|20)\d\d ?[年년]"
)
# Digits that end in a year, or that go on from a date to a time of day.
_DIGITS = re.compile(r"[0-3]?\d[0-3]\d(?:19|20)\d\d|(?:19|20)\d\d[01]\d[0-3]\d(?:\d\d){1,3}")
_SAMPLE, _GLANCE = 2000, 200
_SURE_DAYS, _SURE_MONTHS, _EVENT_SPAN = 12, 3, 5000


def recognised(field: Field, is_time: bool = False) -> Column:
    """Its column, as one of dates if the digits are that. `is_time` if the user has said so."""
    column = field.column
    words = words_of(column.name)
    is_named = is_time or bool(_WORDS.intersection(words)) or column.name.lower().endswith("date")
    if column.kind == "date" or (is_named_as_key(column.name) and not is_named):
        return column
    values = np.unique(field.cells[:: 1 + len(field.cells) // _SAMPLE])
    sample = Field(column, values[np.isfinite(values)])
    if column.levels and not field.doubt and len(sample.cells):  # text that was declared a category
        texts = [column.levels[int(n)] for n in sample.cells[:_GLANCE]]
        if (read := interpret(column.name, texts, np.arange(len(texts))).column).kind == "date":
            return read
    if not len(sample.cells) or (column.levels and not column.levels[int(values[0])][:1].isdigit()):
        return column
    numbers = _numbers(sample)[0]
    is_event = len(words) == 1 and words[0].endswith("ed")  # as placed or shipped
    for style in CODED if is_named or is_event else CODED[:2]:
        days = decoded(sample, style)
        # Without its zeros a date in 2000 is any small number.
        valid = np.isfinite(days) & (numbers > 10_000)
        if is_named:
            is_dates = valid.mean() > (0.9 if style == SERIAL else 0.5)
        elif style in COUNTED:
            is_dates = valid.all() and np.ptp(days) < _EVENT_SPAN
        else:
            months = len(np.unique(numbers // 100))
            is_dates = valid.all() and len(valid) >= _SURE_DAYS and months >= _SURE_MONTHS
        if is_dates:
            return Column(column.name, "date", style=style)
    return column


def may_be_time(field: Field) -> bool:
    """Whether a column that is not read as dates looks as if it told when its rows came to be."""
    column, cells, doubt, _ = field
    words, known = words_of(column.name), cells[np.isfinite(cells)][:_GLANCE]
    if (doubt and doubt.of_dates) or not len(known):
        return bool(doubt and doubt.of_dates)
    texts = [cell_text(column, cell) for cell in np.unique(known)[:20]]
    if len(texts) >= _SURE_DAYS and all(map(_DIGITS.fullmatch, texts)):
        return not is_named_as_key(column.name)
    if column.kind == "category":
        return 2 * sum(bool(_MOMENT.search(text)) for text in texts) > len(texts)
    is_year = words[0] in ("year", "yr") and bool(1900 < np.median(known) < 2100)
    return is_year or (bool(_WORDS.intersection(words[-1:])) and bool(np.median(known) > 1e5))


def decoded(field: Field, style: str) -> Floats:
    """In days from 1970. What is no date, such as 0 or 999999, is missing."""
    numbers, fractions = _numbers(field)
    if style in COUNTED:
        a_day, origin, least, most = COUNTED[style]
        return np.where((numbers >= least) & (numbers < most), (numbers - origin) / a_day, nan)
    digits = np.where((numbers >= 0) & (numbers < 1e8) & (np.floor(numbers) == numbers), numbers, 0)
    rest, day = np.divmod(digits.astype(np.int32), 100)
    year, month = np.divmod(rest, 100)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    if style == YYMMDD:
        valid &= year < 100
        year += np.where(year >= FIRST_YEAR, 1900, 2000).astype(np.int32)
    valid &= (year >= 1800) & (year < 2200)
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]").astype("datetime64[D]")
    return np.where(valid, first.astype(float) + day - 1 + fractions, nan)


def _numbers(field: Field) -> tuple[Floats, Floats | float]:
    """The digits, and any time of day that follows them."""
    column, cells, *_ = field
    if column.kind != "category":
        return cells, 0.0
    used, places = np.unique(np.fmax(cells, -1).astype(np.int64), return_inverse=True)
    found = (_CODE.fullmatch(column.levels[n]) if n >= 0 else None for n in used.tolist())
    parts = np.array([m.groups("0") if m else [nan] * 4 for m in found], float).reshape(-1, 4)
    return parts[places, 0], (parts[:, 1:] @ [3600, 60, 1] / 86_400)[places]


def ticks(cells: Floats, column: Column) -> Floats:
    """Times that compare exactly: whole milliseconds for dates."""
    if column.kind != "date":
        return cells
    scaled = cells * DAY
    return np.rint(scaled, scaled)
