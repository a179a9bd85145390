"""How well predictions agree with the labels. A figure that the labels leave undefined is None."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relearn.errors import aligned, printable
from relearn.metrics.curves import Curves

Intervals = Mapping[str, tuple[float, float]]
LOWER_IS_BETTER = "cost", "log_loss", "rmse", "mae"
_CLASSES_SHOWN = 12
_LEAST_CHANCE = np.finfo(float).eps
_RATES = "precision", "recall", "f1"


@dataclass(frozen=True)
class Scores:
    """For classes. With more than two, the areas are means over each class against the rest."""

    classes: tuple[str, ...] | None  # None for false and true
    confusion: np.ndarray  # [actual, predicted]: counts, or weights
    auc: float | None = None
    pr_auc: float | None = None
    positive: int = 1
    log_loss: float | None = None
    costs: NDArray[np.float64] | None = None

    @classmethod
    def of(
        cls,
        classes: Sequence[str] | None,
        actual: np.ndarray,
        predicted: np.ndarray,
        probabilities: NDArray[np.float64] | None = None,
        positive: int = 1,
        weights: NDArray[np.float64] | None = None,
        costs: NDArray[np.float64] | None = None,
    ) -> "Scores":
        """Classes past the last column of `probabilities` are those that the model never saw."""
        size, actual = max(2, len(classes or ())), actual.astype(np.int64)
        cells = np.bincount(actual * size + predicted, weights, size * size).reshape(size, size)
        cells = cells.astype(np.int64) if _are_counts(cells) else cells
        names = tuple(classes) if classes else None
        if probabilities is None:
            return cls(names, cells, positive=positive, costs=costs)
        width = probabilities.shape[1]
        judged = (
            n for n in ([positive] if size == 2 else range(size)) if n < width and cells[n].any()
        )
        curves = (Curves.of(actual == n, probabilities[:, n], weights) for n in judged)
        areas = [(each.auc, each.pr_auc) for each in curves if each.is_defined]
        auc, pr_auc = np.mean(np.array(areas), axis=0).tolist() if areas else (None, None)
        is_known = actual < width
        own = probabilities[np.arange(len(actual)), np.minimum(actual, width - 1)] * is_known
        loss = -float(np.average(np.log(np.maximum(own, _LEAST_CHANCE)), weights=weights))
        return cls(names, cells, auc, pr_auc, positive, loss, costs)

    @property
    def names(self) -> tuple[str, ...]:
        return self.classes or ("false", "true")

    @property
    def total(self) -> float:
        """The number of the examples, or their weight."""
        return self.confusion.sum().item()

    @property
    def examples(self) -> int:
        return round(self.total)

    @property
    def right(self) -> int:
        return round(self.confusion.trace().item())

    @property
    def tp(self) -> float:
        return self.confusion[self.positive, self.positive].item()

    @property
    def fn(self) -> float:
        return self.confusion[self.positive].sum().item() - self.tp

    @property
    def fp(self) -> float:
        return self.confusion[:, self.positive].sum().item() - self.tp

    @property
    def tn(self) -> float:
        return self.total - self.tp - self.fn - self.fp

    @property
    def accuracy(self) -> float | None:
        return _share(self.confusion.trace().item(), self.total)

    @property
    def precision(self) -> float | None:
        return _share(self.tp, self.tp + self.fp) if len(self.confusion) == 2 else None

    @property
    def recall(self) -> float | None:
        return _share(self.tp, self.tp + self.fn) if len(self.confusion) == 2 else None

    @property
    def balanced_accuracy(self) -> float | None:
        """The mean recall of the classes that occur."""
        totals = self.confusion.sum(axis=1)
        recalls = self.confusion.diagonal()[totals > 0] / totals[totals > 0]
        return float(recalls.mean()) if len(recalls) else None

    @property
    def by_class(self) -> dict[str, dict[str, Any]]:
        totals = (self.confusion.diagonal(), self.confusion.sum(axis=1), self.confusion.sum(axis=0))
        return {
            name: {
                "examples": actual,
                "precision": _share(right, named),
                "recall": _share(right, actual),
                "f1": _share(2 * right, actual + named),
            }
            for name, right, actual, named in zip(
                self.names, *(t.tolist() for t in totals), strict=False
            )
        }

    @property
    def macro(self) -> dict[str, float]:
        """Means over the classes that occur or are predicted. What is undefined counts as 0."""
        met = [rates for rates in self.by_class.values() if rates["f1"] is not None]
        return {
            name: sum(rates[name] or 0.0 for rates in met) / max(1, len(met)) for name in _RATES
        }

    @property
    def cost(self) -> float | None:
        """In all."""
        return None if self.costs is None else float((self.costs * self.confusion).sum())

    @property
    def baseline(self) -> dict[str, Any]:
        """Of always naming one class: the commonest or, with costs, the cheapest."""
        totals = self.confusion.sum(axis=1)
        costs = None if self.costs is None else totals @ self.costs
        best = int(totals.argmax() if costs is None else costs.argmin())
        own = {"class": self.names[best], "accuracy": _share(totals[best].item(), self.total)}
        return own | ({} if costs is None else {"cost": float(costs[best])})

    @property
    def doubt(self) -> str | None:
        """Said of a model that does no better than the baseline."""
        base = self.baseline
        if np.count_nonzero(self.confusion.sum(axis=1)) < 2:
            return None
        if self.cost is not None:
            is_better = self.cost < base["cost"]
            result = f"costs {base['cost'] / self.total:,.4g} for each example"
        else:
            is_better = self.accuracy > base["accuracy"]
            result = f"is right on {base['accuracy']:.1%}"
        return (
            None if is_better else f"no better than always saying {base['class']}, which {result}"
        )

    def as_dict(self) -> dict[str, Any]:
        names = "examples", "accuracy", "balanced_accuracy", "auc", "pr_auc", "precision", "recall"
        figures = {name: getattr(self, name) for name in (*names, "log_loss", "macro")}
        figures |= {"micro": dict.fromkeys(_RATES, self.accuracy), "classes": self.by_class}
        figures |= {"baseline": self.baseline} | ({} if self.cost is None else {"cost": self.cost})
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
        """The first is what models are compared by."""
        cost = {} if self.cost is None else {"cost": self.cost / self.total}
        return cost | {
            "accuracy": self.accuracy,
            "balanced": self.balanced_accuracy,
            "auc": self.auc,
        }

    def figures(self) -> dict[str, float | None]:
        of = f" of {printable(self.names[self.positive])}" if len(self.classes or ()) == 2 else ""
        return {
            "accuracy": self.accuracy,
            "balanced accuracy": self.balanced_accuracy,
            f"precision{of}": self.precision,
            f"recall{of}": self.recall,
            "macro F1": self.macro["f1"] if len(self.confusion) > 2 else None,
            "area under ROC": self.auc,
            "cost for each example": None if self.cost is None else self.cost / self.total,
        }

    def rows(self) -> list[list[str]]:
        """The confusion matrix; or for many classes, a row on each."""
        names, rates = [printable(name) for name in self.classes or ()], self.by_class.values()
        counts = [[f"{n:,.1f}".removesuffix(".0") for n in row] for row in self.confusion.tolist()]
        if not names:
            header = ["", "predicted true", "predicted false"]
            return [header, ["positive", *counts[1][::-1]], ["negative", *counts[0][::-1]]]
        if len(names) <= _CLASSES_SHOWN:
            header = ["actual \\ predicted", *names]
            rows = [[name, *row[: len(names)]] for name, row in zip(names, counts, strict=False)]
        else:
            wrong = self.confusion * (1 - np.eye(len(names)))
            header = ["class", "examples", "right", "most taken for"]
            rows = [
                [
                    name,
                    f"{self.confusion[n].sum():,.0f}",
                    counts[n][n],
                    names[wrong[n].argmax()] * bool(wrong[n].any()),
                ]
                for n, name in enumerate(names)
            ]
        shown = ("precision", "recall") * (len(names) > 2)
        more = [
            ["-" if each[name] is None else f"{each[name]:.3f}" for name in shown] for each in rates
        ]
        return [[*header, *shown], *(row + extra for row, extra in zip(rows, more, strict=True))]

    def text(self, intervals: Intervals | None = None) -> str:
        lines = [
            *figure_lines(self.examples, self.figures(), ".4f", intervals),
            "",
            *aligned(self.rows()),
        ]
        return "\n".join(lines + _doubt_lines(self.doubt))

    def __str__(self) -> str:
        return self.text()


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
        errors, centred = actual - predicted, actual - np.average(actual, weights=weights)
        squared, absolute, variance = (
            float(np.average(each, weights=weights))
            for each in (errors**2, abs(errors), centred**2)
        )
        varies = np.ptp(actual if weights is None else actual[weights > 0])
        r2 = 1 - squared / variance if varies and variance else None
        examples = len(actual) if weights is None else round(float(np.sum(weights)))
        return cls(examples, squared**0.5, absolute, r2)

    @property
    def doubt(self) -> str | None:
        return (
            "no better than always saying the mean"
            if self.r2 is not None and self.r2 <= 1e-9
            else None
        )

    def headline(self) -> dict[str, float | None]:
        return {"rmse": self.rmse, "mae": self.mae, "r2": self.r2}

    def as_dict(self) -> dict[str, Any]:
        return {"examples": self.examples, **self.headline()}

    def figures(self) -> dict[str, float | None]:
        return {"RMSE": self.rmse, "mean absolute error": self.mae, "R squared": self.r2}

    def text(self, intervals: Intervals | None = None) -> str:
        lines = figure_lines(self.examples, self.figures(), ".6g", intervals)
        return "\n".join(lines + _doubt_lines(self.doubt))

    def __str__(self) -> str:
        return self.text()


def figure_lines(
    examples: int,
    figures: Mapping[str, float | None],
    form: str,
    intervals: Intervals | None = None,
) -> list[str]:
    texts = {"examples": f"{examples:,}"}
    texts |= {name: f"{value:{form}}" for name, value in figures.items() if value is not None}
    for name, (low, high) in (intervals or {}).items():
        texts[name] += f"  (95%: {low:{form}} to {high:{form}})"
    return [f"{name:<{max(map(len, texts))}}  {text}" for name, text in texts.items()]


def _doubt_lines(doubt: str | None) -> list[str]:
    return ["", printable(f"That is {doubt}.")] if doubt else []


def _are_counts(cells: np.ndarray) -> bool:
    """Whole weights add up to these, and they print as such."""
    return cells.dtype.kind == "f" and cells.sum() < 2**53 and not (cells % 1).any()


def _share(some: float, total: float) -> float | None:
    return some / total if total else None
