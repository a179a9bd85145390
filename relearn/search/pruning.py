"""Cuts a grown tree back to the subtree of least cost, for several meanings of cost."""

from copy import deepcopy
from math import log
from statistics import NormalDist

import numpy as np

from relearn.data.bins import readable
from relearn.engine.jit import Floats, Ids
from relearn.models.tree import Shape
from relearn.search import pruning_kernels as kernels
from relearn.search.growing import Grower, Grown

_LEAF_PRICE = 1.6  # in residual variances, for each doubling of the rows


def pruned(grown: Grown, costs: Floats) -> Grown:
    shape = grown.shape
    is_test, kept = np.empty((2, len(costs)), np.bool_)
    kernels.best_subtree(shape.child, costs.copy(), is_test, kept)
    numbers, is_test = np.cumsum(kept, dtype=np.int32) - 1, is_test[kept]
    shorter = Shape(
        np.where(is_test, shape.column[kept], np.int32(-1)),
        numbers[shape.child[kept]] * is_test,
        np.where(is_test, shape.threshold[kept], np.inf),
        shape.gaps_high[kept] & is_test,
        shape.set_at[kept] * is_test,
        shape.set_size[kept] * is_test,
        shape.sets,
    )
    return Grown(shorter, grown.sums[kept], grown.gains[kept] * is_test)


def by_error_estimate(grown: Grown, confidence: float) -> Grown:
    costs = np.empty(len(grown.sums))
    kernels.estimate_all(grown.sums, confidence, NormalDist().inv_cdf(1 - confidence), costs)
    return pruned(grown, costs)


def with_subtrees_raised(grown: Grown, grower: Grower, values: Floats, confidence: float) -> Grown:
    """As in C4.5, a test also goes if its larger branch does as well on all of its rows."""
    z, (labels, amounts, _) = NormalDist().inv_cdf(1 - confidence), grower.statistics
    shape = deepcopy(grown.shape)
    sums = grown.sums.copy()
    gains = grown.gains.copy()
    costs, (spans, rows) = np.empty(len(sums)), grower.spans()
    kernels.estimate_all(sums, confidence, z, costs)
    room = np.empty(len(rows), np.int32), np.zeros(len(sums), np.bool_)
    kernels.raise_subtrees(
        kernels.Tests(*shape),
        spans,
        rows,
        readable(values),
        labels,
        amounts.ravel(),
        confidence,
        z,
        sums,
        gains,
        costs,
        *room,
    )
    kernels.sum_upwards(shape.child, sums)
    return Grown(shape, sums, gains)


def by_residual_variance(grown: Grown, squares: float, severity: float) -> Grown:
    """A leaf has to save several times the variance that is left. `squares` is the root's sum.

    That variance is first taken as the whole, and lowered as long as more leaves earn their place.
    """
    residuals, weights = grown.sums.T
    explained, total = residuals**2 / weights, float(weights[0])
    price = _LEAF_PRICE * log(max(total, 2), 2) * severity
    variance, leaves = squares / total, 0
    while True:
        best = pruned(grown, price * variance - explained)
        sums = best.sums[best.shape.child == 0]
        if len(sums) <= leaves:
            return best
        left, leaves = squares - (sums[:, 0] ** 2 / sums[:, 1]).sum(), len(sums)
        variance = min(variance, max(left, 1e-12 * squares) / max(total - leaves, 1))


def by_validation(grown: Grown, leaves: np.ndarray, labels: Ids, amounts: Floats) -> Grown:
    """Held-out rows reach `leaves`, and have statistics like those that the tree was grown on."""
    held = np.zeros_like(grown.sums)
    np.add.at(
        held, (leaves, labels) if len(labels) else leaves, amounts[:, 0] if len(labels) else amounts
    )
    kernels.sum_upwards(grown.shape.child, held)
    if len(labels):
        costs = held.sum(axis=1) - held[np.arange(len(held)), grown.sums.argmax(axis=1)]
    else:
        means = grown.sums[:, 0] / grown.sums[:, 1]
        costs = means * (means * held[:, 1] - 2 * held[:, 0])
    return pruned(grown, costs + 1e-9 * abs(costs).max() + 1e-300)
