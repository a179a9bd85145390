"""The conditions that a rule on a table may have. A set of rows is the bits of an integer."""

from collections.abc import Sequence
from functools import lru_cache
from math import comb, inf, isfinite, log2
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.bins import thresholds
from relearn.data.dataset import Dataset
from relearn.data.table import by_column, dense, is_sparse
from relearn.engine.jit import Floats, Ids, Mask, Rows
from relearn.models.conditions import Condition
from relearn.search import rule_kernels as kernels
from relearn.search.histogram_kernels import add_all_zeros, fill, fill_thin, gather, make_exact

_REMEMBERED_BYTES = 1 << 27
_MANY_COLUMNS = 100


class Limits(NamedTuple):
    max_rules: int | None = None
    max_length: int | None = None
    lengths: np.ndarray | None = None  # of a condition on each column, if not 1
    extra_bits: Floats | None = None  # (columns, kinds of condition); infinity forbids one


class Test(NamedTuple):
    condition: Condition
    bits: float


class Best(NamedTuple):
    """A condition, and the weight of the positives and the negatives that pass it."""

    test: Test
    positives: float
    negatives: float


def as_bits(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


class TableSpace:
    """`aim` says which class is positive."""

    def __init__(self, data: Dataset, limits: Limits, watch: Watch) -> None:
        self.data, self.limits, self.watch = data, limits, watch
        self.grid, self.codes, self.own_bits, self.thin, self.slots = data.binned()
        self.starts, size, count = self.grid.starts, len(data), len(self.slots)
        self.column_bits = log2(count + 1)
        self.lengths = np.ones(count, np.int64) if limits.lengths is None else limits.lengths
        self.extra_bits = np.zeros((count, 3)) if limits.extra_bits is None else limits.extra_bits
        self.everyone = as_bits(data.weights > 0)
        self.is_plain = bool((data.weights == 1).all())
        self.amounts = data.weights[:, None].copy()
        self._is_thin, self._stored = len(self.codes) < count, np.empty(count, np.bool_)
        if self._is_thin:  # whose zeros are counted by subtraction
            make_exact(np.arange(size, dtype=np.uint32), self.amounts)
        self._served = np.zeros(count, np.bool_)
        self._columns = np.arange(count, dtype=np.int32)
        self._rows = np.empty(size, np.uint32)
        self._labels = np.empty(size, np.int32)
        self._amounts = np.empty((size, 1))
        most = int(self.grid.sizes.max(initial=1))
        self._histogram = np.zeros(2 * self.starts[-1])
        self._order = np.empty(most, np.int32)
        self._keys = np.empty(most)
        self._sides = np.empty(most, np.uint8)
        if is_sparse(values := data.table.values):
            self.cells = lru_cache(1)(by_column(values))
        else:
            self.cells = lru_cache(1 + _REMEMBERED_BYTES // size)(lambda n: dense(values[:, n]))
        self.passing = lru_cache(1 + 8 * _REMEMBERED_BYTES // size)(self._passing)

    def aim(self, label: int) -> None:
        self.labels = (self.data.y == label).astype(np.int32)
        self.positives = as_bits(self.labels > 0)

    def _passing(self, condition: Condition) -> int:
        self._served[condition.column] = True
        return as_bits(condition.holds(self.cells(condition.column)))

    def covered(self, body: Sequence[Test], rows: int) -> int:
        for test in body:
            rows &= self.passing(test.condition)
        return rows

    def listed(self, rows: int) -> Rows:
        """Valid until the next call."""
        words = np.frombuffer(rows.to_bytes(8 * (len(self._rows) // 64 + 1), "little"), np.int64)
        return self._rows[: kernels.members(words, self._rows)]

    def weight(self, rows: int) -> float:
        return float(
            rows.bit_count() if self.is_plain else self.data.weights[self.listed(rows)].sum()
        )

    def weigh(self, rows: int) -> tuple[float, float]:
        """The positives and the negatives."""
        positives = rows & self.positives
        return self.weight(positives), self.weight(rows ^ positives)

    def room_after(self, body: Sequence[Test]) -> float:
        if self.limits.max_length is None:
            return inf
        return int(
            self.limits.max_length - sum(self.lengths[test.condition.column] for test in body)
        )

    def best(
        self,
        body: Sequence[Test],
        rows: int,
        error_bits: float,
        bit_cost: float,
        least: float = -inf,
    ) -> Best | None:
        """The condition to add to a body that covers these rows, if any is worth over `least`."""
        self.watch.check()
        positives, negatives = self.weigh(rows)
        if not (positives > 0 and negatives > 0):
            return None
        room, listed = self.room_after(body), self.listed(rows)
        columns = self._columns
        if (
            error_bits and len(columns) > _MANY_COLUMNS
        ):  # a revision keeps to those that have served
            columns = columns[self._served]
        columns = columns if room == inf else columns[self.lengths[columns] <= room]
        self._fill(columns, listed)
        best = np.zeros(kernels.GAPS + 1)
        best[kernels.COLUMN], best[kernels.WORTH] = -1, least
        best[kernels.POSITIVES], best[kernels.NEGATIVES] = positives, negatives
        taste = kernels.Taste(error_bits, bit_cost, self.column_bits)
        kernels.best_condition(
            self._histogram,
            self.starts,
            self.grid.nominal,
            self.own_bits,
            self.extra_bits,
            columns,
            taste,
            self._order,
            self._keys,
            best,
            self._sides,
        )
        column, _, bits, positives, negatives, first, last, gaps = best.tolist()
        if column < 0:
            return None
        return Best(
            Test(self._condition(int(column), int(first), int(last), bool(gaps)), bits),
            positives,
            negatives,
        )

    def _fill(self, columns: Ids, rows: Rows) -> None:
        labels, amounts, histogram = self._labels, self._amounts, self._histogram
        gather(rows, self.labels, self.amounts, labels, amounts)
        if self._is_thin:
            histogram[:] = 0
            totals = np.bincount(labels[: len(rows)], amounts[: len(rows), 0], 2).astype(float)
            cells = self.thin.by_row
            fill_thin(cells, self.starts, rows, labels, amounts, 2, histogram, self._stored)
            add_all_zeros(self.slots, self.starts, totals, histogram)
            columns = columns[self.slots[columns] >= 0]
        slots, places = self.slots[columns], self.starts[columns]
        fill(self.codes, slots, places, rows, labels, amounts, 2, histogram)

    def _condition(self, column: int, first: int, last: int, gaps: bool) -> Condition:
        size, edges = self.grid.sizes[column], self.grid.edges[column]
        if self.grid.nominal[column]:
            levels = frozenset(np.flatnonzero(self._sides[1:size]).tolist())
            return Condition(column, levels=levels, gaps=bool(self._sides[0]))
        if last < first:
            return Condition(column, inf, -inf, gaps=gaps)
        return Condition(
            column,
            float(edges[first - 2]) if first > 1 else -inf,
            float(edges[last - 1]) if last < size - 1 else inf,
            gaps=gaps,
        )

    def tests_for(self, condition: Condition) -> list[Test]:
        """A condition that came from elsewhere. An interval is two tests."""
        column, above, up_to, levels, gaps = condition
        bins, named = int(self.grid.sizes[column]) - 1, self.column_bits + self.own_bits[column]
        if levels is not None:
            return [
                Test(condition, named + kernels.SET_SHARE * log2(max(2, comb(bins, len(levels)))))
            ]
        bits = named + 1 + kernels.CUT_SHARE * log2(max(1, bins - 1))
        if isfinite(above) and isfinite(up_to):
            return [
                Test(Condition(column, above, gaps=gaps), bits),
                Test(Condition(column, up_to=up_to, gaps=gaps), bits),
            ]
        return [Test(condition, bits)]

    def sharpened(self, test: Test, rows: int) -> Test:
        """With its threshold at the best place for these rows, within a bin of where it is."""
        column, above, up_to, _, _ = condition = test.condition
        if isfinite(above) == isfinite(up_to):
            return test
        cut, listed = (above if isfinite(above) else up_to), self.listed(rows)
        cells = self.cells(column)[listed].astype(float)
        gains = (
            self.data.weights[listed] * (2 * self.labels[listed] - 1) * (1 if cut == up_to else -1)
        )
        low, high = cells[(cells <= cut) & (cells > -inf)], cells[(cells > cut) & (cells < inf)]
        if not len(low) or not len(high):
            return test
        edges = np.array([-inf, *self.grid.edges[column], inf])
        start, end = np.searchsorted(edges, [low.max(), high.min()])
        near = (cells > edges[start - 1]) & (cells <= min(edges[end], high.max()))
        values, codes = np.unique(cells[near], return_inverse=True)
        net = np.cumsum(np.bincount(codes, gains[near]))[:-1]
        now = int(np.searchsorted(values, cut, "right")) - 1
        at = now if net[now] >= net.max() - 1e-9 else int(net.argmax())
        sharp = float(thresholds(values[at : at + 1], values[at + 1 : at + 2])[0])
        return test._replace(
            condition=condition._replace(above=sharp)
            if cut == above
            else condition._replace(up_to=sharp)
        )
