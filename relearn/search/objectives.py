"""The training criteria of any model that gives each class a score, and their minimisation.

Each takes (rows, classes) of scores and gives the loss of every row, with its slopes.
"""

from collections.abc import Callable

import numpy as np

from relearn.control import Watch
from relearn.engine.jit import Floats

Criterion = Callable[[np.ndarray, np.ndarray], tuple[Floats, Floats]]
Loss = Callable[[Floats], tuple[float, Floats]]  # of scores or of weights, with its slopes
_CALIBRATION_ROWS = 1000


def _soft_maximum(scores: Floats) -> tuple[Floats, Floats]:
    """And each score's share in it."""
    top = scores.max(axis=1, keepdims=True)
    shares = scores - top
    totals = np.exp(shares, out=shares).sum(axis=1, keepdims=True)
    shares *= 1 / totals
    return (top + np.log(totals))[:, 0], shares


def squared(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    """From 1 for the right class, and -1 for each other."""
    misses = scores + 1
    misses[np.arange(len(y)), y] -= 2
    return np.einsum("ij,ij->i", misses, misses) / 2, misses


def mutual_information(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    (top, slopes), own = _soft_maximum(scores), (np.arange(len(y)), y)
    slopes[own] -= 1
    return top - scores[own], slopes


def _margins(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    """How far the soft maximum of the rivals is ahead."""
    rivals, own = scores.copy(), (np.arange(len(y)), y)
    rivals[own] = -1e30
    top, slopes = _soft_maximum(rivals)
    slopes[own] = -1
    return top - scores[own], slopes


def classification_error(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    margins, slopes = _margins(scores, y)
    errors = 0.5 + 0.5 * np.tanh(margins / 2)
    return errors, slopes * (errors * (1 - errors))[:, None]


def corrective(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    """Only errors and near misses count: the rivals that are less than 1 behind."""
    own = np.arange(len(y)), y
    ahead = np.maximum(scores - scores[own][:, None] + 1, 0)
    ahead[own] = 0
    losses = np.einsum("ij,ij->i", ahead, ahead) / 2
    ahead[own] = -ahead.sum(axis=1)
    return losses, ahead


def of_number(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
    misses = scores - y[:, None]
    return misses[:, 0] ** 2 / 2, misses


CRITERIA: dict[str, Criterion] = {
    "mmi": mutual_information,
    "squared": squared,
    "mce": classification_error,
    "corrective": corrective,
}


def criterion_for(name: str, classes: int, outputs: int) -> Criterion:
    """Two classes may have one score, of which each then has half."""
    if not classes or outputs == classes:
        return CRITERIA[name] if classes else of_number

    def of_two(scores: Floats, y: np.ndarray) -> tuple[Floats, Floats]:
        if name == "mmi":  # the same, without the second column
            signs = (1 - 2 * y[:, None]).astype(scores.dtype)
            ahead = signs * scores
            losses = np.maximum(ahead, 0) + np.log(whole := 1 + np.exp(-abs(ahead)))
            return losses[:, 0], signs * (0.5 + np.copysign(1 / whole - 0.5, ahead))
        losses, slopes = CRITERIA[name](np.hstack([-scores, scores]) / 2, y)
        return losses, np.diff(slopes) / 2

    return of_two


def weighted(criterion: Criterion, y: np.ndarray, weights: Floats) -> Loss:
    def loss(scores: Floats) -> tuple[float, Floats]:
        losses, slopes = criterion(scores, y)
        return float(weights @ losses), slopes * weights[:, None]

    return loss


def quasi_newton(
    objective: Loss, start: np.ndarray, steps: int, tolerance: float, watch: Watch
) -> Floats:
    """By L-BFGS. A stop keeps what has been reached."""
    from scipy.optimize import minimize

    reached = start.astype(float).ravel()

    def flat(weights: Floats) -> tuple[float, Floats]:
        watch.check()
        value, slopes = objective(weights.reshape(start.shape))
        return value, slopes.astype(float).ravel()

    def keep(weights: Floats) -> None:
        reached[:] = weights

    options = {"maxiter": steps, "gtol": tolerance, "ftol": 1e-15}
    with watch.stoppable():
        minimize(flat, reached.copy(), jac=True, method="L-BFGS-B", callback=keep, options=options)
    return reached.reshape(start.shape)


def glance_at(weights: Floats) -> np.ndarray:
    """Enough rows for `sharpness`."""
    rows = np.flatnonzero(weights)
    return rows[:: 1 + len(rows) // _CALIBRATION_ROWS]


def sharpness(scores: np.ndarray, y: np.ndarray, weights: Floats) -> float:
    """The factor that best turns scores into log-odds."""
    scores = np.column_stack([0 * scores, scores]) if scores.shape[1] == 1 else scores
    spread = (scores.max(axis=1, keepdims=True) - scores).mean()
    if not spread > 0:
        return 1.0
    factors = 2.0 ** np.arange(-4, 6.1, 0.5) / spread
    return float(
        factors[np.argmin([weights @ mutual_information(f * scores, y)[0] for f in factors])]
    )
