"""Chooses which columns to try in a literal's arguments, when there are too many ways."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import Generic, NamedTuple, TypeVar

Filling = tuple[int | None, ...]
Choices = list[list[int | None]]
Made = TypeVar("Made")

_ALWAYS = 12  # a family this small is never cut
_MAX_PLAIN = 400


class Slot(NamedTuple):
    """The columns that could fill an argument, in rising order. None leaves it unbound."""

    plain: list[int | None]
    latent: list[int | None]


class Family(NamedTuple, Generic[Made]):
    slots: Sequence[Slot]
    make: Callable[[Filling], Iterable[Made]]


def fill(
    families: Sequence[Family[Made]], start: int, allowance: int, most_latent: int = 2
) -> Iterator[Made]:
    """Make each filling that has a column numbered `start` or more, family by family.

    Fillings without latent columns are always made. Those with one, and then those with more,
    are made for the smallest families first, while their number stays within the allowance.
    """
    tiers = [0] * len(families)
    sizes = [_sizes(family.slots, start) for family in families]
    allowance -= sum(min(size[0], _MAX_PLAIN) for size in sizes)
    for tier in range(1, most_latent + 1):
        for n in sorted(range(len(families)), key=lambda n: sizes[n][tier]):
            if tiers[n] == tier - 1 and sizes[n][tier] <= max(allowance, _ALWAYS):
                tiers[n], allowance = tier, allowance - sizes[n][tier]
    for (slots, make), tier in zip(families, tiers, strict=True):
        for choices in _choices(slots, tier):
            for part in _with_a_new_column(choices, start) if start else [choices]:
                for filling in product(*part):
                    yield from make(filling)


def _with_a_new_column(choices: Choices, start: int) -> Iterator[Choices]:
    """Split by the first argument that has a new column."""
    old: Choices = []
    for n, columns in enumerate(choices):
        new: list[int | None] = [c for c in columns if c is not None and c >= start]
        if new:
            yield [*old, new, *choices[n + 1 :]]
        old.append([column for column in columns if column is None or column < start])


def _sizes(slots: Sequence[Slot], start: int) -> list[int]:
    """How many new fillings have no latent column, one, and more."""
    if prod(len(plain) + len(latent) for plain, latent in slots) <= _ALWAYS:
        return [0, 0, 0]
    sizes = [0, 0, 0]
    for sign, below in ((1, float("inf")), (-1, start)):
        none, one, more = 1, 0, 0
        for slot in slots:
            plain, latent = (bisect_left(part, below, key=lambda c: c or 0) for part in slot)
            more = more * (plain + latent) + one * latent
            none, one = none * plain, one * plain + none * latent
        sizes = [size + sign * count for size, count in zip(sizes, (none, one, more), strict=True)]
    return sizes


def _choices(slots: Sequence[Slot], tier: int) -> Iterator[Choices]:
    plain = [slot.plain for slot in slots]
    while prod(map(len, plain)) > _MAX_PLAIN:  # give up the oldest column of the widest argument
        widest = max(reversed(range(len(plain))), key=lambda n: len(plain[n]))
        plain[widest] = [*plain[widest][:1], *plain[widest][2:]]
    if tier == 2:
        yield [own + slot.latent for own, slot in zip(plain, slots, strict=True)]
        return
    yield plain
    for n, slot in enumerate(slots if tier else ()):
        yield [*plain[:n], slot.latent, *plain[n + 1 :]]
