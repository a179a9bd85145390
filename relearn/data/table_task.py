"""A task whose examples are the rows of a table, which may link into background knowledge."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Aim, Labels, checked_weights, labels_of_field
from relearn.data.table import Table
from relearn.data.task import Task
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError, count, printable, some_of


class Background(NamedTuple):
    knowledge: Task | None
    tables: Mapping[str, Table]


@dataclass(frozen=True)
class TableTask:
    """The labels are in the column `target` until `labelled` takes them out of the table."""

    table: Table
    target: str | None = None
    labels: Labels | None = None
    weights: Floats | None = None
    positive: tuple[str, ...] = ()
    ignored: frozenset[str] = frozenset()
    background: Background | None = None
    origins: Ids | None = None  # the number of the file that each row came from
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def take(self, rows: np.ndarray) -> "TableTask":
        return replace(
            self,
            table=self.table.take(rows),
            labels=self.labels and self.labels.take(rows),
            weights=None if self.weights is None else self.weights[rows],
            origins=None if self.origins is None else self.origins[rows],
        )

    def labelled(self, aim: Aim, target: str | None = None) -> "TableTask":
        """Without the rows that have no label."""
        if self.labels:
            return self
        table, name = self.table, target or self.target
        if name is None:
            hint = f"Name it with -t. The columns are {some_of(table.names, 20)}."
            raise DataError("the table does not say which column is the target", hint=hint)
        position = table.position(name, "the target")
        column = table.field(position)
        known = np.isfinite(column.cells)
        if aim != "classify":
            table.refuse(column.doubt)
        if not known.any():
            raise DataError(f"no row has a value of {name}" if len(table) else "there are no rows")
        labels = labels_of_field(
            column._replace(cells=column.cells[known]), "classify" if self.positive else aim
        )
        task = replace(
            self, table=table.select([n for n in range(len(table.columns)) if n != position])
        )
        if not known.all():
            first = table.locate(int(known.argmin()))
            rows = count(int((~known).sum()), "row")
            warning = f"Left out {rows} with no {name}; the first is at {first}."
            task = replace(task.take(np.flatnonzero(known)), warnings=[*self.warnings, warning])
        return replace(
            task, labels=labels.with_positive(self.positive) if self.positive else labels
        )

    def weighted_by(self, name: str) -> "TableTask":
        position = self.table.position(name, "the weight")
        column, cells, doubt, _ = self.table.field(position)
        self.table.refuse(doubt)
        if column.kind != "number":
            raise DataError(f"the weights in {column.name} are not numbers")
        weights = checked_weights(cells, len(cells))
        return replace(self, weights=weights, ignored=self.ignored | {column.name})

    def __str__(self) -> str:
        table = self.table
        kinds = Counter(column.kind for column in table.columns)
        parts = ", ".join(
            count(n, kind, kind.replace("y", "ie") + "s") for kind, n in kinds.items()
        )
        text = f"{count(len(table), 'row')} of {count(len(table.columns), 'column')} ({parts})"
        if not table.named and table.columns:
            text += f", with no header, so c1 to c{len(table.columns)}"
        if self.background:
            knowledge, tables = self.background
            text += "".join(f"; {count(len(t), 'row')} of {name}" for name, t in tables.items())
            text += f"; {knowledge.background_text()}" if knowledge else ""
        return printable(f"Read {count(len(self.files), 'file')}: {text}.")
