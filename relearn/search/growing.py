"""The tree grower. Every tree, of every learner, on tables and on relations, comes from here."""

from functools import cache
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.bins import readable, thresholds
from relearn.data.dataset import Binned, Dataset
from relearn.data.table import Matrix
from relearn.engine.jit import Floats, Ids, Mask, Rows
from relearn.models.conditions import Condition
from relearn.models.tree import Shape
from relearn.search import record_kernels as kernels
from relearn.search import tree_kernels
from relearn.search.record_kernels import AT_ONCE, NODES, PENDING, SETS, Growth, Nodes

NO_ROWS: Rows = np.empty(0, np.uint32)
NO_LABELS: Ids = np.empty(0, np.int32)
_SLICE = 30_000_000  # cells read in one kernel call, so that a stop is noticed soon
_POOL_CELLS, _MOST_PENDING = 40_000_000, 40
_FIRST_CELLS = 1 << 20


class Statistics(NamedTuple):
    """What each row adds to a node: its weight to its class, or with no labels a pair of amounts.

    For a number the pair is the weighted residual and the weight; for a loss, its slope and curve.
    """

    labels: Ids
    amounts: Floats  # (rows, 1 or 2)
    width: int

    @classmethod
    def of_classes(cls, labels: Ids, weights: Floats, classes: int) -> "Statistics":
        return cls(labels, weights[:, None].copy(), max(2, classes))

    @classmethod
    def of_numbers(cls, residuals: Floats, weights: Floats) -> "Statistics":
        return cls(NO_LABELS, np.column_stack([residuals * weights, weights]), 2)


@cache
def _logs() -> Floats:
    whole = np.arange(1 << 14, dtype=float)
    return whole * np.log2(np.maximum(whole, 1))


class TreeSpace:
    """The tests that a node may make: here, any on the columns of a table.

    With the table's `values`, thresholds fall between values and not between bins. A space holds
    its working memory, so each thread needs its own.
    """

    def __init__(
        self,
        binned: Binned,
        values: Floats | None = None,
        names: Ids | None = None,
        opens: Mask | None = None,
    ) -> None:
        grid, codes, bits, self.thin, slots = binned
        self.values = readable(np.empty((0, 1)) if values is None else values)
        self.columns = kernels.Columns(
            codes,
            slots,
            *grid,
            grid.starts,
            bits,
            np.arange(len(slots), dtype=np.int32) if names is None else names,
            np.zeros(len(slots), np.bool_) if opens is None else opens,
        )
        self._memory: tuple[kernels.Scan, kernels.Room] | None = None

    def refined(self, condition: Condition, rows: Rows) -> "TreeSpace":
        """The space for the rows that meet a condition on a column that opens."""
        return self

    def cells(self, data: Dataset) -> Matrix:
        """The values of every column that has been on offer."""
        return data.table.values

    def memory(self, statistics: Statistics) -> tuple[kernels.Scan, kernels.Room]:
        if self._memory is None:
            (labels, amounts, width), columns = statistics, self.columns
            most, bins = int(columns.sizes.max(initial=1)) + 1, int(columns.starts[-1])
            is_thin = len(columns.codes) < len(columns.slots)
            depth = min(_MOST_PENDING, _POOL_CELLS // (bins * width + 1))
            scan = kernels.Scan(
                np.empty(most, np.int32),
                np.empty(max(most, width)),
                np.empty((3, most)),
                np.empty(width, np.int32),
                _logs(),
            )
            room = kernels.Room(
                np.empty_like(labels),
                np.empty_like(amounts),
                np.empty(len(amounts) + 1, np.uint32),
                np.empty(len(self.values)),
                np.empty((depth, bins * width) if depth > 1 else (1, 0)),
                np.zeros(AT_ONCE * most * width),
                np.arange(4 * AT_ONCE, dtype=np.int32) * most,
                np.zeros(bins * width * is_thin),
                np.zeros(len(columns.sizes), np.bool_),
                np.empty(len(amounts) * is_thin, np.uint16),
                np.zeros(most // 64 + 1, np.int64),
                np.empty(len(columns.sizes), np.int32),
                np.empty((len(columns.sizes), 5)),
                np.empty(bins, np.uint8),
            )
            self._memory = scan, room
        return self._memory


class Grown(NamedTuple):
    shape: Shape
    sums: Floats  # (nodes, width)
    gains: Floats

    def importance(self) -> dict[int, float]:
        tests = self.shape.child > 0
        gains = np.bincount(self.shape.column[tests], self.gains[tests])
        used = np.flatnonzero(gains)
        return dict(zip(used.tolist(), gains[used].tolist(), strict=True))


class Grower:
    """Grows one tree. It reorders `rows` and `riders`, and rounds the rows' amounts.

    If the run is stopped, the nodes that were still to be split stay leaves.
    """

    def __init__(
        self, statistics: Statistics, growth: Growth, rows: Rows, seed: int, riders: Rows = NO_ROWS
    ) -> None:
        self.statistics, self.growth = statistics, growth
        width = statistics.width
        capacity = min(2 * len(rows), 2 << min(growth.max_depth, 30), _FIRST_CELLS // width) + 2
        self.nodes = Nodes(
            np.empty((capacity, kernels.LINKS), np.int32),
            np.empty((capacity, 3)),
            np.empty((capacity, width)),
            np.zeros(1 << 13, np.uint8),
            np.array([1, 1, 0, seed]),
            np.empty((_MOST_PENDING + 1, 2), np.int32),
            rows,
            riders,
        )
        tree_kernels.plant(statistics.labels, statistics.amounts, self.nodes)

    def grow(self, space: TreeSpace, watch: Watch, offered: Ids | None = None) -> Grown:
        waiting = [(0, space)]
        with watch.stoppable():
            while waiting:
                node, space = waiting.pop()
                first = self.nodes.counts[NODES]
                self._grow_from(node, space, watch, offered)
                if space.columns.opens.any():
                    waiting += self._refined(space, [node, *range(first, self.nodes.counts[NODES])])
        return self._result()

    def _grow_from(self, node: int, space: TreeSpace, watch: Watch, offered: Ids | None) -> None:
        counts, (labels, amounts, _) = self.nodes.counts, self.statistics
        offered = (
            np.arange(len(space.columns.sizes), dtype=np.int32) if offered is None else offered
        )
        scan, room = space.memory(self.statistics)
        self.nodes.pending[0], counts[PENDING] = (node, False), 1
        while counts[PENDING]:
            watch.check()
            full = ["links", "marks", "sums"] * int(counts[NODES] + 2 > len(self.nodes.links))
            full += ["sets"] * int(counts[SETS] + len(scan.order) > len(self.nodes.sets))
            doubled = {name: np.concatenate([getattr(self.nodes, name)] * 2) for name in full}
            self.nodes = self.nodes._replace(**doubled) if full else self.nodes
            tree_kernels.grow(
                space.columns,
                space.thin,
                space.values,
                offered,
                labels,
                amounts,
                self.growth,
                self.nodes,
                scan,
                room,
                _SLICE,
            )

    def _refined(self, space: TreeSpace, nodes: list[int]) -> list[tuple[int, TreeSpace]]:
        links, shape, found = self.nodes.links, self._result().shape, []
        for node in nodes:
            child = int(shape.child[node])
            for high in (0, 1) if child and links[child, kernels.WAITS] else ():
                own = links[child + high]
                pure = np.count_nonzero(self.nodes.sums[child + high]) < 2 and len(
                    self.statistics.labels
                )
                if own[kernels.DEPTH] < self.growth.max_depth and not pure:
                    rows = self.nodes.rows[own[kernels.START] : own[kernels.END]]
                    found.append((child + high, space.refined(shape.conditions(node)[high], rows)))
        return found

    def _result(self) -> Grown:
        size, sets = self.nodes.counts[:2].tolist()
        links, (below, above, gains) = self.nodes.links[:size].T.copy(), self.nodes.marks[:size].T
        shape = Shape(
            links[kernels.COLUMN].copy(),
            links[kernels.CHILD].copy(),
            thresholds(below, above),
            links[kernels.GAPS_HIGH] > 0,
            links[kernels.SET_AT].copy(),
            links[kernels.SET_SIZE].copy(),
            self.nodes.sets[:sets].copy(),
        )
        return Grown(shape, self.nodes.sums[:size], gains)

    def spans(self) -> tuple[Ids, Rows]:
        """Where each node's rows start and end, and the rows in that order."""
        links = self.nodes.links[: self.nodes.counts[NODES]]
        return links[:, kernels.START : kernels.END + 1].copy(), self.nodes.rows

    def add_by_leaf(self, amounts: Floats, scores: Floats) -> None:
        """Add the amount of each leaf to the scores of the rows and riders that reached it."""
        tree_kernels.add_by_leaf(self.nodes, amounts, scores)
