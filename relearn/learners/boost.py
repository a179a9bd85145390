"""Gradient boosting: the booster with the slope of a loss, and a sum of small trees."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.tree import MAX_DEPTH

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Boost(Learner):
    """Sums small trees, each of which corrects the ones before it."""

    name: ClassVar[str] = "boost"
    regresses: ClassVar[bool] = True

    rounds: int = setting(100, "Trees, for each class if there are more than two.", 1, 100_000)
    max_depth: int = setting(6, f"{MAX_DEPTH} 1 gives stumps.")
    rate: float | None = setting(
        None, "Multiplies each tree. If none, it grows with the rows.", 1e-9, 1
    )
    min_leaf: float = setting(
        1.0, "Least weight of rows in a leaf, counting sure ones for less.", 1e-9
    )
    l2: float = setting(1.0, "Draws the amounts of small leaves towards 0.")
    row_share: float | None = setting(
        None, "Of the rows, to draw for a tree. If none, it falls with their number.", 1e-9, 1
    )
    column_share: float | None = setting(
        None, "Of the columns, to try at a node. If none, it falls with their number.", 0, 1
    )
    bins: int | None = setting(
        None, "Most intervals of a number. If none, it grows with the rows.", 2, 4095
    )

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import os

        from relearn.search import tree_kernels as kinds
        from relearn.search.boosting import Gradient, boost

        E = lambda k, v: float(os.environ.get(k, v))
        rows, columns = data.table.values.shape
        least = self.min_leaf * (0.25 if data.target.classes else 5)
        tried = max(1, round((self.column_share or 0.3) * columns))
        growth = kinds.Growth(
            kinds.SQUARES,
            kinds.BINARY,
            int(self.max_depth),
            least,
            0.0,
            tried,
            float(self.l2),
            E("CC", 0.0),
        )
        stages = Gradient(
            data,
            growth,
            self.rate or 0.1,
            self.row_share or 1.0,
            E("TS", 1),
            self.bins,
            run.watch,
            run.workers,
            run.random,
        )
        if reason := boost(stages, self.rounds, run.watch, run.progress):
            run.notes.append(reason)
        return stages.model()
