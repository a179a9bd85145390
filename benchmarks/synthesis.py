"""List programs, learned from generated examples and judged on fresh ones."""

import random
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import click

import relearn
from benchmarks import peers
from benchmarks.common import data, names, swipl, table
from benchmarks.swi import Swi
from relearn.logic.reader import read_term


class Concept(NamedTuple):
    """`guess` makes arguments from a random list. They are positive if `holds` says so."""

    holds: Callable[..., bool]
    guess: Callable[[list, random.Random], tuple]
    elements: Sequence = range(1, 101)
    longest: int = 20
    name: str = "f"


def function(compute: Callable[[list], object], **options) -> Concept:
    return Concept(
        lambda a, b: bool(a) and compute(a) == b, lambda a, _: (a, compute(a)), **options
    )


def _inserted(items: list, more: list, draw: random.Random) -> list:
    at = draw.randint(0, len(items))
    return [*items[:at], *more, *items[at:]]


CONCEPTS = {
    "alleven": Concept(lambda a: not any(n % 2 for n in a), lambda a, _: ([n + n % 2 for n in a],)),
    "contains": Concept(
        lambda a: 6 in a or 9 in a, lambda a, draw: (_inserted(a, [draw.choice([6, 9])], draw),)
    ),
    "dropk": Concept(
        lambda a, k, b: 1 <= k <= len(a) and a[k:] == b,
        lambda a, draw: (a, k := draw.randint(1, len(a)), a[k:]),
    ),
    "droplast": function(lambda a: a[:-1]),
    "filter": function(lambda a: [n for n in a if n % 2 == 0], elements=range(1, 11), longest=10),
    "finddupl": Concept(
        lambda a, b: a.count(b) > 1, lambda a, draw: (_inserted(a, [b := draw.choice(a)], draw), b)
    ),
    "length": function(len, longest=10),
    "next": Concept(
        lambda a, b: ("x", b) in pairwise(a),
        lambda a, draw: (_inserted(a, ["x", b := draw.choice("abcdefghij")], draw), b),
        "abcdefghij",
        name="next_list",
    ),
    "reverse": function(lambda a: a[::-1]),
    "sorted": Concept(lambda a: a == sorted(a), lambda a, _: (sorted(a),)),
}
NOISY = ("dropk", "reverse", "sorted")


def changed(value: object, elements: Sequence, draw: random.Random) -> object:
    """By one small edit. A list stays a list with something in it."""
    if isinstance(value, int):
        return abs(value + draw.choice([-1, 1]))
    if not isinstance(value, list) or not value:
        return [draw.choice(elements)] if value == [] else draw.choice(elements)
    at, new = draw.randrange(len(value)), [draw.choice(elements)]
    pair = value[at : at + 2]
    middles = [[*new, *pair[1:]], [*new, *pair], pair[::-1], pair[1:]]
    return [*value[:at], *draw.choice(middles), *value[at + 2 :]] or new


def cases(concept: Concept, count: int, draw: random.Random) -> Iterator[tuple[str, bool]]:
    """Positives, and as many near misses."""
    for number in range(count):
        wanted, args = number % 2 == 0, None
        while args is None or concept.holds(*args) != wanted:
            items = draw.choices(concept.elements, k=draw.randint(1, concept.longest))
            args = list(concept.guess(items, draw))
            if not wanted:
                at = draw.randrange(len(args))
                args[at] = changed(args[at], concept.elements, draw)
        yield concept.name + "(" + str(args)[1:-1].replace("'", "") + ")", wanted


@click.command()
@data
@swipl(required=True)
@click.option("--seeds", default=3, show_default=True, help="Training sets for each task.")
@names
def synthesis(data: Path, swipl: str, seeds: int, names: tuple[str, ...]) -> None:
    """Learn each list program from 100 clean examples, and some from 200 long and noisy ones."""

    def trial(name: str, is_noisy: bool, seed: int) -> tuple[float, float]:
        draw, folder = random.Random(seed), data / "popper" / f"synthesis-{name}"
        concept = CONCEPTS[name]._replace(**{"longest": 50} if is_noisy else {})
        known = list(cases(concept, 200 if is_noisy else 100, draw))
        flipped = set(draw.sample(range(len(known)), len(known) // 10 * is_noisy))
        with tempfile.TemporaryDirectory() as scratch:
            examples, model = Path(scratch, "exs.pl"), Path(scratch, "model.json")
            labels = (
                "pos" if true != (n in flipped) else "neg" for n, (_, true) in enumerate(known)
            )
            examples.write_text("".join(map("{}({}).\n".format, labels, (a for a, _ in known))))
            sources = folder / "bk.pl", folder / "bias.pl", examples
            seconds = peers.timed([peers.RELEARN, "learn", "-j1", *sources, "-o", model]).seconds
            program = relearn.load_model(model).export("prolog")
        atoms, truths = zip(*cases(concept, 1000, draw), strict=True)
        proved = Swi(swipl).proved(folder / "bk.pl", program, [*map(read_term, atoms)])
        return seconds, sum(a == b for a, b in zip(proved, truths, strict=True))

    def row(name: str, is_noisy: bool) -> tuple[object, ...]:
        seconds, right = zip(*(trial(name, is_noisy, seed) for seed in range(seeds)), strict=True)
        examples = "200, a tenth flipped" if is_noisy else "100"
        return name, examples, ", ".join(map(str, right)), max(seconds)

    runs = [*((name, False) for name in CONCEPTS), *((name, True) for name in NOISY)]
    rows = (row(*run) for run in runs if run[0] in names or not names)
    table("Task, Examples, Right of 1000, Slowest command s", rows)
