"""A model of a graph: for each relation, rules whose weights add up to the score of a triple."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from relearn.data.graph import Edges
from relearn.engine.jit import Bytes, Ids, Longs
from relearn.errors import count
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate, Term, Var, compound
from relearn.models import path_kernels as kernels
from relearn.models.path_kernels import NONE, OF_END, OF_START
from relearn.models.size import Size

UNIT = 100  # weights are whole hundredths, so that equal scores are exactly equal
_RULES_SHOWN = 3


class Rules(NamedTuple):
    """Of one relation, the heaviest first. The kernels say what a body is."""

    bodies: Ids  # (rules, 3)
    weights: Longs

    def backwards(self) -> "Rules":
        """The same, from the tail to the head."""
        one, two, three = self.bodies.T
        turned = np.select(
            [one < NONE, two == NONE, three == NONE],
            [
                [OF_START + OF_END - one, two, three],
                [one ^ 1, two, three],
                [two ^ 1, one ^ 1, three],
            ],
            np.array([three ^ 1, two ^ 1, one ^ 1]),
        )
        return Rules(np.ascontiguousarray(turned.T, np.int32), self.weights)


NO_RULES = Rules(np.empty((0, 3), np.int32), np.empty(0, np.int64))


class Walker:
    """Room for the kernels to work in. Each thread needs its own."""

    def __init__(self, edges: Edges) -> None:
        self.edges = edges
        self.room = np.zeros((4, edges.nodes), np.int32)
        self.marks = np.zeros(edges.nodes, np.int32)

    def scores(self, rules: Rules, starts: Ids) -> Longs:
        """(starts, nodes). No rule holds between a node and itself."""
        out = np.zeros((len(starts) + 1, self.edges.nodes), np.int64)
        kernels.scores(self.edges, *rules, starts, self.room, out)
        out[np.arange(len(starts)), starts] = 0
        return out[:-1]

    def holds(self, bodies: Ids, start: int, ends: Ids) -> Bytes:
        """(bodies, ends), for distinct ends."""
        out = np.empty((len(bodies), len(ends)), np.uint8)
        kernels.holds(self.edges, bodies, start, ends, self.room, self.marks, out)
        return out


@dataclass(frozen=True)
class PathModel:
    """`rules` go by the positions of their heads among `relations`."""

    relations: tuple[str, ...]
    rules: Mapping[int, Rules]

    @property
    def target(self) -> Predicate:
        names = [self.relations[n] for n in self.rules]
        return Predicate(names[0], 2) if len(names) == 1 else Predicate("triple", 3)

    @property
    def size(self) -> Size:
        bodies = np.vstack([NO_RULES.bodies, *(rules.bodies for rules in self.rules.values())])
        return Size(len(bodies), len(bodies) + int((bodies >= 0).sum()))

    def summary(self) -> str:
        return f"{count(self.size.rules, 'weighted rule')} for {count(len(self.rules), 'relation')}"

    def clause(self, relation: int, body: Sequence[int]) -> Clause:
        """Its variables stand for different nodes."""
        head, tail, steps = Var(), Var(), [step for step in body if step >= 0]
        nodes: list[Term] = [head, *(Var() for _ in steps[1:]), tail]
        if body[0] < NONE:
            nodes = [head if body[0] == OF_START else tail, Var()]
        return Clause(compound(self.relations[relation], head, tail), self.goals(steps, nodes))

    def goals(self, steps: Sequence[int], nodes: Sequence[Term]) -> tuple[Term, ...]:
        pairs = (nodes[n : n + 2][:: -1 if step & 1 else 1] for n, step in enumerate(steps))
        return tuple(
            compound(self.relations[s >> 1], *p) for s, p in zip(steps, pairs, strict=True)
        )

    def text(self, most: int | None = None) -> str:
        lines = [
            "A triple scores the weights of the rules that prove it with all variables different."
        ]
        for relation, (bodies, weights) in self.rules.items():
            if len(bodies):
                lines.append("")
            for body, weight in zip(bodies[:most].tolist(), weights.tolist(), strict=False):
                clause = str(self.clause(relation, body)).replace("\n    ", " ")
                lines.append(f"{weight / UNIT:5.2f}  {clause}")
            if most and len(bodies) > most:
                lines.append(f"       and {len(bodies) - most:,} more")
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.text(_RULES_SHOWN if len(self.rules) > 1 else None)
