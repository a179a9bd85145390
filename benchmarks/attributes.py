"""The attribute learners: accuracy, speed, threads, and a check for leaks."""

import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

import relearn
from benchmarks import table_peers
from benchmarks.common import data, existing, names, runs, table
from relearn.data.table import Column, Field, Table
from relearn.learners import CLASSES

TABLES = """anneal breast-cancer breast-w car credit-a credit-g diabetes glass heart-c hypothyroid
ionosphere iris kr-vs-kp labor mushroom segment sick soybean splice tic-tac-toe vehicle vote
spambase""".split()  # noqa: SIM905
ALZHEIMER = [f"popper/noisy-alzheimer_{name}" for name in ("amine", "toxic", "acetyl", "mem")]


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


@click.command("table-accuracy")
@data
@names
def table_accuracy(data: Path, names: tuple[str, ...]) -> None:
    """Means over the 23 tables, by ten folds: in file order, and shuffled three times."""
    tasks = [relearn.load(data / "tables" / name) for name in TABLES]

    def row(name: str) -> Iterator[object]:
        fixed = [relearn.cv(name, task, shuffle=False).results[0] for task in tasks]
        shuffled = [
            relearn.cv(name, task, seed=seed).results[0] for task in tasks for seed in range(3)
        ]
        yield name
        yield from (
            f"{100 * np.mean([r.scores.accuracy for r in each]):.2f}" for each in (fixed, shuffled)
        )
        yield f"{np.mean([result.rules for result in fixed]):,.1f}"

    table("Learner, Accuracy in %, Shuffled, Size", map(row, names or list(CLASSES)[2:]))


@click.command("table-speed")
@data
@click.option("--c50", type=existing, help="The path of the C5.0 program.")
@click.option("--only", multiple=True, help="A table: 200k, 20k, adult or wide.")
@click.option("--alone", is_flag=True, help="Leave the peers out.")
@runs
@names
def table_speed(
    data: Path,
    c50: Path | None,
    only: tuple[str, ...],
    alone: bool,
    runs: int,
    names: tuple[str, ...],
) -> None:
    """Each family of learners beside its fastest peer. Needs lightgbm and xgboost."""
    problems = {
        "200k": lambda: table_peers.generated("200k", 200_000, 20, 200_000),
        "adult": lambda: table_peers.adult(data),
        "wide": lambda: table_peers.generated("wide", 5_000, 1_000, 5_000),
        "20k": lambda: table_peers.generated("20k", 20_000, 20, 200_000),
    }

    def rows() -> Iterator[tuple[object, ...]]:
        for problem in (problems[name]() for name in only or list(problems)[:3]):
            for family in names or table_peers.FAMILIES:
                own = table_peers.ours(family, problem, runs)
                others = [] if alone else [*table_peers.peers(family, problem, runs, c50)]
                peer = min(others or [own], key=lambda timing: timing.fit)
                quickest = min(
                    (timing.predict for timing in others if timing.predict), default=None
                )
                fits = f"{own.fit:.3g}", f"{peer.name} {peer.fit:.3g}", f"{peer.fit / own.fit:.1f}"
                accuracies = f"{percent(own.accuracy)} / {percent(peer.accuracy)}"
                predictions = f"{1000 * own.predict:.3g}" + (
                    f" / {1000 * quickest:.3g}" if quickest else ""
                )
                yield problem.name, family, *fits, accuracies, predictions

    with threadpool_limits(1):
        table(
            "Table, Family, Fit in s, Fastest peer, Ratio, Accuracy in %, Prediction in ms", rows()
        )


@click.command()
@data
@click.option("-l", "--learner", default="boost", show_default=True)
def relational(data: Path, learner: str) -> None:
    """An attribute learner on knowledge bases."""

    def on_split(name: str) -> tuple[float, float]:
        train, test = (
            relearn.load(data / name, data / name / "split" / f"{part}.pl")
            for part in ("train", "test")
        )
        fitted = relearn.learner(learner, jobs=1).fit(train)
        return fitted.score(test), fitted.run_.seconds

    def by_folds(name: str, **options: object) -> tuple[float, float]:
        [result] = relearn.cv(learner, relearn.load(data / name), jobs=1, **options).results
        return result.scores.accuracy, result.seconds

    def mean(results: list[tuple[float, float]]) -> tuple[float, float]:
        return tuple(np.mean(results, axis=0).tolist())

    def rows() -> Iterator[tuple[object, ...]]:
        on_split(ALZHEIMER[0])
        for name, group in [*((name, "a") for name in ALZHEIMER), ("aleph/pyrimidines", "drug")]:
            yield name, "its split", *on_split(name)
            unseen = [by_folds(name, group=group, folds=5, seed=seed) for seed in range(3)]
            yield name, "both drugs unseen", *mean(unseen)
        for name in ("aleph/mutagenesis", "aleph/carcinogenesis"):
            yield name, "10 folds in file order", *by_folds(name, shuffle=False)
            yield (
                name,
                "10 folds, shuffled",
                *mean([by_folds(name, seed=seed) for seed in range(3)]),
            )

    table("Task, Test, Accuracy, Fit in s", rows())


@click.command()
@data
@runs
def threads(data: Path, runs: int) -> None:
    """One worker against two."""
    large = table_peers.generated("", 50_000, 20, 1)
    adult = relearn.load(data / "tables/adult")

    def forest(*training: object) -> Callable[[int], object]:
        return lambda jobs: relearn.Forest(jobs=jobs).fit(*training)

    def cv(name: str, *training: object) -> Callable[[int], object]:
        return lambda jobs: relearn.cv(name, *training, jobs=jobs)

    def content(result: object) -> object:
        if isinstance(result, relearn.Forest):
            return result.export("json")
        return [each._replace(seconds=0).as_dict() for each in result.results]

    def row(name: str, work: Callable[[int], object]) -> tuple[object, ...]:
        seconds: dict[int, list[float]] = {1: [], 2: []}
        same = content(work(1)) == content(work(2))
        for jobs in [1, 2] * runs:
            started = time.perf_counter()
            work(jobs)
            seconds[jobs].append(time.perf_counter() - started)
        one, two = map(statistics.median, seconds.values())
        return name, one, two, f"{one / two:.2f}", "same" if same else "DIFFERENT"

    generated = large.own[0], large.y
    work = {"forest, 50,000 generated rows": forest(*generated), "forest, adult": forest(adult)}
    work |= {
        f"cv of {name}, adult": cv(name, adult) for name in ("tree", "rules", "boost", "forest")
    }
    work |= {
        f"cv of {name}, 50,000 generated rows": cv(name, *generated) for name in ("tree", "boost")
    }
    work["cv of boost, mutagenesis"] = cv("boost", relearn.load(data / "aleph/mutagenesis"))
    with threadpool_limits(1):
        table("Work, One worker in s, Two, Ratio, Results", (row(*item) for item in work.items()))


@click.command()
@data
@names
def chance(data: Path, names: tuple[str, ...]) -> None:
    """Cross-validation with the labels shuffled. Balanced accuracy and AUC should be near 0.5."""
    rows, atoms = (
        relearn.load(data / "tables/titanic", target="Survived").labelled("auto"),
        relearn.load(data / "aleph/mutagenesis"),
    )

    def shuffled(seed: int) -> Iterator[object]:
        random, examples = np.random.default_rng(seed), atoms.examples()
        yield replace(
            rows, labels=rows.labels._replace(values=random.permutation(rows.labels.values))
        )
        yield atoms.with_examples(examples._replace(positive=random.permutation(examples.positive)))

    def row(name: str) -> Iterator[object]:
        yield name
        for tasks in zip(*map(shuffled, range(3)), strict=True):
            scores = [relearn.cv(name, task, folds=5).results[0].scores for task in tasks]
            yield from np.mean(
                [(each.balanced_accuracy, each.auc) for each in scores], axis=0
            ).tolist()

    table("Learner, Titanic: balanced, AUC, Mutagenesis: balanced, AUC", map(row, names or CLASSES))


@click.command()
@data
@names
def winnowing(data: Path, names: tuple[str, ...]) -> None:
    """credit-a with 100 irrelevant columns, half of them categories. Means over three seeds."""
    clean = relearn.load(data / "tables/credit-a").labelled("classify")
    y, size = clean.labels.values, len(clean.table)

    def widened(seed: int) -> Table:
        random = np.random.default_rng(seed)
        numbers = [Field(Column(f"noise{n}"), random.normal(size=size)) for n in range(50)]
        kinds = (Column(f"noise{n}", "category", ("a", "b", "c")) for n in range(50, 100))
        fields = numbers + [Field(kind, random.integers(3, size=size) * 1.0) for kind in kinds]
        return clean.table.beside(Table.of(fields, size))

    wide = [*map(widened, range(3))]
    kept = [relearn.Features(construct="winnow").fit(X, y).model_.schema.columns for X in wide]
    removed = np.mean([100 - sum(c.name.startswith("noise") for c in own) for own in kept])
    click.echo(f"Removed {removed:.1f} of 100.\n")

    def row(name: str) -> Iterator[object]:
        yield name
        for tables, construct in (([clean.table] * 3, None), (wide, None), (wide, "winnow")):
            learner = relearn.learner(name, construct=construct)
            found = (relearn.cv(learner, X, y, seed=seed) for seed, X in enumerate(tables))
            yield percent(np.mean([each.results[0].value for each in found]))

    table("Learner, Clean, Widened, Winnowed", map(row, names or ("tree", "rules", "logistic")))


COMMANDS = [winnowing, table_accuracy, table_speed, relational, threads, chance]
