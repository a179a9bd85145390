"""Works out the values of queries for examples."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from relearn.engine.coverage import solutions
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Ids
from relearn.engine.joins import TooMuchWork
from relearn.engine.rowset import RowSet
from relearn.errors import RelearnError
from relearn.features.queries import Feature, summarise
from relearn.features.rounding import rounded
from relearn.logic.clauses import Clause

_CALLS_AT_ONCE = 20_000


class Computed(NamedTuple):
    cells: Floats
    errors: dict[int, RelearnError]  # by example; its query counts as having no solution


def compute(features: Sequence[Feature], database: Database, examples: Ids) -> Iterator[Computed]:
    """`examples` is (arguments, examples). Features that share a query are best given together."""
    rows = RowSet(len(examples))
    places, calls = rows.add(examples), rows.since()
    for _, group in groupby(features, lambda feature: (hash(key := feature.query.key), key)):
        own = [*group]
        cells, errors = np.empty((len(own), len(rows))), dict[int, RelearnError]()
        for part, found, failed in _solved(own[0].query, database, calls):
            errors |= {part.start + n: error for n, error in failed.items()}
            for feature, out in zip(own, cells[:, part], strict=True):
                values = found[int(feature.has_value)]
                out[:] = summarise(feature.summary, found[0], values, database.symbols, len(out))
        for feature, out in zip(own, cells, strict=True):
            yield Computed(rounded(out, feature.decimals)[places], errors)


def _solved(
    query: Clause, database: Database, calls: Ids
) -> Iterator[tuple[slice, Ids, dict[int, RelearnError]]]:
    """The solutions of one run of calls after another. Runs shrink until their solutions fit."""
    start, size = 0, min(_CALLS_AT_ONCE, calls.shape[1])
    while start < calls.shape[1]:
        batch = np.ascontiguousarray(calls[:, (part := slice(start, start + size))])
        try:
            yield part, *solutions(database, query, batch, may_refuse=size > 1)
            start += size
        except TooMuchWork:
            size = max(1, size // 8)
