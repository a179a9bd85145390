"""A run of `mdl`: one search for each head, and what there is to say of the result."""

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from relearn.control import Stopped
from relearn.data.modes import Mode
from relearn.data.task import Task
from relearn.errors import count
from relearn.learners.clause_run import GRACE_SECONDS, ClauseRun
from relearn.learners.run import Run
from relearn.logic.clauses import Clause
from relearn.models.clauses import ClauseModel
from relearn.search.clause_space import ClauseSpace
from relearn.search.drafts import Draft
from relearn.search.probes import Query
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench, Program
from relearn.search.programs.enumeration import FORBIDDEN
from relearn.search.programs.forms import Forms, Start, spelled_out
from relearn.search.programs.functions import with_other_outputs
from relearn.search.programs.invention import Inventor
from relearn.search.programs.prices import Tariff
from relearn.search.programs.search import Options, ProgramSearch
from relearn.search.theories import Judge

if TYPE_CHECKING:
    from relearn.learners.mdl import Mdl

_LOOKAHEAD, _MOST_RETRIES, _DOUBTFUL_EFFORT = 2, 3, 0.7
_PATIENCE = 3  # budgets
_CONSTANTS, _CUTS, _ALL = 48, 7, 1024  # for each mode, and for each type; and for a proof
_USUAL_EXAMPLES, _MOST_BUDGETS = 20_000, 15  # more examples get more work, up to so many budgets


class ProgramRun(ClauseRun):
    def __init__(self, learner: "Mdl", task: Task, run: Run) -> None:
        super().__init__(learner, task, run)
        self.learner = learner
        self.claims: dict[str, str] = {}  # what has been proved for each head
        self.obstacle: str | None = None  # to a proof
        self.ran_out = False
        self._answers: dict[Mode, Answers] = {}

    def learn(self) -> ClauseModel:
        watch, learner = self.watch, self.learner
        # Each search keeps to its own share. This is for what goes on between their looks at it.
        watch.budget = np.inf if learner.exact else 2 * _MOST_BUDGETS * learner.budget * 1e9
        with watch.stoppable():
            for space, judge in self.problems(_LOOKAHEAD):
                self._search(space, judge)
            if self.ran_out:
                watch.stop = "budget"
            elif learner.exact:
                self._conclude()
        return self.result("-s max_vars=8 -s budget=1")

    def _conclude(self) -> None:
        """Each head is searched by itself, which is exact only for classes that share no limit."""
        most, notes, obstacle = self.bias.limits.max_clauses, self.run.notes, self.obstacle
        if len(self.bias.heads) > 1 or (
            most is not None and len(self.learned) + len(self.invented) > most
        ):
            obstacle = "the rules for each head were sought apart"
        if obstacle:
            notes.append(f"The program is the best that was met, but not proved best: {obstacle}.")
        elif claims := set(self.claims.values()):
            self.watch.stop = "proved"
            if len(claims) == 1:
                notes.append(f"Proved best {claims.pop()}")
            else:
                notes += [f"For {head}: proved best {claim}" for head, claim in self.claims.items()]

    def _new_search(
        self,
        space: ClauseSpace,
        judge: Judge[Query, Draft],
        effort: float = 1.0,
        patience: float = np.inf,
    ) -> ProgramSearch:
        learner, bias, problem = self.learner, self.bias, space.problem
        counts_errors, declared = learner.cost != "adaptive", self.task.declarations.invention
        invents = learner.invent
        if invents is None:
            invents = declared or bias.inferred
        asks_negation = bool(learner.negation) and learner.invent is None
        tariff = Tariff(problem.head, not counts_errors)
        if problem.mode not in self._answers:
            vocabulary, start = space.layout.vocabulary, Start.of(problem, bias)
            sizes = (_ALL, _ALL) if learner.exact else (_CONSTANTS, _CUTS)
            forms = Forms(vocabulary, bias, start, tariff).add_all(
                spelled_out(vocabulary, bias, start, *sizes)
            )
            forms.is_whole &= not vocabulary.is_abridged
            self._answers[problem.mode] = Answers(forms)
        taken = {clause.predicate.name for clause in self.invented}
        inventor = Inventor(self.database, self.examples.predicate, taken, invents, bias.limits)
        bench = Bench(space, judge.criterion, tariff, inventor, self._report)
        size = np.clip(self.examples.size / _USUAL_EXAMPLES, 1, _MOST_BUDGETS)
        share = max(judge.criterion.positives / self.examples.positive.sum(), 0.02) ** 0.5
        work = learner.budget * 1e9 * min(share, 1.0) * effort
        options = Options(
            work,
            min(patience, _PATIENCE * work),
            float(size),
            learner.beam,
            learner.exact,
            counts_errors,
            negates=(invents or asks_negation) and any(mode.negated for mode in bias.body),
            unites=invents and (declared or learner.invent is True),
        )
        return ProgramSearch(bench, judge, self._answers[problem.mode], options)

    def _search(self, space: ClauseSpace, judge: Judge[Query, Draft]) -> None:
        learner, search = self.learner, self._new_search(space, judge)
        try:
            search.run()
            # With negatives given, a proof or a fixed cost is about those alone.
            if space.problem.assumed.any() or not (learner.exact or search.bench.fixed):
                for _ in range(_MOST_RETRIES):
                    if not (stricter := self._with_fewer_outputs(search)):
                        break
                    search = stricter
            if learner.exact:
                self.obstacle = search.prove() or self.obstacle
                self.claims[str(Clause(space.problem.head))[:-1]] = self._claim(search)
            self.ran_out |= search.stop == "budget" and not learner.exact
        except Stopped:
            self.watch.restart(GRACE_SECONDS)
            with suppress(Stopped):
                search.wind_up()
            raise
        finally:
            best = search.bench.best
            written = search.bench.inventor.folded(best.written)
            self.keep(search.space, written.clauses, best.covers)
            self.invented += written.invented
            self.dropped += sum(
                int(hunt.enumeration.state[kernels.DROPPED]) for hunt in search.hunts.values()
            )

    def _with_fewer_outputs(self, search: ProgramSearch) -> ProgramSearch | None:
        """Each input that is rid of other outputs is worth a literal."""
        bench, space = search.bench, search.space
        if not bench.fits or space.earlier:
            return None
        found = with_other_outputs(
            self.database, space.problem, space.bias, bench.best.written, self.random
        )
        if not found:
            return None
        # Given negatives leave it open whether the target is a function, so those get a short try.
        effort = 1.0 if space.problem.assumed.any() else _DOUBTFUL_EFFORT
        patience = 2 * (bench.found_at - search.started)
        rival = self._new_search(*self.space_for(found[0], _LOOKAHEAD, ()), effort, patience)
        rival.run()
        allowed = bench.best.price + min(found[1], bench.best.price)
        return rival if rival.bench.fits and rival.bench.best.price <= allowed else None

    def _report(self, program: Program) -> None:
        clauses = count(len(self.learned) + len(program.clauses), "rule")
        self.run.progress(f"{clauses}, missing {count(round(program.missed), 'positive')}")

    def _claim(self, search: ProgramSearch) -> str:
        assert search.bench.fixed
        (miss, error), extent = search.bench.fixed, search.extent
        size = (
            "size"
            if self.learner.cost != "adaptive" or search.forms.has_even_prices
            else "size with surcharges"
        )
        if error == FORBIDDEN:
            cost = f"{size}, with no errors allowed"
        elif search.bench.criterion.open_world:
            cost = f"{size} + {error:.3g} for each other tuple covered, and "
            cost += (
                "no positive missed"
                if miss == FORBIDDEN
                else f"{miss:.3g} for each positive missed"
            )
        else:
            cost = f"{size} + errors" if miss == 1 else f"{size} + {miss:g} * errors"
        limits = [
            f"max_body={min(extent.body, 20)}",
            f"max_vars={min(extent.variables, kernels.MAX_VARS)}",
        ]
        if (most := self.bias.limits.max_clauses) is not None:
            limits.append(f"max_clauses={most}")
        if error != FORBIDDEN:
            limits.append("clauses that each pay for themselves")
        if not search.repeats:
            limits.append("no variable twice in a literal")
        if search.recursion:
            two = search.recursion.proves_pairs
            limits.append(
                "two recursive clauses of one call each"
                if two
                else "one recursive clause with one call"
            )
        if (search.bench.inventor.shares or search.options.negates) and not search.options.unites:
            limits.append("no invented predicates")
        bias = "the inferred bias" if self.bias.inferred else "the given bias"
        return f"for the cost {cost}, within {bias} and {', '.join(limits)}."
