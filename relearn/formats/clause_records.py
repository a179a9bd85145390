"""A model of clauses as JSON."""

from relearn.errors import ReadError
from relearn.formats.records import Record, field, optional, require, texts
from relearn.logic.clauses import to_clause
from relearn.logic.limits import MAX_STEPS
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate
from relearn.models.clauses import ClauseModel, Counts, Rule


def to_record(model: ClauseModel) -> Record:
    return {
        "kind": "clauses",
        "target": model.target._asdict(),
        "rules": [{"clause": str(clause), **covers._asdict()} for clause, covers in model.rules],
        "invented": [str(clause) for clause in model.invented],
        "declared": [predicate._asdict() for predicate in model.declared],
        "uncovered": model.uncovered._asdict(),
        "max_steps": model.max_steps,
    }


def from_record(record: Record) -> ClauseModel:
    target, rules = predicate_from(field(record, "target", dict)), []
    for entry in field(record, "rules", list):
        clause = to_clause(read_term(field(entry, "clause", str)))
        if clause.predicate != target:
            raise ReadError(f"a clause defines {clause.predicate}, not the target {target}")
        rules.append(Rule(clause, _counts(entry)))
    invented = tuple(to_clause(read_term(text)) for text in texts(record, "invented"))
    if any(clause.predicate == target for clause in invented):
        raise ReadError(f"an invented clause defines the target {target}")
    uncovered, steps = _counts(field(record, "uncovered", dict)), steps_from(record)
    declared = tuple(map(predicate_from, optional(record, "declared", list) or ()))
    return ClauseModel(target, tuple(rules), uncovered, steps, invented, declared)


def steps_from(record: object) -> int:
    require(field(record, "max_steps", int) <= MAX_STEPS, "max_steps")
    return field(record, "max_steps", int)


def predicate_from(record: object) -> Predicate:
    require(field(record, "arity", int) < 1 << 16, "arity")
    return Predicate(field(record, "name", str), field(record, "arity", int))


def _counts(record: object) -> Counts:
    return Counts(*(field(record, name, int) for name in Counts._fields))
