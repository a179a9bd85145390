"""Hidden Markov models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from relearn.data.sequences import Alphabet, Sequences
from relearn.engine.jit import Floats, Ids
from relearn.errors import count, printable
from relearn.models import sequence_kernels as kernels
from relearn.models.sequences import Diagram, Source, first_states
from relearn.models.size import Size

_SHOWN, _WORTH_DRAWING = 8, 0.005


@dataclass(frozen=True)
class Hidden(Source):
    names: tuple[str, ...]  # of the states
    first: Floats
    moves: Floats  # (from, to)
    emits: Floats  # (symbols + 1, states)

    def forward(self, sequences: Sequences) -> tuple[Floats, Floats]:
        """For each symbol: its probability after those before it, and then that of each state."""
        size = len(sequences.symbols)
        chances, beliefs = np.empty(size), np.empty((size, len(self.first)))
        kernels.forward(self.first, self.moves, self.emits, *sequences, beliefs, chances)
        return chances, beliefs

    def expectations(
        self, sequences: Sequences, weights: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """As `forward`, but given the whole sequence; and the counts of moves and emissions."""
        (chances, beliefs), room = self.forward(sequences), np.empty((2, len(self.first)))
        moved, emitted = np.zeros_like(self.moves), np.zeros_like(self.emits)
        kernels.backward(
            self.moves, self.emits, *sequences, weights, beliefs, chances, room, moved, emitted
        )
        return chances, beliefs, moved * self.moves, emitted

    def chances(self, sequences: Sequences) -> tuple[Floats, Floats]:
        return self.forward(sequences)[0], np.ones(sequences.size)

    def viterbi(self, sequences: Sequences) -> tuple[Ids, Floats]:
        """The state of each symbol on the likeliest paths, and each path's log-probability."""
        with np.errstate(divide="ignore"):
            first, moves, emits = map(np.log, (self.first, self.moves, self.emits))
        paths, logs = np.empty_like(sequences.symbols), np.empty(sequences.size)
        room = np.empty((sequences.lengths.max(initial=0), len(first)))
        kernels.viterbi(first, moves, emits, *sequences, room, paths, logs)
        return paths, logs

    def predictions(self, sequences: Sequences, alphabet: Alphabet) -> Sequence[list[str]]:
        names = np.array(self.names, object)[self.viterbi(sequences)[0]].tolist()
        return [names[start:end] for start, end in pairwise(sequences.starts.tolist())]

    def steps(self, sequence: Sequences, alphabet: Alphabet) -> Iterator[tuple[str, float]]:
        [path], steps = self.predictions(sequence, alphabet), super().steps(sequence, alphabet)
        return ((f"{a} in {printable(q)}", x) for (a, x), q in zip(steps, path, strict=True))

    @property
    def size(self) -> Size:
        return Size(len(self.first), self.first.size + self.moves.size + self.emits[:-1].size)

    def summary(self) -> str:
        return f"A hidden Markov model of {count(len(self.first), 'state')}"

    def _likeliest(self, chances: Floats, names: Sequence[str], most: int = _SHOWN) -> list[str]:
        order = [n for n in np.argsort(-chances, kind="stable").tolist() if chances[n] >= 5e-4]
        shown = [f"{printable(names[n])} {chances[n]:.3f}" for n in order[:most]]
        return shown + ["..."] * (len(order) > most)

    def text(self, alphabet: Alphabet) -> str:
        symbols = [*map(alphabet.name, range(len(self.emits)))]
        lines = [
            f"{printable(name)} emits {' | '.join(self._likeliest(self.emits[:, q], symbols))}\n"
            f"    then {' | '.join(self._likeliest(self.moves[q], self.names))}"
            for q, name in enumerate(self.names)
        ]
        beginning = f"It begins in {' | '.join(self._likeliest(self.first, self.names))}"
        return "\n".join([beginning, *first_states(lines, len(lines))])

    def diagram(self, alphabet: Alphabet) -> Diagram:
        symbols = [*map(alphabet.name, range(len(self.emits)))]
        ways = np.vstack([self.first, self.moves])
        states = [
            ([name, *self._likeliest(self.emits[:, q], symbols, _SHOWN // 2)], False)
            for q, name in enumerate(self.names)
        ]
        drawn = np.argwhere(ways >= _WORTH_DRAWING).tolist()
        return Diagram(states, [(p - 1, q, f"{ways[p, q]:.3f}") for p, q in drawn])
