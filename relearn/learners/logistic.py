"""Logistic regression."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor

CRITERIA = "mmi", "squared", "mce", "corrective"
CRITERION = (
    "For classes: maximum mutual information, which is the likelihood; squared error; minimum "
    "classification error; or corrective training."
)


@dataclass(kw_only=True, eq=False, repr=False)
class Logistic(Learner):
    """Fits log-odds that are linear in the columns, for any number of classes."""

    name: ClassVar[str] = "logistic"
    meets_costs = "chances"
    usual_words = 50_000

    l2: float = setting(1.0, "Draws the weights of standardised columns towards 0.")
    criterion: str = setting("mmi", CRITERION, choices=CRITERIA)
    epochs: int = setting(300, "Most quasi-Newton steps.", 1)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import numpy as np

        from relearn.search.linear import Encoding, minimise, sharpened
        from relearn.search.objectives import criterion_for, weighted

        encoding, classes = Encoding(data, np.float64), data.target.outputs
        if classes == 1:
            return encoding.model(np.zeros((1, encoding.width)), classes)
        tolerance = max(1e-10, 1e-9 * min(len(data), 100_000) * (len(data) > 100))
        outputs = 1 if classes == 2 else classes
        criterion = criterion_for(self.criterion, classes, outputs)
        weights = minimise(
            encoding,
            outputs,
            lambda rows: weighted(criterion, data.y[rows], data.weights[rows]),
            self.l2,
            self.epochs,
            tolerance,
            run.watch,
        )
        if self.criterion != "mmi":
            return sharpened(encoding, weights, data)
        return encoding.model(weights, classes)
