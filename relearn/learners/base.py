"""What every learner offers: scikit-learn's estimator protocol, saving and printing."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

from relearn.control import Stop, Watch, Workers
from relearn.errors import RelearnError
from relearn.learners.settings import find, setting, settings_of

if TYPE_CHECKING:
    import numpy as np

    from relearn.data.task import Task
    from relearn.engine.jit import Floats
    from relearn.learners.classes import ClassPredictions
    from relearn.learners.results import Evaluation, Predictions, Run
    from relearn.models.clauses import ClauseModel

Progress = Callable[[str], None]


@dataclass(kw_only=True, eq=False)
class Learner:
    """After `fit`, `model_` is what was learned and `run_` says how the learning went."""

    name: ClassVar[str]

    seed: int = setting(0, "Seeds the sampling of examples in large tasks.")
    jobs: int | None = setting(None, "Threads; every core if none. The model is the same.", 1, True)
    time_limit: float | None = setting(
        None, "Seconds after which to keep the best so far.", 0, True
    )

    def _learn(
        self, task: "Task", watch: Watch, workers: Workers, progress: Progress
    ) -> "tuple[ClauseModel, Run]":
        raise NotImplementedError

    def _work_budget(self) -> float:
        return float("inf")

    def fit(self, task: "Task", progress: Progress | None = None) -> Self:
        """`progress` is called with a line of text whenever there is news."""
        from relearn.data.task import Task
        from relearn.engine.jit import on_compile

        self.set_params(**self.get_params())
        if not isinstance(task, Task):
            raise TypeError("fit takes a task, as made by relearn.load")
        started, watch = time.perf_counter(), Watch(self.time_limit, self._work_budget())
        # Compiling happens once after installation, and does not count against the time limit.
        compiling = on_compile(lambda: None, watch.extend)
        with Workers(self.jobs) as workers, compiling, watch.catching_interrupts():
            self.model_, self.run_ = self._learn(task, watch, workers, progress or _ignore)
        self.run_.seconds = time.perf_counter() - started
        return self

    @property
    def model(self) -> "ClauseModel":
        if not hasattr(self, "model_"):
            raise RelearnError(f"this {self.name} has learned nothing yet", hint="Call fit first.")
        return self.model_

    @property
    def stop_(self) -> Stop:
        return self.run_.stop

    def predictions(self, task: "Task") -> "Predictions | ClassPredictions":
        """For the task's plain facts of the target or, if it has none, for its examples."""
        from relearn.learners.classes import classify, open_questions
        from relearn.learners.results import predict

        if questions := open_questions(self.model, task):
            return classify(self.model, task, questions)
        return predict(self.model, task, task.questions(self.model.target))

    def predict(self, task: "Task") -> "np.ndarray":
        """True or false for each question; or its class, where questions leave that open."""
        return self.predictions(task).predicted

    def predict_proba(self, task: "Task") -> "Floats":
        """A row for each question. The columns are false and true, or `predictions().classes`."""
        return self.predictions(task).probabilities

    def test(self, task: "Task") -> "Evaluation":
        """Score the task's examples, and no others."""
        from relearn.learners.classes import rival_classes
        from relearn.learners.results import Evaluation, predict

        found = predict(self.model, task, task.examples(self.model.target))
        found.warnings += rival_classes(self.model, task, found)
        return Evaluation(found)

    def score(self, task: "Task") -> float:
        return self.test(task).scores.accuracy or 0.0

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in settings_of(self)}

    def set_params(self, **values: Any) -> Self:
        known = settings_of(self)
        for name, value in values.items():
            setattr(self, name, known[find(name, self.name, known)].checked(value))
        return self

    def export(self, form: str = "prolog") -> str:
        """The model as `text`, as a `prolog` file or as `json`."""
        from relearn.formats import export, model_file

        if form == "json":
            kept = {n: getattr(self, n) for n, s in settings_of(self).items() if not s.of_run}
            return model_file.to_json(model_file.Stored(self.name, kept, self.model))
        if form not in ("text", "prolog"):
            raise RelearnError(f"cannot export as {form}", hint="Choose text, prolog or json.")
        return export.model_as_prolog(self.model) if form == "prolog" else str(self.model)

    def save(self, path: str | PathLike[str]) -> None:
        from relearn.formats.output import replacing

        with replacing(path) as file:
            file.write(self.export("json") + "\n")

    def __str__(self) -> str:
        return str(self.model_) if hasattr(self, "model_") else repr(self)


def _ignore(_: str) -> None:
    pass
