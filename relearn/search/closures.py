"""Transitive closures, as whole theories to weigh against what covering finds.

Covering finds a recursive clause only after base cases that the examples show. When the examples
are a few distant pairs, none do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, compound, variant_key
from relearn.search.clause_space import ClauseSpace
from relearn.search.drafts import Condition, Draft
from relearn.search.literals import Literal
from relearn.search.runner import TRIAL

_LIMITS = TRIAL._replace(rows=300_000)


def is_transitive(clauses: Sequence[Clause]) -> bool:
    """Whether a program has that form: links of one literal, and `p(A,B) :- p(A,C), p(C,B)`."""
    if len(clauses) < 2 or any(len(clause.body) != 1 for clause in clauses[:-1]):
        return False
    name, (a, b, c) = clauses[-1].predicate.name, (Var() for _ in range(3))
    return clauses[-1].key == variant_key(
        *(compound(name, *pair) for pair in ((a, b), (a, c), (c, b)))
    )


def transitive_closures(space: ClauseSpace) -> Iterator[list[Draft]]:
    """Every relation that links the head's two arguments, forwards and then backwards."""
    head, literals, database = space.layout.head, space.layout.vocabulary.literals, space.database
    step = next((x for x in literals if x.recursive and x.mode.roles == "+-"), None)
    if step is None or len(head) != 2 or head[0].type != head[1].type or space.earlier:
        return
    start, middle, end = head[0].variable, Var(), head[1].variable
    # The form is given, so all that there is to state is which predicates take part.
    types = dict.fromkeys((start, middle, end), head[0].type)
    blank = replace(space.blank, head_bits=1.0, types=types)

    def draft(literal: Literal, bits: float, *pairs: tuple[Var, Var]) -> Draft:
        goals = (compound(literal.mode.predicate.name, *pair) for pair in pairs)
        conditions = (Condition((goal,), bits, 0, recursive=literal.recursive) for goal in goals)
        return blank.with_conditions(tuple(conditions))

    for roles, pair in (("+-", (start, end)), ("-+", (end, start))):
        theory = [
            draft(literal, literal.bits, pair)
            for literal in literals
            if literal.mode.is_flat
            and (literal.mode.roles, literal.mode.types) == (roles, step.mode.types)
            if not (literal.recursive or literal.negated)
            and database.relation(literal.mode.predicate)
        ]
        if theory:
            theory.append(draft(step, 0.0, (start, middle), (middle, end)))
            target, clauses = step.mode.predicate, (rule.clause for rule in theory)
            if database.redefined(target, clauses, _LIMITS).relation(target) is not None:
                yield theory
