"""The best choice from a pool, with proof, by integer programming."""

import time
from typing import Any

import numpy as np

from relearn.control import Stopped
from relearn.search.programs.enumeration import FORBIDDEN, unpacked
from relearn.search.programs.pool import Pool

# Of a clause and a negative that it covers. With more, the solver takes gigabytes and stops late.
_MOST_PAIRS = 150_000


def optimise(pool: Pool[Any]) -> bool:
    """Make `pool.chosen` a choice of least cost. False if the pool is too large for that.

    If the run is stopped, the pool keeps the best choice met.
    """
    pool.drop_dominated()
    pool.combine(4 * len(pool.chosen))
    if len(pool) <= 1 or _lower_bound(pool) > pool.cost(pool.chosen) - _step(pool) + 1e-6:
        return True
    if pool.counts(pool.covers)[1].sum() > _MOST_PAIRS:
        return False
    import highspy

    count, (miss, error) = len(pool), pool.penalties
    positives, negatives = (
        np.unique(unpacked(bits, size).T, axis=0, return_counts=True)
        for bits, size in (
            (pool.covers[:, : pool.split], pool.positives),
            (pool.covers[:, pool.split :], pool.negatives),
        )
    )
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    for name, value in {"output_flag": False, "threads": 1, "mip_rel_gap": 0.0}.items():
        solver.setOptionValue(name, value)
    solver.setOptionValue("mip_abs_gap", _step(pool) * 0.999)
    # After the clauses come the kinds of positive, if missed, and of negative, if covered.
    miss = min(miss, pool.prices.sum() + 1) if miss >= FORBIDDEN else miss
    costs = np.concatenate(
        [pool.prices, miss * positives[1], error * negatives[1]], dtype=np.float64
    )
    columns = np.arange(len(costs), dtype=np.int32)
    solver.addVars(len(costs), np.zeros(len(costs)), np.ones(len(costs)))
    solver.changeColsCost(len(costs), columns, costs)
    solver.changeColsIntegrality(count, columns[:count], np.ones(count, np.uint8))
    for n, covering in enumerate(positives[0]):
        members = np.append(np.flatnonzero(covering), count + n)
        solver.addRow(1, np.inf, len(members), members, np.ones(len(members)))
    kinds, clauses = np.nonzero(negatives[0])
    pairs = np.column_stack([clauses, count + len(positives[1]) + kinds])
    solver.addRows(
        len(pairs), np.zeros(len(pairs)), np.full(len(pairs), np.inf), pairs.size,
        np.arange(0, pairs.size, 2), pairs.ravel(), np.tile([-1.0, 1.0], len(pairs)),
    )  # fmt: skip
    solver.addRow(0, pool.most, count, columns[:count], np.ones(count))
    solver.setSolution(count, columns[:count], np.isin(columns[:count], pool.chosen).astype(float))
    solver.setOptionValue("time_limit", max(0.0, pool.watch.deadline - time.monotonic()))
    solver.cbMipInterrupt.subscribe(lambda event: event.interrupt(pool.watch.is_interrupted))
    solver.run()
    if solver.getSolution().value_valid:
        chosen = np.flatnonzero(np.array(solver.getSolution().col_value[:count]) > 0.5)
        pool.chosen = min(pool.chosen, chosen, key=pool.cost)
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        pool.watch.check()
        raise Stopped("time-limit")
    return True


def _step(pool: Pool[Any]) -> float:
    """The least difference between two costs."""
    amounts = np.append(pool.prices, pool.penalties)
    return next((step for step in (1.0, 0.25, 1 / 32) if not (amounts % step).any()), 1e-6)


def _lower_bound(pool: Pool[Any]) -> float:
    """Each positive in turn takes all that it can from the prices of the clauses that cover it."""
    covering = unpacked(pool.covers[:, : pool.split], pool.positives).T
    left, total = pool.prices.copy(), 0.0
    for example in np.argsort(covering.sum(axis=1), kind="stable").tolist():
        share = left[covering[example]].min(initial=pool.penalties.miss)
        left[covering[example]] -= share
        total += share
    return total
