"""Grows one rule by beam search, from the general to the specific."""

from typing import Generic, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Longs, Mask
from relearn.search.criteria import Count, information_gain, split_bits
from relearn.search.space import Candidates, NodeType, Promise, RuleType
from relearn.search.theories import Judge, Theory

_MAX_TRIES = 60  # candidates, for one purpose at one level, since a space may refuse some
_MAX_RUNS = 4  # candidates to run in full at one level, since their scores may be wrong
# A search's allowance of work, for each place in its beam. Past it, only the best node goes on.
_SEARCH_WORK, _THOROUGH_WORK, _MOST_ALLOWANCES = 5_000_000, 6, 4
_OVERHEAD = 16.0  # bits added in ranking rules, as the positives that one leaves will cost more
_SIMPLEST = 2
_RANKED = 128
_GOOD_SHARE = 0.3  # of the greatest gain that a node could have
_FEW_EXAMPLES = 64  # too few for a condition to prove its worth


class Demand(NamedTuple):
    """What a rule has to be: at most this price, and perhaps true of no negative."""

    price: float
    pure: bool
    thorough: bool = False
    recursive: bool = False  # whether only a recursive rule will do


class _Open(NamedTuple, Generic[NodeType]):
    node: NodeType
    positives: float
    negatives: float
    precision: float  # with each debt counted as a negative
    idle: bool  # whether its last condition gained nothing


class RuleSearch(Generic[NodeType, RuleType]):
    """The search for the rule to follow those of a theory.

    The beam follows information gain. Every rule met on the way is a possible result, and the
    cheapest so far bounds the rest: refining a node adds bits and cannot add positives.
    """

    def __init__(
        self, judge: Judge[NodeType, RuleType], theory: Theory[RuleType], demand: Demand
    ) -> None:
        self.space, self.criterion, self.theory = judge.space, judge.criterion, theory.rules
        self.limit, self.pure, self.thorough, self.recursive = demand
        self.bound = 1e100  # the price, with overhead, of the best rule so far
        self.statistics = judge.statistics * ~theory.covered
        self.finished: list[RuleType] = []  # each cheaper than the one before
        self.simplest: list[RuleType] = []
        examples = np.flatnonzero(self.statistics.any(axis=0)).astype(np.int32)
        self.root = self.space.root(examples, self.theory, self.thorough)
        self.prior = self._open(self.root, False).precision

    def run(self, width: int) -> None:
        if not self.recursive and (bare := self.space.bare_rule()):
            self._finish(bare, *self.statistics.sum(axis=1).tolist())
        beam = [self._open(self.root, False)]
        allowance = width * _SEARCH_WORK * (_THOROUGH_WORK if self.thorough else 1)
        started, fruitless = self.space.work, 0
        while beam:
            bound, nodes = self.bound, [entry.node for entry in beam]
            candidates = self.space.score(nodes, self.statistics, self._promise(beam))
            self._finish_cheapest(candidates)
            if nodes[0] is self.root and not self.theory:
                self._note_simplest(candidates)
            # The more that a search has cost, the sooner it settles for the rule that it has.
            spent = (self.space.work - started) / allowance
            fruitless = fruitless + 1 if self.finished and self.bound == bound else 0
            if spent > _MOST_ALLOWANCES or spent * fruitless**2 > 1:
                break
            beam = self._next_beam(beam, candidates, width if spent < 1 else 1)

    def accepts(self, positives: Count, negatives: Count) -> Mask:
        return self.criterion.accepts(positives, negatives) & ((negatives == 0) | (not self.pure))

    def _open(self, node: NodeType, idle: bool) -> _Open[NodeType]:
        positives, negatives = self.statistics.take(node.examples, axis=1).sum(axis=1).tolist()
        precision = positives / max(positives + negatives + node.debts, 1e-300)
        return _Open(node, positives, negatives, precision, idle)

    def _is_worth_refining(self, candidates: Candidates) -> Mask:
        """Whether one more condition could make a rule cheaper than the best so far."""
        positives, negatives = candidates.sums
        least = candidates.bits + self.criterion.condition_bits / 2
        cheap = self.criterion.weight * least < self.limit * positives
        cheap &= self.criterion.weight * (least + _OVERHEAD) < self.bound * positives
        unfinished = (negatives + candidates.debts > 0) | candidates.estimated
        return unfinished & cheap

    def _gains(self, candidates: Candidates, chosen: Longs) -> Floats:
        positives, negatives = candidates.sums[:, chosen]
        gains = information_gain(positives, negatives + candidates.debts[chosen], self.prior)
        return gains - self.criterion.weight * candidates.bits[chosen]

    def _promise(self, beam: list[_Open[NodeType]]) -> Promise:
        """Look further from a node only until some refinement of it gains well, as FOIL does."""
        most = np.array([-entry.positives * np.log2(entry.precision) for entry in beam])
        precision = np.array([entry.precision for entry in beam])
        bits = np.array([entry.node.bits for entry in beam])
        satisfied = np.zeros(len(beam), np.bool_)

        def promising(candidates: Candidates) -> Longs:
            parents, (positives, negatives) = candidates.parents, candidates.sums
            if not (self.thorough or self.recursive):
                wrong, added = negatives + candidates.debts, candidates.bits - bits[parents]
                gains = information_gain(positives, wrong, precision[parents])
                enough = np.maximum(_GOOD_SHARE * most[parents], self.criterion.weight * added)
                satisfied[parents[(gains > enough) & ~candidates.tentative]] = True
            open_ended = candidates.opens & ~satisfied[parents]
            chosen = np.flatnonzero(open_ended & self._is_worth_refining(candidates))
            # Rank by the gain so far, and what a perfect further condition would add to it.
            perfect = positives[chosen] * (1 - np.log2(self.prior))
            order = _ranked(
                chosen,
                -perfect - self._gains(candidates, chosen),
                len(chosen) if self.recursive else _RANKED,
            )
            if self.recursive:  # a recursive call holds for few examples until its rule is whole
                order = order[np.argsort(~candidates.tentative[order], kind="stable")]
            return order

        return promising

    def _pays(self, beam: list[_Open[NodeType]], candidates: Candidates, chosen: Longs) -> Mask:
        """Whether each refinement says more about the labels than it costs."""
        before = [(b.positives, b.negatives, b.node.bits, b.node.debts) for b in beam]
        positives, negatives, bits, debts = np.array(before).T[:, candidates.parents[chosen]]
        earned = split_bits(positives, negatives, *candidates.sums[:, chosen])
        pays: Mask = 2 * earned > self.criterion.weight * (candidates.bits[chosen] - bits)
        return pays | (candidates.debts[chosen] < debts) | (positives + negatives < _FEW_EXAMPLES)

    def _finish_cheapest(self, candidates: Candidates) -> None:
        chosen = np.flatnonzero(self.accepts(*candidates.sums) & (candidates.debts == 0))
        positives, negatives = candidates.sums[:, chosen]
        bits = candidates.bits[chosen]
        prices = self.criterion.price(bits + _OVERHEAD, positives, negatives)
        cheap = self.criterion.price(bits, positives, negatives) < self.limit
        cheap &= prices < self.bound
        # A recursive rule may cover far more than it seems to, so the bound cannot rule it out.
        tentative = candidates.tentative[chosen]
        trials = [(~tentative & cheap & (not self.recursive), prices), (tentative, prices)]
        if self.recursive:
            trials.append((tentative & (negatives == 0), bits))
        for group, keys in trials:
            runs = 0
            for position in _ranked(np.flatnonzero(group), keys[group])[:_MAX_TRIES].tolist():
                beaten = prices[position] >= self.bound and not tentative[position]
                if beaten or runs == _MAX_RUNS * (3 if self.recursive else 1):
                    break
                number = chosen[position]
                rule = self.space.rule(candidates, number)
                if rule is None:
                    continue
                if tentative[position] or candidates.estimated[number]:
                    runs += 1
                    if (covers := self.space.covers([*self.theory, rule])) is not None:
                        self._finish(rule, *(self.statistics @ covers.any(axis=0)).tolist())
                else:
                    self._finish(rule, float(positives[position]), float(negatives[position]))

    def _note_simplest(self, candidates: Candidates) -> None:
        chosen = np.flatnonzero(self.accepts(*candidates.sums) & (candidates.debts == 0))
        brevity = candidates.bits[chosen] - np.log2(candidates.sums[0, chosen])
        rules = (self.space.rule(candidates, n) for n in _ranked(chosen, brevity, _SIMPLEST))
        self.simplest = [rule for rule in rules if rule]

    def _finish(self, rule: RuleType, positives: float, negatives: float) -> None:
        price = self.criterion.price(rule.bits + _OVERHEAD, positives, negatives)
        cheap = self.criterion.price(rule.bits, positives, negatives) < self.limit
        if self.accepts(positives, negatives) and cheap and price < self.bound:
            self.finished.append(rule)
            self.bound = price

    def _next_beam(
        self, beam: list[_Open[NodeType]], candidates: Candidates, width: int
    ) -> list[_Open[NodeType]]:
        positives, wrong = candidates.sums[0], candidates.sums[1] + candidates.debts
        before = np.array([entry.precision for entry in beam])[candidates.parents]
        better = positives > (before + 1e-9) * (positives + wrong)
        useful, plain = self._is_worth_refining(candidates), ~candidates.tentative
        kept: list[_Open[NodeType]] = []

        def take(allowed: Mask, places: int, idle: bool = False) -> None:
            chosen = np.flatnonzero(useful & allowed)
            order = _ranked(chosen, -self._gains(candidates, chosen))
            if self.finished and not self.thorough:
                order = order[self._pays(beam, candidates, order)]
            # Two orders of the same conditions score alike. Others that only happen to, go last.
            varied: dict[tuple[float, ...], int] = {}
            alike: dict[tuple[float, ...], int] = {}
            scores = np.array([positives[order], wrong[order], candidates.bits[order].round(6)])
            for number, (*counts, bits) in zip(order.tolist(), scores.T.tolist(), strict=True):
                varied.setdefault(tuple(counts), number)
                alike.setdefault((*counts, bits), number)
            full = len(kept) + places
            for number in list(dict.fromkeys([*varied.values(), *alike.values()]))[:_MAX_TRIES]:
                if len(kept) < full and (node := self.space.refine(candidates, number)):
                    entry = self._open(node, idle)
                    if 0 < entry.precision < 1 and (idle or entry.precision > before[number]):
                        kept.append(entry)

        take(better & plain, width)
        if not kept and not self.finished:
            # On a plateau, add a variable anyway: the gain may lie beyond the lookahead.
            rested = ~np.array([entry.idle for entry in beam])[candidates.parents]
            take(candidates.opens & rested & plain, width, idle=True)
        if not plain.all():
            take(better & ~plain, width if self.recursive else 1)
        return kept


def _ranked(numbers: Longs, keys: Floats, most: int = _RANKED) -> Longs:
    """The numbers with the least keys; among equals, the first generated."""
    if len(numbers) > most:
        close = keys <= np.partition(keys, most)[most]
        numbers, keys = numbers[close], keys[close]
    return numbers[np.argsort(keys, kind="stable")][:most]
