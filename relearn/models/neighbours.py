"""Models that compare a row with stored points: the training rows, or a few prototypes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, cell_text
from relearn.engine.jit import Floats, Ids
from relearn.errors import aligned, count, printable, some_of
from relearn.models.predictor import Predictor, Scored
from relearn.models.size import Size
from relearn.models.vectors import Nearest, Points, Scaling, squared_distances

VOTES = "kernel", "uniform", "distance", "ranking"
_TIE, _NEAR, _SHOWN = 1e-9, 1e-12, 8


def voices(distances: Floats, k: int, votes: str) -> Floats:
    """Of the first k neighbours. A kernel measures them against the next, where there is one."""
    near = distances[:, :k]
    if votes == "distance":
        return 1 / (near + _NEAR)
    shares = near / (distances[:, min(k, distances.shape[1] - 1), None] + _NEAR)
    # Between classes with equal votes, the one whose neighbours are nearer wins.
    return 1 + _TIE * (1 - shares) if votes == "uniform" else np.exp(-4 * shares**2)


def tallied(labels: np.ndarray, weights: Floats, classes: int) -> Floats:
    """From (rows, neighbours): the share of each class, or the mean of a number."""
    if not classes:
        return np.average(labels, 1, weights, keepdims=True)
    cells = (labels + classes * np.arange(len(labels))[:, None]).ravel().astype(np.intp)
    votes = np.bincount(cells, weights.ravel(), len(labels) * classes).reshape(-1, classes)
    return votes / votes.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class _Stored(Predictor):
    scaling: Scaling
    points: Points

    @property
    def used(self) -> set[int]:
        return self.scaling.used

    @property
    def size(self) -> Size:
        return Size(self.points.shape[0], self.points.shape[0] * (1 + len(self.used)))


@dataclass(frozen=True)
class Neighbours(_Stored):
    """With `ranking` votes a class scores the inverse of the distance to its nearest row."""

    labels: Floats  # positions of classes, or numbers
    weights: Floats
    k: int
    votes: str
    classes: int

    @cached_property
    def _nearest(self) -> Nearest:
        return Nearest(self.points)

    @cached_property
    def _by_class(self) -> dict[int, Nearest]:
        return {int(n): Nearest(self.points[self.labels == n]) for n in np.unique(self.labels)}

    def outputs(self, values: Matrix) -> Floats:
        return np.vstack(
            [*map(self._outputs, self.scaling.in_blocks(values, 8 * self.k + self.classes))]
        )

    def _outputs(self, points: Points) -> Floats:
        if self.votes == "ranking":
            found = np.zeros((len(points), self.classes))
            for label, nearest in self._by_class.items():
                found[:, label] = 1 / (nearest.of(points, 1)[1][:, 0] + _NEAR)
            return found / found.sum(axis=1, keepdims=True)
        places, distances = self._nearest.of(points, self.k + 1)
        near = places[:, : self.k]
        return tallied(
            self.labels[near],
            voices(distances, self.k, self.votes) * self.weights[near],
            self.classes,
        )

    def nearest_to(self, row: Floats) -> list[tuple[int, float, float]]:
        """The position, the label and the distance of each neighbour."""
        [places], [distances] = self._nearest.of(self.scaling.points(row[None]), self.k)
        return [
            *zip(places.tolist(), self.labels[places].tolist(), distances.tolist(), strict=True)
        ]

    def summary(self) -> str:
        return f"The nearest {self.k} of {count(len(self.labels), 'row')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        names = some_of([printable(columns[n].name) for n in sorted(self.used)]) or "no column"
        how = (
            "The nearest row of each class counts."
            if self.votes == "ranking"
            else f"Votes: {self.votes}."
        )
        return f"{self.summary()}, by {names}. {how}"


def class_distances(
    points: Points, prototypes: Points, labels: Ids, classes: int
) -> tuple[Floats, Ids]:
    """(points, classes): the squared distance to the nearest prototype, and which that is."""
    distances = squared_distances(points, prototypes)
    far = 2 * distances.max(axis=1, keepdims=True, initial=0.0) + 1.0
    least = np.repeat(far.astype(float), classes, 1)
    which = np.zeros((len(distances), classes), np.int32)
    for label in np.unique(labels).tolist():
        own = np.flatnonzero(labels == label)
        which[:, label] = own[distances[:, own].argmin(axis=1)]
        least[:, label] = distances[np.arange(len(distances)), which[:, label]]
    return least, which


@dataclass(frozen=True)
class Prototypes(_Stored, Scored):
    """A class scores less the squared distance to its nearest prototype, times `sharpness`."""

    labels: Ids
    sharpness: float
    priors: Floats  # which only break ties
    classes: int

    def scores(self, values: Matrix) -> Floats:
        parts = (part.astype(float) for part in self.scaling.in_blocks(values, len(self.points)))
        found = np.vstack(
            [class_distances(p, self.points, self.labels, self.classes)[0] for p in parts]
        )
        found -= _TIE * self.priors
        return -self.sharpness * (np.diff(found) if self.classes == 2 else found)

    def summary(self) -> str:
        return count(len(self.points), "prototype")

    def text(self, columns: Sequence[Column], target: Target) -> str:
        """A row for each column, since the names of features can be long."""
        turns = np.arange(len(self.labels)) - np.searchsorted(self.labels, self.labels)
        some = np.sort(np.argsort(turns, kind="stable")[:_SHOWN])  # of every class alike
        shown, labels = sorted(self.used)[: 3 * _SHOWN], self.labels[some].tolist()
        rows = [[printable(target.name), *(printable(target.texts[label]) for label in labels)]]
        for n in shown:
            values = self.scaling.values(self.points[some], n)
            values = values.round() if columns[n].kind == "date" else values
            cells = (printable(cell_text(columns[n], x)) for x in values.tolist())
            rows.append([printable(columns[n].name), *cells])
        is_cut = len(shown) < len(self.used) or len(labels) < len(self.points)
        heading = f"{self.summary()}, one in each column{'; some are shown' * is_cut}."
        return "\n".join([heading, *aligned(rows)])
