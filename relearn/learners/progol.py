"""Progol: the covering loop over the clauses below a bottom clause, with Aleph's settings."""

from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, ClassVar

from relearn.data.scores import SCORES
from relearn.learners.clause_learner import ClauseLearner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.models.clauses import ClauseModel


@dataclass(kw_only=True, eq=False, repr=False)
class Progol(ClauseLearner):
    """Generalises one example at a time from its bottom clause, as Progol and Aleph do."""

    name: ClassVar[str] = "progol"

    i: int | None = setting(None, "Layers of new variables. If none, as the task says, or 2.", 1)
    clauselength: int | None = setting(
        None, "Most literals, with the head. If none, as the task says, or 4.", 1
    )
    nodes: int | None = setting(
        None, "Most clauses tried for one example. If none, as the task says, or 5000.", 1
    )
    noise: float | None = setting(
        None, "Most negatives that a clause covers, or inf. If none, as the task says, or 0."
    )
    minacc: float | None = setting(None, "Least precision of a clause.", most=1)
    minpos: int | None = setting(None, "Least positives that a clause adds.")
    minscore: float | None = setting(None, "Least score of a clause.", -inf)
    evalfn: str | None = setting(
        None, "The score of a clause. If none, as the task says, or coverage.", choices=SCORES
    )
    m: float | None = setting(
        None, "The prior's weight in mestimate. If none, the root of the examples covered."
    )
    gsamplesize: int | None = setting(
        None, "Random examples for posonly. If none, as the task says, or 100.", 1
    )
    budget: float = setting(10.0, "Work after which to keep the best so far, in 10^9 row tests.")

    def learn_clauses(self, task: "Task", run: Run) -> "ClauseModel":
        from relearn.learners.seeded_run import SeededRun

        return SeededRun(self, task, run).learn()
