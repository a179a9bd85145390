"""Models that put unlike members together, or put them one after another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, columns_at, is_sparse, side_by_side
from relearn.engine.jit import Floats, Ids
from relearn.errors import aligned, count, printable
from relearn.models.ensembles import TreeSum
from relearn.models.predictor import Predictor, Scored, greatest, score_count
from relearn.models.size import Size, total

RULES = "mean", "majority", "median"
STACKINGS = "combine", "cascade", "arbiter"


@dataclass(frozen=True)
class Narrowed(Predictor):
    """A model that was learned from only these columns."""

    inner: Predictor
    columns: Ids

    def outputs(self, values: Matrix) -> Floats:
        return self.inner.outputs(columns_at(values, self.columns))

    @property
    def used(self) -> set[int]:
        return set(self.columns[sorted(self.inner.used)].tolist())

    @property
    def size(self) -> Size:
        return self.inner.size

    def summary(self) -> str:
        return self.inner.summary()

    def text(self, columns: Sequence[Column], target: Target) -> str:
        return self.inner.text([columns[n] for n in self.columns.tolist()], target)


def combined(outputs: Floats, weights: Floats, rule: str, classes: int) -> Floats:
    """From (members, rows, outputs)."""
    if rule == "median":
        order = np.argsort(outputs, axis=0, kind="stable")
        below = np.cumsum(weights[order], axis=0) / weights.sum()
        middles = np.array([(below >= 0.5 + shift).argmax(axis=0) for shift in (-1e-9, 1e-9)])
        found: Floats = np.take_along_axis(np.sort(outputs, axis=0), middles, 0).mean(axis=0)
        return (found + 1e-12) / (found + 1e-12).sum(axis=1, keepdims=True) if classes else found
    mean = np.tensordot(weights / weights.sum(), outputs, 1)
    if rule == "mean" or not classes:
        return mean
    votes = np.tensordot(weights / weights.sum(), np.eye(classes)[outputs.argmax(axis=2)], 1)
    return votes + 1e-9 * (mean - votes)  # a tie goes to the class that its voters are surer of


def opinions(outputs: Floats, values: Matrix | None = None) -> Matrix:
    """What a combiner reads: the members' outputs, of two classes one; and then any columns."""
    own = [each[:, 1:] if each.shape[1] == 2 else each for each in outputs]
    found = side_by_side([*own, *([] if values is None else [values])])
    return found if is_sparse(found) else np.ascontiguousarray(found, float)


def opinion_columns(names: Sequence[str], target: Target) -> list[Column]:
    classes = target.texts[1:] if target.outputs == 2 else target.texts
    return [
        Column(f"{name} for {text}" if text else name) for name in names for text in classes or [""]
    ]


def disputed(outputs: Floats) -> np.ndarray:
    said = np.array([greatest(each) for each in outputs])
    return (said != said[0]).any(axis=0)


@dataclass(frozen=True)
class Committee(Predictor):
    """The members' outputs go by a `rule`; or with one of STACKINGS, through a `combiner`.

    That reads their opinions, or in a cascade the first `width` columns too. An arbiter reads the
    same, and is asked only where they disagree.
    """

    members: tuple[Predictor, ...]
    names: tuple[str, ...]
    weights: Floats
    rule: str
    classes: int
    combiner: Predictor | None = None
    width: int = 0

    def outputs(self, values: Matrix) -> Floats:
        outputs = np.array([member.outputs(values) for member in self.members])
        if self.combiner is None:
            return combined(outputs, self.weights, self.rule, self.classes)
        found = self.combiner.outputs(opinions(outputs, values[:, : self.width]))
        if self.rule != "arbiter":
            return found
        return np.where(disputed(outputs)[:, None], found, outputs.mean(axis=0))

    @property
    def used(self) -> set[int]:
        first = len(self.members) * score_count(self.classes)
        own = {n - first for n in self.combiner.used if n >= first} if self.combiner else set()
        return own.union(*(member.used for member in self.members))

    @property
    def size(self) -> Size:
        return total([each.size for each in (*self.members, self.combiner) if each])

    def summary(self) -> str:
        return f"A combination of {count(len(self.members), 'model')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        shares = (
            f"{share:.3f}" * (self.combiner is None) for share in self.weights / self.weights.sum()
        )
        rows = aligned(
            [[printable(name), share] for name, share in zip(self.names, shares, strict=True)]
        )
        width = max(map(len, rows))
        lines = [
            f"{row:<{width}}  {member.summary()}"
            for row, member in zip(rows, self.members, strict=True)
        ]
        if self.combiner is None:
            return "\n".join([f"The weighted {self.rule} of:", *lines])
        read = [*opinion_columns(self.names, target), *columns[: self.width]]
        heading = "Where they disagree:" if self.rule == "arbiter" else "They are combined by:"
        return "\n".join([*lines, "", heading, self.combiner.text(read, target)])


@dataclass(frozen=True)
class Cascade(Scored):
    """A row is of the `positive` class if every stage scores it above 0, and leaves at the first
    that does not. The earlier it leaves, the lower its log-odds."""

    stages: tuple[TreeSum, ...]
    positive: int
    passed: Floats  # (stages + 1, 2): the weight of negatives and positives that get so far
    classes: int = 2

    def scores(self, values: Matrix) -> Floats:
        rows, found = np.arange(values.shape[0]), np.zeros(values.shape[0])
        for number, stage in enumerate(self.stages, 1):
            own = stage.scores(values if len(rows) == len(found) else values[rows])[:, 0]
            found[rows] = np.where(
                own > 0,
                found[rows] + own / len(self.stages),
                own - (len(self.stages) - number) - 1e-9,
            )
            rows = rows[own > 0]
        return (2 * self.positive - 1) * found[:, None]

    def contributions(self, row: Floats, label: int) -> tuple[float, dict[int, float]]:
        """Those of the stage that rejects the row, or else the mean of all."""
        rejecting = [stage for stage in self.stages if stage.scores(row[None])[0, 0] <= 0][:1]
        amounts, stages = dict[int, float](), rejecting or self.stages
        for stage in stages:
            for column, amount in stage.contributions(row, label == self.positive)[1].items():
                amounts[column] = amounts.get(column, 0.0) + amount / len(stages)
        return float(self.measure(row[None], label)[0]) - sum(amounts.values()), amounts

    @property
    def used(self) -> set[int]:
        return set().union(*(stage.used for stage in self.stages))

    @property
    def size(self) -> Size:
        return total([stage.size for stage in self.stages])

    def summary(self) -> str:
        stumps = count(sum(len(stage.trees) for stage in self.stages), "stump")
        return f"A cascade of {count(len(self.stages), 'stage')} with {stumps}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        shares = self.passed / np.maximum(self.passed[0], 1e-300)
        sizes = [len(stage.trees) for stage in self.stages]
        rows = [
            ["Stage", "Stumps", f"{printable(target.texts[self.positive])} kept", "Others kept"]
        ]
        rows += [
            [str(n), str(size), f"{kept:.1%}", f"{left:.1%}"]
            for n, (size, (left, kept)) in enumerate(zip(sizes, shares[1:], strict=True), 1)
        ]
        return "\n".join(
            [
                *aligned(rows),
                "",
                f"Any other row takes {shares[:-1, 0] @ sizes:.1f} stumps on average.",
            ]
        )
