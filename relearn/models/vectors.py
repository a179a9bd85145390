"""Rows as points, for the learners that need numbers of like sizes and a distance."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from relearn.data.table import Matrix, blocks, is_sparse
from relearn.engine.jit import Floats, Ids, Longs
from relearn.models import point_kernels as kernels

Points: TypeAlias = Matrix  # in single precision; those of a thin table are sparse
_BLOCK_CELLS, _QUERIES, _STORED, _SPARE = 1 << 20, 128, 1024, 2
_LEAF, _ROUNDING = 24, 2e-6
_TREE_POINTS = 200  # past which, doubled for each dimension, a tree is the faster


@dataclass(frozen=True)
class Scaling:
    """A number becomes (x - centre) * factor, and a category `factor` in its level's place.

    Where a `bend` is above 0, x is first asinh((x - origin) / bend), which draws long tails in. A
    gap is 0; if it has a `mark`, that is put in one more place. A column of factor 0 has no place.
    """

    levels: Ids  # of each column, 0 for a number
    origins: Floats
    bends: Floats
    centres: Floats
    factors: Floats
    marks: Floats

    @cached_property
    def starts(self) -> Longs:
        widths = (np.maximum(self.levels, 1) + (self.marks > 0)) * (self.factors > 0)
        return np.append(0, np.cumsum(widths))

    @property
    def width(self) -> int:
        return max(1, int(self.starts[-1]))

    @property
    def used(self) -> set[int]:
        return set(np.flatnonzero(self.factors > 0).tolist())

    def points(self, values: Matrix) -> Points:
        out = np.zeros((values.shape[0], self.width), np.float32)
        for part, block in blocks(values, _BLOCK_CELLS):
            kernels.place(block.astype(float, copy=False), *self.arrays(), self.starts, out[part])
        return out

    def sparse_points(self, values: Matrix) -> Points:
        from scipy.sparse import csr_array, vstack

        return vstack([*map(csr_array, self.in_blocks(values))], "csr")

    def values(self, points: Points, column: int) -> Floats:
        """Back in the table's units, to a hundredth of the spread; or the likeliest levels."""
        own = points[:, self.starts[column] :].astype(float)
        if levels := self.levels[column]:
            return own[:, :levels].argmax(axis=1).astype(float)
        x, unit = own[:, 0] / self.factors[column] + self.centres[column], 1 / self.factors[column]
        if bend := self.bends[column]:
            x, unit = np.sinh(x) * bend + self.origins[column], bend
        return x.round(2 - int(np.floor(np.log10(min(unit, 1e300))))) + 0.0

    def arrays(self) -> tuple[Ids, Floats, Floats, Floats, Floats, Floats]:
        return self.levels, self.origins, self.bends, self.centres, self.factors, self.marks

    def in_blocks(self, values: Matrix, width: int = 0) -> Iterator[Points]:
        """At least one, and none that is large even at this other `width`."""
        step = max(1, _BLOCK_CELLS // max(self.width, width))
        return (self.points(values[n : n + step]) for n in range(0, max(1, values.shape[0]), step))


def squared_lengths(points: Points) -> np.ndarray:
    found: np.ndarray = (
        points.power(2).sum(axis=1) if is_sparse(points) else np.einsum("ij,ij->i", points, points)
    )
    return found


def squared_distances(points: Points, centres: Points) -> Points:
    """(points, centres), for a few centres."""
    found = points @ (-2 * centres.T)
    found += squared_lengths(centres)
    found += squared_lengths(points)[:, None]
    return np.maximum(found, 0, out=found)


class Nearest:
    """Finds the stored points nearest to others: by a tree, in tiles, or if sparse by columns."""

    def __init__(self, stored: Points) -> None:
        # Among equally near points the first are found, and a file is often sorted by its labels.
        self._order = np.random.default_rng(0).permutation(stored.shape[0]).astype(np.int32)
        self.stored, self._tree = (stored := stored[self._order]), None
        if is_sparse(stored):
            columns = stored.tocsc()
            self._columns = (
                columns.indptr.astype(np.int64),
                columns.indices.astype(np.uint32),
                columns.data,
            )
            self._lengths = np.bincount(
                columns.indices, columns.data.astype(float) ** 2, len(self._order)
            ).astype(float)
            return
        if len(stored) > _TREE_POINTS << min(stored.shape[1], 40):
            nodes = 2 << (len(stored) // _LEAF).bit_length()
            boxes = np.empty((nodes, 2, stored.shape[1]), np.float32)
            spans = np.zeros((nodes, 2), np.int32)
            self._tree = stored.astype(np.float32, copy=False), self._order, spans, boxes
            kernels.plant(*self._tree)
            return
        self.centre = stored.mean(axis=0)
        # A product with these orders the stored points as their distances do.
        centred = stored - self.centre
        ranked = np.column_stack([-2 * centred, squared_lengths(centred)])
        self._usual = np.median(ranked[:, -1])
        self._tiles = [ranked[n : n + _STORED].T.copy() for n in range(0, len(stored), _STORED)]

    def of(self, points: Points, k: int) -> tuple[Ids, Floats]:
        """(points, k) of positions and of distances, the nearest first."""
        if is_sparse(points):
            found = [self.of(block, k) for _, block in blocks(points, _BLOCK_CELLS)]
            return np.vstack([each[0] for each in found]), np.vstack([each[1] for each in found])
        if self._tree or is_sparse(self.stored):
            places = np.zeros((len(points), min(len(self._order), k)), np.int32)
            squares = np.full(places.shape, np.inf)
            if self._tree:
                kernels.search(points, *self._tree, np.zeros((64, 2)), squares, places)
                return places, np.sqrt(squares)
            sums = np.empty_like(self._lengths)
            kernels.search_sparse(points, *self._columns, self._lengths, sums, squares, places)
            return self._order[places], np.sqrt(squares)
        places, distances = self._in_tiles(points, min(len(self.stored), k + _SPARE))
        places, order = self._order[places], np.argsort(distances, kind="stable")[:, :k]
        return np.take_along_axis(places, order, 1), np.take_along_axis(distances, order, 1)

    def _in_tiles(self, points: Points, size: int) -> tuple[Ids, Floats]:
        """The product rounds, so those that it finds are measured again by their differences."""
        places = np.zeros((len(points), size), np.int32)
        best, distances = np.full(places.shape, np.inf, np.float32), np.empty(places.shape)
        asked = np.column_stack([points - self.centre, np.ones(len(points), np.float32)])
        # A product that stays in the cache suits few columns, and a large one many.
        step = _QUERIES * min(8, 1 + points.shape[1] // 24)
        # Its rounding depends on the rows nearby, and must not choose among equally near ones.
        slacks = _ROUNDING * (squared_lengths(asked[:, :-1]) + self._usual)
        room = np.empty(step * _STORED, np.float32)
        for first in range(0, len(points), step):
            part = slice(first, first + step)
            for n, tile in enumerate(self._tiles):
                product = room[: len(asked[part]) * tile.shape[1]].reshape(-1, tile.shape[1])
                np.matmul(asked[part], tile, out=product)
                kernels.keep_least(product, n * _STORED, slacks[part], best[part], places[part])
        kernels.measure(points, self.stored, places, distances)
        return places, distances
