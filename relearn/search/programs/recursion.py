"""The search for programs with one or two recursive clauses, each of which makes one call.

A recursive clause is a descent and a guard, which is the rest of its body. A descent is followed
once, into a graph of ground calls. Then a guard is a set of edges and a base clause a set of calls,
so the enumerator need find only one of each for each set; and a program proves an example if a path
leads from it to a base. The best programs by that reckoning are then really run.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from relearn.data.modes import Mode
from relearn.engine.jit import Floats, Longs, Mask
from relearn.engine.symbol_kernels import COMPOUND
from relearn.search.programs.agenda import LEAST_SPARE, LONGEST_PAIRED, Agenda, Job
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench, Program
from relearn.search.programs.call_graphs import CallGraph, Tracer, extent_of
from relearn.search.programs.completion import Candidate, Completion, Order
from relearn.search.programs.descents import FORWARD, Descent, Descents
from relearn.search.programs.enumeration import ANY_ROWS, FORBIDDEN, Extent, Penalties
from relearn.search.programs.forms import Start
from relearn.search.programs.hunt import sample_of

_SAMPLE, _ADDED, _SIZED = 32, 8, 2000  # of each class
_NOISY = Penalties(1.5, 1.5)
_MOST_RUN, _FEW_PAIRABLE = 4, 6
_USUAL_JOB, _LARGEST_JOB = 600_000, 60_000_000  # work
_SAMPLE_EXTENT, _WORK_PER_EXAMPLE = 200, 1000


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
        if self.completion.exact:
            return np.inf
        return _LARGEST_JOB if self.is_likely else _LARGEST_JOB / 10

    @property
    def is_whole(self) -> bool:
        """Whether nothing has been left out for its size."""
        return self.completion.is_lossless and self.tracer.is_whole and self.descents.is_whole

    @property
    def is_finished(self) -> bool:
        return not self._agenda

    def go_on(self, until: float) -> None:
        while self._agenda and self.watch.work < until:
            if self.completion.exact and not self.is_whole:
                break
            job, before = self._agenda.pop(), self.watch.work
            with self._allowing(self._most_for_a_job):
                self._do(job)
            self._agenda.charge(job, self.watch.work - before)
            if not self._agenda.has_more_like(job):
                self._run_in_bounds()
        self._run_in_bounds()

    @contextmanager
    def _allowing(self, work: float) -> Iterator[None]:
        with self.watch.allowing(work) as allowance:
            yield
        self.completion.is_lossless &= not allowance.ran_out

    def prove(self) -> None:
        """Go on, with all the examples and nothing left out, until no better program is left.

        Or until something has to be left out, after which there can be no proof.
        """
        bench = self.bench
        is_all = len(self.tracer.examples[0]) == len(bench.positives) + len(bench.negatives)
        self.completion.exact = True
        enumeration = self.completion.enumeration
        enumeration.extent = enumeration.extent._replace(rows=ANY_ROWS)
        steps = sum(map(bench.is_recursive, bench.best.clauses))
        most = bench.space.bias.limits.max_clauses
        self.proves_pairs = steps > 1 or (most or 0) > 2
        is_clean = bench.penalties(clean=True).error == FORBIDDEN
        if self.proves_pairs or not (is_all and is_clean and self.completion.is_lossless):
            self._use(bench.positives, bench.negatives)
            self._start()
        self._agenda.drop_pairs()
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
            has_all = self.completion.exact or len(self.positives) == len(bench.positives)
            return [clean if has_all else _NOISY]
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
        self._agenda = Agenda()
        self._pairable: list[tuple[Descent, float]] = []
        self._listed: list[Descent] = []
        self._since_run: list[Job] = []
        self._kinds: dict[bytes, tuple[Descent, ...]] = {}
        if self.bench.space.bias.limits.max_clauses != 1:
            self._plan(Job((), 0))

    def _plan(self, job: Job) -> None:
        self.completion.is_lossless &= self._agenda.add(job)

    def _do(self, job: Job) -> None:
        """Descents are listed, then weighed by their graph, then completed at rising lengths."""
        descents, spare = job.descents, job.spare
        if not descents:
            self._list(spare)
            return
        fixed = 1 + sum(2 + len(descent.moves) for descent in descents)
        if not self._affords(fixed + (spare if spare > LEAST_SPARE else 1)):
            return
        if descents not in self._graphs:
            self._graphs[descents] = self.tracer.graph(descents)
        if (graph := self._graphs[descents]) is None:
            return
        if job.is_weighed:
            self._complete(job, graph)
        elif (delay := max(job.delay, self._delay(descents, graph))) < np.inf:
            self._plan(job._replace(delay=delay, is_weighed=True))
            self._pair(descents, delay)

    def _list(self, length: int) -> None:
        if length >= self.extent.body or not self._affords(length + 4):
            return
        for descent in self.descents.of_length(length):
            self._plan(Job((descent,), LEAST_SPARE))
            self._listed.append(descent)
            for earlier in self._listed if self.proves_pairs else ():
                if not self._affords(6 + len(earlier.moves) + length):
                    break
                self._plan(Job((earlier, descent), LEAST_SPARE))
        self._plan(Job((), length + 1))

    def _complete(self, job: Job, graph: CallGraph) -> None:
        self._since_run.append(job)
        before, work = self.watch.work, self._most_for_a_job / 3
        order = Order(len(self.positives), self._penalties(), self._ceilings, work)
        for row, candidate in self.completion.candidates(job.descents, graph, job.spare, order):
            self._candidates[row].append(candidate)
        # The next length will cost several times as much as this one.
        delay = job.delay + max(0.0, np.log2((self.watch.work - before + 1) / _USUAL_JOB) / 2)
        if job.spare < 2 * self.extent.body and job.is_new:
            self._plan(job._replace(spare=job.spare + 1, delay=delay))

    def _delay(self, descents: tuple[Descent, ...], graph: CallGraph) -> float:
        """For a graph that is large, endless, like an earlier one or of use to few positives."""
        positives = graph.examples[: len(self.positives)]
        moving = [np.isin(positives, edges[0]) for edges in graph.edges]
        if not (any if self.proves_pairs else all)(map(np.any, moving)):
            return np.inf
        edges = np.hstack(graph.edges)
        from_examples = edges[:, np.isin(edges[0], graph.examples)]
        first = graph.calls[:, from_examples].reshape(2 * len(graph.calls), -1)
        kind = first[:, np.lexsort(first)].tobytes()
        repeats = self._kinds.setdefault(kind, descents) != descents and len(descents) == 1
        deep = np.isin(edges[1], edges[0]).any()
        size = np.log2(max(1.0, edges.shape[1] / len(graph.examples) / self.tracer.breadth)) / 2
        stuck = 1 - np.any(moving, axis=0).mean()
        return size + repeats + 2 * graph.is_cut + 2 * (not deep) + 3 * stuck**2

    def _pair(self, descents: tuple[Descent, ...], delay: float) -> None:
        """Two go together if they are single moves, or one has all the other's forward moves."""
        (last, *others), most = descents, self.bench.space.bias.limits.max_clauses
        if (
            others
            or self.completion.exact
            or len(last.moves) > LONGEST_PAIRED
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
                self._plan(Job((earlier, last), LEAST_SPARE, max(delay, waited) / 2 + crowding))

    def _affords(self, price: float) -> bool:
        return price < self._ceilings().max()

    def _run_in_bounds(self) -> None:
        """A program that recurses through a dense relation can take more than all the rest."""
        most = 2 * self._most_for_a_job + _WORK_PER_EXAMPLE * self.bench.statistics.shape[1]
        with self._allowing(most):
            self._run_candidates()

    def _run_candidates(self) -> None:
        """If one is right on the sample but not on all, some of its errors join the sample."""
        waiting, self._candidates = self._candidates, ([], [])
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
                program = self._offer(candidate)
                if program and penalties.miss == FORBIDDEN and self._learn_from(program.covered):
                    for job in jobs:
                        self._plan(job._replace(is_new=False))
                    return

    def _offer(self, candidate: Candidate) -> Program | None:
        """Run it, and if it has clauses to spare, what is left without each."""
        bench = self.bench
        steps = [self.completion.clause(step) for step in candidate.steps]
        bases = [self.forms.clause(base, self.start) for base in candidate.bases]
        program = bench.run([*bases, *filter(None, steps)]) if all(steps) else None
        bench.offer(program)
        if program and len(program.clauses) > 2 and (bench.errors(program) or len(steps) > 1):
            for n in range(len(program.clauses)):
                bench.offer(bench.without(program, n))
        return program

    def _learn_from(self, covered: Mask) -> bool:
        bench = self.bench
        missed, wrong = bench.mistakes(covered, self.positives, self.negatives)
        wrong = wrong[:0] if bench.criterion.open_world else wrong
        if len(missed) or len(wrong):
            grown = zip((self.positives, self.negatives), (missed, wrong), strict=True)
            self._use(*(np.append(old, self._smallest(new, _ADDED)) for old, new in grown))
        return bool(len(missed) or len(wrong))
