"""The fast path of the reader: runs of plain ground facts go straight into arrays.

The grammar defines the syntax. The scanner takes only `name(...)` over names, numbers, quoted
text without escapes, lists and compounds, and leaves every other sentence to the parser.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relearn.engine import symbol_kernels as kernels
from relearn.engine.jit import Ids, Longs
from relearn.engine.symbols import Symbols
from relearn.logic.source import Source
from relearn.logic.terms import Predicate

_BYTES_PER_SYMBOL = 24  # a first guess at how many symbols a text holds
_BATCH = 1 << 16  # facts per kernel call


class Facts(NamedTuple):
    """Facts of one predicate, in the order of the text."""

    predicate: Predicate
    columns: Ids  # (arity, facts)
    offsets: Longs  # where each starts in its source


class Scanner:
    def __init__(self, source: Source, symbols: Symbols) -> None:
        self.symbols = symbols
        self.text = np.frombuffer(source.data + b"\0\0", np.uint8)
        self.cells = np.empty(min(len(self.text), 8 * _BATCH), np.int32)
        self.facts = np.empty((2, min(len(self.text), _BATCH)), np.int64)
        self.frames = np.empty(kernels.MAX_NESTING + 1, np.int64)
        self.room = len(self.text) // _BYTES_PER_SYMBOL
        symbols.reserve(self.room, len(self.text))

    def scan(self, offset: int, strings: bool) -> tuple[list[Facts], int]:
        """The facts that start at `offset`, and the offset of whatever follows them."""
        found: list[Facts] = []
        status, offset = kernels.FULL, min(offset, len(self.text) - 2)
        while status == kernels.FULL:
            status, count, offset = kernels.scan_facts(
                *self.symbols.table, self.text, offset, strings, self.cells, self.facts, self.frames
            )
            if count:
                found += self._by_predicate(count)
            elif status == kernels.FULL:
                # One fact may need any amount of room, as a long list does.
                self.room = max(2 * self.room, len(self.symbols))
                self.symbols.reserve(self.room, max(4 * self.room, len(self.text)))
                self.cells = np.empty(min(2 * len(self.cells), len(self.text) + 2), np.int32)
        return found, offset

    def _by_predicate(self, count: int) -> Iterator[Facts]:
        offsets, ends = self.facts[:, :count]
        starts = np.concatenate([[0], ends[:-1]])
        keys = (ends - starts - 1) << 32 | self.cells[starts]
        order = np.argsort(keys, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        for group in sorted(groups, key=lambda members: int(members[0])):
            arity, functor = divmod(int(keys[group[0]]), 1 << 32)
            columns = self.cells[starts[group] + np.arange(1, arity + 1)[:, None]]
            yield Facts(Predicate(str(self.symbols.term(functor)), arity), columns, offsets[group])
