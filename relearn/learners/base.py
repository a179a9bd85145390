"""What every learner offers: fitting, predicting, testing, saving and printing."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, TypeAlias

from relearn.cluster import workers_for
from relearn.control import Stop, Watch
from relearn.errors import RelearnError
from relearn.learners.estimator import Estimator
from relearn.learners.run import STOPS, AtHome, Progress, Run, Separation, silence
from relearn.learners.settings import setting, settings_of, size_in_bytes

if TYPE_CHECKING:
    import numpy as np

    from relearn.data.dataset import Dataset
    from relearn.data.labels import Aim
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.engine.jit import Floats
    from relearn.learners.applying import Predicted
    from relearn.learners.preparation import Prepared
    from relearn.learners.rankings import Ranking
    from relearn.learners.results import Evaluation
    from relearn.learners.sequence_results import SequenceEvaluation
    from relearn.learners.table_results import TableEvaluation
    from relearn.models.clauses import ClauseModel
    from relearn.models.explanations import Explanation
    from relearn.models.paths import PathModel
    from relearn.models.predictor import Predictor
    from relearn.models.sequences import SequenceModel
    from relearn.models.table_model import TableModel

Model: TypeAlias = "ClauseModel | TableModel | PathModel | SequenceModel"
Judged: TypeAlias = "Evaluation | TableEvaluation | Ranking | SequenceEvaluation"


@contextmanager
def running(learner: Estimator, progress: Progress | None, within: Watch | None) -> Iterator[Run]:
    from relearn.engine import blas
    from relearn.engine.jit import on_compile

    learner.checked_params()
    workers = workers_for(learner.jobs, learner.cluster)
    started, memory = time.perf_counter(), size_in_bytes(learner.memory_limit)
    watch = Watch(learner.time_limit, within=within, memory=memory)
    if not within and watch.spare_bytes() < 0:
        raise RelearnError(
            f"the data and the program already take up the memory limit of {learner.memory_limit}",
            hint="Raise it, or learn from a sample.",
        )
    # Compiling happens once after installation, and does not count against the time limit.
    compiling = on_compile(lambda: None, watch.extend)
    with workers, blas.one_thread(), compiling, watch.catching_interrupts():
        run = Run(watch, workers, learner.seed, AtHome(progress or silence))
        yield run
    run.seconds = time.perf_counter() - started
    run.notes += [STOPS[watch.stop]] if watch.stop in STOPS else []


@dataclass(kw_only=True, eq=False, repr=False)
class Learner(Estimator):
    """X is a task from `relearn.load`, an array, a sparse matrix or a data frame.

    After `fit`, `model_` is what was learned and `run_` says how the learning went.
    """

    # By weighting the examples, by trusting its probabilities, or by first calibrating those.
    meets_costs: ClassVar[Literal["weights", "chances", "calibration"]] = "weights"

    costs: str | None = setting(
        None,
        "Of errors, as yes=10 for missing a class or yes:no=10 for one confusion, between "
        "semicolons. Others cost 1.",
        group="decisions",
    )
    balance: str = setting(
        "none",
        "Make the classes count alike: by weights, or by sampling down or up.",
        choices=("none", "weights", "down", "up"),
        group="decisions",
    )
    calibrate: str = setting(
        "none",
        "Fit the probabilities to the outcomes of five inner folds.",
        choices=("none", "sigmoid", "isotonic"),
        group="decisions",
    )
    threshold: str | None = setting(
        None,
        "The probability above which the positive class is named. The word cost chooses the "
        "cheapest in inner folds.",
        group="decisions",
    )
    max_fpr: float | None = setting(
        None,
        "Choose the threshold that lets through this share of negatives.",
        0,
        1,
        group="decisions",
    )

    @property
    def decides(self) -> bool:
        """Whether any setting asks for more than the likeliest class."""
        own = (s for s in settings_of(self).values() if s.group == "decisions")
        given = ((getattr(self, s.name), s.default) for s in own)
        # Costs may be an array, which cannot be compared.
        return any(not isinstance(x, str | None) or x != default for x, default in given)

    @property
    def aim(self) -> "Aim":
        aim = super().aim
        return "classify" if aim == "auto" and self.decides else aim

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        """The method itself. Once the rows are binned, a stop still leaves a model."""
        raise NotImplementedError

    def learn_member(self, data: "Dataset", run: Run) -> "Predictor":
        """The same for a member of an ensemble, which has no need to be so exact."""
        return self.learn_columns(data, run)

    def _learn_prepared(self, prepared: "Prepared", run: Run) -> "Predictor":
        return self.learn_columns(prepared.data, run)

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.learners.preparation import prepare
        from relearn.models.table_model import TableModel

        prepared = prepare(self, task, run)
        predictor = None
        with run.watch.stoppable():
            predictor = self._learn_prepared(prepared, run)
        if predictor is None:  # stopped before the rows had been binned
            from relearn.search.trees import lone_leaf

            predictor = lone_leaf(prepared.data)
        has_rules = prepared.spare and predictor.rules() is not None
        schema = prepared.editable_schema() if has_rules else prepared.schema()
        return TableModel(prepared.data.target, schema, predictor)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        progress: Progress | None = None,
        within: Watch | None = None,
        separation: Separation | None = None,
    ) -> Self:
        """`y` may name a column of X. `progress` gets a line of text when there is news.

        A fit that is part of a validation is `within` its watch, and has its `separation`.
        """
        from relearn.data.fingerprints import Fingerprint

        with running(self, progress, within) as run:
            run.separation = separation or Separation()
            task = self.as_task(X, y, sample_weight, self.aim)
            if self.decides:
                from relearn.learners.deciding import learn_to_decide

                model = learn_to_decide(self, task, run)
            else:
                model = self.learn_task(task, run)
        if not run.evaluate and isinstance(X, type(task)):
            from relearn.learners.applying import evaluation

            run.evaluate = partial(evaluation, model, task, costs=self.checked_params()["costs"])
        self.model_, self.run_ = model, run
        self.seen_ = (
            None if hasattr(model, "relations") else Fingerprint.of(task, model.target.name)
        )
        return self

    def deciding(self, X: Any = None, y: Any = None, **settings: Any) -> Self:
        """A copy of the fitted learner that decides by other costs, calibration or thresholds.

        To calibrate or to choose a threshold, give examples that it was not learned from.
        """
        from relearn.learners.deciding import redecided

        return redecided(self, None if X is None else self.labelled_task(X, y), settings)

    @property
    def model(self) -> Model:
        if "model_" not in vars(self):
            raise self.not_fitted()
        return self.model_

    @property
    def stop_(self) -> Stop:
        return self.run_.stop

    @property
    def classes_(self) -> "np.ndarray":
        import numpy as np

        classes = getattr(self.model.target, "classes", (False, True))
        if classes is None:
            raise AttributeError("a model of a number has no classes")
        return np.array(classes, object if isinstance(classes[0], str) else None)

    @property
    def n_features_in_(self) -> int:
        return len(self.model.schema.inputs)  # type: ignore[union-attr]

    @property
    def feature_names_in_(self) -> "np.ndarray":
        import numpy as np

        schema = self.model.schema  # type: ignore[union-attr]
        if not schema.named:
            raise AttributeError("the columns had no names")
        return np.array(schema.inputs, object)

    def predictions(self, X: Any) -> "Predicted":
        """For each row; or for the plain facts of the target, or else the examples."""
        from relearn.learners.applying import predictions

        return predictions(self, self.model, self.as_task(X))

    def predict(self, X: Any) -> "np.ndarray":
        """Labels as they were given; for atoms, true or false, or the class left open."""
        return self.predictions(X).predicted

    @property
    def predict_proba(self) -> Any:
        """Called with X, gives a column for each of `classes_`. A model of a number has none."""
        if self.task == "regress" or ("model_" in vars(self) and not hasattr(self, "classes_")):
            raise AttributeError("only a model of classes has predict_proba")

        def predict_proba(X: Any) -> "Floats":
            return self.predictions(X).probabilities

        return predict_proba

    def test(self, X: Any, y: Any = None, costs: object = None) -> Judged:
        """Score the examples given, and no others. `costs` only price its errors."""
        from relearn.learners.applying import evaluation

        text = settings_of(self)["costs"].checked(self.costs if costs is None else costs)
        return evaluation(self.model, self.labelled_task(X, y), type(self).__name__, text)

    def labelled_task(self, X: Any, y: Any = None) -> "Task | TableTask":
        """With no y, a frame's labels are in the column that they were learned from."""
        names = getattr(X, "column_names", getattr(X, "columns", ()))  # Arrow's, or another's
        if y is None and self.model.target.name in [*names]:
            y = self.model.target.name
        return self.as_task(X, y, None, "classify" if hasattr(self, "classes_") else "regress")

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy; for a number, R squared; for a graph, the mean reciprocal rank; and for
        sequences with no labels, the mean log-probability of a symbol."""
        from relearn.learners.applying import score

        return score(self.model, self.labelled_task(X, y), type(self).__name__, sample_weight)

    def explain(self, X: Any, example: object, every_rule: bool = False) -> "Explanation":
        """`example` is an atom as text; or a row's identifier, or its number from 1.

        With `every_rule`, rules that fail are shown even where another has applied.
        """
        from relearn.learners.applying import explanation

        return explanation(self.model, self.as_task(X), example, every_rule)

    def importance(self) -> dict[str, float]:
        """For trees and their ensembles: each column's share of the gain, the greatest first."""
        from relearn.learners.applying import importance

        if (shares := importance(self.model)) is None:
            raise RelearnError("only trees and their ensembles rank columns", hint="Try `explain`.")
        return shares

    def export(self, form: str = "prolog") -> str:
        """The model as `text`, as a `prolog` file, as `sql`, `equations`, `dot` or `json`."""
        from relearn.formats import forms, model_file

        if form == "sql":
            return self.to_sql()
        if form == "json":
            known = settings_of(self)
            kept = {n: v for n, v in self.checked_params().items() if known[n].group != "run"}
            return model_file.to_json(
                model_file.Stored(self.name, kept, self.model, vars(self).get("seen_"))
            )
        return forms.model_as(self.model, form)

    def to_sql(
        self,
        background: "Task | TableTask | None" = None,
        *,
        dialect: str | None = None,
        table: str | None = None,
        with_facts: bool = False,
    ) -> str:
        """A query that adds a column `prediction` to the examples in `table`.

        The rules of a `background` are translated too. `with_facts` first makes tables of its
        facts and its examples. `dialect` is sqlite, duckdb or postgres. That and the table are by
        default those of the database that the model was learned from.
        """
        from relearn.formats.forms import no_such_form
        from relearn.learners.sql_export import as_sql
        from relearn.models.paths import PathModel
        from relearn.models.sequences import SequenceModel

        if isinstance(self.model, PathModel | SequenceModel):
            raise no_such_form(self.model, "sql")
        given = self.background if background is None else background
        return as_sql(self.model, given, dialect, table, with_facts)

    def save(self, path: str | PathLike[str]) -> None:
        """As Prolog if the name ends in .pl, and otherwise as a model file."""
        from relearn.formats.output import replacing
        from relearn.formats.suffixes import is_theory

        text = self.export("prolog" if is_theory(path) else "json")
        with replacing(path) as file:
            file.write(text + "\n")

    def _repr_html_(self) -> str:
        from html import escape

        from relearn.formats.html import model_as_html
        from relearn.learners.applying import importance
        from relearn.models.clauses import ClauseModel
        from relearn.models.table_model import TableModel

        if "model_" not in vars(self) or not isinstance(self.model, ClauseModel | TableModel):
            return f"<pre>{escape(str(self))}</pre>"
        return model_as_html(self.model, importance(self.model) or {})

    def __str__(self) -> str:
        return str(self.model_) if "model_" in vars(self) else repr(self)
