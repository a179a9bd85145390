"""Makes some classes count for more in a fit, and afterwards corrects the model for that."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Floats
from relearn.learners import table_results
from relearn.learners.results import predict
from relearn.learners.rows import weights_of
from relearn.learners.run import Run
from relearn.metrics.costs import cost_matrix
from relearn.models.clauses import ClauseModel, Counts, Rule
from relearn.models.decision import Decision
from relearn.models.rule_list import RuleList
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree

if TYPE_CHECKING:
    from relearn.learners.base import Learner, Model

_MOST_REPEATS = 100


def _labels(task: Task | TableTask) -> tuple[list[str], np.ndarray, Floats]:
    if isinstance(task, Task):
        positive = task.examples().positive
        return ["false", "true"], positive.astype(np.intp), np.ones(len(positive))
    assert task.labels
    return task.labels.target.texts, task.labels.values, weights_of(task)


def boosts_for(learner: "Learner", task: Task | TableTask) -> Floats | None:
    """How much more each class is to count. None if all count alike."""
    classes, labels, weights = _labels(task)
    totals, boosts = np.bincount(labels, weights, len(classes)), np.ones(len(classes))
    if np.count_nonzero(totals) < 2:
        return None
    if learner.balance != "none":
        boosts = totals.max() / np.where(totals > 0, totals, totals.max())
    elif learner.costs is not None and learner.meets_costs == "weights":
        costs = cost_matrix(str(learner.checked_params()["costs"]), classes)
        regrets = (costs - costs.diagonal()[:, None]).sum(axis=1)
        boosts = np.maximum(regrets, 1e-6 * regrets.max()) if regrets.max() > 0 else boosts
    boosts = boosts / boosts.min()
    if isinstance(task, Task):  # whose examples can only be repeated
        boosts = np.minimum(
            np.rint(boosts), boosts.max() if learner.balance == "down" else _MOST_REPEATS
        )
    return boosts if np.ptp(boosts) else None


def boosted(task: Task | TableTask, boosts: Floats, balance: str, run: Run) -> Task | TableTask:
    _, labels, weights = _labels(task)
    times = boosts[labels] / (boosts.max() if balance == "down" else 1)
    if balance in ("down", "up"):
        # At even steps through a shuffled class, so that it gets its share exactly.
        order = np.lexsort((run.random.random(len(labels)), labels))
        times[order] = np.diff(np.floor(np.cumsum(times[order]) + 0.5), prepend=0)
    if isinstance(task, Task):
        repeated = task.examples().take(np.repeat(np.arange(len(times)), times.astype(np.intp)))
        return replace(task.with_examples(repeated), counts_repeats=True)
    # Pruning reads weights as numbers of rows, so they add up to the effective size of the sample.
    return replace(task, weights=weights * times * (weights @ times) / (weights @ times**2))


def counted(model: ClauseModel, task: Task) -> ClauseModel:
    examples = task.examples(model.target)
    proofs = predict(model, task, examples).proofs
    rules = (
        Rule(r.clause, Counts.of(covers, examples.positive, 0))
        for r, covers in zip(model.rules, proofs.by_clause, strict=True)
    )
    uncovered = Counts.of(~proofs.covered, examples.positive, 0)
    return replace(model, rules=tuple(rules), uncovered=uncovered, decision=Decision())


def corrected(model: "Model", task: Task | TableTask, boosts: Floats) -> "Model":
    """Rules and leaves are counted again on the true examples. Others are told the boosts."""
    classes, _, weights = _labels(task)
    if isinstance(model, ClauseModel) and isinstance(task, Task):
        return counted(model, task)
    if not isinstance(model, TableModel) or (isinstance(task, Task) and not model.schema.of_truth):
        return model
    if isinstance(predictor := model.predictor, DecisionTree | RuleList):
        found, labels = table_results.labelled(model, task, "the model")
        actual = labels.in_terms_of(model.target).values
        known = np.flatnonzero(actual < model.target.outputs)
        recounted = predictor.recounted(found.values[known], actual[known], weights[known])
        return replace(model, predictor=recounted, decision=Decision())
    return replace(model, decision=Decision(boosts[[*map(classes.index, model.target.texts)]]))
