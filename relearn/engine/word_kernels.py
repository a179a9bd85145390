"""Kernels that split texts into words, and count them."""

import numpy as np

from relearn.engine.jit import Codes, Floats, Ids, Longs, kernel
from relearn.engine.symbol_kernels import _intern

APART, ALONE = 0, 1  # in place of a letter: it is no part of a word; it is a word by itself


@kernel
def scan_words(
    words: Ids,
    starts: Longs,
    slots: Longs,
    count: Longs,
    characters: Ids,
    letters: Codes,
    ends: Longs,
    cursor: Longs,
    found: Ids,
    found_ends: Longs,
) -> None:
    """Intern the words of the texts that stop at `ends`, until they or the table's room run out.

    `cursor` holds the text, the character and the number found. `letters` folds the case of the
    first 65,536 characters. A symbol is a negative head, and then its letters.
    """
    text, at, size = cursor[0], cursor[1], cursor[2]
    room = min(len(starts) - 2, len(slots) // 2)
    while text < len(ends) and count[0] < room:
        end, key, length = ends[text], starts[count[0]], 1
        while at < end:
            character = characters[at]
            letter = letters[np.uint32(character)] if character < 65536 else APART
            if letter <= ALONE and length > 1:
                break
            at += 1
            if letter != APART:
                words[key + length] = character if letter == ALONE else letter
                length += 1
                if letter == ALONE:
                    break
        if length > 1:
            words[key] = -(length << 3 | 7)
            found[size], size = _intern(words, starts, slots, count, length), size + 1
        else:
            found_ends[text], text = size, text + 1
    cursor[0], cursor[1], cursor[2] = text, at, size


@kernel
def tally_words(
    found: Ids, bounds: Longs, places: Longs, starts: Longs, columns: Ids, counts: Floats
) -> None:
    """Write a sparse row for each run of `found`, where -1 is nothing. `places` is all -1."""
    size = 0
    for row in range(len(bounds) - 1):
        first = starts[row] = size
        for word in found[bounds[row] : bounds[row + 1]]:
            if word < 0:
                continue
            if places[word] < first:
                places[word], columns[size], counts[size], size = size, word, 0.0, size + 1
            counts[places[word]] += 1
    starts[len(bounds) - 1] = size
