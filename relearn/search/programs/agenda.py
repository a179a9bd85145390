"""The order in which the search for recursion does its jobs: the short and cheap ones first."""

from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from relearn.search.programs.descents import Descent

LONGEST_PAIRED, LEAST_SPARE = 3, 2  # moves of a descent; literals beside it
_MOST_JOBS = 100_000
_LEAD_OF_PAIRS = 40_000_000  # work


class Job(NamedTuple):
    """To try descents with `spare` more literals; or, with none, to list those of that length.

    There are far more descents than bases of one length, and each costs a graph.
    """

    descents: tuple[Descent, ...]
    spare: int
    delay: float = 0.0
    is_weighed: bool = False  # whether the delay allows for the graph
    is_new: bool = True

    @property
    def priority(self) -> float:
        length = len(self.descents[-1].moves) if self.descents else self.spare
        spare = self.spare if self.descents else LEAST_SPARE
        return (
            1.5 * length + max(0, length - LONGEST_PAIRED) + spare + self.delay + self.is_pair / 2
        )

    @property
    def is_pair(self) -> bool:
        return len(self.descents) > 1


class _Entry(NamedTuple):
    priority: float
    serial: int
    job: Job


class Agenda:
    """Pairs queue apart, since they are so many that they would crowd out longer descents."""

    def __init__(self) -> None:
        self._singles: list[_Entry] = []
        self._pairs: list[_Entry] = []
        self._lead = 0  # the work on pairs, less that on singles
        self._serial = count()

    def __bool__(self) -> bool:
        return bool(self._singles or self._pairs)

    def add(self, job: Job) -> bool:
        """False if there is no room for it."""
        queue = self._pairs if job.is_pair else self._singles
        if has_room := len(queue) < _MOST_JOBS:
            heappush(queue, _Entry(job.priority, next(self._serial), job))
        return has_room

    def pop(self) -> Job:
        return heappop(self._next_queue()).job

    def charge(self, job: Job, work: int) -> None:
        self._lead += work if job.is_pair else -work

    def has_more_like(self, job: Job) -> bool:
        """Whether the next job has about the same priority."""
        queue = self._next_queue()
        return bool(queue) and int(2 * queue[0].priority) == int(2 * job.priority)

    def drop_pairs(self) -> None:
        self._pairs.clear()

    def _next_queue(self) -> list[_Entry]:
        if not (self._singles and self._pairs):
            return self._singles or self._pairs
        may_go = self._lead < _LEAD_OF_PAIRS and self._pairs[0] < self._singles[0]
        return self._pairs if may_go else self._singles
