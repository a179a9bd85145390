"""The rules of a rule list, or the leaves of a tree, on labelled rows."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from relearn.data.table import Column, by_column
from relearn.data.table_task import TableTask
from relearn.data.task import Examples, Task
from relearn.editing.rule_text import read_class, read_rule
from relearn.editing.theory import MOST_REFINEMENTS, Refinement, Theory
from relearn.engine.jit import Floats, Mask
from relearn.errors import RelearnError, printable
from relearn.features.formulas import Formula
from relearn.features.words import Word
from relearn.learners.table_results import labelled
from relearn.models.conditions import Condition, merged
from relearn.models.predictor import Columns, Rule
from relearn.models.rule_list import RuleList
from relearn.models.table_model import TableModel
from relearn.search.criteria import information_gain


class TableRule(NamedTuple):
    """With no conditions it is the default, which comes last."""

    conditions: tuple[Condition, ...]
    outcome: float


def _absent(model: TableModel, task: Task | TableTask) -> set[int]:
    """Columns that the model can do without, and that the data or the model's file lacks."""
    schema = model.schema
    absent = {n for n, column in enumerate(schema.columns) if not column.name}
    if isinstance(task, TableTask):
        own = schema.columns[: schema.own] if task.table.named and schema.named else ()
        absent |= {n for n, column in enumerate(own) if task.table.find(column.name) is None}
        for n, feature in enumerate(schema.features, schema.own):
            if isinstance(feature, Formula):
                lacks = task.table.named and None in map(task.table.find, feature.inputs)
            elif isinstance(feature, Word):
                lacks = task.table.named and task.table.find(feature.reading.column) is None
            else:
                lacks = not task.background
            absent.update([n] * lacks)
    return absent - model.predictor.used


class TableTheory(Theory):
    """The first rule that applies decides."""

    rules: tuple[TableRule, ...]

    def __init__(self, model: TableModel, task: Task | TableTask) -> None:
        if (rules := model.predictor.rules()) is None:
            raise RelearnError(
                f"{model.predictor.summary().lower()} has no rules", hint="Learn a tree or rules."
            )
        self._first, absent = model, _absent(model, task)
        self.columns = tuple(
            Column("") if n in absent else c for n, c in enumerate(model.schema.columns)
        )
        task = task.with_examples(self._examples_of(task)) if isinstance(task, Task) else task
        self._task = task
        self.rules = tuple(TableRule(rule.conditions, rule.outcome) for rule in rules)
        self._found, labels = labelled(
            replace(model, predictor=Columns(len(self.columns), absent)), task, "the model"
        )
        self._target, self._actual = labels.in_terms_of(model.target)
        self._cells = by_column(self._found.values)
        self._bodies: dict[tuple[Condition, ...], Mask] = {}
        self.warnings = self._found.warnings

    def with_rules(self, rules: Sequence[TableRule]) -> Self:
        self._refuse_number()
        other = copy.copy(self)
        for name in ("applies", "_deciders"):
            vars(other).pop(name, None)
        known = self._actual[self._actual < len(self._first.target.texts)]
        commonest = TableRule((), int(np.bincount(known, minlength=1).argmax()))
        defaults = [commonest, *(rule for rule in rules if not rule.conditions)]
        other.rules = (*(rule for rule in rules if rule.conditions), defaults[-1])
        return other

    def _refuse_number(self) -> None:
        if not self.classes:
            raise RelearnError("the rules of a tree for a number cannot be changed")

    @property
    def model(self) -> TableModel:
        if not self.classes:  # whose rules cannot be changed
            return self._first
        width, known = len(self._first.target.texts), self._actual < len(self._first.target.texts)
        bodies = [r.conditions for r in self.rules[:-1]]
        labels = [int(r.outcome) for r in self.rules]
        values, y = self._found.values[np.flatnonzero(known)], self._actual[known]
        return replace(
            self._first,
            predictor=RuleList.counted(bodies, labels, values, y, np.ones(len(y)), width),
        )

    def _holds(self, conditions: tuple[Condition, ...]) -> Mask:
        if conditions not in self._bodies:
            holds = np.ones(len(self._actual), np.bool_)
            for condition in conditions:
                holds &= condition.holds(self._cells(condition.column))
            self._bodies[conditions] = holds
        return self._bodies[conditions]

    @cached_property
    def applies(self) -> Mask:
        """The default applies only where no other rule does."""
        found = np.array([self._holds(rule.conditions) for rule in self.rules])
        if not self.rules[-1].conditions:
            found[-1] = ~found[:-1].any(axis=0)
        return found

    @cached_property
    def _deciders(self) -> np.ndarray:
        deciders = np.zeros(len(self._actual), np.intp)
        for number in reversed(range(len(self.rules))):
            deciders[self.applies[number]] = number
        return deciders

    def decides(self, number: int) -> Mask:
        return self._deciders == number

    @property
    def classes(self) -> list[str]:
        return self._target.texts

    @property
    def actual(self) -> np.ndarray:
        return self._actual

    @property
    def predicted(self) -> np.ndarray:
        outcomes = np.array([rule.outcome for rule in self.rules], int if self.classes else float)
        return outcomes[self._deciders]

    def wanted(self, number: int) -> Mask:
        return self._actual == self.rules[number].outcome

    def text(self, rule: TableRule) -> str:
        outcome = Rule((), rule.outcome, 0, 0).outcome_text(self._first.target)
        conditions = " and ".join(condition.text(self.columns) for condition in rule.conditions)
        return f"if {conditions} then {outcome}" if conditions else f"otherwise {outcome}"

    def parse(self, text: str) -> TableRule:
        self._refuse_number()
        word, _, rest = text.strip().partition(" ")
        if word in ("otherwise", "always"):
            return TableRule((), read_class(rest, self._first.target.texts))
        return TableRule(*read_rule(text, self.columns, self._first.target.texts))

    def refinements(self, number: int) -> list[Refinement]:
        """The best test of each column, on the rows that the rule decides."""
        self._refuse_number()
        rule, rows = self.rules[number], np.flatnonzero(self.decides(number))
        right, found = self.wanted(number)[rows], []
        if right.all() or not right.any():
            return []
        for column in (n for n, each in enumerate(self.columns) if each.name):
            for condition in self._best_test(column, self._cells(column)[rows], right):
                holds = condition.holds(self._cells(column)[rows])
                kept = np.array([(holds & right).sum(), (holds & ~right).sum()], float)
                if (gain := float(information_gain(kept[:1], kept[1:], right.mean())[0])) > 1e-9:
                    longer = self.text(
                        rule._replace(conditions=merged([*rule.conditions, condition]))
                    )
                    found.append(
                        Refinement(
                            longer, condition.text(self.columns), int(kept[0]), int(kept[1]), gain
                        )
                    )
        return sorted(found, key=lambda each: -each.gain)[:MOST_REFINEMENTS]

    def _best_test(self, column: int, cells: Floats, right: Mask) -> Iterator[Condition]:
        """Levels are put in order of precision, and then cut as numbers are."""
        known = np.isfinite(cells)
        values, places = np.unique(cells[known], return_inverse=True)
        if len(values) > 1:
            sums = np.array(
                [np.bincount(places, side[known], len(values)) for side in (right, ~right)]
            )
            is_category = self.columns[column].kind == "category"
            order = (
                np.argsort(sums[0] / sums.sum(axis=0), kind="stable")
                if is_category
                else slice(None)
            )
            values, low = values[order], np.cumsum(sums[:, order], axis=1)
            sides = np.hstack([low[:, :-1], low[:, -1:] - low[:, :-1]])
            is_high, cut = divmod(
                int(information_gain(sides[0], sides[1], right.mean()).argmax()), len(values) - 1
            )
            if is_category:
                chosen = values[cut + 1 :] if is_high else values[: cut + 1]
                yield Condition(column, levels=frozenset(chosen.astype(int).tolist()))
            elif is_high:
                yield Condition(column, above=float(values[cut]))
            else:
                yield Condition(column, up_to=float(values[cut]))

    def names(self, examples: np.ndarray) -> list[str]:
        names = self._listing
        return [printable(str(names[n])) for n in examples.tolist()]

    @cached_property
    def _listing(self) -> Sequence[object]:
        return self._found.listing()[1]

    def rest_of(self, task: Task | TableTask) -> Task | TableTask:
        if not len(left := np.flatnonzero(self.applies[-1])):
            raise RelearnError("the kept rules decide every example, so there is nothing to learn")
        if isinstance(task, TableTask):
            return task.labelled("classify", self._first.target.name).take(left)
        return task.with_examples(self._examples_of(task).take(left))

    def _examples_of(self, task: Task) -> Examples:
        """A negative names no one class."""
        schema = self._first.schema
        examples = task.examples(schema.subject and schema.subject.predicate)
        return examples if schema.of_truth else examples.take(examples.positive)

    def after(self, kept: Self) -> Self:
        """Rules go over by their text. The rest of a table may lack values that these name."""
        own = self._with_features_of(kept) if self._first.schema.features else kept
        parts = (kept, kept.rules[:-1]), (self, self.rules)
        return own.with_rules([own.parse(side.text(r)) for side, rules in parts for r in rules])

    def _with_features_of(self, other: Self) -> Self:
        """Another fit may have made other features than those that its rules use."""
        schema, theirs = self._first.schema, other._first.schema
        names = {column.name for column in self.columns}
        used = {condition.column for rule in other.rules for condition in rule.conditions}
        lacking = [
            n for n in sorted(used) if n >= theirs.own and theirs.columns[n].name not in names
        ]
        wider = schema._replace(
            columns=(*schema.columns, *(theirs.columns[n] for n in lacking)),
            features=(*schema.features, *(theirs.features[n - theirs.own] for n in lacking)),
        )
        return type(self)(replace(self._first, schema=wider), self._task) if lacking else self
