"""Reads a large table a part at a time, so that it need not fit in memory."""

import codecs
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
from relearn.logic.source import decoded

PART_BYTES = 1 << 25
_DELIMITED = ".csv", ".tsv", ".tab"
_MOST_TITLES, _PARQUET_CELLS = 30, 1 << 22


def parts_of(path: Path, hints: Hints) -> Iterator[Table] | None:
    """None for a file that is small, or of a kind that is only read whole."""
    suffix = path.suffix.lower()
    if not (path.is_file() and hints.names and path.stat().st_size > PART_BYTES):
        return None
    if suffix in PARQUET:
        return _of_parquet(path)
    blocks = _blocks(path) if suffix in _DELIMITED else iter(())
    if (first := next(blocks, None)) is None:
        return None
    if (rows := delimited.rows_in(path, first)).delimiter not in first:  # spaces, as a rule
        return None
    for _, end, cells in islice(rows.records(), _MOST_TITLES):
        if any(place is not None for place in positions_of([*hints.names], cells)):
            return _of_text(rows, rows.text[:end], blocks, hints)
    return None


def _blocks(path: Path) -> Iterator[str]:
    """Each ends with a line, and outside any quotes unless those do not pair up."""
    with path.open("rb") as file:
        if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
            return
        while data := file.read(PART_BYTES) + file.readline():
            lines, is_open, size = [data], data.count(b'"') % 2, 0
            while is_open and size < PART_BYTES and (line := file.readline()):
                lines.append(line)
                is_open, size = is_open ^ line.count(b'"') % 2, size + len(line)
            yield decoded(b"".join(lines))


def _of_text(first: Rows, heading: str, blocks: Iterator[str], hints: Hints) -> Iterator[Table]:
    """Each later part is given the first one's heading."""
    file, delimiter, line = first.file, first.delimiter, 1
    for text in chain([""], blocks):
        rows = delimited.with_quoting(file, heading + text, delimiter, line) if text else first
        yield by_rows(delimited.read_rows(rows, hints).table)
        line += rows.text.count("\n") - heading.count("\n")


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
