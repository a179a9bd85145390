"""Facts of two arguments as a graph with labelled edges."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relearn.engine.jit import Ids, Longs
from relearn.engine.program import Program
from relearn.engine.rowset import distinct
from relearn.logic.terms import Predicate

OPEN = "?"  # in place of the head or the tail of a question


class HeldOut(NamedTuple):
    """Triples that are not background, as symbols: (head, relation and tail; triples)."""

    asked: Ids  # to be tested, or predicted
    known: Ids  # true as well, so they do not count against a rank


class Edges(NamedTuple):
    """Node n has `starts[n]:starts[n + 1]`, sorted by step and then by end.

    Step 2r follows relation r, and step 2r + 1 goes against it.
    """

    starts: Longs
    steps: Ids
    ends: Ids

    @classmethod
    def of(cls, triples: Ids, nodes: int) -> "Edges":
        heads, relations, tails = distinct(triples)
        origins, ends = np.append(heads, tails), np.append(tails, heads)
        steps = np.append(2 * relations, 2 * relations + 1)
        order = np.lexsort((ends, steps, origins))
        return cls(np.searchsorted(origins[order], np.arange(nodes + 1)), steps[order], ends[order])

    @property
    def nodes(self) -> int:
        return len(self.starts) - 1

    def after(self, node: int, step: int) -> Ids:
        own = slice(self.starts[node], self.starts[node + 1])
        return self.ends[own][self.steps[own] == step]


class Graph:
    """Nodes are numbered in the order of their symbols, and relations as they are listed."""

    def __init__(self, program: Program, relations: Sequence[str], *others: Ids) -> None:
        """The nodes of `others`, which are triples of symbols, count even if no fact has them."""
        self.symbols, self.relations = program.symbols, [*relations]
        facts = [program.definitions.get(Predicate(name, 2)) for name in relations]
        pairs = [np.empty((2, 0), np.int32) if own is None else own.facts for own in facts]
        ends = np.hstack([np.empty((2, 0), np.int32), *pairs, *(each[::2] for each in others)])
        self.nodes: Ids = np.setdiff1d(ends, self.symbols.intern_all([OPEN]))
        numbers = np.repeat(np.arange(len(pairs), dtype=np.int32), [p.shape[1] for p in pairs])
        heads, tails = self._places(ends[:, : len(numbers)])
        self.triples: Ids = np.array([heads, numbers, tails])
        # No path may visit a node twice, so a loop leads nowhere.
        self.edges = Edges.of(self.triples[:, heads != tails], len(self.nodes))

    def _places(self, ids: Ids) -> Ids:
        places = np.searchsorted(self.nodes, ids)
        return np.where(np.append(self.nodes, -1)[places] == ids, places, -1).astype(np.int32)

    def numbered(self, triples: Ids) -> Ids:
        """From symbols. An open end is -1."""
        numbers = {self.symbols.intern(name): n for n, name in enumerate(self.relations)}
        relations = np.array([numbers[symbol] for symbol in triples[1].tolist()], np.int32)
        return np.array([self._places(triples[0]), relations, self._places(triples[2])])
