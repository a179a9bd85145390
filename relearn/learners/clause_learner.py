"""What the learners of Horn clauses have in common."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import SettingError
from relearn.learners.base import Learner, Model
from relearn.learners.run import Run
from relearn.learners.settings import setting, settings_of

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.clauses import ClauseModel
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class ClauseLearner(Learner):
    works_in_python: ClassVar[bool] = True
    searches_clauses: ClassVar[bool] = True

    max_body: int | None = setting(None, "Most literals in a body. If none, as the bias says.")
    max_vars: int | None = setting(
        None, "Most variables in a clause. If none, as the bias says.", 1
    )
    max_clauses: int | None = setting(None, "Most clauses. If none, as the bias says.", 1)
    recursion: bool | None = setting(None, "Allow recursion. If auto, unless a bias rules it out.")

    def learn_clauses(self, task: "Task", run: Run) -> "ClauseModel":
        raise NotImplementedError

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.task import Task

        return (
            self.learn_clauses(task, run)
            if isinstance(task, Task)
            else super().learn_task(task, run)
        )

    def table_settings(self) -> dict[str, object]:
        """For `rules`, which takes over on a table, where conditions stand for literals."""
        return {}

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.learners.rules import Rules

        used = {"max_body", "max_clauses", *self.table_settings()}
        for name, known in settings_of(self).items():
            if known.group == "own" and name not in used and getattr(self, name) != known.default:
                hint = f"On a table, {self.name} learns as `rules` does. See its settings."
                raise SettingError(f"{name} is for examples in a knowledge base", hint=hint)
        rules = Rules(max_body=self.max_body, max_clauses=self.max_clauses)
        return rules.set_params(**self.table_settings()).learn_columns(data, run)
