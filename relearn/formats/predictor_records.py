"""Each kind of predictor as JSON. Whatever a kernel will index by is checked on the way in."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite
from typing import Any

import numpy as np

from relearn.data.bins import MAX_BINS, Grid
from relearn.data.table import Column
from relearn.errors import ReadError
from relearn.formats import point_records
from relearn.formats.records import field, numbers, optional, positions, require, texts
from relearn.models.additive import Linear, Lookup, NaiveBayes
from relearn.models.committees import RULES, STACKINGS, Cascade, Committee, Narrowed
from relearn.models.conditions import Condition
from relearn.models.ensembles import TreeSum, Trial, Vote
from relearn.models.neighbours import Neighbours, Prototypes
from relearn.models.networks import Network
from relearn.models.predictor import OfTexts, Predictor
from relearn.models.rule_list import RuleList
from relearn.models.tree import DecisionTree, Shape, Tree
from relearn.models.versions import VersionSpace

Record = dict[str, Any]
_MOST_NESTED = 8


def to_record(model: Predictor) -> Record:
    match model:
        case DecisionTree():
            labels = {} if model.labels is None else _lists(labels=model.labels)
            return {"kind": "tree", **_tree(model.tree), **labels, **_importance(model.importance)}
        case RuleList():
            bodies = [[*map(condition_record, body)] for body in model.bodies]
            return {
                "kind": "rules",
                "bodies": bodies,
                **_lists(classes=model.classes, counts=model.counts),
                **({"steered": True} if model.is_steered else {}),
            }
        case TreeSum():
            trees = [*map(_tree, model.trees)]
            return {
                "kind": "sum",
                **_lists(base=model.base),
                **_importance(model.importance),
                "trees": trees,
            }
        case Vote():
            members = [*map(to_record, model.members)]
            return {
                "kind": "vote",
                **_lists(weights=model.weights),
                "trials": model.trials,
                "out_of_bag": model.out_of_bag,
                "members": members,
            }
        case Linear():
            arrays = _lists(
                intercept=model.intercept,
                slopes=model.slopes,
                means=model.means,
                spreads=model.spreads,
                levels=model.levels.amounts,
            )
            return {"kind": "linear", "link": model.link, **arrays}
        case NaiveBayes():
            edges = [row[np.isfinite(row)].tolist() for row in model.grid.edges]
            arrays = _lists(
                priors=model.priors,
                counts=model.counts,
                gaussian=model.gaussian,
                moments=model.moments,
            )
            return {"kind": "bayes", "smoothing": model.smoothing, "edges": edges, **arrays}
        case Network() | Neighbours() | Prototypes():
            return point_records.to_record(model)
        case OfTexts():
            from relearn.formats import text_records

            return text_records.to_record(model)
        case Narrowed():
            return {
                "kind": "narrowed",
                **_lists(columns=model.columns),
                "inner": to_record(model.inner),
            }
        case Committee():
            own = {
                "kind": "committee",
                "rule": model.rule,
                "names": model.names,
                "width": model.width,
            }
            parts = {
                "members": [*map(to_record, model.members)],
                "combiner": model.combiner and to_record(model.combiner),
            }
            return own | _lists(weights=model.weights) | parts
        case Cascade():
            stages = [*map(to_record, model.stages)]
            return {
                "kind": "cascade",
                "positive": model.positive,
                **_lists(passed=model.passed),
                "stages": stages,
            }
        case VersionSpace():
            bodies = [[*map(condition_record, body)] for body in (model.specific, *model.general)]
            return {"kind": "versions", "positive": model.positive, "bodies": bodies}
    raise TypeError(type(model))


def _lists(**arrays: np.ndarray) -> Record:
    """Whole numbers are written without a point."""
    whole = {
        n: a.astype(np.int64)
        for n, a in arrays.items()
        if (abs(a) < 2**53).all() and not (a % 1).any()
    }
    return {name: whole.get(name, array).tolist() for name, array in arrays.items()}


def _importance(gains: dict[int, float]) -> Record:
    return {"gainers": [*gains], "gains": [*gains.values()]}


def _tree(tree: Tree) -> Record:
    """`cuts` has a threshold, the high levels, or null for "is known", for each test in turn."""
    shape, tests = tree.shape, np.flatnonzero(tree.shape.child)
    cuts: list[Any] = [x if isfinite(x) else None for x in shape.threshold[tests].tolist()]
    for n in np.flatnonzero(shape.set_at[tests]).tolist():
        cuts[n] = shape.members(tests[n])
    return _lists(
        child=shape.child, column=shape.column[tests], gaps_high=shape.gaps_high[tests].astype(int)
    ) | {
        "cuts": cuts,
        **_lists(
            weight=tree.weight,
            entries=np.diff(tree.starts)[shape.child == 0],
            outputs=tree.outputs,
            amounts=tree.amounts,
        ),
    }


def condition_record(condition: Condition) -> Record:
    column, above, up_to, levels, gaps = condition
    if condition.takes_no_value:
        return {"column": column, "levels": [], "gaps": gaps}
    bounds = {name: x for name, x in (("above", above), ("up_to", up_to)) if isfinite(x)}
    return {
        "column": column,
        **({"levels": sorted(levels)} if levels is not None else bounds),
        "gaps": gaps,
    }


@dataclass
class Reader:
    columns: Sequence[Column]
    classes: int

    def __post_init__(self) -> None:
        self.grid = Grid.of(self.columns)
        self.levels = np.array([len(column.levels) for column in self.columns], np.int32)
        self.scores = self.classes if self.classes > 2 else 1

    def predictor(self, record: Record, depth: int = 0) -> Predictor:
        kind, classes = field(record, "kind", str), self.classes
        require(depth < _MOST_NESTED and (classes or kind not in ("rules", "bayes")), "kind")
        match kind:
            case "tree":
                tree = self._tree(record, classes or 1)
                own = (
                    positions(record, "labels", len(tree.weight), classes)
                    if "labels" in record
                    else None
                )
                return DecisionTree(tree, classes, self._importance(record), own)
            case "rules":
                bodies = self._bodies(record)
                labels = positions(record, "classes", len(bodies) + 1, classes)
                return RuleList(
                    bodies,
                    labels,
                    numbers(record, "counts", len(labels), classes, least=0),
                    "steered" in record,
                )
            case "sum":
                trees = tuple(
                    self._tree(tree, self.scores) for tree in field(record, "trees", list)
                )
                return TreeSum(
                    trees, numbers(record, "base", self.scores), classes, self._importance(record)
                )
            case "vote":
                members = tuple(
                    self.predictor(m, depth + 1) for m in field(record, "members", list)
                )
                weights = numbers(record, "weights", len(members), least=0)
                trials = numbers(
                    record, "trials", len(members) * bool(field(record, "trials", list)), 3
                )
                require(0 < weights.sum() < inf and (classes or not len(trials)), "weights")
                return Vote(
                    members,
                    weights,
                    classes,
                    tuple(map(Trial._make, trials.tolist())),
                    optional(record, "out_of_bag", float),
                )
            case "linear":
                return self._linear(record)
            case "bayes":
                return self._bayes(record)
            case "narrowed":
                columns = positions(record, "columns", None, len(self.columns))
                inner = Reader([self.columns[n] for n in columns.tolist()], classes)
                return Narrowed(inner.predictor(field(record, "inner", dict), depth + 1), columns)
            case "committee":
                return self._committee(record, depth)
            case "cascade" | "versions":
                return self._of_two(record, depth)
        if kind in point_records.KINDS:
            return point_records.from_record(record, self.levels, classes)
        from relearn.formats import text_records

        if kind in text_records.KINDS:
            require(self.columns and not depth, "kind")
            return text_records.from_record(record, classes)
        raise ReadError("its kind is unknown", hint="Upgrade relearn to open it.")

    def _bodies(self, record: Record) -> tuple[tuple[Condition, ...], ...]:
        listed = (field({"bodies": body}, "bodies", list) for body in field(record, "bodies", list))
        return tuple(tuple(map(self.condition, body)) for body in listed)

    def _committee(self, record: Record, depth: int) -> Committee:
        members = tuple(self.predictor(each, depth + 1) for each in field(record, "members", list))
        names, rule, width = (
            texts(record, "names"),
            field(record, "rule", str),
            field(record, "width", int),
        )
        weights, combiner = numbers(record, "weights", len(members), least=0), None
        require(
            len(names) == len(members) and 0 < weights.sum() < inf and width <= len(self.columns),
            "members",
        )
        require(rule in RULES + STACKINGS, "rule")
        if rule in STACKINGS:
            columns = [*[Column("")] * (len(members) * self.scores), *self.columns[:width]]
            combiner = Reader(columns, self.classes).predictor(
                field(record, "combiner", dict), depth + 1
            )
        return Committee(members, names, weights, rule, self.classes, combiner, width)

    def _of_two(self, record: Record, depth: int) -> Cascade | VersionSpace:
        require((positive := field(record, "positive", int)) < 2 == self.classes, "positive")
        if record["kind"] == "versions":
            require(bodies := self._bodies(record), "bodies")
            return VersionSpace(bodies[0], bodies[1:], positive)
        stages = [self.predictor(each, depth + 1) for each in field(record, "stages", list)]
        sums = tuple(stage for stage in stages if isinstance(stage, TreeSum))
        require(0 < len(sums) == len(stages), "stages")
        return Cascade(sums, positive, numbers(record, "passed", len(sums) + 1, 2, least=0))

    def _importance(self, record: Record) -> dict[int, float]:
        columns = positions(record, "gainers", None, len(self.columns))
        return dict(
            zip(columns.tolist(), numbers(record, "gains", len(columns)).tolist(), strict=True)
        )

    def _tree(self, record: Record, width: int) -> Tree:
        size = len(field(record, "child", list))
        child = positions(record, "child", size, size)
        tests = np.flatnonzero(child)
        # Each node but the root is the child of exactly one that comes before it.
        require(
            size
            and (child[tests] > tests).all()
            and np.array_equal(np.sort(child[tests]), np.arange(1, size, 2))
            and size % 2,
            "child",
        )
        column, set_at, set_size = (
            np.full(size, -1, np.int32),
            np.zeros(size, np.int32),
            np.zeros(size, np.int32),
        )
        threshold, gaps_high = np.full(size, inf), np.zeros(size, np.bool_)
        column[tests] = positions(record, "column", len(tests), len(self.columns))
        nominal, cuts = self.grid.nominal[column[tests]], field(record, "cuts", list)
        gaps_high[tests] = (positions(record, "gaps_high", len(tests), 2) > 0) & ~nominal
        require(len(cuts) == len(tests), "cuts")
        of_numbers = [cuts[n] for n in np.flatnonzero(~nominal).tolist()]
        finite = numbers({"cuts": [cut or 0 for cut in of_numbers]}, "cuts", len(of_numbers))
        threshold[tests[~nominal]] = np.where([cut is None for cut in of_numbers], -inf, finite)
        chosen = tests[nominal]
        set_size[chosen] = self.levels[column[chosen]]
        ends = 1 + np.cumsum(set_size[chosen] + 1)
        require(set_size[chosen].all() and ends.max(initial=1) < 2**31, "cuts")
        set_at[chosen], sets = ends - set_size[chosen] - 1, np.zeros(ends.max(initial=1), np.uint8)
        listed = [field({"cuts": cuts[n]}, "cuts", list) for n in np.flatnonzero(nominal).tolist()]
        owners = np.repeat(chosen, np.array([*map(len, listed)], np.intp))
        members = positions(
            {"cuts": [level for levels in listed for level in levels]},
            "cuts",
            len(owners),
            MAX_BINS,
        )
        require((members < set_size[owners]).all(), "cuts")
        sets[set_at[owners] + 1 + members] = 1
        starts = np.zeros(size + 1, np.int64)
        starts[1:][child == 0] = positions(record, "entries", size - len(tests), width + 1, 1)
        entries = int(starts.sum())
        return Tree(
            Shape(column, child, threshold, gaps_high, set_at, set_size, sets),
            numbers(record, "weight", size, least=0),
            np.cumsum(starts).astype(np.int32),
            positions(record, "outputs", entries, width),
            numbers(record, "amounts", entries),
        )

    def condition(self, record: Record) -> Condition:
        column, gaps = int(field(record, "column", int)), field(record, "gaps", bool)
        require(column < len(self.columns), "column")
        if "levels" in record or self.grid.nominal[column]:
            levels = frozenset(positions(record, "levels", None, self.levels[column]).tolist())
            return (
                Condition(column, levels=levels, gaps=gaps)
                if self.grid.nominal[column]
                else Condition(column, inf, -inf, gaps=gaps)
            )
        above, up_to = (
            float(numbers({name: [record[name]]}, name, 1)[0]) if name in record else open_end
            for name, open_end in (("above", -inf), ("up_to", inf))
        )
        return Condition(column, above, up_to, gaps=gaps)

    def _linear(self, record: Record) -> Linear:
        count, nominal = len(self.columns), np.flatnonzero(self.grid.nominal)
        grid = self.grid.select(nominal)
        require(field(record, "link", str) in ("linear", "log"), "link")
        return Linear(
            numbers(record, "intercept", self.scores),
            numbers(record, "slopes", count, self.scores),
            numbers(record, "means", count),
            numbers(record, "spreads", count),
            Lookup(
                nominal.astype(np.int32),
                grid,
                numbers(record, "levels", self.scores, int(grid.starts[-1])),
            ),
            self.classes,
            record["link"],
        )

    def _bayes(self, record: Record) -> NaiveBayes:
        edges = [numbers({"edges": row}, "edges", None) for row in field(record, "edges", list)]
        require(
            len(edges) == len(self.columns)
            and all(len(row) < MAX_BINS and (np.diff(row) > 0).all() for row in edges),
            "edges",
        )
        grid = Grid.of(self.columns, 1 + max(map(len, edges), default=0))
        for n in np.flatnonzero(~grid.nominal).tolist():
            grid.edges[n, : len(edges[n])], grid.sizes[n] = edges[n], len(edges[n]) + 2
        gaussian = positions(record, "gaussian", None, len(self.columns))
        return NaiveBayes(
            numbers(record, "priors", self.classes, least=0),
            grid,
            numbers(record, "counts", int(grid.starts[-1]), self.classes, least=0),
            float(numbers({"smoothing": [record.get("smoothing")]}, "smoothing", 1, least=0)[0]),
            gaussian,
            numbers(record, "moments", 3, len(gaussian), self.classes),
        )
