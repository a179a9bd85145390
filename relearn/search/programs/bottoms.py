"""Bottom clauses: all that the modes can say about a positive example, for many at once."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from relearn.data.modes import CONSTANT, INPUT, Argument, Mode
from relearn.engine import join_kernels
from relearn.engine.index import Index
from relearn.engine.jit import Ids
from relearn.engine.rowset import RowSet, distinct
from relearn.logic.terms import Term, Var, conjunction, substitute
from relearn.search.drafts import threshold
from relearn.search.literals import Comparison
from relearn.search.programs import kernels
from relearn.search.programs.forms import Forms
from relearn.search.programs.literal_forms import Form, comparison_form, comparison_forms, lookups

MOST_LITERALS = 4096  # of one bottom clause, the shallowest first
_MOST_CALLS = 2_000_000  # of one mode, for all the examples together
_WORK_PER_CALL, _WORK_PER_ROW = 10_000, 20


class Bottom(NamedTuple):
    """Terms have numbers, and are told apart by type as well as by value."""

    head: Ids  # the term of each of the head's variables
    literals: Ids  # a form and its terms in each row


class _Question(NamedTuple):
    """A mode as saturation asks it. With no `goal`, the constant is the input's own value."""

    goal: Term | None
    arguments: tuple[Argument, ...]
    form: Callable[[tuple[Term, ...]], Form | None]  # for these constants
    recall: int | None = None
    is_negated: bool = False


def _with_constants(mode: Mode, constants: tuple[Term, ...]) -> Form:
    names = (argument.variable for argument in mode.having(CONSTANT))
    goal = substitute(mode.goal, dict(zip(names, constants, strict=True)))
    args = [argument for argument in mode.arguments if argument.role != CONSTANT]
    variables, types = tuple(a.variable for a in args), tuple(a.type for a in args)
    inputs = tuple(n for n, argument in enumerate(args) if argument.role == INPUT)
    return Form(kernels.HOLDS, (goal,), variables, types, inputs, goal)


def _test(form: Form) -> _Question:
    fails = form.kind == kernels.FAILS
    args = tuple(Argument(INPUT, *pair) for pair in zip(form.types, form.variables, strict=True))
    goal = form.call if fails else conjunction(form.goals)
    return _Question(goal, args, lambda _: form, is_negated=fails)


class Saturation:
    """Adds to `forms` those that its bottom clauses need. `is_cut` tells that one was too large."""

    def __init__(self, forms: Forms, layers: int) -> None:
        self.forms, self.database, self.layers = forms, forms.database, layers
        self.is_cut, self.dropped = False, 0
        self._questions = [q for q in self._all_questions() if self._fits(q)]
        self._number = cache(self._add_form)

    def _all_questions(self) -> Iterator[_Question]:
        vocabulary = self.forms.vocabulary
        comparisons = {comparison.mode: comparison for comparison in vocabulary.comparisons}
        for mode in self.forms.bias.body:
            if mode.negated:
                own = (literal for literal in vocabulary.literals if literal.mode == mode)
                yield from (_test(form) for literal in own for form in lookups(literal))
            elif (comparison := comparisons.get(mode)) is None:
                yield _Question(
                    mode.goal, mode.arguments, partial(_with_constants, mode), mode.recall
                )
            elif mode.roles == INPUT + CONSTANT:
                yield _Question(None, mode.arguments, partial(self._compared, comparison))
            else:
                yield from map(_test, comparison_forms(vocabulary, comparison, 0, 0))

    def _fits(self, question: _Question) -> bool:
        return sum(a.role != CONSTANT for a in question.arguments) <= kernels.MAX_ARITY

    def _compared(self, comparison: Comparison, constants: tuple[Term, ...]) -> Form | None:
        (value,), vocabulary = constants, self.forms.vocabulary
        if comparison.kind == join_kernels.VALUE:
            return comparison_form(vocabulary, comparison, value)
        if not isinstance(value, int | float) or not abs(value) < 2**53:
            return None
        cut = threshold(comparison, value, None)
        # The kernel's test is never strict.
        bound = np.nextafter(float(cut), float(value)) if comparison.strict else float(value)
        return comparison_form(vocabulary, comparison, cut, bound)

    def _add_form(self, question: int, constants: tuple[int, ...]) -> int:
        form = self._questions[question].form(tuple(map(self.database.symbols.term, constants)))
        return -1 if form is None else self.forms.add(form)

    def bottoms(self, seeds: Ids) -> list[Bottom]:
        """`seeds` has the values of the head's variables: (variables, examples)."""
        forms, start, count = self.forms, self.forms.start, seeds.shape[1]
        terms, examples = RowSet(3), np.arange(count, dtype=np.int32)  # example, type, value
        head = [
            self._numbered(terms, examples, *pair) for pair in zip(start.types, seeds, strict=True)
        ]
        known = [numbers for n, numbers in enumerate(head) if start.available >> n & 1]
        layers = np.full(len(terms), -1)  # in which each term became available
        layers[np.concatenate([examples[:0], *known])] = 0
        found, sizes = [np.empty((2 + kernels.MAX_ARITY, 0), np.int32)], np.zeros(count, np.int64)
        for layer in range(self.layers):
            numbered = np.vstack([terms.since(), np.arange(len(terms), dtype=np.int32)])
            owners, types, values, numbers = numbered[:, layers >= 0]
            ready = np.array([owners, values, numbers])
            pools = {
                kind: ready.compress(types == number, axis=1)
                for kind, number in forms.types.items()
            }
            before = len(found)
            for number, question in enumerate(self._questions):
                calls = self._calls(question, pools, examples[sizes < MOST_LITERALS], layers, layer)
                if calls.shape[1]:
                    found.append(self._literals(number, calls, terms))
                    sizes += np.bincount(found[-1][0], minlength=count)
            layers = np.pad(layers, (0, len(terms) - len(layers)), constant_values=-1)
            mentioned = np.hstack([found[0], *found[before:]])[2:]
            fresh = mentioned[(mentioned >= 0) & (layers[mentioned] < 0)] if len(layers) else ()
            if not len(fresh):
                break
            layers[fresh] = layer + 1
        self.is_cut |= bool((sizes >= MOST_LITERALS).any())
        rows = np.hstack(found)
        parts = np.split(rows[1:, np.argsort(rows[0], kind="stable")].T, np.cumsum(sizes)[:-1])
        heads = np.array(head, np.int32).reshape(len(head), count).T
        return [
            Bottom(own, self._by_form(part[:MOST_LITERALS]))
            for own, part in zip(heads, parts, strict=True)
        ]

    def _by_form(self, literals: Ids) -> Ids:
        """The kernel skips a literal that says the same as the one before it."""
        return np.ascontiguousarray(literals[np.lexsort(literals.T[::-1])])

    def _numbered(self, terms: RowSet, examples: Ids, kind: str, values: Ids) -> Ids:
        types = np.full(len(examples), self.forms.type_number(kind), np.int32)
        return terms.add(np.array([examples, types, values], np.int32))

    def _calls(
        self,
        question: _Question,
        pools: dict[str, Ids],
        examples: Ids,
        layers: np.ndarray,
        layer: int,
    ) -> Ids:
        """Rows for the example, and a value and a term for each input. Some input has to be new."""
        table = examples[None]
        for argument in question.arguments:
            if argument.role == INPUT:
                pool = pools.get(argument.type, np.empty((3, 0), np.int32))
                if not pool.shape[1]:
                    return table[:, :0]
                matches = Index(pool, 1).lookup(table, np.zeros(1, np.int32))
                if (matches.last - matches.first).sum() > _MOST_CALLS:
                    self.is_cut = True
                    return table[:, :0]
                table = matches.joined(table)
        return table.compress(layers[table[2::2]].max(axis=0, initial=0) == layer, axis=1)

    def _literals(self, number: int, calls: Ids, terms: RowSet) -> Ids:
        """Rows for the example, the form and its terms."""
        question, watch = self._questions[number], self.database.watch
        watch.check()
        table = self._answered(question, calls)
        watch.work += _WORK_PER_CALL + _WORK_PER_ROW * (calls.shape[1] + table.shape[1])
        inputs, answers = iter(table[2 : len(calls) : 2]), iter(table[len(calls) :])
        args, constants = list[Ids](), [table[0] * 0]
        for role, kind, _ in question.arguments:
            if role == CONSTANT:
                constants.append(next(answers))
            else:
                args.append(
                    next(inputs)
                    if role == INPUT
                    else self._numbered(terms, table[0], kind, next(answers))
                )
        choices = RowSet(len(constants))
        chosen = choices.add(np.array(constants, np.int32))
        forms = [self._number(number, tuple(row)) for row in choices.since()[1:].T.tolist()]
        rows = np.full((2 + kernels.MAX_ARITY, table.shape[1]), -1, np.int32)
        rows[: 2 + len(args)] = table[0], np.array(forms, np.int32)[chosen], *args
        return distinct(rows.compress(rows[1] >= 0, axis=1))

    def _answered(self, question: _Question, calls: Ids) -> Ids:
        """With a row for each output and each constant. A call that goes wrong has no answer."""
        if question.goal is None:
            return np.vstack([calls, calls[1]])
        inputs: list[Var] = [a.variable for a in question.arguments if a.role == INPUT]
        keys = np.arange(1, len(calls), 2, dtype=np.int32)
        matches = self.database.view(question.goal, inputs).lookup(calls, keys)
        sure = np.ones(calls.shape[1], np.bool_) if matches.doubtful is None else ~matches.doubtful
        self.dropped += int((~sure).sum())
        if len(inputs) == len(question.arguments):
            return calls.compress(sure & (matches.found != question.is_negated), axis=1)
        counts = np.minimum(matches.last - matches.first, question.recall or MOST_LITERALS) * sure
        if counts.sum() > _MOST_CALLS:
            self.is_cut, counts = True, np.minimum(counts, _MOST_CALLS // len(counts))
        return matches._replace(last=(matches.first + counts).astype(np.int32)).joined(calls)
