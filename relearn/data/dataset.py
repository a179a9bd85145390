"""What an attribute learner learns from, whatever the task looked like."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Lock
from typing import NamedTuple

import numpy as np

from relearn.data.bin_kernels import count_levels
from relearn.data.bins import MAX_BINS, Grid, fit_grid, nothing, readable
from relearn.data.labels import Labels, Target
from relearn.data.table import Matrix, Table, columns_at
from relearn.data.thin import Thin, encode_thin, thin_columns
from relearn.engine.jit import Codes, Floats, Ids
from relearn.errors import DataError

_USUAL_BINS, _BINS_PER_CLASS = 255, 4


class Binned(NamedTuple):
    grid: Grid
    codes: Codes  # (full columns, rows)
    bits: Floats
    thin: Thin
    slots: Ids  # each column's place in `codes`; or for a thin one, ~(the bin of zero)

    @classmethod
    def of(cls, grid: Grid, values: Matrix, bits: Floats, check: Callable[[], None]) -> "Binned":
        thin, slots = encode_thin(grid, values, thin_columns(values))
        if len(full := np.flatnonzero(slots >= 0)) == len(slots):
            return cls(grid, grid.encode(values, check), bits, thin, slots)
        codes = grid.select(full).encode(columns_at(values, full), check)
        return cls(grid, codes, bits, thin, slots)

    def beside(self, other: "Binned") -> "Binned":
        """Both have the same limit on bins, and the other has no thin column."""
        (nominal, sizes, edges), (more_nominal, more_sizes, more_edges) = self.grid, other.grid
        grid = Grid(
            np.append(nominal, more_nominal),
            np.append(sizes, more_sizes),
            np.vstack([edges, more_edges]),
        )
        codes, bits = np.concatenate([self.codes, other.codes]), np.append(self.bits, other.bits)
        slots = np.append(self.slots, other.slots + np.int32(len(self.codes)))
        return Binned(grid, codes, bits, self.thin, slots)


@dataclass(frozen=True)
class Dataset:
    """Members of an ensemble get other weights, some of them 0."""

    table: Table
    labels: Labels
    weights: Floats
    bits: Floats | None = None  # for each column that is a query, the cost of stating it
    check: Callable[[], None] = nothing  # called now and then in long work, and may stop it
    has_queries: bool = False  # on a knowledge base
    _binned: dict[int, Binned] = field(default_factory=dict)
    _binning: Lock = field(default_factory=Lock)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def target(self) -> Target:
        return self.labels.target

    @property
    def y(self) -> np.ndarray:
        return self.labels.values

    def cells(self) -> Matrix:
        """What a model that was learned from this data reads."""
        return self.table.values

    def class_weights(self) -> Floats:
        return np.bincount(self.y, self.weights, self.target.outputs).astype(float)

    def positive_of_two(self, learner: str) -> int:
        if self.target.outputs > 2:
            hint = "Name the class to tell from the rest with --positive."
            raise DataError(f"{learner} is for two classes", hint=hint)
        return min(self.target.positive_class, self.target.outputs - 1)

    def weighted(self, weights: Floats) -> "Dataset":
        return replace(self, weights=weights)

    def resampled(self, random: np.random.Generator, by_weight: bool = False) -> Floats:
        """The weights of a sample with replacement, of as many rows as there are."""
        if by_weight:
            return random.multinomial(len(self), self.weights / self.weights.sum()).astype(float)
        drawn = np.bincount(random.integers(len(self), size=len(self)), minlength=len(self))
        weights: Floats = self.weights * drawn
        return weights if weights.any() else self.weights

    def binned(self, most: int | None = None) -> Binned:
        """By default, with enough bins for each class to have a stretch of a column to itself."""
        most = most or min(MAX_BINS, max(_USUAL_BINS, _BINS_PER_CLASS * self.target.outputs))
        with self._binning:
            if most not in self._binned:
                grid = fit_grid(self.table, most, check=self.check)
                bits = np.zeros(len(grid.sizes)) if self.bits is None else self.bits
                self._binned[most] = Binned.of(grid, self.table.values, bits, self.check)
            return self._binned[most]


def without_rare_levels(table: Table) -> Table:
    """Keep the levels that occur, and at most as many of the commonest as there are bins."""
    columns, values = list(table.columns), table.values
    nominal = [n for n, column in enumerate(columns) if column.levels]
    starts = np.cumsum([0, *(len(columns[n].levels) for n in nominal)])
    every = np.zeros(starts[-1], np.int64)
    if nominal:
        count_levels(readable(values), np.array(nominal), starts, every)
    for n, start in zip(nominal, starts.tolist(), strict=False):
        column = columns[n]
        counts = every[start : start + len(column.levels)]
        kept = np.sort(
            np.argsort(-counts, kind="stable")[: min(MAX_BINS, np.count_nonzero(counts))]
        )
        if len(kept) < len(counts):
            places = np.full(len(counts) + 1, np.nan)
            places[kept] = np.arange(len(kept))
            values = values.copy() if values is table.values else values
            values[:, n] = places[np.fmax(values[:, n], -1).astype(np.intp)]
            columns[n] = column._replace(levels=tuple(column.levels[k] for k in kept.tolist()))
    return replace(table, columns=tuple(columns), values=values)
