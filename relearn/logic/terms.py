"""Prolog terms.

An atom is a `str`, a number an `int` or `float`. No function here recurses on a term, so a list of
a million elements is as safe as a list of three.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from relearn.logic.limits import MAX_TERM_SIZE

NIL = "[]"
CONS = "[|]"

LONG_WALK = 500  # steps, after which a walk over a term makes sure that it has an end
VERY_LONG_WALK = 200_000  # and after which it makes sure that the end is within reach


class TermTooLarge(Exception):
    """A term is cyclic, or has more than MAX_TERM_SIZE parts."""


class Var:
    """A variable, equal only to itself. `ref` is its value while a proof has it bound."""

    __slots__ = ("name", "rank", "ref")
    rank: int  # its place in the standard order, unset until it is first compared

    def __init__(self, name: str = "_") -> None:
        self.name = name
        self.ref: Term | None = None

    def __repr__(self) -> str:
        return f"Var({self.name})"


@dataclass(frozen=True, slots=True)
class String:
    """Text in double quotes, which is not the atom of the same name."""

    text: str


class Struct:
    """A compound term. `ground` promises that no Var occurs inside, bound or not.

    Equality is structural and ignores bindings, so `resolve` a term before using it as a key.
    """

    __slots__ = ("_hash", "args", "ground", "name")

    def __init__(self, name: str, args: "tuple[Term, ...]", ground: bool = False) -> None:
        self.name = name
        self.args = args
        self.ground = ground
        self._hash = 0

    def __hash__(self) -> int:
        if not self._hash:
            is_flat = Struct not in map(type, self.args)
            for term in (self,) if is_flat else bottom_up(self, lambda part: part._hash != 0):
                term._hash = hash((term.name, term.args)) or 1
        return self._hash

    def __eq__(self, other: object) -> bool:
        pairs: list[tuple[object, object]] = [(self, other)]
        compounds = 0
        while pairs:
            left, right = pairs.pop()
            if left is right:
                continue
            if type(left) is Struct and type(right) is Struct:
                if left.name != right.name or len(left.args) != len(right.args):
                    return False
                if (compounds := compounds + 1) == VERY_LONG_WALK:
                    refuse_oversized(self)
                pairs += zip(left.args, right.args, strict=True)
            elif type(left) is not type(right) or not same_atomic(left, right):
                return False
        return True

    def __reduce__(self) -> tuple[object, ...]:
        """Without its hash, which is another in each process; and flat, if it is a list."""
        links, last = [], self
        while type(tail := last.args[-1]) is Struct:
            links.append((last.name, last.args[:-1], last.ground))
            last = tail
        return _linked, ([*links, (last.name, last.args[:-1], last.ground)], tail)

    def __repr__(self) -> str:
        from relearn.logic.writer import write

        return write(self)


Term: TypeAlias = str | int | float | String | Var | Struct


class Predicate(NamedTuple):
    name: str
    arity: int

    def __str__(self) -> str:
        from relearn.logic.writer import write

        return f"{write(self.name)}/{self.arity}"


def same_atomic(left: object, right: object) -> bool:
    """For two of one type. As terms, 0.0 and -0.0 differ and NaN is itself."""
    return repr(left) == repr(right) if type(left) is float else left == right


def compound(name: str, *args: Term) -> Term:
    """The term `name(args...)`, or the atom when there are no arguments."""
    if not args:
        return name
    for arg in args:
        if type(arg) is Var or (type(arg) is Struct and not arg.ground):
            return Struct(name, args)
    return Struct(name, args, True)


def deref(term: Term) -> Term:
    while type(term) is Var and term.ref is not None:
        term = term.ref
    return term


def refuse_cycles(*terms: Term) -> None:
    """Unification makes no occurs check, so `X = f(X)` makes a term without end."""
    finished: dict[int, bool] = {}
    pending = [(deref(term), False) for term in terms]
    while pending:
        term, leaving = pending.pop()
        if leaving:
            finished[id(term)] = True
        elif type(term) is Struct and not term.ground and not finished.get(id(term)):
            if id(term) in finished:
                raise TermTooLarge
            finished[id(term)] = False
            pending += [(term, True), *((deref(part), False) for part in term.args)]


def refuse_oversized(*terms: Term) -> None:
    """A term that shares its parts can be small in memory, yet too large ever to walk through."""
    refuse_cycles(*terms)
    sizes: dict[int, int] = {}
    for term in map(deref, terms):
        for part in bottom_up(term, lambda t: id(t) in sizes) if type(term) is Struct else ():
            sizes[id(part)] = 1 + sum(sizes.get(id(deref(inner)), 0) for inner in part.args)
            if sizes[id(part)] > MAX_TERM_SIZE:
                raise TermTooLarge


def walk_steps(*terms: Term) -> Iterator[int]:
    """As many steps as a walk over these terms may take."""
    yield from range(LONG_WALK)
    refuse_cycles(*terms)
    yield from range(VERY_LONG_WALK)
    refuse_oversized(*terms)
    yield from range(MAX_TERM_SIZE)
    raise TermTooLarge


def is_ground(term: Term) -> bool:
    """For a resolved term."""
    return term.ground if type(term) is Struct else type(term) is not Var


def is_deeper(term: Term, depth: int) -> bool:
    """Whether a variable lies inside more than so many compounds. For a resolved term."""
    level = [term]
    for _ in range(depth + 1):
        level = [part for outer in level for part in arguments(outer) if not is_ground(part)]
        if not level:
            return False
    return True


def is_callable(term: Term) -> bool:
    return isinstance(term, str | Struct)


def predicate_of(goal: Term) -> Predicate:
    if type(goal) is Struct:
        return Predicate(goal.name, len(goal.args))
    assert isinstance(goal, str), goal
    return Predicate(goal, 0)


def arguments(goal: Term) -> tuple[Term, ...]:
    return goal.args if type(goal) is Struct else ()


def match(term: Term, name: str, arity: int) -> tuple[Term, ...] | None:
    """The arguments of `term` if it has this functor."""
    term = deref(term)
    if type(term) is Struct and term.name == name and len(term.args) == arity:
        return term.args
    return None


def make_list(items: Iterable[Term], tail: Term = NIL) -> Term:
    for item in reversed(list(items)):
        tail = compound(CONS, item, tail)
    return tail


def split_list(term: Term) -> tuple[list[Term], Term]:
    """The elements of a list and what ends it: NIL for a proper list."""
    items = []
    for _ in walk_steps(term):
        if not (cell := match(term, CONS, 2)):
            break
        items.append(deref(cell[0]))
        term = cell[1]
    return items, deref(term)


def operands(term: Term, operator: str = ",") -> list[Term]:
    """`[a, b, c]` for `(a, b, c)`, however it is bracketed."""
    found, pending = [], [term]
    for _ in walk_steps(term):
        if not pending:
            break
        term = deref(pending.pop())
        if pair := match(term, operator, 2):
            pending += reversed(pair)
        else:
            found.append(term)
    return found


def conjunction(goals: Iterable[Term]) -> Term:
    *others, body = list(goals) or ["true"]
    for goal in reversed(others):
        body = compound(",", goal, body)
    return body


def occurrences(*terms: Term) -> Iterator[Var]:
    """Every occurrence of an unbound variable, from left to right."""
    pending = list(reversed(terms))
    for _ in walk_steps(*terms):
        if not pending:
            return
        term = deref(pending.pop())
        if type(term) is Var:
            yield term
        elif type(term) is Struct and not term.ground:
            pending += reversed(term.args)


def variables(*terms: Term) -> list[Var]:
    """The distinct unbound variables, in order of first occurrence."""
    return list(dict.fromkeys(occurrences(*terms)))


def _linked(links: list[tuple[str, tuple[Term, ...], bool]], term: Term) -> Term:
    for name, others, ground in reversed(links):
        term = Struct(name, (*others, term), ground)
    return term


def bottom_up(term: Struct, skip: Callable[[Struct], bool]) -> Iterator[Struct]:
    """Each compound inside `term` once, after its arguments, leaving out those to `skip`."""
    seen: set[int] = set()
    pending = [(term, False)]
    while pending:
        term, expanded = pending.pop()
        if expanded:
            yield term
        elif id(term) not in seen and not skip(term):
            seen.add(id(term))
            pending.append((term, True))
            pending += [(part, False) for part in map(deref, term.args) if type(part) is Struct]


def rebuild(term: Term, replace: Callable[[Var], Term] | None = None) -> Term:
    """A copy with bindings followed and each unbound variable passed through `replace`."""
    done: list[Term] = []
    rest: Iterator[Term] = iter((term,))
    name = ""
    above: list[tuple[str, list[Term], Iterator[Term]]] = []
    for _ in walk_steps(term):
        for part in rest:
            while type(part) is Var and part.ref is not None:
                part = part.ref
            if type(part) is Struct and not part.ground:
                above.append((name, done, rest))
                name, done, rest = part.name, [], iter(part.args)
                break
            done.append(replace(part) if replace and type(part) is Var else part)
        else:
            if not above:
                break
            built = compound(name, *done)
            name, done, rest = above.pop()
            done.append(built)
    return done[0]


def resolve(term: Term) -> Term:
    """The term as it stands, so that undoing bindings no longer changes it."""
    return rebuild(term)


def substitute(term: Term, values: Mapping[Var, Term]) -> Term:
    return rebuild(term, lambda variable: values.get(variable, variable))


def rename(term: Term) -> Term:
    """A copy with fresh variables."""
    fresh: dict[Var, Var] = {}
    return rebuild(term, lambda old: fresh.get(old) or fresh.setdefault(old, Var(old.name)))


def variant_key(*terms: Term) -> Term:
    """A ground term that is equal for two sets of arguments that differ only in variable names."""
    numbers: dict[Var, int] = {}
    return rebuild(Struct("", terms), lambda v: _numbered(numbers.setdefault(v, len(numbers))))


@lru_cache(maxsize=256)
def _numbered(number: int) -> Struct:
    return Struct("\0var", (number,), True)
