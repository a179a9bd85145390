"""What every model over columns offers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, cell_text
from relearn.engine.jit import Floats
from relearn.errors import printable
from relearn.models.conditions import Condition
from relearn.models.size import Size


class Rule(NamedTuple):
    """`outcome` is a class's position, or a number. `weight` and `errors` are of training rows."""

    conditions: tuple[Condition, ...]
    outcome: float
    weight: float
    errors: float

    def conclusion(self, target: Target) -> str:
        """As in C4.5: `yes (12/1)` is said of 12 rows, and is wrong on 1."""
        errors = f"/{amount(self.errors)}" if self.errors >= 0.05 else ""
        if target.classes is None:
            outcome = (
                cell_text(Column("", "date"), self.outcome)
                if target.is_date
                else f"{self.outcome:.6g}"
            )
        else:
            outcome = printable(target.texts[int(self.outcome)])
        return f"{outcome} ({amount(self.weight)}{errors})"


class Predictor:
    """Reads a matrix whose columns are those that it was learned from."""

    def outputs(self, values: Matrix) -> Floats:
        """(rows, classes) of probabilities, or (rows, 1) of numbers."""
        raise NotImplementedError

    def decide(self, values: Matrix) -> np.ndarray:
        """The position of each row's class."""
        return greatest(self.outputs(values))

    @property
    def used(self) -> set[int]:
        """The columns that it reads."""
        raise NotImplementedError

    @property
    def size(self) -> Size:
        raise NotImplementedError

    def summary(self) -> str:
        """Its size in words."""
        raise NotImplementedError

    def text(self, columns: Sequence[Column], target: Target) -> str:
        raise NotImplementedError

    def rules(self) -> list[Rule] | None:
        """An equal list of rules, of which the first that applies decides, if there is one."""
        return None


class Scored(Predictor):
    """Its scores are log-odds, of which two classes have one; or with no classes, a number."""

    classes: int

    def scores(self, values: Matrix) -> Floats:
        raise NotImplementedError

    def outputs(self, values: Matrix) -> Floats:
        scores = self.scores(values)
        return probabilities(scores, self.classes) if self.classes else scores

    def decide(self, values: Matrix) -> np.ndarray:
        scores = self.scores(values)
        return (scores[:, 0] > 0).view(np.uint8) if self.classes == 2 else greatest(scores)


class Columns(Predictor):
    """Stands where the columns themselves are the result."""

    def __init__(self, count: int) -> None:
        self.count = count

    @property
    def used(self) -> set[int]:
        return set(range(self.count))


def greatest(scores: Floats) -> np.ndarray:
    """As `argmax` by rows, which is slow when they are short."""
    return (
        (scores[:, 1] > scores[:, 0]).view(np.uint8) if scores.shape[1] == 2 else scores.argmax(1)
    )


def probabilities(scores: Floats, classes: int) -> Floats:
    """From log-odds. Two classes may have one score, which is that of the second."""
    if scores.shape[1] < classes:
        found = np.empty((len(scores), 2))
        found[:, 1] = logistic(scores[:, 0])
        found[:, 0] = 1 - found[:, 1]
        return found
    found = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.divide(found, found.sum(axis=1, keepdims=True), out=found)


def logistic(scores: Floats) -> Floats:
    found = np.minimum(-scores, 700.0)
    np.exp(found, out=found)
    found += 1
    return np.reciprocal(found, out=found)


def smoothed(shares: Floats, weights: Floats) -> Floats:
    """As if one more row had been seen, spread over all the classes."""
    return (shares * weights[:, None] + 1 / shares.shape[1]) / (weights[:, None] + 1)


def amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")
