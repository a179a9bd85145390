"""Searches among single conjunctions: for the best one, or for all that fit."""

from collections.abc import Callable, Iterator
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.data.table import by_column
from relearn.engine.jit import Floats, Mask
from relearn.models.conditions import Condition, merged
from relearn.search.criteria import information_gain

Criterion = Callable[[Floats, Floats, float], Floats]  # of positives, negatives and the prior
CRITERIA: dict[str, Criterion] = {
    "difference": lambda p, n, _: p - n,
    "precision": lambda p, n, _: (p + 1) / (p + n + 2),
    "gain": information_gain,
    "coverage": lambda p, n, prior: p * (1 - prior) - n * prior,
}
_CUTS, _CELLS, _SEEDS, _BEAM = 32, 1 << 25, 40, 4
_CELLS_AT_ONCE = 1 << 17


def _sides(cells: Floats, is_inside: Mask) -> list[float]:
    if not len(own := cells[is_inside & np.isfinite(cells)]):
        return []
    below = np.sort(cells[np.isfinite(cells) & (cells < own.min())])[-1:].tolist()
    return below + [float(own.max())] * bool((cells > own.max()).any())


class Propositions(NamedTuple):
    """Conditions, with the rows that have any weight; or as many of those as memory allows."""

    conditions: list[Condition]
    holds: Mask  # (conditions, rows)
    rows: np.ndarray

    @classmethod
    def of(cls, data: Dataset, around: int | None = None) -> "Propositions":
        """`around` is a class, on both sides of whose values each number is cut too."""
        grid, conditions = data.binned(_CUTS).grid, list[Condition]()
        for n, column in enumerate(data.table.columns):
            conditions += [
                Condition(n, levels=frozenset([level])) for level in range(len(column.levels))
            ]
            cuts = grid.edges[n][np.isfinite(grid.edges[n])].tolist() * (not column.levels)
            if cuts and around is not None:
                cuts = sorted({*cuts, *_sides(data.table.field(n).cells, data.y == around)})
            for cut in cuts:
                conditions += [
                    Condition(n, above=cut),
                    Condition(n, up_to=cut, gaps=column.kind in ("truth", "count")),
                ]
        rows = np.flatnonzero(data.weights)
        rows = rows[:: 1 + len(rows) * len(conditions) // _CELLS]
        cells = lru_cache(1)(by_column(data.table.values[rows]))
        holds = np.empty((len(conditions), len(rows)), np.bool_)
        for own, condition in zip(holds, conditions, strict=True):
            own[:] = condition.holds(cells(condition.column))
        return cls(conditions, holds, rows)

    def body(self, numbers: Iterator[int] | list[int]) -> tuple[Condition, ...]:
        return merged(self.conditions[n] for n in numbers)


class ConjunctionSearch:
    def __init__(
        self,
        propositions: Propositions,
        is_positive: Mask,
        weights: Floats,
        criterion: str,
        watch: Watch,
    ) -> None:
        self.holds, self.watch, self.is_positive = propositions.holds, watch, is_positive
        self.sides = np.column_stack([weights * is_positive, weights * ~is_positive]).astype(
            np.float32
        )
        self.prior = float(np.average(is_positive, weights=weights))
        self.criterion = CRITERIA[criterion]

    def scores(self, covers: Mask) -> Floats:
        """Of (conjunctions, rows). One with no positive is the worst."""
        step = 1 + _CELLS_AT_ONCE // (covers.shape[1] or 1)  # since a product makes floats of them
        parts = [covers[n : n + step] @ self.sides for n in range(0, len(covers) or 1, step)]
        positives, negatives = np.vstack(parts).T.astype(float)
        return np.where(positives > 0, self.criterion(positives, negatives, self.prior), -np.inf)

    def covers(self, body: list[int]) -> Mask:
        return np.asarray(self.holds[body].all(axis=0))

    def score(self, body: list[int]) -> float:
        return float(self.scores(self.covers(body)[None])[0])

    def specialised(self, most: int) -> list[int]:
        """From `true`, by a beam of the best longer ones."""
        best, beam = list[int](), [list[int]()]
        with self.watch.stoppable():
            while beam and len(beam[0]) < most:
                self.watch.check()
                found: dict[bytes, tuple[float, list[int]]] = {}
                for body in beam:
                    scores = self.scores(longer := self.holds & (own := self.covers(body)))
                    scores[(longer == own).all(axis=1)] = -np.inf
                    for n in np.argsort(-scores, kind="stable")[:_BEAM].tolist():
                        found.setdefault(longer[n].tobytes(), (scores[n], [*body, n]))
                ranked = sorted(
                    (each for each in found.values() if each[0] > -np.inf),
                    key=lambda each: -each[0],
                )
                best = ranked[0][1] if ranked and ranked[0][0] > self.score(best) else best
                beam = [body for _, body in ranked[:_BEAM] if len(body) < len(best) + 2]
        return best

    def generalised(self, random: np.random.Generator) -> list[int]:
        """From all that holds of one positive, by keeping only what also holds of another."""
        positives, best = np.flatnonzero(self.is_positive), (-np.inf, list[int]())
        with self.watch.stoppable():
            for seed in random.permutation(positives)[:_BEAM].tolist():
                kept = np.flatnonzero(self.holds[:, seed])
                while len(left := positives[~self.covers(kept.tolist())[positives]]) or not best[1]:
                    best = max(best, (self.score(kept.tolist()), kept.tolist()))
                    self.watch.check()
                    if not len(left):
                        break
                    options = [kept[self.holds[kept, n]] for n in random.permutation(left)[:_SEEDS]]
                    scores = self.scores(np.array([self.covers(o.tolist()) for o in options]))
                    kept = options[int(scores.argmax())]
                best = max(best, (self.score(kept.tolist()), kept.tolist()))
        return best[1]

    def shortened(self, body: list[int], most: int, prunes: bool) -> list[int]:
        """Drops the condition that is least missed, while that is too many or it does not pay.

        To pay, it has to beat chance, given how many there were to choose from.
        """
        while body:
            failures = (~self.holds[body]).sum(axis=0)
            without = (failures == 0) | ((failures == 1) & ~self.holds[body])
            n = int(self.scores(without).argmax())
            positives, negatives = (without[n] & (failures > 0)) @ self.sides
            is_idle = self.scores(without[n][None])[0] >= self.score(body)
            is_luck = (
                prunes and self._surprise(positives, negatives, body) < np.log(len(self.holds)) / 2
            )
            if len(body) <= most and not (is_idle or is_luck):
                break
            body = body[:n] + body[n + 1 :]
        return body

    def _surprise(self, positives: float, negatives: float, body: list[int]) -> float:
        """In nats, that the rows which a condition shuts out are so unlike those it lets in."""
        table = np.array([[positives, negatives], self.covers(body) @ self.sides], float) + 1e-9
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        return float((table * np.log(table / expected)).sum())


class CandidateElimination:
    """A conjunction is the set of all the conditions that it implies, as the bits of an integer.

    `specific` is None until the first positive. Negatives before that wait for it.
    """

    def __init__(self, propositions: Propositions, most: int) -> None:
        self.most, self.was_cut, conditions = most, False, propositions.conditions
        self.specific: int | None = None
        self.general, self._waiting = [0], list[int]()
        of_column: dict[int, list[int]] = {}
        for n, condition in enumerate(conditions):
            of_column.setdefault(condition.column, []).append(n)
        self._implied = [
            reduce(
                or_,
                (1 << k for k in of_column[own.column] if own.both(conditions[k]) == own),
                1 << n,
            )
            for n, own in enumerate(conditions)
        ]

    def take(self, example: int, is_positive: bool) -> bool:
        """`example` has the conditions that hold of it. False, with nothing changed, if no
        conjunction would be left."""
        if is_positive:
            specific = example if self.specific is None else self.specific & example
            general = [each for each in self.general if not each & ~specific]
            if not general or any(not specific & ~negative for negative in self._waiting):
                return False
            self.specific, self.general = specific, general
            waiting, self._waiting = self._waiting, []
            return all([self.take(negative, False) for negative in waiting])  # noqa: C419
        if self.specific is None:
            self._waiting.append(example)
            return True
        if not (ways := [self._implied[n] for n in bits(self.specific & ~example)]):
            return False
        ways = _least(ways)
        kept = [each for each in self.general if each & ~example]
        new = {each | way for each in self.general if not each & ~example for way in ways}
        self.general = _least([*kept, *sorted(new)], self.most + 1) if new else kept
        self.was_cut |= len(self.general) > self.most
        del self.general[self.most :]
        return True


def bits(number: int) -> Iterator[int]:
    return (n for n, digit in enumerate(reversed(bin(number))) if digit == "1")


def _least(sets: list[int], most: int | None = None) -> list[int]:
    """Those that hold no other, the smallest first."""
    found: list[int] = []
    for each in sorted(sets, key=int.bit_count):
        if len(found) != most and all(other & ~each for other in found):
            found.append(each)
    return found
