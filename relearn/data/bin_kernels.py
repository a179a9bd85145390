"""Kernels that cut columns of numbers into bins."""

import math

import numpy as np

from relearn.engine.jit import Codes, Floats, Ids, Longs, Mask, kernel

BLOCK = 256
_COUNTED_BINS = 17  # so few that it is quicker to compare with every edge than to search
_POWERS = np.array([float(10**n) for n in range(23)])  # all that a float holds exactly


@kernel
def short_between(low: float, high: float) -> float:
    """A number with few digits in the middle half of the gap.

    It is `low` itself if no such number exists, or none is whole where both ends are.
    """
    quarter = high / 4 - low / 4
    whole = low == np.floor(low) and high == np.floor(high)
    if not 0 < quarter < np.inf or (whole and high - low == 1):
        return low
    start, end = low + quarter, high - quarter
    if start <= 0 <= end:
        return 0.0
    # A gap holds a multiple of any unit that is no wider, and one at most of the unit above.
    exponent = math.floor(math.log10(2 * quarter))
    found = low / 2 + high / 2
    for power in (exponent + 1, exponent):
        if abs(power) < len(_POWERS):
            unit = _POWERS[abs(power)]
            if power < 0:
                first, middle = np.ceil(start * unit) / unit, np.rint(found * unit) / unit
            else:
                first, middle = np.ceil(start / unit) * unit, np.rint(found / unit) * unit
            if first <= end:
                found = middle if start <= middle <= end else first
                break
    return found if low < found < high else low


@kernel
def thresholds(lows: Floats, highs: Floats, found: Floats) -> None:
    for n in range(len(found)):
        found[n] = short_between(lows[n], highs[n])


@kernel
def widen(values: Floats, lowest: Floats, highest: Floats) -> None:
    """Take in the finite extremes of each column."""
    for row in values:
        for column in range(len(row)):
            x = row[column] if abs(row[column]) < np.inf else np.nan
            lowest[column] = x if x < lowest[column] else lowest[column]
            highest[column] = x if x > highest[column] else highest[column]


@kernel
def count_levels(values: Floats, columns: Longs, starts: Longs, counts: Longs) -> None:
    for row in values:
        for n in range(len(columns)):
            if 0 <= row[columns[n]] < starts[n + 1] - starts[n]:
                counts[starts[n] + int(row[columns[n]])] += 1


@kernel
def find_edges(samples: Floats, most: int, edges: Floats, sizes: Ids) -> None:
    """Each sample is sorted. Every value gets a bin if there are enough; else bins hold alike."""
    for column in range(len(samples)):
        sample = samples[column]
        start, end = 0, len(sample)
        while start < end and sample[start] == -np.inf:
            start += 1
        while start < end and not sample[end - 1] < np.inf:
            end -= 1
        gaps = 0
        for n in range(start + 1, end):
            gaps += sample[n] > sample[n - 1]
        used, n, every = 0, start + 1, gaps < most
        while used < most - 1:
            if not every:
                n = start + max(1, (end - start) // (most - used))
                if n < end and sample[n] == sample[n - 1] > sample[start]:
                    while sample[n] == sample[n - 1]:  # a common value starts a bin of its own
                        n -= 1
            while n < end and sample[n] == sample[n - 1]:
                n += 1
            if n >= end:
                break
            edges[column, used] = short_between(sample[n - 1], sample[n])
            used, start, n = used + 1, n, n + 1
        sizes[column] = used + 2


@kernel
def encode(
    values: Floats,
    nominal: Mask,
    sizes: Ids,
    edges: Floats,
    codes: Codes,
    start: int,
    cells: Floats,
    below: np.ndarray,
) -> None:
    """Write the bins of `values`, (rows, columns), into `codes`, (columns, rows), from `start`.

    Each row of `edges` is padded with infinity to a power of two. `cells` and `below` are room
    for a block.
    """
    for first in range(0, len(values), BLOCK):
        block = values[first : first + BLOCK]
        for column in range(values.shape[1]):
            found, cuts = codes[column, start + first :], edges[column]
            if nominal[column]:
                for row in range(len(block)):
                    x = block[row, column]
                    found[row] = int(x) + 1 if 0 <= x < sizes[column] - 1 else 0
                continue
            for row in range(len(block)):
                cells[row], below[row] = block[row, column], 0
            if sizes[column] <= _COUNTED_BINS:
                for cut in cuts[: sizes[column] - 2]:
                    for row in range(len(block)):
                        below[row] += cut < cells[row]
            else:
                shift = 0
                while 2 << shift < sizes[column] - 1:
                    shift += 1
                # Every search takes each step together, so that none waits and none branches.
                while shift >= 0:
                    middles = cuts[(1 << shift) - 1 :]
                    for row in range(len(block)):
                        below[row] += np.uint64(middles[below[row]] < cells[row]) << np.uint64(
                            shift
                        )
                    shift -= 1
            for row in range(len(block)):
                found[row] = below[row] + np.uint64(1) if abs(cells[row]) < np.inf else np.uint64(0)


@kernel
def encode_cells(
    columns: Ids, cells: Floats, nominal: Mask, sizes: Ids, edges: Floats, codes: Codes
) -> None:
    """The same for cells that each name their column."""
    for n in range(len(cells)):
        x, column = cells[n], columns[n]
        if nominal[column]:
            codes[n] = int(x) + 1 if 0 <= x < sizes[column] - 1 else 0
            continue
        low, high = 0, sizes[column] - 2
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if edges[column, middle] < x else (low, middle)
        codes[n] = low + 1 if abs(x) < np.inf else 0


@kernel
def dense_codes(cells: Floats, low: float, high: float, out: Ids) -> None:
    """Whole numbers in a range, counted from its start. Any other is -1."""
    for n in range(len(cells)):
        x = cells[n]
        out[n] = x - low if low <= x <= high and np.floor(x) == x else -1
