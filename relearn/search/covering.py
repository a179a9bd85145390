"""The covering loop: learn a rule, set aside what it covers, and repeat; then prune."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Mask
from relearn.search.beam import RuleSearch
from relearn.search.criteria import RULE_WEIGHT, Criterion, label_bits
from relearn.search.space import NodeType, RuleType, Space


class Theory(NamedTuple, Generic[RuleType]):
    rules: tuple[RuleType, ...]
    covers: Mask  # (rules, examples)
    bits: float

    @property
    def covered(self) -> Mask:
        return np.logical_or.reduce(self.covers, axis=0)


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
        self.search: RuleSearch[NodeType, RuleType] | None = None

    def run(self, prune: bool, report: Callable[[Theory[RuleType]], None]) -> None:
        shortest = self.theory.bits
        while (self.statistics[0] * ~self.theory.covered).any():
            longer = self._with_next_rule(prune)
            if longer is None:
                break
            self.theory, self.search = longer, None
            report(longer)
            shortest = min(shortest, longer.bits)
            if prune and longer.bits > shortest + self._patience():
                break
        self.search = None
        if prune:
            self.prune()
        self.shorten()

    def consider(self, rules: Sequence[RuleType]) -> None:
        """Take another theory instead, if it is the shorter once pruned."""
        other = self.evaluate(rules) if rules else None
        if other is not None:
            other = self._without_idle_rules(other)
            allowed = len(other.rules) <= self.max_rules and all(
                map(self._is_within_limits, other.covers)
            )
            if allowed and other.bits < self.theory.bits:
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

    def _is_exact(self, theory: Theory[RuleType]) -> bool:
        positives, negatives = self._sums(theory.covered)
        return positives > self.criterion.positives - 0.5 and negatives < 0.5

    def _patience(self) -> float:
        """How far rules that do not pay may go on, in the hope that they end in an exact fit."""
        in_reach = self.criterion.open_world or self._sums(self.theory.covered)[1] == 0
        return self.criterion.exact_fit_bits if in_reach else 0.0

    def _with_next_rule(self, prune: bool) -> Theory[RuleType] | None:
        rules, covered = self.theory.rules, self.theory.covered
        self.search = RuleSearch(
            self.space, self.criterion, self.statistics, rules, covered, self.width
        )
        self.search.run()
        longer = self._with_best_found()
        while prune and longer and (simpler := self._without_idle_condition(longer)):
            longer = simpler
        return longer

    def _with_best_found(self) -> Theory[RuleType] | None:
        """The search's scores may be estimates, so its rules are run before one is taken."""
        for _, rule in reversed(self.search.finished if self.search else []):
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
        added = self.criterion.accepts(*self._sums(longer.covered & ~self.theory.covered))
        return bool(added) and self._is_within_limits(longer.covers[-1])

    def _is_within_limits(self, covers: Mask) -> bool:
        return bool(self.criterion.accepts(*self._sums(covers)))

    def _without_idle_condition(self, longer: Theory[RuleType]) -> Theory[RuleType] | None:
        """Drop the condition of the last rule that least earns its bits, if one does not."""
        new = ~self.theory.covered
        positives, negatives = self._sums(longer.covered & new)
        guarded = self.search and self.search.flawless and not self.criterion.open_world
        best, best_saving = None, 0.0
        for simpler in self._variants(longer, len(longer.rules) - 1):
            all_positives, all_negatives = self._sums(simpler.covered & new)
            earned = (
                label_bits(all_positives, all_negatives)
                - label_bits(positives, negatives)
                - label_bits(all_positives - positives, all_negatives - negatives)
            )
            if all_negatives == negatives:
                earned = 0.0
            elif guarded and negatives == 0:
                earned += self.criterion.exact_fit_bits
            saving = RULE_WEIGHT * (longer.rules[-1].bits - simpler.rules[-1].bits) - earned
            if saving > best_saving and self._adds_acceptably(simpler):
                best, best_saving = simpler, saving
        return best

    def _variants(self, theory: Theory[RuleType], number: int) -> Iterator[Theory[RuleType]]:
        rules = theory.rules
        for general in self.space.generalisations(rules[number]):
            variant = self.evaluate([*rules[:number], general, *rules[number + 1 :]])
            if variant and self._is_within_limits(variant.covers[number]):
                yield variant

    def prune(self) -> None:
        """Drop rules and conditions while the description gets shorter."""
        # One rule that fits exactly stands, however few examples speak for it.
        protected = len(self.theory.rules) == 1 and self._is_exact(self.theory)
        while not protected:
            before = self.theory
            self.drop_idle_rules()
            for rule in self.theory.rules:
                if rule in self.theory.rules:
                    variants = self._variants(self.theory, self.theory.rules.index(rule))
                    options = [self.theory, *map(self._without_idle_rules, variants)]
                    self.theory = min(options, key=lambda option: option.bits)
            if self.theory is before:
                break

    def shorten(self) -> None:
        """Drop the least useful rules until the limit is met."""
        while len(self.theory.rules) > self.max_rules:
            last = self._theory(self.theory.rules[:-1], self.theory.covers[:-1])
            shorter = self._without_one_rule(self.theory, np.inf)
            self.theory = shorter or self.evaluate(last.rules) or last

    def drop_idle_rules(self) -> None:
        self.theory = self._without_idle_rules(self.theory)

    def _without_idle_rules(self, theory: Theory[RuleType]) -> Theory[RuleType]:
        while shorter := self._without_one_rule(theory, theory.bits):
            theory = shorter
        return theory

    def _without_one_rule(self, theory: Theory[RuleType], bits: float) -> Theory[RuleType] | None:
        """The best theory with a rule fewer, if it is shorter than `bits`.

        Losing a rule loses the examples that only it covers, and with recursion perhaps more, so
        those figures rank the options and running the theory decides.
        """
        alone = theory.covers & (theory.covers.sum(axis=0) == 1)
        positives, negatives = self._sums(theory.covered)
        total = sum(rule.bits for rule in theory.rules)
        estimates = [
            self.criterion.theory_bits(total - rule.bits, positives - lost[0], negatives - lost[1])
            for rule, lost in zip(theory.rules, (alone @ self.statistics.T).tolist(), strict=True)
        ]
        for number in sorted(range(len(estimates)), key=lambda n: (estimates[n], -n)):
            if estimates[number] >= bits:
                break
            shorter = self.evaluate(theory.rules[:number] + theory.rules[number + 1 :])
            if shorter and shorter.bits < bits:
                return shorter
        return None
