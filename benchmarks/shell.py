"""How long the shell takes to answer, once a task is loaded and learned."""

import io
import shlex
import time
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import click

from benchmarks.common import data, table
from relearn.shell import loop
from relearn.shell.session import Session

# A rule to try, which is then added so that there is something to refine.
_RULES = {
    "popper/imdb3": "f(A,B) :- movie(C,A), movie(C,B).",
    "tables/adult": "if age > 50 and sex = Male then >50K",
}


@click.command()
@data
def shell(data: Path) -> None:
    """Time the first use of each command that questions a model."""

    def row(name: str) -> Iterator[object]:
        session = Session()

        def timed(text: str) -> float:
            started = time.perf_counter()
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
                if not loop.execute(session, text):
                    raise click.ClickException(errors.getvalue())
            return time.perf_counter() - started

        timed(f"load {shlex.quote(str(data / name))}")
        timed("learn")
        theory = session.state.theory
        [example] = theory.names(theory.actual.nonzero()[0][:1])
        yield name
        yield from map(
            timed, [f"try {_RULES[name]}", "covers 1", f"why {example}", f"whynot {example}"]
        )
        timed(f"edit 1 {_RULES[name]}")
        yield timed("refine 1")

    table("Task, try s, covers s, why s, whynot s, refine s", map(row, _RULES))
