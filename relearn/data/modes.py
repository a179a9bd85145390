"""Modes: the shapes that the literals of a rule may take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from relearn.errors import Place
from relearn.logic.clauses import NEGATIONS
from relearn.logic.terms import (
    Predicate,
    Term,
    Var,
    arguments,
    compound,
    is_callable,
    match,
    predicate_of,
    substitute,
    variant_key,
)

INPUT, OUTPUT, CONSTANT = "+", "-", "#"


class Argument(NamedTuple):
    """An input is a variable that the rule has bound already. An output may be a new one."""

    role: str
    type: str
    variable: Var


@dataclass(frozen=True)
class Mode:
    """`template` is a goal with one distinct variable for each argument, in their order."""

    template: Term
    arguments: tuple[Argument, ...]
    recall: int | None = None
    place: Place | None = field(default=None, compare=False)

    @classmethod
    def of(cls, name: str, roles: Iterable[str], types: Iterable[str]) -> "Mode":
        args = tuple(Argument(role, kind, Var()) for role, kind in zip(roles, types, strict=True))
        return cls(compound(name, *(argument.variable for argument in args)), args)

    @cached_property
    def negated(self) -> bool:
        is_negation = predicate_of(self.template) in NEGATIONS
        return is_negation and type(arguments(self.template)[0]) is not Var

    @cached_property
    def goal(self) -> Term:
        """The template without its negation."""
        return arguments(self.template)[0] if self.negated else self.template

    @cached_property
    def predicate(self) -> Predicate:
        return predicate_of(self.goal)

    @cached_property
    def roles(self) -> str:
        return "".join(argument.role for argument in self.arguments)

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(argument.type for argument in self.arguments)

    @cached_property
    def is_flat(self) -> bool:
        """Whether its arguments are the goal's own, with no constant or structure around them."""
        return arguments(self.goal) == tuple(argument.variable for argument in self.arguments)

    @property
    def is_offset(self) -> bool:
        """Whether this is `+t is +t + #t`."""
        sides = match(self.template, "is", 2)
        return sides is not None and match(sides[1], "+", 2) is not None and self.roles == "++#"

    @cached_property
    def key(self) -> tuple[Term, str, tuple[str, ...]]:
        """Equal for two modes that say the same."""
        return variant_key(self.template), self.roles, self.types

    def having(self, role: str) -> tuple[Argument, ...]:
        return tuple(argument for argument in self.arguments if argument.role == role)

    def with_roles(self, roles: Iterable[str]) -> "Mode":
        args = zip(self.arguments, roles, strict=True)
        return Mode(self.template, tuple(a._replace(role=r) for a, r in args), None, self.place)

    def negation(self) -> "Mode":
        return Mode(compound("\\+", self.template), self.arguments)

    def as_term(self) -> Term:
        """As Aleph writes it: `has_car(+train,-car)`."""
        marked = {a.variable: compound(a.role, a.type) for a in self.arguments}
        return substitute(self.template, marked)


def distinct_modes(modes: Iterable[Mode]) -> tuple[Mode, ...]:
    found: dict[object, Mode] = {}
    for mode in modes:
        found.setdefault(mode.key, mode)
    return tuple(found.values())


def variable_types(
    goals: Iterable[Term], types: Mapping[Predicate, Sequence[str]]
) -> dict[Var, str]:
    """Each variable has the type of the first argument that it stands as."""
    found: dict[Var, str] = {}
    for goal in filter(is_callable, goals):
        named = zip(arguments(goal), types.get(predicate_of(goal), ()), strict=False)
        found = {v: kind for v, kind in named if type(v) is Var} | found
    return found
