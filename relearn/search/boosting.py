"""The booster: learn a member on what the others leave wrong, add it, and repeat."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log
from typing import NamedTuple, Protocol

import numpy as np

from relearn.control import Watch, Workers
from relearn.data.dataset import Dataset
from relearn.engine.jit import Rows
from relearn.models.ensembles import TreeSum, Trial, Vote
from relearn.models.predictor import Predictor, greatest, logistic, probabilities
from relearn.models.tree import Tree
from relearn.search.boost_kernels import draw_rows
from relearn.search.growing import NO_LABELS, Grower, Statistics, TreeSpace
from relearn.search.record_kernels import Growth

_GLANCE = 2000
_QUERY_SHARE = 0.6  # of its bits: a sum of trees gains from variety, so it may use longer queries
_SPARSITY, _FREE_COLUMNS = 2.5, 32


class Stages(Protocol):
    def reweigh(self) -> None:
        """Work out how much each example matters, given the members so far."""

    def add_member(self) -> str | None:
        """Learn from that and join the result. Gives a reason if there is no point in going on."""


def boost(stages: Stages, rounds: int, watch: Watch, progress: Callable[[str], None]) -> str | None:
    """There is always a first round, however soon it has to stop."""
    with watch.stoppable():
        for number in range(1, rounds + 1):
            stages.reweigh()
            if reason := stages.add_member():
                return f"Boosting ended at round {number}: {reason}."
            progress(f"Round {number} of {rounds}")
            if number < rounds:
                watch.check()
    return None


class Adaptive:
    """AdaBoost, in the form for any number of classes (SAMME). Weights are kept as logarithms."""

    def __init__(self, data: Dataset, learn: Callable[[Dataset], Predictor], rate: float) -> None:
        self.data, self.learn, self.rate = data, learn, rate
        self.members: list[Predictor] = []
        self.says: list[float] = []
        self.trials: list[Trial] = []
        self.blame = np.zeros(len(data))
        self.votes = np.zeros((len(data), data.target.outputs))
        self.weights = data.weights

    def reweigh(self) -> None:
        weights = self.data.weights * np.exp(self.blame - self.blame.max())
        self.weights = weights * (self.data.weights.sum() / weights.sum())

    def add_member(self) -> str | None:
        data, classes = self.data, self.data.target.outputs
        member = self.learn(data.weighted(self.weights))
        decided = member.decide(data.cells())
        wrong = decided != data.y
        error = float(self.weights @ wrong / self.weights.sum())
        useless = error >= 1 - 1 / classes - 1e-9
        if useless and self.members:
            return "the trial was no better than chance"
        if self.members and wrong.any() and error < 1e-12:
            return "nearly all the weight had gone to a few rows; try a lower rate"
        # A perfect trial counts as having made half an error.
        odds = 1 / max(error, 0.5 / (data.weights.sum() + 1)) - 1
        say = 1.0 if useless else self.rate * max(log(odds * (classes - 1)), 1e-9)
        self.votes.ravel()[np.arange(0, self.votes.size, classes) + decided] += say
        self.blame += say * wrong
        shares = (
            data.weights @ mask / data.weights.sum()
            for mask in (wrong, greatest(self.votes) != data.y)
        )
        self.members.append(member)
        self.says.append(say)
        self.trials.append(Trial(error, *map(float, shares)))
        if useless:
            return "the trial was no better than chance"
        return None if wrong.any() else "the trial made no errors"

    def model(self) -> Vote:
        classes = self.data.target.outputs
        return Vote(tuple(self.members), np.array(self.says), classes, tuple(self.trials))


class _Lane(NamedTuple):
    """What one thread works in."""

    space: TreeSpace
    statistics: Statistics
    rows: Rows
    riders: Rows


@dataclass
class Gradient:
    """Newton steps on squared error or on log loss, with a tree for each class or one for two."""

    data: Dataset
    growth: Growth
    rate: float
    row_share: float
    bins: int | None
    watch: Watch
    workers: Workers
    random: np.random.Generator

    def __post_init__(self) -> None:
        data = self.data
        self.classes, self.choice_cost = len(data.target.classes or ()), self.growth.choice_cost
        if self.classes:
            logs = np.log(np.maximum(data.class_weights(), 1e-9))
            self.base = logs[1:] - logs[:1] if self.classes == 2 else logs - logs.mean()
        else:
            self.base = np.array([np.average(data.y, weights=data.weights)])
        self.scores = np.repeat(self.base[:, None], len(data), axis=1)
        self.guesses = self.scores
        self.trees: list[Tree] = []
        binned = data.binned(self.bins)
        self.binned = binned._replace(bits=_QUERY_SHARE * binned.bits)
        self.offered = np.arange(len(binned.bits), dtype=np.int32)
        self.gains = np.zeros(len(binned.bits))
        self.outputs = np.array_split(
            np.arange(len(self.base)), min(self.workers.jobs, len(self.base))
        )
        self.lanes = [self._lane() for _ in self.outputs]

    def _lane(self) -> _Lane:
        statistics = Statistics(NO_LABELS, np.empty((len(self.data), 2)), 2)
        rows, riders = np.empty((2, len(self.data) + 1), np.uint32)
        return _Lane(TreeSpace(self.binned), statistics, rows, riders)

    def reweigh(self) -> None:
        if self.classes == 2:
            self.guesses = logistic(self.scores)
        elif self.classes:
            self.guesses = probabilities(self.scores.T, self.classes).T
        # A gain by chance is in proportion to the noise that is left. Queries were picked for how
        # they fit the labels, though, so for classes a close fit by them is no sign of clean data.
        is_table = self.data.bits is None
        noise = self._dispersion() if is_table or not self.classes else 1.0
        self.growth = self.growth._replace(choice_cost=self.choice_cost * noise)
        if is_table and len(self.gains):
            # In a wide table, columns that have gained are tried first, and others cost more.
            self.offered = np.argsort(-self.gains, kind="stable").astype(np.int32)
            shares = (self.gains + 1e-9) / (self.gains + 1e-9).sum() + 1 / len(self.gains)
            bits = _SPARSITY * np.maximum(0, -np.log2(shares * _FREE_COLUMNS))
            self.binned.bits[:] = bits / (noise if self.classes else 1.0)

    def _dispersion(self) -> float:
        """Squared residuals, for classes over what the probabilities lead one to expect."""
        rows = slice(None, None, 1 + len(self.data) // _GLANCE)
        y, guesses = self.data.y[rows], self.guesses[:, rows]
        if not self.classes:
            return float(((y - guesses) ** 2).mean())
        truth = y == np.arange(self.classes - len(guesses), self.classes)[:, None]
        ratio = ((truth - guesses) ** 2).sum() / ((guesses * (1 - guesses)).sum() + 1e-9)
        return float(np.clip(ratio, 1e-3, 1))

    def add_member(self) -> str | None:
        seeds = self.random.integers(1 << 62, size=len(self.base)).tolist()

        def grow(lane: int) -> list[tuple[Tree, dict[int, float]]]:
            return [self._tree(n, seeds[n], lane) for n in self.outputs[lane].tolist()]

        for grown in self.workers.map(grow, range(len(self.lanes))):
            for tree, importance in grown:
                self.trees.append(tree)
                self.gains[[*importance]] += [*importance.values()]
        return "there is only one class" if self.classes == 1 else None

    def _tree(self, output: int, seed: int, lane: int) -> tuple[Tree, dict[int, float]]:
        data, (space, statistics, rows, riders) = self.data, self.lanes[lane]
        truth = (
            (data.y == output + self.classes - len(self.base)).astype(float)
            if self.classes
            else data.y
        )
        guess = np.ascontiguousarray(self.guesses[output])
        drawn = draw_rows(
            truth,
            guess,
            data.weights,
            self.classes > 0,
            self.row_share,
            seed,
            statistics.amounts,
            rows,
            riders,
        )
        grower = Grower(statistics, self.growth, rows[:drawn], seed, riders[: len(data) - drawn])
        grown = grower.grow(space, self.watch, self.offered.copy())
        slopes, curves = grown.sums.T
        steps = self.rate * slopes / (curves + self.growth.shrink + 1e-12)
        grower.add_by_leaf(steps, self.scores[output])
        return Tree.of_amounts(grown.shape, curves.copy(), steps, output), grown.importance()

    def model(self) -> TreeSum:
        return TreeSum(
            tuple(self.trees),
            self.base,
            self.classes,
            {n: gain for n, gain in enumerate(self.gains.tolist()) if gain},
        )
