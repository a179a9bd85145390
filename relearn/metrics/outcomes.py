"""Labels beside predictions, from which every figure comes."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from relearn.data.frames import text_of
from relearn.data.labels import Labels, Target
from relearn.data.matching import places_among
from relearn.data.notation import GAPS
from relearn.engine.jit import Floats
from relearn.errors import DataError, count, some_of
from relearn.metrics.chance import intervals
from relearn.metrics.costs import cost_matrix
from relearn.metrics.curves import Curves, as_weights
from relearn.metrics.scores import Intervals, NumberScores, Scores

_ROUNDING = 1e-6


class Outcomes(NamedTuple):
    """Labels beside predictions, as numbers or as positions among the target's classes."""

    target: Target
    actual: np.ndarray
    predicted: np.ndarray
    probabilities: Floats | None
    of_atoms: bool = False  # whether the classes are those of being false and true
    weights: Floats | None = None

    @property
    def amounts(self) -> Floats:
        """The weights, or else 1 for each example."""
        return np.ones(len(self.actual)) if self.weights is None else self.weights

    def scores(self, costs: str | None = None) -> Scores | NumberScores:
        target, actual, predicted, probabilities, of_atoms, weights = self
        weights = None if weights is None else as_weights(weights, len(actual))
        if probabilities is None:
            return NumberScores.of(actual, predicted, weights)
        names, matrix = None if of_atoms else target.texts, self._costs(costs)
        return Scores.of(
            names, actual, predicted, probabilities, target.positive_class, weights, matrix
        )

    def _costs(self, text: str | None) -> Floats | None:
        return cost_matrix(text, self.target.texts) if text and self.target.outputs > 1 else None

    def losses(self, costs: str | None = None) -> Floats:
        """Of each example: its squared error; or its cost, which by default is 1 for an error."""
        if self.probabilities is None:
            return (self.actual - self.predicted) ** 2
        if (matrix := self._costs(costs)) is None:
            return (self.actual != self.predicted).astype(float)
        return matrix[self.actual.astype(np.intp), self.predicted.astype(np.intp)]

    def take(self, rows: np.ndarray) -> "Outcomes":
        chances = None if self.probabilities is None else self.probabilities[rows]
        return self._replace(
            actual=self.actual[rows],
            predicted=self.predicted[rows],
            probabilities=chances,
            weights=None if self.weights is None else self.weights[rows],
        )

    def curves(self, label: object = None, weights: Any = None) -> Curves:
        """Of one class against the rest; by default, of the positive one of two."""
        if self.probabilities is None:
            raise DataError("curves are for classes, and this model predicts a number")
        if (position := position_of(self.target, label)) >= self.probabilities.shape[1]:
            raise DataError(f"the model never saw {self.target.texts[position]}")
        weights = self.weights if weights is None else weights
        return Curves.of(self.actual == position, self.probabilities[:, position], weights)

    def intervals(
        self,
        costs: str | None = None,
        seed: int = 0,
        repeats: int = 1,
        blocks: Sequence[int] | None = None,
    ) -> Intervals:
        """By the bootstrap, of examples or of `blocks` of them. Repeats make them no narrower."""
        rows = np.arange(len(self.actual)) if self.weights is None else np.flatnonzero(self.weights)
        parts = np.split(rows, np.cumsum(blocks)[:-1]) if blocks else []

        def figures(drawn: np.ndarray) -> dict[str, float | None]:
            own = np.concatenate([parts[n] for n in drawn]) if parts else rows[drawn]
            return self.take(own).scores(costs).figures()

        total = len(parts) or len(rows)
        return intervals(figures, total, max(1, total // repeats), seed, len(rows) // total)

    def in_terms_of(self, target: Target, others: bool = True) -> "Outcomes":
        """Classes are matched by label. Without `others`, those that it lacks are dropped."""
        if self.probabilities is None:
            return self
        if self.target == target and self.probabilities.shape[1] == target.outputs:
            return self
        places = Labels(self.target, np.arange(self.target.outputs)).in_terms_of(target).values
        chances = np.zeros((len(self.actual), max(target.outputs, places.max() + 1)))
        chances[:, places[: self.probabilities.shape[1]]] = self.probabilities
        actual, predicted = (places[each.astype(np.intp)] for each in (self.actual, self.predicted))
        found = Outcomes(
            target, actual, predicted, chances[:, : target.outputs], self.of_atoms, self.weights
        )
        return found if others else found.take(np.flatnonzero(actual < target.outputs))


def position_of(target: Target, label: object) -> int:
    if label is None and target.outputs == 2:
        return target.positive_class
    [position] = places_among([text_of(label)], target.texts)
    if position is None:
        problem = "which class is meant?" if label is None else f"{label} is not a class."
        hint = f"Name one of {some_of(target.texts, 20)} with --class."
        raise DataError(
            f"{target.name} has {count(target.outputs, 'class', 'classes')}; {problem}".rstrip("."),
            hint=hint,
        )
    return position


def alike(parts: Sequence[Outcomes]) -> list[Outcomes]:
    """A fold may lack a class, so all are put in terms of every class that any has."""
    labels = {
        t: x for p in parts for t, x in zip(p.target.texts, p.target.classes or (), strict=True)
    }
    classes = sorted(labels.values(), key=lambda label: (isinstance(label, str), label))
    return [part.in_terms_of(parts[0].target._replace(classes=tuple(classes))) for part in parts]


def pooled(parts: Sequence[Outcomes]) -> Outcomes:
    first, *_ = parts = alike(parts)
    chances = [part.probabilities for part in parts if part.probabilities is not None]
    weights = [part.weights for part in parts if part.weights is not None]
    return first._replace(
        actual=np.concatenate([part.actual for part in parts]),
        predicted=np.concatenate([part.predicted for part in parts]),
        probabilities=np.vstack(chances) if chances else None,
        weights=np.concatenate(weights) if weights else None,
    )


def scores_of_labels(
    actual: Any, predicted: Any, probabilities: Any, weights: Any, classes: Any, costs: str | None
) -> Scores:
    sides = [np.asarray(side) for side in (actual, predicted)]
    if sides[0].ndim != 1 or sides[0].shape != sides[1].shape or not sides[0].size:
        raise DataError("there has to be one prediction for each label")
    met, codes = _coded(*sides)
    names = [*map(text_of, met if classes is None else np.asarray(classes).tolist())]
    if len(set(names)) < len(names):
        raise DataError(f"a class is named twice among {some_of(names)}")
    if None in (places := places_among([*map(text_of, met)], names)):
        raise DataError(f"{met[places.index(None)]} is not among the classes")
    chances = None if probabilities is None else _chances(probabilities, len(sides[0]), names)
    amounts = None if weights is None else as_weights(weights, len(sides[0]))
    own, named = np.array(places).take(codes).reshape(2, -1)
    matrix = cost_matrix(costs, names) if costs and len(names) > 1 else None
    return Scores.of(names, own, named, chances, 1, amounts, matrix)


def _chances(given: Any, size: int, names: Sequence[str]) -> Floats:
    """(size, classes). A single column is that of the second class."""
    chances = np.asarray(given, float)
    if chances.ndim == 1:
        chances = np.column_stack([1 - chances, chances])
    if chances.shape != (size, len(names)):
        hint = "Name the classes of its columns with classes=."
        raise DataError(f"the probabilities are not one for each of {some_of(names)}", hint=hint)
    if not -_ROUNDING <= chances.min() <= chances.max() <= 1 + _ROUNDING:
        hint = "For scores that only rank, use relearn.curves."
        raise DataError("the probabilities are not all from 0 to 1", hint=hint)
    return chances


def _coded(actual: np.ndarray, predicted: np.ndarray) -> tuple[list[Any], np.ndarray]:
    """The distinct labels, sorted, and the position of each. Small whole numbers need no sort."""
    is_mixed = (actual.dtype.kind in "biuf") != (predicted.dtype.kind in "biuf")
    labels = np.concatenate([actual, predicted], dtype=object if is_mixed else None)
    if labels.dtype.kind in "biu" and labels.min() >= 0 and labels.max() < len(labels):
        occurs = np.bincount(whole := labels.astype(np.intp, copy=False)) > 0
        places = np.cumsum(occurs) - 1
        return np.flatnonzero(occurs).astype(labels.dtype).tolist(), places.take(whole)
    distinct = set(labels.tolist())
    others = [label for label in distinct if not isinstance(label, str)]
    if any(text_of(label).lower() in GAPS for label in others):
        raise DataError("a label or a prediction is missing", hint="Leave out those examples.")
    if 0 < len(others) < len(distinct):  # beside texts, 1.0 is "1"
        labels = np.array([*map(text_of, labels.tolist())])
        distinct = set(labels.tolist())
    met = np.array(sorted(distinct), labels.dtype)
    return met.tolist(), np.searchsorted(met, labels)
