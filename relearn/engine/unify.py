"""Unification, and the standard order of terms."""

from functools import cmp_to_key
from itertools import count

from relearn.logic.limits import MAX_TERM_SIZE
from relearn.logic.terms import (
    LONG_WALK,
    VERY_LONG_WALK,
    String,
    Struct,
    Term,
    TermTooLarge,
    Var,
    deref,
    refuse_cycles,
    refuse_oversized,
    same_atomic,
    walk_steps,
)

Trail = list[Var]


def unify(left: Term, right: Term, trail: Trail) -> bool:
    """Each variable that gets bound is appended to `trail`, also when the answer is no."""
    pairs: list[tuple[Term, Term]] = []
    size = 0
    while True:
        while type(left) is Var and left.ref is not None:
            left = left.ref
        while type(right) is Var and right.ref is not None:
            right = right.ref
        if left is right:
            pass
        elif type(left) is Var:
            left.ref = right
            trail.append(left)
        elif type(right) is Var:
            right.ref = left
            trail.append(right)
        elif type(left) is Struct and type(right) is Struct:
            if left.name != right.name or len(left.args) != len(right.args):
                return False
            if left.ground and right.ground and hash(left) != hash(right):
                return False  # hashes are kept, so two long lists are not walked again and again
            pairs += zip(reversed(left.args), reversed(right.args), strict=True)
            size += 1
            if size >= LONG_WALK and size in (LONG_WALK, VERY_LONG_WALK):
                refuse = refuse_cycles if size == LONG_WALK else refuse_oversized
                refuse(left, right, *(term for pair in pairs for term in pair))
            if size > MAX_TERM_SIZE:
                raise TermTooLarge
        elif type(left) is not type(right) or not same_atomic(left, right):
            return False
        if not pairs:
            return True
        left, right = pairs.pop()


def undo(trail: Trail, length: int = 0) -> None:
    while len(trail) > length:
        trail.pop().ref = None


_RANKS = {Var: 0, float: 1, int: 1, String: 2, str: 3, Struct: 4}
_VARIABLE_RANKS = count()  # addresses would order variables differently in each run


def compare(left: Term, right: Term) -> int:
    """-1, 0 or 1: variables, then numbers, strings, atoms and compounds."""
    pairs = [(left, right)]
    for _ in walk_steps(left, right):
        if not pairs:
            break
        left, right = map(deref, pairs.pop())
        if left is right:
            continue
        x, y = _order(left), _order(right)
        if x != y:
            return -1 if x < y else 1
        if type(left) is Struct and type(right) is Struct:
            pairs += zip(reversed(left.args), reversed(right.args), strict=True)
    return 0


def _order(term: Term) -> tuple[object, ...]:
    rank = _RANKS[type(term)]
    if isinstance(term, Struct):
        return rank, len(term.args), term.name
    if isinstance(term, Var):
        if not hasattr(term, "rank"):
            term.rank = next(_VARIABLE_RANKS)
        return rank, term.rank
    if isinstance(term, String):
        return rank, term.text
    return rank, term, isinstance(term, int)


standard_order = cmp_to_key(compare)
