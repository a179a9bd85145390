"""The size of a model."""

from typing import NamedTuple


class Size(NamedTuple):
    rules: int  # clauses, rules or leaves
    literals: int  # conditions, and one for each rule
