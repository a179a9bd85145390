"""Tries the learners that suit a task, to show what a readable model costs in accuracy."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import ceil
from typing import Any

from relearn.control import Workers
from relearn.data.task import Task
from relearn.engine.jit import on_compile
from relearn.errors import SettingError, aligned, printable, some_of
from relearn.evaluate.comparison import SIGNIFICANT, Comparison, Result
from relearn.evaluate.validation import AnyTask, Plan, Validation
from relearn.learners import learner_class
from relearn.learners.base import Learner
from relearn.learners.run import Progress

# The likeliest to matter come first, in case time runs out.
_ENTRANTS: tuple[tuple[str, dict[str, Any]], ...] = (
    ("mdl", {}),
    ("rules", {}),
    ("boost", {}),
    ("tree", {}),
    ("tree", {"max_depth": 1}),
    ("tree", {"max_depth": 3}),
    ("rules", {"max_clauses": 3}),
    ("foil", {}),
    ("logistic", {}),
    ("perceptron", {}),
    ("bayes", {}),
    ("forest", {}),
    ("mlp", {}),
    ("knn", {}),
    ("adaboost", {}),
)
_READ_AS_RULES = "mdl", "foil", "rules", "tree"
_READABLE = 60  # literals, which fit on a screen


@dataclass
class Contest(Comparison):
    """Its results run from the smallest model to the largest."""

    @property
    def front(self) -> list[Result]:
        """Those that are better than every smaller one."""
        return [
            r
            for n, r in enumerate(self.results)
            if all(r.merit > s.merit for s in self.results[:n])
        ]

    @property
    def readable(self) -> Result | None:
        fits = (
            r
            for r in self.results
            if r.learner.split()[0] in _READ_AS_RULES and r.literals <= _READABLE
        )
        return max(fits, key=lambda result: result.merit, default=None)

    def verdicts(self) -> list[str]:
        best, readable = self.best, self.readable
        lines = [f"Even the best is {best.scores.doubt}."] * bool(best.scores.doubt)
        if readable is None or readable is best:
            return lines + [f"The best, {best.learner}, is short enough to read."] * bool(readable)
        gap, p = abs(best.value - readable.value), readable.p_value(best)
        amount = (
            f"{100 * gap:.1f} points of accuracy"
            if best.measure == "accuracy"
            else f"{gap:.3g} in {best.measure}"
        )
        chance = ""
        if p is not None:
            chance = ", which is more than chance" if p < SIGNIFICANT else ", which could be chance"
        return [
            *lines,
            f"The best short model, {readable.learner}, gives up {amount} "
            f"to {best.learner}{chance}.",
        ]

    def as_dict(self) -> dict[str, Any]:
        readable = self.readable and self.readable.learner
        return super().as_dict() | {"front": [r.learner for r in self.front], "readable": readable}

    def __str__(self) -> str:
        header, *rows = self.rows()
        table = [[*header[:-1], "literals", header[-1], ""]]
        for result, row in zip(self.results, rows, strict=True):
            is_front = any(result is each for each in self.front)
            table.append([*row[:-1], f"{result.literals:,.0f}", row[-1], "*" * is_front])
        legend = "* is better than every smaller model."
        return "\n".join(
            map(
                printable,
                [*aligned(table), "", self.summary(), legend, *self.notes, *self.verdicts()],
            )
        )


def _entrants(
    task: AnyTask, is_number: bool, common: Mapping[str, Any]
) -> Iterator[tuple[str, Learner]]:
    for name, settings in _ENTRANTS:
        kind = learner_class(name)
        suits = kind.regresses if is_number else name != "perceptron"
        if suits and (isinstance(task, Task) or not kind.searches_clauses):
            title = " ".join([name, *(f"{key}={value}" for key, value in settings.items())])
            yield title, kind().set_params(**common | settings)  # type: ignore[operator]


def contest(
    task: AnyTask,
    is_number: bool,
    common: Mapping[str, Any],
    plan: Plan,
    seconds: float,
    progress: Progress,
) -> Contest:
    """A learner may take up to three shares of the time that is left."""
    if not seconds > 0:
        raise SettingError("the time limit is a number of seconds above 0")
    deadline, entrants = time.monotonic() + seconds, dict(_entrants(task, is_number, common))
    validation = Validation([*entrants.values()], task, plan, common.get("jobs"), progress)
    results = list[Result]()
    turns = ceil(len(validation.parts) / Workers(validation.jobs).jobs)

    def extend(compiling: float) -> None:
        nonlocal deadline
        deadline += compiling

    with validation.watch.catching_interrupts(), on_compile(lambda: None, extend):
        for done, (title, learner) in enumerate(entrants.items()):
            if (left := deadline - time.monotonic()) <= 0 and results:
                validation.notes.append(f"There was no time for {some_of([*entrants][done:], 20)}.")
                break
            share = max(left, 0.01) * min(0.8, 3 / (len(entrants) - done + 2))
            if (
                result := validation.result(replace(learner, time_limit=share / turns), title)
            ) is None:
                break
            results.append(result)
    found = validation.comparison(sorted(results, key=lambda result: result.literals))
    return Contest(found.results, found.notes, found.warnings)
