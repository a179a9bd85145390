"""Whether a figure, or a difference between two, could be chance."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

_WORK, _DRAWS = 10_000_000, (100, 1000)


def paired_p_value(differences: NDArray[np.float64], overlap: float = 0.0) -> float | None:
    """Two-sided, that their mean is 0.

    Folds share training examples, so their differences vary less than they should. Nadeau and
    Bengio's correction adds `overlap`, the test examples over the training examples, to 1 / folds.
    """
    from scipy.special import stdtr

    if len(differences) < 2:
        return None
    variance = differences.var(ddof=1) * (1 / len(differences) + overlap)
    if not variance:
        return float(not differences.any())
    return float(2 * stdtr(len(differences) - 1, -abs(differences.mean()) / np.sqrt(variance)))


def intervals(
    figures: Callable[[NDArray[np.int64]], Mapping[str, float | None]],
    total: int,
    size: int,
    seed: int,
    width: int = 1,
) -> dict[str, tuple[float, float]]:
    """The middle 95% of each figure, over samples of `size` units, each of about `width` rows."""
    random, draws = np.random.default_rng(seed), int(np.clip(_WORK // (size * width), *_DRAWS))
    found = [figures(random.integers(total, size=size)) for _ in range(draws)]
    values = {name: [x for each in found if (x := each[name]) is not None] for name in found[0]}
    return {
        name: (float(np.quantile(known, 0.025)), float(np.quantile(known, 0.975)))
        for name, known in values.items()
        if 2 * len(known) > draws
    }
