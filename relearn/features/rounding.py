"""Totals are rounded, so that no rule turns on the order in which numbers were added.

Without that 0.1 + 0.2 could pass a threshold that 0.3 does not, and a database would disagree.
"""

from math import ceil, log10

import numpy as np

from relearn.engine.jit import Floats

MOST_DECIMALS = 22  # after which a power of ten is not exactly a float
_DIGITS = 10


def decimals_for(totals: Floats) -> int | None:
    """Enough to leave ten digits of a typical one."""
    sizes = abs(totals[:: 1 + len(totals) // 2000])
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    decimals = _DIGITS - ceil(log10(np.median(sizes))) if len(sizes) else _DIGITS
    return max(0, decimals) if decimals <= MOST_DECIMALS else None


def rounded(totals: Floats, decimals: int | None) -> Floats:
    return totals if decimals is None else np.rint(totals * 10.0**decimals) / 10.0**decimals
