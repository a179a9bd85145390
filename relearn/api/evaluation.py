"""Judging models, choosing among them, and deciding by them.

Where a function takes a `plan`, that is any of `folds` (a number, "loo" or "given"), `holdout`,
`repeats`, `shuffle`, `group`, `by_time` and `seed`. `cv` and `learning_curve` take a `cluster` too.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from relearn.api.learning import default_learner, learner, theory
from relearn.errors import DataError, RelearnError, SettingError
from relearn.learners import FOR_NUMBERS
from relearn.learners.run import Progress, silence

if TYPE_CHECKING:
    from relearn.evaluate.campaigns import Campaign, Schedule
    from relearn.evaluate.comparison import Comparison
    from relearn.evaluate.contest import Contest
    from relearn.evaluate.learning_curves import LearningCurves
    from relearn.evaluate.plots import Chart
    from relearn.evaluate.report import Report
    from relearn.evaluate.tuning import Tuning
    from relearn.evaluate.validation import Validation
    from relearn.learners.base import Learner
    from relearn.metrics.curves import Curves
    from relearn.metrics.profits import Terms
    from relearn.metrics.scores import Scores


_FEWER_FOLDS: dict[str, Any] = {"folds": 5}  # where each takes many fits


def _made(given: "str | Learner") -> "Learner":
    return learner(given) if isinstance(given, str) else given


def _validation(
    learners: Any, X: Any, y: Any, jobs: int | None, progress: Progress, plan: Any
) -> "Validation":
    from relearn.evaluate.validation import Plan, Validation

    is_one = isinstance(learners, str) or not isinstance(learners, Iterable)
    if not (made := [*map(_made, [learners] if is_one else learners)]):
        raise SettingError("there is no learner to cross-validate")
    if (cluster := plan.pop("cluster", None)) is not None:
        made = [replace(each, cluster=cluster) for each in made]
    deciding = max(made, key=lambda each: each.aim != "auto")
    task = replace(deciding, background=None).as_task(X, y, None, deciding.aim)
    return Validation(made, task, Plan.of(plan), jobs, progress)


def cv(
    learners: "str | Learner | Iterable[str | Learner]",
    X: Any,
    y: Any = None,
    *,
    jobs: int | None = None,
    progress: Progress = silence,
    **plan: Any,
) -> "Comparison":
    """Cross-validate learners, or their names, on the same stratified folds."""
    return _validation(learners, X, y, jobs, progress, plan).compare()


def learning_curve(
    learners: "str | Learner | Iterable[str | Learner]",
    X: Any,
    y: Any = None,
    *,
    sizes: Sequence[float] | None = None,
    jobs: int | None = None,
    progress: Progress = silence,
    **plan: Any,
) -> "LearningCurves":
    """`sizes` are shares of each fold's training examples."""
    from relearn.evaluate.learning_curves import SHARES, learning_curves

    validation = _validation(learners, X, y, jobs, progress, _FEWER_FOLDS | plan)
    return learning_curves(validation, SHARES if sizes is None else [*sizes])


def tune(
    base: "str | Learner",
    grid: Mapping[str, Iterable[Any]],
    X: Any,
    y: Any = None,
    *,
    by: str | None = None,
    trials: int = 60,
    inner_folds: int = 5,
    jobs: int | None = None,
    progress: Progress = silence,
    **plan: Any,
) -> "Tuning":
    """Choose among the values in `grid`, `by` a key of the scores, or by aic, bic or mdl."""
    from relearn.evaluate import tuning
    from relearn.evaluate.validation import Plan

    made, outer = _made(base), Plan.of(_FEWER_FOLDS | plan)
    made = replace(made, jobs=jobs or made.jobs)
    values = {
        name: [*own] if isinstance(own, Iterable) and not isinstance(own, str) else [own]
        for name, own in grid.items()
    }
    options = tuning.candidates(values, trials, outer.seed)
    task = replace(made, background=None).as_task(X, y, None, made.aim)
    return tuning.tune(made, options, task, by, outer, inner_folds, progress)


def compare(
    X: Any,
    y: Any = None,
    *,
    time_limit: float = 60,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    progress: Progress = silence,
    **plan: Any,
) -> "Contest":
    """Cross-validate each learner that suits the task. `settings` are for all of them."""
    from relearn.evaluate.contest import contest
    from relearn.evaluate.validation import Plan

    settings = {**(settings or {}), **({"jobs": jobs} if jobs else {})}
    first = learner(FOR_NUMBERS, **settings)
    task = replace(first, background=None).as_task(X, y, None, first.aim)
    is_number = default_learner(task, first.aim) == FOR_NUMBERS
    return contest(task, is_number, settings, Plan.of(_FEWER_FOLDS | plan), time_limit, progress)


def criteria(fitted: "Learner", X: Any, y: Any = None) -> dict[str, float]:
    """`aic`, `bic`, `mdl`, `log_likelihood` and `parameters`, on the training examples."""
    from relearn.evaluate import criteria

    return criteria.criteria(fitted, fitted.labelled_task(X, y))


def scores(
    actual: Any,
    predicted: Any,
    probabilities: Any = None,
    *,
    sample_weight: Any = None,
    classes: Any = None,
    costs: Any = None,
) -> "Scores":
    """Of labels from anywhere. `probabilities` has a column for each of `classes`, which by default
    are those that occur, sorted; or of two, only the second's."""
    from relearn.learners.settings import as_text
    from relearn.metrics.outcomes import scores_of_labels

    return scores_of_labels(
        actual,
        predicted,
        probabilities,
        sample_weight,
        classes,
        None if costs is None else as_text(costs),
    )


def curves(
    first: Any, second: Any, y: Any = None, *, label: object = None, sample_weight: Any = None
) -> "Curves":
    """Of a fitted learner on X and y, for the class `label`; or of labels, by their scores."""
    from relearn.metrics.curves import Curves

    if hasattr(first, "labelled_task"):
        return first.test(second, y).outcomes.curves(label, sample_weight)
    return Curves.of(first, second, sample_weight)


def plot(what: Any, kinds: str | Sequence[str] = (), terms: "Terms | None" = None) -> "Chart":
    """Of curves, or several by name; or of what `cv`, `compare` or `learning_curve` gave."""
    from relearn.evaluate import plots
    from relearn.evaluate.comparison import Comparison
    from relearn.evaluate.contest import Contest
    from relearn.evaluate.learning_curves import LearningCurves
    from relearn.metrics.curves import KINDS

    if isinstance(what, Contest | LearningCurves):
        return plots.of_contest(what) if isinstance(what, Contest) else plots.of_learning(what)
    if isinstance(what, Comparison):
        what = {result.learner: result.curves() for result in what.results}
    named = what if isinstance(what, Mapping) else {"the model": what}
    if not all(own.is_defined for own in named.values()):
        raise DataError("only one class occurs, so there are no curves")
    wanted = [kinds] if isinstance(kinds, str) else kinds or KINDS[: None if terms else -1]
    return plots.of_curves(named, wanted, terms)


def campaign(
    fitted: "Learner",
    X: Any,
    y: Any = None,
    *,
    terms: "Terms",
    rfm: Sequence[str] = (),
    label: object = None,
) -> "Campaign":
    """Whom to contact. `rfm` names the columns of recency, frequency and value, as a baseline."""
    from relearn.evaluate import campaigns

    return campaigns.campaign(
        fitted,
        fitted.labelled_task(X, y) if y is not None else fitted.as_task(X),
        terms,
        rfm,
        label,
    )


def campaigns(named: "Mapping[str, tuple[Learner, Terms]]", X: Any, cap: int = 1) -> "Schedule":
    """Share the customers among campaigns, each with its model. None gets more than `cap`."""
    from relearn.evaluate.campaigns import schedule

    return schedule({**named}, X, cap)


def report(fitted: "Learner", X: Any, y: Any = None) -> "Report":
    """On labelled examples. `save` writes it as one HTML file."""
    from relearn.evaluate.report import Report

    task, rules = fitted.labelled_task(X, y), None
    with suppress(RelearnError):  # it has no rules, or `Report` will raise the same
        rules = theory(fitted, task)
    return Report(fitted, task, rules)
