"""Runs a model of any kind on a task, by the module that knows that kind."""

from dataclasses import replace
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from relearn.cluster import workers_for
from relearn.data.labels import checked_weights
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.errors import DataError
from relearn.models.clauses import ClauseModel
from relearn.models.table_model import TableModel

if TYPE_CHECKING:
    from relearn.learners.base import Judged, Learner, Model
    from relearn.learners.classes import ClassPredictions
    from relearn.learners.rankings import Answers, Ranker
    from relearn.learners.results import Predictions
    from relearn.learners.sequence_results import Reader
    from relearn.learners.table_results import TablePredictions
    from relearn.models.explanations import Explanation
    from relearn.models.paths import PathModel
    from relearn.models.sequences import SequenceModel

Predicted: TypeAlias = "Predictions | ClassPredictions | TablePredictions | Answers | Reader"


def predictions(learner: "Learner", model: "Model", task: Task | TableTask) -> Predicted:
    """The learner says where the work is done."""
    if isinstance(model, TableModel):
        return _of_columns(learner, model, task)
    if isinstance(model, ClauseModel):
        return _of_clauses(learner, model, of_atoms(model, task))
    return _runner(model, task).answers()


def _of_columns(
    learner: "Learner", model: TableModel, task: Task | TableTask
) -> "TablePredictions":
    from relearn.learners import table_results

    if learner.cluster is None:
        return table_results.predictions(model, task, type(learner).__name__)
    from relearn.learners import shards

    with workers_for(learner.jobs, learner.cluster) as workers:
        return shards.of_columns(model, task, type(learner).__name__, workers)


def _of_clauses(
    learner: "Learner", model: ClauseModel, task: Task
) -> "Predictions | ClassPredictions":
    from relearn.learners.classes import classify, open_questions
    from relearn.learners.results import predict

    if questions := open_questions(model.target, task):
        return classify(model, task, questions)
    if learner.cluster is None:
        return predict(model, task, task.questions(model.target))
    from relearn.learners import shards

    with workers_for(learner.jobs, learner.cluster) as workers:
        return shards.of_clauses(model, task, workers)


def evaluation(
    model: "Model", task: Task | TableTask, name: str = "the model", costs: str | None = None
) -> "Judged":
    if isinstance(model, TableModel):
        from relearn.learners import table_results

        return replace(table_results.evaluation(model, task, name), costs=costs)
    if not isinstance(model, ClauseModel):
        return _runner(model, task).evaluation()
    from relearn.learners.classes import rival_classes
    from relearn.learners.results import Evaluation, predict

    atoms = of_atoms(model, task)
    found = predict(model, atoms, atoms.examples(model.target))
    found.warnings += rival_classes(model, atoms, found)
    return Evaluation(found, costs)


def score(model: "Model", task: Task | TableTask, name: str, weights: object) -> float:
    """The one figure of `Learner.score`. Any `weights` go before the task's."""
    from relearn.learners.table_results import TableEvaluation
    from relearn.metrics.ranks import RankScores
    from relearn.metrics.scores import NumberScores, Scores

    if weights is not None and isinstance(model, TableModel) and isinstance(task, TableTask):
        # A row with no label is left out, and its weight with it.
        task, weights = replace(task, weights=checked_weights(weights, len(task.table))), None
    judged = evaluation(model, task, name)
    if not isinstance(judged, TableEvaluation):  # whose scores have a curve for every class
        if isinstance(scores := judged.scores, RankScores):
            return float(scores.mrr)
        if not isinstance(scores, Scores | NumberScores):
            return scores.mean
    found = judged.outcomes
    amounts = found.weights if weights is None else checked_weights(weights, len(found.actual))
    if found.probabilities is None:
        return NumberScores.of(found.actual, found.predicted, amounts).r2 or 0.0
    return float(np.average(found.actual == found.predicted, weights=amounts))


def explanation(
    model: "Model", task: Task | TableTask, example: object, every_rule: bool
) -> "Explanation":
    from relearn.learners.proof_explanations import ProofExplainer
    from relearn.learners.row_explanations import explain_row

    if isinstance(model, TableModel):
        return explain_row(model, task, example, every_rule)
    if isinstance(model, ClauseModel):
        return ProofExplainer(model, of_atoms(model, task)).explain(example, every_rule)
    return _runner(model, task).explanation(example)


def importance(model: "Model") -> dict[str, float] | None:
    """Each column's share of the gain, the greatest first. None unless it is made of trees."""
    from relearn.models.ensembles import TreeSum, Vote
    from relearn.models.tree import DecisionTree

    if not (
        isinstance(model, TableModel) and isinstance(model.predictor, DecisionTree | TreeSum | Vote)
    ):
        return None
    gains = model.predictor.importance
    ranked, total = sorted(gains, key=lambda n: -gains[n]), sum(gains.values()) or 1.0
    return {model.schema.columns[n].name: gains[n] / total for n in ranked}


def of_atoms(model: ClauseModel, task: Task | TableTask) -> Task:
    if not isinstance(task, Task):
        raise DataError(f"the model is about {model.target}, and cannot be run on a table")
    return task


def _runner(model: "PathModel | SequenceModel", task: Task | TableTask) -> "Ranker | Reader":
    """For the models that say neither a class nor a number."""
    from relearn.models.paths import PathModel

    if not isinstance(model, PathModel):
        from relearn.learners.sequence_results import Reader

        return Reader(model, task)
    from relearn.learners.rankings import Ranker, of_graph

    return Ranker(model, of_graph(task))
