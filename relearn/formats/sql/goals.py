"""Translates goals into SQL, by running them on values that only the database will know.

Facts are tables. Rules are unfolded where they are called, or become named subqueries.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from relearn.engine.dependencies import Dependencies
from relearn.engine.jit import Ids
from relearn.engine.procedures import is_provided
from relearn.engine.program import Definition, Program
from relearn.engine.symbols import Symbols
from relearn.formats.sql import syntax
from relearn.formats.sql.builtins import BUILTINS, library
from relearn.formats.sql.syntax import Dialect, Names, NoExactSql
from relearn.formats.sql.terms import Branch, Cell, Value
from relearn.logic.clauses import NEGATIONS, Clause, unqualified
from relearn.logic.terms import (
    Predicate,
    Term,
    Var,
    arguments,
    compound,
    conjunction,
    is_callable,
    match,
    operands,
    predicate_of,
    rename,
)

_MOST_BRANCHES = 2000
_DEEPEST = 60


class Table(NamedTuple):
    name: str
    columns: tuple[str, ...]
    numerals: frozenset[str] = frozenset()  # the columns that are known to hold only numbers

    @classmethod
    def of(cls, name: str, width: int) -> "Table":
        return cls(syntax.name(name), tuple(f"c{n + 1}" for n in range(width)))

    def like(self, rows: Ids, symbols: Symbols) -> "Table":
        numeric = (len(cells) and np.isfinite(cells).all() for cells in symbols.numbers[rows])
        return self._replace(numerals=frozenset(compress(self.columns, numeric)))

    def cells(self, alias: str) -> list[Cell]:
        return [Cell(f"{alias}.{c}", is_numeral=c in self.numerals) for c in self.columns]

    def __str__(self) -> str:
        """A table needs a column, though a predicate needs no argument."""
        return f"{self.name}({', '.join(self.columns) or 'holds'})"

    def described(self) -> str:
        numerals = f", with numbers in {' and '.join(sorted(self.numerals))}"
        return f"{self}{numerals * bool(self.numerals)}"


class _Case(NamedTuple):
    """With `commits`, the later cases count only where `guard` fails."""

    pairs: Sequence[tuple[Value, Value]]
    guard: Sequence[Term]
    rest: Sequence[Term]
    commits: bool = False
    facts: Table | None = None


class Translator:
    """Unless the program `is_whole`, whatever it does not define is taken to be a table."""

    def __init__(self, program: Program, is_whole: bool, dialect: Dialect, names: Names) -> None:
        self.program, self.is_whole, self.dialect, self.names = program, is_whole, dialect, names
        self.dependencies = Dependencies(program)
        self.facts: dict[Predicate, Table] = {}
        self._named: dict[Table, str] = {}
        self._whole: dict[Predicate, Table] = {}
        self._active: dict[Predicate, Callable[[Term, Branch], list[Branch]]] = {}
        self._aliases, self._depth = count(1), 0

    def solve(self, goals: Iterable[Term], branch: Branch) -> list[Branch]:
        branches = [branch]
        for goal in goals:
            branches = [after for before in branches for after in self._step(goal, before)]
            if len(branches) > _MOST_BRANCHES:
                raise NoExactSql(f"a rule unfolds into over {_MOST_BRANCHES:,} alternatives")
        return branches

    def holds(self, goals: Sequence[Term], branch: Branch) -> str:
        return _any_of(self.solve(goals, branch.inner()))

    def subqueries(self, statement: str) -> list[str]:
        """Those that it needs, each after those that it reads."""

        def read_by(text: str) -> list[Table]:
            return [table for table in self._named if f"{table.name} AS t" in text]

        needs, pending = dict[Table, list[Table]](), read_by(statement)
        for table in pending:
            needs[table] = [other for other in read_by(self._named[table]) if other != table]
            pending += [other for other in needs[table] if other not in pending]
        try:
            ordered = [*TopologicalSorter(needs).static_order()]
        except CycleError:
            raise NoExactSql("two recursions depend on each other") from None
        return [f"{table} AS {syntax.bracketed(self._named[table])}" for table in ordered]

    def _step(self, goal: Term, branch: Branch) -> list[Branch]:
        """Alternatives that bind nothing are one test."""
        options = self._call(goal, branch.inner())
        if len(options) > 1 and not branch.free(goal) and not any(o.recursions for o in options):
            return branch.tested(_any_of(options))
        return [branch.joined(option) for option in options]

    def _call(self, called: Term, branch: Branch) -> list[Branch]:
        goal = branch.value(unqualified(called))
        if isinstance(goal, Cell) or not is_callable(goal):
            raise NoExactSql("it calls a goal that comes from the data")
        predicate, args = predicate_of(goal), arguments(goal)
        if predicate in self._active:
            return self._active[predicate](goal, branch)
        if predicate in self.program.definitions:
            return self._defined(goal, branch)
        if predicate in ((",", 2), ("call", 1)):
            return self.solve(args, branch)
        if predicate in NEGATIONS:
            return branch.tested(syntax.negated(self.holds(args, branch)))
        if predicate in ((";", 2), ("->", 2), ("once", 1)):
            return [*self._choose(_alternatives(goal), goal, branch)]
        if not self.is_whole and _may_be_table(predicate):
            return self._rows(self._table(predicate), args, branch)
        if predicate in BUILTINS and (found := BUILTINS[predicate](branch, *args)) is not None:
            return found
        if predicate in library() and not self._hides(predicate):
            return self._defined(goal, branch)
        if is_provided(predicate):
            raise NoExactSql(f"it calls {predicate}")
        return []

    def _hides(self, predicate: Predicate) -> bool:
        """Whether the program has its own definition of something that the library's calls."""
        return bool(self.dependencies.called_by(*_goals(library()[predicate])))

    def _defined(self, goal: Term, branch: Branch) -> list[Branch]:
        predicate = predicate_of(goal)
        is_own = predicate in self.program.definitions
        rules = self._definition(predicate).rules
        is_recursive = predicate in self.dependencies.reach(predicate) or (
            not is_own and predicate in map(predicate_of, self.dependencies.leaves(*_goals(rules)))
        )
        if any(other in self._active for other in self.dependencies.component(predicate)):
            return self._unfolded(goal, branch)
        if (is_recursive or len(rules) > 1) and self._is_finite(predicate):
            if predicate not in self._whole:
                self._whole[predicate] = self._answers(goal, (), branch)
            return self._rows(self._whole[predicate], arguments(goal), branch)
        if is_recursive:
            given = tuple(n for n, arg in enumerate(arguments(goal)) if not branch.free(arg))
            return self._rows(self._answers(goal, given, branch), arguments(goal), branch)
        return self._unfolded(goal, branch)

    def _is_finite(self, predicate: Predicate) -> bool:
        """Whether it is Datalog, with the tables that the program leaves undefined."""
        if predicate not in self.program.definitions:
            return False
        if self.is_whole:
            return self.dependencies.is_datalog(predicate)
        program = replace(self.program, definitions=dict(self.program.definitions))
        goals = _goals(rule for each in program.definitions.values() for rule in each.rules)
        for called in map(predicate_of, self.dependencies.leaves(*goals)):
            if _may_be_table(called):
                program.declare(called)
        return Dependencies(program).is_datalog(predicate)

    def _definition(self, predicate: Predicate) -> Definition:
        own = self.program.definitions.get(predicate)
        return own or Definition(predicate, [*library()[predicate]])

    def _unfolded(self, goal: Term, branch: Branch) -> list[Branch]:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise NoExactSql(f"its rules call each other over {_DEEPEST} deep")
        found = [*self._choose(self._cases(goal), goal, branch)]
        self._depth -= 1
        return found

    def _cases(self, goal: Term) -> Iterator[_Case]:
        definition = self._definition(predicate_of(goal))
        is_first_run = True
        for part in _linear(definition).parts:
            if isinstance(part, Clause):
                head, body = arguments(rename(compound("", part.head, conjunction(part.body))))
                goals = operands(body)
                cut = len(goals) - goals[::-1].index("!") if "!" in goals else 0
                guard = [each for each in goals[:cut] if each != "!"]
                pairs = [*zip(arguments(head), arguments(goal), strict=True)]
                yield _Case(pairs, guard, goals[cut:], cut > 0)
            elif is_first_run:
                is_first_run = False
                yield _Case((), (), (), facts=self._table(definition.predicate))
            elif any("!" in rule.body for rule in definition.rules):
                raise NoExactSql(f"{definition.predicate} has cuts among its facts")

    def _choose(self, cases: Iterable[_Case], goal: Term, branch: Branch) -> Iterator[Branch]:
        for case in cases:
            if case.facts:
                yield from self._rows(case.facts, arguments(goal), branch)
                continue
            passed = []
            for entered in branch.inner().unified(*case.pairs):
                passed = self.solve(case.guard, entered)
                is_choice = len(passed) > 1 or any(each.tables for each in passed)
                if is_choice and entered.free(*case.guard) & entered.free(goal, *case.rest):
                    raise NoExactSql("a cut or a condition keeps only the first of some answers")
            for each in passed:
                yield from self.solve(case.rest, branch.joined(each))
            if case.commits:
                if not (left := branch.tested(syntax.negated(_any_of(passed)))):
                    return
                branch = left[0]

    def _table(self, predicate: Predicate) -> Table:
        if predicate not in self.facts:
            table = Table.of(self.names.new(predicate.name), predicate.arity)
            facts = self.program.definitions.get(predicate, Definition(predicate)).facts
            self.facts[predicate] = table.like(facts, self.program.symbols)
        return self.facts[predicate]

    def _rows(self, table: Table, args: Sequence[Term], branch: Branch) -> list[Branch]:
        alias = f"t{next(self._aliases)}"
        reading = replace(branch, tables=(*branch.tables, f"{table.name} AS {alias}"))
        return reading.unified(*zip(args, table.cells(alias), strict=True))

    def _answers(self, goal: Term, given: tuple[int, ...], caller: Branch) -> Table:
        """A subquery with a predicate's true atoms: all, or those that fit the calls made to it.

        The calls are found first, by following the recursion down from the arguments that are
        `given` at every level. The answers are then built on the way back up.
        """
        predicate = predicate_of(goal)
        head = compound(predicate.name, *(Var() for _ in range(predicate.arity)))
        calls = Table.of(self.names.new(f"{predicate.name} calls"), len(given))
        made: list[tuple[Term, Branch]] = []

        def entered(on_recursion: Callable[[Term, Branch], list[Branch]]) -> list[Branch]:
            start = Branch(self.dialect)
            if given:
                [start] = self._rows(calls, [arguments(head)[n] for n in given], start)
            self._active[predicate] = on_recursion
            found = self._unfolded(head, start)
            del self._active[predicate]
            return found

        def noted(call: Term, branch: Branch) -> list[Branch]:
            made.append((call, branch))
            return []

        def answered(call: Term, branch: Branch) -> list[Branch]:
            if branch.flattened().recursions:
                raise NoExactSql(f"a rule of {predicate} calls it twice, and SQL can follow one")
            return self._rows(answers, arguments(call), replace(branch, recursions=1))

        if given:
            entered(noted)
            kept = tuple(n for n in given if not any(b.free(arguments(c)[n]) for c, b in made))
            if kept != given:
                return self._answers(goal, kept, caller)
            first, *steps = (
                _listed(branch.flattened(), [arguments(call)[n] for n in given])
                for call, branch in [(goal, caller), *made]
            )
            self._named[calls] = self.dialect.recursion(calls.name, [first], steps)
        answers = Table.of(self.names.new(f"{predicate.name} answers"), predicate.arity)
        found = entered(answered)
        start, steps = (
            [_listed(each, arguments(head)) for each in found if each.recursions == recursions]
            for recursions in (0, 1)
        )
        nothing = syntax.select([syntax.as_text("NULL")] * predicate.arity, [], [syntax.FALSE])
        self._named[answers] = self.dialect.recursion(answers.name, start or [nothing], steps)
        return answers


def _listed(branch: Branch, args: Sequence[Term]) -> str:
    return branch.select([*map(branch.text, args)])


def _any_of(branches: Sequence[Branch]) -> str:
    if any(branch.recursions for branch in branches):
        raise NoExactSql("it recurses inside a negation or a condition")
    return syntax.either(branch.condition() for branch in branches)


def _goals(rules: Iterable[Clause]) -> list[Term]:
    return [goal for rule in rules for goal in rule.body]


def _may_be_table(predicate: Predicate) -> bool:
    """Tasks define their own `succ/2` and `length/2`, but not their own `is/2`."""
    is_test = predicate in BUILTINS and (predicate.arity < 2 or predicate.name in ("is", "dif"))
    return not is_test and (predicate.name[:1].isalnum() or not is_provided(predicate))


def _alternatives(goal: Term) -> Iterator[_Case]:
    if once := match(goal, "once", 1):
        yield _Case((), once, (), True)
        return
    for side in operands(goal, ";"):
        if branches := match(side, "->", 2):
            yield _Case((), branches[:1], branches[1:], True)
        else:
            yield _Case((), (), [side])


def _linear(definition: Definition) -> Definition:
    """`p(A,B) :- p(A,C), p(C,B)` says the same if its first goal uses only the other rules."""
    name, (a, b, c) = definition.predicate.name, (Var() for _ in range(3))
    head, first, second = compound(name, a, b), compound(name, a, c), compound(name, c, b)
    keys = {Clause(head, (first, second)).key, Clause(head, (second, first)).key}
    others = [rule for rule in definition.rules if rule.key not in keys]
    if len(others) in (len(definition.rules), len(definition.parts)) or definition.facts.size:
        return definition
    steps = (Clause(head, (compound("=", first, r.head), *r.body, second)) for r in others)
    return Definition(definition.predicate, [*others, *steps])
