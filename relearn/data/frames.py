"""Tables from what Python programs hold: arrays, sparse matrices and data frames."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import partial
from math import nan
from numbers import Real
from typing import Any

import numpy as np

from relearn.data import notation, spelling
from relearn.data.table import (
    TEXT,
    Column,
    Doubt,
    Field,
    Table,
    is_sparse,
    number_text,
    numbered_columns,
)
from relearn.engine.jit import Floats, Longs
from relearn.errors import DataError

_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ][\d:.]+(?P<zone>Z|[-+][\d:]+)?)?")
_GLANCE, MANY = 1000, 200_000
_FEW_CODES = 20  # whole numbers that come as strings are labels, unless there are more than this


def is_frame(data: object) -> bool:
    return hasattr(data, "columns") and hasattr(data, "__arrow_c_stream__")


def holds_booleans(data: Any, name: str) -> bool:
    names = is_frame(data) and (getattr(data, "column_names", None) or list(data.columns))
    return bool(names and name in names and np.asarray(data[name]).dtype == np.bool_)


def as_table(data: Any, by_column: bool = False) -> Table:
    """An array of floats is used as it is, with no copy."""
    if isinstance(data, Table):
        return data
    if is_frame(data):
        return _from_frame(data, by_column)
    if is_sparse(data) and data.ndim == 2:
        from scipy.sparse import csr_array

        values = csr_array(data, dtype=float)
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
        return Table(numbered_columns(values.shape[1]), values, named=False)
    if hasattr(data, "mask") and isinstance(data, np.ma.MaskedArray):
        data = np.where(
            data.mask,
            nan if data.dtype.kind in "fiub" else np.array(None),
            data.data,
        )
    array = np.asarray(data, object if isinstance(data, list | tuple) else None)
    if array.ndim == 1 and array.dtype.kind in "OUT" and (texts := _texts(array.tolist())):
        return Table.of([texts], len(array), named=False)
    if array.ndim != 2:
        raise DataError(
            f"expected a table with rows of equal length, but got an array of shape {array.shape}",
            hint="Reshape your data to (rows, columns), or read files with relearn.load.",
        )
    columns = numbered_columns(array.shape[1])
    if array.dtype.kind in "fiub":
        dtype = np.float32 if array.dtype == np.float32 else np.float64
        return Table(columns, np.require(array, dtype, ["C", "A", "E"]), named=False)
    fields = [array_field(c.name, cells) for c, cells in zip(columns, array.T, strict=True)]
    return Table.of(fields, len(array), named=False)


def _texts(values: list[object]) -> Field | None:
    """A list of strings is one column, which is known to hold text."""
    others = [value for value in values if not isinstance(value, str)]
    if len(others) == len(values) or not all(str(v) in ("None", "nan", "<NA>") for v in others):
        return None
    return text_field("c1", values)


def text_field(name: str, values: Sequence[object], style: str = TEXT) -> Field:
    """Whatever is not a string is a gap."""
    places: dict[str, int] = {}
    codes = [places.setdefault(v, len(places)) if isinstance(v, str) else nan for v in values]
    return Field(Column(name, "category", tuple(places), style), np.array(codes, float))


def distinct_names(names: Sequence[str], where: str = "") -> list[str]:
    """A column with no name is called by its place."""
    names = [name or f"c{n + 1}" for n, name in enumerate(names)]
    if len(set(names)) < len(names):
        name = Counter(names).most_common(1)[0][0]
        raise DataError(f"{where}two columns are called {name}", hint="Rename one of them.")
    return names


def _from_frame(frame: Any, by_column: bool) -> Table:
    index = getattr(frame, "index", None) if by_column and hasattr(frame, "iloc") else None
    if index is not None and (any(index.names) or index.dtype.kind == "M"):  # a key, or a time
        frame = frame if {*index.names} & {*frame.columns} else frame.reset_index()
    labels = getattr(frame, "column_names", None) or list(frame.columns)
    named = all(isinstance(label, str) for label in labels) or labels != [*range(len(labels))]
    names = distinct_names([str(label) if named else "" for label in labels])
    is_pandas = hasattr(frame, "iloc")
    if is_pandas and all(isinstance(t, np.dtype) and t.kind == "f" for t in set(frame.dtypes)):
        return Table(tuple(map(Column, names)), as_table(frame.to_numpy()).values, named)
    import pyarrow as pa

    if not is_pandas:
        try:
            arrow = pa.table(frame)
        except pa.ArrowException as error:
            raise DataError(f"cannot read the frame: {error}") from None
        fields = [*map(arrow_field, names, arrow.columns)]
        return Table.of(fields, arrow.num_rows, by_column, named=named)
    fields = []
    for name, (_, series) in zip(names, frame.items(), strict=True):
        if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
            fields.append(array_field(name, series.to_numpy()))
            continue
        try:
            fields.append(arrow_field(name, pa.array(series)))
        except (pa.ArrowException, TypeError, OverflowError):  # its cells are of several types
            fields.append(array_field(name, series.to_numpy(object, na_value=None)))
    return Table.of(fields, len(frame), by_column, named=named)


def stored_table(arrow: Any) -> Table:
    """Of a file or a database, whose strings people typed: their case and spaces mean nothing."""
    names = distinct_names(arrow.column_names)
    fields = [*map(partial(arrow_field, as_typed=True), names, arrow.columns)]
    return Table.of(fields, arrow.num_rows, True)


def array_field(name: str, cells: np.ndarray) -> Field:
    kind = cells.dtype.kind
    if kind == "c":
        raise DataError("Complex data not supported")
    if kind == "b":
        return spelling.categories(name, ["false", "true"], cells.astype(np.int64))
    if kind in "iu" and len(cells) and max(int(cells.max()), -int(cells.min())) > 2**53:
        return array_field(name, cells.astype(str))
    if kind in "fiu":
        return Field(Column(name), cells.astype(float, copy=False))
    if kind in "Mm":
        spans = cells - np.datetime64(0, "s") if kind == "M" else cells
        return Field(
            Column(name, "date" if kind == "M" else "number"), spans / np.timedelta64(1, "D")
        )
    values = cells.tolist()
    if all(value is None or isinstance(value, Real) for value in values):
        return Field(Column(name), np.array(values, float))
    places: dict[str, int] = {}
    codes = np.array([places.setdefault(text_of(value), len(places)) for value in values])
    return (
        _from_strings(name, [*places], codes)
        if kind == "O"
        else spelling.interpret(name, [*places], codes)
    )


def text_of(value: object) -> str:
    """A cell of a workbook or of an array of objects, as a text file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, date | datetime):
        return value.isoformat()
    if isinstance(value, time):
        value = datetime.combine(date.min, value.replace(tzinfo=None)) - datetime.min
    if isinstance(value, timedelta):
        return number_text(value / timedelta(days=1))
    return "" if value is None else str(value)


def _from_strings(name: str, texts: Sequence[str], codes: Longs, as_typed: bool = False) -> Field:
    if len(texts) <= _FEW_CODES and all(text.isdigit() for text in texts):
        return spelling.words(name, texts, codes)._replace(source=lambda: (texts, codes))
    if not as_typed:
        return spelling.interpret(name, texts, codes)
    found = spelling.interpret(name, [*map(str.strip, texts)], codes, any_case=True)
    return found._replace(source=lambda: (texts, codes))


def arrow_field(name: str, array: Any, as_typed: bool = False) -> Field:
    import pyarrow as pa

    types, kind = pa.types, array.type
    if types.is_nested(kind):
        hint = "Leave it out, or give its items as a table of their own in the background."
        doubt = Doubt(-1, f"the column {name} holds lists or records", hint)
        return Field(Column(name, "category"), np.full(len(array), nan), doubt)
    if types.is_date(kind) or types.is_time(kind):
        is_date = types.is_date(kind)
        array = array.cast(pa.timestamp("ms")) if is_date else array.cast(pa.time64("ns"))
    if types.is_temporal(kind):
        spans = arrow_numbers(array.cast(pa.int64())) / _PER_DAY[array.type.unit]
        style = notation.ZONED if getattr(kind, "tz", None) else ""
        return Field(
            Column(name, "date", style=style) if types.is_timestamp(array.type) else Column(name),
            spans,
        )
    if types.is_floating(kind) or types.is_decimal(kind) or types.is_null(kind):
        return Field(Column(name), arrow_numbers(array))
    if types.is_integer(kind) and not (abs(numbers := arrow_numbers(array)) > 2**53).any():
        return Field(Column(name), numbers)
    if (types.is_string(kind) or types.is_large_string(kind)) and (found := in_bulk(name, array)):
        return found
    declared = types.is_dictionary(kind) or types.is_boolean(kind) or types.is_integer(kind)
    if declared:
        return spelling.categories(name, *arrow_texts(array))
    return _from_strings(name, *arrow_texts(array), as_typed)


class ManyTexts(Sequence[str]):
    """Levels that are too many to make Python strings of, or to sort: names of rows, as a rule."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, place: Any) -> Any:
        return (
            self.array[place].to_pylist() if isinstance(place, slice) else self.array[place].as_py()
        )

    def __iter__(self) -> Iterator[str]:
        return (text for n in range(0, len(self), MANY) for text in self[n : n + MANY])

    def positions(self, texts: Sequence[str | None]) -> Longs:
        """-1 for those that are not here."""
        import pyarrow as pa
        from pyarrow import compute

        if texts is self:
            return np.arange(len(self))
        wanted = texts.array if isinstance(texts, ManyTexts) else pa.array(texts, self.array.type)
        return _filled(compute.index_in(wanted, self.array).cast("int64"), np.int64, -1)

    def resembling(self, texts: Sequence[str | None]) -> list[str]:
        """Those that are among `texts`, but for their letter case."""
        import pyarrow as pa
        from pyarrow import compute

        own, wanted = map(compute.utf8_lower, (self.array, pa.array(texts, self.array.type)))
        return [*self.array.filter(compute.is_in(own, wanted)).to_pylist()]


def in_bulk(name: str, texts: Any) -> Field | None:
    """ISO dates, and names of which few recur, read by Arrow alone. None for any other text."""
    import pyarrow as pa
    from pyarrow import compute

    sample = [t for t in texts[:_GLANCE].to_pylist() if t and t.lower() not in notation.GAPS]
    moments = [*map(_ISO.fullmatch, sample[:20])]
    is_iso = bool(moments) and all(moments)
    is_names = len(texts) > MANY and len(set(sample)) > 0.9 * _GLANCE
    is_names = is_names and not any(map(notation.is_value, sample[:20]))
    if is_iso:
        kind = pa.timestamp("us", "UTC" if moments[0] and moments[0]["zone"] else None)
        for has_gaps in (False, True):
            with suppress(pa.ArrowInvalid):
                field = arrow_field(name, (_without_gaps(texts) if has_gaps else texts).cast(kind))
                return field._replace(
                    source=partial(arrow_texts, texts) if len(texts) <= MANY else None
                )
        return None
    if not is_names:
        return None
    encoded = compute.dictionary_encode(_whole(_without_gaps(texts)))
    if len(encoded.dictionary) <= MANY:
        return None
    return Field(
        Column(name, "category", ManyTexts(encoded.dictionary)), arrow_numbers(encoded.indices)
    )


def _without_gaps(texts: Any) -> Any:
    import pyarrow as pa
    from pyarrow import compute

    is_gap = compute.match_substring_regex(texts, notation.GAP_PATTERN)
    return compute.if_else(is_gap, pa.nulls(len(texts), texts.type), texts)


def arrow_numbers(array: Any) -> Floats:
    import pyarrow as pa

    return _filled(_whole(array.cast(pa.float64(), safe=False)), np.float64, nan)


def arrow_texts(array: Any) -> tuple[list[str], Longs]:
    """The distinct values, and each row's position among them; -1 for a null."""
    encoded = _whole(array).dictionary_encode()
    codes = _filled(encoded.indices.cast("int64"), np.int64, -1)
    values = encoded.dictionary.to_pylist()
    return values if {*map(type, values)} == {str} else [*map(text_of, values)], codes


def _whole(array: Any) -> Any:
    if not hasattr(array, "chunks"):
        return array
    return array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()


def _filled(array: Any, dtype: type, gap: float) -> np.ndarray:
    """As `to_numpy`, which would take a third of a second to import pandas."""
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()
    part = slice(array.offset, array.offset + len(array))
    values: np.ndarray = np.frombuffer(data, dtype, part.stop)[part]
    if not array.null_count:
        return values
    valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[part]
    return np.where(valid, values, gap)
