"""Runs the scoring kernel over binding tables."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from relearn.control import Workers
from relearn.engine import join_kernels as kernels
from relearn.engine.database import Database
from relearn.engine.index import Index
from relearn.engine.jit import Floats, Ids, Longs
from relearn.engine.views import Stored, Tabled
from relearn.search.layout import Layout, Test
from relearn.search.literals import Access

_WORTH_THREADS = 100_000  # row tests
_WORK_PER_TABLE = 20_000
_SLICE = 2_000_000  # row tests in one kernel call, so that a stop is noticed soon


class Menu:
    """Some tests of a layout, encoded for the kernel."""

    def __init__(self, layout: Layout, numbers: Longs, encoded: Ids) -> None:
        self.layout = layout
        self.numbers = numbers
        self.encoded = encoded
        tests = [layout.tests[number] for number in numbers.tolist()]
        self.accesses = list({t.access: None for t in tests if t.access and not t.is_implied})
        self.histograms = int((encoded[:, kernels.KIND] >= kernels.VALUE).sum())
        self.constants = [t.access for t in tests if t.access and t.kind == kernels.MATCHED_VALUE]
        self.ready_at = -1


def encode(tests: Sequence[Test], width: int) -> Ids:
    padding = [0] * width
    rows = []
    for test in tests:
        if test.is_implied:  # it needs no index: column 0 equals itself in every row
            rows.append([kernels.EQUAL, *padding][:width])
            continue
        keys = test.keys
        if test.access is None:
            # An offset is how far its first argument lies above its second.
            keys = keys[::-1] if test.kind == kernels.OFFSET else (keys * 2)[:2]
        rows.append([test.kind, test.access.number if test.access else 0, *keys, *padding][:width])
    return np.array(rows, np.int32).reshape(len(rows), width)


class Scores(NamedTuple):
    tests: Ids  # positions in the menu
    values: Ids
    sums: Floats


class Scorer:
    """Lists the indexes that tests use by their addresses, and keeps them alive and current."""

    def __init__(self, database: Database, workers: Workers) -> None:
        self.database = database
        self.workers = workers
        self.indexes = np.zeros((64, 2), np.int64)
        self.placed: dict[Access, Index] = {}
        self.version = 0  # changes whenever an index may be out of date
        # A recursive literal gets a new view, and so another chance, with each new theory.
        self.ill_typed: set[tuple[Stored | Tabled, tuple[int | None, ...], Layout]] = set()

    def place(self, access: Access) -> None:
        index = access.index
        if self.placed.get(access) is index:
            return
        self.placed[access] = index
        if access.number >= len(self.indexes):
            self.indexes = np.pad(self.indexes, ((0, access.number), (0, 0)))
        self.indexes[access.number] = index.array.ctypes.data, len(index.array)

    def prepare(self, layout: Layout, test: Test, table: Ids) -> bool:
        """Work out whatever the test asks of rule-defined predicates. False if that goes wrong."""
        assert test.access is not None
        key = test.access.view, test.columns, layout
        if key not in self.ill_typed and not test.access.prepare(
            table, np.array(test.keys, np.int32)
        ):
            self.ill_typed.add(key)
        self.version += 1
        return key not in self.ill_typed

    def score(self, jobs: Sequence[tuple[Menu, Ids]], statistics: Floats) -> list[Scores]:
        """Score each menu on its table. Calls that were missing are made, and tried again."""
        results = self._run([(menu, menu.encoded, table) for menu, table in jobs], statistics)
        again, retried = [], []
        for number, ((menu, table), scores) in enumerate(zip(jobs, results, strict=True)):
            if len(scores.values) and scores.values.min() == kernels.UNANSWERED:
                tests = menu.layout.tests
                missed = scores.tests[scores.values == kernels.UNANSWERED]
                usable = [self.prepare(menu.layout, tests[n], table) for n in menu.numbers[missed]]
                again.append((menu, menu.encoded[missed[usable]], table))
                retried.append((number, missed[usable]))
        for (number, positions), late in zip(retried, self._run(again, statistics), strict=True):
            early = results[number]
            answered = early.values != kernels.UNANSWERED
            places = np.concatenate([early.tests[answered], positions[late.tests]])
            order = np.argsort(places, kind="stable")  # as if nothing had been missing
            results[number] = Scores(
                places[order],
                np.concatenate([early.values[answered], late.values])[order],
                np.hstack([early.sums[:, answered], late.sums])[:, order],
            )
        return results

    def _run(self, jobs: Sequence[tuple[Menu, Ids, Ids]], statistics: Floats) -> list[Scores]:
        for menu, _, _ in jobs:
            if menu.ready_at != self.version:
                for access in menu.accesses:
                    self.place(access)
                menu.ready_at = self.version
        numbers = self.database.symbols.numbers
        work = sum(len(encoded) * table.shape[1] for _, encoded, table in jobs)
        self.database.watch.work += work + _WORK_PER_TABLE * len(jobs)
        threaded = self.workers.jobs > 1 and work > _WORTH_THREADS
        size = min(_SLICE, work // (2 * self.workers.jobs) + 1) if threaded else _SLICE
        slices = [
            (number, start, step)
            for number, (_, encoded, table) in enumerate(jobs)
            for step in [max(1, size // max(1, table.shape[1]))]
            for start in range(0, max(1, len(encoded)), step)
        ]

        def run(batch: Sequence[tuple[int, int, int]]) -> list[Scores]:
            longest = max(jobs[number][2].shape[1] for number, _, _ in batch)
            by_symbol = np.empty(max(len(numbers), 2 * kernels.MAX_OFFSET + 1), np.int32)
            values, passed = np.empty((2, longest), np.int32)
            scratch = np.empty(longest, np.int64), values, passed, by_symbol
            found = []
            for number, start, step in batch:
                self.database.watch.check()
                menu, encoded, table = jobs[number]
                encoded = encoded[start : start + step]
                room = len(encoded) + min(step, menu.histograms) * min(
                    table.shape[1], len(by_symbol)
                )
                room += sum(
                    min(self.placed[a].payload.shape[1], len(numbers)) for a in menu.constants
                )
                entries, sums = np.empty((3, room), np.int32), np.empty((len(statistics), room))
                used = kernels.tally(
                    self.indexes, table, encoded, numbers, statistics, scratch, entries, sums
                )
                found.append(Scores(entries[0, :used] + start, entries[1, :used], sums[:, :used]))
            return found

        if not slices:
            return []
        count = min(len(slices), 2 * self.workers.jobs) if threaded else 1
        batches = self.workers.map(run, [slices[n::count] for n in range(count)])
        parts: list[list[Scores]] = [[] for _ in jobs]
        for n, (number, _, _) in enumerate(slices):
            parts[number].append(batches[n % count][n // count])
        return [
            found[0] if len(found) == 1 else Scores(*map(np.hstack, zip(*found, strict=True)))
            for found in parts
        ]

    def holds(self, layout: Layout, test: Test, table: Ids) -> Ids | None:
        """What `kernels.evaluate` gives for each row, or None if the test is ill-typed."""
        encoded = encode([test], kernels.COLUMNS + max(2, len(test.keys)))[0]
        slots, values = np.empty(table.shape[1], np.int64), np.empty(table.shape[1], np.int32)
        while True:
            if test.access:
                self.place(test.access)
            numbers = self.database.symbols.numbers
            if kernels.evaluate(self.indexes, table, encoded, numbers, slots, values):
                return values
            if not self.prepare(layout, test, table):
                return None
