"""Scores every refinement of some clauses, looking past literals that only add variables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt
from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs
from relearn.engine.join_kernels import NO_VALUE
from relearn.search.drafts import Draft
from relearn.search.layout import Layout
from relearn.search.offers import Offer, Offers
from relearn.search.space import Candidates, Promise
from relearn.search.tables import Sample, Tables

_LOOKAHEAD_TABLES = 16  # at each depth for the best node, and fewer for the others
# Naming one of n values costs log n bits. Unlike a choice of literals, it has no slack to discount.
_VALUE_WEIGHT = 1.25


@dataclass(frozen=True, eq=False)
class Query:
    """A clause with its bindings. `links` are those of its layout that it has taken up."""

    layout: Layout
    table: Ids
    examples: Ids
    draft: Draft
    links: int
    debts: int

    @property
    def bits(self) -> float:
        return self.draft.bits


class Step(NamedTuple):
    test: int  # in the layout that the steps before it lead to
    value: int
    value_bits: float
    neighbour: int = NO_VALUE  # the next value beyond a threshold


class _Probe(NamedTuple):
    """A node's bindings after some steps of lookahead, and the tests that are new there."""

    node: Query
    parent: int
    path: tuple[Step, ...]
    sample: Sample
    offer: Offer


class Origins(NamedTuple):
    """The handles of candidates. The values of one test are adjacent, as the kernel gave them."""

    probes: list[_Probe]
    probe: Longs
    test: Longs
    value: Ids
    value_bits: Floats

    def route(self, number: int) -> tuple[Query, tuple[Step, ...]]:
        """The node that a candidate refines, and the steps that make it."""
        probes, tests = self.probe[number : number + 2], self.test[number : number + 2]
        is_last = len(tests) == 1 or probes[0] != probes[1] or tests[0] != tests[1]
        neighbour = NO_VALUE if is_last else int(self.value[number + 1])
        step = Step(
            int(tests[0]), int(self.value[number]), float(self.value_bits[number]), neighbour
        )
        probe = self.probes[probes[0]]
        return probe.node, (*probe.path, step)


@dataclass
class Prober:
    tables: Tables
    offers: Offers
    lookahead: int
    recursion: bool = False  # whether recursive literals are on offer

    def score(self, nodes: Sequence[Query], statistics: Floats, promise: Promise) -> Candidates:
        probes = []
        for parent, node in enumerate(nodes):
            offer = self._offer(node, node.layout, only_fresh=False)
            sample = self.tables.sample(node.table, len(offer.menu.numbers), statistics)
            probes.append(_Probe(node, parent, (), sample, offer))
        levels = [self._score(probes, statistics)]
        for _ in range(self.lookahead):
            if not (probes := self._deeper(levels[-1], statistics, promise)):
                break
            levels.append(self._score(probes, statistics))
        return levels[0] if len(levels) == 1 else _combined(levels)

    def _offer(self, node: Query, layout: Layout, only_fresh: bool) -> Offer:
        size = node.draft.size if self.offers.has_size_limit else (0, 0)
        return self.offers.offer(layout, only_fresh, node.links, size, self.recursion)

    def _score(self, probes: list[_Probe], statistics: Floats) -> Candidates:
        jobs = [(probe.offer.menu, probe.sample.table) for probe in probes]
        tests, values, sums = zip(*self.tables.scorer.score(jobs, statistics), strict=True)
        starts = np.cumsum([0, *(len(menu.numbers) for menu, _ in jobs)])
        probe = np.repeat(np.arange(len(probes)), [len(found) for found in tests])
        rows = np.concatenate(tests) + starts[probe]
        traits = np.concatenate([p.offer.traits for p in probes], axis=1).take(rows, axis=1)
        bits, paid, recursive, opens, test = traits
        value_bits = _VALUE_WEIGHT * np.log2(np.bincount(rows, minlength=1)[rows])
        before = [
            (
                parent,
                node.bits + sum(step.value_bits for step in path),
                node.debts,
                node.draft.tentative,
                sample.scale is not None,
            )
            for node, parent, path, sample, _ in probes
        ]
        parents, base, debts, tentative, estimated = np.array(before).T.take(probe, axis=1)
        scaled = [
            found if sample.scale is None else found * sample.scale[:, None]
            for found, (*_, sample, _) in zip(sums, probes, strict=True)
        ]
        return Candidates(
            parents.astype(np.int64),
            np.concatenate(scaled, axis=1),
            base + bits + value_bits,
            debts - paid,
            tentative + recursive > 0,
            estimated > 0,
            opens > 0,
            Origins(probes, probe, test.astype(np.int64), np.concatenate(values), value_bits),
        )

    def _deeper(self, level: Candidates, statistics: Floats, promise: Promise) -> list[_Probe]:
        """Join the most promising of the literals that add variables."""
        order = promise(level)
        origins: Origins = level.handles
        taken: Counter[int] = Counter()
        deeper = []
        for number, parent in zip(order.tolist(), level.parents[order].tolist(), strict=True):
            if taken[parent] >= _LOOKAHEAD_TABLES * isqrt(self.tables.effort) / (1 + parent):
                continue
            probe, (node, path) = origins.probes[origins.probe[number]], origins.route(number)
            layout, (test, value, *_) = probe.offer.menu.layout, path[-1]
            sample = self.tables.look_ahead(layout, test, value, probe.sample, statistics)
            if sample is not None:
                taken[parent] += 1
                offer = self._offer(node, layout.child(test), only_fresh=True)
                deeper.append(_Probe(node, parent, path, sample, offer))
        return deeper


def _combined(levels: list[Candidates]) -> Candidates:
    origins: list[Origins] = [level.handles for level in levels]
    starts = np.cumsum([0, *(len(part.probes) for part in origins)])
    handles = Origins(
        [probe for part in origins for probe in part.probes],
        np.concatenate([part.probe + start for part, start in zip(origins, starts, strict=False)]),
        np.concatenate([part.test for part in origins]),
        np.concatenate([part.value for part in origins]),
        np.concatenate([part.value_bits for part in origins]),
    )
    fields = zip(*(level[:-1] for level in levels), strict=True)
    return Candidates._make([*(np.concatenate(parts, axis=-1) for parts in fields), handles])
