"""Clauses as equations, for people to read: `len(A) = succ(len(tail(A)))`.

Each predicate is read as giving its last argument from the others.
"""

from collections import Counter
from collections.abc import Iterator

from relearn.errors import RelearnError
from relearn.logic.clauses import NEGATIONS, Clause
from relearn.logic.terms import (
    Term,
    Var,
    arguments,
    compound,
    is_callable,
    occurrences,
    predicate_of,
    substitute,
    variables,
)
from relearn.logic.writer import clause_names, write
from relearn.models.clauses import ClauseModel

_SIDE = 699  # the greatest priority of a term beside `=`


def model_as_equations(model: object) -> str:
    if not isinstance(model, ClauseModel) or model.target.arity < 2:
        hint = "Equations are for clauses whose target has a value as its last argument."
        raise RelearnError("this model cannot be shown as equations", hint=hint)
    return "\n".join(map(as_equation, [*model.clauses, *model.invented])) or str(model)


def as_equation(clause: Clause) -> str:
    """A value that is used just once stands in its place. Others keep their variables."""
    head, body = clause.head, list(clause.body)
    while inlined := next(_inlined(head, body), None):
        head, *body = inlined
    names = clause_names(head, body)

    def text(goal: Term) -> str:
        sides = _sides(goal)
        if sides is None or (goal is not head and write(sides[1], names) == "_"):
            return write(goal, names, 999)
        return " = ".join(write(side, names, _SIDE) for side in sides)

    return text(head) + (f" if {', '.join(map(text, body))}" if body else "")


def _sides(goal: Term) -> tuple[Term, Term] | None:
    """A call and its value."""
    if not is_callable(goal) or len(args := arguments(goal)) < 2:
        return None
    name = predicate_of(goal).name
    if name == "is" and len(args) == 2:
        return args[1], args[0]
    is_operator = not any(map(str.isalnum, name))
    return None if is_operator else (compound(name, *args[:-1]), args[-1])


def _inlined(head: Term, body: list[Term]) -> Iterator[list[Term]]:
    """Never under a negation, where a call with no value would change the meaning."""
    negated = [goal for goal in body if is_callable(goal) and predicate_of(goal) in NEGATIONS]
    uses, barred = Counter(occurrences(head, *body)), variables(*arguments(head)[:-1], *negated)
    for n, goal in enumerate(body):
        call, value = _sides(goal) or (goal, goal)
        if type(value) is Var and uses[value] == 2 and value not in (*barred, *variables(call)):
            yield [substitute(term, {value: call}) for term in (head, *body[:n], *body[n + 1 :])]
