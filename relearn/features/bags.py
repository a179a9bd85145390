"""Turns texts into a sparse matrix of how often each has each word."""

from collections.abc import Callable, Sequence
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from relearn.data.bins import nothing
from relearn.data.table import Matrix
from relearn.engine import word_kernels as kernels
from relearn.engine.index import Index
from relearn.engine.jit import Ids, Longs
from relearn.engine.rowset import RowSet
from relearn.engine.symbols import Symbols
from relearn.features.letters import letters

_BATCH = 1 << 20  # characters


class Splitting(NamedTuple):
    """Stop words go first, the others are stemmed, and then up to `ngrams` in a row are a term."""

    stop_words: frozenset[str] = frozenset()
    stem: str | None = None
    ngrams: int = 1


class Bags(NamedTuple):
    """`counts` is (texts, terms), with its columns in no order."""

    counts: Matrix
    words: list[str]
    phrases: Ids  # (2, the terms after the words): an earlier term, and the word that follows it

    def term(self, number: int) -> str:
        if number < len(self.words):
            return self.words[number]
        return " ".join(map(self.term, self.phrases[:, number - len(self.words)].tolist()))

    def terms(self, numbers: np.ndarray) -> list[str]:
        spell = self.term if self.phrases.size else self.words.__getitem__
        return [*map(spell, numbers.tolist())]


class Lexicon:
    """Finds given terms among those of any texts, in a time that goes with the texts alone."""

    def __init__(self, terms: Sequence[str]) -> None:
        spelt = " ".join(terms).split(" ")
        self._words = dict(zip(dict.fromkeys(spelt), count()))
        words = np.fromiter(map(self._words.__getitem__, spelt), np.int32, len(spelt))
        lengths = 1 + np.fromiter(map(str.count, terms, repeat(" ")), int, len(terms))
        starts, phrases = np.cumsum(lengths) - lengths, RowSet(2)
        self._terms, self._longest = words[starts], int(lengths.max())
        for step in range(1, self._longest):
            longer = np.flatnonzero(lengths > step)
            pairs = np.array([self._terms[longer], words[starts[longer] + step]])
            self._terms[longer] = len(self._words) + phrases.add(pairs)
        self._size = len(self._words) + len(phrases)
        numbers = np.arange(len(self._words), self._size, dtype=np.int32)
        self._phrases = Index(np.vstack([phrases.since(), numbers]), 2)

    def numbers_in(self, bags: Bags) -> Ids:
        """-1 for a term that no text has."""
        own = np.full(bags.counts.shape[1], -1, np.int32)
        own[: len(bags.words)] = [*map(self._words.get, bags.words, repeat(-1))]
        for _ in range(1, self._longest):
            known = self._phrases.lookup(own[bags.phrases], np.arange(2, dtype=np.int32))
            own[len(bags.words) :][known.found] = known.payload[0, known.first[known.found]]
        places = np.full(self._size + 1, -1, np.int32)
        places[own] = np.arange(len(own))
        return places[self._terms]


def scanned(
    texts: Sequence[str], check: Callable[[], None] = nothing
) -> tuple[list[str], Ids, Longs]:
    """The distinct words; all that the texts have, as positions among those; and their bounds."""
    symbols, ends = Symbols(), np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)))
    own = len(symbols)
    parts = [np.empty(0, np.int32)]
    bounds = np.zeros(len(texts) + 1, int)
    first = 0
    while first < len(texts):
        check()
        before = ends[first - 1] if first else 0
        after = max(first + 1, int(np.searchsorted(ends, before + _BATCH)))
        data = "".join(texts[first:after]).encode("utf-32-le", "surrogatepass")
        characters, cursor = np.frombuffer(data, np.int32), np.zeros(3, np.int64)
        found, found_ends = np.empty(len(characters), np.int32), bounds[first + 1 : after + 1]
        own_ends = ends[first:after] - before
        while cursor[0] < after - first:
            symbols.reserve(max(4096, len(symbols) // 4), 2 * len(characters) + 2)
            kernels.scan_words(
                *symbols.table, characters, letters(), own_ends, cursor, found, found_ends
            )
        found_ends += bounds[first]
        parts.append(found[: cursor[2]] - own)
        first = after
    spelt = symbols.table.words[symbols.table.starts[own] : symbols.table.starts[len(symbols)]]
    words = np.maximum(spelt, ord(" ")).tobytes().decode("utf-32-le").split(" ")[1:]
    return words, np.concatenate(parts), bounds


def bags_of(
    texts: Sequence[str], splitting: Splitting, check: Callable[[], None] = nothing
) -> Bags:
    words, found, bounds = scanned(texts, check)
    if splitting.stop_words:
        kept = np.array([word not in splitting.stop_words for word in words], np.bool_)[found]
        found, bounds = found[kept], np.append(0, np.cumsum(kept))[bounds]
    if splitting.stem:
        from Stemmer import Stemmer

        stems: dict[str, int] = {}
        each = Stemmer(splitting.stem, 0).stemWords(words)
        places = [stems.setdefault(s or w, len(stems)) for s, w in zip(each, words, strict=True)]
        words, found = [*stems], np.array(places, np.int32)[found]
    phrases, terms = RowSet(2), [found]
    if splitting.ngrams > 1:
        before = np.arange(len(found)) - np.repeat(bounds[:-1], np.diff(bounds))
        for length in range(1, splitting.ngrams):
            check()
            last, longer = np.flatnonzero(before >= length), np.full(len(found), -1, np.int32)
            longer[last] = len(words) + phrases.add(np.array([terms[-1][last - 1], found[last]]))
            terms.append(longer)
        found, bounds = np.column_stack(terms).ravel(), bounds * len(terms)
    return Bags(_tallied(found, bounds, len(words) + len(phrases)), words, phrases.since())


def _tallied(found: Ids, bounds: Longs, terms: int) -> Matrix:
    from scipy.sparse import csr_array

    starts, columns, counts = np.empty_like(bounds), np.empty_like(found), np.empty(len(found))
    kernels.tally_words(found, bounds, np.full(terms, -1), starts, columns, counts)
    small = starts.astype(np.int32) if starts[-1] < 2**31 else starts
    return csr_array((counts[: starts[-1]], columns[: starts[-1]], small), (len(bounds) - 1, terms))


def picked(counts: Matrix, columns: Ids) -> Matrix:
    """These columns; and for -1, one of zeros."""
    from scipy.sparse import csr_array

    # By way of columns, which leaves each row in order.
    known, by_column = np.flatnonzero(columns >= 0), counts.tocsc()
    some, sizes = by_column[:, columns[known]], np.zeros(len(columns) + 1, by_column.indptr.dtype)
    sizes[known + 1] = np.diff(some.indptr)
    arrays = some.data, some.indices, np.cumsum(sizes, dtype=sizes.dtype)
    return csr_array(arrays, (len(columns), counts.shape[0])).T.tocsr()
