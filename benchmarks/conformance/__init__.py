"""Runs test suites that others wrote for Prolog and for Datalog."""

from collections import Counter
from pathlib import Path

import click

from benchmarks.common import existing, swipl, table
from benchmarks.conformance import datalog, iso
from benchmarks.conformance.verdicts import KINDS, NOT_OFFERED, PASSED, WRONG
from benchmarks.swi import Swi


@click.command()
@click.option("--inria", type=existing, help="The folder that holds inriasuite.pl.")
@click.option("--datalog", "package", type=existing, help="The package datalog_conformance.")
@swipl(default="swipl")
def conformance(inria: Path | None, package: Path | None, swipl: str) -> None:
    """Count the cases that pass, and list the others. Fails if one has no known reason."""
    suites = {"INRIA": [*iso.verdicts(inria, Swi(swipl))]} if inria else {}
    suites |= {"datalog-conformance": [*datalog.verdicts(package)]} if package else {}
    if not suites:
        raise click.UsageError("Give --inria, --datalog or both.")
    counts = {name: Counter(each.kind for each in found) for name, found in suites.items()}
    table(
        f"Suite, Cases, {', '.join(KINDS)}",
        ([name, own.total(), *(own[kind] for kind in KINDS)] for name, own in counts.items()),
    )
    for found in suites.values():
        for kind, case in sorted(each for each in found if each.kind not in (PASSED, NOT_OFFERED)):
            click.echo(f"{kind}: {case}", err=True)
    if wrong := sum(own[WRONG] for own in counts.values()):
        raise click.ClickException(f"{wrong} cases are wrong")
