"""Runs the enumerator: sets it on some examples, answers its questions, takes what it finds."""

from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.search.programs import harvest_kernels, kernels, row_kernels, walk_kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.forms import Start
from relearn.search.programs.kernels import Found

FORBIDDEN = 1e6  # as the price of an error
MAX_BODY = 20
# For all the tables of a path, and all their bitsets. A power of two would put all the columns of a
# row in one set of the cache.
_ROWS, _WORDS = (1 << 21) + 1088, 1 << 22
ANY_ROWS = _ROWS
_HARVEST, _JUDGES, _HASHES = 2048, 256, 1 << 18
_PARTS, _PART_WORDS = 1 << 17, 1 << 23
_STEPS_PER_WORK = 3  # the kernel's steps are quicker than the row tests that budgets count
_SLICE = 30_000_000  # steps between looks at the clock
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
    """Clauses in order of length. `body` is the length that it is working on."""

    def __init__(self, answers: Answers, extent: Extent, hashes: int = _HASHES) -> None:
        self.answers, self.forms, self.watch = answers, answers.forms, answers.database.watch
        self.extent = extent = extent._replace(
            body=min(extent.body, MAX_BODY), variables=min(extent.variables, kernels.MAX_VARS)
        )
        self._hashes = hashes
        levels, candidates = extent.body + 2, (extent.body + 2) * 2 * kernels.MAX_CANDIDATES
        self.stack = kernels.Stack(
            np.zeros(kernels.STATE_WIDTH, np.int64),
            np.zeros((levels, kernels.NODE_WIDTH), np.int64),
            np.zeros((levels, 2)),
            np.zeros((kernels.MAX_VARS + kernels.MAX_ARITY + 1, 4), np.int32),
            np.empty((1 + extent.variables, _ROWS), np.int32),
            np.empty((candidates, kernels.CANDIDATE_WIDTH), np.int32),
            np.empty(candidates),
            np.empty(_WORDS, np.int64),
            np.zeros((3, kernels.MAX_ARITY), np.int32),
        )
        self.state = self.stack.state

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
        self._conjunctions: tuple[Ids, Longs, Floats, Longs] | None = None
        self.language, self.body, self._found = language, 0, list[Found]()
        state, nodes, bounds, variables, cells, _, _, bits, _ = self.stack
        extent, root, known = self.extent, nodes[0], len(start.variables)
        rows = extent.rows * max(positives.shape[1] + negatives.shape[1], 64)
        state[:], root[:], bounds[0] = 0, 0, (1.0, np.inf)
        state[kernels.MOST_NODES], state[kernels.HEAD], state[kernels.AIM] = (
            1 << 62,
            known,
            aim.kind,
        )
        state[kernels.SHARED], state[kernels.ROW_LIMIT] = start.available if apart else -1, rows
        state[kernels.VAR_LIMIT], state[kernels.DEPTH_LIMIT] = extent.variables, extent.depth
        state[kernels.AT], state[kernels.CUT] = -1, 1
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
        self.split = int(root[kernels.SPLIT])
        limits = aim.most_wrong, max(aim.precision, 1e-12), np.inf, -np.inf
        self.harvest = kernels.Harvest(
            np.array([*aim.penalties, *limits, aim.prior, aim.weight]),
            np.full(4 * MAX_BODY, float(max(aim.least_right, 1))),
            self._room(_HARVEST, row // 64),
            np.zeros(self._hashes, np.int64),
            np.empty(self._hashes),
            np.empty((_JUDGES, self.split), np.int64),
            np.empty((_JUDGES, 2)),
        )
        most = min(_PARTS, 64 * _PART_WORDS // max(row, 1)) if apart else 0
        facts = np.empty((most, kernels.PART_WIDTH), np.int32)
        self.parts = kernels.Parts(self._room(most, row // 64), facts, np.empty(most))
        self.aims = self.harvest.aims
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

    def _room(self, count: int, words: int) -> Found:
        literals = np.empty((count, self.extent.body + 1, 1 + kernels.MAX_ARITY), np.int32)
        return Found(literals, np.empty(count), np.empty((count, words), np.int64))

    @property
    def done(self) -> int:
        """The length up to which no clause is left."""
        return self.body - int(self.state[kernels.AT] >= 0)

    @property
    def is_finished(self) -> bool:
        state = self.state
        ended = state[kernels.AT] < 0 and (self.body >= self.extent.body or not state[kernels.CUT])
        return bool(ended or state[kernels.NODES] >= state[kernels.MOST_NODES])

    def advance(self, until: float = np.inf, more: int = 1) -> bool:
        """Finish this length, or else the one that is `more` longer. False if work ran out."""
        state, watch = self.state, self.watch
        if state[kernels.AT] < 0:
            self.body = min(self.body + more, self.extent.body)
            state[kernels.AT], state[kernels.CUT], state[kernels.BODY] = 0, 0, self.body
            self.stack.nodes[0, kernels.CURSOR] = -1
        while watch.work < until:
            watch.check()
            if state[kernels.ASKED]:
                asked, state[kernels.ASKED] = int(state[kernels.ASKED]), 0
                self.answers.answer(asked)
            state[kernels.WORK] = 0
            steps = int(
                max(0, min(_SLICE, (min(until, watch.budget) - watch.work) * _STEPS_PER_WORK))
            )
            if self._conjunctions:
                status = harvest_kernels.conjoin(
                    self.parts, self.harvest, state, *self._conjunctions, steps
                )
            else:
                lookups = self.answers.lookups
                status = walk_kernels.search(
                    self.language, lookups, self.stack, self.harvest, self.parts, steps
                )
            watch.work += _WORK_PER_CALL + int(state[kernels.WORK]) // _STEPS_PER_WORK
            if status == kernels.FULL:
                self._gather()
            elif status == kernels.DONE:
                is_over = self._conjunctions or state[kernels.PARTS] < 2
                self._conjunctions = None if is_over else self._start_conjoining()
                if is_over:
                    return True
        return False

    def _start_conjoining(self) -> tuple[Ids, Longs, Floats, Longs]:
        count, levels = self.state[kernels.PARTS], self.body + 2
        lists, bounds = np.empty((levels, count), np.int32), np.empty((levels, 2 + count))
        lists[0] = np.argsort(self.parts.facts[:count, kernels.LENGTH], kind="stable")
        bounds[0, :2], bounds[0, 2:] = (1.0, np.inf), self.parts.limits[lists[0]]
        nodes = np.zeros((levels, kernels.NODE_WIDTH), np.int64)
        nodes[0], self.state[kernels.AT] = self.stack.nodes[0], 0
        nodes[0, [kernels.CHOSEN, kernels.CURSOR, kernels.LAST]] = 0, 0, count
        return lists, nodes, bounds, np.full((levels, self.parts.found.covers.shape[1]), -1)

    def run(self, until: float = np.inf, body: int = MAX_BODY) -> Found:
        while not self.is_finished and self.done < body and self.advance(until):
            pass
        return self.take()

    def _gather(self) -> None:
        count, self.state[kernels.FOUND] = self.state[kernels.FOUND], 0
        self._found.append(self.harvest.found.subset(np.arange(count)))

    def take(self) -> Found:
        """The clauses found since the last call."""
        self._gather()
        found, self._found = self._found, []
        return Found.joined(found)

    def appoint(self, covers: Longs, costs: Floats) -> None:
        """Take other judges: bitsets of positives, each with its price and that of its errors."""
        hits = bit_counts(covers).sum(axis=1)
        best = np.argsort(-hits / costs, kind="stable")[: _JUDGES * 3 // 4]
        self.harvest.judges[: len(best)] = covers[best]
        self.harvest.verdicts[: len(best)] = np.column_stack([costs[best], hits[best]])
        self.state[kernels.JUDGES] = len(best)
