"""Applies the settings for text to a table's columns."""

import re
from collections.abc import Sequence
from itertools import repeat
from math import log2
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Labels
from relearn.data.table import Column, Field, Table, side_by_side
from relearn.data.texts import texts_of
from relearn.engine.jit import Floats
from relearn.errors import SettingError, count, did_you_mean
from relearn.features.bags import Splitting, bags_of, picked, scanned
from relearn.features.words import Reading, Word, measured
from relearn.learners.estimator import Estimator
from relearn.learners.run import Run
from relearn.search.word_choice import association, best_first, beyond_chance

# Words of denial are not among them, since they turn a meaning round.
_ENGLISH = """a about after all also am an and any are as at be because been before being between
both but by can could d did do does during each for from had has have having he her here hers him
his how i if in into is it its ll m me my of on or our ours re s she should so some such than that
the their theirs them then there these they this those through to until us ve was we were what when
where which while who whom whose why will with would you your yours"""


class Worded(NamedTuple):
    words: tuple[Word, ...]
    table: Table
    bits: list[float]  # for each, what it costs to have been kept in place of others


def splitting_of(learner: Estimator) -> Splitting:
    given = learner.checked_params()
    stop, stem = given["stop_words"] or "", given["stem"] and given["stem"].lower()
    if stem:
        from Stemmer import algorithms

        if stem not in algorithms():
            hint = did_you_mean(stem, algorithms()) or f"Choose from {', '.join(algorithms())}."
            raise SettingError(f"there is no stemmer for {stem}", hint=hint)
    stop = re.sub(r"(?i)^\s*english\b", _ENGLISH, stop)
    return Splitting(frozenset(scanned([stop])[0] if stop else ()), stem, learner.ngrams)


def worded(
    learner: Estimator,
    fields: Sequence[Field],
    labels: Labels,
    weights: Floats,
    run: Run,
    is_alone: bool,
) -> Worded:
    """Each column's words come in order of merit.

    Unless text `is_alone`, words that chance explains are left out: they would drown the rest.
    """
    splitting, rows = splitting_of(learner), len(weights)
    most = learner.max_words or learner.usual_words
    words, columns, parts = list[Word](), list[Column](), []
    bits: list[float] = []
    for field in fields:
        reading = Reading(field.column.name, learner.checked_params()["words"], splitting)
        texts, codes = texts_of(field)
        bags = bags_of(texts, splitting)
        counts = bags.counts[codes]
        present = type(counts)((np.ones(counts.nnz), counts.indices, counts.indptr), counts.shape)
        scores = frequencies = weights @ present
        if by_merit := learner.select_words == "association" and np.ptp(labels.values):
            scores = association(present, labels, weights)
        chosen = best_first(scores, frequencies, learner.min_texts, len(scores))
        if by_merit and not (is_alone or learner.max_words):
            chosen = chosen[: beyond_chance(present[:, chosen], labels, weights, run.random)]
        chosen = chosen[:most]
        rarities = repeat(1.0)
        if reading.measure == "tfidf":
            rarities = (1 + np.log((1 + weights.sum()) / (1 + frequencies[chosen]))).tolist()
        terms = bags.terms(chosen)
        if own := [*map(Word, repeat(reading), terms, rarities)]:
            words, columns = words + own, columns + reading.columns(terms)
            bits += [log2(len(frequencies) / len(own))] * len(own)
            parts.append(measured(picked(counts, chosen), own))
        run.notes.append(f"Read {field.column.name} as text, and kept {count(len(own), 'word')}.")
    values = side_by_side(parts) if parts else np.empty((rows, 0))
    return Worded(tuple(words), Table(tuple(columns), values), bits)
