"""One decision tree: ID3, C4.5, CART, regression, and first-order trees on relations."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import SettingError
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.learners.preparation import Prepared
    from relearn.models.predictor import Predictor
    from relearn.search.trees import Recipe

CRITERIA = "gain_ratio", "gain", "gini"
CRITERION = "What a test of a class is chosen by. For a number it is squared error."
MAX_DEPTH = "Most tests on a path."
MIN_LEAF = "Least weight of rows in a leaf."


@dataclass(kw_only=True, eq=False, repr=False)
class Tree(Learner):
    """Grows one decision or regression tree, and prunes it."""

    name: ClassVar[str] = "tree"
    regresses: ClassVar[bool] = True

    criterion: str = setting("gain_ratio", CRITERION, choices=CRITERIA)
    branching: str = setting(
        "auto",
        "Whether a category splits in two, or once for each value.",
        choices=("auto", "binary", "multiway"),
    )
    max_depth: int | None = setting(None, f"{MAX_DEPTH} 1 gives a stump.")
    min_leaf: float | None = setting(
        None, f"{MIN_LEAF} If none, 2; for a number, 4; unpruned, 1.", 1e-9
    )
    min_gain: float = setting(0.0, "Least gain of a test, for each row at its node.")
    prune: bool = setting(True, "Cut the grown tree back.")
    confidence: float | None = setting(
        None,
        "Of the estimate of errors; lower prunes more. If none, 0.25, and less past 100 rows.",
        1e-9,
        0.5,
    )
    validation: float = setting(
        0.0, "Share of the rows to hold out and prune by, in place of the estimate.", 0, 0.9
    )

    def recipe(self) -> "Recipe":
        from relearn.search.trees import Recipe

        if self.validation and not self.prune:
            raise SettingError("validation is for pruning, so it needs prune=true")
        return Recipe(
            self.criterion,
            self.branching,
            self.max_depth,
            self.min_leaf,
            self.min_gain,
            self.prune,
            self.confidence,
            self.validation,
            exact=True,
        )

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        return self.recipe().learn(data, run.watch, run.seed)

    def learn_member(self, data: "Dataset", run: Run) -> "Predictor":
        return self.recipe()._replace(exact=False).learn(data, run.watch, run.seed)

    def _learn_prepared(self, prepared: "Prepared", run: Run) -> "Predictor":
        if prepared.relations is None:
            return self.learn_columns(prepared.data, run)
        return self.recipe().learn(
            prepared.data, run.watch, run.seed, prepared.relations.tree_space(prepared.data)
        )
