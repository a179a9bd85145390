"""Gets the columns of a model from new data: those of a table, and the features."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from relearn.control import Workers
from relearn.data.matching import as_written, matched, unseen_categories
from relearn.data.table import (
    WHOLE,
    Field,
    Matrix,
    Table,
    columns_at,
    side_by_side,
)
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.data.texts import whole
from relearn.engine.jit import Floats, Ids
from relearn.engine.memo import Memo
from relearn.errors import DataError, RelearnError, count
from relearn.features.aggregates import Aggregate
from relearn.features.formulas import Formula
from relearn.features.words import Word
from relearn.logic.terms import Predicate
from relearn.models.formula_values import computed
from relearn.models.predictor import OfTexts
from relearn.models.table_model import Schema, TableModel

if TYPE_CHECKING:
    from relearn.models.sequences import SequenceModel

_FEW_ROWS = 10_000


def with_names(table: Table, model: "TableModel | SequenceModel", name: str) -> Table:
    """Columns go by position where either side has no names, unless a file also has the target."""
    schema = model.schema
    reads_text = not isinstance(model, TableModel) or isinstance(model.predictor, OfTexts)
    read = {c.name for c in schema.columns} if reads_text else _sole_text(schema)
    if len(read) == 1 and (table.find(own := min(read)) is None or not table.named):
        # One text needs no name.
        held = [
            n for n, c in enumerate(table.columns) if c.style in WHOLE or len(table.columns) == 1
        ]
        if held and (reads_text or table.columns[held[0]].style in WHOLE):
            column, cells, _, source = table.field(held[0])
            alone = Field(column._replace(name=own), cells, None, source)
            return Table.of([alone], len(table), locate=table.locate)
    if table.named and (schema.named or set(schema.inputs) <= set(table.names)):
        return table
    if len(table.columns) == len(schema.inputs):
        if tuple(table.names) == schema.inputs:
            return table
        columns = tuple(
            c._replace(name=n) for c, n in zip(table.columns, schema.inputs, strict=True)
        )
        sources = {
            n: table.sources[old]
            for old, n in zip(table.names, schema.inputs, strict=True)
            if old in table.sources
        }
        return replace(table, columns=columns, doubts={}, sources=sources)
    if not schema.named and set(table.names) - set(schema.inputs) == {model.target.name}:
        return table
    given, wanted = len(table.columns), len(schema.inputs)
    raise DataError(
        f"X has {given} features, but {name} is expecting {wanted} features as input",
        hint="Columns are matched by name only if both sides have names.",
    )


def _sole_text(schema: Schema) -> set[str]:
    first = schema.features[0] if len(schema.inputs) == 1 and schema.features else None
    return {first.reading.column} if isinstance(first, Word) else set()


def listing_of(table: Table, schema: Schema) -> tuple[str, Sequence[object]]:
    """A title, and a name for each row."""
    if schema.identifier is None or (position := table.find(schema.identifier)) is None:
        return "row", range(1, len(table) + 1)
    texts, codes = as_written(table.field(position))
    return schema.identifier, np.array([*texts, ""], object)[codes].tolist()


def values_of(model: TableModel, task: TableTask, table: Table) -> tuple[Matrix, list[str]]:
    """With any warnings. `table` is the task's, `with_names`."""
    schema = model.schema
    if isinstance(model.predictor, OfTexts):
        texts = whole(table, [column.name for column in schema.columns])
        return texts, model.predictor.warnings(texts)
    values = matched(table, schema.columns[: schema.own], model.own_used)
    unseen = unseen_categories(table, schema.columns, values, model.own_used)
    if not schema.features:
        return values, unseen
    others, wording, idle, places = model.sources
    made, warnings = _made(model, task, table, others)
    parts = [values, made, *wording.values(table)]
    if idle:
        from scipy.sparse import csr_array

        parts.append(csr_array((len(table), idle)))
    values = side_by_side(parts) if places is None else columns_at(side_by_side(parts), places)
    return values, unseen + warnings


def are_apart(features: Iterable[object], task: TableTask) -> bool:
    """Whether each example's values are the same whatever other examples the task has."""
    tables = task.catalog.tables if task.catalog else {}
    return all(
        join.table in tables for f in features if isinstance(f, Aggregate) for join in f.route.joins
    )


def _made(
    model: TableModel, task: TableTask, table: Table, columns: Sequence[int]
) -> tuple[Floats, list[str]]:
    """These columns, which are formulas, aggregates and queries. Those not used are gaps."""
    schema, used = model.schema, model.used
    made, warnings = np.full((len(table), len(columns)), np.nan), list[str]()
    knowledge, catalog = task.background or (None, None)
    wanted = {at: schema.features[n - schema.own] for at, n in enumerate(columns) if n in used}
    aggregates = {n: each for n, each in wanted.items() if isinstance(each, Aggregate)}
    formulas = {n: each for n, each in wanted.items() if isinstance(each, Formula)}
    has_queries = len(aggregates) + len(formulas) < len(wanted)
    joins = any(each.route.joins for each in aggregates.values())
    if (joins and not catalog) or (has_queries and not knowledge):
        hint = "Name it among the sources, or pass background= in Python."
        raise DataError("the model needs the background that its rows link into", hint=hint)
    if knowledge and has_queries:
        from relearn.features.links import Linked

        link = partial(Linked, knowledge, {model.target.name})
        with knowledge.program.memo.lending((model, knowledge), len(table), link) as linked:
            examples = linked.examples(table, schema.keys)
            made, warnings = queried(model, linked.task, Predicate("", 0), examples, columns)
            warnings += linked.warnings(examples, schema.keys)
    if formulas:
        made[:, [*formulas]] = computed([*formulas.values()], table)
    if aggregates:
        from relearn.features import joined
        from relearn.features.store import Store

        tables = catalog.tables if catalog else {}
        # What is known of the related tables holds for any examples, unless they are among those.
        memo = catalog.memo if catalog and are_apart(aggregates.values(), task) else Memo()
        with (
            memo.lending((model, tables), len(table), dict[Hashable, Any]) as related,
            Workers(None if len(table) > _FEW_ROWS else 1) as workers,
        ):
            store = Store({schema.table or "": table, **tables}, table, related)
            made[:, [*aggregates]] = joined.compute([*aggregates.values()], store, workers).T
            warnings += joined.warnings(aggregates.values(), store)
    return made, warnings


def queried(
    model: TableModel, task: Task, target: Predicate, examples: Ids, columns: Sequence[int]
) -> tuple[Floats, list[str]]:
    """Of these columns, the queries that the model uses. The others are left as gaps."""
    from relearn.engine.database import Database
    from relearn.features.queries import as_category
    from relearn.features.solving import compute
    from relearn.learners.results import asking, database_for

    schema, queries = model.schema, model.queries
    values, failed = np.full((examples.shape[1], len(columns)), np.nan), dict[int, RelearnError]()

    def prepared() -> tuple[Database, list[str]]:
        return database_for([f.clause for f in queries.values()], task, target, schema.max_steps)

    with asking(model, task, target, examples, prepared) as (database, ids, warnings):
        computed = compute([*queries.values()], database, ids)
        for n, (cells, errors) in zip(queries, computed, strict=True):
            if (column := schema.columns[n]).kind == "category":
                found = as_category(column.name, cells, database.symbols)
                places = {level: float(place) for place, level in enumerate(column.levels)}
                known = [*(places.get(level, np.nan) for level in found.column.levels), np.nan]
                cells = np.array(known)[np.fmax(found.cells, -1).astype(np.intp)]
            values[:, columns.index(n)] = cells
            failed |= errors
    if failed:
        cause = next(iter(failed.values())).message
        warnings.append(
            f"For {count(len(failed), 'example')} a query could not be answered, "
            f"and counted as false: {cause}."
        )
    return values, warnings
