"""Kernels that index relations, join tables with them, and score conditions on tables.

A table is an array of symbols, (columns, rows). Column 0 says which example a row belongs to, and
the rows of an example are adjacent. A negative cell is a value that is missing.

An index is one flat array, so that a kernel can be given many by their addresses: a header,
slots, and the other columns of the relation grouped by key. A slot gives the first row of its
group and the row after the last. One key column with a narrow range of ids addresses its slot
directly. Otherwise slots are hashed and hold their key too. A slot that ends at row 0 is empty;
in a partial index, that means that nobody has asked for its key yet.
"""

import numpy as np

from relearn.engine.intrinsics import AHEAD, array_at, prefetch
from relearn.engine.jit import Floats, Ids, Longs, kernel

# The header: key columns, slots, the lowest key or HASHED, rows, where they start, is it partial.
WIDTH, SLOTS, LOWEST, ROWS, PAYLOAD, PARTIAL, HEADER = range(7)
HASHED = -1

# A condition is a row of integers: its kind, its index, and the columns that it reads.
KIND, INDEX, COLUMNS = range(3)
EXISTS, ABSENT, EQUAL, UNEQUAL, LESS = range(5)
# The remaining kinds stand for one condition for each value that the data offers.
VALUE, OFFSET, AT_LEAST, AT_MOST, MATCHED_VALUE = range(5, 10)
MAX_OFFSET = 16
NO_VALUE, UNANSWERED = -1, -2


@kernel
def find_slots(index: Ids, table: Ids, keys: Ids, claim: bool, slots: Longs) -> None:
    """Where in `index` each row's key has its slot. With `claim`, count the row into it.

    A key that is out of range gets the spare slot at the end, which is always empty.
    """
    width, count, lowest = index[WIDTH], index[SLOTS], index[LOWEST]
    if lowest != HASHED:
        for row in range(table.shape[1]):
            slot = table[keys[0], row] - lowest if width else 0
            slots[row] = HEADER + 2 * (slot if 0 <= slot < count else count)
            if claim:
                index[slots[row] + 1] += 1
        return
    for row in range(table.shape[1]):
        mixed = 0
        for k in range(width):
            mixed = (mixed + table[keys[k], row]) * 0x1E3779B97F4A7C15
            mixed ^= mixed >> 29
        slots[row] = (mixed * 0x1E3779B97F4A7C15 >> 32 & 0xFFFFFFFF) * count >> 32
    for row in range(table.shape[1]):
        prefetch(index, HEADER + slots[min(row + AHEAD, table.shape[1] - 1)] * (width + 2))
        slot = slots[row]
        while True:
            at = HEADER + slot * (width + 2)
            k = 0
            while k < width and index[at + 2 + k] == table[keys[k], row]:
                k += 1
            if k == width or index[at + 1] == 0:
                break
            slot = slot + 1 if slot + 1 < count else 0
        slots[row] = at
        if claim:
            index[at + 1] += 1
            for k in range(width):
                index[at + 2 + k] = table[keys[k], row]


@kernel
def group_rows(index: Ids, relation: Ids, slots: Longs) -> tuple[int, int]:
    """Finish an index whose slots hold counts. Returns their maximum, and their sum of squares."""
    width, rows, payload = index[WIDTH], index[ROWS], index[PAYLOAD]
    start, largest, squares = 0, 0, 0
    for at in range(HEADER, payload, width + 2 if index[LOWEST] == HASHED else 2):
        size = index[at + 1]
        if size:
            index[at] = index[at + 1] = start
            start, largest, squares = start + size, max(largest, size), squares + size * size
    for row in range(rows):
        for column in range(width, len(relation)):
            index[payload + (column - width) * rows + index[slots[row] + 1]] = relation[column, row]
        index[slots[row] + 1] += 1
    return largest, squares


@kernel
def join(table: Ids, first: Ids, last: Ids, payload: Ids, joined: Ids) -> None:
    """Repeat each row of `table` beside the rows `first` to `last` of `payload` that it matched."""
    for column in range(len(table)):
        out = 0
        for row in range(len(first)):
            for _ in range(first[row], last[row]):
                joined[column, out] = table[column, row]
                out += 1
    for column in range(len(payload)):
        out = 0
        for row in range(len(first)):
            for match in range(first[row], last[row]):
                joined[len(table) + column, out] = payload[column, match]
                out += 1


@kernel
def follow(index: Ids, table: Ids, keys: Ids, column: int, count: int, slots: Longs) -> None:
    """Fill `count` columns from `column` on with each row's first match, or with -1."""
    find_slots(index, table, keys, column < 0, slots)
    for k in range(count):
        payload = index[PAYLOAD] + k * index[ROWS]
        for row in range(table.shape[1]):
            first = index[slots[row]]
            table[column + k, row] = index[payload + first] if first < index[slots[row] + 1] else -1


@kernel
def evaluate(
    indexes: Longs, table: Ids, condition: Ids, numbers: Floats, slots: Longs, values: Ids
) -> bool:
    """For each row: -1 if the condition fails, else 0, or the value that it would have to name.

    Each row of `indexes` has an address and a length. Returns False if a partial index lacks a key
    that the table needs.
    """
    kind, columns = condition[KIND], condition[COLUMNS:]
    if kind in (EXISTS, ABSENT, MATCHED_VALUE):
        index = array_at(indexes[condition[INDEX], 0], indexes[condition[INDEX], 1])
        find_slots(index, table, columns, kind < 0, slots)
        for row in range(table.shape[1]):
            values[row] = ((index[slots[row] + 1] > index[slots[row]]) != (kind == ABSENT)) - 1
        if kind == ABSENT or index[PARTIAL]:
            for row in range(table.shape[1]):
                cells = 0
                for k in range(index[WIDTH]):
                    cells |= table[columns[k], row]
                if cells < 0:
                    values[row] = -1
                elif index[PARTIAL] and index[slots[row] + 1] == 0:
                    return False
        return True
    left, right = table[columns[0]], table[columns[1]]
    if kind in (EQUAL, UNEQUAL):
        for row in range(len(left)):
            holds = (left[row] == right[row]) == (kind == EQUAL)
            values[row] = (holds - 1) | (left[row] | right[row]) >> 31
        return True
    for row in range(len(left)):
        values[row] = left[row]
        if kind == VALUE or left[row] < 0:
            continue
        x = numbers[left[row]]
        y = numbers[right[row]] if right[row] >= 0 else np.nan
        if kind == LESS:
            values[row] = (x < y) - 1
        elif kind == OFFSET:
            values[row] = int(y - x) + MAX_OFFSET if 0 < abs(y - x) <= MAX_OFFSET else -1
        elif x != x:
            values[row] = -1
    return True


@kernel
def tally(
    indexes: Longs,
    table: Ids,
    conditions: Ids,
    numbers: Floats,
    statistics: Floats,
    scratch: tuple[Longs, Ids, Ids, Ids],
    entries: Ids,
    sums: Floats,
) -> int:
    """Sum `statistics`, (kinds, examples), over the examples that satisfy each condition.

    Entry e has its condition in `entries[0, e]`, its value in `entries[1, e]` and its sums in
    `sums[:, e]`. The entries of a threshold run from the strictest to the loosest. Returns the
    number of entries. A condition that a partial index cannot answer gets one entry, with the
    value UNANSWERED. `scratch` is three arrays as long as the table and one by symbol, none of
    which need be cleared; `entries[2]` is the last example counted.
    """
    slots, values, passed, entry_of = scratch
    owners, used = table[0], 0
    for number in range(len(conditions)):
        kind, start = conditions[number, KIND], used
        if not evaluate(indexes, table, conditions[number], numbers, slots, values):
            entries[0, used], entries[1, used] = number, UNANSWERED
            used += 1
            continue
        if kind < VALUE:
            count, last = 0, -1
            for row in range(len(owners)):
                passed[count] = owners[row]
                count += (values[row] >= 0) & (owners[row] != last)
                last = owners[row] if values[row] >= 0 else last
            for k in range(len(sums)):
                total = 0.0
                for n in range(count):
                    total += statistics[k, passed[n]]
                sums[k, used] = total
            entries[0, used], entries[1, used] = number, NO_VALUE
            used += count > 0
            continue

        sign = 1.0 if kind == AT_LEAST else -1.0 if kind == AT_MOST else 0.0
        if sign:  # some X >= t just when the greatest X >= t: keep one row of each example
            best = -1
            for row in range(len(owners)):
                if values[row] < 0:
                    continue
                if best < 0 or owners[best] != owners[row]:
                    best = row
                elif sign * numbers[values[row]] > sign * numbers[values[best]]:
                    values[best], best = -1, row
                else:
                    values[row] = -1

        address, length = indexes[conditions[number, INDEX]]
        index = array_at(address, length)
        for row in range(len(owners)):
            if values[row] < 0:
                continue
            first, stop = 0, 1
            if kind == MATCHED_VALUE:
                first, stop = index[slots[row]], index[slots[row] + 1]
            for match in range(first, stop):
                value = index[index[PAYLOAD] + match] if kind == MATCHED_VALUE else values[row]
                entry = int(entry_of[value])
                if not (start <= entry < used and entries[1, entry] == value):
                    entry = entry_of[value] = used
                    entries[0, entry], entries[1, entry], entries[2, entry] = number, value, -1
                    for k in range(len(sums)):
                        sums[k, entry] = 0.0
                    used += 1
                if entries[2, entry] != owners[row]:
                    entries[2, entry] = owners[row]
                    for k in range(len(sums)):
                        sums[k, entry] += statistics[k, owners[row]]
        if sign:
            _accumulate(entries, sums, start, used, numbers, sign)
    return used


@kernel
def _accumulate(
    entries: Ids, sums: Floats, start: int, stop: int, numbers: Floats, sign: float
) -> None:
    """Sort entries by `sign * value` falling, then make their sums cumulative.

    Shell's sort needs no memory, and compiles in a tenth of the time that `np.argsort` does.
    """
    values = entries[1]
    gap = stop - start
    while gap > 1:
        gap = max(1, gap * 4 // 9)
        for entry in range(start + gap, stop):
            while entry - gap >= start:
                before = entry - gap
                if sign * numbers[values[before]] >= sign * numbers[values[entry]]:
                    break
                values[before], values[entry] = values[entry], values[before]
                for k in range(len(sums)):
                    sums[k, before], sums[k, entry] = sums[k, entry], sums[k, before]
                entry = before
    for k in range(len(sums)):
        for entry in range(start + 1, stop):
            sums[k, entry] += sums[k, entry - 1]
