"""Evaluates arithmetic expressions as SWI-Prolog does at its default flags."""

import math
import operator
from collections.abc import Callable
from typing import Any

from relearn.engine.faults import fault, indicator, wrong_type
from relearn.logic.limits import MAX_INTEGER_BITS
from relearn.logic.terms import (
    CONS,
    NIL,
    Predicate,
    String,
    Struct,
    Term,
    Var,
    bottom_up,
    deref,
    refuse_cycles,
)

Number = int | float
_SHALLOW = 8

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    ">": operator.gt,
    "=<": operator.le,
    ">=": operator.ge,
    "=:=": operator.eq,
    "=\\=": operator.ne,
}


def evaluate(term: Term, depth: int = 0) -> Number:
    while type(term) is Var and term.ref is not None:
        term = term.ref
    if type(term) is int or type(term) is float:
        return term
    if type(term) is Struct:
        if depth == _SHALLOW:
            return _evaluate_deep(term)
        if term.name == CONS and deref(term.args[-1]) == NIL:
            return evaluate(term.args[0], depth + 1)
        function = _FUNCTIONS.get((term.name, len(term.args)))
        if function is None:
            raise wrong_type("evaluable", indicator(Predicate(term.name, len(term.args))))
        return _applied(function, [evaluate(argument, depth + 1) for argument in term.args])
    if type(term) is str and term in _CONSTANTS:
        return _CONSTANTS[term]
    if type(term) is String and len(term.text) == 1:
        return ord(term.text)
    raise wrong_type("evaluable", indicator(Predicate(term, 0)) if type(term) is str else term)


def _evaluate_deep(term: Struct) -> Number:
    """Without recursion, and working out a part that is shared only once."""
    refuse_cycles(term)
    values: dict[int, Number] = {}
    for part in bottom_up(term, lambda _: False):
        args = tuple(values.get(id(deref(argument)), argument) for argument in part.args)
        values[id(part)] = evaluate(Struct(part.name, args))
    return values[id(term)]


def _applied(function: Callable[..., Number], values: list[Number]) -> Number:
    try:
        result = function(*values)
    except ZeroDivisionError:
        raise fault("evaluation_error", "zero_divisor") from None
    except OverflowError:
        raise fault("evaluation_error", "float_overflow") from None
    except ValueError:
        raise fault("evaluation_error", "undefined") from None
    if type(result) is int:
        _check_size(result.bit_length())
    elif not math.isfinite(result) and all(map(math.isfinite, values)):
        raise fault("evaluation_error", "float_overflow")
    return result


def _check_size(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        hint = f"An integer may have {MAX_INTEGER_BITS:,} bits."
        raise fault("resource_error", "integer_size", hint=hint)


def _on_integers(function: Callable[..., int]) -> Callable[..., int]:
    def checked(*values: Number) -> int:
        for value in values:
            if type(value) is not int:
                raise wrong_type("integer", value)
        return function(*values)

    return checked


def _divide(x: Number, y: Number) -> Number:
    return x // y if type(x) is int and type(y) is int and x % y == 0 else x / y


def _quotient(x: int, y: int) -> int:
    """Rounds toward zero, where Python rounds down."""
    return x // y if (x < 0) == (y < 0) else -(-x // y)


def _power(x: Number, y: Number) -> Number:
    if type(x) is float or type(y) is float:
        return 1 if y == 0 else math.pow(x, y)
    if y < 0:
        return x ** abs(y) if abs(x) == 1 else x**y
    _check_size(int(y) * (int(x).bit_length() - 1))
    return x**y


def _shift(x: int, places: int) -> int:
    _check_size(places if x else 0)
    return x << places if places >= 0 else x >> -places


def _round(x: Number) -> int:
    """Halves go away from zero, where Python sends them to the even side."""
    whole = math.trunc(x)
    return whole + (x - whole >= 0.5) - (x - whole <= -0.5)


_CONSTANTS: dict[str, Number] = {
    "pi": math.pi,
    "e": math.e,
    "inf": math.inf,
    "infinite": math.inf,
    "nan": math.nan,
    "epsilon": math.ulp(1.0),
    "max_integer": 2**63 - 1,
    "min_integer": -(2**63),
}
_FROM_MATH = "sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp log log2 log10"
_FUNCTIONS: dict[tuple[str, int], Callable[..., Number]] = {
    **{(name, 1): getattr(math, name) for name in _FROM_MATH.split()},
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _divide,
    ("//", 2): _on_integers(_quotient),
    ("div", 2): _on_integers(operator.floordiv),
    ("mod", 2): _on_integers(operator.mod),
    ("rem", 2): _on_integers(lambda x, y: x - y * _quotient(x, y)),
    ("gcd", 2): _on_integers(math.gcd),
    ("**", 2): _power,
    ("^", 2): _power,
    ("min", 2): min,
    ("max", 2): max,
    ("<<", 2): _on_integers(_shift),
    (">>", 2): _on_integers(lambda x, places: _shift(x, -places)),
    ("/\\", 2): _on_integers(operator.and_),
    ("\\/", 2): _on_integers(operator.or_),
    ("xor", 2): _on_integers(operator.xor),
    ("atan", 2): math.atan2,
    ("atan2", 2): math.atan2,
    ("copysign", 2): math.copysign,
    ("log", 2): lambda base, x: math.log(x) / math.log(base),
    ("-", 1): operator.neg,
    ("+", 1): operator.pos,
    ("\\", 1): _on_integers(operator.invert),
    ("succ", 1): _on_integers(lambda x: x + 1),
    ("abs", 1): abs,
    ("sign", 1): lambda x: type(x)((x > 0) - (x < 0)),
    ("float", 1): float,
    ("integer", 1): _round,
    ("round", 1): _round,
    ("truncate", 1): math.trunc,
    ("floor", 1): math.floor,
    ("ceiling", 1): math.ceil,
    ("float_integer_part", 1): lambda x: type(x)(math.trunc(x)),
    ("float_fractional_part", 1): lambda x: x - math.trunc(x),
}
