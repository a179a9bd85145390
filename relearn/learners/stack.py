"""Stacking: a combiner learns from what the members say of rows that they have not seen."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import SettingError
from relearn.learners.settings import setting
from relearn.learners.vote import Committee

if TYPE_CHECKING:
    from relearn.learners.panel import Panel
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Stack(Committee):
    """Learns how to combine several learners, from their predictions in inner folds."""

    name: ClassVar[str] = "stack"

    combiner: str | None = setting(
        None, "A learner. If none, a weighted mean; for cascade or arbiter, boost."
    )
    mode: str = setting(
        "combine",
        "It sees the members' outputs; the columns too; or those, only where members disagree.",
        choices=("combine", "cascade", "arbiter"),
    )

    def combine(self, panel: "Panel") -> "Predictor":
        import numpy as np

        from relearn.data.table import Table
        from relearn.learners.panel import blend, learners_in, with_columns
        from relearn.models import committees
        from relearn.search.trees import lone_leaf

        names, text = (*panel.members,), self.checked_params()["combiner"]
        classes, is_plain = len(panel.data.target.classes or ()), self.mode == "combine"
        if self.mode == "arbiter" and not classes:
            raise SettingError("an arbiter is for classes")
        members = tuple(panel.learn(panel.data.weights))
        outputs, data = panel.held_out(self.folds)
        if is_plain and not text:
            return committees.Committee(members, names, blend(outputs, data), "mean", classes)
        own = data.table.columns[: 0 if is_plain else None]
        cells = committees.opinions(outputs, data.table.values[:, : len(own)])
        lesson = with_columns(
            data, Table((*committees.opinion_columns(names, data.target), *own), cells)
        )
        if (
            self.mode == "arbiter"
            and (weights := data.weights * committees.disputed(outputs)).any()
        ):
            lesson = lesson.weighted(weights)
        learner, *others = learners_in(text or "boost(max_depth=2)", not classes).values()
        if others:
            raise SettingError("a stack has only one combiner")
        combiner: Predictor = lone_leaf(lesson)
        with panel.run.watch.stoppable():
            combiner = learner.learn_columns(lesson, panel.run)
        return committees.Committee(
            members, names, np.ones(len(names)), self.mode, classes, combiner, len(own)
        )
