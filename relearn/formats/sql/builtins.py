"""The built-in predicates that SQL can say."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TypeAlias

from relearn.engine import procedures
from relearn.formats.sql import syntax, terms
from relearn.formats.sql.syntax import FALSE, TRUE, NoExactSql
from relearn.formats.sql.terms import Branch, Cell
from relearn.logic.clauses import Clause, to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import (
    CONS,
    NIL,
    Predicate,
    Struct,
    Term,
    Var,
    compound,
    is_ground,
    predicate_of,
)

# Gives None where the library's definition in Prolog has to be used.
Builtin: TypeAlias = Callable[..., list[Branch] | None]

_COMPARISONS = {"<": "<", ">": ">", "=<": "<=", ">=": ">=", "=:=": "=", "=\\=": "<>"}
_WHOLE = "CASE WHEN {0} = round({0}) THEN CAST({0} AS BIGINT) END"
_A, _B = _WHOLE.format("{0}"), f"nullif({_WHOLE.format('{1}')}, 0)"
_FUNCTIONS = {
    ("+", 2): "({0} + {1})",
    ("-", 2): "({0} - {1})",
    ("*", 2): "({0} * {1})",
    ("/", 2): "(CAST({0} AS DOUBLE PRECISION) / nullif({1}, 0))",
    ("-", 1): "(- {0})",
    ("+", 1): "{0}",
    ("abs", 1): "abs({0})",
    ("float", 1): "CAST({0} AS DOUBLE PRECISION)",
    ("min", 2): "CASE WHEN {0} <= {1} THEN {0} WHEN {0} > {1} THEN {1} END",
    ("max", 2): "CASE WHEN {0} >= {1} THEN {0} WHEN {0} < {1} THEN {1} END",
    ("rem", 2): f"({_A} % {_B})",
    ("mod", 2): f"(({_A} % {_B} + {_B}) % {_B})",
    ("//", 2): f"(({_A} - {_A} % {_B}) / {_B})",
}


def evaluated(branch: Branch, term: Term) -> str:
    """NULL where Prolog would raise an error."""
    value = branch.value(term)
    if type(value) is Var:
        raise NoExactSql("it does arithmetic on a variable before anything has bound it")
    if type(value) is not Struct:
        if isinstance(value, str) and re.fullmatch("pi|e|inf|infinite|nan|epsilon", value):
            raise NoExactSql(f"it does arithmetic with {value}")
        return branch.number(value)
    if (pattern := _FUNCTIONS.get(predicate_of(value))) is None:
        raise NoExactSql(f"it does arithmetic with {predicate_of(value)}")
    parts = [evaluated(branch, part) for part in value.args]
    if is_ground(value):  # a database would work in decimals, or in 32 bits
        parts[0] = f"CAST({parts[0]} AS DOUBLE PRECISION)"
    return pattern.format(*parts)


def _compare(operator: str, branch: Branch, left: Term, right: Term) -> list[Branch]:
    return branch.tested(f"{evaluated(branch, left)} {operator} {evaluated(branch, right)}")


def _is(branch: Branch, result: Term, expression: Term) -> list[Branch]:
    value = evaluated(branch, expression)
    known = branch.tested(f"{value} IS NOT NULL") if branch.free(result) else [branch]
    return known[0].unified((result, Cell(value, True)))


def _constrained(branch: Branch, left: Term, right: Term) -> list[Branch]:
    if branch.free(right):
        left, right = right, left
    return _is(branch, left, right) if branch.free(left) else _compare("=", branch, left, right)


def _succ(branch: Branch, before: Term, after: Term) -> list[Branch]:
    if branch.free(before):
        found = _is(branch, before, compound("-", after, 1))
    else:
        found = _is(branch, after, compound("+", before, 1))
    return [
        last for each in found for last in each.tested(f"{_WHOLE.format(each.number(before))} >= 0")
    ]


def _between(branch: Branch, low: Term, high: Term, value: Term) -> list[Branch]:
    number = _WHOLE.format(evaluated(branch, value))
    return branch.tested(f"{number} BETWEEN {evaluated(branch, low)} AND {evaluated(branch, high)}")


def _differ(branch: Branch, left: Term, right: Term) -> list[Branch]:
    same = branch.inner().unified((left, right))
    return branch.tested(syntax.negated(syntax.either(each.condition() for each in same)))


def _when_bound(test: Builtin, branch: Branch, left: Term, right: Term) -> list[Branch] | None:
    if branch.free(left, right):
        raise NoExactSql("it compares terms before anything has bound their variables")
    return test(branch, left, right)


def _unify(branch: Branch, left: Term, right: Term) -> list[Branch]:
    return branch.unified((left, right))


def _kind(kinds: Sequence[str], branch: Branch, term: Term) -> list[Branch]:
    """Whether a term is of one of these kinds."""
    value = branch.value(term)
    if not isinstance(value, Cell):
        kind = {Var: "var", int: "integer", float: "float", str: "atom", Struct: "compound"}
        return branch.tested(TRUE if kind.get(type(value), "string") in kinds else FALSE)
    text, number = syntax.as_text(branch.text(value)), branch.number(value)
    is_compound = f"({text} LIKE '[_%]' OR {text} LIKE '_%(_%)')"
    is_whole = f"ltrim({text}, '-0123456789') = ''"
    is_number = TRUE if value.is_numeral else f"{number} IS NOT NULL"
    tests = {
        "number": is_number,
        "integer": syntax.every([is_number, is_whole]),
        "float": syntax.every([is_number, f"NOT {is_whole}"]),
        "compound": is_compound,
        "atom": f"{number} IS NULL AND NOT {is_compound}",
    }
    if {"integer", "float", "atom", "compound"}.issubset(kinds):
        return [branch]
    if not value.is_numeral and not value.is_number and {"atom", "compound"} & {*kinds}:
        branch.dialect.guessed.add("structure")
    if {"integer", "float"}.issubset(kinds):
        kinds = ["number", *(kind for kind in kinds if kind not in ("integer", "float"))]
    return branch.tested(syntax.either(tests[kind] for kind in kinds if kind in tests))


def _as_lists(branch: Branch, *texts: str) -> list[Branch]:
    branch.dialect.guessed.add("structure")
    return branch.tested(*map(terms.is_list, texts))


def _is_list(branch: Branch, term: Term) -> list[Branch]:
    value = branch.value(term)
    while type(value) is Struct and predicate_of(value) == (CONS, 2):
        value = branch.value(value.args[1])
    if isinstance(value, Cell) and not value.is_number:
        return _as_lists(branch, value.sql)
    return [branch] if value == NIL else []


def _append(branch: Branch, front: Term, back: Term, whole: Term) -> list[Branch] | None:
    if branch.free(front, back):
        return None
    first, second = branch.text(front), branch.text(back)
    lists = _as_lists(branch, first, second)[0]
    return lists.unified((whole, Cell(terms.appended(first, second))))


def _length(branch: Branch, items: Term, size: Term) -> list[Branch]:
    text = branch.text(items)
    counted = f"CASE WHEN {text} = '[]' THEN 0 ELSE {terms.commas(text)} + 1 END"
    return _as_lists(branch, text)[0].unified((size, Cell(counted, True)))


def _first_code(branch: Branch, word: Term, code: Term, rest: Term) -> list[Branch]:
    text = branch.text(word)
    first = Cell(f"{branch.dialect.choose('unicode', 'ascii')}({text})", True)
    return branch.tested(f"{text} <> ''")[0].unified(
        (code, first), (rest, Cell(f"substr({text}, 2)"))
    )


@cache
def library() -> dict[Predicate, list[Clause]]:
    """The engine's, and those of its built-ins that can be said in terms of the ones here."""
    found = dict(procedures.library())
    for clause in map(to_clause, map(read_term, _DEFINED)):
        found[clause.predicate] = [*found.get(clause.predicate, ()), clause]
    return found


_DEFINED = [
    "name(Word, Codes) :- '$codes'(Word, Codes)",
    "atom_codes(Word, Codes) :- '$codes'(Word, Codes)",
    "'$codes'('', [])",
    "'$codes'(Word, [Code|Codes]) :- '$first_code'(Word, Code, Rest), '$codes'(Rest, Codes)",
]
_KINDS = {
    "var": "var",
    "nonvar": "integer float atom string compound",
    "number": "integer float",
    "atomic": "integer float atom string",
    "callable": "atom compound",
    **{kind: kind for kind in ("integer", "float", "atom", "compound")},
}
BUILTINS: dict[Predicate, Builtin] = {
    Predicate("true", 0): lambda branch: [branch],
    Predicate("fail", 0): lambda _: [],
    Predicate("false", 0): lambda _: [],
    Predicate("=", 2): _unify,
    Predicate("\\=", 2): _differ,
    Predicate("==", 2): partial(_when_bound, _unify),
    Predicate("\\==", 2): partial(_when_bound, _differ),
    Predicate("dif", 2): partial(_when_bound, _differ),
    Predicate("is", 2): _is,
    Predicate("#=", 2): _constrained,
    Predicate("succ", 2): _succ,
    Predicate("between", 3): _between,
    Predicate("ground", 1): lambda branch, term: [] if branch.free(term) else [branch],
    Predicate("is_list", 1): _is_list,
    Predicate("append", 3): _append,
    Predicate("length", 2): _length,
    Predicate("$first_code", 3): _first_code,
    **{Predicate(name, 2): partial(_compare, sign) for name, sign in _COMPARISONS.items()},
    **{Predicate(name, 1): partial(_kind, kinds.split()) for name, kinds in _KINDS.items()},
}
