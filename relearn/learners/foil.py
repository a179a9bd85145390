"""FOIL: the covering loop over the space of clauses."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.control import Watch, Workers
from relearn.learners.base import Learner, Progress
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.learners.results import Run
    from relearn.models.clauses import ClauseModel

_WHERE_INFERRED = "If auto, only where no bias lists the body's predicates."


@dataclass(kw_only=True, eq=False)
class Foil(Learner):
    """Learns Horn clauses one at a time by information gain, and prunes by description length."""

    name: ClassVar[str] = "foil"

    beam: int = setting(4, "Partial clauses kept at each step. 1 is hill climbing.", 1)
    lookahead: int = setting(2, "Literals that only add variables which a step may look past.")
    max_body: int | None = setting(None, "Most literals in a body. If none, as the bias says.")
    max_vars: int | None = setting(
        None, "Most variables in a clause. If none, as the bias says.", 1
    )
    max_clauses: int | None = setting(None, "Most clauses. If none, as the bias says.", 1)
    constants: bool | None = setting(None, f"Allow constants in literals. {_WHERE_INFERRED}")
    thresholds: bool | None = setting(None, f"Allow comparisons of numbers. {_WHERE_INFERRED}")
    negation: bool | None = setting(None, f"Allow negation and inequality. {_WHERE_INFERRED}")
    recursion: bool | None = setting(None, "Allow recursion. If auto, unless a bias rules it out.")
    closed_world: bool = setting(False, "Take every tuple that is not a positive as a negative.")
    prune: bool = setting(True, "Drop clauses and literals that cost more than they explain.")
    max_steps: int = setting(200_000, "Steps that the solver may take in one proof.", 1)
    budget: float = setting(3.0, "Work after which to keep the best so far, in 10^9 row tests.")

    def _work_budget(self) -> float:
        return self.budget * 1e9

    def _learn(
        self, task: "Task", watch: Watch, workers: Workers, progress: Progress
    ) -> "tuple[ClauseModel, Run]":
        from relearn.learners.clause_run import ClauseRun
        from relearn.search.closures import transitive_closures
        from relearn.search.covering import Covering

        run = ClauseRun(self, task, watch, workers, progress)
        with run.stoppable():
            for space, judge in run.problems(self.lookahead):
                covering = Covering(judge, self.beam, run.bias.limits.max_clauses, run.report)
                with run.keeping(space, covering):
                    covering.run(self.prune)
                    if space.recurses and self.prune:
                        covering.try_recursion(transitive_closures(space))
        return run.result()
