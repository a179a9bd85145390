"""Runs a model over columns on new data: rows, rows that link into background, or atoms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from relearn.data.labels import Labels, Target
from relearn.data.table import (
    Column,
    Matrix,
    cell_text,
)
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError, count
from relearn.learners.table_values import listing_of, queried, values_of, with_names
from relearn.metrics.outcomes import Outcomes
from relearn.metrics.scores import NumberScores, Scores
from relearn.models.table_model import Subject, TableModel


@dataclass
class TablePredictions:
    model: TableModel
    values: Matrix
    listing: Callable[[], tuple[str, Sequence[object]]]  # a title, and a name for each row
    warnings: list[str] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.model.target.texts

    @cached_property
    def outputs(self) -> Floats:
        outputs, decision = self.model.predictor.outputs(self.values), self.model.decision
        return decision.adjusted(outputs) if decision else outputs

    @cached_property
    def decided(self) -> np.ndarray:
        """Positions among the classes, or numbers."""
        predictor, decision = self.model.predictor, self.model.decision
        if decision and not predictor.names_classes:
            return decision.decide(self.outputs)
        return predictor.decide(self.values) if self.classes else self.outputs[:, 0]

    @property
    def predicted(self) -> np.ndarray:
        labels = self.model.target.classes
        if labels is None:
            return self.decided
        return np.array(labels, object if isinstance(labels[0], str) else None).take(self.decided)

    @property
    def probabilities(self) -> Floats:
        return self.outputs

    def table(self) -> list[list[Any]]:
        """A header, and a row for each example in input order."""
        (title, names), target, classes = self.listing(), self.model.target, self.classes
        if not classes:
            shown = [
                cell_text(Column("", "date"), x) if target.is_date else x
                for x in self.decided.tolist()
            ]
            return [[title, "prediction"], *map(list, zip(names, shown, strict=True))]
        order = slice(None, None, -1 if self.model.schema.of_truth else 1)
        named = map(classes.__getitem__, self.decided.tolist())
        rows = zip(names, named, *self.outputs[:, order].T.round(6).tolist(), strict=True)
        return [[title, "prediction", *(f"p_{name}" for name in classes[order])], *map(list, rows)]


@dataclass
class TableEvaluation:
    """Predictions for examples whose labels are known."""

    predictions: TablePredictions
    outcomes: Outcomes
    costs: str | None = None

    @property
    def warnings(self) -> list[str]:
        return self.predictions.warnings

    @cached_property
    def scores(self) -> Scores | NumberScores:
        return self.outcomes.scores(self.costs)

    def mistakes(self) -> list[str]:
        return []

    def as_dict(self) -> dict[str, Any]:
        return self.scores.as_dict()

    def __str__(self) -> str:
        return str(self.scores)


def predictions(model: TableModel, task: Task | TableTask, name: str) -> TablePredictions:
    if isinstance(task, TableTask):
        return _for_rows(model, task, name)
    from relearn.learners.atoms import asked

    task = task.fork()
    return for_atoms(model, task, *asked(subject_of(model), task))


def labelled(
    model: TableModel, task: Task | TableTask, name: str
) -> tuple[TablePredictions, Labels]:
    """For the examples that have labels."""
    if isinstance(task, Task):
        from relearn.learners.atoms import labels_at, texts_of

        (predicate, label_at), symbols = subject_of(model), task.program.symbols
        examples, is_number = task.examples(predicate), model.target.classes is None
        examples = examples.take(examples.positive) if is_number else examples
        inputs = (
            examples.columns if label_at is None else np.delete(examples.columns, label_at, axis=0)
        )
        found = for_atoms(model, task, inputs, lambda: texts_of(examples, symbols))
        if label_at is None:
            return found, Labels(model.target, examples.positive.astype(np.int32))
        return found, labels_at(examples, label_at, symbols, is_number)
    found, labels, _ = _labelled_rows(model, task, name)
    return found, labels


def _labelled_rows(
    model: TableModel, task: TableTask, name: str
) -> tuple[TablePredictions, Labels, Floats | None]:
    _refuse_table(model)
    own = model.target.name if task.table.find(model.target.name) is not None else None
    if not (task.labels or task.target or own):
        raise DataError(f"the data has no column {model.target.name} to score the predictions by")
    known = replace(task, positive=()).labelled(
        "classify" if model.target.classes else "regress", own
    )
    assert known.labels
    found = _for_rows(model, known, name)
    found.warnings += known.warnings[len(task.warnings) :]
    return found, known.labels, known.weights


def evaluation(model: TableModel, task: Task | TableTask, name: str) -> TableEvaluation:
    """A negative example that names a class is right if some other class is predicted."""
    if isinstance(task, TableTask):
        return _judged(*_labelled_rows(model, task, name))
    judged = _judged(*labelled(model, task, name), None)
    if model.schema.of_truth or model.target.classes is None:
        return judged
    found, named = judged.predictions, judged.outcomes.actual
    examples = task.examples(subject_of(model).predicate)
    if examples.positive.all():
        return judged
    shares = np.column_stack([found.probabilities, np.zeros(len(named))])
    own = shares[np.arange(len(named)), np.minimum(named, shares.shape[1] - 1)]
    target = Target(str(examples.predicate), (False, True))
    chances = np.column_stack([1 - own, own])
    outcomes = Outcomes(target, examples.positive, named == found.decided, chances, of_atoms=True)
    return TableEvaluation(found, outcomes)


def _judged(found: TablePredictions, labels: Labels, weights: Floats | None) -> TableEvaluation:
    known = found.model.target
    target, actual = labels.in_terms_of(known)
    if new := target.texts[len(known.texts) :]:
        found.warnings.append(
            f"The model never saw {count(len(new), 'class', 'classes')} here, such as {new[0]}."
        )
    shares = found.probabilities if known.classes else None
    return TableEvaluation(
        found, Outcomes(target, actual, found.decided, shares, found.model.schema.of_truth, weights)
    )


def subject_of(model: TableModel) -> Subject:
    if model.schema.subject is None:
        raise DataError("the model was learned from a table, and there is none among the sources")
    return model.schema.subject


def _refuse_table(model: TableModel) -> None:
    if model.schema.subject:
        raise DataError(
            f"the model is about {model.schema.subject.predicate}, and cannot be run on a table"
        )


def _for_rows(model: TableModel, task: TableTask, name: str) -> TablePredictions:
    _refuse_table(model)
    table = with_names(task.table, model, name)
    values, warnings = values_of(model, task, table)
    return TablePredictions(model, values, partial(listing_of, table, model.schema), warnings)


def for_atoms(
    model: TableModel, task: Task, inputs: Ids, names: Callable[[], list[str]]
) -> TablePredictions:
    columns = range(len(model.schema.columns))
    values, warnings = queried(model, task, subject_of(model).predicate, inputs, columns)
    return TablePredictions(model, values, lambda: ("example", names()), warnings)
