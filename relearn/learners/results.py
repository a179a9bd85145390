"""What running a model has to report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from relearn.data.labels import Target
from relearn.data.task import Examples, Task
from relearn.engine.coverage import Proofs, proofs_in, with_clauses
from relearn.engine.database import Database
from relearn.engine.dependencies import Dependencies
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.jit import Floats, Ids, Mask
from relearn.engine.memo import FEW_EXAMPLES
from relearn.engine.procedures import is_provided
from relearn.engine.symbols import Symbols
from relearn.errors import RelearnError, count, some_of
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, predicate_of
from relearn.logic.writer import write
from relearn.metrics.outcomes import Outcomes
from relearn.metrics.scores import Scores
from relearn.models.clauses import ClauseModel

_EXAMPLES_SHOWN = 5


def listed(examples: Examples, symbols: Symbols) -> str:
    """The first few, as text."""
    shown = examples.take(np.arange(min(examples.size, _EXAMPLES_SHOWN)))
    texts = [write(term) for term in shown.terms(symbols)]
    text = ", ".join(text if len(text) <= 60 else f"{text[:57]}..." for text in texts)
    return (
        text if shown.size == examples.size else f"{text} and {examples.size - shown.size:,} more"
    )


@dataclass
class Predictions:
    examples: Examples
    symbols: Symbols
    proofs: Proofs
    probability: Floats
    warnings: list[str]

    @classmethod
    def of(
        cls, model: ClauseModel, examples: Examples, symbols: Symbols, proofs: Proofs
    ) -> "Predictions":
        warnings = []
        for kind, outcome in ((OutOfSteps, "ran out of steps"), (ProofError, "raised an error")):
            if failed := sorted(n for n, e in proofs.errors.items() if isinstance(e, kind)):
                first = listed(examples.take(np.array(failed[:1])), symbols)
                warnings.append(
                    f"{count(len(failed), 'proof')} {outcome}, and counted as false. "
                    f"The first was of {first}: {proofs.errors[failed[0]].message}."
                )
        return cls(examples, symbols, proofs, model.probabilities(proofs), warnings)

    @property
    def predicted(self) -> Mask:
        return self.proofs.covered

    @property
    def probabilities(self) -> Floats:
        return np.column_stack([1 - self.probability, self.probability])

    def table(self) -> list[list[Any]]:
        """A header, and a row for each example in input order."""
        terms, labels = self.examples.terms(self.symbols), self.predicted.tolist()
        return [["example", "prediction", "p_true", "p_false"]] + [
            [write(term), str(label).lower(), round(p, 6), round(1 - p, 6)]
            for term, label, p in zip(terms, labels, self.probability.tolist(), strict=True)
        ]


def predict(model: ClauseModel, task: Task, examples: Examples) -> Predictions:
    def prepared() -> tuple[Database, list[str]]:
        clauses = [*model.clauses, *model.invented]
        database, warnings = database_for(clauses, task, model.target, model.max_steps)
        return with_clauses(database, model.clauses, model.invented, None), warnings

    with asking(model, task, model.target, examples.columns, prepared) as (database, ids, warnings):
        proofs = proofs_in(database, model.clauses, ids)
    found = Predictions.of(model, examples, task.program.symbols, proofs)
    found.warnings += warnings
    return found


@contextmanager
def asking(
    model: object,
    task: Task,
    target: Predicate,
    examples: Ids,
    prepared: Callable[[], tuple[Database, list[str]]],
) -> Iterator[tuple[Database, Ids, list[str]]]:
    """A database for running a model, with the examples in its symbols, and any warnings.

    For a few examples it is the one of the last call, with its indexes and plans.
    """
    program, size = task.program, examples.shape[1]
    definitions = (own for predicate, own in program.definitions.items() if predicate != target)
    sources = model, task.declarations, *definitions
    with program.memo.lending(sources, size, prepared) as (database, warnings):
        if size <= FEW_EXAMPLES:
            database.planned = database.planned or {}
            examples = database.symbols.adopted(examples, program.symbols)
        yield database, examples, [*warnings]


def database_for(
    clauses: Sequence[Clause], task: Task, target: Predicate, max_steps: int
) -> tuple[Database, list[str]]:
    """The task's background, with warnings of what the clauses need and it lacks."""
    program = task.background(target)
    dependencies = Dependencies(program)
    goals = dependencies.leaves(*(goal for clause in clauses for goal in clause.body))
    own = {target, *(clause.predicate for clause in clauses)}
    used = dict.fromkeys(p for p in map(predicate_of, goals) if p not in own)
    missing = [p for p in used if p not in task.program.definitions and not is_provided(p)]
    if missing and not any(predicate in task.program.definitions for predicate in used):
        names = some_of([*map(str, missing)])
        hint = "Name the background knowledge among the sources."
        raise RelearnError(f"the model needs {names}, which the sources do not define", hint=hint)
    for predicate in missing:
        program.declare(predicate)
    warnings = [f"The model uses {p}, which is not defined, so it is empty." for p in missing]
    return Database(program, max_steps), warnings


@dataclass
class Evaluation:
    """Predictions for examples whose labels are known."""

    predictions: Predictions
    costs: str | None = None

    @property
    def warnings(self) -> list[str]:
        return self.predictions.warnings

    @property
    def outcomes(self) -> Outcomes:
        found = self.predictions
        target = Target(str(found.examples.predicate), (False, True))
        return Outcomes(target, found.examples.positive, found.predicted, found.probabilities, True)

    @cached_property
    def scores(self) -> Scores:
        scores = self.outcomes.scores(self.costs)
        assert isinstance(scores, Scores)
        return scores

    def mistakes(self) -> list[str]:
        """A line on the positives that are missed, and one on the negatives that are covered."""
        examples, predicted = self.predictions.examples, self.predictions.predicted
        kinds = {
            "Positive but not covered": examples.positive & ~predicted,
            "Negative but covered": ~examples.positive & predicted,
        }
        return [
            f"{title}: {listed(examples.take(wrong), self.predictions.symbols)}."
            for title, wrong in kinds.items()
            if wrong.any()
        ]

    def as_dict(self) -> dict[str, Any]:
        errors = self.predictions.proofs.errors.values()
        out_of_steps = sum(isinstance(error, OutOfSteps) for error in errors)
        return self.scores.as_dict() | {
            "out_of_steps": out_of_steps,
            "errors": len(errors) - out_of_steps,
        }

    def __str__(self) -> str:
        return "\n\n".join(filter(None, [str(self.scores), "\n".join(self.mistakes())]))
