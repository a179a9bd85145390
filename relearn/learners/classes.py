"""Predictions for questions that leave the class open, as in `kind(tweety, _)`."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from relearn.data.task import Examples, Task
from relearn.engine.jit import Floats
from relearn.errors import RelearnError, count, printable
from relearn.learners.results import Predictions, predict
from relearn.logic.clauses import CAPITAL_HINT, Clause
from relearn.logic.terms import Predicate, Term, Var, arguments, compound, is_ground, variables
from relearn.logic.writer import write
from relearn.models.clauses import ClauseModel


@dataclass
class ClassPredictions:
    """The class is that of the first rule that applies, as in Prolog; None if no rule does."""

    questions: list[Term]
    classes: list[str]
    predicted: np.ndarray
    probabilities: Floats  # (questions, classes)
    warnings: list[str]

    def table(self) -> list[list[Any]]:
        rows = zip(
            self.questions, self.predicted, self.probabilities.round(6).tolist(), strict=True
        )
        return [["example", "prediction", *(f"p_{name}" for name in self.classes)]] + [
            [write(question, dict.fromkeys(variables(question), "_")), label, *shares]
            for question, label, shares in rows
        ]


def open_questions(target: Predicate, task: Task) -> list[Clause]:
    """The target's plain facts, if any of them has a variable."""
    definition = task.program.definitions.get(target)
    if definition is None or all(rule.body for rule in definition.rules):
        return []
    return [clause for clause in definition.clauses(task.program.symbols) if not clause.body]


def classify(model: ClauseModel, task: Task, questions: list[Clause]) -> ClassPredictions:
    """Ask the model about each class in turn. The other classes share what the winner leaves."""
    heads = [arguments(clause.head) for clause in model.clauses]
    first = next(question for question in questions if not is_ground(question.head))
    position = next(n for n, arg in enumerate(arguments(first.head)) if not is_ground(arg))
    for question in questions:
        args = arguments(question.head)
        fits = type(args[position]) is Var and sum(not is_ground(arg) for arg in args) == 1
        if not fits or not heads or not all(is_ground(head[position]) for head in heads):
            raise RelearnError(
                "a question may hold a variable only for the class, and then all must",
                question.place or first.place,
                CAPITAL_HINT,
            )
    task = task.fork()
    symbols = task.program.symbols
    of_rules = symbols.intern_all(head[position] for head in heads)
    classes = list(dict.fromkeys(of_rules.tolist()))
    rows = [
        [0 if type(a) is Var else symbols.intern(a) for a in arguments(q.head)] for q in questions
    ]
    columns = np.repeat(np.array(rows, np.int32).T, len(classes), axis=1)
    columns[position] = np.tile(classes, len(questions))
    found = predict(
        model, task, Examples(model.target, columns, np.ones(columns.shape[1], np.bool_))
    )

    applies = found.proofs.by_clause.reshape(len(heads), len(questions), len(classes)).max(axis=2)
    names = [
        printable(term) if isinstance(term, str) else write(term)
        for term in map(symbols.term, classes)
    ]
    predicted = np.full(len(questions), None, object)
    probabilities = np.full((len(questions), len(classes)), 1 / len(classes))
    for row, rules in enumerate(applies.T.tolist()):
        if True in rules:
            rule = rules.index(True)
            winner, share = classes.index(of_rules[rule]), model.rules[rule].covers.probability
            probabilities[row] = (1 - share) / max(1, len(classes) - 1)
            predicted[row], probabilities[row, winner] = names[winner], share
    terms = [question.head for question in questions]
    return ClassPredictions(terms, names, predicted, probabilities, found.warnings)


def rival_classes(model: ClauseModel, task: Task, found: Predictions) -> list[str]:
    """With only positives to test on, a rule for another class could apply unnoticed."""
    heads, examples = [arguments(clause.head) for clause in model.clauses], found.examples
    labels = [head[-1] for head in heads if head and is_ground(head[-1])]
    if len(labels) < len(heads) or len(set(labels)) < 2 or not examples.positive.all():
        return []
    freed = tuple(
        rule._replace(
            clause=Clause(compound(model.target.name, *head[:-1], Var()), rule.clause.body)
        )
        for rule, head in zip(model.rules, heads, strict=True)
    )
    applies = predict(replace(model, rules=freed), task, examples).proofs.by_clause
    is_other = found.symbols.intern_all(labels)[:, None] != examples.columns[-1]
    torn = int(((applies & is_other).any(axis=0) & found.predicted).sum())
    warning = f"{count(torn, 'example')} counted as right can be proved for another class too."
    return [warning] if torn else []
