"""What a set of clauses and a list of rules on a table have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Mask
from relearn.models.clauses import ClauseModel
from relearn.models.table_model import TableModel

MOST_REFINEMENTS = 8


class RuleFigures(NamedTuple):
    """`support` counts the examples that a rule decides, and `only` those that no other covers.

    `recall` is the share of the examples of its class that it gets. A rule for a number has none.
    """

    number: int
    rule: str
    support: int
    right: int | None
    only: int
    precision: float | None
    recall: float | None


class Refinement(NamedTuple):
    """`right` and `wrong` are what the rule would still cover. `gain` is FOIL's, in bits."""

    rule: str
    condition: str
    right: int
    wrong: int
    gain: float


class Theory:
    """It never changes: an edit makes another. Rules are counted from 0 here, and shown from 1."""

    rules: tuple[Any, ...]
    warnings: Sequence[str] = ()

    @property
    def model(self) -> ClauseModel | TableModel:
        raise NotImplementedError

    @property
    def applies(self) -> Mask:
        """(rules, examples): where each rule's conditions hold."""
        raise NotImplementedError

    @property
    def classes(self) -> list[str]:
        """Empty for a number."""
        raise NotImplementedError

    @property
    def actual(self) -> np.ndarray:
        """Each example's position among the classes."""
        raise NotImplementedError

    @property
    def predicted(self) -> np.ndarray:
        raise NotImplementedError

    def decides(self, number: int) -> Mask:
        return self.applies[number]

    def wanted(self, number: int) -> Mask:
        """The examples of the rule's class."""
        raise NotImplementedError

    def text(self, rule: Any) -> str:
        """On one line, in the form that `parse` reads."""
        raise NotImplementedError

    def parse(self, text: str) -> Any:
        raise NotImplementedError

    def with_rules(self, rules: Sequence[Any]) -> Self:
        raise NotImplementedError

    def refinements(self, number: int) -> list[Refinement]:
        """The best conditions to add to a rule, the best first."""
        raise NotImplementedError

    def names(self, examples: np.ndarray) -> list[str]:
        """As `explain` takes them."""
        raise NotImplementedError

    def rest_of(self, task: Task | TableTask) -> Task | TableTask:
        """The task without the examples that these rules settle."""
        raise NotImplementedError

    def after(self, kept: Self) -> Self:
        """With the rules of another theory of the same kind put first."""
        raise NotImplementedError

    def confusion(self) -> np.ndarray:
        """[actual, predicted]."""
        size = len(self.classes)
        cells = self.actual.astype(np.int64) * size + self.predicted
        return np.bincount(cells, minlength=size * size).reshape(size, size)

    def only(self, number: int) -> Mask:
        others = self.applies[:number].any(axis=0) | self.applies[number + 1 :].any(axis=0)
        return self.applies[number] & ~others

    def figures(self, number: int, covered_once: Mask | None = None) -> RuleFigures:
        decides, text = self.decides(number), self.text(self.rules[number])
        alone = self.only(number) if covered_once is None else covered_once & self.applies[number]
        support, only = int(decides.sum()), int(alone.sum())
        if not self.classes:
            return RuleFigures(number + 1, text, support, None, only, None, None)
        wanted = self.wanted(number)
        right = int((decides & wanted).sum())
        precision, recall = (right / n if n else None for n in (support, int(wanted.sum())))
        return RuleFigures(number + 1, text, support, right, only, precision, recall)

    def table(self) -> list[RuleFigures]:
        covered_once = self.applies.sum(axis=0) == 1
        return [self.figures(number, covered_once) for number in range(len(self.rules))]
