"""Divides examples into folds."""

import numpy as np

from relearn.engine.jit import Longs


def stratified(strata: np.ndarray, folds: int, random: np.random.Generator | None) -> Longs:
    """Each example's fold. With no `random`, the k-th example of each stratum goes to fold k."""
    order = np.arange(len(strata)) if random is None else random.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    ranks, found = np.arange(len(strata)), np.empty(len(strata), np.int64)
    if random is None:
        ranks -= np.searchsorted(strata[order], strata[order])
    found[order] = ranks % folds
    return found


def grouped(
    groups: Longs, strata: np.ndarray, folds: int, random: np.random.Generator | None
) -> Longs:
    """Each group's fold, for groups numbered from 0. `groups` is (roles, examples).

    The largest go first, each to the fold that has least of the strata that it brings.
    """
    count, kinds = int(groups.max()) + 1, np.unique(strata, return_inverse=True)[1]
    sizes = np.bincount(groups.ravel(), minlength=count)
    order = np.arange(count) if random is None else random.permutation(count)
    order = order[np.argsort(-sizes[order], kind="stable")]
    members = np.split(
        np.tile(kinds, len(groups))[np.argsort(groups.ravel(), kind="stable")],
        np.cumsum(sizes)[:-1],
    )
    totals, held = np.bincount(kinds).astype(float), np.zeros((folds, kinds.max() + 1))
    found = np.empty(count, np.int64)
    for turn, group in enumerate(order.tolist()):
        brought = np.bincount(members[group], minlength=len(totals)) / totals
        found[group] = turn if turn < folds else (held @ brought + 1e-9 * held.sum(axis=1)).argmin()
        held[found[group]] += brought
    return found
