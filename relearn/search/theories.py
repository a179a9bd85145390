"""Sets of rules: what they cover, what they cost, and how they can be made shorter."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Mask
from relearn.search.criteria import Criterion, Fit
from relearn.search.space import NodeType, RuleType, Space

BENEFIT_OF_DOUBT = 6.0  # bits: a weak rule tells the user more than none
FEW_POSITIVES = 2  # too few to tell noise by, so a single exact rule may be long
_LOOSE_END = 3.0  # conditions


class Theory(NamedTuple, Generic[RuleType]):
    rules: tuple[RuleType, ...]
    covers: Mask  # (rules, examples)
    covered: Mask
    fit: Fit

    @property
    def loose_ends(self) -> int:
        return sum(rule.loose_ends for rule in self.rules)


@dataclass(frozen=True)
class Judge(Generic[NodeType, RuleType]):
    """`statistics` gives each example's weight as a positive and as a negative."""

    space: Space[NodeType, RuleType]
    criterion: Criterion
    statistics: Floats

    def stern(self) -> "Judge[NodeType, RuleType]":
        return replace(self, criterion=replace(self.criterion, stern=True))

    def sums(self, examples: Mask) -> tuple[float, float]:
        positives, negatives = (self.statistics @ examples).tolist()
        return positives, negatives

    def evaluate(self, rules: Sequence[RuleType]) -> Theory[RuleType] | None:
        covers = self.space.covers(rules)
        if covers is None:
            return None
        covered = np.logical_or.reduce(covers, axis=0)
        fit = Fit(sum(rule.bits for rule in rules), *self.sums(covered))
        return Theory(tuple(rules), covers, covered, fit)

    def empty(self) -> Theory[RuleType]:
        theory = self.evaluate([])
        assert theory is not None
        return theory

    def bits(self, theory: Theory[RuleType]) -> float:
        return self.criterion.theory_bits(*theory.fit)

    def errors(self, theory: Theory[RuleType]) -> int:
        return round(self.criterion.errors(theory.fit.positives, theory.fit.negatives))

    def accepts(self, covers: Mask) -> bool:
        return bool(self.criterion.accepts(*self.sums(covers)))

    def better(self, first: Theory[RuleType], second: Theory[RuleType]) -> Theory[RuleType]:
        """The shorter description, except that an exact fit is judged as such."""
        for exact, short in ((first, second), (second, first)):
            if self.errors(exact) == 0 < self.errors(short):
                if (
                    len(exact.rules) == 1
                    and not short.rules
                    and exact.fit.positives <= FEW_POSITIVES
                ):
                    return exact
                # In a small graph, some "has a neighbour" sets nearly any one example apart.
                loose = exact.loose_ends - short.loose_ends
                extra = _LOOSE_END * self.criterion.condition_bits * max(0, loose)
                fit = exact.fit._replace(
                    rule_bits=exact.fit.rule_bits + extra * bool(short.fit.negatives)
                )
                return exact if self.criterion.prefers_exact(fit, short.fit) else short
        return min(first, second, key=self.bits)

    def exact_or_simpler(self, exact: Theory[RuleType]) -> Theory[RuleType]:
        """Weigh an exact fit against what stern pruning leaves of it, and against one exception."""
        rivals = [self.stern().pruned(exact)]
        for number in range(len(exact.rules)):
            close = (v for v in self.variants(exact, number) if self.errors(v) == 1)
            rivals += [self.without_idle_rules(variant, 1) for variant in close]
        return min((self.better(exact, rival) for rival in rivals), key=lambda t: t.fit.rule_bits)

    def variants(self, theory: Theory[RuleType], number: int) -> Iterator[Theory[RuleType]]:
        """The theory with one rule made more general, in each way that leaves it acceptable."""
        rules = theory.rules
        for general in self.space.generalisations(rules[number]):
            variant = self.evaluate([*rules[:number], general, *rules[number + 1 :]])
            if variant and self.accepts(variant.covers[number]):
                yield variant

    def pruned(self, theory: Theory[RuleType], max_errors: float = np.inf) -> Theory[RuleType]:
        """Drop rules and conditions while the description gets shorter."""
        before = None
        while theory is not before:
            before, theory = theory, self.without_idle_rules(theory, max_errors)
            for rule in theory.rules:
                if rule in theory.rules:
                    options = [
                        self.without_idle_rules(variant, max_errors)
                        for variant in self.variants(theory, theory.rules.index(rule))
                        if self.errors(variant) <= max_errors
                    ]
                    theory = min([theory, *options], key=self.bits)
        return theory

    def without_idle_rules(
        self, theory: Theory[RuleType], max_errors: float = np.inf
    ) -> Theory[RuleType]:
        while theory.rules:
            needed = self.bits(theory) - (BENEFIT_OF_DOUBT if len(theory.rules) == 1 else 0)
            shorter = self._without_one_rule(theory, needed, max_errors)
            if shorter is None:
                break
            theory = shorter
        return theory

    def cut_to(self, theory: Theory[RuleType], max_rules: float) -> Theory[RuleType]:
        """Drop the least useful rules until there are few enough."""
        while len(theory.rules) > max_rules:
            theory = self._without_one_rule(theory, np.inf, np.inf) or self.empty()
        return theory

    def _without_one_rule(
        self, theory: Theory[RuleType], bits: float, max_errors: float
    ) -> Theory[RuleType] | None:
        """The best theory with a rule fewer, if it is shorter than `bits`.

        Losing a rule loses the examples that only it covers, and with recursion perhaps more, so
        those figures rank the options and running the theory decides.
        """
        alone = theory.covers & (theory.covers.sum(axis=0) == 1)
        total, positives, negatives = theory.fit
        estimates = [
            self.criterion.theory_bits(total - rule.bits, positives - lost[0], negatives - lost[1])
            for rule, lost in zip(theory.rules, (alone @ self.statistics.T).tolist(), strict=True)
        ]
        for number in sorted(range(len(estimates)), key=lambda n: (estimates[n], -n)):
            if estimates[number] >= bits:
                break
            shorter = self.evaluate(theory.rules[:number] + theory.rules[number + 1 :])
            if shorter and self.bits(shorter) < bits and self.errors(shorter) <= max_errors:
                return shorter
        return None
