"""Chooses how many neighbours vote, and moves prototypes."""

from collections.abc import Sequence

import numpy as np

from relearn.control import Watch
from relearn.data.table import blocks, dense
from relearn.engine.jit import Floats, Ids
from relearn.models.neighbours import class_distances, tallied, voices
from relearn.models.vectors import Nearest, Points
from relearn.search import network_kernels as kernels
from relearn.search.objectives import Criterion, Loss, weighted
from relearn.search.points import Cloud

SIZES = 1, 2, 3, 5, 7, 11, 15, 21, 31
_JUDGED, _RUNS, _BLOCK_CELLS = 1500, 2048, 1 << 20


def left_out_errors(cloud: Cloud, sizes: Sequence[int], votes: str) -> list[float]:
    """For each k, the mean squared error on a sample of the rows when each is left out."""
    rows = np.arange(0, len(cloud.y), 1 + len(cloud.y) // _JUDGED)
    if len(cloud.y) < 3:
        return [0.0] * len(sizes)
    places, distances = Nearest(cloud.points).of(cloud.points[rows], max(sizes) + 2)
    others = np.argsort(places == rows[:, None], axis=1, kind="stable")[:, :-1]
    places = np.take_along_axis(places, others, 1)
    distances = np.take_along_axis(distances, others, 1)
    wanted = np.eye(cloud.classes)[cloud.y[rows]] if cloud.classes else cloud.y[rows, None]
    found = (
        tallied(
            cloud.y[places[:, :k]],
            voices(distances, k, votes) * cloud.weights[places[:, :k]],
            cloud.classes,
        )
        for k in sizes
    )
    shares = cloud.weights[rows] / cloud.weights[rows].sum()
    return [float(shares @ ((each - wanted) ** 2).sum(axis=1)) for each in found]


def quantise(
    cloud: Cloud,
    centres: Points,
    classes: Ids,
    epochs: int,
    rate: float,
    window: float,
    random: np.random.Generator,
    watch: Watch,
) -> None:
    """The rate falls in a line to 0. Rows come in shuffled runs, to read memory in order."""
    rows = len(cloud.y)
    run, weights, fall = 1 + rows // _RUNS, cloud.weights.astype(np.float32), rate / (epochs * rows)
    with watch.stoppable():
        for epoch in range(epochs):
            for part, points in blocks(cloud.points, _BLOCK_CELLS):
                watch.check()
                order = random.permutation(np.arange(0, len(points), run))
                now = rate * (1 - epoch / epochs) - fall * part.start
                rows_of = points, cloud.y[part], weights[part]
                kernels.quantise(*rows_of, order, run, centres, classes, now, fall, window)


def prototype_loss(cloud: Cloud, classes: Ids, criterion: Criterion, scale: float) -> Loss:
    """Of the prototypes, where a class scores `scale` times how much nearer it is than the mean."""
    from scipy.sparse import csr_array

    loss, size = weighted(criterion, cloud.y, cloud.weights / len(cloud.y)), len(cloud.y)
    starts = np.arange(size + 1) * cloud.classes
    is_present = np.isin(np.arange(cloud.classes), classes)

    def objective(centres: Floats) -> tuple[float, Floats]:
        distances, which = class_distances(cloud.points, centres, classes, cloud.classes)
        value, slopes = loss(scale * (distances.mean(axis=1, keepdims=True) - distances))
        slopes = (slopes - slopes.mean(axis=1, keepdims=True)) * is_present
        pulls = csr_array(
            (2 * scale * slopes.ravel(), which.ravel(), starts), (size, len(centres))
        ).T
        return value, dense(pulls @ cloud.points) - pulls.sum(axis=1)[:, None] * centres

    return objective
