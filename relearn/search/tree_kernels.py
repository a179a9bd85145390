"""Kernels that grow a tree, node by node.

Every test is binary. A split with a branch for each level is a chain of tests on one column.
"""

import numpy as np

from relearn.data.thin import Runs, Thin
from relearn.engine.intrinsics import add_one, add_pair
from relearn.engine.jit import Bytes, Codes, Floats, Ids, Longs, Rows, inlined, kernel
from relearn.search.histogram_kernels import (
    clear_thin,
    fill_some,
    fill_thin,
    gather,
    make_exact,
    spread_out,
)
from relearn.search.record_kernels import (
    ABOVE,
    AT_ONCE,
    BELOW,
    CHAIN,
    CHILD,
    COLUMN,
    DEPTH,
    EARNED,
    END,
    FIRST_HIGH,
    GAIN,
    GAIN_RATIO,
    GAPS_GO_HIGH,
    GAPS_HIGH,
    LAST_LOW,
    LINKS,
    NO_GAIN,
    NODES,
    ORDERINGS,
    PENDING,
    RANDOM,
    RIDERS,
    RIDERS_END,
    SET_AT,
    SET_SIZE,
    SETS,
    SPENT,
    SPENT_BITS,
    START,
    WAITS,
    Columns,
    Growth,
    Nodes,
    Room,
    Scan,
)
from relearn.search.split_kernels import choose, judge, purity_of, sort_by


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
    best, found = NO_GAIN, 0
    for n in range(count - 1):
        _count(low, items[n], labels, amounts, 1.0)
        _count(high, items[n], labels, amounts, -1.0)
        if room.keys[n] < room.keys[n + 1]:
            purity, weight = purity_of(low, scan.classes, growth, scan.logs)
            other, rest = purity_of(high, scan.classes, growth, scan.logs)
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
    thin: Runs,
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
    slot, child = data.slots[column], nodes.counts[NODES]
    rows = nodes.rows[links[START] : links[END]]
    riders = nodes.riders[links[RIDERS] : links[RIDERS_END]]
    codes = room.codes if slot < 0 else data.codes[slot]
    if slot < 0:
        spread_out(thin, column, ~slot, rows, codes)
        spread_out(thin, column, ~slot, riders, codes)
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
    thin: Runs,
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
        fill_some(data, some, places, rows, width, room, whole)
    if len(thin.starts):
        fill_thin(thin, data.starts, rows, room.labels, room.amounts, width, whole, room.stored)
        for column in offered:
            room.stored[column] = False


@inlined
def _draw(counts: Longs, limit: int) -> int:
    counts[RANDOM] = counts[RANDOM] * 6364136223846793005 + 1442695040888963407
    return ((counts[RANDOM] >> 33) & 0x7FFFFFFF) * limit >> 31


@kernel
def grow(
    data: Columns,
    thin: Thin,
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
        no_room_for_a_set = counts[SETS] + len(blank.order) > len(nodes.sets)
        if counts[NODES] + 2 > len(nodes.links) or no_room_for_a_set:
            break
        top = counts[PENDING] = counts[PENDING] - 1
        node, is_filled = nodes.pending[top, 0], nodes.pending[top, 1]
        links, totals = nodes.links[node], nodes.sums[node]
        rows, present = nodes.rows[links[START] : links[END]], 0
        for label in range(width):
            blank.classes[present] = label
            present += totals[label] > 0 or not len(labels)
        if present < 2 or (links[DEPTH] >= growth.max_depth and links[CHAIN] < 0):
            continue
        scan = Scan(blank.order, blank.keys, blank.sums, blank.classes[:present], blank.logs)
        if present > ORDERINGS:
            for n in range(present):
                scan.keys[n] = -totals[scan.classes[n]]
            sort_by(scan.keys[:present], scan.classes)
        purity, weight = purity_of(totals, scan.classes, growth, scan.logs)
        if weight < 2 * growth.min_leaf and links[CHAIN] < 0:
            continue
        work += (len(rows) + 20) * tried
        if not is_filled and len(rows) > enough and top + 1 < len(room.pool):
            _fill_whole(
                data, thin.by_row, offered, rows, labels, amounts, width, room, room.pool[top]
            )
            is_filled = True
        if not is_filled:
            gather(rows, labels, amounts, room.labels, room.amounts)
        is_apart = not is_filled and len(thin.by_row.starts) > 0
        if is_apart:
            fill_thin(
                thin.by_row,
                data.starts,
                rows,
                room.labels,
                room.amounts,
                width,
                room.thin,
                room.stored,
            )
        whole, column = room.pool[top] if is_filled else nothing, -1

        if links[CHAIN] >= 0:
            chained = links[CHAIN : CHAIN + 1]
            if judge(data, chained, rows, whole, totals, True, growth, scan, room)[0]:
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
                    judged += offered[seen] >= SPENT_BITS or not links[SPENT] >> offered[seen] & 1
                    seen += 1
                more, spent = judge(
                    data, room.drawn[first:judged], rows, whole, totals, False, growth, scan, room
                )
                usable, links[SPENT] = usable + more, links[SPENT] | spent
            slack = 1e-12 * (abs(purity) + (weight if len(labels) else 0.0))
            # With classes a test may gain nothing and still prepare the next, as in exclusive or.
            idle = len(labels) and growth.min_gain == 0 and growth.choice_cost == 0
            least = -slack if idle else growth.min_gain * weight + slack
            column = choose(
                room.drawn[:judged], room.tests, least, slack, growth.criterion == GAIN_RATIO
            )
        if is_apart:
            clear_thin(thin.by_row, data.starts, rows, width, room)
        if column < 0:
            continue

        small = _split(
            data, thin.by_column, values, labels, amounts, node, column, growth, nodes, scan, room
        )
        if data.opens[column]:
            continue
        own = nodes.links[small]
        goes_on = own[DEPTH] < growth.max_depth or own[CHAIN] >= 0
        is_filled = is_filled and goes_on and len(rows) > 2 * enough and top + 1 < len(room.pool)
        if is_filled:
            part = room.pool[top + 1]
            _fill_whole(
                data,
                thin.by_row,
                offered,
                nodes.rows[own[START] : own[END]],
                labels,
                amounts,
                width,
                room,
                part,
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
