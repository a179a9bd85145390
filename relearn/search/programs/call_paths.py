"""Which examples each base clause proves, along the edges of a call graph that guards let pass."""

import numpy as np

from relearn.control import Watch
from relearn.engine.jit import Floats, Ids, Longs
from relearn.search.programs import cover_kernels
from relearn.search.programs.call_graphs import CallGraph
from relearn.search.programs.enumeration import Penalties, packed, unpacked
from relearn.search.programs.kernels import Found
from relearn.search.programs.pool import STEPS_PER_WORK, Pool

_STEPS_PER_CALL = 20_000_000


class Paths:
    """Each row of `choices` has a guard for each descent. The examples have the positives first."""

    def __init__(
        self,
        graph: CallGraph,
        bases: Found,
        guards: list[Found],
        choices: Longs,
        positives: int,
        watch: Watch,
    ) -> None:
        self.bases, self.positives, self.watch = bases, positives, watch
        self.examples = graph.examples.astype(np.int64)
        # The guards of both descents are numbered together. A single one stands twice in its pair.
        self.pairs = np.ascontiguousarray(choices[:, [0, -1]])
        self.pairs[:, 1] += len(guards[0].prices) * (len(guards) - 1)
        width = max(found.covers.shape[1] for found in guards)
        self.enabled = np.vstack(
            [np.pad(g.covers, ((0, 0), (0, width - g.covers.shape[1]))) for g in guards]
        )
        edges = np.hstack([_labelled(own, descent) for descent, own in enumerate(graph.edges)])
        self.edges = np.ascontiguousarray(edges[:, np.argsort(edges[0], kind="stable")])
        self.ending = packed(unpacked(bases.covers, graph.calls.shape[1]).T)  # each call's bases
        self._proved = np.empty_like(self.ending)

    def bounds(self, penalties: list[Penalties], exact: bool) -> Floats:
        """(choices, penalties): the least that bases and errors could cost."""
        rows = np.array([(*each, 0.0 if exact else each.error) for each in penalties])
        bounds = np.empty((len(self.pairs), len(rows)))
        counts = np.empty((3, len(self.bases.prices)))
        batch = 1 + _STEPS_PER_CALL // (self.edges.shape[1] * (4 + self.ending.shape[1]))
        for at in range(0, len(self.pairs), batch):
            self.watch.check()
            self.watch.work += cover_kernels.bound_steps(
                self.ending, self.bases.prices, self.edges, self.enabled,
                self.pairs[at : at + batch], self.examples, self.positives, rows,
                self._proved, counts, bounds[at : at + batch],
            ) // STEPS_PER_WORK  # fmt: skip
        return bounds

    def pool(self, choice: int, penalties: Penalties, most: int | None) -> Pool[Ids]:
        """The bases, each with the examples that it proves under this choice of guards."""
        bases, positives, (first, second) = self.bases, self.positives, self.pairs[choice]
        cover_kernels.spread(self.ending, self.edges, self.enabled, first, second, self._proved)
        covers = unpacked(self._proved[self.examples], len(bases.prices)).T
        pool = Pool[Ids](positives, len(self.examples) - positives, penalties, most, self.watch)
        pool.add(bases.literals, bases.prices, packed(*np.hsplit(covers, [positives])))
        return pool


def _labelled(edges: Ids, descent: int) -> Longs:
    """Rows for the caller, the callee, the descent, and the number among that descent's edges."""
    count = edges.shape[1]
    return np.vstack([edges, np.full(count, descent), np.arange(count)])
