"""The model file: versioned JSON that holds names and clause text, never ids or code."""

import json
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from relearn.data.fingerprints import Fingerprint
from relearn.errors import ReadError, RelearnError
from relearn.formats import clause_records, decision_records
from relearn.formats.records import Record, field, numbers, optional, require, unknown_kind
from relearn.models.clauses import ClauseModel

if TYPE_CHECKING:
    from relearn.formats.forms import AnyModel

FORMAT, VERSION = "relearn-model", 1
MOST_BYTES = 2_000_000_000
_INDENTED_DEPTH = 3


class Stored(NamedTuple):
    learner: str
    settings: Mapping[str, Any]
    model: "AnyModel"
    seen: Fingerprint | None = None


def to_json(stored: Stored) -> str:
    """It is read back, so that nothing is written that would not open."""
    record = _model_record(stored.model)
    if decision := getattr(stored.model, "decision", None):
        record["decision"] = decision_records.to_record(decision)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "learner": stored.learner,
        "settings": stored.settings,
        "model": record,
        **({"trained_on": stored.seen._asdict()} if stored.seen else {}),
    }
    data = _text(document, 0).encode(errors="backslashreplace")
    del record, document  # each is larger than the text
    try:
        _check_size(len(data) + len("\n"))
        _stored(json.loads(data))
    except RelearnError as error:
        message = f"cannot write the model, since it would not open: {error.message}"
        raise RelearnError(message, hint=error.hint) from None
    return data.decode()


def _model_record(model: "AnyModel") -> Record:
    if isinstance(model, ClauseModel):
        return clause_records.to_record(model)
    from relearn.formats import path_records, sequence_records, table_records
    from relearn.models.paths import PathModel
    from relearn.models.table_model import TableModel

    if isinstance(model, TableModel):
        return table_records.to_record(model)
    if isinstance(model, PathModel):
        return path_records.to_record(model)
    return sequence_records.to_record(model)


def _text(value: object, depth: int) -> str:
    """Indented near the top, and with each array of numbers on one line."""
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    if depth > _INDENTED_DEPTH or (not any(isinstance(part, dict) for part in parts) and depth > 1):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, dict) and value:
        lines, ends = [f"{json.dumps(k)}: {_text(v, depth + 1)}" for k, v in value.items()], "{}"
    elif isinstance(value, list) and value:
        lines, ends = [_text(part, depth + 1) for part in value], "[]"
    else:
        return json.dumps(value, ensure_ascii=False)
    margin = "\n" + "  " * depth
    return f"{ends[0]}{margin}  " + f",{margin}  ".join(lines) + margin + ends[1]


def load(path: str | PathLike[str]) -> Stored:
    try:
        _check_size(Path(path).stat().st_size)
        if document := _document(Path(path).read_bytes()):
            return _stored(document)
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None
    except RelearnError as error:
        raise ReadError(f"cannot open the model {path}: {error.message}", hint=error.hint) from None
    hint = "The model comes before the sources. `relearn learn SOURCE -o MODEL` makes one."
    raise ReadError(f"{path} is not a relearn model file", hint=hint)


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        hint = "Learn a smaller one: with fewer trees, less depth, or a sample of the rows."
        raise ReadError(f"it has more than {MOST_BYTES:,} bytes", hint=hint)


def _document(data: bytes) -> Record | None:
    try:
        document = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and document.get("format") == FORMAT else None


def _stored(document: Record) -> Stored:
    if (version := field(document, "version", int)) > VERSION:
        raise ReadError(f"its format is version {version}", hint="Upgrade relearn to open it.")
    record = field(document, "model", dict)
    model, seen = _model(record), None
    if "decision" in record:
        classes = getattr(model.target, "outputs", 2) if hasattr(model, "decision") else 0
        require(classes and getattr(model.target, "classes", True), "decision")
        decision = decision_records.from_record(field(record, "decision", dict), classes)
        model = replace(model, decision=decision)  # type: ignore[arg-type]
    if own := optional(document, "trained_on", dict):
        seen = Fingerprint(field(own, "examples", int), (*map(int, numbers(own, "hashes", None)),))
    settings = field(document, "settings", dict)
    return Stored(field(document, "learner", str), settings, model, seen)


def _model(record: Record) -> "AnyModel":
    """Only the modules of its kind are imported."""
    match field(record, "kind", str):
        case "clauses":
            return clause_records.from_record(record)
        case "columns":
            from relearn.formats import table_records

            return table_records.from_record(record)
        case "paths":
            from relearn.formats import path_records

            return path_records.from_record(record)
        case "sequences":
            from relearn.formats import sequence_records

            return sequence_records.model_from(record)
    raise unknown_kind()
