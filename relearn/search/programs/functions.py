"""Where the examples look like those of a function, other outputs count against a program.

A short program often allows the right output among many: "drop some element" for "drop the last".
Negatives seldom happen to show that, but asking the program does.
"""

from collections.abc import Iterator
from contextlib import closing
from itertools import islice

import numpy as np

from relearn.data.bias import Bias
from relearn.data.inference import is_function
from relearn.data.modes import CONSTANT, OUTPUT
from relearn.data.problems import Problem
from relearn.engine.coverage import with_clauses
from relearn.engine.database import Database
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.rowset import RowSet
from relearn.engine.solver import Solver
from relearn.logic.terms import Term, Var, compound, is_ground, resolve
from relearn.search.programs.hunt import sample_of
from relearn.search.programs.invention import Definitions
from relearn.search.runner import TRIAL

_ASKED, _ANSWERS, _MOST_FAILURES = 48, 3, 2
_LEAST_INPUTS = 4  # with other outputs: fewer say little


def with_other_outputs(
    database: Database,
    problem: Problem,
    bias: Bias,
    program: Definitions,
    random: np.random.Generator,
) -> tuple[Problem, int] | None:
    """The problem with the program's other outputs as negatives, and how many inputs have any."""
    mode, positives = problem.mode, np.flatnonzero(problem.statistics[0])
    # Where the head has no outputs, a recursive call may show which way the target runs.
    ways = (
        each.roles
        for each in (mode, *bias.body)
        if each.predicate == mode.predicate and each.is_flat
    )
    roles = next((roles for roles in ways if OUTPUT in roles), "")
    outputs = [n for n, role in enumerate(roles) if role == OUTPUT]
    if not (outputs and program.clauses and mode.is_flat) or CONSTANT in mode.roles:
        return None
    if problem.open_world or not is_function(problem.columns[:, positives], outputs):
        return None
    solver = with_clauses(database, *program, TRIAL).solver_for(mode.template)
    rows = RowSet(len(problem.columns))
    rows.add(problem.columns)
    known, inputs, failures = len(rows), 0, 0
    for args in database.symbols.rows(problem.columns[:, sample_of(positives, _ASKED, random)]):
        asked = [Var() if n in outputs else term for n, term in enumerate(args)]
        before = len(rows)
        try:
            for answer in islice(_answers(solver, mode.predicate.name, asked), _ANSWERS):
                rows.add(database.symbols.intern_all(answer)[:, None])
        except (ProofError, OutOfSteps):  # it may not run in this direction at all
            failures += 1
        inputs += len(rows) > before
        if failures > _MOST_FAILURES + inputs:
            break
    if inputs < _LEAST_INPUTS:
        return None
    others = rows.since(known)
    columns, added = np.hstack([problem.columns, others]), ((0, 0), (0, others.shape[1]))
    statistics = np.pad(problem.statistics, added)
    statistics[1, len(problem.assumed) :] = 1
    assumed = np.pad(problem.assumed, added[1])
    stricter = problem._replace(
        columns=columns, values=columns, statistics=statistics, assumed=assumed
    )
    return stricter, inputs


def _answers(solver: Solver, name: str, args: list[Term]) -> Iterator[list[Term]]:
    with closing(solver.solve(compound(name, *args))) as proofs:
        for _ in proofs:
            if all(map(is_ground, answer := [*map(resolve, args)])):
                yield answer
