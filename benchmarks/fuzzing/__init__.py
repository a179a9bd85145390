"""Feeds damaged files to the readers."""

from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.common import names, table
from benchmarks.fuzzing import logic, stored
from benchmarks.fuzzing.cases import outcomes

READERS = logic.READERS | stored.READERS


@click.command()
@click.option("--count", default=100_000, show_default=True, help="Inputs for each reader.")
@click.option("--first", default=0, help="The number of the first.")
@click.option("--keep", type=click.Path(path_type=Path), help="Save an input for each fault here.")
@names
def fuzz(count: int, first: int, keep: Path | None, names: tuple[str, ...]) -> None:
    """Every input has to give a result, or an error that names its file. NAMES choose readers."""
    faults: dict[str, str] = {}

    def row(name: str) -> Iterator[object]:
        numbers, refused, faulty = range(first, first + count), 0, 0
        for number, outcome in zip(numbers, outcomes(READERS[name], numbers), strict=True):
            refused, faulty = refused + outcome.is_refused, faulty + bool(outcome.fault)
            if outcome.fault and (kind := outcome.fault[:150]) not in faults:
                faults[kind] = f"{name} {number}: {outcome.fault}"
                for file, data in outcome.files.items() if keep else ():
                    (folder := keep / f"{name}-{number}").mkdir(parents=True, exist_ok=True)
                    (folder / file).write_bytes(data)
        yield from (name, f"{count:,}", f"{refused:,}", faulty)

    table("Reader, Inputs, Refused, Faults", map(row, names or READERS))
    if faults:
        raise click.ClickException("\n".join(faults.values()))
