"""Texts as sequences of symbols."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs
from relearn.errors import count, printable, some_of

UNIT = "\x1f"  # follows each symbol of a sequence that was given as a list
_SEPARATORS = f" \t{UNIT},"
_SPACED, _STRAY = re.compile(r"[^,\s]\s+[^,\s]"), 10


class Sequences(NamedTuple):
    """Sequence s is `symbols[starts[s]:starts[s + 1]]`."""

    symbols: Ids
    starts: Longs

    @classmethod
    def of(cls, symbols: np.ndarray, lengths: Iterable[int]) -> "Sequences":
        ends = np.cumsum(np.fromiter(lengths, np.int64))
        return cls(symbols.astype(np.int32), np.append(0, ends))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Longs:
        return np.diff(self.starts)

    def take(self, rows: np.ndarray) -> "Sequences":
        lengths = self.lengths[rows]
        starts = np.append(0, np.cumsum(lengths))
        places = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], lengths)
        return Sequences(self.symbols[places], starts)

    def each(self, weights: Floats) -> Floats:
        """For each symbol, the weight of its sequence."""
        return np.repeat(weights, self.lengths)


class Alphabet(NamedTuple):
    """The number after those of its `symbols` stands for any other.

    With no `separator` each character is a symbol, and spaces or commas that are not are skipped.
    """

    symbols: tuple[str, ...]
    separator: str = ""

    @classmethod
    def of(cls, texts: Sequence[str], kind: str = "auto") -> "Alphabet":
        """`kind` is characters, words or auto."""
        if kind == "characters" or (
            kind == "auto" and not re.search(f"[{_SEPARATORS}]", "".join(texts))
        ):
            return cls(tuple(sorted(set("".join(texts)) - {UNIT})))
        spaced, listed = (
            sum(map(bool, map(_SPACED.search, texts))),
            sum("," in text for text in texts),
        )
        apart = cls((), "," if listed > spaced else " ")
        symbols = set(chain.from_iterable(map(apart.split, texts)))
        # A stray space or two does not make a word of every other line.
        if (
            kind == "auto"
            and _STRAY * (spaced + listed) < len(texts) < 2 * len(symbols)
            and UNIT not in texts[0]
        ):
            symbols = set("".join(symbols)) - set(_SEPARATORS)
        return cls(
            tuple(sorted(symbols)), apart.separator * (max(map(len, symbols), default=0) > 1)
        )

    def described(self) -> str:
        kind = count(len(self.symbols), "word" if self.separator else "character")
        return f"The symbols are {kind}: {some_of([*map(self.name, range(len(self.symbols)))])}."

    def warnings(self, sequences: Sequences) -> list[str]:
        new, size = int((sequences.symbols == len(self.symbols)).sum()), len(sequences.symbols)
        return [f"The model never saw {new:,} of the {count(size, 'symbol')}."] * bool(new)

    def split(self, text: str) -> Sequence[str]:
        if UNIT in text:
            return text.split(UNIT)[:-1]
        if not self.separator:
            return [c for c in text if c not in _SEPARATORS or c in self.symbols]
        return [*filter(None, map(str.strip, text.split(self.separator.strip() or None)))]

    def encode(self, texts: Sequence[str]) -> Sequences:
        whole, other = "".join(texts), len(self.symbols)
        if self.separator or any(
            mark in whole and mark not in self.symbols for mark in _SEPARATORS
        ):
            places = {symbol: n for n, symbol in enumerate(self.symbols)}
            parts = [*map(self.split, texts)]
            found = [places.get(symbol, other) for part in parts for symbol in part]
            return Sequences.of(np.array(found), map(len, parts))
        characters = np.frombuffer(whole.encode("utf-32-le", "surrogatepass"), np.int32)
        codes = np.array([*map(ord, self.symbols)], int)
        table = np.full(codes.max(initial=0) + 2, other, np.int32)
        table[codes] = np.arange(other)
        return Sequences.of(table.take(characters, mode="clip"), map(len, texts))

    def name(self, number: int) -> str:
        """The number after that of any other symbol is the end of a sequence."""
        if number >= len(self.symbols):
            return "(other)" if number == len(self.symbols) else "(end)"
        text = printable(self.symbols[number])
        return text if text.strip() and " " not in text else f"'{text}'"


def as_text(sequence: Any) -> Any:
    """A list of symbols, as one text. Anything else stays as it is."""
    if not isinstance(sequence, list | tuple | np.ndarray):
        return sequence
    symbols = sequence.tolist() if isinstance(sequence, np.ndarray) else sequence
    return UNIT.join([*map(str, symbols), ""])


def one_sequence(sequence: Any, alphabet: Alphabet) -> Sequences:
    """An array of small whole numbers is looked up without spelling each out."""
    if isinstance(sequence, np.ndarray) and sequence.dtype.kind in "iu" and sequence.size:
        sequence, most = sequence.ravel(), sequence.max()
        if sequence.min() >= 0 and most < len(sequence):
            places = alphabet.encode([as_text([*range(most + 1)])]).symbols
            return Sequences.of(places[sequence], [len(sequence)])
    return alphabet.encode([as_text(sequence)])
