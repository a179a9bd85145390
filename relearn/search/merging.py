"""Learns automata by merging states. Several searches are run, and the shortest account wins."""

from dataclasses import dataclass
from math import inf, log, log2
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.sequences import Sequences
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError
from relearn.models import sequence_kernels
from relearn.models.chains import Chain
from relearn.search import merge_kernels as kernels
from relearn.search.merge_kernels import REDS, WORK, Taste

MOST_CELLS = 1 << 27
_SLICE, _WORK, _FRINGE_WORK = 5_000_000, 4_000_000_000, 100_000_000
_FIRST_STATES, _CLEAR_BITS, _CLEAR_SAVING, _EXACT_LEEWAY = 64, 20, 0.25, 1.1
_NOISES, _DOUBTS = (0.01, 0.03, 0.06, 0.12, 0.2, 0.3), (12.0, 6.0, 3.0, 25.0)
_NONE = np.empty(0)


class Merged(NamedTuple):
    """The states in breadth-first order. A search that was cut short leaves moves of -1."""

    moves: Ids
    counts: Floats
    is_whole: bool


@dataclass
class PrefixTree:
    child: Ids
    ends: Ids  # the node of each sequence
    through: Floats

    @classmethod
    def of(cls, sequences: Sequences, letters: int, weights: Floats) -> "PrefixTree":
        letters = max(1, letters)
        child = np.full(
            (min(len(sequences.symbols) + 1, MOST_CELLS // letters), letters), -1, np.int32
        )
        ends = np.empty(sequences.size, np.int32)
        if not (size := kernels.plant(*sequences, child, ends)):
            message = f"the distinct prefixes times the {letters:,} symbols are over {MOST_CELLS:,}"
            raise DataError(message, hint="Use fewer sequences, or markov or hmm.")
        kernels.add_up(child[:size], through := np.bincount(ends, weights, size).astype(float))
        return cls(child[:size], ends, through)

    def merged(
        self, counts: Floats, taste: Taste, most_states: int, watch: Watch, work: int = _WORK
    ) -> Merged:
        size = len(self.child)
        machine = kernels.Machine(
            self.child.copy(),
            np.column_stack([counts, self.through]),
            np.arange(size) == 0,
            np.zeros(size + 1, np.int32),
            np.array([1, 0, 0, 0]),
            *np.empty((2, size, 2), np.int32),
        )
        is_whole, tally = False, machine.tally
        with watch.stoppable():
            while not is_whole and tally[WORK] < work and tally[REDS] <= most_states:
                is_whole = kernels.merge(machine, taste, most_states, tally[WORK] + _SLICE)
                watch.check()
        is_red = np.append(machine.is_red, False)
        moves, kept = _reachable(np.where(is_red[machine.child], machine.child, np.int32(-1)))
        return Merged(moves, machine.counts[kept, :-1].round(6), is_whole)


def _reachable(moves: Ids) -> tuple[Ids, Ids]:
    """Renumbered breadth first, with the numbers that they had."""
    kept, places = np.empty(len(moves), np.int32), np.full(len(moves) + 1, -1, np.int32)
    kept = kept[: kernels.breadth_first(moves, np.zeros(len(moves), np.bool_), kept)]
    places[kept] = np.arange(len(kept))
    return places[moves[kept]], kept


def _data_bits(counts: Floats) -> float:
    """To send what each row counts, under a prior as in `_likeness`."""
    from scipy.special import gammaln

    kinds = counts.shape[1]
    prior = min(0.5, 2 / kinds)
    own = (gammaln(counts[counts > 0] + prior) - gammaln(prior)).sum()
    totals = (gammaln(counts.sum(axis=1) + kinds * prior) - gammaln(kinds * prior)).sum()
    return float(totals - own) / log(2)


def _arc_bits(moves: Ids) -> float:
    return float((moves >= 0).sum()) * log2(len(moves) + 1)


class Acceptor(NamedTuple):
    """With the sink as its last state, and a last column for any other symbol."""

    moves: Ids
    labels: Ids
    counts: Floats


class AcceptorSearch:
    """`default` is the class of what the examples leave open."""

    def __init__(
        self,
        sequences: Sequences,
        letters: int,
        labels: Ids,
        weights: Floats,
        default: int,
        watch: Watch,
    ) -> None:
        self.sequences, self.letters, self.default, self.watch = sequences, letters, default, watch
        self.tree = PrefixTree.of(sequences, letters, weights)
        self.labels = labels
        self.weights = weights
        self.totals = np.bincount(labels, weights).astype(float)
        self.counts = self._counted(self.tree.ends, len(self.tree.child))
        self.plain_bits = _data_bits(self.totals[None])
        self.best = Merged(np.full_like(self.tree.child[:1], -1), self.totals[None], False)
        self.bits = inf
        self.noise = 0.0

    @property
    def is_rote(self) -> bool:
        return inf > self.bits > self.plain_bits + _CLEAR_BITS

    def _counted(self, states: Ids, size: int) -> Floats:
        cells = states.astype(np.int64) * len(self.totals) + self.labels
        return (
            np.bincount(cells, self.weights, size * len(self.totals))
            .reshape(size, -1)
            .astype(float)
        )

    def learn(self, search: str, noise: float | None, most_states: int) -> Acceptor:
        """With no `noise` given, errors are allowed only if that is clearly shorter."""
        self._searches(search, noise or 0.0, min(most_states, _FIRST_STATES))
        if noise is None and self.bits > _CLEAR_SAVING * self.plain_bits:
            for each in _NOISES:
                rival = min(self.bits / (1 if self.noise else _EXACT_LEEWAY), self.plain_bits)
                self._try(search, each, most_states, rival - _CLEAR_BITS)
        if most_states > _FIRST_STATES:
            self._searches(search, noise or 0.0, most_states)
        return self._minimal()

    def _searches(self, search: str, noise: float, most_states: int) -> None:
        for each in ("heaviest", "rpni", "edsm") if search == "auto" else [search]:
            if self.noise != noise:  # a fit without errors may be a little longer
                to_beat = _EXACT_LEEWAY * self.bits + _CLEAR_BITS
                self._try(each, noise, most_states, to_beat, search == "auto")
            elif self.bits > _CLEAR_SAVING * self.plain_bits:
                self._try(each, noise, most_states, self.bits, search == "auto")

    def _try(
        self, search: str, noise: float, most_states: int, to_beat: float, is_spare: bool = False
    ) -> None:
        if to_beat <= 0:
            return
        order = _NONE
        if search == "rpni":
            order = -np.argsort(_reachable(self.tree.child)[1]).astype(float)
        surprises = np.log(self.totals.sum() / self.totals)
        taste = Taste(
            float(noise),
            0.0,
            surprises,
            order,
            search == "rpni",
            1 << 30 if search == "edsm" else 1,
        )
        most = most_states
        while most > 1 and most * log2(most + 1) > to_beat:  # an arc leads to each state
            most = most * 9 // 10
        work = _FRINGE_WORK if search == "edsm" and is_spare else _WORK
        found = self.tree.merged(self.counts, taste, most, self.watch, work)
        bits = _arc_bits(found.moves) + len(found.moves) + self._error_bits(found.counts)
        if found.is_whole and bits < to_beat:
            self.best, self.bits, self.noise = found, bits, noise
        elif self.bits == inf and len(found.moves) > len(self.best.moves):
            self.best = found

    def _error_bits(self, counts: Floats) -> float:
        right = counts.max(axis=1).sum()
        wrong = max(0.0, counts.sum() - right)
        return _data_bits(np.array([[right, wrong]])) + wrong * log2(max(1, len(self.totals) - 1))

    def _minimal(self) -> Acceptor:
        """By Moore's refinement, which also gathers the states that are as good as the sink."""
        moves, counts, _ = self.best
        sink = len(moves)
        moves = np.pad(moves[:, : self.letters], ((0, 1), (0, 1)), constant_values=-1) % (sink + 1)
        favoured = 1e-7 * (np.arange(len(self.totals)) == self.default)
        labels = np.append((counts + favoured).argmax(axis=1), self.default)
        groups, size = labels, 0
        while len(np.unique(groups)) > size:
            size = len(np.unique(groups))
            signatures = np.column_stack([groups, groups[moves]])
            groups = np.unique(signatures, axis=0, return_inverse=True)[1].ravel()
        # In the order of their first members, but for the sink.
        members = sorted(
            np.unique(groups, return_index=True)[1], key=lambda q: (groups[q] == groups[sink], q)
        )
        places = np.argsort(groups[members]).astype(np.int32)
        moves, reached = places[groups[moves[members]]], np.empty(self.sequences.size, np.int32)
        sequence_kernels.accept(moves, *self.sequences, reached)
        return Acceptor(moves, labels[members].astype(np.int32), self._counted(reached, len(moves)))


def grammar(
    sequences: Sequences,
    letters: int,
    weights: Floats,
    doubt: float | None,
    smoothing: float,
    most_states: int,
    watch: Watch,
) -> tuple[Chain, bool]:
    """As ALERGIA, with a Bayes factor as its test. Also whether the search came to its end."""
    tree = PrefixTree.of(sequences, letters, weights)
    onward = np.append(tree.through, 0)[tree.child[:, :letters]]
    counts = np.column_stack([onward, np.bincount(tree.ends, weights, len(onward))])
    doubts = [float(doubt)] if doubt else _DOUBTS
    found = (
        tree.merged(counts, Taste(0.0, each, _NONE, _NONE, False, 1), most_states, watch)
        for each in doubts
    )
    moves, own, is_whole = min(
        found, key=lambda each: (not each.is_whole, _arc_bits(each.moves) + _data_bits(each.counts))
    )
    own = np.vstack([counts.sum(axis=0), own])
    targets = np.pad(moves[:, :letters] + 1, ((1, 0), (0, 1)))
    states, kinds = np.nonzero(own > 0)
    starts = np.searchsorted(states, np.arange(len(own) + 1))
    symbols, fallback = (kinds + (kinds == letters)).astype(np.int32), np.zeros(len(own), np.int32)
    arcs = symbols, targets[states, kinds], own[states, kinds]
    return Chain(letters, 1, starts, *arcs, fallback, smoothing), is_whole
