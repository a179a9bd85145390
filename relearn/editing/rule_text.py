"""Reads a rule on a table in the form in which it is printed."""

import re
from collections.abc import Iterator, Sequence
from math import inf, isnan, nextafter

from relearn.data.notation import read_as, read_number
from relearn.data.table import Column, positions_of
from relearn.errors import RelearnError, did_you_mean, printable, some_of
from relearn.models.conditions import GAP_MARK, Condition, merged

_FORM = "Write it as: if size > 2 and colour in {red, blue} then yes"
_OPERATOR = re.compile(r"\s+(?:not in|in|is)\s+|\s*(?:<=|>=|!=|==|=|<|>)\s*")


def read_rule(
    text: str, columns: Sequence[Column], classes: Sequence[str]
) -> tuple[tuple[Condition, ...], int]:
    """Names may hold any of the words and signs that divide a rule, so every division is tried."""
    text, failures = " ".join(filter(None, map(str.strip, text.split("\n")))), list[RelearnError]()
    body = text.removeprefix("if ")
    for word in re.finditer(r"\sthen(?=\s)", body):
        try:
            label = read_class(body[word.end() :], classes)
            conditions = merged(_conjunction(body[: word.start()].strip(), columns))
            for each in conditions:
                if each.takes_no_value and not each.gaps:
                    raise RelearnError(f"no value of {columns[each.column].name} fits this rule")
            return conditions, label
        except RelearnError as error:
            failures.append(error)
    raise failures[-1] if failures else RelearnError(f"{text} is not a rule", hint=_FORM)


def read_class(text: str, classes: Sequence[str]) -> int:
    """The counts that are printed after it may stay."""
    bare = re.sub(r"\s*\([\d,./]+\)$", "", text.strip())
    return _position(text.strip() if text.strip() in classes else bare, classes, "class")


def _position(text: str, names: Sequence[str], noun: str) -> int:
    shown = [*map(printable, names)]
    for spelling in (text, text.strip("'\"")):
        if (position := positions_of([spelling], shown)[0]) is not None:
            return position
    hint = did_you_mean(text, shown) or f"Choose from {some_of(shown, 20)}."
    raise RelearnError(f"{text} is not a known {noun}", hint=hint)


def _conjunction(text: str, columns: Sequence[Column]) -> list[Condition]:
    conditions, parts = [], [] if text == "true" else text.split(" and ")
    while parts:
        failures = []
        for size in range(1, len(parts) + 1):
            try:
                conditions.append(_condition(" and ".join(parts[:size]).strip(), columns))
            except RelearnError as error:
                failures.append(error)
            else:
                parts = parts[size:]
                break
        else:
            raise failures[0]
    return conditions


def _condition(text: str, columns: Sequence[Column]) -> Condition:
    failures = []
    for own in dict.fromkeys([text.removesuffix(GAP_MARK), text]):
        if found := _query(own, columns):
            return found
        # A sign within brackets is more likely part of a name.
        signs = [*_OPERATOR.finditer(own)]
        signs.sort(key=lambda s: own.count("(", 0, s.start()) > own.count(")", 0, s.start()))
        for sign in signs:
            try:
                found = _comparison(
                    own[: sign.start()], sign[0].strip(), own[sign.end() :], columns
                )
            except RelearnError as error:
                failures.append(error)
            else:
                is_count = columns[found.column].kind == "count"
                return found._replace(
                    gaps=found.gaps or own != text or (is_count and found.above < 0)
                )
    if failures:
        raise failures[0]
    if queries := [c.name for c in columns if c.kind == "truth"]:
        hint = did_you_mean(text, queries) or f"It has {some_of(queries, 3)}."
        raise RelearnError(f"{text} is not a condition that the model has kept", hint=hint)
    raise RelearnError(f"{text} is not a condition", hint=_FORM)


def _query(text: str, columns: Sequence[Column]) -> Condition | None:
    """A query that holds, or with `not (...)` one that does not."""
    for number, column in enumerate(columns):
        if column.kind in ("truth", "count"):
            for condition in Condition(number, above=0.5), Condition(number, up_to=0.5, gaps=True):
                if condition.text(columns) == text:
                    return condition
    return None


def _comparison(left: str, sign: str, right: str, columns: Sequence[Column]) -> Condition:
    names = [column.name for column in columns]
    if (
        sign in ("<", "<=")
        and positions_of([left], names)[0] is None
        and (upper := list(re.finditer(r"\s*<=?\s*", right)))
    ):
        name, last = right[: upper[-1].start()], upper[-1]
        low = _comparison(name, sign.replace("<", ">"), left, columns)
        return low.both(_comparison(name, last[0].strip(), right[last.end() :], columns))
    number = _position(left, names, "column")
    column = columns[number]
    every = frozenset(range(len(column.levels))) if column.kind == "category" else None
    if sign == "is" and right in ("missing", "known"):
        nothing = Condition(number, above=inf, gaps=True)
        nothing = nothing if every is None else Condition(number, levels=frozenset(), gaps=True)
        return nothing if right == "missing" else Condition(number, levels=every)
    if every is not None:
        if sign in ("in", "not in") and right.startswith("{") and right.endswith("}"):
            levels = frozenset(_levels(right[1:-1], column))
        elif sign in ("=", "==", "!=", "is"):
            levels = frozenset([_position(right, column.levels, f"value of {left}")])
        else:
            raise RelearnError(
                f"{left} is a category", hint="It takes =, !=, in {a, b} and not in {a, b}."
            )
        return Condition(number, levels=every - levels if sign in ("!=", "not in") else levels)
    value = read_as(column, right) if column.kind == "date" else read_number(right, ".")
    if value is None or isnan(value) or sign in ("!=", "in", "not in"):
        kind = "date, as 2024-12-31" if column.kind == "date" else "number"
        raise RelearnError(
            f"{left} {sign} {right} is not a condition", hint=f"Compare it with a {kind}."
        )
    below = nextafter(value, -inf)
    bounds = {">": (value, inf), ">=": (below, inf), "<=": (-inf, value), "<": (-inf, below)}
    return Condition(number, *bounds.get(sign, (below, value)))


def _levels(text: str, column: Column) -> Iterator[int]:
    """A value may have commas of its own, so the longest that is known is taken."""
    parts, known = text.split(","), {*map(printable, column.levels)}
    while parts:
        size = next(
            (n for n in range(len(parts), 1, -1) if ",".join(parts[:n]).strip() in known), 1
        )
        yield _position(",".join(parts[:size]).strip(), column.levels, f"value of {column.name}")
        parts = parts[size:]
