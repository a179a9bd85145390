"""Chooses settings. The whole choice is made again inside each outer fold, to judge it fairly."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import inf, prod
from typing import Any, NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.errors import RelearnError, SettingError, aligned, count, printable
from relearn.evaluate.comparison import Comparison
from relearn.evaluate.criteria import CRITERIA, criteria
from relearn.evaluate.validation import AnyTask, Fold, Plan, Validation, fitted_fold, fitted_whole
from relearn.learners.base import Learner
from relearn.learners.run import Progress
from relearn.learners.settings import Setting, settings_of
from relearn.metrics.scores import LOWER_IS_BETTER

MEASURES = (
    "accuracy",
    "balanced_accuracy",
    "auc",
    "pr_auc",
    "log_loss",
    "cost",
    "rmse",
    "mae",
    *CRITERIA,
)
_ROWS_SHOWN = 10


class Trial(NamedTuple):
    settings: dict[str, Any]
    value: float
    literals: float


@dataclass
class Tuning:
    """`learner` has the best settings, and is fitted on all the examples."""

    learner: Learner
    measure: str
    trials: list[Trial]  # the best first
    estimate: Comparison | None
    chosen: list[dict[str, Any]]  # in each outer fold

    def as_dict(self) -> dict[str, Any]:
        """The keys of `test` are those of the outer folds."""
        trials = [
            {"settings": t.settings, "value": t.value if abs(t.value) < inf else None}
            for t in self.trials
        ]
        own = {
            "best": self.trials[0].settings,
            "by": self.measure,
            "trials": trials,
            "chosen": self.chosen,
        }
        return (self.estimate.results[0].as_dict() if self.estimate else {}) | own

    def _spelt(self, settings: Mapping[str, Any]) -> dict[str, str]:
        def known(path: str) -> Setting:
            *owners, name = path.split("__")
            return settings_of(reduce(getattr, owners, self.learner))[name]

        return {path: known(path).spell(value) for path, value in settings.items()}

    def __str__(self) -> str:
        rows = [[*self.trials[0].settings, self.measure, "literals"]]
        rows += [
            [*self._spelt(t.settings).values(), f"{t.value:.5g}", f"{t.literals:,.0f}"]
            for t in self.trials[:_ROWS_SHOWN]
        ]
        lines = aligned(rows)
        if len(self.trials) > _ROWS_SHOWN:
            lines.append(f"and {len(self.trials) - _ROWS_SHOWN} more")
        best = " ".join(
            f"-s {name}={value}" for name, value in self._spelt(self.trials[0].settings).items()
        )
        lines += ["", f"The best of {count(len(self.trials), 'trial')} is {best}."]
        if self.estimate:
            same = Counter(map(str, self.chosen))[str(self.trials[0].settings)]
            again = f"Made afresh for each fold, it chose that in {same} of {len(self.chosen)}."
            lines += [
                *[again] * (len(self.chosen) > 1),
                "The best of many figures flatters itself. On new examples, expect this:",
                "",
                *str(self.estimate).split("\n"),
            ]
        return "\n".join(map(printable, lines))


def candidates(grid: Mapping[str, Sequence[Any]], most: int, seed: int) -> list[dict[str, Any]]:
    """Every combination, or a random `most` of them."""
    sizes = [len(values) for values in grid.values()]
    if not 0 < (total := prod(sizes)) < 2**62 or not grid or most < 1:
        raise SettingError(
            "there are no settings to choose among", hint="Write -s max_depth=2,4,8."
        )
    numbers = (
        range(total)
        if total <= most
        else np.sort(np.random.default_rng(seed).choice(total, most, False))
    )
    places = (np.unravel_index(number, sizes) for number in numbers)
    return [{name: grid[name][n] for name, n in zip(grid, each, strict=True)} for each in places]


def _changed(learner: Learner, settings: Mapping[str, Any]) -> Learner:
    """A copy. A learner within it is copied too, since `base__max_depth` would change that."""
    own = {name: value for name, value in settings.items() if "__" not in name}
    made = replace(learner).set_params(**own)
    inner = {n: v for n, v in made.get_params(deep=False).items() if isinstance(v, Learner)}
    made.set_params(**{name: _changed(each, {}) for name, each in inner.items()})
    return made.set_params(**{path: settings[path] for path in settings.keys() - own})


def tune(
    learner: Learner,
    options: Sequence[dict[str, Any]],
    task: AnyTask,
    measure: str | None,
    plan: Plan,
    inner_folds: int,
    progress: Progress,
) -> Tuning:
    """Ctrl-C keeps the best settings so far."""
    if measure is not None and measure not in MEASURES:
        raise SettingError(
            f"cannot choose by {measure}", hint=f"Choose from {', '.join(MEASURES)}."
        )
    learners = [_changed(learner, settings) for settings in options]
    outer = Validation(learners, task, plan, learner.jobs, progress)
    inner = Plan(inner_folds, plan.shuffle, plan.group, plan.by_time, seed=plan.seed)

    def ranked(part: AnyTask, jobs: int | None, watch: Watch) -> list[Trial]:
        nonlocal measure  # if none is given, the first result says which suits the task
        validation, trials = Validation(learners, part, inner, jobs), list[Trial]()
        validation.watch = watch
        value: float | None
        for settings, each in zip(options, learners, strict=True):
            outer.progress(f"trial {len(trials) + 1} of {len(options)}")
            if measure in CRITERIA:
                fitted = fitted_whole(replace(each, jobs=jobs), part, plan, watch)
                value, size = criteria(fitted, part)[measure], float(fitted.model.size.literals)
            elif result := validation.result(each):
                measure = measure or result.measure
                if measure not in (figures := result.scores.as_dict() | result.scores.headline()):
                    raise SettingError(f"this task has no {measure} to choose by")
                value, size = figures[measure], result.literals
            if watch.is_interrupted:
                break
            trials.append(Trial(settings, value if value is not None else np.nan, size))
        sign = 1 if measure in (*LOWER_IS_BETTER, *CRITERIA) else -1
        return sorted(trials, key=lambda t: (np.nan_to_num(sign * t.value, nan=inf), t.literals))

    def fold(train: AnyTask, test: AnyTask) -> tuple[dict[str, Any], Fold] | None:
        if not (trials := ranked(train, 1, outer.watch)):
            return None
        chosen = replace(_changed(learner, trials[0].settings), jobs=1)
        return trials[0].settings, fitted_fold(chosen, train, test, outer.watch, plan)

    with outer.watch.catching_interrupts():
        trials = ranked(outer.task, learner.jobs, outer.watch)
        done = [*filter(None, outer.each_fold(learner, fold))]
    if not trials:
        raise RelearnError("interrupted before any trial had finished")
    result = outer.pooled(learner.name, [each for _, each in done])
    best = fitted_whole(_changed(learner, trials[0].settings), task, plan)
    estimate = outer.comparison([result]) if result else None
    return Tuning(best, str(measure), trials, estimate, [settings for settings, _ in done])
