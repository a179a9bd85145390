"""Columns that say whether, or how much, a text has a word."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.matching import refuse_absent
from relearn.data.table import Column, Matrix, Table
from relearn.data.texts import texts_of
from relearn.features.bags import Lexicon, Splitting, bags_of, picked

Measure = Literal["presence", "counts", "tfidf"]


class Reading(NamedTuple):
    """How one column of text is read."""

    column: str
    measure: Measure = "presence"
    splitting: Splitting = Splitting()

    @property
    def is_plain(self) -> bool:
        return self.measure == "presence" and not self.splitting.stem

    def columns(self, terms: Sequence[str]) -> list[Column]:
        if self.measure == "presence":
            return [Column(f'{self.column} has "{term}"', "truth") for term in terms]
        if self.measure == "counts":
            return [Column(f'times("{term}" in {self.column})', "count") for term in terms]
        return [Column(f'tfidf("{term}" in {self.column})') for term in terms]


class Word(NamedTuple):
    """`rarity` is its inverse document frequency, for TF-IDF."""

    reading: Reading
    term: str
    rarity: float = 1.0

    @property
    def is_plain(self) -> bool:
        """Whether it only asks if one word is there."""
        return self.reading.is_plain and " " not in self.term


def measured(counts: Matrix, words: Sequence[Word]) -> Matrix:
    """From the counts of some words of one reading, in place. TF-IDF needs them all."""
    if (measure := words[0].reading.measure) == "presence":
        counts.data[:] = 1
    elif measure == "tfidf":
        counts.data *= np.array([word.rarity for word in words])[counts.indices]
        lengths = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(lengths, np.diff(counts.indptr))
    return counts


class Wording:
    """Works out the columns of some words."""

    def __init__(self, words: Sequence[Word]) -> None:
        runs = ([*own] for _, own in groupby(words, attrgetter("reading")))
        self._runs = [(own, Lexicon([word.term for word in own])) for own in runs]

    def values(self, table: Table) -> list[Matrix]:
        """A sparse matrix for each reading."""
        refuse_absent(table, [own[0].reading.column for own, _ in self._runs])
        parts = []
        for own, lexicon in self._runs:
            column, _, splitting = own[0].reading
            texts, codes = texts_of(table.field(table.position(column, "text")))
            bags = bags_of(texts, splitting)
            parts.append(measured(picked(bags.counts, lexicon.numbers_in(bags)), own)[codes])
        return parts
