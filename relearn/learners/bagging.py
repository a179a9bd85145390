"""Bagging: the mean of models that each learn from a bootstrap sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from relearn.control import Stop, Stopped, Workers
from relearn.errors import SettingError
from relearn.learners import CLASSES, learner_class
from relearn.learners.base import Learner, Model
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.tree import MAX_DEPTH

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.data.labels import Aim
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.predictor import Predictor

BASE = "The learner of each member. In Python it may be one with settings of its own."
BOOTSTRAP = "Draw each member's rows with replacement. If not, each sees them all."
_JUDGED_ROWS = 2000  # for the error out of bag


@dataclass(kw_only=True, eq=False, repr=False)
class Ensemble(Learner):
    """A learner whose members come from another."""

    tree_defaults: ClassVar[dict[str, object]]

    base: str | Learner = setting("tree", BASE, choices=tuple(CLASSES))
    max_depth: int | None = setting(None, f"{MAX_DEPTH} For members that are trees.")

    def member(self) -> Learner:
        if isinstance(self.base, Learner):
            member = type(self.base)(**self.base.get_params(deep=False))
        else:
            member = learner_class(self.base)().set_params(
                **(self.tree_defaults if self.base == "tree" else {})
            )
        member.set_params(**({} if self.max_depth is None else {"max_depth": self.max_depth}))
        member.checked_params()
        if member.decides:
            raise SettingError(
                "costs, balance and thresholds are for the whole ensemble, not its base"
            )
        return member

    def combine(
        self, data: "Dataset", run: Run, learn: "Callable[[Dataset, Run], Predictor]"
    ) -> "Predictor":
        raise NotImplementedError

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        return self.combine(data, run, self.member().learn_member)

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.task import Task

        member = self.member()
        if (
            not (member.searches_clauses and isinstance(task, Task))
            or task.examples().positive.all()
        ):
            return super().learn_task(task, run)
        from relearn.learners.clause_members import ClauseMembers, inherit_queries
        from relearn.learners.clause_run import ClauseRun
        from relearn.models.table_model import TableModel

        inherit_queries(member, self)
        if self.closed_world or member.closed_world:  # once, while all the positives are there
            with run.watch.stoppable():
                closed = ClauseRun(replace(member, closed_world=True), task, run).labelled()
                task = task.with_examples(closed.examples)
            member.closed_world = False
        members = ClauseMembers(task, member.max_steps)
        # One at a time, since members add columns.
        alone, learn = replace(run, workers=Workers()), partial(members.learn, member)
        predictor = self.combine(members.data, alone, learn)
        return TableModel(members.data.target, members.schema(), predictor)


@dataclass(kw_only=True, eq=False, repr=False)
class Bagging(Ensemble):
    """Averages models of any kind, each learned from a bootstrap sample of the rows."""

    name: ClassVar[str] = "bagging"
    meets_costs = "calibration"
    tree_defaults: ClassVar[dict[str, object]] = {"prune": False, "criterion": "gain"}
    regresses: ClassVar[bool] = True

    trees: int = setting(50, "Members.", 1, 100_000)
    bootstrap: bool = setting(True, BOOTSTRAP)
    column_share: float = setting(1.0, "Of the columns, to draw for each member.", 1e-9, 1)

    @property
    def aim(self) -> "Aim":
        return (
            "classify"
            if self.decides and self.task == "auto"
            else self.member().set_params(task=self.task).aim
        )

    def combine(
        self, data: "Dataset", run: Run, learn: "Callable[[Dataset, Run], Predictor]"
    ) -> "Predictor":
        import numpy as np

        from relearn.data.dataset import Dataset
        from relearn.models.committees import Narrowed

        width = len(data.table.columns)

        def on_some(sample: Dataset, own: Run) -> "Predictor":
            size = max(1, round(self.column_share * width))
            columns = np.sort(own.random.choice(width, size, replace=False)).astype(np.int32)
            narrow = Dataset(sample.table.select(columns.tolist()), sample.labels, sample.weights)
            return Narrowed(learn(narrow, own), columns)

        is_whole = self.column_share == 1 or not width
        return bag(data, run, learn if is_whole else on_some, self.trees, self.bootstrap)


def bag(
    data: "Dataset",
    run: Run,
    learn: "Callable[[Dataset, Run], Predictor]",
    size: int,
    bootstrap: bool,
) -> "Predictor":
    """Members are learned side by side, and each from a seed of its own."""
    import numpy as np

    from relearn.models.ensembles import Vote

    judged = np.arange(0, len(data), 1 + len(data) // _JUDGED_ROWS)
    seeds, watch, progress = run.new_seeds(size), run.watch, run.progress

    def learn_member(number: int) -> "tuple[Predictor, np.ndarray, Stop] | None":
        if number and watch.is_over:
            return None
        with watch.stoppable():
            own = Run(watch, Workers(), seeds[number])
            weights = data.resampled(own.random) if bootstrap else data.weights
            member = learn(data.weighted(weights), own)
            progress(f"Member {number + 1} of {size}")
            return member, weights[judged] == 0, watch.stop
        return None

    learned = [*filter(None, run.workers.spread(learn_member, range(size), watch.check))]
    if len(learned) < size:
        with watch.stoppable():  # to note why
            watch.check()
    if not learned:
        raise Stopped(run.watch.stop)
    members, unseen, stops = zip(*learned, strict=True)
    watch.stop = next((stop for stop in (watch.stop, *stops) if stop != "complete"), "complete")
    vote = Vote(members, np.ones(len(members)), len(data.target.classes or ()))
    vote.judge_out_of_bag(data.cells()[judged], data.y[judged], np.array(unseen))
    return vote
