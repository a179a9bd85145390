"""Each command prints one Markdown table. Everything runs on one thread."""

import click

from benchmarks import attributes, decisions, languages, linked, programs, relations, scale, texts
from benchmarks.conformance import conformance
from benchmarks.exports import exports
from benchmarks.fuzzing import fuzz
from benchmarks.matrix import matrix
from benchmarks.points import points
from benchmarks.shell import shell
from benchmarks.synthesis import synthesis

COMMANDS = (
    *attributes.COMMANDS,
    exports,
    shell,
    synthesis,
    programs.popper,
    programs.progol,
    relations.accuracy,
    relations.foil,
    relations.engine,
    relations.startup,
    relations.agree,
    linked.cutoffs,
    linked.large,
    linked.databases,
    linked.boostsrl,
    linked.graphs,
    decisions.metrics,
    decisions.costs,
    points,
    matrix,
    fuzz,
    conformance,
    scale.scale,
    scale.latency,
    scale.search_threads,
    texts.words,
    texts.spam,
    texts.delivery,
    languages.acceptors,
    languages.viterbi,
)

click.Group(commands=COMMANDS)()
