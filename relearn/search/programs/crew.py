"""Shares a long enumeration among a fixed number of lanes.

Lanes advance in rounds of so much work, and hand over their finds and their spare branches only
between rounds, in order. So the result does not depend on how many threads run them.
"""

import numpy as np

from relearn.control import Workers
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.kernels import Found, Language
from relearn.search.programs.lanes import Lane

WORK_PER_CALL = 3_000
_STEPS_PER_WORK = 3  # the kernel's steps are quicker than the row tests that budgets count
_SLICE = 30_000_000  # steps between looks at the clock
_LANES, _ROUND = 8, 6_000_000  # and the steps of each between two meetings


class Crew:
    """All that is found goes through the `leader`. Without `workers` that has no helpers."""

    def __init__(self, leader: Lane, answers: Answers, workers: Workers | None) -> None:
        self.leader, self.answers, self.workers = leader, answers, workers
        self.watch = answers.database.watch
        self._helpers: list[Lane] = []
        self._spare: list[Lane] = []  # kept for their memory

    def begin(self, language: Language) -> None:
        """Drop whatever is left of the last search."""
        self._spare += self._helpers
        self._language, self._helpers, self._conjoins = language, [], False
        self._found: list[Found] = []

    @property
    def _lanes(self) -> list[Lane]:
        return [self.leader, *self._helpers]

    @property
    def is_busy(self) -> bool:
        return any(lane.is_busy for lane in self._lanes)

    def go_on(self, until: float) -> bool:
        """Walk the bodies, and then conjoin the parts among them. False if work ran out."""
        while self.watch.work < until:
            self.watch.check()
            statuses = self._round(min(until, self.watch.budget))
            if all(status == kernels.DONE for status in statuses):
                self._conjoins = not self._conjoins and self.leader.state[kernels.PARTS] >= 2
                if not self._conjoins:
                    return True
                self.leader.start_conjoining()
            elif self.workers and (self._helpers or kernels.PAUSED in statuses):
                self._share_out()
        return False

    def take(self) -> Found:
        """The clauses found since the last call."""
        self._gather()
        found, self._found = self._found, []
        return Found.joined(found)

    def _round(self, until: float) -> list[int]:
        """Each busy lane goes on for a while."""
        leader, busy = self.leader, [lane for lane in self._lanes if lane.is_busy]
        for lane in busy:
            self._prepare(lane)
        steps, indexes = self._steps(until, len(busy)), self.answers.indexes

        def go_on(lane: Lane) -> int:
            if self._conjoins:
                return lane.conjoin(leader.parts, steps)
            return lane.walk(self._language, indexes, steps)

        statuses = self.workers.map(go_on, busy) if self.workers else [go_on(leader)]
        done = sum(int(lane.state[kernels.WORK]) for lane in busy)
        self.watch.work += WORK_PER_CALL + done // _STEPS_PER_WORK
        self._gather()
        for lane in busy:
            if lane is not leader:
                leader.absorb(lane)
                self._gather()
        return statuses

    def _prepare(self, lane: Lane) -> None:
        asked, lane.state[kernels.ASKED] = lane.state[kernels.ASKED], 0
        if asked:
            self.answers.answer(lane.questions[:asked])
        if lane is not self.leader:
            self.leader.brief(lane)
        lane.state[kernels.WORK] = 0

    def _steps(self, until: float, busy: int) -> int:
        """For each lane. While some are idle the round is short, so that they soon get work."""
        left = max(0, until - self.watch.work) * _STEPS_PER_WORK / busy
        most = _ROUND if busy > len(self._helpers) else _ROUND // 4
        return int(min(left, most if self.workers else _SLICE))

    def _share_out(self) -> None:
        """Each idle lane takes branches from the one that has them nearest to the root."""
        while len(self._helpers) + 1 < _LANES:
            self._helpers.append(self.leader.helper(self._spare.pop() if self._spare else None))
        lanes = self._lanes
        for lane in lanes:
            if not lane.is_busy:
                depths = [other.spare_depth(self._conjoins) for other in lanes]
                if (depth := min(depths)) < np.inf:
                    lane.relieve(lanes[depths.index(depth)], int(depth), self._conjoins)

    def _gather(self) -> None:
        """Empty the leader's harvest. There is always a first lot, which gives the shapes."""
        state = self.leader.state
        count, state[kernels.FOUND] = state[kernels.FOUND], 0
        if count or not self._found:
            self._found.append(self.leader.harvest.found.subset(np.arange(count)))
