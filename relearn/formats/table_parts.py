"""Reads a large table a part at a time, so that it need not fit in memory."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, pairwise
from pathlib import Path

from relearn.data.frames import as_table
from relearn.data.matching import converted
from relearn.data.table import Column, Field, Table
from relearn.errors import DataError, ReadError
from relearn.formats import delimited
from relearn.formats.cells import Hints, Rows, Sheet, row_of
from relearn.formats.headers import top_of
from relearn.formats.suffixes import PARQUET

_DELIMITED = ".csv", ".tsv", ".tab"
_PARQUET_CELLS = 1 << 22


def parts_of(path: Path, hints: Hints) -> Iterator[Sheet] | None:
    """None for a file that is small, has no header, or is of a kind that is only read whole."""
    if not (path.is_file() and hints.names and path.stat().st_size > delimited.BLOCK_BYTES):
        return None
    if path.suffix.lower() in PARQUET:
        return map(Sheet, _of_parquet(path))
    if path.suffix.lower() not in _DELIMITED:
        return None
    first = next(delimited.in_blocks(path))
    if not (top := top_of(first, hints)).header:
        return None
    return _settled(partial(_of_text, path, replace(first, text=first.text[: top.end]), hints))


def _of_text(path: Path, heading: Rows, hints: Hints) -> Iterator[Sheet]:
    blocks = delimited.in_blocks(path)
    every = chain([next(blocks)], map(partial(_headed, heading), blocks), [None])
    for rows, following in pairwise(every):
        assert rows
        yield delimited.read_rows(rows, hints, ends=following is None)


def _settled(sheets: Callable[[], Iterator[Sheet]]) -> Iterator[Sheet]:
    """Dates or numbers that one part leaves ambiguous are read as another part shows them."""

    @cache
    def shown(name: str) -> Column | None:
        columns = (column for sheet in sheets() for column in sheet.table.columns)
        return next(
            (c for c in columns if c.name == name and c.kind != "category" and c.style), None
        )

    for sheet in sheets():
        table = sheet.table
        fields = [*map(table.field, range(len(table.columns)))]
        for n, field in enumerate(fields):
            if field.doubt and (column := shown(field.column.name)):
                with suppress(DataError):  # which matters only if the model uses it
                    fields[n] = Field(column, converted(field, column, table))
        yield sheet._replace(table=Table.of(fields, len(table), locate=table.locate))


def _headed(heading: Rows, rows: Rows) -> Rows:
    """A block with no quotes can be read as the heading is."""
    line, quoted = rows.first_line - heading.text.count("\n"), rows.quoted
    quoted = quoted or (heading.quoted and '"' not in rows.text)
    return replace(rows, text=heading.text + rows.text, first_line=line, quoted=quoted)


def _of_parquet(path: Path) -> Iterator[Table]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    def locate(before: int, row: int) -> str:
        return row_of(str(path), before + row)

    try:
        file, before = ParquetFile(path), 0
        for batch in file.iter_batches(1 + _PARQUET_CELLS // len(file.schema_arrow)):
            yield replace(as_table(pyarrow.table(batch)), locate=partial(locate, before))
            before += batch.num_rows
    except (pyarrow.ArrowException, OSError) as error:
        raise ReadError(f"cannot read {path} as Parquet: {error}") from None
