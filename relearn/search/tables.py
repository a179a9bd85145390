"""Makes the binding table of a refined clause from that of its parent."""

from typing import NamedTuple

import numpy as np

from relearn.engine import join_kernels as kernels
from relearn.engine.index import Index, Matches
from relearn.engine.jit import Floats, Ids, Longs
from relearn.logic.terms import Term
from relearn.search.layout import Layout, Test
from relearn.search.literals import Comparison
from relearn.search.scoring import Scorer

# Work is rows times tests. A table that would take more is scored on a sample of its examples.
_NODE_WORK, _LOOKAHEAD_WORK = 1_500_000, 250_000
_MIN_SCORED_ROWS, _MAX_SCORED_ROWS = 2_000, 24_000
_FEWEST_EXAMPLES = 64
_FEW_ROWS = 600
_FEWEST_TESTS = 12  # making a row costs about as much as testing it this many times
# A refinement with a larger table can end a clause, but is not refined further.
_USUAL_ROWS, _USUAL_ROWS_PER_EXAMPLE, _MAX_CELLS = 100_000, 16, 60_000_000
_BYTES_PER_CELL = 16  # with those of the tables beside it in a beam
_REMEMBERED_CONSTANTS = 256


class Sample(NamedTuple):
    """The rows of some examples. `scale` turns sums over them into estimates for all."""

    table: Ids
    scale: Floats | None


class Tables:
    def __init__(self, scorer: Scorer, statistics: Floats, random: np.random.Generator) -> None:
        self.scorer = scorer
        self.classes = statistics.argmax(axis=0)
        self.draws = random.uniform(size=(statistics.shape[1],))
        self.usual_rows = max(_USUAL_ROWS, _USUAL_ROWS_PER_EXAMPLE * statistics.shape[1])
        self.effort = 1  # multiplies the limits on work
        self._by_constant: dict[tuple[Index, int], tuple[Ids, Ids]] = {}

    @staticmethod
    def examples_of(table: Ids) -> Ids:
        owners = table[0]
        first = np.ones(len(owners), np.bool_)
        np.not_equal(owners[1:], owners[:-1], out=first[1:])
        return owners[first]

    def start(self, layout: Layout, values: Ids) -> Ids:
        table = np.empty((len(layout.columns), values.shape[1]), np.int32)
        table[0], table[1 : 1 + len(values)] = np.arange(values.shape[1]), values
        return self._filled(layout, table)

    def sample(self, table: Ids, tests: int, statistics: Floats) -> Sample:
        rows = min(
            _MAX_SCORED_ROWS, max(_NODE_WORK * self.effort // max(tests, 1), _MIN_SCORED_ROWS)
        )
        if table.shape[1] <= rows:
            return Sample(table, None)
        kept, scale = self._choose(table, np.ones(table.shape[1]), rows, statistics)
        return Sample(table.take(kept, axis=1), scale)

    def _choose(
        self, table: Ids, sizes: np.ndarray, room: float, statistics: Floats
    ) -> tuple[Longs, Floats]:
        """Rows of whole examples whose sizes add up to about `room`, sparing rare classes."""
        classes: Longs = self.classes[table[0]]
        totals: list[float] = np.bincount(classes, sizes, len(statistics)).tolist()
        rates: np.ndarray = np.ones(len(totals))
        for rank, kind in enumerate(np.argsort(totals).tolist()):
            share = min(totals[kind], room / (len(totals) - rank))
            rates[kind], room = share / max(totals[kind], 1), room - share
        kept = np.flatnonzero(self.draws[table[0]] < rates[classes])
        whole = statistics[:, self.examples_of(table)].sum(axis=1)
        part = statistics[:, self.examples_of(table[:1, kept])].sum(axis=1)
        return kept, whole / np.where(part == 0, 1, part)

    def look_ahead(
        self, layout: Layout, number: int, code: int, sample: Sample, statistics: Floats
    ) -> Sample | None:
        """The table of `layout.child(number)`, for as many examples as are worth the work.

        None if that would be too few to learn from.
        """
        table, scale = sample
        matches = self.matches(layout, layout.tests[number], code, table)
        if matches is None:
            return None
        sizes = matches.last - matches.first
        total, work = int(sizes.sum()), _LOOKAHEAD_WORK * self.effort
        if total <= _FEW_ROWS:
            return Sample(self._joined(layout.child(number), matches, table), scale)
        found = np.flatnonzero(sizes)
        fewest = total * min(1, _FEWEST_EXAMPLES / len(self.examples_of(table[:1, found])))
        if fewest * _FEWEST_TESTS > work:
            return None
        child = layout.child(number)
        tests = max(len(child.tests) - child.fresh, _FEWEST_TESTS)
        if fewest * tests > 4 * work:
            return None
        if total > (rows := max(fewest, work / tests)):
            chosen, more = self._choose(table[:1, found], sizes[found], rows, statistics)
            kept, scale = found[chosen], more if scale is None else scale * more
            table = table.take(kept, axis=1)
            matches = Matches(matches.first[kept], matches.last[kept], matches.payload)
        return Sample(self._joined(child, matches, table), scale)

    def apply(
        self, layout: Layout, number: int, code: int, value: Term | None, table: Ids
    ) -> Ids | None:
        """The exact table after a test. `code` is the kernel's name for its constant, `value`."""
        test = layout.tests[number]
        if test.new_arguments or test.kind == kernels.MATCHED_VALUE:
            matches = self.matches(layout, test, code, table)
            if matches is None:
                return None
            if not test.new_arguments:
                return table.compress(matches.found, axis=1)
            rows, child = int((matches.last - matches.first).sum()), layout.child(number)
            usual = max(self.usual_rows * self.effort, 2 * matches.payload.shape[1])
            if rows > usual or not self._fits(rows * len(child.columns)):
                return None
            return self._joined(child, matches, table)
        values = self.scorer.holds(layout, test, table)
        if values is None:
            return None
        holds = values >= 0
        if test.kind in (kernels.VALUE, kernels.OFFSET):
            holds = values == code
        elif test.kind in (kernels.AT_LEAST, kernels.AT_MOST):
            assert isinstance(test.source, Comparison) and isinstance(value, int | float)
            numbers = self.scorer.database.symbols.numbers[values]
            beyond = numbers > value if test.kind == kernels.AT_LEAST else numbers < value
            holds &= beyond if test.source.strict else beyond | (numbers == value)
        return table.compress(holds, axis=1)

    def _fits(self, cells: int) -> bool:
        """Where the memory limit decides, the search goes on, but the run is no longer complete."""
        if cells > _MAX_CELLS:
            return False
        watch = self.scorer.database.watch
        if not (fits := cells * _BYTES_PER_CELL <= watch.spare_bytes()):
            watch.stop = "memory"
        return fits

    def matches(self, layout: Layout, test: Test, code: int, table: Ids) -> Matches | None:
        assert test.access is not None
        if not test.access.is_stored and not self.scorer.prepare(layout, test, table):
            return None
        index = test.access.index
        matches = index.lookup(table, np.array(test.keys, np.int32))
        if code == kernels.NO_VALUE:
            return matches
        # Keep the matches with this constant, which leads the payload.
        if (index, code) not in self._by_constant:
            if len(self._by_constant) > _REMEMBERED_CONSTANTS:
                self._by_constant.clear()
            wanted = index.payload[0] == code
            before = np.concatenate([np.zeros(1, np.int32), np.cumsum(wanted, dtype=np.int32)])
            self._by_constant[index, code] = before, index.payload[1:].compress(wanted, axis=1)
        before, payload = self._by_constant[index, code]
        return Matches(before[matches.first], before[matches.last], payload)

    def _joined(self, child: Layout, matches: Matches, table: Ids) -> Ids:
        spare = len(child.columns) - len(table) - len(matches.payload)
        return self._filled(child, matches.joined(table, spare))

    def _filled(self, layout: Layout, table: Ids) -> Ids:
        """Work out the determinate columns that the layout adds to its parent's."""
        slots = np.empty(table.shape[1], np.int64)
        for number in range(layout.first_latent, len(layout.links)):
            test, column, keys = layout.links[number]
            assert test is not None and test.access is not None
            if not test.access.is_stored and not self.scorer.prepare(layout, test, table):
                layout.broken |= 1 << number
            count = len(test.access.free)
            kernels.follow(test.access.index.array, table, keys, column, count, slots)
        return table
