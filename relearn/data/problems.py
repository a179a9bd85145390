"""Turns examples into two-class problems, one for each head that a rule can have.

Where a task gives no negatives, this is also where something is assumed in their place.
"""

from collections.abc import Iterator
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.bias import Bias
from relearn.data.inference import Inference, is_function
from relearn.data.modes import CONSTANT, INPUT, Mode
from relearn.data.task import Examples
from relearn.engine.jit import Floats, Ids, Mask
from relearn.engine.primitives import Bindings
from relearn.engine.rowset import RowSet, distinct
from relearn.engine.symbol_kernels import COMPOUND
from relearn.logic.terms import Term, arguments, substitute

Assumption = Literal["given", "functional", "closed", "sampled"]

EXPLANATIONS: dict[Assumption, str] = {
    "functional": "With no negative examples, each input was taken to have only the output given.",
    "closed": "Every other combination of the arguments' values was taken as a negative example.",
    "sampled": "With no negative examples, the positives were taken as a sample, and short rules "
    "that hold for few other combinations of values were preferred.",
}
_WRONG_OUTPUTS = 16
_SAMPLE_SIZES = 20_000, 200_000
_STRUCTURED_SAMPLE = 2_000  # rules on lists and other terms may need the solver for each


class Problem(NamedTuple):
    """Distinct labelled atoms that all match `head`, whose constants are filled in."""

    mode: Mode
    head: Term
    columns: Ids  # (arity, examples)
    values: Ids  # (the head's variables, examples)
    statistics: Floats  # (2, examples): weight as a positive, and as a negative
    assumed: Mask  # the negatives that the task did not give
    open_world: bool  # whether those are only unlabelled, and may be true


class Problems:
    def __init__(
        self, inference: Inference, bias: Bias, closed_world: bool, random: np.random.Generator
    ) -> None:
        self.inference = inference
        self.bias = bias
        self.random = random
        self.symbols = inference.database.symbols
        rows = RowSet(len(inference.examples.columns) + 1)
        listed = rows.add(np.vstack([inference.examples.columns, inference.examples.positive]))
        labelled = rows.since()
        self.examples = Examples(inference.target, labelled[:-1], labelled[-1] == 1)
        self.repeats = inference.examples.size - self.examples.size
        atoms = RowSet(len(labelled) - 1).add(labelled[:-1])
        self.contradictions = self.examples.take(
            (np.bincount(atoms)[atoms] > 1) & self.examples.positive
        )
        self.given = self.examples.size
        self.weights = np.bincount(listed).astype(float) ** inference.task.counts_repeats
        head = bias.heads[0]
        self.outputs = [n for n, role in enumerate(head.roles) if role != INPUT and head.is_flat]
        self.assumption: Assumption = "given"
        if closed_world or self.examples.positive.all():
            self.assumption = "closed" if closed_world else "sampled"
            if self.outputs and self.examples.positive.all():
                functional = is_function(self.examples.columns, self.outputs)
                self.assumption = "functional" if functional else self.assumption
        if self.assumption in ("closed", "sampled"):
            self._add_negatives(*self._other_tuples())
        elif self.assumption == "functional" and CONSTANT not in head.roles:
            self._add_negatives(self._wrong_outputs(), 1.0)

    def __iter__(self) -> Iterator[Problem]:
        """Classes come in the order in which the examples first name them."""
        for mode in self.bias.heads:
            columns, positive = self.examples.columns, self.examples.positive
            bindings = Bindings(self.symbols, {}, len(positive))
            fits: Mask = np.ones(len(positive), np.bool_)
            for pattern, column in zip(arguments(mode.template), columns, strict=True):
                fits &= bindings.unify(pattern, column)
            fixed = [argument.variable for argument in mode.having(CONSTANT)]
            values = bindings.stacked([a.variable for a in mode.arguments if a.role != CONSTANT])
            constants = bindings.stacked(fixed)
            for choice in distinct(constants[:, fits & positive]).T:
                terms = dict(zip(fixed, map(self.symbols.term, choice.tolist()), strict=True))
                chosen = fits & (constants == choice[:, None]).all(axis=0)
                problem = Problem(
                    mode,
                    substitute(mode.template, terms),
                    columns,
                    values,
                    np.array([chosen & positive, chosen & ~positive]) * self.weights,
                    np.arange(len(positive)) >= self.given,
                    self.assumption == "sampled",
                )
                if self.assumption == "functional" and fixed and mode.is_flat:
                    # Each example of another class, relabelled as this one, is a negative.
                    problem = problem._replace(columns=columns.copy(), assumed=~chosen)
                    problem.columns[[r == CONSTANT for r in mode.roles]] = choice[:, None]
                    problem.statistics[1] = ~chosen
                yield _without_unused(problem)

    def _add_negatives(self, candidates: Ids, weight: float) -> None:
        rows = RowSet(len(candidates))
        rows.add(self.examples.columns)
        known = len(rows)
        rows.add(candidates)
        added = rows.since(known)
        self.examples = Examples(
            self.examples.predicate,
            np.hstack([self.examples.columns, added]),
            np.append(self.examples.positive, np.zeros(added.shape[1], np.bool_)),
        )
        self.weights = np.append(self.weights, np.full(added.shape[1], weight))

    def _domains(self) -> list[Ids]:
        typing = self.inference.typing
        return [typing.of[position].ids for position in typing.head]

    def _other_tuples(self) -> tuple[Ids, float]:
        """Every combination of values, or a sample in which each stands for several."""
        domains = self._domains()
        total = prod(map(len, domains))
        size = int(np.clip(10 * self.examples.size, *_SAMPLE_SIZES))
        if any((self.symbols.kinds(domain) == COMPOUND).any() for domain in domains):
            size = _STRUCTURED_SAMPLE
        if total <= size:
            grid = np.meshgrid(*domains, indexing="ij")
            return np.array(grid, np.int32).reshape(len(domains), total), 1.0
        sample = distinct(np.array([self.random.choice(domain, size) for domain in domains]))
        return sample, min(total / sample.shape[1], 1e15)

    def _wrong_outputs(self) -> Ids:
        domains = self._domains()
        wrong = []
        for output in self.outputs:
            count = min(len(domains[output]), _WRONG_OUTPUTS)
            rows = np.repeat(self.examples.columns, count, axis=1)
            if count < len(domains[output]):
                rows[output] = self.random.choice(domains[output], rows.shape[1])
            else:
                rows[output] = np.tile(domains[output], self.examples.size)
            wrong.append(rows)
        return np.hstack(wrong)


def _without_unused(problem: Problem) -> Problem:
    used = problem.statistics.any(axis=0)
    return problem._replace(
        columns=problem.columns.compress(used, axis=1),
        values=problem.values.compress(used, axis=1),
        statistics=problem.statistics.compress(used, axis=1),
        assumed=problem.assumed[used],
    )
