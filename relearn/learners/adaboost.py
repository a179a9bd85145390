"""AdaBoost: the booster with reweighted examples and a vote."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.control import Stopped
from relearn.learners.bagging import Ensemble
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class AdaBoost(Ensemble):
    """Takes a vote among models that each attend most to what those before them got wrong."""

    name: ClassVar[str] = "adaboost"
    meets_costs = "calibration"
    works_in_python: ClassVar[bool] = True
    tree_defaults: ClassVar[dict[str, object]] = {"criterion": "gini", "confidence": 0.25}

    rounds: int = setting(50, "Most trials.", 1, 100_000)
    rate: float = setting(1.0, "Multiplies each trial's say.", 1e-9, 1e6)
    resample: bool = setting(
        False, "Give a trial a sample drawn by the weights, and not the weights."
    )

    def combine(
        self, data: "Dataset", run: Run, learn: "Callable[[Dataset, Run], Predictor]"
    ) -> "Predictor":
        from relearn.search.boosting import Adaptive, boost

        def trial(weighted: "Dataset") -> "Predictor":
            own = run.for_member(*run.new_seeds(1))
            if self.resample:
                weighted = weighted.weighted(weighted.resampled(own.random, by_weight=True))
            return learn(weighted, own)

        stages = Adaptive(data, trial, self.rate)
        if reason := boost(stages, self.rounds, run.watch, run.progress):
            run.notes.append(reason)
        if not stages.members:
            raise Stopped(run.watch.stop)
        return stages.model()
