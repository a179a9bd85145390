"""A lane is all that one thread needs to walk a part of an enumeration."""

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs
from relearn.search.programs import harvest_kernels, kernels, walk_kernels
from relearn.search.programs.kernels import AT, LAST, NEXT, STRIDE, Conjunctions, Found

MAX_BODY = 20
# For all the tables of a path, and all their bitsets. A power of two would put all the columns of a
# row in one set of the cache.
ROWS, _WORDS = (1 << 21) + 1088, 1 << 22
ROOT_BOUNDS = 1.0, np.inf  # the price of the head, and no limit
_HARVEST, _JUDGES, _QUESTIONS = 2048, 256, 1 << 14
_PARTS, _PART_WORDS = 1 << 17, 1 << 23
_TALLIES = [kernels.NODES, kernels.CUT, kernels.SKIPPED, kernels.DROPPED]


class Lane:
    conjunctions: Conjunctions

    def __init__(self, body: int, variables: int) -> None:
        self.body, levels = body, body + 2
        candidates = levels * 2 * kernels.MAX_CANDIDATES
        self.stack = kernels.Stack(
            np.zeros(kernels.STATE_WIDTH, np.int64),
            np.zeros((levels, kernels.NODE_WIDTH), np.int64),
            np.zeros((levels, 2)),
            np.zeros((kernels.MAX_VARS + kernels.MAX_ARITY + 1, kernels.VARIABLE_WIDTH), np.int32),
            np.empty((1 + variables, ROWS), np.int32),
            np.empty((candidates, kernels.CANDIDATE_WIDTH), np.int32),
            np.empty(candidates),
            np.empty(_WORDS, np.int64),
            np.zeros((3, kernels.MAX_ARITY), np.int32),
        )
        self.state = self.stack.state
        self.questions = np.empty((_QUESTIONS, 2 + kernels.MAX_ARITY), np.int32)
        self._hashes = np.empty(64, np.uint32)

    def clear(self, aims: Floats, least: Floats, split: int, words: int, hashes: int) -> None:
        """For examples whose bitsets have so many `words`, the positives in the first `split`."""
        self.state[:], self.state[AT] = 0, -1
        self.harvest = kernels.Harvest(
            aims,
            least,
            self._room(_HARVEST, words),
            np.zeros(hashes, np.int64),
            np.empty(hashes),
            np.empty((_JUDGES, split), np.int64),
            np.empty((_JUDGES, 2)),
        )
        most = min(_PARTS, _PART_WORDS // max(words, 1))
        facts = np.empty((most, kernels.PART_WIDTH), np.int32)
        self.parts = kernels.Parts(self._room(most, words), facts, np.empty(most))

    def _room(self, count: int, words: int) -> Found:
        literals = np.empty((count, self.body + 1, 1 + kernels.MAX_ARITY), np.int32)
        return Found(literals, np.empty(count), np.empty((count, words), np.int64))

    def helper(self, spare: "Lane | None") -> "Lane":
        """An idle lane for the same search."""
        lane, harvest = spare or Lane(self.body, len(self.stack.cells) - 1), self.harvest
        sizes = harvest.judges.shape[1], harvest.found.covers.shape[1], len(harvest.hashes)
        lane.clear(harvest.aims, harvest.least, *sizes)
        return lane

    @property
    def is_busy(self) -> bool:
        return bool(self.state[AT] >= 0)

    def walk(
        self, language: kernels.Language, indexes: tuple[Ids, Longs, Floats], steps: int
    ) -> int:
        lookups = kernels.Lookups(*indexes, self.questions, self._hashes)
        return walk_kernels.search(language, lookups, self.stack, self.harvest, self.parts, steps)

    def conjoin(self, parts: kernels.Parts, steps: int) -> int:
        return harvest_kernels.conjoin(parts, self.harvest, self.state, self.conjunctions, steps)

    def start_conjoining(self) -> None:
        count, levels = self.state[kernels.PARTS], self.state[kernels.BODY] + 2
        lists = np.empty((levels, count), np.int32)
        bounds = np.empty((levels, kernels.PART_LIMITS + count))
        lists[0] = np.argsort(self.parts.facts[:count, kernels.LENGTH], kind="stable")
        bounds[0, : kernels.PART_LIMITS] = ROOT_BOUNDS
        bounds[0, kernels.PART_LIMITS :] = self.parts.limits[lists[0]]
        nodes = np.zeros((levels, kernels.NODE_WIDTH), np.int64)
        nodes[0], self.state[AT] = self.stack.nodes[0], 0
        nodes[0, [kernels.SIZE, kernels.CURSOR, NEXT, STRIDE, LAST]] = 0, 0, 1, 1, count
        bits = np.full((levels, self.parts.found.covers.shape[1]), -1)
        self.conjunctions = Conjunctions(lists, nodes, bounds, bits)

    def _nodes(self, conjoins: bool) -> Longs:
        return self.conjunctions.nodes if conjoins else self.stack.nodes

    def spare_depth(self, conjoins: bool) -> float:
        """That of the highest node which has a branch that is not yet begun."""
        if not self.is_busy:
            return np.inf
        above = self._nodes(conjoins)[: self.state[AT], [NEXT, LAST]].tolist()
        return next((depth for depth, (first, end) in enumerate(above) if first < end), np.inf)

    def relieve(self, other: "Lane", depth: int, conjoins: bool) -> None:
        """Take every second branch that is left of a node of another lane."""
        if conjoins:
            self.conjunctions = Conjunctions._make(map(np.empty_like, other.conjunctions))
            for n in range(len(self.conjunctions)):
                self.conjunctions[n][: depth + 1] = other.conjunctions[n][: depth + 1]
        else:
            self._copy_walk(other.stack, depth)
        own, node = self._nodes(conjoins), other._nodes(conjoins)[depth]
        own[:depth, NEXT] = own[:depth, LAST]
        node[NEXT] += node[STRIDE]
        own[depth, STRIDE] = node[STRIDE] = 2 * node[STRIDE]
        self.state[kernels.BODY :], self.state[AT] = other.state[kernels.BODY :], depth

    def _copy_walk(self, theirs: kernels.Stack, depth: int) -> None:
        own, node = self.stack, theirs.nodes[depth].tolist()
        words = node[kernels.BITS] + (node[LAST] - node[kernels.FIRST]) * node[kernels.WORDS]
        table = np.s_[: 1 + node[kernels.VARS], : node[kernels.START] + 64 * node[kernels.WORDS]]
        own.nodes[:], own.bounds[:] = theirs.nodes, theirs.bounds
        own.variables[:] = theirs.variables
        own.cells[table], own.bits[:words] = theirs.cells[table], theirs.bits[:words]
        own.candidates[: node[LAST]] = theirs.candidates[: node[LAST]]
        own.limits[: node[LAST]] = theirs.limits[: node[LAST]]

    def brief(self, helper: "Lane") -> None:
        """Give it this lane's judges."""
        count = helper.state[kernels.JUDGES] = self.state[kernels.JUDGES]
        helper.harvest.judges[:count] = self.harvest.judges[:count]
        helper.harvest.verdicts[:count] = self.harvest.verdicts[:count]

    def absorb(self, helper: "Lane") -> None:
        """Take what is news among its finds. This lane's own must have been taken out."""
        found, parts = helper.state[[kernels.FOUND, kernels.PARTS]].tolist()
        if found or parts:
            theirs = helper.harvest.found, found, helper.parts, parts
            harvest_kernels.absorb(self.harvest, self.parts, self.state, *theirs)
        self.state[_TALLIES] += helper.state[_TALLIES]
        helper.state[[kernels.FOUND, kernels.PARTS, *_TALLIES]] = 0
