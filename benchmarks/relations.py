"""Learning from Prolog tasks, the engine and start-up, beside Aleph and SWI-Prolog."""

import os
import random
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

import relearn
from benchmarks import (
    agreement,
    peers,
)
from benchmarks.common import data, existing, names, runs, swipl, table
from benchmarks.peers import RELEARN
from benchmarks.swi import Swi
from benchmarks.tasks import PublicTask, public_tasks
from relearn.learners.base import Learner

ALEPH_RUNS = {"aleph/trains4": "len7", "aleph/mutagenesis": "noise", "aleph/pyrimidines": "noise"}


def fit(public: PublicTask, name: str, bias: bool = True) -> Learner:
    """Loads afresh, so that a fit reuses nothing but compiled code."""
    return relearn.learner(name, jobs=1).fit(public.load("train", bias))


def judged(swi: Swi, public: PublicTask, program: str) -> tuple[list[bool], float]:
    """What SWI-Prolog proves of the test examples, and the accuracy of that."""
    task = public.load("test")
    examples = task.examples()
    proved = swi.proved(public.background, program, examples.terms(task.program.symbols))
    return proved, float((examples.positive == proved).mean())


@click.command()
@data
@swipl()
@click.option("--learner", "name", default="mdl", show_default=True)
@click.option("--no-bias", is_flag=True, help="Leave bias.pl out.")
@names
def accuracy(
    data: Path, swipl: str | None, name: str, no_bias: bool, names: tuple[str, ...]
) -> None:
    """Train and test on each task. SWI-Prolog, if given, runs the exported programs."""

    def row(public: PublicTask) -> Iterator[object]:
        learner = fit(public, name, not no_bias)
        result = learner.test(public.load("test"))
        yield from (public.name, len(learner.model_.rules), learner.model_.literals)
        yield from (result.scores.accuracy, result.scores.balanced_accuracy)
        yield from (learner.run_.seconds, learner.run_.stop)
        if swipl:
            proved, _ = judged(Swi(swipl), public, learner.export("prolog"))
            yield "same" if proved == result.predictions.predicted.tolist() else "DIFFERENT"

    tasks = public_tasks(data, names)
    fit(tasks[0], name)
    header = "Task, Rules, Literals, Accuracy, Balanced, Seconds, Stop"
    table(header + ", SWI-Prolog" * bool(swipl), map(row, tasks))


@click.command()
@data
@swipl(required=True)
@click.option("--aleph", required=True, type=existing, help="Aleph 5's one source file.")
@runs
def foil(data: Path, swipl: str, aleph: Path, runs: int) -> None:
    """Time learning and the whole command beside Aleph, with settings that suit each task."""

    def row(name: str) -> Iterator[object]:
        public = PublicTask(data / name)
        peer = peers.aleph(swipl, aleph, public, ALEPH_RUNS[name], min(runs, 3))
        learner = fit(public, "foil")
        seconds = statistics.median(fit(public, "foil").run_.seconds for _ in range(runs))
        command = [RELEARN, "learn", "-j1", "-l", "foil", *public.sources("train")]
        whole = peers.timed(command, runs).seconds
        yield from (name, ALEPH_RUNS[name], seconds, peer.learning)
        yield from (
            f"{peer.learning / seconds:.0f}",
            whole,
            peer.whole,
            f"{peer.whole / whole:.1f}",
        )
        yield judged(Swi(swipl), public, learner.export("prolog"))[1]
        yield judged(Swi(swipl), public, peer.program)[1]

    header = (
        "Task, Settings, Learning s, Aleph's, Ratio, Command s, Aleph's, Ratio, Accuracy, Aleph's"
    )
    table(header, map(row, ALEPH_RUNS))


def million_facts(draw: random.Random) -> str:
    """A million distinct atoms, and floats."""
    return "".join(
        f"atm(d{n // 25},a{n},{draw.choice('chon')},{draw.randint(-999, 999) / 1000}).\n"
        for n in range(1_000_000)
    )


def reachability(draw: random.Random) -> str:
    """2,000 nodes and 6,000 edges."""
    edges = "".join(
        f"edge(n{draw.randrange(2000)},n{draw.randrange(2000)}).\n" for _ in range(6000)
    )
    rules = "reach(X,Y) :- edge(X,Y).\nreach(X,Y) :- reach(X,Z), edge(Z,Y).\n"
    return f":- table reach/2.\n{rules}{edges}"


@click.command()
@swipl(required=True)
@runs
def engine(swipl: str, runs: int) -> None:
    """Time `relearn query --count` beside SWI-Prolog's consult and tabling."""

    def row(name: str, text: str, goal: str) -> Iterator[object]:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "program.pl")
            path.write_text(text)
            ours = peers.timed([RELEARN, "query", path, "-g", goal, "--count"], runs)
            counting = f"aggregate_all(count, {goal}, N), writeln(N)"
            theirs = peers.timed([swipl, "-g", counting, "-t", "halt", path], min(runs, 3))
        if ours.output != theirs.output:
            raise click.ClickException(f"the counts differ: {ours.output} and {theirs.output}")
        yield from (name, f"{int(ours.output):,}", ours.seconds, theirs.seconds)
        yield f"{theirs.seconds / ours.seconds:.1f}"
        yield from (round(ours.megabytes), round(theirs.megabytes))

    table(
        "Query, Answers, Seconds, SWI-Prolog's, Ratio, MB, SWI-Prolog's",
        [
            row("A million facts", million_facts(random.Random(1)), "atm(A,B,C,D)"),
            row("Transitive closure", reachability(random.Random(1)), "reach(X,Y)"),
        ],
    )


@click.command()
@runs
def startup(runs: int) -> None:
    """Time short commands, and a first run that has to compile."""

    def rows() -> Iterator[tuple[str, float]]:
        for line in ("--help", "learn kb/trains.pl", "learn kb/tennis.csv -t play"):
            command = [RELEARN, *line.split()]
            peers.timed(command)
            yield (
                f"`relearn {line}`",
                statistics.median(peers.timed(command).seconds for _ in range(runs)),
            )
            if line != "--help":
                with tempfile.TemporaryDirectory() as cache:
                    first = peers.timed(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
                yield "The same, compiling", first.seconds

    table("Command, Seconds", rows())


@click.command(name="agreement")
@data
@swipl(required=True)
@click.option("--clauses", default=1000, show_default=True, help="Random clauses for each task.")
@names
def agree(data: Path, swipl: str, clauses: int, names: tuple[str, ...]) -> None:
    """Compare the terms read and the examples covered with SWI-Prolog's."""
    differences = []

    def row(public: PublicTask) -> Iterable[object]:
        found = agreement.check(public, Swi(swipl), clauses)
        different = found.files_that_differ + found.clauses_that_differ
        differences.extend(f"{public.name}: {what}" for what in different[:5])
        return public.name, found.terms, found.clauses, found.partial, len(different)

    header = "Task, Terms, Clauses, Covering some but not all, Differences"
    table(header, map(row, public_tasks(data, names)))
    if differences:
        raise click.ClickException("\n".join(differences))
