"""Runs Aleph and Popper on a task's training examples, in a scratch folder."""

import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.tasks import PublicTask
from relearn.logic.writer import write

RELEARN = Path(sys.executable).with_name("relearn")
ALEPH_SETTINGS = {
    "own": "true",
    "len7": "set(clauselength,7), set(i,6), set(nodes,30000)",
    "noise": "set(minpos,2), set(minacc,0.7), set(noise,inf)",
}
# Reports the peak memory of a command alone: a child starts out as large as its parent.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - started
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


class Timed(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    log: str


class PeerRun(NamedTuple):
    whole: float
    learning: float
    program: str
    megabytes: float
    has_ended: bool = True


def timed(command: Sequence[object], runs: int = 1, may_fail: bool = False, **options) -> Timed:
    """The median of some runs of a whole command."""
    results = []
    for _ in range(runs):
        wrapped = [sys.executable, "-S", "-c", _MEASURE, *map(str, command)]
        done = subprocess.run(
            wrapped, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options
        )
        if done.returncode and not may_fail:
            raise RuntimeError(f"{command[0]} failed:\n{done.stderr[-2000:]}")
        seconds, kilobytes = done.stderr.split()[-2:]
        results.append(Timed(float(seconds), int(kilobytes) / 1024, done.stdout, done.stderr))
    return sorted(results)[runs // 2]


def aleph(swipl: str, source: Path, public: PublicTask, settings: str, runs: int) -> PeerRun:
    """`source` is Aleph 5 as one file. Its learning time is that of `induce`."""
    task = public.load("train")
    examples, stem = task.examples(), public.background.stem
    with tempfile.TemporaryDirectory() as scratch:
        for path in [public.background, *public.folder.glob("*.pl")]:
            shutil.copyfile(path, Path(scratch, path.name))
        for suffix, chosen in ((".f", examples.positive), (".n", ~examples.positive)):
            atoms = examples.take(chosen).terms(task.program.symbols)
            Path(scratch, stem + suffix).write_text("".join(f"{write(a)}.\n" for a in atoms))
        goal = (
            f"consult({write(str(source.resolve()))}), read_all({write(stem)}), "
            f"{ALEPH_SETTINGS[settings]}, set(verbosity,0), get_time(A), induce, get_time(B), "
            "T is B-A, format('~ninduce ~w~n', [T]), write_rules('rules.out')"
        )
        result = timed([swipl, "-g", goal, "-t", "halt"], runs, cwd=scratch)
        program = Path(scratch, "rules.out").read_text()
    learning = float(re.findall(r"induce (\S+)", result.output)[-1])
    return PeerRun(result.seconds, learning, program, result.megabytes)


def popper(python: Path, checkout: Path, public: PublicTask, limit: int) -> PeerRun:
    """Its learning time is that of its last new program. It is killed 20 s after its limit."""
    with tempfile.TemporaryDirectory() as scratch:
        background, bias, examples = public.sources("train")
        for path, name in ((background, "bk.pl"), (bias, "bias.pl"), (examples, "exs.pl")):
            shutil.copyfile(path, Path(scratch, name))
        noisy = ["--noisy"] * public.is_noisy
        # -P keeps the checkout off the path, so that the installed, compiled package is used.
        command = [python, "-P", checkout / "popper.py", scratch, "--timeout", limit, *noisy]
        result = timed(["timeout", "--foreground", "-sKILL", limit + 20, *command], may_fail=True)
    found = re.findall(r"^([\d.]+)s New best hypothesis:", result.log, re.M)
    if not found:
        raise RuntimeError(f"Popper printed no program:\n{result.log[-2000:]}")
    last = re.split(r"New best hypothesis:|\* SOLUTION \*", result.log)[-1]
    program = "\n".join(re.findall(r"^\S+s (.*:-.*)$", last, re.M))
    return PeerRun(
        result.seconds, float(found[-1]), program, result.megabytes, result.seconds < limit
    )
