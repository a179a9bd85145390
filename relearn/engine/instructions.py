"""Compiles clauses into the linked instructions that the solver runs.

The variables of a running clause are slots in a list, its environment. Slot 0 holds the height of
the choice stack at the call, which is what a cut cuts back to. A term in a clause becomes a
template: a Slot, a Pattern, a Deep, or the term itself where it has no variable of the clause.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from relearn.engine.faults import ProofError, wrong_type
from relearn.engine.unify import Trail, unify
from relearn.errors import Place
from relearn.logic.clauses import Clause, disjuncts, unqualified
from relearn.logic.limits import MAX_CALLED_GOALS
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
    match,
    operands,
    predicate_of,
    substitute,
    variables,
)

CALL, CALL_TERM, BRANCH, MARK, CUT, SOFT_CUT, FAIL = range(7)
OPEN_BAG, COLLECT, CLOSE_BAG, CATCH, LEAVE_CATCH, ADD_ANSWER, SUCCEED = range(7, 14)

# For each predicate that is compiled in line, the arguments that are goals.
META: dict[tuple[str, int], tuple[int, ...]] = {
    **{(name, 2): (0, 1) for name in (",", ";", "|", "->", "*->", "forall")},
    **{(name, 1): (0,) for name in ("\\+", "not", "once", "ignore")},
    ("!", 0): (),
    ("findall", 3): (1,),
    ("catch", 3): (0, 2),
}

_MAX_PATTERN_DEPTH = 32

Environment = list[Any]


class Slot(int):
    """The number of a variable in its environment."""


class Pattern(NamedTuple):
    name: str
    args: tuple[Any, ...]


class Deep(NamedTuple):
    """What lies too far inside a term for Patterns, which are built by recursion."""

    term: Term
    slots: dict[Var, Slot]


class Instruction:
    """`next` is None at the end of a clause. What the other fields mean depends on `op`."""

    __slots__ = ("args", "next", "op", "other", "place", "slot", "target")

    def __init__(
        self,
        op: int,
        next: "Instruction | None" = None,
        *,
        args: tuple[Any, ...] = (),
        slot: int = 0,
        other: "Instruction | None" = None,
        target: Any = None,
        place: Place | None = None,
    ) -> None:
        self.op = op
        self.next = next
        self.args = args
        self.slot = slot
        self.other = other
        self.target = target
        self.place = place


class Code(NamedTuple):
    head: tuple[Any, ...]
    body: Instruction | None
    size: int  # of its environment


def build(template: Any, environment: Environment) -> Term:
    kind = type(template)
    if kind is Slot:
        term: Term | None = environment[template]
        if term is None:
            term = environment[template] = Var()
        while type(term) is Var and term.ref is not None:
            term = term.ref
        return term
    if kind is Pattern:
        return compound(template.name, *[build(part, environment) for part in template.args])
    if kind is Deep:
        values = {variable: build(slot, environment) for variable, slot in template.slots.items()}
        return substitute(template.term, values)
    return deref(template)


def unify_head(
    templates: Sequence[Any], terms: Sequence[Term], environment: Environment, trail: Trail
) -> bool:
    """Unify without building the head where the call has the same structure already."""
    for template, term in zip(templates, terms):  # noqa: B905 (equal by construction; hot)
        kind = type(template)
        if kind is Slot:
            if environment[template] is None:
                environment[template] = term
                continue
            template = environment[template]
        elif kind is Pattern:
            while type(term) is Var and term.ref is not None:
                term = term.ref
            if type(term) is Struct:
                if term.name != template.name or len(term.args) != len(template.args):
                    return False
                if not unify_head(template.args, term.args, environment, trail):
                    return False
                continue
            template = build(template, environment)
        elif kind is Deep:
            template = build(template, environment)
        if not unify(template, term, trail):
            return False
    return True


class Compiler:
    """Compiles one clause, or one goal whose variables belong to a running proof.

    `link` gives what a predicate's calls should run, and `own` says whether the program defines a
    predicate itself, in which case it is never compiled in line.
    """

    def __init__(self, link: Callable[[Predicate], Any], own: Callable[[Predicate], bool]) -> None:
        self.link = link
        self.own = own
        self.slots: dict[Var, Slot] | None = None
        self.size = 1
        self.goals = 0
        self.place: Place | None = None

    def clause(self, clause: Clause) -> Code:
        self.slots, self.place = {}, clause.place
        head = tuple(map(self.template, arguments(clause.head)))
        body = None
        for goal in reversed(clause.body):
            body = self.body(goal, body, 0)
        return Code(head, body, self.size)

    def goal(self, goal: Term) -> Code:
        try:
            body = self.body(goal, None, 0)
        except ProofError:
            if predicate_of(goal).name in (",", ";", "->"):  # ISO blames the whole, not the part
                raise wrong_type("callable", goal) from None
            raise
        return Code((), body, self.size)

    def new_slot(self) -> Slot:
        self.size += 1
        return Slot(self.size - 1)

    def template(self, term: Term, depth: int = 0) -> Any:
        if self.slots is None:
            return term
        if type(term) is Var:
            return self.slots.get(term) or self.slots.setdefault(term, self.new_slot())
        if type(term) is not Struct or term.ground:
            return term
        if depth == _MAX_PATTERN_DEPTH:
            return Deep(term, {variable: self.template(variable) for variable in variables(term)})
        return Pattern(term.name, tuple([self.template(part, depth + 1) for part in term.args]))

    def body(self, goals: Term, then: Instruction | None, cut: int) -> Instruction | None:
        """Run `goals`, in which `!` cuts to the height in slot `cut`, and go on to `then`."""
        for goal in reversed(operands(goals)):
            then = self.single(deref(unqualified(goal)), then, cut)
        return then

    def single(self, goal: Term, then: Instruction | None, cut: int) -> Instruction | None:
        self.goals += 1
        if self.goals > MAX_CALLED_GOALS and self.slots is None:
            raise TermTooLarge
        if type(goal) is Var:
            return Instruction(CALL_TERM, then, args=(self.template(goal),))
        if not is_callable(goal):
            raise wrong_type("callable", goal)
        predicate, args = predicate_of(goal), arguments(goal)
        if predicate in META and not self.own(predicate):
            return self.control(predicate.name, args, then, cut)
        templates = tuple(map(self.template, args))
        if predicate.name == "call" and args and not self.own(predicate):
            return Instruction(CALL_TERM, then, args=templates)
        return Instruction(
            CALL, then, args=templates, target=self.link(predicate), place=self.place
        )

    def control(
        self, name: str, args: tuple[Term, ...], then: Instruction | None, cut: int
    ) -> Instruction | None:
        match name:
            case "!":
                return Instruction(CUT, then, slot=cut)
            case ";" | "|":
                *sides, final = args[0], *disjuncts(args[1])
                otherwise = self.body(final, then, cut)
                for side in reversed(sides):
                    otherwise = self.either(side, otherwise, then, cut)
                return otherwise
            case "->" | "*->":
                return self.control(";", (compound(name, *args), "fail"), then, cut)
            case "\\+" | "not":
                return self.choose(args[0], CUT, Instruction(FAIL), then)
            case "once":
                return self.choose(args[0], CUT, then, Instruction(FAIL))
            case "ignore":
                return self.choose(args[0], CUT, then, then)
            case "forall":
                counterexample = compound(",", args[0], compound("\\+", args[1]))
                return self.choose(counterexample, CUT, Instruction(FAIL), then)
        slot, first, last = self.new_slot(), self.template(args[0]), self.template(args[2])
        if name == "findall":
            collect = self.opaque(args[1], Instruction(COLLECT, args=(first,), slot=slot))
            close = Instruction(CLOSE_BAG, then, args=(last,), slot=slot)
            return Instruction(OPEN_BAG, Instruction(BRANCH, collect, other=close), slot=slot)
        guarded = Instruction(CALL_TERM, Instruction(LEAVE_CATCH, then, slot=slot), args=(first,))
        recover = Instruction(CALL_TERM, then, args=(last,))
        return Instruction(CATCH, guarded, args=(self.template(args[1]),), slot=slot, other=recover)

    def either(
        self, goal: Term, otherwise: Instruction | None, then: Instruction | None, cut: int
    ) -> Instruction:
        for arrow, commit in (("->", CUT), ("*->", SOFT_CUT)):
            if branch := match(goal, arrow, 2):
                return self.choose(branch[0], commit, self.body(branch[1], then, cut), otherwise)
        return Instruction(BRANCH, self.body(goal, then, cut), other=otherwise)

    def choose(
        self, condition: Term, commit: int, yes: Instruction | None, no: Instruction | None
    ) -> Instruction:
        slot = self.new_slot()
        test = self.opaque(condition, Instruction(commit, yes, slot=slot))
        return Instruction(MARK, Instruction(BRANCH, test, other=no), slot=slot)

    def opaque(self, goal: Term, then: Instruction) -> Instruction:
        """A goal whose cuts reach no further than itself."""
        slot = self.new_slot()
        return Instruction(MARK, self.body(goal, then, slot), slot=slot)
