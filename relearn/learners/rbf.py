"""The radial basis network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.knn import SCALE, SCALES, cloud_of
from relearn.learners.logistic import CRITERIA, CRITERION
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Rbf(Learner):
    """Recodes each row by its nearness to the centres of k-means, and fits a linear layer."""

    name: ClassVar[str] = "rbf"
    regresses: ClassVar[bool] = True
    works_in_python: ClassVar[bool] = True
    meets_costs = "chances"

    k: int | None = setting(
        None, "Centres. If none, four times the root of the rows, up to 200.", 1, 10_000
    )
    width: float = setting(1.5, "Of a unit, in typical distances between centres.", 0.01)
    scale: str = setting("relevance", SCALE, choices=SCALES)
    criterion: str = setting("mmi", CRITERION, choices=CRITERIA)
    l2: float = setting(0.1, "Draws the output weights towards 0.")

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.networks import Lesson, radial_basis

        cloud = cloud_of(data, self.scale, run)
        k = self.k or min(200, round(4 * len(cloud.y) ** 0.5))
        return radial_basis(
            Lesson.of(cloud, self.criterion), k, self.width, self.l2, run.random, run.watch
        )
