"""FOIL: the covering loop over the space of clauses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.clauses import ClauseModel
    from relearn.models.predictor import Predictor
    from relearn.models.table_model import TableModel


@dataclass(kw_only=True, eq=False, repr=False)
class Foil(Learner):
    """Learns Horn clauses one at a time by information gain, and prunes by description length."""

    name: ClassVar[str] = "foil"
    works_in_python: ClassVar[bool] = True
    searches_clauses: ClassVar[bool] = True

    beam: int = setting(4, "Partial clauses kept at each step. 1 is hill climbing.", 1)
    lookahead: int = setting(2, "Literals that only add variables which a step may look past.")
    max_body: int | None = setting(None, "Most literals in a body. If none, as the bias says.")
    max_vars: int | None = setting(
        None, "Most variables in a clause. If none, as the bias says.", 1
    )
    max_clauses: int | None = setting(None, "Most clauses. If none, as the bias says.", 1)
    recursion: bool | None = setting(None, "Allow recursion. If auto, unless a bias rules it out.")
    prune: bool = setting(True, "Drop clauses and literals that cost more than they explain.")
    budget: float = setting(3.0, "Work after which to keep the best so far, in 10^9 row tests.")

    def learn_task(self, task: "Task | TableTask", run: Run) -> "ClauseModel | TableModel":
        from relearn.data.task import Task

        if not isinstance(task, Task):
            return super().learn_task(task, run)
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
        return clauses.result("-s beam=16 -s lookahead=3")

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        """A table's conditions are FOIL's literals, and `rules` is that with more polish."""
        from relearn.learners.rules import Rules

        plain = Rules(
            max_body=self.max_body, max_clauses=self.max_clauses, prune=self.prune, passes=0
        )
        return plain.learn_columns(data, run)
