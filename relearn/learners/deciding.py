"""Costs, rare classes, calibration and thresholds, around any learner's own fit."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from relearn.data.labels import Target
from relearn.data.splits import split
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.dependencies import Dependencies
from relearn.engine.program import Program
from relearn.errors import DataError, SettingError
from relearn.learners.balancing import boosted, boosts_for, corrected, counted
from relearn.learners.inner_folds import separated
from relearn.learners.run import Run
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, compound
from relearn.metrics.costs import cost_matrix
from relearn.metrics.outcomes import Outcomes, pooled
from relearn.models.acceptor import Automaton
from relearn.models.clauses import ClauseModel, Rule, needed
from relearn.models.decision import Decision
from relearn.models.rule_list import RuleList
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree
from relearn.search import calibration

if TYPE_CHECKING:
    from relearn.learners.base import Learner, Model

Fitted = TypeVar("Fitted", bound="Learner")
_INNER_FOLDS = 5


def learn_to_decide(learner: "Learner", task: Task | TableTask, run: Run) -> "Model":
    """A calibration or a chosen threshold is fitted on predictions from inner folds."""
    if isinstance(task, TableTask):
        given, is_column = len(task.warnings), task.labels is None
        task = task.labelled(learner.aim)
        assert task.labels
        run.warnings += task.warnings[given:]
        if is_column and learner.task == "auto":
            task.labels.refuse_measurements(None)
        _target_of_classes(task.labels.target)
    held_out, plain = None, replace(learner, calibrate="none", threshold=None, max_fpr=None)
    if learner.meets_costs == "calibration":
        plain.costs = None
        is_due = (
            learner.costs is not None and learner.calibrate == "none" and learner.threshold is None
        )
        learner = replace(learner, calibrate="sigmoid") if is_due else learner
    if needs_examples(learner):
        with run.watch.leaving(1 / _INNER_FOLDS):
            held_out = _held_out(plain, task, run)
    boosts = boosts_for(learner, task)
    model = learner.learn_task(
        task if boosts is None else boosted(task, boosts, learner.balance, run), run
    )
    run.evaluate = None
    if boosts is not None:
        model = corrected(model, task, boosts)
    return with_decision(learner, model, held_out, known_classes(task))


def redecided(
    learner: Fitted, task: Task | TableTask | None, settings: Mapping[str, Any]
) -> Fitted:
    if odd := settings.keys() - {"costs", "calibrate", "threshold", "max_fpr"}:
        raise SettingError(f"{min(odd)} cannot be changed once a model is learned")
    model, new = learner.model, copy(learner)
    decision = model.decision if isinstance(model, ClauseModel | TableModel) else None
    kept = decision.threshold if decision and settings.keys() <= {"calibrate"} else None
    new.set_params(**{"threshold": kept, "max_fpr": None, "calibrate": "none", **settings})
    if isinstance(model, ClauseModel) and not model.is_counted and isinstance(task, Task):
        new.model_ = model = counted(model, task)
    if needs_examples(new) and task is None:
        raise SettingError(
            "that takes examples", hint="Give some that the model was not learned from."
        )
    if isinstance(model, ClauseModel | TableModel) and decision and new.calibrate != "none":
        new.model_ = model = replace(model, decision=replace(decision, curves=()))
    vars(new).pop("run_", None)
    held_out = new.test(task).outcomes if needs_examples(new) else None
    if held_out and len(np.unique(held_out.actual)) < 2:
        raise DataError("the examples are all of one class, so nothing can be fitted to them")
    new.model_ = with_decision(new, model, held_out, [])
    new.calibrate = settings.get("calibrate", learner.calibrate)
    return new


def needs_examples(learner: "Learner") -> bool:
    return learner.calibrate != "none" or learner.max_fpr is not None or learner.threshold == "cost"


def known_classes(task: Task | TableTask) -> list[str]:
    """A fold may lack some that the costs name."""
    return task.labels.target.texts if isinstance(task, TableTask) and task.labels else []


def _target_of_classes(target: Target) -> Target:
    if target.classes is None:
        hint = "For classes, say --task classify."
        raise SettingError(
            "costs, balance, calibration and thresholds are not for a number", hint=hint
        )
    return target


def _held_out(learner: "Learner", task: Task | TableTask, run: Run) -> Outcomes:
    splits = separated(learner, task, _INNER_FOLDS, run)
    if splits is None:
        splits = split(task, _INNER_FOLDS, None, np.random.default_rng(run.seed))
    parts = list[Outcomes]()
    for fold in splits.tested:
        train, test = splits.parts(fold)
        run.progress(f"inner fold {fold + 1}")
        share = replace(learner, time_limit=run.watch.seconds_left(len(splits.tested) - len(parts)))
        share.fit(train, within=run.watch, separation=run.separation)
        parts.append(share.test(test).outcomes)
    return pooled(parts)


def with_decision(
    learner: "Learner", model: "Model", held_out: Outcomes | None, known: list[str]
) -> "ClauseModel | TableModel":
    """`held_out` has probabilities that are corrected, but not calibrated."""
    if not isinstance(model, ClauseModel | TableModel):
        raise SettingError("costs, balance, calibration and thresholds are for classes")
    target = _target_of_classes(
        model.target if isinstance(model, TableModel) else Target("", (False, True))
    )
    given, decision = learner.checked_params(), model.decision or Decision()
    costs = cost_matrix(given["costs"], target.texts, known) if given["costs"] else None
    threshold, rate = given["threshold"], given["max_fpr"]
    if (threshold is not None or rate is not None) and target.outputs != 2:
        raise DataError(
            "a threshold is for two classes", hint="Merge them with --positive, or give costs."
        )
    if threshold is not None and rate is not None:
        raise SettingError("give a threshold or max_fpr, and not both")
    positive = target.positive_class
    if held_out:
        held_out = held_out.in_terms_of(target, others=False)
        if learner.calibrate != "none":
            decision, held_out = _calibrated(decision, held_out, learner.calibrate)
        if rate is not None:
            threshold = calibration.threshold_for_rate(held_out.curves(), rate)
        elif threshold == "cost":
            regrets = 1 - np.eye(2) if costs is None else costs - costs.diagonal()[:, None]
            missed, wasted = regrets[positive, 1 - positive], regrets[1 - positive, positive]
            threshold = calibration.cheapest_threshold(held_out.curves(), missed, wasted)
    decision = replace(decision, costs=costs, threshold=_number(threshold), positive=positive)
    is_steered = costs is not None or threshold is not None or bool(decision.curves)
    if not is_steered and learner.balance != "none":  # then each class's errors count for as much
        return _balanced(model, decision)
    if isinstance(model, ClauseModel):
        return _of_clauses(replace(model, decision=decision), decision)
    if isinstance(model.predictor, DecisionTree | RuleList | Automaton):
        is_exact = threshold is None and not decision.curves
        shares = model.predictor.shares(is_exact)
        model = replace(
            model, predictor=model.predictor.labelled(decision.decide(decision.adjusted(shares)))
        )
    return replace(model, decision=decision)


def _calibrated(decision: Decision, held_out: Outcomes, method: str) -> tuple[Decision, Outcomes]:
    """With the curves that fit the outcomes; and those, with the probabilities that result."""
    chances = held_out.probabilities
    assert chances is not None
    curves = calibration.calibration(method, chances, held_out.actual, held_out.amounts)
    adjusted = Decision(curves=curves).adjusted(chances)
    return replace(decision, curves=curves), held_out._replace(probabilities=adjusted)


def _balanced(model: "ClauseModel | TableModel", decision: Decision) -> "ClauseModel | TableModel":
    """It goes on deciding as it did on the balanced examples."""
    if decision.boosts is not None:
        decision = replace(
            decision, costs=decision.boosts[:, None] * (1 - np.eye(len(decision.boosts)))
        )
    return replace(model, decision=decision)


def _number(threshold: object) -> float | None:
    if threshold is None:
        return None
    try:
        if 0 <= (value := float(str(threshold))) <= 1:
            return value
    except ValueError:
        pass
    raise SettingError(
        f"threshold cannot be {threshold}", hint="It is from 0 to 1, or the word cost."
    )


def _of_clauses(model: ClauseModel, decision: Decision) -> ClauseModel:
    """Rules that do not pay go. If even what they leave is worth saying true of, all is true."""
    counts = np.array(
        [
            [c.negatives + c.assumed, c.positives]
            for c in (*(r.covers for r in model.rules), model.uncovered)
        ],
        float,
    )
    if not model.is_counted:
        raise DataError("the theory has seen no examples", hint="Give some to `relearn decide`.")
    if not any(c.negatives for c in (*(r.covers for r in model.rules), model.uncovered)):
        hint = "For a class in an argument, use tree, rules or boost."
        raise DataError("costs and thresholds for clauses need negative examples", hint=hint)
    counts += 1e-9 if decision.threshold is None and not decision.curves else 1
    *pays, always = (
        decision.decide(decision.adjusted(counts / counts.sum(axis=1, keepdims=True))) == 1
    )
    if model.target in Dependencies(model.defined_in(Program())).reach(model.target):
        return model  # a recursive rule is worth what the others make of it
    rules = [rule for rule, is_kept in zip(model.rules, pays, strict=True) if is_kept]
    if always and any(model.uncovered):
        head = compound(model.target.name, *(Var() for _ in range(model.target.arity)))
        rules.append(Rule(Clause(head), model.uncovered))
    return replace(
        model, rules=tuple(rules), invented=needed([r.clause for r in rules], model.invented)
    )
