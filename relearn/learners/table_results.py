"""Runs a model over columns on new data: rows, rows that link into background, or atoms."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from relearn.control import Workers
from relearn.data.labels import Labels, Target
from relearn.data.matching import as_written, matched
from relearn.data.table import (
    WHOLE,
    Column,
    Field,
    Matrix,
    Table,
    cell_text,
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
from relearn.metrics.outcomes import Outcomes
from relearn.metrics.scores import NumberScores, Scores
from relearn.models.formula_values import computed
from relearn.models.predictor import OfTexts
from relearn.models.table_model import Schema, Subject, TableModel

if TYPE_CHECKING:
    from relearn.models.sequences import SequenceModel

_FEW_ROWS = 10_000


@dataclass
class TablePredictions:
    model: TableModel
    values: Matrix
    listing: Callable[[], tuple[str, Sequence[object]]]  # a title, and a name for each row
    warnings: list[str] = field(default_factory=list)

    @property
    def classes(self) -> list[str]:
        return self.model.target.texts

    @cached_property
    def outputs(self) -> Floats:
        outputs, decision = self.model.predictor.outputs(self.values), self.model.decision
        return decision.adjusted(outputs) if decision else outputs

    @cached_property
    def decided(self) -> np.ndarray:
        """Positions among the classes, or numbers."""
        predictor, decision = self.model.predictor, self.model.decision
        if decision and not predictor.names_classes:
            return decision.decide(self.outputs)
        return predictor.decide(self.values) if self.classes else self.outputs[:, 0]

    @property
    def predicted(self) -> np.ndarray:
        labels = self.model.target.classes
        if labels is None:
            return self.decided
        return np.array(labels, object if isinstance(labels[0], str) else None).take(self.decided)

    @property
    def probabilities(self) -> Floats:
        return self.outputs

    def table(self) -> list[list[Any]]:
        """A header, and a row for each example in input order."""
        (title, names), target, classes = self.listing(), self.model.target, self.classes
        if not classes:
            shown = [
                cell_text(Column("", "date"), x) if target.is_date else x
                for x in self.decided.tolist()
            ]
            return [[title, "prediction"], *map(list, zip(names, shown, strict=True))]
        order = slice(None, None, -1 if self.model.schema.of_truth else 1)
        rows = zip(
            names, self.decided.tolist(), self.outputs[:, order].round(6).tolist(), strict=True
        )
        header = [title, "prediction", *(f"p_{name}" for name in classes[order])]
        return [header, *([name, classes[label], *shares] for name, label, shares in rows)]


@dataclass
class TableEvaluation:
    """Predictions for examples whose labels are known."""

    predictions: TablePredictions
    outcomes: Outcomes
    costs: str | None = None

    @property
    def warnings(self) -> list[str]:
        return self.predictions.warnings

    @cached_property
    def scores(self) -> Scores | NumberScores:
        return self.outcomes.scores(self.costs)

    def mistakes(self) -> list[str]:
        return []

    def as_dict(self) -> dict[str, Any]:
        return self.scores.as_dict()

    def __str__(self) -> str:
        return str(self.scores)


def predictions(model: TableModel, task: Task | TableTask, name: str) -> TablePredictions:
    if isinstance(task, TableTask):
        return _for_rows(model, task, name)
    from relearn.learners.atoms import asked

    task = task.fork()
    return for_atoms(model, task, *asked(subject_of(model), task))


def labelled(
    model: TableModel, task: Task | TableTask, name: str
) -> tuple[TablePredictions, Labels]:
    """For the examples that have labels."""
    if isinstance(task, Task):
        from relearn.learners.atoms import labels_at, texts_of

        (predicate, label_at), symbols = subject_of(model), task.program.symbols
        examples, is_number = task.examples(predicate), model.target.classes is None
        examples = examples.take(examples.positive) if is_number else examples
        inputs = (
            examples.columns if label_at is None else np.delete(examples.columns, label_at, axis=0)
        )
        found = for_atoms(model, task, inputs, lambda: texts_of(examples, symbols))
        if label_at is None:
            return found, Labels(model.target, examples.positive.astype(np.int32))
        return found, labels_at(examples, label_at, symbols, is_number)
    found, labels, _ = _labelled_rows(model, task, name)
    return found, labels


def _labelled_rows(
    model: TableModel, task: TableTask, name: str
) -> tuple[TablePredictions, Labels, Floats | None]:
    _refuse_table(model)
    own = model.target.name if task.table.find(model.target.name) is not None else None
    if not (task.labels or task.target or own):
        raise DataError(f"the data has no column {model.target.name} to score the predictions by")
    known = replace(task, positive=()).labelled(
        "classify" if model.target.classes else "regress", own
    )
    assert known.labels
    found = _for_rows(model, known, name)
    found.warnings += known.warnings[len(task.warnings) :]
    return found, known.labels, known.weights


def evaluation(model: TableModel, task: Task | TableTask, name: str) -> TableEvaluation:
    """A negative example that names a class is right if some other class is predicted."""
    if isinstance(task, TableTask):
        return _judged(*_labelled_rows(model, task, name))
    judged = _judged(*labelled(model, task, name), None)
    if model.schema.of_truth or model.target.classes is None:
        return judged
    found, named, examples = (
        judged.predictions,
        judged.outcomes.actual,
        task.examples(subject_of(model).predicate),
    )
    if examples.positive.all():
        return judged
    shares = np.column_stack([found.probabilities, np.zeros(len(named))])
    own = shares[np.arange(len(named)), np.minimum(named, shares.shape[1] - 1)]
    target = Target(str(examples.predicate), (False, True))
    return TableEvaluation(
        found,
        Outcomes(
            target, examples.positive, named == found.decided, np.column_stack([1 - own, own]), True
        ),
    )


def _judged(found: TablePredictions, labels: Labels, weights: Floats | None) -> TableEvaluation:
    known = found.model.target
    target, actual = labels.in_terms_of(known)
    if new := target.texts[len(known.texts) :]:
        found.warnings.append(
            f"The model never saw {count(len(new), 'class', 'classes')} here, such as {new[0]}."
        )
    shares = found.probabilities if known.classes else None
    return TableEvaluation(
        found, Outcomes(target, actual, found.decided, shares, found.model.schema.of_truth, weights)
    )


def subject_of(model: TableModel) -> Subject:
    if model.schema.subject is None:
        raise DataError("the model was learned from a table, and there is none among the sources")
    return model.schema.subject


def _refuse_table(model: TableModel) -> None:
    if model.schema.subject:
        raise DataError(
            f"the model is about {model.schema.subject.predicate}, and cannot be run on a table"
        )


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


def _for_rows(model: TableModel, task: TableTask, name: str) -> TablePredictions:
    _refuse_table(model)
    schema = model.schema
    table = with_names(task.table, model, name)
    listing = partial(listing_of, table, schema)
    if isinstance(model.predictor, OfTexts):
        texts = whole(table, [column.name for column in schema.columns])
        return TablePredictions(model, texts, listing, model.predictor.warnings(texts))
    values = matched(table, schema.columns[: schema.own], model.own_used)
    if not schema.features:
        return TablePredictions(model, values, listing)
    others, wording, idle, places = model.sources
    made, warnings = _made(model, task, table, others)
    parts = [values, made, *wording.values(table)]
    if idle:
        from scipy.sparse import csr_array

        parts.append(csr_array((len(table), idle)))
    values = side_by_side(parts) if places is None else columns_at(side_by_side(parts), places)
    return TablePredictions(model, values, listing, warnings)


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
            made, warnings = _queried(model, linked.task, Predicate("", 0), examples, columns)
            warnings += linked.warnings(examples, schema.keys)
    if formulas:
        made[:, [*formulas]] = computed([*formulas.values()], table)
    if aggregates:
        from relearn.features import joined
        from relearn.features.store import Store

        tables = catalog.tables if catalog else {}
        # What is known of the related tables holds for any examples, unless they are among those.
        is_apart = all(j.table in tables for a in aggregates.values() for j in a.route.joins)
        memo = catalog.memo if catalog and is_apart else Memo()
        with (
            memo.lending((model, tables), len(table), dict[Hashable, Any]) as related,
            Workers(None if len(table) > _FEW_ROWS else 1) as workers,
        ):
            store = Store({schema.table or "": table, **tables}, table, related)
            made[:, [*aggregates]] = joined.compute([*aggregates.values()], store, workers).T
            warnings += joined.warnings(aggregates.values(), store)
    return made, warnings


def _queried(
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


def for_atoms(
    model: TableModel, task: Task, inputs: Ids, names: Callable[[], list[str]]
) -> TablePredictions:
    columns = range(len(model.schema.columns))
    values, warnings = _queried(model, task, subject_of(model).predicate, inputs, columns)
    return TablePredictions(model, values, lambda: ("example", names()), warnings)
