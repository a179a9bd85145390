"""A bias spelled out for the kernels: every literal but for its variables."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Bias
from relearn.data.modes import CONSTANT, INPUT, OUTPUT
from relearn.data.problems import Problem
from relearn.engine.database import Database
from relearn.engine.jit import Ids, Longs
from relearn.engine.views import Stored
from relearn.logic.clauses import Clause
from relearn.logic.terms import (
    Term,
    Var,
    arguments,
    compound,
    match,
    predicate_of,
    substitute,
    variables,
)
from relearn.search.programs import kernels
from relearn.search.programs.islands import links_of, local_types
from relearn.search.programs.literal_forms import Form, comparison_forms, lookups
from relearn.search.programs.prices import Tariff
from relearn.search.vocabulary import Vocabulary

_ONCE_BITS, _MOST_COMPARED = 30, 500


class Start(NamedTuple):
    """What a body begins with. Sets of variables are the bits of an integer."""

    head: Term
    variables: tuple[Var, ...]
    types: tuple[str, ...]
    available: int  # for use as inputs
    pending: int  # that the body has to mention
    used_once: int = 0

    @property
    def inputs(self) -> tuple[Var, ...]:
        return tuple(v for n, v in enumerate(self.variables) if self.available >> n & 1)

    @classmethod
    def of(cls, problem: Problem, bias: Bias) -> "Start":
        head = [argument for argument in problem.mode.arguments if argument.role != CONSTANT]
        numbered = variables(problem.head)
        needed = [numbered[n] for n in bias.constraints.body_variables if n < len(numbered)]
        return cls(
            problem.head,
            tuple(argument.variable for argument in head),
            tuple(argument.type for argument in head),
            sum((argument.role == INPUT) << n for n, argument in enumerate(head)),
            sum(
                (bias.datalog or argument.role == OUTPUT or argument.variable in needed) << n
                for n, argument in enumerate(head)
            ),
        )


class Forms:
    """Forms by number, and the same as arrays. One may be added at any time."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        bias: Bias,
        start: Start,
        tariff: Tariff,
        database: Database | None = None,
    ) -> None:
        self.vocabulary, self.database = vocabulary, database or vocabulary.database
        self.bias, self.start, self.tariff = bias, start, tariff
        self.forms: list[Form] = []
        self.calls: list[Form] = []  # one for each goal
        self.types: dict[str, int] = {}
        self.is_whole = True  # whether the forms say all that the bias does
        self.compares = False  # whether any form needs the values of numbers
        self._goals: dict[object, int] = {}
        self._rows = np.empty((0, kernels.FORM_WIDTH), np.int32)
        self._numbers = np.empty((2, 0))  # prices and constants

    def type_number(self, name: str) -> int:
        return self.types.setdefault(name, len(self.types))

    def add(self, form: Form) -> int:
        number, goal = len(self.forms), self._goals.setdefault(form.key, len(self._goals))
        self.forms.append(form)
        self.compares |= form.kind >= kernels.LESS
        if goal == len(self.calls):
            self.calls.append(form)
        if number == len(self._rows):
            self._rows = np.resize(self._rows, (2 * number + 16, kernels.FORM_WIDTH))
            self._numbers = np.hstack([self._numbers, np.empty((2, number + 16))])
        self._encode(form, goal, self._rows[number])
        self._numbers[:, number] = self.tariff.body(form.goals), form.constant
        return number

    def _encode(self, form: Form, goal: int, row: Ids) -> None:
        constraints, predicate = self.bias.constraints, predicate_of(form.call)
        once = constraints.only_once[:_ONCE_BITS]
        is_computed = self.database.relation(predicate) is None
        row[:] = -1
        row[kernels.KIND], row[kernels.GOAL] = form.kind, goal
        row[kernels.ARITY] = len(form.variables)
        row[kernels.INPUTS] = sum(1 << n for n in form.inputs)
        row[kernels.ONCE] = 1 << once.index(predicate.name) if predicate.name in once else 0
        row[kernels.REPEATS] = self._may_repeat(form)
        row[kernels.BY_INPUTS] = is_computed and self.database.dependencies.is_steadfast(form.call)
        row[kernels.TYPES :][: len(form.types)] = [*map(self.type_number, form.types)]
        head = arguments(self.start.head)
        for fixed in constraints.fixed_arguments:
            if fixed.predicate == predicate and fixed.head_position < len(head):
                own, target = arguments(form.call)[fixed.position], head[fixed.head_position]
                if own in form.variables and target in self.start.variables:
                    at = kernels.FIXED + form.variables.index(own)
                    row[at] = self.start.variables.index(target)

    def add_all(self, forms: Iterable[Form]) -> "Forms":
        """With the directions of each goal side by side."""
        by_goal: dict[object, dict[object, Form]] = {}
        for form in forms:
            predicate = predicate_of(form.goals[-1])
            banned = (
                b.clause is None and b.matches(0, predicate) for b in self.bias.constraints.bans
            )
            if len(form.variables) > kernels.MAX_ARITY:
                self.is_whole = False
            elif not any(banned):
                by_goal.setdefault(form.key, {}).setdefault(form.inputs, form)
        meanings = set()
        for key, directions in by_goal.items():
            if (meaning := self._meaning([*directions.values()]) or key) not in meanings:
                meanings.add(meaning)
                for form in directions.values():
                    self.add(form)
        return self

    def _meaning(self, directions: list[Form]) -> object:
        """Equal for small stored relations that differ only in name: one will do for them all."""
        form, constraints = directions[0], self.bias.constraints
        relation = self.database.relation(predicate_of(form.call))
        named = constraints.only_once or constraints.fixed_arguments or constraints.bans
        if named or not form.is_flat or relation is None or len(relation) > _MOST_COMPARED:
            return None
        columns = relation.since()
        rows = (
            columns.take(np.lexsort(columns), axis=1).tobytes() if columns.size else len(relation)
        )
        return form.kind, form.types, frozenset(each.inputs for each in directions), rows

    def once(self, number: int) -> int:
        """A bit for the form's predicate, if a clause may have only one such literal."""
        return int(self._rows[number, kernels.ONCE])

    def is_stored(self, number: int) -> bool:
        return self.database.relation(predicate_of(self.forms[number].call)) is not None

    def branches(self, number: int) -> bool:
        """Whether a stored relation has several answers for some input."""
        form = self.forms[number]
        view = self.database.view(form.call, [form.variables[n] for n in form.inputs])
        return isinstance(view, Stored) and view.index.largest_group > 1

    @property
    def has_even_prices(self) -> bool:
        return bool((self._numbers[0, : len(self.forms)] == 1).all())

    @property
    def has_parts(self) -> bool:
        """Whether the parts of a body are free of each other: they share no limit on a type."""
        counts = self.bias.constraints.type_counts
        return all(limit.number <= self.start.types.count(limit.type) for limit in counts)

    def _may_repeat(self, form: Form) -> bool:
        """Whether the goal can hold with one variable in two places, and say something by it."""
        if form.kind > kernels.FAILS or len(set(form.types)) == len(form.types):
            return False
        view = self.database.relation(predicate_of(form.call))
        if view is None:
            return len(form.variables) > 2
        return any((a == b).any() for a, b in combinations(view.since(), 2))

    def language(self, position: int = 0, repeats: bool | None = None) -> kernels.Language:
        """For the clause at this position. `repeats` lets a literal have one variable twice."""
        rows = self._rows[: len(self.forms)].copy()
        rows[:, kernels.REPEATS] *= self.bias.equate if repeats is None else repeats
        prices, constants = self._numbers[:, : len(rows)].copy()
        for ban in self.bias.constraints.bans:
            prices[[ban.matches(position, predicate_of(f.goals[-1])) for f in self.forms]] = np.inf
        for name in self.start.types:
            self.type_number(name)
        room = np.full(len(self.types), kernels.MAX_VARS, np.int32)
        for limit in self.bias.constraints.type_counts:
            if limit.type in self.types:
                room[self.types[limit.type]] = min(limit.number, kernels.MAX_VARS)
        types = rows[:, kernels.TYPES : kernels.FIXED, None]
        reach = (types == np.arange(len(room))).sum(axis=1).max(axis=0, initial=0)
        bottom = np.empty((0, 1 + kernels.MAX_ARITY), np.int32)
        links = self._links(room)
        return kernels.Language(
            rows, prices, constants, links, room, reach.astype(np.int32), bottom
        )

    def _links(self, room: Ids) -> Longs:
        goals = groupby(range(len(self.forms)), self._rows[:, kernels.GOAL].item)
        groups = ([self.forms[n] for n in numbers] for _, numbers in goals)
        shapes = {(group[0].types, tuple(form.inputs for form in group)) for group in groups}
        head, most = self.start.types, dict(zip(self.types, room.tolist(), strict=True))
        shared = Counter(kind for n, kind in enumerate(head) if self.start.available >> n & 1)
        return links_of(self.forms, shapes, local_types(self.forms, head, shared, most), self.types)

    def goals(self, literals: Ids, known: Sequence[Var]) -> list[tuple[Form, list[Var]]]:
        """The literals of a body as the kernel gives them, with variables for their numbers."""
        terms, found = [*known, *(Var() for _ in range(kernels.MAX_VARS))], []
        for number, *args in literals.tolist():
            if number < 0:
                break
            form = self.forms[number]
            found.append((form, [terms[n] for n in args[: len(form.variables)]]))
        return found

    def clause(self, literals: Ids, start: Start) -> Clause:
        """An equation on an input of the head is applied to the head."""
        body = scheduled(self.goals(literals, start.variables), start)
        assert body is not None
        head = start.head
        for n, goal in enumerate(body):
            left, right = match(body[n], "=", 2) or (goal, goal)
            own = variables(head)
            if left in own and (right in own or not variables(right)) and type(left) is Var:
                head, *body = (substitute(term, {left: right}) for term in (head, *body))
                body[n] = "true"
        return Clause(head, tuple(goal for goal in body if goal != "true"))


def scheduled(
    literals: list[tuple[Form, list[Var]]], start: Start, last: Form | None = None
) -> list[Term] | None:
    """The goals in their order, but each test as early as it can be and each goal after its inputs.

    `last` is never hurried. None if some goal cannot get its inputs.
    """
    bound = set(start.inputs)
    waiting, body = list(literals), []
    while waiting:
        tests = (each for each in waiting if bound.issuperset(each[1]) and each[0] is not last)
        ready = (each for each in waiting if bound.issuperset(each[1][n] for n in each[0].inputs))
        if (literal := next(tests, None) or next(ready, None)) is None:
            return None
        waiting = [each for each in waiting if each is not literal]
        bound.update(literal[1])
        body += literal[0].applied(literal[1])
    return body


def spelled_out(
    vocabulary: Vocabulary, bias: Bias, start: Start, constants: int, cuts: int
) -> Iterator[Form]:
    """With at most so many constants for each mode, and so many thresholds for each type."""
    for literal in vocabulary.literals:
        if literal.only_names:
            for goal in literal.names[0].values():
                yield Form(
                    kernels.HOLDS, (goal,), (*variables(goal),), literal.mode.types[:1], (0,), goal
                )
        elif not literal.recursive and not literal.names:
            filled = vocabulary.instances(literal, constants) if literal.constants else [literal]
            for each in filled:
                yield from lookups(each)
    for comparison in vocabulary.comparisons:
        yield from comparison_forms(vocabulary, comparison, constants, cuts)
    if bias.equate:
        for kind in (kind for kind, count in Counter(start.types).items() if count > 1):
            pair = Var(), Var()
            yield Form(kernels.EQUAL, (compound("=", *pair),), pair, (kind, kind), (0, 1))
