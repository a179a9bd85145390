"""Databases, BoostSRL folders and graphs."""

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import click
import duckdb
import numpy as np
import pandas as pd

import relearn
from benchmarks.common import data, least_time, table
from benchmarks.shop import shop
from relearn.data.table import Column
from relearn.features.aggregates import Aggregate, Clock, Join, Route
from relearn.features.joined import compute
from relearn.features.store import Store

_NUMBERS = ["amount", "units", "weight"]
# As relearn, Featuretools and SQL call them.
_SUMMARIES = [
    ("sum", "sum", "sum"),
    ("mean", "mean", "avg"),
    ("min", "min", "min"),
    ("max", "max", "max"),
    ("spread", "std", "stddev_samp"),
]


@click.command()
@click.option("--examples", default=1000, show_default=True)
@click.option("--rows", default=200_000, show_default=True)
def cutoffs(examples: int, rows: int) -> None:
    """Time 16 aggregates with a cutoff for each example, beside Featuretools and DuckDB.

    Each starts from the same two data frames, on one thread. Featuretools has to be installed.
    """
    frames, random = shop(examples, rows // examples), np.random.default_rng(1)
    people = frames["customers"][["id", "asked"]]
    orders = frames["orders"][["id", "customer_id", "placed", "amount"]]
    orders = orders.assign(units=random.integers(1, 9, rows) * 1.0, weight=random.random(rows))

    def ours() -> np.ndarray:
        task = relearn.load({"customers": people, "orders": orders})
        join = Join("orders", "orders", ("id",), ("customer_id",), stamp=Column("placed", "date"))
        route = Route((join,), Clock(Column("asked", "date")))
        wanted = [Aggregate(s, route, Column(c)) for c in _NUMBERS for s, _, _ in _SUMMARIES]
        return compute(
            [Aggregate("count", route), *wanted], Store(task.catalog.tables, task.table)
        ).T

    connection = duckdb.connect(config={"threads": 1})
    connection.register("people", people).register("orders", orders)

    def by_sql() -> np.ndarray:
        wanted = ", ".join(f"{s}({c})" for c in _NUMBERS for _, _, s in _SUMMARIES)
        joined = "people p LEFT JOIN orders o ON o.customer_id = p.id AND o.placed < p.asked"
        query = f"SELECT count(o.id), {wanted} FROM {joined} GROUP BY p.id ORDER BY p.id"
        return connection.execute(query).df().to_numpy(float)

    def by_featuretools() -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            import featuretools as ft

            entities = ft.EntitySet()
            entities.add_dataframe(people[["id"]].copy(), "customers", index="id")
            entities.add_dataframe(orders.copy(), "orders", index="id", time_index="placed")
            entities.add_relationship("customers", "id", "orders", "customer_id")
            found, _ = ft.dfs(
                entityset=entities,
                target_dataframe_name="customers",
                cutoff_time=people.set_axis(["instance_id", "time"], axis=1),
                include_cutoff_time=False,
                agg_primitives=["count", *(name for _, name, _ in _SUMMARIES)],
                trans_primitives=[],
            )
        wanted = [f"{s.upper()}(orders.{c})" for c in _NUMBERS for _, s, _ in _SUMMARIES]
        return found.sort_index()[["COUNT(orders)", *wanted]].to_numpy(float)

    seconds, values = least_time(ours, 7)

    def row(name: str, work: Callable[[], np.ndarray], times: int) -> list[object]:
        theirs, found = least_time(work, times)
        is_same = np.allclose(found, values, rtol=1e-9, equal_nan=True)
        return [
            name,
            f"{theirs:.4f}",
            f"{theirs / seconds:.2f}",
            "same" if is_same else "DIFFERENT",
        ]

    peers = ("DuckDB", by_sql, 7), ("Featuretools", by_featuretools, 1)
    table(
        "System, Seconds, Times relearn's, Values",
        [["relearn", f"{seconds:.4f}", 1, ""], *(row(*peer) for peer in peers)],
    )


def _measured(*args: object) -> tuple[dict, float, float]:
    """A command's JSON, its seconds, and its peak memory in gigabytes."""
    command, started = (
        [sys.executable, "-m", "relearn", *map(str, args), "--json"],
        time.perf_counter(),
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    return json.loads(output), time.perf_counter() - started, usage.ru_maxrss / 1e6


@click.command()
@click.option("--examples", default=100_000, show_default=True)
@click.option("--rows", default=10_000_000, show_default=True)
def large(examples: int, rows: int) -> None:
    """Time `relearn learn` on a large generated database, from its files to a model."""
    with tempfile.TemporaryDirectory() as folder:
        # In a process of its own, since a child's peak memory starts from its parent's.
        script = (
            f"from benchmarks.linked import write_shop; write_shop({folder!r}, {examples}, {rows})"
        )
        subprocess.run([sys.executable, "-c", script], check=True)

        def row(kind: str, learner: str) -> list[object]:
            source = Path(folder, "shop.sqlite" if kind == "sqlite" else kind)
            found, seconds, memory = _measured("learn", source, "-t", "churned", "-l", learner)
            return [
                kind,
                learner,
                f"{seconds:.1f}",
                f"{memory:.2f}",
                f"{found['train']['accuracy']:.4f}",
            ]

        runs = [("csv", "rules"), ("csv", "boost"), ("parquet", "rules"), ("sqlite", "rules")]
        table("Files, Learner, Seconds, GB, Training accuracy", (row(*run) for run in runs))


def write_shop(folder: str, examples: int, rows: int) -> None:
    import sqlite3

    for kind in ("csv", "parquet"):
        Path(folder, kind).mkdir()
    with sqlite3.connect(f"{folder}/shop.sqlite") as connection:
        for name, frame in shop(examples, rows // examples, noise=0.05).items():
            frame.to_parquet(f"{folder}/parquet/{name}.parquet")
            duckdb.from_df(frame).write_csv(f"{folder}/csv/{name}.csv")
            for part in pd.read_csv(f"{folder}/csv/{name}.csv", chunksize=500_000):
                part.to_sql(name, connection, index=False, if_exists="append")


@click.command()
@data
def databases(data: Path) -> None:
    """Cross-validate on the public databases, as the mean of five shuffles into ten folds."""
    tasks = {
        "mutagenesis": {"target": "mutagenic", "ignore": ["ind1", "inda"]},
        "imdb_top": {"target": "quality"},
        "financial": {"target": "loan.status", "positive": ["B", "D"]},
    }

    def row(name: str, learner: str) -> list[object]:
        task = relearn.load(data / "databases" / name, **tasks[name])
        results = [relearn.cv(learner, task, seed=seed).results[0].as_dict() for seed in range(5)]
        return [
            name,
            learner,
            *(
                f"{np.mean([r[key] for r in results]):.3g}"
                for key in ("accuracy", "auc", "rules", "seconds")
            ),
        ]

    table(
        "Database, Learner, Accuracy, ROC area, Rules, Seconds a fold",
        (row(n, k) for n in tasks for k in ("boost", "rules")),
    )


@click.command()
@data
def boostsrl(data: Path) -> None:
    """Learn and test on each of the given folds, with all of its negatives, on one thread."""

    def row(name: str, learner: str) -> list[object]:
        task = relearn.load(data / "boostsrl" / name)
        [pooled] = relearn.cv(learner, task, folds="given", jobs=1).results
        parts = (read() for read in task.folds)
        areas = [
            relearn.learner(learner).fit(train).test(test).scores.pr_auc for train, test in parts
        ]
        figures = pooled.scores.accuracy, pooled.scores.auc, pooled.scores.pr_auc, np.mean(areas)
        return [
            name,
            learner,
            *(f"{x:.3f}" for x in figures),
            f"{pooled.rules:.1f}",
            f"{pooled.seconds:.1f}",
        ]

    header = "Task, Learner, Accuracy, ROC area, PR area, PR area by fold, Rules, Seconds a fold"
    table(
        header, (row(name, learner) for name in ("uwcse", "webkb") for learner in ("boost", "mdl"))
    )


@click.command()
@data
def graphs(data: Path) -> None:
    """Time `relearn learn` and `relearn test` on each graph, as whole commands on one thread."""

    def row(folder: Path) -> list[object]:
        with tempfile.TemporaryDirectory() as scratch:
            learned, learning, _ = _measured("learn", folder, "-j", 1, "-o", f"{scratch}/m.json")
            found, testing, _ = _measured("test", f"{scratch}/m.json", folder)
        figures = (f"{x:.3f}" for x in (found["mrr"], found["hits"]["1"], found["hits"]["10"]))
        return [folder.name, learned["rules"], *figures, f"{learning:.1f}", f"{testing:.1f}"]

    header = "Graph, Rules, Filtered MRR, Hits@1, Hits@10, Seconds to learn, Seconds to test"
    table(header, map(row, sorted((data / "graphs").iterdir())))
