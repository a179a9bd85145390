"""The commands. Each imports what it needs when it runs."""

import json
import sys
import time
from importlib import import_module
from typing import Any, TextIO

import click

from relearn import api
from relearn.cli import completion, console, options, predicting, reports, shared
from relearn.errors import RelearnError, SettingError, count
from relearn.learners import (
    EVERY,
    FOR_RELATIONS,
    learner_class,
)

_ELSEWHERE = {
    "evaluation": ("cv", "tune", "compare", "learning-curve"),
    "decisions": ("report", "curves", "decide", "campaign", "campaigns"),
    "spam": ("spam",),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.commands, *(name for names in _ELSEWHERE.values() for name in names)]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        for module, names in _ELSEWHERE.items():
            if name in names:
                own: list[click.Command] = import_module(f"relearn.cli.{module}").COMMANDS
                return next(command for command in own if command.name == name)
        return super().get_command(ctx, name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RelearnError as failure:
            console.report(failure)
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
    """Learn readable rules and accurate models from tables and related data.

    A SOURCE is a table (CSV, Excel, Parquet, ARFF, C4.5), a folder of linked tables, a
    database file or URL, a Prolog file, a graph, a file of sequences, mail, or an Aleph,
    Popper or BoostSRL task folder.
    Try: relearn learn kb/trains.pl
    """


@main.command()
@options.sources
@options.reading
@options.learner
@options.settings
@options.deciding
@options.output("Save the model to this file.", "MODEL")
@options.running
@options.as_json
def learn(
    sources: tuple[str, ...],
    name: str | None,
    assignments: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Learn a model from examples and any background knowledge."""
    started = time.perf_counter()
    [learner], task = shared.learners([name] if name else [], assignments, sources, given)
    loading = time.perf_counter() - started
    options.check_output(output, task.files)
    with console.progress("Learning") as progress:
        learner.fit(task, progress=progress)
    console.warn(learner.run_.warnings)
    try:
        if output:
            learner.save(output)
    finally:  # a model that could not be saved is at least shown
        if as_json:
            shared.print_json(reports.learned_as_dict(learner, task, loading))
        else:
            click.echo(reports.learned_as_text(learner))


@main.command()
@options.model
@options.sources
@options.costs
@options.weight
@click.option("--intervals", is_flag=True, help="Add 95% intervals, by the bootstrap.")
@options.as_json
def test(
    model_path: str,
    sources: tuple[str, ...],
    costs: tuple[str, ...],
    weight: str | None,
    intervals: bool,
    as_json: bool,
) -> None:
    """Score a model on labelled examples. Here costs only price its errors."""
    learner = api.load_model(model_path)
    found = learner.test(
        shared.load(sources, for_model=learner, weight=weight), costs=costs or None
    )
    console.warn(found.warnings)
    spans = found.outcomes.intervals(getattr(found, "costs", None)) if intervals else None
    if as_json:
        shared.print_json(found.as_dict() | ({"intervals": spans} if spans else {}))
    else:
        mistakes = found.mistakes()
        click.echo("\n".join([found.scores.text(spans), *[""][: len(mistakes)], *mistakes]))


main.add_command(predicting.predict)


@main.command()
@options.sources
@options.reading
@options.settings
@options.output("Write to this file.")
@options.running
@options.as_json
def features(
    sources: tuple[str, ...],
    assignments: tuple[str, ...],
    output: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Write the table that attribute learners make of a task, as CSV."""
    from relearn.learners.transformer import Features

    choices, common = options.divided(given)
    maker = Features(**options.parse_settings([Features], assignments)[0] | common)
    maker.max_words = maker.max_words or 1000  # since a CSV file spells out every zero
    maker.checked_params()
    task = shared.load(sources, **choices)
    if as_json and not output:
        raise SettingError("--json describes the table, so it needs -o to write it to")
    options.check_output(output, task.files, is_csv=True)
    console.warn(maker.fit(task).run_.warnings)
    header, *rows = maker.table(task)
    shared.write_csv(header, rows, output)
    console.say(f"Wrote {count(len(header) - 2, 'feature')} of {count(len(rows), 'example')}.")
    if as_json:
        shared.print_json({"examples": len(rows), "features": header[1:-1]})


@main.command()
@options.model
@options.any_sources
@click.option(
    "--as",
    "form",
    type=click.Choice(["text", "prolog", "sql", "equations", "dot", "json"]),
    default="text",
    help="The form.",
)
@click.option(
    "--dialect",
    type=click.Choice(["sqlite", "duckdb", "postgres"]),
    help="For SQL with dates, lists or recursion.  [default: the model's, or sqlite]",
)
@click.option("--table", metavar="NAME", help="For SQL: the table of examples.")
@click.option("--with-facts", is_flag=True, help="For SQL: first make tables of the sources.")
@options.as_json
def show(model_path: str, sources: tuple[str, ...], form: str, as_json: bool, **given: Any) -> None:
    """Print a model. As SQL, it takes in the rules of any background that is named."""
    for_sql = {name: value for name, value in given.items() if value}
    if form != "sql" and (sources or for_sql):
        raise SettingError("sources, --dialect, --table and --with-facts are for --as sql")
    learner = api.load_model(model_path)
    if form == "sql" and not as_json:
        click.echo(
            learner.to_sql(shared.load(sources, for_model=learner) if sources else None, **for_sql)
        )
    else:
        click.echo(learner.export("json" if as_json else form))


@main.command()
@options.model
@options.sources
@click.option(
    "-e", "--example", required=True, metavar="E", help="An atom; or a row as `predict` lists it."
)
@click.option("--as", "form", type=click.Choice(["text", "dot"]), default="text", help="The form.")
@options.as_json
def explain(
    model_path: str, sources: tuple[str, ...], example: str, form: str, as_json: bool
) -> None:
    """Say why a model predicts what it does for one example."""
    from relearn.formats.dot import explanation_as_dot

    learner = api.load_model(model_path)
    explanation = learner.explain(shared.load(sources, for_model=learner), example)
    console.warn(explanation.warnings)
    if as_json:
        shared.print_json(explanation.as_dict())
    else:
        click.echo(explanation_as_dot(explanation) if form == "dot" else str(explanation))


@main.command()
@options.model
@options.sources
@options.output("Write CSV to this file.")
@options.as_json
def rules(model_path: str, sources: tuple[str, ...], output: str | None, as_json: bool) -> None:
    """List a model's rules with their support, precision and recall on labelled examples."""
    from relearn.editing.theory import RuleFigures
    from relearn.shell.displays import rule_table

    learner = api.load_model(model_path)
    task = shared.load(sources, for_model=learner)
    options.check_output(output, [model_path, *task.files], is_csv=True)
    theory = api.theory(learner, task)
    console.warn(theory.warnings)
    if output:
        shared.write_csv(RuleFigures._fields, theory.table(), output)
    if as_json:
        shared.print_json({"rules": [figures._asdict() for figures in theory.table()]})
    elif not output:
        console.show(rule_table(theory.table()))


@main.command()
@options.any_sources
@options.reading
@click.option("--model", "model_path", metavar="MODEL", help="Start with this model.")
@click.option(
    "-f", "--file", "script", type=click.File(encoding="utf-8-sig"), help="Run its commands."
)
@options.running
def shell(
    sources: tuple[str, ...], model_path: str | None, script: TextIO | None, **given: Any
) -> None:
    """Question a model and change its rules. Commands may also come from a pipe."""
    from relearn.shell import commands, loop
    from relearn.shell.session import Session

    click.get_current_context().with_resource(console.announcing_compilation())
    session = Session(assignments={name: str(x) for name, x in options.divided(given)[1].items()})
    if sources:
        commands.load_task(session, sources, **given)
    if model_path:
        commands.open_model(session, model_path)
    session.past.clear()
    if not script and sys.stdin.isatty() and sys.stdout.isatty():
        loop.run_terminal(session)
    elif not loop.run_script(session, script or sys.stdin):
        sys.exit(1)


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
    answers = api.query(shared.load(sources), goal, max_steps)
    if counting:
        click.echo(json.dumps({"count": answers.count()}) if as_json else answers.count())
    elif as_json:
        found = list(answers.texts())
        shared.print_json({"count": len(found), "answers": found})
    else:
        line = None
        for answer in answers.texts():
            line = reports.answer_as_text(answer)
            sys.stdout.write(line + "\n")
        if line is None:
            click.echo("false")


@main.command()
@options.sources
@options.reading
@options.settings
@options.as_json
def describe(
    sources: tuple[str, ...], assignments: tuple[str, ...], as_json: bool, **given: Any
) -> None:
    """Print what was read: columns, links and times, or the bias as editable text."""
    [settings] = options.parse_settings([learner_class(FOR_RELATIONS)], assignments)
    choices, common = options.divided(given)
    description = api.describe(shared.load(sources, **choices), **settings | common)
    console.warn(description.warnings)
    if as_json:
        shared.print_json(description.as_dict())
    else:
        click.echo(str(description))


@main.command()
@click.argument("name", required=False, shell_complete=completion.learners)
@options.as_json
def learners(name: str | None, as_json: bool) -> None:
    """List each learner's settings, defaults and meaning."""
    classes = [learner_class(each) for each in ([name] if name else EVERY)]
    if as_json:
        shared.print_json(reports.learners_as_dict(classes))
    else:
        click.echo(reports.learners_as_text(classes))


@main.command("compile")
@options.as_json
def compile_kernels(as_json: bool) -> None:
    """Compile all kernels now, as when building a container, so that no later run has to."""
    started = time.perf_counter()
    with console.progress("Compiling") as progress:
        api.precompile(progress)
    seconds = time.perf_counter() - started
    click.echo(json.dumps({"seconds": seconds}) if as_json else f"Ready, after {seconds:.0f} s.")


main.add_command(completion.completion)
