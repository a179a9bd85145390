"""Kernels that grow a tree from histograms of additive statistics.

Each row adds its weight to its class; or, with no labels, a gradient and its curvature to a pair
of sums. Amounts are multiples of one small power of two, so every sum is exact: a histogram can be
had by subtraction, and no result depends on the order of the rows.

Every test is binary. A split with a branch for each level is a chain of tests on one column.
"""

from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Bytes, Codes, Floats, Ids, Longs, Mask, Rows, inlined, kernel
from relearn.search.intrinsics import add_one, add_pair, lowest_bit

GAIN_RATIO, ENTROPY, GINI, SQUARES = range(4)
EITHER, BINARY, MULTIWAY = range(3)

# A node owns rows[START:END]. Riders are rows that follow the tests and have no say in them.
COLUMN, CHILD, GAPS_HIGH, SET_AT, SET_SIZE = range(5)
START, END, RIDERS, RIDERS_END, DEPTH, CHAIN, WAITS = range(5, 12)
SPENT, LINKS = 12, 13  # a bit for each of the first columns that have one value at a node
_SPENT_BITS = 31
BELOW, ABOVE, EARNED = range(3)  # the values on each side of a threshold, and the test's gain
NODES, SETS, PENDING, RANDOM = range(4)
# A column's best test. LAST_LOW and FIRST_HIGH are bins; for a category, LAST_LOW marks a chain.
GAIN, SPREAD, LAST_LOW, FIRST_HIGH, GAPS_GO_HIGH = range(5)

AT_ONCE = 4  # columns: rows that fall in one bin wait for each other, but not for other columns
_NONE = -1e300
_ORDERINGS = 8  # classes by whose share the levels of a category are put in order
_CLEAR_GAIN = 10.0  # bits: so much is no accident, and its ratio can be trusted


class Growth(NamedTuple):
    criterion: int
    branching: int
    max_depth: int
    min_leaf: float  # weight, or curvature
    min_gain: float  # for each unit of weight
    tried: int  # columns, drawn anew at each node
    sure: int  # so many of the first columns are always among them
    shrink: float  # added to a leaf's curvature
    choice_cost: float  # gain forgone for each bit that it takes to say which test of a column
    column_bits: float = 0.0  # for saying which column


class Columns(NamedTuple):
    codes: Codes
    nominal: Mask
    sizes: Ids
    edges: Floats
    starts: Ids
    bits: Floats  # the cost of stating each
    names: Ids  # what the tree calls each
    opens: Mask  # whether a test on it makes new columns possible, so that its children must wait


class Nodes(NamedTuple):
    links: Ids
    marks: Floats
    sums: Floats
    sets: Bytes  # from a node's SET_AT, 1 for each bin that goes high
    counts: Longs
    pending: Ids  # (node, whether the histogram of the same position in the pool is its own)
    rows: Rows
    riders: Rows


class Scan(NamedTuple):
    """Room for judging one column."""

    order: Ids  # the bins that the node's rows occupy
    keys: Floats
    sums: Floats  # (3, bins)
    classes: Ids  # those that the node has
    logs: Floats  # x log x for small whole x


class Room(NamedTuple):
    labels: Ids  # of a node's rows, gathered
    amounts: Floats
    spare: Rows
    keys: Floats
    pool: Floats  # whole histograms, for the subtraction
    histogram: Floats  # of AT_ONCE columns, all zero between uses
    places: Ids
    occupied: Longs  # a bit for each bin, all zero between uses
    drawn: Ids
    tests: Floats  # (columns, 5)
    sides: Bytes  # for each bin of a category, whether its column's best test sends it high


@kernel
def make_exact(rows: Rows, amounts: Floats) -> None:
    """Round these rows' amounts to the finest grid on which no sum of them is rounded."""
    first = last = 1e-300
    end = amounts.shape[1] - 1
    for row in rows:
        first, last = first + abs(amounts[row, 0]), last + abs(amounts[row, end])
    first, last = 6 * 2.0 ** np.ceil(np.log2(first)), 6 * 2.0 ** np.ceil(np.log2(last))
    for row in rows:
        amounts[row, 0] = (amounts[row, 0] + first) - first
        amounts[row, end] = (amounts[row, end] + last) - last


@kernel
def gather(rows: Rows, labels: Ids, amounts: Floats, own_labels: Ids, own: Floats) -> None:
    if len(labels):
        for n in range(len(rows)):
            own_labels[n], own[n, 0] = labels[rows[n]], amounts[rows[n], 0]
    else:
        for n in range(len(rows)):
            own[n, 0], own[n, 1] = amounts[rows[n], 0], amounts[rows[n], 1]


@kernel
def fill(
    codes: Codes,
    columns: Ids,
    places: Ids,
    rows: Rows,
    labels: Ids,
    amounts: Floats,
    width: int,
    histogram: Floats,
) -> None:
    """Add the rows to each column's bins, which begin at its place. Amounts are gathered."""
    whole = len(columns) - len(columns) % AT_ONCE
    for k in range(0, whole, AT_ONCE):
        a, b, c, d = (
            codes[columns[k]],
            codes[columns[k + 1]],
            codes[columns[k + 2]],
            codes[columns[k + 3]],
        )
        at_a, at_b = histogram[places[k] * width :], histogram[places[k + 1] * width :]
        at_c, at_d = histogram[places[k + 2] * width :], histogram[places[k + 3] * width :]
        if len(labels):
            for n in range(len(rows)):
                row, label, weight = rows[n], labels[n], amounts[n, 0]
                add_one(at_a, a[row] * width + label, weight)
                add_one(at_b, b[row] * width + label, weight)
                add_one(at_c, c[row] * width + label, weight)
                add_one(at_d, d[row] * width + label, weight)
        else:
            for n in range(len(rows)):
                row, slope, curve = rows[n], amounts[n, 0], amounts[n, 1]
                add_pair(at_a, 2 * a[row], slope, curve)
                add_pair(at_b, 2 * b[row], slope, curve)
                add_pair(at_c, 2 * c[row], slope, curve)
                add_pair(at_d, 2 * d[row], slope, curve)
    for k in range(whole, len(columns)):
        a, at_a = codes[columns[k]], histogram[places[k] * width :]
        if len(labels):
            for n in range(len(rows)):
                add_one(at_a, a[rows[n]] * width + labels[n], amounts[n, 0])
        else:
            for n in range(len(rows)):
                add_pair(at_a, 2 * a[rows[n]], amounts[n, 0], amounts[n, 1])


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
def _purity(sums: Floats, classes: Ids, growth: Growth, logs: Floats) -> tuple[float, float]:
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
    weights, lows, highs, width, cuts = (
        scan.sums[0],
        scan.sums[1],
        scan.sums[2],
        len(totals),
        len(order) - 1,
    )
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
    first, best, found = 0, _NONE, -1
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
    has_gaps, best = order[0] == 0, _NONE
    branches, spread, large = 0.0, _x_log_x(weight, scan.logs), 0
    may_branch = growth.branching != BINARY and count > 2
    for code in order if may_branch else order[:0]:
        purity, part = _purity(
            bins[code * width : (code + 1) * width], scan.classes, growth, scan.logs
        )
        branches, spread = branches + purity, spread - _x_log_x(part, scan.logs)
        large += part >= growth.min_leaf
    two = growth.criterion == SQUARES or len(scan.classes) == 2 or count == 2
    tries = 1 if two else min(_ORDERINGS, len(scan.classes))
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
    if best == _NONE:
        return
    choices = count - 1 + np.log2(1 - 0.5 ** (count - 1)) if growth.choice_cost else 0.0
    test[GAIN], test[LAST_LOW] = best - growth.choice_cost * choices, in_chain
    if may_branch and not in_chain:
        spread = spread if growth.criterion == GAIN_RATIO else 1.0
        better = (branches - before) / spread > (test[GAIN] - before) / test[SPREAD]
        if large > 1 and (better or growth.branching == MULTIWAY):
            test[GAIN], test[SPREAD], test[LAST_LOW] = branches, spread, True
        elif growth.branching == MULTIWAY:
            test[GAIN] = _NONE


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
def _judge(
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
    before, weight = _purity(totals, scan.classes, growth, scan.logs)
    for k in range(len(offered)):
        column = offered[k]
        size, test = data.sizes[column], room.tests[column]
        if len(whole):
            bins = whole[data.starts[column] * width :]
        else:
            if k % AT_ONCE == 0:
                some = offered[k : k + AT_ONCE]
                fill(
                    data.codes,
                    some,
                    room.places,
                    rows,
                    room.labels,
                    room.amounts,
                    width,
                    room.histogram,
                )
            bins = room.histogram[room.places[k % AT_ONCE] * width :]
        if len(whole) or 2 * len(rows) > size * width:
            count = _occupied(bins, size, width, scan.classes, scan.order)
        else:
            count = _occupied_by(data.codes[column], rows, size, room.occupied, scan.order)
        test[GAIN], spent = _NONE, spent | (count < 2 and column < _SPENT_BITS) << (column & 31)
        if count > 1 and data.nominal[column]:
            sides = room.sides[data.starts[column] : data.starts[column + 1]]
            _judge_category(
                bins, count, totals, weight, before, in_chain, growth, scan, test, sides
            )
        elif count > 1:
            _judge_number(bins, count, totals, weight, growth, scan, test)
        usable += test[GAIN] > _NONE
        test[GAIN] -= before + growth.choice_cost * (data.bits[column] + growth.column_bits)
        for code in scan.order[: 0 if len(whole) else count]:
            for label in scan.classes:
                bins[np.uint64(code * width + label)] = 0.0
    return usable, spent


@kernel
def _choose(offered: Ids, tests: Floats, least: float, slack: float, by_ratio: bool) -> int:
    """The greatest gain; or the greatest ratio, among gains that are clear or above average."""
    if by_ratio:
        total, count = 0.0, 0
        for column in offered:
            if tests[column, GAIN] > least:
                total, count = total + tests[column, GAIN], count + 1
        least = max(least, min(_CLEAR_GAIN, total / max(count, 1)) - slack)
    best, found = _NONE, -1
    for column in offered:
        gain, spread = tests[column, GAIN], tests[column, SPREAD]
        if gain > least and (gain - slack) / spread > best:
            best, found = gain / spread, column
    return found


@kernel
def _sharpen(
    codes: Codes,
    values: Floats,
    rows: Rows,
    labels: Ids,
    amounts: Floats,
    test: Floats,
    sums: Floats,
    growth: Growth,
    scan: Scan,
    room: Room,
) -> tuple[float, float]:
    """Find the best cut among the values of the two bins beside a test's. `sums` has two rows."""
    low, high, count = sums[0], sums[1], 0
    for n in range(len(low)):
        low[n] = high[n] = 0.0
    items = room.spare.view(np.int32)
    for row in rows:
        code = codes[row]
        below = code < test[LAST_LOW] if code else not test[GAPS_GO_HIGH]
        _count(low if below else high, row, labels, amounts, 1.0)
        if test[LAST_LOW] <= code <= test[FIRST_HIGH]:
            room.keys[count], items[count], count = values[row], row, count + 1
    sort_by(room.keys[:count], items)
    best, found = _NONE, 0
    for n in range(count - 1):
        _count(low, items[n], labels, amounts, 1.0)
        _count(high, items[n], labels, amounts, -1.0)
        if room.keys[n] < room.keys[n + 1]:
            purity, weight = _purity(low, scan.classes, growth, scan.logs)
            other, rest = _purity(high, scan.classes, growth, scan.logs)
            if purity + other > best and min(weight, rest) >= growth.min_leaf:
                best, found = purity + other, n
    return room.keys[found], room.keys[found + 1]


@inlined
def _count(sums: Floats, row: int, labels: Ids, amounts: Floats, sign: float) -> None:
    if len(labels):
        add_one(sums, labels[row], sign * amounts[row, 0])
    else:
        add_pair(sums, 0, sign * amounts[row, 0], sign * amounts[row, 1])


@kernel
def _partition(
    codes: Codes, sides: Bytes, values: Floats, cut: float, rows: Rows, spare: Rows
) -> int:
    """Put the rows that go low first, in order. A side of 2 depends on the value."""
    lows = highs = 0
    for n in range(len(rows)):
        row = rows[n]
        high = sides[codes[row]]
        if high == 2:
            high = np.uint8(values[row] > cut)
        rows[np.uint64(lows)] = spare[np.uint64(highs)] = row
        lows, highs = lows + 1 - high, highs + high
    after = rows[lows:]
    for n in range(highs):
        after[n] = spare[n]
    return lows


@inlined
def _make_leaf(links: Ids, marks: Floats) -> None:
    for n in range(LINKS):
        links[n] = 0
    links[COLUMN] = links[CHAIN] = -1
    marks[BELOW], marks[ABOVE], marks[EARNED] = np.inf, np.inf, 0.0


@kernel
def _sum(rows: Rows, labels: Ids, amounts: Floats, sums: Floats) -> None:
    if len(sums) == 2:  # in registers, so that no row waits for the one before it
        first = second = 0.0
        for row in rows:
            first += amounts[row, 0] * (1 - labels[row] if len(labels) else 1)
            second += amounts[row, 0] * labels[row] if len(labels) else amounts[row, 1]
        sums[0], sums[1] = first, second
        return
    for n in range(len(sums)):
        sums[n] = 0.0
    for row in rows:
        add_one(sums, labels[row], amounts[row, 0])


@kernel
def plant(labels: Ids, amounts: Floats, nodes: Nodes) -> None:
    """Make the root, a leaf with every row."""
    make_exact(nodes.rows, amounts)
    _make_leaf(nodes.links[0], nodes.marks[0])
    nodes.links[0, END], nodes.links[0, RIDERS_END] = len(nodes.rows), len(nodes.riders)
    _sum(nodes.rows, labels, amounts, nodes.sums[0])


@kernel
def _split(
    data: Columns,
    values: Floats,
    labels: Ids,
    amounts: Floats,
    node: int,
    column: int,
    growth: Growth,
    nodes: Nodes,
    scan: Scan,
    room: Room,
) -> int:
    """Give a node its test and two children. Gives the child with fewer rows."""
    links, marks, test = nodes.links[node], nodes.marks[node], room.tests[column]
    codes, child = data.codes[column], nodes.counts[NODES]
    rows, riders = (
        nodes.rows[links[START] : links[END]],
        nodes.riders[links[RIDERS] : links[RIDERS_END]],
    )
    sides = room.sides[data.starts[column] : data.starts[column + 1]]
    cells = values[:, column if len(values) else 0]
    if data.nominal[column]:
        links[SET_AT], links[SET_SIZE] = nodes.counts[SETS], len(sides) - 1
        for code in range(len(sides)):
            nodes.sets[links[SET_AT] + code] = sides[code]
        nodes.counts[SETS] += len(sides)
    else:
        last, first = int(test[LAST_LOW]), int(test[FIRST_HIGH])
        middle = (last + first - 1) // 2 if last else 0
        for code in range(len(sides)):
            sides[code] = code > middle
        sides[0] = links[GAPS_HIGH] = test[GAPS_GO_HIGH]
        marks[BELOW] = marks[ABOVE] = data.edges[column, middle - 1] if last else -np.inf
        if len(values) and last:
            sums = nodes.sums[child : child + 2]
            marks[BELOW], marks[ABOVE] = _sharpen(
                codes, cells, rows, labels, amounts, test, sums, growth, scan, room
            )
            for code in range(last, first + 1):
                sides[code] = 2
    lows = _partition(codes, sides, cells, marks[BELOW], rows, room.spare)
    low_riders = _partition(codes, sides, cells, marks[BELOW], riders, room.spare)
    in_chain = links[CHAIN] == column
    links[COLUMN], links[CHILD], marks[EARNED] = data.names[column], child, max(0.0, test[GAIN])
    for side in range(2):
        own = nodes.links[child + side]
        _make_leaf(own, nodes.marks[child + side])
        own[START], own[END] = links[START], links[END]
        own[RIDERS], own[RIDERS_END] = links[RIDERS], links[RIDERS_END]
        own[START if side else END] = links[START] + lows
        own[RIDERS if side else RIDERS_END] = links[RIDERS] + low_riders
        own[SPENT] = 0 if data.opens[column] else links[SPENT]
        own[DEPTH], own[WAITS] = links[DEPTH] + (not in_chain), data.opens[column]
        own[CHAIN] = column if data.nominal[column] and test[LAST_LOW] else -1
    nodes.counts[NODES] += 2
    side = int(2 * lows > len(rows))
    small, large = nodes.sums[child + side], nodes.sums[child + 1 - side]
    _sum(rows[lows:] if side else rows[:lows], labels, amounts, small)
    for n in range(len(small)):
        large[n] = nodes.sums[node, n] - small[n]
    return child + side


@kernel
def _fill_whole(
    data: Columns,
    offered: Ids,
    rows: Rows,
    labels: Ids,
    amounts: Floats,
    width: int,
    room: Room,
    whole: Floats,
) -> None:
    gather(rows, labels, amounts, room.labels, room.amounts)
    for k in range(0, len(offered), AT_ONCE):
        some, places = offered[k : k + AT_ONCE], room.places[AT_ONCE:]
        for n in range(len(some)):
            places[n] = data.starts[some[n]]
            bins = whole[places[n] * width : data.starts[some[n] + 1] * width]
            for at in range(len(bins)):
                bins[at] = 0.0
        fill(data.codes, some, places, rows, room.labels, room.amounts, width, whole)


@inlined
def _draw(counts: Longs, limit: int) -> int:
    counts[RANDOM] = counts[RANDOM] * 6364136223846793005 + 1442695040888963407
    return ((counts[RANDOM] >> 33) & 0x7FFFFFFF) * limit >> 31


@kernel
def grow(
    data: Columns,
    values: Floats,
    offered: Ids,
    labels: Ids,
    amounts: Floats,
    growth: Growth,
    nodes: Nodes,
    blank: Scan,
    room: Room,
    allowance: int,
) -> None:
    """Split pending nodes until none is left, the allowance of work is spent, or room runs out.

    With `values`, thresholds fall between the values themselves and not between their bins.
    """
    counts, width, work = nodes.counts, nodes.sums.shape[1], 0
    tried, nothing = min(growth.tried, len(offered)), room.pool[0, :0]
    # Below this many rows, going over every bin costs more than subtracting saves.
    enough = (
        width * data.starts[-1] // (2 * len(data.sizes) + 1)
        if 3 * tried > len(offered)
        else 1 << 40
    )
    while counts[PENDING] and work < allowance:
        if counts[NODES] + 2 > len(nodes.links) or counts[SETS] + len(blank.order) > len(
            nodes.sets
        ):
            break
        top = counts[PENDING] = counts[PENDING] - 1
        node, is_filled = nodes.pending[top, 0], nodes.pending[top, 1]
        links, totals = nodes.links[node], nodes.sums[node]
        rows, present = nodes.rows[links[START] : links[END]], 0
        for label in range(width):
            blank.classes[present], present = (
                label,
                present + (totals[label] > 0 or not len(labels)),
            )
        if present < 2 or (links[DEPTH] >= growth.max_depth and links[CHAIN] < 0):
            continue
        scan = Scan(blank.order, blank.keys, blank.sums, blank.classes[:present], blank.logs)
        if present > _ORDERINGS:
            for n in range(present):
                scan.keys[n] = -totals[scan.classes[n]]
            sort_by(scan.keys[:present], scan.classes)
        purity, weight = _purity(totals, scan.classes, growth, scan.logs)
        if weight < 2 * growth.min_leaf and links[CHAIN] < 0:
            continue
        work += (len(rows) + 20) * tried
        if not is_filled and len(rows) > enough and top + 1 < len(room.pool):
            _fill_whole(data, offered, rows, labels, amounts, width, room, room.pool[top])
            is_filled = True
        if not is_filled:
            gather(rows, labels, amounts, room.labels, room.amounts)
        whole, column = room.pool[top] if is_filled else nothing, -1

        if links[CHAIN] >= 0:
            if _judge(
                data, links[CHAIN : CHAIN + 1], rows, whole, totals, True, growth, scan, room
            )[0]:
                column = links[CHAIN]
            else:
                links[CHAIN] = -1
        if column < 0 and links[DEPTH] < growth.max_depth:
            seen = judged = usable = 0
            while usable < tried and seen < len(offered):  # a column with one value does not count
                first = judged
                while judged - first < tried - usable and seen < len(offered):
                    if tried < len(offered) and seen >= growth.sure:
                        other = seen + _draw(counts, len(offered) - seen)
                        offered[seen], offered[other] = offered[other], offered[seen]
                    room.drawn[judged] = offered[seen]
                    judged += offered[seen] >= _SPENT_BITS or not links[SPENT] >> offered[seen] & 1
                    seen += 1
                more, spent = _judge(
                    data, room.drawn[first:judged], rows, whole, totals, False, growth, scan, room
                )
                usable, links[SPENT] = usable + more, links[SPENT] | spent
            slack = 1e-12 * (abs(purity) + (weight if len(labels) else 0.0))
            # With classes a test may gain nothing and still prepare the next, as in exclusive or.
            idle = len(labels) and growth.min_gain == 0 and growth.choice_cost == 0
            least = -slack if idle else growth.min_gain * weight + slack
            column = _choose(
                room.drawn[:judged], room.tests, least, slack, growth.criterion == GAIN_RATIO
            )
        if column < 0:
            continue

        small = _split(data, values, labels, amounts, node, column, growth, nodes, scan, room)
        if data.opens[column]:
            continue
        own = nodes.links[small]
        goes_on = own[DEPTH] < growth.max_depth or own[CHAIN] >= 0
        is_filled = is_filled and goes_on and len(rows) > 2 * enough and top + 1 < len(room.pool)
        if is_filled:
            part = room.pool[top + 1]
            _fill_whole(
                data, offered, nodes.rows[own[START] : own[END]], labels, amounts, width, room, part
            )
            for column in offered:
                start, end = data.starts[column] * width, data.starts[column + 1] * width
                larger, smaller = whole[start:end], part[start:end]
                for at in range(len(larger)):
                    larger[at] -= smaller[at]
        # The smaller child goes first, so few nodes are ever pending.
        nodes.pending[top, 0], nodes.pending[top + 1, 0] = 2 * links[CHILD] + 1 - small, small
        nodes.pending[top, 1] = nodes.pending[top + 1, 1] = is_filled
        counts[PENDING] += 2


@kernel
def add_by_leaf(nodes: Nodes, amounts: Floats, scores: Floats) -> None:
    """Add each leaf's amount to the scores of its rows and its riders."""
    for node in range(len(amounts)):
        links = nodes.links[node]
        if links[COLUMN] < 0:
            for row in nodes.rows[links[START] : links[END]]:
                scores[row] += amounts[node]
            for row in nodes.riders[links[RIDERS] : links[RIDERS_END]]:
                scores[row] += amounts[node]
