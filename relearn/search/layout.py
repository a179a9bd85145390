"""The columns of a clause's binding table, and every test that could be made on them.

A determinate literal has at most one answer, so its outputs can be carried as extra columns
before the clause commits to it. A test on such a column brings the literals behind it along. That
gives FOIL's determinate literals with none left over to prune. Only a literal with several
answers changes the rows, so a layout depends on those alone, and many clauses share one.

Links, the literals that bind columns, are numbered. A set of them is the bits of an integer.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations, product
from math import prod
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Bias
from relearn.data.modes import CONSTANT, OUTPUT, Mode
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Ids
from relearn.logic.terms import Var, arguments
from relearn.search.vocabulary import Access, Comparison, Literal, Vocabulary

MAX_LATENT_COLUMNS = 80  # for each literal that changes the rows
_FEW_COLUMNS = 12  # so few that determinate chains may run deeper than usual
_USUAL_DEPTH, _GREATEST_DEPTH = 2, 5
_MAX_TESTS_PER_LITERAL = 400
_MAX_COMPARED = 20  # columns of one type


class Column(NamedTuple):
    """`needs` is the links behind its values; `input_needs` adds what using it as an input does."""

    variable: Var
    type: str
    needs: int
    input_needs: int
    depth: int = 0  # literals between it and the head
    latency: int = 0  # determinate literals between it and the last that changed the rows
    steadfast: bool = True


class Test(NamedTuple):
    """`columns` has an entry for each argument of the literal or comparison; None is unbound."""

    kind: int
    source: Literal | Comparison | None  # None for an equality, or for being present at all
    columns: tuple[int | None, ...]
    needs: int
    bits: float
    access: Access | None = None

    @property
    def keys(self) -> list[int]:
        return [column for column in self.columns if column is not None]

    @property
    def is_presence(self) -> bool:
        """Whether it only asks that a determinate literal has an answer."""
        return self.source is None and self.columns[0] == self.columns[1]

    @property
    def new_arguments(self) -> list[int]:
        """Where the literal binds a new variable."""
        if not isinstance(self.source, Literal) or self.kind == kinds.ABSENT:
            return []
        return [n for n in self.source.outputs if self.columns[n] is None]


class Link(NamedTuple):
    """The test that binds the columns from `column` on. None stands for a duty of the head."""

    test: Test | None
    column: int
    keys: Ids


class Layout:
    """Column 0 is the example. `tests[fresh:]` are those that the parent layout lacks.

    The head has two links of its own for each variable. The first is taken up when the body
    mentions the variable. The second, for an output, is needed to use it as an input, and comes
    only with the first.
    """

    def __init__(self, vocabulary: Vocabulary, bias: Bias, head: Mode) -> None:
        self.vocabulary = vocabulary
        self.bias = bias
        self.head = [argument for argument in head.arguments if argument.role != CONSTANT]
        self.head_terms = arguments(head.template)
        self.columns = [Column(Var(), "", 0, 0)]
        self.links = [Link(None, 0, np.empty(0, np.int32))] * (2 * len(self.head))
        for n, argument in enumerate(self.head):
            gate = 2 << 2 * n if argument.role == OUTPUT else 1 << 2 * n
            self.columns.append(Column(argument.variable, argument.type, 1 << 2 * n, gate))
        self.tests: list[Test] = []
        self.fresh = 0
        self.first_latent = len(self.links)
        self.lineage = [self]
        self.broken = 0  # links that raised an error on some row
        self.named_in_body = [
            term for n, term in enumerate(self.head_terms) if n in bias.constraints.body_variables
        ]
        self.known: dict[object, tuple[tuple[int | None, ...], ...]] = {}  # links, by signature
        self.children: dict[int, Layout] = {}
        self._grow(1)

    def child(self, number: int) -> "Layout":
        """The layout after joining the literal of one test."""
        if number not in self.children:
            child = self.children[number] = Layout.__new__(Layout)
            child.__dict__ = {
                name: value.copy() if isinstance(value, list | dict) else value
                for name, value in self.__dict__.items()
            }
            child.children, child.fresh, child.first_latent = (
                {},
                len(self.tests),
                len(self.links) + 1,
            )
            child.lineage.append(child)
            child._bind(self.tests[number], latent=False)
            child._grow(len(self.columns))
        return self.children[number]

    def _bind(self, test: Test, latent: bool) -> None:
        literal, inputs = test.source, [self.columns[n] for n in test.keys]
        assert isinstance(literal, Literal)
        needs = test.needs | 1 << len(self.links)
        self.links.append(Link(test, len(self.columns), np.array(test.keys, np.int32)))
        depth = 1 + max((column.depth for column in inputs), default=0)
        latency = 1 + max((column.latency for column in inputs), default=0) if latent else 0
        filled = list(test.columns)
        for n in test.new_arguments:
            filled[n] = len(self.columns)
            kind = literal.arguments[n].type
            self.columns.append(
                Column(Var(), kind, needs, needs, depth, latency, literal.steadfast)
            )
        self.known[literal.signature] = (*self.known.get(literal.signature, ()), tuple(filled))

    def _grow(self, start: int) -> None:
        """Add the determinate columns and the tests that columns from `start` on make possible."""
        determinate = [literal for literal in self.vocabulary.literals if literal.determinate]
        frontier, room = start, len(self.columns) + MAX_LATENT_COLUMNS
        for depth in range(_GREATEST_DEPTH):
            known = len(self.columns)
            if frontier == known or (depth >= _USUAL_DEPTH and known - start > _FEW_COLUMNS):
                break
            by_type = self._by_type()
            for literal in determinate:
                for test in self._literal_tests(literal, by_type, frontier, bind_outputs=False):
                    if len(self.columns) < room and not self._is_known(test):
                        self._bind(test, latent=True)
                        present = (self.links[-1].column,) * 2
                        self.tests.append(
                            Test(kinds.EQUAL, None, present, self.columns[-1].needs, 0.0)
                        )
            frontier = known
        by_type = self._by_type()
        self.tests += self._equalities(by_type, start)
        seen = set()
        for literal in self.vocabulary.literals:
            for test in self._literal_tests(literal, by_type, start, bind_outputs=True):
                if (literal.signature, test.columns) not in seen and not self._is_known(test):
                    seen.add((literal.signature, test.columns))
                    self.tests.append(test)
        for comparison in self.vocabulary.comparisons:
            self.tests += self._comparison_tests(comparison, by_type, start)

    def _by_type(self) -> dict[str, list[int]]:
        by_type: dict[str, list[int]] = {}
        for number, column in enumerate(self.columns):
            by_type.setdefault(column.type, []).append(number)
        return by_type

    def _is_known(self, test: Test) -> bool:
        """Whether a link says the same already, or fixes what the test would look up."""
        literal = test.source
        assert isinstance(literal, Literal)
        for columns in self.known.get(literal.signature, ()):
            if columns == test.columns:
                return True
            for function in self.vocabulary.functions.get(literal.signature, ()):
                same_inputs = all(columns[n] == test.columns[n] for n in function.inputs)
                # Where a cut is involved, a call with its output bound is a different question.
                if same_inputs and (function.steadfast or len(test.keys) == len(function.inputs)):
                    return True
        return False

    def _literal_tests(
        self, literal: Literal, by_type: dict[str, list[int]], start: int, bind_outputs: bool
    ) -> Iterator[Test]:
        choices: list[Sequence[int | None]] = []
        for n, argument in enumerate(literal.arguments):
            same = by_type.get(argument.type, [])
            if n in literal.inputs and not same:
                return
            bound = same if n in literal.inputs or (bind_outputs and n in literal.outputs) else []
            choices.append(bound if n in literal.inputs else [None, *bound])
        newest = max((choice[-1] or 0 for choice in choices), default=0)
        if newest < start and (start > 1 or literal.inputs):
            return
        if prod(map(len, choices)) > _MAX_TESTS_PER_LITERAL:
            choices = self._narrowed(choices)
        kind = kinds.MATCHED_VALUE if literal.constants else kinds.EXISTS
        kind = kinds.ABSENT if literal.mode.negated else kind
        restricted = literal.recursive or self.bias.constraints.fixed_arguments
        for columns in product(*choices):
            bound_at, needs, fresh = [], 0, start == 1
            for n, number in enumerate(columns):
                if number is not None:
                    bound_at.append(n)
                    column = self.columns[number]
                    as_input = kind == kinds.ABSENT or n in literal.inputs
                    needs |= column.input_needs if as_input else column.needs
                    fresh |= number >= start
            if not fresh or (restricted and not self._is_allowed(literal, columns)):
                continue
            access = self.vocabulary.access(literal, bound_at)
            test = Test(kind, literal, columns, needs, literal.bits, access)
            if not test.new_arguments or self._may_bind(test):
                yield test

    def _narrowed(self, choices: list[Sequence[int | None]]) -> list[Sequence[int | None]]:
        """Too many combinations: give up the columns that lie furthest from the clause."""

        def distance(number: int | None) -> tuple[int, int]:
            return (-1, 0) if number is None else (self.columns[number].latency, -number)

        ordered = [sorted(choice, key=distance) for choice in choices]
        while prod(map(len, ordered)) > _MAX_TESTS_PER_LITERAL:
            max(reversed(ordered), key=len).pop()
        return list(ordered)

    def _is_allowed(self, literal: Literal, columns: tuple[int | None, ...]) -> bool:
        terms = [None if n is None else self.columns[n].variable for n in columns]
        if literal.recursive:  # with the head's own inputs, a call could only prove itself
            own = [argument.variable for argument in self.head]
            return len(own) != len(terms) or any(terms[n] is not own[n] for n in literal.inputs)
        return len(terms) != literal.mode.predicate.arity or all(
            terms[fixed.position] in self.head_terms[fixed.head_position : fixed.head_position + 1]
            for fixed in self.bias.constraints.fixed_arguments
            if fixed.predicate == literal.mode.predicate
        )

    def _may_bind(self, test: Test) -> bool:
        limits, counts = self.bias.limits, self.bias.constraints.type_counts
        if limits.max_depth is not None:
            depth = 1 + max((self.columns[n].depth for n in test.keys), default=0)
            if depth > limits.max_depth:
                return False
        assert isinstance(test.source, Literal)
        return not any(
            test.source.arguments[n].type == count.type
            and sum(argument.type == count.type for argument in self.head) >= count.number
            for count in counts
            for n in test.new_arguments
        )

    def _equalities(self, by_type: dict[str, list[int]], start: int) -> Iterator[Test]:
        """Pairs that no literal's own tests make equal. Each is written by merging variables."""
        bits = self.vocabulary.condition_bits / 2
        for numbers in by_type.values():
            for left, right in combinations(numbers if numbers[-1] >= start else (), 2):
                first, second = self.columns[left], self.columns[right]
                if right < start or not second.steadfast:
                    continue
                if right <= len(self.head):
                    allowed = self.bias.equate
                else:
                    is_output = first.needs != first.input_needs
                    allowed = second.latency > 0 or (is_output and first.steadfast)
                if allowed:
                    cost = bits * (2 if right <= len(self.head) else 0.5)
                    yield Test(kinds.EQUAL, None, (left, right), first.needs | second.needs, cost)

    def _comparison_tests(
        self, comparison: Comparison, by_type: dict[str, list[int]], start: int
    ) -> Iterator[Test]:
        kind, mode, _ = comparison
        bits = self.vocabulary.condition_bits
        first, *second = (by_type.get(a.type, []) for a in mode.arguments if a.role != CONSTANT)
        if not second:
            for number in first:
                column = self.columns[number]
                merges = kind == kinds.VALUE
                if number >= start and (column.steadfast or not merges):
                    needs = column.needs if merges else column.input_needs
                    cheap = merges and number > len(self.head)
                    yield Test(kind, comparison, (number, None), needs, 1.0 if cheap else bits)
            return
        symmetric = kind in (kinds.EQUAL, kinds.UNEQUAL)
        if first is second[0]:
            pairs = (combinations if symmetric else permutations)(first[-_MAX_COMPARED:], 2)
        else:
            pairs = product(first[-_MAX_COMPARED:], second[0][-_MAX_COMPARED:])
        for left, right in pairs:
            if max(left, right) >= start:
                needs = self.columns[left].input_needs | self.columns[right].input_needs
                if kind == kinds.OFFSET:
                    needs = self.columns[left].needs | self.columns[right].input_needs
                yield Test(kind, comparison, (left, right), needs, bits)
