"""Last touches that concern loose ends: variables that occur only once, in the body."""

from collections.abc import Iterator
from itertools import combinations, product

from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, predicate_of, substitute, variables
from relearn.search.programs.bench import Bench

_FEW_POSITIVES = range(3, 30)


def _loose(clause: Clause, number: int) -> list[Var]:
    others = variables(clause.head, *clause.body[:number], *clause.body[number + 1 :])
    return [variable for variable in variables(clause.body[number]) if variable not in others]


def tie_up(bench: Bench) -> None:
    """Of two clauses that cost and cover the same, take the one with fewer variables.

    If a loose variable equals another on every example covered, that is seldom by chance.
    """
    best, clauses = bench.best, list(bench.best.clauses)
    if any(map(bench.is_recursive, clauses)):
        return
    for n, covers in enumerate(best.covers):
        for tied in _tied(bench, clauses[n]):
            if (own := bench.covers(tied)) is not None and (own == covers).all():
                clauses[n] = tied
                break
    if (tighter := bench.run(clauses)) and tighter.price == best.price:
        bench.prefer(tighter)


def _tied(bench: Bench, clause: Clause) -> Iterator[Clause]:
    types = bench.types_in(clause)
    for n, goal in enumerate(clause.body):
        if bench.space.database.relation(predicate_of(goal)) is not None:
            for own, other in product(_loose(clause, n), variables(clause.head, *clause.body[:n])):
                if types.get(own, "") == types.get(other) and other not in variables(goal):
                    body = tuple(substitute(each, {own: other}) for each in clause.body)
                    yield Clause(clause.head, body)


def allow_one_exception(bench: Bench) -> None:
    """In a small graph, some "has a neighbour" sets nearly any one example apart.

    So a loose end goes if all that it does is keep one negative from a rule that says everything.
    """
    if not bench.fits or bench.criterion.open_world or len(bench.positives) not in _FEW_POSITIVES:
        return
    for clause in bench.best.clauses:
        for shorter in () if bench.is_recursive(clause) else _without_loose_end(clause):
            program = bench.run([shorter])
            if program and (program.missed, program.wrong) == (0, 1):
                bench.prefer(program)
                return


def _without_loose_end(clause: Clause) -> Iterator[Clause]:
    """Less one literal that has a loose variable, or also less the literal that leads to it."""
    places = range(len(clause.body))
    for gone in [*combinations(places, 2), *combinations(places, 1)]:
        body = tuple(goal for n, goal in enumerate(clause.body) if n not in gone)
        kept = variables(clause.head, *body)
        hanging = all(set(variables(clause.body[n])).difference(kept) for n in gone)
        links = len(body) > 1 and set(variables(*body)).issuperset(variables(clause.head))
        if hanging and links and _loose(clause, gone[-1]):
            yield Clause(clause.head, body)
