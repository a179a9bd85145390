"""A model over columns as JSON: its target, and where its columns come from."""

from typing import Any, get_args

from relearn.data.labels import Target
from relearn.data.table import Column
from relearn.features.aggregates import Aggregate
from relearn.features.formulas import Formula
from relearn.features.queries import Feature, Summary
from relearn.features.rounding import MOST_DECIMALS
from relearn.features.words import Reading, Word
from relearn.formats import column_records, formula_records, predictor_records, word_records
from relearn.formats.clause_records import predicate_from, steps_from
from relearn.formats.records import Record, field, optional, require, texts
from relearn.logic.clauses import Clause, to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import is_callable
from relearn.models.table_model import Schema, Subject, TableModel

_UNUSED = Column("", "truth"), Feature("exists", Clause("f"))


def to_record(model: TableModel) -> Record:
    """A query or an aggregate that the model does not use is null."""
    schema, used = model.schema, model.predictor.used
    readings = [*dict.fromkeys(f.reading for f in schema.features if isinstance(f, Word))]
    features = [
        word_records.to_record(feature, readings)
        if isinstance(feature, Word)
        else _feature_record(schema.columns[n], feature)
        if n in used or isinstance(feature, Formula)
        else None
        for n, feature in enumerate(schema.features, schema.own)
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
        "table": schema.table,
        "dialect": schema.dialect,
        "max_steps": schema.max_steps,
        "columns": [*map(column_records.to_record, schema.columns[: schema.own])],
        "texts": [*map(word_records.reading_record, readings)],
        "features": features,
        "predictor": predictor_records.to_record(model.predictor),
    }


def _feature_record(column: Column, feature: Feature | Aggregate | Formula) -> Record:
    if isinstance(feature, Formula):
        return formula_records.to_record(feature)
    if isinstance(feature, Aggregate):
        return {"name": column.name} | column_records.to_record(feature)
    query = {"summary": feature.summary, "query": " ".join(str(feature.clause).split("\n    "))}
    decimals = {} if feature.decimals is None else {"decimals": feature.decimals}
    return column_records.to_record(column) | query | decimals


def from_record(record: Record) -> TableModel:
    target = _target(field(record, "target", dict))
    keys, subject = texts(record, "keys"), _subject(record)
    own = [*map(column_records.column, field(record, "columns", list))]
    arity = subject.predicate.arity - (subject.label_at is not None) if subject else len(keys)
    readings = [*map(word_records.reading_from, optional(record, "texts", list) or ())]
    queried = [
        _feature(entry, arity, readings) if entry is not None else _UNUSED
        for entry in field(record, "features", list)
    ]
    joins = any(not isinstance(feature, Feature) for _, feature in queried)
    require(not (subject and (own or joins)), "features")
    schema = Schema(
        (*own, *(column for column, _ in queried)),
        texts(record, "inputs"),
        field(record, "named", bool),
        optional(record, "identifier", str),
        tuple(feature for _, feature in queried),
        keys,
        subject,
        steps_from(record),
        optional(record, "table", str),
        optional(record, "dialect", str),
    )
    require(not schema.of_truth or target.classes == (False, True), "classes")
    predictor = predictor_records.from_record(
        field(record, "predictor", dict), schema.columns, len(target.classes or ())
    )
    require(
        all(n < len(own) or queried[n - len(own)] is not _UNUSED for n in predictor.used),
        "features",
    )
    return TableModel(target, schema, predictor)


def _target(record: Record) -> Target:
    target = Target(
        field(record, "name", str),
        _classes(record),
        texts(record, "positive"),
        field(record, "merged", bool),
        field(record, "is_date", bool),
    )
    require(not target.merged or target.outputs == 2, "merged")
    return target


def _classes(record: Record) -> tuple[Any, ...] | None:
    if (classes := optional(record, "classes", list)) is None:
        return None
    kinds = {*map(type, classes)}
    require(len(kinds) == 1 and kinds <= {str, int, float, bool}, "classes")
    require(len(set(classes)) == len(classes), "classes")
    return texts(record, "classes") if str in kinds else tuple(classes)


def _subject(record: Record) -> Subject | None:
    if (found := optional(record, "subject", dict)) is None:
        return None
    predicate, label_at = predicate_from(found), optional(found, "label_at", int)
    require((label_at or 0) < predicate.arity, "subject")
    return Subject(predicate, label_at)


def _feature(
    record: Any, arity: int, readings: list[Reading]
) -> tuple[Column, Feature | Aggregate | Formula | Word]:
    if isinstance(record, dict) and "word" in record:
        word = word_records.from_record(record, readings)
        return word.reading.columns([word.term])[0], word
    if isinstance(record, dict) and "operator" in record:
        formula = formula_records.from_record(record)
        return formula.result, formula
    summary, decimals = field(record, "summary", str), optional(record, "decimals", int)
    require((decimals or 0) <= MOST_DECIMALS, "decimals")
    if "route" in record:
        aggregate = column_records.aggregate(record, decimals)
        return aggregate.result, aggregate
    require(summary in get_args(Summary), "summary")
    feature = Feature(
        record["summary"], to_clause(read_term(field(record, "query", str))), decimals
    )
    fits = arity and feature.clause.predicate.arity == arity + feature.has_value
    require(fits and all(map(is_callable, feature.clause.body)), "query")
    return column_records.column(record), feature
