"""Whether rows that are alike have the same class, which attribute learners rely on."""

from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from relearn.data.dataset import Dataset
from relearn.errors import DataError, SettingError, aligned
from relearn.learners.base import running
from relearn.learners.logistic import Logistic
from relearn.learners.preparation import prepare
from relearn.learners.run import Run
from relearn.models.vectors import squared_distances
from relearn.search.points import Cloud, fit_scaling

_ROWS, _WORDS, _WITHIN, _LOW, _CLEAR = 2000, 100, 5, 0.2, 0.05


class Separability(NamedTuple):
    """Shares of the rows, and what shuffled labels give: `chance` is for the second and third."""

    linear: float
    geometric: float
    radial: float | None
    chance: float
    linear_chance: float

    @property
    def advice(self) -> str:
        if self.linear > 0.99 and self.linear_chance < 1 - _CLEAR:
            return "A straight border separates the classes: try logistic."
        if self.linear_chance > 0.99 and self.chance < 1 - _CLEAR:
            return "There are too few rows to tell: a straight border fits any labels."
        if self.geometric - self.chance > _LOW * (1 - self.chance):
            return "Similar rows tend to share a class, so attribute learners suit it."
        if self.linear - self.linear_chance > _LOW * (1 - self.linear_chance):
            return "Neighbours say little, but a straight border helps: try -s construct=winnow."
        return (
            "Similar rows do not share a class. It may lie in relations: add background, or try "
            "-s construct=pick_and_mix."
        )

    def as_dict(self) -> dict[str, object]:
        return self._asdict() | {"advice": self.advice}

    def __str__(self) -> str:
        radial = "-" if self.radial is None else f"{self.radial:.3f}"
        rows = [
            ["Separability", "Share", "By chance"],
            ["linear", f"{self.linear:.3f}", f"{self.linear_chance:.3f}"],
            ["geometric", f"{self.geometric:.3f}", f"{self.chance:.3f}"],
            ["radial", radial, f"{self.chance:.3f}"],
        ]
        return "\n".join([*aligned(rows), self.advice])


def of_table(X: Any, y: Any, radius: float | None = None, with_self: bool = False) -> Separability:
    if radius is not None and not (isinstance(radius, Real) and radius > 0):
        raise SettingError(f"radius cannot be {radius}", hint="It is a number above 0.")
    learner = Logistic(jobs=1, max_words=_WORDS)
    with running(learner, None, None) as run:
        data = prepare(learner, learner.as_task(X, y, None, "classify"), run).data
        return _measured(data, radius, with_self, run)


def _measured(data: Dataset, radius: float | None, with_self: bool, run: Run) -> Separability:
    if not data.target.classes or len(np.unique(data.y)) < 2:
        raise DataError("separability is for a target with two or more classes")
    rows = np.sort(run.random.permutation(len(data))[:_ROWS])
    y, table = data.y[rows], data.table.take(rows)
    some = Dataset(table, data.labels._replace(values=y), np.ones(len(y)))

    def fitted(labels: np.ndarray) -> float:
        lesson = Dataset(table, data.labels._replace(values=labels), some.weights)
        model = Logistic(l2=1e-3).learn_columns(lesson, run)
        return float((model.decide(table.values) == labels).mean())

    points = Cloud.of(some, fit_scaling(some)).points.astype(float)
    distances, alike = np.sqrt(squared_distances(points, points)), y[:, None] == y
    np.fill_diagonal(distances, np.inf)
    if radius is None:
        rank = min(_WITHIN, len(y) - 1) - 1
        radius = float(np.median(np.partition(distances, rank)[:, rank]))

    def share(near: np.ndarray) -> float | None:
        sizes = near.sum(axis=1)
        found = (near & alike).sum(axis=1)[sizes > 0] / sizes[sizes > 0]
        return float(found.mean()) if len(found) else None

    geometric = share(distances <= distances.min(axis=1, keepdims=True) + 1e-5) or 0.0
    radial = share((distances <= radius + 1e-5) | (np.eye(len(y), dtype=bool) & with_self))
    shares = np.bincount(y) / len(y)
    by_chance = float(shares @ shares), fitted(run.random.permutation(y))
    return Separability(fitted(y), geometric, radial, *by_chance)
