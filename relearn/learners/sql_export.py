"""Gives the SQL export the background and the examples that `predict` would use."""

from relearn.data.table_task import Background, TableTask
from relearn.data.task import Task
from relearn.engine.jit import Ids
from relearn.errors import SettingError
from relearn.features.links import Linked
from relearn.formats.sql.export import EXAMPLES, Export
from relearn.formats.sql.facts import check_terms, loading_script
from relearn.learners.atoms import asked
from relearn.learners.estimator import loaded_background
from relearn.models.clauses import ClauseModel
from relearn.models.table_model import Subject, TableModel


def as_sql(
    model: ClauseModel | TableModel,
    given: object,
    dialect: str | None,
    table: str | None,
    with_facts: bool,
) -> str:
    task = _knowledge(model, given)
    examples = _questions(model, task) if task else None
    if isinstance(model, TableModel):
        dialect, table = dialect or model.schema.dialect, table or model.schema.table
    export = Export(model, task, dialect or "sqlite", table or EXAMPLES, examples)
    if task:
        check_terms(export, examples)
    elif with_facts:
        raise SettingError("there are no facts to write", hint="Name a knowledge base as a source.")
    return f"{loading_script(export, examples)}\n\n{export}" if with_facts else str(export)


def _questions(model: ClauseModel | TableModel, task: Task) -> Ids | None:
    """The arguments of those that the task has, but for any label."""
    subject = (
        Subject(model.target, None) if isinstance(model, ClauseModel) else model.schema.subject
    )
    if subject is None or subject.predicate not in {*task.labelled, *task.program.definitions}:
        return None
    return asked(subject, task)[0]


def _knowledge(model: ClauseModel | TableModel, given: object) -> Task | None:
    background = given.background if isinstance(given, TableTask) else given
    if background is None:
        return None
    if isinstance(background, Task):
        return background.fork()
    if not isinstance(background, Background):
        background = loaded_background(background)
    knowledge = background.knowledge
    return knowledge and Linked(knowledge, {model.target.name}).task
