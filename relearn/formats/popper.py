"""Popper's bias: declarations, rules that derive them, and constraints on clauses."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from relearn.data.bias import Ban, Declarations, FixedArgument, TypeCount
from relearn.data.modes import INPUT, OUTPUT
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.program import Program
from relearn.engine.solver import Solver
from relearn.errors import BiasError, Place, ReadError, RelearnError
from relearn.formats.asp import COUNT, TUPLE
from relearn.logic.clauses import Clause
from relearn.logic.limits import check_arity
from relearn.logic.reader import Sentence
from relearn.logic.terms import (
    Predicate,
    Term,
    TermTooLarge,
    Var,
    arguments,
    compound,
    conjunction,
    is_callable,
    is_ground,
    match,
    operands,
    predicate_of,
    resolve,
    variables,
)
from relearn.logic.writer import write

LIMITS = ("max_vars", "max_body", "max_clauses")
SWITCHES = ("enable_recursion", "enable_pi", "non_datalog", "allow_singletons")
DECLARATIONS = {
    *[("head_pred", 2), ("body_pred", 2), ("bad_body", 2)],
    *[(name, 1) for name in LIMITS],
    *[(name, 0) for name in SWITCHES],
}
# Background can have predicates of these names too. A declaration has a tuple as its last argument.
SIGNATURES = {("type", 2), ("direction", 2)}
# What Popper's constraints use to speak of a clause.
CLAUSE_PREDICATES = {
    *["clause", "head_literal", "body_literal", "head_var", "body_var", "clause_var", "var_type"],
    *["vars", "body_size", "recursive", "recursive_clause", "size"],
}


def unsupported(what: str, place: Place) -> BiasError:
    hint = "Remove it, or use one of the constraints that docs/bias.md lists."
    return BiasError(f"relearn cannot honour this {what}", place, hint)


def is_declaration(term: Term) -> bool:
    """Whether a clause or directive belongs to a Popper bias, judging by itself."""
    if body := match(term, ":-", 1):
        return any(_name(goal) in CLAUSE_PREDICATES for goal in _conditions(body[0]))
    head = (match(term, ":-", 2) or (term,))[0]
    if not is_callable(head):
        return False
    if predicate_of(head) in SIGNATURES:
        return any(match(arguments(head)[1], *functor) for functor in ((TUPLE, 1), (",", 2)))
    return predicate_of(head) in DECLARATIONS


def looks_like_constraint(text: str) -> bool:
    """For text that is neither Prolog nor in the part of ASP that relearn reads."""
    return (
        re.search(r"#(count|sum|show|const|minimize)\b|\b(body|head)_literal\(", text) is not None
    )


def helpers(sentences: Sequence[Sentence]) -> set[Predicate]:
    """The predicates that the bodies of these call, such as `constant/2`."""
    bodies = [arguments(term)[-1] for term, _ in sentences if _name(term) == ":-"]
    goals = [goal for body in bodies for goal in _conditions(body)]
    return {predicate_of(goal) for goal in goals if _name(goal) not in CLAUSE_PREDICATES}


def head_predicate(term: Term) -> Predicate | None:
    head = (match(term, ":-", 2) or (term,))[0]
    return predicate_of(head) if is_callable(head) else None


def _name(term: Term) -> str | None:
    return predicate_of(term).name if is_callable(term) else None


def _conditions(body: Term) -> Iterator[Term]:
    """The atoms of a body, from inside negations and counts too."""
    for goal in operands(body):
        first = (*arguments(goal), goal)[0]
        if inner := match(goal, "\\+", 1) or match(first, COUNT, 2):
            yield from _conditions(inner[-1])
        elif is_callable(goal):
            yield goal


class BiasReader:
    """Reads the Popper sentences of a task, together with the helper facts that they call."""

    def __init__(self, sentences: Sequence[Sentence], declarations: Declarations) -> None:
        self.sentences = sentences
        self.declarations = declarations
        self.errors: list[RelearnError] = []
        self.program = Program()
        called = helpers(sentences)
        for term, place in sentences:
            if not match(term, ":-", 1) and head_predicate(term) in called:
                head, *body = match(term, ":-", 2) or (term,)
                goals = tuple(goal for part in body for goal in operands(part))
                self.program.add_clause(Clause(head, goals, place))
        for predicate in called:
            if predicate.name[:1].isalpha():
                self.program.declare(predicate)  # in an answer set program, undefined is false
        self.solver = Solver(self.program, tabled=self.program.definitions)

    def read(self) -> None:
        for term, place in self.sentences:
            head, *body = match(term, ":-", 2) or (term,)
            try:
                if constraint := match(term, ":-", 1):
                    self._constrain(operands(constraint[0]), place)
                elif match(head, "bad_body", 2):
                    self._fix_argument(head, operands(body[0]) if body else [], place)
                elif predicate_of(head) in DECLARATIONS | SIGNATURES:
                    for fact in self._instances(head, body[0], place) if body else [head]:
                        self._declare(fact, place)
            except RelearnError as error:
                self.errors.append(error)

    def _instances(self, head: Term, body: Term, place: Place) -> list[Term]:
        try:
            return [resolve(head) for _ in self.solver.solve(body)]
        except TermTooLarge:
            raise unsupported("rule: it builds too large a term", place) from None
        except (ProofError, OutOfSteps, ReadError) as error:
            raise unsupported(f"rule: {error.message}", place) from None

    def _declare(self, fact: Term, place: Place) -> None:
        name, args, declarations = predicate_of(fact).name, arguments(fact), self.declarations
        if not is_ground(fact):
            raise BiasError(
                f"{name} holds a variable", place, "Write names in lower case or quotes."
            )
        if name in ("type", "direction"):
            self._declare_signature(name, args[0], args[1], place)
        elif name in ("head_pred", "body_pred"):
            if not isinstance(args[0], str) or type(args[1]) is not int or args[1] < 0:
                raise BiasError(f"{name} takes a name and an arity", place)
            check_arity(args[1], place)
            if name == "head_pred":
                declarations.head_predicates.append(Predicate(args[0], args[1]))
            else:
                declarations.body_predicates.setdefault(Predicate(args[0], args[1]), place)
        elif name in LIMITS:
            if type(args[0]) is not int or args[0] < 1:
                raise BiasError(f"{name} takes a positive integer", place)
            declarations.limits = replace(declarations.limits, **{name: args[0]})  # type: ignore[arg-type]
        elif name == "enable_recursion":
            declarations.recursion = True
        elif name == "non_datalog":
            declarations.datalog = False
        elif name == "enable_pi":
            declarations.invention = True

    def _declare_signature(self, kind: str, name: Term, value: Term, place: Place) -> None:
        names = tuple(part if isinstance(part, str) else write(part) for part in _members(value))
        predicate = Predicate(str(name), len(names))
        if kind == "type":
            self.declarations.types[predicate] = names
        elif set(names) <= {"in", "out"}:
            roles = (INPUT if direction == "in" else OUTPUT for direction in names)
            self.declarations.directions[predicate] = "".join(roles)
        else:
            raise BiasError("a direction is in or out", place)

    def _fix_argument(self, head: Term, body: list[Term], place: Place) -> None:
        """`bad_body(p, Vars) :- vars(_, Vars), Vars = (V0, _), V0 != 0.`"""
        name, whole = arguments(head)
        goals = [goal for goal in body if not match(goal, "vars", 2)]
        for first, second in permutations(goals, 2) if len(goals) == 2 else ():
            if isinstance(name, str) and (fixed := _fixed_argument(name, whole, first, second)):
                self.declarations.constraints.fixed_arguments.append(fixed)
                return
        raise unsupported("bad_body rule", place)

    def _constrain(self, body: list[Term], place: Place) -> None:
        """Goals on helper facts choose instances; what is left must be one known constraint."""
        on_clause = [goal for goal in body if is_declaration(compound(":-", goal))]
        choosing = [goal for goal in body if goal not in on_clause]
        goals = [goal for goal in on_clause if not _is_any_clause(goal)]
        instances = goals[:1]
        if choosing and len(goals) == 1:
            instances = self._instances(goals[0], conjunction(choosing), place)
        if len(goals) != 1 or not all(map(self._record, instances)):
            raise unsupported("constraint", place)

    def _record(self, goal: Term) -> bool:
        constraints = self.declarations.constraints
        if negated := match(goal, "\\+", 1):
            clause, number = match(negated[0], "body_var", 2) or (None, None)
            if type(clause) is not Var or type(number) is not int or number < 0:
                return False
            constraints.body_variables.append(number)
        elif literal := match(goal, "body_literal", 4):
            number, name, arity = (None if type(part) is Var else part for part in literal[:3])
            if type(literal[3]) is not Var or not isinstance(name, str | None):
                return False
            if not isinstance(number, int | None) or not isinstance(arity, int | None):
                return False
            constraints.bans.append(Ban(number, name, arity))
        else:
            return len(arguments(goal)) == 2 and self._record_count(goal)
        return True

    def _record_count(self, goal: Term) -> bool:
        comparator, (count, bound) = predicate_of(goal).name, arguments(goal)
        counted, conditions = match(count, COUNT, 2) or (None, "true")
        goals = [part for part in operands(conditions) if not match(part, "clause_var", 2)]
        if len(goals) != 1 or type(bound) is not int or type(counted) is not Var:
            return False
        constraints = self.declarations.constraints
        if (typed := match(goals[0], "var_type", 3)) and comparator in ("\\=", ">"):
            clause, variable, kind = typed
            if type(clause) is Var and variable is counted and isinstance(kind, str):
                constraints.type_counts.append(TypeCount(kind, bound, comparator != ">"))
                return True
        if (literal := match(goals[0], "body_literal", 4)) and (comparator, bound) == (">", 1):
            clause, name, _, args = literal
            if type(clause) is Var and args is counted and isinstance(name, str):
                constraints.only_once.append(name)
                return True
        return False


def _fixed_argument(name: str, whole: Term, shape: Term, test: Term) -> FixedArgument | None:
    """For `shape` as `Vars = (V0, _)` and `test` as `V0 != 0`, where `whole` is `Vars`."""
    left, right = match(shape, "=", 2) or (None, "")
    tested, number = match(test, "\\=", 2) or (None, None)
    parts = _members(right)
    are_distinct_variables = parts == variables(right)
    if left is not whole or not are_distinct_variables:
        return None
    if type(number) is not int or tested not in parts:
        return None
    return FixedArgument(Predicate(name, len(parts)), parts.index(tested), number)


def _members(term: Term) -> list[Term]:
    """Of a tuple."""
    return list(match(term, TUPLE, 1) or operands(term))


def _is_any_clause(goal: Term) -> bool:
    clause = match(goal, "clause", 1)
    return clause is not None and type(clause[0]) is Var
