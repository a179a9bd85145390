"""The model file: versioned JSON that holds names and clause text, never ids or code."""

import json
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from relearn.data.fingerprints import Fingerprint
from relearn.errors import ReadError
from relearn.formats.records import field, numbers, optional, require
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate
from relearn.models.clauses import ClauseModel, Counts, Rule
from relearn.models.decision import Decision

if TYPE_CHECKING:
    from relearn.formats.forms import AnyModel

FORMAT, VERSION = "relearn-model", 1
_INDENTED_DEPTH = 3


class Stored(NamedTuple):
    learner: str
    settings: Mapping[str, Any]
    model: "AnyModel"
    seen: Fingerprint | None = None


def to_json(stored: Stored) -> str:
    model = stored.model
    if isinstance(model, ClauseModel):
        record = {
            "kind": "clauses",
            "target": model.target._asdict(),
            "rules": [
                {"clause": str(clause), **covers._asdict()} for clause, covers in model.rules
            ],
            "invented": [str(clause) for clause in model.invented],
            "declared": [predicate._asdict() for predicate in model.declared],
            "uncovered": model.uncovered._asdict(),
            "max_steps": model.max_steps,
        }
    else:
        record = _other_record(model)
    document = {
        "format": FORMAT,
        "version": VERSION,
        "learner": stored.learner,
        "settings": stored.settings,
        "model": record | _decision_record(getattr(model, "decision", None)),
        **({"trained_on": stored.seen._asdict()} if stored.seen else {}),
    }
    return _text(document, 0)


def _other_record(model: "AnyModel") -> dict[str, Any]:
    from relearn.formats import path_records, sequence_records, table_records
    from relearn.models.paths import PathModel
    from relearn.models.table_model import TableModel

    if isinstance(model, TableModel):
        return table_records.to_record(model)
    assert not isinstance(model, ClauseModel)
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
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        hint = "The model comes before the sources. `relearn learn SOURCE -o MODEL` makes one."
        raise ReadError(f"{path} is not a relearn model file", hint=hint)
    try:
        if (version := field(document, "version", int)) > VERSION:
            raise ReadError(f"its format is version {version}", hint="Upgrade relearn to open it.")
        record = field(document, "model", dict)
        model: AnyModel
        if field(record, "kind", str) == "columns":
            from relearn.formats.table_records import from_record

            model = from_record(record)
        elif record["kind"] == "paths":
            from relearn.formats import path_records

            model = path_records.from_record(record)
        elif record["kind"] == "sequences":
            from relearn.formats.sequence_records import model_from

            model = model_from(record)
        else:
            model = _clause_model(record)
        if "decision" in record:
            require(hasattr(model, "decision"), "decision")
            classes = getattr(model.target, "outputs", 2)
            model = replace(model, decision=_decision(field(record, "decision", dict), classes))  # type: ignore[arg-type]
        seen = None
        if own := optional(document, "trained_on", dict):
            seen = Fingerprint(
                field(own, "examples", int), (*map(int, numbers(own, "hashes", None)),)
            )
        return Stored(
            field(document, "learner", str), field(document, "settings", dict), model, seen
        )
    except ReadError as error:
        raise ReadError(f"cannot open the model {path}: {error.message}", hint=error.hint) from None


def _decision_record(decision: Decision | None) -> dict[str, Any]:
    if decision is None:
        return {}
    own = {
        name: x.tolist() if isinstance(x, np.ndarray) else x for name, x in vars(decision).items()
    }
    return {"decision": own | {"curves": [curve.tolist() for curve in decision.curves]}}


def _decision(record: dict[str, Any], classes: int) -> Decision:
    curves = tuple(
        numbers({"curves": each}, "curves", 2, None) for each in field(record, "curves", list)
    )
    boosts = (
        None if record.get("boosts") is None else numbers(record, "boosts", classes, least=1e-300)
    )
    costs = None if record.get("costs") is None else numbers(record, "costs", classes, classes)
    threshold, positive = optional(record, "threshold", float), field(record, "positive", int)
    require(
        len(curves) in (0, 1 if classes == 2 else classes) and all(c.size for c in curves), "curves"
    )
    require(threshold is None or (classes == 2 and positive < 2), "threshold")
    return Decision(boosts, curves, costs, threshold, positive)


def _counts(record: object) -> Counts:
    return Counts(*(field(record, name, int) for name in Counts._fields))


def _predicate(record: object) -> Predicate:
    return Predicate(field(record, "name", str), field(record, "arity", int))


def _clause_model(record: dict[str, Any]) -> ClauseModel:
    if field(record, "kind", str) != "clauses":
        raise ReadError("its kind is unknown", hint="Upgrade relearn to open it.")
    target = _predicate(field(record, "target", dict))
    rules = []
    for entry in field(record, "rules", list):
        clause = to_clause(read_term(field(entry, "clause", str)))
        if clause.predicate != target:
            raise ReadError(f"a clause defines {clause.predicate}, not the target {target}")
        rules.append(Rule(clause, _counts(entry)))
    texts = field(record, "invented", list)
    invented = tuple(to_clause(read_term(field({"clause": text}, "clause", str))) for text in texts)
    if any(clause.predicate == target for clause in invented):
        raise ReadError(f"an invented clause defines the target {target}")
    uncovered = _counts(field(record, "uncovered", dict))
    steps, declared = field(record, "max_steps", int), optional(record, "declared", list) or []
    return ClauseModel(
        target, tuple(rules), uncovered, steps, invented, (*map(_predicate, declared),)
    )
