"""What every model over columns offers."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, cell_text
from relearn.engine.jit import Floats
from relearn.errors import printable
from relearn.models.conditions import Condition
from relearn.models.explanations import Reason
from relearn.models.size import Size

_MOST_REVEALED = 300


class Rule(NamedTuple):
    """`outcome` is a class's position, or a number. `weight` and `errors` are of training rows."""

    conditions: tuple[Condition, ...]
    outcome: float
    weight: float
    errors: float

    def conclusion(self, target: Target) -> str:
        """As in C4.5: `yes (12/1)` is said of 12 rows, and is wrong on 1."""
        errors = f"/{amount(self.errors)}" if self.errors >= 0.05 else ""
        return f"{self.outcome_text(target)} ({amount(self.weight)}{errors})"

    def outcome_text(self, target: Target) -> str:
        if target.classes is not None:
            return printable(target.texts[int(self.outcome)])
        return (
            cell_text(Column("", "date"), self.outcome) if target.is_date else f"{self.outcome:.6g}"
        )


class Predictor:
    """Reads a matrix whose columns are those that it was learned from."""

    names_classes = False  # in its text, so that any decision has to be written into it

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

    @property
    def measure_name(self) -> str:
        return "prediction"

    def measure(self, values: Matrix, label: int) -> Floats:
        """For each row, what speaks for a class, or with label 0 the number."""
        return self.outputs(values)[:, label]

    def contributions(self, row: Floats, label: int) -> tuple[float, dict[int, float]]:
        """The measure with no column known, and what each column adds as they become known.

        That is exact for a model that adds up its columns. For any other it is the mean of two
        opposite orders. Of very many columns, those that are 0 are the first to be left out.
        """
        order = sorted(self.used, key=lambda n: (row[n] == 0, n))[:_MOST_REVEALED]
        amounts, base = dict.fromkeys(order, 0.0), 0.0
        for columns in (order, order[::-1]):
            known = np.full((1, len(row)), np.nan)
            before = base = float(self.measure(known, label)[0])
            for column in columns:
                known[0, column] = row[column]
                after = float(self.measure(known, label)[0])
                amounts[column], before = amounts[column] + (after - before) / 2, after
        return base, amounts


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

    @property
    def measure_name(self) -> str:
        return "log-odds" if self.classes == 2 else "score"

    def measure(self, values: Matrix, label: int) -> Floats:
        output, sign = self.score_for(label)
        return sign * self.scores(values)[:, output]

    def score_for(self, label: int) -> tuple[int, int]:
        """Which score speaks for a class, and with which sign."""
        return (0, 2 * label - 1) if self.classes == 2 else (label, 1)


class OfTexts(Predictor):
    """Reads an array of strings, one for each row, in place of a matrix."""

    @property
    def used(self) -> set[int]:
        return {0}

    def warnings(self, values: Matrix) -> list[str]:
        return []

    def reasons(self, text: str, label: int, target: Target) -> tuple[str, list[Reason]]:
        """A heading, and why the text has this class."""
        raise NotImplementedError


class Columns(Predictor):
    """Stands where the columns themselves are the result."""

    def __init__(self, count: int, absent: Collection[int] = ()) -> None:
        self.count, self.absent = count, absent

    @property
    def used(self) -> set[int]:
        return set(range(self.count)).difference(self.absent)


def score_count(classes: int) -> int:
    """Two classes have one score between them, as a number has."""
    return classes if classes > 2 else 1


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


def class_shares(counts: Floats, labels: np.ndarray, lead: float, exact: bool) -> Floats:
    """From (parts, classes). A part's own label has a slight `lead`, which settles a tie."""
    counts = counts + lead * (np.arange(counts.shape[1]) == labels[:, None])
    shares = counts / counts.sum(axis=1, keepdims=True)
    return shares if exact else smoothed(shares, counts.sum(axis=1))


def amount(weight: float) -> str:
    return f"{weight:,.1f}".removesuffix(".0")
