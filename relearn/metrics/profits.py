"""What a campaign earns, and how several share their customers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, product
from math import floor, inf, isfinite

import numpy as np
from numpy.typing import ArrayLike, NDArray

from relearn.errors import SettingError

Floats = NDArray[np.float64]
MOST_CAMPAIGNS = 10


@dataclass(frozen=True)
class Terms:
    """The `gain` of a response, the cost of a contact, and the cost of running at all.

    The `budget` has to pay for both.
    """

    gain: float
    unit_cost: float = 0.0
    fixed_cost: float = 0.0
    budget: float = inf

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not value >= 0 or not (isfinite(value) or name == "budget"):
                raise SettingError(f"{name} cannot be {value}", hint="It is a number from 0 up.")

    @property
    def most_contacts(self) -> float:
        left = self.budget - self.fixed_cost
        if left < 0 or not self.unit_cost or left == inf:
            return 0 if left < 0 else inf
        return floor(left / self.unit_cost + 1e-9)

    def profit(self, contacts: ArrayLike, responses: ArrayLike) -> Floats:
        """To contact nobody costs nothing."""
        sizes = np.asarray(contacts, float)
        return (
            self.gain * np.asarray(responses)
            - self.unit_cost * sizes
            - self.fixed_cost * (sizes > 0)
        )

    def best_size(self, contacts: ArrayLike, responses: ArrayLike) -> int:
        """Given the responses among so many from the top of a ranking. 0 if no size pays."""
        sizes, found = np.append(0, contacts), np.append(0, responses)
        options = np.minimum(sizes, self.most_contacts)
        return int(options[self.profit(options, np.interp(options, sizes, found)).argmax()])


def share_out(chances: ArrayLike, campaigns: Sequence[Terms], cap: int = 1) -> NDArray[np.bool_]:
    """Who gets which campaign, for the most expected profit. Both are (customers, campaigns).

    No customer gets more than `cap`. Each campaign with a fixed cost is tried in and out.
    """
    given = np.asarray(chances, float)
    if (
        given.ndim != 2
        or given.shape[1] != len(campaigns)
        or not ((given >= 0) & (given <= 1)).all()
    ):
        raise SettingError("there has to be a chance from 0 to 1 for each customer and campaign")
    if len(campaigns) > MOST_CAMPAIGNS or cap < 1:
        raise SettingError(f"there can be {MOST_CAMPAIGNS} campaigns, and the cap is at least 1")
    worth = np.maximum(0, given * [t.gain for t in campaigns] - [t.unit_cost for t in campaigns])
    room, fixed = np.array([[t.most_contacts, t.fixed_cost] for t in campaigns]).T
    best, most = np.zeros(worth.shape, np.bool_), 0.0

    def unlimited(running: Sequence[bool]) -> NDArray[np.bool_]:
        own = worth * running
        return (np.argsort(np.argsort(-own, axis=1, kind="stable"), axis=1) < cap) & (own > 0)

    for running in product(*([True, False] if cost else [True] for cost in fixed)):
        chosen, cost = unlimited(running), sum(compress(fixed, running))
        if worth[chosen].sum() - cost > most and (chosen.sum(axis=0) > room).any():
            chosen = _within(worth * running, room, cap)
        if (profit := worth[chosen].sum() - cost) > most:
            best, most = chosen, profit
    return best


def _within(worth: Floats, room: Floats, cap: int) -> NDArray[np.bool_]:
    """A transportation problem, so the corners of its linear programme are whole."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array

    # A campaign can be pushed down its list only by the contacts of the others.
    ranks = np.argsort(np.argsort(-worth, axis=0, kind="stable"), axis=0)
    sizes = np.minimum(room, (worth > 0).sum(axis=0))
    customers, campaigns = np.nonzero((worth > 0) & (ranks < sizes.sum()) & (room > 0))
    chosen = np.zeros(worth.shape, np.bool_)
    if len(customers):
        places = np.append(customers, len(worth) + campaigns), np.tile(np.arange(len(customers)), 2)
        uses = csr_array(
            (np.ones(2 * len(customers)), places), (len(worth) + len(room), len(customers))
        )
        limits = np.append(np.full(len(worth), cap), sizes)
        found = linprog(
            -worth[customers, campaigns], uses, limits, bounds=(0, 1), method="highs-ipm"
        )
        chosen[customers, campaigns] = found.x > 0.5
    return chosen
