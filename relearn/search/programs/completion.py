"""Completes descents into recursive programs: the guards and bases that suit a graph of calls."""

from collections.abc import Callable, Iterator
from math import prod
from typing import NamedTuple

import numpy as np

from relearn.data.modes import OUTPUT
from relearn.engine.jit import Floats, Ids, Longs
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.call_graphs import CallGraph
from relearn.search.programs.call_paths import Paths
from relearn.search.programs.descents import FORWARD, Descent
from relearn.search.programs.enumeration import (
    Aim,
    Enumeration,
    Extent,
    Penalties,
    packed,
)
from relearn.search.programs.forms import Start, scheduled
from relearn.search.programs.kernels import Found
from relearn.search.programs.literal_forms import Form
from relearn.search.programs.optimum import optimise
from relearn.search.programs.pool import Pool

_MOST_BASES, _MOST_GUARDS, _MOST_PAIRS, _MOST_COMBINED = 1024, 4096, 4096, 6
_WORK_PER_GRAPH, _WORK_PER_CHOICE = 40_000, 40_000


class Step(NamedTuple):
    descent: Descent
    start: Start  # of its guards
    guard: Ids


class Candidate(NamedTuple):
    cost: float
    bases: list[Ids]
    steps: list[Step]


class Order(NamedTuple):
    """What is wanted. The graph's examples have the positives first."""

    positives: int
    penalties: list[Penalties]  # each way to price errors
    ceilings: Callable[[], Floats]  # for each of those: what a program has to beat, by now
    work: float  # for one list of bodies


class Completion:
    """`is_lossless` stays true while nothing that could be best has been left out."""

    def __init__(self, bench: Bench, answers: Answers, start: Start, extent: Extent) -> None:
        self.forms, self.start, self.extent = answers.forms, start, extent
        self.watch, self.max_clauses = answers.database.watch, bench.space.bias.limits.max_clauses
        self.enumeration = Enumeration(answers, extent, hashes=1 << 15)
        self.languages = self.forms.language(0), self.forms.language(1)
        self.exact, self.is_lossless = False, True

    def candidates(
        self, descents: tuple[Descent, ...], graph: CallGraph, spare: int, order: Order
    ) -> Iterator[tuple[int, Candidate]]:
        """With `spare` literals between a base and a guard, each with its place in `penalties`."""
        self.watch.work += _WORK_PER_GRAPH
        prices = self.languages[1].prices
        fixed = sum(2 + sum(prices[move.form] for move in descent.moves) for descent in descents)
        room = order.ceilings().max() - fixed
        bases = self._distinct(
            0, self.start, graph.calls, min(spare, room - 1), _MOST_BASES, order.work
        )
        if not len(bases.prices):
            return
        shortest = int((bases.literals[:, :, 0] < 0).argmax(axis=1).min())
        starts, guards = [self._guard_start(descent) for descent in descents], []
        for descent, start, table in zip(descents, starts, graph.bindings, strict=True):
            most = min(
                spare - shortest + max(0, len(descents[-1].moves) - len(descent.moves)),
                room - bases.prices.min(),
            )
            found = self._distinct(
                1,
                start,
                table,
                min(most, self.extent.body - 1 - len(descent.moves)),
                _MOST_GUARDS,
                order.work,
            )
            if not start.pending:
                empty = np.full((1, *found.literals.shape[1:]), -1, np.int32)
                found = Found.joined([Found(empty, np.ones(1), packed(table[:1] >= 0)), found])
            guards.append(found)
        steps = [*zip(descents, starts, strict=True)]
        yield from self._combine(graph, bases, guards, fixed, steps, order)

    def _distinct(
        self, position: int, start: Start, table: Ids, length: float, most: int, work: float
    ) -> Found:
        """The cheapest body for each set of rows."""
        enumeration = self.enumeration.begin(
            self.languages[position], start, Aim(kernels.DISTINCT), table, table[:, :0]
        )
        if length >= 1 and not enumeration.advance(self.watch.work + work, int(length)):
            self.is_lossless = False
        found = enumeration.take()
        order = np.argsort(found.prices, kind="stable")[: None if self.exact else most]
        self.is_lossless &= (
            len(order) == len(found.prices) and not enumeration.state[kernels.SKIPPED]
        )
        return found.subset(order)

    def _guard_start(self, descent: Descent) -> Start:
        """Head outputs that the descent does not bind are left for the guard."""
        bound = {
            n for n, role in zip(descent.call, descent.mode.roles, strict=True) if role == OUTPUT
        }
        mentioned, once = set(descent.call), 0
        for move in descent.moves:
            bound.update(move.args[n] for n in self.forms.forms[move.form].outputs)
            mentioned.update(move.args)
            once |= self.forms.once(move.form)
        known, start = len(self.start.types), self.start
        available = start.available | sum(
            1 << n for n in bound.union(range(known, len(descent.types)))
        )
        pending = start.pending & ~(available & sum(1 << n for n in mentioned))
        variables = (*start.variables, *(Var() for _ in descent.types[known:]))
        return Start(start.head, variables, descent.types, available, pending, once)

    def _combine(
        self,
        graph: CallGraph,
        bases: Found,
        guards: list[Found],
        fixed: float,
        steps: list[tuple[Descent, Start]],
        order: Order,
    ) -> Iterator[tuple[int, Candidate]]:
        """Bound what each choice of guards could cost, and choose bases for the most hopeful."""
        ceilings = order.ceilings()
        if prod(len(found.prices) for found in guards) > _MOST_GUARDS**2:
            self.is_lossless = False
            return
        choices, prices = self._choices(guards, fixed, bases.prices.min(), ceilings.max())
        paths = Paths(graph, bases, guards, choices, order.positives, self.watch)
        bounds = paths.bounds(order.penalties, self.exact)
        most = self.max_clauses and self.max_clauses - len(steps)
        for row, penalties in enumerate(order.penalties):
            hopes = bounds[:, row] + prices
            for tried, n in enumerate(np.argsort(hopes, kind="stable").tolist()):
                if hopes[n] >= ceilings[row]:
                    break
                if tried == _MOST_COMBINED and not self.exact:
                    self.is_lossless = False
                    break
                pool = paths.pool(n, penalties, most)
                self._choose(pool, bounds[n, row])
                cost = prices[n] + pool.cost(pool.chosen)
                if len(pool.chosen) and cost < ceilings[row]:
                    chosen = [
                        Step(*step, found.literals[k])
                        for step, found, k in zip(steps, guards, choices[n], strict=True)
                    ]
                    yield row, Candidate(cost, [pool.items[k] for k in pool.chosen], chosen)
                    ceilings = order.ceilings()

    def _choices(
        self, guards: list[Found], fixed: float, base: float, ceiling: float
    ) -> tuple[Longs, Floats]:
        """Of a guard for each descent, with their prices: those that leave room for a `base`."""
        grids = np.meshgrid(*(np.arange(len(found.prices)) for found in guards), indexing="ij")
        choices = np.column_stack([grid.ravel() for grid in grids])
        own = [found.prices[column] - 1 for found, column in zip(guards, choices.T, strict=True)]
        prices = fixed + np.sum(own, axis=0)
        most = _MOST_PAIRS if len(guards) > 1 and not self.exact else None
        kept = np.argsort(prices, kind="stable")[:most]
        kept = kept[prices[kept] + base < ceiling]
        return choices[kept], prices[kept]

    def _choose(self, pool: Pool[Ids], bound: float) -> None:
        self.watch.work += _WORK_PER_CHOICE
        if self.exact:
            self.is_lossless &= optimise(pool)
        else:
            pool.combine(6)
            self.is_lossless &= pool.cost(pool.chosen) <= bound + 1e-6

    def clause(self, step: Step) -> Clause | None:
        """None if its literals have no order in which each gets its inputs."""
        descent, start, guard = step
        mode, terms = descent.mode, start.variables
        inputs = tuple(n for n, role in enumerate(mode.roles) if role != OUTPUT)
        call = Form(
            kernels.HOLDS,
            (mode.template,),
            tuple(a.variable for a in mode.arguments),
            mode.types,
            inputs,
        )
        forward, back = (
            [
                (self.forms.forms[m.form], [terms[n] for n in m.args])
                for m in descent.moves
                if (m.sought == FORWARD) == way
            ]
            for way in (True, False)
        )
        literals = [
            *forward,
            *self.forms.goals(guard, terms),
            (call, [terms[n] for n in descent.call]),
            *back[::-1],
        ]
        body = scheduled(literals, self.start, last=call)
        return None if body is None else Clause(start.head, tuple(body))
