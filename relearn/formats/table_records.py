"""A model over columns as JSON: its target, and where its columns come from."""

from typing import Any, get_args

from relearn.data.bins import MAX_BINS
from relearn.data.labels import Target
from relearn.data.spelling import ADORNED
from relearn.data.table import Column, Kind
from relearn.features.queries import Feature, Summary
from relearn.features.rounding import MOST_DECIMALS
from relearn.formats import predictor_records
from relearn.formats.records import field, optional, require, texts
from relearn.logic.clauses import Clause, to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate, is_callable
from relearn.models.table_model import Schema, Subject, TableModel

_UNUSED = Column("", "truth"), Feature("exists", Clause("f"))


def to_record(model: TableModel) -> dict[str, Any]:
    """A feature that the model does not use is null."""
    schema, used = model.schema, model.predictor.used
    features = [
        _column_record(column)
        | {"summary": feature.summary, "query": " ".join(str(feature.clause).split("\n    "))}
        | ({} if feature.decimals is None else {"decimals": feature.decimals})
        if n in used
        else None
        for n, (column, feature) in enumerate(
            zip(schema.columns[schema.own :], schema.features, strict=True), schema.own
        )
    ]
    subject = schema.subject and schema.subject.predicate._asdict() | {
        "label_at": schema.subject.label_at
    }
    return {
        "kind": "columns",
        "target": model.target._asdict(),
        "inputs": schema.inputs,
        "named": schema.named,
        "identifier": schema.identifier,
        "keys": schema.keys,
        "subject": subject,
        "max_steps": schema.max_steps,
        "columns": [*map(_column_record, schema.columns[: schema.own])],
        "features": features,
        "predictor": predictor_records.to_record(model.predictor),
    }


def _column_record(column: Column) -> dict[str, Any]:
    return {name: value for name, value in column._asdict().items() if value or name == "name"}


def from_record(record: dict[str, Any]) -> TableModel:
    target, keys, subject = (
        _target(field(record, "target", dict)),
        texts(record, "keys"),
        _subject(record),
    )
    own = [*map(_column, field(record, "columns", list))]
    arity = subject.predicate.arity - (subject.label_at is not None) if subject else len(keys)
    queried = [
        _feature(entry, arity) if entry is not None else _UNUSED
        for entry in field(record, "features", list)
    ]
    require((arity or not queried) and not (subject and own), "features")
    schema = Schema(
        (*own, *(column for column, _ in queried)),
        texts(record, "inputs"),
        field(record, "named", bool),
        optional(record, "identifier", str),
        tuple(feature for _, feature in queried),
        keys,
        subject,
        field(record, "max_steps", int),
    )
    require(not schema.of_truth or target.classes == (False, True), "classes")
    reader = predictor_records.Reader(schema.columns, len(target.classes or ()))
    predictor = reader.predictor(field(record, "predictor", dict))
    require(
        all(n < len(own) or queried[n - len(own)] is not _UNUSED for n in predictor.used),
        "features",
    )
    return TableModel(target, schema, predictor)


def _target(record: dict[str, Any]) -> Target:
    classes = optional(record, "classes", list)
    kinds = {type(label) for label in classes or ()}
    require(classes is None or (len(kinds) == 1 and kinds <= {str, int, float, bool}), "classes")
    target = Target(
        field(record, "name", str),
        None if classes is None else tuple(classes),
        texts(record, "positive"),
        field(record, "merged", bool),
        field(record, "is_date", bool),
    )
    require(not target.merged or target.outputs == 2, "merged")
    return target


def _subject(record: dict[str, Any]) -> Subject | None:
    if (found := optional(record, "subject", dict)) is None:
        return None
    predicate, label_at = (
        Predicate(field(found, "name", str), field(found, "arity", int)),
        optional(found, "label_at", int),
    )
    require((label_at or 0) < predicate.arity < 1 << 16, "subject")
    return Subject(predicate, label_at)


def _column(record: Any) -> Column:
    name, kind = field(record, "name", str), field(record, "kind", str)
    levels = texts(record, "levels") if "levels" in record else ()
    style = optional(record, "style", str) or ""
    require(kind in get_args(Kind) and len(levels) <= MAX_BINS * (kind == "category"), "columns")
    require(kind == "date" or style.removesuffix(ADORNED) in ("", ".", ","), "style")
    return Column(name, record["kind"], levels, style)


def _feature(record: Any, arity: int) -> tuple[Column, Feature]:
    require(field(record, "summary", str) in get_args(Summary), "summary")
    decimals = optional(record, "decimals", int)
    require((decimals or 0) <= MOST_DECIMALS, "decimals")
    feature = Feature(
        record["summary"], to_clause(read_term(field(record, "query", str))), decimals
    )
    fits = feature.clause.predicate.arity == arity + feature.has_value
    require(fits and all(map(is_callable, feature.clause.body)), "query")
    return _column(record), feature
