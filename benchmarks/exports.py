"""Has SWI-Prolog and three databases run exported models, and compares their predictions."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import click
import numpy as np
import pandas as pd

import relearn
from benchmarks.common import data, names, swipl, table
from benchmarks.databases import Judge, postgres_programs, postgres_server
from benchmarks.swi import Swi
from benchmarks.tasks import PublicTask, public_tables, public_tasks
from relearn.data.table import Table
from relearn.formats.sql.terms import encoded
from relearn.learners.atoms import asked
from relearn.learners.base import Learner
from relearn.logic.reader import read_term
from relearn.logic.terms import compound
from relearn.logic.writer import write


def atoms_agree(judge: Judge, learner: Learner, task: relearn.Task) -> bool:
    """Whether a database that is given the task's facts answers its questions as the model does."""
    found = judge.run(learner.to_sql(task, dialect=judge.dialect, with_facts=True))
    subject = getattr(getattr(learner.model, "schema", None), "subject", None)
    inputs = asked(subject, task)[0] if subject else task.questions(learner.model.target).columns
    texts = [tuple(map(encoded, row)) for row in task.program.symbols.rows(inputs)]
    rows = found.iloc[:, : len(inputs)].itertuples(index=False, name=None)
    answers = dict(zip(rows, found["prediction"], strict=True))
    return len(found) == len(texts) and [*map(answers.get, texts)] == learner.predict(task).tolist()


def rows_agree(
    judge: Judge,
    learner: Learner,
    frame: pd.DataFrame,
    expected: Sequence[object],
    **others: pd.DataFrame,
) -> bool:
    frames = {"examples": frame.assign(serial_=range(len(frame))), **others}
    found = judge.run(learner.to_sql(dialect=judge.dialect), frames).sort_values("serial_")
    return found["prediction"].tolist() == list(expected)


def as_frame(rows: Table) -> pd.DataFrame:
    def series(n: int) -> object:
        column, cells, *_ = rows.field(n)
        if column.kind == "category":
            return np.array([*column.levels, None], object)[np.fmax(cells, -1).astype(int)]
        return pd.to_datetime(cells, unit="D").round("ms") if column.kind == "date" else cells

    return pd.DataFrame({name: series(n) for n, name in enumerate(rows.names)})


def cells_as_facts(frame: pd.DataFrame, table: str | None = None) -> str:
    """As the Prolog export of a model on a table asks for them."""
    lines, start = [], "" if table is None else f"{write(table)}, "
    for name, column in frame.items():
        for row, value in enumerate(column):
            if isinstance(value, pd.Timestamp):
                value = value.timestamp() / 86_400
            if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
                value = int(value)  # so that keys unify
            if not pd.isna(value):
                lines.append(f"cell({start}{row}, {write(name)}, {write(value)}).")
    return "\n".join(lines)


def swi_agrees_on_rows(
    swi: Swi, learner: Learner, frame: pd.DataFrame, expected: Sequence[object]
) -> bool:
    program = learner.export("prolog") + "\n" + cells_as_facts(frame)
    answers = swi.answers(program, [f"prediction({n}, _)" for n in range(len(frame))])
    found = [a[-2]["float"] if isinstance(a[-2], dict) else a[-2] for a in answers]
    return len({*map(len, answers)}) == 1 and found == list(expected)


def swi_agrees_on_atoms(swi: Swi, public: PublicTask, learner: Learner, task: relearn.Task) -> bool:
    """Where the model names a class, that class has to be the one that is proved."""
    subject = getattr(getattr(learner.model, "schema", None), "subject", None)
    predicted, symbols = learner.predict(task).tolist(), task.program.symbols
    if not subject or subject.label_at is None:
        atoms = task.questions(task.target).terms(symbols)
        return swi.proved(public.background, learner.export(), atoms) == predicted
    at = subject.label_at
    atoms = [
        compound(subject.predicate.name, *row[:at], read_term(str(label)), *row[at:])
        for row, label in zip(symbols.rows(asked(subject, task)[0]), predicted, strict=True)
    ]
    return all(swi.proved(public.background, learner.export(), atoms))


@click.command()
@data
@swipl(required=True)
@click.option("--time-limit", default=5.0, show_default=True, help="For each fit.")
@names
def exports(data: Path, swipl: str, time_limit: float, names: tuple[str, ...]) -> None:
    """Run the exports of clauses, trees and rules, on examples that they were not learned from."""
    if (programs := postgres_programs()) is None:
        raise click.ClickException("PostgreSQL is not installed")
    swi, failures = Swi(swipl), []

    def verdict(check: object, *args: object) -> str:
        started = time.perf_counter()
        try:
            outcome = "same" if check(*args) else "DIFFERENT"
        except relearn.RelearnError as error:
            outcome = f"REFUSED: {error.message}"
        failures.extend([outcome] * (outcome != "same"))
        return f"{outcome} ({time.perf_counter() - started:.1f} s)"

    def of_tasks(judges: Sequence[Judge]) -> Iterator[list[object]]:
        for public in public_tasks(data, names):
            for name in ("mdl", "tree", "rules") if public.background.exists() else ():
                learner = relearn.learner(name, time_limit=time_limit).fit(public.load("train"))
                task = public.load("test")
                in_prolog = verdict(swi_agrees_on_atoms, swi, public, learner, task)
                yield [
                    public.name,
                    name,
                    in_prolog,
                    *(verdict(atoms_agree, j, learner, task) for j in judges),
                ]

    def of_tables(judges: Sequence[Judge]) -> Iterator[list[object]]:
        for title, task in public_tables(data):
            if names and title not in names:
                continue
            rows = np.arange(len(task.table))
            for name in dict.fromkeys(["tree", relearn.api.default_learner(task)]):
                learner, new = (
                    relearn.learner(name).fit(task.take(rows[rows % 3 > 0])),
                    task.take(rows[::3]),
                )
                given = learner, as_frame(new.table), learner.predict(new).tolist()
                yield [
                    title,
                    name,
                    verdict(swi_agrees_on_rows, swi, *given),
                    *(verdict(rows_agree, j, *given) for j in judges),
                ]

    with postgres_server(programs) as url:
        judges = [Judge("sqlite"), Judge("duckdb"), Judge("postgres", url)]
        table(
            "Task, Learner, SWI-Prolog, SQLite, DuckDB, PostgreSQL",
            chain(of_tasks(judges), of_tables(judges)),
        )
    if failures:
        raise click.ClickException(f"{len(failures)} exports were refused, or differed")
