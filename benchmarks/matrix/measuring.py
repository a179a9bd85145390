"""Times one piece of work at two scales, in a process of its own on one core."""

import ctypes
import gc
import multiprocessing
import os
import re
import shlex
import signal
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

from relearn.cli.commands import main
from relearn.models.spam import message_tokens
from relearn.shell import loop
from relearn.shell.session import Session

Work = Callable[[], Any]  # a float that it gives is its accuracy
Make = Callable[[int], Work]  # from the scale
SCALES = 1, 10
_PATIENCE = 0.5  # seconds for which to repeat


class Row(NamedTuple):
    """`ways` are by interface. With no peer, `raw` gives the bytes for a bare loop."""

    name: str
    ways: dict[str, Make]
    peer: tuple[str, Make] | None
    raw: Callable[[int], bytes]


class Taken(NamedTuple):
    seconds: float
    megabytes: float = 0.0
    accuracy: float | None = None


def command(line: str) -> Work:
    """In this process, so without the start-up."""
    return partial(main, shlex.split(line), standalone_mode=False)


def in_shell(*lines: str) -> Work:
    """The last line is the work."""
    session = Session()

    def run(line: str) -> None:
        if not loop.execute(session, line):
            raise RuntimeError(f"the shell refused {line}")

    for line in lines[:-1]:
        run(line)
    before = session.state
    return lambda: (setattr(session, "state", before), run(lines[-1]))


@numba.njit
def _count_bytes(data: np.ndarray, counts: np.ndarray) -> None:
    for byte in data:
        counts[byte] += 1


def bare_loop(raw: Callable[[int], bytes], scale: int) -> Work:
    return partial(_count_bytes, np.frombuffer(raw(scale), np.uint8), np.zeros(256, np.int64))


def _held(name: str) -> float:
    return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def _taken(work: Work) -> Taken:
    """The least time, and how far the first run raises the memory that the process holds."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, times, peak = _held("VmRSS"), list[float](), 0.0
    while len(times) < 5 and sum(times) < _PATIENCE:
        message_tokens.cache_clear()  # or a second run would not read the messages
        started, result = time.perf_counter(), work()
        times.append(time.perf_counter() - started)
        peak = peak or _held("VmHWM")
    if isinstance(result, Taken):
        return result
    return Taken(min(times), peak - before, result if isinstance(result, float) else None)


def _in_child(make: Make, scales: tuple[int, ...], reply: Any) -> None:
    gc.freeze()  # what the benchmark itself holds is no burden on the work
    os.setsid()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    warnings.simplefilter("ignore")
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    try:
        make(1)()
        reply.send(None)
        for scale in scales:
            work = make(scale)
            reply.send(None)  # so that the limit is for the work alone
            reply.send(_taken(work))
    except Exception as error:
        reply.send(RuntimeError(repr(error)))


def measured(make: Make, limit: float, scales: tuple[int, ...] = SCALES) -> list[Taken | None]:
    """None where it passes the limit."""
    context = multiprocessing.get_context("fork")
    answers, reply = context.Pipe(False)
    (child := context.Process(target=_in_child, args=(make, scales, reply))).start()
    found: list[Any] = []
    try:
        while len(found) <= 2 * len(scales) and answers.poll(limit):
            found.append(answers.recv())
            if isinstance(found[-1], Exception):
                raise found[-1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.join()
    return [*found[2::2], *[None] * len(scales)][: len(scales)]
