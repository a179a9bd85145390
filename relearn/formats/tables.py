"""Reads a table from a file of any known kind."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from relearn.data.frames import stored_table, text_of
from relearn.data.matching import with_categories
from relearn.data.table import Table, number_text, positions_of
from relearn.errors import ReadError
from relearn.formats import arff, c45, delimited
from relearn.formats.cells import SEPARATOR, Hints, Rows, Sheet, row_of
from relearn.formats.suffixes import C45, PARQUET, WORKBOOKS, sibling


def read(path: Path, hints: Hints) -> Sheet:
    suffix = path.suffix.lower()
    described = sibling(path, ".names") if suffix in C45 else None
    if described and (names := c45.read_names(described)):
        sheet = c45.read(path, names)
    elif suffix == ".arff":
        sheet = arff.read(path)
    elif suffix in PARQUET or path.is_dir():
        sheet = Sheet(_parquet(path))
    elif suffix in WORKBOOKS:
        return _workbook(path, hints)
    else:
        return delimited.read(path, hints)
    return sheet._replace(table=with_categories(sheet.table, hints.categories))


def _parquet(path: Path) -> Table:
    import pyarrow
    from pyarrow.parquet import ParquetFile, read_table

    try:
        found = read_table(path) if path.is_dir() else ParquetFile(path).read()
    except (pyarrow.ArrowException, OSError) as error:
        raise ReadError(f"cannot read {path} as Parquet: {error}") from None
    is_time = pyarrow.types.is_temporal
    kept = [
        n
        for n, f in enumerate(found.schema)
        if not f.name.startswith("__index_level_") or is_time(f.type)
    ]
    return replace(stored_table(found.select(kept)), locate=partial(row_of, str(path)))


def _workbook(path: Path, hints: Hints) -> Sheet:
    """The first sheet with an expected column, or else the first with rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for name in book.sheet_names
        }
    except (CalamineError, OSError) as error:
        hint = "If it is text with separators, end its name in .csv."
        raise ReadError(f"cannot read {path} as a workbook: {error}", hint=hint) from None
    filled = [name for name, rows in sheets.items() if len(rows) > 1]
    if not filled:
        raise ReadError(f"{path} is empty")

    def has_expected(name: str) -> bool:
        cells = [text_of(cell).strip() for row in sheets[name][:30] for cell in row]
        return any(place is not None for place in positions_of(list(hints.names), cells))

    name = next(filter(has_expected, filled), filled[0])
    lines = (SEPARATOR.join(map(_on_one_line, row)) for row in sheets[name])
    sheet = delimited.read_rows(Rows(f"{path}[{name}]", "\n".join(lines)), hints)
    if len(filled) > 1:
        warning = f"Read only the sheet {name} of {path}, which has {len(filled)}."
        sheet = sheet._replace(warnings=(*sheet.warnings, warning))
    return sheet


def _on_one_line(cell: object) -> str:
    return number_text(cell) if type(cell) is float else " ".join(text_of(cell).split())
