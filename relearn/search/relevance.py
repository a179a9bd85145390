"""How much a feature says about the labels, for choosing among many."""

from collections.abc import Sequence

import numpy as np

from relearn.data.labels import Labels
from relearn.engine.jit import Floats, Ids

SAMPLE = 3000  # examples that features are chosen on
BIT_COST = 0.25  # of relevance, for each bit that a feature takes to state
_SIGNALS = 12


def signals_of(labels: Labels) -> Floats:
    """(kinds, examples): what a feature should go with, the commoner classes or a number."""
    if labels.target.classes is None:
        return labels.values[None]
    common = np.argsort(-np.bincount(labels.values), kind="stable")
    return (labels.values == common[: 1 if len(common) == 2 else _SIGNALS, None]).astype(float)


def sample_of(examples: Ids, size: int, labels: Labels, random: np.random.Generator) -> Ids:
    """Rare classes are drawn more often."""
    if len(examples) <= size:
        return examples
    keys = random.uniform(size=len(examples))
    if labels.target.classes:
        own = labels.values[examples]
        keys *= np.bincount(own)[own]
    return np.sort(examples[np.argpartition(keys, size)[:size]])


def relevance_of(
    features: Sequence[Floats], are_counts: Sequence[bool], signals: Floats, by_gaps: bool = True
) -> list[float]:
    """The bits that each saves on standardised signals, going by correlation. -1 if it is constant.

    Whether a feature is there at all, or is above 0, may say more than its value does.
    """
    found: list[float] = []
    for start in range(0, len(features), 64):
        cells = np.array(features[start : start + 64])
        known = ~np.isnan(cells)
        if not known.all():
            means = np.where(known, cells, 0).sum(axis=1) / np.maximum(known.sum(axis=1), 1)
            cells = np.where(known, cells, means[:, None])
        is_count = np.array(are_counts[start : start + 64])
        both = standardised(
            np.vstack([cells, np.where(is_count[:, None], cells > 0, known & by_gaps)])
        )
        strength = ((both @ signals.T) ** 2).max(axis=1, initial=0).reshape(2, -1).max(axis=0)
        # The usual formula has no bound as the correlation nears 1, but a label takes about a bit.
        bits = cells.shape[1] * (
            np.maximum(strength, 0.75) - 0.75 - np.log2(1 - np.minimum(strength, 0.75)) / 2
        )
        found += np.where(both.any(axis=1).reshape(2, -1).any(axis=0), bits.round(6), -1.0).tolist()
    return found


def standardised(rows: Floats) -> Floats:
    """Of length 1 about a mean of 0, or all 0 if they do not vary."""
    centred = rows - rows[:, :1]
    centred -= centred.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.sqrt(np.einsum("ij,ij->i", centred, centred)), 1e-300)[:, None]
