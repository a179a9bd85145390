"""Progol's search: take a positive example, and find the best clause below its bottom clause."""

from collections import deque
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Limits
from relearn.engine.jit import Ids, Longs, Mask
from relearn.errors import RelearnError
from relearn.logic.clauses import Clause
from relearn.logic.terms import predicate_of, substitute
from relearn.search.presentation import in_reading_order
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.bottoms import Bottom, Saturation
from relearn.search.programs.enumeration import Aim, Enumeration, Extent, Penalties
from relearn.search.programs.forms import Start
from relearn.search.programs.hunt import sample_of

_AIMS = {
    "coverage": kernels.COVERAGE,
    "compression": kernels.GAIN,
    "accuracy": kernels.ACCURACY,
    "laplace": kernels.LAPLACE,
    "mestimate": kernels.M_ESTIMATE,
    "wracc": kernels.COVERAGE,
    "posonly": kernels.POSONLY,
}
_FIRST_BATCH, _LARGEST_BATCH = 4, 128
_MOST_TRIED = 5  # of the clauses for one seed, the best first


class Theory(NamedTuple):
    clauses: tuple[Clause, ...]
    covers: Mask  # (clauses, examples)


class Seeding:
    """`limits` has a value for each of Aleph's settings. `left` has the positives yet to try."""

    def __init__(
        self, bench: Bench, answers: Answers, saturation: Saturation, limits: Limits
    ) -> None:
        assert limits.max_body is not None
        self.bench = bench
        self.forms = answers.forms
        self.saturation = saturation
        self.limits = limits
        self.values = bench.space.problem.values
        self.start = Start.of(bench.space.problem, bench.space.bias)
        if (known := len(self.start.variables)) > kernels.MAX_VARS:
            raise RelearnError(
                f"progol takes a head of at most {kernels.MAX_VARS} variables, not {known}",
                hint="Try -l mdl or -l rules.",
            )
        extent = Extent(limits.max_body, max(known, limits.max_vars or kernels.MAX_VARS))
        self.enumeration = Enumeration(answers, extent, hashes=1 << 13)
        self.evalfn = "posonly" if bench.criterion.open_world else limits.evalfn
        self.left, self.negatives = bench.positives, bench.negatives
        if bench.criterion.open_world:
            self.negatives = sample_of(bench.negatives, limits.sample_size or 0, bench.space.random)
        self._bottoms: deque[tuple[int, Bottom]] = deque()
        self._batch, self.dropped = _FIRST_BATCH, 0

    def with_next_clause(self, theory: Theory) -> Theory | None:
        """A seed that has no acceptable clause stays uncovered, and counts for no later one."""
        while len(self.left) and len(theory.clauses) != self.limits.max_clauses:
            bottom, longer = self._bottom(), None
            calls = self._is_recursive[bottom.literals[:, 0]]
            if theory.clauses and calls.any():
                longer = self._with_best(theory, self._without_itself(bottom, calls))
            longer = longer or self._with_best(
                theory, bottom._replace(literals=bottom.literals[~calls])
            )
            self.left = self.left[1:]
            if longer:
                self.left = self.left[~longer.covers[:, self.left].any(axis=0)]
                return longer
        return None

    def _bottom(self) -> Bottom:
        while self._bottoms and self._bottoms[0][0] != self.left[0]:
            self._bottoms.popleft()
        if not self._bottoms:
            seeds = self.left[: self._batch]
            self._bottoms += zip(
                seeds.tolist(), self.saturation.bottoms(self.values[:, seeds]), strict=True
            )
            self._batch = min(2 * self._batch, _LARGEST_BATCH)
            self._language = self.forms.language()
            called = [predicate_of(form.call) == self.bench.target for form in self.forms.forms]
            self._is_recursive = np.array(called, np.bool_)
        return self._bottoms.popleft()[1]

    def _without_itself(self, bottom: Bottom, calls: Mask) -> Bottom:
        same = (bottom.literals[:, 1 : 1 + len(bottom.head)] == bottom.head).all(axis=1)
        return bottom._replace(literals=bottom.literals[~(calls & same)])

    def _with_best(self, theory: Theory, bottom: Bottom) -> Theory | None:
        start, places, positives, negatives = self._root(bottom.head)
        aim = self._aim()
        if len(positives) < aim.least_right:
            return None
        enumeration = self.enumeration.begin(
            self._language._replace(bottom=bottom.literals),
            start,
            aim,
            self.values[places[:, None], positives],
            self.values[places[:, None], negatives],
            bottom.head[places],
            apart=self.forms.has_parts,
        )
        enumeration.state[kernels.MOST_NODES] = self.limits.max_nodes or 0
        enumeration.aims[kernels.FLOOR] = self._floor()
        clauses = [Clause(start.head)] * enumeration.accepts_root(len(positives), len(negatives))
        found = enumeration.run(body=self.limits.max_body or 0 if len(bottom.literals) else 0)
        self.dropped += int(enumeration.state[kernels.DROPPED])
        for literals in found.literals[-_MOST_TRIED:]:
            clauses.append(self.forms.clause(literals, start))
        for clause in reversed(clauses):
            longer = self._with(
                theory, in_reading_order(clause, start.inputs, self.forms.vocabulary)
            )
            if longer and longer.covers[:, self.left[0]].any():
                return longer
        return None

    def _root(self, terms: Ids) -> tuple[Start, Longs, Longs, Longs]:
        """Where a seed has one term in two places, the head has one variable.

        Returns that start, the places that it keeps, and the positives and negatives that match.
        """
        start, first = self.start, [terms.tolist().index(term) for term in terms.tolist()]
        places = sorted(set(first))
        if len(places) == len(terms):
            return start, np.array(places, np.int64), self.left, self.negatives
        available = pending = 0
        for n, place in enumerate(first):
            available |= (start.available >> n & 1) << places.index(place)
            pending |= (start.pending >> n & 1) << places.index(place)
        for n, place in enumerate(first):
            if n != place:  # the head itself mentions it, which will do for an input
                pending &= ~(available & 1 << places.index(place))
        same = {start.variables[n]: start.variables[at] for n, at in enumerate(first) if n != at}
        merged = Start(
            substitute(start.head, same),
            tuple(start.variables[n] for n in places),
            tuple(start.types[n] for n in places),
            available,
            pending,
        )
        matches = (self.values == self.values[first]).all(axis=0)
        return (
            merged,
            np.array(places),
            self.left[matches[self.left]],
            self.negatives[matches[self.negatives]],
        )

    def _aim(self) -> Aim:
        limits, total = self.limits, len(self.left) + len(self.negatives)
        aim = Aim(
            _AIMS[self.evalfn or ""], Penalties(1.0, 1.0), least_right=limits.min_positives or 1
        )
        if self.evalfn == "posonly":
            return aim._replace(weight=len(self.negatives))
        prior = len(self.left) / total
        if self.evalfn == "wracc":
            aim = aim._replace(penalties=Penalties((1 - prior) / total, prior / total))
        return aim._replace(
            most_wrong=limits.max_negatives or 0,
            precision=limits.min_precision or 0.0,
            prior=prior,
            weight=-1.0 if limits.m is None else limits.m,
        )

    def _floor(self) -> float:
        """What a clause has to score. Aleph's compression does not count the head."""
        least = -np.inf if self.limits.min_score is None else self.limits.min_score
        return least - (self.evalfn == "compression") - 2 * kernels.SLACK

    def _with(self, theory: Theory, clause: Clause) -> Theory | None:
        """The search took recursive calls from the positives. Here the program runs by itself."""
        bench, clauses = self.bench, (*theory.clauses, clause)
        if any(map(bench.is_recursive, clauses)):
            program = bench.run(clauses)
            return program and Theory(program.clauses, program.covers)
        covers = bench.covers(clause)
        return None if covers is None else Theory(clauses, np.vstack([theory.covers, covers]))
