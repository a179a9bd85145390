"""The words of a model, and how their texts are read, as JSON."""

from collections.abc import Sequence
from typing import Any, get_args

from relearn.features.bags import Splitting
from relearn.features.words import Measure, Reading, Word
from relearn.formats.records import Record, field, number, optional, require, texts

MOST_NGRAMS = 5


def reading_record(reading: Reading) -> Record:
    stop_words, stem, ngrams = reading.splitting
    own = {"column": reading.column, "measure": reading.measure, "ngrams": ngrams, "stem": stem}
    return own | {"stop_words": sorted(stop_words)}


def reading_from(record: Any) -> Reading:
    ngrams, stem = field(record, "ngrams", int), optional(record, "stem", str)
    require(1 <= ngrams <= MOST_NGRAMS, "ngrams")
    require(field(record, "measure", str) in get_args(Measure), "measure")
    if stem is not None:
        from Stemmer import algorithms

        require(stem in algorithms(), "stem")
    splitting = Splitting(frozenset(texts(record, "stop_words")), stem, ngrams)
    return Reading(field(record, "column", str), record["measure"], splitting)


def to_record(word: Word, readings: Sequence[Reading]) -> Record:
    rarity = {"rarity": word.rarity} if word.reading.measure == "tfidf" else {}
    return {"text": readings.index(word.reading), "word": word.term} | rarity


def from_record(record: Record, readings: Sequence[Reading]) -> Word:
    require(field(record, "text", int) < len(readings) and field(record, "word", str), "word")
    rarity = number(record, "rarity", least=1e-9) if "rarity" in record else 1.0
    return Word(readings[record["text"]], record["word"], rarity)
