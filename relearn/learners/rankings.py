"""Runs a model of a graph: ranks the answers to questions, and says why a triple scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, NoReturn

import numpy as np

from relearn.data.graph import OPEN, Edges, Graph, HeldOut
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Floats, Ids, Longs, Mask
from relearn.errors import DataError, RelearnError, count, some_of
from relearn.logic.reader import read_term
from relearn.logic.terms import Term, arguments, is_ground, predicate_of
from relearn.logic.writer import write
from relearn.metrics.ranks import RankScores, mean_ranks
from relearn.models.explanations import Explanation, Reason
from relearn.models.path_kernels import NONE, OF_END
from relearn.models.paths import NO_RULES, UNIT, PathModel, Walker

_CELLS_AT_ONCE, _OWN_SAMPLE, _RUNNERS_UP, _REASONS = 1 << 21, 2000, 4, 12
_HEADER = "head", "relation", "tail", "prediction", "p_true", "score", "next"
_NO_TRIPLES = np.empty((3, 0), np.int32)


def of_graph(task: Task | TableTask) -> Task:
    if not isinstance(task, Task):
        raise DataError("paths is for a graph, and these sources hold a table")
    return task


@dataclass
class Ranking:
    scores: RankScores
    warnings: list[str] = field(default_factory=list)

    @property
    def outcomes(self) -> NoReturn:
        hint = "Hold triples out in a file test.txt, and use `relearn test`."
        raise RelearnError("a graph has no false examples to count errors on", hint=hint)

    def mistakes(self) -> list[str]:
        return []

    def as_dict(self) -> dict[str, Any]:
        return self.scores.as_dict()

    def __str__(self) -> str:
        return str(self.scores)


class Answers(NamedTuple):
    """For an open end, the best answer that the graph lacks. Otherwise, whether the tail is it."""

    rows: list[list[Any]]
    warnings: list[str]

    @property
    def predicted(self) -> np.ndarray:
        return np.array(self._column("prediction"), object)

    @property
    def probabilities(self) -> Floats:
        return np.array([[1 - p, p] for p in self._column("p_true")])

    def table(self) -> list[list[Any]]:
        return [[*_HEADER], *self.rows]

    def _column(self, name: str) -> list[Any]:
        place = _HEADER.index(name)
        return [row[place] for row in self.rows]


class _Scored(NamedTuple):
    """The triples that share a relation and one end, and what each node scores as the other."""

    triples: Longs
    scores: Longs
    is_rival: Mask


class Ranker:
    def __init__(self, model: PathModel, task: Task) -> None:
        self.model, self.task = model, task.fork()
        held_out, program = task.held_out or HeldOut(_NO_TRIPLES, _NO_TRIPLES), self.task.program
        named = (str(program.symbols.term(n)) for n in np.unique(np.hstack(held_out)[1]).tolist())
        self.graph = graph = Graph(program, [*dict.fromkeys([*model.relations, *named])], *held_out)
        if not graph.triples.size:
            raise DataError(
                "the model needs the graph's own triples", hint="Name them among the sources."
            )
        self.asked, self.known = map(graph.numbered, held_out)
        self.walker = Walker(graph.edges)

    def _scored(self, triples: Ids, side: int, true: Edges) -> Iterator[_Scored]:
        """From the heads; or with side 1, from the tails."""
        size = max(1, _CELLS_AT_ONCE // len(self.graph.nodes))
        for relation in np.unique(triples[1]).tolist():
            rules = self.model.rules.get(relation, NO_RULES)
            own = np.flatnonzero((triples[1] == relation) & (triples[2 * side] >= 0))
            starts, places = np.unique(triples[2 * side, own], return_inverse=True)
            for first in range(0, len(starts), size):
                scores = self.walker.scores(
                    rules.backwards() if side else rules, starts[first : first + size]
                )
                for n, row in enumerate(scores, first):
                    is_rival = np.ones(len(row), np.bool_)
                    is_rival[true.after(starts[n], 2 * relation + side)] = False
                    yield _Scored(own[places == n], row, is_rival)

    def _ranking(self, triples: Ids) -> Ranking:
        """An answer that any of the files gives as true is no rival."""
        true = np.hstack(
            [self.graph.triples, self.known, self.asked[:, self.asked.min(axis=0) >= 0]]
        )
        ranks, edges = np.empty((2, triples.shape[1])), Edges.of(true, len(self.graph.nodes))
        for side in (0, 1):
            for chosen, scores, is_rival in self._scored(triples, side, edges):
                ranks[side, chosen] = mean_ranks(
                    scores[triples[2 - 2 * side, chosen]], scores[is_rival]
                )
        return Ranking(RankScores(ranks))

    def on_own_facts(self) -> Ranking | None:
        """On a sample. No rule can see the edge that it is asked about."""
        triples = self.graph.triples
        own = triples[:, np.isin(triples[1], [*self.model.rules])]
        return self._ranking(own[:, :: 1 + own.shape[1] // _OWN_SAMPLE]) if own.size else None

    def evaluation(self) -> Ranking:
        """A model of one relation is tested on that one."""
        whole, warnings = self.asked[:, (self.asked >= 0).all(axis=0)], []
        is_learned = np.isin(whole[1], [*self.model.rules])
        tested = whole[:, is_learned] if len(self.model.rules) == 1 else whole
        if not tested.size:
            raise DataError("there are no triples to test", hint="Put them in a file test.txt.")
        if tested is whole and not is_learned.all():
            unknown = count(int((~is_learned).sum()), "triple")
            warnings.append(f"There are no rules for the relation of {unknown}.")
        return Ranking(
            self._ranking(tested).scores,
            warnings,
        )

    def answers(self) -> Answers:
        if not self.asked.size:
            hint = f"Give a file of triples, with {OPEN} for a head or a tail that is to be found."
            raise DataError("there are no questions", hint=hint)
        rows: list[list[Any]] = [[] for _ in self.asked[0]]
        for side in (0, 1):
            numbers = np.flatnonzero((self.asked[0] < 0) == side)
            for chosen, scores, is_rival in self._scored(
                self.asked[:, numbers], side, self.graph.edges
            ):
                for n in numbers[chosen].tolist():
                    head, relation, tail = self.asked[:, n].tolist()
                    names = [self._name(head), self.graph.relations[relation], self._name(tail)]
                    rows[n] = names + self._answer(head if side else tail, scores, is_rival)
        graph, heads_and_tails = self.graph, np.unique(self.asked[::2])
        new = [
            graph.relations[n] for n in np.setdiff1d(self.asked[1], [*self.model.rules]).tolist()
        ]
        new += map(
            self._name,
            np.setdiff1d(heads_and_tails[heads_and_tails >= 0], graph.triples[::2]).tolist(),
        )
        return Answers(rows, [f"Nothing is known of {some_of(new)}."] * bool(new))

    def _answer(self, end: int, scores: Longs, is_rival: Mask) -> list[Any]:
        """The probability is that of being the one true answer among those that the graph lacks."""
        rivals = np.flatnonzero(is_rival & (np.arange(len(scores)) != end))
        rivals = rivals[np.argsort(-scores[rivals], kind="stable")]
        if is_open := end < 0:
            if not scores[rivals].any():
                return ["", 0.0, 0.0, ""]
            end, rivals = rivals[0], rivals[1:]
        chance = 1 / (1 + np.exp(np.minimum((scores[rivals] - scores[end]) / UNIT, 600)).sum())
        verdict = (
            self._name(end) if is_open else str(scores[end] > scores[rivals].max(initial=0)).lower()
        )
        others = "; ".join(map(self._name, rivals[:_RUNNERS_UP].tolist()))
        return [verdict, round(float(chance), 6), float(scores[end] / UNIT), others]

    def _name(self, node: int) -> str:
        return OPEN if node < 0 else str(self.graph.symbols.term(int(self.graph.nodes[node])))

    def _triple(self, text: str) -> Ids:
        parts: list[Term] = [*(text.split("\t") if "\t" in text else text.split())]
        if len(parts) != 3 or text.endswith(")"):
            atom = read_term(text, "example", self.task.reader)
            ends = arguments(atom) if is_ground(atom) else ()
            parts = [ends[0], predicate_of(atom).name, ends[1]] if len(ends) == 2 else []
        if parts and parts[1] in self.graph.relations:
            triple = self.graph.numbered(self.graph.symbols.intern_all(parts)[:, None])
            if triple.min() >= 0:
                return triple
        hint = "Write it as relation(head,tail), or as `head relation tail`."
        raise RelearnError(f"{text} is not a triple over this graph", hint=hint)

    def explanation(self, example: object) -> Explanation:
        head, relation, tail = (triple := self._triple(str(example)))[:, 0].tolist()
        [(_, scores, is_rival)] = self._scored(triple, 0, self.graph.edges)
        verdict, chance, score, _ = self._answer(tail, scores, is_rival)
        bodies, weights = self.model.rules.get(relation, NO_RULES)
        holding = np.flatnonzero(self.walker.holds(bodies, head, triple[2])[:, 0] * (head != tail))
        reasons = [
            Reason(self._proof(bodies[n].tolist(), head, tail), amount=weights[n] / UNIT)
            for n in holding[:_REASONS]
        ]
        if len(rest := holding[_REASONS:]):
            reasons.append(
                Reason(count(len(rest), "other rule"), amount=weights[rest].sum() / UNIT)
            )
        heading = f"It scores {score:.2f}, from these proofs:" if reasons else "No rule proves it."
        return Explanation(
            self._proof([2 * relation], head, tail, False), verdict, chance, heading, reasons
        )

    def _proof(self, body: Sequence[int], head: int, tail: int, is_searched: bool = True) -> str:
        steps, hangs = [step for step in body if step >= 0], body[0] < NONE
        start, other = (tail, head) if body[0] == OF_END else (head, tail)

        def onward(path: list[int]) -> Iterator[list[int]]:
            for node in self.graph.edges.after(path[-1], steps[len(path) - 1]).tolist():
                is_last = len(path) == len(steps)
                if node not in path and (node == other) == (is_last and not hangs):
                    yield from [[*path, node]] if is_last else onward([*path, node])

        path = next(onward([start])) if is_searched else [head, tail]
        nodes = [self.graph.symbols.term(n) for n in self.graph.nodes[path].tolist()]
        return ", ".join(write(goal, priority=999) for goal in self.model.goals(steps, nodes))
