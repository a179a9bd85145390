"""AdaBoost: the booster with reweighted examples and a vote."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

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

    rounds: int = setting(50, "Most trials.", 1, 100_000)
    rate: float = setting(1.0, "Multiplies each trial's say.", 1e-9, 1e6)
    resample: bool = setting(
        False, "Give a trial a sample drawn by the weights, and not the weights."
    )

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.boosting import Adaptive, boost

        member = self.member(criterion="gini", confidence=0.25)

        def learn(weighted: "Dataset") -> "Predictor":
            own = run.for_member(*run.new_seeds(1))
            return member.learn_member(
                weighted.weighted(weighted.resampled(own.random, by_weight=True))
                if self.resample
                else weighted,
                own,
            )

        stages = Adaptive(data, learn, self.rate)
        if reason := boost(stages, self.rounds, run.watch, run.progress):
            run.notes.append(reason)
        return stages.model()
