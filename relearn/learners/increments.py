"""Adds rows to a model of naive Bayes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from relearn.data.bins import MAX_BINS, Grid
from relearn.data.dataset import Dataset
from relearn.data.labels import Labels, Target
from relearn.data.matching import matched, places_among
from relearn.data.table import Table
from relearn.data.table_task import TableTask
from relearn.errors import DataError
from relearn.learners.base import Model
from relearn.learners.rows import weights_of
from relearn.learners.table_values import with_names
from relearn.models.additive import NaiveBayes
from relearn.models.table_model import TableModel


def _parts(model: Model) -> tuple[TableModel, NaiveBayes]:
    if (
        not isinstance(model, TableModel)
        or not isinstance(model.predictor, NaiveBayes)
        or model.schema.features
    ):
        raise DataError("rows can be added only to naive Bayes on one table")
    return model, model.predictor


def with_classes(model: Model, more: Target) -> TableModel:
    model, bayes = _parts(model)
    known = model.target.classes or ()
    places = places_among(more.texts, model.target.texts)
    new = [label for label, place in zip(more.classes or (), places, strict=True) if place is None]
    if not new or model.target.merged:
        return model
    if isinstance(new[0], str) != isinstance(known[0], str):
        raise DataError(f"the label {new[0]!r} is not of the same type as {known[0]!r}")
    classes = tuple(sorted([*known, *new]))
    spread = np.eye(len(classes))[[classes.index(label) for label in known]]
    wider = replace(
        bayes,
        priors=bayes.priors @ spread,
        counts=bayes.counts @ spread,
        moments=bayes.moments @ spread,
    )
    return replace(model, target=model.target._replace(classes=classes), predictor=wider)


def _with_levels(model: TableModel, table: Table) -> TableModel:
    _, bayes = _parts(model)
    columns, parts = list(model.schema.columns), np.split(bayes.counts, bayes.grid.starts[1:-1])
    for n, column in enumerate(columns):
        if column.kind == "category" and (at := table.find(column.name)) is not None:
            seen = table.columns[at].levels
            new = [
                t for t, p in zip(seen, places_among(seen, column.levels), strict=True) if p is None
            ]
            levels = tuple(sorted([*column.levels, *new[: MAX_BINS - len(column.levels)]]))
            wider = np.zeros((1 + max(1, len(levels)), bayes.classes))
            wider[np.flatnonzero(np.isin(levels, column.levels)) + 1] = parts[n][
                1 : 1 + len(column.levels)
            ]
            columns[n], parts[n] = column._replace(levels=levels), wider
    if not columns:
        return model
    grid = bayes.grid._replace(sizes=np.array([len(part) for part in parts], np.int32))
    bayes = replace(bayes, grid=grid, counts=np.vstack(parts))
    return replace(model, schema=model.schema._replace(columns=tuple(columns)), predictor=bayes)


def with_rows(
    model: Model,
    task: TableTask,
    count: Callable[[Dataset, Grid], NaiveBayes],
    name: str,
) -> TableModel:
    model, _ = _parts(model)
    task = task.labelled("classify", task.target or model.target.name)
    assert task.labels
    table = with_names(task.table, model, name)
    model, old = _parts(_with_levels(with_classes(model, task.labels.target), table))
    labels: Labels = task.labels.in_terms_of(model.target)
    weights = weights_of(task)
    columns = model.schema.columns
    new = count(Dataset(Table(columns, matched(table, columns)), labels, weights), old.grid)
    (before, mean, squares), (added, other, more) = old.moments, new.moments
    share = added / np.maximum(before + added, 1e-300)
    moments = np.array(
        [
            before + added,
            mean + share * (other - mean),
            squares + more + before * share * (other - mean) ** 2,
        ]
    )
    return replace(
        model,
        predictor=replace(
            old, priors=old.priors + new.priors, counts=old.counts + new.counts, moments=moments
        ),
    )
