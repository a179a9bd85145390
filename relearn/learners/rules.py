"""Rule sets: covering as in FOIL, revision as in RIPPER, and a tree's leaves as a second start."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor
    from relearn.search.rule_lists import RuleLearning
    from relearn.search.table_space import Limits


@dataclass(kw_only=True, eq=False, repr=False)
class Rules(Learner):
    """Learns a short list of if-then rules, of which the first that applies decides."""

    name: ClassVar[str] = "rules"
    works_in_python: ClassVar[bool] = True

    max_clauses: int | None = setting(None, "Most rules, not counting the default.", 1)
    max_body: int | None = setting(None, "Most conditions in a rule.")
    prune: bool = setting(True, "Drop rules and conditions that cost more than they explain.")
    passes: int = setting(2, "Times to revise each rule beside the others.")

    def learning(self, data: "Dataset", run: Run, limits: "Limits") -> "RuleLearning":
        from relearn.search.rule_lists import RuleLearning

        return RuleLearning(data, limits, self.prune, self.passes, run.watch)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.table_space import Limits

        return self.learning(data, run, Limits(self.max_clauses, self.max_body)).rule_list()
