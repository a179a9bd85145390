"""The covering loop: learn a rule, set aside what it covers, and repeat; then prune."""

from collections.abc import Callable, Iterator, Sequence
from math import log2
from typing import Generic, NamedTuple, TypeAlias

import numpy as np

from relearn.engine.jit import Floats, Mask
from relearn.search.beam import Demand, RuleSearch
from relearn.search.criteria import CLEAN_DATA_BITS, Criterion, label_bits, split_bits
from relearn.search.space import NodeType, RuleType, Space

_CLEAN_HUNT_WORK = 100_000_000  # after which the rules so far have to look promising
_FEW_POSITIVES = 2  # too few to tell noise by, so one exact rule is taken at any length
_CLEAN_SHARE = 0.6
_BENEFIT_OF_DOUBT = 6.0  # bits


class Theory(NamedTuple, Generic[RuleType]):
    rules: tuple[RuleType, ...]
    covers: Mask  # (rules, examples)
    bits: float

    @property
    def rule_bits(self) -> float:
        return sum(rule.bits for rule in self.rules)

    @property
    def covered(self) -> Mask:
        return np.logical_or.reduce(self.covers, axis=0)


Report: TypeAlias = Callable[[Theory[RuleType]], None]


class Covering(Generic[NodeType, RuleType]):
    """`statistics` gives each example's weight as a positive and as a negative.

    `theory` is whole after every step, so a run that is stopped can still use it.
    """

    def __init__(
        self,
        space: Space[NodeType, RuleType],
        criterion: Criterion,
        statistics: Floats,
        width: int,
        max_rules: int | None,
    ) -> None:
        self.space = space
        self.criterion = criterion
        self.statistics = statistics
        self.width = width
        self.max_rules = np.inf if max_rules is None else max_rules
        self.theory = self._theory((), np.zeros((0, statistics.shape[1]), np.bool_))
        self.shortest = self.theory
        self.started = space.work
        self.search: RuleSearch[NodeType, RuleType] | None = None

    def run(self, prune: bool, report: Report[RuleType]) -> None:
        """First suppose that the data is clean. If that fails or costs too much, allow for noise."""
        self._cover(self._demand_if_clean if prune else lambda: self._demand_any(True), report)
        if not prune:
            self._cover(lambda: self._demand_any(False), report)
        else:
            exact = None
            if self._errors(self.theory) == 0:
                self._prune(lambda theory: self._errors(theory) == 0)
                exact = self.theory
            self._prune()
            if self.theory is not exact:
                self._cover(lambda: self._demand_any(False), report, must_pay=True)
                self._prune()
                if exact and self._prefers(exact):
                    self.theory = exact
        self.shorten()

    def _cover(
        self, demand: Callable[[], Demand], report: Report[RuleType], must_pay: bool = False
    ) -> None:
        self.shortest = self.theory
        while (self.statistics[0] * ~self.theory.covered).any():
            longer = self._with_next_rule(demand())
            if longer is None and not must_pay and self._looks_clean():
                longer = self._with_next_rule(demand()._replace(thorough=True))
            self.search = None
            if longer is None or (must_pay and not self._pays(longer)):
                break
            self.theory = longer
            self.shortest = min(self.shortest, longer, key=lambda theory: theory.bits)
            report(longer)

    def _looks_clean(self) -> bool:
        """Whether the rules so far, if there are any, explain the labels well."""
        unexplained = label_bits(self.criterion.positives, self.criterion.negatives)
        return (
            not self.theory.rules or self.theory.bits < _CLEAN_SHARE * unexplained + CLEAN_DATA_BITS
        )

    def _demand_if_clean(self) -> Demand:
        """Prices tend to rise, so above this one an exact fit would end up too long to take."""
        criterion, theory = self.criterion, self.theory
        extra_rule_bits = theory.rule_bits - self.shortest.rule_bits
        spent = theory.bits - self._label_bits_left() + criterion.surcharge * extra_rule_bits
        spare = (self.shortest.bits + CLEAN_DATA_BITS - spent) / (
            1 + criterion.surcharge / criterion.weight
        )
        if self.space.work > self.started + _CLEAN_HUNT_WORK and not self._looks_clean():
            spare = 0.0
        left = criterion.positives - self._sums(theory.covered)[0]
        if left <= _FEW_POSITIVES and not theory.rules:
            return self._demand_any(pure=True)
        return Demand(spare / left, pure=not criterion.open_world)

    def _label_bits_left(self) -> float:
        """What the description spends on the examples that no rule covers."""
        return label_bits(*self._sums(~self.theory.covered)) + self.criterion.exact_fit_bits

    def _demand_any(self, pure: bool) -> Demand:
        """FOIL's stop: a rule may not cost much more than listing the positives that it covers."""
        examples = self.criterion.positives + self.criterion.negatives
        return Demand(log2(examples + 1) + CLEAN_DATA_BITS, pure and not self.criterion.open_world)

    def _pays(self, longer: Theory[RuleType]) -> bool:
        """Nearly will do: a rule may earn its place only once its fellows have joined it."""
        return longer.bits < self.shortest.bits + _BENEFIT_OF_DOUBT

    def _prefers(self, exact: Theory[RuleType]) -> bool:
        if len(exact.rules) == 1 and not self.theory.rules:
            return True
        extra = exact.rule_bits - self.theory.rule_bits
        return self.criterion.prefers_exact(
            exact.bits - self.theory.bits, extra, self._errors(self.theory)
        )

    def consider(self, rules: Sequence[RuleType]) -> None:
        """Take another theory instead, if it is the shorter once pruned."""
        other = self.evaluate(rules) if rules else None
        if other is None or self._errors(other) > self._errors(self.theory):
            return
        errors = self._errors(other)
        other = self._without_idle_rules(other, lambda theory: self._errors(theory) <= errors)
        if len(other.rules) <= self.max_rules and all(map(self._is_within_limits, other.covers)):
            exact = errors == 0 < self._errors(self.theory)
            if other.bits < self.theory.bits or (exact and self._prefers(other)):
                self.theory = other

    def evaluate(self, rules: Sequence[RuleType]) -> Theory[RuleType] | None:
        covers = self.space.covers(rules)
        return None if covers is None else self._theory(tuple(rules), covers)

    def _theory(self, rules: tuple[RuleType, ...], covers: Mask) -> Theory[RuleType]:
        positives, negatives = self._sums(covers.any(axis=0))
        bits = self.criterion.theory_bits(sum(rule.bits for rule in rules), positives, negatives)
        return Theory(rules, covers, bits)

    def _sums(self, examples: Mask) -> tuple[float, float]:
        positives, negatives = (self.statistics @ examples).tolist()
        return positives, negatives

    def _errors(self, theory: Theory[RuleType]) -> int:
        return round(self.criterion.errors(*self._sums(theory.covered)))

    def _with_next_rule(self, demand: Demand) -> Theory[RuleType] | None:
        rules, covered = self.theory.rules, self.theory.covered
        if demand.price <= 0:
            return None
        self.search = RuleSearch(
            self.space, self.criterion, self.statistics, rules, covered, demand
        )
        self.search.run(self.width)
        longer = self._with_best_found()
        while longer and (simpler := self._without_idle_condition(longer)):
            longer = simpler
        return longer

    def _with_best_found(self) -> Theory[RuleType] | None:
        """The search's scores may be estimates, so its rules are run before one is taken."""
        for rule in reversed(self.search.finished if self.search else []):
            longer = self.evaluate([*self.theory.rules, rule])
            if longer and self._adds_acceptably(longer):
                return longer
        return None

    def take_unfinished(self) -> None:
        """After a stop, add the best rule of the search that was cut short, if it pays."""
        longer = self._with_best_found()
        if longer and longer.bits < self.theory.bits:
            self.theory = longer
        self.search = None

    def _adds_acceptably(self, longer: Theory[RuleType]) -> bool:
        assert self.search is not None
        added = self.search.accepts(*self._sums(longer.covered & ~self.theory.covered))
        return bool(added) and self._is_within_limits(longer.covers[-1])

    def _is_within_limits(self, covers: Mask) -> bool:
        return bool(self.criterion.accepts(*self._sums(covers)))

    def _without_idle_condition(self, longer: Theory[RuleType]) -> Theory[RuleType] | None:
        """Drop the condition of the last rule that least earns its bits, if one does not."""
        new = ~self.theory.covered
        positives, negatives = self._sums(longer.covered & new)
        best, best_saving = None, 0.0
        for simpler in self._variants(longer, len(longer.rules) - 1):
            all_positives, all_negatives = self._sums(simpler.covered & new)
            earned = split_bits(all_positives, all_negatives, positives, negatives)
            if all_negatives == negatives:
                earned = 0.0
            saving = (
                self.criterion.weight * (longer.rules[-1].bits - simpler.rules[-1].bits) - earned
            )
            if saving > best_saving and self._adds_acceptably(simpler):
                best, best_saving = simpler, saving
        return best

    def _variants(self, theory: Theory[RuleType], number: int) -> Iterator[Theory[RuleType]]:
        rules = theory.rules
        for general in self.space.generalisations(rules[number]):
            variant = self.evaluate([*rules[:number], general, *rules[number + 1 :]])
            if variant and self._is_within_limits(variant.covers[number]):
                yield variant

    def _prune(self, allowed: Callable[[Theory[RuleType]], bool] = lambda _: True) -> None:
        """Drop rules and conditions while the description gets shorter."""
        before = None
        while self.theory is not before:
            before = self.theory
            self.theory = self._without_idle_rules(self.theory, allowed)
            for rule in self.theory.rules:
                if rule in self.theory.rules:
                    variants = self._variants(self.theory, self.theory.rules.index(rule))
                    options = [self._without_idle_rules(v, allowed) for v in variants if allowed(v)]
                    self.theory = min([self.theory, *options], key=lambda option: option.bits)

    def shorten(self) -> None:
        """Drop the least useful rules until the limit is met."""
        while len(self.theory.rules) > self.max_rules:
            last = self._theory(self.theory.rules[:-1], self.theory.covers[:-1])
            shorter = self._without_one_rule(self.theory, np.inf, lambda _: True)
            self.theory = shorter or self.evaluate(last.rules) or last

    def drop_idle_rules(self) -> None:
        self.theory = self._without_idle_rules(self.theory)

    def _without_idle_rules(
        self, theory: Theory[RuleType], allowed: Callable[[Theory[RuleType]], bool] = lambda _: True
    ) -> Theory[RuleType]:
        while theory.rules:
            # A weak rule tells the user more than none.
            needed = theory.bits - (_BENEFIT_OF_DOUBT if len(theory.rules) == 1 else 0)
            shorter = self._without_one_rule(theory, needed, allowed)
            if shorter is None:
                break
            theory = shorter
        return theory

    def _without_one_rule(
        self, theory: Theory[RuleType], bits: float, allowed: Callable[[Theory[RuleType]], bool]
    ) -> Theory[RuleType] | None:
        """The best theory with a rule fewer, if it is shorter than `bits`.

        Losing a rule loses the examples that only it covers, and with recursion perhaps more, so
        those figures rank the options and running the theory decides.
        """
        alone = theory.covers & (theory.covers.sum(axis=0) == 1)
        positives, negatives = self._sums(theory.covered)
        total = theory.rule_bits
        estimates = [
            self.criterion.theory_bits(total - rule.bits, positives - lost[0], negatives - lost[1])
            for rule, lost in zip(theory.rules, (alone @ self.statistics.T).tolist(), strict=True)
        ]
        for number in sorted(range(len(estimates)), key=lambda n: (estimates[n], -n)):
            if estimates[number] >= bits:
                break
            shorter = self.evaluate(theory.rules[:number] + theory.rules[number + 1 :])
            if shorter and shorter.bits < bits and allowed(shorter):
                return shorter
        return None
