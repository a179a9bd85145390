"""From the settings of a tree to a model: grow it, prune it, and fill in its leaves."""

from math import log, log2
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.data.table import is_sparse
from relearn.engine.jit import Floats
from relearn.models.tree import DecisionTree, Tree, leaves_reached
from relearn.search import pruning
from relearn.search import record_kernels as kinds
from relearn.search.growing import Grower, Statistics, TreeSpace

_CRITERIA = {"gain_ratio": kinds.GAIN_RATIO, "gain": kinds.ENTROPY, "gini": kinds.GINI}
_BRANCHING = {"auto": kinds.EITHER, "binary": kinds.BINARY, "multiway": kinds.MULTIWAY}
_CONFIDENCE = 0.25
_WIDTH_COST, _FREE_COLUMNS = 1.5, 40  # among very many columns, some test gains by chance
NO_LIMIT = 1 << 30


def exact_values(data: Dataset) -> Floats | None:
    values = data.table.values
    return np.asarray(values, float) if not is_sparse(values) and values.size else None


def table_space(data: Dataset, exact: bool) -> TreeSpace:
    return TreeSpace(data.binned(), exact_values(data) if exact else None)


class Recipe(NamedTuple):
    criterion: str
    branching: str
    max_depth: int | None
    min_leaf: float | None
    min_gain: float = 0.0
    prune: bool = False
    confidence: float | None = None
    validation: float = 0.0
    tried: int = NO_LIMIT
    exact: bool = False  # whether thresholds are placed among values, and not only among bins

    def growth(self, classes: int, columns: int) -> kinds.Growth:
        criterion = _CRITERIA[self.criterion] if classes else kinds.SQUARES
        # Only a ratio weighs two branches fairly against many.
        is_ratio = criterion == kinds.GAIN_RATIO
        return kinds.Growth(
            criterion,
            kinds.BINARY
            if self.branching == "auto" and not is_ratio
            else _BRANCHING[self.branching],
            NO_LIMIT if self.max_depth is None else int(min(self.max_depth, NO_LIMIT)),
            float(self.min_leaf or (1 if not self.prune else 2 if classes else 4)),
            float(self.min_gain),
            int(self.tried),
            0,
            0.0,
            float(is_ratio),
            _WIDTH_COST * log2(max(1, columns / _FREE_COLUMNS)),
        )

    def learn(
        self, data: Dataset, watch: Watch, seed: int, space: TreeSpace | None = None
    ) -> DecisionTree:
        classes, mean = len(data.target.classes or ()), 0.0
        if classes:
            statistics = Statistics.of_classes(data.y, data.weights, classes)
        else:
            mean = float(data.y @ data.weights / data.weights.sum())
            statistics = Statistics.of_numbers(data.y - mean, data.weights)
        rows = np.flatnonzero(data.weights > 0).astype(np.uint32)
        held = rows[:0]
        if self.validation:
            rows, held = _held_out(rows, data.y, self.validation, seed)
        space = space or table_space(data, self.exact)
        grower = Grower(
            statistics, self.growth(classes, len(data.table.columns)), rows, seed % (1 << 62)
        )
        grown = grower.grow(space, watch)
        if len(held):
            leaves = leaves_reached(grown.shape, space.cells(data)[held])
            grown = pruning.by_validation(
                grown,
                leaves,
                data.y[held] if classes else statistics.labels,
                statistics.amounts[held],
            )
        elif self.prune and classes:
            # A larger tree has had more chances to fit noise.
            smallness = min(1, 100 / grown.sums[0].sum()) ** (1 / 3)
            confidence = self.confidence or _CONFIDENCE * smallness
            if len(space.values):
                grown = pruning.with_subtrees_raised(grown, grower, space.cells(data), confidence)
            grown = pruning.by_error_estimate(grown, confidence)
        elif self.prune:
            squares = float((data.y - mean) ** 2 @ data.weights)
            grown = pruning.by_residual_variance(
                grown, squares, log(self.confidence or _CONFIDENCE, _CONFIDENCE)
            )
        if classes:
            tree = Tree.of_shares(grown.shape, grown.sums)
        else:
            sums, weights = grown.sums.T
            tree = Tree.of_amounts(grown.shape, weights.copy(), mean + sums / weights)
        return DecisionTree(tree, classes, grown.importance())


def lone_leaf(data: Dataset) -> DecisionTree:
    """The commonest class, or the mean."""
    blank = Dataset(data.table.select([]), data.labels, data.weights)
    return Recipe("gini", "binary", 0, None).learn(blank, Watch(), 0)


def _held_out(
    rows: np.ndarray, y: np.ndarray, share: float, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to grow on and those to hold out, taken evenly across the labels."""
    rows = np.random.default_rng(seed).permutation(rows)
    rows = rows[np.argsort(y[rows], kind="stable")]
    held = np.diff(np.floor(np.arange(len(rows) + 1) * share)) > 0
    return np.sort(rows[~held]), np.sort(rows[held])


def random_gains(data: Dataset, trees: int, watch: Watch, random: np.random.Generator) -> Floats:
    """What each column gains in trees on bootstrap samples, which try half of them at a node."""
    gains, least = np.zeros(len(data.table.columns)), max(2.0, data.weights.sum() / 500)
    recipe = Recipe("gini", "binary", 12, least, tried=max(1, len(gains) // 2))
    with watch.stoppable():
        for seed in random.integers(1 << 62, size=trees).tolist():
            tree = recipe.learn(data.weighted(data.resampled(random)), watch, seed)
            gains[[*tree.importance]] += [*tree.importance.values()]
    return gains
