"""The search for the best program: what to try, in which order, and for how long."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from relearn.control import Stop
from relearn.logic.clauses import Clause
from relearn.search.drafts import Draft
from relearn.search.probes import Query
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.beam_pass import BeamPass
from relearn.search.programs.bench import Bench, Program
from relearn.search.programs.enumeration import ANY_ROWS, Extent, Penalties
from relearn.search.programs.extents import unfolded, usual_extent
from relearn.search.programs.forms import Forms, Start
from relearn.search.programs.hunt import Hunt
from relearn.search.programs.invention import union_forms
from relearn.search.programs.literal_forms import Form
from relearn.search.programs.loose_ends import allow_one_exception, tie_up
from relearn.search.programs.negation import quantified, with_exceptions
from relearn.search.programs.recursion import Recursion
from relearn.search.theories import Judge

_FEW_ROWS = 3  # of a table, for each example
# Shares of the effort.
_FIRST_LOOK, _SECOND_LOOK, _LAST_LOOK = 0.03, 0.3, 0.1
_RECURSION, _BEAM, _PLAIN, _INVENTION, _REPEATS = 0.7, 0.2, 0.25, 0.03, 2.0
_WORTH_LANES = 300_000_000  # of effort
_LITTLE = 0.75  # of the cost of no program
_SHORTEST_INVENTED = 7  # literals: no smaller program is shortened by a predicate of its own
_SHORTEST_NEGATED = 5
_MOST_UNIONS, _MOST_CONTEXTS, _FEW_ERRORS = 12, 3, 3


class Options(NamedTuple):
    effort: float  # work
    patience: float  # work for recursion over lists, while no program explains much
    scale: float  # what the beam gets more, as it works on all the examples
    beam: int
    exact: bool
    counts_errors: bool  # whether the cost is the size plus the errors
    negates: bool  # whether invented predicates may be negated
    unites: bool  # whether to search with each union of two predicates


class ProgramSearch:
    """`bench.best` is whole at all times, so that a run that is stopped can still use it."""

    def __init__(
        self, bench: Bench, judge: Judge[Query, Draft], answers: Answers, options: Options
    ) -> None:
        self.bench, self.judge, self.answers, self.options = bench, judge, answers, options
        self.space, self.watch, self.forms = bench.space, answers.database.watch, answers.forms
        self.start = Start.of(self.space.problem, self.space.bias)
        self.extent = usual_extent(self.space.bias, self.start)
        if options.counts_errors:
            error = bench.penalties(clean=False).error if bench.criterion.open_world else 1.0
            bench.fix(Penalties(1.0, error))
        self.started = self.watch.work
        self.enumerates = len(self.start.variables) < kernels.MAX_VARS and self.extent.body > 0
        self.hunts: dict[bool, Hunt] = {}  # by whether they are clean
        self.clauses: list[Clause] = []  # from anywhere but a hunt
        self.narrow: Hunt | None = None
        self.recursion: Recursion | None = None
        self.recursions: list[Recursion] = []  # with that one last
        self.repeats = True  # whether a proof takes in literals that have one variable twice
        self.stop: Stop = "complete"

    def run(self) -> None:
        if self.space.bare_rule():
            self._take([Clause(self.start.head)])
        if self.enumerates:
            self._hunt(clean=not self.options.counts_errors).go_on(self._after(_FIRST_LOOK))
            self._start_recursion()
        cut_short = not self._is_settled() and self._beam(_FIRST_LOOK)
        self._go_on(self._after(_SECOND_LOOK))
        if self.stop == "budget" and self._plain:
            self._hunt_in(self._plain, self.extent, _PLAIN * self.options.effort)
        if cut_short and self.bench.errors(self.bench.best) > _FEW_ERRORS:
            self._beam(_BEAM)
        if self.enumerates:
            self._invent()
        self._go_on(max(self.started + self.options.effort, self._after(_SECOND_LOOK)))
        self._unite()
        if not (self.options.exact or self.bench.fixed):
            allow_one_exception(self.bench)
        tie_up(self.bench)

    def wind_up(self) -> None:
        """After a stop: make what can be made of the clauses so far."""
        for hunt in self.hunts.values():
            hunt.wind_up()

    def _after(self, share: float) -> float:
        return self.watch.work + share * self.options.effort

    def _hunt(self, clean: bool) -> Hunt:
        if clean not in self.hunts:
            self.hunts[clean] = self._new_hunt(self.answers, self.extent, clean)
            self.hunts[clean].consider([*self.clauses, *self._hunted()])
        return self.hunts[clean]

    def _new_hunt(
        self,
        answers: Answers,
        extent: Extent,
        clean: bool,
        exact: bool = False,
        repeats: bool | None = None,
    ) -> Hunt:
        """Lanes each take memory, and each overshoot a turn. Only a long search repays that."""
        is_long = self.options.exact or self.options.effort > _WORTH_LANES
        workers = self.space.scorer.workers if is_long else None
        return Hunt(self.bench, answers, self.start, extent, clean, exact, repeats, workers)

    def _hunted(self) -> list[Clause]:
        return [clause for hunt in self.hunts.values() for clause in hunt.known.values()]

    def _start_recursion(self) -> None:
        literals, mode = self.forms.vocabulary.literals, self.space.problem.mode
        modes = [
            x.mode
            for x in literals
            if x.recursive and x.mode.is_flat and x.mode.types == self.start.types
        ]
        if not modes or not mode.is_flat or self.space.earlier:
            return
        recursion = self.recursion = Recursion(
            self.bench, self.answers, self.start, self.extent, modes
        )
        if recursion.has_structure and self._plain:
            recursion = Recursion(self.bench, self._plain, self.start, self.extent, modes)
        recursion.go_on(self._after(_FIRST_LOOK))
        end = self._after(_RECURSION * recursion.has_structure)
        last = max(end, self.watch.work + self.options.patience * recursion.has_structure)
        while not (self.bench.fits or recursion.is_finished):
            if self.watch.work >= (last if self._explains_little(self.bench.best) else end):
                break
            recursion.go_on(self._after(_FIRST_LOOK))
        self.recursions = list(dict.fromkeys([recursion, self.recursion]))

    @cached_property
    def _plain(self) -> Answers | None:
        """Constants, thresholds and negation multiply the work, so it pays to try without them."""
        plain = [form for form in self.forms.forms if form.is_plain]
        return self._answers_for(plain) if 0 < len(plain) < len(self.forms.forms) else None

    def _answers_for(self, forms: list[Form]) -> Answers:
        own = self.forms
        return Answers(Forms(own.vocabulary, own.bias, self.start, own.tariff).add_all(forms))

    def _is_settled(self) -> bool:
        """Whether the enumerator has left nothing for a beam to find."""
        done = all(hunt.is_finished for hunt in self.hunts.values()) and not self.recursion
        return self.enumerates and done and self.bench.fits and self.forms.is_whole

    def _take(self, clauses: list[Clause]) -> None:
        self.clauses += clauses
        for clause in clauses:
            if not self.bench.is_recursive(clause):
                self.bench.offer(self.bench.run([clause]))
        for hunt in self.hunts.values():
            hunt.consider(clauses)

    def _beam(self, share: float) -> bool:
        """Returns whether it ran out of work."""
        effort = self.options.effort
        work = share * effort * self.options.scale if self.enumerates else np.inf
        recursion_work = _BEAM * effort if self.bench.criterion.open_world else work
        beam = BeamPass(self.bench, self.judge, self.options.beam, self._take)
        return beam.run(work, recursion_work)

    def _go_on(self, end: float) -> None:
        """Give each search its turn, until the effort is spent or a fit has stood long enough."""
        bench, effort, turn = self.bench, self.options.effort, _FIRST_LOOK
        while self.enumerates and (turns := list(self._turns())):
            stood = bench.found_at + max(_LAST_LOOK * effort, (bench.found_at - self.started) / 3)
            stood = end if self._may_memorise() else stood
            if self.watch.work >= (limit := min(end, stood) if bench.fits else end):
                self.stop = "complete" if bench.fits else "budget"
                return
            for go, weight in turns:
                go(min(self._after(turn * weight), limit))
            turn = min(1.5 * turn, _BEAM)
        self.stop = "complete"

    def _go_narrow(self, until: float) -> None:
        """Where large tables hold the hunt back, one that skips them gets to longer clauses."""
        hunt, extent = self._hunt(clean=True), self.extent._replace(rows=_FEW_ROWS)
        self.narrow = self.narrow or self._new_hunt(self.answers, extent, clean=True, repeats=False)
        self.narrow.consider(hunt.known.values())
        self.narrow.go_on(until)
        hunt.consider(self.narrow.known.values())

    def _may_memorise(self) -> bool:
        """Whether an exact fit is so long, for what it explains, that it needs more rivals."""
        best = self.bench.best
        is_flat = len(best.clauses) > 1 and not any(map(self.bench.is_recursive, best.clauses))
        return is_flat and best.price > self.bench.cost(self.bench.empty) / 2

    def _explains_little(self, program: Program) -> bool:
        return self.bench.cost(program) > _LITTLE * self.bench.cost(self.bench.empty)

    def _turns(self) -> Iterator[tuple[Callable[[float], None], float]]:
        """The searches that have more to do, each with its share of the work."""
        bench, short = self.bench, self.bench.short
        if not bench.fixed:
            # A program that only misses positives may just lack the clauses for them.
            seems_clean = (
                bench.fits or bench.criterion.open_world or short.wrong <= 2 + short.missed / 4
            )
            if not (hunt := self._hunt(clean=True)).is_finished:
                yield hunt.go_on, 1 if seems_clean else 0.1
            is_held_back = seems_clean and not bench.fits and hunt.has_skipped
            if is_held_back and not (self.narrow and self.narrow.is_finished):
                yield self._go_narrow, 4
        if not bench.fits or bench.fixed or self._may_memorise():
            hunt = self._hunt(clean=False)
            is_close = bench.fits or bench.errors(bench.short) <= _FEW_ERRORS
            if not hunt.is_finished:
                yield hunt.go_on, 0.3 if is_close else 1
        for number, recursion in enumerate(r for r in self.recursions if not r.is_finished):
            yield recursion.go_on, 1 if number else 4 if recursion.is_likely else 0.3

    def _invent(self) -> None:
        bench, work = self.bench, _INVENTION * self.options.effort
        if self.options.negates and (not bench.fits or bench.best.price > _SHORTEST_NEGATED):
            bare = [Clause(self.start.head)] * (not self.start.pending)
            for clause in bare + [*bench.short.clauses, *self.clauses][:_MOST_CONTEXTS]:
                found = with_exceptions(
                    bench, self.answers, self.start, self.extent, clause, work / 3
                )
                self._take([*found])
            self._hunt_with([*quantified(self.forms)], work)
        if self.options.unites and (not bench.fits or bench.best.price >= _SHORTEST_INVENTED):
            roomy = unfolded(self.extent, self.space.bias)
            if roomy != self.extent and not bench.fits:
                self._hunt_in(self.answers, roomy, _SECOND_LOOK * self.options.effort)
            for directions in islice(union_forms(self.forms), _MOST_UNIONS):
                self._hunt_with(directions, work)

    def _hunt_with(self, more: list[Form], work: float) -> None:
        """A short hunt in a wider language."""
        if more:
            self._hunt_in(self._answers_for([*more, *self.forms.forms]), self.extent, work)

    def _hunt_in(self, answers: Answers, extent: Extent, work: float) -> None:
        bench = self.bench
        clean = not bench.fixed and (bench.fits or not bench.short.wrong or not bench.short.missed)
        hunt = self._new_hunt(answers, extent, clean)
        hunt.go_on(self.watch.work + work)
        self._take([*hunt.known.values()])

    def _unite(self) -> None:
        """Programs that are over the limit on clauses may come within it, too."""
        tried: Program | None = None
        while tried is not self.bench.best:
            tried = self.bench.best
            for clauses in self.bench.inventor.unions(tried.clauses):
                self.bench.offer(self.bench.run(clauses))

    def prove(self) -> str | None:
        """Fix the cost, and search on until no program within the bias can have a lower one.

        Returns what stands in the way of that, if anything does.
        """
        bench = self.bench
        clean = bench.fits and not bench.fixed
        bench.fix(bench.penalties(clean, is_final=True))
        if not self.enumerates:
            return "the head has too many variables, or the body no room"
        known = self._hunted()
        extent = self.extent._replace(rows=ANY_ROWS)
        if self.options.unites and self._is_short():
            # A shorter program with invented predicates would unfold to one within these limits.
            extent = unfolded(extent, self.space.bias)
        # Popper has no literal with one variable twice, so under its bias those get just one try.
        for repeats in (True, False):
            self.repeats = repeats
            hunt = self._new_hunt(self.answers, extent, clean, exact=True, repeats=repeats)
            self.hunts = {clean: hunt}
            hunt.consider([*bench.best.clauses, *known])
            if self.space.bias.equate or not hunt.language.forms[:, kernels.REPEATS].any():
                break
            hunt.go_on(self._after(_REPEATS))
            if hunt.is_finished:
                break
        if self.recursion:
            self.recursion.prove()
        hunt.prove()
        tie_up(bench)
        return self._obstacle(hunt)

    def _is_short(self) -> bool:
        return self.bench.cost(self.bench.best) <= _SHORTEST_INVENTED

    def _obstacle(self, hunt: Hunt) -> str | None:
        recursion, inventor = self.recursion, self.bench.inventor
        if not self.forms.is_whole:
            return "some modes have more constants or variables than can be listed"
        if self.space.recurses and not recursion:
            return "recursion through such modes is not enumerated"
        if not hunt.is_lossless or hunt.has_skipped or (recursion and not recursion.is_whole):
            return "some clauses or their bindings were too many to hold"
        invents = self.options.unites or inventor.folded(self.bench.best.written).invented
        if invents and (self.options.negates or not self._is_short()):
            return "invented predicates are not enumerated, and -s invent=false leaves them out"
        return None
