"""The perceptron and its relatives: the linear machine, the pocket, Adaline and least squares."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import DataError
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.engine.jit import Floats
    from relearn.models.predictor import Predictor
    from relearn.search.linear import Encoding

_USUAL_WORK, _FEWEST_EPOCHS, _MOST_EPOCHS = 10_000_000, 10, 1000
# Of rows that stay together when an epoch is shuffled, so that memory is read in order.
_RUNS = 2048


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(Learner):
    """Corrects the weights of a linear score whenever it errs. For a number, linear regression."""

    name: ClassVar[str] = "perceptron"
    usual_words = 50_000
    regresses: ClassVar[bool] = True

    epochs: int | None = setting(
        None, "Most passes over the rows. If none, 10, and up to 1,000 for a small table.", 1
    )
    update: str = setting(
        "error",
        "Correct only mistakes, or always by least mean squares, as for a number.",
        choices=("error", "lms"),
    )
    batch: bool | None = setting(
        None, "Correct once for each pass, and not for each row. If auto, for a number."
    )
    rate: float = setting(1.0, "The size of a correction.", 1e-9, 1e6)
    decay: float = setting(0.0, "The rate in pass t, from 0, is divided by 1 + decay * t.")
    keep: str = setting(
        "mean",
        "The weights to keep: their mean, the best of any pass, or the last.",
        choices=("mean", "pocket", "last"),
    )
    shuffle: bool = setting(True, "Take the rows in a random order.")
    link: str = setting(
        "linear", "For a number, whether it or its logarithm is linear.", choices=("linear", "log")
    )

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import numpy as np

        from relearn.models.predictor import score_count
        from relearn.search.linear import Encoding, minimise, sharpened, squared_loss

        classes, targets = len(data.target.classes or ()), data.y.astype(float)
        outputs, mean, spread = score_count(classes), 0.0, 1.0
        is_log = not classes and self.link == "log"
        if is_log and targets.min() <= 0:
            raise DataError(f"link=log needs every {data.target.name} to be above 0")
        if not classes:
            targets = np.log(targets) if is_log else targets
            mean = float(np.average(targets, weights=data.weights))
            spread = float(np.ptp(targets)) or 1.0
            targets = (targets - mean) / spread
        batch = not classes if self.batch is None else self.batch
        if batch and (not classes or self.update == "lms"):
            # The batch has a minimum to go straight to.
            encoding, own = Encoding(data, np.float64), np.arange(outputs) + (outputs == 1)
            wanted = 2.0 * (data.y[:, None] == own) - 1 if classes else targets[:, None]
            weights = minimise(
                encoding,
                outputs,
                lambda rows: squared_loss(wanted[rows], data.weights[rows]),
                1e-8,
                self.epochs or _MOST_EPOCHS,
                1e-12,
                run.watch,
            )
        else:
            places = run.random.permutation(len(data)) if self.shuffle else np.arange(len(data))
            encoding = Encoding(data, np.float32, places)
            shuffled, emphasis = np.empty((2, len(data)))
            shuffled[places], emphasis[places] = targets, data.weights / data.weights.mean()
            weights = self._corrected(encoding, shuffled, emphasis, classes, batch, run)
        if classes:
            return sharpened(encoding, weights, data)
        weights = weights * spread
        weights[:, -1] += mean
        return encoding.model(weights, 0, "log" if is_log else "linear")

    def _corrected(
        self,
        encoding: "Encoding",
        targets: "Floats",
        emphasis: "Floats",
        classes: int,
        batch: bool,
        run: Run,
    ) -> "Floats":
        import numpy as np

        from relearn.models.predictor import score_count
        from relearn.search.linear_kernels import epoch

        design, rows, outputs = encoding.design, len(targets), score_count(classes)
        length = 1 + (design.dense.size + len(design.values)) / rows
        usual = int(
            np.clip(_USUAL_WORK / (rows * (length + 10) * outputs), _FEWEST_EPOCHS, _MOST_EPOCHS)
        )
        is_lms = not classes or self.update == "lms"
        weights, changed, lag, pocket = np.zeros((4, outputs, encoding.width), np.float32)
        size, fewest, age = 1 + rows // _RUNS, np.inf, 0
        order = np.arange(0, rows, size)

        def go(rate: float, by_squares: bool, into: "np.ndarray") -> float:
            return epoch(
                design,
                targets,
                emphasis,
                order,
                size,
                classes > 0,
                by_squares,
                rate,
                float(age),
                weights,
                into,
                lag,
            )

        with run.watch.stoppable():
            for number in range(self.epochs or usual):
                rate = self.rate / (1 + self.decay * number) / (10 * length if is_lms else 1)
                errors = go(rate, is_lms, changed if batch else weights)
                age += rows
                if batch:
                    weights, changed = weights + changed / np.float32(rows), changed * 0
                if not errors and not is_lms:
                    run.notes.append(
                        f"Pass {number + 1} made no mistakes, so the weights separate the classes."
                    )
                    return weights.astype(float)
                if self.keep == "pocket" and (errors := go(0.0, not classes, weights)) < fewest:
                    pocket, fewest = weights.copy(), errors
                if self.shuffle:
                    run.random.shuffle(order)
                run.watch.check()
        if self.keep == "mean":
            return weights - lag.astype(float) / (age * (rows if batch else 1) + 1)
        return (pocket if self.keep == "pocket" else weights).astype(float)
