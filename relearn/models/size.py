"""The size of a model."""

from collections.abc import Sequence
from typing import NamedTuple


class Size(NamedTuple):
    rules: int  # clauses, rules or leaves
    literals: int  # conditions, and one for each rule


def total(sizes: Sequence[Size]) -> Size:
    return Size(sum(size.rules for size in sizes), sum(size.literals for size in sizes))
