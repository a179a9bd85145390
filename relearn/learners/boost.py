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

_FEW_ROWS, _USUAL_ROWS = 3_000, 20_000
_FEW_CLASSES = 10
_CURVATURE, _ROWS_FOR_A_MEAN = 0.25, 5.0


@dataclass(kw_only=True, eq=False, repr=False)
class Boost(Learner):
    """Sums small trees, each of which corrects the ones before it."""

    name: ClassVar[str] = "boost"
    meets_costs = "chances"
    works_in_python: ClassVar[bool] = True
    regresses: ClassVar[bool] = True

    rounds: int = setting(100, "Trees, for each class if there are more than two.", 1, 100_000)
    max_depth: int = setting(6, f"{MAX_DEPTH} 1 gives stumps.")
    rate: float | None = setting(
        None, "Multiplies each tree. If none, 0.1, rising to 0.22 with the rows.", 1e-9, 1
    )
    min_leaf: float = setting(
        1.0,
        "Least weight in a leaf, in rows whose class is in doubt; for a number, in fives of rows.",
        1e-9,
    )
    l2: float = setting(3.0, "Draws the amounts of small leaves towards 0.")
    row_share: float | None = setting(
        None,
        "Of the rows, to draw for a tree. If none, 0.6, falling to 0.3; with Prolog, all.",
        1e-9,
        1,
    )
    column_share: float = setting(0.3, "Of the columns, to try at a node.", 0, 1)
    choice_cost: float = setting(
        0.25, "Gain that a test forgoes for each bit that it takes to state."
    )
    bins: int | None = setting(None, "Most intervals of a number. If none, 255.", 2, 4095)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search import record_kernels as kinds
        from relearn.search.boosting import Gradient, boost

        rows, columns = data.table.values.shape
        # More rows make each tree surer, so it can take a longer step from a smaller sample.
        ample = min(2.0, max(1.0, rows / _USUAL_ROWS) ** 0.3)
        # Among many classes, the curvature of each starts out slight.
        slight = min(1.0, _FEW_CLASSES / data.target.outputs)
        tried = max(1, round(self.column_share * columns))
        growth = kinds.Growth(
            criterion=kinds.SQUARES,
            branching=kinds.BINARY,
            max_depth=int(min(self.max_depth, 1 << 30)),
            min_leaf=self.min_leaf
            * (_CURVATURE * slight if data.target.classes else _ROWS_FOR_A_MEAN),
            min_gain=0.0,
            tried=tried,
            sure=tried // 12 if data.bits is None else 0,
            shrink=self.l2 * slight,
            choice_cost=float(self.choice_cost),
        )
        rate = self.rate or 0.1 * min(2.2, max(1.0, rows / _FEW_ROWS) ** 0.2)
        share = self.row_share or (1.0 if data.has_queries else 0.6 / ample)
        stages = Gradient(data, growth, rate, share, self.bins, run.watch, run.workers, run.random)
        if reason := boost(stages, self.rounds, run.watch, run.progress):
            run.notes.append(reason)
        return stages.model()
