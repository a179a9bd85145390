"""What the commands share."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

existing = click.Path(exists=True, path_type=Path)
data = click.option(
    "--data", required=True, type=existing, help="Holds popper/, aleph/ and tables/."
)
names = click.argument("names", nargs=-1)
runs = click.option("--runs", default=5, show_default=True, help="Report the median of so many.")


def swipl(**options):
    return click.option("--swipl", help="The path of SWI-Prolog.", **options)


def table(header: str, rows: Iterable[Iterable[object]]) -> None:
    titles = header.split(", ")
    click.echo(f"| {' | '.join(titles)} |\n|{'---|' * len(titles)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        click.echo(f"| {' | '.join(cells)} |")


def least_time(work: Callable[[], Any], times: int) -> tuple[float, Any]:
    best = float("inf")
    for _ in range(times):
        started = time.perf_counter()
        values = work()
        best = min(best, time.perf_counter() - started)
    return best, values
