"""Options that several commands share."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any, TypeVar

import click

from relearn.cli import completion
from relearn.errors import RelearnError, SettingError
from relearn.formats.suffixes import DATABASES, PACKED, TABLES

if TYPE_CHECKING:
    from relearn.learners.base import Learner
    from relearn.learners.estimator import Estimator

Command = TypeVar("Command", bound=Callable[..., Any])

sources = click.argument(
    "sources", nargs=-1, required=True, metavar="SOURCE...", shell_complete=completion.files
)
any_sources = click.argument(
    "sources", nargs=-1, metavar="[SOURCE]...", shell_complete=completion.files
)
model = click.argument("model_path", metavar="MODEL", shell_complete=completion.files)
weight = click.option("--weight", metavar="COLUMN", help="The weights of the rows.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_LEARNER = (
    "By default mdl for relations, rules for tables, tree for a number, paths for a graph, and "
    "acceptor or grammar for sequences."
)
learner = click.option(
    "-l", "--learner", "name", metavar="NAME", help=_LEARNER, shell_complete=completion.learners
)
learners = click.option(
    "-l",
    "--learner",
    "names",
    multiple=True,
    metavar="NAME",
    help=f"{_LEARNER} Repeatable.",
    shell_complete=completion.learners,
)
_READING = "target", "ignore", "positive", "weight", "categories"


def output(
    meaning: str, metavar: str = "FILE", required: bool = False
) -> Callable[[Command], Command]:
    return click.option(
        "-o",
        "--output",
        metavar=metavar,
        required=required,
        help=meaning,
        shell_complete=completion.files,
    )


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


reading = together(
    click.option(
        "-t",
        "--target",
        metavar="NAME",
        help="The column or predicate to learn, if the data does not say.",
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="NAME",
        help="Leave out a column or a predicate. Repeatable.",
    ),
    click.option(
        "--positive", metavar="VALUE,...", help="Name the positive class, or merge several into it."
    ),
    click.option(
        "--task",
        type=click.Choice(["classify", "regress"]),
        help="Whether a target of numbers is a class.",
    ),
    weight,
    click.option(
        "--category",
        "categories",
        multiple=True,
        metavar="COLUMN",
        help="Take its numbers as labels. Repeatable.",
    ),
    click.option(
        "--text", multiple=True, metavar="COLUMN", help="Read it as words; or none. Repeatable."
    ),
    click.option(
        "--key", metavar="COLUMN", help="The column that links the table into background."
    ),
    click.option(
        "--link",
        "links",
        multiple=True,
        metavar="A.X=B.Y",
        help="Link two tables; A.X=none removes a link. Repeatable.",
    ),
    click.option(
        "--time",
        multiple=True,
        metavar="TABLE.COLUMN",
        help="The column that dates a table's rows, or none. Repeatable.",
    ),
)


def _connected(context: click.Context, _: click.Parameter, address: str | None) -> str | None:
    """Before anything is read, and for as long as the command runs."""
    if address is not None:
        import logging

        from relearn.cluster import link_to

        logging.disable()  # Dask would print tracebacks for what is reported here in a line
        context.meta["link"] = link_to(address)
    return address


cluster = click.option(
    "--cluster",
    metavar="ADDRESS",
    callback=_connected,
    help="Of a Dask scheduler, to share the work.",
)
running = together(
    click.option("--seed", type=int, help="Seeds all sampling.  [default: 0]"),
    click.option("-j", "--jobs", type=int, help="Threads.  [default: every core]"),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Then keep the best so far."),
    click.option("--memory-limit", metavar="SIZE", help="As 4GB. Near it, keep the best so far."),
    cluster,
)
settings = click.option(
    "-s",
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=VALUE",
    help="A setting; `relearn learners` lists them. Repeatable.",
    shell_complete=completion.settings,
)


costs = click.option(
    "--cost",
    "costs",
    multiple=True,
    metavar="CLASS=COST",
    help="Of missing a class; or ACTUAL:PREDICTED=COST. Other errors cost 1. Repeatable.",
)
threshold = click.option(
    "--threshold", metavar="P", help="Say the positive class above this probability."
)
deciding = together(
    costs,
    threshold,
    click.option(
        "--max-fpr",
        type=float,
        metavar="RATE",
        help="Choose the threshold for this false-positive rate.",
    ),
)


def resampling(folds: int) -> Callable[[Command], Command]:
    return together(
        click.option(
            "--folds",
            default=str(folds),
            show_default=True,
            metavar="K",
            help="Or `loo`: one for each example; or `given`: one for each file.",
        ),
        click.option(
            "--holdout", type=float, metavar="SHARE", help="Test on one such part instead."
        ),
        click.option("--repeats", default=1, help="Shuffle and divide this many times."),
        click.option(
            "--no-shuffle", is_flag=True, help="Put the k-th example of each class in fold k mod K."
        ),
        click.option("--by-time", is_flag=True, help="Test each period on what came before it."),
        click.option(
            "--group",
            metavar="NAME",
            help="A column, or a type of argument, whose values stay in one fold.",
        ),
    )


def plan(given: dict[str, Any]) -> dict[str, Any]:
    """Takes the options of `resampling` out of those given."""
    found = {name: given.pop(name) for name in ("holdout", "repeats", "by_time", "group")}
    folds = given.pop("folds").lower()
    if folds not in ("given", "loo") and not (folds.isdecimal() and int(folds) > 1):
        raise SettingError(f"--folds cannot be {folds}", hint="It is 2 or more, loo or given.")
    found |= {"shuffle": not given.pop("no_shuffle"), "seed": given["seed"] or 0}
    return found | {"folds": int(folds) if folds.isdecimal() else folds}


def divided(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The options that were given: those for reading the sources, and those for any learner."""
    given = {name: value for name, value in given.items() if value not in (None, ())}
    if "positive" in given:
        given["positive"] = [value.strip() for value in given["positive"].split(",")]
    given |= {
        name: "; ".join(given[name]) for name in ("links", "time", "text", "costs") if name in given
    }
    return {n: v for n, v in given.items() if n in _READING}, {
        n: v for n, v in given.items() if n not in _READING
    }


def parse_settings(
    learners: "Sequence[type[Estimator]]", assignments: Sequence[str]
) -> list[dict[str, Any]]:
    """`beam=8` is for each learner that has a beam. `foil.beam=8` names the one that it is for."""
    from relearn.learners.settings import find, settings_of

    found: list[dict[str, Any]] = [{} for _ in learners]
    for assignment in sorted(assignments, key=lambda text: "." in text.partition("=")[0]):
        name, equals, text = assignment.partition("=")
        if not equals:
            raise SettingError(f"-s {assignment} gives no value", hint="Write -s NAME=VALUE.")
        scope, _, name = name.strip().replace("-", "_").rpartition(".")
        meant = [n for n, learner in enumerate(learners) if scope in ("", learner.name)]
        if not meant:
            raise SettingError(
                f"-s {assignment} is for {scope}, which is not being run", hint=f"Add -l {scope}."
            )
        for n in [n for n in meant if name in settings_of(learners[n])] or meant:
            known = settings_of(learners[n])
            found[n][name] = known[find(name, learners[n].name, known)].parse(text)
    return found


def learners_with(
    names: Sequence[str], assignments: Sequence[str], common: dict[str, Any]
) -> "list[Learner]":
    from relearn import api
    from relearn.learners import learner_class

    settings = parse_settings([*map(learner_class, names)], assignments if names else ())
    return [api.learner(name, **own | common) for name, own in zip(names, settings, strict=True)]


def check_output(output: str | None, inputs: Iterable[str], is_csv: bool = False) -> None:
    """Refuse before any work is done, and never write over what was read."""
    if output is None:
        return
    if os.path.isdir(output) or not os.path.isdir(os.path.dirname(output) or "."):
        raise RelearnError(f"cannot write {output}: it is a folder, or its folder does not exist")
    if os.path.isfile(output) and any(
        os.path.exists(path) and os.path.samefile(output, path) for path in inputs
    ):
        raise RelearnError(f"{output} is one of the inputs", hint="Choose another name for -o.")
    suffix = os.path.splitext(output)[1].lower()
    if suffix in (*TABLES, *DATABASES, *PACKED, ".sql") and not (is_csv and suffix == ".csv"):
        hint = "End its name in .csv." if is_csv else "Choose another ending."
        raise RelearnError(f"what would be written to {output} is not a {suffix} file", hint=hint)


def check_picture(output: str | None, inputs: Iterable[str]) -> None:
    if output is not None:
        from relearn.evaluate.plots import form_of

        form_of(output)
        check_output(output, inputs)
