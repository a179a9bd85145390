"""Sets the enumerator on some examples with an aim, and takes what it finds, length by length."""

from typing import NamedTuple

import numpy as np

from relearn.control import Workers
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.search.programs import harvest_kernels, kernels, row_kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.crew import WORK_PER_CALL, Crew
from relearn.search.programs.forms import Start
from relearn.search.programs.kernels import Found
from relearn.search.programs.lanes import MAX_BODY, ROOT_BOUNDS, ROWS, Lane

FORBIDDEN = 1e6  # as the price of an error
ANY_ROWS = ROWS
_HASHES = 1 << 18


class Penalties(NamedTuple):
    """What it costs, in literals, to miss a positive and to cover a negative."""

    miss: float
    error: float


class Aim(NamedTuple):
    """Which clauses are wanted. `kind` is one of the kernel's aims."""

    kind: int
    penalties: Penalties = Penalties(FORBIDDEN, FORBIDDEN)
    most_wrong: float = np.inf
    least_right: float = 1
    precision: float = 0.0
    prior: float = 0.0
    weight: float = 0.0


class Extent(NamedTuple):
    """How large a clause may be, and how large its table."""

    body: int
    variables: int
    depth: int = kernels.MAX_VARS
    rows: int = ANY_ROWS  # for each example


def words(count: int) -> int:
    return (count + 63) // 64


def bit_counts(bits: Longs) -> Longs:
    return np.bitwise_count(bits.view(np.uint64)).astype(np.int64)


def packed(*masks: Mask) -> Longs:
    """Masks, along their last axis, as one bitset in which each begins a word."""
    parts = []
    for mask in masks:
        part = np.zeros((*mask.shape[:-1], 8 * words(mask.shape[-1])), np.uint8)
        part[..., : (mask.shape[-1] + 7) // 8] = np.packbits(mask, axis=-1, bitorder="little")
        parts.append(part.view(np.int64))
    return np.concatenate(parts, axis=-1)


def unpacked(bits: Longs, count: int) -> Mask:
    as_bytes = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(as_bytes, axis=-1, count=count, bitorder="little").view(np.bool_)


class Enumeration:
    """Clauses in order of length. `body` is the length that it is working on.

    With `workers`, a long search is shared among lanes. Then its aim may have no rising floor.
    """

    def __init__(
        self,
        answers: Answers,
        extent: Extent,
        hashes: int = _HASHES,
        workers: Workers | None = None,
    ) -> None:
        self.forms, self.watch = answers.forms, answers.database.watch
        self.extent = extent._replace(
            body=min(extent.body, MAX_BODY), variables=min(extent.variables, kernels.MAX_VARS)
        )
        self._hashes, self._lane = hashes, Lane(self.extent.body, self.extent.variables)
        self._crew = Crew(self._lane, answers, workers)
        self.stack, self.state = self._lane.stack, self._lane.state

    def begin(
        self,
        language: kernels.Language,
        start: Start,
        aim: Aim,
        positives: Ids,
        negatives: Ids,
        witnesses: Ids | None = None,
        apart: bool = False,
    ) -> "Enumeration":
        """The examples are the values of the start's variables, (variables, examples).

        With `apart`, independent parts of a body are enumerated by themselves, and then conjoined.
        """
        limits = aim.most_wrong, max(aim.precision, 1e-12), np.inf, -np.inf
        self.aims = np.array([*aim.penalties, *limits, aim.prior, aim.weight])
        least = np.full(4 * MAX_BODY, float(max(aim.least_right, 1)))
        split, examples = words(positives.shape[1]), positives.shape[1] + negatives.shape[1]
        self._lane.clear(self.aims, least, split, split + words(negatives.shape[1]), self._hashes)
        self._crew.begin(language)
        self.harvest, self.body = self._lane.harvest, 0
        state, extent = self.state, self.extent
        state[kernels.AIM], state[kernels.HEAD] = aim.kind, len(start.variables)
        state[kernels.SHARED] = start.available if apart else -1
        state[kernels.VAR_LIMIT], state[kernels.DEPTH_LIMIT] = extent.variables, extent.depth
        state[kernels.ROW_LIMIT] = extent.rows * max(examples, 64)
        state[kernels.MOST_NODES], state[kernels.CUT] = 1 << 62, 1
        self._plant(start, witnesses)
        self.watch.work += 4 * WORK_PER_CALL + self._fill_root(positives, negatives)
        return self

    def _plant(self, start: Start, witnesses: Ids | None) -> None:
        """Make the root node and its variables."""
        root, known = self.stack.nodes[0], len(start.variables)
        root[:], self.stack.bounds[0] = 0, ROOT_BOUNDS
        root[kernels.VARS], root[kernels.OPENED] = known, 1
        root[kernels.AVAILABLE], root[kernels.PENDING] = start.available, start.pending
        root[kernels.USED_ONCE] = start.used_once
        variables = self.stack.variables[:known]
        variables[:, kernels.TYPE] = [*map(self.forms.type_number, start.types)]
        variables[:, kernels.DEPTH], variables[:, kernels.GROUP] = 0, 1 << np.arange(known)
        variables[:, kernels.WITNESS] = 0 if witnesses is None else witnesses

    def _fill_root(self, positives: Ids, negatives: Ids) -> int:
        """Make the root's table, and give the number of its rows."""
        cells, bits, root, row = self.stack.cells, self.stack.bits, self.stack.nodes[0], 0
        for section, values in ((kernels.SPLIT, positives), (kernels.WORDS, negatives)):
            stop = row + values.shape[1]
            cells[0, row:stop], cells[1 : 1 + len(values), row:stop] = np.arange(row, stop), values
            row = row_kernels.frame(cells, bits, root, section, 0, stop)
        return row

    def accepts_root(self, hits: int, wrong: int) -> bool:
        """Whether the head alone is a clause that is wanted. If so, others have to score more."""
        aims, aim = self.aims, int(self.state[kernels.AIM])
        value = harvest_kernels.score(aim, aims, float(hits), float(wrong), 1.0)
        wanted = (
            wrong <= harvest_kernels.allowance(aim, aims, hits, 1.0) and value > aims[kernels.FLOOR]
        )
        if wanted := wanted and not self.stack.nodes[0, kernels.PENDING]:
            aims[kernels.FLOOR] = value
        return bool(wanted)

    @property
    def done(self) -> int:
        """The length up to which no clause is left."""
        return self.body - self._crew.is_busy

    @property
    def is_finished(self) -> bool:
        state = self.state
        ended = not self._crew.is_busy and (self.body >= self.extent.body or not state[kernels.CUT])
        return bool(ended or state[kernels.NODES] >= state[kernels.MOST_NODES])

    def advance(self, until: float = np.inf, more: int = 1) -> bool:
        """Finish this length, or else the one that is `more` longer. False if work ran out."""
        state = self.state
        if not self._crew.is_busy:
            self.body = min(self.body + more, self.extent.body)
            state[kernels.AT], state[kernels.CUT], state[kernels.BODY] = 0, 0, self.body
            self.stack.nodes[0, kernels.CURSOR] = -1
        return self._crew.go_on(until)

    def run(self, until: float = np.inf, body: int = MAX_BODY) -> Found:
        while not self.is_finished and self.done < body and self.advance(until):
            pass
        return self.take()

    def take(self) -> Found:
        """The clauses found since the last call."""
        return self._crew.take()

    def appoint(self, covers: Longs, costs: Floats) -> None:
        """Take other judges: bitsets of positives, each with its price and that of its errors."""
        hits = bit_counts(covers).sum(axis=1)
        best = np.argsort(-hits / costs, kind="stable")[: len(self.harvest.judges) * 3 // 4]
        self.harvest.judges[: len(best)] = covers[best]
        self.harvest.verdicts[: len(best)] = np.column_stack([costs[best], hits[best]])
        self.state[kernels.JUDGES] = len(best)
