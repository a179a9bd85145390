"""Fits the scaling of a table, and finds centres among its points."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.data.table import by_column, dense, is_sparse
from relearn.data.thin import thin_columns
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError
from relearn.models.vectors import Nearest, Points, Scaling, squared_distances, squared_lengths
from relearn.search.linear import means_and_spreads
from relearn.search.trees import random_gains

_GLANCE, _GLANCE_CELLS, _LONG_TAIL = 2000, 1 << 22, 4.0
_WILD = 10.0
_MOST_CELLS = 1 << 30
_CLUSTERED, _MOVES = 50, 10  # points for each centre; rounds of k-means


class Cloud(NamedTuple):
    """The rows that have any weight, as points. The weights have a mean of 1."""

    scaling: Scaling
    points: Points
    y: np.ndarray
    weights: Floats
    classes: int

    @classmethod
    def of(cls, data: Dataset, scaling: Scaling) -> "Cloud":
        rows = slice(None) if data.weights.all() else np.flatnonzero(data.weights)
        is_thin = thin_columns(data.table.values).any()
        if (size := len(data.y[rows]) * scaling.width) > _MOST_CELLS and not is_thin:
            hint = "Leave columns out, or use logistic, bayes or trees."
            raise DataError(f"as dense points the rows would have {size:,} cells", hint=hint)
        weights, classes = data.weights[rows], len(data.target.classes or ())
        return cls(
            scaling,
            (scaling.sparse_points if is_thin else scaling.points)(data.table.values[rows]),
            data.y[rows],
            weights / weights.mean(),
            classes,
        )

    def take(self, rows: np.ndarray) -> "Cloud":
        return self._replace(points=self.points[rows], y=self.y[rows], weights=self.weights[rows])


def fit_scaling(data: Dataset, method: str = "standard") -> Scaling:
    """`none` leaves numbers as they are, and `robust` draws long tails in before standardising.

    `straight` does that only where some value is wildly far out, and leaves the bulk nearly linear.
    """
    values, size = data.table.values, len(data.table.columns)
    levels = np.array([len(column.levels) for column in data.table.columns], np.int32)
    weight, centres, spreads = means_and_spreads(values, data.weights)
    has_gaps = (weight < data.weights.sum() * (1 - 1e-9)) & (weight > 0)
    varies, (origins, bends) = spreads > 1e-14 * abs(centres), np.zeros((2, size))
    is_plain = (levels > 0) | (is_thin := thin_columns(values))
    if is_thin.any():
        # Its zeros stay zeros. In full standard units a rare word would outweigh all the others.
        shares = np.bincount(values.indices, minlength=size).clip(1) / len(data)
        spreads = np.where(is_thin, spreads / shares**0.25, spreads)
    if method in ("robust", "straight"):
        rows = np.flatnonzero(data.weights)
        glance = by_column(
            values[rows[:: 1 + len(rows) // min(_GLANCE, 1 + _GLANCE_CELLS // max(1, size))]]
        )
        for n in np.flatnonzero(varies & ~is_plain).tolist():
            known = np.sort((cells := glance(n).astype(float))[np.isfinite(cells)])
            gaps = abs(known - (origin := known[len(known) // 2] if len(known) else 0.0))
            if len(np.unique(known)) <= 2:
                continue
            bend, far = np.median(gaps[gaps > 0]), _LONG_TAIL * spreads[n]
            if method == "straight":
                bend = 2 * np.quantile(gaps[gaps > 0], 0.9)
                far = _WILD * bend
            if max(gaps.max(), spreads[n]) > far:
                origins[n], bends[n] = origin, bend
                bent = np.arcsinh((known - origin) / bends[n])
                bent = bent.clip(-4, 4) if method == "straight" else bent
                centres[n], spreads[n] = bent.mean(), bent.std()
    factors = np.where((levels > 0) | (method == "none"), 1.0, 1 / np.where(varies, spreads, 1))
    centres = centres * ~is_plain
    return Scaling(levels, origins, bends, centres, factors * (varies | has_gaps), has_gaps * 1.0)


def stretched(scaling: Scaling, by: Floats) -> Scaling:
    """With each column counting for so much more."""
    return replace(scaling, factors=scaling.factors * by, marks=scaling.marks * by)


def by_relevance(data: Dataset, scaling: Scaling, watch: Watch, seed: int) -> Scaling:
    """Each column counts by its share of the gain in a few random trees."""
    gains = random_gains(data, 10, watch, np.random.default_rng(seed))
    if not gains.any():
        return scaling
    weights = np.sqrt(gains / gains.max())
    return stretched(scaling, weights * (weights > 0.02))


def k_means(points: Points, weights: Floats, k: int, random: np.random.Generator) -> Points:
    """At most k centres, which start far apart. It works on a sample."""
    if len(weights) > _CLUSTERED * k:
        rows = random.choice(len(weights), _CLUSTERED * k, replace=False)
        points, weights = points[rows], weights[rows]
    chosen = [random.choice(len(weights), p=weights / weights.sum())]
    least = np.full(len(weights), np.inf)
    while len(chosen) < k:
        last = points[chosen[-1:] * (len(weights) if is_sparse(points) else 1)]
        least = np.minimum(least, squared_lengths(points - last))
        if not least.any():
            break
        chosen.append(random.choice(len(weights), p=weights * least / (weights @ least)))
    centres = dense(points[chosen])
    for _ in range(_MOVES):
        nearest = squared_distances(points, centres).argmin(axis=1)
        shares = (nearest == np.arange(len(centres))[:, None]) * weights
        totals = shares.sum(axis=1, keepdims=True)
        means = shares @ points / np.maximum(totals, 1e-300)
        centres = np.where(totals > 0, means, centres).astype(np.float32)
    return centres


def centres_by_class(
    cloud: Cloud, total: int, random: np.random.Generator, clustered: bool = True
) -> tuple[Points, Ids]:
    """And their classes, each of which has at least one. Or random points, if not `clustered`."""
    labels = cloud.y if cloud.classes else np.zeros(len(cloud.y), np.int32)
    sizes = np.sqrt(np.bincount(labels, cloud.weights))
    ends = np.rint(np.cumsum(sizes) / sizes.sum() * total)
    quotas = np.maximum(np.diff(ends, prepend=0), 1).astype(int)
    found = {}
    for label in np.flatnonzero(sizes).tolist():
        rows = np.flatnonzero(labels == label)
        rows = random.choice(
            rows, min(len(rows), quotas[label] * (_CLUSTERED if clustered else 1)), replace=False
        )
        own = cloud.take(rows)
        found[label] = (
            k_means(own.points, own.weights, quotas[label], random)
            if clustered
            else dense(own.points)
        )
    classes = np.repeat(np.array([*found], np.int32), [*map(len, found.values())])
    return np.vstack([*found.values()]), classes


def spacing(centres: Points, points: Points) -> float:
    """The typical distance from a point to its second nearest centre."""
    distances = Nearest(centres).of(points[:: 1 + points.shape[0] // _GLANCE], 2)[1]
    return float(distances[:, -1].mean()) or 1.0
