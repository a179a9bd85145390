"""A form is a literal but for its variables. These are the forms that each mode has."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np

from relearn.data.modes import CONSTANT
from relearn.engine import join_kernels
from relearn.engine.jit import Ids, Longs
from relearn.logic.terms import (
    Term,
    Var,
    arguments,
    compound,
    is_ground,
    predicate_of,
    substitute,
    variables,
    variant_key,
)
from relearn.search.drafts import comparison_goals, threshold
from relearn.search.literals import Comparison, Literal
from relearn.search.programs import kernels
from relearn.search.vocabulary import Vocabulary

_KINDS = {
    join_kernels.EQUAL: kernels.EQUAL,
    join_kernels.UNEQUAL: kernels.UNEQUAL,
    join_kernels.LESS: kernels.LESS,
    join_kernels.OFFSET: kernels.OFFSET,
    join_kernels.AT_LEAST: kernels.AT_LEAST,
    join_kernels.AT_MOST: kernels.AT_MOST,
}


class Form(NamedTuple):
    """`goals` are what the clause gets. The kernel looks up `call`, or compares by `constant`."""

    kind: int
    goals: tuple[Term, ...]
    variables: tuple[Var, ...]
    types: tuple[str, ...]
    inputs: tuple[int, ...]
    call: Term = "true"
    constant: float = 0.0

    @property
    def outputs(self) -> list[int]:
        return [n for n in range(len(self.variables)) if n not in self.inputs]

    @property
    def output_types(self) -> list[str]:
        return [self.types[n] for n in self.outputs]

    @property
    def is_flat(self) -> bool:
        return arguments(self.call) == self.variables

    @property
    def is_plain(self) -> bool:
        """Whether it has no constant, and neither compares nor negates."""
        return self.kind == kernels.EQUAL or (
            self.kind == kernels.HOLDS and not any(map(is_ground, arguments(self.call)))
        )

    @property
    def key(self) -> object:
        """Equal for forms that differ only in direction."""
        return self.kind, variant_key(*self.variables, *self.goals), self.types

    def applied(self, terms: Iterable[Term]) -> list[Term]:
        values: dict[Var, Term] = {v: Var() for v in variables(*self.goals)}
        values |= zip(self.variables, terms, strict=False)
        return [substitute(goal, values) for goal in self.goals]


def lookups(literal: Literal) -> Iterator[Form]:
    """Under negation an output is either an input or anonymous."""

    def form(kind: int, goal: Term, places: Sequence[int], inputs: Iterable[int]) -> Form:
        args = [literal.arguments[n] for n in places]
        names, types = tuple(a.variable for a in args), tuple(a.type for a in args)
        return Form(kind, (goal,), names, types, tuple(inputs), literal.goal)

    if not literal.negated:
        yield form(kernels.HOLDS, literal.goal, range(len(literal.arguments)), literal.inputs)
        return
    negation = compound(predicate_of(literal.mode.template).name, literal.goal)
    for size in {0, 1, len(literal.outputs)}:
        for bound in combinations(literal.outputs, size):
            places = sorted([*literal.inputs, *bound])
            yield form(kernels.FAILS, negation, places, range(len(places)))


def comparison_form(
    vocabulary: Vocabulary, comparison: Comparison, value: Term | None, constant: float = 0.0
) -> Form:
    """`value` is what the clause says, and `constant` what the kernel compares with."""
    types = tuple(a.type for a in comparison.mode.arguments if a.role != CONSTANT)
    names = tuple(Var() for _ in types)
    goals = comparison_goals(vocabulary, comparison, [*names], value)
    kind = _KINDS.get(comparison.kind, kernels.HOLDS)
    return Form(kind, goals, names, types, tuple(range(len(types))), goals[-1], constant)


def comparison_forms(
    vocabulary: Vocabulary, comparison: Comparison, constants: int, cuts: int
) -> Iterator[Form]:
    """With at most so many constants, or so many thresholds."""
    types = tuple(a.type for a in comparison.mode.arguments if a.role != CONSTANT)
    form, symbols = partial(comparison_form, vocabulary, comparison), vocabulary.database.symbols
    if comparison.kind == join_kernels.OFFSET:
        most = join_kernels.MAX_OFFSET if constants > 100 else 1
        vocabulary.is_abridged |= most == 1
        yield from (form(step, step) for step in range(1, most + 1))
    elif len(types) == 2:
        yield form(None)
    else:
        runs = [ids for _, ids in vocabulary.values({types[0]})]
        ids, counts = np.unique(np.concatenate([np.empty(0, np.int32), *runs]), return_counts=True)
        vocabulary.is_abridged |= types[0] in vocabulary.computed_types
        if comparison.kind == join_kernels.VALUE:
            vocabulary.is_abridged |= len(ids) > constants
            common = ids[np.argsort(-counts, kind="stable")[:constants]]
            yield from (form(symbols.term(value)) for value in common.tolist())
        else:
            yield from _threshold_forms(vocabulary, comparison, ids, counts, cuts)


def _threshold_forms(
    vocabulary: Vocabulary, comparison: Comparison, ids: Ids, counts: Longs, cuts: int
) -> Iterator[Form]:
    """Between each two values; or if those are too many, at quantiles."""
    symbols = vocabulary.database.symbols
    order = np.argsort(symbols.numbers[ids])[: np.isfinite(symbols.numbers[ids]).sum()]
    order = order[::-1] if comparison.kind == join_kernels.AT_LEAST else order
    values, places = ids[order].tolist(), np.arange(len(order) - 1)
    if len(places) > cuts:
        vocabulary.is_abridged = True
        shares = np.cumsum(counts[order])[:-1] / counts[order].sum()
        wanted = np.arange(1, cuts + 1) / (cuts + 1)
        places = np.unique(np.searchsorted(shares, wanted).clip(max=len(places) - 1))
    for n in places.tolist():
        cut = threshold(comparison, symbols.term(values[n]), symbols.term(values[n + 1]))
        yield comparison_form(vocabulary, comparison, cut, float(symbols.numbers[values[n]]))
