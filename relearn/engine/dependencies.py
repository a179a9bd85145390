"""Which predicates call which, and which of them are plain logic."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import prod

from relearn.engine.arithmetic import COMPARISONS
from relearn.engine.instructions import META
from relearn.engine.program import Program
from relearn.logic.clauses import NEGATIONS, Clause, unqualified
from relearn.logic.terms import (
    Predicate,
    Term,
    Var,
    arguments,
    is_callable,
    is_ground,
    match,
    operands,
    predicate_of,
    variables,
)

MAX_COMPILED_GOALS = 200
_MAX_ALTERNATIVES = 64
_TAKES_CLOSURE = {
    "call",
    "maplist",
    "foldl",
    "include",
    "exclude",
    "partition",
    "phrase",
    "predsort",
}
_TAKES_GOAL = {"bagof", "setof", "aggregate_all", "findall", "^", ">>"}
# These give the same answers however much is bound, or else raise an error.
_STEADFAST = {
    *COMPARISONS,
    *["=", "is", "succ", "plus", "between", "length", "append", "member", "select", "last"],
    *["reverse", "nth0", "nth1", "msort", "sort", "sum_list", "sumlist", "max_list", "min_list"],
    *["#=", "#<", "#>", "#=<", "#>=", "#\\=", "true", "fail", "false"],
}


def has_flat_arguments(goal: Term) -> bool:
    return all(type(argument) is Var or is_ground(argument) for argument in arguments(goal))


def alternatives(clause: Clause) -> list[Clause] | None:
    """The clause with its disjunctions multiplied out, unless there would be too many."""

    def bodies(goals: Iterable[Term]) -> list[list[Term]] | None:
        choices = []
        for goal in goals:
            sides = operands(goal, ";")
            if len(sides) == 1 or any(match(s, "->", 2) or match(s, "*->", 2) for s in sides):
                choices.append([[goal]])
                continue
            inner = [bodies(operands(side)) for side in sides]
            if None in inner:
                return None
            choices.append([body for side in inner for body in side or ()])
        if prod(map(len, choices)) > _MAX_ALTERNATIVES:
            return None
        return [[goal for part in parts for goal in part] for parts in product(*choices)]

    found = bodies(clause.body)
    return [Clause(clause.head, tuple(body), clause.place) for body in found] if found else None


class Dependencies:
    """Facts about a program's call graph, each worked out when first asked for."""

    def __init__(self, program: Program) -> None:
        self.definitions = program.definitions
        self._callees: dict[Predicate, set[Predicate]] = {}
        self._reach: dict[Predicate, set[Predicate]] = {}
        self._datalog: dict[Predicate, bool] = {}

    def leaves(self, *goals: Term) -> Iterator[Term]:
        """The goals inside these, looking through control constructs."""
        pending = list(reversed(goals))
        while pending:
            goal = unqualified(pending.pop())
            if not is_callable(goal):
                continue
            predicate = predicate_of(goal)
            if META.get(predicate) and predicate not in self.definitions:
                pending += [arguments(goal)[n] for n in reversed(META[predicate])]
                continue
            yield goal
            if predicate.name in _TAKES_GOAL and predicate not in self.definitions:
                pending += arguments(goal)[1:2]

    def called_by(self, *goals: Term) -> set[Predicate]:
        """The program's predicates that these goals call directly."""
        found = set()
        pending = [*self.leaves(*goals)]
        for goal in pending:
            predicate = predicate_of(goal)
            if predicate in self.definitions:
                found.add(predicate)
            elif predicate.name in _TAKES_CLOSURE and predicate.arity:
                closures = [*self.leaves(arguments(goal)[0])]
                names = {predicate_of(closure).name for closure in closures}
                found |= {known for known in self.definitions if known.name in names}
                pending += closures
        return found

    def reach(self, predicate: Predicate) -> set[Predicate]:
        """Everything that a call can lead to. It holds the predicate itself only if recursive."""
        if predicate not in self._reach:
            found: set[Predicate] = set()
            pending = [predicate]
            for caller in pending:
                if caller not in self._callees:
                    goals = (goal for rule in self._rules(caller) for goal in rule.body)
                    self._callees[caller] = self.called_by(*goals)
                pending += self._callees[caller] - found
                found |= self._callees[caller]
            self._reach[predicate] = found
        return self._reach[predicate]

    def reached_by(self, *goals: Term) -> set[Predicate]:
        direct = self.called_by(*goals)
        return direct.union(*map(self.reach, direct))

    def component(self, predicate: Predicate) -> list[Predicate]:
        """The predicate, and those that are mutually recursive with it."""
        if predicate not in self.reach(predicate):
            return [predicate]
        return sorted(other for other in self.reach(predicate) if predicate in self.reach(other))

    def callees_first(self, predicate: Predicate) -> list[Predicate]:
        # A caller reaches all that its callee reaches, and itself.
        needed = {predicate} | self.reach(predicate)
        return sorted(needed, key=lambda other: (len(self.reach(other) | {other}), other))

    def is_datalog(self, predicate: Predicate) -> bool:
        """Whether its true atoms are a finite set, the same however a call binds its arguments."""
        if predicate not in self.definitions:
            return False
        if predicate not in self._datalog:
            for other in self.callees_first(predicate):
                if other not in self._datalog:
                    group = self.component(other)
                    rules = [rule for member in group for rule in self._rules(member)]
                    verdict = all(self.is_safe(rule, group) for rule in rules)
                    self._datalog |= dict.fromkeys(group, verdict)
        return self._datalog[predicate]

    def is_safe(self, rule: Clause, group: Iterable[Predicate] = ()) -> bool:
        """Whether relations bind each variable before a test, a negation or the head needs it."""
        options = alternatives(rule)
        if not options or len(rule.body) > MAX_COMPILED_GOALS or not has_flat_arguments(rule.head):
            return False
        group = set(group)
        return all(self._is_safe_conjunction(option, group) for option in options)

    def _is_safe_conjunction(self, rule: Clause, group: set[Predicate]) -> bool:
        recursive = bool(self.reached_by(*rule.body) & group)
        bound: set[Var] = set()
        for position, goal in enumerate(rule.body):
            if not is_callable(goal) or "!" in self.leaves(goal):
                return False
            predicate, free = predicate_of(goal), set(variables(goal)) - bound
            if has_flat_arguments(goal) and (predicate in group or self.is_datalog(predicate)):
                bound |= free
            elif self.reached_by(goal) & group:
                return False
            elif predicate in self.definitions:
                if free:
                    return False
            elif predicate in NEGATIONS:
                if free & set(variables(rule.head, *rule.body[position + 1 :])):
                    return False
            elif free and not _defines_one_side(goal, free, may_compute=not recursive):
                return False
            else:
                bound |= free
        return bound.issuperset(variables(rule.head))

    def is_steadfast(self, *goals: Term) -> bool:
        """Whether binding an argument beforehand only ever filters the answers. Cuts spoil it."""
        rules = [Clause("goal", goals)]
        for predicate in self.reached_by(*goals):
            rules += [] if self.is_datalog(predicate) else self._rules(predicate)
        return all(
            is_callable(goal)
            and (predicate_of(goal) in self.definitions or predicate_of(goal).name in _STEADFAST)
            for rule in rules
            for option in alternatives(rule) or [Clause("goal", ("!",))]
            for goal in option.body
        )

    def worth_tabling(self, *goals: Term) -> set[Predicate]:
        """Recursive Datalog that can be tabled without changing what any caller sees.

        Tables drop repeated answers and reorder the rest, which a cut or `findall/3` could
        notice. Where the first goal of a rule recurses, Prolog would loop, so nothing is lost.
        """
        observed = set() if self.is_steadfast(*goals) else self.reached_by(*goals)
        return {
            predicate
            for predicate in self.reached_by(*goals)
            if predicate in self.reach(predicate)
            and self.is_datalog(predicate)
            and (predicate not in observed or self._is_left_recursive(predicate))
        }

    def _is_left_recursive(self, predicate: Predicate) -> bool:
        leading = [predicate]
        for caller in leading:
            rules = (option for rule in self._rules(caller) for option in alternatives(rule) or ())
            first = self.called_by(*(rule.body[0] for rule in rules if rule.body))
            if predicate in first:
                return True
            leading += first.difference(leading)
        return False

    def _rules(self, predicate: Predicate) -> list[Clause]:
        return self.definitions[predicate].rules if predicate in self.definitions else []


def _defines_one_side(goal: Term, free: set[Var], may_compute: bool) -> bool:
    """`X = Known` or `X is Known`. In a recursive rule, new terms could go on without end."""
    if sides := match(goal, "=", 2):
        return (may_compute or has_flat_arguments(goal)) and any(
            free == {unknown} and not free & set(variables(known))
            for unknown, known in (sides, sides[::-1])
        )
    sides = match(goal, "is", 2)
    return may_compute and sides is not None and not free & set(variables(sides[1]))
