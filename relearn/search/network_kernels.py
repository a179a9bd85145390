"""Kernels for training networks and prototypes."""

from functools import partial

import numpy as np

from relearn.engine.jit import Ids, Longs, kernel

_in_any_order = partial(kernel, fastmath=True)  # points hold no gaps
_FIRST, _SECOND, _TINY = np.float32(0.9), np.float32(0.999), np.float32(1e-16)


@_in_any_order
def adam(
    weights: np.ndarray, slopes: np.ndarray, moments: np.ndarray, rate: float, decay: float
) -> None:
    """`moments` is (2, weights). What is next to 0 is made 0, since such floats are very slow."""
    first, second, one = moments[0], moments[1], np.float32(1)
    step, shrink = np.float32(rate), np.float32(decay)
    for n in range(len(weights)):
        slope = slopes[n] + shrink * weights[n]
        mean = _FIRST * first[n] + (one - _FIRST) * slope
        first[n] = mean if abs(mean) > _TINY else np.float32(0)
        second[n] = _SECOND * second[n] + (one - _SECOND) * slope * slope + _TINY * _TINY
        weight = weights[n] - step * first[n] / (np.sqrt(second[n]) + np.float32(1e-8))
        weights[n] = weight if abs(weight) > _TINY else np.float32(0)


@_in_any_order
def quantise(
    points: np.ndarray,
    labels: Ids,
    weights: np.ndarray,
    order: Longs,
    run: int,
    centres: np.ndarray,
    classes: Ids,
    rate: float,
    fall: float,
    window: float,
) -> None:
    """One pass of LVQ over runs of rows that start at each of `order`; with a window, of LVQ2."""
    edge = ((1 - window) / (1 + window)) ** 2
    for start in order:
        for row in range(start, min(start + run, len(labels))):
            point, first, second = points[row], 0, 0
            least = next_least = np.float32(1e30)
            for k in range(len(centres)):
                total = np.float32(0)
                for n in range(len(point)):
                    gap = point[n] - centres[k, n]
                    total += gap * gap
                is_first, is_second = total < least, total < next_least
                second = first if is_first else k if is_second else second
                next_least = least if is_first else total if is_second else next_least
                first, least = k if is_first else first, min(total, least)
            rate -= fall
            step = np.float32(min(rate * weights[row], 0.5))
            is_right = classes[first] == labels[row]
            if window > 0:
                if is_right or classes[second] != labels[row] or least <= edge * next_least:
                    continue
                for n in range(len(point)):
                    centres[second, n] += step * (point[n] - centres[second, n])
            step = step if is_right else -step
            for n in range(len(point)):
                centres[first, n] += step * (point[n] - centres[first, n])
