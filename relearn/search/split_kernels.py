"""Kernels that find the best test of each column at a node, and choose among them."""

import numpy as np

from relearn.engine.intrinsics import lowest_bit
from relearn.engine.jit import Bytes, Codes, Floats, Ids, Longs, Rows, inlined, kernel
from relearn.search.histogram_kernels import add_zeros, fill_some
from relearn.search.record_kernels import (
    AT_ONCE,
    BINARY,
    FIRST_HIGH,
    GAIN,
    GAIN_RATIO,
    GAPS_GO_HIGH,
    GINI,
    LAST_LOW,
    MULTIWAY,
    NO_GAIN,
    ORDERINGS,
    SPENT_BITS,
    SPREAD,
    SQUARES,
    Columns,
    Growth,
    Room,
    Scan,
)

_CLEAR_GAIN = 10.0  # bits: so much is no accident, and its ratio can be trusted


@kernel
def sort_by(keys: Floats, items: Ids) -> None:
    """Shell's sort, which needs no room."""
    gap = 1
    while gap < len(keys) // 3:
        gap = 3 * gap + 1
    while gap:
        for n in range(gap, len(keys)):
            key, item, at = keys[n], items[n], n
            while at >= gap and keys[at - gap] > key:
                keys[at], items[at] = keys[at - gap], items[at - gap]
                at -= gap
            keys[at], items[at] = key, item
        gap //= 3


@inlined
def _x_log_x(x: float, logs: Floats) -> float:
    whole = int(x)
    if whole == x and whole < len(logs):
        return logs[np.uint64(whole)]
    return x * np.log2(x)


@kernel
def purity_of(sums: Floats, classes: Ids, growth: Growth, logs: Floats) -> tuple[float, float]:
    """The part of the gain that a set of rows brings, and its weight."""
    if growth.criterion == SQUARES:
        return sums[0] ** 2 / (sums[1] + growth.shrink + 1e-300), sums[1]
    total = weight = 0.0
    for label in classes:
        weight += sums[label]
        total += sums[label] ** 2 if growth.criterion == GINI else _x_log_x(sums[label], logs)
    if growth.criterion == GINI:
        return total / (weight + 1e-300), weight
    return total - _x_log_x(weight, logs), weight


@kernel
def _best_cut(
    bins: Floats,
    order: Ids,
    totals: Floats,
    weight: float,
    least: float,
    growth: Growth,
    scan: Scan,
) -> tuple[float, int, float]:
    """Cut the bins in this order. Gives the purity, the last bin below the cut, and its weight."""
    weights = scan.sums[0]
    lows = scan.sums[1]
    highs = scan.sums[2]
    width = len(totals)
    cuts = len(order) - 1
    if growth.criterion == SQUARES:
        slope = curve = 0.0
        for n in range(cuts):
            at = np.uint64(2 * order[n])
            slope, curve = slope + bins[at], curve + bins[at + np.uint64(1)]
            lows[n], weights[n] = slope, curve
        slope, shrink = totals[0], growth.shrink
        for n in range(cuts):
            low, high = weights[n] + shrink, weight - weights[n] + shrink
            lows[n] = (lows[n] ** 2 * high + (slope - lows[n]) ** 2 * low) / (low * high)
    else:
        for n in range(cuts):
            weights[n] = lows[n] = highs[n] = 0.0
        for label in scan.classes:
            below, total = 0.0, totals[label]
            low, high = 0.0, _x_log_x(total, scan.logs) if growth.criterion != GINI else 0.0
            for n in range(cuts):
                more = bins[np.uint64(order[n] * width + label)]
                below += more
                if growth.criterion == GINI:
                    low, high = below**2, (total - below) ** 2
                elif width == 2 or more:
                    low, high = _x_log_x(below, scan.logs), _x_log_x(total - below, scan.logs)
                weights[n], lows[n], highs[n] = weights[n] + below, lows[n] + low, highs[n] + high
        for n in range(cuts):
            low, high = weights[n], weight - weights[n]
            if growth.criterion == GINI:
                lows[n] = (lows[n] * high + highs[n] * low) / (low * high)
            else:
                lows[n] += highs[n] - _x_log_x(low, scan.logs) - _x_log_x(high, scan.logs)
    first, best, found = 0, NO_GAIN, -1
    while first < cuts and weights[first] < least:
        first += 1
    while first < cuts and weight - weights[cuts - 1] < least:
        cuts -= 1
    for n in range(first, cuts):
        if lows[np.uint64(n)] > best:
            best, found = lows[np.uint64(n)], n
    return best, found, weights[found]


@inlined
def _spread(low: float, weight: float, logs: Floats) -> float:
    return _x_log_x(weight, logs) - _x_log_x(low, logs) - _x_log_x(weight - low, logs)


@kernel
def _judge_number(
    bins: Floats,
    count: int,
    totals: Floats,
    weight: float,
    growth: Growth,
    scan: Scan,
    test: Floats,
) -> None:
    """Gaps are tried on each side. If there are none, they will take the heavier one."""
    least, order = growth.min_leaf, scan.order
    purity, at, low = _best_cut(bins, order[:count], totals, weight, least, growth, scan)
    gaps_high = order[0] != 0 and 2 * low < weight
    if order[0] == 0 and count > 2:
        order[count] = 0
        other, at_other, low_other = _best_cut(
            bins, order[1 : count + 1], totals, weight, least, growth, scan
        )
        if other > purity and at_other + 2 < count:
            purity, at, low, gaps_high = other, at_other + 1, low_other, True
    if at >= 0:
        test[GAIN] = purity - (growth.choice_cost * np.log2(count - 1) if growth.choice_cost else 0)
        test[SPREAD] = _spread(low, weight, scan.logs) if growth.criterion == GAIN_RATIO else 1.0
        test[LAST_LOW], test[FIRST_HIGH], test[GAPS_GO_HIGH] = order[at], order[at + 1], gaps_high


@kernel
def _judge_category(
    bins: Floats,
    count: int,
    totals: Floats,
    weight: float,
    before: float,
    in_chain: bool,
    growth: Growth,
    scan: Scan,
    test: Floats,
    sides: Bytes,
) -> None:
    """Levels that the node lacks go low with the gaps, which is the heavier side if it has none."""
    order, width = scan.order[:count], len(totals)
    has_gaps, best = order[0] == 0, NO_GAIN
    branches, spread, large = 0.0, _x_log_x(weight, scan.logs), 0
    may_branch = growth.branching != BINARY and count > 2
    for code in order if may_branch else order[:0]:
        purity, part = purity_of(
            bins[code * width : (code + 1) * width], scan.classes, growth, scan.logs
        )
        branches, spread = branches + purity, spread - _x_log_x(part, scan.logs)
        large += part >= growth.min_leaf
    two = growth.criterion == SQUARES or len(scan.classes) == 2 or count == 2
    tries = 1 if two else min(ORDERINGS, len(scan.classes))
    # The order of the levels is learned, so a small one is drawn towards the middle.
    prior = 10 * growth.shrink
    for turn in range(tries):
        label = 0 if growth.criterion == SQUARES else scan.classes[turn]
        for n in range(count):
            at, part = order[n] * width, 1e-300
            if growth.criterion == SQUARES:
                part += bins[at + 1]
            else:
                for other in scan.classes:
                    part += bins[at + other]
            scan.keys[n] = (bins[at + label] + prior * totals[label] / weight) / (part + prior)
        sort_by(scan.keys[:count], order)
        least = (
            1e-300 if in_chain or (growth.branching == MULTIWAY and may_branch) else growth.min_leaf
        )
        purity, at, low = _best_cut(bins, order, totals, weight, least, growth, scan)
        if purity > best:
            best, flipped = purity, 2 * low < weight
            for n in range(count):
                flipped = n > at if has_gaps and order[n] == 0 else flipped
            for n in range(len(sides)):
                sides[n] = 0
            for n in range(count):
                sides[order[n]] = (n > at) != flipped
            test[SPREAD] = (
                _spread(low, weight, scan.logs) if growth.criterion == GAIN_RATIO else 1.0
            )
    if best == NO_GAIN:
        return
    choices = count - 1 + np.log2(1 - 0.5 ** (count - 1)) if growth.choice_cost else 0.0
    test[GAIN], test[LAST_LOW] = best - growth.choice_cost * choices, in_chain
    if may_branch and not in_chain:
        spread = spread if growth.criterion == GAIN_RATIO else 1.0
        better = (branches - before) / spread > (test[GAIN] - before) / test[SPREAD]
        if large > 1 and (better or growth.branching == MULTIWAY):
            test[GAIN], test[SPREAD], test[LAST_LOW] = branches, spread, True
        elif growth.branching == MULTIWAY:
            test[GAIN] = NO_GAIN


@kernel
def _occupied(bins: Floats, size: int, width: int, classes: Ids, order: Ids) -> int:
    count = 0
    for code in range(size):
        if width == 2:
            taken = (bins[2 * code] != 0) | (bins[2 * code + 1] != 0)
        else:
            taken = False
            for label in classes:
                taken |= bins[np.uint64(code * width + label)] != 0
        order[np.uint64(count)] = code
        count += taken
    return count


@kernel
def _occupied_by(codes: Codes, rows: Rows, size: int, bits: Longs, order: Ids) -> int:
    """The same from the rows, where they are fewer than the bins."""
    for row in rows:
        bits[np.uint64(codes[row] >> 6)] |= 1 << (codes[row] & 63)
    count = 0
    for at in range((size + 63) >> 6):
        word, bits[at] = bits[at], 0
        while word:
            order[np.uint64(count)] = 64 * at + lowest_bit(word)
            word, count = word & (word - 1), count + 1
    return count


@kernel
def judge(
    data: Columns,
    offered: Ids,
    rows: Rows,
    whole: Floats,
    totals: Floats,
    in_chain: bool,
    growth: Growth,
    scan: Scan,
    room: Room,
) -> tuple[int, int]:
    """Find each column's best test, from the `whole` histogram if there is one.

    Gives the number of columns that have a test, and the bits of those that have one value.
    """
    width, usable, spent = len(totals), 0, 0
    before, weight = purity_of(totals, scan.classes, growth, scan.logs)
    for k in range(len(offered)):
        column = offered[k]
        size, slot, test = data.sizes[column], data.slots[column], room.tests[column]
        if not len(whole) and k % AT_ONCE == 0:
            fill_some(
                data, offered[k : k + AT_ONCE], room.places, rows, width, room, room.histogram
            )
        is_own = not len(whole) and slot >= 0
        if is_own:
            bins = room.histogram[room.places[k % AT_ONCE] * width :]
        else:
            bins = (whole if len(whole) else room.thin)[data.starts[column] * width :]
        if is_own and 2 * len(rows) <= size * width:
            count = _occupied_by(data.codes[slot], rows, size, room.occupied, scan.order)
        elif slot < 0 and not len(whole) and not room.stored[column]:
            count = 1
        else:
            if slot < 0:
                add_zeros(bins, size, ~slot, totals)
            count = _occupied(bins, size, width, scan.classes, scan.order)
        test[GAIN], spent = NO_GAIN, spent | (count < 2 and column < SPENT_BITS) << (column & 31)
        if count > 1 and data.nominal[column]:
            sides = room.sides[data.starts[column] : data.starts[column + 1]]
            _judge_category(
                bins, count, totals, weight, before, in_chain, growth, scan, test, sides
            )
        elif count > 1:
            _judge_number(bins, count, totals, weight, growth, scan, test)
        usable += test[GAIN] > NO_GAIN
        test[GAIN] -= before + growth.choice_cost * (data.bits[column] + growth.column_bits)
        for code in scan.order[: count if is_own else 0]:
            for label in scan.classes:
                bins[np.uint64(code * width + label)] = 0.0
    return usable, spent


@kernel
def choose(offered: Ids, tests: Floats, least: float, slack: float, by_ratio: bool) -> int:
    """The greatest gain; or the greatest ratio, among gains that are clear or above average."""
    if by_ratio:
        total, count = 0.0, 0
        for column in offered:
            if tests[column, GAIN] > least:
                total, count = total + tests[column, GAIN], count + 1
        least = max(least, min(_CLEAR_GAIN, total / max(count, 1)) - slack)
    best, found = NO_GAIN, -1
    for column in offered:
        gain, spread = tests[column, GAIN], tests[column, SPREAD]
        if gain > least and (gain - slack) / spread > best:
            best, found = gain / spread, column
    return found
