"""The covering loop, for clauses and for rules on tables alike."""

from collections.abc import Callable, Iterator
from typing import TypeVar

Theory = TypeVar("Theory")


def cover(
    theory: Theory,
    with_next_rule: Callable[[Theory], Theory | None],
    bits: Callable[[Theory], float],
    slack: float,
) -> Iterator[tuple[Theory, Theory]]:
    """Add a rule for the positives that are still uncovered, for as long as that nearly pays.

    Nearly will do, since a rule may earn its place once its fellows have joined it: the description
    may be `slack` bits longer than the shortest so far. Yields each theory, and that shortest one.
    """
    shortest = theory
    while (longer := with_next_rule(theory)) and bits(longer) <= bits(shortest) + slack:
        theory, shortest = longer, min(shortest, longer, key=bits)
        yield theory, shortest
