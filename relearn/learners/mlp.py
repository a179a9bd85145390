"""The multilayer perceptron."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

from relearn.errors import SettingError
from relearn.learners.base import Learner
from relearn.learners.logistic import CRITERIA, CRITERION
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.networks import Activation
    from relearn.models.predictor import Predictor


_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS, _AMPLE_ROWS = 1000, 20, 600, 5000
_NOISE_COST = 15


@dataclass(kw_only=True, eq=False, repr=False)
class Mlp(Learner):
    """Trains a network of any number of layers by backpropagation."""

    name: ClassVar[str] = "mlp"
    regresses: ClassVar[bool] = True
    works_in_python: ClassVar[bool] = True
    meets_costs = "chances"

    hidden: str = setting("100", "The units of each hidden layer, as 100 or 64x32.")
    activation: str = setting(
        "relu", "Of hidden units.", choices=("relu", "elu", "tanh", "sigmoid")
    )
    criterion: str = setting("mmi", CRITERION, choices=CRITERIA)
    solver: str = setting("adam", "Gradient or quasi-Newton steps.", choices=("adam", "lbfgs"))
    epochs: int | None = setting(
        None, "Passes over the rows. If none, 20, and more for a small table.", 1
    )
    batch_size: int | None = setting(None, "Rows for each step. If none, 32, rising to 200.", 1)
    rate: float = setting(0.01, "The size of the first steps. It falls to 0.", 1e-9, 10)
    l2: float = setting(1.0, "Draws the weights towards 0.")
    validation: float | None = setting(
        None,
        "Share of rows held out, to stop early. If none, 0.1 past 5,000 rows without set epochs.",
        0,
        0.9,
    )

    def _sizes(self) -> list[int]:
        parts = self.checked_params()["hidden"].replace(";", "x").replace(",", "x").split("x")
        if not all(part.strip().isdecimal() and 0 < int(part) <= 10_000 for part in parts):
            hint = "Write the sizes of layers, up to 10,000, as 100 or 64x32."
            raise SettingError(f"hidden cannot be {self.hidden}", hint=hint)
        return [*map(int, parts)]

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        from relearn.search.networks import Backpropagation, Lesson
        from relearn.search.points import Cloud, fit_scaling
        from relearn.search.prototypes import left_out_errors

        scaling = fit_scaling(data, "robust" if data.target.classes else "straight")
        lesson = Lesson.of(Cloud.of(data, scaling), self.criterion)
        activation, rows = cast("Activation", self.activation), len(lesson.cloud.y)
        training = Backpropagation(lesson, self._sizes(), activation, run.random)
        # Without noise to guard against, a handful of rows should still be fitted.
        l2 = self.l2 * min(1, rows / 200) ** 2
        if not data.target.classes:  # it is guarded the more, the less its neighbours explain
            l2 *= (
                0.1
                + _NOISE_COST * min(1, min(left_out_errors(lesson.cloud, (3, 15), "uniform"))) ** 2
            )
        if self.solver == "lbfgs":
            training.by_quasi_newton(self.epochs or _MOST_EPOCHS, l2, run.watch)
        else:
            batch = self.batch_size or min(200, max(32, rows // 25))
            epochs = self.epochs or min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _STEPS * batch // rows))
            usual = 0.1 * (rows > _AMPLE_ROWS and not self.epochs)
            held_out = usual if self.validation is None else self.validation
            kept = training.by_adam(epochs, batch, self.rate, l2, held_out, run.watch)
            run.notes += [f"Epoch {kept} did best on the rows held out."] * bool(held_out)
        return lesson.network(training.layers, training.activation)
