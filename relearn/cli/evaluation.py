"""The commands that judge learners and choose among them."""

from typing import Any

import click

from relearn import api
from relearn.cli import console, options, shared
from relearn.errors import SettingError
from relearn.learners import FOR_NUMBERS, learner_class

_plot = click.option("--plot", "picture", metavar="FILE", help="Draw it, as .png or .svg.")


def _show(result: Any, picture: str | None, as_json: bool) -> None:
    console.warn(result.warnings)
    shared.show(result, as_json)
    if picture:
        api.plot(result).save(picture)


@click.command()
@options.sources
@options.reading
@options.learners
@options.settings
@options.resampling(10)
@options.deciding
@click.option("--intervals", is_flag=True, help="Add 95% intervals, by the bootstrap.")
@_plot
@options.running
@options.as_json
def cv(
    sources: tuple[str, ...],
    names: tuple[str, ...],
    assignments: tuple[str, ...],
    intervals: bool,
    picture: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Compare learners by cross-validation."""
    plan = options.plan(given)
    learners, task = shared.learners(names, assignments, sources, given)
    options.check_picture(picture, task.files)
    with console.progress("Validating") as progress:
        plan["seed"] = learners[0].seed
        comparison = api.cv(learners, task, jobs=learners[0].jobs, progress=progress, **plan)
    comparison.with_intervals = intervals
    _show(comparison, picture, as_json)


@click.command("learning-curve")
@options.sources
@options.reading
@options.learners
@options.settings
@click.option(
    "--sizes", metavar="SHARE,...", help="Of the training examples.  [default: 1/16 to 1]"
)
@options.resampling(5)
@options.deciding
@_plot
@options.running
@options.as_json
def learning_curve(
    sources: tuple[str, ...],
    names: tuple[str, ...],
    assignments: tuple[str, ...],
    sizes: str | None,
    picture: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Show what more examples would bring."""
    plan = options.plan(given)
    plan["sizes"] = [click.FLOAT(part) for part in sizes.split(",")] if sizes else None
    learners, task = shared.learners(names, assignments, sources, given)
    options.check_picture(picture, task.files)
    with console.progress("Validating") as progress:
        curves = api.learning_curve(
            learners, task, jobs=learners[0].jobs, progress=progress, **plan
        )
    _show(curves, picture, as_json)


@click.command()
@options.sources
@options.reading
@options.learner
@click.option(
    "-s",
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE,...",
    help="A setting, with values to try such as 2,4,8 or 1..10. Repeatable.",
)
@click.option("--by", metavar="MEASURE", help="A key of `test --json`; or aic, bic or mdl.")
@click.option("--trials", default=60, show_default=True, help="Most combinations to try.")
@click.option("--inner-folds", default=5, show_default=True, help="That each is judged by.")
@options.resampling(5)
@options.deciding
@options.output("Save the model with the best settings.", "MODEL")
@options.running
@options.as_json
def tune(
    sources: tuple[str, ...],
    name: str | None,
    assignments: tuple[str, ...],
    by: str | None,
    trials: int,
    inner_folds: int,
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Choose settings, and estimate how well the choice will do."""
    plan, choices = options.plan(given), [*map(_spread, assignments)]
    [learner], task = shared.learners(
        [name] if name else [], [own[0] for own in choices], sources, given
    )
    options.check_output(output, task.files)
    grid: dict[str, list[Any]] = {}
    for text in (text for own in choices if len(own) > 1 for text in own):
        [(setting, value)] = options.parse_settings([type(learner)], [text])[0].items()
        grid.setdefault(setting, []).append(value)
    with console.progress("Searching") as progress:
        tuning = api.tune(
            learner,
            grid,
            task,
            by=by,
            trials=trials,
            inner_folds=inner_folds,
            progress=progress,
            **plan,
        )
    console.warn(
        tuning.estimate.warnings if tuning.estimate else ["Interrupted, so there is no estimate."]
    )
    shared.show(tuning, as_json)
    if output:
        tuning.learner.save(output)


def _spread(assignment: str) -> list[str]:
    """`depth=1..3,8` is four assignments."""
    name, equals, text = assignment.partition("=")
    if name.strip() in ("costs", "links", "key", "members", "weights", "combiner") or not equals:
        return [assignment]
    values: list[str] = []
    for part in text.split(","):
        low, dots, high = part.strip().partition("..")
        if dots and not (
            low.isdecimal() and high.isdecimal() and 0 <= int(high) - int(low) < 10_000
        ):
            raise SettingError(f"{part} is not a range", hint="Write whole numbers, as in 1..10.")
        values += map(str, range(int(low), int(high) + 1)) if dots else [part]
    return [f"{name}={value}" for value in values]


@click.command()
@options.sources
@options.reading
@options.settings
@options.resampling(5)
@options.deciding
@_plot
@click.option("-j", "--jobs", type=int, help="Threads.  [default: every core]")
@click.option("--seed", type=int, help="Seeds all sampling.  [default: 0]")
@click.option(
    "--time-limit",
    "seconds",
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="For all the learners together.",
)
@options.cluster
@options.as_json
def compare(
    sources: tuple[str, ...],
    assignments: tuple[str, ...],
    picture: str | None,
    seconds: float,
    as_json: bool,
    **given: Any,
) -> None:
    """Try the learners that suit a task, and show accuracy against size."""
    from relearn.learners.settings import settings_of

    plan, (choices, common) = options.plan(given), options.divided(given)
    [settings] = options.parse_settings([kind := learner_class(FOR_NUMBERS)], assignments)
    if own := [name for name in settings if settings_of(kind)[name].group == "own"]:
        raise SettingError(
            f"not every learner has {own[0]}", hint="Use `relearn cv` or `relearn tune`."
        )
    task = shared.load(sources, **choices)
    options.check_picture(picture, task.files)
    with console.progress("Validating") as progress:
        contest = api.compare(
            task, time_limit=seconds, settings=settings | common, progress=progress, **plan
        )
    _show(contest, picture, as_json)


COMMANDS = cv, tune, compare, learning_curve
