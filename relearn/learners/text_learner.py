"""What the learners share that read each example as one text: a message, or a sequence."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from relearn.errors import DataError, some_of
from relearn.learners.base import Learner, Model
from relearn.learners.run import Run

if TYPE_CHECKING:
    import numpy as np

    from relearn.data.dataset import Dataset
    from relearn.data.labels import Labels
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.engine.jit import Floats
    from relearn.models.predictor import OfTexts, Predictor
    from relearn.models.table_model import Schema


class Texts(NamedTuple):
    values: "np.ndarray"  # of strings
    labels: "Labels"
    weights: "Floats"


@dataclass(kw_only=True, eq=False, repr=False)
class TextLearner(Learner):
    meets_costs = "chances"

    def learn_texts(self, data: Texts, run: Run) -> "OfTexts":
        raise NotImplementedError

    def positive_among(self, classes: list[str]) -> str | None:
        """The class whose name says that it is the positive one."""
        return None

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        raise DataError(f"{self.name} reads whole texts, so it cannot be part of another learner")

    def text_columns(self, task: "TableTask") -> list[str]:
        from relearn.data.texts import whole_texts

        return whole_texts(task, self.checked_params()["text"])

    def schema_for(self, task: "TableTask") -> "Schema":
        from relearn.data.identifiers import is_named_as_key
        from relearn.data.table import Column
        from relearn.models.table_model import Schema

        names, table = self.text_columns(task), task.table
        keys = (name for name in table.names if name not in names and is_named_as_key(name))
        columns = tuple(Column(name, "category") for name in names)
        return Schema(columns, tuple(table.names), table.named, next(keys, None))

    def rows_of(self, task: "Task | TableTask") -> "TableTask":
        from relearn.data.table_task import TableTask

        if not isinstance(task, TableTask):
            raise DataError(
                f"{self.name} learns from texts, and these sources are a knowledge base"
            )
        if self.construct:
            raise DataError(f"construct is for columns, and {self.name} reads whole texts")
        return task

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.texts import whole
        from relearn.learners.rows import example_rows, weights_of
        from relearn.models.table_model import TableModel

        task = example_rows(self.rows_of(task), "classify", run.warnings)
        assert task.labels
        labels, schema = task.labels.present(), self.schema_for(task)
        classes = labels.target.texts
        if (
            len(classes) == 2
            and not labels.target.positive
            and (named := self.positive_among(classes))
        ):
            labels = labels.with_positive([named])
        if len(schema.inputs) > len(schema.columns) + bool(schema.identifier):
            run.notes.append(f"Only {some_of([c.name for c in schema.columns])} was read.")
        data = Texts(whole(task.table, [c.name for c in schema.columns]), labels, weights_of(task))
        return TableModel(labels.target, schema, self.learn_texts(data, run))
