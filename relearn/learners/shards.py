"""Works out features and predictions for runs of the examples, each on a worker of a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from relearn.control import Watch, Workers
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.coverage import Proofs
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Ids
from relearn.features.queries import Feature
from relearn.features.solving import compute
from relearn.learners import results, table_results
from relearn.learners.atoms import asked
from relearn.learners.table_results import TablePredictions
from relearn.learners.table_values import are_apart, listing_of, with_names
from relearn.models.clauses import ClauseModel
from relearn.models.table_model import TableModel

Part = TypeVar("Part")
_FEWEST = 100  # examples in a shard


def _by_shards(
    work: Callable[[np.ndarray], Part], size: int, workers: Workers, watch: Watch | None = None
) -> list[tuple[int, Part]]:
    """Each part with the position of its first example."""
    watch, count = watch or Watch(), max(1, min(workers.shards, size // _FEWEST))
    bounds = [*pairwise(size * n // count for n in range(count + 1))]
    parts = workers.spread(lambda span: work(np.arange(*span)), bounds, watch.check)
    if any(part is None for part in parts):
        watch.check()
    return [(span[0], part) for span, part in zip(bounds, parts, strict=True) if part is not None]


def feature_cells(
    features: Sequence[Feature], database: Database, examples: Ids, workers: Workers
) -> list[Floats]:
    """Categories stay here, since their cells number terms that a worker may make for itself."""
    far = [each for each in features if each.summary != "category"]
    program, steps, watch = database.program, database.max_steps, database.watch

    def cells(rows: np.ndarray) -> Floats:
        own = Database(program, steps, watch)
        return np.array([each.cells for each in compute(far, own, examples.take(rows, axis=1))])

    parts = _by_shards(cells, examples.shape[1], workers, watch) if far else []
    found = dict(zip(map(id, far), np.hstack([p for _, p in parts]) if far else (), strict=True))
    near = compute([each for each in features if id(each) not in found], database, examples)
    return [found[id(each)] if id(each) in found else next(near).cells for each in features]


def of_columns(
    model: TableModel, task: Task | TableTask, name: str, workers: Workers
) -> TablePredictions:
    """Only what is predicted comes back, and not the features."""
    if isinstance(task, TableTask):
        if not are_apart(model.schema.features, task):
            return table_results.predictions(model, task, name)
        table, size = with_names(task.table, model, name), len(task.table)
        listing = partial(listing_of, table, model.schema)
    else:
        inputs, names = asked(table_results.subject_of(model), task := task.fork())
        listing, size = partial(_listed, names), inputs.shape[1]

    def predicted(rows: np.ndarray) -> tuple[Floats, np.ndarray, list[str]]:
        if isinstance(task, TableTask):
            own = table_results.predictions(model, task.take(rows), name)
        else:
            own = table_results.for_atoms(model, task, inputs.take(rows, axis=1), list)
        return own.outputs, own.decided, own.warnings

    outputs, decided, warnings = zip(
        *(p for _, p in _by_shards(predicted, size, workers)), strict=True
    )
    found = TablePredictions(
        model, None, listing, [*dict.fromkeys(w for own in warnings for w in own)]
    )
    found.outputs, found.decided = np.vstack(outputs), np.concatenate(decided)
    return found


def _listed(names: Callable[[], list[str]]) -> tuple[str, Sequence[object]]:
    return "example", names()


def of_clauses(model: ClauseModel, task: Task, workers: Workers) -> results.Predictions:
    examples, clauses = task.questions(model.target), [*model.clauses, *model.invented]
    database, warnings = results.database_for(clauses, task, model.target, model.max_steps)
    program = database.program

    def proved(rows: np.ndarray) -> Proofs:
        return model.prove(Database(program, model.max_steps), examples.columns.take(rows, axis=1))

    parts = _by_shards(proved, examples.size, workers)
    proofs = Proofs(
        np.concatenate([own.covered for _, own in parts]),
        {first + n: error for first, own in parts for n, error in own.errors.items()},
        np.hstack([own.by_clause for _, own in parts]),
    )
    found = results.Predictions.of(model, examples, database.symbols, proofs)
    return replace(found, warnings=found.warnings + warnings)
