"""Semi-naive bottom-up evaluation of Datalog rules."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relearn.engine.dependencies import alternatives, has_flat_arguments
from relearn.engine.jit import Ids
from relearn.engine.joins import Allowance, Plan, TooMuchWork
from relearn.engine.rowset import RowSet
from relearn.engine.views import select
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, Term, Var, arguments, predicate_of, variables

if TYPE_CHECKING:
    from relearn.engine.database import Database

_WORK_PER_ROW = 40  # joins may make this many rows for each that a relation may hold


class NotDecided(Exception):
    """The relation is too large to hold, or one of its rules raised an error."""


class _Rule(NamedTuple):
    """A rule that starts from the rows of its `driver` goal, or from nothing."""

    head: Term
    driver: Term | None
    plan: Plan


def saturate(database: "Database", relations: Mapping[Predicate, RowSet]) -> None:
    """Add every consequence to the relations of one group of mutually recursive predicates.

    After the first round, a rule runs once for each of its recursive goals, with that goal
    limited to the rows that the round before found new.
    """
    allowance = Allowance(_WORK_PER_ROW * database.max_rows, database.watch)
    recursive: list[_Rule] = []
    for predicate in relations:
        for written in database.program.definitions[predicate].rules:
            for rule in alternatives(written) or ():
                drivers = [n for n, goal in enumerate(rule.body) if predicate_of(goal) in relations]
                recursive += [_compile(database, rule, driver) for driver in drivers]
                if not drivers:
                    derive(database, rule, relations[predicate], allowance)
    seen = dict.fromkeys(relations, 0)
    while recursive and any(len(rows) > seen[predicate] for predicate, rows in relations.items()):
        new = {predicate: rows.since(seen[predicate]) for predicate, rows in relations.items()}
        seen = {predicate: len(rows) for predicate, rows in relations.items()}
        for step in recursive:
            assert step.driver is not None
            rows = new[predicate_of(step.driver)]
            start = select(rows, step.driver, variables(step.driver), database.symbols)
            _fire(database, step, start, relations[predicate_of(step.head)], allowance)


def derive(
    database: "Database", rule: Clause, into: RowSet, allowance: Allowance | None = None
) -> None:
    """Add the heads that a safe rule without disjunction gives from the relations as they stand."""
    allowance = allowance or Allowance(_WORK_PER_ROW * database.max_rows, database.watch)
    _fire(database, _compile(database, rule, None), np.empty((0, 1), np.int32), into, allowance)


def _fire(
    database: "Database", rule: _Rule, start: Ids, into: RowSet, allowance: Allowance
) -> None:
    table = np.vstack([np.zeros((1, start.shape[1]), np.int32), start])
    doubtful = np.zeros(1, np.bool_)
    args, wanted = arguments(rule.head), variables(rule.head)
    try:
        for rows in rule.plan.run(table, doubtful, allowance):
            heads = rows[1:]
            if len(args) > len(wanted):
                heads = np.empty((len(args), rows.shape[1]), np.int32)
                for column, arg in enumerate(args):
                    if type(arg) is Var:
                        heads[column] = rows[1 + wanted.index(arg)]
                    else:
                        heads[column] = database.symbols.intern(arg)
            into.extend(heads)
            if len(into) > database.max_rows:
                raise NotDecided
    except TooMuchWork:
        raise NotDecided from None
    if doubtful[0]:
        raise NotDecided


def _compile(database: "Database", rule: Clause, driver: int | None) -> _Rule:
    first = None if driver is None else rule.body[driver]
    inputs = [] if first is None else variables(first)
    goals = _join_order(database, rule.body, driver)
    return _Rule(rule.head, first, Plan(database, goals, inputs, variables(rule.head)))


def _join_order(database: "Database", body: Sequence[Term], driver: int | None) -> list[Term]:
    """The goals other than the driver: as written, but putting off cross products."""
    needs: dict[int, set[Var]] = {}
    for n, goal in enumerate(body):
        stored = has_flat_arguments(goal) and database.relation(predicate_of(goal)) is not None
        needs[n] = set() if stored else set(variables(goal)) & set(variables(*body[:n]))
    bound = set() if driver is None else set(variables(body[driver]))
    waiting = [n for n in needs if n != driver]
    order = []
    while waiting:
        ready = [n for n in waiting if needs[n] <= bound]
        chosen = next((n for n in ready if bound.intersection(variables(body[n]))), ready[0])
        waiting.remove(chosen)
        order.append(body[chosen])
        bound.update(variables(body[chosen]))
    return order
