"""Dates as whole milliseconds from 1970, which compare exactly."""

from relearn.data import dates
from relearn.data.notation import FIRST_YEAR, ZONED
from relearn.data.table import Column
from relearn.formats.sql import syntax
from relearn.formats.sql.syntax import Dialect


def ticks(stored: str, column: Column, dialect: Dialect) -> str:
    if column.style in dates.COUNTED:
        a_day, origin, least, most = dates.COUNTED[column.style]
        given = f"(SELECT {syntax.as_number(stored)} AS n) AS given"
        moment = f"round((n - {origin}) * {syntax.number(dates.DAY / a_day)})"
        return f"(SELECT {moment} FROM {given} WHERE n >= {least:g} AND n < {most:g})"
    if column.style in dates.CODED:
        return _of_digits(stored, column.style, dialect)
    found = _of_moment(stored, dialect, column.style == ZONED)
    if dialect.name != "sqlite":
        return found
    # SQLite knows zones only as +02:00, and takes what it cannot read for a gap.
    hours = f"substr({stored}, 1, length({stored}) - 2) || ':' || substr({stored}, -2)"
    others = f"{stored} || ':00'", hours, f"replace({stored}, ' UTC', '')"
    readings = [found, *(_of_moment(other, dialect) for other in others if column.style)]
    failure = f"json_extract('{{}}', 'not an ISO date: ' || {stored})"  # how a query can fail
    return f"coalesce({', '.join(readings)}, CASE WHEN {stored} GLOB '*[1-9]*' THEN {failure} END)"


def _of_moment(moment: str, dialect: Dialect, is_zoned: bool = False) -> str:
    typed = f"CAST({moment} AS {'TIMESTAMPTZ' if is_zoned else 'TIMESTAMP'})"
    return dialect.choose(
        f"round((julianday({moment}) - 2440587.5) * {dates.DAY})",
        f"round(CAST(EXTRACT(EPOCH FROM {typed}) AS DOUBLE PRECISION) * 1000)",
    )


def _of_digits(stored: str, style: str, dialect: Dialect) -> str:
    text = f"replace({syntax.as_text(stored)}, 'T', ' ') || ' '"
    space = dialect.position("text", "' '")
    halves = (
        f"{syntax.as_number(f'substr(text, 1, {space} - 1)')} AS n, substr(text, {space}) AS hour"
    )
    century = f"CASE WHEN n >= {FIRST_YEAR}0000 THEN 19000000 ELSE 20000000 END"
    whole, span = (
        (f"n + {century}", "0 AND 999999")
        if style == dates.YYMMDD
        else ("n", "18000000 AND 21999999")
    )
    first = _of_moment(
        "trim(substr(ymd, 1, 4) || '-' || substr(ymd, 5, 2) || '-01' || hour)", dialect
    )
    is_valid = "substr(ymd, 5, 2) BETWEEN '01' AND '12' AND substr(ymd, 7) BETWEEN '01' AND '31'"
    value = f"{first} + (CAST(substr(ymd, 7) AS BIGINT) - 1) * {dates.DAY}"
    digits, query = syntax.as_text(f"CAST({whole} AS BIGINT)"), f"SELECT {text} AS text"
    for columns in (
        halves,
        f"CASE WHEN n BETWEEN {span} THEN {digits} END AS ymd, hour",
        f"CASE WHEN {is_valid} THEN {value} END",
    ):
        query = syntax.select([columns], [f"{syntax.bracketed(query)} AS parts"])
    return syntax.bracketed(query)
