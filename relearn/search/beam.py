"""Grows one rule by beam search, from the general to the specific."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Longs, Mask
from relearn.search.criteria import RULE_WEIGHT, Criterion, information_gain
from relearn.search.space import Candidates, NodeType, RuleType, Space

_MAX_REFUSALS = 60  # candidates to try, for one purpose at one level, before giving up
_TENTATIVE_TRIALS = 4


class Finished(NamedTuple, Generic[RuleType]):
    price: float
    rule: RuleType


class _Open(NamedTuple, Generic[NodeType]):
    node: NodeType
    precision: float  # with each debt counted as a negative
    idle: bool  # whether its last condition gained nothing


class RuleSearch(Generic[NodeType, RuleType]):
    """The search for the rule to follow `theory`, which already covers `covered`.

    The beam follows information gain. Every rule met on the way is a possible result, and the
    cheapest so far bounds the rest: refining a node adds bits and cannot add positives.
    """

    def __init__(
        self,
        space: Space[NodeType, RuleType],
        criterion: Criterion,
        statistics: Floats,
        theory: Sequence[RuleType],
        covered: Mask,
        width: int,
    ) -> None:
        self.space = space
        self.criterion = criterion
        self.theory = theory
        self.width = width
        self.flawless = not statistics[1, covered].any()
        self.statistics = statistics * ~covered
        self.finished: list[Finished[RuleType]] = []  # each cheaper than the one before
        self.root = space.root(np.flatnonzero(self.statistics.any(axis=0)).astype(np.int32), theory)
        self.prior = self._open(self.root, False).precision

    @property
    def bound(self) -> float:
        return self.finished[-1].price if self.finished else np.inf

    def run(self) -> None:
        self._finish(self.root)
        beam = [self._open(self.root, False)]
        while beam:
            candidates = self.space.score([b.node for b in beam], self.statistics, self._promise)
            made: dict[int, NodeType | None] = {}
            self._finish_cheapest(candidates, made)
            beam = self._next_beam(beam, candidates, made)

    def _sums(self, node: NodeType) -> tuple[float, float]:
        positives, negatives = self.statistics[:, node.examples].sum(axis=1).tolist()
        return positives, negatives

    def _open(self, node: NodeType, idle: bool) -> _Open[NodeType]:
        positives, negatives = self._sums(node)
        return _Open(node, positives / max(positives + negatives + node.debts, 1e-300), idle)

    def _could_win(self, candidates: Candidates) -> Mask:
        """Whether one more condition could make a rule cheaper than the best so far."""
        positives = candidates.sums[0]
        least = candidates.bits + self.criterion.condition_bits / 2
        cheap = RULE_WEIGHT * least < np.minimum(self.bound, 1e100) * positives
        return cheap & (positives > 0) & self.criterion.is_affordable(least, positives)

    def _gains(self, candidates: Candidates) -> Floats:
        positives, negatives = candidates.sums
        gains = information_gain(positives, negatives + candidates.debts, self.prior)
        return gains - RULE_WEIGHT * candidates.bits

    def _promise(self, candidates: Candidates) -> Floats:
        """The gain if a further condition shut out half of the negatives and no positive."""
        positives, negatives = candidates.sums
        hoped = positives * (1 - np.log2(self.prior)) + self._gains(candidates)
        useful = self._could_win(candidates) & (negatives + candidates.debts > 0)
        return np.where(useful, np.maximum(hoped, 1e-9), 0.0)

    def _nodes(
        self, candidates: Candidates, order: Longs, made: dict[int, NodeType | None]
    ) -> Iterator[tuple[int, NodeType]]:
        for number in order[:_MAX_REFUSALS].tolist():
            if number not in made:
                made[number] = self.space.refine(candidates, number)
            if (node := made[number]) is not None:
                yield number, node

    def _finish_cheapest(self, candidates: Candidates, made: dict[int, NodeType | None]) -> None:
        positives, negatives = candidates.sums
        prices = self.criterion.price(candidates.bits, positives, negatives, self.flawless)
        ready = self.criterion.accepts(positives, negatives) & (candidates.debts == 0)
        ready &= self.criterion.is_affordable(candidates.bits, positives)
        order = _ranked(prices, ready & ~candidates.tentative & (prices < self.bound))
        for number, node in self._nodes(candidates, order, made):
            if prices[number] >= self.bound:
                break
            self._finish(node)
        # A recursive rule may cover far more than it seemed to, so the bound cannot rule it out.
        order = _ranked(prices, ready & candidates.tentative)
        for trial, (_, node) in enumerate(self._nodes(candidates, order, made), 1):
            self._finish(node)
            if trial == _TENTATIVE_TRIALS:
                break

    def _finish(self, node: NodeType) -> None:
        rule = self.space.rule(node)
        if rule is None:
            return
        positives, negatives = self._sums(node)
        if node.tentative:
            covers = self.space.covers([*self.theory, rule])
            if covers is None:
                return
            positives, negatives = (self.statistics @ covers.any(axis=0)).tolist()
        price = self.criterion.price(rule.bits, positives, negatives, self.flawless)
        if self.criterion.accepts(positives, negatives) and price < self.bound:
            self.finished.append(Finished(price, rule))

    def _next_beam(
        self, beam: list[_Open[NodeType]], candidates: Candidates, made: dict[int, NodeType | None]
    ) -> list[_Open[NodeType]]:
        positives, negatives = candidates.sums
        wrong = negatives + candidates.debts
        before = np.array([entry.precision for entry in beam])[candidates.parents]
        better = positives > (before + 1e-9) * (positives + wrong)
        useful = self._could_win(candidates) & (wrong > 0)
        losses = -self._gains(candidates)
        chosen: list[_Open[NodeType]] = []

        def take(allowed: Mask, places: int, idle: bool = False) -> None:
            # Two orders of the same conditions score alike; keeping one leaves room for variety.
            order = _ranked(losses, useful & allowed)
            scores = zip(positives[order].tolist(), wrong[order].tolist(), strict=True)
            first_of = dict(zip(reversed(list(scores)), order[::-1].tolist(), strict=True))
            is_first = np.isin(order, list(first_of.values()))
            order = np.concatenate([order[is_first], order[~is_first]])
            for taken, (_, node) in enumerate(self._nodes(candidates, order, made), 1):
                chosen.append(self._open(node, idle))
                if taken == places:
                    break

        take(better & ~candidates.tentative, self.width)
        if not chosen and not self.finished:
            # On a plateau, add a variable anyway: the gain may lie beyond the lookahead.
            rested = ~np.array([entry.idle for entry in beam])[candidates.parents]
            take(candidates.opens & rested & ~candidates.tentative, self.width, idle=True)
        take(better & candidates.tentative, 1)
        return chosen


def _ranked(keys: Floats, allowed: Mask, most: int = 256) -> Longs:
    """The allowed candidates with the least keys; among equals, the first generated."""
    numbers = np.flatnonzero(allowed)
    if len(numbers) > most:
        numbers = numbers[keys[numbers] <= np.partition(keys[numbers], most)[most]]
    return numbers[np.argsort(keys[numbers], kind="stable")][:most]
