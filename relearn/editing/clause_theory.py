"""Clauses on the examples of a knowledge base."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.editing.clause_refinements import Refiner
from relearn.editing.theory import Refinement, Theory
from relearn.engine.coverage import Proofs, prove
from relearn.engine.jit import Mask
from relearn.engine.procedures import is_provided
from relearn.errors import RelearnError, did_you_mean
from relearn.formats.theory_file import refuse_cut
from relearn.learners.clause_run import Language
from relearn.learners.results import Predictions, database_for
from relearn.logic.clauses import Clause, to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import arguments, is_callable, is_ground, predicate_of
from relearn.logic.writer import write
from relearn.models.clauses import ClauseModel, Counts, Rule, needed


class ClauseTheory(Theory):
    """The target's clauses come first among the `rules`, and then those that they may call."""

    rules: tuple[Clause, ...]

    def __init__(self, model: ClauseModel, task: Task, language: Language) -> None:
        self.rules, self.task, self._first = (*model.clauses, *model.invented), task, model
        self.examples = task.examples(model.target)
        self.database, self._missing = database_for(self.rules, task, model.target, model.max_steps)
        self.refiner = Refiner(task, self.examples, self.database, language)
        self._alone: dict[object, Proofs] = {}

    def with_rules(self, rules: Sequence[Clause]) -> Self:
        other = copy.copy(self)
        vars(other).pop("proofs", None)
        other.rules = tuple(sorted(rules, key=lambda rule: rule.predicate != self._first.target))
        other._check()
        return other

    def _check(self) -> None:
        defined = {*self.database.program.definitions, *(rule.predicate for rule in self.rules)}
        goals = (goal for rule in self.rules for goal in rule.body)
        for goal in filter(is_callable, self.database.dependencies.leaves(*goals)):
            if (
                (predicate := predicate_of(goal)) not in defined
                and not is_provided(predicate)
                and goal != "!"
            ):
                hint = did_you_mean(str(predicate), map(str, defined))
                raise RelearnError(f"{predicate} would not be defined", hint=hint)

    @property
    def _parts(self) -> tuple[list[Clause], list[Clause]]:
        own = [rule for rule in self.rules if rule.predicate == self._first.target]
        return own, list(self.rules[len(own) :])

    @cached_property
    def proofs(self) -> Proofs:
        """A clause that calls only the background is run once, whatever theory it is in."""
        (own, invented), columns = self._parts, self.examples.columns
        goals = (goal for rule in own for goal in rule.body)
        if (
            own
            and not invented
            and self._first.target not in self.database.dependencies.reached_by(*goals)
        ):
            for rule in own:
                if rule.key not in self._alone:
                    self._alone[rule.key] = prove(self.database, [rule], columns)
            if not any(self._alone[rule.key].errors for rule in own):
                by_clause = np.array([self._alone[rule.key].covered for rule in own])
                return Proofs(np.logical_or.reduce(by_clause), {}, by_clause)
        return prove(self.database, own, columns, invented)

    @property
    def warnings(self) -> list[str]:  # type: ignore[override]
        found = Predictions.of(self.model, self.examples, self.database.symbols, self.proofs)
        return [*self._missing, *found.warnings]

    @property
    def model(self) -> ClauseModel:
        (own, invented), first = self._parts, self._first
        assumed = {rule.clause.key: rule.covers.assumed for rule in first.rules}
        rules = tuple(
            Rule(clause, Counts.of(covers, self.examples.positive, assumed.get(clause.key, 0)))
            for clause, covers in zip(own, self.proofs.by_clause, strict=True)
        )
        rest = Counts.of(~self.proofs.covered, self.examples.positive, first.uncovered.assumed)
        return replace(first, rules=rules, uncovered=rest, invented=tuple(invented))

    @property
    def applies(self) -> Mask:
        found = self.proofs.by_clause
        return (
            np.pad(found, ((0, len(self.rules) - len(found)), (0, 0))) if self._parts[1] else found
        )

    @property
    def classes(self) -> list[str]:
        return ["false", "true"]

    @property
    def actual(self) -> Mask:
        return self.examples.positive

    @property
    def predicted(self) -> Mask:
        return self.proofs.covered

    def wanted(self, number: int) -> Mask:
        """A constant in the head narrows the positives to those of one class."""
        rule = self.rules[number]
        wanted = self.examples.positive & (rule.predicate == self._first.target)
        last = arguments(rule.head)[-1:]
        if wanted.any() and last and is_ground(last[0]):
            wanted &= self.examples.columns[-1] == self.database.symbols.intern(last[0])
        return wanted

    def text(self, rule: Clause) -> str:
        return str(rule).replace("\n   ", "")

    def parse(self, text: str) -> Clause:
        clause, target = to_clause(read_term(text, "clause", self.task.reader)), self._first.target
        own = clause.predicate
        if own != target and (
            own in self.task.program.definitions or own.name == target.name or is_provided(own)
        ):
            hint = f"A clause is for {target}, or for a new predicate that such clauses call."
            raise RelearnError(f"a clause for {own} cannot be part of the model", hint=hint)
        refuse_cut(clause, target)
        return clause

    def refinements(self, number: int) -> list[Refinement]:
        own, invented = self._parts
        if number >= len(own):
            raise RelearnError(f"only clauses of {self._first.target} can be refined")
        others = np.delete(self.proofs.by_clause, number, axis=0).any(axis=0)
        # Positives that other rules cover are no loss.
        counted = self.applies[number] & ~(others & self.examples.positive)
        return self.refiner.best(own, invented, number, counted, self.text)

    def names(self, examples: np.ndarray) -> list[str]:
        return [*map(write, self.examples.take(examples).terms(self.database.symbols))]

    def rest_of(self, task: Task | TableTask) -> Task:
        """The negatives stay, since no other rule should cover them."""
        assert isinstance(task, Task)
        left = ~(self.proofs.covered & self.examples.positive)
        if not (left & self.examples.positive).any():
            raise RelearnError("the kept rules cover every positive, so there is nothing to learn")
        program = task.program
        for helper in self.model.invented:  # so that no new predicate takes its name
            program = program.redefined(helper.predicate, [])
        ignored = task.ignored | {helper.predicate for helper in self.model.invented}
        return replace(task, program=program, ignored=ignored).with_examples(
            self.examples.take(left)
        )

    def after(self, kept: Self) -> Self:
        own, helpers = kept._parts
        rules = {rule.key: rule for rule in (*own, *needed(own, helpers), *self.rules)}
        return self.with_rules([*rules.values()])
