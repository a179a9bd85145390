"""An acceptor as Horn clauses over lists, which can serve as background."""

import re

from relearn.data.labels import Target
from relearn.formats.export import atom, indicator, permission, with_atoms
from relearn.logic.clauses import Clause
from relearn.logic.terms import CONS, NIL, Predicate, Term, Var, compound
from relearn.models.acceptor import Automaton


def _constant(text: str) -> Term:
    return int(text) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) else atom(text)


def acceptor_as_prolog(model: Automaton, target: Target) -> str:
    """Of two classes it is true of the positive one. Otherwise a second argument is the class."""
    name, is_two = model.predicate, target.outputs == 2
    walk, arc, final = (f"{name}_{part}" for part in ("from", "arc", "final"))
    state, following, symbol, rest, whole = (Var() for _ in range(5))
    label: list[Term] = [] if is_two else [Var()]
    longer, step = compound(CONS, symbol, rest), compound(arc, state, symbol, following)
    clauses = [
        Clause(compound(name, whole, *label), (compound(walk, whole, model.name(0), *label),)),
        Clause(compound(walk, NIL, state, *label), (compound(final, state, *label),)),
        Clause(
            compound(walk, longer, state, *label), (step, compound(walk, rest, following, *label))
        ),
    ]
    # The sink needs clauses only if there is something to say of it.
    if speaks := not is_two or model.labels[model.sink] == target.positive_class:
        stuck = compound("\\+", compound(arc, state, symbol, Var()))
        head = compound(walk, compound(CONS, symbol, Var()), state, *label)
        clauses.append(Clause(head, (stuck, compound(final, "sink", *label))))
    finals = [
        compound(final, model.name(q), *[_constant(target.texts[own])] * len(label))
        for q, own in enumerate(model.labels[: model.sink + speaks].tolist())
        if not is_two or own == target.positive_class
    ]
    arcs = [
        compound(arc, model.name(q), _constant(model.alphabet.symbols[a]), model.name(r))
        for q in range(model.sink)
        for a, r in model.arcs(q)
    ]
    empty = [Predicate(final, 1)] * (not finals) + [Predicate(arc, 3)] * (not arcs)
    lines = [
        *permission(Predicate(name, 1 + len(label))),
        *(f":- dynamic {indicator(p)}." for p in empty),
    ]
    facts = map(Clause, [*finals, *arcs])
    return with_atoms("\n".join([*lines, *map(str, [*clauses, *facts])]))
