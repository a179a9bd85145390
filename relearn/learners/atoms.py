"""Examples that are atoms, as the inputs and the labels that an attribute learner needs."""

from collections.abc import Callable

import numpy as np

from relearn.data.inference import is_function
from relearn.data.labels import Aim, Labels, Target, labels_of_numbers
from relearn.data.modes import CONSTANT
from relearn.data.task import Examples, Task
from relearn.engine.jit import Ids
from relearn.engine.rowset import RowSet
from relearn.engine.symbols import Symbols
from relearn.errors import DataError, RelearnError
from relearn.learners.classes import open_questions
from relearn.learners.clause_run import ClauseRun
from relearn.learners.estimator import Estimator
from relearn.learners.propositional import Relations, head_types
from relearn.learners.run import Run
from relearn.logic.terms import Var, arguments, is_ground, variables
from relearn.logic.writer import write
from relearn.models.table_model import Subject


def of_atoms(learner: Estimator, task: Task, run: Run) -> Relations:
    clauses = ClauseRun(learner, task, run)
    examples, types = clauses.examples, head_types(clauses)
    label_at, is_number = _label_argument(clauses, learner.aim)
    if label_at is not None:
        examples = examples.take(examples.positive)
        labels = labels_at(examples, label_at, clauses.database.symbols, is_number)
        inputs, weights = np.delete(examples.columns, label_at, axis=0), np.ones(examples.size)
        del types[label_at]
    else:
        problems = clauses.labelled()
        examples, weights = problems.examples, problems.weights
        if problems.assumption == "sampled" and not examples.positive.all():
            # Unlabelled tuples count for as much as the positives, however many they are.
            odds = np.sqrt(min(1, examples.positive.sum() / (~examples.positive).sum()))
            weights = np.where(examples.positive, 1 / odds, odds)
        labels = Labels(
            Target(str(examples.predicate), (False, True)), examples.positive.astype(np.int32)
        )
        inputs = examples.columns
    subject = Subject(examples.predicate, label_at)
    return Relations(
        learner, clauses, np.ascontiguousarray(inputs), types, labels, weights, subject
    )


def _label_argument(clauses: ClauseRun, aim: Aim) -> tuple[int | None, bool]:
    """The argument that the others determine, if it is a class or a measurement; and which."""
    _, columns, positive, _ = clauses.examples
    head, task, last = clauses.bias.heads[0], clauses.task, len(columns) - 1
    if (
        task.outputs() is not None
        if aim == "regress"
        else aim == "auto" and task.gives_measurements()
    ):
        return last, True
    if aim == "regress":
        hint = "It is the last argument of each positive, as in pos(price(house1, 250))."
        raise DataError(f"{clauses.examples.predicate} gives no number to predict", hint=hint)
    if head.is_flat and head.roles.count(CONSTANT) == 1 and last > 0:
        at = head.roles.index(CONSTANT)
        owners = RowSet(last).add(np.delete(columns, at, axis=0))
        labelled = np.isin(owners, owners[positive]).all() and np.ptp(columns[at, positive]) > 0
        if labelled and (is_function(columns[:, positive], [at]) or positive.all()):
            return at, False
    return None, False


def labels_at(examples: Examples, position: int, symbols: Symbols, is_number: bool) -> Labels:
    """A class is known by its text in Prolog."""
    name, ids = str(examples.predicate), examples.columns[position]
    if is_number:
        if not np.isfinite(numbers := symbols.numbers[ids]).all():
            raise DataError(f"the last argument of {name} is not always a number")
        return labels_of_numbers(name, numbers)
    distinct, codes = np.unique(ids, return_inverse=True)
    texts = [write(symbols.term(n), priority=999) for n in distinct.tolist()]
    classes = sorted(texts)
    return Labels(
        Target(name, tuple(classes)), np.array([classes.index(t) for t in texts], np.int32)[codes]
    )


def texts_of(examples: Examples, symbols: Symbols) -> list[str]:
    return [write(term) for term in examples.terms(symbols)]


def asked(subject: Subject, task: Task) -> tuple[Ids, Callable[[], list[str]]]:
    """The arguments of the task's questions, but for any label; and a way to list them."""
    symbols, (predicate, label_at) = task.program.symbols, subject
    if questions := open_questions(predicate, task):
        rows = [[a for n, a in enumerate(arguments(q.head)) if n != label_at] for q in questions]
        for question, row in zip(questions, rows, strict=True):
            if not all(map(is_ground, row)):
                raise RelearnError(
                    "a question may hold a variable only for what is predicted", question.place
                )
        inputs = np.array([*map(symbols.intern_all, rows)]).T.copy()
        blank: dict[Var, str] = dict.fromkeys(variables(*(q.head for q in questions)), "_")
        return inputs, lambda: [write(q.head, blank) for q in questions]
    examples = task.questions(predicate)
    inputs = examples.columns if label_at is None else np.delete(examples.columns, label_at, axis=0)
    return inputs, lambda: texts_of(examples, symbols)
