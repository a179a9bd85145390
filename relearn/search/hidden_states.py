"""Fits hidden Markov models: by counting where the states are known, or else by Baum and Welch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import inf, log
from operator import add
from typing import Any

import numpy as np

from relearn.control import Watch
from relearn.data.sequences import Sequences
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError
from relearn.models.hidden import Hidden

MOST_STATES, _WORK_AT_ONCE = 1000, 200_000_000
_TRIED_STATES, _PATIENCE = 12, 2
_SAMPLE, _STARTS, _FIRST_EPOCHS, _TOLERANCE = 20_000, 6, 20, 1e-6


def from_counts(
    names: tuple[str, ...], first: Floats, moved: Floats, emitted: Floats, smoothing: float
) -> Hidden:
    """Each state's emissions have a count of `smoothing` more, spread as the symbols are."""
    usual = emitted.sum(axis=1, keepdims=True) + 1
    prior = smoothing / len(first) + 1e-300
    first, moved = first + prior, moved + prior
    emitted = emitted + (smoothing + 1e-200) * usual / usual.sum()
    return Hidden(
        names,
        first / first.sum(),
        moved / moved.sum(axis=1, keepdims=True),
        emitted / emitted.sum(axis=0),
    )


def counted(
    sequences: Sequences,
    letters: int,
    weights: Floats,
    states: Ids,
    names: tuple[str, ...],
    smoothing: float,
) -> Hidden:
    """A state emits new symbols as often as it emits those that were seen only once."""
    size, amounts, symbols = len(names), sequences.each(weights), sequences.symbols
    if size > MOST_STATES:
        raise DataError(f"there are {size:,} states, and the most is {MOST_STATES:,}")
    begins = np.zeros(len(symbols), np.bool_)
    begins[sequences.starts[:-1][sequences.lengths > 0]] = True
    first, (moved, emitted) = np.zeros(size), (np.zeros((n, size)) for n in (size, letters + 1))
    np.add.at(first, states[begins], amounts[begins])
    np.add.at(moved, (states[:-1], states[1:]), (amounts * ~begins)[1:])
    np.add.at(emitted, (symbols, states), amounts)
    emitted[-1] = emitted[np.bincount(symbols, minlength=letters + 1) == 1].sum(axis=0) + 0.5
    emitted[-1] *= bool(smoothing)
    return from_counts(names, first, moved, emitted, smoothing)


@dataclass(frozen=True)
class BaumWelch:
    sequences: Sequences
    letters: int
    weights: Floats
    smoothing: float
    watch: Watch

    def learn(self, states: int | None, epochs: int, random: np.random.Generator) -> Hidden:
        """Starts and sizes are compared on a sample; sizes by Schwarz's criterion."""
        sample, best, least = self._sample(random), self._guess(states or 1, random), inf
        symbols = float(sample.weights @ sample.sequences.lengths)
        for size in [states] if states else range(1, _TRIED_STATES + 1):
            if (
                size > len(best.first) + _PATIENCE
                or self.watch.seconds_left(1) == 0
                or self.watch.is_interrupted
            ):
                break
            guesses = (self._guess(size, random) for _ in range(_STARTS if size > 1 else 1))
            starts = [sample.improved(guess, min(epochs, _FIRST_EPOCHS)) for guess in guesses]
            model, fit = sample.improved(max(starts, key=lambda each: each[1])[0], epochs)
            parameters = size * (size + self.letters - 1) - 1
            if (cost := parameters * log(symbols + 1) / 2 - fit) < least:
                best, least = model, cost
        return self._in_order(self.improved(best, epochs)[0])

    def _sample(self, random: np.random.Generator) -> "BaumWelch":
        if len(self.sequences.symbols) <= _SAMPLE:
            return self
        rows = random.permutation(self.sequences.size)
        rows = rows[: 1 + np.searchsorted(np.cumsum(self.sequences.lengths[rows]), _SAMPLE)]
        symbols, starts = self.sequences.take(rows)
        some = Sequences(symbols[:_SAMPLE], np.minimum(starts, _SAMPLE))
        return replace(self, sequences=some, weights=self.weights[rows])

    def _guess(self, size: int, random: np.random.Generator) -> Hidden:
        """Half of them begin with states that tend to last."""
        usual = np.bincount(self.sequences.symbols, minlength=self.letters + 1)[:, None]
        moved = random.exponential(size=(size, size)) + np.eye(size) * 4 * size * random.integers(2)
        names = tuple(f"s{n + 1}" for n in range(size))
        emitted = usual * random.exponential(size=(len(usual), size))
        return from_counts(names, np.ones(size), moved, emitted, 1e-3)

    def improved(self, model: Hidden, epochs: int) -> tuple[Hidden, float]:
        """With its log-likelihood before the last step."""
        fit, parts = -inf, [*self._parts(_WORK_AT_ONCE // max(100, model.moves.size))]
        with self.watch.stoppable():
            for _ in range(epochs):
                sums: Any = 0.0, np.zeros_like(model.first), 0 * model.moves, 0 * model.emits
                for part in parts:
                    sums = [*map(add, sums, self._expected(model, *part))]
                total, first, moved, emitted = sums
                model = from_counts(model.names, first, moved, emitted, self.smoothing)
                before, fit = fit, total
                if fit - before <= _TOLERANCE * abs(fit):
                    break
        return model, fit

    def _parts(self, size: int) -> Iterator[tuple[Sequences, Floats, Floats]]:
        """Runs of symbols, short enough for a stop to be noticed. A sequence may be cut in two.

        Each comes with the weights of its pieces, and those with which they begin a sequence.
        """
        symbols, starts = self.sequences
        for low in range(0, len(symbols), size):
            high = min(low + size, len(symbols))
            bounds = np.unique([low, *starts[slice(*np.searchsorted(starts, [low, high]))], high])
            rows = np.searchsorted(starts, bounds[:-1], "right") - 1
            weights = self.weights[rows]
            yield (
                Sequences(symbols[low:high], bounds - low),
                weights,
                weights * (starts[rows] == bounds[:-1]),
            )

    def _expected(
        self, model: Hidden, part: Sequences, weights: Floats, begins: Floats
    ) -> tuple[Any, ...]:
        self.watch.check()
        chances, beliefs, moved, emitted = model.expectations(part, weights)
        return (
            float(part.each(weights) @ np.log(chances)),
            begins @ beliefs[part.starts[:-1]],
            moved,
            emitted,
        )

    def _in_order(self, model: Hidden) -> Hidden:
        """The busiest state first."""
        busy = model.first @ np.linalg.matrix_power(
            (model.moves + np.eye(len(model.first))) / 2, 256
        )
        order = np.argsort(-busy, kind="stable")
        moves, emits = model.moves[np.ix_(order, order)], model.emits.take(order, axis=1)
        return Hidden(model.names, model.first[order], np.ascontiguousarray(moves), emits)
