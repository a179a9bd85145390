"""A program together with everything that has been worked out from it."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from relearn.control import Watch
from relearn.engine.calls import Negated, Solved, Unfolded
from relearn.engine.datalog import NotDecided, saturate
from relearn.engine.dependencies import Dependencies, has_flat_arguments
from relearn.engine.index import Index
from relearn.engine.jit import Ids
from relearn.engine.joins import Plan
from relearn.engine.memo import Memo
from relearn.engine.primitives import Undecided, primitive
from relearn.engine.program import Program
from relearn.engine.rowset import RowSet
from relearn.engine.solver import DEFAULT_STEPS, Solver
from relearn.engine.views import Stored, Tabled, View, WithConstants, select
from relearn.errors import RelearnError
from relearn.logic.clauses import NEGATIONS, Clause
from relearn.logic.terms import (
    Predicate,
    Term,
    Var,
    arguments,
    compound,
    is_callable,
    is_ground,
    operands,
    predicate_of,
    variables,
    variant_key,
)

DEFAULT_ROWS = 5_000_000
_SMALL_ROWS, _BYTES_PER_ROW = 1000, 200  # of a derived relation, with its indexes and joins
_NEW_SYMBOLS = 64  # room for constants that only the rules mention
_MAX_UNFOLDED_CLAUSES = 16
_MAX_UNFOLDED_CALLEES = 40


class Limits(NamedTuple):
    steps: int
    rows: int


class Database:
    """Chooses how each goal is answered, and keeps the relations, indexes and tables that result.

    A Datalog predicate is computed whole if it has at most `max_rows` rows. Any other is worked
    out on demand. Make one database for each run: they share nothing.
    """

    def __init__(
        self,
        program: Program,
        max_steps: int = DEFAULT_STEPS,
        watch: Watch | None = None,
        max_rows: int = DEFAULT_ROWS,
        base: "tuple[Database, Predicate] | None" = None,
    ) -> None:
        self.program = program if base else replace(program.fork(), memo=Memo())
        self.symbols = self.program.symbols
        self.dependencies = Dependencies(self.program)
        self.max_steps = max_steps
        self.watch = watch or Watch()
        self.max_rows = int(
            min(max_rows, max(_SMALL_ROWS, self.watch.spare_bytes() / _BYTES_PER_ROW))
        )
        self.last_error: RelearnError | None = None
        self._base = base
        self._relations: dict[Predicate, RowSet | None] = {}
        self.planned: dict[tuple[Clause, int], Unfolded] | None = None  # if clauses will recur
        self._views: dict[Term, View] = {}
        self._solvers: dict[frozenset[Predicate], Solver] = {}

    def redefined(
        self, predicate: Predicate, parts: Iterable[Ids | Clause], limits: Limits | None = None
    ) -> "Database":
        """A database with another definition of one predicate, reusing all that is unaffected."""
        program = self.program.redefined(predicate, parts)
        steps, rows = limits or (self.max_steps, self.max_rows)
        return Database(program, min(steps, self.max_steps), self.watch, rows, (self, predicate))

    def limited(self, steps: int) -> "Database":
        """The same with fewer steps for each proof, for calls that may well not end."""
        other = copy.copy(self)
        other.max_steps, other._views, other._solvers = min(steps, self.max_steps), {}, {}
        return other

    def unfolded(self, clause: Clause, inputs: int) -> Unfolded:
        planned = {} if self.planned is None else self.planned
        if (found := planned.get((clause, inputs))) is None:
            goal = compound(clause.predicate.name, *(Var() for _ in arguments(clause.head)))
            found = planned[clause, inputs] = Unfolded(self, Clause(goal, (goal,)), [clause])
        return found

    def solver_for(self, *goals: Term) -> Solver:
        tabled = frozenset(self.dependencies.worth_tabling(*goals))
        if tabled not in self._solvers:
            self._solvers[tabled] = Solver(self.program, self.max_steps, self.watch, tabled)
        return self._solvers[tabled]

    def relation(self, predicate: Predicate) -> RowSet | None:
        """All the true atoms of a predicate, or None if it has to be asked call by call."""
        if predicate in self._relations:
            return self._relations[predicate]
        if self._base and self._base[1] not in {predicate, *self.dependencies.reach(predicate)}:
            return self._base[0].relation(predicate)
        if not self.dependencies.is_datalog(predicate):
            return None
        group = self.dependencies.component(predicate)
        for callee in self.dependencies.callees_first(predicate):
            if callee not in group:  # in order, so that a long chain of rules does not recurse
                self.relation(callee)
        recursive = predicate in self.dependencies.reach(predicate)
        side = len(self.symbols) + _NEW_SYMBOLS if recursive else 0
        relations = {member: RowSet(member.arity, side) for member in group}
        for member, rows in relations.items():
            rows.extend(self.program.definitions[member].facts)
        self._relations |= relations
        views_before = dict(self._views)
        try:
            saturate(self, relations)
        except BaseException as error:
            self._relations |= dict.fromkeys(group)
            self._views = views_before
            if not isinstance(error, NotDecided):
                raise
        return self._relations[predicate]

    def is_negation(self, goal: Term) -> bool:
        predicate = predicate_of(goal) if is_callable(goal) else None
        return predicate in NEGATIONS and predicate not in self.program.definitions

    def view(self, goal: Term, inputs: Sequence[Var]) -> View:
        key = variant_key(goal, *inputs)
        if key not in self._views:
            view = self._new_view(goal, inputs)
            self._views[key] = view
        return self._views[key]

    def _new_view(self, goal: Term, inputs: Sequence[Var]) -> View:
        outputs = [variable for variable in variables(goal) if variable not in inputs]
        if not is_callable(goal) or "!" in self.dependencies.leaves(goal):
            return Undecided(len(outputs))
        if self._base and self._base[1] not in self.dependencies.reached_by(goal):
            return self._base[0].view(goal, inputs)
        predicate = predicate_of(goal)
        if self.is_negation(goal):
            return Negated(self, Plan(self, operands(arguments(goal)[0]), inputs, []))
        if predicate not in self.program.definitions:
            if view := primitive(goal, inputs, self.symbols):
                return view
        elif has_flat_arguments(goal) and (rows := self.relation(predicate)) is not None:
            return Stored(
                rows.__len__, partial(self._selected, rows, goal, inputs, outputs), len(inputs)
            )
        elif any(map(is_ground, arguments(goal))):
            # Calls that differ only in their constants share one plan and one table.
            args = [Var() if is_ground(arg) else arg for arg in arguments(goal)]
            given = {
                v: c
                for v, c in zip(args, arguments(goal), strict=True)
                if type(v) is Var and v is not c
            }
            general = self.view(compound(predicate.name, *args), [*inputs, *given])
            return WithConstants(general, self.symbols.intern_all(given.values()))
        call = Clause(compound("call", *inputs, *outputs), (goal,))
        solved = Solved(self, call, len(inputs))
        answer = solved.answer
        if clauses := self._unfoldable(predicate):
            answer = partial(Unfolded(self, call, clauses).answer, fallback=solved)
        return Tabled(answer, len(inputs), len(outputs))

    def _selected(self, rows: RowSet, goal: Term, inputs: Sequence[Var], outputs: list[Var]) -> Ids:
        if len(rows) > _SMALL_ROWS:
            self.watch.afford(Index.bytes_for(len(rows), len(inputs), len(outputs)))
        return select(rows.since(), goal, [*inputs, *outputs], self.symbols)

    def _unfoldable(self, predicate: Predicate) -> list[Clause] | None:
        definition, callees = (
            self.program.definitions.get(predicate),
            self.dependencies.reach(predicate),
        )
        if definition is None or predicate in callees or len(callees) > _MAX_UNFOLDED_CALLEES:
            return None
        if len(definition.rules) + definition.facts.shape[1] > _MAX_UNFOLDED_CLAUSES:
            return None
        return definition.clauses(self.symbols)
