"""Fits probabilities to outcomes, and chooses thresholds, on predictions that were held out."""

import numpy as np

from relearn.engine.jit import Floats, Mask
from relearn.metrics.curves import Curves
from relearn.models.decision import SURE, log_odds
from relearn.models.predictor import logistic

_BOUNDS, _TILT = (4.0, 8.0, SURE - 1), 1e-6  # the tilt keeps the order of what lies past a bound


def calibration(
    method: str, chances: Floats, actual: np.ndarray, weights: Floats
) -> tuple[Floats, ...]:
    classes = [1] if chances.shape[1] == 2 else range(chances.shape[1])
    fit = _sigmoid if method == "sigmoid" else _isotonic
    return tuple(
        fit(log_odds(chances[:, n]), _targets(actual == n, weights), weights) for n in classes
    )


def _targets(is_true: Mask, weights: Floats) -> Floats:
    """Platt's: a little short of 0 and 1, so that no probability comes out as either."""
    true, false = (np.count_nonzero(weights[side]) for side in (is_true, ~is_true))
    return np.where(is_true & (true > 0), (true + 1) / (true + 2), 1 / (false + 2))


def _sigmoid(odds: Floats, targets: Floats, weights: Floats) -> Floats:
    """A line in log-odds. It flattens past a bound, since a vote of 0 is no proof."""
    from scipy.optimize import minimize

    def loss(line: Floats, held: Floats) -> tuple[float, Floats]:
        scores = line[0] * held + line[1]
        slopes = weights * (logistic(scores) - targets)
        total = weights @ (np.logaddexp(0, scores) - targets * scores)
        return float(total), np.array([slopes @ held, slopes.sum()])

    limits = [(1e-6, None), (None, None)]
    fits = {
        b: minimize(loss, np.zeros(2), (np.clip(odds, -b, b),), jac=True, bounds=limits)
        for b in _BOUNDS
    }
    bound = min(fits, key=lambda each: fits[each].fun)
    knots, (slope, shift) = np.array([-SURE, -bound, bound, SURE]), fits[bound].x
    return np.array([knots, slope * np.clip(knots, -bound, bound) + shift + _TILT * knots])


def _isotonic(odds: Floats, targets: Floats, weights: Floats) -> Floats:
    from scipy.optimize import isotonic_regression

    values, places = np.unique(odds, return_inverse=True)
    totals = np.bincount(places, weights) + 1e-12
    fitted = isotonic_regression(np.bincount(places, weights * targets) / totals, weights=totals)
    ends = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
    return np.array([values[ends], log_odds(fitted.x[ends])])


def cheapest_threshold(curves: Curves, missed: float, wasted: float) -> float:
    return _between(curves, int((wasted * curves.wrong - missed * curves.found).argmin()))


def threshold_for_rate(curves: Curves, most: float) -> float:
    """The lowest that lets through no more than this share of the negatives."""
    return _between(
        curves, int(np.searchsorted(curves.wrong, most * curves.wrong[-1], "right")) - 1
    )


def _between(curves: Curves, place: int) -> float:
    """Halfway from the last score that is taken to the first that is not."""
    taken, left = np.append(np.minimum(curves.thresholds, 1), 0)[place : place + 2]
    return float((taken + left) / 2)
