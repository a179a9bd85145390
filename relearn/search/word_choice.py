"""Chooses the words of a text that are worth a column each."""

import numpy as np

from relearn.data.labels import Labels
from relearn.data.table import Matrix
from relearn.engine.jit import Floats

_SHUFFLES, _BY_CHANCE = 4, 0.3


def association(present: Matrix, labels: Labels, weights: Floats) -> Floats:
    """Each word's chi-squared with the class that it goes with most, or with a number.

    That is the rows times a squared correlation. `present` is (rows, words), and may hold shares.
    """
    from scipy.sparse import coo_array, csr_array

    total, having = weights.sum(), weights @ present
    squared = having if (present.data == 1).all() else weights @ present.power(2)
    spread = total * squared - having**2
    spread[spread <= 1e-9 * having**2] = np.inf
    if labels.target.classes is None:
        centred = labels.values - weights @ labels.values / total
        squares = max(weights @ centred**2, 1e-300)
        return total**2 * ((weights * centred) @ present) ** 2 / spread / squares
    shape = labels.target.outputs, len(weights)
    by_class = csr_array((weights, (labels.values, np.arange(len(weights)))), shape)
    # A word that a class never has is the more common in another, and is counted there.
    both = coo_array(by_class @ present)
    sizes = by_class.sum(axis=1)[both.row]
    excess = total * both.data - having[both.col] * sizes
    scores = total * excess**2 / spread[both.col] / np.maximum(sizes * (total - sizes), 1e-300)
    best = np.zeros(present.shape[1])
    np.maximum.at(best, both.col, scores)
    return best


def best_first(scores: Floats, frequencies: Floats, least: float, most: int) -> np.ndarray:
    """Of the words that at least so many rows have. Ties go to the commoner, then the earlier."""
    usable = np.flatnonzero(frequencies >= least)
    return usable[np.lexsort((-frequencies[usable], -scores[usable].round(9)))[:most]]


def beyond_chance(
    present: Matrix, labels: Labels, weights: Floats, random: np.random.Generator
) -> int:
    """How many of the best words to keep, so that shuffled labels would give few as good."""
    scores = np.sort(association(present, labels, weights))[::-1].round(9)
    shuffled = (labels.take(random.permutation(len(weights))) for _ in range(_SHUFFLES))
    idle = np.sort(
        np.concatenate([association(present, each, weights) for each in shuffled]).round(9)
    )
    as_good = (1 + len(idle) - np.searchsorted(idle, scores)) / _SHUFFLES
    enough = np.flatnonzero(as_good <= _BY_CHANCE * np.arange(1, len(scores) + 1))
    return int(enough.max(initial=-1)) + 1
