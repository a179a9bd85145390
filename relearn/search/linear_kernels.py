"""Kernels for linear models: moments of columns, scaling, and the perceptron's epochs."""

from functools import partial
from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, kernel

_in_any_order = partial(kernel, fastmath=True)  # for sums that hold no gaps


class Design(NamedTuple):
    """A row has the numbers in `dense`, and then `values` in the places that `indices` give."""

    dense: np.ndarray
    starts: Longs
    indices: Ids
    values: np.ndarray


@kernel
def add_moments(
    values: Floats, labels: Ids, weights: Floats, centres: Floats, sums: Floats
) -> None:
    """`sums` is (classes, 3, columns): weight, deviations from the centres, and their squares."""
    for row in range(len(values)):
        own, weight, cells = sums[labels[row]], weights[row], values[row]
        known, first, second = own[0], own[1], own[2]
        for n in range(len(cells)):
            is_known = abs(cells[n]) < np.inf
            deviation = cells[n] - centres[n] if is_known else 0.0
            known[n] += weight if is_known else 0.0
            first[n] += weight * deviation
            second[n] += weight * deviation * deviation


@kernel
def standardise(
    values: Floats, places: Longs, means: Floats, factors: Floats, dense: np.ndarray
) -> None:
    for row in range(len(values)):
        cells, scaled = values[row], dense[places[row]]
        for n in range(len(cells)):
            scaled[n] = (cells[n] - means[n]) * factors[n] if abs(cells[n]) < np.inf else 0.0


@partial(_in_any_order, forceinline=True)
def _score(design: Design, row: int, weights: np.ndarray) -> float:
    cells, total = design.dense[row], weights[-1]
    for n in range(len(cells)):
        total += cells[n] * weights[n]
    for at in range(design.starts[row], design.starts[row + 1]):
        total += design.values[at] * weights[design.indices[at]]
    return total


@partial(_in_any_order, forceinline=True)
def _add(
    design: Design, row: int, step: float, age: float, weights: np.ndarray, lag: np.ndarray
) -> None:
    """`lag` gathers each change times its age, which gives the mean of all weights at the end."""
    cells, amount, aged = design.dense[row], np.float32(step), np.float32(step * age)
    for n in range(len(cells)):
        weights[n] += amount * cells[n]
        lag[n] += aged * cells[n]
    for at in range(design.starts[row], design.starts[row + 1]):
        weights[design.indices[at]] += amount * design.values[at]
        lag[design.indices[at]] += aged * design.values[at]
    weights[-1] += amount
    lag[-1] += aged


@_in_any_order
def epoch(
    design: Design,
    targets: Floats,
    emphasis: Floats,
    order: Longs,
    run: int,
    is_class: bool,
    least_squares: bool,
    rate: float,
    age: float,
    weights: np.ndarray,
    changed: np.ndarray,
    lag: np.ndarray,
) -> float:
    """Go through runs of rows, starting at each of `order`. Gives the errors, or their squares.

    Corrections go to `changed`, which is `weights` itself unless they are kept for a batch. With
    several outputs, a mistake rewards the right class and punishes the one that beat it.
    """
    errors = 0.0
    for first in order:
        for row in range(first, min(first + run, len(targets))):
            age, step, label = age + 1, rate * emphasis[row], int(targets[row])
            if least_squares:
                cells, length = design.dense[row], 1.0 + design.starts[row + 1] - design.starts[row]
                for n in range(len(cells)):
                    length += cells[n] ** 2
                for output in range(len(weights)):
                    wanted = (
                        2.0 * (label == output + (len(weights) == 1)) - 1
                        if is_class
                        else targets[row]
                    )
                    miss = wanted - _score(design, row, weights[output])
                    errors += emphasis[row] * miss**2
                    _add(
                        design, row, min(step, 1 / length) * miss, age, changed[output], lag[output]
                    )
            elif len(weights) == 1:
                sign = 2 * label - 1
                if sign * _score(design, row, weights[0]) <= 0:
                    errors += emphasis[row]
                    _add(design, row, sign * step, age, changed[0], lag[0])
            else:
                rival, best = 0, -1e300
                for output in range(len(weights)):
                    score = _score(design, row, weights[output])
                    if output != label and score > best:
                        rival, best = output, score
                if best >= _score(design, row, weights[label]):
                    errors += emphasis[row]
                    _add(design, row, step, age, changed[label], lag[label])
                    _add(design, row, -step, age, changed[rival], lag[rival])
    return errors
