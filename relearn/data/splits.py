"""The training and the test part of a task, for each fold."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.dates import NO_TIME
from relearn.data.folds import grouped, stratified
from relearn.data.inference import Inference
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.database import Database
from relearn.engine.jit import Floats, Longs
from relearn.engine.rowset import RowSet
from relearn.errors import DataError, SettingError, count, did_you_mean, some_of

Folds = int | Literal["given", "loo"]
_NUMBER_STRATA, _HUNDREDTHS = 10, 100


class Splits(NamedTuple):
    """`folds` is (roles, examples). An example is tested by the fold that has all of its roles,
    and trains those that have none; or if the folds `are_periods`, only the later ones."""

    folds: Longs
    take: Callable[[np.ndarray], Task | TableTask]
    notes: list[str]
    are_periods: bool = False
    only_last: bool = False  # is tested

    @property
    def tested(self) -> list[int]:
        tested = np.unique(self.folds[0, (self.folds == self.folds[0]).all(axis=0)])
        tested = tested[tested >= 0][1:] if self.are_periods else tested
        return tested[-1 if self.only_last else 0 :].tolist()

    def readers(self) -> list[Callable[[], tuple[Task | TableTask, Task | TableTask]]]:
        return [partial(self.parts, fold) for fold in self.tested]

    def rows(self, fold: int) -> tuple[np.ndarray, np.ndarray]:
        """Whether each example is learned from, and whether it is tested."""
        inside = self.folds == fold
        barred = (self.folds < 0) | (self.folds >= fold) if self.are_periods else inside
        return np.logical_not(barred.any(axis=0)), inside.all(axis=0)

    def parts(self, fold: int) -> tuple[Task | TableTask, Task | TableTask]:
        learned, tested = self.rows(fold)
        if not learned.any():
            raise DataError("one fold leaves no example to learn from", hint="Use more folds.")
        return self.take(np.flatnonzero(learned)), self.take(np.flatnonzero(tested))


def _divided(
    task: Task | TableTask, folds: Folds, group: str | None, random: np.random.Generator | None
) -> Splits:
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
        strata, groups = _strata_of_rows(task, random is not None), None
        origins, take = task.origins, task.take
        if group:
            column, cells, *_ = task.table.field(task.table.position(group, "the group"))
            groups = np.unique(cells, return_inverse=True, equal_nan=False)[1][None]
            take = replace(task, ignored=task.ignored | {column.name}).take
    if folds == "given":
        if group or origins is None or origins.min() == origins.max():
            raise SettingError("given folds are two or more files of examples, and take no group")
        return Splits(origins[None].astype(np.int64), take, [])
    if folds == "loo":
        folds, random = len(strata), np.random.default_rng(0)
    if not isinstance(folds, int | np.integer) or folds < 2:
        raise SettingError(f"folds cannot be {folds}", hint="It is 2 or more, loo or given.")
    folds = min(folds, len(strata))
    if groups is None:
        splits = Splits(stratified(strata, folds, random)[None], take, [])
    else:
        numbered = np.unique(groups, return_inverse=True)[1].reshape(groups.shape)
        folds = min(folds, int(numbered.max()) + 1)
        splits = Splits(grouped(numbered, strata, folds, random)[numbered], take, [])
    return splits


def split(
    task: Task | TableTask, folds: Folds, group: str | None, random: np.random.Generator | None
) -> Splits:
    """A table has to have its labels."""
    return _checked(_divided(task, folds, group, random), group)


def held_out(
    task: Task | TableTask, share: float, group: str | None, random: np.random.Generator | None
) -> Splits:
    """Some of a hundred folds, spread evenly over them, make the one that is tested."""
    splits = _divided(task, _HUNDREDTHS, group, random)
    total = int(splits.folds.max()) + 1
    tested = np.linspace(
        0, total, np.clip(round(share * total), 1, max(1, total - 1)), False
    ).astype(int)
    folds = np.isin(splits.folds, tested).astype(np.int64)
    return _checked(splits._replace(folds=folds, only_last=True), group)


def some_of_each(
    task: Task | TableTask, share: float, random: np.random.Generator
) -> Task | TableTask:
    """Of each class, at least one. With the same seed, a larger share has all of a smaller."""
    splits = _divided(task, 2, None, None)
    strata = _strata_of_atoms(task) if isinstance(task, Task) else _strata_of_rows(task, True)
    order = random.permutation(len(strata))
    parts = (order[strata[order] == stratum] for stratum in np.unique(strata))
    return splits.take(
        np.sort(np.concatenate([rows[: max(1, round(share * len(rows)))] for rows in parts]))
    )


def _checked(splits: Splits, group: str | None) -> Splits:
    is_whole = len(splits.folds) == 1
    if len(np.unique(splits.folds)) < 2 or len(splits.tested) < (
        2 if is_whole and not splits.only_last else 1
    ):
        hint = "Try fewer folds."
        raise DataError("there are too few examples or groups to divide into folds", hint=hint)
    if untested := int((splits.folds != splits.folds[0]).any(axis=0).sum()):
        splits.notes.append(
            f"{count(untested, 'example')} with a {group} in two folds could not be tested."
        )
    return splits


def _strata_of_rows(task: TableTask, by_size: bool) -> np.ndarray:
    assert task.labels
    if task.labels.target.classes:
        return task.labels.values
    ranks = np.argsort(np.argsort(task.labels.values, kind="stable"))
    return ranks * _NUMBER_STRATA // len(ranks) * by_size


def by_periods(task: TableTask, folds: float, times: Floats) -> Splits:
    """Into one more period than `folds`, of about equal size; or if that is below 1, into the
    last such share and the rest. No moment is divided."""
    known = np.sort(times[times > NO_TIME])
    if len(np.unique(known)) < 2:
        raise DataError("the examples do not have two different times to divide them by")
    shares = np.array([1 - folds]) if folds < 1 else np.arange(1, folds + 1) / (folds + 1)
    starts = known[(shares * len(known) + 1e-9).astype(np.intp)]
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
