"""Trees as arrays, and one tree as a model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf
from typing import NamedTuple

import numpy as np

from relearn.data.bins import readable
from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, blocks, columns_at, is_sparse
from relearn.engine.jit import Bytes, Floats, Ids, Mask
from relearn.errors import count
from relearn.models import kernels
from relearn.models.conditions import Condition, merged, with_gap_note
from relearn.models.predictor import Predictor, Rule, smoothed
from relearn.models.size import Size

_BLOCK_CELLS, _CACHED_NODES = 16_384, 50_000


class Shape(NamedTuple):
    """Node 0 is the root. A test leads to `child` or, if it is high, to the node after that.

    A number is high if it is above the threshold. Level n of a category is high if
    `sets[set_at + 1 + n]`; its gaps are always low.
    """

    column: Ids  # -1 at a leaf
    child: Ids  # 0 at a leaf
    threshold: Floats  # infinity except at a test of a number
    gaps_high: Mask
    set_at: Ids  # 0 except at a test of a category
    set_size: Ids
    sets: Bytes

    def depths(self) -> Ids:
        depths = np.empty(len(self.child), np.int32)
        kernels.depth_of(self.child, depths)
        return depths

    def members(self, node: int) -> list[int]:
        """The levels that are high."""
        start = self.set_at[node]
        flags = self.sets[start + 1 : start + 1 + self.set_size[node]]
        return flags.nonzero()[0].tolist()

    def conditions(self, node: int) -> tuple[Condition, Condition]:
        """Of the low branch and of the high."""
        column, gaps = self.column.item(node), self.gaps_high.item(node)
        if self.set_at.item(node):
            high = frozenset(self.members(node))
            low = frozenset(range(self.set_size.item(node))) - high
            return (
                Condition(column, levels=low, gaps=not gaps),
                Condition(column, levels=high, gaps=gaps),
            )
        cut = self.threshold.item(node)
        return Condition(column, -inf, cut, None, not gaps), Condition(column, cut, inf, None, gaps)


class Tree(NamedTuple):
    """Leaf n adds `amounts[starts[n]:starts[n + 1]]`, at least one, to those `outputs`."""

    shape: Shape
    weight: Floats  # of the training rows at each node
    starts: Ids
    outputs: Ids
    amounts: Floats

    @classmethod
    def of_shares(cls, shape: Shape, sums: Floats) -> "Tree":
        """From the weight of each class at each node."""
        weight, leaves = sums @ np.ones(sums.shape[1]), np.flatnonzero(shape.child == 0)
        at, outputs = np.nonzero(sums[leaves])
        nodes = leaves[at]
        starts = np.cumsum(np.bincount(nodes + 1, minlength=len(weight) + 1), dtype=np.int32)
        return cls(
            shape, weight, starts, outputs.astype(np.int32), sums[nodes, outputs] / weight[nodes]
        )

    @classmethod
    def of_amounts(
        cls, shape: Shape, weight: Floats, amounts: Floats, outputs: Ids | int = 0
    ) -> "Tree":
        """From one amount for each node."""
        is_leaf = shape.child == 0
        starts = np.zeros(len(weight) + 1, np.int32)
        np.cumsum(is_leaf, out=starts[1:])
        chosen = np.full(len(weight), outputs, np.int32)
        return cls(shape, weight, starts, chosen[is_leaf], amounts[is_leaf])

    @property
    def leaves(self) -> int:
        return len(self.weight) // 2 + 1

    @property
    def size(self) -> Size:
        return Size(self.leaves, self.leaves + int(self.shape.depths() @ (self.shape.child == 0)))

    def winners(self) -> tuple[Ids, Floats]:
        """For each node, if it is a leaf: the first output of the greatest amount, and that."""
        nodes = np.repeat(np.arange(len(self.weight)), np.diff(self.starts))
        order = np.lexsort((-self.amounts, nodes))
        first = order[np.minimum(self.starts[:-1], len(order) - 1)]
        return self.outputs[first], self.amounts[first]

    def paths(self) -> Iterator[tuple[int, tuple[Condition, ...]]]:
        """Each leaf, with the conditions that lead to it."""
        pending: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
        while pending:
            node, path = pending.pop()
            if not self.shape.child[node]:
                yield node, path
            else:
                pending += [(child, merged([*path, c])) for child, c in self._sides(node)[::-1]]

    def _sides(self, node: int) -> list[tuple[int, Condition]]:
        return [*enumerate(self.shape.conditions(node), self.shape.child.item(node))]

    def _branches(self, node: int, known: Condition | None) -> list[tuple[int, Condition]]:
        """A chain of tests on one category is shown as one test with a branch for each part."""
        if not self.shape.set_at.item(node):
            return self._sides(node)
        pending = [(n, c.both(known) if known else c) for n, c in self._sides(node)]
        column, found = self.shape.column, []
        while pending:
            child, condition = pending.pop(0)
            if column[child] == column[node]:
                pending += [(n, condition.both(c)) for n, c in self._sides(child)]
            else:
                found.append((child, condition))
        return sorted(found, key=lambda branch: min(branch[1].levels or [inf]))

    def outline(
        self, columns: Sequence[Column], depth: float = inf
    ) -> Iterator[tuple[int, int, Condition | None]]:
        """Each node as it is shown, with its level and its condition. The root's level is -1."""
        pending: list[tuple[int, int, Condition | None, dict[int, Condition]]] = [(0, -1, None, {})]
        while pending:
            node, level, condition, known = pending.pop()
            yield node, level, condition
            if self.shape.child[node] and level + 1 < depth:
                column = int(self.shape.column[node])
                branches = self._branches(node, known.get(column))
                is_query = columns[column].kind in ("truth", "count")  # whose holding comes first
                branches = branches if is_query else branches[::-1]
                pending += [(child, level + 1, c, known | {column: c}) for child, c in branches]

    def lines(
        self, columns: Sequence[Column], leaf: Callable[[int], str], depth: float = inf
    ) -> list[str]:
        """Down to `depth`."""
        lines = []
        for node, level, condition in self.outline(columns, depth):
            text = "|   " * level + condition.text(columns) if condition else ""
            end = leaf(node) if not self.shape.child[node] else "..." * (level + 1 >= depth)
            lines.append(": ".join(filter(None, [text, end])))
        return list(filter(None, lines))

    def path(self, row: Floats) -> list[tuple[int, Condition]]:
        """The nodes that a row goes on to from the root, each with its condition."""
        node, path = 0, []
        while self.shape.child[node]:
            cell, (low, high) = row[[self.shape.column[node]]], self._sides(node)
            path.append(high if high[1].holds(cell)[0] else low)
            node = path[-1][0]
        return path

    def means(self, output: int) -> Floats:
        """At each node, what the tree adds to an output for its training rows on average."""
        child, depths = self.shape.child, self.shape.depths()
        nodes = np.repeat(np.arange(len(child)), np.diff(self.starts))
        own = self.amounts * (self.outputs == output)
        means = np.bincount(nodes, own, len(child)).astype(float)
        for depth in reversed(range(depths.max())):
            low = child[tests := np.flatnonzero((depths == depth) & (child > 0))]
            weights = np.maximum(self.weight[[low, low + 1]], 1e-300)
            means[tests] = (weights * means[[low, low + 1]]).sum(axis=0) / weights.sum(axis=0)
        return means


def along_paths(trees: Sequence[Tree], row: Floats, output: int) -> tuple[float, dict[int, float]]:
    """The mean of a sum of trees, and how the tests of each column on a row's paths change it."""
    base, amounts = 0.0, defaultdict[int, float](float)
    for tree in trees:
        means, before = tree.means(output).tolist(), 0
        base += means[0]
        for node, condition in tree.path(row):
            amounts[condition.column] += means[node] - means[before]
            before = node
    return base, amounts


class Grove:
    """Sums the leaves that rows reach in several trees."""

    def __init__(self, trees: Sequence[Tree], width: int) -> None:
        self.width = width
        sizes = [(len(tree.weight), len(tree.shape.sets), len(tree.amounts)) for tree in trees]
        starts = np.cumsum([(0, 0, 0), *sizes], axis=0)
        levels = np.full(1 + max(int(tree.shape.column.max()) for tree in trees), -1, np.int32)
        for tree in trees:
            kernels.note_columns(tree.shape.column, tree.shape.set_size, levels)
        slots, columns = np.cumsum(levels >= 0) - 1, np.flatnonzero(levels >= 0).astype(np.int32)
        links = np.empty((starts[-1, 0], 3), np.uint32)
        entries = np.empty(starts[-1, 0] + 1, np.uint32)
        for (shape, _, own, _, _), before in zip(trees, starts, strict=False):
            kernels.link(
                shape.column,
                shape.child,
                shape.gaps_high,
                shape.set_at,
                own,
                slots,
                before,
                links,
                entries,
            )
        sets = np.concatenate([tree.shape.sets for tree in trees])
        self.packed = kernels.Packed(
            columns,
            levels[columns],
            starts[:-1, 0].astype(np.uint32),
            np.array([tree.shape.depths().max() for tree in trees], np.int32),
            links,
            np.concatenate([tree.shape.threshold for tree in trees]),
            sets if levels.max(initial=0) else sets[:1],  # then the kernel looks for no categories
            entries,
            np.concatenate([tree.outputs for tree in trees]).view(np.uint32),
            np.concatenate([tree.amounts for tree in trees]),
        )

    @property
    def used(self) -> set[int]:
        return set(self.packed.columns.tolist())

    def sums(self, values: Matrix, counted: Mask | None = None) -> Floats:
        """`counted`, (trees, rows), says which trees to add for which rows."""
        packed, scores = self.packed, np.zeros((values.shape[0], self.width))
        if is_sparse(values):
            values = columns_at(values, packed.columns)
            packed = packed._replace(columns=np.arange(len(packed.columns), dtype=np.int32))
        slots = 2 * max(1, len(packed.columns))
        rows = max(32, _BLOCK_CELLS // slots)
        if len(packed.links) > _CACHED_NODES:  # then a tree is worth as many rows as it has nodes
            rows = max(rows, min(len(packed.links) // len(packed.roots), 64 * rows))
        rows = max(1, min(values.shape[0], rows, 32_768))
        block, (nodes, active) = np.zeros((rows, slots)), np.empty((2, rows), np.uint32)
        for part, some in blocks(values, (1 << 24) // len(packed.roots) + 65_536):
            chosen = np.empty((0, 0), np.bool_) if counted is None else counted[:, part].copy()
            kernels.add_trees(packed, readable(some), chosen, block, nodes, active, scores[part])
        return scores


def leaves_reached(shape: Shape, values: Matrix) -> np.ndarray:
    numbers = np.arange(len(shape.child), dtype=float)
    return Grove([Tree.of_amounts(shape, numbers, numbers)], 1).sums(values)[:, 0].astype(np.intp)


@dataclass(frozen=True)
class DecisionTree(Predictor):
    """Leaves hold the share of each class; or, if `classes` is 0, a number."""

    tree: Tree
    classes: int
    importance: dict[int, float]  # the gain of each column's tests
    labels: Ids | None = None  # of the nodes, where those are not their commonest classes
    names_classes = True

    def outcomes(self) -> Floats:
        """The class or the number of each node that is a leaf."""
        outputs, amounts = self.tree.winners()
        return (
            (outputs if self.labels is None else self.labels).astype(float)
            if self.classes
            else amounts
        )

    def shares(self, exact: bool = True) -> Floats:
        """(nodes, classes), of which only the leaves count."""
        tree, found = self.tree, np.full((len(self.tree.weight), self.classes), 1e-300)
        found[np.repeat(np.arange(len(found)), np.diff(tree.starts)), tree.outputs] = tree.amounts
        return found if exact else smoothed(found, tree.weight)

    def labelled(self, labels: np.ndarray) -> "DecisionTree":
        return replace(self, labels=labels.astype(np.int32))

    def recounted(self, values: Matrix, y: Ids, weights: Floats) -> "DecisionTree":
        """With the same classes at its leaves."""
        shape, sums = self.tree.shape, 1e-9 * self.shares() * (self.shares() > 1e-300)
        np.add.at(sums, (leaves_reached(shape, values), y), weights)
        for node in np.flatnonzero(shape.child)[::-1].tolist():
            sums[node] = sums[shape.child[node]] + sums[shape.child[node] + 1]
        return replace(self, tree=Tree.of_shares(shape, sums)).labelled(self.outcomes())

    @cached_property
    def _deciding(self) -> Grove:
        return Grove([Tree.of_amounts(self.tree.shape, self.tree.weight, self.outcomes())], 1)

    @cached_property
    def _sharing(self) -> Grove:
        """With the weight of the leaf as a last output."""
        tree = self.tree
        weights = Tree.of_amounts(tree.shape, tree.weight, tree.weight, self.classes)
        return Grove([tree, weights], self.classes + 1)

    def outputs(self, values: Matrix) -> Floats:
        if not self.classes:
            return self._deciding.sums(values)
        sums = self._sharing.sums(values)
        return smoothed(sums[:, :-1], sums[:, -1])

    def decide(self, values: Matrix) -> np.ndarray:
        return self._deciding.sums(values)[:, 0].astype(np.intp)

    @property
    def used(self) -> set[int]:
        return set(self.tree.shape.column.tolist()) - {-1}

    @property
    def size(self) -> Size:
        return self.tree.size

    def summary(self) -> str:
        return f"A tree of {count(self.tree.leaves, 'leaf', 'leaves')}"

    def rule_at(self) -> Callable[[int, tuple[Condition, ...]], Rule]:
        weights, outcomes = self.tree.weight, self.outcomes()
        right = self.tree.winners()[1]
        if self.labels is not None:
            right = self.shares()[np.arange(len(weights)), self.labels]
        errors = weights * (1 - right) * bool(self.classes)
        return lambda n, path: Rule(path, float(outcomes[n]), float(weights[n]), float(errors[n]))

    def rule_for(self, row: Floats) -> Rule:
        path = self.tree.path(row)
        return self.rule_at()(path[-1][0] if path else 0, merged(c for _, c in path))

    def rules(self) -> list[Rule]:
        rule = self.rule_at()
        return [rule(leaf, path) for leaf, path in self.tree.paths()]

    def text(self, columns: Sequence[Column], target: Target, depth: float = inf) -> str:
        rule = self.rule_at()
        return with_gap_note(
            self.tree.lines(columns, lambda n: rule(n, ()).conclusion(target), depth)
        )
