"""Trains networks: by backpropagation, by cascade-correlation, or round the centres of k-means."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import ceil, cos, pi, sqrt
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.table import is_sparse, side_by_side
from relearn.engine.jit import Floats
from relearn.models.networks import ACTIVATIONS, Activation, Network, through
from relearn.models.predictor import score_count
from relearn.models.vectors import Points
from relearn.search import network_kernels as kernels
from relearn.search.objectives import (
    Criterion,
    criterion_for,
    glance_at,
    quasi_newton,
    sharpness,
    weighted,
)
from relearn.search.points import Cloud, centres_by_class, spacing

_PATIENCE, _CANDIDATES, _CANDIDATE_ROWS, _IDLE_UNITS = 10, 8, 4000, 3


class Lesson(NamedTuple):
    """A cloud whose target, if it is a number, has been standardised."""

    cloud: Cloud
    name: str  # of the criterion
    mean: float
    spread: float

    @classmethod
    def of(cls, cloud: Cloud, name: str) -> "Lesson":
        if cloud.classes:
            return cls(cloud, name, 0.0, 1.0)
        mean = float(np.average(cloud.y, weights=cloud.weights))
        spread = float(np.sqrt(np.average((cloud.y - mean) ** 2, weights=cloud.weights))) or 1.0
        return cls(
            cloud._replace(y=((cloud.y - mean) / spread).astype(np.float32)), name, mean, spread
        )

    @property
    def outputs(self) -> int:
        return score_count(self.cloud.classes)

    @property
    def criterion(self) -> Criterion:
        return criterion_for(self.name, self.cloud.classes, self.outputs)

    def network(
        self, layers: Sequence[np.ndarray], activation: Activation, shortcuts: bool = False
    ) -> Network:
        """Its scores are log-odds, or in the target's own units."""
        cloud, last = self.cloud, layers[-1].astype(float)
        found = Network(
            cloud.scaling,
            (*(x.astype(np.float32) for x in layers[:-1]), last),
            activation,
            cloud.classes,
            shortcuts,
        )
        if cloud.classes > 1 and self.name != "mmi":
            some = cloud.take(glance_at(cloud.weights))
            last *= sharpness(through(last, found.hidden(some.points), None), some.y, some.weights)
        last *= self.spread
        last[-1] += self.mean
        return replace(found, layers=(*found.layers[:-1], last))


class _Best(NamedTuple):
    """So far. It came `after` so many epochs or units."""

    cost: float
    after: int
    weights: np.ndarray


class Backpropagation:
    """All the weights are one array, of which the layers are views."""

    def __init__(
        self,
        lesson: Lesson,
        hidden: Sequence[int],
        activation: Activation,
        random: np.random.Generator,
        dtype: type = np.float32,
    ) -> None:
        self.lesson, self.criterion = lesson, lesson.criterion
        self.activation, self.random = activation, random
        shapes = [
            (a + 1, b) for a, b in pairwise([lesson.cloud.scaling.width, *hidden, lesson.outputs])
        ]
        ends = np.cumsum([a * b for a, b in shapes])
        self.weights, self.slopes = np.zeros((2, ends[-1]), dtype)
        self.layers, self._slopes = (
            [
                part.reshape(shape)
                for part, shape in zip(np.split(flat, ends[:-1]), shapes, strict=True)
            ]
            for flat in (self.weights, self.slopes)
        )
        for layer in self.layers[:-1]:
            layer[:] = (
                random.uniform(-1, 1, layer.shape)
                * sqrt(6 / sum(layer.shape))
                * (3 if activation == "sigmoid" else 1)
            )
        self.layers[-1][:] = random.uniform(-1, 1, shapes[-1]) * sqrt(1 / sum(shapes[-1]))

    def _forward(self, points: Points) -> list[Points]:
        found = [points]
        for layer in self.layers:
            found.append(
                through(layer, found[-1], None if layer is self.layers[-1] else self.activation)
            )
        return found

    def loss(self, points: Points, y: np.ndarray, shares: np.ndarray) -> float:
        """Leaves its slopes in `slopes`."""
        *inputs, scores = self._forward(points)
        losses, errors = self.criterion(scores, y)
        errors, ones = errors * shares[:, None], np.ones(len(y), points.dtype)
        for n in reversed(range(len(self.layers))):
            if n or not is_sparse(points):
                np.dot(inputs[n].T, errors, self._slopes[n][:-1])
            else:
                self._slopes[n][:-1] = points.T @ errors
            np.dot(ones, errors, self._slopes[n][-1])
            if n:
                errors = np.dot(errors, self.layers[n][:-1].T)
                errors *= ACTIVATIONS[self.activation][1](inputs[n])
        return float(shares @ losses)

    def by_quasi_newton(self, steps: int, l2: float, watch: Watch) -> None:
        _, points, y, weights, _ = self.lesson.cloud
        shares = (weights / len(y)).astype(self.weights.dtype)

        def objective(flat: Floats) -> tuple[float, Floats]:
            self.weights[:] = flat
            penalty = l2 / len(y) * flat
            return self.loss(points, y, shares) + float(penalty @ flat) / 2, self.slopes + penalty

        self.weights[:] = quasi_newton(objective, self.weights, steps, 1e-6, watch)

    def by_adam(
        self, epochs: int, batch: int, rate: float, l2: float, held_out: float, watch: Watch
    ) -> int:
        """The rate falls to 0 along a cosine. Gives the epoch whose weights are kept."""
        order = self.random.permutation(len(self.lesson.cloud.y))
        apart = min(round(held_out * len(order)), len(order) - 1)
        judged, rows = self.lesson.cloud.take(order[:apart]), order[apart:]
        _, points, y, weights, _ = self.lesson.cloud
        batch = ceil(len(rows) / ceil(len(rows) / batch))
        shares = (weights / batch).astype(np.float32)
        moments = np.zeros((2, len(self.weights)), np.float32)
        steps, step, best = epochs * ceil(len(rows) / batch), 0, _Best(np.inf, 0, self.weights)
        with watch.stoppable():
            for epoch in range(1, epochs + 1):
                self.random.shuffle(rows)
                for start in range(0, len(rows), batch):
                    watch.check()
                    some, step = rows[start : start + batch], step + 1
                    batched = points[some] if is_sparse(points) else points.take(some, 0)
                    self.loss(batched, y.take(some), shares.take(some))
                    now = rate * (1 + cos(pi * step / (steps + 1))) / 2
                    now *= sqrt(1 - 0.999**step) / (1 - 0.9**step)
                    kernels.adam(self.weights, self.slopes, moments, now, l2 / len(rows))
                loss = float(-epoch)
                if apart:
                    scores = self._forward(judged.points)[-1]
                    loss = float(self.criterion(scores, judged.y)[0].dot(judged.weights))
                if loss < best.cost:
                    best = _Best(loss, epoch, self.weights.copy() if apart else self.weights)
                elif epoch - best.after >= max(_PATIENCE, epochs // 4):
                    break
        self.weights[:] = best.weights
        return best.after


def last_layer(
    seen: Points, lesson: Lesson, l2: float, start: Floats | None, watch: Watch
) -> tuple[Floats, float, Floats]:
    """With its loss, and the slopes of that for each row's scores."""
    loss, size = weighted(lesson.criterion, lesson.cloud.y, lesson.cloud.weights), seen.shape[0]

    def scores(layer: Floats) -> Floats:
        return through(layer.astype(np.float32), seen, None).astype(float)

    def objective(layer: Floats) -> tuple[float, Floats]:
        value, slopes = loss(scores(layer))
        own = np.vstack([seen.T @ slopes.astype(np.float32) + l2 * layer[:-1], slopes.sum(axis=0)])
        return (value + l2 / 2 * float(np.vdot(layer[:-1], layer[:-1]))) / size, own / size

    layer = np.zeros((seen.shape[1] + 1, lesson.outputs)) if start is None else start
    layer = quasi_newton(objective, layer, 100, 1e-4, watch)
    return layer, *loss(scores(layer))


def cascade_correlation(
    lesson: Lesson, most: int, l2: float, prunes: bool, random: np.random.Generator, watch: Watch
) -> Network:
    """Adds the unit that goes most with the errors, freezes it, and fits the outputs again.

    To prune is to keep as many as Akaike's criterion likes best, or for a number Schwarz's.
    """
    seen, units, size = lesson.cloud.points, list[Points](), len(lesson.cloud.y)
    last, loss, errors = last_layer(seen, lesson, l2, None, watch)

    def cost() -> float:
        hidden = sum(unit.size for unit in units)
        if lesson.cloud.classes:
            return loss + prunes * (hidden / 2 + last.size)
        return float(
            size * np.log(loss / size + 1e-12) + prunes * (hidden + last.size) * np.log(size)
        )

    best = _Best(cost(), 0, last)
    while (
        len(units) < min(most, best.after + _IDLE_UNITS if prunes else most)
        and loss > 1e-2
        and not watch.is_over
    ):
        some = slice(None, None, 1 + size // _CANDIDATE_ROWS)
        units.append(_best_unit(seen[some], errors[some], random, watch))
        seen = side_by_side([seen, through(units[-1], seen, "tanh")])
        last, loss, errors = last_layer(seen, lesson, l2, np.insert(last, -1, 0, axis=0), watch)
        best = _Best(cost(), len(units), last) if cost() < best.cost else best
    return lesson.network([*units[: best.after], best.weights], "tanh", shortcuts=True)


def _best_unit(seen: Points, errors: Floats, random: np.random.Generator, watch: Watch) -> Points:
    errors = errors - errors.mean(axis=0)
    errors /= abs(errors).sum() + 1e-300

    def objective(pool: Floats) -> tuple[float, Floats]:
        values = through(pool, seen, "tanh")
        covariances = values.T @ errors
        slopes = (errors @ np.sign(covariances).T) * (values * values - 1)
        own = np.vstack([seen.T @ slopes, slopes.sum(axis=0)]) + 1e-3 * pool
        return float(5e-4 * np.vdot(pool, pool) - abs(covariances).sum()), own

    start = random.normal(size=(seen.shape[1] + 1, _CANDIDATES)) * 2 / sqrt(seen.shape[1] + 1)
    pool = quasi_newton(objective, start, 40, 1e-6, watch).astype(np.float32)
    return pool[:, [int(abs(through(pool, seen, "tanh").T @ errors).sum(axis=1).argmax())]]


def radial_basis(
    lesson: Lesson, count: int, width: float, l2: float, random: np.random.Generator, watch: Watch
) -> Network:
    points = lesson.cloud.points
    centres, _ = centres_by_class(lesson.cloud, count, random)
    fall = np.full(len(centres), min(1e14, 0.5 / (width * spacing(centres, points)) ** 2))
    layer = np.vstack([centres.T, fall]).astype(np.float32)
    seen = through(layer, points, "radial")
    # Neighbouring units say much the same, which would make the fit slow.
    mean = seen.mean(axis=0)
    sizes, axes = np.linalg.eigh(
        np.atleast_2d(np.cov(seen[:: 1 + len(seen) // _CANDIDATE_ROWS].T, bias=True))
    )
    turn = (axes / (np.maximum(sizes, 0) + 1e-6) ** 0.25).astype(np.float32)
    last = last_layer((seen - mean) @ turn, lesson, l2, None, watch)[0]
    weights = turn @ last[:-1]
    return lesson.network([layer, np.vstack([weights, last[-1] - mean @ weights])], "radial")
