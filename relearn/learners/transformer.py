"""Propositionalisation by itself, as a scikit-learn transformer."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

from relearn.learners.base import running
from relearn.learners.estimator import Estimator

if TYPE_CHECKING:
    import numpy as np

    from relearn.data.table import Matrix
    from relearn.learners.table_results import TablePredictions


@dataclass(kw_only=True, eq=False, repr=False)
class Features(Estimator):
    """Makes a table of numbers from rows and their background, or from a relational task.

    A category becomes a 0 or 1 for each level. A gap is NaN.
    """

    name: ClassVar[str] = "features"
    regresses: ClassVar[bool] = True
    usual_words = 50_000

    def fit(self, X: Any, y: Any = None) -> Self:
        """Labels steer the choice of features, so fit this inside each fold. They are optional."""
        self._fitted(X, y)
        return self

    def _fitted(self, X: Any, y: Any) -> "Matrix | None":
        """The values too, if they are those of all the rows and need not be made again."""
        import numpy as np

        from relearn.data.table import is_sparse
        from relearn.data.table_task import TableTask
        from relearn.learners.preparation import prepare
        from relearn.models.predictor import Columns
        from relearn.models.table_model import TableModel

        with running(self, None, None) as run:
            task = self.as_task(X, y, None, None if y is None else self.aim)
            if isinstance(task, TableTask) and not task.labels and not task.target:
                task = self.as_task(task, np.zeros(len(task.table)), None, "regress")
            prepared = prepare(self, task, run)
        schema, values = prepared.schema(), prepared.data.table.values
        self.model_ = TableModel(prepared.data.target, schema, Columns(len(schema.columns)))
        self.run_ = run
        is_whole = isinstance(task, TableTask) and len(task.table) == values.shape[0]
        return values if is_whole and schema.features and is_sparse(values) else None

    def _computed(self, X: Any) -> "TablePredictions":
        from relearn.learners.table_results import predictions

        if "model_" not in vars(self):
            raise self.not_fitted()
        return predictions(self.model_, self.as_task(X), type(self).__name__)

    def transform(self, X: Any) -> "Matrix":
        """Sparse if there are words, unless a frame is asked for."""
        return self._encoded(self._computed(X).values, X)

    def _encoded(self, values: "Matrix", X: Any) -> "Matrix":
        import numpy as np

        from relearn.data.table import dense, side_by_side

        schema, library = self.model_.schema, self._library()
        values, parts, start = values if schema.features else dense(values), list[Any](), 0
        for n, column in enumerate(schema.columns):
            if column.kind == "category":
                levels = dense(values[:, n : n + 1]) == np.arange(len(column.levels))
                parts, start = [*parts, values[:, start:n], levels.astype(float)], n + 1
        matrix = side_by_side([*parts, values[:, start:] if start else values]).astype(
            float, copy=False
        )
        if library == "default":
            return matrix
        matrix = dense(matrix)
        names, frame = self.get_feature_names_out().tolist(), import_module(library).DataFrame
        if library == "polars":
            return frame(matrix, names, orient="row")
        return frame(matrix, X.index if hasattr(X, "iloc") else None, names)

    def set_output(self, *, transform: str | None = None) -> Self:
        """`pandas` or `polars` makes `transform` give a frame. Clones keep it, under this name."""
        self._sklearn_output_config = {"transform": transform or self._library()}
        return self

    def _library(self) -> str:
        return str(getattr(self, "_sklearn_output_config", {}).get("transform", "default"))

    def fit_transform(self, X: Any, y: Any = None) -> "Matrix":
        values = self._fitted(X, y)
        return self.transform(X) if values is None else self._encoded(values, X)

    def get_feature_names_out(self, input_features: object = None) -> "np.ndarray":
        import numpy as np

        columns = self.model_.schema.columns
        names = (
            [f"{c.name} = {level}" for level in c.levels] if c.kind == "category" else [c.name]
            for c in columns
        )
        return np.array([name for part in names for name in part], object)

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.schema.inputs)

    def table(self, X: Any) -> list[list[Any]]:
        """A header, and a row for each labelled example: its name, its features and its label."""
        import numpy as np

        from relearn.data.matching import distinct_texts
        from relearn.data.table import Column, Field, by_column
        from relearn.learners.table_results import labelled

        found, (target, labels) = labelled(self.model_, self.as_task(X), type(self).__name__)
        (title, names), columns = found.listing(), self.model_.schema.columns
        last = Column(
            target.name,
            "category" if target.classes else "date" if target.is_date else "number",
            tuple(target.texts),
        )
        cells, texts = by_column(found.values), []
        for n, column in enumerate([*columns, last]):
            own, codes = distinct_texts(
                Field(column, cells(n) if n < len(columns) else labels + 0.0)
            )
            texts.append(np.array([*own, ""], object)[codes].tolist())
        header = [title, *(c.name for c in columns), target.name]
        return [header, *map(list, zip(names, *texts, strict=True))]

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.estimator_type = tags.classifier_tags = tags.regressor_tags = None
        tags.target_tags.required, tags.transformer_tags = False, TransformerTags()
        return tags
