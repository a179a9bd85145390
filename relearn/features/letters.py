"""What a word is made of. It goes by ranges of characters, so that it is the same in every version
of Unicode and can be said in SQL."""

from functools import cache

import numpy as np

from relearn.engine.jit import Codes
from relearn.engine.word_kernels import ALONE, APART

# Digits, and the letters of alphabets with their accents.
LETTERS = (
    (0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A), (0xC0, 0xD6), (0xD8, 0xF6),
    (0xF8, 0x60B), (0x620, 0x6D3), (0x6D5, 0x963), (0x966, 0x1FFC), (0xAC00, 0xD7A3),
    (0xFB00, 0xFB4F), (0xFF10, 0xFF19), (0xFF21, 0xFF3A), (0xFF41, 0xFF5A), (0xFF66, 0xFF9F),
)  # fmt: skip
# Chinese and Japanese have no spaces, so each character is a word.
IDEOGRAPHS = 0x3041, 0x9FFF
_CASED, _WIDE = 0x2000, 0xFEE0  # the second leads from ASCII to its full-width forms


@cache
def letters() -> Codes:
    """For each of the first 65,536 characters: itself in lower case, or APART, or ALONE."""
    table = np.full(1 << 16, APART, np.uint16)
    for first, last in LETTERS:
        table[first : last + 1] = np.arange(first, last + 1)
    table[IDEOGRAPHS[0] : IDEOGRAPHS[1] + 1] = ALONE
    for code in np.flatnonzero(table[:_CASED]).tolist():
        lower = ord(chr(code).lower()[0])
        table[code] = lower if lower < _CASED else code
    wide = np.flatnonzero(table[_WIDE + ord("0") : _WIDE + ord("z") + 1]) + ord("0")
    table[_WIDE + wide] = table[wide]
    table[ord("\N{GREEK SMALL LETTER FINAL SIGMA}")] = ord("\N{GREEK SMALL LETTER SIGMA}")
    return table


def is_ideograph(word: str) -> bool:
    return IDEOGRAPHS[0] <= ord(word[0]) <= IDEOGRAPHS[1]


def spellings(letter: str) -> str:
    """All the characters that are read as this one."""
    return "".join(map(chr, np.flatnonzero(letters() == ord(letter)).tolist())) or letter
