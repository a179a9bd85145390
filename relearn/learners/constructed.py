"""Applies the setting `construct` to a table's columns."""

import re
from dataclasses import replace

import numpy as np

from relearn.data.dataset import Dataset
from relearn.data.table import Column, Table, dense
from relearn.errors import DataError, SettingError, count, did_you_mean, printable, some_of
from relearn.features.formulas import Formula, column_of
from relearn.learners.run import Run
from relearn.models.formula_values import computed
from relearn.search import construction
from relearn.search.invariants import invariant

METHODS = "super_charge", "pick_and_mix", "bacon", "recode", "winnow"
_ROWS, _RECODINGS, _MOST_CELLS = 5000, 3, 1 << 28


def methods_in(text: str) -> list[str]:
    names = [name.strip().lower().replace("-", "_") for name in re.split("[,;+]", text)]
    for name in set(names) - set(METHODS):
        hint = did_you_mean(name, METHODS) or f"It is any of {', '.join(METHODS)}."
        raise SettingError(f"construct cannot be {name or text}", hint=hint)
    return names


class Construction:
    """The methods choose on a sample of the rows. `parts` are the columns as they now stand."""

    def __init__(self, data: Dataset, run: Run) -> None:
        self.whole, self.run = data.table, run
        rows = np.sort(run.random.permutation(len(data))[:_ROWS])
        labels = data.labels._replace(values=data.y[rows])
        self.sample = Dataset(data.table.take(rows), labels, data.weights[rows])
        self.parts: list[Formula | Column] = [*data.table.columns]

    def apply(self, method: str) -> None:
        random, watch = self.run.random, self.run.watch
        match method:
            case "super_charge":
                made = construction.super_charged(self.parts)
                self.parts = [part for part in self.parts if not column_of(part).levels]
                self._add(made)
            case "pick_and_mix":
                self._add(construction.picked_and_mixed(self._data(), self.parts, random, watch))
            case "bacon":
                self._bacon()
            case "recode":
                for _ in range(_RECODINGS):
                    self._add(construction.regions(self._data(), self.parts, watch))
            case "winnow":
                kept = set(construction.winnowed(self._data(), random, watch))
                gone = [printable(p.name) for n, p in enumerate(self.parts) if n not in kept]
                self.parts = [part for n, part in enumerate(self.parts) if n in kept]
                left = f"Winnowing left out {count(len(gone), 'column')}: {some_of(gone)}."
                self.run.notes.append(left if gone else "Winnowing kept every column.")

    def _add(self, made: list[Formula]) -> None:
        own, known = set(self.whole.names), {formula.name for formula in self.formulas}
        for formula in made:
            while formula.name in own:  # the table has another column of that name
                formula = replace(formula, name=f"({formula.name})")
            self.parts += [formula] * (formula.name not in known)

    def _bacon(self) -> None:
        data, name = self.sample, self.sample.target.name
        if data.target.classes:
            raise DataError("bacon is for a target that is a number", hint="Try pick_and_mix.")
        target = Table((Column(name),), data.y[:, None].astype(float))
        others = Table(data.table.columns, dense(data.table.values))
        law = invariant(target.beside(others), name)
        self.run.notes.append(f"Found that {law}." if law else f"Found no law for {name}.")
        self._add([*filter(None, [law and law.without(name, {c.name: c for c in others.columns})])])

    def _data(self) -> Dataset:
        return Dataset(self.table(self.sample.table), self.sample.labels, self.sample.weights)

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(part for part in self.parts if isinstance(part, Formula))

    def table(self, rows: Table) -> Table:
        """The table's own columns come first."""
        kept = {part.name for part in self.parts if isinstance(part, Column)}
        own = rows.select([n for n, name in enumerate(rows.names) if name in kept])
        if not (formulas := self.formulas):
            return own
        if (size := len(rows) * len(self.parts)) > _MOST_CELLS:
            raise DataError(f"with the new columns the table would have {size:,} cells")
        return own.beside(Table(tuple(each.result for each in formulas), computed(formulas, rows)))


def constructed(text: str, data: Dataset, run: Run) -> tuple[Table, tuple[Formula, ...]]:
    methods, work = methods_in(text), Construction(data, run)
    with run.watch.stoppable():
        for method in methods:
            work.apply(method)
    return work.table(data.table), work.formulas
