"""Runs the enumerator: sets it on some examples, answers its questions, takes what it finds."""

from typing import NamedTuple

import numpy as np

from relearn.control import Workers
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.search.programs import harvest_kernels, kernels, row_kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.forms import Start
from relearn.search.programs.kernels import Found
from relearn.search.programs.lanes import MAX_BODY, ROWS, Lane

FORBIDDEN = 1e6  # as the price of an error
ANY_ROWS = ROWS
_HASHES = 1 << 18
_STEPS_PER_WORK = 3  # the kernel's steps are quicker than the row tests that budgets count
_SLICE = 30_000_000  # steps between looks at the clock
_LANES, _ROUND = 8, 6_000_000  # and the steps of each between two meetings
_WORK_PER_CALL = 3_000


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
        self.answers, self.forms, self.watch = answers, answers.forms, answers.database.watch
        self.extent = extent = extent._replace(
            body=min(extent.body, MAX_BODY), variables=min(extent.variables, kernels.MAX_VARS)
        )
        self._hashes, self._workers, self._lane = (
            hashes,
            workers,
            Lane(extent.body, extent.variables),
        )
        self.stack, self.state = self._lane.stack, self._lane.state
        self._helpers: list[Lane] = []
        self._spare: list[Lane] = []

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
        self._conjoins, self._helpers, self._spare = False, [], self._spare + self._helpers
        limits = aim.most_wrong, max(aim.precision, 1e-12), np.inf, -np.inf
        self.aims = np.array([*aim.penalties, *limits, aim.prior, aim.weight])
        least, split = (
            np.full(4 * MAX_BODY, float(max(aim.least_right, 1))),
            words(positives.shape[1]),
        )
        self._lane.clear(self.aims, least, split, split + words(negatives.shape[1]), self._hashes)
        self.harvest = self._lane.harvest
        self.language, self.body, self._found = language, 0, list[Found]()
        state, nodes, bounds, variables, cells, _, _, bits, _ = self.stack
        extent, root, known = self.extent, nodes[0], len(start.variables)
        rows = extent.rows * max(positives.shape[1] + negatives.shape[1], 64)
        root[:], bounds[0] = 0, (1.0, np.inf)
        state[kernels.MOST_NODES], state[kernels.HEAD], state[kernels.AIM] = (
            1 << 62,
            known,
            aim.kind,
        )
        state[kernels.SHARED], state[kernels.ROW_LIMIT] = start.available if apart else -1, rows
        state[kernels.VAR_LIMIT], state[kernels.DEPTH_LIMIT] = extent.variables, extent.depth
        state[kernels.CUT] = 1
        root[kernels.VARS : kernels.FIRST] = known, start.available, start.pending, start.used_once
        root[kernels.OPENED] = 1
        variables[:known, kernels.TYPE] = [*map(self.forms.type_number, start.types)]
        variables[:known, kernels.DEPTH], variables[:known, kernels.GROUP] = (
            0,
            1 << np.arange(known),
        )
        variables[:known, kernels.WITNESS] = 0 if witnesses is None else witnesses
        row = 0
        for section, values in ((kernels.SPLIT, positives), (kernels.WORDS, negatives)):
            stop = row + values.shape[1]
            cells[0, row:stop], cells[1 : 1 + known, row:stop] = np.arange(row, stop), values
            row = row_kernels.frame(cells, bits, root, section, 0, stop)
        self.split = split
        self.watch.work += 4 * _WORK_PER_CALL + row
        return self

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
    def _is_busy(self) -> bool:
        return self._lane.is_busy or any(lane.is_busy for lane in self._helpers)

    @property
    def done(self) -> int:
        """The length up to which no clause is left."""
        return self.body - self._is_busy

    @property
    def is_finished(self) -> bool:
        state = self.state
        ended = not self._is_busy and (self.body >= self.extent.body or not state[kernels.CUT])
        return bool(ended or state[kernels.NODES] >= state[kernels.MOST_NODES])

    def advance(self, until: float = np.inf, more: int = 1) -> bool:
        """Finish this length, or else the one that is `more` longer. False if work ran out."""
        state, watch = self.state, self.watch
        if not self._is_busy:
            self.body = min(self.body + more, self.extent.body)
            state[kernels.AT], state[kernels.CUT], state[kernels.BODY] = 0, 0, self.body
            self.stack.nodes[0, kernels.CURSOR] = -1
        while watch.work < until:
            watch.check()
            statuses = self._round(min(until, watch.budget))
            if all(status == kernels.DONE for status in statuses):
                self._conjoins = not self._conjoins and state[kernels.PARTS] >= 2
                if not self._conjoins:
                    return True
                self._lane.start_conjoining()
            elif self._workers and (self._helpers or kernels.PAUSED in statuses):
                self._share_out()
        return False

    def _round(self, until: float) -> list[int]:
        """Each busy lane goes on for a while."""
        own, watch = self._lane, self.watch
        lanes = [lane for lane in (own, *self._helpers) if lane.is_busy]
        for lane in lanes:
            asked, lane.state[kernels.ASKED] = lane.state[kernels.ASKED], 0
            if asked:
                self.answers.answer(lane.questions[:asked])
            if lane is not own:
                own.brief(lane)
            lane.state[kernels.WORK] = 0
        left = max(0, until - watch.work) * _STEPS_PER_WORK / len(lanes)
        # While lanes are idle, the round is short, so that they soon get work.
        most = _ROUND // (1 if len(lanes) > len(self._helpers) else 4) if self._workers else _SLICE
        steps, indexes = int(min(most, left)), self.answers.indexes

        def go_on(lane: Lane) -> int:
            if self._conjoins:
                return lane.conjoin(own.parts, steps)
            return lane.walk(self.language, indexes, steps)

        statuses = self._workers.map(go_on, lanes) if self._workers else [go_on(own)]
        done = sum(int(lane.state[kernels.WORK]) for lane in lanes)
        watch.work += _WORK_PER_CALL + done // _STEPS_PER_WORK
        for lane in lanes:
            self._gather()
            if lane is not own:
                own.absorb(lane)
        self._gather()
        return statuses

    def _share_out(self) -> None:
        """Each idle lane takes branches from the one that has them nearest to the root."""
        while len(self._helpers) + 1 < _LANES:
            self._helpers.append(self._lane.helper(self._spare.pop() if self._spare else None))
        lanes = self._lane, *self._helpers
        for lane in lanes:
            if not lane.is_busy:
                depths = [other.spare_depth(self._conjoins) for other in lanes]
                if (depth := min(depths)) < np.inf:
                    lane.relieve(lanes[depths.index(depth)], int(depth), self._conjoins)

    def run(self, until: float = np.inf, body: int = MAX_BODY) -> Found:
        while not self.is_finished and self.done < body and self.advance(until):
            pass
        return self.take()

    def _gather(self) -> None:
        count, self.state[kernels.FOUND] = self.state[kernels.FOUND], 0
        if count or not self._found:
            self._found.append(self.harvest.found.subset(np.arange(count)))

    def take(self) -> Found:
        """The clauses found since the last call."""
        self._gather()
        found, self._found = self._found, []
        return Found.joined(found)

    def appoint(self, covers: Longs, costs: Floats) -> None:
        """Take other judges: bitsets of positives, each with its price and that of its errors."""
        hits = bit_counts(covers).sum(axis=1)
        best = np.argsort(-hits / costs, kind="stable")[: len(self.harvest.judges) * 3 // 4]
        self.harvest.judges[: len(best)] = covers[best]
        self.harvest.verdicts[: len(best)] = np.column_stack([costs[best], hits[best]])
        self.state[kernels.JUDGES] = len(best)
