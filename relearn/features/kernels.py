"""Loops over joined rows. Example e owns the rows `starts[e]` to `starts[e + 1]`."""

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Mask, inlined, kernel

SUM, MEAN, MIN, MAX, ONE, SPREAD = range(6)
CANCELLED = 1e-13  # a total this small, beside the sizes of its terms, is 0


@kernel
def group_rows(codes: Ids, order: Longs, starts: Longs, grouped: Ids) -> None:
    """Sort the rows in `order` by their codes, stably. `starts` has two more zeros than codes."""
    for row in order:
        if codes[row] >= 0:
            starts[codes[row] + 2] += 1
    for n in range(2, len(starts)):
        starts[n] += starts[n - 1]
    for row in order:
        code = codes[row]
        if code >= 0:
            grouped[starts[code + 1]] = row
            starts[code + 1] += 1


@inlined
def _first_from(times: Floats, low: int, high: int, time: float) -> int:
    while low < high:
        middle = (low + high) >> 1
        if times[middle] < time:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def find_runs(
    codes: Ids,
    cutoffs: Floats,
    horizon: float,
    starts: Longs,
    times: Floats,
    lows: Longs,
    sizes: Longs,
) -> None:
    """For each code, its run of rows from `horizon` before the cutoff until just before it."""
    for n in range(len(codes)):
        low = high = 0
        if codes[n] >= 0:
            low, high = starts[codes[n]], starts[codes[n] + 1]
        if len(times):
            high = _first_from(times, low, high, cutoffs[n])
            if horizon < np.inf:
                low = _first_from(times, low, high, cutoffs[n] - horizon)
        lows[n], sizes[n] = low, high - low


@kernel
def copy_runs(grouped: Ids, lows: Longs, sizes: Longs, rows: Ids) -> None:
    end = 0
    for n in range(len(lows)):
        for k in range(sizes[n]):
            rows[end + k] = grouped[lows[n] + k]
        end += sizes[n]


@kernel
def count_rows(starts: Longs, passing: Mask, out: Floats) -> None:
    for e in range(len(out)):
        total = 0
        for passes in passing[starts[e] : starts[e + 1]]:
            total += passes
        out[e] = total


@kernel
def summarise(kind: int, starts: Longs, passing: Mask, values: Floats, out: Floats) -> None:
    for e in range(len(out)):
        cells, passes = values[starts[e] : starts[e + 1]], passing[starts[e] : starts[e + 1]]
        size, total, bulk, least, most = 0, 0.0, 0.0, np.inf, -np.inf
        for n in range(len(cells)):
            x = cells[n]
            counts = passes[n] & (abs(x) < np.inf)
            size += counts
            total += x if counts else 0.0
            bulk += abs(x) if counts else 0.0
            least = min(least, x if counts else np.inf)
            most = max(most, x if counts else -np.inf)
        total = 0.0 if abs(total) < CANCELLED * bulk else total
        if size == 0 or (kind == ONE and least < most) or (kind == SPREAD and size == 1):
            out[e] = np.nan
        elif kind == SPREAD:
            squares, mean = 0.0, total / size
            for n in range(len(cells)):
                squares += (cells[n] - mean) ** 2 if passes[n] & (abs(cells[n]) < np.inf) else 0.0
            out[e] = np.sqrt(squares / (size - 1)) if least < most else 0.0
        elif kind <= MEAN:
            out[e] = total if kind == SUM else total / size
        else:
            out[e] = most if kind == MAX else least


@kernel
def count_distinct(starts: Longs, passing: Mask, codes: Ids, seen_by: Ids, out: Floats) -> None:
    """`seen_by` has a zero for each code."""
    for e in range(len(out)):
        total = 0
        for n in range(starts[e], starts[e + 1]):
            if passing[n] and codes[n] >= 0:
                total += seen_by[codes[n]] != e + 1
                seen_by[codes[n]] = e + 1
        out[e] = total


@kernel
def slopes(starts: Longs, passing: Mask, ages: Floats, values: Floats, out: Floats) -> None:
    """Of least squares, against time. Missing unless the rows have two different times."""
    for e in range(len(out)):
        size, age, mean, least, most = 0, 0.0, 0.0, np.inf, -np.inf
        for n in range(starts[e], starts[e + 1]):
            if passing[n] and abs(values[n]) < np.inf:
                size, age, mean = size + 1, age + ages[n], mean + values[n]
                least, most = min(least, ages[n]), max(most, ages[n])
        products, squares = 0.0, 0.0
        for n in range(starts[e], starts[e + 1]):
            if passing[n] and abs(values[n]) < np.inf:
                products += (age / size - ages[n]) * (values[n] - mean / size)
                squares += (age / size - ages[n]) ** 2
        out[e] = products / squares if least < most else np.nan
