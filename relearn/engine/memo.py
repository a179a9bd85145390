"""What predicting a few examples has worked out from a background, kept for the next few."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

Value = TypeVar("Value")
FEW_EXAMPLES = 1000  # more than these repay their own indexes
_MOST_ENTRIES, _MOST_EXAMPLES = 8, 20_000  # since what is kept grows with the examples asked about


class _Entry(NamedTuple):
    sources: Sequence[object]
    value: Any
    examples: int


class Memo:
    """It lives as long as the background that holds it, and a copy or a pickle is empty."""

    def __init__(self) -> None:
        self._entries: dict[tuple[int, ...], _Entry] = {}

    @contextmanager
    def lending(
        self, sources: Sequence[object], examples: int, make: Callable[[], Value]
    ) -> Iterator[Value]:
        """What was made from these very objects, if no other thread has it. An error loses it."""
        if examples > FEW_EXAMPLES:
            yield make()
            return
        # An entry holds its sources, so no other object can come to have their ids.
        key = tuple(map(id, sources))
        entry = self._entries.pop(key, None) or _Entry(sources, make(), 0)
        yield entry.value
        if entry.examples < _MOST_EXAMPLES:
            self._entries[key] = entry._replace(examples=entry.examples + examples)
        for old in [*self._entries][:-_MOST_ENTRIES]:
            self._entries.pop(old, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()
