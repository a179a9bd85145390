"""Reading tasks, making learners, and opening and questioning models."""

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from relearn.errors import DataError, ReadError, RelearnError, SettingError
from relearn.learners import (
    FOR_CLASSES,
    FOR_GRAPHS,
    FOR_NUMBERS,
    FOR_RELATIONS,
    FOR_SEQUENCES,
    learner_class,
)

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.editing.theory import Theory
    from relearn.engine.query import Query
    from relearn.learners.base import Learner
    from relearn.learners.description import Description
    from relearn.learners.separability import Separability
    from relearn.learners.table_description import TableDescription
    from relearn.search.invariants import Invariant

QUERY_STEPS = 5_000_000
QUERY_ROWS = 100_000_000


def load(
    *sources: str | PathLike[str] | Mapping[str, object],
    target: str | None = None,
    ignore: str | Iterable[str] = (),
    text: str | None = None,
    positive: str | Iterable[object] = (),
    weight: str | None = None,
    categories: str | Iterable[str] = (),
    sequences: bool = False,
    for_model: "Learner | None" = None,
) -> "Task | TableTask":
    """Read a task from files, folders, database URLs, frames by name, and any Prolog `text`.

    `target` and each of `ignore` is a column, or a predicate as `name` or `name/arity`. `positive`
    names or merges classes, `weight` is a column of weights, and `categories` are columns whose
    numbers are labels. `sequences` says that a text file has one on each line. The columns and
    values that `for_model` knows tell a header from data.
    """
    from relearn.formats import sources as reader

    choices: dict[str, Any] = {"positive": _names(positive), "categories": _names(categories)}
    choices["sequences"] = sequences or bool(for_model and for_model.name in FOR_SEQUENCES)
    if model := for_model and for_model.model:
        from relearn.formats.sequence_labels import Known

        alphabet = getattr(getattr(model, "predictor", model), "alphabet", None)
        choices["known"] = Known(
            getattr(model.target, "texts", ()), alphabet.symbols if alphabet else ()
        )
    schema = getattr(for_model and for_model.model, "schema", None)
    if for_model:
        choices["scored"] = "table" if schema and not schema.subject else "atoms"
    if schema:
        choices["expected"] = schema.inputs if schema.named else ()
        choices["table"] = schema.table
        choices["values"] = {level for column in schema.columns for level in column.levels}
    return reader.load(sources, target, _names(ignore), text, weight=weight, **choices)


def _names(given: object) -> list[str]:
    return [
        *map(str, given if isinstance(given, Iterable) and not isinstance(given, str) else [given])
    ]


def learner(name: str = FOR_RELATIONS, **settings: Any) -> "Learner":
    made = learner_class(name)().set_params(**settings)
    made.checked_params()
    return made


def default_learner(task: "Task | TableTask", aim: str = "auto") -> str:
    """The name of the learner that gives a readable model of this kind of task."""
    from relearn.data.table import SEQUENCES
    from relearn.data.task import Task

    if isinstance(task, Task) and task.held_out:
        return FOR_GRAPHS
    if isinstance(task, Task):
        is_number = aim == "regress" or (
            aim == "auto" and not task.declarations.targets and task.gives_measurements()
        )
        return FOR_NUMBERS if is_number else FOR_RELATIONS
    if any(column.style == SEQUENCES for column in task.table.columns):
        from relearn.data.sequence_tables import STATES

        labels = task.labelled("classify").labels if task.target not in (None, STATES) else None
        return (
            "hmm"
            if task.target == STATES
            else "acceptor"
            if labels and labels.target.outputs > 1
            else "grammar"
        )
    labels = task.labelled(learner(FOR_NUMBERS, task=aim).aim).labels
    return FOR_CLASSES if labels and labels.target.classes else FOR_NUMBERS


def load_model(path: str | PathLike[str], background: object = None) -> "Learner":
    """A fitted learner, as `save` wrote it or as a `.pl` theory. It holds no `background`."""
    from relearn.formats import model_file
    from relearn.formats.suffixes import is_theory

    if is_theory(path):
        from relearn.formats import theory_file

        written = learner(background=background)
        written.model_ = theory_file.load(path)
        return written
    stored = model_file.load(path)
    try:
        fitted = learner(stored.learner, **stored.settings, background=background)
    except (SettingError, TypeError) as error:
        raise ReadError(f"cannot open the model {path}: {error}") from None
    fitted.model_, fitted.seen_ = stored.model, stored.seen
    return fitted


def theory(fitted: "Learner", X: Any, y: Any = None) -> "Theory":
    """A model's rules on labelled examples. Its `table()` has the figures of each."""
    from relearn.editing.clause_theory import ClauseTheory
    from relearn.editing.table_theory import TableTheory
    from relearn.learners.applying import of_atoms
    from relearn.learners.clause_run import Language
    from relearn.models.clauses import ClauseModel
    from relearn.models.table_model import TableModel

    model, task = fitted.model, fitted.labelled_task(X, y)
    if isinstance(model, TableModel):
        return TableTheory(model, task)
    if not isinstance(model, ClauseModel):
        raise RelearnError(
            "this model has no rules that can be counted or edited", hint="Try `explain`."
        )
    return ClauseTheory(model, of_atoms(model, task), Language.of(fitted))


def query(task: "Task | TableTask", goal: str, max_steps: int = QUERY_STEPS) -> "Query":
    """The distinct answers to a goal on the background. Iterate over them, or `count` them."""
    from relearn.data.task import Task
    from relearn.engine.database import Database
    from relearn.engine.query import Query
    from relearn.logic.reader import read_term

    if not isinstance(task, Task):
        raise RelearnError("a query needs a knowledge base, and these sources hold a table")
    term = read_term(goal.strip().removeprefix("?-"), "goal", task.reader)
    return Query(Database(task.program, max_steps, max_rows=QUERY_ROWS), term)


def describe(task: "Task | TableTask", **settings: Any) -> "Description | TableDescription":
    """A table's columns; or a knowledge base, with the bias that a learner would search."""
    from relearn.data.task import Task
    from relearn.learners.clause_run import Language
    from relearn.learners.description import Description
    from relearn.learners.related import wishes_of
    from relearn.learners.table_description import TableDescription

    made = learner(FOR_RELATIONS, **settings)
    if isinstance(task, Task):
        return Description(task, Language.of(made))
    return TableDescription(task, wishes_of(made))


def separability(
    X: Any, y: Any = None, *, radius: float | None = None, with_self: bool = False
) -> "Separability":
    """Of the columns that a learner would get. `radius` is in standard deviations."""
    from relearn.learners import separability

    return separability.of_table(X, y, radius, with_self)


def invariant(X: Any) -> "Invariant | None":
    """A product of powers of the table's columns that is nearly constant, if there is one."""
    from relearn.data.frames import as_table
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.search import invariants

    if isinstance(X, Task):
        raise DataError("a law is among the columns of a table, and this task has none")
    return invariants.invariant(X.table if isinstance(X, TableTask) else as_table(X))
