"""Which examples have a proof."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relearn.engine.calls import Solved
from relearn.engine.database import Database, Limits
from relearn.engine.jit import Ids, Mask
from relearn.errors import RelearnError
from relearn.logic.clauses import Clause


class Coverage(NamedTuple):
    """`errors` holds, by position, each example whose proof raised one or ran out of steps."""

    covered: Mask
    errors: dict[int, RelearnError]


class Proofs(NamedTuple):
    """What a program proves, and which of its clauses can be the last step of each proof."""

    covered: Mask
    errors: dict[int, RelearnError]
    by_clause: Mask  # (clauses, examples)


def solutions(
    database: Database,
    clause: Clause,
    inputs: Ids,
    gives_up: bool = False,
    may_refuse: bool = False,
) -> tuple[Ids, dict[int, RelearnError]]:
    """Run one clause on values for the first arguments of its head, (arguments, calls).

    Gives a row for each distinct answer, with the call's position and the other arguments; and
    the errors. With `gives_up`, the calls after one that runs out of steps get no answer.
    With `may_refuse`, joins that are too large raise TooMuchWork, and are not left to the solver.
    """
    solved = Solved(database, clause, len(inputs), gives_up)
    rows, _ = database.unfolded(clause, len(inputs)).answer(inputs, solved, may_refuse)
    return rows, solved.errors


def cover(database: Database, clause: Clause, examples: Ids, gives_up: bool = False) -> Coverage:
    """Run one clause on examples, (arity, examples)."""
    rows, errors = solutions(database, clause, examples, gives_up)
    covered = np.zeros(examples.shape[1], np.bool_)
    covered[rows[0]] = True
    return Coverage(covered, errors)


def with_clauses(
    database: Database, clauses: Sequence[Clause], invented: Sequence[Clause], limits: Limits | None
) -> Database:
    for predicate in dict.fromkeys(clause.predicate for clause in invented):
        database = database.redefined(predicate, [c for c in invented if c.predicate == predicate])
    return database.redefined(clauses[0].predicate, clauses, limits) if clauses else database


def prove(
    database: Database,
    clauses: Sequence[Clause],
    examples: Ids,
    invented: Sequence[Clause] = (),
    trial: Limits | None = None,
) -> Proofs:
    """Run the clauses as the whole definition of their predicate, and `invented` of theirs.

    As in Prolog, an error in one clause ends the search before later clauses get their turn.
    A `trial` has limits of its own, and ends at the first clause that goes wrong.
    """
    return proofs_in(
        with_clauses(database, clauses, invented, trial), clauses, examples, bool(trial)
    )


def proofs_in(
    database: Database, clauses: Sequence[Clause], examples: Ids, is_trial: bool = False
) -> Proofs:
    """The same in a database that has the clauses already."""
    by_clause = np.zeros((len(clauses), examples.shape[1]), np.bool_)
    covered = np.zeros(examples.shape[1], np.bool_)
    errors: dict[int, RelearnError] = {}
    for number, clause in enumerate(clauses):
        by_clause[number], failures = cover(database, clause, examples, is_trial)
        errors = {n: error for n, error in failures.items() if not covered[n]} | errors
        covered |= by_clause[number]
        covered[list(errors)] = False
        if is_trial and errors:
            break
    return Proofs(covered, errors, by_clause & covered)
