"""Terms as text in a database, and unification of terms whose parts are known only there.

An atom is its own text. A list is `[a,b]` and a compound `f(a,b)`, where the commas inside a part
are written `%2C`, so that SQL can take one apart at its first comma.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from relearn.formats.sql import syntax
from relearn.formats.sql.syntax import FALSE, TRUE, Dialect, NoExactSql, string
from relearn.logic.terms import (
    CONS,
    NIL,
    Struct,
    Term,
    Var,
    is_ground,
    split_list,
    variables,
)
from relearn.logic.writer import write

_ALIAS = re.compile(r"\b(t\d+)\.")
_LONGEST = 200_000  # characters of one value, which repeats what it is made from


class Cell(NamedTuple):
    """An expression that gives a term's text, or with `is_number` its value.

    A numeral is text from a column that is known to hold only numbers.
    """

    sql: str
    is_number: bool = False
    is_numeral: bool = False
    items: str | None = None  # for a list, its text after the bracket, if that is shorter to say


Value: TypeAlias = Term | Cell


def encoded(term: Term) -> str:
    """Of a ground term."""
    if type(term) is not Struct:
        return term if isinstance(term, str) else write(term)
    items, end = split_list(term)
    parts = (encoded(part) for part in (items if end == NIL else term.args))
    inside = ",".join(part.replace("%", "%25").replace(",", "%2C") for part in parts)
    return f"[{inside}]" if end == NIL else f"{term.name}({inside})"


def is_list(text: str) -> str:
    return f"{text} LIKE '[%]'"


def appended(front: str, back: str) -> str:
    """Of two lists."""
    joined = f"substr({front}, 1, abs(length({front}) - 1)) || ',' || substr({back}, 2)"
    return f"CASE WHEN {front} = '[]' THEN {back} WHEN {back} = '[]' THEN {front} ELSE {joined} END"


def commas(text: str) -> str:
    return f"length({text}) - length(replace({text}, ',', ''))"


@dataclass(frozen=True)
class Branch:
    """One way for goals to succeed: rows of `tables` that pass `tests`, for each row of `outer`."""

    dialect: Dialect
    values: Mapping[Var, Value] = field(default_factory=dict)
    tables: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    outer: "Branch | None" = None
    recursions: int = 0  # how many of the tables are the one that is being defined

    def inner(self) -> "Branch":
        return Branch(self.dialect, self.values, outer=self)

    def joined(self, inner: "Branch") -> "Branch":
        tables, tests = self.tables + inner.tables, self.tests + inner.tests
        recursions = self.recursions + inner.recursions
        return Branch(self.dialect, inner.values, tables, tests, self.outer, recursions)

    def flattened(self) -> "Branch":
        return self.outer.flattened().joined(self) if self.outer else self

    def tested(self, *tests: str) -> "list[Branch]":
        """Itself with these tests, unless one is known to fail."""
        kept = tuple(test for test in tests if test != TRUE)
        return [] if FALSE in kept else [replace(self, tests=self.tests + kept)]

    def condition(self) -> str:
        """Tables that no test joins are asked about apart, which spares their product."""
        groups = {table.rpartition(" ")[2]: [table] for table in self.tables}
        tests: dict[str | None, list[str]] = {None: []}
        for test in self.tests:
            joined = [groups[alias] for alias in _ALIAS.findall(test) if alias in groups]
            merged = [table for table in self.tables if any(table in group for group in joined)]
            groups |= {table.rpartition(" ")[2]: merged for table in merged}
        for test in self.tests:
            first = next(
                (groups[alias][0] for alias in _ALIAS.findall(test) if alias in groups), None
            )
            tests.setdefault(first, []).append(test)
        parts = {group[0]: group for group in groups.values()}
        queries = (syntax.select([], group, tests.get(first, [])) for first, group in parts.items())
        return syntax.every([*tests[None], *(f"EXISTS {syntax.bracketed(q)}" for q in queries)])

    def select(self, columns: Sequence[str]) -> str:
        return syntax.select(columns, self.tables, self.tests)

    def value(self, term: Value) -> Value:
        while type(term) is Var and term in self.values:
            term = self.values[term]
        return term

    def free(self, *terms: Term) -> set[Var]:
        found, pending = set(), variables(*terms)
        for variable in pending:
            value = self.value(variable)
            if type(value) is Var:
                found.add(value)
            elif type(value) is Struct:
                pending += variables(value)
        return found

    def text(self, term: Value) -> str:
        value = self.value(term)
        if isinstance(value, Cell):
            if not value.is_number:
                return value.sql
            whole = syntax.as_text(f"CAST({value.sql} AS BIGINT)")
            fraction = syntax.as_text(value.sql)
            return f"CASE WHEN {value.sql} = round({value.sql}) THEN {whole} ELSE {fraction} END"
        if is_ground(value):
            self.dialect.constants.add(value)
            return string(encoded(value))
        if type(value) is not Struct:
            raise NoExactSql("a variable is needed before anything has bound it")
        if (value.name, len(value.args)) == (CONS, 2):
            first, rest = self._part(value.args[0]), self.text(value.args[1])
            longer = f"WHEN {is_list(rest)} THEN '[' || {first} || ',' || substr({rest}, 2)"
            alone = f"'[' || {first} || ']'"
            return (
                f"({alone})"
                if rest == "'[]'"
                else f"CASE WHEN {rest} = '[]' THEN {alone} {longer} END"
            )
        inside = " || ',' || ".join(map(self._part, value.args))
        return f"({string(value.name + '(')} || {inside} || ')')"

    def _part(self, term: Term) -> str:
        return f"replace(replace({self.text(term)}, '%', '%25'), ',', '%2C')"

    def number(self, term: Value) -> str:
        """NULL for what is not a number."""
        value = self.value(term)
        if isinstance(value, Cell) and value.is_numeral:
            return f"CAST({value.sql} AS DOUBLE PRECISION)"
        if isinstance(value, Cell) and not value.is_number:
            self.dialect.guessed.add("number")
            return syntax.as_number(value.sql)
        if isinstance(value, Cell):
            return value.sql
        if isinstance(value, int | float):
            return f"({syntax.number(value)})" if value < 0 else syntax.number(value)
        return "CAST(NULL AS DOUBLE PRECISION)"

    def unified(self, *pairs: tuple[Value, Value]) -> "list[Branch]":
        """Itself with each pair made equal, unless that is known to fail."""
        branch, pending = self, list(reversed(pairs))
        while pending:
            left, right = map(branch.value, pending.pop())
            if type(right) is Var or (isinstance(right, Cell) and type(left) is not Var):
                left, right = right, left
            if left is right:
                continue
            tests, parts = list[str](), list[tuple[Value, Value]]()
            if type(left) is Var:
                branch = branch._bound(left, right)
            elif isinstance(left, Cell):
                tests, parts = branch._matched(left, right)
            elif type(left) is Struct and type(right) is Struct:
                is_like = (left.name, len(left.args)) == (right.name, len(right.args))
                tests, parts = [FALSE] * (not is_like), [*zip(left.args, right.args, strict=False)]
            elif type(left) is not type(right) or left != right:
                return []
            if not (passed := branch.tested(*tests)):
                return []
            branch, pending = passed[0], pending + parts[::-1]
        return [branch]

    def _bound(self, variable: Var, value: Value) -> "Branch":
        if isinstance(value, Cell) and len(value.sql) > _LONGEST:
            raise NoExactSql("it takes terms apart too many times over")
        if type(value) is Struct and variable in self.free(value):
            raise NoExactSql("it makes a term that holds itself")
        return replace(self, values={**self.values, variable: value})

    def _matched(self, cell: Cell, other: Value) -> tuple[list[str], list[tuple[Value, Value]]]:
        """The tests for a cell to equal something, and the parts that then have to be equal."""
        if cell.is_numeral and isinstance(other, str | Struct):
            return [FALSE], []
        if cell.is_number or (isinstance(other, Cell) and other.is_number):
            return [f"{self.number(cell)} = {self.number(other)}"], []
        if type(other) is not Struct or other.ground:
            return [f"{cell.sql} = {self.text(other)}"], []
        text = cell.sql
        self.dialect.guessed.add("structure")
        if (other.name, len(other.args)) == (CONS, 2):
            first, rest = self._split(cell.items or f"substr({text}, 2)")
            parts = [first, Cell(f"('[' || {rest})", items=rest)]
            test = f"{cell.items} <> ']'" if cell.items else f"{text} LIKE '[_%]'"
            return [test], [*zip(other.args, parts, strict=True)]
        opening, parts = other.name + "(", []
        rest = f"substr({text}, {len(opening) + 1})"
        for _ in other.args:
            first, rest = self._split(rest)
            parts.append(first)
        tests = [
            f"substr({text}, 1, {len(opening)}) = {string(opening)}",
            f"{commas(text)} = {len(other.args) - 1 + opening.count(',')}",
        ]
        return tests, [*zip(other.args, parts, strict=True)]

    def _split(self, parts: str) -> tuple[Cell, str]:
        """`a,b]` gives a and `b]`, and that gives b and `]`."""
        comma = f"nullif({self.dialect.position(parts, string(','))}, 0)"
        first = f"substr({parts}, 1, abs(coalesce({comma}, length({parts})) - 1))"
        rest = f"substr({parts}, coalesce({comma} + 1, length({parts})))"
        return Cell(f"replace(replace({first}, '%2C', ','), '%25', '%')"), rest
