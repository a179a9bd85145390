"""Cross-validation: each fold is predicted by a model that was fitted, whole, without it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from relearn.control import Forks, Stop, Watch, Workers
from relearn.data.labels import Labels, Target
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.errors import DataError, RelearnError, SettingError, aligned, count
from relearn.evaluate.splits import Folds, GivenSplits, Splits, by_periods, split
from relearn.learners import FOR_GRAPHS
from relearn.learners.base import Learner
from relearn.learners.related import times_of
from relearn.learners.results import Outcomes
from relearn.learners.run import Progress
from relearn.metrics.scores import NumberScores, Scores

_FEW_CELLS, _WARMING_ROWS = 30_000, 100


class _Fold(NamedTuple):
    outcomes: Outcomes
    rules: int
    seconds: float
    stop: Stop
    warnings: list[str]
    timing: str | None


class Result(NamedTuple):
    """`scores` are of all the held-out predictions together. `rules` and `seconds` are means."""

    learner: str
    scores: Scores | NumberScores
    rules: float
    seconds: float
    by_fold: list[float]  # the accuracy, or the RMSE

    def as_dict(self) -> dict[str, Any]:
        own = {
            "learner": self.learner,
            "rules": self.rules,
            "seconds": self.seconds,
            "folds": self.by_fold,
        }
        return own | self.scores.as_dict()


@dataclass
class Comparison:
    results: list[Result]
    notes: list[str]
    warnings: list[str]

    def as_dict(self) -> dict[str, Any]:
        return {
            "results": [result.as_dict() for result in self.results],
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def __str__(self) -> str:
        first, *others = self.results[0].scores.headline()
        rows = [["learner", first, "±", *others, "rules", "fit, s"]]
        for name, scores, rules, seconds, by_fold in self.results:
            form = ".4f" if isinstance(scores, Scores) else ".4g"
            main, *rest = ("-" if x is None else f"{x:{form}}" for x in scores.headline().values())
            error = (
                f"{np.std(by_fold, ddof=1) / len(by_fold) ** 0.5:{form}}"
                if len(by_fold) > 1
                else "-"
            )
            rows.append([name, main, error, *rest, f"{rules:,.1f}", f"{seconds:.3f}"])
        examples, folds = self.results[0].scores.examples, len(self.results[0].by_fold)
        summary = f"{count(examples, 'held-out prediction')} from {count(folds, 'fold')}"
        summary += "; ± is the standard error over the folds."
        return "\n".join([*aligned(rows), "", summary, *self.notes])


def cross_validate(
    learners: Sequence[Learner],
    task: Task | TableTask,
    folds: Folds,
    shuffle: bool,
    group: str | None,
    by_time: bool,
    seed: int,
    jobs: int | None,
    progress: Progress,
) -> Comparison:
    """All learners get the same folds. Ctrl-C keeps the results of those that have finished."""
    comparison, watch = Comparison([], [], []), Watch(shared=True)
    if isinstance(task, TableTask):
        known, aims = len(task.warnings), {learner.aim for learner in learners}
        if {"classify", "regress"} <= aims:
            raise DataError("some of the learners are to classify, and others to predict a number")
        deciding = max(learners, key=lambda learner: learner.aim != "auto")
        is_column, task = task.labels is None, task.labelled(deciding.aim)
        assert task.labels
        comparison.warnings += task.warnings[known:]
        if is_column and deciding.task == "auto":
            task.labels.refuse_measurements(deciding.name)
        classes = task.labels.target.classes or ()
        if len(aims) > 1 and len(classes) > 2 and not isinstance(classes[0], str):
            comparison.notes.append(
                f"The numbers were taken as classes, since {deciding.name} needs that."
            )
    if by_time and (group or folds == "given" or isinstance(task, Task)):
        raise SettingError(
            "--by-time is for a table with dates, and takes no groups or given folds"
        )
    if any(learner.name == FOR_GRAPHS for learner in learners):
        hint = "Hold triples out in a file test.txt, and use `relearn test`."
        raise DataError(f"{FOR_GRAPHS} is not cross-validated", hint=hint)
    splits: Splits | GivenSplits
    if folds == "given" and isinstance(task, Task) and task.folds and not group:
        splits = GivenSplits(task.folds, [])
    elif by_time and isinstance(task, TableTask) and folds != "given":
        splits = by_periods(task, folds, times_of(learners[0], task))
    else:
        splits = split(task, folds, group, np.random.default_rng(seed) if shuffle else None)
    comparison.notes += splits.notes
    with watch.catching_interrupts():
        for learner in learners:
            progress(learner.name)
            done = _all_folds(replace(learner, jobs=1), task, splits, jobs, watch)
            if watch.is_interrupted:
                comparison.notes.append(f"Interrupted during {learner.name}.")
                break
            comparison.results.append(_pooled(learner.name, done))
            if done[0].outcomes.of_atoms and all(fold.outcomes.actual.all() for fold in done):
                comparison.warnings.append(
                    "With no negative examples, calling everything true would score 1."
                )
            comparison.warnings += [warning for fold in done for warning in fold.warnings]
            comparison.notes += {done[0].timing or ""} - {"", *comparison.notes}
            if cut := sum(fold.stop not in ("complete", "proved") for fold in done):
                comparison.notes.append(
                    f"{learner.name} reached a limit of time or work in {count(cut, 'fold')}."
                )
    if not comparison.results:
        raise RelearnError("interrupted before any learner had finished")
    comparison.warnings = [*dict.fromkeys(comparison.warnings)]
    return comparison


def _all_folds(
    learner: Learner,
    task: Task | TableTask,
    splits: Splits | GivenSplits,
    jobs: int | None,
    watch: Watch,
) -> list[_Fold]:
    """Threads suit a learner that stays in its kernels. Any other would keep them waiting."""
    if isinstance(task, Task) or task.background or learner.background is not None:
        forks = True
    else:
        forks = learner.works_in_python and len(task.table) * len(task.table.columns) > _FEW_CELLS
        if forks and jobs != 1:  # so that the forks find its kernels loaded
            with suppress(RelearnError):
                sample = task.take(
                    np.arange(0, len(task.table), 1 + len(task.table) // _WARMING_ROWS)
                )
                replace(learner).fit(sample, within=watch).predict(sample)

    def run(fold: int) -> _Fold | None:
        return None if watch.is_interrupted else _fold(learner, splits, fold, watch)

    with (Forks if forks else Workers)(jobs) as workers:
        return [fold for fold in workers.map(run, splits.tested) if fold]


def _fold(learner: Learner, splits: Splits | GivenSplits, fold: int, watch: Watch) -> _Fold:
    train, test = splits.parts(fold)
    started = time.perf_counter()
    fitted = replace(learner).fit(train, within=watch)
    seconds, evaluation = time.perf_counter() - started, fitted.test(test)
    return _Fold(
        evaluation.outcomes,
        fitted.model.size.rules,
        seconds,
        fitted.stop_,
        fitted.run_.warnings + evaluation.warnings,
        fitted.run_.timing,
    )


def _pooled(name: str, folds: Sequence[_Fold]) -> Result:
    """A fold may lack a class, so classes are matched by their labels."""
    parts = [fold.outcomes for fold in folds]
    target = parts[0].target
    if target.classes is None:
        by_fold = [NumberScores.of(part.actual, part.predicted).rmse for part in parts]
    else:
        by_fold = [float((part.actual == part.predicted).mean()) for part in parts]
        labels = {
            text: label
            for part in parts
            for text, label in zip(part.target.texts, part.target.classes or (), strict=True)
        }
        target = target._replace(
            classes=tuple(
                sorted(labels.values(), key=lambda label: (isinstance(label, str), label))
            )
        )
        parts = [_in_terms_of(part, target) for part in parts]
    actual, predicted = (
        np.concatenate([p.actual for p in parts]),
        np.concatenate([p.predicted for p in parts]),
    )
    shares = (
        np.vstack([p.probabilities for p in parts if p.probabilities is not None])
        if target.classes
        else None
    )
    scores = Outcomes(target, actual, predicted, shares, parts[0].of_atoms).scores()
    rules, seconds = np.mean([(fold.rules, fold.seconds) for fold in folds], axis=0).tolist()
    return Result(name, scores, rules, seconds, by_fold)


def _in_terms_of(part: Outcomes, target: Target) -> Outcomes:
    assert part.probabilities is not None
    places = Labels(part.target, np.arange(part.target.outputs)).in_terms_of(target).values
    shares = np.zeros((len(part.actual), target.outputs))
    shares[:, places[: part.probabilities.shape[1]]] = part.probabilities
    return Outcomes(
        target,
        places[part.actual.astype(np.intp)],
        places[part.predicted.astype(np.intp)],
        shares,
        part.of_atoms,
    )
