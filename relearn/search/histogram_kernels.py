"""Kernels that sum additive statistics into histograms.

Each row adds its weight to its class; or, with no labels, a gradient and its curvature to a pair
of sums. Amounts are multiples of one small power of two, so every sum is exact: a histogram can be
had by subtraction, and no result depends on the order of the rows.
"""

import numpy as np

from relearn.engine.jit import Codes, Floats, Ids, Rows, kernel
from relearn.search.intrinsics import add_one, add_pair
from relearn.search.record_kernels import AT_ONCE


@kernel
def make_exact(rows: Rows, amounts: Floats) -> None:
    """Round these rows' amounts to the finest grid on which no sum of them is rounded."""
    first = last = 1e-300
    end = amounts.shape[1] - 1
    for row in rows:
        first, last = first + abs(amounts[row, 0]), last + abs(amounts[row, end])
    first, last = 6 * 2.0 ** np.ceil(np.log2(first)), 6 * 2.0 ** np.ceil(np.log2(last))
    for row in rows:
        amounts[row, 0] = (amounts[row, 0] + first) - first
        amounts[row, end] = (amounts[row, end] + last) - last


@kernel
def gather(rows: Rows, labels: Ids, amounts: Floats, own_labels: Ids, own: Floats) -> None:
    if len(labels):
        for n in range(len(rows)):
            own_labels[n], own[n, 0] = labels[rows[n]], amounts[rows[n], 0]
    else:
        for n in range(len(rows)):
            own[n, 0], own[n, 1] = amounts[rows[n], 0], amounts[rows[n], 1]


@kernel
def fill(
    codes: Codes,
    columns: Ids,
    places: Ids,
    rows: Rows,
    labels: Ids,
    amounts: Floats,
    width: int,
    histogram: Floats,
) -> None:
    """Add the rows to each column's bins, which begin at its place. Amounts are gathered."""
    whole = len(columns) - len(columns) % AT_ONCE
    for k in range(0, whole, AT_ONCE):
        a, b, c, d = (
            codes[columns[k]],
            codes[columns[k + 1]],
            codes[columns[k + 2]],
            codes[columns[k + 3]],
        )
        at_a, at_b = histogram[places[k] * width :], histogram[places[k + 1] * width :]
        at_c, at_d = histogram[places[k + 2] * width :], histogram[places[k + 3] * width :]
        if len(labels):
            for n in range(len(rows)):
                row, label, weight = rows[n], labels[n], amounts[n, 0]
                add_one(at_a, a[row] * width + label, weight)
                add_one(at_b, b[row] * width + label, weight)
                add_one(at_c, c[row] * width + label, weight)
                add_one(at_d, d[row] * width + label, weight)
        else:
            for n in range(len(rows)):
                row, slope, curve = rows[n], amounts[n, 0], amounts[n, 1]
                add_pair(at_a, 2 * a[row], slope, curve)
                add_pair(at_b, 2 * b[row], slope, curve)
                add_pair(at_c, 2 * c[row], slope, curve)
                add_pair(at_d, 2 * d[row], slope, curve)
    for k in range(whole, len(columns)):
        a, at_a = codes[columns[k]], histogram[places[k] * width :]
        if len(labels):
            for n in range(len(rows)):
                add_one(at_a, a[rows[n]] * width + labels[n], amounts[n, 0])
        else:
            for n in range(len(rows)):
                add_pair(at_a, 2 * a[rows[n]], amounts[n, 0], amounts[n, 1])
