"""The Python interface. The command line is a thin layer over these."""

from collections.abc import Iterable
from os import PathLike
from typing import TYPE_CHECKING, Any

from relearn.errors import ReadError, SettingError
from relearn.learners import DEFAULT, learner_class

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.engine.query import Query
    from relearn.learners.base import Learner
    from relearn.learners.description import Description

QUERY_STEPS = 5_000_000
QUERY_ROWS = 100_000_000


def load(
    *sources: str | PathLike[str],
    target: str | None = None,
    ignore: Iterable[str] = (),
    text: str | None = None,
) -> "Task":
    """Read a task from Prolog files, Aleph or Popper folders, and any Prolog `text`.

    `target` and each of `ignore` is a predicate, as `name` or `name/arity`.
    """
    from relearn.formats import sources as reader

    return reader.load(sources, target, [ignore] if isinstance(ignore, str) else ignore, text)


def learner(name: str = DEFAULT, **settings: Any) -> "Learner":
    return learner_class(name)().set_params(**settings)


def load_model(path: str | PathLike[str]) -> "Learner":
    """A fitted learner, as `save` wrote it."""
    from relearn.formats import model_file

    stored = model_file.load(path)
    try:
        fitted = learner_class(stored.learner)().set_params(**stored.settings)
    except (SettingError, TypeError) as error:
        raise ReadError(f"cannot open the model {path}: {error}") from None
    fitted.model_ = stored.model
    return fitted


def query(task: "Task", goal: str, max_steps: int = QUERY_STEPS) -> "Query":
    """The distinct answers to a goal on the background. Iterate over them, or `count` them."""
    from relearn.engine.database import Database
    from relearn.engine.query import Query
    from relearn.logic.reader import read_term

    term = read_term(goal.strip().removeprefix("?-"), "goal", task.reader)
    return Query(Database(task.program, max_steps, max_rows=QUERY_ROWS), term)


def describe(task: "Task", **settings: Any) -> "Description":
    """What was read, and the bias that `foil` would search with these settings."""
    from relearn.learners.description import Description
    from relearn.learners.foil import Foil

    return Description(task, Foil().set_params(**settings))
