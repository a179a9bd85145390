"""The rules for one class of a table: covering, then revision of each beside the others."""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate
from math import inf, log2
from operator import or_
from typing import NamedTuple

from relearn.models.conditions import Condition, merged
from relearn.search.cover import cover
from relearn.search.criteria import Criterion, Fit, label_bits
from relearn.search.table_space import TableSpace, Test

Body = tuple[Test, ...]

# Many rules say the same thing, so a naive code is too long.
_BIT_COST, _GROWING_BIT_COST = 0.75, 0.5
_HEAD_BITS = 2.0
_OVERHEAD = 40.0  # bits added in pricing a rule, as the positives that it leaves will cost more
_SLACK = 10.0
_FEW_ERRORS = 12
_EXACT_STERNNESS = 1.5  # thresholds make it easier to pick out single rows than literals do


class Rule(NamedTuple):
    body: Body
    rows: int

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return merged(test.condition for test in self.body)


class Theory(NamedTuple):
    rules: tuple[Rule, ...]
    covered: int
    fit: Fit


def bits_of(body: Body) -> float:
    return _HEAD_BITS + sum(test.bits for test in body)


class RuleSet:
    """Rules that set a class apart among some `rows`. `theory` is whole after every step."""

    def __init__(self, space: TableSpace, label: int, rows: int) -> None:
        self.space, self.label, self.rows = space, label, rows
        space.aim(label)
        self.positives, self.negatives = space.weigh(rows)
        self.theory = self._theory([])

    def _theory(self, rules: Sequence[Rule]) -> Theory:
        covered = reduce(or_, (rule.rows for rule in rules), 0)
        return Theory(
            tuple(rules),
            covered,
            Fit(sum(bits_of(rule.body) for rule in rules), *self.space.weigh(covered)),
        )

    def _rule(self, body: Body) -> Rule:
        return Rule(body, self.space.covered(body, self.rows))

    def errors(self, fit: Fit) -> float:
        return max(0.0, self.positives - fit.positives + fit.negatives)

    def bits(self, fit: Fit) -> float:
        """The rules, and which rows they get wrong. An error is dear where errors are rare."""
        total, errors = self.positives + self.negatives, self.errors(fit)
        wrong = min(errors, total / 2)
        return _BIT_COST * fit.rule_bits + label_bits(wrong, total - wrong) + errors - wrong

    def _with(self, fit: Fit, body: Body, positives: float, negatives: float, sign: int = 1) -> Fit:
        return Fit(
            fit.rule_bits + sign * bits_of(body),
            fit.positives + sign * positives,
            fit.negatives + sign * negatives,
        )

    def _promise(self, theory: Theory) -> float:
        """While a third of the rows are wrong, an error is nearly free, and no first rule pays.

        So until then, rules that say something of the labels count as no longer than none.
        """
        bits, positives, negatives = theory.fit
        rest = max(0.0, self.positives - positives), max(0.0, self.negatives - negatives)
        apart = _BIT_COST * bits + label_bits(positives, negatives) + label_bits(*rest)
        is_early = 3 * self.errors(theory.fit) > self.positives + self.negatives
        none = self.bits(Fit(0, 0, 0))
        return (
            min(self.bits(theory.fit), none) if is_early and apart < none else self.bits(theory.fit)
        )

    def cover(self) -> None:
        for longer, _ in cover(self.theory, self._with_next_rule, self._promise, _SLACK):
            self.theory = longer

    def cover_exactly(self, most: float = inf) -> None:
        """Go on with rules that are as pure as can be, whatever they cost."""

        def extended(theory: Theory) -> Theory | None:
            return self._with_next_rule(theory, pure=True) if len(theory.rules) < most else None

        for longer, _ in cover(self.theory, extended, lambda _: 0, 0):
            self.theory = longer

    def _with_next_rule(self, theory: Theory, pure: bool = False) -> Theory | None:
        free = self.rows & ~theory.covered
        body = self._pruned(self._grown(free, pure), free, pure)
        if not body:
            return None
        rule = self._rule(body)
        return Theory(
            (*theory.rules, rule),
            theory.covered | rule.rows,
            self._with(theory.fit, body, *self.space.weigh(rule.rows & free)),
        )

    def _grown(self, rows: int, pure: bool) -> Body:
        """By FOIL's gain. Until a rule is right more often than not, any gain will do."""
        body: Body = ()
        positives, negatives = self.space.weigh(rows)
        while best := self.space.best(
            body, rows, 0.0, _GROWING_BIT_COST, -inf if pure or positives <= negatives else 0.0
        ):
            if best.positives * negatives <= positives * best.negatives * (1 + 1e-9) and not pure:
                break
            test, positives, negatives = best
            body, rows = (*body, test), self.space.covered([test], rows)
        return body

    def _pruned(self, body: Body, rows: int, pure: bool) -> Body:
        """Drop conditions while each positive that the rule adds gets cheaper."""
        impurity = self.space.weigh(self.space.covered(body, rows))[1] if pure else inf

        def price(body: Body) -> float:
            positives, negatives = self.space.weigh(self.space.covered(body, rows))
            if positives <= negatives or negatives > impurity:
                return inf
            return (
                _BIT_COST * (bits_of(body) + _OVERHEAD) + label_bits(positives, negatives)
            ) / positives

        best = price(body)
        while len(body) > 1:
            options = [body[:n] + body[n + 1 :] for n in range(len(body))]
            options += [body[:n] for n in range(1, len(body) - 1)]
            cheapest, n = min((price(option), n) for n, option in enumerate(options))
            if cheapest > best or cheapest == inf:
                break
            best, body = cheapest, options[n]
        return body if best < inf else ()

    def in_order(self) -> list[Rule]:
        """Those that cover most come first."""
        return sorted(self.theory.rules, key=lambda rule: -self.space.weight(rule.rows))

    def adopt(self, bodies: Iterable[Body]) -> None:
        self.theory = self._theory([self._rule(body) for body in bodies])

    def revise(self) -> None:
        """Fit each rule to the rows that only it could cover, and drop those that do not pay."""
        fit = self.theory.fit

        def revised(rule: Rule, free: int) -> Body:
            nonlocal fit
            others = self._with(fit, rule.body, *self.space.weigh(rule.rows & free), sign=-1)
            body, fit = self._revised(rule.body, free, others, self.errors(fit))
            return body

        self._change_each(revised)
        self.drop_idle()

    def _change_each(self, change: Callable[[Rule, int], Body]) -> None:
        """`change` gets a rule and the rows that no other covers. An empty body drops the rule."""
        old, rules, earlier = self.theory.rules, [], 0
        later = [*accumulate((rule.rows for rule in reversed(old)), or_, initial=0)][-2::-1]
        for rule, after in zip(old, later, strict=True):
            if body := change(rule, self.rows & ~(earlier | after)):
                rules.append(rule if body is rule.body else self._rule(body))
                earlier |= rules[-1].rows
        self.theory = self._theory(rules)

    def _revised(self, body: Body, rows: int, others: Fit, errors: float) -> tuple[Body, Fit]:
        """Drop or replace each condition, and try one more, if the description gets shorter."""
        space, error_bits = self.space, log2((self.positives + self.negatives + 1) / (errors + 0.5))
        best: tuple[Body, Fit] = (), others
        least = inf

        def consider(option: Body, positives: float, negatives: float) -> None:
            nonlocal best, least
            fit = self._with(others, option, positives, negatives)
            if option and positives > negatives and self.bits(fit) < least - 1e-9:
                best, least = (option, fit), self.bits(fit)

        consider(body, *space.weigh(space.covered(body, rows)))
        number = 0
        while best[0] and number <= len(body):
            before, rest = body, body[:number] + body[number + 1 :]
            passing = space.covered(rest, rows)
            consider(rest, *space.weigh(passing))
            if found := space.best(rest, passing, error_bits, _BIT_COST):
                consider((*body[:number], found.test, *body[number + 1 :]), *found[1:])
            body = best[0]
            number += len(body) >= len(before)
        return best

    def drop_idle(self, most: float = inf) -> None:
        """Also drop the least useful rules, until there are at `most` so many."""
        while rules := self.theory.rules:
            once = twice = 0
            for rule in rules:
                once, twice = once | rule.rows, twice | (once & rule.rows)
            without = [
                self.bits(
                    self._with(self.theory.fit, r.body, *self.space.weigh(r.rows & ~twice), sign=-1)
                )
                for r in rules
            ]
            needed = self.bits(self.theory.fit)
            # Rules that share no row can go together.
            dropped, lost = set[int](), 0
            for number in sorted(range(len(rules)), key=without.__getitem__):
                must_go = without[number] <= needed or (len(rules) > most and not dropped)
                if must_go and not rules[number].rows & lost:
                    dropped.add(number)
                    lost |= rules[number].rows & twice
            if not dropped:
                return
            self.theory = self._theory([rule for n, rule in enumerate(rules) if n not in dropped])

    def sharpen(self) -> None:
        def sharpened(rule: Rule, free: int) -> Body:
            body = list(rule.body)
            for n, test in enumerate(rule.body):
                body[n] = self.space.sharpened(
                    test, self.space.covered(body[:n] + body[n + 1 :], free)
                )
            return tuple(body)

        self._change_each(sharpened)

    def prefer_exact(self, most: float) -> None:
        """If few errors are left, the data may be clean: fit it exactly if that is brief enough."""
        short, errors = self.theory, self.errors(self.theory.fit)
        if not 1e-9 < errors <= _FEW_ERRORS:
            return
        self.theory = self._theory(
            [rule for rule in short.rules if not rule.rows & ~self.space.positives]
        )
        try:
            self.cover_exactly(min(most, len(short.rules) + errors))
            exact = self.theory
        finally:
            self.theory = short
        criterion = Criterion(self.positives, self.negatives, self.space.column_bits + 2)
        fits = (
            t.fit._replace(rule_bits=_EXACT_STERNNESS * t.fit.rule_bits) for t in (exact, short)
        )
        is_only_rule = not short.rules and len(exact.rules) == 1
        if self.errors(exact.fit) < 1e-9 and (is_only_rule or criterion.prefers_exact(*fits)):
            self.theory = exact
