"""Times relearn's learners beside other table learners, each on input that is encoded for it."""

import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

import relearn
from relearn.data.table import Table, numbered_columns


class Timing(NamedTuple):
    name: str
    fit: float
    predict: float | None
    accuracy: float


class Problem:
    def __init__(self, name: str, table: Table, y: np.ndarray, training: int) -> None:
        self.name, self.columns = name, table.columns
        self.tables = table.take(np.arange(training)), table.take(np.arange(training, len(y)))
        self.y, self.truth = y[:training], y[training:]
        self.nominal = [n for n, column in enumerate(table.columns) if column.levels]

    @cached_property
    def own(self) -> tuple:
        return self.tables if self.nominal else self.ordinal

    @cached_property
    def ordinal(self) -> tuple:
        return tuple(table.values for table in self.tables)

    @cached_property
    def codes(self) -> tuple:
        return tuple(np.nan_to_num(X[:, self.nominal] + 1).astype(int) for X in self.ordinal)

    @cached_property
    def one_hot(self) -> tuple:
        def encoded(X: np.ndarray) -> np.ndarray:
            parts = [
                X[:, [n]] == np.arange(len(c.levels)) if c.levels else X[:, [n]]
                for n, c in enumerate(self.columns)
            ]
            return np.hstack(parts)

        return tuple(map(encoded, self.ordinal)) if self.nominal else self.ordinal


def generated(name: str, rows: int, columns: int, tested: int) -> Problem:
    """Five columns of standard normal numbers decide the class, and the rest are noise."""
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + tested, columns))
    x = X.T
    signal = x[0] * x[1] + np.sin(2 * x[2]) + (x[3] ** 2 - 1) / 2 + x[4] / 2
    y = (signal + 0.3 * random.normal(size=len(X)) > 0).astype(int)
    return Problem(name, Table(numbered_columns(columns), X, named=False), y, rows)


def adult(data: Path) -> Problem:
    task = relearn.load(data / "tables/adult").labelled("classify")
    return Problem("adult", task.table, task.labels.values.astype(int), len(task.table) * 3 // 4)


def timed(
    name: str, make: Callable, inputs: tuple, problem: Problem, runs: int, **options
) -> Timing:
    """Medians. A fit of over three seconds is run once."""
    fits, predictions = [], []
    while len(fits) < runs and sum(fits) < 3:
        model, started = make(), time.perf_counter()
        model.fit(inputs[0], problem.y, **options)
        fitted = time.perf_counter()
        predicted = model.predict(inputs[1])
        fits.append(fitted - started)
        predictions.append(time.perf_counter() - fitted)
    accuracy = float((predicted == problem.truth).mean())
    return Timing(name, statistics.median(fits), statistics.median(predictions), accuracy)


def c50(program: Path, problem: Problem, *options: str) -> Timing:
    """The whole process on the training rows, less a run that only reads them."""
    with tempfile.TemporaryDirectory() as folder:
        stem = Path(folder, "table")
        kinds = (", ".join(map(str, range(len(c.levels)))) or "continuous" for c in problem.columns)
        stem.with_suffix(".names").write_text(
            "0, 1.\n" + "".join(f"x{n}: {kind}.\n" for n, kind in enumerate(kinds))
        )

        def write(suffix: str, X: np.ndarray, y: np.ndarray) -> None:
            np.savetxt(path := stem.with_suffix(suffix), np.column_stack([X, y]), "%.7g", ",")
            path.write_text(path.read_text().replace("nan", "?"))

        def run(*options: str) -> tuple[float, str]:
            started = time.perf_counter()
            done = subprocess.run(
                [program, "-f", stem, *options], capture_output=True, text=True, check=True
            )
            return time.perf_counter() - started, done.stdout

        write(".data", problem.ordinal[0], problem.y)
        write(".test", problem.ordinal[1], problem.truth)
        reading, (seconds, printed) = run("-m", "1000000")[0], run(*options)
    errors = int(re.findall(r"(\d+)\( *[\d.]+%\) +<<", printed)[-1])
    return Timing("C5.0", seconds - reading, None, 1 - errors / len(problem.truth))


FAMILIES = {
    "depth-10 tree": ("tree", {"max_depth": 10, "criterion": "gain"}),
    "pruned tree": ("tree", {}),
    "rules": ("rules", {}),
    "forest": ("forest", {}),
    "50 stumps": ("boost", {"max_depth": 1, "rounds": 50, "rate": 0.3, "column_share": 1}),
    "naive Bayes": ("bayes", {}),
    "Gaussian Bayes": ("bayes", {"numbers": "gaussian"}),
    "perceptron": ("perceptron", {"epochs": 10}),
    "boosting": ("boost", {}),
}


def ours(family: str, problem: Problem, runs: int) -> Timing:
    name, settings = FAMILIES[family]
    warm = relearn.learner(name, **settings).fit(
        problem.tables[0].take(np.arange(300)), problem.y[:300]
    )
    warm.predict(problem.tables[1])
    return timed(
        "relearn", lambda: relearn.learner(name, jobs=1, **settings), problem.own, problem, runs
    )


def peers(family: str, problem: Problem, runs: int, program: Path | None) -> Iterator[Timing]:
    from lightgbm import LGBMClassifier
    from sklearn import ensemble, linear_model, naive_bayes, preprocessing, tree
    from xgboost import XGBClassifier

    def lightgbm(**settings) -> Timing:
        def make() -> object:
            return LGBMClassifier(n_jobs=1, verbose=-1, **settings)

        return timed(
            "LightGBM", make, problem.ordinal, problem, runs, categorical_feature=problem.nominal
        )

    def xgboost(**settings) -> Timing:
        kinds = ["c" if column.levels else "q" for column in problem.columns]
        settings |= {"n_jobs": 1, "enable_categorical": True, "feature_types": kinds}
        return timed("XGBoost", lambda: XGBClassifier(**settings), problem.ordinal, problem, runs)

    def scikit(make: Callable, inputs: tuple, **settings) -> Timing:
        return timed("scikit-learn", lambda: make(**settings), inputs, problem, runs)

    if family == "depth-10 tree":
        yield lightgbm(n_estimators=1, max_depth=10, num_leaves=1024, learning_rate=1)
        yield xgboost(n_estimators=1, max_depth=10, learning_rate=1)
        yield scikit(tree.DecisionTreeClassifier, problem.one_hot, max_depth=10)
    elif family in ("pruned tree", "rules") and program:
        yield c50(program, problem, *["-r"] * (family == "rules"))
    elif family == "forest":
        share = len(problem.columns) ** -0.5
        yield lightgbm(
            boosting_type="rf",
            num_leaves=1024,
            min_child_samples=1,
            subsample=0.632,
            subsample_freq=1,
            feature_fraction_bynode=share,
        )
        yield scikit(ensemble.RandomForestClassifier, problem.ordinal)
    elif family == "50 stumps":
        yield lightgbm(n_estimators=50, max_depth=1, num_leaves=2, learning_rate=0.3)
        yield xgboost(n_estimators=50, max_depth=1)
    elif family.endswith("Bayes"):
        yield scikit(naive_bayes.GaussianNB, problem.one_hot)
        if problem.nominal:
            yield scikit(naive_bayes.CategoricalNB, problem.codes, min_categories=50)
    elif family == "perceptron":
        scaler = preprocessing.StandardScaler().fit(problem.one_hot[0])
        scaled = tuple(map(scaler.transform, problem.one_hot))
        yield scikit(linear_model.Perceptron, scaled, max_iter=10, tol=None)
    elif family == "boosting":
        yield lightgbm()
        yield xgboost()
        yield scikit(
            ensemble.HistGradientBoostingClassifier,
            problem.ordinal,
            early_stopping=False,
            categorical_features=problem.nominal or None,
        )
