"""Aleph's directives: modes, determinations and settings."""

from math import inf

from relearn.data.bias import ALEPH_SETTINGS, Declarations, with_setting
from relearn.data.modes import CONSTANT, INPUT, OUTPUT, Argument, Mode
from relearn.data.scores import SCORES
from relearn.errors import BiasError, Place
from relearn.logic.limits import check_arity
from relearn.logic.terms import (
    Predicate,
    Struct,
    Term,
    Var,
    arguments,
    compound,
    is_callable,
    is_ground,
    match,
    predicate_of,
)
from relearn.logic.writer import write

# These mean the same without their `:-`, since no background has a use for the names.
AS_FACTS = {("modeh", 2), ("modeb", 2), ("determination", 2)}
DIRECTIVES = {*AS_FACTS, ("mode", 2), ("set", 2), ("aleph_set", 2), ("lazy_evaluate", 1)}
# Clauses for these steer Aleph's own search.
HOOKS = {("prune", 1), ("refine", 2), ("cost", 3), ("false", 0), ("aleph_false", 0)}
FLAGS = ("equate", "datalog")
_MAX_MODE_DEPTH = 16


def declare(directive: Term, place: Place, declarations: Declarations) -> str | None:
    """Record one of DIRECTIVES. Returns a warning if it has no effect."""
    name, args = predicate_of(directive).name, arguments(directive)
    if name == "determination":
        head, body = (read_indicator(argument, place) for argument in args)
        declarations.determinations.setdefault(head, {})[body] = place
    elif name.startswith("mode"):
        mode = _read_mode(args[0], args[1], place)
        if name != "modeb":
            declarations.heads.append(mode)
        if name != "modeh":
            declarations.modes.append(mode)
    elif name == "lazy_evaluate":
        return "lazy_evaluate has no effect: thresholds are always chosen from the examples."
    elif not _set(args[0], args[1], place, declarations):
        value = f"={write(args[1])}" * (args[0] == "evalfn")
        return f"Aleph's setting {write(args[0])}{value} has no effect here."
    return None


def read_indicator(term: Term, place: Place | None) -> Predicate:
    name, arity = match(term, "/", 2) or match(term, "//", 2) or (None, None)
    if not isinstance(name, str) or type(arity) is not int or arity < 0:
        raise BiasError(
            f"{write(term)} does not name a predicate", place, "Write it as name/arity."
        )
    check_arity(arity, place)
    return Predicate(name, arity + (2 if match(term, "//", 2) else 0))


def _read_mode(recall: Term, pattern: Term, place: Place) -> Mode:
    if recall != "*" and (type(recall) is not int or recall < 1):
        raise BiasError("a mode's recall is a positive integer or *", place)
    found: list[Argument] = []

    def template(term: Term, depth: int) -> Term:
        if type(term) is not Struct:
            return term
        if depth > _MAX_MODE_DEPTH:
            raise BiasError(f"a mode may nest terms at most {_MAX_MODE_DEPTH} deep", place)
        if depth and term.name in (INPUT, OUTPUT, CONSTANT) and len(term.args) == 1:
            kind = term.args[0]
            found.append(Argument(term.name, kind if isinstance(kind, str) else write(kind), Var()))
            return found[-1].variable
        return compound(term.name, *(template(argument, depth + 1) for argument in term.args))

    mode = Mode(template(pattern, 0), tuple(found), recall if type(recall) is int else None, place)
    if not is_ground(pattern) or not is_callable(pattern) or not is_callable(mode.goal):
        hint = "Mark each argument as +type, -type or #type, in lower case."
        raise BiasError(f"{write(pattern)} is not a mode", place, hint)
    check_arity(len(found), place)
    return mode


def _set(name: Term, value: Term, place: Place, declarations: Declarations) -> bool:
    if name in FLAGS:
        if value not in ("true", "false"):
            raise BiasError(f"{name} is true or false", place)
        setattr(declarations, str(name), value == "true")
    elif name == "dependent" and type(value) is int:
        declarations.class_argument = value - 1
    elif name == "evalfn" and value not in SCORES:
        return False
    elif isinstance(name, str) and name in ALEPH_SETTINGS:
        declarations.limits = with_setting(declarations.limits, name, _checked(name, value, place))
    else:
        return False
    return True


def _checked(name: str, value: Term, place: Place) -> float | str:
    _, kind, least, most, _ = ALEPH_SETTINGS[name]
    if kind is str:
        return str(value)
    number = inf if value == "inf" else -inf if match(value, "-", 1) == ("inf",) else value
    is_of_kind = kind is float or type(number) is int or number == inf
    if isinstance(number, int | float) and is_of_kind and least <= number <= most:
        return number
    what = "a whole number" if kind is int else "a number"
    bounds = f" from {least} to {most}" if most < inf else f", at least {least}" * (least > -inf)
    raise BiasError(f"{name} is {what}{bounds}", place)
