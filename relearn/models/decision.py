"""How a model's probabilities are corrected, and turned into a choice of class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relearn.engine.jit import Floats
from relearn.errors import printable, some_of
from relearn.models.predictor import greatest, logistic

SURE = 30.0  # log-odds, past which a probability is taken as 0 or 1


def log_odds(chances: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.clip(np.log(chances) - np.log1p(-np.minimum(chances, 1)), -SURE, SURE)


@dataclass(frozen=True)
class Decision:
    """Probabilities are divided by the `boosts` that their classes got in training, and then go
    through the `curves` of log-odds: one for each class, or of two classes for the second.

    The `positive` class is chosen where it is above a `threshold`; or else that of least cost.
    """

    boosts: Floats | None = None
    curves: tuple[Floats, ...] = ()  # each (2, knots)
    costs: Floats | None = None
    threshold: float | None = None
    positive: int = 1

    def adjusted(self, chances: Floats) -> Floats:
        if self.boosts is not None:
            chances = _normalised(chances / self.boosts)
        if not self.curves:
            return chances
        pairs = zip(chances.T[-len(self.curves) :], self.curves, strict=True)
        found = np.column_stack(
            [logistic(np.interp(log_odds(own), *curve)) for own, curve in pairs]
        )
        return np.hstack([1 - found, found]) if chances.shape[1] == 2 else _normalised(found)

    def decide(self, chances: Floats) -> np.ndarray:
        """From adjusted probabilities."""
        if self.threshold is not None:
            return np.where(
                chances[:, self.positive] > self.threshold, self.positive, 1 - self.positive
            )
        return greatest(chances if self.costs is None else -(chances @ self.costs))

    def text(self, classes: Sequence[str]) -> str | None:
        lines = []
        if self.boosts is not None:
            pairs = zip(classes, self.boosts.tolist(), strict=True)
            each = some_of([f"{name} by {boost:.5g}" for name, boost in pairs if boost != 1])
            lines.append(printable(f"To undo the weights of training, divide the odds of {each}."))
        lines += ["Its probabilities are then calibrated, by a stored curve."] * bool(self.curves)
        return " ".join(filter(None, [*lines, self._choice(classes)])) or None

    def _choice(self, classes: Sequence[str]) -> str | None:
        cut = self.threshold
        if cut is None and self.costs is not None and len(classes) == 2:
            missed, wasted = (
                self.costs[n, 1 - n] - self.costs[n, n] for n in (self.positive, 1 - self.positive)
            )
            cut = wasted / (missed + wasted) if min(missed, wasted) > 0 else None
        if cut is not None:
            return printable(
                f"It says {classes[self.positive]} where that has a probability above {cut:.4g}."
            )
        return None if self.costs is None else "It names the class of least expected cost."


def _normalised(chances: Floats) -> Floats:
    return chances / chances.sum(axis=1, keepdims=True)
