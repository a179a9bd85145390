"""Random forest: bagged trees that each see a few columns at a node."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.bagging import BOOTSTRAP, bag
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.tree import CRITERIA, CRITERION, MAX_DEPTH, MIN_LEAF

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Forest(Learner):
    """Averages unpruned trees, grown on bootstrap samples with random columns at each node."""

    name: ClassVar[str] = "forest"
    meets_costs = "calibration"
    regresses: ClassVar[bool] = True

    trees: int = setting(100, "Members.", 1, 100_000)
    column_share: float | None = setting(
        None,
        "Of the columns, to try at a node. If none, their square root; for a number, a third.",
        0,
        1,
    )
    criterion: str = setting(
        "gini", f"{CRITERION} If random, each tree draws its own.", choices=(*CRITERIA, "random")
    )
    max_depth: int | None = setting(None, MAX_DEPTH)
    min_leaf: float = setting(1.0, MIN_LEAF, 1e-9)
    bootstrap: bool = setting(True, BOOTSTRAP)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.trees import Recipe

        columns = len(data.table.columns)
        usual = sqrt(columns) if data.target.classes else columns / 3
        tried = max(1, ceil(usual if self.column_share is None else self.column_share * columns))

        def grow(sample: "Dataset", own: Run) -> "Predictor":
            criterion = CRITERIA[own.seed % 3] if self.criterion == "random" else self.criterion
            recipe = Recipe(criterion, "binary", self.max_depth, self.min_leaf, tried=tried)
            return recipe.learn(sample, own.watch, own.seed)

        return bag(data, run, grow, self.trees, self.bootstrap)
