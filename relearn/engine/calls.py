"""Answers a goal on rules for a batch of inputs: by joins where they can, else by the solver."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from relearn.engine.dependencies import MAX_COMPILED_GOALS, alternatives
from relearn.engine.faults import OutOfSteps, ProofError, fault
from relearn.engine.index import Matches
from relearn.engine.instructions import Code
from relearn.engine.jit import Ids, Mask
from relearn.engine.joins import Allowance, Plan, TooMuchWork
from relearn.engine.rowset import RowSet, distinct
from relearn.engine.solver import Solver
from relearn.engine.unify import Trail, undo, unify
from relearn.engine.views import Answers, numbered
from relearn.errors import RelearnError
from relearn.logic.clauses import Clause
from relearn.logic.terms import (
    Struct,
    Term,
    TermTooLarge,
    Var,
    arguments,
    compound,
    is_ground,
    predicate_of,
    rename,
    resolve,
    variables,
)

if TYPE_CHECKING:
    from relearn.engine.database import Database

_ROWS_PER_BATCH = 200_000_000  # after which the solver, with its step budget, takes over


class Solved:
    """Asks the solver about each input in turn."""

    def __init__(
        self, database: "Database", clause: Clause, inputs: int, gives_up: bool = True
    ) -> None:
        """The arguments of the clause's head are the inputs, then the outputs."""
        self.database = database
        self.clause = clause
        self.outputs = clause.predicate.arity - inputs
        self.gives_up = gives_up
        self.errors: dict[int, RelearnError] = {}  # by position in the last batch
        self._exhausted = False

    @cached_property
    def _prepared(self) -> tuple[Solver, Code]:
        solver = self.database.solver_for(*self.clause.body)
        return solver, solver.procedures.compiler().clause(self.clause)

    def answer(self, keys: Ids) -> Answers:
        doubtful = np.ones(keys.shape[1], np.bool_)
        rows: list[tuple[int, ...]] = []
        self.errors = {}
        for position, inputs in enumerate(self.database.symbols.rows(keys)):
            # A call that loops on one input tends to loop on all, each time for the whole budget.
            if self._exhausted and self.gives_up:
                break
            self.database.watch.check()
            try:
                rows += [(position, *answer) for answer in dict.fromkeys(self._answers(inputs))]
                doubtful[position] = False
            except (ProofError, OutOfSteps) as error:
                self._exhausted |= isinstance(error, OutOfSteps)
                self.errors[position] = self.database.last_error = error
        return Answers(np.array(rows, np.int32).reshape(len(rows), 1 + self.outputs).T, doubtful)

    def _answers(self, inputs: Sequence[Term]) -> Iterator[tuple[int, ...]]:
        outputs = [Var() for _ in range(self.outputs)]
        try:
            solver, code = self._prepared
            with closing(solver.run(code, [*inputs, *outputs])) as proofs:
                for _ in proofs:
                    values = [resolve(output) for output in outputs]
                    if not all(map(is_ground, values)):
                        raise fault("instantiation_error")
                    yield tuple(map(self.database.symbols.intern, values))
                    if not outputs:
                        return
        except (TermTooLarge, RecursionError):
            raise fault("resource_error", "term_size") from None


class Unfolded:
    """Runs the bodies of clauses as joins, and leaves to `fallback` the inputs that it cannot."""

    def __init__(self, database: "Database", call: Clause, clauses: Sequence[Clause]) -> None:
        """`call` has the goal as its body, and is otherwise as for Solved."""
        self.database = database
        self.call = call
        self.clauses = clauses
        self._plans: dict[int, list[Plan]] = {}

    def answer(self, keys: Ids, fallback: Solved, may_refuse: bool = False) -> Answers:
        table = numbered(keys)
        found = RowSet(1 + fallback.outputs)
        doubtful, proved = np.zeros((2, keys.shape[1]), np.bool_)
        allowance = Allowance(_ROWS_PER_BATCH, self.database.watch)
        try:
            for number, clause in enumerate(self.clauses):
                if number not in self._plans:
                    self._plans[number] = self._unfold(clause, len(keys))
                for plan in self._plans[number]:
                    open_rows = table.compress(~(proved | doubtful), axis=1)
                    for rows in plan.run(open_rows, doubtful, allowance, proved):
                        if fallback.outputs:
                            found.extend(rows)
                        else:
                            proved[rows[0]] = True
                        if len(found) > self.database.max_rows:
                            raise TooMuchWork
        except TooMuchWork:
            if may_refuse:
                raise
            doubtful |= ~proved
        rows = found.since() if fallback.outputs else table[:1].compress(proved, axis=1)
        return _settled(Answers(rows, doubtful), keys, fallback)

    def _unfold(self, clause: Clause, width: int) -> list[Plan]:
        """The clause's body in terms of the call's variables, one plan for each alternative."""
        head, *body = arguments(rename(Struct("", (clause.head, *clause.body))))
        trail: Trail = []
        try:
            if not unify(head, self.call.body[0], trail):
                return []
            parameters = [resolve(argument) for argument in arguments(self.call.head)]
            body = [resolve(goal) for goal in body]
        except TermTooLarge:
            parameters, body = list(arguments(self.call.head)), ["!", "true"]
        finally:
            undo(trail)
        columns: list[Var] = []
        equations: list[Term] = []
        for term in parameters:
            plain = type(term) is Var and term not in columns
            columns.append(term if type(term) is Var and plain else Var())
            equations.append("true" if plain else compound("=", columns[-1], term))
        if body[-1:] == ["!"] and len(columns) == width:
            body.pop()  # it only spares Prolog a second proof
        whole = Clause(head, (*equations[:width], *body, *equations[width:]))
        options = alternatives(whole) if len(body) <= MAX_COMPILED_GOALS else None
        inputs, outputs = columns[:width], columns[width:]
        return [
            Plan(self.database, self._grouped(option.body, inputs), inputs, outputs)
            for option in options or [Clause(head, ("!",))]
        ]

    def _grouped(self, body: Sequence[Term], inputs: Sequence[Var]) -> list[Term]:
        """Finish each independent part before starting the next, where order cannot matter."""
        goals = [goal for goal in body if goal != "true"]
        if any(
            type(goal) is Var or self.database.relation(predicate_of(goal)) is None
            for goal in goals
        ):
            return goals
        return [goal for part in independent_parts(goals, inputs) for goal in part]


def _settled(answers: Answers, keys: Ids, solved: Solved) -> Answers:
    rows, doubtful = answers
    if not doubtful.any():
        solved.errors = {}
        return answers
    positions = np.flatnonzero(doubtful).astype(np.int32)
    more, still = solved.answer(keys[:, positions])
    solved.errors = {int(positions[n]): error for n, error in solved.errors.items()}
    rows = rows.compress(~doubtful[rows[0]], axis=1)
    more[0] = positions[more[0]]
    doubtful[positions] = still
    return Answers(distinct(np.hstack([rows, more])), doubtful)


def independent_parts(goals: Sequence[Term], known: Sequence[Var]) -> list[list[Term]]:
    """The goals in groups that share only `known` variables. Each keeps the order given."""
    groups: list[tuple[set[Var], list[int]]] = []
    for number, goal in enumerate(goals):
        own, members = set(variables(goal)).difference(known), [number]
        for group in [group for group in groups if group[0] & own]:
            groups.remove(group)
            own, members = own | group[0], group[1] + members
        groups.append((own, sorted(members)))
    return [[goals[n] for n in members] for members in sorted(group[1] for group in groups)]


class Negated:
    """Holds for the rows on which a plan finds nothing. It binds no variable."""

    def __init__(self, database: "Database", plan: Plan) -> None:
        self.database = database
        self.plan = plan

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        doubtful: Mask
        doubtful, proved = np.zeros((2, table.shape[1]), np.bool_)
        allowance = Allowance(_ROWS_PER_BATCH, self.database.watch)
        try:
            for rows in self.plan.run(numbered(table[keys]), doubtful, allowance, proved):
                proved[rows[0]] = True
        except TooMuchWork:
            doubtful |= ~proved
        return Matches.at_most_one(~(proved | doubtful), None, doubtful if doubtful.any() else None)
