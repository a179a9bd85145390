"""The attentional cascade of Viola and Jones."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.boost import Boost
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.engine.jit import Mask
    from relearn.models.ensembles import TreeSum
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Cascade(Learner):
    """Rejects most negatives early, by stages of boosted stumps that keep nearly all positives."""

    name: ClassVar[str] = "cascade"
    works_in_python: ClassVar[bool] = True

    stages: int = setting(10, "Most stages.", 1, 1000)
    detection: float = setting(0.99, "Share of the positives that each stage has to keep.", 0.5, 1)
    leak: float = setting(
        0.3, "Share of the negatives that a stage should let through at most.", 0, 1
    )
    rounds: int = setting(64, "Most stumps in a stage.", 1, 100_000)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import numpy as np

        from relearn.data.labels import Labels, Target
        from relearn.models import committees
        from relearn.search.trees import lone_leaf

        positive = data.positive_of_two(self.name)
        labels = Labels(Target("", (False, True)), (data.y == positive).astype(np.int32))
        left, stages = replace(data, labels=labels), list["TreeSum"]()
        passed = [left.class_weights()]
        while len(stages) < self.stages and passed[-1].all() and not run.watch.is_over:
            stage, kept = self._stage(left, run)
            left = left.weighted(left.weights * kept)
            if stages and left.class_weights()[0] == passed[-1][0]:
                break
            stages.append(stage)
            passed.append(left.class_weights())
        return (
            committees.Cascade(tuple(stages), positive, np.array(passed))
            if stages
            else lone_leaf(data)
        )

    def _stage(self, data: "Dataset", run: Run) -> "tuple[TreeSum, Mask]":
        """The fewest stumps that meet both rates, with the rows that they let through."""
        import numpy as np

        from relearn.models.ensembles import TreeSum

        totals, is_positive = data.class_weights(), (data.y == 1) & (data.weights > 0)
        boost = Boost(
            rounds=self.rounds,
            max_depth=1,
            rate=0.7,
            row_share=1,
            column_share=1,
            choice_cost=0,
            min_leaf=1e-3,
            l2=1,
        )
        whole = boost.learn_columns(
            data.weighted(data.weights * (totals.mean() / totals)[data.y]),
            run.for_member(*run.new_seeds(1)),
        )
        assert isinstance(whole, TreeSum)
        scores = np.zeros(len(data))
        for size in range(min(1, len(whole.trees)), len(whole.trees) + 1):
            stump = replace(whole, trees=whole.trees[size - 1 : size], base=np.zeros(1))
            scores += stump.scores(data.table.values)[:, 0]
            own, weights = scores[is_positive], data.weights[is_positive]
            least = np.quantile(own, 1 - self.detection, weights=weights, method="inverted_cdf")
            lower = scores[(scores < least - 1e-9) & (data.weights > 0)]
            cut = (least + lower.max()) / 2 if len(lower) else least - 1
            if data.weights[(scores > cut) & (data.y == 0)].sum() <= self.leak * totals[0]:
                break
        stage = replace(whole, trees=whole.trees[:size], base=np.array([-cut]), importance={})
        return stage, scores > cut
