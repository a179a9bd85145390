"""Invented predicates: names for parts of a program that are shared, negated or alternatives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, count
from typing import NamedTuple

from relearn.engine.calls import independent_parts
from relearn.engine.database import Database
from relearn.logic.clauses import Clause
from relearn.logic.terms import (
    Predicate,
    Term,
    Var,
    arguments,
    compound,
    match,
    operands,
    predicate_of,
    variables,
    variant_key,
)
from relearn.search.programs import kernels
from relearn.search.programs.forms import Form, Forms

_LONGEST_SHARED, _LONGEST_SEARCHED = 5, 10  # literals of a shared part, and of a body that has one


class Definitions(NamedTuple):
    clauses: tuple[Clause, ...]  # of the target
    invented: tuple[Clause, ...]


def either(predicates: Sequence[Predicate], args: Sequence[Term]) -> Term:
    goal, *others = (compound(predicate.name, *args) for predicate in predicates)
    return compound(";", goal, either(predicates[1:], args)) if others else goal


def union_forms(forms: Forms) -> Iterator[list[Form]]:
    """For each two predicates of the same types: that either holds, in each direction."""
    flat = [form for form in forms.calls if form.kind == kernels.HOLDS and form.is_flat]
    for first, second in combinations(flat, 2):
        if first.types == second.types:
            goal = either([predicate_of(first.call), predicate_of(second.call)], first.variables)
            ways = (form.inputs for form in forms.forms if form.key == first.key)
            yield [first._replace(goals=(goal,), call=goal, inputs=way) for way in ways]


class Inventor:
    """Its names are `inv1`, `inv2` and so on, less those that are `taken`."""

    def __init__(
        self, database: Database, target: Predicate, taken: set[str], shares: bool
    ) -> None:
        self.database, self.target, self.shares = database, target, shares
        self.taken = taken | {predicate.name for predicate in database.program.definitions}

    def named(self, clauses: Sequence[Clause]) -> Definitions:
        """The same program with a predicate for each disjunction and each negated conjunction."""
        names, known, invented = self._names(()), dict[object, str](), list[Clause]()

        def call(bodies: list[list[Term]], outside: list[Term]) -> Term:
            goals = [goal for body in bodies for goal in body]
            args = [v for v in variables(*goals) if len(bodies) > 1 or v in variables(*outside)]
            if (key := variant_key(*args, *goals)) not in known:
                known[key] = next(names)
                invented.extend(Clause(compound(known[key], *args), tuple(b)) for b in bodies)
            return compound(known[key], *args)

        def plain(goal: Term, outside: list[Term]) -> Term:
            if match(goal, ";", 2):
                return call([[part] for part in operands(goal, ";")], outside)
            if (inner := match(goal, "\\+", 1)) and match(inner[0], ",", 2):
                return compound("\\+", call([operands(inner[0])], outside))
            return goal

        rewritten = tuple(
            Clause(c.head, tuple(plain(g, [c.head, *c.body[:n]]) for n, g in enumerate(c.body)))
            for c in clauses
        )
        return Definitions(rewritten, tuple(invented))

    def _names(self, invented: Sequence[Clause]) -> Iterator[str]:
        taken = self.taken | {clause.predicate.name for clause in invented}
        return (name for n in count(1) if (name := f"inv{n}") not in taken)

    def folded(self, program: Definitions) -> Definitions:
        """With a predicate for each conjunction that is used often enough to pay for it."""
        while self.shares:
            uses: dict[object, dict[int, tuple[tuple[int, ...], list[Var]]]] = defaultdict(dict)
            for number, clause in enumerate(program.clauses):
                for places, args in self._parts(clause):
                    key = variant_key(*args, *(clause.body[n] for n in places))
                    uses[len(args), key].setdefault(number, (places, args))
            best = max(uses.values(), key=_saving, default=None)
            if best is None or _saving(best) <= 0:
                break
            name, clauses = next(self._names(program.invented)), list(program.clauses)
            for number, (places, args) in best.items():
                head, body = compound(name, *args), clauses[number].body
                definition = Clause(head, tuple(body[n] for n in places))
                rest = (
                    head if n == places[0] else g for n, g in enumerate(body) if n not in places[1:]
                )
                clauses[number] = Clause(clauses[number].head, tuple(rest))
            program = Definitions(tuple(clauses), (*program.invented, definition))
        return program

    def _parts(self, clause: Clause) -> Iterator[tuple[tuple[int, ...], list[Var]]]:
        """Connected literals that may be moved together, and the variables that they share out."""
        body = clause.body[:_LONGEST_SEARCHED]
        predicates = [predicate_of(goal) for goal in body]
        stored = [p != self.target and self.database.relation(p) is not None for p in predicates]
        for size in range(2, _LONGEST_SHARED + 1):
            for places in combinations(range(len(body)), size):
                goals = [body[n] for n in places]
                movable = places[-1] - places[0] < size or all(stored[places[0] : places[-1] + 1])
                if movable and all(predicates[n] != self.target for n in places):
                    others = (goal for n, goal in enumerate(clause.body) if n not in places)
                    outside = variables(clause.head, *others)
                    if len(independent_parts(goals, ())) == 1:
                        yield places, [v for v in variables(*goals) if v in outside]

    def unions(self, clauses: Sequence[Clause]) -> Iterator[list[Clause]]:
        """Where clauses differ in just one predicate: the program with a union in its place."""
        holes: dict[object, dict[Predicate, None]] = defaultdict(dict)
        for clause in clauses if self.shares else ():
            for n, goal in enumerate(clause.body):
                if (
                    self.database.relation(predicate := predicate_of(goal))
                    and predicate != self.target
                ):
                    blank = compound("", *arguments(goal))
                    key = variant_key(clause.head, *clause.body[:n], blank, *clause.body[n + 1 :])
                    holes[key][predicate] = None
        for group in dict.fromkeys(tuple(sorted(hole)) for hole in holes.values() if len(hole) > 1):
            widened = (
                Clause(
                    c.head,
                    tuple(
                        either(group, arguments(g)) if predicate_of(g) in group else g
                        for g in c.body
                    ),
                )
                for c in clauses
            )
            yield list({clause.key: clause for clause in widened}.values())


def _saving(uses: dict[int, tuple[tuple[int, ...], list[Var]]]) -> int:
    size = len(next(iter(uses.values()))[0])
    return len(uses) * (size - 1) - (size + 1)
