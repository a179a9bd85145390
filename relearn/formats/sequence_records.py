"""Models of sequences as JSON. Whatever a kernel will index by is checked on the way in."""

from typing import Any

import numpy as np

from relearn.data.labels import Target
from relearn.data.sequences import Alphabet
from relearn.data.table import Column
from relearn.formats.records import (
    Record,
    field,
    number,
    numbers,
    optional,
    positions,
    require,
    texts,
)
from relearn.models.acceptor import Automaton
from relearn.models.chains import BEGINNING, Chain
from relearn.models.hidden import Hidden
from relearn.models.sequences import ByClass, SequenceModel, Source
from relearn.models.table_model import Schema


def _plain(model: object) -> Record:
    own = {name: getattr(model, name) for name in getattr(model, "__dataclass_fields__", ())}
    listed = {name: x.tolist() for name, x in own.items() if isinstance(x, np.ndarray)}
    return own | listed | {n: x._asdict() for n, x in own.items() if isinstance(x, Alphabet)}


def _source_record(source: Source) -> Record:
    return {"kind": "hidden" if isinstance(source, Hidden) else "chain"} | _plain(source)


def to_record(model: SequenceModel | Automaton | ByClass) -> Record:
    if isinstance(model, Automaton):
        return {"kind": "acceptor"} | _plain(model)
    if isinstance(model, ByClass):
        return (
            {"kind": "sources"} | _plain(model) | {"sources": [*map(_source_record, model.sources)]}
        )
    schema = model.schema
    return {
        "kind": "sequences",
        "states": model.target.name,
        "column": schema.columns[0].name,
        "inputs": schema.inputs,
        "named": schema.named,
        "identifier": schema.identifier,
        "alphabet": model.alphabet._asdict(),
        "source": _source_record(model.source),
    }


def model_from(record: Record) -> SequenceModel:
    alphabet, column = _alphabet(record), Column(field(record, "column", str), "category")
    named, identifier = field(record, "named", bool), optional(record, "identifier", str)
    schema = Schema((column,), texts(record, "inputs"), named, identifier)
    source = _source(field(record, "source", dict), len(alphabet.symbols))
    return SequenceModel(Target(field(record, "states", str), None), schema, alphabet, source)


def predictor_from(record: Record, classes: int) -> Automaton | ByClass:
    require(classes, "classes")
    letters = len((alphabet := _alphabet(record)).symbols)
    if record["kind"] == "sources":
        sources = tuple(_source(each, letters) for each in field(record, "sources", list))
        require(len(sources) == classes, "sources")
        return ByClass(alphabet, numbers(record, "priors", classes, least=1e-300), sources)
    moves = numbers(record, "moves", None, letters + 1, least=0)
    sink = len(moves) - 1
    require(len(moves) and (moves <= sink).all() and not (moves % 1).any(), "moves")
    require((moves[-1] == sink).all() and (moves[:, -1] == sink).all(), "moves")
    labels = positions(record, "labels", len(moves), classes)
    counts = numbers(record, "counts", len(moves), classes, least=0)
    return Automaton(
        alphabet, moves.astype(np.int32), labels, counts, field(record, "predicate", str)
    )


def _alphabet(record: Record) -> Alphabet:
    own = field(record, "alphabet", dict)
    symbols, separator = texts(own, "symbols"), field(own, "separator", str)
    require(
        separator in (" ", ",") or (not separator and all(len(s) == 1 for s in symbols)), "alphabet"
    )
    return Alphabet(symbols, separator)


def _source(record: Any, letters: int) -> Source:
    if field(record, "kind", str) == "hidden":
        size = len(names := texts(record, "names"))
        shapes = {"first": [size], "moves": [size, size], "emits": [letters + 1, size]}
        arrays = [numbers(record, name, *shape, least=0) for name, shape in shapes.items()]
        require(size and all((each <= 1 + 1e-9).all() for each in arrays), "names")
        return Hidden(names, *arrays)
    states, counts = len(field(record, "fallback", list)), numbers(record, "counts", None, least=0)
    fallback = positions(record, "fallback", states, states)
    starts = positions(record, "starts", states + 1, len(counts) + 1).astype(np.int64)
    require(states and (fallback[1:] < np.arange(1, states)).all(), "fallback")
    require(starts[0] == 0 and starts[-1] == len(counts) and (np.diff(starts) >= 0).all(), "starts")
    require(record["kind"] == "chain" and field(record, "first", int) < states, "first")
    has_contexts = record.get("oldest") is not None
    return Chain(
        letters,
        record["first"],
        starts,
        positions(record, "symbols", len(counts), letters + 2),
        positions(record, "targets", len(counts), states),
        counts,
        fallback,
        number(record, "smoothing", least=0),
        positions(record, "oldest", states, letters, BEGINNING) if has_contexts else None,
    )
