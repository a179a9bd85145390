"""Tables, with the indexes and the converted columns that joins have asked for so far."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from relearn.data.catalog import Names, table_called
from relearn.data.dates import NO_TIME, ticks
from relearn.data.keys import own_codes, shared_codes
from relearn.data.matching import converted
from relearn.data.notation import GAPS
from relearn.data.table import Column, Field, Table
from relearn.data.texts import texts_of
from relearn.engine.jit import Floats, Ids, Mask
from relearn.errors import DataError, did_you_mean, some_of
from relearn.features import kernels
from relearn.features.aggregates import Clock, Join
from relearn.features.bags import Bags, Splitting, bags_of
from relearn.features.kernels import Index

Value = TypeVar("Value")


class Store:
    """A table of None is the examples'. What holds of the others alone is kept in `related`."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        examples: Table,
        related: dict[Hashable, Any] | None = None,
    ) -> None:
        self.tables, self.examples = tables, examples
        self._own: dict[Hashable, Any] = {}
        self._related = {} if related is None else related

    def _once(self, key: tuple[Hashable, ...], make: Callable[[], Value]) -> Value:
        """A key is a purpose, a table and what else it takes."""
        kept = self._own if key[1] is None else self._related
        if (found := kept.get(key)) is None:
            found = kept[key] = make()
        return found

    def table(self, name: str | None) -> Table:
        if name is None:
            return self.examples
        if (found := table_called(self.tables, name)) is None:
            hint = did_you_mean(name, self.tables) or f"It has {some_of([*self.tables], 20)}."
            raise DataError(f"the data lacks the table {name}, which the model uses", hint=hint)
        return self.tables[found]

    def _field(self, title: str | None, name: str) -> Field:
        table = self.table(title)
        if (position := table.find(name)) is None:
            hint = did_you_mean(name, table.names) or f"It has {some_of(table.names, 20)}."
            raise DataError(f"{title or 'the data'} lacks {name}, which the model uses", hint=hint)
        return table.field(position)

    def cells(self, table: str | None, column: Column) -> Floats:
        def make() -> Floats:
            field = self._field(table, column.name)
            return (
                field.cells
                if field.column == column
                else converted(field, column, self.table(table))
            )

        return self._once(("cells", table, column), make)

    def ticks(self, table: str | None, column: Column) -> Floats:
        return self._once(
            ("ticks", table, column), lambda: ticks(self.cells(table, column), column)
        )

    def codes(self, table: str | None, column: Column) -> tuple[Ids, int]:
        """For telling values apart, even new ones. Letter case does not."""

        def make() -> tuple[Ids, int]:
            field = self._field(table, column.name)
            if field.column.kind != "category":
                return own_codes([Field(field.column, field.cells)])[1:]
            seen: dict[str, int] = dict.fromkeys(GAPS, -1)
            folded = [
                seen.setdefault(text.strip().lower(), len(seen)) for text in field.column.levels
            ]
            places = np.fmax(field.cells, -1).astype(np.intp)
            return np.array([*folded, -1], np.int32)[places], len(seen)

        return self._once(("codes", table, column.name), make)

    def bags(self, table: str | None, name: str) -> tuple[Bags, np.ndarray]:
        """Which words each distinct text has, and each row's position among those."""

        def make() -> tuple[Bags, np.ndarray]:
            texts, codes = texts_of(self._field(table, name))
            bags = bags_of(texts, Splitting())
            bags.counts.data[:] = 1
            return bags, codes

        return self._once(("bags", table, name), make)

    def having(self, table: str | None, name: str, word: str) -> Mask:
        def make() -> Mask:
            bags, codes = self.bags(table, name)
            found = np.zeros(bags.counts.shape[0], np.bool_)
            if word in bags.words:
                by_word = self._once(("by word", table, name), bags.counts.tocsc)
                found[by_word[:, [bags.words.index(word)]].indices] = True
            return found[codes]

        return self._once(("having", table, name, word), make)

    def index(self, table: str | None, join: Join) -> Index:
        return self._once(("index", table, join), lambda: self._indexed(table, join))

    def _keys(self, table: str | None, names: Names) -> list[Field]:
        return [self._field(table, name) for name in names]

    def _indexed(self, table: str | None, join: Join) -> Index:
        near, far, size = shared_codes(
            self._keys(table, join.near), self._keys(join.table, join.far)
        )
        times = self._times(join)
        # Sorting pays only where a key's rows are asked for again and again.
        sorts = table is not None or join.is_single or len(near) > 2 * size
        is_in_order = times is None or not sorts or (times[1:] >= times[:-1]).all()
        order = np.arange(len(far)) if times is None or is_in_order else np.argsort(times)
        starts, rows = np.zeros(size + 2, np.int64), np.zeros(len(far), np.int32)
        kernels.group_rows(far, order, starts, rows)
        return Index(near, starts, rows, np.empty(0) if times is None else times.take(rows), sorts)

    def _times(self, join: Join) -> Floats | None:
        """When each row came to be known. One whose stamp is missing may be from any time."""
        if join.stamp:
            times = self.ticks(join.table, join.stamp)
            times = times + join.lag if join.lag else times
            return np.fmin(times, np.inf) if np.isnan(times).any() else times
        found = []
        for guard in join.guards:  # a row whose parent is not there may be from any time as well
            has_key = np.all(
                [np.isfinite(key.cells) for key in self._keys(join.table, guard.near)], axis=0
            )
            found.append(
                np.where(has_key, self._of_parents(join.table, guard, -1, np.inf), -np.inf)
            )
        return np.max(found, axis=0) if found else None

    def _of_parents(self, table: str | None, join: Join, end: int, otherwise: float) -> Floats:
        """For each row, the time of the first of those that it joins; or with -1, of the last."""
        codes, starts, _, times, _ = self.index(table, join._replace(is_single=True))
        low, high = starts[codes], starts[codes + 1]
        places = np.where((codes >= 0) & (low < high), high - 1 if end else low, -1)
        return np.append(times, otherwise)[places]

    def cutoffs(self, clock: Clock | None) -> Floats:
        def make() -> Floats:
            if clock is None:
                return np.zeros(len(self.examples))
            if clock.through:
                found = self._of_parents(
                    None, clock.through._replace(stamp=clock.column), 0, np.nan
                )
            else:
                found = self.ticks(None, clock.column)
            return np.where(np.isfinite(found), found, NO_TIME)

        return self._once(("cutoffs", None, clock), make)
