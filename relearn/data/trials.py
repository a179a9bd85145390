"""Finds the modes of a predicate that rules define, by calling it on values from the task."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import combinations, islice, product

from relearn.data.modes import INPUT, OUTPUT, Mode
from relearn.data.types import ELEMENT, Position, Type, Typing, Values
from relearn.engine.database import Database
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.solver import Solver
from relearn.logic.terms import (
    NIL,
    Predicate,
    Term,
    TermTooLarge,
    Var,
    compound,
    is_ground,
    resolve,
    split_list,
)

_STEPS = 4000
_CALLS = 48  # for each pattern of inputs and choice of their types
_ANSWERS = 12
_MAX_TYPINGS = 64
_MAX_MODES = 4
_MAX_INPUTS = 4
_PATTERNS = 256  # which is all of them up to arity 9
_ROUNDS = 3


class Trials:
    def __init__(self, database: Database, typing: Typing) -> None:
        self.database = database
        self.typing = typing
        tabled = [p for p in database.program.definitions if database.dependencies.is_datalog(p)]
        recursive = [p for p in tabled if p in database.dependencies.reach(p)]
        self.solver = Solver(database.program, _STEPS, database.watch, recursive)
        self._never_true: dict[Predicate, list[Mode]] = {}
        elements = typing.values.get(Position(ELEMENT, 0))
        terms = map(database.symbols.term, elements.ids.tolist() if elements else ())
        self._lists_are_flat = elements is not None and not any(map(_is_list, terms))
        self.tried: set[object] = set()
        self.broken: dict[Predicate, ProofError] = {}  # those that call what cannot be called

    def modes(
        self, predicates: Sequence[tuple[Predicate, str | None, tuple[str, ...] | None]]
    ) -> list[Mode]:
        """Each predicate comes with its declared roles and types, where it has them.

        One predicate's outputs may be the only values that another accepts, hence the rounds.
        """
        found: dict[Predicate, list[Mode]] = {predicate: [] for predicate, _, _ in predicates}
        for _ in range(_ROUNDS):
            for predicate, roles, types in predicates:
                for pattern in [roles] if roles else islice(_patterns(predicate.arity), _PATTERNS):
                    self._try_pattern(predicate, pattern, types, found[predicate])
        for predicate, roles, types in predicates:
            if types and not found[predicate]:
                found[predicate] = [Mode.of(predicate.name, roles or INPUT * len(types), types)]
            elif roles and OUTPUT not in roles and not found[predicate]:
                # A test may hold only of values that other literals lead to, such as a goal state.
                found[predicate] = self._never_true.get(predicate, [])[:_MAX_MODES]
        self.broken = {p: error for p, error in self.broken.items() if not found[p]}
        return [mode for modes in found.values() for mode in modes]

    def _try_pattern(
        self, predicate: Predicate, roles: str, declared: tuple[str, ...] | None, found: list[Mode]
    ) -> None:
        inputs = [n for n, role in enumerate(roles) if role == INPUT]
        types = self.typing.types
        choices = [
            [types[name] for name in ([declared[n]] if declared else types) if name in types]
            for n in inputs
        ]
        alike = [(kind,) * len(inputs) for kind in types.values() if inputs and not declared]
        for typings in (alike, islice(product(*choices), _MAX_TYPINGS)):
            accepted = len(found)
            for typing in typings:
                given = {n: kind.name for n, kind in zip(inputs, typing, strict=True)}
                attempt = predicate, tuple(given.items())
                if len(found) >= _MAX_MODES or attempt in self.tried or _implied(given, found):
                    continue
                self.tried.add(attempt)
                if (outputs := self._call(predicate, roles, typing)) is not None:
                    for n, values in outputs.items():
                        given[n] = self._type_of(Position(predicate, n), values, declared, typing)
                    found.append(
                        Mode.of(predicate.name, roles, map(given.__getitem__, range(len(roles))))
                    )
            # A test such as inequality accepts any mixture of types, few of which mean much.
            if OUTPUT not in roles and (len(found) > accepted or found):
                return

    def _call(
        self, predicate: Predicate, roles: str, typing: Sequence[Type]
    ) -> dict[int, list[Term]] | None:
        """The values of each output; None if no call succeeds or any misbehaves."""
        draw = random.Random(0)
        samples = dict.fromkeys(
            tuple(int(draw.choice(kind.ids)) for kind in typing)
            for _ in range(_CALLS * max(1, len(typing)))
        )
        outputs: dict[int, list[Term]] = {n: [] for n, role in enumerate(roles) if role == OUTPUT}
        succeeded = False
        for sample in samples:
            values = map(self.database.symbols.term, sample)
            args = [next(values) if role == INPUT else Var() for role in roles]
            try:
                with closing(self.solver.solve(compound(predicate.name, *args))) as proofs:
                    for _ in islice(proofs, _ANSWERS if outputs else 1):
                        succeeded = True
                        for n, found in outputs.items():
                            found.append(resolve(args[n]))
                            if not is_ground(found[-1]) or self._is_misshapen(found[-1]):
                                return None
            except ProofError as error:
                if error.is_about_a_predicate:
                    self.broken[predicate] = error
                return None
            except (OutOfSteps, TermTooLarge):
                return None
        if not succeeded and not outputs:
            mode = Mode.of(predicate.name, roles, (kind.name for kind in typing))
            self._never_true.setdefault(predicate, []).append(mode)
        return outputs if succeeded else None

    def _is_misshapen(self, term: Term) -> bool:
        """A list has to end, and holds lists only if the examples' lists may."""
        items, end = split_list(term)
        return bool(items) and (end != NIL or (self._lists_are_flat and any(map(_is_list, items))))

    def _type_of(
        self,
        position: Position,
        terms: list[Term],
        declared: tuple[str, ...] | None,
        inputs: Sequence[Type],
    ) -> str:
        typing = self.typing
        values = Values.of(typing.symbols.intern_all(terms), typing.symbols)
        name = declared[position.number] if declared else None
        if name is None:
            own = set(values.ids.tolist())
            fits = {
                kind.name: len(own.intersection(kind.ids.tolist())) / len(own)
                + 0.4 * any(kind is given for given in inputs)
                + (kind.kind == "list")
                for kind in typing.types.values()
                if kind.kind == values.kind
            }
            name = max(fits, key=fits.__getitem__, default=None)
            if name is None or fits[name] < 0.3:
                name = typing.unused_name(position.predicate.name)
        if name not in typing.types:
            typing.values[position] = values
            added = typing.add(name, [position])
            added.categorical = values.repeat and values.kind in ("term", "integer")
            added.ordered = added.measured = values.kind in ("integer", "real")
        return name


def _is_list(term: Term) -> bool:
    return split_list(term)[1] == NIL


def _patterns(arity: int) -> Iterator[str]:
    """Roles for each argument, the fewest inputs first."""
    for size in range(min(arity, 1), min(arity, _MAX_INPUTS) + 1):
        for inputs in combinations(range(arity), size):
            yield "".join(INPUT if n in inputs else OUTPUT for n in range(arity))


def _implied(inputs: dict[int, str], found: list[Mode]) -> bool:
    """Whether a mode that needs fewer inputs is known, whose outputs the search can bind."""
    return any(
        all(inputs.get(n) == a.type for n, a in enumerate(mode.arguments) if a.role == INPUT)
        for mode in found
    )
