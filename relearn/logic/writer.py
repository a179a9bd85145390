"""Writes terms as text that reads back as the same terms."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import count

from relearn.logic.operators import Operators
from relearn.logic.terms import (
    CONS,
    NIL,
    String,
    Struct,
    Term,
    Var,
    deref,
    occurrences,
    refuse_oversized,
    split_list,
    variables,
)

_STANDARD = Operators()
_SYMBOLS = "-+*/\\^<>=~:.?@#&$"
_BARE = re.compile(r"[a-z][a-zA-Z0-9_]*|(?!/\*|\.$)[-+*/\\^<>=~:.?@#&$]+|\[\]|\{\}|!|;")
_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t"}
_SPACED_FROM = 700  # operators this loose read better with a space on each side
_LINE_WIDTH = 96
_MANY_PIECES = 50_000

# Text to emit, or a term with the highest priority that it may have without brackets.
_Piece = str | tuple[Term, int]


def write(
    term: Term,
    names: Mapping[Var, str] | None = None,
    priority: int = 1200,
    operators: Operators = _STANDARD,
) -> str:
    """As `writeq/1`. Variables that `names` leaves out keep the name that they were read with."""
    return _written(term, {**_own_names(term), **(names or {})}, priority, operators)


def _written(term: Term, names: Mapping[Var, str], priority: int, operators: Operators) -> str:
    text: list[str] = []
    pending: list[_Piece] = [(term, priority)]
    pieces = 0
    while pending:
        piece = pending.pop()
        if (pieces := pieces + 1) == _MANY_PIECES:
            refuse_oversized(term)
        if isinstance(piece, tuple):
            pending += reversed(_pieces(deref(piece[0]), piece[1], names, operators))
        elif piece:
            if text and _would_merge(text[-1][-1], piece[0]):
                text.append(" ")
            text.append(piece)
    return "".join(text)


def clause_names(head: Term, body: Sequence[Term]) -> dict[Var, str]:
    """Letters in order, and `_` for each variable that occurs once."""
    fresh = letters()
    uses = Counter(occurrences(head, *body))
    return {variable: next(fresh) if n > 1 else "_" for variable, n in uses.items()}


def write_clause(head: Term, body: Sequence[Term]) -> str:
    names = clause_names(head, body)
    first, *goals = (_written(term, names, 999, _STANDARD) for term in (head, *body))
    clause = f"{first} :- {', '.join(goals)}" if goals else first
    if goals and len(clause) > _LINE_WIDTH:
        clause = f"{first} :-\n    " + ",\n    ".join(goals)
    return clause + (" ." if clause[-1] in _SYMBOLS else ".")


def write_number(number: int | float) -> str:
    if isinstance(number, int):
        return f"{Decimal(number):f}"  # `str` refuses very long integers
    if not math.isfinite(number):
        return "1.5NaN" if math.isnan(number) else "1.0Inf" if number > 0 else "-1.0Inf"
    digits, mark, exponent = repr(number).partition("e")
    return f"{digits if '.' in digits else digits + '.0'}{mark}{exponent}"


def letters() -> Iterator[str]:
    for lap in count():
        for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ":
            yield f"{letter}{lap or ''}"


def _own_names(term: Term) -> dict[Var, str]:
    if type(term) is Struct and term.ground:
        return {}
    found = variables(term)
    uses = Counter(variable.name for variable in found)
    return {
        variable: variable.name if uses[variable.name] == 1 and variable.name != "_" else f"_G{n}"
        for n, variable in enumerate(found, 1)
    }


@lru_cache(maxsize=1 << 12)
def _atom(name: str) -> str:
    return name if _BARE.fullmatch(name) else _quoted(name, "'")


def _quoted(text: str, quote: str) -> str:
    escapes = {**_ESCAPES, quote: "\\" + quote}
    body = (escapes.get(c) or (c if c.isprintable() else f"\\x{ord(c):x}\\") for c in text)
    return quote + "".join(body) + quote


@lru_cache(maxsize=1 << 12)
def _would_merge(left: str, right: str) -> bool:
    words = all(c.isalnum() or c in "_'" for c in (left, right))
    as_dict = right == "{" and (left in _SYMBOLS or left.isalnum())  # SWI-Prolog's tag{...}
    return words or as_dict or (left in _SYMBOLS and right in _SYMBOLS)


def _pieces(term: Term, limit: int, names: Mapping[Var, str], table: Operators) -> list[_Piece]:
    if isinstance(term, Var):
        return [names[term]]
    if isinstance(term, str):
        return [_atom(term)]
    if isinstance(term, String):
        return [_quoted(term.text, '"')]
    if not isinstance(term, Struct):
        return [write_number(term)]
    if term.name == CONS and len(term.args) == 2:
        items, tail = split_list(term)
        return ["[", *_listed(items), *(() if tail == NIL else ("|", (tail, 999))), "]"]
    if term.name == "{}" and len(term.args) == 1:
        return ["{", (term.args[0], 1200), "}"]
    if written := _with_operator(term, table):
        priority, pieces = written
        return ["(", *pieces, ")"] if priority > limit else pieces
    return ["'[]'(" if term.name == NIL else f"{_atom(term.name)}(", *_listed(term.args), ")"]


def _listed(terms: Sequence[Term]) -> list[_Piece]:
    return [piece for term in terms for piece in (",", (term, 999))][1:]


def _with_operator(term: Struct, table: Operators) -> tuple[int, list[_Piece]] | None:
    def operand(argument: Term, limit: int) -> list[_Piece]:
        argument = deref(argument)
        if isinstance(argument, str) and argument in table:
            return ["(", _atom(argument), ")"]
        return [(argument, limit)]

    name, first = term.name, deref(term.args[0])
    if _atom(name) != name and name not in (",", "|"):
        return None  # in quotes it would not be read as an operator
    if len(term.args) == 2 and (infix := table.infix.get(name)):
        spaced = name != "," and (infix.priority >= _SPACED_FROM or name[0].isalpha())
        symbol = f" {name} " if spaced else name
        right = operand(term.args[1], infix.right)
        return infix.priority, [*operand(first, infix.left), symbol, *right]
    if len(term.args) == 1 and (prefix := table.prefix.get(name)):
        # Without a space, `-` would join a number and any operator would join a bracket.
        tight = prefix.priority < _SPACED_FROM and isinstance(first, str | Var)
        tight = tight and not (isinstance(first, str) and first in table)
        return prefix.priority, [name if tight else f"{name} ", *operand(first, prefix.right)]
    if len(term.args) == 1 and (postfix := table.postfix.get(name)):
        return postfix.priority, [*operand(first, postfix.left), name]
    return None
