"""A vote of unlike learners."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import SettingError
from relearn.learners.base import Learner, Model
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.engine.jit import Floats
    from relearn.learners.panel import Panel
    from relearn.learners.preparation import Prepared
    from relearn.models.predictor import Predictor

_USUAL = "boost,forest,mlp,knn"


@dataclass(kw_only=True, eq=False, repr=False)
class Committee(Learner):
    """A learner whose members are named one by one."""

    regresses: ClassVar[bool] = True
    works_in_python: ClassVar[bool] = True
    meets_costs = "chances"

    members: str = setting(_USUAL, "Learners, as tree(max_depth=3),bayes,foil. In Python, a list.")
    folds: int = setting(5, "Inner folds, where the members have to be judged.", 2)

    def combine(self, panel: "Panel") -> "Predictor":
        raise NotImplementedError

    def _panel(self, prepared: "Prepared", task: "Task | TableTask | None", run: Run) -> "Panel":
        from relearn.learners.panel import Panel, learners_in

        members = learners_in(self.checked_params()["members"], not prepared.data.target.classes)
        return Panel(self, members, prepared, task, run)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.learners.preparation import Prepared
        from relearn.models.table_model import Schema

        return self.combine(self._panel(Prepared(data, Schema(data.table.columns)), None, run))

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.learners.preparation import prepare
        from relearn.models.table_model import TableModel

        panel = self._panel(prepare(self, task, run), task, run)
        predictor = self.combine(panel)
        return TableModel(panel.data.target, panel.schema(), predictor)


@dataclass(kw_only=True, eq=False, repr=False)
class Vote(Committee):
    """Combines several learners by a weighted mean, majority or median."""

    name: ClassVar[str] = "vote"

    rule: str = setting("mean", "Of the members' outputs.", choices=("mean", "majority", "median"))
    weights: str = setting(
        "equal",
        "Numbers, as 2,1,1; equal; accuracy in inner folds; or posterior, the Bayes-optimal vote.",
    )

    def combine(self, panel: "Panel") -> "Predictor":
        from relearn.models import committees

        weights, classes = self._weights(panel), len(panel.data.target.classes or ())
        members = tuple(panel.learn(panel.data.weights))
        return committees.Committee(members, (*panel.members,), weights, self.rule, classes)

    def _weights(self, panel: "Panel") -> "Floats":
        import numpy as np

        from relearn.learners.panel import likelihoods

        text = self.checked_params()["weights"].lower()
        if text == "posterior":
            outputs, data = panel.held_out(self.folds)
            logs = np.log(likelihoods(outputs, data)) @ data.weights
            return np.exp(logs - logs.max())
        if text == "accuracy":  # for a number, the inverse of the squared error
            outputs, data = panel.held_out(self.folds)
            if data.target.classes:
                return (outputs.argmax(axis=2) == data.y) @ data.weights + 1e-9
            return 1 / ((outputs[..., 0] - data.y) ** 2 @ data.weights + 1e-300)
        parts = ["1"] * len(panel.members) if text == "equal" else text.replace(";", ",").split(",")
        with suppress(ValueError):
            given = np.array([*map(float, parts)])
            if len(given) == len(panel.members) and given.min() >= 0 and 0 < given.sum() < np.inf:
                return given
        hint = "Give a number for each member, or equal, accuracy or posterior."
        raise SettingError(f"weights cannot be {self.weights}", hint=hint)
