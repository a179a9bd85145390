"""Options that several commands share."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import click

from relearn.errors import RelearnError, SettingError

sources = click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
model = click.argument("model_path", metavar="MODEL")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
target = click.option(
    "-t", "--target", metavar="NAME/ARITY", help="The predicate to learn, if examples do not say."
)
ignore = click.option(
    "--ignore", multiple=True, metavar="NAME", help="Leave a predicate out. Repeatable."
)
settings = click.option(
    "-s",
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting; `relearn learners` lists them. Repeatable.",
)


def parse_settings(learner: str, assignments: Sequence[str]) -> dict[str, Any]:
    """`beam=8`, or `foil.beam=8` to name the learner that it is for."""
    from relearn.learners import learner_class
    from relearn.learners.settings import find, settings_of

    known, values = settings_of(learner_class(learner)), {}
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise SettingError(f"-s {assignment} gives no value", hint="Write -s NAME=VALUE.")
        name = name.strip().removeprefix(f"{learner}.").replace("-", "_")
        values[name] = known[find(name, learner, known)].parse(text)
    return values


def check_output(output: str | None, inputs: Iterable[str]) -> None:
    """Refuse before any work is done, and never write over what was read."""
    if output is None:
        return
    if os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        raise RelearnError(f"cannot write {output}: it is a folder, or its folder does not exist")
    if os.path.isfile(output) and any(os.path.samefile(output, path) for path in inputs):
        raise RelearnError(f"{output} is one of the inputs", hint="Choose another name for -o.")
