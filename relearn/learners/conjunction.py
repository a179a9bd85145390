"""The single best conjunction."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Conjunction(Learner):
    """Learns one rule, for the positive class or for whichever it describes best."""

    name: ClassVar[str] = "conjunction"
    works_in_python: ClassVar[bool] = True

    search: str = setting(
        "specialise", "From `true`, or from single positives.", choices=("specialise", "generalise")
    )
    criterion: str = setting(
        "difference",
        "Positives less negatives, Laplace's precision, FOIL's gain, or the difference in shares.",
        choices=("difference", "precision", "gain", "coverage"),
    )
    max_body: int = setting(6, "Most conditions.")
    prune: bool = setting(True, "Drop conditions that could be chance.")

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import numpy as np

        from relearn.models.rule_list import RuleList, first_rules
        from relearn.search.conjunctions import ConjunctionSearch, Propositions

        propositions, width, options = Propositions.of(data), data.target.outputs, []
        y, weights = data.y[propositions.rows], data.weights[propositions.rows]
        is_named = data.target.positive or data.target.classes == (False, True)
        for label in (
            [data.target.positive_class] if is_named and width == 2 else np.unique(y).tolist()
        ):
            search = ConjunctionSearch(propositions, y == label, weights, self.criterion, run.watch)
            found = (
                search.specialised(self.max_body)
                if self.search == "specialise"
                else search.generalised(run.random)
            )
            bodies = [
                *filter(
                    None, [propositions.body(search.shortened(found, self.max_body, self.prune))]
                )
            ]
            is_left = first_rules(bodies, data.table.values) == len(bodies)
            left = np.bincount(data.y[is_left], data.weights[is_left], width)
            right = left.max() + data.weights[~is_left & (data.y == label)].sum()
            options.append(
                (
                    right,
                    -sum(map(len, bodies)),
                    bodies,
                    [label] * len(bodies) + [int(left.argmax())],
                )
            )
        *_, bodies, classes = max(options, key=lambda option: option[:2])
        return RuleList.counted(bodies, classes, data.table.values, data.y, data.weights, width)
