"""The graph of ground calls that descents lead to from some examples."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from relearn.engine.index import Matches
from relearn.engine.jit import Ids
from relearn.engine.primitives import list_elements
from relearn.engine.rowset import RowSet, distinct
from relearn.engine.symbol_kernels import INTEGER
from relearn.engine.views import View, numbered
from relearn.logic.terms import Struct, Term, split_list
from relearn.search.programs.descents import FORWARD, Descent, Move
from relearn.search.programs.forms import Forms
from relearn.search.runner import TRIAL

_MOST_CALLS = 30_000
_WORK_PER_MOVE, _WORK_PER_ROW = 3_000, 4
_DEEPEST = 2000


class CallGraph(NamedTuple):
    calls: Ids  # (arity, calls)
    examples: Ids  # their numbers among the calls
    bindings: list[Ids]  # for each descent: (variables, edges)
    edges: list[Ids]  # for each descent: the caller and the callee, (2, edges)
    is_cut: bool  # whether it would have gone deeper


def extent_of(term: Term) -> int:
    """About how often it could be made smaller: a list's length, an integer's size."""
    size, pending = 0, [(term, 0)]
    while pending:
        part, depth = pending.pop()
        items, _ = split_list(part)
        size = max(size, depth + (abs(part) if type(part) is int else len(items)))
        pending += (
            [(arg, depth + 1) for arg in part.args] if type(part) is Struct and not items else []
        )
    return size


class Tracer:
    """`is_whole` stays true while no graph has had to do without calls that it should have."""

    def __init__(self, forms: Forms, examples: Ids) -> None:
        self.forms, self.database = forms, forms.database
        self.symbols, self.watch = self.database.symbols, self.database.watch
        self.examples = examples
        self.is_whole = True
        terms = [*map(self.symbols.term, np.unique(examples).tolist())]
        self.breadth = max(8, *map(extent_of, terms))
        self.depth = min(2 * self.breadth + 8, _DEEPEST)
        self._greatest = 1 + max((abs(term) for term in terms if type(term) is int), default=0)
        self._longest = 1 + max((len(split_list(term)[0]) for term in terms), default=0)
        self._trial = self.database.limited(TRIAL.steps)
        self._views: dict[object, View] = {}
        self._one_way: set[tuple[int, int]] = set()

    def graph(self, descents: Sequence[Descent]) -> CallGraph | None:
        """None if there is no edge, a literal raises an error, or terms grow without end."""
        calls = RowSet(len(self.examples))
        examples, done, greatest = calls.add(self.examples), 0, list[int]()
        tables: list[list[Ids]] = [[] for _ in descents]
        stored = all(
            self.forms.is_stored(move.form) for descent in descents for move in descent.moves
        )
        for _ in range(_MOST_CALLS if stored else self.depth):
            self.watch.check()
            frontier = numbered(calls.since(done))
            frontier[0] += done
            done = len(calls)
            for descent, found in zip(descents, tables, strict=True):
                if (table := self._follow(descent, frontier)) is None:
                    return None
                found.append(np.vstack([table, calls.add(table[[1 + n for n in descent.call]])]))
            if len(calls) == done:
                break
            if (
                sum(table.shape[1] for found in tables for table in found[-1:]) + len(calls)
                > _MOST_CALLS
            ):
                self.is_whole = False
                return None
            last = [] if stored else calls.since(len(calls) - 1)[:, 0].tolist()
            newest = [*map(self.symbols.term, last)]
            if any(len(split_list(term)[0]) > self._longest for term in newest):
                return None
            greatest.append(max((abs(term) for term in newest if type(term) is int), default=0))
            if len(greatest) > 4 and all(
                self._greatest < a < b for a, b in pairwise(greatest[-5:])
            ):
                return None
        whole = [np.hstack(found) for found in tables]
        whole = [table.compress(table[0] != table[-1], axis=1) for table in whole]
        if not all(table.shape[1] for table in whole):
            return None
        return CallGraph(
            calls.since(),
            examples,
            [t[1:-1] for t in whole],
            [t[[0, -1]] for t in whole],
            len(calls) > done,
        )

    def _follow(self, descent: Descent, table: Ids) -> Ids | None:
        """Row 0 is the caller, and the others are the descent's variables."""
        for move in descent.moves:
            self.watch.work += _WORK_PER_MOVE + _WORK_PER_ROW * table.shape[1]
            matches = (
                None if (move.form, move.sought) in self._one_way else self._lookup(move, table)
            )
            if move.sought != FORWARD and not self._is_trusted(move, matches):
                self._one_way.add((move.form, move.sought))
                guesses = self._guesses(move, table)
                matches = self._lookup(move._replace(sought=FORWARD), table := guesses)
            if matches is None or matches.doubtful is not None:
                return None
            if (matches.last - matches.first).sum() > _MOST_CALLS:
                self.is_whole = False
                return None
            table = matches.joined(table)
        return table

    def _lookup(self, move: Move, table: Ids) -> Matches:
        known = tuple(place for place, n in enumerate(move.args) if n + 1 < len(table))
        if (key := (move.form, known)) not in self._views:
            form = self.forms.forms[move.form]
            database = (
                self.database
                if move.sought == FORWARD or self.forms.is_stored(move.form)
                else self._trial
            )
            self._views[key] = database.view(form.call, [form.variables[place] for place in known])
        return self._views[key].lookup(
            table, np.array([1 + move.args[place] for place in known], np.int32)
        )

    def _is_trusted(self, move: Move, matches: Matches | None) -> bool:
        """A rule that is run backwards may raise an error, or fail for want of its input."""
        if matches is None or matches.doubtful is not None:
            return False
        call = self.forms.forms[move.form].call
        return (
            not len(matches.first)
            or bool(matches.found.any())
            or self.database.dependencies.is_steadfast(call)
        )

    def _guesses(self, move: Move, table: Ids) -> Ids:
        """The table with likely integers for an input, to be tried forwards.

        They are what simple arithmetic makes of the other arguments, and the elements of lists.
        """
        others = table[[1 + n for place, n in enumerate(move.args) if place != move.sought]]
        a, b = np.where(
            self.symbols.kinds(others) == INTEGER, self.symbols.numbers[others], np.nan
        )[[0, -1]]
        with np.errstate(all="ignore"):
            numbers = np.array(
                [a, b, b - 1, b + 1, b / 2, b * 2, b - a, a - b, a + b, b / a, a * b]
            )
            _, rows = plausible = np.nonzero((numbers % 1 == 0) & (abs(numbers) < 2**31))
        pairs = [np.array([rows, self.symbols.intern_numbers(numbers[plausible])], np.int32)]
        if len(rows):
            pairs += [
                np.array(list_elements(self.symbols, column))
                for column in table[1 : 1 + len(self.examples)]
            ]
        rows, values = distinct(np.hstack(pairs))
        integers = self.symbols.kinds(values) == INTEGER
        return np.vstack([table[:, rows[integers]], values[integers]])
