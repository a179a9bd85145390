"""Finds the rules for one relation of a graph, and weighs them so that true edges rank first.

The bodies are those of paths between the ends of a sample of its edges. Each true answer to a
question competes with the false ones in a softmax, and weights are held at 0 or above.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from relearn.control import Watch
from relearn.data.graph import Edges
from relearn.engine.jit import Floats, Ids, Mask
from relearn.models import path_kernels as kernels
from relearn.models.path_kernels import NONE, OF_END, OF_START
from relearn.models.paths import NO_RULES, UNIT, Rules, Walker

_EDGES, _DRAWS, _PATHS = 200, 400, 20_000  # sampled for a relation; for an edge; kept of an edge
_TRIED, _JUDGES = 4, 60  # candidates for each place; questions that they are judged on
_QUESTIONS, _ANSWERS, _RIVALS = 250, 128, 192  # in each direction; and true and false for each
_HANGING, _DOUBT, _SPARSITY, _STEPS = 24, 5, 0.1, 60


class Settings(NamedTuple):
    max_body: int
    max_rules: int
    l2: float
    closed_world: bool


class _Question(NamedTuple):
    holding: np.ndarray  # (rules, candidates)
    is_true: Mask
    stands_for: Floats  # how many false answers each candidate represents


class RuleSearch:
    def __init__(
        self, edges: Edges, relation: int, settings: Settings, seed: int, watch: Watch
    ) -> None:
        self.edges, self.step, self.settings, self.watch = edges, 2 * relation, settings, watch
        self.walker, self.random = Walker(edges), np.random.default_rng(seed)
        own = np.flatnonzero(edges.steps == self.step)
        self.pairs = np.array(
            [np.searchsorted(edges.starts, own, "right") - 1, edges.ends[own]], np.int32
        )

    def learn(self) -> Rules:
        if not self.pairs.size:
            return NO_RULES
        first = self._candidates()
        questions = [*self._questions(first, 0), *self._questions(first.backwards(), 1)]
        weights = np.rint(UNIT * self._fitted(questions, len(first.bodies))).astype(np.int64)
        order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
        return Rules(first.bodies[order], weights[order])

    def _some(self, items: Ids, most: int) -> Ids:
        return items if len(items) <= most else self.random.choice(items, most, replace=False)

    def _candidates(self) -> Rules:
        """With their precisions as weights."""
        sample, most = self._some(self.pairs.T, _EDGES), self.settings.max_rules
        bodies = self._seen_between(sample)
        lengths = (bodies != NONE).sum(axis=1)
        short, long = (bodies[lengths == n][: _TRIED * most] for n in (2, 3))
        bodies = np.unique(
            np.vstack([bodies[lengths == 1], short, long, self._analogies(sample)]), axis=0
        )
        lengths, tallies = (bodies != NONE).sum(axis=1), np.zeros((len(bodies), 2), np.int64)
        for start in self._some(np.unique(self.pairs[0]), _JUDGES)[:, None]:
            self.watch.check()
            kernels.tally(
                self.edges, bodies, self.step, start, self.walker.room, self.walker.marks, tallies
            )
        precision = tallies[:, 1] / (tallies[:, 0] + _DOUBT)
        order = np.argsort(-precision * tallies[:, 1], kind="stable")
        order = order[(tallies[order, 1] > 1) & (lengths[order] <= self.settings.max_body)]
        # Long rules are so many that by chance they would take every place.
        is_long = lengths[order] == 3
        kept = order[~is_long | (np.cumsum(is_long) <= max(most // 3, most - (~is_long).sum()))]
        kept = np.concatenate([kept[lengths[kept] == 3], kept[lengths[kept] < 3]])[:most]
        hanging = self._hanging(sample)
        weights = np.append(np.rint(UNIT * precision[kept]), np.ones(len(hanging)))
        return Rules(np.vstack([bodies[kept], hanging]), weights.astype(np.int64))

    def _seen_between(self, pairs: Ids) -> Ids:
        """Bodies, by how many of the pairs they were seen to join."""
        found, out, base = [], np.empty((_PATHS, 3), np.int32), int(self.edges.steps.max()) + 2
        for head, tail in pairs.tolist():
            self.watch.check()
            draws = self.random.integers(1 << 62, size=_DRAWS * (self.settings.max_body > 2))
            size = kernels.paths_between(self.edges, head, tail, draws, self.walker.marks, out)
            found.append(np.unique(np.ravel_multi_index(tuple(out[:size].T + 1), (base,) * 3)))
        codes, counts = np.unique(np.concatenate(found), return_counts=True)
        bodies = (
            np.array(np.unravel_index(codes[np.argsort(-counts, kind="stable")], (base,) * 3)).T - 1
        )
        return bodies[(bodies != [self.step, NONE, NONE]).any(axis=1)].astype(np.int32)

    def _steps_at(self, nodes: Ids) -> Ids:
        """Those that at least two of the nodes have, the commonest first."""
        edges = self.edges
        steps = [
            np.unique(edges.steps[edges.starts[n] : edges.starts[n + 1]]) for n in nodes.tolist()
        ]
        counts = np.bincount(np.concatenate(steps))
        return np.argsort(-counts, kind="stable")[: (counts > 1).sum()].astype(np.int32)

    def _analogies(self, pairs: Ids) -> Ids:
        """What is like the head has this tail, or the reverse. A sample may well miss these."""
        own, at_head, at_tail = self.step, *(self._steps_at(ends).tolist() for ends in pairs.T)
        found = [(step, step ^ 1, own) for step in at_head] + [(own, s, s ^ 1) for s in at_tail]
        found += [(own, step ^ 1, step) for step in at_head]
        return np.array(found, np.int32).reshape(-1, 3)

    def _hanging(self, pairs: Ids) -> Ids:
        """What kinds of nodes the relation has at its ends."""
        sides = zip((OF_START, OF_END), pairs.T, strict=True)
        found = [
            (side, step, NONE) for side, ends in sides for step in self._steps_at(ends)[:_HANGING]
        ]
        return np.array(found, np.int32).reshape(-1, 3)

    def _questions(self, rules: Rules, side: int) -> Iterator[_Question]:
        """In a large graph the false answers are the best scored, and a sample of the rest."""
        for start in self._some(np.unique(self.pairs[side]), _QUESTIONS).tolist():
            self.watch.check()
            answers = self.edges.after(start, self.step + side)
            is_false = np.ones(self.edges.nodes, np.bool_)
            is_false[answers] = is_false[start] = False
            rivals = np.flatnonzero(is_false).astype(np.int32)
            stands_for = np.ones(len(rivals))
            if len(rivals) > _RIVALS and not self.settings.closed_world:
                scores = self.walker.scores(rules, np.array([start], np.int32))[0, rivals]
                order = np.argpartition(self.random.random(len(rivals)) - scores, _RIVALS // 2)
                half = _RIVALS // 2
                stands_for = np.repeat([1.0, (len(rivals) - half) / half], half)
                rivals = np.append(
                    rivals[order[:half]], self._some(np.sort(rivals[order[half:]]), half)
                )
            answers = self._some(answers, _ANSWERS)
            holding = self.walker.holds(rules.bodies, start, np.append(answers, rivals))
            is_true = np.arange(holding.shape[1]) < len(answers)
            yield _Question(holding, is_true, np.append(np.zeros(len(answers)), stands_for))

    def _fitted(self, questions: list[_Question], size: int) -> Floats:
        from scipy.optimize import minimize
        from scipy.sparse import csr_array, vstack

        if not size:
            return np.zeros(0)
        design = vstack([csr_array(q.holding.T) for q in questions], "csr").astype(float)
        is_true = np.concatenate([question.is_true for question in questions])
        stands_for = np.concatenate([question.stands_for for question in questions])
        sizes = [len(q.is_true) for q in questions]
        owners, starts = np.repeat(np.arange(len(sizes)), sizes), np.cumsum([0, *sizes[:-1]])
        asked, l2 = owners[is_true], self.settings.l2

        def objective(weights: Floats) -> tuple[float, Floats]:
            self.watch.check()
            scores = design @ weights
            scores -= np.maximum.reduceat(scores, starts)[owners]
            odds = np.exp(np.maximum(scores, -600))
            totals = np.add.reduceat(odds * stands_for, starts)[asked] + odds[is_true]
            slopes = odds * stands_for * np.bincount(asked, 1 / totals, len(sizes))[owners]
            slopes[is_true] = odds[is_true] / totals - 1
            penalty = (l2 / 2 * weights + _SPARSITY) @ weights
            loss = (np.log(totals) - scores[is_true]).sum() + penalty
            return float(loss), slopes @ design + l2 * weights + _SPARSITY

        bounds, options = [(0, None)] * size, {"maxiter": _STEPS}
        return minimize(
            objective, np.zeros(size), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        ).x
