"""Runs a conjunction of goals on a table of bindings, a goal at a time."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.engine.index import Matches
from relearn.engine.jit import Ids, Mask
from relearn.engine.primitives import Undecided
from relearn.engine.rowset import distinct
from relearn.engine.views import View
from relearn.logic.terms import Term, Var, variables

if TYPE_CHECKING:
    from relearn.engine.database import Database

CHUNK_ROWS = 1 << 18
_WORK_PER_STEP, _WORK_PER_ROW = 5000, 4


class TooMuchWork(Exception):
    """A join went past its allowance of rows."""


class Allowance:
    """Counts the rows that joins make."""

    def __init__(self, rows: float, watch: Watch) -> None:
        self.rows = rows
        self.watch = watch

    def spend(self, rows: int) -> None:
        self.watch.work += _WORK_PER_STEP + _WORK_PER_ROW * rows
        self.watch.check()
        self.rows -= rows
        if self.rows < 0:
            raise TooMuchWork


class _Step(NamedTuple):
    view: View
    keys: Ids
    keep: list[int]  # the columns that later goals still need
    take: list[int] | None  # the same among the joined columns; None if the goal adds none
    repeats: bool  # whether dropping columns may have left equal rows


class Plan:
    """Takes a table of an owner column and `inputs`, and gives the owner column and `outputs`.

    Goals run in the order given. A column is dropped once no later goal needs it, and a join that
    would be large is made in chunks, each followed to the end, so memory stays bounded.
    """

    def __init__(
        self,
        database: "Database",
        goals: Sequence[Term],
        inputs: Sequence[Var],
        outputs: Sequence[Var],
    ) -> None:
        mentioned = [variables(goal) for goal in goals]
        last_use = {variable: n for n, found in enumerate(mentioned) for variable in found}
        last_use |= dict.fromkeys(outputs, len(goals))
        columns = list(inputs)
        self.steps: list[_Step] = []
        for n, (goal, found) in enumerate(zip(goals, mentioned, strict=True)):
            bound = [variable for variable in found if variable in columns]
            new = [] if database.is_negation(goal) else [v for v in found if v not in columns]
            kept = [variable for variable in columns if last_use.get(variable, 0) > n]
            joined = kept + new
            live = [variable for variable in joined if last_use[variable] > n]
            local = any(
                variable not in inputs for variable in columns + new if variable not in live
            )
            self.steps.append(
                _Step(
                    database.view(goal, bound),
                    np.array([1 + columns.index(variable) for variable in bound], np.int32),
                    [0, *(1 + columns.index(variable) for variable in kept)],
                    [0, *(1 + joined.index(v) for v in live)] if len(live) > len(kept) else None,
                    local and n + 1 < len(goals),
                )
            )
            columns = live
        if not set(outputs).issubset(columns):
            self.steps.append(_Step(Undecided(0), np.empty(0, np.int32), [0], None, False))
        self.result = [0, *(1 + columns.index(v) for v in outputs if v in columns)]

    def run(
        self, table: Ids, doubtful: Mask, allowance: Allowance, skip: Mask | None = None
    ) -> Iterator[Ids]:
        """Marks owners in `doubtful`. The caller may mark owners in `skip` between chunks."""
        pending = [iter([table])]
        while pending:
            rows = next(pending[-1], None)
            if rows is None:
                pending.pop()
            elif not rows.shape[1]:
                continue
            elif len(pending) > len(self.steps):
                allowance.spend(rows.shape[1])
                yield rows if self.result == list(range(len(rows))) else rows[self.result]
            else:
                allowance.spend(rows.shape[1])
                pending.append(_advance(self.steps[len(pending) - 1], rows, doubtful, skip))


def _advance(step: _Step, table: Ids, doubtful: Mask, skip: Mask | None) -> Iterator[Ids]:
    matches = step.view.lookup(table, step.keys)
    if matches.doubtful is not None:
        doubtful[table[0, matches.doubtful]] = True
    if len(step.keep) < len(table):
        table = table[step.keep]
    if step.take is None:
        table = table.compress(matches.found, axis=1)
        yield distinct(table) if step.repeats else table
        return
    for part in _chunks(matches):
        first, last = matches.first[part], matches.last[part]
        if skip is not None and part.start:
            last = np.where(skip[table[0, part]], first, last)
        joined = Matches(first, last, matches.payload).joined(table[:, part])
        if len(step.take) < len(joined):
            joined = joined[step.take]
        yield distinct(joined) if step.repeats else joined


def _chunks(matches: Matches) -> Iterator[slice]:
    if len(matches.first) * matches.payload.shape[1] <= CHUNK_ROWS:
        yield slice(0, None)
        return
    ends = np.cumsum(matches.last - matches.first, dtype=np.int64)
    start = 0
    while start < len(ends):
        done = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, done + CHUNK_ROWS, "right")))
        yield slice(start, stop)
        start = stop
