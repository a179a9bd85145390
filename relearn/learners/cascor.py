"""Cascade-correlation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.logistic import CRITERIA, CRITERION
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Cascor(Learner):
    """Grows a network a unit at a time, each trained to go with the errors that are left."""

    name: ClassVar[str] = "cascor"
    regresses: ClassVar[bool] = True
    works_in_python: ClassVar[bool] = True

    units: int = setting(20, "Most hidden units.", 0, 1000)
    prune: bool = setting(True, "Keep only the units that repay their weights.")
    criterion: str = setting("mmi", CRITERION, choices=CRITERIA)
    l2: float = setting(0.1, "Draws the output weights towards 0.")

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.networks import Lesson, cascade_correlation
        from relearn.search.points import Cloud, fit_scaling

        scaling = fit_scaling(data, "robust" if data.target.classes else "straight")
        lesson = Lesson.of(Cloud.of(data, scaling), self.criterion)
        return cascade_correlation(lesson, self.units, self.l2, self.prune, run.random, run.watch)
