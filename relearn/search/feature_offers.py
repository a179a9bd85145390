"""The features that one query offers: for each test that could be added, and for each column."""

from collections.abc import Iterator
from math import log2
from typing import NamedTuple

import numpy as np

from relearn.data.types import Typing
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Floats, Ids
from relearn.engine.join_kernels import NO_VALUE
from relearn.features.queries import Summary, summarise
from relearn.search.clause_space import ClauseSpace
from relearn.search.layout import Test
from relearn.search.literals import Literal
from relearn.search.probes import Query, Step

_MOST_CONSTANTS = 48
_LOOSE_END_BITS = 3.0
_WORK_PER_TEST = 12_000  # row tests
_SOLVER_WORK = 10_000_000  # after which a predicate that rules define is too slow to try further


class Offer(NamedTuple):
    """Either `step` is added to the query, or `column` of its bindings is summarised."""

    summary: Summary
    cells: Floats
    bits: float
    solutions: float
    step: Step | None = None
    column: int | None = None
    opens: bool = False


class Place(NamedTuple):
    query: Query
    route: tuple[Step, ...]
    is_single: bool  # whether the query has at most one solution


def is_function(test: Test) -> bool:
    return not test.new_arguments or (isinstance(test.source, Literal) and test.source.determinate)


class Offering:
    """Offers have a cell for each example that `look_at` was given."""

    def __init__(self, space: ClauseSpace, typing: Typing, aggregates: bool) -> None:
        self.space, self.types, self.aggregates = space, typing.types, aggregates
        self.symbols, self.watch = space.database.symbols, space.database.watch
        tested = [(each.kind, each.mode.types[0]) for each in space.layout.vocabulary.comparisons]
        self.numeric = {name for kind, name in tested if kind in (kinds.AT_LEAST, kinds.AT_MOST)}
        self.nominal = {name for kind, name in tested if kind == kinds.VALUE} - self.numeric
        self.places, self.size = np.zeros(space.problem.columns.shape[1], np.int32), 0
        self.spent: dict[object, int] = {}

    def look_at(self, examples: Ids) -> None:
        self.places[examples], self.size = np.arange(len(examples)), len(examples)

    def offers(self, place: Place) -> Iterator[Offer]:
        query, layout, table = place.query, place.query.layout, place.query.table
        owners, valued = self.places[table[0]], set()
        # The root's own tests are conjoined by the learner, so they are not repeated further down.
        first = len(layout.lineage[0].columns) if place.route else 1
        for number, column in enumerate(layout.columns[first:], first):
            summaries: tuple[Summary, ...] = ()
            if place.is_single and column.steadfast and column.type in self.numeric | self.nominal:
                summaries = ("number",) if column.type in self.numeric else ("category",)
                valued.add(number)
            elif column.type in self.numeric:
                summaries = ("min", "max", "mean", "sum") if self.aggregates else ("min", "max")
            present = table[number] >= 0
            for summary in summaries:
                cells = summarise(
                    summary, owners[present], table[number, present], self.symbols, self.size
                )
                self.watch.work += _WORK_PER_TEST + 4 * len(owners)
                yield Offer(
                    summary, cells, _link_bits(query, column.needs) + 2, len(owners), column=number
                )
        start = layout.lineage[1].fresh if len(layout.lineage) > 1 else 0
        for number, test in enumerate(layout.tests[start:], start):
            predicate = test.source and test.source.mode.predicate
            if not self._is_idle(test, place, valued) and (
                not place.route or self.spent.get(predicate, 0) < _SOLVER_WORK
            ):
                self.watch.check()
                before = self.watch.work
                yield from self._counts(place, number, test, owners)
                self.spent[predicate] = self.spent.get(predicate, 0) + self.watch.work - before
                self.watch.work += _WORK_PER_TEST + len(owners)

    def _is_idle(self, test: Test, place: Place, valued: set[int]) -> bool:
        layout, source = place.query.layout, test.source
        if test.kind in (kinds.AT_LEAST, kinds.AT_MOST, kinds.OFFSET):
            return True
        columns = [layout.columns[n] for n in test.keys]
        types = [self.types.get(column.type) for column in columns]
        if (
            test.kind == kinds.VALUE
            and columns[0].type in self.numeric
            and not (types[0] and types[0].categorical)
        ):
            return True
        if isinstance(source, Literal) and not is_function(test) and self.space.bias.inferred:
            # Going back from a colour to all that have it says no more than the colour does.
            is_attribute = all(kind and (kind.categorical or kind.measured) for kind in types)
            if is_attribute and 0 not in source.inputs:
                return True
        if not place.is_single:
            return False
        is_said = (test.is_presence or test.kind == kinds.VALUE) and test.keys[0] in valued
        if is_said or test.kind in (kinds.ABSENT, kinds.UNEQUAL):
            return True
        # As in a table, the attributes of one thing are not compared with each other.
        if len(layout.head) > 1 or any(column.depth > 1 for column in columns):
            return False
        if isinstance(source, Literal):
            return (
                source.determinate and len(columns) > len(source.inputs) and set(test.keys) != {1}
            )
        return len({*test.keys} - {1}) > 1

    def _counts(self, place: Place, number: int, test: Test, owners: Ids) -> Iterator[Offer]:
        layout, table, opens = place.query.layout, place.query.table, bool(test.new_arguments)
        bits = test.bits + _link_bits(place.query, test.needs) + _LOOSE_END_BITS * opens
        plain, values = Step(number, NO_VALUE, 0.0), None
        if opens or test.kind == kinds.MATCHED_VALUE:
            matches = self.space.tables.matches(layout, test, NO_VALUE, table)
            if matches is None or not (sizes := matches.last - matches.first).any():
                return
            if test.kind != kinds.MATCHED_VALUE:
                yield self._counted(np.bincount(owners, sizes, self.size), bits, plain, opens)
                return
            if sizes.sum() > 20 * self.space.tables.usual_rows:
                return
            owners, values = matches._replace(payload=matches.payload[:1]).joined(owners[None])
            assert isinstance(test.source, Literal)
            is_value = sizes.max() == 1 == len(test.source.constants) and not test.source.names
            if place.is_single and is_value and not opens:
                yield Offer(
                    "category",
                    summarise("category", owners, values, self.symbols, self.size),
                    bits + 1,
                    len(owners),
                    plain,
                )
                return
        elif (held := self.space.scorer.holds(layout, test, table)) is not None:
            owners = owners[held >= 0]
            values = held[held >= 0] if test.kind == kinds.VALUE else None
        else:
            return
        if values is not None:
            yield from self._by_constant(owners, values, bits, plain, opens)
        elif len(owners):
            yield self._counted(np.bincount(owners, minlength=self.size), bits, plain, False)

    def _by_constant(
        self, owners: Ids, values: Ids, bits: float, step: Step, opens: bool
    ) -> Iterator[Offer]:
        constants, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
        common = np.sort(np.argsort(-rows, kind="stable")[:_MOST_CONSTANTS])
        places = np.full(len(constants), len(common))
        places[common] = np.arange(len(common))
        counts = np.bincount(
            places[codes] * self.size + owners, minlength=(len(common) + 1) * self.size
        )
        choice = log2(max(1, len(constants)))
        for constant, cells in zip(
            constants[common].tolist(), counts.reshape(-1, self.size), strict=False
        ):
            yield self._counted(
                cells, bits + choice, step._replace(value=constant, value_bits=choice), opens
            )

    def _counted(self, counts: np.ndarray, bits: float, step: Step, opens: bool) -> Offer:
        if self.aggregates and counts.max() > 1:
            return Offer("count", counts.astype(float), bits, counts.sum(), step, None, opens)
        return Offer("exists", (counts > 0).astype(float), bits, counts.sum(), step, None, opens)


def _link_bits(query: Query, needs: int) -> float:
    needs &= ~query.links
    links = enumerate(query.layout.links if needs else ())
    return sum(link.test.bits for n, link in links if link.test and needs >> n & 1)
