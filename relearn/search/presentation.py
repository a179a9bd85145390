"""Puts the literals of a finished clause in the order that a person would write them."""

from relearn.data.modes import INPUT
from relearn.logic.clauses import Clause
from relearn.logic.terms import Term, Var, arguments, predicate_of, variables
from relearn.search.vocabulary import Vocabulary


def in_reading_order(clause: Clause, inputs: tuple[Var, ...], vocabulary: Vocabulary) -> Clause:
    """Follow variables on from the head's first, and test each as soon as it is bound.

    Only where every literal that binds a variable is a stored relation, which means the same in
    any order, and only in directions that the bias has.
    """
    ways: dict[object, list[list[int]]] = {}
    for literal in vocabulary.literals:
        mode = literal.mode
        plain = mode.is_flat and not (literal.negated or literal.recursive or literal.spread_bits)
        if plain and vocabulary.database.relation(mode.predicate) is not None:
            places = [n for n, role in enumerate(mode.roles) if role == INPUT]
            ways.setdefault(mode.predicate, []).append(places)

    bound, needs = list(variables(clause.head)), {}
    if not set(bound) <= set(inputs):
        return clause
    for goal in clause.body:
        new = [variable for variable in variables(goal) if variable not in bound]
        if new and predicate_of(goal) not in ways and not vocabulary.database.is_negation(goal):
            return clause
        needs[goal] = set(variables(goal)).difference(new)
        bound += [] if vocabulary.database.is_negation(goal) else new
    # A test that can raise an error stays behind the literals that shield it.
    shielded = [goal for goal in clause.body if predicate_of(goal) not in ways]

    def is_ready(goal: Term, waiting: list[Term]) -> bool:
        if goal in shielded:
            return goal == waiting[0]
        args = arguments(goal)
        return needs[goal] <= set(bound) or any(
            set(variables(*(args[n] for n in way))) <= set(bound)
            for way in ways[predicate_of(goal)]
        )

    def urgency(goal: Term) -> tuple[bool, int]:
        """Tests first; then along the newest variable of the body, or else the head's first."""
        known = [bound.index(variable) for variable in variables(goal) if variable in bound]
        newest = max(known, default=0)
        if len(known) == len(variables(goal)) or goal in shielded:
            return False, 0
        return True, -newest if newest >= head else min(known, default=head)

    bound, waiting, body = list(variables(clause.head)), list(clause.body), []
    head = len(bound)
    while waiting:
        body.append(min((goal for goal in waiting if is_ready(goal, waiting)), key=urgency))
        waiting.remove(body[-1])
        bound += [variable for variable in variables(body[-1]) if variable not in bound]
    return Clause(clause.head, tuple(body))
