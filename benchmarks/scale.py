"""The largest inputs and the smallest: whole commands on millions of rows, and one prediction."""

import statistics
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np

import relearn
from benchmarks import peers
from benchmarks.common import data, least_time, table


def write_facts(path: Path, examples: int) -> None:
    """Ten facts for each example. It is positive if one of its three parts is red and large."""
    random = np.random.default_rng(0)
    colours, sizes = random.integers(6, size=(2, examples, 3))
    is_positive = ((colours == 0) & (sizes > 2)).any(axis=1).tolist()
    names = ["red", "green", "blue", "grey", "white", "black"]
    with path.open("w") as file:
        for n, (own, amounts) in enumerate(zip(colours.tolist(), sizes.tolist(), strict=True)):
            for k, (colour, size) in enumerate(zip(own, amounts, strict=True), 3 * n):
                file.write(f"part(e{n},p{k}).\ncolour(p{k},{names[colour]}).\nsize(p{k},{size}).\n")
            file.write(f"maker(e{n},m{n % 97}).\n{'pos' if is_positive[n] else 'neg'}(t(e{n})).\n")


def write_rows(path: Path, rows: int) -> None:
    import pyarrow as pa
    from pyarrow import csv

    random = np.random.default_rng(0)
    x = random.normal(size=(20, rows)).round(4)
    signal = x[0] * x[1] + np.sin(2 * x[2]) + x[3] / 2 + 0.3 * random.normal(size=rows)
    csv.write_csv(pa.table({f"x{n}": each for n, each in enumerate(x)} | {"y": signal > 0}), path)


@click.command()
@click.option("--share", default=1.0, show_default=True, help="Of the full sizes.")
def scale(share: float) -> None:
    """Whole commands, from files to a model and to predictions, on all cores."""
    examples, rows = int(1_000_000 * share), int(5_000_000 * share)
    with tempfile.TemporaryDirectory() as scratch:
        facts, cells, model = (Path(scratch, name) for name in ("kb.pl", "rows.csv", "m.json"))
        write_facts(facts, examples)
        write_rows(cells, rows)
        commands = {
            f"foil on {10 * examples:,} facts and {examples:,} examples": [
                "learn",
                facts,
                "-l",
                "foil",
            ],
            f"tree on {rows:,} rows of 20 columns": [
                "learn",
                cells,
                "-t",
                "y",
                "-l",
                "tree",
                "-o",
                model,
            ],
            "predict on those rows": ["predict", model, cells, "-o", Path(scratch, "out.csv")],
        }
        timed = ((name, peers.timed([peers.RELEARN, *words])) for name, words in commands.items())
        table(
            "Command, Seconds, GB",
            ((name, f"{t.seconds:.1f}", f"{t.megabytes / 1000:.1f}") for name, t in timed),
        )


@click.command()
@data
def latency(data: Path) -> None:
    """Predict one example from a loaded model, in Python."""
    import pandas as pd

    from benchmarks.shop import shop

    def rows() -> Iterator[tuple[object, ...]]:
        frame = pd.read_csv(data / "tables/titanic/titanic.csv")
        numbers, first = np.random.default_rng(0).normal(size=(5000, 20)), np.arange(1)
        linked = relearn.load(shop(4000, noise=0.1), target="customers.churned")
        tasks = {
            "An array of 20 numbers": ((numbers, numbers[:, 0] > numbers[:, 1]), [numbers[:1]]),
            "A frame of 11 mixed columns": (
                (frame, "Survived"),
                [frame[:1].drop(columns="Survived")],
            ),
            "A customer, among 96,000 orders": ((linked,), [linked.take(first)]),
        }
        for name in "trains3", "mutagenesis", "carcinogenesis":
            task = relearn.load(data / "aleph" / name)
            each = (task.examples().take(first + n) for n in range(31))
            tasks[name] = (task,), [*map(task.with_examples, each)]
        for title, (given, questions) in tasks.items():
            for name in ("foil", "mdl", "boost") if questions[1:] else ("rules", "tree", "boost"):
                with tempfile.TemporaryDirectory() as scratch:
                    relearn.learner(name).fit(*given).save(path := Path(scratch, "m.json"))
                    loaded = relearn.load_model(path)
                asked = (partial(loaded.predict, one) for one in (questions * 31)[:31])
                times = [1000 * least_time(work, 1)[0] for work in asked]
                yield title, name, times[0], statistics.median(times[1:])

    table("Example, Learner, First call in ms, Later ones", rows())


@click.command()
@data
def search_threads(data: Path) -> None:
    """Long relational searches on one thread and on two. Medians of three."""

    def row(source: str, settings: dict[str, object]) -> tuple[object, ...]:
        fits = {jobs: relearn.Mdl(jobs=jobs, **settings) for jobs in (1, 2)}
        task = relearn.load(data / source)
        times = [[least_time(partial(x.fit, task), 1)[0] for x in fits.values()] for _ in range(3)]
        one, two = np.median(times, axis=0).tolist()
        same = "same" if str(fits[1]) == str(fits[2]) else "DIFFERENT"
        return source, settings, one, two, f"{one / two:.2f}", same

    searches = {
        "aleph/mutagenesis": {"budget": 1},
        "aleph/carcinogenesis": {"budget": 0.5},
        "popper/noisy-zendo2-10": {"budget": 1},
        "popper/iggp-hextforthree-next-control": {"exact": True},
    }
    relearn.precompile()
    table(
        "Task, Settings, One thread in s, Two, Ratio, Models", map(row, searches, searches.values())
    )
