"""Turns any task into the columns and labels that an attribute learner works on."""

import warnings
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from relearn.data.dataset import Dataset, without_rare_levels
from relearn.data.identifiers import identifiers, left_out
from relearn.data.labels import Labels
from relearn.data.matching import recast
from relearn.data.table import Column, Table
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.data.texts import is_also_category, texts_in
from relearn.errors import DataError
from relearn.features.formulas import Formula
from relearn.features.words import Word
from relearn.learners.estimator import Estimator
from relearn.learners.rows import example_rows, weights_of
from relearn.learners.run import Run
from relearn.models.table_model import Schema

if TYPE_CHECKING:
    from relearn.learners.propositional import Relations

MAX_CLASSES = 10_000
_FEW_VALUES = 12


@dataclass
class Prepared:
    data: Dataset
    of_table: Schema
    relations: "Relations | None" = None
    spare: tuple[Column, ...] = ()  # that `construct` took away

    def editable_schema(self) -> Schema:
        """For rules and trees, to which a user may add conditions on the spare columns."""
        own, spare = self.schema(), (Formula(c.name, "same", (c,)) for c in self.spare)
        return own._replace(columns=own.columns + self.spare, features=(*own.features, *spare))

    def schema(self) -> Schema:
        """With every feature that has been made by now."""
        if self.relations is None:
            return self.of_table
        features, columns = self.relations.features, self.relations.columns
        return self.of_table._replace(
            columns=(*self.of_table.columns, *columns),
            features=(*self.of_table.features, *features),
            subject=self.relations.subject,
            max_steps=self.relations.database.max_steps,
        )


def prepare(learner: Estimator, task: Task | TableTask, run: Run) -> Prepared:
    """Whatever depends on the data is decided here, so a fold is prepared from its own rows."""
    if isinstance(task, Task):
        from relearn.learners.atoms import of_atoms

        relations = of_atoms(learner, task, run)
        return Prepared(relations.dataset(), Schema(()), relations)
    is_column, task = task.labels is None, example_rows(task, learner.aim, run.warnings)
    assert task.labels
    table, labels = task.table, task.labels.present()
    if labels.target.outputs > MAX_CLASSES:
        raise DataError(
            f"{labels.target.name} has more than {MAX_CLASSES:,} classes",
            hint="Is it an identifier?",
        )
    if (
        is_column
        and learner.aim == "auto"
        and not labels.target.classes
        and len(np.unique(labels.values[:1000])) <= _FEW_VALUES
    ):
        run.notes.append(
            f"{labels.target.name} was taken as a number. For classes, say --task classify."
        )
    if is_column and learner.task == "auto":
        labels.refuse_measurements(learner.name)
    if not is_column:
        task, labels = _apart_from_labels(task, labels, run)
    weights = weights_of(task)
    knowledge, catalog = task.background or (None, None)
    if not (knowledge or catalog) and (learner.key or learner.links):
        raise DataError(f"there is no background for {learner.key or learner.links} to link into")
    unusable, linked, keys, wiring = set(task.ignored), None, list[str](), None
    if catalog or learner.time:
        from relearn.data.wiring import Wiring
        from relearn.learners import related

        wiring = Wiring(replace(task, labels=labels), related.wishes_of(learner))
        if catalog:
            wiring.refuse_if_unlinked()
        table, unusable = recast(table, wiring.columns[wiring.home]), related.unusable(wiring)
    if knowledge:
        from relearn.features.links import Linked

        linked = Linked(knowledge, {labels.target.name, *task.ignored})
        usable = [n for n, name in enumerate(table.names) if name not in task.ignored]
        keys = linked.keys(table, learner.key, usable)
    usable = [n for n, name in enumerate(table.names) if name not in unusable and name not in keys]
    named = (
        wiring.texts[wiring.home] if wiring else texts_in(table, learner.checked_params()["text"])
    )
    texts = {n: table.field(n) for n in usable if table.columns[n].name in named} if named else {}
    usable = [n for n in usable if n not in texts or is_also_category(texts[n])]
    table, unused = _attributes(table, usable, learner, run)
    own_key = wiring.primary[wiring.home] if wiring else ()
    listed_by = next(iter([*keys, *(own_key if len(own_key) == 1 else ()), *unused]), None)
    made: tuple[Formula | Word, ...] = ()
    spare: tuple[Column, ...] = ()
    if text := learner.construct and learner.checked_params()["construct"]:
        from relearn.learners.constructed import constructed

        before, (table, made) = table, constructed(text, Dataset(table, labels, weights), run)
        kept = set(table.names)
        spare = tuple(column for column in before.columns if column.name not in kept)
    bits = None
    if texts:
        from relearn.learners.worded import worded

        is_alone = not (table.columns or task.background)
        words, of_words, stated = worded(learner, [*texts.values()], labels, weights, run, is_alone)
        bits = np.append(np.zeros(len(table.columns)), stated)
        table, made = table.beside(of_words), made + words
    schema = Schema(
        table.columns, tuple(task.table.names), task.table.named, listed_by, made, tuple(keys)
    )
    if wiring:
        found = related.related(learner, wiring, labels, run)
        table, bits = (
            table.beside(found.table),
            np.append(np.zeros(len(table.columns)) if bits is None else bits, found.bits),
        )
        schema = schema._replace(
            columns=table.columns,
            features=(*made, *found.aggregates),
            table=wiring.home if wiring.is_whole else None,
            dialect=wiring.dialect or None,
        )
    if linked is None:
        if not table.columns:
            run.warnings.append("No column is left to learn from.")
        return Prepared(Dataset(table, labels, weights, bits, run.watch.check), schema, None, spare)
    from relearn.learners.propositional import of_rows

    relations = of_rows(learner, linked, task.table, keys, labels, weights, run)
    if (echo := relations.echo()) is not None:
        warning = (
            f"{echo} is the same as the labels. If it is their source, give the target its name."
        )
        run.warnings.append(warning)
        if not is_column:  # in Python, nothing else would show it
            warnings.warn(warning, stacklevel=4)
    data = relations.dataset(table)
    if bits is not None and data.bits is not None:
        data.bits[: len(bits)] = bits
    return Prepared(data, schema, relations, spare)


def _apart_from_labels(task: TableTask, labels: Labels, run: Run) -> tuple[TableTask, Labels]:
    """Labels may have a column's name because they are that column, or were only made from it."""
    target = labels.target
    if target.name not in task.table.names:
        return task, labels
    cells = task.table.field(task.table.names.index(target.name)).cells
    pairs = np.unique(np.column_stack([cells, labels.values]), axis=0)
    if not len(pairs) == len(np.unique(cells)) == len(np.unique(labels.values)):
        return task, labels._replace(target=target._replace(name="y"))
    run.warnings.append(f"Left out the column {target.name}, since it is the target.")
    return replace(task, ignored=task.ignored | {target.name}), labels


def _attributes(
    table: Table, usable: list[int], learner: Estimator, run: Run
) -> tuple[Table, list[str]]:
    """The columns to learn from, and the names of those that were left out as identifiers."""
    found = [] if learner.identifiers else sorted(set(identifiers(table)).intersection(usable))
    names = [table.columns[n].name for n in found]
    if names:
        run.warnings.append(left_out(names))
    table = table.select([n for n in usable if n not in found] if found else usable)
    for column in table.columns if table.doubts else ():
        table.refuse(table.doubts.get(column.name))
    return without_rare_levels(replace(table, doubts={}, sources={})), names
