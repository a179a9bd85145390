"""FOIL: the covering loop over the space of clauses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.clause_learner import ClauseLearner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.models.clauses import ClauseModel


@dataclass(kw_only=True, eq=False, repr=False)
class Foil(ClauseLearner):
    """Learns Horn clauses one at a time by information gain, and prunes by description length."""

    name: ClassVar[str] = "foil"

    beam: int = setting(4, "Partial clauses kept at each step. 1 is hill climbing.", 1)
    lookahead: int = setting(2, "Literals that only add variables which a step may look past.")
    prune: bool = setting(True, "Drop clauses and literals that cost more than they explain.")
    budget: float = setting(3.0, "Work after which to keep the best so far, in 10^9 row tests.")

    def learn_clauses(self, task: "Task", run: Run) -> "ClauseModel":
        from relearn.learners.clause_run import ClauseRun
        from relearn.search.closures import transitive_closures
        from relearn.search.covering import Covering

        run.watch.budget = self.budget * 1e9
        clauses = ClauseRun(self, task, run)
        with run.watch.stoppable():
            for space, judge in clauses.problems(self.lookahead):
                covering = Covering(
                    judge, self.beam, clauses.bias.limits.max_clauses, clauses.report
                )
                with clauses.keeping(space, covering):
                    covering.run(self.prune)
                    if space.recurses and self.prune:
                        covering.try_recursion(transitive_closures(space))
        return clauses.result("-s beam=16 -s lookahead=3, or -s prune=false")

    def table_settings(self) -> dict[str, object]:
        """`rules` is FOIL with more polish."""
        return {"prune": self.prune, "passes": 0}
