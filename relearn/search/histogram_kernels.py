"""Kernels that sum additive statistics into histograms.

Each row adds its weight to its class; or, with no labels, a gradient and its curvature to a pair
of sums. Amounts are multiples of one small power of two, so every sum is exact: a histogram can be
had by subtraction, and no result depends on the order of the rows.
"""

import numpy as np

from relearn.data.thin import Runs
from relearn.engine.intrinsics import add_one, add_pair
from relearn.engine.jit import Codes, Floats, Ids, Mask, Rows, inlined, inner, kernel
from relearn.search.record_kernels import AT_ONCE, Columns, Room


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
        a = codes[columns[k]]
        b = codes[columns[k + 1]]
        c = codes[columns[k + 2]]
        d = codes[columns[k + 3]]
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


@inlined
def fill_some(
    data: Columns, some: Ids, places: Ids, rows: Rows, width: int, room: Room, histogram: Floats
) -> None:
    """The same for those that are not thin among at most AT_ONCE columns."""
    slots, own, count = room.places[2 * AT_ONCE :], room.places[3 * AT_ONCE :], 0
    for n in range(len(some)):
        slots[count], own[count] = data.slots[some[n]], places[n]
        count += slots[count] >= 0
    fill(data.codes, slots[:count], own, rows, room.labels, room.amounts, width, histogram)


@kernel
def fill_thin(
    cells: Runs,
    starts: Ids,
    rows: Rows,
    labels: Ids,
    amounts: Floats,
    width: int,
    histogram: Floats,
    stored: Mask,
) -> None:
    """Add the rows' stored cells to a whole histogram, and mark their columns."""
    for n in range(len(rows)):
        for at in range(cells.starts[rows[n]], cells.starts[rows[n] + 1]):
            column = cells.places[at]
            stored[column], place = True, (starts[column] + cells.codes[at]) * width
            if len(labels):
                add_one(histogram, place + labels[n], amounts[n, 0])
            else:
                add_pair(histogram, place, amounts[n, 0], amounts[n, 1])


@inner
def clear_thin(cells: Runs, starts: Ids, rows: Rows, width: int, room: Room) -> None:
    for row in rows:
        for at in range(cells.starts[row], cells.starts[row + 1]):
            column = cells.places[at]
            room.stored[column], place = False, (starts[column] + cells.codes[at]) * width
            for n in range(place, place + width):
                room.thin[n] = 0.0


@inlined
def add_zeros(bins: Floats, size: int, zero: int, totals: Floats) -> None:
    """Give the bin of a thin column's zeros all that its other bins lack of the totals."""
    for label in range(len(totals)):
        rest = totals[label]
        for code in range(size):
            rest -= bins[np.uint64(code * len(totals) + label)] * (code != zero)
        bins[zero * len(totals) + label] = rest


@kernel
def add_all_zeros(slots: Ids, starts: Ids, totals: Floats, histogram: Floats) -> None:
    for n in range(len(slots)):
        if slots[n] < 0:
            bins = histogram[starts[n] * len(totals) :]
            add_zeros(bins, starts[n + 1] - starts[n], ~slots[n], totals)


@inner
def spread_out(cells: Runs, column: int, zero: int, rows: Rows, codes: Codes) -> None:
    """Write a thin column's bins for these rows, and perhaps for others."""
    start, end = cells.starts[column], cells.starts[column + 1]
    for row in rows:
        codes[row] = zero
    if end - start < 32 * len(rows):
        for at in range(start, end):
            codes[cells.places[at]] = cells.codes[at]
        return
    for row in rows:
        low, high = start, end - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if cells.places[middle] < row else (low, middle)
        codes[row] = cells.codes[low] if cells.places[low] == row else zero
