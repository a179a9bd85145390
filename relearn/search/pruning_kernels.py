"""Kernels that cut trees back. Children come after their parent, and a leaf's child is 0."""

from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Bytes, Floats, Ids, Mask, Rows, inlined, kernel

_LEAF_ERRORS = 0.1  # so that of two trees that are about as good, the smaller wins


class Tests(NamedTuple):
    """The fields of a tree's shape."""

    column: Ids
    child: Ids
    threshold: Floats
    gaps_high: Mask
    set_at: Ids
    set_size: Ids
    sets: Bytes


@kernel
def best_subtree(child: Ids, costs: Floats, is_test: Mask, kept: Mask) -> None:
    """`costs` are of each node as a leaf, and become those of its best subtree."""
    for node in range(len(child) - 1, -1, -1):
        below = costs[child[node]] + costs[child[node] + 1] if child[node] else np.inf
        is_test[node], costs[node], kept[node] = below < costs[node], min(below, costs[node]), False
    kept[0] = True
    for node in range(len(child)):
        is_test[node] &= kept[node]
        if is_test[node]:
            kept[child[node]] = kept[child[node] + 1] = True


@kernel
def sum_upwards(child: Ids, sums: Floats) -> None:
    for node in range(len(child) - 1, -1, -1):
        for n in range(sums.shape[1] if child[node] else 0):
            sums[node, n] = sums[child[node], n] + sums[child[node] + 1, n]


@inlined
def _upper_limit(weight: float, errors: float, z: float) -> float:
    rate = min((errors + 0.5) / weight, 1.0)
    spread = z * np.sqrt(rate * (1 - rate) / weight + (z / (2 * weight)) ** 2)
    return weight * (rate + z**2 / (2 * weight) + spread) / (1 + z**2 / weight)


@kernel
def estimated_errors(sums: Floats, confidence: float, z: float) -> float:
    """C4.5's estimate for a leaf: the upper limit of a binomial rate. `z` is its quantile."""
    weight, right = 1e-9, 0.0
    for part in sums:
        weight, right = weight + part, max(right, part)
    if weight - right >= 1:
        return _upper_limit(weight, weight - right, z) + _LEAF_ERRORS
    none = weight * (1 - confidence ** (1 / weight))  # exact, where the normal law is poor
    return none + (weight - right) * (_upper_limit(weight, 1.0, z) - none) + _LEAF_ERRORS


@kernel
def estimate_all(sums: Floats, confidence: float, z: float, costs: Floats) -> None:
    for node in range(len(costs)):
        costs[node] = estimated_errors(sums[node], confidence, z)


@inlined
def _leaf_of(tests: Tests, cells: Floats, node: int) -> int:
    while tests.child[node]:
        x = cells[tests.column[node]]
        if tests.set_at[node]:
            high = 0 <= x < tests.set_size[node] and tests.sets[tests.set_at[node] + 1 + int(x)] > 0
        else:
            high = x > tests.threshold[node] if abs(x) < np.inf else tests.gaps_high[node]
        node = tests.child[node] + high
    return node


@kernel
def raise_subtrees(
    tests: Tests,
    spans: Ids,
    rows: Rows,
    values: Floats,
    labels: Ids,
    weights: Floats,
    confidence: float,
    z: float,
    sums: Floats,
    gains: Floats,
    costs: Floats,
    leaves: Ids,
    is_touched: Mask,
) -> None:
    """Let each node become a leaf or its larger child, if that lowers the estimate of errors.

    Node n has `rows[spans[n, 0]:spans[n, 1]]`. `costs` are of each node as a leaf, and become those
    of its subtree. Only the `sums` of leaves are kept true.
    """
    child = tests.child
    for node in range(len(child) - 1, -1, -1):
        low = child[node]
        if not low:
            continue
        large = low + (spans[low + 1, 1] - spans[low + 1, 0] > spans[low, 1] - spans[low, 0])
        small, whole = 2 * low + 1 - large, costs[low] + costs[low + 1]
        moved = rows[spans[small, 0] : spans[small, 1] if child[large] else 0]
        raised = costs[large] if child[large] else np.inf
        for n in range(len(moved)):
            leaf = leaves[n] = _leaf_of(tests, values[moved[n]], large)
            if not is_touched[leaf]:
                is_touched[leaf] = True
                raised -= estimated_errors(sums[leaf], confidence, z)
            sums[leaf, labels[moved[n]]] += weights[moved[n]]
        for leaf in leaves[: len(moved)]:
            if is_touched[leaf]:
                is_touched[leaf] = False
                raised += estimated_errors(sums[leaf], confidence, z)
        if costs[node] <= min(whole, raised):
            child[node] = 0
        elif raised <= whole:
            child[node], gains[node] = child[large], gains[large]
            tests.column[node], tests.threshold[node] = tests.column[large], tests.threshold[large]
            tests.gaps_high[node] = tests.gaps_high[large]
            tests.set_at[node], tests.set_size[node] = tests.set_at[large], tests.set_size[large]
            costs[node] = raised
        else:
            costs[node] = whole
            for n in range(len(moved)):
                sums[leaves[n], labels[moved[n]]] -= weights[moved[n]]
