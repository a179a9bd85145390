"""Every learner, reader, export and command, through each interface, at two sizes."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path

import click

import relearn
from benchmarks.common import existing, swipl, table

_WAYS = "Python", "Command", "Shell"
_LEAST_SECONDS, _LEAST_MEGABYTES = 0.001, 5  # below which growth would be only noise


def _short(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.2g}" if number < 1 else f"{number:.1f}"


@click.command()
@swipl()
@click.option("--aleph", type=existing, help="Aleph 5's one source file.")
@click.option("--limit", default=30.0, show_default=True, help="Seconds for one run.")
@click.option("--chart", type=click.Path(path_type=Path), help="Draw the leads in this picture.")
@click.argument("pattern", default="")
def matrix(
    swipl: str | None, aleph: Path | None, limit: float, chart: Path | None, pattern: str
) -> None:
    """Time everything on one core, beside a peer or a bare loop. PATTERN chooses rows."""
    from threadpoolctl import threadpool_limits

    from benchmarks.matrix import commands, learners, readers
    from benchmarks.matrix.chart import draw
    from benchmarks.matrix.measuring import SCALES, Row, Taken, bare_loop, measured

    ilp: dict[str, list[Taken | None]] = {}  # Aleph's, which serve several rows

    leads: dict[str, tuple[float, bool]] = {}

    def cells(row: Row) -> Iterator[str]:
        ways = {title: measured(make, limit) for title, make in row.ways.items()}
        title, make = row.peer or ("A loop", partial(bare_loop, row.raw))
        known, shape = ilp if title == "Aleph" else {}, row.name.split(":")[0]
        [theirs] = known[shape] = known.get(shape) or measured(make, limit, SCALES[1:])
        small, large = next(iter(ways.values()))
        yield row.name
        for way in _WAYS:
            yield " / ".join(_short(1000 * x.seconds) if x else "over" for x in ways.get(way, ()))
        if not (small and large):
            yield from [""] * 6
            return
        yield _short(max(0, large.megabytes))
        grown = large.seconds / max(small.seconds, _LEAST_SECONDS)
        yield f"{grown:.0f}, {max(0, large.megabytes) / max(small.megabytes, _LEAST_MEGABYTES):.0f}"
        yield f"{title} {_short(1000 * theirs.seconds) if theirs else 'over'}"
        ratio = _short(lead := (theirs.seconds if theirs else limit) / large.seconds)
        leads.update({f"{row.name} ({title})": (lead, not theirs)} if row.peer else {})
        yield f"{'' if theirs else 'over '}{ratio}" if row.peer else ""
        yield "" if row.peer or not theirs else _short(large.seconds / theirs.seconds)
        yield " / ".join(f"{x.accuracy:.3f}" for x in (large, theirs) if x and x.accuracy)

    def reported(row: Row) -> list[str]:
        try:
            return [*cells(row)]
        except RuntimeError as error:
            return [row.name, f"failed: {error}"]

    relearn.precompile()
    source = aleph and aleph.resolve()
    every = [*learners.rows(swipl, source), *readers.rows(swipl), *commands.rows(swipl)]
    header = "MB, Growth, Baseline ms, Lead, Loops, Accuracy"
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), threadpool_limits(1):
        chosen = (row for row in every if re.search(pattern, row.name))
        table(f"Row, {', '.join(f'{way} ms' for way in _WAYS)}, {header}", map(reported, chosen))
    if chart:
        draw(leads, chart)
