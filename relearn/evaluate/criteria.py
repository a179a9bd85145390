"""Criteria that charge a model's fit on its training examples for its size."""

from math import log, log2, pi

import numpy as np

from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.errors import SettingError
from relearn.learners.base import Learner
from relearn.metrics.scores import NumberScores, Scores
from relearn.models.additive import Linear, NaiveBayes
from relearn.models.clauses import ClauseModel
from relearn.models.rule_list import RuleList
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree

CRITERIA = "aic", "bic", "mdl"


def criteria(learner: Learner, task: Task | TableTask) -> dict[str, float]:
    """The likelihood is that of the labels given the rest; for a number, with normal errors.

    `mdl` is in bits: those of the labels, half of log2(examples) for each parameter, and those
    that name the column or the predicate of each test.
    """
    parameters, tests, choices = _parts(learner, task)
    scores = learner.test(task).scores
    size = scores.examples
    if isinstance(scores, Scores):
        likelihood = -size * (scores.log_loss or 0.0)
    else:
        assert isinstance(scores, NumberScores)
        variance = max(scores.rmse**2, np.finfo(float).tiny)
        likelihood, parameters = -size / 2 * (log(2 * pi * variance) + 1), parameters + 1
    return {
        "log_likelihood": likelihood,
        "parameters": parameters + tests,
        "aic": 2 * (parameters + tests - likelihood),
        "bic": (parameters + tests) * log(size) - 2 * likelihood,
        "mdl": (parameters + tests) * log2(size) / 2
        + tests * log2(max(1, choices))
        - likelihood / log(2),
    }


def _parts(learner: Learner, task: Task | TableTask) -> tuple[int, int, int]:
    """Its free numbers, its tests, and how many things each of those could have been about."""
    model = learner.model
    if isinstance(model, ClauseModel) and isinstance(task, Task):
        return (
            len(model.rules) + 1,
            model.literals - model.size.rules,
            len(task.program.definitions),
        )
    if isinstance(model, TableModel):
        predictor, (rules, literals) = model.predictor, model.size
        free, columns = max(1, model.target.outputs - 1), len(model.schema.columns)
        match predictor:
            case DecisionTree():
                return rules * free, rules - 1, columns
            case RuleList():
                return (rules + 1) * free, literals - rules, columns
            case NaiveBayes():
                return literals - 1 + len(predictor.gaussian) * rules, 0, 0
            case Linear() if learner.name != "perceptron" or not predictor.classes:
                # One weight of each category, and one class of several, follow from the others.
                levels = int((predictor.levels.amounts != 0).any(axis=0).sum()) - len(
                    predictor.levels.columns
                )
                return free * (1 + int(predictor.slopes.any(axis=1).sum()) + levels), 0, 0
    hint = "Trees, rules, clauses, bayes and logistic have one. Choose by validation."
    raise SettingError(
        f"a model of {learner.name} has no likelihood with countable parameters", hint=hint
    )
