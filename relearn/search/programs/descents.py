"""Descents: the least that a recursive clause can have, which is a call and its way there.

Examples are ground, so a call's arguments can all be worked out from the head's: its inputs by
following literals forward, and its outputs by following them back. In `len(A,B) :- tail(A,C),
len(C,D), succ(D,B)`, the head `len([x,y],2)` leads to the call `len([y],1)`.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from relearn.data.modes import OUTPUT, Mode
from relearn.logic.clauses import Clause
from relearn.logic.terms import arguments, predicate_of
from relearn.search.programs import kernels
from relearn.search.programs.forms import Forms, Start
from relearn.search.programs.literal_forms import Form

FORWARD = -1
_MOST_CHAINS = 30_000  # of one length


class Move(NamedTuple):
    """A form on numbered variables. `sought` is the input that is worked back to, if any."""

    form: int
    args: tuple[int, ...]
    sought: int = FORWARD


class Chain(NamedTuple):
    """`late` variables have no value until the call returns. `names` say how each was made."""

    moves: tuple[Move, ...]
    types: tuple[str, ...]
    late: frozenset[int]
    names: tuple[object, ...]
    loose: tuple[frozenset[int], ...]  # the new variables of each move, until one of them is used


class Descent(NamedTuple):
    moves: tuple[Move, ...]
    types: tuple[str, ...]
    mode: Mode
    call: tuple[int, ...]


class Descents:
    def __init__(self, forms: Forms, start: Start, modes: Sequence[Mode], max_vars: int) -> None:
        self.forms, self.start, self.max_vars = forms, start, max_vars
        self.watch, self.is_whole = forms.database.watch, True
        prices = forms.language(position=1).prices
        self._usable = [
            (number, form)
            for number, form in enumerate(forms.forms)
            if form.kind == kernels.HOLDS
            and prices[number] < float("inf")
            and not self._only_renames(form)
        ]
        self._chains: dict[Mode, list[list[Chain]]] = {}
        for mode in modes:
            late = frozenset(n for n, role in enumerate(mode.roles) if role == OUTPUT)
            self._chains[mode] = [
                [Chain((), start.types, late, tuple(range(len(start.types))), ())]
            ]

    def _only_renames(self, form: Form) -> bool:
        """As `eq(X,X)` does."""
        definition = self.forms.database.program.definitions.get(predicate_of(form.call))
        parts = definition.parts if definition else []
        return (
            len(parts) == 1
            and isinstance(only := parts[0], Clause)
            and not only.body
            and len(set(arguments(only.head))) == 1 < len(arguments(only.head))
        )

    def of_length(self, length: int) -> Iterator[Descent]:
        seen = set()
        for mode, levels in self._chains.items():
            while len(levels) <= length:
                longer = (new for chain in levels[-1] for new in self._longer(chain))
                kept = {frozenset(chain.names): chain for chain in islice(longer, _MOST_CHAINS)}
                self.is_whole &= next(longer, None) is None
                levels.append(list(kept.values()))
            for chain in levels[length]:
                for call in self._calls(chain, mode):
                    key = frozenset(chain.names), *(chain.names[n] for n in call)
                    if key not in seen:
                        seen.add(key)
                        yield Descent(chain.moves, chain.types, mode, call)

    def _calls(self, chain: Chain, mode: Mode) -> Iterator[tuple[int, ...]]:
        inputs = [n for n, role in enumerate(mode.roles) if role != OUTPUT]
        if len(chain.loose) <= len(mode.roles):
            choices = (
                self._typed(chain, kind, n not in inputs) for n, kind in enumerate(mode.types)
            )
            for call in product(*choices):
                moves_on = any(call[n] != n for n in inputs)
                if (
                    moves_on
                    and len(set(call)) == len(call)
                    and all(new.intersection(call) for new in chain.loose)
                ):
                    yield call

    def _typed(self, chain: Chain, kind: str, late: bool) -> list[int]:
        return [
            n for n, own in enumerate(chain.types) if own == kind and (late or n not in chain.late)
        ]

    def _known_back(self, chain: Chain, form: Form, place: int) -> Iterator[int]:
        """Going back, the outputs of a literal are late variables and its other inputs are not."""
        for variable in self._typed(chain, form.types[place], True):
            if not form.outputs or (variable in chain.late) == (place in form.outputs):
                yield variable

    def _longer(self, chain: Chain) -> Iterator[Chain]:
        self.watch.work += 200 * len(self._usable)
        self.watch.check()
        used = [self.forms.once(move.form) for move in chain.moves]
        for number, form in self._usable:
            if self.forms.once(number) and self.forms.once(number) in used:
                continue
            choices: list[list[int | None]] = [
                [*self._typed(chain, kind, False)]
                if n in form.inputs
                else [None, *self._typed(chain, kind, True)]
                for n, kind in enumerate(form.types)
            ]
            for args in product(*choices) if form.outputs else ():
                if None in args:
                    yield from self._with(chain, number, args, FORWARD)
            for sought in form.inputs if chain.late else ():
                choices = [
                    [None] if n == sought else [*self._known_back(chain, form, n)]
                    for n in range(len(form.types))
                ]
                for args in product(*choices):
                    if not chain.late.isdisjoint(args):
                        yield from self._with(chain, number, args, sought)

    def _with(
        self, chain: Chain, number: int, args: Sequence[int | None], sought: int
    ) -> Iterator[Chain]:
        """None stands for a new variable."""
        form, old = self.forms.forms[number], [n for n in args if n is not None]
        made = form.key, *(None if n is None else chain.names[n] for n in args)
        places = [place for place, n in enumerate(args) if n is None]
        new = range(len(chain.types), len(chain.types) + len(places))
        if (
            len(set(old)) == len(old)
            and new.stop <= self.max_vars
            and (made, places[0]) not in chain.names
        ):
            self.watch.work += 1000
            numbers = iter(new)
            move = Move(number, tuple(next(numbers) if n is None else n for n in args), sought)
            yield Chain(
                (*chain.moves, move),
                (*chain.types, *(form.types[place] for place in places)),
                chain.late if sought == FORWARD else chain.late.union(new),
                (*chain.names, *((made, place) for place in places)),
                (*(group for group in chain.loose if group.isdisjoint(old)), frozenset(new)),
            )
