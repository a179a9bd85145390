"""The search for programs with one or two recursive clauses, each of which makes one call.

A recursive clause is a descent and a guard, which is the rest of its body. A descent is followed
once, into a graph of ground calls. Then a guard is a set of edges and a base clause a set of calls,
so the enumerator need find only one of each for each set; and a program proves an example if a path
leads from it to a base. The best programs by that reckoning are then really run.
"""

from collections.abc import Sequence
from functools import cached_property
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

import numpy as np

from relearn.data.modes import OUTPUT, Mode
from relearn.engine.jit import Floats, Ids, Longs
from relearn.engine.symbol_kernels import COMPOUND
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var
from relearn.search.programs import cover_kernels, kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.call_graphs import CallGraph, Tracer, extent_of
from relearn.search.programs.descents import FORWARD, Descent, Descents
from relearn.search.programs.enumeration import (
    ANY_ROWS,
    FORBIDDEN,
    Aim,
    Enumeration,
    Extent,
    Penalties,
    packed,
    unpacked,
)
from relearn.search.programs.forms import Form, Start, scheduled
from relearn.search.programs.hunt import sample_of
from relearn.search.programs.kernels import Found
from relearn.search.programs.optimum import optimise
from relearn.search.programs.pool import Pool

_SAMPLE, _ADDED, _SIZED = 32, 8, 2000  # of each class
_NOISY = Penalties(1.5, 1.5)
_MOST_BASES, _MOST_GUARDS, _MOST_PAIRS = 1024, 4096, 4096
_MOST_COMBINED, _MOST_RUN = 6, 4
_LONGEST_PAIRED, _LEAST_SPARE = 3, 2
_USUAL_JOB, _LARGEST_JOB = 600_000, 60_000_000  # work
_SAMPLE_EXTENT = 200
_STEPS_PER_WORK, _WORK_PER_GRAPH, _WORK_PER_CHOICE = 6, 40_000, 40_000


class _Step(NamedTuple):
    descent: Descent
    start: Start  # of its guards
    guard: Ids


class _Candidate(NamedTuple):
    cost: float
    bases: list[Ids]
    steps: list[_Step]


class _Job(NamedTuple):
    """To try descents with `spare` more literals; or, with none, to list those of that length.

    There are far more descents than bases of one length, and each costs a graph.
    """

    descents: tuple[Descent, ...]
    spare: int
    delay: float = 0.0
    is_weighed: bool = False  # whether the delay allows for the graph
    is_new: bool = True

    @property
    def priority(self) -> float:
        length = len(self.descents[-1].moves) if self.descents else self.spare
        spare = self.spare if self.descents else _LEAST_SPARE
        return (
            1.5 * length
            + max(0, length - _LONGEST_PAIRED)
            + spare
            + self.delay
            + len(self.descents[1:]) / 2
        )


class Recursion:
    def __init__(
        self, bench: Bench, answers: Answers, start: Start, extent: Extent, modes: Sequence[Mode]
    ) -> None:
        self.bench, self.forms, self.start, self.extent = bench, answers.forms, start, extent
        self.watch, self.random = answers.database.watch, bench.space.random
        self.enumeration = Enumeration(answers, extent, hashes=1 << 15)
        self.languages = self.forms.language(0), self.forms.language(1)
        self.descents = Descents(self.forms, start, modes, extent.variables)
        self.exact = False
        self._queue: list[tuple[float, int, _Job]]
        self.is_lossless = True
        self._candidates: tuple[list[_Candidate], ...] = [], []
        self._use(
            *(self._smallest(examples, _SAMPLE) for examples in (bench.positives, bench.negatives))
        )
        self._start()

    def _smallest(self, examples: Longs, count: int) -> Longs:
        """Small examples are the quickest to follow."""
        examples = self.random.permutation(sample_of(examples, _SIZED, self.random))
        rows = self.forms.database.symbols.rows(self.bench.space.problem.values[:, examples])
        sizes = [sum(map(extent_of, row)) for row in rows]
        order = np.argsort(sizes, kind="stable")[:count]
        few = np.cumsum(np.array(sizes)[order]) <= _SAMPLE_EXTENT
        few[: max(_ADDED // 2, len(examples) // 4)] = True
        return examples[order[few]]

    def _use(self, positives: Longs, negatives: Longs) -> None:
        self.positives, self.negatives = positives, negatives
        values = self.bench.space.problem.values
        self.tracer = Tracer(self.forms, np.hstack([values[:, positives], values[:, negatives]]))
        self._graphs: dict[tuple[Descent, ...], CallGraph | None] = {}

    @cached_property
    def has_structure(self) -> bool:
        """Whether the examples hold lists or other terms, which recursion is usually for."""
        return bool((self.forms.database.symbols.kinds(self.tracer.examples) == COMPOUND).any())

    @property
    def is_likely(self) -> bool:
        return not self.bench.space.bias.inferred or self.has_structure

    @property
    def _most_for_a_job(self) -> float:
        return np.inf if self.exact else _LARGEST_JOB if self.is_likely else _LARGEST_JOB / 10

    @property
    def is_finished(self) -> bool:
        return not self._queue

    def go_on(self, until: float) -> None:
        while self._queue and self.watch.work < until:
            priority, _, job = heappop(self._queue)
            with self.watch.allowing(self._most_for_a_job) as allowance:
                self._do(job)
            self.is_lossless &= not allowance.ran_out
            if not self._queue or int(2 * self._queue[0][0]) > int(2 * priority):
                self._run_candidates()
        self._run_candidates()

    def prove(self) -> None:
        """Go on, with all the examples and nothing left out, until no better program is left."""
        bench = self.bench
        is_all = len(self.tracer.examples[0]) == len(bench.positives) + len(bench.negatives)
        self.exact = True
        self.enumeration.extent = self.enumeration.extent._replace(rows=ANY_ROWS)
        if not (is_all and self.is_lossless and bench.penalties(clean=True).error == FORBIDDEN):
            self._use(bench.positives, bench.negatives)
            self._start()
        self._queue = sorted(entry for entry in self._queue if len(entry[2].descents) < 2)
        self.is_lossless = True
        self.go_on(np.inf)

    def _penalties(self) -> list[Penalties]:
        """For a program without errors, unless the cost is fixed; and for one with some."""
        bench = self.bench
        clean = bench.penalties(clean=True)
        scale = bench.criterion.negatives / max(len(self.negatives), 1)
        if bench.criterion.open_world:
            return [Penalties(clean.miss, clean.error * scale)]
        if bench.fixed:
            return [clean if self.exact or len(self.positives) == len(bench.positives) else _NOISY]
        return [clean] if bench.fits else [clean, _NOISY]

    def _ceilings(self) -> Floats:
        """What the best programs so far cost on the sample, or the best that are yet to be run."""
        ceilings = []
        for (miss, error), waiting in zip(self._penalties(), self._candidates, strict=False):
            program = self.bench.exact if miss == FORBIDDEN else self.bench.short
            cost = FORBIDDEN / 2
            if program:
                cost = program.price + miss * (~program.covered[self.positives]).sum()
                cost += error * program.covered[self.negatives].sum()
            hopes = [] if self.exact else [candidate.cost + 0.5 for candidate in waiting]
            ceilings.append(min([cost, *hopes]) - 1e-6)
        return np.array(ceilings)

    def _start(self) -> None:
        self._queue = []
        self._pairable: list[tuple[Descent, float]] = []
        self._since_run: list[_Job] = []
        self._kinds: dict[bytes, tuple[Descent, ...]] = {}
        self._serial = count()
        if self.bench.space.bias.limits.max_clauses != 1:
            self._plan(_Job((), 0))

    def _plan(self, job: _Job) -> None:
        heappush(self._queue, (job.priority, next(self._serial), job))

    def _do(self, job: _Job) -> None:
        descents, spare, delay, is_weighed, is_new = job
        if not descents:
            if spare < self.extent.body and self._affords(spare + 4):
                for descent in self.descents.of_length(spare):
                    self._plan(_Job((descent,), _LEAST_SPARE))
                self._plan(_Job((), spare + 1))
            return
        fixed = 1 + sum(2 + len(descent.moves) for descent in descents)
        if not self._affords(fixed + (spare if spare > _LEAST_SPARE else 1)):
            return
        if descents not in self._graphs:
            self._graphs[descents] = self.tracer.graph(descents)
        if (graph := self._graphs[descents]) is None:
            return
        if not is_weighed:
            if (delay := max(delay, self._delay(descents, graph))) < np.inf:
                self._plan(job._replace(delay=delay, is_weighed=True))
                self._pair(descents, delay)
            return
        self._since_run.append(job)
        before = self.watch.work
        self._try(descents, graph, spare)
        # The next length will cost several times as much as this one.
        delay += max(0.0, np.log2((self.watch.work - before + 1) / _USUAL_JOB) / 2)
        if spare < 2 * self.extent.body and is_new:
            self._plan(job._replace(spare=spare + 1, delay=delay))

    def _delay(self, descents: tuple[Descent, ...], graph: CallGraph) -> float:
        """For a graph that is large, endless, like an earlier one or of use to few positives."""
        positives = graph.examples[: len(self.positives)]
        moving = [np.isin(positives, edges[0]) for edges in graph.edges]
        if not all(map(np.any, moving)):
            return np.inf
        edges = np.hstack(graph.edges)
        first = graph.calls[:, edges[:, np.isin(edges[0], graph.examples)]].reshape(
            2 * len(graph.calls), -1
        )
        kind = first[:, np.lexsort(first)].tobytes()
        repeats = self._kinds.setdefault(kind, descents) != descents and len(descents) == 1
        deep = np.isin(edges[1], edges[0]).any()
        size = np.log2(max(1.0, edges.shape[1] / len(graph.examples) / self.tracer.breadth)) / 2
        return (
            size
            + repeats
            + 2 * graph.is_cut
            + 2 * (not deep)
            + 3 * (1 - np.any(moving, axis=0).mean()) ** 2
        )

    def _pair(self, descents: tuple[Descent, ...], delay: float) -> None:
        """Two go together if they are single moves, or one has all the other's forward moves."""
        (last, *others), most = descents, self.bench.space.bias.limits.max_clauses
        if (
            others
            or self.exact
            or len(last.moves) > _LONGEST_PAIRED
            or (most or 3) < 3
            or delay > 3
        ):
            return
        self._pairable.append((last, delay))
        for earlier, waited in self._pairable:
            first, second = (
                {(m.form, m.args[:1]) for m in d.moves if m.sought == FORWARD}
                for d in (earlier, last)
            )
            if len(last.moves) == 1 or (first and first <= second):
                self._plan(_Job((earlier, last), _LEAST_SPARE, max(delay, waited) / 2))

    def _affords(self, price: float) -> bool:
        return price < self._ceilings().max()

    def _try(self, descents: tuple[Descent, ...], graph: CallGraph, spare: int) -> None:
        """With a base and a guard of `spare` literals between them."""
        self.watch.work += _WORK_PER_GRAPH
        prices = self.languages[1].prices
        fixed = sum(2 + sum(prices[move.form] for move in descent.moves) for descent in descents)
        room = self._ceilings().max() - fixed
        bases = self._distinct(0, self.start, graph.calls, min(spare, room - 1), _MOST_BASES)
        if not len(bases.prices):
            return
        shortest = int((bases.literals[:, :, 0] < 0).argmax(axis=1).min())
        starts, guards = [self._guard_start(descent) for descent in descents], []
        for descent, start, table in zip(descents, starts, graph.bindings, strict=True):
            most = min(
                spare - shortest + len(descents[-1].moves) - len(descent.moves),
                room - bases.prices.min(),
            )
            found = self._distinct(
                1, start, table, min(most, self.extent.body - 1 - len(descent.moves)), _MOST_GUARDS
            )
            if not start.pending:
                empty = np.full((1, *found.literals.shape[1:]), -1, np.int32)
                found = Found.joined([Found(empty, np.ones(1), packed(table[:1] >= 0)), found])
            guards.append(found)
        self._combine(graph, bases, guards, fixed, [*zip(descents, starts, strict=True)])

    def _distinct(self, position: int, start: Start, table: Ids, length: float, most: int) -> Found:
        """The cheapest body for each set of rows."""
        enumeration = self.enumeration.begin(
            self.languages[position], start, Aim(kernels.DISTINCT), table, table[:, :0]
        )
        until = self.watch.work + self._most_for_a_job / 3
        if length >= 1 and not enumeration.advance(until, int(length)):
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
    ) -> None:
        """Bound what each choice of guards could cost, and choose bases for the most hopeful."""
        penalties, ceilings = self._penalties(), self._ceilings()
        grids = np.meshgrid(*(np.arange(len(found.prices)) for found in guards), indexing="ij")
        choices = np.column_stack([grid.ravel() for grid in grids])
        own = [found.prices[column] - 1 for found, column in zip(guards, choices.T, strict=True)]
        prices = fixed + np.sum(own, axis=0)
        order = np.argsort(prices, kind="stable")[: _MOST_PAIRS if len(guards) > 1 else None]
        order = order[prices[order] + bases.prices.min() < ceilings.max()]
        choices, prices = choices[order], prices[order]
        pairs = np.ascontiguousarray(choices[:, [0, -1]])
        pairs[:, 1] += len(guards[0].prices) * (len(guards) - 1)
        width = max(found.covers.shape[1] for found in guards)
        enabled = np.vstack(
            [np.pad(g.covers, ((0, 0), (0, width - g.covers.shape[1]))) for g in guards]
        )
        edges = np.hstack(
            [
                np.vstack([e, np.full(e.shape[1], n), np.arange(e.shape[1])])
                for n, e in enumerate(graph.edges)
            ]
        )
        edges = np.ascontiguousarray(edges[:, np.argsort(edges[0], kind="stable")])
        ending = packed(unpacked(bases.covers, graph.calls.shape[1]).T)
        proved, examples = np.empty_like(ending), graph.examples.astype(np.int64)
        rows = np.array([(*each, 0.0 if self.exact else each.error) for each in penalties])
        bounds, counts = np.empty((len(pairs), len(rows))), np.empty((3, len(bases.prices)))
        for at in range(
            0, len(pairs), batch := 1 + 20_000_000 // (edges.shape[1] * (4 + ending.shape[1]))
        ):
            self.watch.check()
            self.watch.work += cover_kernels.bound_steps(
                ending, bases.prices, edges, enabled, pairs[at : at + batch], examples,
                len(self.positives), rows, proved, counts, bounds[at : at + batch],
            ) // _STEPS_PER_WORK  # fmt: skip
        most = self.bench.space.bias.limits.max_clauses
        for row, each in enumerate(penalties):
            hopes = bounds[:, row] + prices
            for tried, n in enumerate(np.argsort(hopes, kind="stable").tolist()):
                if hopes[n] >= ceilings[row]:
                    break
                if tried == _MOST_COMBINED and not self.exact:
                    self.is_lossless = False
                    break
                cover_kernels.spread(ending, edges, enabled, pairs[n, 0], pairs[n, 1], proved)
                covers = unpacked(proved[examples], len(bases.prices)).T
                pool = Pool[Ids](
                    len(self.positives),
                    len(self.negatives),
                    each,
                    most and most - len(steps),
                    self.watch,
                )
                pool.add(
                    bases.literals, bases.prices, packed(*np.hsplit(covers, [len(self.positives)]))
                )
                self.watch.work += _WORK_PER_CHOICE
                if self.exact:
                    self.is_lossless &= optimise(pool)
                else:
                    pool.combine(6)
                    self.is_lossless &= pool.cost(pool.chosen) <= bounds[n, row] + 1e-6
                if (
                    len(pool.chosen)
                    and (cost := prices[n] + pool.cost(pool.chosen)) < ceilings[row]
                ):
                    chosen = [
                        _Step(*step, g.literals[k])
                        for step, g, k in zip(steps, guards, choices[n], strict=True)
                    ]
                    self._candidates[row].append(
                        _Candidate(cost, [pool.items[k] for k in pool.chosen], chosen)
                    )
                    ceilings = self._ceilings()

    def _run_candidates(self) -> None:
        """If one is right on the sample but not on all, some of its errors join the sample."""
        bench, waiting, self._candidates = self.bench, self._candidates, ([], [])
        jobs, self._since_run = self._since_run, []
        for row, (penalties, candidates) in enumerate(
            zip(self._penalties(), waiting, strict=False)
        ):
            for tried, candidate in enumerate(sorted(candidates, key=lambda each: each.cost)):
                if row >= len(ceilings := self._ceilings()) or candidate.cost >= ceilings[row]:
                    break
                if tried == _MOST_RUN and not self.exact:
                    self.is_lossless = False
                    break
                steps = [self._clause(step) for step in candidate.steps]
                bases = [self.forms.clause(base, self.start) for base in candidate.bases]
                program = bench.run([*bases, *filter(None, steps)]) if all(steps) else None
                bench.offer(program)
                if program and len(program.clauses) > 2 and (bench.errors(program) or steps[1:]):
                    for n in range(len(program.clauses)):
                        bench.offer(bench.run(program.clauses[:n] + program.clauses[n + 1 :]))
                if program and penalties.miss == FORBIDDEN and self._learn_from(program.covered):
                    for job in jobs:
                        self._plan(job._replace(is_new=False))
                    return

    def _learn_from(self, covered: np.ndarray) -> bool:
        bench = self.bench
        missed = np.setdiff1d(bench.positives[~covered[bench.positives]], self.positives)
        wrong = np.setdiff1d(bench.negatives[covered[bench.negatives]], self.negatives)
        wrong = wrong[:0] if bench.criterion.open_world else wrong
        if len(missed) or len(wrong):
            grown = zip((self.positives, self.negatives), (missed, wrong), strict=True)
            self._use(*(np.append(old, self._smallest(new, _ADDED)) for old, new in grown))
        return bool(len(missed) or len(wrong))

    def _clause(self, step: _Step) -> Clause | None:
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
