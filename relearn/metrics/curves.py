"""What a ranking gives at each place where it could be cut."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relearn.errors import DataError, aligned
from relearn.metrics.profits import Terms

Floats = NDArray[np.float64]
KINDS = "roc", "pr", "gain", "lift", "profit"


@dataclass(frozen=True)
class Curves:
    """The weights of the positives and of the negatives that score at least each threshold.

    The first threshold is infinite, and takes nothing. Equal scores are never divided.
    """

    thresholds: Floats
    found: Floats
    wrong: Floats

    @classmethod
    def of(cls, actual: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None) -> "Curves":
        """`actual` is true for a positive."""
        positive, values = np.asarray(actual), np.asarray(scores, float)
        if positive.dtype.kind != "b" and not (
            positive.dtype.kind in "iuf" and np.isin(positive, (0, 1)).all()
        ):
            raise DataError(
                "the labels are not true and false", hint='Compare them, as in y == "yes".'
            )
        if (
            positive.shape != values.shape
            or values.ndim != 1
            or not len(values)
            or np.isnan(values).any()
        ):
            raise DataError("a curve needs one score for each label, and no gaps")
        if weights is None:  # sorting values is several times as fast as sorting their positions
            ranked, best = np.sort(values), np.sort(values[positive.astype(bool, copy=False)])
            firsts = np.flatnonzero(np.append(True, ranked[1:] != ranked[:-1]))
            cuts = ranked[firsts]
            found = np.cumsum(
                np.bincount(np.searchsorted(cuts, best), minlength=len(cuts))[::-1], dtype=float
            )
            cuts, wrong = cuts[::-1], len(values) - firsts[::-1] - found
        else:
            amounts, order = as_weights(weights, len(values)), np.argsort(values)[::-1]
            order = order if amounts.all() else order[amounts[order] > 0]
            ranked, amounts = values[order], amounts[order]
            own, lasts = amounts * positive[order], np.append(ranked[1:] != ranked[:-1], True)
            cuts = ranked[lasts]
            found = np.cumsum(own)[lasts]
            wrong = np.cumsum(amounts - own)[lasts]
        return cls(np.append(np.inf, cuts), np.append(0.0, found), np.append(0.0, wrong))

    @property
    def is_defined(self) -> bool:
        """Whether there are both positives and negatives."""
        return bool(self.found[-1] and self.wrong[-1])

    @property
    def taken(self) -> Floats:
        return self.found + self.wrong

    @property
    def auc(self) -> float | None:
        if not self.is_defined:
            return None
        twice = np.diff(self.wrong) @ (self.found[1:] + self.found[:-1])
        return float(twice / (2 * self.found[-1] * self.wrong[-1]))

    @property
    def pr_auc(self) -> float | None:
        """The average precision."""
        if not self.is_defined:
            return None
        return float(np.diff(self.found) @ (self.found[1:] / self.taken[1:]) / self.found[-1])

    def roc(self) -> tuple[Floats, Floats]:
        """The rates of false and of true positives."""
        return _shares(self.wrong), _shares(self.found)

    def pr(self) -> tuple[Floats, Floats]:
        """Recall and precision."""
        return _shares(self.found), np.append(1.0, self.found[1:] / self.taken[1:])

    def gain(self) -> tuple[Floats, Floats]:
        """The shares of all the examples, and of the positives."""
        return _shares(self.taken), _shares(self.found)

    def lift(self) -> tuple[Floats, Floats]:
        """The share of the examples, and how many times as rich in positives that is."""
        taken, found = self.gain()
        return taken[1:], found[1:] / taken[1:]

    def profit(self, terms: Terms) -> tuple[Floats, Floats]:
        """The examples that are contacted, and what that earns."""
        return self.taken, terms.profit(self.taken, self.found)

    def points(self, kind: str, terms: Terms | None = None) -> tuple[Floats, Floats]:
        if kind not in KINDS or (kind == "profit" and terms is None):
            raise DataError(f"the curves are {', '.join(KINDS)}, and the last needs a gain")
        return self.profit(terms) if kind == "profit" and terms else getattr(self, kind)()

    def responses(self, contacts: ArrayLike) -> Floats:
        """The positives among so many from the top. Within a tie they are spread evenly."""
        return np.interp(contacts, self.taken, self.found)  # type: ignore[arg-type]

    def deciles(self, terms: Terms | None = None) -> list[dict[str, Any]]:
        shares = np.arange(1, 11) / 10
        taken = shares * self.taken[-1]
        found, places = self.responses(taken), np.searchsorted(self.taken, taken * (1 - 1e-12))
        columns = {
            "share": shares,
            "examples": taken,
            "threshold": self.thresholds[places],
            "positives": found,
            "precision": found / taken,
            "recall": _shares(found),
            "false_positive_rate": _shares(taken - found),
            "lift": _shares(found) / shares,
            **({"profit": terms.profit(taken, found)} if terms else {}),
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [
            {name: x if x == x else None for name, x in zip(columns, row, strict=True)}
            for row in rows
        ]

    def text(self, terms: Terms | None = None) -> str:
        forms = ".0%", ",.0f", ".3f", ",.1f", ".3f", ".3f", ".3f", ".2f", ",.0f"
        header = [
            "top",
            "examples",
            "down to",
            "positives",
            "precision",
            "recall",
            "false pos.",
            "lift",
        ]
        rows = [
            [
                "-" if x is None else f"{x:{form}}"
                for x, form in zip(row.values(), forms, strict=False)
            ]
            for row in self.deciles(terms)
        ]
        areas = (
            f"Area under ROC {self.auc:.4f}; average precision {self.pr_auc:.4f}."
            if self.is_defined
            else "Only one class occurs."
        )
        if terms and terms.most_contacts < self.taken[-1]:
            areas += f" The budget pays for only {terms.most_contacts:,.0f} contacts."
        return "\n".join([*aligned([header + ["profit"] * bool(terms), *rows]), areas])

    def __str__(self) -> str:
        return self.text()


def as_weights(given: ArrayLike, size: int) -> Floats:
    weights = np.asarray(given, float)
    if weights.shape != (size,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise DataError("weights are numbers from 0 up, one for each label")
    return weights


def _shares(totals: Floats) -> Floats:
    return totals / (totals[-1] or np.nan)
