"""Decides what a column of text holds, from all of its distinct values, and reads them."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import compress
from math import nan
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from relearn.data.notation import (
    ADORNED,
    DAY_FIRST,
    GAPS,
    MONTH_FIRST,
    PER_CENT,
    SPELT,
    WEAK_GAPS,
    Clash,
    clashing_units,
    date_orders,
    read_date,
    read_number,
)
from relearn.data.table import Column, Doubt, Field, folded
from relearn.engine.jit import Floats, Longs

_MOSTLY = 0.9
_PROSE = 50  # characters, which no number or date has
_LONGEST_LABEL = 200
# A float would lose the zeros of 007, and the last digits of a long serial number.
CODE = r"0\d+|\d{16,}"
_FEW_TEXTS = 1000
# Short words that are no codes, whose letter case means nothing.
_ANSWERS = re.compile("[ynjtfmw]|yes|no|non|ja|nein|nee|s[iíì]|oui|da|ok")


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
    longest = 5 if "" in texts else 2  # where gaps are left empty, there is less doubt
    coded = len(texts) > 2 and all(2 <= len(t) <= longest and t.isupper() for t in texts if t)
    return [
        None if len(t) < _PROSE and t.lower() in GAPS and not (coded and t == "NA") else t
        for t in texts
    ]


def words(name: str, texts: Sequence[str], codes: Longs, any_case: bool = False) -> Field:
    """As `categories`, with the usual spellings of a gap. `any_case` makes `Yes` and `yes` one."""
    kept = gaps_among(texts)
    return categories(name, _respelt(kept, codes) if any_case else kept, codes)


def _respelt(texts: list[str | None], codes: Longs) -> list[str | None]:
    """Each in the commonest of its spellings."""
    keys = [text and (folded(text) if len(text) < _LONGEST_LABEL else text) for text in texts]
    if len(set(keys)) == len(set(texts)):
        return texts
    counts: Counter[str | None] = Counter()
    for text, rows in zip(texts, np.bincount(codes + 1)[1:].tolist(), strict=False):
        counts[text] += rows
    key_of = dict(zip(texts, keys, strict=True))
    spellings = {key_of[text]: text for text, _ in counts.most_common()[::-1]}
    are_answers = all(map(_ANSWERS.fullmatch, filter(None, keys)))

    def usual(text: str) -> str | None:
        """Case is all that tells genotypes, or the letters of an alphabet, apart."""
        common = spellings.get(key_of[text], text)
        is_code = len(text) <= 2 and not are_answers and text.lower() != "no"
        return text if is_code and 4 * counts[text] > counts[common] else common

    return [text and usual(text) for text in texts]


def decimal_mark(texts: Sequence[str]) -> str | None:
    """The mark that these numbers must have, if only one reads them all."""
    known = [text for text in texts if text.lower() not in WEAK_GAPS]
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

    def doubtful(self, clash: Clash, of_dates: bool = False, is_firm: bool = False) -> Field:
        doubt = doubt_of(self.name, self.texts, self.codes, clash)
        doubt = doubt._replace(of_dates=of_dates, is_firm=is_firm)
        return words(self.name, self.texts, self.codes)._replace(doubt=doubt)


def doubt_of(name: str, texts: Sequence[str], codes: Longs, clash: Clash) -> Doubt:
    message = f"{name} holds {texts[clash.text]}, {clash.complaint}"
    return Doubt(int(np.argmax(codes == clash.text)), message, clash.hint)


class _Reading(NamedTuple):
    """Each text's value in one style, and the texts that have none."""

    values: Floats
    failed: list[int]


def _interpreted(
    name: str, texts: Sequence[str], codes: Longs, point: str | None, any_case: bool
) -> Field:
    if sum(len(text) > _PROSE for text in texts[:: 1 + len(texts) // 20]) > 5:
        return words(name, texts, codes, any_case and len(texts) <= _FEW_TEXTS)
    known = [n for n, text in enumerate(texts) if text.lower() not in WEAK_GAPS]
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
            Clash(marked or 0, "whose mark could set off decimals or thousands", hint)
        ), []
    is_plain = all(re.fullmatch(rf"[-+]?[\d{mark}]+(?:[eE][-+]?\d+)?", texts[n]) for n in known)
    if not is_plain and (clash := clashing_units(texts, readings[mark].values.tolist())):
        return cells.doubtful(clash, is_firm=True), []
    style = mark * (marked is not None)
    style += "" if is_plain else PER_CENT * any("%" in text for text in texts) + ADORNED
    return Field(Column(name, style=style), readings[mark].values[codes]), []


def _as_dates(cells: _Cells) -> tuple[Field | None, list[int]]:
    """Or else the fewest texts that stand in the way."""
    name, texts, codes, known = cells
    shown, clash = date_orders(texts)
    orders = [DAY_FIRST, MONTH_FIRST] if shown or clash else [""]
    readings = {order: cells.read(read_date, order) for order in orders}
    unread = set(readings[orders[0]].failed).intersection(readings[orders[-1]].failed)
    if clash and 2 * len(unread) < len(known):
        return cells.doubtful(clash, of_dates=True, is_firm=True), []
    if not (fitting := [order for order in orders if not readings[order].failed]):
        return None, min((each.failed for each in readings.values()), key=len)
    values = readings[fitting[0]].values
    if len(fitting) == 2 and not all("." in texts[n][:3] for n in known):  # 1.2.2020 is February
        differing = np.flatnonzero(abs(values - readings[MONTH_FIRST].values) > 0)
        if len(differing):
            complaint = "in which the day or the month could come first"
            hint = "Write the dates as year-month-day, or leave the column out with --ignore."
            return cells.doubtful(Clash(differing[0], complaint, hint), of_dates=True), []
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
    return cells.doubtful(Clash(failed[0], complaint, hint), of_dates=noun == "dates")
