"""Kernels that merge the bins of a number into intervals."""

import numpy as np

from relearn.engine.jit import Floats, Ids, Mask, kernel

_LOGS = np.log2(np.maximum(1, np.arange(1024)))


@kernel
def _information(sums: Floats, start: int, end: int) -> tuple[float, float, int]:
    """For some bins: the bits that their labels take, their weight, and their classes."""
    bits, weight, present = 0.0, 0.0, 0
    for label in range(sums.shape[1]):
        part = sums[end, label] - sums[start, label]
        if part > 1e-9:
            is_listed = part < len(_LOGS) and part == int(part)
            bits -= part * (_LOGS[int(part)] if is_listed else np.log2(part))
            weight, present = weight + part, present + 1
    return bits + weight * np.log2(weight + 1e-300), weight, present


@kernel
def cut_intervals(sums: Floats, starts: Ids, nominal: Mask, begins: Mask) -> None:
    """Fayyad and Irani's rule: halve an interval at its best point while that shortens the labels.

    `sums` are running totals of the counts. Marks each bin that begins an interval.
    """
    for column in range(len(nominal)):
        start, last = starts[column] + 1, starts[column + 1]
        for at in range(start - 1, last):
            begins[at] = nominal[column] or at <= start
        while start < last and not nominal[column]:
            end = start + 1
            while end < last and not begins[end]:
                end += 1
            whole, weight, classes = _information(sums, start, end)
            best, found, cost = whole, 0, 0.0
            for at in range(start + 1, end if classes > 1 else 0):
                low, below, low_classes = _information(sums, start, at)
                high, above, high_classes = _information(sums, at, end)
                if low + high < best and below > 0 and above > 0:
                    best, found = low + high, at
                    cost = low_classes * low / below + high_classes * high / above
            if found:
                cost += (
                    np.log2(end - start - 1)
                    + np.log2(3.0 ** min(classes, 600) - 2)
                    - classes * whole / weight
                )
            if found and whole - best > cost:
                begins[found] = True
            else:
                start = end
