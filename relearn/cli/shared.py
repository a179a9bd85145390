"""What several commands do: read their sources, make their learners and write their results."""

import json
import sys
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TextIO

import click

from relearn import api
from relearn.cli import console, options
from relearn.learners import FOR_CLASSES, FOR_GRAPHS, FOR_NUMBERS, FOR_RELATIONS, FOR_SEQUENCES

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.learners.base import Learner

_ROWS_AT_ONCE = 2000


def load(sources: tuple[str, ...], **choices: Any) -> "Task | TableTask":
    click.get_current_context().with_resource(console.announcing_compilation())
    task = api.load(*sources, **choices)
    console.say(str(task))
    console.warn(task.warnings)
    return task


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def write_csv(header: Iterable[str], rows: Iterable[Iterable[Any]], output: str | None) -> None:
    import csv

    from relearn.formats.output import spreadsheet_safe

    lines = chain([header], rows)
    with opened(output) as file:
        writer = csv.writer(file, lineterminator="\n")
        while some := [[*row] for row in islice(lines, _ROWS_AT_ONCE)]:
            is_safe = all(spreadsheet_safe(x) is x for x in {*chain(*some)} if isinstance(x, str))
            writer.writerows(some if is_safe else ([*map(spreadsheet_safe, row)] for row in some))


def opened(output: str | None) -> AbstractContextManager[TextIO]:
    from relearn.formats.output import replacing

    return replacing(output) if output else nullcontext(sys.stdout)


def learners(
    names: Sequence[str],
    assignments: Sequence[str],
    sources: tuple[str, ...],
    given: dict[str, Any],
) -> "tuple[list[Learner], Task | TableTask]":
    """Settings are checked before anything is read, for any learner that the data may choose."""
    choices, common = options.divided(given)

    def made(names: Sequence[str]) -> "list[Learner]":
        return options.learners_with(names, assignments, common)

    if not names and (assignments or common):
        options.learners_with(
            [FOR_RELATIONS, FOR_CLASSES, FOR_NUMBERS, FOR_GRAPHS, *FOR_SEQUENCES],
            assignments,
            common,
        )
    choices["sequences"] = any(name in FOR_SEQUENCES for name in names)
    learners, task = made(names), load(sources, **choices)
    return learners or made([api.default_learner(task, common.get("task", "auto"))]), task


def show(result: Any, as_json: bool) -> None:
    if as_json:
        print_json(result.as_dict())
    else:
        console.show(str(result))
