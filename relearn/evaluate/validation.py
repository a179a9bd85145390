"""Cross-validation: each fold is predicted by a model that was fitted, whole, without it."""

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from relearn.cluster import link_to, workers_for
from relearn.control import Stop, Watch
from relearn.data.identifiers import words_of
from relearn.data.splits import Folds, by_periods, held_out, split
from relearn.data.table import Table, positions_of
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.errors import DataError, RelearnError, SettingError, count, did_you_mean
from relearn.evaluate.comparison import Comparison, Result
from relearn.learners import FOR_GRAPHS
from relearn.learners.base import Learner
from relearn.learners.rows import example_rows
from relearn.learners.run import AtHome, Progress, Separation, silence
from relearn.metrics.outcomes import Outcomes
from relearn.models.size import Size

AnyTask = Task | TableTask
Parts = Callable[[], tuple[AnyTask, AnyTask]]  # gives a fold's training and test examples
Value = TypeVar("Value")
# Examples for each value of a key, between which a model may recognise it.
_LEAST_SHARED, _MOST_SHARED = 1.5, 50
_FEW_CELLS, _WARMING_ROWS = 30_000, 100


@dataclass(frozen=True)
class Plan:
    """How the examples are divided. `holdout` is the share of them in a single test part."""

    folds: Folds = 10
    shuffle: bool = True
    group: str | None = None
    by_time: bool = False
    holdout: float | None = None
    repeats: int = 1
    seed: int = 0

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Plan":
        known = [each.name for each in fields(cls)]
        for name in given.keys() - known:
            hint = did_you_mean(name, known) or f"Folds are set by {', '.join(known)}."
            raise SettingError(f"there is no keyword {name}", hint=hint)
        return cls(**given)

    def __post_init__(self) -> None:
        if self.holdout is not None and not (
            0 < self.holdout < 1 and self.folds not in ("given", "loo")
        ):
            raise SettingError("holdout is a share between 0 and 1, in place of folds")
        is_fixed = self.by_time or not self.shuffle or self.folds in ("given", "loo")
        if self.repeats < 1 or (self.repeats > 1 and is_fixed):
            raise SettingError("repeats is at least 1, and only shuffled folds can be repeated")
        if self.by_time and (self.group or self.folds in ("given", "loo")):
            raise SettingError("--by-time takes a number of folds, and no groups")

    @property
    def separation(self) -> Separation:
        return Separation(self.group, self.by_time)

    def parts(self, task: AnyTask, learner: Learner, notes: list[str]) -> list[Parts]:
        if self.folds == "given" and isinstance(task, Task) and task.folds and not self.group:
            return [*task.folds]
        found, random = list[Parts](), np.random.default_rng(self.seed) if self.shuffle else None
        for _ in range(self.repeats):
            if self.by_time:
                from relearn.learners.related import times_of

                if isinstance(task, Task):
                    raise SettingError("--by-time is for a table with dates")
                splits = by_periods(task, self.holdout or int(self.folds), times_of(learner, task))
            elif self.holdout:
                splits = held_out(task, self.holdout, self.group, random)
            else:
                splits = split(task, self.folds, self.group, random)
            notes += (note for note in splits.notes if note not in notes)
            found += splits.readers()
        return found


class Fold(NamedTuple):
    outcomes: Outcomes
    size: Size
    trained_on: int
    seconds: float
    stop: Stop
    warnings: list[str]
    timing: str | None


def fitted_fold(learner: Learner, train: AnyTask, test: AnyTask, watch: Watch, plan: Plan) -> Fold:
    started = time.perf_counter()
    fitted = replace(learner).fit(train, within=watch, separation=plan.separation)
    seconds, evaluation, run = time.perf_counter() - started, fitted.test(test), fitted.run_
    size, warnings = fitted.model.size, run.warnings + evaluation.warnings
    return Fold(
        evaluation.outcomes, size, examples_in(train), seconds, run.stop, warnings, run.timing
    )


def fitted_whole(
    learner: Learner, task: AnyTask, plan: Plan, watch: Watch | None = None
) -> Learner:
    """On all the examples, as it is in a fold: a grouping column is not learned from."""
    if isinstance(task, TableTask) and plan.group:
        name = task.table.names[task.table.position(plan.group, "the group")]
        task = replace(task, ignored=task.ignored | {name})
    return learner.fit(task, within=watch, separation=plan.separation)


def examples_in(task: AnyTask) -> int:
    return task.examples().size if isinstance(task, Task) else len(task.table)


@dataclass
class Validation:
    """A task with its labels settled, and its folds. All learners get the same ones."""

    learners: Sequence[Learner]
    task: AnyTask
    plan: Plan
    jobs: int | None = None
    progress: Progress = silence
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if any(learner.name == FOR_GRAPHS for learner in self.learners):
            hint = "Hold triples out in a file test.txt, and use `relearn test`."
            raise DataError(f"{FOR_GRAPHS} is not cross-validated", hint=hint)
        if isinstance(self.task, TableTask):
            self.task = self._labelled(self.task)
        self.watch, self.progress = Watch(shared=True), AtHome(self.progress)
        self.cluster = next((each.cluster for each in self.learners if each.cluster), None)
        self._link = link_to(self.cluster)  # held, so that the task is sent only once
        self.parts = self.plan.parts(self.task, self.learners[0], self.notes)
        costs = {each.checked_params()["costs"] for each in self.learners} - {None}
        if len(costs) > 1:
            hint = "Costs belong to the task: give the same to all, or to some none."
            raise SettingError("learners with different costs cannot be compared", hint=hint)
        self.costs = min(costs, default=None)

    def _labelled(self, task: TableTask) -> TableTask:
        aims = {learner.aim for learner in self.learners}
        if {"classify", "regress"} <= aims:
            raise DataError("some of the learners are to classify, and others to predict a number")
        deciding = max(self.learners, key=lambda learner: learner.aim != "auto")
        is_column, task = task.labels is None, example_rows(task, deciding.aim, self.warnings)
        assert task.labels
        self._refuse_as_group(task.labels.target.name, task.table)
        if is_column and deciding.task == "auto":
            task.labels.refuse_measurements(None if deciding.decides else deciding.name)
        for key in task.table.fields([n for n in task.table.names if words_of(n)[-1] == "id"]):
            times = len(task.table) / len(np.unique(key.cells, equal_nan=False))
            if _LEAST_SHARED < times < _MOST_SHARED and not any(self.plan.separation):
                name = key.column.name
                self.notes.append(f"Examples share their {name}. For new ones, use --group {name}.")
        classes = task.labels.target.classes or ()
        if len(aims) > 1 and len(classes) > 2 and not isinstance(classes[0], str):
            self.notes.append(
                f"The numbers were taken as classes, since {deciding.name} needs that."
            )
        return task

    def _refuse_as_group(self, target: str, table: Table) -> None:
        group = self.plan.group
        is_absent = isinstance(group, str) and table.find(group) is None
        if is_absent and None not in positions_of([str(group)], [target]):
            hint = "Name a column that tells which examples belong together, such as a customer."
            raise SettingError(f"{target} is the target, so it cannot be the group", hint=hint)

    def _needs_forks(self, learner: Learner) -> bool:
        """Threads suit a learner that stays in its kernels. Any other would keep them waiting."""
        task = self.task
        if isinstance(task, Task) or task.background or learner.background is not None:
            return True
        if learner.always_in_python:
            return True
        rows = len(task.table)
        if not learner.works_in_python or rows * len(task.table.columns) <= _FEW_CELLS:
            return False
        if self.jobs != 1 and not self._link:  # so that the forks find its kernels loaded
            with suppress(RelearnError):
                sample = task.take(np.arange(0, rows, 1 + rows // _WARMING_ROWS))
                replace(learner).fit(sample, within=self.watch).predict(sample)
        return True

    def each_fold(self, learner: Learner, work: Callable[[AnyTask, AnyTask], Value]) -> list[Value]:
        watch, parts, forks = self.watch, self.parts, self._needs_forks(learner)

        def run(fold: int) -> Value | None:
            return None if watch.is_interrupted else work(*parts[fold]())

        with workers_for(self.jobs, self.cluster, forks) as workers:
            found = workers.spread(run, range(len(parts)), watch.check)
        return [done for done in found if done is not None]

    def result(self, learner: Learner, name: str | None = None) -> Result | None:
        """None if it was interrupted."""
        self.progress(name := name or learner.name)
        alone = replace(learner, jobs=1 if len(self.parts) > 1 else self.jobs)
        return self.pooled(
            name,
            self.each_fold(alone, partial(fitted_fold, alone, watch=self.watch, plan=self.plan)),
        )

    def pooled(self, name: str, done: Sequence[Fold]) -> Result | None:
        if self.watch.is_interrupted:
            self.notes.append(f"Interrupted during {name}.")
            return None
        if done[0].outcomes.of_atoms and all(fold.outcomes.actual.all() for fold in done):
            self.warnings.append(
                "With no negative examples, calling everything true would score 1."
            )
        self.warnings[:] = dict.fromkeys(
            [*self.warnings, *(w for fold in done for w in fold.warnings)]
        )
        self.notes += {done[0].timing or ""} - {"", *self.notes}
        if cut := sum(fold.stop not in ("complete", "proved") for fold in done):
            self.notes.append(f"{name} reached a limit of time or work in {count(cut, 'fold')}.")
        means = np.mean([(*fold.size, fold.trained_on, fold.seconds) for fold in done], axis=0)
        parts, in_groups = [fold.outcomes for fold in done], bool(self.plan.group)
        return Result(name, parts, self.costs, self.plan.repeats, in_groups, *means.tolist())

    def comparison(self, results: Sequence[Result]) -> Comparison:
        if not results:
            raise RelearnError("interrupted before any learner had finished")
        return Comparison([*results], self.notes, self.warnings)

    def compare(self) -> Comparison:
        """Ctrl-C keeps the results of the learners that have finished."""
        results, names = [], [learner.name for learner in self.learners]
        with self.watch.catching_interrupts():
            for learner in self.learners:
                is_twin = names.count(learner.name) > 1
                if (result := self.result(learner, repr(learner) if is_twin else None)) is None:
                    break
                results.append(result)
        return self.comparison(results)
