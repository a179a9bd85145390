"""Runs whole programs on all the examples, and keeps the best."""

from collections.abc import Callable, Sequence
from math import log2
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Constraints
from relearn.data.modes import variable_types
from relearn.engine.calls import independent_parts
from relearn.engine.database import Limits
from relearn.engine.jit import Floats, Longs, Mask
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, predicate_of, variables
from relearn.search.clause_space import ClauseSpace
from relearn.search.criteria import Criterion, label_bits
from relearn.search.programs.enumeration import FORBIDDEN, Penalties
from relearn.search.programs.invention import Definitions, Inventor
from relearn.search.programs.prices import Tariff
from relearn.search.runner import TRIAL
from relearn.search.theories import BENEFIT_OF_DOUBT

# Far less than it takes to write a literal down, since very many clauses say the same thing.
_LITERAL_BITS = 2.2
_LEAST_PENALTY = 0.5
# A missed positive may be a rare case with a rule of its own. An exception is less likely.
_LITERALS_PER_MISS, _LITERALS_PER_EXCEPTION = 8.0, 2.5
_STEPS_PER_TRIAL = 50_000


class Program(NamedTuple):
    """`clauses` spell out what `written` leaves to invented predicates."""

    clauses: tuple[Clause, ...]
    written: Definitions
    price: float
    covers: Mask  # (clauses, examples)
    covered: Mask
    missed: float
    wrong: float


class Bench:
    """With `fixed` penalties the best program is the cheapest. Otherwise the noise sets them."""

    def __init__(
        self,
        space: ClauseSpace,
        criterion: Criterion,
        tariff: Tariff,
        inventor: Inventor,
        report: Callable[[Program], None],
    ) -> None:
        self.space, self.criterion, self.tariff = space, criterion, tariff
        self.inventor, self.report = inventor, report
        self.statistics = space.problem.statistics
        self.positives, self.negatives = (np.flatnonzero(row) for row in self.statistics)
        self.target = predicate_of(space.problem.head)
        self.fixed: Penalties | None = None
        self._allowed: dict[tuple[Clause, int], bool] = {}
        self.programs: dict[object, Program | None] = {}
        self.exact: Program | None = None  # the shortest without errors
        empty = self.run([])
        assert empty
        self.short = self.empty = empty  # the shortest description, errors included
        self.found_at = 0  # the work by which the best was found
        self.literal_bits = criterion.condition_bits + 1 if criterion.open_world else _LITERAL_BITS
        self._types = {m.predicate: m.types for m in space.bias.body if m.is_flat}

    def is_recursive(self, clause: Clause) -> bool:
        return any(predicate_of(goal) == self.target for goal in clause.body)

    def covers(self, clause: Clause) -> Mask | None:
        """Of a clause that does not recurse. None if it goes wrong, or the bias forbids it."""
        covers = self.space.runner.clause(clause) if self._is_allowed(clause, 0) else None
        is_allowed = covers is not None and self.criterion.allows(*self.statistics @ covers)
        return covers if is_allowed else None

    def run(self, clauses: Sequence[Clause], price: float | None = None) -> Program | None:
        """None if it goes wrong on some example, or the bias forbids it."""
        clauses = list({clause.key: clause for clause in clauses}.values())
        key = frozenset(clause.key for clause in clauses)
        if key not in self.programs:
            self.programs[key] = self._run(sorted(clauses, key=self.is_recursive), price)
        return self.programs[key]

    def _run(self, clauses: list[Clause], price: float | None) -> Program | None:
        earlier, runner = self.space.earlier, self.space.runner
        if any(map(self.is_recursive, clauses)):
            orders = clauses, [*clauses[:-2], *reversed(clauses[-2:])]
            allowed = (o for o in orders if all(self._is_allowed(c, n) for n, c in enumerate(o)))
            if not (clauses := next(allowed, [])):
                return None
            whole = runner.program([*earlier, *clauses], Limits(_STEPS_PER_TRIAL, TRIAL.rows))
            if whole is None:
                return None
            covers = whole[len(earlier) :]
            if not self.criterion.allows(*self.statistics @ covers.T).all():
                return None
        else:
            rows = [row for row in map(self.covers, clauses) if row is not None]
            if len(rows) < len(clauses):
                return None
            covers = np.array(rows, np.bool_).reshape(len(rows), self.statistics.shape[1])
            order = np.argsort(-(covers @ self.statistics[0]), kind="stable")
            clauses, covers = [clauses[n] for n in order], covers[order]
        written = self.inventor.named(clauses)
        covered = np.logical_or.reduce(covers, axis=0)
        hits, wrong = (self.statistics @ covered).tolist()
        price = self.price(written) if price is None else price
        missed = self.criterion.positives - hits
        return Program(tuple(clauses), written, price, covers, covered, missed, wrong)

    def price(self, written: Definitions) -> float:
        price = sum(map(self.tariff.clause, [*written.clauses, *written.invented]))
        if self.criterion.open_world:  # "A is like this and B is like that" fits too easily
            price += sum(max(0, len(independent_parts(c.body, ())) - 1) for c in written.clauses)
        return price

    def _is_allowed(self, clause: Clause, position: int) -> bool:
        if (allowed := self._allowed.get((clause, position))) is None:
            allowed = self._allowed[clause, position] = self._obeys_bias(clause, position)
        return allowed

    def _obeys_bias(self, clause: Clause, position: int) -> bool:
        bias = self.space.bias
        if (bias.limits.max_body, bias.limits.max_vars) != (None, None):
            written = self.inventor.named([clause])
            if not all(map(self.inventor.fits, [*written.clauses, *written.invented])):
                return False
        if bias.constraints == Constraints():
            return True
        return bias.constraints.are_met(clause, self.types_in(clause), position)

    def types_in(self, clause: Clause) -> dict[Var, str]:
        types = {a.variable: a.type for a in self.space.problem.mode.arguments}
        types = variable_types(clause.body, self._types) | types
        return {v: types[v] for v in variables(clause.head, *clause.body) if v in types}

    def prefer(self, program: Program) -> None:
        """Make a program the best, on grounds that its cost does not show."""
        self.short, self.exact = program, None if self.errors(program) else program

    def offer(self, program: Program | None) -> None:
        most = self.space.bias.limits.max_clauses
        if program is None or (most is not None and sum(map(len, program.written)) > most):
            return
        before = self.best
        if not self.errors(program) and (
            not self.exact or self.cost(program) < self.cost(self.exact)
        ):
            self.exact = program
        if self.cost(program) < self.cost(self.short) - 1e-9:
            self.short = program
        if self.best is not before:
            self.found_at = self.space.work
            self.report(self.best)

    def offer_less(self, program: Program) -> None:
        """Offer what is left of a program as its least useful clauses are dropped, one by one."""
        shorter: Program | None = program
        while shorter and len(shorter.clauses) > 1:
            alone = self.own_positives(shorter) / [*map(self.tariff.clause, shorter.clauses)]
            if alone.min() > 2 / self.penalties(clean=False).miss:
                return
            self.offer(shorter := self.without(shorter, int(alone.argmin())))

    def without(self, program: Program, number: int) -> Program | None:
        return self.run(program.clauses[:number] + program.clauses[number + 1 :])

    def own_positives(self, program: Program) -> Floats:
        """Those that each clause alone covers."""
        return (program.covers & (program.covers.sum(axis=0) == 1)) @ self.statistics[0]

    def mistakes(self, covered: Mask, positives: Longs, negatives: Longs) -> tuple[Longs, Longs]:
        """The positives that are missed and the negatives that are covered, other than these."""
        missed = np.setdiff1d(self.positives[~covered[self.positives]], positives)
        return missed, np.setdiff1d(self.negatives[covered[self.negatives]], negatives)

    def fix(self, penalties: Penalties) -> None:
        self.fixed, self.short, self.exact = penalties, self.empty, None
        for program in list(self.programs.values()):
            self.offer(program)

    def errors(self, program: Program) -> float:
        return round(program.missed + program.wrong * (not self.criterion.open_world), 6)

    def cost(self, program: Program) -> float:
        """In literals. The labels are coded at the rate of errors that the program shows."""
        if self.fixed:
            return (
                program.price + self.fixed.miss * program.missed + self.fixed.error * program.wrong
            )
        positives, negatives = self.criterion.positives, self.criterion.negatives
        trivial = positives if self.criterion.open_world else min(positives, negatives)
        if self.criterion.open_world:
            bits = label_bits(positives - program.missed, program.wrong)
            bits += label_bits(program.missed, max(0.0, negatives - program.wrong))
        else:
            errors = min(self.errors(program), (positives + negatives) / 2)
            bits = label_bits(errors, positives + negatives - errors)
            bits += self.errors(program) - errors
        bits += BENEFIT_OF_DOUBT * (self.errors(program) >= trivial > 0)
        return program.price + bits / self.literal_bits

    @property
    def fits(self) -> bool:
        """Whether the best program is one without errors."""
        return self.best is self.exact

    @property
    def best(self) -> Program:
        """Data that can be fitted exactly at all is likely clean.

        What speaks against it is a much longer description, or so many literals for each error
        that they must be memorising it.
        """
        exact, short, criterion = self.exact, self.short, self.criterion
        if not exact or self.fixed:
            return exact if exact and self.cost(exact) <= self.cost(short) else short
        allowed = _LITERALS_PER_MISS * short.missed
        if not criterion.open_world:  # the rarer errors are, the more one of them is worth
            worth = max(_LITERALS_PER_EXCEPTION, 1.3 * self.penalties(clean=False).error)
            allowed += worth * short.wrong
        modest = exact.price - short.price <= allowed or (
            len(exact.clauses) == 1 and not short.clauses
        )
        slack = (criterion.clean_data_bits + criterion.exact_fit_bits) / _LITERAL_BITS
        return exact if modest and self.cost(exact) <= self.cost(short) + slack else short

    def penalties(self, clean: bool, is_final: bool = False) -> Penalties:
        """What one more error would add to the cost of the best program, or of one without any.

        Until they are final, they leave room for a better program that would show less noise.
        """
        if self.fixed:
            return self.fixed
        positives, negatives = self.criterion.positives, self.criterion.negatives
        if self.criterion.open_world:
            covered = self.best.wrong if self.best.clauses else (positives * negatives) ** 0.5
            error = log2(1 + positives / (covered + 1)) / self.literal_bits
            miss = log2(2 + negatives / (self.best.missed + 1)) / self.literal_bits
            return Penalties(FORBIDDEN if clean else miss, error)
        if clean:
            return Penalties(FORBIDDEN, FORBIDDEN)
        errors = self.errors(self.short)
        odds = max(1.0, (positives + negatives - errors + 1) / (errors + 1))
        penalty = log2(odds) / self.literal_bits
        penalty = (
            round(4 * penalty) / 4
            if penalty > _LEAST_PENALTY or not is_final
            else int(32 * penalty) / 32
        )
        penalty = max(penalty, 1 / 32 if is_final else _LEAST_PENALTY)
        return Penalties(penalty, penalty)
