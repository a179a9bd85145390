"""The training and the test part of a task, for each fold."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.folds import grouped, stratified
from relearn.data.inference import Inference
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Longs
from relearn.engine.rowset import RowSet
from relearn.errors import DataError, SettingError, count, did_you_mean, some_of
from relearn.features.store import NO_TIME

Folds = int | Literal["given"]
_NUMBER_STRATA = 10


class Splits(NamedTuple):
    """`folds` is (roles, examples). An example is tested by the fold that has all of its roles,
    and trains those that have none; or if the folds `are_periods`, only the later ones."""

    folds: Longs
    take: Callable[[np.ndarray], Task | TableTask]
    notes: list[str]
    are_periods: bool = False

    @property
    def tested(self) -> list[int]:
        tested = np.unique(self.folds[0, (self.folds == self.folds[0]).all(axis=0)])
        return (tested[tested >= 0][1:] if self.are_periods else tested).tolist()

    def parts(self, fold: int) -> tuple[Task | TableTask, Task | TableTask]:
        inside = self.folds == fold
        if self.are_periods:
            earlier = (self.folds >= 0) & (self.folds < fold)
            return self.take(np.flatnonzero(earlier)), self.take(np.flatnonzero(inside))
        if inside.any(axis=0).all():
            raise DataError("one fold leaves no example to learn from", hint="Use more folds.")
        return self.take(np.flatnonzero(~inside.any(axis=0))), self.take(
            np.flatnonzero(inside.all(axis=0))
        )


class GivenSplits(NamedTuple):
    """Each fold is read from files of its own, background and all."""

    readers: Sequence[Callable[[], tuple[Task, Task]]]
    notes: list[str]

    @property
    def tested(self) -> list[int]:
        return [*range(len(self.readers))]

    def parts(self, fold: int) -> tuple[Task, Task]:
        return self.readers[fold]()


def split(
    task: Task | TableTask, folds: Folds, group: str | None, random: np.random.Generator | None
) -> Splits:
    """A table has to have its labels."""
    take: Callable[[np.ndarray], Task | TableTask]
    if not isinstance(group, str | None):
        raise SettingError("group is the name of a column, or of the type of an argument")
    if isinstance(task, Task):
        examples = task.examples()
        strata, origins, take = (
            _strata_of_atoms(task),
            examples.files,
            lambda rows: task.with_examples(examples.take(rows)),
        )
        # An example that is listed twice must not be on both sides.
        atoms = RowSet(len(examples.columns)).add(examples.columns)
        groups = (
            _arguments(task, group)
            if group
            else atoms[None]
            if atoms.max() + 1 < len(atoms)
            else None
        )
    else:
        assert task.labels
        strata, origins, take, groups = task.labels.values, task.origins, task.take, None
        if task.labels.target.classes is None:
            ranks = np.argsort(np.argsort(strata, kind="stable"))
            strata = ranks * 0 if random is None else ranks * _NUMBER_STRATA // len(ranks)
        if group:
            column, cells, *_ = task.table.field(task.table.position(group, "the group"))
            groups = np.unique(cells, return_inverse=True, equal_nan=False)[1][None]
            take = replace(task, ignored=task.ignored | {column.name}).take
    if folds == "given":
        if group or origins is None or origins.min() == origins.max():
            raise SettingError("given folds are two or more files of examples, and take no group")
        return Splits(origins[None].astype(np.int64), take, [])
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise SettingError(f"folds cannot be {folds}", hint="It is 2 or more, or given.")
    folds = min(folds, len(strata))
    if groups is None:
        splits = Splits(stratified(strata, folds, random)[None], take, [])
    else:
        numbered = np.unique(groups, return_inverse=True)[1].reshape(groups.shape)
        splits = Splits(grouped(numbered, strata, folds, random)[numbered], take, [])
    if len(splits.tested) < (2 if len(splits.folds) == 1 else 1):
        raise DataError(
            "there are too few examples or groups to divide into folds", hint="Try fewer folds."
        )
    if untested := int((splits.folds != splits.folds[0]).any(axis=0).sum()):
        splits.notes.append(
            f"{count(untested, 'example')} with a {group} in two folds could not be tested."
        )
    return splits


def by_periods(task: TableTask, folds: int, times: Floats) -> Splits:
    """Into one more period than `folds`, of about equal size. No moment is divided."""
    known = np.sort(times[times > NO_TIME])
    if len(np.unique(known)) < 2:
        raise DataError("the examples do not have two different times to divide them by")
    starts = known[np.arange(1, folds + 1) * len(known) // (folds + 1)]
    starts = starts if starts[-1] > known[0] else known[known > known[0]][:1]
    periods = np.where(times > NO_TIME, np.searchsorted(starts, times, "right"), -1)
    notes = ["Each period was predicted from those before it, so the first was not tested."]
    notes += [f"Left out {count(len(times) - len(known), 'example')} with no time."] * (
        len(known) < len(times)
    )
    return Splits(periods[None], task.take, notes, True)


def _strata_of_atoms(task: Task) -> np.ndarray:
    """Whether each is true; or, among positives, a last argument that has few values."""
    _, columns, positive, _ = task.examples()
    has_classes = (
        positive.all() and len(columns) > 1 and 2 * len(np.unique(columns[-1])) <= len(positive)
    )
    return columns[-1] if has_classes else positive


def _arguments(task: Task, name: str) -> np.ndarray:
    """The arguments of the examples that have this type, or this position counted from 1."""
    examples = task.examples()
    typing = Inference(task, examples, Database(task.background(task.target))).typing
    types = [typing.of[position].name for position in typing.head]
    chosen = [n for n, kind in enumerate(types) if name in (kind, str(n + 1))]
    if not chosen:
        hint = did_you_mean(name, types) or f"Its types are {some_of([*dict.fromkeys(types)])}."
        raise DataError(f"no argument of {examples.predicate} has the type {name}", hint=hint)
    return examples.columns[chosen]
