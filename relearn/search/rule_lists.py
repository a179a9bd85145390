"""From a table to a list of rules: the classes take turns, and the last is the default."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

import numpy as np

from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.models.rule_list import RuleList
from relearn.search.criteria import Fit
from relearn.search.rule_sets import Body, Rule, RuleSet
from relearn.search.table_space import Limits, TableSpace, as_bits
from relearn.search.trees import Recipe

_COMMON_CLASS_SHARE = 0.03
_RIVAL_CLASSES = 4  # with no more than these left, each is tried for the next turn


@dataclass
class RuleLearning:
    """`passes` of revision follow covering. With any, the leaves of a tree are a rival start."""

    data: Dataset
    limits: Limits
    prune: bool
    passes: int
    watch: Watch

    def __post_init__(self) -> None:
        self.space = TableSpace(self.data, self.limits, self.watch)
        self.most = self.limits.max_rules or inf
        may_negate = np.isfinite(self.space.extra_bits).all()
        recipe = Recipe("gain_ratio", "auto", self.limits.max_length, 2.0, prune=True)
        self.leaves = (
            recipe.learn(self.data, self.watch, 0).rules()
            if self.prune and self.passes and may_negate
            else []
        )

    def _leaves_of(self, label: int) -> list[Body]:
        paths = (leaf.conditions for leaf in self.leaves if leaf.outcome == label)
        bodies = (tuple(test for c in path for test in self.space.tests_for(c)) for path in paths)
        return [body for body in bodies if body and self.space.room_after(body) >= 0]

    def for_one_of(self, labels: Sequence[int], rows: int) -> RuleSet:
        """The rules of whichever class can be set apart most briefly."""
        rivals = [RuleSet(self.space, labels[0], rows)]

        def length(rules: RuleSet) -> float:
            unexplained = rules.bits(Fit(0, 0, 0)) if len(labels) > 2 else 1.0
            # People expect rules for the rarer class, so the other has to be clearly shorter.
            surprise = _COMMON_CLASS_SHARE * (
                1 - 2 * rules.negatives / (rules.positives + rules.negatives + 1e-9)
            )
            return rules.bits(rules.theory.fit) * (1 + max(0.0, surprise)) / max(unexplained, 1e-9)

        with self.watch.stoppable():
            for label in labels:
                rivals.append(rules := RuleSet(self.space, label, rows))
                if not self.prune:
                    rules.cover_exactly(self.most)
                    continue
                rules.cover()
                if self.passes:
                    rules.revise()
                if bodies := self._leaves_of(label):
                    rivals.append(seeded := RuleSet(self.space, label, rows))
                    seeded.adopt(bodies)
                    seeded.revise()
                    seeded.cover()
        best = min(rivals[1:] or rivals, key=length)
        self.space.aim(best.label)
        with self.watch.stoppable():
            for _ in range(self.passes if self.prune else 0):
                before = best.theory
                best.cover()
                best.revise()
                if best.theory == before:
                    break
            if len(best.theory.rules) > self.most and self.prune:
                best.drop_idle(self.most)
                best.revise()
        if self.prune or len(best.theory.rules) > self.most:
            best.drop_idle(self.most)
        best.sharpen()
        with self.watch.stoppable():
            if self.prune:
                best.prefer_exact(self.most)
        return best

    def rule_list(self) -> RuleList:
        data, space, rows = self.data, self.space, self.space.everyone
        members = [as_bits(data.y == label) for label in range(data.target.outputs)]
        left = np.argsort(data.class_weights(), kind="stable").tolist()
        rules: list[tuple[Rule, int]] = []
        while len(left := [label for label in left if members[label] & rows] or left[-1:]) > 1:
            if rules and self.watch.is_over:
                break
            found = self.for_one_of(
                left if len(left) <= _RIVAL_CLASSES and self.prune else left[:1], rows
            )
            rules += [(rule, found.label) for rule in found.in_order()]
            rows &= ~found.theory.covered
            left.remove(found.label)

        def default(rows: int) -> int:
            return max(
                range(len(members)),
                key=lambda label: (space.weight(members[label] & rows), label == left[-1]),
            )

        while len(rules) > self.most:
            del rules[self._least_useful(rules, members, default(rows))]
            rows = space.everyone
            for rule, _ in rules:
                rows &= ~space.covered(rule.body, rows)
        while rules and rules[-1][1] == default(rows):
            rows |= rules.pop()[0].rows
        bodies = [rule.conditions for rule, _ in rules]
        labels = [*(label for _, label in rules), default(rows)]
        return RuleList.counted(
            bodies, labels, data.table.values, data.y, data.weights, len(members)
        )

    def _least_useful(
        self, rules: Sequence[tuple[Rule, int]], members: Sequence[int], default: int
    ) -> int:
        space, right = self.space, members[default]
        covers = [space.covered(rule.body, space.everyone) for rule, _ in rules]
        rest = []  # the rows that the rules after each get right
        for rows, (_, label) in zip(covers[::-1], rules[::-1], strict=True):
            rest.append(right)
            right = (right & ~rows) | (rows & members[label])
        reaching, losses = space.everyone, []
        for rows, (_, label), later in zip(covers, rules, rest[::-1], strict=True):
            losses.append(
                space.weight(reaching & rows & members[label])
                - space.weight(reaching & rows & later)
            )
            reaching &= ~rows
        return int(np.argmin(losses))
