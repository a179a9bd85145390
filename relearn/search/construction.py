"""Makes new columns of a table's own, and finds those that are of no use."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.data.table import Column, Table, dense, numbered_columns
from relearn.engine.jit import Floats
from relearn.features.formulas import Formula, combination, operand
from relearn.models.conditions import GAP_MARK, Condition
from relearn.models.formula_values import value_of
from relearn.search.trees import Recipe, random_gains

Parts = Sequence[Formula | Column]  # what each column of the data is
_MIXED, _PAIRS_KEPT, _SHUFFLES = 40, 20, 20
_REGION_DEPTH = 3
_WINNOWING_TREES, _SHADOWS, _FEW_VALUES, _CHANCE = 60, 20, 8, 0.97


def super_charged(parts: Parts) -> list[Formula]:
    """A true or false column for each value of each category."""
    return [
        Formula(
            f"{part.name} = {level}", "and", (part,), (Condition(0, levels=frozenset([n]))[1:],)
        )
        for part in parts
        if isinstance(part, Column)
        for n, level in enumerate(part.levels)
    ]


def _stumps(data: Dataset, watch: Watch) -> Callable[[Sequence[Floats]], tuple[float, int]]:
    """Gives the gain of the best single test on some columns, and which of them it is on."""
    recipe = Recipe("gini", "binary", 1, None, exact=True)

    def best(columns: Sequence[Floats]) -> tuple[float, int]:
        table = Table(numbered_columns(len(columns)), np.column_stack(columns))
        gains = recipe.learn(Dataset(table, data.labels, data.weights), watch, 0).importance
        return max(((gain, n) for n, gain in gains.items()), default=(0.0, 0))

    return best


def picked_and_mixed(
    data: Dataset, parts: Parts, random: np.random.Generator, watch: Watch
) -> list[Formula]:
    """For a pair of numbers or of dates: the combination that one test does best with, if that
    beats both of them by more than a shuffled column gains. A comparison needs no threshold, and
    so is preferred."""
    columns = data.table.columns
    usable = [n for n, column in enumerate(columns) if column.kind in ("number", "date")]
    if len(usable) > _MIXED:
        gains = random_gains(data, 20, watch, random)
        usable = sorted(sorted(usable, key=lambda n: -gains[n])[:_MIXED])
    if len(usable) < 2:
        return []
    cells, best = {n: data.table.field(n).cells for n in usable}, _stumps(data, watch)
    alone, found = {n: best([cells[n]])[0] for n in usable}, list[tuple[float, Formula]]()
    chance = best([random.permutation(cells[n]) for n in np.resize(usable, _SHUFFLES)])[0]
    for a, b in combinations(usable, 2):
        watch.check()
        if columns[a].kind == columns[b].kind:
            operators = ">-" if columns[a].kind == "date" else ">-+/*"
            pair = {"a": cells[a], "b": cells[b]}
            values = [value_of(combination(o, Column("a"), Column("b")), pair) for o in operators]
            gain, n = best(values)
            if (better := gain - max(alone[a], alone[b])) > chance:
                n = 0 if best(values[:1])[0] >= gain - chance / 2 else n
                found.append((better, combination(operators[n], parts[a], parts[b])))
    return [formula for _, formula in sorted(found, key=lambda each: -each[0])[:_PAIRS_KEPT]]


def regions(data: Dataset, parts: Parts, watch: Watch) -> list[Formula]:
    """The leaves of a small tree that take more than one column to reach."""
    tree = Recipe("gini", "binary", _REGION_DEPTH, 2, exact=True).learn(data, watch, 0)
    named = [c._replace(name=operand(p)) for c, p in zip(data.table.columns, parts, strict=True)]

    def text(condition: Condition) -> str:
        if (column := named[condition.column]).kind == "truth":
            return "not " * (condition.up_to < 1) + column.name
        whole = condition.text(named)
        return f"{whole.removesuffix(GAP_MARK)}*" if whole.endswith(GAP_MARK) else whole

    return [
        Formula(
            " and ".join(map(text, rule.conditions)),
            "and",
            tuple(parts[c.column] for c in rule.conditions),
            tuple(c[1:] for c in rule.conditions),
        )
        for rule in tree.rules()
        if len(rule.conditions) > 1
    ]


def winnowed(data: Dataset, random: np.random.Generator, watch: Watch) -> list[int]:
    """The columns that random trees gain more from than from almost any shuffled copy.

    More values bring more gain by chance, so those with few are measured against their like.
    """
    columns, values = data.table.columns, dense(data.table.values)
    if len(columns) < 2:
        return [*range(len(columns))]
    has_few = np.array([len(np.unique(cells)) <= _FEW_VALUES for cells in values.T])
    groups = [own for own in (np.flatnonzero(has_few), np.flatnonzero(~has_few)) if len(own)]
    copied = np.concatenate([np.resize(own, max(len(own), _SHADOWS)) for own in groups])
    shadows = Table(tuple(columns[n] for n in copied), random.permuted(values[:, copied], axis=0))
    both = Dataset(data.table.beside(shadows), data.labels, data.weights)
    own, chance = np.split(random_gains(both, _WINNOWING_TREES, watch, random), [len(columns)])
    for group in groups:
        own[group] -= np.quantile(chance[np.isin(copied, group)], _CHANCE)
    return np.flatnonzero(own > 0).tolist() or [*range(len(columns))]
