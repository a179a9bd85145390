"""The program of least description length."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.clause_learner import ClauseLearner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.models.clauses import ClauseModel


@dataclass(kw_only=True, eq=False, repr=False)
class Mdl(ClauseLearner):
    """Searches for the shortest description: a program, with recursion and invented predicates."""

    name: ClassVar[str] = "mdl"

    cost: str = setting(
        "adaptive",
        "Whether an error costs what the noise in the data suggests, or one literal.",
        choices=("adaptive", "size+errors"),
    )
    exact: bool = setting(False, "Go on until the program is proved best within the bias.")
    invent: bool | None = setting(
        None, "Invent predicates. If auto, under enable_pi, or with no bias."
    )
    beam: int = setting(4, "Partial clauses kept at each step of the beam search.", 1)
    budget: float = setting(0.2, "Work after which to keep the best so far, in 10^9 row tests.")

    def learn_clauses(self, task: "Task", run: Run) -> "ClauseModel":
        from relearn.learners.program_run import ProgramRun

        return ProgramRun(self, task, run).learn()
