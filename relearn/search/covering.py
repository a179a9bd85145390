"""Covering with clauses: first for an exact fit, then allowing for noise, then for recursion."""

from collections.abc import Callable, Iterable, Sequence
from math import inf, log2
from typing import Generic

from relearn.search.beam import Demand, RuleSearch
from relearn.search.cover import cover
from relearn.search.criteria import label_bits, split_bits
from relearn.search.space import NodeType, RuleType
from relearn.search.theories import BENEFIT_OF_DOUBT, FEW_POSITIVES, Judge, Theory

_CLEAN_HUNT_WORK = 100_000_000  # after which the rules so far have to look promising
_CLEAN_SHARE = 0.6  # of the labels' own length: a description this short is promising
_CONVINCING_SHARE = 0.15
_SPARSE_WIDTH = 8
_BASE_CASES = 4
_MORE_ERRORS = 10  # a rival theory with still more is not worth shortening
_RECURSION_WORK = 60_000_000  # after which no further base case is tried
_LONGER = 1.5  # than a base case: a first rule so long may be several steps unrolled
_LONGEST_LONE_RULE = 40.0  # bits


class Covering(Generic[NodeType, RuleType]):
    """`theory` is whole after every step, so that a run that is stopped can still use it."""

    def __init__(
        self,
        judge: Judge[NodeType, RuleType],
        width: int,
        max_rules: int | None,
        report: Callable[[Sequence[RuleType]], None],
    ) -> None:
        self.judge = judge
        self.criterion = judge.criterion
        self.width = width
        self.max_rules = inf if max_rules is None else max_rules
        self.report = report
        self.theory = self.shortest = judge.empty()
        self._simplest: list[RuleType] = []  # of the rules that the first search met
        self.learned: list[RuleType] = []  # before any pruning
        self._search: RuleSearch[NodeType, RuleType] | None = None
        self._unexplained = label_bits(self.criterion.positives, self.criterion.negatives)
        self._started = judge.space.work

    def run(self, prune: bool) -> None:
        """First suppose the data clean. If that fails or costs too much, allow for noise."""
        judge = self.judge
        if not prune:
            self._cover(lambda: self._demand_any(pure=True))
            self._cover(lambda: self._demand_any(pure=False))
        else:
            self._cover(self._demand_if_clean)
            if not judge.errors(self.theory):
                self.theory = judge.pruned(self.theory, max_errors=0)
                self.theory = judge.exact_or_simpler(self.theory)
            if judge.errors(self.theory):
                self.theory = judge.pruned(self.theory)
                self._cover(lambda: self._demand_any(pure=False), must_pay=True)
                self.theory = judge.pruned(self.theory)
        self.theory = judge.cut_to(self.theory, self.max_rules)

    def try_recursion(self, theories: Iterable[Sequence[RuleType]]) -> None:
        """Start again from a base case, which may cover too little for covering to have chosen it.

        Then weigh the given theories, unless a recursive one fits exactly by now.
        """
        limit = self.judge.space.work + _RECURSION_WORK
        plain = [*self._simplest, *(rule for rule in self.learned if not rule.tentative)]
        plain.sort(key=lambda rule: (not rule.is_tight, rule.bits))
        alone = filter(None, (self.judge.evaluate([rule]) for rule in plain[: 2 * _BASE_CASES]))
        distinct: dict[bytes, RuleType] = {}
        for theory in alone:
            distinct.setdefault(theory.covered.tobytes(), theory.rules[0])
        bases = list(distinct.values())[:_BASE_CASES]
        steps = [rule for rule in self.theory.rules if rule.tentative]
        for base in bases:
            rules, exact = self.theory.rules, not self.judge.errors(self.theory)
            brief = 0 < len(rules) <= 2 and rules[0].bits <= _LONGER * base.bits
            brief |= self.judge.bits(self.theory) < _CONVINCING_SHARE * self._unexplained
            if (exact and brief) or self.judge.space.work > limit:
                break
            if (start := self.judge.evaluate([base])) and rules[:1] != (base,):
                demand = self._demand_any(pure=exact)._replace(recursive=True)
                longer = self._with_next_rule(start, demand)
                steps += self._search.finished[-1:] if self._search else []
                steps += longer.rules[-1:] if longer else []
                self._search = None
            # The right step can turn up behind the wrong base case.
            while steps:
                step = steps.pop()
                for partner in bases:
                    self._consider([partner, step], prune=True)
        if self.judge.errors(self.theory) or not any(rule.tentative for rule in self.theory.rules):
            for rival in theories:
                self._consider(rival)

    def _consider(self, rules: Sequence[RuleType], prune: bool = False) -> None:
        """Take a recursive theory instead, if it is the better one once shortened without loss."""
        judge = self.judge
        other = judge.evaluate(rules)
        if other and judge.errors(other) <= judge.errors(self.theory) + _MORE_ERRORS:
            shortened = judge.pruned if prune else judge.without_idle_rules
            other = shortened(other, judge.errors(other))
            allowed = all(self.criterion.allows(*judge.sums(covers)) for covers in other.covers)
            allowed &= any(rule.tentative for rule in other.rules)
            if allowed and len(other.rules) <= self.max_rules and judge.accepts(other.covered):
                self.theory = judge.better(self.theory, other)

    def wind_up(self) -> None:
        """After a stop: add the best rule of the search that was cut short, and drop idle ones."""
        if self._search and self._search.theory == self.theory.rules:
            longer = self._with_best_found(self.theory, self._search)
            self.theory = min(self.theory, longer or self.theory, key=self.judge.bits)
        self.theory = self.judge.without_idle_rules(self.theory)

    def _cover(self, demand: Callable[[], Demand], must_pay: bool = False) -> None:
        def extended(theory: Theory[RuleType]) -> Theory[RuleType] | None:
            if theory.fit.positives >= self.criterion.positives:
                return None
            longer = self._with_next_rule(theory, demand())
            if longer is None and not must_pay and self._looks_clean():
                longer = self._with_next_rule(theory, demand()._replace(thorough=True))
            self._search = None
            return longer

        self.shortest = self.theory
        slack = BENEFIT_OF_DOUBT if must_pay else inf
        for longer, shortest in cover(self.theory, extended, self.judge.bits, slack):
            self.theory, self.shortest = longer, shortest
            self.learned.append(longer.rules[-1])
            self.report(longer.rules)

    def _looks_clean(self) -> bool:
        """Whether the rules so far, if there are any, explain the labels well."""
        promising = _CLEAN_SHARE * self._unexplained + self.criterion.clean_data_bits
        return not self.theory.rules or self.judge.bits(self.theory) < promising

    def _demand_if_clean(self) -> Demand:
        """Prices tend to rise, so above this one an exact fit would end up too long to take."""
        criterion, stern = self.criterion, self.judge.stern()
        rule_bits, positives, negatives = self.theory.fit
        left = criterion.positives - positives
        spent = stern.criterion.weight * rule_bits + label_bits(positives, negatives)
        spare = stern.bits(self.shortest) + criterion.clean_data_bits - spent
        spare *= criterion.weight / stern.criterion.weight
        if left <= FEW_POSITIVES and not self.theory.rules:
            spare = _LONGEST_LONE_RULE
        elif self.judge.space.work > self._started + _CLEAN_HUNT_WORK and not self._looks_clean():
            spare = 0.0
        return Demand(spare / left, pure=not criterion.open_world)

    def _demand_any(self, pure: bool) -> Demand:
        """FOIL's stop: a rule may not cost much more than listing the positives that it covers."""
        criterion = self.criterion
        listing = log2(criterion.positives + criterion.negatives + 1)
        return Demand(listing + criterion.clean_data_bits, pure and not criterion.open_world)

    def _with_next_rule(self, theory: Theory[RuleType], demand: Demand) -> Theory[RuleType] | None:
        if demand.price <= 0 or theory.fit.positives == self.criterion.positives:
            return None
        search = self._search = RuleSearch(self.judge, theory, demand)
        # One or two positives give the gain little to go by, so a second try keeps many more nodes.
        sparse = demand.thorough and self.criterion.positives <= FEW_POSITIVES
        search.run(self.width * (_SPARSE_WIDTH if sparse else 1))
        if not theory.rules and not self._simplest:
            self._simplest = search.simplest
        longer = self._with_best_found(theory, search)
        while longer and (simpler := self._without_idle_condition(theory, longer, search)):
            longer = simpler
        return longer

    def _with_best_found(
        self, theory: Theory[RuleType], search: RuleSearch[NodeType, RuleType]
    ) -> Theory[RuleType] | None:
        """The search's scores may be estimates, so its rules are run before one is taken."""
        for rule in reversed(search.finished):
            longer = self.judge.evaluate([*theory.rules, rule])
            if longer is None or not self.judge.accepts(longer.covers[-1]):
                continue
            if search.accepts(*self.judge.sums(longer.covered & ~theory.covered)):
                return longer
        return None

    def _without_idle_condition(
        self,
        theory: Theory[RuleType],
        longer: Theory[RuleType],
        search: RuleSearch[NodeType, RuleType],
    ) -> Theory[RuleType] | None:
        """Drop the condition of the last rule that least earns its bits, if one does not."""
        added = self.judge.sums(longer.covered & ~theory.covered)
        best, best_saving = None, 0.0
        for simpler in self.judge.variants(longer, len(theory.rules)):
            wider = self.judge.sums(simpler.covered & ~theory.covered)
            earned = split_bits(*wider, *added) if wider[1] > added[1] else 0.0
            saving = self.criterion.weight * (longer.fit.rule_bits - simpler.fit.rule_bits) - earned
            if saving > best_saving and search.accepts(*wider):
                best, best_saving = simpler, saving
        return best
