"""Loops over joined rows. Example e owns the rows `starts[e]` to `starts[e + 1]`."""

from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Mask, inlined, kernel

SUM, MEAN, MIN, MAX, ONE, SPREAD = SUMMARIES = range(6)
CANCELLED = 1e-13  # a total this small, beside the sizes of its terms, is 0


class Index(NamedTuple):
    """Row r of the near table joins `rows[starts[c]:starts[c + 1]]`, where c is `codes[r]`.

    Those have `times`, unless nothing holds them back, and may be sorted by them.
    """

    codes: Ids
    starts: Longs
    rows: Ids
    times: Floats
    is_sorted: bool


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
def find_runs(index: Index, codes: Ids, cutoffs: Floats, horizon: float, runs: Longs) -> None:
    """For each code: where its rows start and end, and how many are within `horizon` before the
    cutoff. If they are in order of time, the run holds just those."""
    starts, times = index.starts, index.times
    for n in range(len(codes)):
        low = high = 0
        if codes[n] >= 0:
            low, high = starts[codes[n]], starts[codes[n] + 1]
        size = high - low
        if len(times) and index.is_sorted:
            high = _first_from(times, low, high, cutoffs[n])
            if horizon < np.inf:
                low = _first_from(times, low, high, cutoffs[n] - horizon)
            size = high - low
        elif len(times):
            for time in times[low:high]:
                size -= (time >= cutoffs[n]) | (time < cutoffs[n] - horizon)
        runs[n, 0], runs[n, 1], runs[n, 2] = low, high, size


@kernel
def copy_runs(index: Index, cutoffs: Floats, horizon: float, runs: Longs, rows: Ids) -> None:
    """`rows` has one place to spare."""
    end = 0
    for n in range(len(runs)):
        is_whole = runs[n, 2] == runs[n, 1] - runs[n, 0]
        for k in range(runs[n, 0], runs[n, 1]):
            rows[end] = index.rows[k]
            end += is_whole or (
                (index.times[k] < cutoffs[n]) & (index.times[k] >= cutoffs[n] - horizon)
            )


@kernel
def count_rows(starts: Longs, passing: Mask, out: Floats) -> None:
    for e in range(len(out)):
        total = 0
        for passes in passing[starts[e] : starts[e + 1]]:
            total += passes
        out[e] = total


@kernel
def summarise(starts: Longs, passing: Mask, values: Floats, spreads: bool, out: Floats) -> None:
    """`out` is (SUMMARIES, examples), and all NaN. The spread takes a second pass."""
    for e in range(len(starts) - 1):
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
        if size == 0:
            continue
        total = 0.0 if abs(total) < CANCELLED * bulk else total
        mean, squares = total / size, 0.0
        out[SUM, e], out[MEAN, e], out[MIN, e], out[MAX, e] = total, mean, least, most
        out[ONE, e] = least if least == most else np.nan
        if spreads and size > 1:
            for n in range(len(cells) * (least < most)):
                squares += (cells[n] - mean) ** 2 if passes[n] & (abs(cells[n]) < np.inf) else 0.0
            out[SPREAD, e] = np.sqrt(squares / (size - 1))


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
