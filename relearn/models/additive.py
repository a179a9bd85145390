"""Models in which each column adds its own part to a score: linear ones, and naive Bayes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

import numpy as np

from relearn.data.bins import Grid
from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, blocks, columns_at, is_sparse
from relearn.engine.jit import Floats, Ids
from relearn.errors import aligned, count, printable
from relearn.models import kernels
from relearn.models.conditions import Condition
from relearn.models.predictor import Scored, amount
from relearn.models.size import Size

_LINES_SHOWN, _CLASSES_SHOWN = 60, 8
_BLOCK_CELLS = 1 << 18


@dataclass(frozen=True)
class Lookup:
    """An amount for each output and each bin of some columns."""

    columns: Ids
    grid: Grid
    amounts: Floats  # (outputs, bins)

    def add(self, values: Matrix, scores: Floats) -> None:
        if not len(self.columns):
            return
        starts, some = self.grid.starts, len(self.columns) < values.shape[1]
        if is_sparse(values):
            values = columns_at(values, self.columns) if some else values
            stored, zeros = self.grid.encode_sparse(values)
            for output, amounts in enumerate(self.amounts):
                usual, changes = amounts[starts[:-1] + zeros], values.copy()
                changes.data = amounts[starts[values.indices] + stored] - usual[values.indices]
                scores[:, output] += usual.sum() + changes.sum(axis=1)
            return
        for part, block in blocks(values, _BLOCK_CELLS):
            block = columns_at(block, self.columns) if block.shape[1] > len(self.columns) else block
            sums = np.zeros((len(self.amounts), len(block)))
            kernels.add_by_bin(self.grid.encode(block), starts, self.amounts, sums)
            scores[part] += sums.T


def bin_conditions(grid: Grid, position: int, column: int) -> list[Condition]:
    """One for each bin but that for gaps."""
    size = int(grid.sizes[position]) - 1
    if grid.nominal[position]:
        return [Condition(column, levels=frozenset([n])) for n in range(size)]
    edges = [-inf, *grid.edges[position, : size - 1].tolist(), inf]
    return [Condition(column, edges[n], edges[n + 1]) for n in range(size)]


def _table(header: Sequence[str], rows: list[list[str]], noun: str) -> list[str]:
    shown = [[*header], *rows[:_LINES_SHOWN]]
    lines = aligned([row[: 1 + _CLASSES_SHOWN] for row in shown])
    if len(rows) > _LINES_SHOWN:
        lines.append(f"... and {count(len(rows) - _LINES_SHOWN, noun)} that matter less")
    if len(header) > 1 + _CLASSES_SHOWN:
        lines.append(
            f"... and {count(len(header) - 1 - _CLASSES_SHOWN, 'more class', 'more classes')}"
        )
    return lines


@dataclass(frozen=True)
class Linear(Scored):
    """A missing number counts as its column's mean. A missing category adds nothing."""

    intercept: Floats
    slopes: Floats  # (columns, outputs); 0 for a category
    means: Floats
    spreads: Floats
    levels: Lookup
    classes: int
    link: Literal["linear", "log"] = "linear"

    def scores(self, values: Matrix) -> Floats:
        if is_sparse(values) and not (known := np.isfinite(values.data)).all():
            values = values.copy()
            values.data[~known] = self.means[values.indices[~known]]
        with np.errstate(invalid="ignore"):
            if values.dtype == np.float32:  # a product in single precision would lose the digits
                scores = np.empty((len(values), len(self.intercept)))
                for part, block in blocks(values, _BLOCK_CELLS):
                    scores[part] = block @ self.slopes
            else:
                scores = values @ self.slopes
            if not np.isfinite(scores.sum()):
                rows = np.flatnonzero(~np.isfinite(scores).all(axis=1))
                for part, block in blocks(values[rows]):
                    scores[rows[part]] = (
                        np.where(np.isfinite(block), block, self.means) @ self.slopes
                    )
        scores += self.intercept
        self.levels.add(values, scores)
        return scores

    def outputs(self, values: Matrix) -> Floats:
        found = super().outputs(values)
        return np.exp(np.minimum(found, 700)) if self.link == "log" and not self.classes else found

    @cached_property
    def used(self) -> set[int]:
        return {*np.flatnonzero(self.slopes.any(axis=1)).tolist(), *self.levels.columns.tolist()}

    @property
    def size(self) -> Size:
        weights = np.count_nonzero(self.slopes) + np.count_nonzero(self.levels.amounts)
        return Size(len(self.intercept), len(self.intercept) + int(weights))

    def summary(self) -> str:
        return f"A linear model of {count(self.size.literals, 'weight')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        terms = [
            (
                abs(self.slopes[n]).max() * self.spreads[n],
                printable(columns[n].name),
                self.slopes[n],
            )
            for n in np.flatnonzero(self.slopes.any(axis=1)).tolist()
        ]
        for position, (column, start) in enumerate(
            zip(self.levels.columns.tolist(), self.levels.grid.starts.tolist(), strict=False)
        ):
            for at, condition in enumerate(
                bin_conditions(self.levels.grid, position, column), start + 1
            ):
                if (weights := self.levels.amounts[:, at]).any():
                    terms.append((abs(weights).max() / 2, condition.text(columns), weights))
        terms = [(inf, "(constant)", self.intercept), *sorted(terms, key=lambda term: -term[0])]
        rows = [[name, *(f"{weight:+.4g}" for weight in weights)] for _, name, weights in terms]
        if self.classes:
            title, names = "Log-odds of", target.texts[self.classes - len(self.intercept) :]
        else:
            title, names = "Logarithm of" if self.link == "log" else "Sum for", [target.name]
        return "\n".join(_table([title, *map(printable, names)], rows, "term"))


@dataclass(frozen=True)
class NaiveBayes(Scored):
    """Holds counts, so that more rows can be added. A gap says nothing about the class."""

    priors: Floats  # the weight of each class
    grid: Grid
    counts: Floats  # (bins, classes)
    smoothing: float
    gaussian: Ids  # columns
    moments: Floats  # (3, those columns, classes): weight, mean and sum of squared deviations

    @property
    def classes(self) -> int:  # type: ignore[override]
        return len(self.priors)

    @cached_property
    def _likelihoods(self) -> Floats:
        starts = self.grid.starts[:-1]
        counts = self.counts + max(self.smoothing, 1e-10)
        counts[starts] = 0
        totals = np.add.reduceat(counts, starts) if len(starts) else counts
        found = counts / np.repeat(totals, self.grid.sizes, axis=0)
        found[starts] = 1
        return found

    @cached_property
    def _lookup(self) -> Lookup:
        telling = self.grid.sizes > 2
        logs = np.log(self._likelihoods[np.repeat(telling, self.grid.sizes)])
        logs = logs[:, 1:] - logs[:, :1] if self.classes == 2 else logs
        grid = self.grid.select(telling)
        return Lookup(np.flatnonzero(telling).astype(np.int32), grid, np.ascontiguousarray(logs.T))

    @cached_property
    def _normals(self) -> tuple[Floats, Floats]:
        """Means and variances. A class with no value of a column takes those of all classes."""
        weights, means, squares = self.moments
        total = np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
        mean = (weights * means).sum(axis=1, keepdims=True) / total
        variance = (squares + weights * (means - mean) ** 2).sum(axis=1, keepdims=True) / total
        variance = np.where(variance > 0, variance, 1.0)
        own = squares / np.maximum(weights, 1e-300) + 1e-9 * variance
        return np.where(weights > 0, means, mean), np.where(weights > 0, own, variance)

    def _densities(self, values: Matrix) -> Floats:
        """(rows, classes): logarithms, but for a constant."""
        logs, (means, variances) = np.empty((self.classes, values.shape[0])), self._normals
        some = columns_at(values, self.gaussian) if len(self.gaussian) < values.shape[1] else values
        for part, block in blocks(some, _BLOCK_CELLS // 8):
            gaps = None if np.isfinite(block.sum()) else ~np.isfinite(block)
            for sums, mean, variance in zip(logs, means.T.copy(), variances.T.copy(), strict=True):
                squares = block - mean
                np.square(squares, out=squares)
                if gaps is not None:
                    squares[gaps] = 0
                spread = np.log(variance).sum() if gaps is None else ~gaps @ np.log(variance)
                sums[part] = squares @ (1 / variance) + spread
        return -0.5 * np.minimum(logs.T, 1e300)

    def scores(self, values: Matrix) -> Floats:
        scores = np.log(np.maximum(self.priors, 1e-300))[None]
        scores = scores + self._densities(values) if len(self.gaussian) else scores
        scores = scores[:, 1:] - scores[:, :1] if self.classes == 2 else scores
        scores = np.broadcast_to(scores, (values.shape[0], scores.shape[1])).copy()
        self._lookup.add(values, scores)
        return scores

    @cached_property
    def used(self) -> set[int]:
        return {*self._lookup.columns.tolist(), *self.gaussian.tolist()}

    @property
    def size(self) -> Size:
        terms = int((self._lookup.grid.sizes - 1).sum()) + len(self.gaussian)
        return Size(self.classes, self.classes * (1 + terms))

    def summary(self) -> str:
        return f"Naive Bayes on {count(len(self.used), 'column')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        shares, starts = self.priors / self.priors.sum(), self.grid.starts.tolist()
        groups = []
        for n in self._lookup.columns.tolist():
            found = self._likelihoods[starts[n] + 1 : starts[n + 1]]
            information = (found * np.log(found / (found @ shares)[:, None])).sum(axis=0) @ shares
            lines = zip(bin_conditions(self.grid, n, n), found, strict=True)
            groups.append(
                (information, [[c.text(columns), *(f"{p:.3f}" for p in ps)] for c, ps in lines])
            )
        for n, means, variances in zip(self.gaussian.tolist(), *self._normals, strict=True):
            within = variances @ shares
            information = np.log1p((means - means @ shares) ** 2 @ shares / within) / 2
            cells = (f"{m:.4g} ± {v**0.5:.3g}" for m, v in zip(means, variances, strict=True))
            groups.append((information, [[printable(columns[n].name), *cells]]))
        rows = [["(rows)", *map(amount, self.priors)]]
        rows += [row for _, group in sorted(groups, key=lambda group: -group[0]) for row in group]
        return "\n".join(_table(["Chance, given", *map(printable, target.texts)], rows, "line"))
