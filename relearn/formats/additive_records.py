"""Linear models and naive Bayes as JSON."""

from collections.abc import Sequence

import numpy as np

from relearn.data.bins import MAX_BINS, Grid
from relearn.data.table import Column
from relearn.formats.records import Record, Room, field, lists, number, numbers, positions, require
from relearn.models.additive import Linear, Lookup, NaiveBayes
from relearn.models.predictor import score_count


def to_record(model: Linear | NaiveBayes) -> Record:
    if isinstance(model, Linear):
        return {"kind": "linear", "link": model.link} | lists(
            intercept=model.intercept,
            slopes=model.slopes,
            means=model.means,
            spreads=model.spreads,
            levels=model.levels.amounts,
        )
    edges = [row[np.isfinite(row)].tolist() for row in model.grid.edges]
    return {"kind": "bayes", "smoothing": model.smoothing, "edges": edges} | lists(
        priors=model.priors, counts=model.counts, gaussian=model.gaussian, moments=model.moments
    )


def linear_from(record: Record, grid: Grid, classes: int) -> Linear:
    count, scores, nominal = len(grid.sizes), score_count(classes), np.flatnonzero(grid.nominal)
    of_levels = grid.select(nominal)
    amounts = numbers(record, "levels", scores, int(of_levels.starts[-1]))
    require(field(record, "link", str) in ("linear", "log"), "link")
    return Linear(
        numbers(record, "intercept", scores),
        numbers(record, "slopes", count, scores),
        numbers(record, "means", count),
        numbers(record, "spreads", count),
        Lookup(nominal.astype(np.int32), of_levels, amounts),
        classes,
        record["link"],
    )


def bayes_from(record: Record, columns: Sequence[Column], classes: int, room: Room) -> NaiveBayes:
    edges = [numbers({"edges": row}, "edges", None) for row in field(record, "edges", list)]
    most = 1 + max(map(len, edges), default=0)
    are_rising = all((np.diff(row) > 0).all() for row in edges)
    require(len(edges) == len(columns) and most <= MAX_BINS and are_rising, "edges")
    room.take(16 * most * len(columns))  # each row is padded, to at most twice the longest
    grid = Grid.of(columns, most)
    for n in np.flatnonzero(~grid.nominal).tolist():
        grid.edges[n, : len(edges[n])], grid.sizes[n] = edges[n], len(edges[n]) + 2
    gaussian = positions(record, "gaussian", None, len(columns))
    return NaiveBayes(
        numbers(record, "priors", classes, least=0),
        grid,
        numbers(record, "counts", int(grid.starts[-1]), classes, least=0),
        number(record, "smoothing", least=0),
        gaussian,
        numbers(record, "moments", 3, len(gaussian), classes),
    )
