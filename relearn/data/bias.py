"""The language of rules: what a task declares of it, and the whole that a learner searches."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import NamedTuple

from relearn.data.modes import Mode
from relearn.errors import Place
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, Term, Var, arguments, predicate_of, variables


@dataclass(frozen=True)
class Limits:
    """None sets no limit."""

    max_body: int | None = None
    max_vars: int | None = None
    max_clauses: int | None = None
    max_depth: int | None = None  # of a chain of new variables
    max_negatives: int | None = None  # that one clause covers
    min_positives: int | None = None
    min_precision: float | None = None
    # For the search below a bottom clause.
    max_nodes: int | None = None
    min_score: float | None = None
    evalfn: str | None = None
    m: float | None = None
    sample_size: int | None = None


class AlephSetting(NamedTuple):
    field: str  # of Limits
    kind: type = int
    least: float = 0
    most: float = inf
    excess: int = 0  # how much greater the setting is than the field


ALEPH_SETTINGS = {
    "clauselength": AlephSetting("max_body", least=1, excess=1),
    "i": AlephSetting("max_depth"),
    "noise": AlephSetting("max_negatives"),
    "minpos": AlephSetting("min_positives"),
    "minacc": AlephSetting("min_precision", float, most=1),
    "max_vars": AlephSetting("max_vars"),
    "max_clauses": AlephSetting("max_clauses"),
    "nodes": AlephSetting("max_nodes", least=1),
    "minscore": AlephSetting("min_score", float, least=-inf),
    "evalfn": AlephSetting("evalfn", str),
    "m": AlephSetting("m", float),
    "gsamplesize": AlephSetting("sample_size", least=1),
}
ONLY_FOR_PROGOL = ("nodes", "minscore", "evalfn", "m", "gsamplesize")
UNLIMITED = 10**9  # stands for inf, where None would leave room for a default


def with_setting(limits: Limits, name: str, value: float | str) -> Limits:
    setting = ALEPH_SETTINGS[name]
    if not isinstance(value, str) and setting.kind is int:
        value = UNLIMITED if value >= UNLIMITED else int(value) - setting.excess
    return replace(limits, **{setting.field: value})  # type: ignore[arg-type]


class TypeCount(NamedTuple):
    """A clause has exactly `number` variables of a type, or with `exact` false at most so many."""

    type: str
    number: int
    exact: bool


class FixedArgument(NamedTuple):
    """In the body, this argument of the predicate is always the same variable of the head."""

    predicate: Predicate
    position: int
    head_position: int


class Ban(NamedTuple):
    """No such literal in the clause of this number, counted from 0. None matches any."""

    clause: int | None
    name: str | None
    arity: int | None

    def matches(self, number: int, predicate: Predicate) -> bool:
        actual = (number, *predicate)
        return all(want in (None, have) for want, have in zip(self, actual, strict=True))


@dataclass
class Constraints:
    """Popper's constraints on whole clauses. Variables are numbered from 0, the head's first."""

    type_counts: list[TypeCount] = field(default_factory=list)
    fixed_arguments: list[FixedArgument] = field(default_factory=list)
    body_variables: list[int] = field(default_factory=list)
    only_once: list[str] = field(default_factory=list)
    bans: list[Ban] = field(default_factory=list)

    def rule_out(self, clause: Clause, types: Mapping[Var, str], number: int) -> bool:
        """Whether the clause breaks a constraint that more literals could not mend."""
        found = [predicate_of(goal) for goal in clause.body]
        names = Counter(predicate.name for predicate in found)
        counts = _type_counts(clause, types)
        return (
            any(counts[limit.type] > limit.number for limit in self.type_counts)
            or any(names[name] > 1 for name in self.only_once)
            or any(ban.matches(number, predicate) for ban in self.bans for predicate in found)
            or not all(self.fixes_hold(goal, arguments(clause.head)) for goal in clause.body)
        )

    def fixes_hold(self, goal: Term, head: Sequence[Term]) -> bool:
        return all(
            arguments(goal)[fixed.position] in head[fixed.head_position : fixed.head_position + 1]
            for fixed in self.fixed_arguments
            if fixed.predicate == predicate_of(goal)
        )

    def are_met(self, clause: Clause, types: Mapping[Var, str], number: int) -> bool:
        counts, in_body = _type_counts(clause, types), variables(*clause.body)
        numbered = variables(clause.head, *clause.body)
        return (
            not self.rule_out(clause, types, number)
            and all(counts[limit.type] == limit.number for limit in self.type_counts if limit.exact)
            and all(n < len(numbered) and numbered[n] in in_body for n in self.body_variables)
        )


def _type_counts(clause: Clause, types: Mapping[Var, str]) -> Counter[str | None]:
    return Counter(map(types.get, variables(clause.head, *clause.body)))


@dataclass
class Declarations:
    """What the sources say about the form of rules. Whatever they leave empty is inferred."""

    # In Aleph's terms.
    heads: list[Mode] = field(default_factory=list)
    modes: list[Mode] = field(default_factory=list)
    determinations: dict[Predicate, dict[Predicate, Place]] = field(default_factory=dict)
    class_argument: int | None = None
    # In Popper's.
    head_predicates: list[Predicate] = field(default_factory=list)
    body_predicates: dict[Predicate, Place] = field(default_factory=dict)
    types: dict[Predicate, tuple[str, ...]] = field(default_factory=dict)
    directions: dict[Predicate, str] = field(default_factory=dict)
    recursion: bool = False
    invention: bool = False
    negation: bool = False  # whether the modes leave it open
    constraints: Constraints = field(default_factory=Constraints)
    # In either.
    limits: Limits = field(default_factory=Limits)
    equate: bool | None = None
    datalog: bool | None = None

    @property
    def targets(self) -> list[Predicate]:
        return list(dict.fromkeys([*self.head_predicates, *(m.predicate for m in self.heads)]))


@dataclass(frozen=True)
class Bias:
    heads: tuple[Mode, ...]
    body: tuple[Mode, ...]
    limits: Limits
    constraints: Constraints
    equate: bool  # whether two variables of the head may be the same
    datalog: bool  # whether every variable of the head must occur in the body
    inferred: bool  # whether the body's predicates were chosen from the data


class Extras(NamedTuple):
    """Parts of the language to add or remove. None has them only where the body is inferred."""

    constants: bool | None = None
    thresholds: bool | None = None
    negation: bool | None = None
    recursion: bool | None = None
