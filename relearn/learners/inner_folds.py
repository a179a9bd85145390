"""Folds within one fit. They keep apart what the folds of a validation around the fit do."""

from contextlib import suppress

import numpy as np

from relearn.data.splits import Splits, by_periods, split
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.errors import DataError
from relearn.learners.estimator import Estimator
from relearn.learners.run import Run


def separated(learner: Estimator, task: Task | TableTask, folds: int, run: Run) -> Splits | None:
    """By the run's groups or times. None if it has neither, or with a warning, if too few."""
    group, by_time = run.separation
    if not (group or by_time):
        return None
    with suppress(DataError):
        if by_time and isinstance(task, TableTask):
            from relearn.learners.related import times_of

            splits = by_periods(task, folds, times_of(learner, task))
        else:
            splits = split(task, folds, group, np.random.default_rng(run.seed))
        if splits.tested and all(splits.rows(fold)[0].any() for fold in splits.tested):
            return splits
    run.warnings.append(
        f"A fold had too few {'times' if by_time else 'groups'} to divide again, so its inner "
        "folds were drawn at random."
    )
    return None
