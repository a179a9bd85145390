"""A deterministic finite automaton whose states name classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from relearn.data.labels import Target
from relearn.data.sequences import Alphabet
from relearn.data.table import Column, Matrix
from relearn.engine.jit import Floats, Ids
from relearn.errors import count, printable
from relearn.models import sequence_kernels as kernels
from relearn.models.explanations import Reason
from relearn.models.predictor import OfTexts, Rule, class_shares
from relearn.models.sequences import Diagram, first_states, first_steps
from relearn.models.size import Size


@dataclass(frozen=True)
class Automaton(OfTexts):
    """It begins in state 0. The last state is the sink, which nothing leaves, and to which a symbol
    outside the alphabet leads."""

    alphabet: Alphabet
    moves: Ids  # (states, symbols + 1)
    labels: Ids
    counts: Floats  # (states, classes): the training sequences that end there
    predicate: str
    names_classes = True

    @property
    def sink(self) -> int:
        return len(self.moves) - 1

    def reached(self, values: Matrix) -> Ids:
        found = np.empty(len(values), np.int32)
        kernels.accept(self.moves, *self.alphabet.encode(values), found)
        return found

    def shares(self, exact: bool = True) -> Floats:
        return class_shares(self.counts, self.labels, 1e-6, exact)

    def labelled(self, labels: np.ndarray) -> "Automaton":
        return replace(self, labels=labels.astype(np.int32))

    def outputs(self, values: Matrix) -> Floats:
        return self.shares(exact=False)[self.reached(values)]

    def decide(self, values: Matrix) -> np.ndarray:
        return self.labels[self.reached(values)]

    def name(self, state: int) -> str:
        return "sink" if state == self.sink else f"q{state}"

    def arcs(self, state: int) -> Iterator[tuple[int, int]]:
        """Each symbol that does not lead to the sink, and where it does lead."""
        return ((a, q) for a, q in enumerate(self.moves[state].tolist()) if q != self.sink)

    def _conclusion(self, state: int, target: Target) -> str:
        label, weight = self.labels[state], self.counts[state].sum()
        if target.texts in (["0", "1"], ["false", "true"]) and target.positive_class:
            target = target._replace(classes=("reject", "accept"))
        return Rule((), label, weight, weight - self.counts[state, label]).conclusion(target)

    def _ways(self, state: int) -> dict[int, str]:
        ways: dict[int, list[str]] = {}
        for symbol, following in self.arcs(state):
            ways.setdefault(following, []).append(self.alphabet.name(symbol))
        return {following: " ".join(names) for following, names in ways.items()}

    def warnings(self, values: Matrix) -> list[str]:
        return self.alphabet.warnings(self.alphabet.encode(values))

    def reasons(self, text: str, label: int, target: Target) -> tuple[str, list[Reason]]:
        state, steps = 0, []
        numbers = self.alphabet.encode([text]).symbols.tolist()
        for symbol, number in zip(self.alphabet.split(text), numbers, strict=True):
            state = int(self.moves[state, number])
            note = "a symbol that training never saw" * (number == len(self.alphabet.symbols))
            steps.append(Reason(f"{printable(symbol)} -> {self.name(state)}", note=note))
            if state == self.sink:
                break
        ending = f"{self.name(state)}, which says {self._conclusion(state, target)}"
        return f"From {self.name(0)} it reaches {ending}:", first_steps(steps)

    @property
    def size(self) -> Size:
        return Size(self.sink, self.sink + int((self.moves != self.sink).sum()))

    def summary(self) -> str:
        states, parts = self.size
        return f"An acceptor of {count(states, 'state')} and {count(parts - states, 'arc')}"

    def text(self, columns: Sequence[Column], target: Target) -> str:
        lines = []
        for state in range(self.sink):
            ways = ", ".join(f"{names} -> q{q}" for q, names in self._ways(state).items())
            lines.append(f"q{state}: {self._conclusion(state, target)}" + f"; {ways}" * bool(ways))
        is_whole = self.sink and not (self.moves[:-1, :-1] == self.sink).any()
        other = "a new symbol" if is_whole else "anything else"
        return "\n".join(
            [*first_states(lines, self.sink), f"{other}: {self._conclusion(self.sink, target)}"]
        )

    def diagram(self, target: Target) -> Diagram:
        shown, is_two = range(max(1, self.sink)), target.outputs == 2
        states = [
            (
                [self.name(q), *[target.texts[self.labels[q]]] * (not is_two)],
                is_two and self.labels[q] == target.positive_class,
            )
            for q in shown
        ]
        edges = [(q, r, names) for q in shown for r, names in self._ways(q).items()]
        return Diagram(states, [(-1, 0, ""), *edges])
