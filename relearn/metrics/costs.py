"""What each kind of error costs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from relearn.data.matching import places_among
from relearn.errors import SettingError, did_you_mean, some_of

_FORM = "Write CLASS=COST for missing a class, or ACTUAL:PREDICTED=COST, between semicolons."


def cost_matrix(
    text: str, classes: Sequence[str], known: Sequence[str] = ()
) -> NDArray[np.float64]:
    """[actual, predicted]. An error that is not mentioned costs 1, and a right answer 0.

    A class that is `known`, but is not among these, is passed over.
    """
    names = [*dict.fromkeys([*classes, *known])]
    costs = 1 - np.eye(len(names))
    entries = [part.strip() for part in text.split(";") if part.strip()]
    if not any("=" in entry for entry in entries):
        rows = [[_amount(cell, text) for cell in entry.split(",")] for entry in entries]
        order = [*known] or names
        if {len(rows), *map(len, rows)} != {len(order)}:
            raise SettingError(
                f"a matrix of costs has a row and a column for {some_of(order)}", hint=_FORM
            )
        places = [*map(names.index, order)]
        costs[np.ix_(places, places)], entries = rows, []
    for entry in sorted(entries, key=lambda each: ":" in each):
        name, _, amount = (part.strip() for part in entry.rpartition("="))
        cuts = [
            [name],
            *([name[:n].strip(), name[n + 1 :].strip()] for n, c in enumerate(name) if c == ":"),
        ]
        found = next((p for parts in cuts if None not in (p := places_among(parts, names))), None)
        if found is None:
            hint = did_you_mean(name, names) or f"The classes are {some_of(names, 20)}. {_FORM}"
            raise SettingError(f"{name or entry} is not a class", hint=hint)
        actual, *predicted = (place or 0 for place in found)
        costs[actual, predicted or np.arange(len(names)) != actual] = _amount(amount, entry)
    return costs[: len(classes), : len(classes)]


def _amount(text: str, entry: str) -> float:
    try:
        if np.isfinite(amount := float(text)):
            return amount
    except ValueError:
        pass
    raise SettingError(f"{entry} does not give a cost as a number", hint=_FORM)
