"""Clauses whose coverage is known, and the best choice among them."""

from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np

from relearn.control import Watch
from relearn.engine.jit import Floats, Longs
from relearn.search.programs import cover_kernels
from relearn.search.programs.enumeration import FORBIDDEN, Penalties, bit_counts, words

Item = TypeVar("Item")
STEPS_PER_WORK = 6  # of the cover kernels
_MOST_CHOSEN = 1000
_STEPS_PER_CALL = 50_000_000


class Pool(Generic[Item]):
    """`chosen` is the best combination known, of at most `most` clauses."""

    def __init__(
        self, positives: int, negatives: int, penalties: Penalties, most: int | None, watch: Watch
    ) -> None:
        self.positives, self.negatives, self.split = positives, negatives, words(positives)
        self.penalties, self.watch = penalties, watch
        self.most = _MOST_CHOSEN if most is None else most
        self.items: list[Item] = []
        self.prices = np.empty(0)
        self.covers = np.empty((0, self.split + words(negatives)), np.int64)
        self.chosen = np.empty(0, np.int64)

    def __len__(self) -> int:
        return len(self.items)

    def counts(self, covers: Longs) -> tuple[Longs, Longs]:
        """The positives and the negatives in each bitset."""
        bits = bit_counts(covers)
        return bits[..., : self.split].sum(axis=-1), bits[..., self.split :].sum(axis=-1)

    def gains(self, covers: Longs, prices: Floats) -> Floats:
        hits, wrong = self.counts(covers)
        return self.penalties.miss * hits - self.penalties.error * wrong - prices

    def add(self, items: Sequence[Item] | np.ndarray, prices: Floats, covers: Longs) -> None:
        """Only clauses that would pay for themselves if they stood alone."""
        useful = self.gains(covers, prices) > 1e-6
        if self.penalties.error >= FORBIDDEN:
            useful &= ~covers[:, self.split :].any(axis=1)
        self.items += [items[n] for n in np.flatnonzero(useful).tolist()]
        self.prices = np.append(self.prices, prices[useful])
        self.covers = np.vstack([self.covers, covers[useful]])

    def covered(self, chosen: Longs) -> Longs:
        return np.bitwise_or.reduce(self.covers[chosen], axis=0)

    def cost(self, chosen: Longs) -> float:
        gain = self.gains(self.covered(chosen), self.prices[chosen].sum())
        return float(self.penalties.miss * self.positives - gain)

    def combine(self, rounds: int) -> None:
        """By greedy choice and swaps."""
        best = np.empty(max(min(self.most, len(self)), 0), np.int64)
        scratch = np.empty((4, max(len(self), self.covers.shape[1])), np.int64)
        miss, error = map(float, self.penalties)
        at_once = max(1, _STEPS_PER_CALL // (1 + 2 * self.covers.size))
        for done in range(0, rounds + 1, at_once):
            size = len(self.chosen)
            best[:size] = self.chosen
            size, steps = cover_kernels.combine(
                self.covers, self.prices, self.split, miss, error,
                best, size, min(at_once, rounds - done), done, scratch,
            )  # fmt: skip
            self.chosen = np.sort(best[:size])
            self.watch.work += steps // STEPS_PER_WORK
            if self.watch.is_over:
                break

    def keep(self, kept: np.ndarray) -> None:
        """These clauses, and those that are chosen."""
        numbers = np.union1d(np.arange(len(self))[kept], self.chosen)
        self.items = [self.items[n] for n in numbers.tolist()]
        self.prices, self.covers = self.prices[numbers], self.covers[numbers]
        self.chosen = np.searchsorted(numbers, self.chosen)

    def drop_dominated(self) -> None:
        """Drop each clause that another could replace at no loss in any program."""
        order = np.argsort(-self.gains(self.covers, self.prices), kind="stable")
        kept, count, done = np.empty_like(order), 0, 0
        miss, error = map(float, self.penalties)
        while done < len(order):
            self.watch.check()
            batch = order[done : done + 1 + _STEPS_PER_CALL // (3 * count + 10_000)]
            count, steps = cover_kernels.add_undominated(
                self.covers, self.prices, self.split, miss, error, batch, kept, count
            )
            done += len(batch)
            self.watch.work += steps // STEPS_PER_WORK
        self.keep(kept[:count])

    def trim(self, size: int) -> None:
        """Keep the clauses that come nearest to improving the choice, as additions or swaps."""
        if len(self) <= size:
            return
        current = self.cost(self.chosen)
        merit = np.full(len(self), -np.inf)
        for n in range(len(self.chosen) + 1):
            rest = np.delete(self.chosen, n) if n < len(self.chosen) else self.chosen
            gains = self.gains(self.covers & ~self.covered(rest), self.prices)
            merit = np.maximum(merit, gains + current - self.cost(rest))
            self.watch.work += self.covers.size // 2
        self.keep(np.argsort(-merit, kind="stable")[:size])

    def discard(self, numbers: list[int]) -> None:
        self.chosen = np.setdiff1d(self.chosen, numbers)
        self.keep(np.setdiff1d(np.arange(len(self)), numbers))
