"""Why a goal holds, as a tree down to facts; and where each clause gives out if it does not.

The solver keeps no record of a proof, so one is rebuilt by asking it about one body at a time.
"""

from collections import defaultdict, deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from relearn.engine.database import Database
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.errors import RelearnError
from relearn.logic.clauses import Clause
from relearn.logic.terms import (
    Term,
    arguments,
    compound,
    conjunction,
    is_callable,
    is_ground,
    predicate_of,
    rename,
    resolve,
    variant_key,
)

_MOST_GOALS, _MOST_BODIES = 20_000, 200


@dataclass(eq=False)
class Derivation:
    """With no `clause`, the goal is a fact, a built-in, a negation or past the limit on size."""

    goal: Term
    clause: Clause | None = None
    parts: list["Derivation"] = field(default_factory=list)


class Obstacle(NamedTuple):
    """The furthest that a clause gets: `held` are true, and then `failed` is not."""

    clause: Clause
    held: tuple[Term, ...]
    failed: Term | None  # None if the head does not match
    error: RelearnError | None = None


class Deriver:
    def __init__(self, database: Database) -> None:
        self.database, self.definitions = database, database.program.definitions

    def _solutions(self, goals: Sequence[Term], shown: Term) -> Generator[Term, None, None]:
        with closing(self.database.solver_for(*goals).solve(conjunction(goals))) as proofs:
            for _ in proofs:
                yield resolve(shown)

    def first_answer(self, goal: Term) -> Term | None:
        """Raises ProofError and OutOfSteps, as the solver does."""
        found = self._first([goal], goal)
        return found[0] if found else None

    def answer_by(self, clause: Clause, goal: Term) -> Term | None:
        """The same by one clause."""
        match, body = _applied(clause, goal)
        found = self._first([match, *body], arguments(match)[0])
        return found[0] if found else None

    def _first(self, goals: Sequence[Term], shown: Term, most: int = 1) -> list[Term]:
        with closing(self._solutions(goals, shown)) as solutions:
            return list(islice(solutions, most))

    def derivation(self, answer: Term) -> Derivation:
        """For a goal that is known to hold.

        Goals are expanded breadth first, and each is settled by the first of its bodies whose goals
        all are. So the tree is shallow, and never goes round a cycle in the data.
        """
        root = variant_key(answer)
        settled: dict[Term, Derivation] = {}
        waiting: dict[Term, list[tuple[Term, Clause, list[Term]]]] = defaultdict(list)
        queue, seen = deque([answer]), {root}

        def settle(found: Derivation) -> None:
            ready = [found]
            for each in ready:
                if settled.setdefault(key := variant_key(each.goal), each) is each:
                    for goal, clause, body in waiting.pop(key, ()):
                        if all(variant_key(part) in settled for part in body):
                            parts = [settled[variant_key(part)] for part in body]
                            ready.append(Derivation(goal, clause, parts))

        while queue and root not in settled:
            goal = queue.popleft()
            bodies = list(self._bodies(goal)) if len(seen) < _MOST_GOALS else []
            if not bodies:
                settle(Derivation(goal))
            for clause, body in bodies:
                keys = [variant_key(part) for part in body]
                if all(key in settled for key in keys):
                    settle(Derivation(goal, clause, [settled[key] for key in keys]))
                for key, part in zip(keys, body, strict=True):
                    waiting[key].append((goal, clause, body))
                    if key not in seen:
                        seen.add(key)
                        queue.append(part)
        return settled.get(root) or Derivation(answer)

    def _bodies(self, goal: Term) -> Iterator[tuple[Clause, list[Term]]]:
        """True instances of the bodies of a goal's rules. Only tabled ones need more than one."""
        definition = self.definitions.get(predicate_of(goal)) if is_callable(goal) else None
        if definition is None or not definition.rules:
            return
        if is_ground(goal):
            row = self.database.symbols.intern_all(arguments(goal))
            if (definition.facts == row[:, None]).all(axis=0).any():
                return
        predicate, dependencies = definition.predicate, self.database.dependencies
        tabled = {*self.database.program.tabled, *dependencies.worth_tabling(goal)}
        may_cycle = predicate in dependencies.reach(predicate) and not tabled.isdisjoint(
            dependencies.component(predicate)
        )
        for clause in definition.rules:
            match, body = _applied(clause, goal)
            try:
                found = self._first(
                    [match, *body], compound("", "", *body), _MOST_BODIES**may_cycle
                )
            except (ProofError, OutOfSteps):
                continue
            for instance in found:
                yield (
                    clause,
                    [part for part in arguments(instance)[1:] if part not in ("!", "true")],
                )
            if found and not may_cycle:
                return

    def obstacle(self, clause: Clause, goal: Term) -> Obstacle | None:
        """None if the clause proves the goal."""
        match, body = _applied(clause, goal)
        reached: tuple[Term, ...] | None = None
        for size in range(len(body) + 1):
            error = None
            try:
                found = self._first([match, *body[:size]], compound("", "", *body))
            except (ProofError, OutOfSteps) as raised:
                found, error = [], raised
            if not found:
                held, failed = (
                    ((), None) if reached is None else (reached[: size - 1], reached[size - 1])
                )
                return Obstacle(clause, held, failed, error)
            reached = arguments(found[0])[1:]
        return None


def _applied(clause: Clause, goal: Term) -> tuple[Term, list[Term]]:
    """A goal that matches the head of a fresh copy of the clause, and the body of that copy."""
    head, *body = arguments(rename(compound("", clause.head, *clause.body)))
    return compound("=", head, rename(goal)), body
