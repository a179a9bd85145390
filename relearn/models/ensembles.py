"""Models that are made of many others."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats, Mask
from relearn.errors import aligned, count, printable
from relearn.models.conditions import with_gap_note
from relearn.models.predictor import Predictor, Scored, greatest
from relearn.models.size import Size, total
from relearn.models.tree import DecisionTree, Grove, Tree, along_paths

_COLUMNS_SHOWN, _DEPTH_SHOWN = 12, 3


def _importance_lines(importance: Mapping[int, float], columns: Sequence[Column]) -> list[str]:
    ranked, whole = Counter(importance).most_common(), sum(importance.values())
    if whole <= 0:
        return []
    lines = [
        f"{gain / whole:6.1%}  {printable(columns[n].name)}" for n, gain in ranked[:_COLUMNS_SHOWN]
    ]
    if rest := ranked[_COLUMNS_SHOWN:]:
        lines.append(f"{sum(gain for _, gain in rest) / whole:6.1%}  {count(len(rest), 'other')}")
    return ["Share of the gain:", *lines, ""]


@dataclass(frozen=True)
class TreeSum(Scored):
    """A base and the sum of some trees: a number, or the log-odds of `classes` classes."""

    trees: tuple[Tree, ...]
    base: Floats
    classes: int
    importance: dict[int, float]

    @cached_property
    def _grove(self) -> Grove:
        return Grove(self.trees, len(self.base))

    def scores(self, values: Matrix) -> Floats:
        if not self.trees:
            return np.tile(self.base, (values.shape[0], 1))
        scores = self._grove.sums(values)
        return np.add(scores, self.base, out=scores)

    def contributions(self, row: Floats, label: int) -> tuple[float, dict[int, float]]:
        output, sign = self.score_for(label)
        base, amounts = along_paths(self.trees, row, output)
        return sign * (base + float(self.base[output])), {n: sign * x for n, x in amounts.items()}

    @property
    def used(self) -> set[int]:
        return self._grove.used if self.trees else set()

    @property
    def size(self) -> Size:
        return total([tree.size for tree in self.trees])

    def summary(self) -> str:
        leaves = count(sum(tree.leaves for tree in self.trees), "leaf", "leaves")
        return f"A sum of {count(len(self.trees), 'tree')} with {leaves}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        first = self.trees[0] if self.trees else None
        output = int(first.outputs[0]) if first else 0
        what = printable(target.name)
        if self.classes:
            what = (
                f"the log-odds of {printable(target.texts[output + self.classes - len(self.base)])}"
            )
        lines = _importance_lines(self.importance, columns)
        lines.append(f"The sum for {what} starts at {self.base[output]:.4g}.")
        if first:
            lines[-1] += " The first tree adds:"
            lines += first.lines(
                columns, lambda n: f"{first.amounts[first.starts[n]]:+.4g}", _DEPTH_SHOWN
            )
        return with_gap_note(lines)


class Trial(NamedTuple):
    """Shares of the training weight that one round of boosting gets wrong."""

    weighted: float  # as that round weighed the rows
    alone: float
    together: float  # by the vote so far


@dataclass
class Vote(Predictor):
    """The weighted mean of the members' outputs; or with `trials`, of their votes for a class."""

    members: tuple[Predictor, ...]
    weights: Floats
    classes: int
    trials: tuple[Trial, ...] = ()
    out_of_bag: float | None = None  # the error rate, or the root mean squared error

    @property
    def _shares(self) -> Floats:
        return self.weights / self.weights.sum()

    @cached_property
    def _grove(self) -> Grove | None:
        return Grove(trees, self.classes or 1) if (trees := self._trees()) else None

    def _trees(self) -> list[Tree] | None:
        """Trees whose sum is the vote, if all the members are trees."""
        trees = []
        for member, weight in zip(self.members, self._shares, strict=True):
            if not isinstance(member, DecisionTree):
                return None
            tree = member.tree
            if self.trials:
                ones = np.ones(len(tree.weight))
                tree = Tree.of_amounts(tree.shape, tree.weight, ones, tree.winners()[0])
            trees.append(tree._replace(amounts=tree.amounts * weight))
        return trees

    @property
    def measure_name(self) -> str:
        return "share of the vote" if self.classes else "mean"

    def contributions(self, row: Floats, label: int) -> tuple[float, dict[int, float]]:
        trees = self._trees()
        return along_paths(trees, row, label) if trees else super().contributions(row, label)

    @property
    def importance(self) -> dict[int, float]:
        found: Counter[int] = Counter()
        for member in self.members:
            found.update(member.importance if isinstance(member, DecisionTree) else {})
        return dict(found)

    def outputs(self, values: Matrix, counted: Mask | None = None) -> Floats:
        """`counted`, (members, rows), says which members have a voice on which rows."""
        if self._grove:
            return self._grove.sums(values, counted)
        sums = np.zeros((values.shape[0], self.classes or 1))
        for number, (member, weight) in enumerate(zip(self.members, self._shares, strict=True)):
            if self.trials:
                sums[np.arange(len(sums)), member.decide(values)] += weight
            else:
                has_voice = 1 if counted is None else counted[number, :, None]
                sums += weight * member.outputs(values) * has_voice
        return sums

    def judge_out_of_bag(self, values: Matrix, y: np.ndarray, unseen: Mask) -> None:
        """Judge each row by the members that did not see it."""
        if (judged := unseen.any(axis=0)).any():
            sums, y = self.outputs(values, unseen)[judged], y[judged]
            if self.classes:
                self.out_of_bag = float((greatest(sums) != y).mean())
            else:
                errors = sums[:, 0] / unseen.mean(axis=0)[judged] - y
                self.out_of_bag = float((errors**2).mean() ** 0.5)

    @property
    def used(self) -> set[int]:
        return self._grove.used if self._grove else set().union(*(m.used for m in self.members))

    @property
    def size(self) -> Size:
        return total([member.size for member in self.members])

    def summary(self) -> str:
        members = count(
            len(self.members), "tree" if isinstance(self.members[0], DecisionTree) else "model"
        )
        return f"{'A vote' if self.classes else 'The mean'} of {members}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        lines = []
        if self.trials:
            rows = [["Trial", "Size", "Errors", "Weighted", "Say", "Errors of the vote"]]
            for n, (member, say, trial) in enumerate(
                zip(self.members, self.weights, self.trials, strict=True), 1
            ):
                rates = (
                    f"{trial.alone:.1%}",
                    f"{trial.weighted:.1%}",
                    f"{say:.3g}",
                    f"{trial.together:.1%}",
                )
                rows.append([str(n), f"{member.size.rules:,}", *rates])
            lines += [*aligned(rows), ""]
        if self.out_of_bag is not None:
            error = (
                f"rate is {self.out_of_bag:.1%}"
                if self.classes
                else f"(RMSE) is {self.out_of_bag:.4g}"
            )
            lines += [f"On the rows that each member did not see, the error {error}.", ""]
        lines += [
            *_importance_lines(self.importance, columns),
            f"The first of {len(self.members):,}:",
        ]
        first = self.members[0]
        if isinstance(first, DecisionTree):
            return "\n".join([*lines, first.text(columns, target, _DEPTH_SHOWN)])
        return "\n".join([*lines, first.text(columns, target)])
