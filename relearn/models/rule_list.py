"""A list of rules, of which the first that applies decides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, blocks, columns_at, is_sparse
from relearn.engine.jit import Floats, Ids
from relearn.errors import count
from relearn.models.conditions import Condition, with_gap_note
from relearn.models.predictor import Predictor, Rule, class_shares, smoothed
from relearn.models.size import Size

_LINE_WIDTH = 100
_BLOCK_CELLS = 1 << 19


def first_rules(bodies: Sequence[Sequence[Condition]], values: Matrix) -> Ids:
    """For each row, the first body that is true of it; or the number of bodies."""
    used = sorted({condition.column for body in bodies for condition in body})
    found = np.full(values.shape[0], len(bodies), np.int32)
    sparse = is_sparse(values)
    for part, block in blocks(columns_at(values, used) if sparse else values, _BLOCK_CELLS):
        by_column = np.ascontiguousarray(block.T if sparse else block.T[used])
        cells = dict(zip(used, by_column, strict=True))
        for number in reversed(range(len(bodies))):
            holds = np.ones(len(block), np.bool_)
            for condition in bodies[number]:
                holds &= condition.holds(cells[condition.column])
            found[part][holds] = number
    return found


@dataclass(frozen=True)
class RuleList(Predictor):
    """`classes` and `counts` have one more entry than `bodies`, for rows that no rule covers."""

    bodies: tuple[tuple[Condition, ...], ...]
    classes: Ids
    counts: Floats  # (rules + 1, classes): the training rows that each decides
    is_steered: bool = False  # whether its classes were chosen for more than being the commonest
    names_classes = True

    @classmethod
    def counted(
        cls,
        bodies: Sequence[tuple[Condition, ...]],
        classes: Sequence[int],
        values: Matrix,
        y: Ids,
        weights: Floats,
        width: int,
    ) -> "RuleList":
        cells = first_rules(bodies, values).astype(np.int64) * width + y
        counts: np.ndarray = np.bincount(cells, weights, len(classes) * width).reshape(-1, width)
        return cls(tuple(bodies), np.array(classes, np.int32), counts)

    @cached_property
    def _shares(self) -> Floats:
        """Unless it is steered, a rule's own class is never given less than another."""
        if self.is_steered:
            return self.shares(exact=False)
        counts, rules = self.counts.copy(), np.arange(len(self.counts))
        counts[rules, self.classes] = counts.max(axis=1) + 1e-6
        weights = counts.sum(axis=1)
        return smoothed(counts / weights[:, None], weights)

    def shares(self, exact: bool = True) -> Floats:
        return class_shares(self.counts, self.classes, 1e-9, exact)

    def labelled(self, labels: np.ndarray) -> "RuleList":
        return replace(self, classes=labels.astype(np.int32), is_steered=True)

    def recounted(self, values: Matrix, y: Ids, weights: Floats) -> "RuleList":
        found = self.counted(
            self.bodies, self.classes.tolist(), values, y, weights, self.counts.shape[1]
        )
        return found.labelled(self.classes)

    def outputs(self, values: Matrix) -> Floats:
        return self._shares[first_rules(self.bodies, values)]

    def decide(self, values: Matrix) -> np.ndarray:
        return self.classes[first_rules(self.bodies, values)]

    @property
    def used(self) -> set[int]:
        return {condition.column for body in self.bodies for condition in body}

    @property
    def size(self) -> Size:
        return Size(len(self.bodies), sum(1 + len(body) for body in self.bodies))

    def summary(self) -> str:
        conditions = count(self.size.literals - len(self.bodies), "condition")
        return f"{count(len(self.bodies), 'rule')} of {conditions}"

    def rules(self) -> list[Rule]:
        return [
            Rule(body, label, float(counts.sum()), float(counts.sum() - counts[label]))
            for body, label, counts in zip(
                [*self.bodies, ()], self.classes.tolist(), self.counts, strict=True
            )
        ]

    def text(self, columns: Sequence[Column], target: Target) -> str:
        *rules, default = self.rules()
        lines = []
        for rule in rules:
            first, *others = [condition.text(columns) for condition in rule.conditions] or ["true"]
            parts = [f"if {first}", *(f"and {text}" for text in others)]
            parts.append(f"then {rule.conclusion(target)}")
            line = " ".join(parts)
            lines.append(line if len(line) <= _LINE_WIDTH else "\n    ".join(parts))
        return with_gap_note(
            [*lines, f"{'otherwise' if rules else 'always'} {default.conclusion(target)}"]
        )
