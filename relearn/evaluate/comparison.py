"""The held-out results of several learners, and whether they differ by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from relearn.engine.jit import Floats
from relearn.errors import aligned, count, printable
from relearn.metrics.chance import paired_p_value
from relearn.metrics.curves import Curves
from relearn.metrics.outcomes import Outcomes, alike, pooled
from relearn.metrics.scores import LOWER_IS_BETTER, Intervals, NumberScores, Scores

SIGNIFICANT = 0.05


@dataclass(frozen=True)
class Result:
    """`scores` are of all the held-out predictions together. The last four figures are means."""

    learner: str
    parts: Sequence[Outcomes] = field(repr=False)
    costs: str | None
    repeats: int
    in_groups: bool
    rules: float
    literals: float
    trained_on: float
    seconds: float

    @cached_property
    def outcomes(self) -> Outcomes:
        return pooled(self.parts)

    @cached_property
    def scores(self) -> Scores | NumberScores:
        return self.outcomes.scores(self.costs)

    @property
    def measure(self) -> str:
        """What learners are compared by: the cost, the accuracy or the RMSE."""
        return next(iter(self.scores.headline()))

    @property
    def value(self) -> float:
        return self.scores.headline()[self.measure] or 0.0

    @property
    def merit(self) -> float:
        return -self.value if self.measure in LOWER_IS_BETTER else self.value

    @cached_property
    def losses(self) -> list[Floats]:
        """Of each example in each fold."""
        return [part.losses(self.costs) for part in alike(self.parts)]

    def _means(self, by_fold: Sequence[Floats]) -> Floats:
        pairs = zip(by_fold, self.parts, strict=True)
        return np.array([np.average(each, weights=part.weights) for each, part in pairs])

    @property
    def by_fold(self) -> list[float]:
        means = self._means(self.losses)
        return {"accuracy": 1 - means, "rmse": np.sqrt(abs(means))}.get(
            self.measure, means
        ).tolist()

    @property
    def error(self) -> float | None:
        """The standard error over the folds of one repeat."""
        folds = len(self.parts) / self.repeats
        return float(np.std(self.by_fold, ddof=1) / folds**0.5) if len(self.parts) > 1 else None

    def curves(self, label: object = None) -> Curves:
        return self.outcomes.curves(label)

    def intervals(self, seed: int = 0) -> Intervals:
        """The examples of a group are alike, so then whole folds are drawn, if there are any."""
        sizes = [len(part.actual) for part in self.parts]
        blocks = sizes if self.in_groups and len(sizes) > self.repeats else None
        return self.outcomes.intervals(self.costs, seed, self.repeats, blocks)

    def p_value(self, other: "Result") -> float | None:
        """That the two are as good as each other. With one fold, its examples are compared."""
        differences = [own - theirs for own, theirs in zip(self.losses, other.losses, strict=True)]
        if len(differences) == 1:
            return paired_p_value(differences[0] * self.parts[0].amounts)
        tested = np.mean([len(each) for each in differences])
        return paired_p_value(self._means(differences), tested / self.trained_on)

    def as_dict(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("learner", "rules", "literals", "seconds")}
        return own | {"folds": self.by_fold} | self.scores.as_dict()


@dataclass
class Comparison:
    results: list[Result]
    notes: list[str]
    warnings: list[str]
    with_intervals: bool = False

    @property
    def best(self) -> Result:
        return max(self.results, key=lambda result: result.merit)

    def as_dict(self) -> dict[str, Any]:
        results = [
            result.as_dict()
            | {"p_value": None if result is self.best else result.p_value(self.best)}
            | ({"intervals": result.intervals()} if self.with_intervals else {})
            for result in self.results
        ]
        notes = [*self.notes, *self.verdicts()]
        return {
            "results": results,
            "best": self.best.learner,
            "notes": notes,
            "warnings": self.warnings,
        }

    def verdicts(self) -> list[str]:
        best, lines = self.best, []
        for other in (result for result in self.results if result is not best):
            if (p := other.p_value(best)) is not None:
                shown = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
                verdict = (
                    "by more than chance"
                    if p < SIGNIFICANT
                    else "by no more than chance could give"
                )
                lines.append(
                    f"{other.learner} trails {best.learner} {verdict} ({shown})."
                    if other.value != best.value
                    else f"{other.learner} ties with {best.learner}."
                )
        return lines + [f"{r.learner} is {r.scores.doubt}." for r in self.results if r.scores.doubt]

    def rows(self) -> list[list[str]]:
        first, *others = self.results[0].scores.headline()
        rows = [["learner", first, "±", *others, "rules", "fit, s"]]
        for result in self.results:
            form = ".4f" if isinstance(result.scores, Scores) else ".4g"
            figures = [*result.scores.headline().values()]
            shown = (
                "-" if x is None else f"{x:{form}}"
                for x in (figures[0], result.error, *figures[1:])
            )
            rows.append(
                [printable(result.learner), *shown, f"{result.rules:,.1f}", f"{result.seconds:.3f}"]
            )
        return rows

    def summary(self) -> str:
        first = self.results[0]
        text = count(len(first.outcomes.actual), "held-out prediction")
        text += f" from {count(len(first.parts), 'fold')}"
        return text + ("; ± is the standard error over the folds." if len(first.parts) > 1 else ".")

    def __str__(self) -> str:
        lines = [*aligned(self.rows()), "", self.summary(), *self.notes, *self.verdicts()]
        for result in self.results if self.with_intervals else ():
            spans = (
                f"{name} {low:.4g} to {high:.4g}"
                for name, (low, high) in result.intervals().items()
            )
            lines.append(f"95% intervals of {result.learner}: {'; '.join(spans)}.")
        return "\n".join(map(printable, lines))
