"""BACON: finds a product of powers of columns that is nearly constant."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from relearn.data.table import Column, Table, dense
from relearn.errors import printable
from relearn.features.formulas import Formula, combination

_DEGREE, _BEAM, _MOST_COLUMNS, _FEWEST_ROWS = 8, 200, 50, 4
_COST_OF_FACTOR, _LOOSEST = 1.15, 0.15


class Invariant(NamedTuple):
    """`error` is the greatest share by which a row is off the `constant`."""

    powers: dict[str, int]
    constant: float
    error: float

    def __str__(self) -> str:
        return f"{printable(_text(self.powers))} = {self.constant:.4g}, within {self.error:.1%}"

    def without(self, name: str, columns: Mapping[str, Column]) -> Formula | None:
        """The other columns' part, turned so that it grows with this one."""
        sign = -1 if self.powers[name] > 0 else 1
        powers = {own: sign * power for own, power in self.powers.items() if own != name}
        powers = powers if max(powers.values()) > 0 else {own: -k for own, k in powers.items()}
        above, below = (
            [columns[own] for own, k in powers.items() for _ in range(side * k)] for side in (1, -1)
        )
        found: Formula | Column = above[0]
        for operator, factors in (("*", above[1:]), ("/", below)):
            for column in factors:
                found = combination(operator, found, column)
        return replace(found, name=_text(powers)) if isinstance(found, Formula) else None


def _text(powers: Mapping[str, int]) -> str:
    above, below = (
        [name + f"^{abs(k)}" * (abs(k) > 1) for name, k in powers.items() if side * k > 0]
        for side in (1, -1)
    )
    return " / ".join([" * ".join(above), *below])


def invariant(table: Table, needed: str | None = None) -> Invariant | None:
    """Terms are multiplied and divided by a column at a time, and the steadiest go on.

    A term is judged by how much its logarithm varies, against how much it would if its columns
    were unrelated. Only columns of positive numbers count, and only rows with no gap in those.
    """
    if len(table) < _FEWEST_ROWS:
        return None
    values = dense(table.values).astype(float)
    usable = [
        n
        for n, (column, cells) in enumerate(zip(table.columns, values.T, strict=True))
        if column.kind == "number" and not (cells <= 0).any() and np.isfinite(cells).mean() > 0.5
    ][:_MOST_COLUMNS]
    logs = np.log(values[np.isfinite(values[:, usable]).all(axis=1)][:, usable])
    varies = np.ptp(logs, axis=0) > 0 if len(logs) >= _FEWEST_ROWS else np.zeros(len(usable), bool)
    logs, names = logs[:, varies], [table.columns[n].name for n in np.array(usable, int)[varies]]
    if len(names) < 2 or (needed and needed not in names):
        return None
    if (term := _steadiest(np.cov(logs.T), names.index(needed) if needed else None)) is None:
        return None
    products = logs @ term
    error = float(abs(np.expm1(products - products.mean())).max())
    powers = {name: int(k) for name, k in zip(names, term, strict=True) if k}
    return Invariant(powers, float(np.exp(products.mean())), error)


def _steadiest(covariance: np.ndarray, needed: int | None) -> Sequence[int] | None:
    factors, best, least = np.eye(len(covariance), dtype=int), None, np.inf
    terms = factors if needed is None else factors[[needed]]
    for degree in range(2, _DEGREE + 1):
        terms = (terms[:, None] + np.vstack([factors, -factors])).reshape(-1, len(factors))
        terms = terms[abs(terms).sum(axis=1) == degree]
        leading = (terms != 0).argmax(axis=1) if needed is None else needed
        first = terms[np.arange(len(terms)), leading]
        terms = np.unique(terms * np.sign(first)[:, None], axis=0)
        spreads = np.sqrt(abs(((terms @ covariance) * terms).sum(axis=1)))
        shares = spreads / np.sqrt(terms**2 @ covariance.diagonal())
        terms, share = terms[np.argsort(shares, kind="stable")[:_BEAM]], shares.min()
        if share < _LOOSEST and (cost := (share + 1e-6) * _COST_OF_FACTOR**degree) < least:
            best, least = terms[0].tolist(), cost
    return best
