"""Kernels that intern ground terms, and the scanner for plain ground facts.

A symbol is a run of 32-bit words. The first is `kind | size << 3`. Then come the bytes of a text
(size counts them), the two halves of a number, or a functor and its arguments (size is the arity).
"""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from relearn.engine.jit import Ids, Longs, inlined, kernel, kernel_holding_gil

ATOM, STRING, BIG_INTEGER, INTEGER, FLOAT, COMPOUND = range(6)
NIL_ID, CONS_ID = 0, 1
DECLINED, FULL = 0, 1
MAX_NESTING = 64

Bytes = NDArray[np.uint8]

# Python's own conversion rounds correctly and ignores the locale. It needs the GIL.
_parse_float = types.ExternalFunction(
    "PyOS_string_to_double", types.float64(types.uintp, types.uintp, types.uintp)
)


class SymbolTable(NamedTuple):
    """Symbol s is words[starts[s]:starts[s + 1]]."""

    words: Ids
    starts: Longs
    slots: Longs  # open addressing: hash << 32 | id + 1, or 0; a power of two, at most half full
    size: Longs  # (1,): how many symbols there are


@inlined
def _intern(words: Ids, starts: Longs, slots: Longs, count: Longs, length: int) -> int:
    """The id of the `length` words that follow the last symbol, which join the table if new."""
    new = int(count[0])
    at = starts[new]
    # Names and numbers tend to come in sequence, as in a17, a18. Leaving the lowest three bits of
    # their end out of the hash puts such neighbours in one cache line.
    size = words[at] >> 3
    is_name = words[at] & 7 == ATOM and size > 0
    end, shift = (length - 1, 8 * ((size - 1) & 3)) if is_name else (min(1, length - 1), 0)
    near = words[at + end] >> shift & 7
    mixed = 0
    for k in range(length):
        mixed = (mixed ^ words[at + k] ^ (near << shift if k == end else 0)) * 0x1E3779B97F4A7C15
        mixed ^= mixed >> 29
    digest = (mixed * 0x1E3779B97F4A7C15 >> 32) & 0x7FFFFFFF ^ near
    slot = digest & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> 32 == digest:
            known = int(slots[slot] & 0xFFFFFFFF) - 1
            k = 0
            while k < length and words[starts[known] + k] == words[at + k]:
                k += 1
            if k == length:
                return known
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot] = digest << 32 | new + 1
    starts[new + 1] = at + length
    count[0] += 1
    return new


@kernel
def intern_keys(words: Ids, starts: Longs, slots: Longs, count: Longs, keys: Ids, ids: Ids) -> None:
    """`keys` is (words per symbol, symbols). The table must have room for them all."""
    for n in range(keys.shape[1]):
        for k in range(len(keys)):
            words[starts[count[0]] + k] = keys[k, n]
        ids[n] = _intern(words, starts, slots, count, len(keys))


@inlined
def _spell(words: Ids, key: int, kind: int, text: Bytes, first: int, size: int) -> int:
    """Write some bytes of `text` as the symbol at `key`, and give its length."""
    length = 1 + (size + 3) // 4
    words[key] = kind | size << 3
    for k in range(1, length):
        words[key + k] = 0
    for k in range(size):
        words[key + 1 + (k >> 2)] |= np.int64(text[first + k]) << 8 * (k & 3)
    return length


@kernel
def intern_atoms(
    words: Ids, starts: Longs, slots: Longs, count: Longs, text: Bytes, ends: Longs, ids: Ids
) -> None:
    """Atom n lies between the bytes at `ends[n]` and `ends[n + 1]`. There must be room for all."""
    for n in range(len(ids)):
        first, kind = ends[n] + 1, ATOM + 0 * n  # a literal would compile its callee twice
        length = _spell(words, starts[count[0]], kind, text, first, ends[n + 1] - first)
        ids[n] = _intern(words, starts, slots, count, length)


@kernel
def rehash(old: Longs, slots: Longs) -> None:
    """Move entries of the form `hash << 32 | value` into a larger table."""
    for entry in old:
        if entry:
            slot = (entry >> 32) & (len(slots) - 1)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = entry


def _byte_class(members: str) -> NDArray[np.bool_]:
    return np.array([chr(byte) in members for byte in range(256)])


_LOWER = _byte_class("abcdefghijklmnopqrstuvwxyz")
_LETTER = _LOWER | _byte_class("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_DIGIT = _byte_class("0123456789")
_WORD = _LETTER | _DIGIT | _byte_class("_")
_SPACE = _byte_class(" \t\r\n")
_ENDS_QUOTED = _byte_class("\\\n\0")
_NEWLINE, _PERCENT, _QUOTE, _DOUBLE_QUOTE, _MINUS, _PLUS, _DOT, _COMMA = b"\n%'\"-+.,"
_OPEN, _CLOSE, _OPEN_LIST, _CLOSE_LIST, _ZERO, _LOWER_E = b"()[]0e"


@kernel_holding_gil
def scan_facts(
    words: Ids,
    starts: Longs,
    slots: Longs,
    count: Longs,
    text: Bytes,
    at: int,
    strings: bool,
    cells: Ids,
    facts: Longs,
    frames: Longs,
) -> tuple[int, int, int]:
    """Read ground facts from `at` until a sentence is anything else, or an array is full.

    `text` ends with two NULs. Fact f gets `facts[0, f]`, its offset in the text, and
    `facts[1, f]`, the end of its functor and arguments in `cells`. Returns DECLINED or FULL, the
    number of facts, and the offset after the last of them. `frames` is scratch: for each open
    bracket its first cell, where a list has CONS_ID negated.
    """
    done, after_fact, top, depth = 0, at, 0, 0
    want_term = True
    while True:
        while _SPACE[text[at]] or text[at] == _PERCENT:
            if text[at] == _PERCENT:
                while text[at] != _NEWLINE and at < len(text) - 3:
                    at += 1
            at += 1
        byte, key = text[at], starts[count[0]]
        room = min(len(starts) - 2, len(slots) // 2) - count[0]
        if room < 1 or key + 4 > len(words) or top + 2 > len(cells) or done == facts.shape[1]:
            return FULL, done, after_fact
        if want_term and depth == 0:
            facts[0, done] = at
            # A quoted functor could be ':-' or another that does not make a fact.
            if not (_LOWER[byte] or (byte == _QUOTE and _LETTER[text[at + 1]])):
                return DECLINED, done, after_fact

        if not want_term or (byte == _CLOSE_LIST and cells[top - 1] == -CONS_ID):
            base = frames[depth - 1]
            at += 1
            want_term = byte == _COMMA
            if want_term:
                continue
            if byte != (_CLOSE_LIST if cells[base] == -CONS_ID else _CLOSE):
                return DECLINED, done, after_fact
            depth -= 1
            if depth == 0:
                if text[at] != _DOT or not (_SPACE[text[at + 1]] or at == len(text) - 3):
                    return DECLINED, done, after_fact
                facts[1, done] = top
                done, at, after_fact, want_term = done + 1, at + 1, at + 1, True
                continue
            if room < top - base or key + 4 * (top - base) > len(words):
                return FULL, done, after_fact
            if byte == _CLOSE_LIST:
                tail = NIL_ID
                for cell in range(top - 1, base, -1):
                    key = starts[count[0]]
                    words[key], words[key + 1] = COMPOUND | 2 << 3, CONS_ID
                    words[key + 2], words[key + 3] = cells[cell], tail
                    length = starts[count[0]] + 4 - key  # a literal would compile it twice
                    tail = _intern(words, starts, slots, count, length)
                cells[base], top = tail, base + 1
                continue
            words[key] = COMPOUND | (top - base - 1) << 3
            for cell in range(base, top):
                words[key + 1 + cell - base] = cells[cell]
            length, top = top - base + 1, base
        elif byte == _OPEN_LIST and depth < MAX_NESTING:
            frames[depth], cells[top] = top, -CONS_ID
            at, depth, top = at + 1, depth + 1, top + 1
            continue
        elif _DIGIT[byte] or (byte == _MINUS and _DIGIT[text[at + 1]]):
            first, value = at, 0
            at += byte == _MINUS
            while _DIGIT[text[at]]:
                value, at = value * 10 + text[at] - _ZERO, at + 1
            whole, scale = at, 1.0
            if text[at] == _DOT and _DIGIT[text[at + 1]]:
                at += 1
                while _DIGIT[text[at]]:
                    value, scale, at = value * 10 + text[at] - _ZERO, scale * 10, at + 1
            is_short = at - first < 16 and text[at] | 32 != _LOWER_E
            if text[at] | 32 == _LOWER_E:
                at += 1 + (text[at + 1] == _MINUS or text[at + 1] == _PLUS)
                if not _DIGIT[text[at]]:
                    return DECLINED, done, after_fact
                while _DIGIT[text[at]]:
                    at += 1
            if at > whole and is_short:  # both are exact as floats, so the quotient rounds right
                real = value / (-scale if byte == _MINUS else scale)
                value = int(np.float64(real).view(np.int64))
            elif at > whole:
                end_pointer = frames.ctypes.data + np.uintp(8 * MAX_NESTING)
                real = _parse_float(text.ctypes.data + np.uintp(first), end_pointer, np.uintp(0))
                if abs(real) == np.inf:
                    return DECLINED, done, after_fact
                value = int(np.float64(real).view(np.int64))
            elif at - first > 18:
                return DECLINED, done, after_fact
            elif byte == _MINUS:
                value = -value
            words[key] = FLOAT if at > whole else INTEGER
            words[key + 1], words[key + 2], length = value & 0xFFFFFFFF, value >> 32, 3
        elif _LOWER[byte] or byte == _QUOTE or (strings and byte == _DOUBLE_QUOTE):
            first = at + (not _LOWER[byte])
            at += 1
            while _WORD[text[at]] if _LOWER[byte] else text[at] != byte:
                if _ENDS_QUOTED[text[at]]:
                    return DECLINED, done, after_fact
                at += 1
            size = at - first
            at += not _LOWER[byte]
            if key + 1 + (size + 3) // 4 > len(words):
                return FULL, done, after_fact
            length = _spell(
                words, key, STRING if byte == _DOUBLE_QUOTE else ATOM, text, first, size
            )
            if text[at] == _OPEN and byte != _DOUBLE_QUOTE and depth < MAX_NESTING:
                frames[depth], cells[top] = top, _intern(words, starts, slots, count, length)
                at, depth, top = at + 1, depth + 1, top + 1
                continue
        else:
            return DECLINED, done, after_fact
        if depth == 0:
            return DECLINED, done, after_fact
        cells[top] = _intern(words, starts, slots, count, length)
        top, want_term = top + 1, False
