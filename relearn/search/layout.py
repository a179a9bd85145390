"""The columns of a clause's binding table, and every test that could be made on them.

A determinate literal has at most one answer, so its outputs can be carried as latent columns
before the clause commits to it. A test on such a column brings the literals behind it along. That
gives FOIL's determinate literals with none left over to prune. Only a literal with several
answers changes the rows, so a layout depends on those alone, and many clauses share one.

Links, the literals that bind columns, are numbered. A set of them is the bits of an integer.
"""

import copy
from collections import Counter
from collections.abc import Iterator
from functools import partial
from math import log2
from typing import NamedTuple

import numpy as np

from relearn.data.bias import Bias
from relearn.data.modes import CONSTANT, OUTPUT, Mode
from relearn.engine import join_kernels as kinds
from relearn.engine.jit import Ids
from relearn.logic.terms import Var, arguments
from relearn.search.fillings import Family, Filling, Slot, fill
from relearn.search.literals import Access, Comparison, Literal
from relearn.search.vocabulary import Vocabulary

# These limits are for what one literal that changes the rows adds, or the head.
_MAX_LATENT = 80
_HEAD_LATENT_OF_A_TYPE, _LATENT_OF_A_TYPE = 16, 6
_OLD_LATENT_EQUATED = 12
_WORK_PER_TEST = 1500
_FEW_LATENT = 20  # so few that determinate chains from the head may run deeper than usual
_USUAL_DEPTH, _GREATEST_DEPTH = 2, 5
_LATENT_SHARE = 0.6  # of a literal's bits: one that only looks a value up cannot overfit by itself
_HEAD_TESTS, _LITERAL_TESTS = 1200, 240


class Column(NamedTuple):
    """`needs` is the links behind its values; `input_needs` adds what using it as an input does."""

    variable: Var
    type: str
    needs: int
    input_needs: int
    depth: int = 0  # literals between it and the head
    latent: bool = False
    steadfast: bool = True


class Test(NamedTuple):
    """`columns` has an entry for each argument of the literal or comparison; None is unbound."""

    kind: int
    source: Literal | Comparison | None  # None for an equality, or for being present at all
    columns: Filling
    needs: int
    bits: float
    access: Access | None = None
    new_arguments: tuple[int, ...] = ()  # where the literal binds a new variable
    is_implied: bool = False  # a fact that the clause has joined already satisfies it

    @property
    def keys(self) -> list[int]:
        return [column for column in self.columns if column is not None]

    @property
    def is_presence(self) -> bool:
        """Whether it only asks that a determinate literal has an answer."""
        return self.source is None and self.columns[0] == self.columns[1]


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
        self.children: dict[int, Layout] = {}
        self._known: set[object] = set()  # what links say already
        # By signature, the facts that are joined, as pairs of an argument and its column.
        self._facts: dict[int, list[set[tuple[int, int | None]]]] = {}
        counts = Counter(argument.type for argument in self.head)
        self._full = {c.type for c in bias.constraints.type_counts if counts[c.type] >= c.number}
        self._grow(1, _HEAD_TESTS)

    def child(self, number: int) -> "Layout":
        """The layout after joining the literal of one test."""
        if number not in self.children:
            self.vocabulary.database.watch.check()
            child = copy.copy(self)
            child.columns, child.links, child.tests = [*self.columns], [*self.links], [*self.tests]
            child.fresh, child.first_latent = len(self.tests), len(self.links) + 1
            child.lineage, child.children, child._known = [*self.lineage, child], {}, {*self._known}
            child._bind(self.tests[number], latent=False)
            child._grow(len(self.columns), _LITERAL_TESTS)
            self.children[number] = child
            self.vocabulary.database.watch.work += _WORK_PER_TEST * (len(child.tests) - child.fresh)
        return self.children[number]

    def _bind(self, test: Test, latent: bool) -> None:
        literal = test.source
        assert isinstance(literal, Literal)
        needs = test.needs | 1 << len(self.links)
        self.links.append(Link(test, len(self.columns), np.array(test.keys, np.int32)))
        depth = self._depth(test.columns)
        filled = list(test.columns)
        for n in test.new_arguments:
            filled[n] = len(self.columns)
            kind = literal.arguments[n].type
            self.columns.append(Column(Var(), kind, needs, needs, depth, latent, literal.steadfast))
        if not literal.constants:
            self._known.add((literal.signature, tuple(filled)))
            if not latent and self.vocabulary.is_of_facts(literal):
                facts = [*self._facts.get(literal.signature, ()), {*enumerate(filled)}]
                self._facts = self._facts | {literal.signature: facts}
        for function in self.vocabulary.functions.get(literal.signature, ()):
            self._known.add((function, *(filled[n] for n in function.inputs)))

    def _depth(self, columns: Filling) -> int:
        return 1 + max((self.columns[n].depth for n in columns if n is not None), default=0)

    def _grow(self, start: int, allowance: int) -> None:
        """Add the latent columns and the tests that columns from `start` on make possible."""
        self._plain = Counter(column.type for column in self.columns if not column.latent)
        self._add_latent_columns(start)
        slots = self._slots()
        new_types = {column.type for column in self.columns[start:]}
        families = []
        for kind, (plain, latent) in slots.items():
            if kind in new_types:
                new = [n for n in (*plain, *latent) if n is not None and n >= start]
                old = [*plain, *latent[-len(new) - _OLD_LATENT_EQUATED :]]
                pairs = [(a, b) for b in new for a in old if a is not None and a < b]
                self.tests += (test for pair in pairs for test in self._equality(*pair))
        for literal in self.vocabulary.literals:
            if start == 1 or not new_types.isdisjoint(literal.mode.types):
                families.append(self._family(literal, slots, bind_outputs=True))
        for comparison in self.vocabulary.comparisons:
            types = [a.type for a in comparison.mode.arguments if a.role != CONSTANT]
            if not new_types.isdisjoint(types):
                choices = [slots.get(kind, Slot([], [])) for kind in types]
                families.append(Family(choices, partial(self._comparison, comparison)))
        seen = set()
        for test in fill(families, 0 if start == 1 else start, allowance):
            same = test.source.signature if isinstance(test.source, Literal) else id(test.source)
            if (same, test.columns) not in seen:
                seen.add((same, test.columns))
                self.tests.append(test)

    def _add_latent_columns(self, start: int) -> None:
        frontier, first = 0 if start == 1 else start, len(self.columns)
        added: Counter[str] = Counter()
        most = _HEAD_LATENT_OF_A_TYPE if start == 1 else _LATENT_OF_A_TYPE
        for depth in range(_GREATEST_DEPTH if start == 1 else _USUAL_DEPTH):
            known = len(self.columns)
            if frontier == known or (depth >= _USUAL_DEPTH and known - first > _FEW_LATENT):
                break
            slots, types = self._slots(), {column.type for column in self.columns[frontier:]}
            families = [
                self._family(literal, slots, bind_outputs=False)
                for literals in self.vocabulary.functions.values()
                for literal in literals
                if not frontier or not types.isdisjoint(literal.mode.types)
            ]
            for test in fill(families, frontier, _MAX_LATENT, most_latent=1):
                literal = test.source
                assert isinstance(literal, Literal)
                made = [literal.arguments[n].type for n in test.new_arguments]
                crowded = any(added[kind] >= most for kind in made)
                if not crowded and len(self.columns) - first < _MAX_LATENT:
                    added.update(made)
                    self._bind(test._replace(bits=_LATENT_SHARE * test.bits), latent=True)
                    present, needs = (self.links[-1].column,) * 2, self.columns[-1].needs
                    self.tests.append(Test(kinds.EQUAL, None, present, needs, 0.0))
            frontier = known

    def _slots(self) -> dict[str, Slot]:
        slots: dict[str, Slot] = {}
        for number, column in enumerate(self.columns[1:], 1):
            slots.setdefault(column.type, Slot([], []))[column.latent].append(number)
        return slots

    def _family(self, literal: Literal, slots: dict[str, Slot], bind_outputs: bool) -> Family[Test]:
        choices = []
        for n, argument in enumerate(literal.arguments):
            plain, latent = slots.get(argument.type, ([], []))
            if n in literal.inputs:
                choices.append(Slot(plain, latent))
            elif bind_outputs and n in literal.outputs:
                choices.append(Slot([None, *plain], latent))
            else:
                choices.append(Slot([None], []))
        return Family(choices, partial(self._lookup, literal))

    def _lookup(self, literal: Literal, columns: Filling) -> Iterator[Test]:
        bound = [n for n, number in enumerate(columns) if number is not None]
        if (literal.signature, columns) in self._known:
            return
        for function in self.vocabulary.functions.get(literal.signature, ()):
            # Where a cut is involved, a call with its output bound is a different question.
            settled = function.steadfast or len(bound) == len(function.inputs)
            if settled and (function, *(columns[n] for n in function.inputs)) in self._known:
                return
        negated, needs = literal.negated, 0
        facts = self._facts.get(literal.signature - negated, ())
        is_implied = bool(facts) and any(map({(n, columns[n]) for n in bound}.issubset, facts))
        if (is_implied and negated) or not self._is_allowed(literal, columns):
            return
        for n in bound:
            column = self.columns[columns[n] or 0]
            needs |= column.input_needs if negated or n in literal.inputs else column.needs
        new = () if negated else tuple(n for n in literal.outputs if columns[n] is None)
        deepest = self.bias.limits.max_depth
        if new and deepest is not None and self._depth(columns) > deepest:
            return
        if self._full and any(literal.arguments[n].type in self._full for n in new):
            return
        kind = kinds.MATCHED_VALUE if literal.constants else kinds.EXISTS
        access = self.vocabulary.access(literal, bound)
        bits = literal.bits + self._choice_bits(columns)
        bits += literal.spread_bits if len(new) == len(literal.outputs) else 0.0
        kind = kinds.ABSENT if negated else kind
        yield Test(kind, literal, columns, needs, bits, access, new, is_implied)

    def _choice_bits(self, columns: Filling) -> float:
        """The cost of saying which variables these are. A latent one has its link to say that."""
        bits = 0.0
        for number in columns:
            if number is not None and not self.columns[number].latent:
                bits += log2(self._plain[self.columns[number].type])
        return bits

    def _is_allowed(self, literal: Literal, columns: Filling) -> bool:
        fixed_arguments = self.bias.constraints.fixed_arguments
        if not literal.recursive and not fixed_arguments:
            return True
        terms = [None if n is None else self.columns[n].variable for n in columns]
        if literal.recursive:  # with the head's own inputs, a call could only prove itself
            own = [argument.variable for argument in self.head]
            return len(own) != len(terms) or any(terms[n] is not own[n] for n in literal.inputs)
        return len(terms) != literal.mode.predicate.arity or all(
            terms[fixed.position] in self.head_terms[fixed.head_position : fixed.head_position + 1]
            for fixed in fixed_arguments
            if fixed.predicate == literal.mode.predicate
        )

    def _equality(self, left: int, right: int) -> Iterator[Test]:
        """For a pair that no literal's own tests make equal. It is written by merging the two."""
        first, second, columns = self.columns[left], self.columns[right], (left, right)
        if not second.steadfast:
            return
        bits, needs = self.vocabulary.condition_bits, first.needs | second.needs
        if right <= len(self.head):
            if self.bias.equate:
                yield Test(kinds.EQUAL, None, columns, needs, bits + self._choice_bits(columns))
        elif second.latent or first.needs != first.input_needs:
            yield Test(kinds.EQUAL, None, columns, needs, 1 + self._choice_bits(columns))

    def _comparison(self, comparison: Comparison, columns: Filling) -> Iterator[Test]:
        kind, bits = comparison.kind, self.vocabulary.condition_bits + self._choice_bits(columns)
        left, right = columns[0] or 0, columns[-1] or 0
        first, second = self.columns[left], self.columns[right]
        if kind == kinds.VALUE:
            if first.steadfast:
                cost = bits if left <= len(self.head) else 1.0
                yield Test(kind, comparison, (left, None), first.needs, cost)
        elif len(columns) == 1:
            yield Test(kind, comparison, (left, None), first.input_needs, bits)
        elif left < right or (left > right and kind not in (kinds.EQUAL, kinds.UNEQUAL)):
            needs = first.needs if kind == kinds.OFFSET else first.input_needs
            yield Test(kind, comparison, columns, needs | second.input_needs, bits)
