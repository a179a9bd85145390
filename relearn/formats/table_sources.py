"""Makes one task of tables, and of any background knowledge that comes with them."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from relearn.data.matching import stacked
from relearn.data.table import positions_of
from relearn.data.table_task import Background, TableTask
from relearn.data.task import Task
from relearn.errors import DataError, did_you_mean
from relearn.formats import tables
from relearn.formats.cells import Hints, Sheet
from relearn.formats.suffixes import C45, sibling


class Choices(NamedTuple):
    """What the user says about a table's columns. `expected` and `values` are a model's."""

    positive: Sequence[str] = ()
    weight: str | None = None
    categories: Collection[str] = ()
    expected: Collection[str] = ()
    values: Collection[str] = ()


def load(
    paths: Sequence[Path],
    knowledge: Task | None,
    target: str | None,
    ignore: Sequence[str],
    choices: Choices,
) -> TableTask:
    """Files with the same columns are one table. The one with the target holds the examples."""
    expected = [
        name
        for name in (target, *choices.expected)
        if name and not (name[0] == "c" and name[1:].isdigit())
    ]
    groups: list[list[tuple[Path, Sheet]]] = []
    for path in paths:
        sheet = tables.read(path, Hints(expected, choices.values, choices.categories))
        names = sheet.table.names
        same = (
            g
            for g in groups
            if len(g[0][1].table.names) == len(names)
            and None not in positions_of(names, g[0][1].table.names)
        )
        if group := next(same, None):
            group.append((path, sheet))
        else:
            groups.append([(path, sheet)])

    def fit(group: list[tuple[Path, Sheet]]) -> int:
        return sum(place is not None for place in positions_of(expected, group[0][1].table.names))

    main = max(groups, key=fit)
    sheets = [sheet for _, sheet in main]
    table = stacked([sheet.table for sheet in sheets])
    related = {
        group[0][0].stem: stacked([s.table for _, s in group])
        for group in groups
        if group is not main
    }
    if target and table.find(target) is None:
        target = target.removeprefix(f"{main[0][0].stem}.")
    every = [*table.names, *(name for other in related.values() for name in other.names)]
    predicates = [text for p in knowledge.ignored for text in (p.name, str(p))] if knowledge else []
    for role, listed in (("what to ignore", ignore), ("a category", [*choices.categories])):
        for name, place in zip(listed, positions_of(listed, every), strict=True):
            if place is None and name not in predicates:
                raise DataError(
                    f"{name}, named as {role}, is not in the sources",
                    hint=did_you_mean(name, every),
                )
    weights = [np.ones(len(s.table)) if s.weights is None else s.weights for s in sheets]
    described = [sibling(path, ".names") for path in paths if path.suffix.lower() in C45]
    task = TableTask(
        table,
        table.names[table.position(target, "the target")] if target else sheets[0].target,
        weights=np.concatenate(weights) if any(s.weights is not None for s in sheets) else None,
        positive=tuple(choices.positive),
        ignored=sheets[0].ignored.union(
            every[n] for n in positions_of(ignore, every) if n is not None
        ),
        background=Background(knowledge, related) if knowledge or related else None,
        origins=np.repeat(np.arange(len(sheets), dtype=np.int32), [len(s.table) for s in sheets]),
        files=[
            *map(str, dict.fromkeys([*paths, *filter(None, described)])),
            *(knowledge.files if knowledge else ()),
        ],
        warnings=[w for group in groups for _, s in group for w in s.warnings]
        + (knowledge.warnings if knowledge else []),
    )
    return task.weighted_by(choices.weight) if choices.weight else task
