"""The model file: versioned JSON that holds names and clause text, never ids or code."""

import json
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from relearn.errors import ReadError
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate
from relearn.models.clauses import ClauseModel, Counts, Rule

FORMAT, VERSION = "relearn-model", 1
Field = TypeVar("Field")


class Stored(NamedTuple):
    learner: str
    settings: Mapping[str, Any]
    model: ClauseModel


def to_json(stored: Stored) -> str:
    model = stored.model
    document = {
        "format": FORMAT,
        "version": VERSION,
        "learner": stored.learner,
        "settings": stored.settings,
        "model": {
            "kind": "clauses",
            "target": model.target._asdict(),
            "rules": [
                {"clause": str(clause), **covers._asdict()} for clause, covers in model.rules
            ],
            "uncovered": model.uncovered._asdict(),
            "max_steps": model.max_steps,
        },
    }
    return json.dumps(document, indent=2, ensure_ascii=False)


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
        if (version := _field(document, "version", int)) > VERSION:
            raise ReadError(f"its format is version {version}", hint="Upgrade relearn to open it.")
        model = _clause_model(_field(document, "model", dict))
        return Stored(_field(document, "learner", str), _field(document, "settings", dict), model)
    except ReadError as error:
        raise ReadError(f"cannot open the model {path}: {error.message}", hint=error.hint) from None


def _field(record: object, name: str, kind: type[Field]) -> Field:
    value = record.get(name) if isinstance(record, dict) else None
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value < 2**53):
        raise ReadError(f'"{name}" is missing or damaged')
    return value


def _counts(record: object) -> Counts:
    return Counts(*(_field(record, name, int) for name in Counts._fields))


def _clause_model(record: dict[str, Any]) -> ClauseModel:
    if _field(record, "kind", str) != "clauses":
        raise ReadError("its kind is unknown", hint="Upgrade relearn to open it.")
    named = _field(record, "target", dict)
    target = Predicate(_field(named, "name", str), _field(named, "arity", int))
    rules = []
    for entry in _field(record, "rules", list):
        clause = to_clause(read_term(_field(entry, "clause", str)))
        if clause.predicate != target:
            raise ReadError(f"a clause defines {clause.predicate}, not the target {target}")
        rules.append(Rule(clause, _counts(entry)))
    uncovered = _counts(_field(record, "uncovered", dict))
    return ClauseModel(target, tuple(rules), uncovered, _field(record, "max_steps", int))
