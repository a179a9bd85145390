"""Kernels that find the best condition to add to a rule, from a histogram of two classes."""

from typing import NamedTuple

import numpy as np

from relearn.engine.intrinsics import lowest_bit
from relearn.engine.jit import Bytes, Floats, Ids, Longs, Mask, Rows, inlined, kernel
from relearn.search.split_kernels import sort_by

# The best condition so far. On a number it takes the bins from FIRST to LAST.
COLUMN, WORTH, BITS, POSITIVES, NEGATIVES, FIRST, LAST, GAPS = range(8)
AT_MOST, ABOVE, WITH_GAPS = range(3)  # kinds of condition, for which a column may charge extra bits

# Neighbouring cuts say nearly the same, so naming one costs less than it seems to. A set that is
# sorted by the data says more.
CUT_SHARE, SET_SHARE = 0.6, 1.25
_TIE = 1e-15  # keeps equally pure levels in their order


class Taste(NamedTuple):
    """A condition is worth what it keeps, less `bit_cost` for each bit that it takes to state.

    What it keeps is measured by FOIL's gain; or, if `error_bits` is not 0, as that much for each
    positive less that much for each negative.
    """

    error_bits: float
    bit_cost: float
    column_bits: float


@inlined
def _worth(positives: float, negatives: float, before: float, taste: Taste) -> float:
    if taste.error_bits:
        return taste.error_bits * (positives - negatives)
    return positives * (np.log2(positives / (positives + negatives)) - before)


@inlined
def _best_start(
    bins: Floats,
    order: Ids,
    step: int,
    positives: float,
    negatives: float,
    before: float,
    needed: float,
    taste: Taste,
) -> tuple[float, int, float, float]:
    """Take bins from one end of the order, but not all. Gives the worth, how many, and the sums."""
    best, found, kept, wrong, prior = needed, 0, 0.0, 0.0, 2.0**before
    at = 0 if step > 0 else len(order) - 1
    for taken in range(1, len(order)):
        negatives += bins[np.uint64(2 * order[np.uint64(at)])]
        more = bins[np.uint64(2 * order[np.uint64(at)] + 1)]
        positives, at = positives + more, at + step
        # A bound on the gain, from log x <= x - 1, spares most of the logarithms.
        expected = prior * (positives + negatives)
        if not taste.error_bits and positives * (positives - expected) <= best * expected * np.log(
            2
        ):
            continue
        worth = _worth(positives, negatives, before, taste)
        if (worth > best) & (more > 0):
            best, found, kept, wrong = worth, taken, positives, negatives
    return best, found, kept, wrong


@inlined
def _is_better(
    best: Floats, column: int, worth: float, bits: float, kept: float, wrong: float, taste: Taste
) -> bool:
    bits += taste.column_bits
    if not worth - taste.bit_cost * bits > best[WORTH] + 1e-9:
        return False
    best[COLUMN], best[WORTH], best[BITS] = column, worth - taste.bit_cost * bits, bits
    best[POSITIVES], best[NEGATIVES] = kept, wrong
    return True


@kernel
def _try_number(
    bins: Floats, order: Ids, column: int, extra: Floats, before: float, taste: Taste, best: Floats
) -> None:
    """Gaps fail a condition unless taking them in pays."""
    has_gaps, end = order[0] == 0, len(bins) // 2 - 1
    known = order[1:] if has_gaps else order
    cut_bits = CUT_SHARE * np.log2(max(1, len(known) - 1))
    for gaps in range(1 + has_gaps):
        for step in (1, -1):
            needed = best[WORTH] + taste.bit_cost * (taste.column_bits + cut_bits)
            worth, taken, kept, wrong = _best_start(
                bins, known, step, gaps * bins[1], gaps * bins[0], before, needed, taste
            )
            bits = 1 + extra[AT_MOST if step > 0 else ABOVE] + (1 + extra[WITH_GAPS] if gaps else 0)
            if taken and _is_better(best, column, worth, bits + cut_bits, kept, wrong, taste):
                last = taken - 1 if step > 0 else len(known) - taken - 1
                middle = (known[last] + known[last + 1] - 1) // 2
                best[FIRST], best[LAST] = (1, middle) if step > 0 else (middle + 1, end)
                best[GAPS] = gaps
    for gaps in range(2 if has_gaps else 0):
        kept = wrong = 0.0
        for code in order[:1] if gaps else known:
            kept, wrong = kept + bins[2 * code + 1], wrong + bins[2 * code]
        bits = 1 + (extra[WITH_GAPS] if gaps else 0)
        if kept and _is_better(
            best, column, _worth(kept, wrong, before, taste), bits, kept, wrong, taste
        ):
            best[FIRST], best[LAST], best[GAPS] = 1, 0 if gaps else end, gaps


@kernel
def _try_category(
    bins: Floats,
    order: Ids,
    keys: Floats,
    column: int,
    extra: Floats,
    before: float,
    taste: Taste,
    best: Floats,
    sides: Bytes,
) -> None:
    """The purest levels come first. Those that the rows lack go with the greater number."""
    count, prior, may_negate = len(order), 2.0**before, extra[WITH_GAPS] < np.inf
    for n in range(count):
        code = order[n]
        key = (bins[2 * code + 1] + prior) / (bins[2 * code] + bins[2 * code + 1] + 1)
        keys[n] = (-key if bins[2 * code + 1] and (code or may_negate) else 1.0) + _TIE * code
    sort_by(keys[:count], order)
    kept = wrong = bits = 0.0
    chosen = 0
    for taken in range(1, count):
        kept, wrong = kept + bins[2 * order[taken - 1] + 1], wrong + bins[2 * order[taken - 1]]
        bits += SET_SHARE * np.log2((count - taken + 1) / taken)
        if keys[taken - 1] < 1 and _is_better(
            best, column, _worth(kept, wrong, before, taste), bits, kept, wrong, taste
        ):
            chosen = taken
    for code in range(len(sides) if chosen else 0):
        sides[code] = 2 * chosen > count and may_negate
    for n in range(count if chosen else 0):
        sides[order[n]] = n < chosen


@kernel
def best_condition(
    histogram: Floats,
    starts: Ids,
    nominal: Mask,
    own_bits: Floats,
    extra_bits: Floats,
    columns: Ids,
    liking: Taste,
    order: Ids,
    keys: Floats,
    best: Floats,
    sides: Bytes,
) -> None:
    """Beat `best[WORTH]` if possible. For a category, `sides` marks the bins that pass.

    `best` comes with the positives and negatives of the histogram, which is left empty.
    """
    before = np.log2(best[POSITIVES] / (best[POSITIVES] + best[NEGATIVES]))
    for column in columns:
        bins, count = histogram[2 * starts[column] : 2 * starts[column + 1]], 0
        for code in range(len(bins) // 2):
            order[np.uint64(count)] = code
            count += (bins[2 * code] != 0) | (bins[2 * code + 1] != 0)
        taste = Taste(liking.error_bits, liking.bit_cost, liking.column_bits + own_bits[column])
        extra, own = extra_bits[column], sides[: len(bins) // 2]
        if count > 1 and nominal[column]:
            _try_category(bins, order[:count], keys, column, extra, before, taste, best, own)
        elif count > 1:
            _try_number(bins, order[:count], column, extra, before, taste, best)
        for at in range(len(bins)):
            bins[at] = 0.0


@kernel
def members(words: Longs, rows: Rows) -> int:
    """List the bits that are set, and give their number."""
    count = 0
    for at in range(len(words)):
        word = words[at]
        while word:
            rows[np.uint64(count)] = 64 * at + lowest_bit(word)
            word, count = word & (word - 1), count + 1
    return count
