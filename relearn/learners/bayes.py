"""Naive Bayes."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from relearn.errors import DataError, SettingError
from relearn.learners.base import Learner, Model
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.bins import Grid
    from relearn.data.dataset import Dataset
    from relearn.models.additive import NaiveBayes


@dataclass(kw_only=True, eq=False, repr=False)
class Bayes(Learner):
    """Multiplies the chances of each column's value in each class, as if they were independent."""

    name: ClassVar[str] = "bayes"
    meets_costs = "chances"
    usual_words = 50_000

    numbers: str = setting(
        "intervals",
        "Cut numbers where the classes change, or into equal shares, or fit normal curves.",
        choices=("intervals", "quantiles", "gaussian"),
    )
    bins: int | None = setting(
        None, "Most intervals. If none, 32 or twice the classes; 10 quantiles.", 2, 4095
    )
    smoothing: float = setting(0.25, "Added to every count.")

    def learn_columns(self, data: "Dataset", run: Run) -> "NaiveBayes":
        from relearn.data.bins import MAX_BINS, Grid, fit_grid, sparse_truths
        from relearn.search.intervals import merged_bins

        if self.numbers == "gaussian":
            return self._counted(data, Grid.of(data.table.columns))
        if self.numbers == "quantiles":
            return self._counted(data, fit_grid(data.table, self.bins or 10))
        most = self.bins or min(MAX_BINS, max(32, 2 * data.target.outputs))
        model = self._counted(data, fit_grid(data.table, most, rough=True, check=data.check))
        grid, counts = merged_bins(model.grid, model.counts, sparse_truths(data.table))
        return replace(model, grid=grid, counts=counts)

    def _counted(self, data: "Dataset", grid: "Grid") -> "NaiveBayes":
        import numpy as np

        from relearn.data.table import columns_at
        from relearn.models.additive import NaiveBayes
        from relearn.search.intervals import class_counts
        from relearn.search.linear import moments

        values, classes = data.table.values, data.target.outputs
        gaussian = np.flatnonzero(~grid.nominal & (self.numbers == "gaussian")).astype(np.int32)
        if len(gaussian) == len(grid.sizes):
            counts, numbers = np.zeros((grid.starts[-1], classes)), values
        else:
            counts = class_counts(grid, values, data.y, data.weights, classes, data.check)
            numbers = columns_at(values, gaussian)
        found = (
            moments(numbers, data.y, data.weights, classes)
            if len(gaussian)
            else np.empty((3, 0, classes))
        )
        return NaiveBayes(
            data.class_weights(), grid, counts, float(self.smoothing), gaussian, found
        )

    def partial_fit(
        self, X: Any, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Add rows to the counts, with any new classes and categories. Intervals stay as they are.

        A first batch may be too small to show where the classes change, so it gives quantiles.
        """
        from relearn.data.labels import labels_of_array
        from relearn.data.table_task import TableTask
        from relearn.learners.deciding import needs_examples, with_decision
        from relearn.learners.increments import with_classes, with_rows

        if self.balance != "none" or needs_examples(self):
            raise SettingError(
                "partial_fit cannot balance, calibrate or choose a threshold",
                hint="Give costs; or call `deciding` after the last batch.",
            )
        task = self.as_task(X, y, sample_weight, "classify")
        if not isinstance(task, TableTask) or task.background:
            raise DataError("partial_fit takes the rows of one table")
        if "model_" in vars(self):
            model: Model = with_rows(self.model_, task, self._counted, type(self).__name__)
        else:
            first = replace(
                self, numbers="gaussian" if self.numbers == "gaussian" else "quantiles"
            ).fit(task)
            model, self.run_ = first.model_, first.run_
        if classes is not None:
            model = with_classes(model, labels_of_array(classes, "classify").target)
        # Costs and thresholds go by the classes, which may be more by now.
        self.model_ = with_decision(self, model, None, []) if self.decides else model
        self.seen_ = None  # one fingerprint cannot stand for several batches
        if "run_" in vars(self):  # a loaded model has none
            self.run_.evaluate = None
        return self
