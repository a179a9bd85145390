"""Invented predicates: names for parts of a program that are shared, negated or alternatives."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, count
from typing import NamedTuple

from relearn.data.bias import Limits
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
from relearn.search.programs.forms import Forms
from relearn.search.programs.literal_forms import Form

_LONGEST_SHARED, _LONGEST_SEARCHED = 5, 10  # literals of a shared part, and of a body that has one


class Definitions(NamedTuple):
    clauses: tuple[Clause, ...]  # of the target
    invented: tuple[Clause, ...]


class _Use(NamedTuple):
    clause: int
    places: tuple[int, ...]  # in its body
    args: list[Var]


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
        self, database: Database, target: Predicate, taken: set[str], shares: bool, limits: Limits
    ) -> None:
        self.database, self.target, self.shares = database, target, shares
        self.limits = limits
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
        return self._within_limits(Definitions(rewritten, tuple(invented)))

    def _names(self, invented: Sequence[Clause]) -> Iterator[str]:
        taken = self.taken | {clause.predicate.name for clause in invented}
        return (name for n in count(1) if (name := f"inv{n}") not in taken)

    def folded(self, program: Definitions) -> Definitions:
        """With a predicate for each conjunction that is used often enough to pay for it."""
        while self.shares:
            best = max(self._uses(program), key=_saving, default=None)
            if best is None or _saving(best) <= 0:
                break
            shorter, most = self._with_name_for(best, program), self.limits.max_clauses
            if most is not None and sum(map(len, shorter)) > most:
                break
            program = shorter
        return program

    def _within_limits(self, program: Definitions) -> Definitions:
        """A clause that is too large may come within the limits if parts of it get names."""
        while self.shares and (
            large := [n for n, c in enumerate(program.clauses) if not self.fits(c)]
        ):
            useful = (uses for uses in self._uses(program) if uses[0].clause in large)
            ranked = sorted(useful, key=lambda uses: (_saving(uses), len(uses)), reverse=True)
            folds = (self._with_name_for(uses, program) for uses in ranked)
            smaller = next((fold for fold in folds if self.fits(fold.invented[-1])), None)
            if not smaller:
                break
            program = smaller
        return program

    def fits(self, clause: Clause) -> bool:
        sizes = len(clause.body), len(variables(clause.head, *clause.body))
        limits = self.limits.max_body, self.limits.max_vars
        return all(most is None or size <= most for size, most in zip(sizes, limits, strict=True))

    def _uses(self, program: Definitions) -> list[list[_Use]]:
        """For each conjunction, places where it stands that do not overlap."""
        found: dict[object, list[_Use]] = defaultdict(list)
        for number, clause in enumerate(program.clauses):
            for places, args in self._parts(clause):
                uses = found[len(args), variant_key(*args, *(clause.body[n] for n in places))]
                if all(use.clause != number or set(use.places).isdisjoint(places) for use in uses):
                    uses.append(_Use(number, places, args))
        return list(found.values())

    def _with_name_for(self, uses: list[_Use], program: Definitions) -> Definitions:
        name = next(self._names(program.invented))
        bodies: list[list[Term | None]] = [list(clause.body) for clause in program.clauses]
        for number, places, args in uses:
            goals = program.clauses[number].body
            definition = Clause(compound(name, *args), tuple(goals[n] for n in places))
            for n in places:
                bodies[number][n] = definition.head if n == places[0] else None
        clauses = (
            Clause(clause.head, tuple(goal for goal in body if goal is not None))
            for clause, body in zip(program.clauses, bodies, strict=True)
        )
        return Definitions(tuple(clauses), (*program.invented, definition))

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


def _saving(uses: list[_Use]) -> int:
    size = len(uses[0].places)
    return len(uses) * (size - 1) - (size + 1)
