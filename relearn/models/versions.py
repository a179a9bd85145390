"""A version space: all the conjunctions that fit the examples, by its two boundaries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats
from relearn.errors import count, printable
from relearn.models.conditions import Condition, with_gap_note
from relearn.models.predictor import Predictor
from relearn.models.rule_list import first_rules
from relearn.models.size import Size

Body = tuple[Condition, ...]
_SHOWN = 12


@dataclass(frozen=True)
class VersionSpace(Predictor):
    """A row is surely positive if `specific` holds of it, and surely not if no `general` does.

    Between the two, its probability is the share of those boundaries that hold.
    """

    specific: Body
    general: tuple[Body, ...]
    positive: int

    @property
    def _bodies(self) -> tuple[Body, ...]:
        return self.specific, *self.general

    def outputs(self, values: Matrix) -> Floats:
        holding = sum(first_rules([body], values) == 0 for body in self._bodies)
        share = holding / len(self._bodies) * (1 - 1e-9)
        return np.column_stack([1 - share, share][:: 1 if self.positive else -1])

    @property
    def used(self) -> set[int]:
        return {condition.column for body in self._bodies for condition in body}

    @property
    def size(self) -> Size:
        return Size(len(self._bodies), sum(1 + len(body) for body in self._bodies))

    def summary(self) -> str:
        return f"A version space with {count(len(self.general), 'most general conjunction')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        specific, *general = (
            "  " + (" and ".join(condition.text(columns) for condition in body) or "true")
            for body in (self.specific, *self.general[:_SHOWN])
        )
        general += [f"  and {len(self.general) - _SHOWN:,} more"] * (len(self.general) > _SHOWN)
        name = printable(target.texts[self.positive])
        return with_gap_note(
            [f"The most specific account of {name}:", specific, "The most general:", *general]
        )
