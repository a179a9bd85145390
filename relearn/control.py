"""Stopping a run in time, and spreading it over threads."""

import mmap
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import inf
from typing import Any, Literal, TypeVar

Stop = Literal["complete", "proved", "budget", "time-limit", "interrupted", "memory"]
Item = TypeVar("Item")
Result = TypeVar("Result")
_POLL_SECONDS, _HEADROOM = 0.005, 0.15  # of a limit: for what a step adds, and for the report


class Stopped(Exception):
    """Raised at a safe point once time, work or memory has run out, or at Ctrl-C."""

    def __init__(self, reason: Stop) -> None:
        super().__init__(reason)
        self.reason: Stop = reason


class Allowed:
    ran_out = False


class Watch:
    """Long loops call `check` between steps, where stopping leaves every structure whole.

    A unit of work is about one test of one row. Only the thread that leads a run counts work, so
    a budget ends the run at the same point on any machine.
    """

    def __init__(
        self,
        time_limit: float | None = None,
        budget: float = inf,
        within: "Watch | None" = None,
        shared: bool = False,
        memory: float = inf,
    ) -> None:
        """A run `within` another is interrupted with it; if that is `shared`, even in a fork.

        `memory` is the bytes that the process may hold.
        """
        self.memory: float = min(memory, within.memory if within else inf)
        self._next_poll = 0.0
        self.within = within
        self.deadline = inf if time_limit is None else time.monotonic() + time_limit
        self.budget = budget
        self.work = 0
        self._interrupted = mmap.mmap(-1, 1) if shared else bytearray(1)
        self.stop: Stop = "complete"

    @contextmanager
    def stoppable(self) -> Iterator[None]:
        """Leave the block if the run is stopped, and note why."""
        try:
            yield
        except Stopped as stopped:
            self.stop = stopped.reason

    @property
    def is_interrupted(self) -> bool:
        return self._interrupted[0] > 0 or (self.within is not None and self.within.is_interrupted)

    @property
    def is_over(self) -> bool:
        with self.stoppable():
            self.check()
            return False
        return True

    def check(self) -> None:
        if self.work > self.budget:
            raise Stopped("budget")
        if self.is_interrupted:
            raise Stopped("interrupted")
        if (now := time.monotonic()) > self.deadline:
            raise Stopped("time-limit")
        if self.memory < inf and now > self._next_poll:
            self.afford(0)
            self._next_poll = now + _POLL_SECONDS

    def spare_bytes(self) -> float:
        if self.memory == inf:
            return inf
        import psutil

        return float((1 - _HEADROOM) * self.memory - psutil.Process().memory_info().rss)

    def afford(self, size: float) -> None:
        """Stop the run unless so many more bytes fit."""
        if size > self.spare_bytes():
            raise Stopped("memory")

    @contextmanager
    def leaving(self, share: float) -> Iterator[None]:
        """The block has to stop early enough to leave a share of the time and of the memory."""
        left = share * max(0.0, self.deadline - time.monotonic()) if self.deadline < inf else 0.0
        room = share * max(0.0, self.spare_bytes()) if self.memory < inf else 0.0
        self.deadline, self.memory = self.deadline - left, self.memory - room
        try:
            yield
        finally:
            self.deadline, self.memory = self.deadline + left, self.memory + room

    @contextmanager
    def allowing(self, work: float) -> Iterator["Allowed"]:
        """Leave the block once it has done this much work, and let the run go on."""
        budget, stop, allowed = self.budget, self.stop, Allowed()
        self.budget = min(budget, self.work + work)
        try:
            yield allowed
        except Stopped as stopped:
            if stopped.reason != "budget" or self.work > budget:
                raise
            allowed.ran_out = True
        finally:
            self.budget = budget
            if self.stop == "budget" and self.work <= budget:  # only the block's own ran out
                self.stop = stop

    def seconds_left(self, shares: int = 1) -> float | None:
        """One share of them. None if there is no limit."""
        return max(0.0, self.deadline - time.monotonic()) / shares if self.deadline < inf else None

    def part(self) -> "Watch":
        """For a piece of this run that has a budget of its own."""
        return Watch(self.deadline - time.monotonic(), within=self)

    def extend(self, seconds: float) -> None:
        self.deadline += seconds

    def restart(self, seconds: float = inf) -> None:
        """Allow a last stretch of work after a stop."""
        self._interrupted[0], self.budget, self.memory, self.within = 0, inf, inf, None
        self.deadline = time.monotonic() + seconds

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Turn the first Ctrl-C into a request to stop. A second one raises as usual."""
        main = threading.current_thread() is threading.main_thread()
        if not main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return

        def request_stop(*_: object) -> None:
            self._interrupted[0] = 1
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, request_stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)


class Workers:
    """Maps a function over items on several threads. Results keep the items' order."""

    def __init__(self, jobs: int | None = 1) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.jobs = jobs or cores or 1
        self._pool = ThreadPoolExecutor(self.jobs)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self.jobs == 1 or len(items) < 2:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))

    @property
    def shards(self) -> int:
        """Into how many parts to cut the examples, for `spread`."""
        return 1

    def spread(
        self, function: Callable[[Item], Result], items: Sequence[Item], check: Callable[[], None]
    ) -> list[Result | None]:
        """As `map`, for long pieces of work that change nothing, and so may go to other machines.

        There, whatever is unfinished when `check` stops the run is None.
        """
        return [*self.map(function, items)]

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)


class Forks(Workers):
    """The same in copies of this process, for work that is mostly Python. Results must pickle.

    Only Linux forks safely, and only from the main thread. Anywhere else these are threads.
    """

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        can_fork = sys.platform == "linux" and threading.current_thread() is threading.main_thread()
        if self.jobs == 1 or len(items) < 2 or not can_fork:
            return super().map(function, items)
        import multiprocessing
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

        if multiprocessing.current_process().daemon:  # which may have no children
            return super().map(function, items)
        context, size = multiprocessing.get_context("fork"), min(self.jobs, len(items))
        with ProcessPoolExecutor(size, context, _inherited.append, (function,)) as pool:
            try:
                return list(pool.map(_call_inherited, items))
            except BrokenProcessPool:
                raise MemoryError("a worker was killed") from None
            finally:
                pool.shutdown(cancel_futures=True)


_inherited: list[Callable[..., Any]] = []  # in a fork: the function, which need not pickle


def _call_inherited(item: object) -> Any:
    return _inherited[-1](item)
