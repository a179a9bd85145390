"""Nearest neighbours."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import SettingError
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor
    from relearn.search.points import Cloud


SCALES = "relevance", "robust", "standard", "none"
SCALE = (
    "How columns count in a distance: as they are, standardised, with long tails drawn in too, "
    "or further weighted by their relevance."
)


def cloud_of(data: "Dataset", scale: str, run: Run) -> "Cloud":
    from relearn.search.points import Cloud, by_relevance, fit_scaling

    if scale != "relevance":
        return Cloud.of(data, fit_scaling(data, scale))
    return Cloud.of(data, by_relevance(data, fit_scaling(data, "robust"), run.watch, run.seed))


@dataclass(kw_only=True, eq=False, repr=False)
class Knn(Learner):
    """Lets the nearest training rows vote, or for a number takes their mean."""

    name: ClassVar[str] = "knn"
    regresses: ClassVar[bool] = True
    meets_costs = "calibration"

    k: int | None = setting(
        None, "Neighbours. If none, the best when each row is left out.", 1, 10_000
    )
    votes: str = setting(
        "kernel",
        "Weighted by a bell curve, alike, or by inverse distance; or by each class's nearest row.",
        choices=("kernel", "uniform", "distance", "ranking"),
    )
    scale: str = setting(
        "auto", f"{SCALE} If auto, the better of robust and relevance.", choices=("auto", *SCALES)
    )

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.models.neighbours import Neighbours
        from relearn.search.prototypes import SIZES, left_out_errors

        if self.votes == "ranking" and not data.target.classes:
            raise SettingError("votes=ranking is for classes")
        sizes, best = [1] if self.votes == "ranking" else [self.k] if self.k else SIZES, None
        for scale in ["robust", "relevance"] if self.scale == "auto" else [self.scale]:
            cloud = cloud_of(data, scale, run)
            is_open = (self.scale == "auto" or len(sizes) > 1) and not run.watch.is_over
            errors = left_out_errors(cloud, sizes, self.votes) if is_open else [float("inf")]
            if best is None or min(errors) < best[0]:
                best = min(errors), sizes[errors.index(min(errors))], cloud
        assert best
        _, k, (scaling, points, y, weights, classes) = best
        model = Neighbours(
            scaling, points, y.astype(float), weights, min(k, len(y)), self.votes, classes
        )
        model.outputs(data.table.values[:1])  # so that the first prediction finds its index built
        return model
