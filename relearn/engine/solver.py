"""Prolog's depth-first proof procedure: the reference that every faster path must agree with.

Goals still to prove and choices still to try are explicit structures, so the depth of a proof is
bounded by its step budget and not by Python's stack.
"""

from collections.abc import Collection, Generator, Iterator, Sequence
from typing import Any, TypeAlias

from relearn.control import Watch
from relearn.engine import instructions as ops
from relearn.engine.builtins import Solution
from relearn.engine.faults import OutOfSteps, ProofError, too_large, wrong_type
from relearn.engine.instructions import Code, Environment, Instruction, build, unify_head
from relearn.engine.procedures import Procedure, Procedures
from relearn.engine.program import Program
from relearn.engine.tabling import Evaluation, Table
from relearn.engine.unify import Trail, undo, unify
from relearn.errors import Place
from relearn.logic.clauses import unqualified
from relearn.logic.terms import (
    Predicate,
    Struct,
    Term,
    TermTooLarge,
    Var,
    arguments,
    compound,
    deref,
    is_callable,
    make_list,
    predicate_of,
    rename,
    variables,
    variant_key,
)

DEFAULT_STEPS = 200_000
_STEPS_BETWEEN_CHECKS = 512
_WORK_PER_STEP = 500
_DEPTH_PER_STEP = 4

# Where a proof goes on: an instruction, its environment, and the Frame for when that clause ends.
Frame: TypeAlias = tuple[Instruction | None, Environment, Any]
_ADD_ANSWER = Instruction(ops.ADD_ANSWER)
_SUCCEED = Instruction(ops.SUCCEED)


class Solver:
    """Proves goals from a program. Tables last from one goal to the next."""

    def __init__(
        self,
        program: Program,
        max_steps: int = DEFAULT_STEPS,
        watch: Watch | None = None,
        tabled: Collection[Predicate] = (),
    ) -> None:
        self.procedures = Procedures(program, {*program.tabled, *tabled})
        self.max_steps = max_steps
        self.watch = watch or Watch()
        self.tables: dict[tuple[Procedure, Term], Table] = {}

    def solve(self, goal: Term) -> Generator[None, None, None]:
        """Yield once for each proof, with the goal's variables bound.

        Raises ProofError for an uncaught exception, and OutOfSteps. The bindings are undone when
        the generator ends or is closed.
        """
        return self._proofs((Instruction(ops.CALL_TERM, args=(goal,)), [0], None))

    def run(self, code: Code, args: Sequence[Term]) -> Generator[None, None, None]:
        """As `solve`, for a call to one compiled clause."""
        call = Instruction(ops.CALL, args=tuple(args), target=_Single(code))
        return self._proofs((call, [0], None))

    def _proofs(self, start: Frame) -> Generator[None, None, None]:
        proof = _Proof(self)
        try:
            frame: Frame | None = (start[0], start[1], (_SUCCEED, [], None))
            while proof.run(frame):
                yield
                frame = None
        finally:
            undo(proof.trail)
            proof.evaluation.abandon()
            self.watch.work += _WORK_PER_STEP * proof.steps


class _Single(Procedure):
    def __init__(self, code: Code) -> None:
        super().__init__()
        self.clauses = [code]

    def candidates(self, args: Sequence[Term]) -> list[Code]:
        return self.clauses


class _Proof:
    """The state of one search for proofs.

    A choice is the length of the trail, a method that resumes the search and that method's
    arguments. Such a method returns the frame to go on with, or None for failure.
    """

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.trail: Trail = []
        self.choices: list[tuple[Any, ...]] = []
        self.evaluation = Evaluation()
        self.failed: Frame | None = None  # the call that raised an error
        self.steps = 0
        self.next_check = min(_STEPS_BETWEEN_CHECKS, solver.max_steps)

    def run(self, frame: Frame | None) -> bool:
        """Go on to the next proof; from the last choice if `frame` is None."""
        while True:
            try:
                return self._run(frame)
            except ProofError as error:
                frame = self._recover(error)
            except (TermTooLarge, RecursionError):
                frame = self._recover(too_large())

    def _run(self, frame: Frame | None) -> bool:
        choices, trail = self.choices, self.trail
        while True:
            self.steps += 1
            if self.steps > self.next_check:
                self._check()
            if frame is None:
                if not choices:
                    return False
                length, resume, *args = choices.pop()
                undo(trail, length)
                frame = resume(*args)
                continue
            instruction, environment, caller = frame
            if instruction is None:
                frame = caller
                continue
            # The last call of a clause returns straight to the caller.
            following = instruction.next
            frame = (following, environment, caller) if following else caller
            if instruction.op == ops.CALL:
                values = [build(template, environment) for template in instruction.args]
                try:
                    frame = self._call(instruction.target, values, frame)
                except (ProofError, TermTooLarge):
                    self.failed = (instruction, environment, caller)
                    raise
            elif instruction.op == ops.SUCCEED:
                return True
            else:
                frame = self._control(instruction, environment, caller, frame)

    def _check(self) -> None:
        if self.steps > self.solver.max_steps:
            raise OutOfSteps(self.solver.max_steps)
        self.solver.watch.check()
        self.next_check = min(self.steps + _STEPS_BETWEEN_CHECKS, self.solver.max_steps)

    def _call(self, procedure: Procedure, args: Sequence[Term], then: Frame) -> Frame | None:
        if procedure.function is None:
            if procedure.tabled:
                return self._call_tabled(procedure, args, then)
            return self._try_clauses(procedure.candidates(args), 0, args, then)
        outcome = procedure.function(*args)
        if isinstance(outcome, bool):
            return then if outcome else None
        if isinstance(outcome, tuple):
            return then if self._unify_all(args, outcome) else None
        return self._try_solutions(iter(outcome), args, then)

    def _unify_all(self, args: Sequence[Term], solution: Solution) -> bool:
        for given, value in zip(args, solution):  # noqa: B905 (equal by construction; hot)
            if given is not value and not unify(given, value, self.trail):
                return False
        return True

    def _try_clauses(
        self, clauses: list[Code], start: int, args: Sequence[Term], then: Frame
    ) -> Frame | None:
        trail = self.trail
        length = len(trail)
        for number in range(start, len(clauses)):
            head, body, size = clauses[number]
            environment: Environment = [None] * size
            if unify_head(head, args, environment, trail):
                environment[0] = len(self.choices)
                if number + 1 < len(clauses):
                    self.choices.append(
                        (length, self._try_clauses, clauses, number + 1, args, then)
                    )
                return (body, environment, then) if body else then
            undo(trail, length)
        return None

    def _try_solutions(
        self, solutions: Iterator[Solution], args: Sequence[Term], then: Frame
    ) -> Frame | None:
        solution = next(solutions, None)
        if solution is None:
            return None
        self.choices.append((len(self.trail), self._try_solutions, solutions, args, then))
        return then if self._unify_all(args, solution) else None

    def _control(
        self, instruction: Instruction, environment: Environment, caller: Frame, then: Frame
    ) -> Frame | None:
        choices, trail, slot = self.choices, self.trail, instruction.slot
        op, args = instruction.op, instruction.args
        if op == ops.MARK:
            environment[slot] = len(choices)
        elif op == ops.CUT:
            del choices[environment[slot] :]
        elif op == ops.BRANCH:
            choices.append((len(trail), _resume, (instruction.other, environment, caller)))
        elif op == ops.FAIL:
            return None
        elif op == ops.CALL_TERM:
            return self._call_term([build(template, environment) for template in args], then)
        elif op == ops.ADD_ANSWER:
            table, call = environment
            if not self.evaluation.add(table, call):
                self.steps += len(table.answers) // _DEPTH_PER_STEP
            if table.complete:
                del choices[table.height :]
            return None
        elif op == ops.SOFT_CUT:
            choices[environment[slot]] = (len(trail), _resume, None)
        elif op == ops.OPEN_BAG:
            environment[slot] = []
        elif op == ops.COLLECT:
            environment[slot].append(rename(build(args[0], environment)))
            return None
        elif op == ops.CLOSE_BAG:
            if not unify(build(args[0], environment), make_list(environment[slot]), trail):
                return None
        elif op == ops.CATCH:
            # Binding `left` marks the goal as exited, and backtracking into the goal unmarks it.
            left = environment[slot] = Var()
            handler = (instruction.other, environment, caller)
            choices.append((len(trail), _pass_catch, left, build(args[0], environment), handler))
        elif op == ops.LEAVE_CATCH:
            unify(environment[slot], "left", trail)
        return then

    def _call_term(self, values: list[Term], then: Frame) -> Frame | None:
        goal = deref(unqualified(values[0]))
        if not is_callable(goal):
            raise wrong_type("callable", goal)
        goal = compound(predicate_of(goal).name, *arguments(goal), *values[1:])
        procedures = self.solver.procedures
        _, body, size = procedures.compiler().goal(goal)
        return body, [len(self.choices)] + [None] * (size - 1), then

    def _recover(self, error: ProofError) -> Frame:
        """Unwind to the innermost `catch/3` that is running and takes the error."""
        failed, self.failed = self.failed, None
        for height in reversed(range(len(self.choices))):
            _, resume, *details = self.choices[height]
            if resume is _pass_catch and details[0].ref is not None:
                self.choices[height] = (0, _resume, None)
        while self.choices:
            length, resume, *details = self.choices.pop()
            if resume is _pass_catch:
                undo(self.trail, length)
                self.evaluation.abandon(len(self.choices))
                if unify(details[1], error.ball, self.trail):
                    handler: Frame = details[2]
                    return handler
        error.at = _place_of(failed)
        raise error

    def _call_tabled(self, procedure: Procedure, args: Sequence[Term], then: Frame) -> Frame | None:
        key = procedure, variant_key(*args)
        table = self.solver.tables.get(key)
        if table is None:
            table = self.solver.tables[key] = Table(ground=not variables(*args))
        if table.ground:
            args = arguments(key[1])  # known to be ground, so that no later call walks them again
        elif any(type(arg) is Struct and not arg.ground for arg in args):
            # Such a term is copied at each call, and in a loop it grows with the depth.
            self.steps += len(self.evaluation.running) // _DEPTH_PER_STEP
        if self.evaluation.must_run(table):
            return self._fill_table(table, procedure, args, then)
        return self._try_solutions(table.solutions(), args, then)

    def _fill_table(
        self, table: Table, procedure: Procedure, args: Sequence[Term], then: Frame
    ) -> Frame | None:
        self.choices.append((len(self.trail), self._end_pass, table, procedure, args, then))
        self.evaluation.begin(table, len(self.choices))
        record: Frame = (_ADD_ANSWER, [table, tuple(args)], None)
        return self._try_clauses(procedure.candidates(args), 0, args, record)

    def _end_pass(
        self, table: Table, procedure: Procedure, args: Sequence[Term], then: Frame
    ) -> Frame | None:
        if self.evaluation.finish(table):
            return self._try_solutions(table.solutions(), args, then)
        return self._fill_table(table, procedure, args, then)


def _place_of(frame: Frame | None) -> Place | None:
    """Of the innermost running clause that was read from a file."""
    while frame:
        instruction, _, frame = frame
        if instruction and instruction.place:
            return instruction.place
    return None


def _resume(frame: Frame | None) -> Frame | None:
    return frame


def _pass_catch(*_: object) -> None:
    """Backtracking out of a `catch/3` just goes on failing."""
