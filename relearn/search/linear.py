"""Fits linear models: numbers are standardised, and each level of a category is a 0 or 1."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from relearn.control import Watch
from relearn.data.bins import Grid, readable
from relearn.data.dataset import Dataset
from relearn.data.table import Matrix, blocks, columns_at, dense, is_sparse
from relearn.engine.jit import Floats, Ids, Longs
from relearn.errors import DataError
from relearn.models.additive import Linear, Lookup
from relearn.search import linear_kernels as kernels
from relearn.search.objectives import Loss, glance_at, quasi_newton, sharpness

_GLANCE, _THIN, _SCORES_AT_ONCE, _CELLS_AT_ONCE = 64, 1 / 3, 1 << 15, 1 << 19


def moments(values: Matrix, labels: Ids, weights: Floats, classes: int) -> Floats:
    """(3, columns, classes): the weight of known cells, their mean, and squared deviations."""
    if is_sparse(values):
        found = _sparse_moments(values, labels, weights, classes)
    else:
        found = _dense_moments(values, labels, weights, classes)
    if not np.isfinite(found).all():
        raise DataError("some numbers are too large to square", hint="Scale them, or use trees.")
    return found


def means_and_spreads(values: Matrix, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Of each column, after the weight of its known cells."""
    weight, means, squares = moments(values, np.zeros(len(weights), np.int32), weights, 1)[..., 0]
    return weight, means, np.sqrt(squares / np.maximum(weight, 1e-300))


@np.errstate(over="ignore", invalid="ignore")
def _sparse_moments(values: Matrix, labels: Ids, weights: Floats, classes: int) -> Floats:
    sizes, is_known = np.diff(values.indptr), np.isfinite(values.data)
    places, own = values.indices * np.int64(classes) + labels.repeat(sizes), weights.repeat(sizes)
    cells, known = np.where(is_known, values.data, 0), own * is_known

    def summed(amounts: Floats) -> Floats:
        sums = np.bincount(places, amounts, values.shape[1] * classes)
        return sums.reshape(-1, classes).astype(float)

    whole = np.bincount(labels, weights, classes)
    zeros = whole - summed(own)
    zeros *= zeros > 1e-12 * whole
    weight = summed(known) + zeros
    means = summed(known * cells) / np.maximum(weight, 1e-300)
    squares = summed(known * (cells - means.ravel()[places]) ** 2) + zeros * means**2
    return np.array([weight, means, squares])


@np.errstate(over="ignore", invalid="ignore")
def _dense_moments(values: Matrix, labels: Ids, weights: Floats, classes: int) -> Floats:
    glance = dense(values[:: 1 + values.shape[0] // _GLANCE])
    known = np.isfinite(glance)
    centres = glance[known.argmax(axis=0), np.arange(values.shape[1])].astype(float)
    centres[~known.any(axis=0)] = 0
    sums = np.zeros((classes, 3, values.shape[1]))
    for part, block in blocks(values):
        kernels.add_moments(readable(block), labels[part], weights[part], centres, sums)
    weight, first, second = sums.transpose(1, 2, 0)
    shift = first / np.maximum(weight, 1e-300)
    return np.array([weight, centres[:, None] + shift, np.maximum(second - first * shift, 0)])


class Encoding:
    """A table as a design whose last weight is the constant.

    The `thin` columns of a sparse table are mostly zeros, and so are not centred. Row r of the
    table becomes row `places[r]`.
    """

    def __init__(self, data: Dataset, dtype: type, places: Longs | None = None) -> None:
        values, rows = data.table.values, len(data)
        grid = Grid.of(data.table.columns)
        is_thin = np.zeros_like(grid.nominal)
        if is_sparse(values):
            filled = np.bincount(
                values.indices, data.weights.repeat(np.diff(values.indptr)), len(is_thin)
            )
            is_thin = ~grid.nominal & (filled < _THIN * data.weights.sum())
        full, thin, nominal = map(
            np.flatnonzero, (~(grid.nominal | is_thin), is_thin, grid.nominal)
        )
        self.numeric, self.columns = np.append(full, thin), len(grid.sizes)
        self.levels = Lookup(nominal.astype(np.int32), grid.select(nominal), np.empty((0, 0)))
        self.width = len(self.numeric) + int(self.levels.grid.starts[-1]) + 1
        numbers = dense(columns_at(values, full) if len(full) < self.columns else values)
        _, self.means, self.spreads = means_and_spreads(numbers, data.weights)
        self.spreads[self.spreads <= 1e-14 * abs(self.means)] = np.inf
        scaled: np.ndarray = np.empty(numbers.shape, dtype)
        kernels.standardise(
            readable(numbers),
            np.arange(rows) if places is None else places,
            self.means.copy(),
            1 / self.spreads,
            scaled,
        )
        order = None if places is None or len(full) == self.columns else np.argsort(places)
        codes = self.levels.grid.encode(columns_at(values, nominal)).T
        codes = codes if order is None else codes[order]
        indices = (codes + (self.levels.grid.starts[:-1] + np.int32(len(self.numeric)))).ravel()
        self.design = kernels.Design(
            scaled, np.arange(rows + 1) * len(nominal), indices, (codes > 0).astype(dtype).ravel()
        )
        if len(thin):
            self._add_thin(columns_at(values if order is None else values[order], thin), dtype)

    def _add_thin(self, values: Matrix, dtype: type) -> None:
        from scipy.sparse import csr_array

        values.data[~np.isfinite(values.data)] = 0
        largest = np.zeros(values.shape[1])
        np.maximum.at(largest, values.indices, abs(values.data))
        largest[largest == 0] = 1
        numbers, starts, indices, ones = self.design
        shape, scaled = (len(numbers), self.width), values.data / largest[values.indices]
        both = csr_array((scaled, values.indices + numbers.shape[1], values.indptr), shape)
        both = both + csr_array((ones, indices, starts), shape) if len(ones) else both
        self.means = np.append(self.means, 0 * largest)
        self.spreads = np.append(self.spreads, largest)
        self.design = kernels.Design(
            numbers,
            both.indptr.astype(np.int64),
            both.indices.astype(np.int32),
            both.data.astype(dtype),
        )

    def model(
        self, weights: Floats, classes: int, link: Literal["linear", "log"] = "linear"
    ) -> Linear:
        """From weights, (outputs, width), in the units of the table."""
        count = len(self.numeric)
        slopes = np.zeros((self.columns, len(weights)))
        means, spreads = np.zeros((2, self.columns))
        slopes[self.numeric] = (weights[:, :count] / self.spreads).T
        means[self.numeric] = self.means
        spreads[self.numeric] = np.where(np.isfinite(self.spreads), self.spreads, 0)
        levels = Lookup(self.levels.columns, self.levels.grid, weights[:, count:-1].copy())
        return Linear(
            weights[:, -1] - means @ slopes, slopes, means, spreads, levels, classes, link
        )


def minimise(
    encoding: Encoding,
    outputs: int,
    loss_of: Callable[[slice], Loss],
    l2: float,
    steps: int,
    tolerance: float,
    watch: Watch,
) -> Floats:
    """`loss_of` is given runs of rows, whose scores stay in the cache. `l2` spares the constant."""
    from scipy.sparse import csr_array

    numbers, starts, indices, values = encoding.design
    rows, count = numbers.shape
    sparse = csr_array((values, indices, starts), shape=(rows, encoding.width))
    # Each run goes over all the weights, so it has to be longer where those are many.
    step = min(_SCORES_AT_ONCE // outputs, _CELLS_AT_ONCE // max(1, count) * outputs)
    step = max(step, encoding.width if sparse.nnz else 32)
    parts = (slice(n, n + step) for n in range(0, rows, step))
    runs = [(numbers[part], sparse[part] if sparse.nnz else None, loss_of(part)) for part in parts]

    def objective(weights: Floats) -> tuple[float, Floats]:
        total, gradient = l2 / 2 * float(np.vdot(weights[:-1], weights[:-1])), l2 * weights
        gradient[-1] = 0
        for full, thin, loss in runs:
            scores = full @ weights[:count]
            scores += weights[-1] if thin is None else thin @ weights + weights[-1]
            value, slopes = loss(scores)
            total = total + value
            gradient = gradient if thin is None else gradient + thin.T @ slopes
            gradient[:count] += full.T @ slopes
            gradient[-1] += slopes.sum(axis=0)
        return total / rows, gradient / rows

    # Steps go by coordinates in which the sparse columns too are centred and scaled.
    means = np.bincount(indices, values, encoding.width) / rows
    bends = np.bincount(indices, values**2, encoding.width) - rows * means**2
    units = np.sqrt(rows / (np.maximum(bends, 0) + 1 + 4 * l2))[:, None]
    units[:count] = units[-1] = 1

    def as_weights(place: Floats) -> Floats:
        weights = place * units
        weights[-1] -= means @ weights
        return weights

    def at_place(place: Floats) -> tuple[float, Floats]:
        value, gradient = objective(as_weights(place))
        return value, (gradient - np.outer(means, gradient[-1])) * units

    start = np.zeros((encoding.width, outputs))
    return as_weights(quasi_newton(at_place, start, steps, tolerance, watch)).T


def squared_loss(wanted: Floats, weights: Floats) -> Loss:
    def loss(scores: Floats) -> tuple[float, Floats]:
        slopes = (scores - wanted) * weights[:, None]
        return float(np.vdot(slopes, scores - wanted)) / 2, slopes

    return loss


def sharpened(encoding: Encoding, weights: Floats, data: Dataset) -> Linear:
    """The model of these weights, scaled so that its scores are log-odds."""
    classes, rows = data.target.outputs, glance_at(data.weights)
    scores = encoding.model(weights, classes).scores(data.table.values[rows])
    factor = sharpness(scores, data.y[rows], data.weights[rows]) if classes > 1 else 0
    return encoding.model(weights * factor, classes)
