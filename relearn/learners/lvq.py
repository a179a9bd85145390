"""Learning vector quantisation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.knn import SCALE, SCALES, cloud_of
from relearn.learners.logistic import CRITERIA
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


_MOVES, _FEWEST_EPOCHS, _MOST_EPOCHS = 100_000, 5, 100
_DRAWN_IN = 0.1  # of the way to the mean of its class


@dataclass(kw_only=True, eq=False, repr=False)
class Lvq(Learner):
    """Moves a few prototypes of each class, of which the nearest decides."""

    name: ClassVar[str] = "lvq"
    works_in_python: ClassVar[bool] = True

    k: int | None = setting(
        None, "Prototypes in all. If none, the root of the rows, up to 100.", 1, 10_000
    )
    start: str = setting("k_means", "Where they start.", choices=("k_means", "random"))
    update: str = setting(
        "mmi",
        "Kohonen's rules, of which lvq2 goes on from lvq; or quasi-Newton steps on a criterion.",
        choices=("lvq", "lvq2", *CRITERIA),
    )
    epochs: int | None = setting(
        None, "Passes, or steps. If none, 5 to 100 passes, or 20 steps.", 1
    )
    rate: float = setting(0.03, "How far Kohonen's first moves go. It falls to 0.", 1e-9, 1)
    window: float = setting(0.3, "For lvq2: how near the border a row has to be.", 1e-9, 1)
    scale: str = setting("relevance", SCALE, choices=SCALES)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.models.neighbours import Prototypes, class_distances
        from relearn.search import objectives
        from relearn.search.points import centres_by_class
        from relearn.search.prototypes import prototype_loss, quantise

        cloud = cloud_of(data, self.scale, run)
        cloud, rows = cloud.take(run.random.permutation(len(cloud.y))), len(cloud.y)
        k = self.k or min(100, round(rows**0.5))
        some = cloud.take(objectives.glance_at(cloud.weights))
        centres, labels = centres_by_class(cloud, k, run.random, self.start == "k_means")
        # Equal rows of different classes would give prototypes that nothing could part.
        for label in set(labels.tolist()):
            own = labels == label
            centres[own] += _DRAWN_IN * (cloud.points[cloud.y == label].mean(axis=0) - centres[own])

        def sharpness() -> float:
            distances = class_distances(some.points, centres, labels, cloud.classes)[0]
            return objectives.sharpness(-distances, some.y, some.weights)

        if self.update in CRITERIA:
            loss = prototype_loss(cloud, labels, objectives.CRITERIA[self.update], sharpness())
            centres[:] = objectives.quasi_newton(loss, centres, self.epochs or 20, 1e-6, run.watch)
        else:
            epochs = self.epochs or min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _MOVES // rows))
            start = cloud, centres, labels
            quantise(*start, epochs, self.rate, 0.0, run.random, run.watch)
            if self.update == "lvq2":  # which drifts if it goes on for long
                epochs = max(1, epochs // 5)
                quantise(*start, epochs, self.rate, self.window, run.random, run.watch)
        priors = data.class_weights() / data.weights.sum()
        return Prototypes(cloud.scaling, centres, labels, sharpness(), priors, cloud.classes)
