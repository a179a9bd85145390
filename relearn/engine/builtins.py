"""The built-in predicates that need Python. The rest are Prolog, in library.pl.

A built-in gets its arguments dereferenced. It returns whether it holds, or else the values that
its arguments must unify with: a tuple for one solution, an iterable of tuples for several.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias, TypeVar

from relearn.engine.arithmetic import COMPARISONS, evaluate
from relearn.engine.faults import ProofError, fault, wrong_type
from relearn.engine.unify import Trail, compare, standard_order, undo, unify
from relearn.logic.clauses import CONTROL, grammar_body
from relearn.logic.limits import MAX_TERM_SIZE
from relearn.logic.terms import (
    NIL,
    Predicate,
    String,
    Struct,
    Term,
    TermTooLarge,
    Var,
    arguments,
    compound,
    deref,
    is_ground,
    make_list,
    match,
    predicate_of,
    refuse_oversized,
    rename,
    split_list,
    substitute,
    variables,
    variant_key,
)

Solution: TypeAlias = tuple[Term, ...]
Outcome: TypeAlias = bool | Solution | Iterable[Solution]
Builtin = TypeVar("Builtin", bound=Callable[..., Outcome])

BUILTINS: dict[Predicate, Callable[..., Outcome]] = {}

TYPE_TESTS: dict[str, tuple[type, ...]] = {
    "var": (Var,),
    "nonvar": (str, int, float, String, Struct),
    "atom": (str,),
    "number": (int, float),
    "integer": (int,),
    "float": (float,),
    "atomic": (str, int, float, String),
    "compound": (Struct,),
    "callable": (str, Struct),
    "string": (String,),
}
ORDER_TESTS = {"==": (0,), "\\==": (-1, 1), "@<": (-1,), "@>": (1,), "@=<": (-1, 0), "@>=": (0, 1)}


def builtin(name: str, arity: int) -> Callable[[Builtin], Builtin]:
    def register(function: Builtin) -> Builtin:
        BUILTINS[Predicate(name, arity)] = function
        return function

    return register


def proper_list(term: Term) -> list[Term]:
    items, tail = split_list(term)
    if tail != NIL:
        raise wrong_type("list", tail if type(tail) is Var else term)
    return items


def integer(term: Term) -> int:
    if type(term) is not int:
        raise wrong_type("integer", term)
    return term


def natural(term: Term) -> int:
    if (number := integer(term)) < 0:
        raise fault("domain_error", "not_less_than_zero", term)
    return number


def _fresh_variables(count: int) -> list[Term]:
    if count > MAX_TERM_SIZE:
        raise TermTooLarge
    return [Var() for _ in range(count)]


for _name, _types in TYPE_TESTS.items():
    builtin(_name, 1)(lambda x, types=_types: type(x) in types)
for _name, _orders in ORDER_TESTS.items():
    builtin(_name, 2)(lambda x, y, orders=_orders: compare(x, y) in orders)
for _name, _holds in COMPARISONS.items():
    builtin(_name, 2)(lambda x, y, holds=_holds: bool(holds(evaluate(x), evaluate(y))))

builtin("true", 0)(lambda: True)
builtin("fail", 0)(lambda: False)
builtin("false", 0)(lambda: False)
builtin("=", 2)(lambda x, y: (y, y))
builtin("is", 2)(lambda x, y: (evaluate(y), y))
builtin("=@=", 2)(lambda x, y: variant_key(x) == variant_key(y))
builtin("compare", 3)(lambda _, x, y: ("<=>"[compare(x, y) + 1], x, y))
builtin("ground", 1)(lambda x: not variables(x))
builtin("is_list", 1)(lambda x: split_list(x)[1] == NIL)
builtin("copy_term", 2)(lambda x, _: (x, rename(x)))
builtin("term_variables", 2)(lambda x, _: (x, make_list(variables(x))))
builtin("msort", 2)(lambda x, _: (x, make_list(sorted(proper_list(x), key=standard_order))))


@builtin("$grammar_body", 4)
def _grammar_body(body: Term, before: Term, after: Term, _: Term) -> Solution:
    if type(body) is Struct and predicate_of(body) in CONTROL:
        refuse_oversized(body)
    return body, before, after, grammar_body(body, before, after)


@builtin("\\=", 2)
def _does_not_unify(left: Term, right: Term) -> bool:
    trail: Trail = []
    try:
        return not unify(left, right, trail)
    finally:
        undo(trail)


@builtin("throw", 1)
def _throw(ball: Term) -> bool:
    raise ProofError(ball)


@builtin("functor", 3)
def _functor(term: Term, name: Term, arity: Term) -> Solution:
    if type(term) is not Var:
        return term, term.name if type(term) is Struct else term, len(arguments(term))
    return _assembled(name, _fresh_variables(natural(arity))), name, arity


@builtin("=..", 2)
def _univ(term: Term, parts: Term) -> Solution:
    if type(term) is not Var:
        return term, make_list([term.name, *term.args] if type(term) is Struct else [term])
    if parts == NIL:
        raise fault("domain_error", "non_empty_list", parts)
    name, *args = proper_list(parts)
    return _assembled(name, args), parts


def _assembled(name: Term, args: list[Term]) -> Term:
    if type(name) in (Var, Struct):
        raise wrong_type("atomic", name)
    if args and not isinstance(name, str):
        raise wrong_type("atom", name)
    return compound(str(name), *args) if args else name


@builtin("arg", 3)
def _arg(position: Term, term: Term, _: Term) -> Outcome:
    if type(term) is not Struct:
        raise wrong_type("compound", term)
    if type(position) is Var:
        return [(n, term, argument) for n, argument in enumerate(term.args, 1)]
    n = natural(position)
    return 0 < n <= len(term.args) and (n, term, term.args[n - 1])


@builtin("succ", 2)
def _succ(before: Term, after: Term) -> Outcome:
    for side in (before, after):
        if type(side) is not Var and integer(side) < 0:
            raise wrong_type("not_less_than_zero", side)
    if type(before) is not Var:
        return before, integer(before) + 1
    return integer(after) > 0 and (integer(after) - 1, after)


@builtin("between", 3)
def _between(low: Term, high: Term, value: Term) -> Outcome:
    endless = high in ("inf", "infinite")
    if type(value) is not Var:
        return integer(low) <= integer(value) and (endless or integer(value) <= integer(high))
    values = itertools.count(integer(low)) if endless else range(integer(low), integer(high) + 1)
    return ((low, high, n) for n in values)


@builtin("length", 2)
def _length(term: Term, length: Term) -> Outcome:
    items, tail = split_list(term)
    if type(length) is not Var:
        integer(length)
    if tail == NIL:
        return term, len(items)
    if type(tail) is not Var:
        raise wrong_type("list", term)
    if type(length) is int:
        return length >= len(items) and (make_list(_fresh_variables(length)), length)
    return _longer_and_longer(len(items))


def _longer_and_longer(least: int) -> Iterator[Solution]:
    # Each list is the last with one more cell, so that a step stays cheap.
    longer = make_list(_fresh_variables(least))
    for length in itertools.count(least):
        yield longer, length
        longer = make_list([Var()], longer)


@builtin("sort", 4)
def _sort(position: Term, order: Term, terms: Term, _: Term) -> Solution:
    if order not in ("@<", "@>", "@=<", "@>="):
        raise fault("domain_error", "order", order)

    def key(term: Term) -> Term:
        if integer(position) > len(arguments(term)):
            raise wrong_type("compound", term)
        return arguments(term)[integer(position) - 1] if position else term

    items = proper_list(terms)
    items.sort(key=lambda term: standard_order(key(term)), reverse=order in ("@>", "@>="))
    if order in ("@<", "@>"):
        items[1:] = [b for a, b in itertools.pairwise(items) if compare(key(a), key(b))]
    return position, order, terms, make_list(items)


@builtin("$free_variables", 4)
def _free_variables(template: Term, goal: Term, *_: Term) -> Solution:
    """For bagof/3: the goal without its `^`, and its variables that group the answers."""
    bound, inner = variables(template), goal
    while quantified := match(inner, "^", 2):
        bound, inner = bound + variables(quantified[0]), quantified[1]
    return template, goal, inner, make_list(v for v in variables(inner) if v not in bound)


@builtin("$aligned", 2)
def _aligned(pairs: Term, _: Term) -> Solution:
    """For bagof/3: the keys draw on one set of variables, so that variants become identical."""
    shared: list[Term] = []
    aligned = []
    for pair in proper_list(pairs):
        own = [] if is_ground(pair) else variables(arguments(pair)[0])
        shared += _fresh_variables(len(own) - len(shared))
        aligned.append(substitute(pair, dict(zip(own, shared, strict=False))) if own else pair)
    return pairs, make_list(aligned) if shared else pairs


@builtin("#=", 2)
def _solve_equation(left: Term, right: Term) -> Outcome:
    """clpfd's equality, where at most one unknown is left among sums and differences."""
    side, other = (left, right) if variables(left) else (right, left)
    value = evaluate(other)
    while variables(side) and type(side) is not Var:
        parts = match(side, "+", 2) or match(side, "-", 2)
        if parts is None:
            raise fault("instantiation_error", hint="relearn does not delay constraints.")
        sign = 1 if match(side, "+", 2) else -1
        if variables(parts[0]):
            side, value = deref(parts[0]), value - sign * evaluate(parts[1])
        else:
            side, value = deref(parts[1]), sign * (value - evaluate(parts[0]))
    if type(side) is not Var:
        return integer(evaluate(side)) == integer(value)
    side.ref = integer(value)
    solution = rename(left), rename(right)
    side.ref = None
    return solution
