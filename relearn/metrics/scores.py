"""How well predictions agree with the labels. A figure that the labels leave undefined is None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relearn.errors import aligned, printable

_CLASSES_SHOWN = 12


@dataclass(frozen=True)
class Scores:
    """For classes. With more than two, the areas are means over each class against the rest."""

    classes: tuple[str, ...] | None  # None for false and true
    confusion: NDArray[np.int64]  # [actual, predicted]
    auc: float | None
    pr_auc: float | None
    positive: int = 1

    @classmethod
    def of(
        cls, actual: NDArray[np.bool_], predicted: NDArray[np.bool_], scores: NDArray[np.float64]
    ) -> "Scores":
        return cls.of_classes(None, actual, predicted, np.column_stack([1 - scores, scores]))

    @classmethod
    def of_classes(
        cls,
        classes: Sequence[str] | None,
        actual: np.ndarray,
        predicted: np.ndarray,
        probabilities: NDArray[np.float64],
        positive: int = 1,
    ) -> "Scores":
        """Classes past the last column of `probabilities` are those that the model never saw."""
        size = max(2, len(classes or ()))
        cells = np.bincount(actual.astype(np.int64) * size + predicted, minlength=size * size)
        judged = [positive] if size == 2 else range(size)
        areas = [
            _areas(actual == n, probabilities[:, n]) for n in judged if n < probabilities.shape[1]
        ]
        defined = [pair for pair in areas if None not in pair]
        auc, pr_auc = np.mean(np.array(defined), axis=0).tolist() if defined else (None, None)
        return cls(
            tuple(classes) if classes else None, cells.reshape(size, size), auc, pr_auc, positive
        )

    @property
    def examples(self) -> int:
        return int(self.confusion.sum())

    @property
    def right(self) -> int:
        return int(self.confusion.trace())

    @property
    def tp(self) -> int:
        return int(self.confusion[self.positive, self.positive])

    @property
    def fn(self) -> int:
        return int(self.confusion[self.positive].sum()) - self.tp

    @property
    def fp(self) -> int:
        return int(self.confusion[:, self.positive].sum()) - self.tp

    @property
    def tn(self) -> int:
        return self.examples - self.tp - self.fn - self.fp

    @property
    def accuracy(self) -> float | None:
        return _share(self.right, self.examples - self.right)

    @property
    def precision(self) -> float | None:
        return _share(self.tp, self.fp) if len(self.confusion) == 2 else None

    @property
    def recall(self) -> float | None:
        return _share(self.tp, self.fn) if len(self.confusion) == 2 else None

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that occur."""
        totals = self.confusion.sum(axis=1)
        recalls = self.confusion.diagonal()[totals > 0] / totals[totals > 0]
        return float(recalls.mean()) if len(recalls) else None

    def as_dict(self) -> dict[str, Any]:
        names = "examples", "accuracy", "balanced_accuracy", "auc", "pr_auc", "precision", "recall"
        figures = {name: getattr(self, name) for name in names}
        if self.classes is None:
            return figures | {
                "confusion": {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}
            }
        confusion = {
            name: dict(zip(self.classes, row, strict=False))
            for name, row in zip(self.classes, self.confusion.tolist(), strict=False)
        }
        positive = self.classes[self.positive] if len(self.classes) == 2 else None
        return figures | {"confusion": confusion, "positive": positive}

    def headline(self) -> dict[str, float | None]:
        return {"accuracy": self.accuracy, "balanced": self.balanced_accuracy, "auc": self.auc}

    def __str__(self) -> str:
        names = [printable(name) for name in self.classes or ()]
        of = f" of {names[self.positive]}" if len(names) == 2 else ""
        figures = {
            "accuracy": self.accuracy,
            "balanced accuracy": self.balanced_accuracy,
            f"precision{of}": self.precision,
            f"recall{of}": self.recall,
            "area under ROC": self.auc,
        }
        counts = [[f"{n:,}" for n in row] for row in self.confusion.tolist()]
        if not names:
            rows = [["", "predicted true", "predicted false"]]
            rows += [["positive", *counts[1][::-1]], ["negative", *counts[0][::-1]]]
        elif len(names) <= _CLASSES_SHOWN:
            rows = [["actual \\ predicted", *names]]
            rows += [[name, *row[: len(names)]] for name, row in zip(names, counts, strict=False)]
        else:
            rows = [["class", "examples", "right", "most taken for"]]
            for n, (name, row) in enumerate(zip(names, self.confusion, strict=True)):
                wrong = row * (np.arange(len(row)) != n)
                rows.append(
                    [
                        name,
                        f"{row.sum():,}",
                        counts[n][n],
                        names[wrong.argmax()] * bool(wrong.any()),
                    ]
                )
        return "\n".join([*figure_lines(self.examples, figures, ".4f"), "", *aligned(rows)])


@dataclass(frozen=True)
class NumberScores:
    examples: int
    rmse: float
    mae: float
    r2: float | None

    @classmethod
    def of(
        cls,
        actual: NDArray[np.float64],
        predicted: NDArray[np.float64],
        weights: np.ndarray | None = None,
    ) -> "NumberScores":
        squared, absolute = (
            float(np.average(abs(actual - predicted) ** n, weights=weights)) for n in (2, 1)
        )
        variance = float(
            np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
        )
        return cls(
            len(actual),
            squared**0.5,
            absolute,
            1 - squared / variance if np.ptp(actual) and variance else None,
        )

    def headline(self) -> dict[str, float | None]:
        return {"rmse": self.rmse, "mae": self.mae, "r2": self.r2}

    def as_dict(self) -> dict[str, Any]:
        return {"examples": self.examples, **self.headline()}

    def __str__(self) -> str:
        figures = {"RMSE": self.rmse, "mean absolute error": self.mae, "R squared": self.r2}
        return "\n".join(figure_lines(self.examples, figures, ".6g"))


def figure_lines(examples: int, figures: Mapping[str, float | None], form: str) -> list[str]:
    texts = {"examples": f"{examples:,}"} | {
        n: f"{v:{form}}" for n, v in figures.items() if v is not None
    }
    return [f"{name:<{max(map(len, texts))}}  {text}" for name, text in texts.items()]


def _share(some: int, others: int) -> float | None:
    return some / (some + others) if some + others else None


def _areas(
    actual: NDArray[np.bool_], scores: NDArray[np.float64]
) -> tuple[float | None, float | None]:
    """The area under the ROC curve, and average precision. Equal scores count as one step."""
    if actual.all() or not actual.any():
        return None, None
    _, rank = np.unique(-scores, return_inverse=True)
    positives, negatives = np.bincount(rank, actual), np.bincount(rank, ~actual)
    found, wrong = np.cumsum(positives), np.cumsum(negatives)
    auc = (negatives * (found - positives / 2)).sum() / (found[-1] * wrong[-1])
    return float(auc), float((positives * found / (found + wrong)).sum() / found[-1])
