"""Features that are queries on background knowledge."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import nan
from typing import Literal

import numpy as np

from relearn.data.spelling import categories
from relearn.data.table import Column, Field
from relearn.engine.jit import Floats, Ids
from relearn.engine.symbols import Symbols
from relearn.features.kernels import CANCELLED
from relearn.logic.clauses import NEGATIONS, Clause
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
from relearn.logic.writer import letters, write

Summary = Literal["exists", "count", "category", "number", "min", "max", "mean", "sum"]


@dataclass(frozen=True)
class Feature:
    """A summary of a query's distinct solutions for an example.

    The head has the example's arguments and then, unless the summary is `exists` or `count`, the
    value to summarise. A `category` or `number` is the one value that the solutions have. With no
    solutions, anything but `exists` and `count` is missing. A total is rounded to `decimals`.
    """

    summary: Summary
    clause: Clause
    decimals: int | None = None

    @property
    def has_value(self) -> bool:
        return self.summary not in ("exists", "count")

    @property
    def inputs(self) -> tuple[Term, ...]:
        return arguments(self.clause.head)[: -1 if self.has_value else None]

    @property
    def value(self) -> Term:
        return arguments(self.clause.head)[-1]

    @cached_property
    def outputs(self) -> tuple[Term, ...]:
        """What tells two solutions apart, the value first."""
        if self.summary == "exists":
            return ()
        if self.summary not in ("count", "mean", "sum"):
            return (self.value,)
        goals = (goal for goal in self.clause.body if predicate_of(goal) not in NEGATIONS)
        value = [self.value] if self.has_value else []
        known = {*variables(*self.inputs), *value}
        return (*value, *(variable for variable in variables(*goals) if variable not in known))

    @cached_property
    def query(self) -> Clause:
        return Clause(compound("f", *self.inputs, *self.outputs), self.clause.body)

    def over(self, inputs: Sequence[Var], shared: Collection[Var] = ()) -> "Feature":
        """The same for these variables. Its others are new, unless they are `shared`."""
        names: dict[Var, Term] = {}
        equations = []
        for term, variable in zip(self.inputs, inputs, strict=True):
            if type(term) is Var and term not in names:
                names[term] = variable
            else:
                equations.append(compound("=", variable, term))
        for variable in variables(self.clause.head, *self.clause.body):
            names.setdefault(variable, variable if variable in shared else Var())
        value = [substitute(self.value, names)] if self.has_value else []
        body = (substitute(goal, names) for goal in (*equations, *self.clause.body))
        return replace(self, clause=Clause(compound("f", *inputs, *value), tuple(body)))

    def __str__(self) -> str:
        """The example's arguments are A, B and so on."""
        fresh, inputs = letters(), [Var() for _ in self.inputs]
        names, general = dict(zip(inputs, fresh, strict=False)), self.over(inputs)
        goals, value = general.clause.body, [general.value] if self.has_value else []
        for variable, uses in Counter(occurrences(*goals, *value)).items():
            if variable not in names:
                names[variable] = next(fresh) if uses > 1 else "_"
        query = ", ".join(write(goal, names, 999) for goal in goals) or "true"
        if not self.has_value:
            return query if self.summary == "exists" else f"count{{{query}}}"
        prefix = "" if self.summary in ("category", "number") else self.summary
        shown = write(general.value, names, 999)
        return f"{prefix}{{{shown}: {query}}}" if goals else shown


def summarise(summary: Summary, owners: Ids, values: Ids, symbols: Symbols, size: int) -> Floats:
    """From a row for each solution. A category comes out as its symbol."""
    if summary in ("exists", "count"):
        counts = np.bincount(owners, minlength=size).astype(float)
        return np.minimum(counts, 1) if summary == "exists" else counts
    numbers = values.astype(float) if summary == "category" else symbols.numbers[values]
    if not (known := np.isfinite(numbers)).all():
        owners, numbers = owners[known], numbers[known]
    if summary in ("mean", "sum"):
        counts = np.bincount(owners, minlength=size).astype(float)
        counts[counts == 0] = nan
        sums = np.bincount(owners, numbers, size)
        sums[abs(sums) < CANCELLED * np.bincount(owners, abs(numbers), size)] = 0
        return sums / counts if summary == "mean" else sums + 0 * counts
    least, most = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(least, owners, numbers)
    np.maximum.at(most, owners, numbers)
    found = most if summary == "max" else least
    return np.where(least <= most if summary in ("min", "max") else least == most, found, nan)


def as_field(feature: Feature, cells: Floats, symbols: Symbols) -> Field:
    name = str(feature)
    if feature.summary != "category":
        kinds: dict[str, Literal["truth", "count"]] = {"exists": "truth", "count": "count"}
        return Field(Column(name, kinds.get(feature.summary, "number")), cells)
    return as_category(name, cells, symbols)


def as_category(name: str, cells: Floats, symbols: Symbols) -> Field:
    ids, codes = np.unique(np.fmax(cells, -1).astype(np.int64), return_inverse=True)
    texts = [None if n < 0 else write(symbols.term(n), priority=999) for n in ids.tolist()]
    return categories(name, texts, codes)
