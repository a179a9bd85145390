"""The rows of a table that count as examples, and how much each does."""

import numpy as np

from relearn.data.labels import Aim
from relearn.data.table_task import TableTask
from relearn.engine.jit import Floats


def example_rows(task: TableTask, aim: Aim, warnings: list[str]) -> TableTask:
    """Those with a label, and a weight above 0. What there is to say is added to `warnings`."""
    known, task = len(task.warnings), task.labelled(aim)
    warnings += task.warnings[known:]
    if task.weights is None or task.weights.all():
        return task
    return task.take(np.flatnonzero(task.weights))


def weights_of(task: TableTask) -> Floats:
    return np.ones(len(task.table)) if task.weights is None else task.weights
