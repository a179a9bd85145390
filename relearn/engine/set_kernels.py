"""The kernels behind sets of rows."""

import numpy as np

from relearn.engine.jit import Ids, Longs, kernel

_BLOCK = 64


@kernel
def insert_rows(slots: Longs, store: Ids, count: int, rows: Ids, start: int, numbers: Ids) -> int:
    """Give `len(numbers)` rows from `start` their place in `store`, appending those that are new.

    `slots` holds `hash << 32 | place + 1`, and has room for them all. Returns the new count.
    """
    mask = len(slots) - 1
    for block in range(0, len(numbers), _BLOCK):
        stop = min(block + _BLOCK, len(numbers))
        # Touch each slot first, in a loop with no branch, so that the cache misses overlap.
        touched = 0
        for n in range(block, stop):
            mixed = 0
            for column in range(len(rows)):
                mixed = (mixed + rows[column, start + n]) * 0x1E3779B97F4A7C15
                mixed ^= mixed >> 29
            numbers[n] = (mixed * 0x1E3779B97F4A7C15 >> 32) & 0x7FFFFFFF
            touched |= slots[numbers[n] & mask]
        if touched < 0:  # never so, but it keeps the compiler from dropping the reads
            return -1
        for n in range(block, stop):
            digest = np.int64(numbers[n])
            slot = digest & mask
            while True:
                place = (slots[slot] & 0xFFFFFFFF) - 1
                if place < 0:
                    for column in range(len(rows)):
                        store[column, count] = rows[column, start + n]
                    place, count = count, count + 1
                    slots[slot] = digest << 32 | count
                    break
                if slots[slot] >> 32 == digest:
                    column = 0
                    while column < len(rows) and store[column, place] == rows[column, start + n]:
                        column += 1
                    if column == len(rows):
                        break
                slot = (slot + 1) & mask
            numbers[n] = place
    return count


@kernel
def mark_rows(bits: Longs, side: int, store: Ids, count: int, rows: Ids) -> int:
    """Append the rows whose bit, in a cube of this side, is not set yet. Returns the new count.

    `store` has room for them all.
    """
    for row in range(rows.shape[1]):
        bit = 0
        for column in range(len(rows)):
            bit = bit * side + rows[column, row]
            store[column, count] = rows[column, row]
        count += ~bits[bit >> 6] >> (bit & 63) & 1
        bits[bit >> 6] |= 1 << (bit & 63)
    return count
