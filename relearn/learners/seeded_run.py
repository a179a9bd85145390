"""A run of `progol`: settle Aleph's settings, and cover the positives of each head."""

from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from relearn.data.bias import ALEPH_SETTINGS, Bias, Limits, with_setting
from relearn.data.task import Task
from relearn.learners.clause_run import ClauseRun
from relearn.learners.run import Run
from relearn.models.clauses import ClauseModel
from relearn.search.clause_space import ClauseSpace
from relearn.search.cover import cover
from relearn.search.criteria import Criterion
from relearn.search.programs.answers import Answers
from relearn.search.programs.bench import Bench
from relearn.search.programs.bottoms import MOST_LITERALS, Saturation
from relearn.search.programs.forms import Forms, Start
from relearn.search.programs.invention import Inventor
from relearn.search.programs.prices import Tariff
from relearn.search.programs.seeding import Seeding, Theory
from relearn.search.runner import TRIAL

if TYPE_CHECKING:
    from relearn.learners.progol import Progol

_DEFAULTS = Limits(
    max_body=3, max_depth=2, max_negatives=0, max_nodes=5000, evalfn="coverage", sample_size=100
)
_FEW_POSITIVES = 5


class SeededRun(ClauseRun):
    idle_settings = ()
    named_limits = ("clauselength", "max_vars", "max_clauses")

    def __init__(self, learner: "Progol", task: Task, run: Run) -> None:
        super().__init__(learner, task, run)
        self.learner = learner
        self._prepared: dict[object, tuple[Answers, Saturation]] = {}

    @cached_property
    def given(self) -> Bias:
        """The learner's settings go before the task's."""
        bias = self.settings.bias(self.inference)
        for name, value in self.learner.checked_params().items():
            if name in ALEPH_SETTINGS and value is not None:
                bias = replace(bias, limits=with_setting(bias.limits, name, value))
        return bias

    @cached_property
    def bias(self) -> Bias:
        given = {name: x for name, x in asdict(self.given.limits).items() if x is not None}
        # With every constant and threshold to choose from, any one example can be picked out.
        if self.given.inferred and self.examples.positive.sum() > _FEW_POSITIVES:
            given.setdefault("min_positives", 2)
        return replace(self.given, limits=replace(_DEFAULTS, **given))

    def learn(self) -> ClauseModel:
        self.watch.budget = self.learner.budget * 1e9
        with self.watch.stoppable():
            for space, judge in self.problems(lookahead=0):
                self._cover(space, judge.criterion)
        self.dropped += sum(saturation.dropped for _, saturation in self._prepared.values())
        if any(saturation.is_cut for _, saturation in self._prepared.values()):
            self.run.warnings.append(
                f"Some bottom clauses were cut at {MOST_LITERALS:,} literals. "
                "A lower i, or a recall in the modes, keeps them whole."
            )
        return self.result("a greater i, nodes or noise, as in -s i=3")

    def _cover(self, space: ClauseSpace, criterion: Criterion) -> None:
        tariff, target = Tariff(space.problem.head, False), self.examples.predicate
        inventor = Inventor(self.database, target, set(), False, self.bias.limits)
        bench = Bench(space, criterion, tariff, inventor, lambda _: None)
        if space.problem.mode not in self._prepared:
            self._prepared[space.problem.mode] = self._prepare(space, tariff)
        limits = self._limits(criterion.open_world, bool(space.problem.assumed.any()))
        seeding = Seeding(bench, *self._prepared[space.problem.mode], limits)
        theory = Theory((), bench.empty.covers)
        try:
            for theory, _ in cover(theory, seeding.with_next_clause, lambda _: 0.0, np.inf):  # noqa: B020
                self.report_clauses(theory.clauses)
        finally:
            self.keep(space, *theory)
            self.dropped += seeding.dropped

    def _prepare(self, space: ClauseSpace, tariff: Tariff) -> tuple[Answers, Saturation]:
        database = self.database
        if space.recurses:  # during the search, a recursive call holds if it is a positive example
            positives = self.examples.columns.compress(self.examples.positive, axis=1)
            database = database.redefined(self.examples.predicate, [positives], TRIAL)
        start = Start.of(space.problem, self.bias)
        forms = Forms(space.layout.vocabulary, self.bias, start, tariff, database)
        return Answers(forms), Saturation(forms, self.bias.limits.max_depth or 0)

    def _limits(self, is_sampled: bool, is_assumed: bool) -> Limits:
        """Which score is used depends on the examples. Warn of what that leaves with no effect."""
        limits, given = self.bias.limits, self.given.limits
        used = (
            "posonly" if is_sampled else "coverage" if limits.evalfn == "posonly" else limits.evalfn
        )
        idle = ["evalfn"] * (used != limits.evalfn) + ["m"] * (used != "mestimate")
        idle += ["noise", "minacc"] if is_sampled else ["gsamplesize"]
        reason = (
            "positives alone" if is_sampled else "assumed negatives" if is_assumed else "negatives"
        )
        for name in idle:
            warning = f"{name} has no effect: clauses are scored by {used}, on {reason}."
            if (
                getattr(given, ALEPH_SETTINGS[name].field) is not None
                and warning not in self.run.warnings
            ):
                self.run.warnings.append(warning)
        return replace(limits, evalfn=used)
