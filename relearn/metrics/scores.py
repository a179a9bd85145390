"""How well predictions of true and false agree with the labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Scores:
    """A figure that the labels leave undefined is None."""

    tp: int
    fn: int
    fp: int
    tn: int
    auc: float | None
    pr_auc: float | None

    @classmethod
    def of(
        cls, actual: NDArray[np.bool_], predicted: NDArray[np.bool_], scores: NDArray[np.float64]
    ) -> "Scores":
        tn, fp, fn, tp = np.bincount(2 * actual + predicted, minlength=4).tolist()
        return cls(tp, fn, fp, tn, *_areas(actual, scores))

    @property
    def examples(self) -> int:
        return self.tp + self.fn + self.fp + self.tn

    @property
    def accuracy(self) -> float | None:
        return _share(self.tp + self.tn, self.fn + self.fp)

    @property
    def precision(self) -> float | None:
        return _share(self.tp, self.fp)

    @property
    def recall(self) -> float | None:
        return _share(self.tp, self.fn)

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that occur."""
        recalls = [r for r in (self.recall, _share(self.tn, self.fp)) if r is not None]
        return sum(recalls) / len(recalls) if recalls else None

    def as_dict(self) -> dict[str, Any]:
        names = "examples", "accuracy", "balanced_accuracy", "auc", "pr_auc", "precision", "recall"
        confusion = {"tp": self.tp, "fn": self.fn, "fp": self.fp, "tn": self.tn}
        return {name: getattr(self, name) for name in names} | {"confusion": confusion}

    def __str__(self) -> str:
        figures = {
            "accuracy": self.accuracy,
            "balanced accuracy": self.balanced_accuracy,
            "precision": self.precision,
            "recall": self.recall,
            "area under ROC": self.auc,
        }
        return "\n".join(
            [
                f"{'examples':<18} {self.examples:,}",
                *(
                    f"{name:<18} {value:.4f}"
                    for name, value in figures.items()
                    if value is not None
                ),
                "",
                f"{'':<8} {'predicted true':>15} {'predicted false':>16}",
                f"{'positive':<8} {self.tp:>15,} {self.fn:>16,}",
                f"{'negative':<8} {self.fp:>15,} {self.tn:>16,}",
            ]
        )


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
