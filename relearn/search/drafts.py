"""A clause in the making: conditions that know what they depend on."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relearn.data.bins import thresholds
from relearn.data.modes import CONSTANT
from relearn.engine import join_kernels as kinds
from relearn.engine.calls import independent_parts
from relearn.logic.clauses import Clause
from relearn.logic.terms import (
    Term,
    Var,
    arguments,
    compound,
    occurrences,
    predicate_of,
    substitute,
    variables,
)
from relearn.search.layout import Layout, Test
from relearn.search.literals import Comparison, Literal
from relearn.search.vocabulary import Vocabulary


class Condition(NamedTuple):
    """Goals for the body, or with `merges` an equation that is applied to the clause instead."""

    goals: tuple[Term, ...]
    bits: float
    needs: int  # links
    link: int = 0  # its own bit, if it is one
    merges: bool = False
    recursive: bool = False


@dataclass(frozen=True, eq=False)
class Draft:
    head: Term
    inputs: tuple[Var, ...]
    conditions: tuple[Condition, ...]
    head_bits: float
    types: Mapping[Var, str]
    unlinked_bits: float = 0.0  # for each part of the body that speaks of head variables by itself

    @cached_property
    def bits(self) -> float:
        bits = self.head_bits + sum(condition.bits for condition in self.conditions)
        if self.unlinked_bits:
            bits += self.unlinked_bits * max(0, len(independent_parts(self.clause.body, ())) - 1)
        return bits

    @cached_property
    def tentative(self) -> bool:
        return any(condition.recursive for condition in self.conditions)

    @cached_property
    def clause(self) -> Clause:
        """Independent parts are kept apart, for the reader and for Prolog's sake."""
        merged: dict[Var, Term] = {}
        for condition in self.conditions:
            if condition.merges:
                kept, lost = (substitute(side, merged) for side in arguments(condition.goals[0]))
                kept, lost = (kept, lost) if type(lost) is Var else (lost, kept)
                if type(lost) is Var:
                    merged = {v: substitute(t, {lost: kept}) for v, t in merged.items()}
                    merged[lost] = kept
        goals = [goal for c in self.conditions if not c.merges for goal in c.goals]
        goals = list(dict.fromkeys(substitute(goal, merged) for goal in goals))
        body = (goal for part in independent_parts(goals, self.inputs) for goal in part)
        return Clause(substitute(self.head, merged), tuple(body))

    @cached_property
    def loose_ends(self) -> int:
        return sum(not self._singletons.isdisjoint(variables(goal)) for goal in self.clause.body)

    @property
    def is_tight(self) -> bool:
        return not self._singletons

    @cached_property
    def _singletons(self) -> set[Var]:
        uses = Counter(occurrences(self.clause.head, *self.clause.body))
        return {variable for variable, count in uses.items() if count == 1}

    @cached_property
    def size(self) -> tuple[int, int]:
        """Literals in the body, and variables."""
        return len(self.clause.body), len(variables(self.clause.head, *self.clause.body))

    def with_conditions(self, conditions: tuple[Condition, ...]) -> "Draft":
        return replace(self, conditions=conditions)

    @cached_property
    def generalisations(self) -> list["Draft"]:
        """Without one condition and all that needs it; then also without what only it needed."""
        found: dict[tuple[Condition, ...], None] = {}
        for dropped in self.conditions:
            kept = [c for c in self.conditions if c is not dropped and not c.needs & dropped.link]
            needed = 0
            for condition in kept:
                needed |= 0 if condition.link & dropped.needs else condition.needs
            tidy = [c for c in kept if not c.link & dropped.needs & ~needed]
            found |= dict.fromkeys([tuple(tidy), tuple(kept)])
        return [self.with_conditions(conditions) for conditions in found]


def condition_for(
    layout: Layout, test: Test, outputs: int, value: Term | None, bits: float, link: int = 0
) -> Condition:
    """`outputs` is the first column for the new variables, and `value` any constant."""
    source = test.source
    terms: list[Term | None] = [
        None if n is None else layout.columns[n].variable for n in test.columns
    ]
    if source is None or (test.kind == kinds.VALUE):
        other = value if terms[1] is None else terms[1]
        assert terms[0] is not None and other is not None
        return Condition((compound("=", terms[0], other),), bits, test.needs, merges=True)
    if isinstance(source, Comparison):
        return Condition(
            comparison_goals(layout.vocabulary, source, terms, value), bits, test.needs
        )
    for offset, n in enumerate(test.new_arguments):
        terms[n] = layout.columns[outputs + offset].variable
    naming = []
    if value is not None:
        values = arguments(value) if len(source.constants) > 1 else (value,)
        for n, constant in zip(source.constants, values, strict=True):
            terms[n] = constant
        intern = layout.vocabulary.database.symbols.intern
        for n, names, constant in zip(source.constants, source.names, values, strict=False):
            naming.append(names[intern(constant)])
            terms[n] = arguments(naming[-1])[0]
    goals = _goal(source, terms), *naming
    if source.only_names and terms[0] is not None:
        goals = (compound(predicate_of(naming[0]).name, terms[0]),)
    return Condition(goals, bits, test.needs, link, recursive=source.recursive)


def _goal(literal: Literal, terms: list[Term | None]) -> Term:
    filled = (Var() if term is None else term for term in terms)
    goal = substitute(
        literal.goal, {a.variable: t for a, t in zip(literal.arguments, filled, strict=True)}
    )
    return (
        compound(predicate_of(literal.mode.template).name, goal) if literal.mode.negated else goal
    )


def comparison_goals(
    vocabulary: Vocabulary, comparison: Comparison, terms: list[Term | None], value: Term | None
) -> tuple[Term, ...]:
    mode = comparison.mode
    known = [term for term in terms if term is not None]
    filled = [*known, value] if CONSTANT in mode.roles and value is not None else known
    goal = substitute(
        mode.template, {a.variable: t for a, t in zip(mode.arguments, filled, strict=True)}
    )
    if comparison.kind == kinds.OFFSET and type(value) is int and value < 0:
        goal = compound("is", known[0], compound("-", known[1], -value))
    arithmetic = comparison.kind not in (kinds.EQUAL, kinds.UNEQUAL)
    if arithmetic and vocabulary.mixed.intersection(mode.types):
        return (*(compound("number", term) for term in known), goal)
    return (goal,)


def threshold(comparison: Comparison, inside: Term, outside: Term | None) -> int | float:
    """A number with few digits that lets `inside` through and stops `outside`, its neighbour."""
    assert isinstance(inside, int | float) and isinstance(outside, int | float | None)
    if outside is None or outside == inside:
        step = 1 if comparison.kind == kinds.AT_MOST else -1
        return inside + step if comparison.strict else inside
    low, high = sorted((inside, outside))
    adjacent = outside if comparison.strict else inside
    if max(abs(low), abs(high)) >= 2**53:
        return adjacent
    number = float(thresholds(np.array([float(low)]), np.array([float(high)]))[0])
    if not low < number < high:
        return adjacent
    return int(number) if isinstance(low, int) and isinstance(high, int) else number
