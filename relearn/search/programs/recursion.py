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

from relearn.data.modes import Mode
from relearn.engine.jit import Floats, Longs
from relearn.engine.symbol_kernels import COMPOUND
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.call_graphs import CallGraph, Tracer, extent_of
from relearn.search.programs.completion import Candidate, Completion, Order
from relearn.search.programs.descents import FORWARD, Descent, Descents
from relearn.search.programs.enumeration import (
    ANY_ROWS,
    FORBIDDEN,
    Extent,
    Penalties,
)
from relearn.search.programs.forms import Start
from relearn.search.programs.hunt import sample_of

_SAMPLE, _ADDED, _SIZED = 32, 8, 2000  # of each class
_NOISY = Penalties(1.5, 1.5)
_MOST_RUN, _MOST_JOBS = 4, 100_000
_LONGEST_PAIRED, _FEW_PAIRABLE, _LEAST_SPARE = 3, 6, 2
_USUAL_JOB, _LARGEST_JOB, _LEAD_OF_PAIRS = 600_000, 60_000_000, 40_000_000  # work
_SAMPLE_EXTENT, _WORK_PER_EXAMPLE = 200, 1000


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


_Queue = list[tuple[float, int, _Job]]


class Recursion:
    def __init__(
        self, bench: Bench, answers: Answers, start: Start, extent: Extent, modes: Sequence[Mode]
    ) -> None:
        self.bench, self.forms, self.start, self.extent = bench, answers.forms, start, extent
        self.watch, self.random = answers.database.watch, bench.space.random
        self.completion = Completion(bench, answers, start, extent)
        self.descents = Descents(self.forms, start, modes, extent.variables)
        self.proves_pairs = False  # whether the proof takes in two recursive clauses
        self._candidates: tuple[list[Candidate], ...] = [], []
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
        return (
            np.inf
            if self.completion.exact
            else _LARGEST_JOB
            if self.is_likely
            else _LARGEST_JOB / 10
        )

    @property
    def is_whole(self) -> bool:
        """Whether nothing has been left out for its size."""
        return self.completion.is_lossless and self.tracer.is_whole and self.descents.is_whole

    @property
    def is_finished(self) -> bool:
        return not (self._singles or self._pairs)

    def go_on(self, until: float) -> None:
        while (queue := self._next_queue()) and self.watch.work < until:
            if self.completion.exact and not self.is_whole:
                break
            (priority, _, job), before = heappop(queue), self.watch.work
            with self.watch.allowing(self._most_for_a_job) as allowance:
                self._do(job)
            self._lead += (self.watch.work - before) * (1 if job.descents[1:] else -1)
            self.completion.is_lossless &= not allowance.ran_out
            if not (queue := self._next_queue()) or int(2 * queue[0][0]) != int(2 * priority):
                self._run_in_bounds()
        self._run_in_bounds()

    def _next_queue(self) -> _Queue:
        """Pairs are so many that they would crowd out the longer single descents."""
        if not (self._singles and self._pairs):
            return self._singles or self._pairs
        may_go = self._lead < _LEAD_OF_PAIRS and self._pairs[0] < self._singles[0]
        return self._pairs if may_go else self._singles

    def prove(self) -> None:
        """Go on, with all the examples and nothing left out, until no better program is left.

        Or until something has to be left out, after which there can be no proof.
        """
        bench = self.bench
        is_all = len(self.tracer.examples[0]) == len(bench.positives) + len(bench.negatives)
        self.completion.exact = True
        enumeration = self.completion.enumeration
        enumeration.extent = enumeration.extent._replace(rows=ANY_ROWS)
        steps, most = (
            sum(map(bench.is_recursive, bench.best.clauses)),
            bench.space.bias.limits.max_clauses,
        )
        self.proves_pairs = steps > 1 or (most or 0) > 2
        is_clean = bench.penalties(clean=True).error == FORBIDDEN
        if self.proves_pairs or not (is_all and is_clean and self.completion.is_lossless):
            self._use(bench.positives, bench.negatives)
            self._start()
        self._pairs.clear()
        self.completion.is_lossless = True
        self.go_on(np.inf)

    def _penalties(self) -> list[Penalties]:
        """For a program without errors, unless the cost is fixed; and for one with some."""
        bench = self.bench
        clean = bench.penalties(clean=True)
        scale = bench.criterion.negatives / max(len(self.negatives), 1)
        if bench.criterion.open_world:
            return [Penalties(clean.miss, clean.error * scale)]
        if bench.fixed:
            return [
                clean
                if self.completion.exact or len(self.positives) == len(bench.positives)
                else _NOISY
            ]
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
            hopes = [] if self.completion.exact else [candidate.cost + 0.5 for candidate in waiting]
            ceilings.append(min([cost, *hopes]) - 1e-6)
        return np.array(ceilings)

    def _start(self) -> None:
        self._singles: _Queue = []
        self._pairs: _Queue = []
        self._lead = 0  # the work on pairs, less that on singles
        self._pairable: list[tuple[Descent, float]] = []
        self._listed: list[Descent] = []
        self._since_run: list[_Job] = []
        self._kinds: dict[bytes, tuple[Descent, ...]] = {}
        self._serial = count()
        if self.bench.space.bias.limits.max_clauses != 1:
            self._plan(_Job((), 0))

    def _plan(self, job: _Job) -> None:
        if len(queue := self._pairs if job.descents[1:] else self._singles) < _MOST_JOBS:
            heappush(queue, (job.priority, next(self._serial), job))
        else:
            self.completion.is_lossless = False

    def _do(self, job: _Job) -> None:
        descents, spare, delay, is_weighed, is_new = job
        if not descents:
            if spare < self.extent.body and self._affords(spare + 4):
                for descent in self.descents.of_length(spare):
                    self._plan(_Job((descent,), _LEAST_SPARE))
                    self._listed.append(descent)
                    for earlier in self._listed if self.proves_pairs else ():
                        if not self._affords(6 + len(earlier.moves) + spare):
                            break
                        self._plan(_Job((earlier, descent), _LEAST_SPARE))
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
        order = Order(
            len(self.positives), self._penalties(), self._ceilings, self._most_for_a_job / 3
        )
        for row, candidate in self.completion.candidates(descents, graph, spare, order):
            self._candidates[row].append(candidate)
        # The next length will cost several times as much as this one.
        delay += max(0.0, np.log2((self.watch.work - before + 1) / _USUAL_JOB) / 2)
        if spare < 2 * self.extent.body and is_new:
            self._plan(job._replace(spare=spare + 1, delay=delay))

    def _delay(self, descents: tuple[Descent, ...], graph: CallGraph) -> float:
        """For a graph that is large, endless, like an earlier one or of use to few positives."""
        positives = graph.examples[: len(self.positives)]
        moving = [np.isin(positives, edges[0]) for edges in graph.edges]
        if not (any if self.proves_pairs else all)(map(np.any, moving)):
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
            or self.completion.exact
            or len(last.moves) > _LONGEST_PAIRED
            or (most or 3) < 3
            or delay > 3
        ):
            return
        self._pairable.append((last, delay))
        crowding = max(0.0, np.log2(len(self._pairable) / _FEW_PAIRABLE))
        for earlier, waited in self._pairable:
            first, second = (
                {(m.form, m.args[:1]) for m in d.moves if m.sought == FORWARD}
                for d in (earlier, last)
            )
            if len(last.moves) == 1 or (first and first <= second):
                self._plan(_Job((earlier, last), _LEAST_SPARE, max(delay, waited) / 2 + crowding))

    def _affords(self, price: float) -> bool:
        return price < self._ceilings().max()

    def _run_in_bounds(self) -> None:
        """A program that recurses through a dense relation can take more than all the rest."""
        most = 2 * self._most_for_a_job + _WORK_PER_EXAMPLE * self.bench.statistics.shape[1]
        with self.watch.allowing(most) as allowance:
            self._run_candidates()
        self.completion.is_lossless &= not allowance.ran_out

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
                if tried == _MOST_RUN and not self.completion.exact:
                    self.completion.is_lossless = False
                    break
                steps = [self.completion.clause(step) for step in candidate.steps]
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
