"""scikit-learn's protocol for estimators, met without the second that it takes to import it."""

import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from relearn.errors import DataError, RelearnError
from relearn.learners import for_numbers
from relearn.learners.settings import find, setting, settings_of
from relearn.logic.limits import MAX_STEPS

if TYPE_CHECKING:
    from relearn.data.labels import Aim
    from relearn.data.table_task import Background, TableTask
    from relearn.data.task import Task


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator:
    """Settings, and the turning of X and y into a task."""

    name: ClassVar[str]
    regresses: ClassVar[bool] = False
    works_in_python: ClassVar[bool] = False  # between many short calls of kernels
    always_in_python: ClassVar[bool] = False
    usual_words: ClassVar[int] = 1000  # of each column, or many more if each costs little time
    searches_clauses: ClassVar[bool] = False  # and not columns, when it is given relations

    task: str = setting(
        "auto",
        "Whether a target of numbers is a class.",
        choices=("auto", "classify", "regress"),
        group="task",
    )
    identifiers: bool = setting(
        False, "Use even the columns that look like identifiers.", group="task"
    )
    construct: str | None = setting(
        None,
        "Ways to change a table's columns first, in order: any of super_charge, pick_and_mix, "
        "bacon, recode and winnow.",
        group="task",
    )
    key: str | None = setting(
        None, "The column that links a table into background. If none, it is found.", group="task"
    )
    links: str | None = setting(
        None,
        "Links to add, as orders.buyer=customers.id, or remove, as orders.buyer=none. Several are "
        "separated by semicolons.",
        group="task",
    )
    time: str | None = setting(
        None,
        "The columns that date rows, as orders.placed, between semicolons. Those not named are "
        "found. The word none says that the data is timeless.",
        group="task",
    )
    text: str | None = setting(
        None,
        "Columns to read as words, between semicolons. Those not named are found, unless one is "
        "the word none.",
        group="text",
    )
    words: str = setting(
        "presence",
        "What a word's column holds.",
        choices=("presence", "counts", "tfidf"),
        group="text",
    )
    ngrams: int = setting(1, "Most words in a row that make a term.", 1, 5, group="text")
    stop_words: str | None = setting(
        None, "Words to leave out. A first word english stands for a list.", group="text"
    )
    stem: str | None = setting(None, "The language whose endings to cut off.", group="text")
    min_texts: int = setting(2, "Fewest rows that must have a word.", 1, group="text")
    max_words: int | None = setting(
        None,
        "Most words of each column. If none, 50,000 for bayes, logistic and perceptron; or else "
        "1,000.",
        1,
        group="text",
    )
    select_words: str = setting(
        "association",
        "Keep the words that go with the target, or the commonest.",
        choices=("association", "frequency"),
        group="text",
    )
    background: object = setting(
        None, "In Python: a task, a path, or data frames by name.", group="run"
    )
    constants: bool | None = setting(
        None,
        "Allow constants. If auto, unless a bias lists the body's predicates.",
        group="queries",
    )
    thresholds: bool | None = setting(
        None, "Allow comparisons of numbers. If auto, likewise.", group="queries"
    )
    negation: bool | None = setting(
        None, "Allow negation and inequality. If auto, likewise.", group="queries"
    )
    aggregates: bool = setting(
        True,
        "Let features count solutions, and take their least, greatest, mean and sum.",
        group="queries",
    )
    max_features: int = setting(1000, "Most features to make of background.", 1, group="queries")
    max_chain: int = setting(
        6,
        "Most steps in a feature's query. 0 uses only the example's own arguments.",
        group="queries",
    )
    max_joins: int = setting(4, "Most keys that a feature follows between tables.", group="queries")
    closed_world: bool = setting(
        False, "Take every tuple that is not a positive as a negative.", group="queries"
    )
    max_steps: int = setting(
        200_000, "Steps that the solver may take in one proof.", 1, MAX_STEPS, group="queries"
    )
    seed: int = setting(0, "Seeds all sampling.", group="task")
    jobs: int | None = setting(
        None, "Threads; every core if none. The model is the same.", 1, group="run"
    )
    cluster: object = setting(
        None, "The address of a Dask scheduler; or in Python, a client.", group="run"
    )
    time_limit: float | None = setting(
        None, "Seconds after which to keep the best so far.", group="run"
    )
    memory_limit: str | None = setting(
        None,
        "As 500MB or 4GB, for the whole process. Near it, keep the best so far, which then "
        "depends on the machine.",
        group="run",
    )

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in settings_of(self)}
        inner = {n: v.get_params() for n, v in found.items() if deep and isinstance(v, Estimator)}
        return found | {f"{n}__{k}": v for n, values in inner.items() for k, v in values.items()}

    def set_params(self, **values: Any) -> Self:
        """As in scikit-learn, values are checked by `fit`."""
        for path, value in sorted(values.items()):
            name, _, rest = path.partition("__")
            if rest and isinstance(inner := getattr(self, name, None), Estimator):
                inner.set_params(**{rest: value})
            else:
                setattr(self, find(path, self.name, settings_of(self)), value)
        return self

    def checked_params(self) -> dict[str, Any]:
        return {name: s.checked(getattr(self, name)) for name, s in settings_of(self).items()}

    @property
    def aim(self) -> "Aim":
        if self.task == "regress" and not self.regresses:
            hint = f"For a number, use one of {', '.join(for_numbers())}."
            raise DataError(f"{self.name} predicts only classes", hint=hint)
        if self.task == "regress":
            return "regress"
        return "auto" if self.task == "auto" and self.regresses else "classify"

    def as_task(
        self, X: Any, y: Any = None, weights: Any = None, aim: "Aim | None" = None
    ) -> "Task | TableTask":
        """With `aim`, the task is to have labels."""
        from relearn.data.frames import as_table, holds_booleans
        from relearn.data.labels import checked_weights, labels_of_array
        from relearn.data.table import is_sparse
        from relearn.data.table_task import TableTask
        from relearn.data.task import Task
        from relearn.formats.sources import load

        if isinstance(X, Task):
            if self.construct:
                raise DataError("construct is for the columns of a table, and this task has none")
            if y is not None or weights is not None:
                raise DataError(
                    "the examples of a knowledge base have their own labels, and no weights"
                )
            return X
        if isinstance(X, Mapping) and not is_sparse(X):
            X = load([X])
        if isinstance(X, TableTask) and isinstance(y, str):
            X, y = X.aimed_at(y), None
        elif isinstance(X, TableTask) and (
            schema := getattr(vars(self).get("model_"), "schema", None)
        ):
            X = X.about(schema.table or "")
        task = X if isinstance(X, TableTask) else TableTask(as_table(X))
        rows, columns = task.table.values.shape
        if not isinstance(X, TableTask) and not (rows and columns):
            what = f"{rows} sample(s)" if columns else "0 feature(s)"
            raise DataError(
                f"found {what} (shape=({rows}, {columns})) while a minimum of 1 is required."
            )
        task = self.with_background(task)
        if weights is not None:
            task = replace(task, weights=checked_weights(weights, rows))
        if isinstance(y, str) and (aim in (None, "regress") or not holds_booleans(X, y)):
            return replace(task, target=y)
        if isinstance(y, str):  # which a table holds as text
            task = replace(task, target=y).labelled("classify")
            return replace(task, labels=task.labels and task.labels.as_booleans())
        if aim and y is None and not isinstance(X, TableTask):
            raise DataError(f"{self.name} requires y to be passed, but the target y is None")
        if aim and y is not None:
            task = replace(task, labels=labels_of_array(_flat(y), aim))
            if task.labels and len(task.labels.values) != rows:
                raise DataError(f"X has {rows:,} rows, and y has {len(task.labels.values):,}")
        return task

    def with_background(self, task: "TableTask") -> "TableTask":
        if task.background or self.background is None:
            return task
        return replace(task, background=loaded_background(self.background))

    def not_fitted(self) -> RelearnError:
        """Also scikit-learn's own error, if that is loaded and so could be caught."""
        theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", AttributeError)
        kind = type("NotFittedError", (RelearnError, theirs), {})
        error: RelearnError = kind(
            f"this {self.name} has learned nothing yet", hint="Call fit first."
        )
        return error

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        inputs = InputTags(allow_nan=True, sparse=True, string=True)
        tags = Tags("classifier", TargetTags(True), input_tags=inputs)
        if self.task == "regress":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.classifier_tags = ClassifierTags()
        return tags

    def __repr__(self) -> str:
        values = ((s, getattr(self, name)) for name, s in settings_of(self).items())
        changed = (
            f"{s.name}={'...' if s.kind is object else repr(v)}"
            for s, v in values
            if v is not s.default and (s.kind is object or repr(v) != repr(s.default))
        )
        return f"{type(self).__name__}({', '.join(changed)})"


def loaded_background(given: Any) -> "Background":
    """From anything that the setting `background` may hold."""
    from os import PathLike

    from relearn.features.links import as_background
    from relearn.formats.sources import load

    parts = given if type(given) in (list, tuple) else [given]
    paths = [part for part in parts if isinstance(part, str | PathLike)]
    others = [part for part in parts if not isinstance(part, str | PathLike)]
    return as_background([load(paths), *others] if paths else others)


def _flat(y: Any) -> Any:
    import numpy as np

    if getattr(y, "ndim", None) == 1:
        return y
    values = np.asarray(y)
    if values.dtype.kind == "U":  # any gap or number among the labels has been turned into text
        values = np.asarray(y, object)
    if values.ndim != 2 or values.shape[1] != 1:
        return values
    kind = getattr(sys.modules.get("sklearn.exceptions"), "DataConversionWarning", UserWarning)
    warnings.warn("A column-vector y was passed when a 1d array was expected.", kind, stacklevel=5)
    return values[:, 0]
