"""The command that writes predictions."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relearn import api
from relearn.cli import console, options, shared
from relearn.errors import count

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.learners.base import Learner


@click.command()
@options.model
@options.sources
@options.output("Write to this file.")
@options.costs
@options.threshold
@options.cluster
@options.as_json
def predict(
    model_path: str, sources: tuple[str, ...], output: str | None, as_json: bool, **given: Any
) -> None:
    """Write a model's predictions as CSV.

    The questions are a table's rows; or the plain facts of the target or, if there are none, the
    examples.
    """
    learner = api.load_model(model_path).set_params(cluster=given.pop("cluster"))
    options.check_output(output, [model_path, *sources], is_csv=not as_json)
    if settings := options.divided(given)[1]:
        learner = learner.deciding(**settings)
    rows = _rows(learner, sources, output)
    header = next(rows)
    if not as_json:
        shared.write_csv(header, rows, output)
        return
    with shared.opened(output) as file:
        file.write('{"predictions": [')
        for n, row in enumerate(rows):
            file.write(", " * bool(n) + json.dumps(dict(zip(header, row, strict=True))))
        file.write("]}\n")


def _rows(learner: "Learner", sources: tuple[str, ...], output: str | None) -> Iterator[list[Any]]:
    """The header, and then the rows."""
    done, warned = 0, set[str]()
    for number, task in enumerate(_parts(learner, sources)):
        options.check_output(output, task.files, is_csv=True)
        found = learner.predictions(task)
        news = [*(() if task.files else task.warnings), *found.warnings]
        console.warn(warning for warning in news if warning not in warned)
        warned.update(news)
        header, *rows = found.table()
        yield from [header] * (not number)
        is_numbered = done and header[0] == "row" and type(rows[0][0]) is int
        yield from ([row[0] + done, *row[1:]] for row in rows) if is_numbered else rows
        done += len(rows)


def _parts(learner: "Learner", sources: tuple[str, ...]) -> "Iterator[Task | TableTask]":
    """One large table comes in parts, if its rows need no others."""
    from relearn.data.table_task import TableTask
    from relearn.formats.cells import Hints
    from relearn.formats.table_parts import parts_of

    schema, parts, rows = getattr(learner.model, "schema", None), None, 0
    if len(sources) == 1 and schema and schema.named and not schema.table:
        parts = parts_of(Path(sources[0]), Hints(schema.inputs))
    if parts is None:
        yield shared.load(sources, for_model=learner)
        return
    for sheet in (sheet for sheet in parts if len(sheet.table)):
        yield TableTask(sheet.table, warnings=[*sheet.warnings])
        rows += len(sheet.table)
    console.say(f"Read {count(rows, 'row')}, a part at a time.")
