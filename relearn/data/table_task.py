"""A task whose examples are the rows of a table, which may link into background knowledge."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from relearn.data.catalog import Catalog, by_rows, holders, qualified, table_called
from relearn.data.labels import Aim, Labels, checked_weights, labels_of_field
from relearn.data.table import SEQUENCES, WHOLE, Table
from relearn.data.task import Task
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError, count, printable, some_of


class Background(NamedTuple):
    knowledge: Task | None
    catalog: Catalog | None = None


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
    is_settled: bool = True  # or else the examples may yet be those of another of its tables

    @property
    def catalog(self) -> Catalog | None:
        return self.background.catalog if self.background else None

    def about(self, name: str) -> "TableTask":
        """With the rows of another of its tables as the examples, if they are not yet settled."""
        catalog, home = (
            self.catalog,
            table_called(self.catalog.tables if self.catalog else (), name),
        )
        if self.is_settled or not (self.background and catalog and home) or home == catalog.home:
            return self
        background = self.background._replace(catalog=replace(catalog, home=home))
        return replace(
            self, table=by_rows(catalog.tables[home]), background=background, origins=None
        )

    def aimed_at(self, target: str) -> "TableTask":
        """`target` is `column` or `table.column`."""
        tables = self.catalog.tables if self.catalog else {}
        found = holders(tables, target)
        if len(found) > 1 and not self.is_settled:
            hint = f"Choose from {', '.join(f'{title}.{column}' for title, column in found)}."
            raise DataError(f"more than one table has a column {target}", hint=hint)
        task = self.about(found[0][0]) if found else self
        is_own = task.catalog and any(t == task.catalog.home for t, _ in qualified(tables, target))
        return replace(task, target=found[0][1] if found and is_own else target, is_settled=True)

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
            tables = self.catalog.tables if self.catalog and not self.is_settled else {}
            names = [f"{title}.{name}" for title, t in tables.items() for name in t.names]
            hint = f"Name it with -t. The columns are {some_of(names or table.names, 20)}."
            if any(column.style == SEQUENCES for column in table.columns):
                raise DataError(
                    "the sequences have no labels", hint="`learn` and `test` need none."
                )
            raise DataError("the data does not say which column is the target", hint=hint)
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
        if held := [column for column in table.columns if column.style in WHOLE]:
            text = count(len(table), "sequence" if held[0].style == SEQUENCES else "text")
            text += f" with their {self.target.removesuffix('s')}s" if self.target else ""
        elif not table.named and table.columns:
            text += f", with no header, so c1 to c{len(table.columns)}"
        if self.background:
            knowledge, catalog = self.background
            if catalog:
                text = f"{catalog.home}, {text}" if catalog.home else text
                others = (
                    f"{name} ({len(t):,})"
                    for name, t in catalog.tables.items()
                    if name != catalog.home
                )
                text += f"; and the rows of {listed}" if (listed := some_of([*others], 12)) else ""
            text += f"; {knowledge.background_text()}" if knowledge else ""
        is_database = self.catalog and (self.catalog.dialect or not self.files)
        read = (
            count(len(self.catalog.tables), "table")
            if self.catalog and is_database
            else count(len(self.files), "file")
        )
        return printable(f"Read {read}: {text}.")
