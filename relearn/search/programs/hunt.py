"""The search for programs without recursion: enumerate clauses by length, and combine them."""

from collections.abc import Iterable

import numpy as np

from relearn.control import Workers
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.logic.clauses import Clause
from relearn.search.presentation import in_reading_order
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.enumeration import (
    FORBIDDEN,
    Aim,
    Enumeration,
    Extent,
    Penalties,
    packed,
)
from relearn.search.programs.forms import Start
from relearn.search.programs.optimum import optimise
from relearn.search.programs.pool import Pool

_CLEAN_SAMPLE, _NOISY_SAMPLE = (24, 48), (4096, 4096)  # positives, negatives
_LEAST_ADDED = 8
_POOL_WORDS = 150_000
_MOST_FAILURES = 20
_PENALTIES = [kernels.MISS, kernels.ERROR]
_MOST_ROWS = 10_000  # for each example


def sample_of(examples: Longs, size: int, random: np.random.Generator) -> Longs:
    return examples if len(examples) <= size else np.sort(random.choice(examples, size, False))


class Hunt:
    """A `clean` hunt allows no errors, and needs only a sample: those that it gets wrong join it.

    A program that is the shortest for the sample, and right on all, is the shortest for all.
    """

    def __init__(
        self,
        bench: Bench,
        answers: Answers,
        start: Start,
        extent: Extent,
        clean: bool,
        exact: bool = False,
        repeats: bool | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.bench, self.forms, self.start = bench, answers.forms, start
        self.clean, self.exact = clean, exact
        self.watch, self.random = answers.database.watch, bench.space.random
        self.enumeration = Enumeration(answers, extent, workers=workers)
        self.language = self.forms.language(repeats=repeats)
        self.known: dict[object, Clause] = {}
        self.is_lossless = True  # whether every clause that could be of use is in the pool
        self._refutes = clean and not bench.criterion.open_world
        sizes = _CLEAN_SAMPLE if self._refutes else _NOISY_SAMPLE
        self.positives, self.negatives = (
            sample_of(examples, len(examples) if exact and not self._refutes else size, self.random)
            for examples, size in zip((bench.positives, bench.negatives), sizes, strict=True)
        )
        self._spent = [0, 0]  # on the last two lengths
        self._more, self._is_unchecked = 1, False
        self._begin()

    @property
    def is_finished(self) -> bool:
        could_widen = self.has_skipped and self.enumeration.extent.rows < _MOST_ROWS
        return self.enumeration.is_finished and not could_widen

    @property
    def has_skipped(self) -> bool:
        """Whether some clause was passed over for the size of its table."""
        return bool(self.enumeration.state[kernels.SKIPPED])

    def _widen(self, rows: int) -> None:
        """Start again, and allow larger tables."""
        self.enumeration.extent = self.enumeration.extent._replace(rows=rows)
        self._more = max(1, min(self.enumeration.body, 3))
        self._begin()

    def _penalties(self) -> Penalties:
        """An example of the sample stands for several."""
        totals = self.bench.criterion.positives, self.bench.criterion.negatives
        sizes = len(self.positives), len(self.negatives)
        penalties = zip(self.bench.penalties(self.clean), totals, sizes, strict=True)
        return Penalties(
            *(p if p == FORBIDDEN else p * total / max(size, 1) for p, total, size in penalties)
        )

    def _begin(self) -> None:
        bench, criterion, penalties = self.bench, self.bench.criterion, self._penalties()
        if not (self.clean or bench.fixed):  # a better program will show less noise
            penalties = Penalties(*(max(penalty, 1.0) for penalty in penalties))
        share = len(self.positives) / len(bench.positives)
        aim = Aim(kernels.USEFUL, penalties, least_right=int(criterion.min_positives * share))
        if self._refutes:
            aim = aim._replace(most_wrong=0)
        elif not criterion.open_world:
            aim = aim._replace(
                most_wrong=criterion.max_negatives, precision=criterion.min_precision * share
            )
        values = bench.space.problem.values
        examples = values[:, self.positives], values[:, self.negatives]
        self.enumeration.begin(
            self.language, self.start, aim, *examples, apart=self.forms.has_parts
        )
        self.pool = Pool[Ids | Clause](
            len(self.positives),
            len(self.negatives),
            penalties,
            bench.space.bias.limits.max_clauses,
            self.watch,
        )
        self._add(self.known.values())

    def consider(self, clauses: Iterable[Clause]) -> None:
        """Take clauses from elsewhere."""
        new = [c for c in clauses if c.key not in self.known and not self.bench.is_recursive(c)]
        if new:
            self.known |= {clause.key: clause for clause in new}
            self._add(new)
            self._settle(restarts=self.enumeration.done == self.enumeration.body)

    def _add(self, clauses: Iterable[Clause]) -> None:
        for clause in clauses:
            covers = self.bench.covers(clause)
            if covers is not None and not (self._refutes and covers[self.bench.negatives].any()):
                bits = packed(covers[self.positives], covers[self.negatives])
                self.pool.add([clause], np.array([self.bench.tariff.clause(clause)]), bits[None])

    def go_on(self, until: float) -> None:
        while not self.is_finished and self.watch.work < until:
            if self.enumeration.is_finished:
                self._widen(8 * self.enumeration.extent.rows)
            self._tighten()
            before = self.watch.work
            try:
                ended = self.enumeration.advance(until, self._more)
            finally:
                found = self.enumeration.take()
                self.pool.add(found.literals, found.prices, found.covers)
            self._spent[-1] += self.watch.work - before
            if ended:
                # Each length repeats the work of those before, so hurry once that stops growing.
                grows = self._spent[-1] > 2.5 * self._spent[-2] or self.enumeration.body < 4
                self._more = 1 if grows else 3
                self._spent = [self._spent[-1], 0]
            if len(found.prices) or (ended and self._is_unchecked):
                self._settle(restarts=ended)

    def wind_up(self) -> None:
        self.pool.combine(0)
        self.bench.offer(self.bench.run([self._clause(n) for n in self.pool.chosen.tolist()]))

    def prove(self) -> None:
        """Go on until no better program is left."""
        while True:
            self.go_on(np.inf)
            self._settle(optimally=True)
            if self.is_finished:
                return

    def _clause(self, number: int) -> Clause:
        item = self.pool.items[number]
        if not isinstance(item, Clause):
            clause = self.forms.clause(item, self.start)
            item = self.pool.items[number] = in_reading_order(
                clause, self.start.inputs, self.forms.vocabulary
            )
        return item

    def _settle(self, optimally: bool = False, restarts: bool = True) -> None:
        """Choose from the pool, and see how that does on all the examples."""
        pool, bench = self.pool, self.bench
        for _ in range(_MOST_FAILURES):
            pool.penalties = self._penalties()
            if not self.exact and len(pool) > (room := _POOL_WORDS // (8 + pool.covers.shape[1])):
                pool.combine(0)
                pool.trim(room)
                self.is_lossless = False
            if optimally:
                self.is_lossless &= optimise(pool)
            else:
                pool.combine(
                    min(len(pool), 10 + 6 * len(pool.chosen), 20_000_000 // (1 + pool.covers.size))
                )
            clauses = {n: self._clause(n) for n in pool.chosen.tolist()}
            if failed := [n for n, clause in clauses.items() if bench.covers(clause) is None]:
                pool.discard(failed)
                self.is_lossless = False
                continue
            # One that has to be folded into the limits costs more than the pool knows.
            self.is_lossless &= all(map(bench.inventor.fits, clauses.values()))
            self.known |= {clause.key: clause for clause in clauses.values()}
            bench.offer(program := bench.run(list(clauses.values())))
            if program and self.clean and not bench.fixed:
                bench.offer_less(program)
            # Starting again loses the work on this length, so that waits unless the sample is done.
            self._is_unchecked = not (
                restarts or (program and program.covered[self.positives].all())
            )
            hopeful = not bench.exact or pool.cost(pool.chosen) < bench.exact.price
            if program and self._refutes and hopeful and not self._is_unchecked:
                self._learn_from(program.covered)
            if pool is not self.pool or pool.penalties == self._penalties():
                return

    def _learn_from(self, covered: Mask) -> None:
        missed, wrong = self.bench.mistakes(covered, self.positives, self.negatives)
        missed = missed if covered[self.positives].all() else missed[:0]
        if len(wrong) or len(missed):
            self.positives, self.negatives = (
                np.union1d(old, sample_of(new, max(_LEAST_ADDED, len(old) // 2), self.random))
                for old, new in ((self.positives, missed), (self.negatives, wrong))
            )
            self._more = max(1, self.enumeration.body)
            self._begin()

    def _tighten(self) -> None:
        """Give the enumerator the bounds that follow from what is known."""
        pool, enumeration, best = self.pool, self.enumeration, self.bench.exact
        ceiling = pool.cost(pool.chosen)
        if self._refutes:
            ceiling = best.price if best else np.inf
            enumeration.harvest.least[:] = np.maximum(
                enumeration.harvest.least, self._least(ceiling)
            )
        elif self.exact:
            ceiling = min(ceiling, self.bench.cost(self.bench.best))
        else:
            enumeration.aims[_PENALTIES] = np.maximum(enumeration.aims[_PENALTIES], pool.penalties)
        enumeration.aims[kernels.CEILING] = ceiling
        costs = pool.prices + enumeration.aims[kernels.ERROR] * pool.counts(pool.covers)[1]
        brief = costs < 2 + enumeration.extent.body
        enumeration.appoint(pool.covers[brief, : pool.split], costs[brief])

    def _least(self, ceiling: float) -> Floats:
        """A clause has to cover whatever the rest of a shorter program cannot.

        That is known if the rest has to be so short that all its clauses are in the pool.
        """
        pool, least = self.pool, np.zeros(len(self.enumeration.harvest.least))
        hits, prices = pool.counts(pool.covers)[0], pool.prices.astype(int)
        most = [0]  # positives, for each whole price
        for price in range(1, self.enumeration.done + 2):
            alone = int(hits[prices <= price].max(initial=0))
            most.append(max(alone, *(most[n] + most[price - n] for n in range(1, price)), 0))
        for price in range(len(least)) if ceiling < np.inf else ():
            if (rest := int(np.ceil(ceiling - price - 1e-6)) - 1) < len(most):
                least[price] = pool.positives - most[max(rest, 0)]
        return least
