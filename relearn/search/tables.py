"""Makes the binding table of a refined clause from that of its parent."""

from typing import NamedTuple

import numpy as np

from relearn.engine import join_kernels as kernels
from relearn.engine.index import Matches
from relearn.engine.jit import Floats, Ids, Longs
from relearn.logic.terms import Term
from relearn.search.layout import Layout, Test
from relearn.search.scoring import Scorer
from relearn.search.vocabulary import Comparison

SCORED_ROWS = 24_000  # a longer table is scored on a sample of its examples
MAX_CELLS = 60_000_000  # a refinement that needs a larger table is passed over


class Sample(NamedTuple):
    """The rows of some examples. `scale` turns sums over them into estimates for all."""

    table: Ids
    scale: Floats | None


class Tables:
    def __init__(self, scorer: Scorer, statistics: Floats, random: np.random.Generator) -> None:
        self.scorer = scorer
        self.classes = statistics.argmax(axis=0)
        self.draws = random.random(statistics.shape[1])
        self.passed_over = 0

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

    def sample(self, table: Ids, statistics: Floats) -> Sample:
        if table.shape[1] <= SCORED_ROWS:
            return Sample(table, None)
        kept, scale = self._choose(table, np.ones(table.shape[1]), statistics)
        return Sample(table.take(kept, axis=1), scale)

    def _choose(self, table: Ids, sizes: np.ndarray, statistics: Floats) -> tuple[Longs, Floats]:
        """Rows of whole examples whose sizes add up to about SCORED_ROWS, sparing rare classes."""
        classes = self.classes[table[0]]
        totals = np.bincount(classes, sizes, len(statistics))
        rates, room = np.ones(len(totals)), float(SCORED_ROWS)
        for rank, kind in enumerate(np.argsort(totals)):
            share = min(totals[kind], room / (len(totals) - rank))
            rates[kind], room = share / max(totals[kind], 1), room - share
        kept = np.flatnonzero(self.draws[table[0]] < rates[classes])
        whole = statistics[:, self.examples_of(table)].sum(axis=1)
        part = statistics[:, self.examples_of(table[:1, kept])].sum(axis=1)
        return kept, whole / np.where(part == 0, 1, part)

    def join(
        self, layout: Layout, number: int, code: int, sample: Sample, statistics: Floats
    ) -> Sample | None:
        """The table of `layout.child(number)`, thinned further if it would be long."""
        table, scale = sample
        matches = self._matches(layout, layout.tests[number], table)
        if matches is None:
            return None
        sizes = matches.last - matches.first
        if sizes.sum() > 2 * SCORED_ROWS:
            found = np.flatnonzero(sizes)
            chosen, more = self._choose(table[:1, found], sizes[found], statistics)
            kept, scale = found[chosen], more if scale is None else scale * more
            table = table.take(kept, axis=1)
            matches = Matches(matches.first[kept], matches.last[kept], matches.payload)
        joined = self._joined(layout.child(number), matches, code, table)
        return None if joined is None else Sample(joined, scale)

    def apply(
        self, layout: Layout, number: int, code: int, value: Term | None, table: Ids
    ) -> Ids | None:
        """The exact table after a test. `code` is the kernel's name for its constant, `value`."""
        test = layout.tests[number]
        if test.new_arguments:
            matches = self._matches(layout, test, table)
            return (
                None
                if matches is None
                else self._joined(layout.child(number), matches, code, table)
            )
        if test.kind == kernels.MATCHED_VALUE:
            matches = self._matches(layout, test, table)
            if matches is None:
                return None
            rows, codes = matches.joined(np.arange(table.shape[1], dtype=np.int32)[None])
            return table.take(rows[codes == code], axis=1)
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

    def _matches(self, layout: Layout, test: Test, table: Ids) -> Matches | None:
        assert test.access is not None
        if not test.access.is_stored and not self.scorer.prepare(layout, test, table):
            return None
        return test.access.index.lookup(table, np.array(test.keys, np.int32))

    def _joined(self, child: Layout, matches: Matches, code: int, table: Ids) -> Ids | None:
        if code != kernels.NO_VALUE:
            # Keep the matches with this constant, which leads the payload.
            wanted = matches.payload[0] == code
            before = np.concatenate([np.zeros(1, np.int32), np.cumsum(wanted, dtype=np.int32)])
            payload = matches.payload[1:].compress(wanted, axis=1)
            matches = Matches(before[matches.first], before[matches.last], payload)
        if int((matches.last - matches.first).sum()) * len(child.columns) > MAX_CELLS:
            self.passed_over += 1
            return None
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
