"""The commands. Each imports what it needs when it runs."""

import json
import sys
import time
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from relearn import api
from relearn.cli import console, options, reports
from relearn.errors import ReadErrors, RelearnError, SettingError
from relearn.learners import CLASSES, DEFAULT, learner_class

if TYPE_CHECKING:
    from relearn.data.task import Task


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RelearnError as failure:
            for error in failure.errors if isinstance(failure, ReadErrors) else [failure]:
                console.say(f"Error: {error}")
            ctx.exit(2 if isinstance(failure, SettingError) else 1)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except MemoryError:
            raise click.ClickException("the run needs more memory than there is") from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="relearn-ilp")
def main() -> None:
    """Learn readable rules from related data.

    A SOURCE is a Prolog file, or an Aleph or Popper task folder. Try: relearn learn kb/trains.pl
    """


def _load(sources: tuple[str, ...], **choices: Any) -> "Task":
    click.get_current_context().with_resource(console.announcing_compilation())
    task = api.load(*sources, **choices)
    console.say(str(task))
    console.warn(task.warnings)
    return task


def _print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


@main.command()
@options.sources
@options.target
@click.option(
    "-l",
    "--learner",
    "name",
    default=DEFAULT,
    show_default=True,
    metavar="NAME",
    help="The method.",
)
@options.settings
@click.option("-o", "--output", metavar="MODEL", help="Save the model to this file.")
@options.ignore
@click.option("--seed", type=int, help="Seeds any sampling.  [default: 0]")
@click.option("-j", "--jobs", type=int, help="Threads.  [default: every core]")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Then keep the best so far.")
@options.as_json
def learn(
    sources: tuple[str, ...],
    target: str | None,
    name: str,
    assignments: tuple[str, ...],
    output: str | None,
    ignore: tuple[str, ...],
    as_json: bool,
    **run_options: Any,
) -> None:
    """Learn rules from examples and background knowledge."""
    given = {option: value for option, value in run_options.items() if value is not None}
    learner = api.learner(name, **options.parse_settings(name, assignments) | given)
    started = time.perf_counter()
    task = _load(sources, target=target, ignore=ignore)
    loading = time.perf_counter() - started
    options.check_output(output, task.files)
    with console.progress("Searching") as progress:
        learner.fit(task, progress)
    console.warn(learner.run_.warnings)
    try:
        if output:
            learner.save(output)
    finally:  # rules that could not be saved are at least shown
        if as_json:
            _print_json(reports.learned_as_dict(learner, task, loading))
        else:
            click.echo(reports.learned_as_text(learner))


@main.command()
@options.model
@options.sources
@options.as_json
def test(model_path: str, sources: tuple[str, ...], as_json: bool) -> None:
    """Score a model on labelled examples."""
    evaluation = api.load_model(model_path).test(_load(sources))
    console.warn(evaluation.predictions.warnings)
    if as_json:
        _print_json(evaluation.as_dict())
    else:
        click.echo(str(evaluation))


@main.command()
@options.model
@options.sources
@click.option("-o", "--output", metavar="FILE", help="Write to this file.")
@options.as_json
def predict(model_path: str, sources: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """Write a model's predictions as CSV.

    The questions are the plain facts of the target or, if there are none, the examples.
    """
    import csv

    from relearn.formats.output import replacing, spreadsheet_safe

    learner, task = api.load_model(model_path), _load(sources)
    options.check_output(output, [model_path, *task.files])
    predictions = learner.predictions(task)
    console.warn(predictions.warnings)
    header, *rows = predictions.table()
    with replacing(output) if output else nullcontext(sys.stdout) as file:
        if as_json:
            json.dump({"predictions": [dict(zip(header, row, strict=True)) for row in rows]}, file)
            file.write("\n")
        else:
            safe = ([spreadsheet_safe(cell) for cell in row] for row in [header, *rows])
            csv.writer(file, lineterminator="\n").writerows(safe)


@main.command()
@options.model
@click.option(
    "--as", "form", type=click.Choice(["text", "prolog", "json"]), default="text", help="The form."
)
@options.as_json
def show(model_path: str, form: str, as_json: bool) -> None:
    """Print a model."""
    click.echo(api.load_model(model_path).export("json" if as_json else form))


@main.command()
@options.sources
@click.option("-g", "--goal", required=True, help="A Prolog goal, such as 'parent(X, Y)'.")
@click.option("--count", "counting", is_flag=True, help="Print only the number of answers.")
@click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    default=api.QUERY_STEPS,
    show_default=True,
    help="Steps that the solver may take.",
)
@options.as_json
def query(
    sources: tuple[str, ...], goal: str, counting: bool, max_steps: int, as_json: bool
) -> None:
    """Print the distinct answers to a goal."""
    answers = api.query(_load(sources), goal, max_steps)
    if counting:
        click.echo(json.dumps({"count": answers.count()}) if as_json else answers.count())
    elif as_json:
        found = list(answers.texts())
        _print_json({"count": len(found), "answers": found})
    else:
        line = None
        for answer in answers.texts():
            line = ", ".join(f"{name} = {value}" for name, value in answer.items()) or "true"
            sys.stdout.write(line + "\n")
        if line is None:
            click.echo("false")


@main.command()
@options.sources
@options.target
@options.settings
@options.ignore
@options.as_json
def describe(
    sources: tuple[str, ...],
    target: str | None,
    assignments: tuple[str, ...],
    ignore: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print what was read, and the bias as editable text."""
    settings = options.parse_settings(DEFAULT, assignments)
    description = api.describe(_load(sources, target=target, ignore=ignore), **settings)
    console.warn(description.warnings)
    if as_json:
        _print_json(description.as_dict())
    else:
        click.echo(str(description))


@main.command()
@click.argument("name", required=False)
@options.as_json
def learners(name: str | None, as_json: bool) -> None:
    """List each learner's settings, defaults and meaning."""
    classes = [learner_class(each) for each in ([name] if name else CLASSES)]
    if as_json:
        _print_json(reports.learners_as_dict(classes))
    else:
        click.echo(reports.learners_as_text(classes))
