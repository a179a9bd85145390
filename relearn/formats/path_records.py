"""A model of a graph as JSON, and as Prolog."""

from itertools import combinations

import numpy as np

from relearn.formats.records import Record, field, numbers, require, texts
from relearn.logic.clauses import Clause
from relearn.logic.terms import arguments, compound, variables
from relearn.models.path_kernels import NONE, OF_END
from relearn.models.paths import UNIT, PathModel, Rules

_SCORING = """\
% Beside a fact Relation(Head, Tail) for each triple, this scores a triple that is given.
triple_score(Head, Relation, Tail, Score) :-
    findall(W, (triple_rule(Relation, N, W), once(triple_proof(Relation, N, Head, Tail))), Ws),
    sum_list(Ws, Hundredths), Score is Hundredths / 100.0.
:- dynamic triple_rule/3, triple_proof/4.
:- discontiguous triple_rule/3, triple_proof/4."""


def to_record(model: PathModel) -> Record:
    rules = [
        {"relation": n, "bodies": bodies.tolist(), "weights": (weights / UNIT).tolist()}
        for n, (bodies, weights) in model.rules.items()
    ]
    return {"kind": "paths", "relations": model.relations, "rules": rules}


def from_record(record: Record) -> PathModel:
    relations, rules = texts(record, "relations"), {}
    require(len(set(relations)) == len(relations), "relations")
    for entry in field(record, "rules", list):
        weights = numbers(entry, "weights", None, least=0)
        bodies = numbers(entry, "bodies", len(weights), 3, least=OF_END)
        one, two, three = bodies.T
        is_path = (one >= 0) & (two >= NONE) & (three >= NONE) & ((two >= 0) | (three == NONE))
        hangs = (one < NONE) & (two >= 0) & (three == NONE)
        require(
            (is_path | hangs).all()
            and (bodies < 2 * len(relations)).all()
            and not (bodies % 1).any(),
            "bodies",
        )
        require(field(entry, "relation", int) < len(relations) and (weights < 1e9).all(), "rules")
        rules[entry["relation"]] = Rules(
            bodies.astype(np.int32), np.rint(weights * UNIT).astype(np.int64)
        )
    return PathModel(relations, rules)


def as_prolog(model: PathModel) -> str:
    lines = [_SCORING]
    for relation, (bodies, weights) in model.rules.items():
        for number, (steps, weight) in enumerate(
            zip(bodies.tolist(), weights.tolist(), strict=True), 1
        ):
            clause, name = model.clause(relation, steps), model.relations[relation]
            pairs = combinations(variables(clause.head, *clause.body), 2)
            body = *clause.body, *(compound("\\==", *pair) for pair in pairs)
            lines.append(str(Clause(compound("triple_rule", name, number, weight))))
            lines.append(
                str(Clause(compound("triple_proof", name, number, *arguments(clause.head)), body))
            )
    return "\n".join(lines)
