"""Stochastic automata in which a sequence has one path: Markov chains, and regular grammars."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from relearn.data.sequences import Alphabet, Sequences
from relearn.engine.jit import Floats, Ids, Longs
from relearn.errors import count
from relearn.models import sequence_kernels as kernels
from relearn.models.predictor import amount
from relearn.models.sequences import LINES_SHOWN, Diagram, Source, first_states
from relearn.models.size import Size

BEGINNING = -1  # in a context, in place of a symbol
_ARCS_SHOWN = 8


@dataclass(frozen=True)
class Chain(Source):
    """State q has the arcs `starts[q]:starts[q + 1]`. State 0 knows only how common each symbol is.

    As in Witten and Bell's smoothing, a state leaves to its `fallback` a count of `smoothing` for
    each arc that it has. In a Markov chain a state is a context: its `oldest` symbol, and then the
    context of its fallback. A grammar has none, and its sequences have ends.
    """

    letters: int  # the size of the alphabet
    first: int
    starts: Longs
    symbols: Ids
    targets: Ids
    counts: Floats
    fallback: Ids
    smoothing: float
    oldest: Ids | None = None

    @property
    def ends(self) -> bool:  # type: ignore[override]
        return self.oldest is None

    @property
    def _outcomes(self) -> int:
        return self.letters + 1 + self.ends

    @cached_property
    def _owners(self) -> Ids:
        return np.repeat(np.arange(len(self.fallback), dtype=np.int32), np.diff(self.starts))

    @cached_property
    def _totals(self) -> Floats:
        return np.bincount(self._owners, self.counts, len(self.fallback)).astype(float)

    @cached_property
    def _arcs(self) -> kernels.Arcs:
        whole = np.maximum(self._totals + self.smoothing * np.diff(self.starts), 1e-300)
        shares, rest = self.counts / whole[self._owners], 1 - self._totals / whole
        return kernels.Arcs(self.starts, self.symbols, self.targets, shares, rest, self.fallback)

    def _chances_at(self, states: Ids, symbols: Ids) -> Floats:
        found = np.empty(len(states))
        kernels.chances_at(self._arcs, states, symbols, self._outcomes, found)
        return found

    def _followed(self, sequences: Sequences) -> tuple[Floats, Ids]:
        each, reached = np.empty(len(sequences.symbols)), np.empty(sequences.size, np.int32)
        kernels.follow(self._arcs, self.first, self._outcomes, *sequences, each, reached)
        return each, reached

    def chances(self, sequences: Sequences) -> tuple[Floats, Floats]:
        each, reached = self._followed(sequences)
        end = np.full_like(reached, self.letters + 1)
        return each, self._chances_at(reached, end) if self.ends else np.ones(len(reached))

    def _ranked(self, state: int, symbols: Ids) -> list[tuple[int, float]]:
        """Positions among some symbols, with their probabilities, from the likeliest."""
        chances = self._chances_at(np.full(len(symbols), state, np.int32), symbols)
        return [(n, chances[n]) for n in np.argsort(-chances, kind="stable").tolist()]

    def predictions(self, sequences: Sequences, alphabet: Alphabet) -> Sequence[str]:
        """The likeliest next symbol."""
        states, places = np.unique(self._followed(sequences)[1], return_inverse=True)
        every = np.arange(self._outcomes, dtype=np.int32)
        names = [*alphabet.symbols, "(other)", "(end)"]
        best = [self._chances_at(np.full_like(every, q), every).argmax() for q in states]
        return [names[best[n]] for n in places.tolist()]

    def _ways(self, state: int) -> Iterator[tuple[int, int, float]]:
        """Each arc's symbol, target and probability."""
        own = slice(self.starts[state], self.starts[state + 1])
        for n, chance in self._ranked(state, self.symbols[own]):
            yield int(self.symbols[own][n]), int(self.targets[own][n]), chance

    @cached_property
    def _orders(self) -> list[int]:
        orders = [0]
        for fallback in self.fallback[1:].tolist():
            orders.append(orders[fallback] + 1)
        return orders

    @cached_property
    def _proper(self) -> list[int]:
        """The states that are more than something to fall back on."""
        if self.ends:
            return [*range(1, len(self.fallback))]
        found = np.flatnonzero((np.array(self._orders) == max(self._orders)) & (self._totals > 0))
        return found[np.argsort(-self._totals[found], kind="stable")].tolist()

    def _name(self, state: int, alphabet: Alphabet) -> str:
        if self.oldest is None:
            return f"S{state}"
        names = []
        while state:
            symbol, state = int(self.oldest[state]), self.fallback[state]
            names.append("(start)" if symbol == BEGINNING else alphabet.name(symbol))
        return " ".join(names[max(0, names.count("(start)") - 1) :]) or "(anything)"

    @property
    def size(self) -> Size:
        return Size(len(self._proper), int(np.diff(self.starts)[self._proper].sum()))

    def summary(self) -> str:
        states, arcs = self.size
        if self.ends:
            return f"A grammar of {count(states, 'state')} and {count(arcs, 'production')}"
        return f"A Markov chain of order {max(self._orders)}, with {count(states, 'context')}"

    def text(self, alphabet: Alphabet) -> str:
        lines = []
        for state in self._proper[:LINES_SHOWN]:
            ways = [
                f"{alphabet.name(a)}{f' S{q}' * (self.ends and a < self.letters)} {p:.3f}"
                for a, q, p in self._ways(state)
            ]
            listed = " | ".join(ways[:_ARCS_SHOWN] + ["..."] * (len(ways) > _ARCS_SHOWN))
            lines.append(
                f"{self._name(state, alphabet)} -> {listed}  % {amount(self._totals[state])}"
            )
        return "\n".join(first_states(lines, len(self._proper)))

    def diagram(self, alphabet: Alphabet) -> Diagram:
        places, states = {state: n for n, state in enumerate(self._proper)}, []
        edges = [(-1, places[self.first], "")] if self.first in places else []
        for state, place in places.items():
            lines = [self._name(state, alphabet)]
            for symbol, target, chance in self._ways(state):
                if symbol > self.letters:
                    lines.append(f"{chance:.3f}")
                elif target in places:
                    edges.append((place, places[target], f"{alphabet.name(symbol)} {chance:.3f}"))
            states.append((lines, len(lines) > 1))
        return Diagram(states, edges)
