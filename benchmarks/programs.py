"""`mdl` beside Popper, and `progol` beside Aleph. SWI-Prolog judges both sides' programs."""

import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

import relearn
from benchmarks import peers
from benchmarks.common import data, existing, names, swipl, table
from benchmarks.swi import Swi
from benchmarks.tasks import PublicTask, public_tasks
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term

_LIMIT = 30  # seconds


class Result(NamedTuple):
    seconds: float
    megabytes: float
    stop: str
    literals: int
    errors: int  # in training
    balanced: float  # in testing

    @property
    def cost(self) -> int:
        return self.literals + self.errors


def verdicts(swi: Swi, public: PublicTask, program: str, part: str) -> list[list[bool]]:
    """Whether the program is right on each example, by class."""
    task = public.load(part)
    examples = task.examples()
    proved = swi.proved(public.background, program, examples.terms(task.program.symbols))
    right = examples.positive == proved
    return [rows for label in (True, False) if (rows := right[examples.positive == label].tolist())]


def judged(swi: Swi, public: PublicTask, program: str) -> tuple[int, float]:
    errors = sum(rows.count(False) for rows in verdicts(swi, public, program, "train"))
    return errors, statistics.mean(map(statistics.fmean, verdicts(swi, public, program, "test")))


def ours(swi: Swi, public: PublicTask, *options: object) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.json")
        run = peers.timed(
            [
                peers.RELEARN,
                "learn",
                "-j1",
                *public.sources("train"),
                "--json",
                "-o",
                path,
                *options,
            ]
        )
        program, said = relearn.load_model(path).export("prolog"), json.loads(run.output)
    return Result(
        run.seconds, run.megabytes, said["stop"], said["literals"], *judged(swi, public, program)
    )


class Comparison(NamedTuple):
    name: str
    popper: Result
    found_after: float  # the seconds in which Popper came to its last program
    default: Result
    exact: Result
    counted: Result | None  # with Popper's noisy cost


def _summary(rows: list[Comparison]) -> Iterator[tuple[object, ...]]:
    def both(title: str, own: str, chosen: list[Comparison], field: str = "seconds", total=sum):
        sides = ([getattr(getattr(row, side), field) for row in chosen] for side in (own, "popper"))
        return title, len(chosen), *(total(side) if side else "" for side in sides)

    def count(title: str, flags: list[bool]) -> tuple[object, ...]:
        return title, len(flags), sum(flags), ""

    clean, noisy = [r for r in rows if not r.popper.errors], [r for r in rows if r.counted]
    ended, others = ([r for r in rows if (r.popper.stop == "proved") == x] for x in (True, False))
    yield both("Seconds", "default", rows)
    yield (
        "Seconds until the last program was found",
        len(rows),
        "",
        sum(r.found_after for r in rows),
    )
    yield both("Mean balanced test accuracy", "default", rows, "balanced", statistics.mean)
    yield both("Peak MB", "default", rows, "megabytes", lambda sizes: round(max(sizes)))
    yield count(
        "Slower than both Popper and 1.5 s",
        [r.default.seconds > max(1.5, r.popper.seconds) for r in rows],
    )
    yield count("No training errors, where Popper has none", [not r.default.errors for r in clean])
    yield both("`cost=size+errors`: seconds", "counted", noisy)
    yield both("`cost=size+errors`: cost", "counted", noisy, "cost")
    yield count(
        "`cost=size+errors`: no higher than Popper's",
        [r.counted.cost <= r.popper.cost for r in noisy],
    )
    yield both("`exact`, where Popper ends: seconds", "exact", ended)
    yield count("`exact`, where Popper ends: proved", [r.exact.stop == "proved" for r in ended])
    yield count(
        "`exact`, where Popper ends without errors: no larger",
        [r.exact.literals <= r.popper.literals for r in ended if not r.popper.errors],
    )
    yield count("`exact`, elsewhere: proved", [r.exact.stop == "proved" for r in others])


@click.command()
@data
@swipl(required=True)
@click.option("--popper", "checkout", required=True, type=existing, help="A Popper checkout.")
@click.option("--popper-python", type=existing, help="A Python that has Popper installed.")
@names
def popper(
    data: Path, swipl: str, checkout: Path, popper_python: Path | None, names: tuple[str, ...]
) -> None:
    """Run Popper, and then mdl in each of its ways, on each of Popper's tasks."""
    swi, rows = Swi(swipl), []

    def row(public: PublicTask) -> Iterator[object]:
        run = peers.popper(popper_python or Path(sys.executable), checkout, public, _LIMIT)
        size = sum(1 + len(to_clause(read_term(line)).body) for line in run.program.splitlines())
        stop = "proved" if run.has_ended else "time-limit"
        theirs = Result(run.whole, run.megabytes, stop, size, *judged(swi, public, run.program))
        default = ours(swi, public)
        exact = ours(swi, public, "-s", "exact=true", "--time-limit", _LIMIT)
        counted = ours(swi, public, "-s", "cost=size+errors") if public.is_noisy else None
        rows.append(Comparison(public.folder.name, theirs, run.learning, default, exact, counted))
        yield public.folder.name
        for field in ("seconds", "literals", "errors", "balanced"):
            yield from (getattr(default, field), getattr(theirs, field))
        yield from (exact.seconds if exact.stop == "proved" else "", exact.literals, run.has_ended)
        yield counted.cost if counted else ""

    tasks = [task for task in public_tasks(data, names) if task.name.startswith("popper")]
    for name in ("popper/synthesis-reverse", "popper/noisy-alzheimer_mem"):  # to compile
        ours(swi, PublicTask(data / name), "-s", "exact=true")
    header = "Task, Seconds, Popper's, Literals, Popper's, Errors, Popper's, Balanced, Popper's"
    table(header + ", Proved in, Literals, Popper ends, Size + errors", map(row, tasks))
    click.echo()
    table("Measure, Tasks, relearn, Popper", _summary(rows))


@click.command()
@data
@swipl(required=True)
@click.option("--aleph", required=True, type=existing, help="Aleph 5's one source file.")
@names
def progol(data: Path, swipl: str, aleph: Path, names: tuple[str, ...]) -> None:
    """Run Aleph and progol with each task's own settings."""
    swi, figures = Swi(swipl), []

    def accuracy(public: PublicTask, program: str) -> float:
        return statistics.fmean(x for rows in verdicts(swi, public, program, "test") for x in rows)

    def rows() -> Iterator[tuple[object, ...]]:
        for public in public_tasks(data, names):
            if (
                public.name.startswith("aleph")
                and not public.load("train").examples().positive.all()
            ):
                peer = peers.aleph(swipl, aleph, public, "own", 1)
                fits = [relearn.Progol(jobs=1).fit(public.load("train")) for _ in range(3)]
                seconds = statistics.median(fit.run_.seconds for fit in fits)
                programs = fits[0].export("prolog"), peer.program
                figures.append((seconds, peer.learning, *(accuracy(public, p) for p in programs)))
                yield public.folder.name, *figures[-1], f"{peer.learning / seconds:.0f}"
        own, theirs, *accuracies = map(sum, zip(*figures, strict=True))
        means = (total / len(figures) for total in accuracies)
        yield "Sum, or mean", own, theirs, *means, f"{theirs / own:.0f}"

    table("Task, Learning s, Aleph's, Accuracy, Aleph's, Ratio of times", rows())
