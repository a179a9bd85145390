"""Counts what follows each context, for a Markov chain."""

from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.sequences import Sequences
from relearn.engine.jit import Floats, Ids
from relearn.engine.rowset import RowSet
from relearn.models.chains import BEGINNING, Chain

_MOST_ORDER, _CLEAR_GAIN, _PATIENCE = 8, 3.0, 2


class Level(NamedTuple):
    """The contexts of one length. Each sequence has a place before each symbol, and one after."""

    at: Ids  # the context of each place
    contexts: Ids  # (2, contexts): the one that is a symbol shorter, and that symbol
    arcs: Ids  # (2, arcs): a context, and a symbol that follows it
    taken: Ids  # the arc of each symbol
    counts: Floats


def markov_chain(
    sequences: Sequences,
    letters: int,
    weights: Floats,
    order: int | None,
    smoothing: float,
    watch: Watch,
) -> Chain:
    """With no `order`, it grows while that predicts each symbol better from all the others."""
    symbols, lengths, amounts = sequences.symbols, sequences.lengths, sequences.each(weights)
    places = np.arange(len(symbols)) + np.repeat(np.arange(sequences.size), lengths)
    before = np.full(len(symbols) + sequences.size, BEGINNING, np.int32)
    at, contexts = np.zeros_like(before), np.array([[0], [BEGINNING]], np.int32)
    levels, chances, best = list[Level](), np.full(len(symbols), 1 / (letters + 1)), -np.inf
    kept = 1
    with watch.stoppable():
        for length in range(1 + (_MOST_ORDER if order is None else order)):
            if length:
                watch.check()
                before[places + 1] = symbols if length == 1 else before[places]
                at = (known := RowSet(2)).add(np.array([at, before]))
                contexts = known.since()
            taken = (arcs := RowSet(2)).add(np.array([at[places], symbols]))
            level = Level(
                at, contexts, arcs.since(), taken, np.bincount(taken, amounts).astype(float)
            )
            if order is None:
                chances = _left_out(level, chances, np.minimum(amounts, 1), smoothing or 1.0)
                if (score := float(amounts @ np.log(chances))) > best + _CLEAR_GAIN:
                    best, kept = score, length + 1
                elif length >= kept + _PATIENCE:
                    break
            levels.append(level)
    return _chain(levels[: kept if order is None else None], places, letters, smoothing)


def _left_out(level: Level, shorter: Floats, own: Floats, smoothing: float) -> Floats:
    """The probability of each symbol, if it had not been counted."""
    contexts = level.arcs[0][level.taken]
    seen = level.counts[level.taken] - own
    total = np.bincount(level.arcs[0], level.counts)[contexts] - own
    spare = smoothing * (np.bincount(level.arcs[0])[contexts] - (seen < 1e-9)) + 1e-9
    return (seen + spare * shorter) / (total + spare)


def _chain(levels: list[Level], places: np.ndarray, letters: int, smoothing: float) -> Chain:
    firsts = np.cumsum([0, *(level.contexts.shape[1] for level in levels)])
    owners, targets = [], []
    for length, level in enumerate(levels):
        longer, leads = min(length + 1, len(levels) - 1), np.empty(len(level.counts), int)
        leads[level.taken] = firsts[longer] + levels[longer].at[places + 1]
        owners.append(firsts[length] + level.arcs[0])
        targets.append(leads)
    states, symbols = np.concatenate(owners), np.concatenate([level.arcs[1] for level in levels])
    order = np.lexsort((symbols, states))
    fallback = [firsts[max(0, n - 1)] + level.contexts[0] for n, level in enumerate(levels)]
    return Chain(
        letters,
        int(firsts[-2] + levels[-1].at[0]),
        np.searchsorted(states[order], np.arange(firsts[-1] + 1)),
        symbols[order],
        np.concatenate(targets)[order].astype(np.int32),
        np.concatenate([level.counts for level in levels])[order],
        np.concatenate(fallback).astype(np.int32),
        smoothing,
        np.concatenate([level.contexts[1] for level in levels]),
    )
