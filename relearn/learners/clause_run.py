"""What a run of a clause learner does around its search: set up, stop in order, and report."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relearn.control import Stopped
from relearn.data.bias import ALEPH_SETTINGS, ONLY_FOR_PROGOL, AlephSetting, Bias, Extras
from relearn.data.inference import Inference
from relearn.data.modes import CONSTANT, Mode
from relearn.data.problems import EXPLANATIONS, Problem, Problems
from relearn.data.task import Task
from relearn.engine.coverage import prove
from relearn.engine.database import Database
from relearn.engine.jit import Mask
from relearn.errors import RelearnError, count
from relearn.learners.estimator import Estimator
from relearn.learners.results import Evaluation, Predictions, listed
from relearn.learners.run import Run
from relearn.logic.clauses import Clause
from relearn.models.clauses import ClauseModel, Counts, Rule, needed
from relearn.search.clause_space import ClauseSpace
from relearn.search.covering import Covering
from relearn.search.criteria import Criterion
from relearn.search.drafts import Draft
from relearn.search.layout import Layout
from relearn.search.offers import Offers
from relearn.search.presentation import in_reading_order
from relearn.search.probes import Query
from relearn.search.scoring import Scorer
from relearn.search.theories import Judge
from relearn.search.vocabulary import Vocabulary

GRACE_SECONDS = 0.3  # for checking the clause that was being grown when the run stopped


class Language(NamedTuple):
    """The settings that bear on what a clause may say. Not every learner has them all."""

    constants: bool | None
    thresholds: bool | None
    negation: bool | None
    closed_world: bool
    max_steps: int
    recursion: bool | None = False
    max_body: int | None = None
    max_vars: int | None = None
    max_clauses: int | None = None

    @classmethod
    def of(cls, learner: Estimator) -> "Language":
        return cls(**{n: v for n, v in learner.checked_params().items() if n in cls._fields})

    def bias(self, inference: Inference) -> Bias:
        """The task's, as far as the settings leave it unchanged."""
        bias = inference.bias(Extras(*(getattr(self, name) for name in Extras._fields)))
        limits = {name: getattr(self, name) for name in ("max_body", "max_vars", "max_clauses")}
        limits = {name: limit for name, limit in limits.items() if limit is not None}
        return replace(bias, limits=replace(bias.limits, **limits))


class ClauseRun:
    idle_settings: tuple[str, ...] = ONLY_FOR_PROGOL  # of Aleph's
    named_limits = ("max_body", "max_vars", "max_clauses")

    def __init__(self, learner: Estimator, task: Task, run: Run) -> None:
        self.settings = settings = Language.of(learner)
        self.task = task
        self.run = run
        self.watch = run.watch
        self.examples = task.examples()
        if not self.examples.positive.any():
            raise RelearnError(f"there are no positive examples of {self.examples.predicate}")
        self.database = Database(task.background(task.target), settings.max_steps, run.watch)
        self.inference = Inference(task, self.examples, self.database)
        self.scorers: list[Scorer] = []
        self.random = run.random
        self.learned: dict[Clause, int] = {}  # with the assumed negatives that each covers
        self.invented: list[Clause] = []
        self.assumed_uncovered = 0
        self.dropped = 0
        self._layouts: dict[Mode, tuple[Layout, Offers]] = {}
        for name in self.idle_settings:
            if getattr(task.declarations.limits, ALEPH_SETTINGS[name].field) is not None:
                self.inference.warnings.append(
                    f"Aleph's setting {name} has an effect only on progol."
                )

    @cached_property
    def bias(self) -> Bias:
        return self.settings.bias(self.inference)

    def forget_background(self) -> None:
        """For a run that was stopped before it had worked out its bias."""
        self.inference = Inference(self.task, self.examples, Database(self.database.program))
        self.inference.predicates, self.inference.given = [], []

    def labelled(self) -> Problems:
        problems = Problems(self.inference, self.bias, self.settings.closed_world, self.random)
        self._note_examples(problems)
        return problems

    def problems(self, lookahead: int) -> Iterator[tuple[ClauseSpace, Judge[Query, Draft]]]:
        problems = self.labelled()
        for problem in problems:
            earlier = [] if CONSTANT in problem.mode.roles else list(self.learned)
            if earlier:
                problem.statistics[
                    0, prove(self.database, earlier, problem.columns, self.invented).covered
                ] = 0
            if problem.statistics[0].any():
                yield self.space_for(problem, lookahead, earlier)

    def space_for(
        self, problem: Problem, lookahead: int, earlier: Sequence[Clause]
    ) -> tuple[ClauseSpace, Judge[Query, Draft]]:
        if problem.mode not in self._layouts:
            layout = Layout(Vocabulary(self.database, self.bias, problem), self.bias, problem.mode)
            self._layouts[problem.mode] = layout, Offers(layout)
            self.scorers.append(Scorer(self.database, self.run.workers))
        layout, offers = self._layouts[problem.mode]
        space = ClauseSpace(
            layout, problem, self.scorers[-1], offers, lookahead, self.random, earlier
        )
        return space, Judge(space, self._criterion(problem, layout), problem.statistics)

    def _criterion(self, problem: Problem, layout: Layout) -> Criterion:
        limits = self.bias.limits
        positives, negatives = problem.statistics.sum(axis=1).tolist()
        return Criterion(
            positives,
            negatives,
            layout.vocabulary.condition_bits,
            problem.open_world,
            np.inf if limits.max_negatives is None else limits.max_negatives,
            limits.min_positives or 0,
            limits.min_precision or 0,
        )

    def report(self, rules: Sequence[Draft]) -> None:
        self.report_clauses([rule.clause for rule in rules])

    def report_clauses(self, clauses: Sequence[Clause]) -> None:
        self.run.progress(f"{count(len(self.learned) + len(clauses), 'rule')}: {clauses[-1]}")

    @contextmanager
    def keeping(self, space: ClauseSpace, covering: Covering[Query, Draft]) -> Iterator[None]:
        """Take the covering's theory, however its run ends."""
        try:
            yield
        except Stopped as stopped:
            self.watch.restart(np.inf if stopped.reason == "budget" else GRACE_SECONDS)
            with suppress(Stopped):
                covering.wind_up()
            self.watch.restart()
            covering.theory = covering.judge.cut_to(covering.theory, covering.max_rules)
            raise
        finally:
            rules, vocabulary = covering.theory.rules, space.layout.vocabulary
            clauses = [in_reading_order(rule.clause, rule.inputs, vocabulary) for rule in rules]
            self.keep(space, clauses, covering.theory.covers)

    def keep(self, space: ClauseSpace, clauses: Sequence[Clause], covers: Mask) -> None:
        """Take the clauses for one head, with the problem's examples that each covers."""
        assumed = space.problem.statistics[1] * space.problem.assumed
        for clause, own in zip(clauses, covers, strict=True):
            self.learned[clause] = round(assumed @ own) * (not space.problem.open_world)
        self.assumed_uncovered += min(round(assumed @ ~covers.any(axis=0)), 10**15)
        self.dropped += space.runner.failures

    def result(self, wider: str) -> ClauseModel:
        """Every figure comes from running the finished program by itself."""
        self.watch.restart()
        examples, clauses = self.examples, list(self.learned)
        proofs = prove(self.database, clauses, examples.columns, self.invented)
        if clauses and len(clauses) > (limit := self.bias.limits.max_clauses or len(clauses)):
            # Each class was held to the limit by itself; keep the rules that do most.
            losses = proofs.by_clause @ np.where(examples.positive, -1, 1)
            clauses = [clauses[n] for n in sorted(np.argsort(losses, kind="stable")[:limit])]
            proofs = prove(self.database, clauses, examples.columns, self.invented)

        rules = tuple(
            Rule(clause, Counts.of(covers, examples.positive, self.learned[clause]))
            for clause, covers in zip(clauses, proofs.by_clause, strict=True)
        )
        uncovered = Counts.of(~proofs.covered, examples.positive, self.assumed_uncovered)
        model = ClauseModel(
            examples.predicate,
            rules,
            uncovered,
            self.settings.max_steps,
            needed(clauses, self.invented),
        )
        train = Evaluation(Predictions.of(model, examples, self.database.symbols, proofs))
        self.run.warnings += [*self.inference.warnings, *train.warnings]
        self.run.notes += self._advice(train, wider)
        self.run.evaluate = lambda: train
        return model

    def _note_examples(self, problems: Problems) -> None:
        target, warnings = self.examples.predicate, self.inference.warnings
        if problems.assumption in EXPLANATIONS:
            self.run.notes.append(EXPLANATIONS[problems.assumption])
        if problems.repeats and not self.task.counts_repeats:
            warnings.append(f"{count(problems.repeats, 'repeated example')} got no extra weight.")
        if problems.contradictions.size:
            both = listed(problems.contradictions, self.database.symbols)
            warnings.append(f"Listed as both positive and negative, and treated as noise: {both}.")
        own = self.task.program.definitions.get(target)
        if own and (own.rules or (own.parts and target in self.task.labelled)):
            warnings.append(
                f"The background's own clauses for {target} are hidden from the learner."
            )

    def _advice(self, train: Evaluation, wider: str) -> Iterator[str]:
        if dropped := self.dropped + sum(len(scorer.ill_typed) for scorer in self.scorers):
            cause = f" ({self.database.last_error.message})" if self.database.last_error else ""
            candidates = count(dropped, "candidate")
            yield f"Dropped {candidates} that raised an error or did not end{cause}."
        if self.watch.stop == "complete" and (train.scores.fn or train.scores.fp):
            for name in self.named_limits:
                setting = ALEPH_SETTINGS.get(name, AlephSetting(name))
                if (limit := getattr(self.bias.limits, setting.field)) is not None:
                    limit += setting.excess
                    yield f"Rules were held to {name}={limit}; -s {name}=N changes that."
            given = self.settings._asdict()
            unused = [n for n in ("constants", "thresholds", "negation") if given[n] is None]
            if unused and not self.bias.inferred:
                extras = " ".join(f"-s {name}=true" for name in unused)
                yield f"To go beyond the given bias, try {extras}."
            yield f"To search further, try {wider}."
