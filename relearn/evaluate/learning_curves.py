"""How a learner does on held-out examples as it is given more to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from relearn.data.splits import some_of_each
from relearn.errors import SettingError, aligned, printable
from relearn.evaluate.comparison import Result
from relearn.evaluate.validation import AnyTask, Fold, Validation, fitted_fold
from relearn.learners.base import Learner

SHARES = 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1.0


@dataclass
class LearningCurves:
    """For each learner, a result for each size. Every size is tested on the same examples."""

    results: dict[str, list[Result]]
    notes: list[str]
    warnings: list[str]

    def as_dict(self) -> dict[str, Any]:
        points = [
            r.as_dict() | {"trained_on": r.trained_on} for own in self.results.values() for r in own
        ]
        return {"results": points, "notes": self.notes, "warnings": self.warnings}

    def __str__(self) -> str:
        first, *_ = self.results.values()
        rows = [["examples", *(text for name in self.results for text in (name, "±"))]]
        for results in zip(*self.results.values(), strict=False):
            figures = (
                "-" if x is None else f"{x:.4g}" for r in results for x in (r.value, r.error)
            )
            rows.append([f"{results[0].trained_on:,.0f}", *figures])
        summary = f"The {first[0].measure} on held-out examples, by the number learned from."
        return "\n".join(map(printable, [*aligned(rows), "", summary, *self.notes]))


def learning_curves(validation: Validation, shares: Sequence[float]) -> LearningCurves:
    if not shares or not all(0 < share <= 1 for share in shares):
        raise SettingError("the sizes are shares of the training examples, above 0 and up to 1")

    def fold(learner: Learner, share: float, train: AnyTask, test: AnyTask) -> Fold:
        some = some_of_each(train, share, np.random.default_rng(validation.plan.seed))
        return fitted_fold(learner, some, test, validation.watch, validation.plan)

    results = dict[str, list[Result]]()
    with validation.watch.catching_interrupts():
        for learner in validation.learners:
            name = repr(learner) if learner.name in results else learner.name
            for share in sorted(shares) if not validation.watch.is_interrupted else ():
                validation.progress(f"{name} on {share:.0%}")
                done = validation.each_fold(learner, partial(fold, replace(learner, jobs=1), share))
                if (result := validation.pooled(name, done)) is None:
                    break
                results.setdefault(name, []).append(result)
    validation.comparison([own[0] for own in results.values()])
    return LearningCurves(results, validation.notes, validation.warnings)
