"""Reads a large table a part at a time, so that it need not fit in memory."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from relearn.data.catalog import by_rows
from relearn.data.frames import as_table
from relearn.data.table import Table, positions_of
from relearn.errors import ReadError
from relearn.formats import delimited
from relearn.formats.cells import Hints, Rows, row_of
from relearn.formats.suffixes import PARQUET

_DELIMITED = ".csv", ".tsv", ".tab"
_MOST_TITLES, _PARQUET_CELLS = 30, 1 << 22


def parts_of(path: Path, hints: Hints) -> Iterator[Table] | None:
    """None for a file that is small, has no header, or is of a kind that is only read whole."""
    if not (path.is_file() and hints.names and path.stat().st_size > delimited.BLOCK_BYTES):
        return None
    if path.suffix.lower() in PARQUET:
        return _of_parquet(path)
    if path.suffix.lower() in _DELIMITED:
        first = next(blocks := delimited.in_blocks(path))
        for _, end, cells in islice(first.records(), _MOST_TITLES):
            if any(place is not None for place in positions_of([*hints.names], cells)):
                later = map(partial(_headed, replace(first, text=first.text[:end])), blocks)
                return (by_rows(delimited.read_rows(r, hints).table) for r in chain([first], later))
    return None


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
