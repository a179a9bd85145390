"""The largest inputs and the smallest: whole commands on millions of rows, and one prediction."""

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

    def rows() -> Iterator[tuple[str, str, float]]:
        frame = pd.read_csv(data / "tables/titanic/titanic.csv")
        numbers = np.random.default_rng(0).normal(size=(5000, 20))
        trains = relearn.load(data / "aleph/trains3")
        one = trains.with_examples(trains.examples().take(np.arange(1)))
        tasks = {
            "An array of 20 numbers": ((numbers, numbers[:, 0] > numbers[:, 1]), numbers[:1]),
            "A frame of 11 mixed columns": (
                (frame, "Survived"),
                frame[:1].drop(columns="Survived"),
            ),
            "A train": ((trains,), one),
        }
        for title, (given, question) in tasks.items():
            for name in (
                ("foil", "mdl", "boost")
                if question is one
                else ("rules", "tree", "boost", "logistic")
            ):
                with tempfile.TemporaryDirectory() as scratch:
                    relearn.learner(name).fit(*given).save(path := Path(scratch, "m.json"))
                    loaded = relearn.load_model(path)
                yield title, name, 1000 * least_time(partial(loaded.predict, question), 30)[0]

    table("Example, Learner, ms", rows())
