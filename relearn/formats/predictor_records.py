"""Predictors as JSON: rules, those that are made of others, and the way to all the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from relearn.data.bins import Grid
from relearn.data.table import Column
from relearn.formats import additive_records, condition_records, point_records, tree_records
from relearn.formats.records import (
    Record,
    Room,
    deeper,
    field,
    items,
    lists,
    numbers,
    optional,
    positions,
    require,
    texts,
    unknown_kind,
)
from relearn.models.additive import Linear, NaiveBayes
from relearn.models.committees import RULES, STACKINGS, Cascade, Committee, Narrowed
from relearn.models.ensembles import TreeSum, Trial, Vote
from relearn.models.neighbours import Neighbours, Prototypes
from relearn.models.networks import Network
from relearn.models.predictor import OfTexts, Predictor, score_count
from relearn.models.rule_list import RuleList
from relearn.models.tree import DecisionTree, Tree
from relearn.models.versions import Body, VersionSpace


def to_record(model: Predictor) -> Record:
    match model:
        case DecisionTree():
            labels = {} if model.labels is None else lists(labels=model.labels)
            tree = tree_records.to_record(model.tree)
            return {"kind": "tree", **tree, **labels, **_gains_record(model.importance)}
        case RuleList():
            return {
                "kind": "rules",
                "bodies": _bodies_record(model.bodies),
                **lists(classes=model.classes, counts=model.counts),
                **({"steered": True} if model.is_steered else {}),
            }
        case VersionSpace():
            bodies = _bodies_record([model.specific, *model.general])
            return {"kind": "versions", "positive": model.positive, "bodies": bodies}
        case TreeSum():
            return {
                "kind": "sum",
                **lists(base=model.base),
                **_gains_record(model.importance),
                "trees": [*map(tree_records.to_record, model.trees)],
            }
        case Vote():
            return {
                "kind": "vote",
                **lists(weights=model.weights),
                "trials": model.trials,
                "out_of_bag": model.out_of_bag,
                "members": [*map(to_record, model.members)],
            }
        case Narrowed():
            inner = to_record(model.inner)
            return {"kind": "narrowed", **lists(columns=model.columns), "inner": inner}
        case Committee():
            return {
                "kind": "committee",
                "rule": model.rule,
                "names": model.names,
                "width": model.width,
                **lists(weights=model.weights),
                "members": [*map(to_record, model.members)],
                "combiner": model.combiner and to_record(model.combiner),
            }
        case Cascade():
            return {
                "kind": "cascade",
                "positive": model.positive,
                **lists(passed=model.passed),
                "stages": [*map(to_record, model.stages)],
            }
        case Linear() | NaiveBayes():
            return additive_records.to_record(model)
        case Network() | Neighbours() | Prototypes():
            return point_records.to_record(model)
        case OfTexts():
            from relearn.formats import text_records

            return text_records.to_record(model)
    raise TypeError(type(model))


def _gains_record(gains: dict[int, float]) -> Record:
    return {"gainers": [*gains], "gains": [*gains.values()]}


def _bodies_record(bodies: Sequence[Body]) -> list[list[Record]]:
    return [[*map(condition_records.to_record, body)] for body in bodies]


def from_record(record: Record, columns: Sequence[Column], classes: int) -> Predictor:
    """With no `classes`, it predicts a number."""
    return _Reader(columns, classes, Room()).predictor(record, 0)


@dataclass
class _Reader:
    columns: Sequence[Column]
    classes: int
    room: Room

    def __post_init__(self) -> None:
        self.grid = Grid.of(self.columns)
        self.levels = np.array([len(column.levels) for column in self.columns], np.int32)

    def predictor(self, record: Record, depth: int) -> Predictor:
        """`depth` is the number of predictors that it is within."""
        kind, classes, within = field(record, "kind", str), self.classes, deeper(depth, "predictor")
        require(classes or kind not in ("rules", "bayes"), "kind")
        match kind:
            case "tree":
                return self._decision_tree(record)
            case "rules":
                return self._rules(record)
            case "versions":
                require(bodies := self._bodies(record), "bodies")
                return VersionSpace(bodies[0], bodies[1:], self._positive(record))
            case "sum":
                return self._sum(record)
            case "vote":
                return self._vote(record, within)
            case "narrowed":
                return self._narrowed(record, within)
            case "committee":
                return self._committee(record, within)
            case "cascade":
                return self._cascade(record)
            case "linear":
                return additive_records.linear_from(record, self.grid, classes)
            case "bayes":
                return additive_records.bayes_from(record, self.columns, classes, self.room)
            case "network" | "neighbours" | "prototypes":
                return point_records.from_record(record, self.levels, classes)
            case "spam" | "acceptor" | "sources":
                from relearn.formats import text_records

                require(self.columns and not depth, "kind")
                return text_records.from_record(record, classes)
        raise unknown_kind()

    def _tree(self, record: Record, width: int) -> Tree:
        return tree_records.from_record(record, self.grid.nominal, self.levels, width, self.room)

    def _gains(self, record: Record) -> dict[int, float]:
        columns = positions(record, "gainers", None, len(self.columns)).tolist()
        return dict(zip(columns, numbers(record, "gains", len(columns)).tolist(), strict=True))

    def _decision_tree(self, record: Record) -> DecisionTree:
        tree, labels = self._tree(record, self.classes or 1), None
        if "labels" in record:
            labels = positions(record, "labels", len(tree.weight), self.classes)
        return DecisionTree(tree, self.classes, self._gains(record), labels)

    def _sum(self, record: Record) -> TreeSum:
        scores = score_count(self.classes)
        trees = tuple(self._tree(tree, scores) for tree in items(record, "trees", dict))
        return TreeSum(trees, numbers(record, "base", scores), self.classes, self._gains(record))

    def _bodies(self, record: Record) -> tuple[Body, ...]:
        return tuple(
            tuple(condition_records.from_record(each, self.columns) for each in body)
            for body in items(record, "bodies", list)
        )

    def _rules(self, record: Record) -> RuleList:
        bodies = self._bodies(record)
        labels = positions(record, "classes", len(bodies) + 1, self.classes)
        counts = numbers(record, "counts", len(labels), self.classes, least=0)
        return RuleList(bodies, labels, counts, bool(optional(record, "steered", bool)))

    def _positive(self, record: Record) -> int:
        require(field(record, "positive", int) < 2 == self.classes, "positive")
        return record["positive"]

    def _cascade(self, record: Record) -> Cascade:
        stages = items(record, "stages", dict)
        require(stages and all(stage.get("kind") == "sum" for stage in stages), "stages")
        passed = numbers(record, "passed", len(stages) + 1, 2, least=0)
        return Cascade(tuple(map(self._sum, stages)), self._positive(record), passed)

    def _narrowed(self, record: Record, depth: int) -> Narrowed:
        kept = positions(record, "columns", None, len(self.columns))
        require((np.diff(kept) > 0).all(), "columns")
        inner = replace(self, columns=[self.columns[n] for n in kept.tolist()])
        return Narrowed(inner.predictor(field(record, "inner", dict), depth), kept)

    def _members(self, record: Record, depth: int) -> tuple[tuple[Predictor, ...], np.ndarray]:
        members = tuple(self.predictor(each, depth) for each in items(record, "members", dict))
        weights = numbers(record, "weights", len(members), least=0)
        require(0 < weights.sum() < inf, "weights")
        return members, weights

    def _vote(self, record: Record, depth: int) -> Vote:
        members, weights = self._members(record, depth)
        has_trials = self.classes and field(record, "trials", list)
        rows = numbers(record, "trials", len(members) if has_trials else 0, 3).tolist()
        trials, out_of_bag = tuple(map(Trial._make, rows)), optional(record, "out_of_bag", float)
        return Vote(members, weights, self.classes, trials, out_of_bag)

    def _committee(self, record: Record, depth: int) -> Committee:
        members, weights = self._members(record, depth)
        require(len(names := texts(record, "names")) == len(members), "names")
        require((width := field(record, "width", int)) <= len(self.columns), "width")
        require((rule := field(record, "rule", str)) in RULES + STACKINGS, "rule")
        combiner = None
        if rule in STACKINGS:
            outputs = len(members) * score_count(self.classes)
            self.room.take(40 * (outputs + width))  # for the reader's arrays of each column
            inner = replace(self, columns=[*[Column("")] * outputs, *self.columns[:width]])
            combiner = inner.predictor(field(record, "combiner", dict), depth)
        return Committee(members, names, weights, rule, self.classes, combiner, width)
