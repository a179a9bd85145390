"""Prepares a bias's modes for search: what each can bind, and how to look it up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from math import log2

import numpy as np

from relearn.data.bias import Bias
from relearn.data.modes import CONSTANT, INPUT, OUTPUT, Mode
from relearn.data.problems import Problem
from relearn.engine.database import Database
from relearn.engine.index import Index, Matches
from relearn.engine.jit import Ids
from relearn.engine.join_kernels import AT_LEAST, AT_MOST, EQUAL, LESS, OFFSET, UNEQUAL, VALUE
from relearn.engine.rowset import RowSet
from relearn.engine.views import numbered
from relearn.logic.terms import Predicate, Term, Var, compound, substitute, variables, variant_key
from relearn.search.literals import Access, Comparison, Literal

_PROBED_EXAMPLES = 24
_PROBED_ROWS = 96
_PROBED_DEPTH = 3
_MAX_NAMED = 3
_USUAL_FAN_OUT = 4
_MAX_FIXED = 24  # how many constants to spell out where no histogram can offer them all
_MAX_COUNTED = 1025
_PROBED_NUMBERS = (-3, 0, 1, 2, 6, 35)
_TWO_COLUMNS = {"=": EQUAL, "==": EQUAL, "\\=": UNEQUAL, "\\==": UNEQUAL, "<": LESS}


class Vocabulary:
    """The modes of a bias, for problems with the same head mode as this one."""

    def __init__(self, database: Database, bias: Bias, problem: Problem) -> None:
        self.database = self._recursion = database
        self.target = problem.mode.predicate
        types = [a.type for a in problem.mode.arguments if a.role != CONSTANT]
        self._head = head = list(zip(types, problem.values, strict=True))
        self.is_abridged = False  # whether some constants that the bias allows were left out
        self.samples: dict[str, Ids] = {}  # for each type, some (example, value) pairs
        for kind, values in head:
            self._add_samples(
                kind, numbered(values[None])[:, :: 1 + len(values) // _PROBED_EXAMPLES]
            )
        self.comparisons: list[Comparison] = []
        self.literals: list[Literal] = []
        self.mixed: set[str] = set()  # types with values that arithmetic would raise an error on
        self._accesses: dict[object, Access] = {}
        self._signatures: dict[object, int] = {}
        self._orders: dict[Predicate, tuple[int, bool] | None] = {}
        self.condition_bits = 1 + log2(max(len({mode.predicate for mode in bias.body}), 8))
        looked_up = []
        for mode in bias.body:
            if comparison := self._as_comparison(mode):
                self.comparisons.append(comparison)
            else:
                looked_up.append(self._literal(mode, {}))
        probed = self._probe(looked_up)
        for literal in looked_up:
            self.literals += self._settled(literal, probed.get(literal))
        self.names: dict[str, dict[int, Term]] = {}  # by type, then constant
        self.literals = self._gather_names()
        self.literals += [named for x in self.literals for named in self._with_names(x)]
        self.functions: dict[int, list[Literal]] = {}  # the determinate literals, by signature
        for literal in self.literals:
            if literal.determinate:
                self.functions.setdefault(literal.signature, []).append(literal)
        self._find_mixed_types()

    def access(self, literal: Literal, bound: Sequence[int]) -> Access:
        key = literal, tuple(bound)
        if key not in self._accesses:
            database = self._recursion if literal.recursive else self.database
            self._accesses[key] = Access(database, literal, bound, len(self._accesses))
        return self._accesses[key]

    def answer_recursion_from(self, database: Database) -> None:
        self._recursion = database
        for access in self._accesses.values():
            if access.literal.recursive:
                access.use(database)

    def _literal(self, mode: Mode, fixed: dict[Var, Term], bits: float = 0.0) -> Literal:
        goal = substitute(mode.goal, fixed)
        args = tuple(argument for argument in mode.arguments if argument.variable not in fixed)
        shape = variant_key(goal), tuple((a.role == CONSTANT, a.type) for a in args)
        return Literal(
            mode,
            goal,
            args,
            self.condition_bits + bits + mode.negated,
            self.database.dependencies.is_steadfast(goal),
            mode.predicate == self.target,
            2 * self._signatures.setdefault(shape, len(self._signatures)) + mode.negated,
        )

    def _as_comparison(self, mode: Mode) -> Comparison | None:
        builtin = mode.predicate not in self.database.program.definitions
        if mode.is_offset and builtin:
            return Comparison(OFFSET, mode)
        if not mode.is_flat or mode.negated or mode.predicate == self.target:
            return None
        name = mode.predicate.name
        if builtin and mode.roles == INPUT * 2 and name in _TWO_COLUMNS:
            return Comparison(_TWO_COLUMNS[name], mode)
        if mode.roles != INPUT + CONSTANT:
            return None
        if builtin and name in ("=", "=="):
            return Comparison(VALUE, mode)
        if mode.predicate not in self._orders:
            stored = self.database.relation(mode.predicate) is not None
            self._orders[mode.predicate] = None if stored else self._order_tested_by(mode)
        order = self._orders[mode.predicate]
        return Comparison(order[0], mode, order[1]) if order else None

    def _order_tested_by(self, mode: Mode) -> tuple[int, bool] | None:
        """Recognise a task's own `gteq/2` and the like by what they do with numbers."""
        pairs = list(product(_PROBED_NUMBERS, repeat=2))
        numbers = [number + half for half in (0, 0.5) for pair in pairs for number in pair]
        keys = self.database.symbols.intern_all(numbers).reshape(-1, 2).T
        view = self.database.view(mode.goal, variables(mode.goal))
        found = view.lookup(numbered(keys), np.array([1, 2], np.int32)).found.reshape(2, -1)
        left, right = np.array(pairs).T
        orders = {
            (AT_LEAST, False): left >= right,
            (AT_LEAST, True): left > right,
            (AT_MOST, False): left <= right,
            (AT_MOST, True): left < right,
        }
        answered = found[found.any(axis=1)]  # it may take only integers, or only floats
        return next(
            (k for k, holds in orders.items() if len(answered) and (answered == holds).all()), None
        )

    def is_of_facts(self, literal: Literal) -> bool:
        return not literal.recursive and self.database.relation(literal.mode.predicate) is not None

    def _is_stored(self, literal: Literal) -> bool:
        return self.access(literal, literal.inputs).is_stored

    def _probe(self, literals: list[Literal]) -> dict[Literal, Matches]:
        """Try the literals that rules define on a few real inputs, reached as a search would."""
        producing = [x for x in literals if (x.outputs or x.constants) and not x.recursive]
        computed = [literal for literal in producing if not self._is_stored(literal)]
        needed = {argument.type for literal in computed for argument in literal.arguments}
        probed: dict[Literal, Matches] = {}
        for _ in range(_PROBED_DEPTH):
            feeding = [x for x in producing if needed & {x.arguments[n].type for n in x.outputs}]
            needed |= {literal.arguments[n].type for literal in feeding for n in literal.inputs}
        for _ in range(_PROBED_DEPTH if computed else 0):
            for literal in dict.fromkeys(feeding + computed):
                table = None if literal in probed else self._sample_inputs(literal)
                if table is not None:
                    access = self.access(literal, literal.inputs)
                    matches = access.view.lookup(table, np.arange(1, len(table), dtype=np.int32))
                    if matches.found.any() or matches.doubtful is not None:
                        probed[literal] = matches
                    self._remember(access, matches.joined(table[:1]))
        return probed

    def _sample_inputs(self, literal: Literal) -> Ids | None:
        table = None
        for number in literal.inputs:
            values = self.samples.get(literal.arguments[number].type)
            if values is None:
                return None
            if table is not None:
                values = Index(values, 1).lookup(table, np.zeros(1, np.int32)).joined(table)
            table = _thinned(values)
        return np.zeros((1, 1), np.int32) if table is None else table

    def _remember(self, access: Access, answers: Ids) -> None:
        for column, number in enumerate(access.free, 1):
            argument = access.literal.arguments[number]
            if argument.role == OUTPUT and answers.shape[1]:
                self._add_samples(argument.type, _thinned(answers[[0, column]]))

    def _add_samples(self, kind: str, pairs: Ids) -> None:
        self.samples[kind] = np.hstack([self.samples.get(kind, np.empty((2, 0), np.int32)), pairs])

    def _settled(self, literal: Literal, probed: Matches | None) -> Iterator[Literal]:
        if literal.recursive:
            yield from [] if literal.constants or literal.mode.negated else [literal]
            return
        if not literal.outputs and not literal.constants:
            yield literal
            return
        stored = self._is_stored(literal)
        answers = probed is not None and probed.doubtful is None
        if not literal.constants:
            if stored:
                index = self.access(literal, literal.inputs).index
                literal.determinate = index.largest_group <= 1
                literal.spread_bits = max(0.0, log2(index.usual_group / _USUAL_FAN_OUT))
            elif probed is not None and answers:
                literal.determinate = bool((probed.last - probed.first).max() <= 1)
            literal.determinate &= not literal.mode.negated
            yield literal
        elif not literal.mode.negated and (stored or (answers and literal.steadfast)):
            yield literal
        else:
            choices = self._constants(literal, probed if answers else None)
            self.is_abridged |= len(choices) > _MAX_FIXED or not stored
            for spelled in self._spelled(literal, choices[:_MAX_FIXED]):
                yield from self._settled(spelled, self._probe([spelled]).get(spelled))

    def _spelled(self, literal: Literal, choices: list[tuple[Term, ...]]) -> Iterator[Literal]:
        names = [literal.arguments[n].variable for n in literal.constants]
        for choice in choices:
            fixed = dict(zip(names, choice, strict=True))
            yield self._literal(literal.mode, fixed, log2(len(choices)))

    def instances(self, literal: Literal, most: int) -> list[Literal]:
        """A literal with its commonest constants filled in."""
        stored = self._is_stored(literal)
        choices = self._constants(literal, None if stored else self._probe([literal]).get(literal))
        self.is_abridged |= len(choices) > most or not stored
        return list(self._spelled(literal, choices[:most]))

    def _constants(self, literal: Literal, probed: Matches | None) -> list[tuple[Term, ...]]:
        """The commonest values for a literal's constants: among its answers, or of their types."""
        symbols, access = self.database.symbols, self.access(literal, literal.inputs)
        if self._is_stored(literal) or probed is not None:
            named = access.view.index.payload[[n in literal.constants for n in access.free]]
            if probed is not None:
                joined = probed.joined(np.zeros((1, len(probed.first)), np.int32))
                named = joined[1:][[n in literal.constants for n in access.free]]
            counts = np.bincount((seen := RowSet(len(named))).add(named))
            return symbols.rows(seen.since()[:, np.argsort(-counts, kind="stable")[:_MAX_COUNTED]])
        choices: list[list[Term]] = []
        for number in literal.constants:
            known = self.samples.get(literal.arguments[number].type, np.empty((2, 0), np.int32))[1]
            values = [symbols.term(symbol) for symbol, _ in Counter(known.tolist()).most_common()]
            small = range(11) if all(type(value) is int for value in values) else ()
            choices.append(list(dict.fromkeys([*small, *values]))[:_MAX_FIXED])
        return list(product(*choices))[:_MAX_FIXED]

    def _gather_names(self) -> list[Literal]:
        """Popper's biases name a constant by a predicate with one fact.

        Returns the literals, with one for all the names of a type in place of one for each.
        """
        kept = []
        for literal in self.literals:
            mode = literal.mode
            unary = (
                mode.is_flat and mode.roles == INPUT and not (literal.negated or literal.recursive)
            )
            relation = self.database.relation(mode.predicate) if unary else None
            if relation is None or len(relation) != 1:
                kept.append(literal)
                continue
            kind, constant = mode.types[0], int(relation.since()[0, 0])
            if kind not in self.names:
                kept.append(self._literal(Mode.of("=", INPUT + CONSTANT, [kind, kind]), {}))
                kept[-1].names = [self.names.setdefault(kind, {})]
                kept[-1].bits = 1.0 + self.condition_bits / 2
                kept[-1].signature = -len(self.names)
            self.names[kind].setdefault(constant, compound(mode.predicate.name, Var()))
        return kept

    def _with_names(self, literal: Literal) -> Iterator[Literal]:
        """The literal with some outputs as named constants, all of which one histogram scores."""
        if literal.constants or literal.negated or literal.recursive or not literal.inputs:
            return
        places = [n for n in literal.outputs if literal.arguments[n].type in self.names]
        if places and literal.mode.is_flat and self._is_stored(literal):
            for size in range(1, min(len(places), _MAX_NAMED) + 1):
                for chosen in combinations(places[:_MAX_NAMED], size):
                    roles = (
                        CONSTANT if n in chosen else r for n, r in enumerate(literal.mode.roles)
                    )
                    named = self._literal(literal.mode.with_roles(roles), {}, 2.0 * size)
                    named.names = [self.names[literal.arguments[n].type] for n in chosen]
                    yield named

    @property
    def computed_types(self) -> set[str]:
        """Those whose values cannot all be listed, since rules make them."""
        computed = (x for x in self.literals if not x.recursive and not self._is_stored(x))
        return {literal.arguments[n].type for literal in computed for n in literal.outputs}

    def values(self, wanted: set[str]) -> Iterator[tuple[str, Ids]]:
        """Runs of the values that variables of these types take; of computed ones, a sample."""
        columns = self._head + [(kind, pairs[1]) for kind, pairs in self.samples.items()]
        for literal in self.literals:
            types = [literal.arguments[n].type for n in literal.outputs]
            if wanted.intersection(types) and not literal.recursive and self._is_stored(literal):
                payload = self.access(literal, literal.inputs).index.payload
                columns += zip(types, payload[len(payload) - len(types) :], strict=True)
        return ((kind, ids) for kind, ids in columns if kind in wanted)

    def _find_mixed_types(self) -> None:
        numeric = (AT_LEAST, AT_MOST, LESS, OFFSET)
        compared = {
            kind
            for comparison in self.comparisons
            if comparison.kind in numeric
            and comparison.mode.predicate not in self.database.program.definitions
            for kind in comparison.mode.types
        }
        columns = list(self.values(compared))
        numbers = self.database.symbols.numbers if compared else np.empty(0)
        self.mixed = {kind for kind, ids in columns if np.isnan(numbers[ids]).any()}


def _thinned(table: Ids) -> Ids:
    return np.ascontiguousarray(table[:, :: 1 + table.shape[1] // _PROBED_ROWS])
