"""Puts new data into the terms of the columns that a model was learned from."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import count
from math import nan

import numpy as np

from relearn.data import dates, notation, spelling
from relearn.data.bins import MAX_BINS
from relearn.data.table import (
    Column,
    Doubt,
    Field,
    Matrix,
    Table,
    cell_text,
    dense,
    folded,
    is_sparse,
    positions_of,
)
from relearn.engine.jit import Floats, Longs
from relearn.errors import DataError, did_you_mean, printable, some_of

_TRUTH = {"true": "1", "false": "0"}
NO_AND_YES = ("no", "yes"), ("n", "y"), ("f", "t"), ("false", "true")
_NAMES = re.compile(r"[a-z][!-~]*+(?: [a-z][!-~]*+|(?!))*+")
_SPELLINGS = 20  # of two words, at most
_WORDY_NUMBERS = {*_TRUTH, "inf", "infinity"}


def matched(
    table: Table, columns: Sequence[Column], needed: Collection[int] | None = None
) -> Matrix:
    """The table's cells for these columns, found by name. A new category becomes a gap."""
    if table.columns == tuple(columns):
        return table.values
    places = positions_of([column.name for column in columns], table.names)
    wanted = range(len(columns)) if needed is None else needed
    if absent := [columns[n].name for n in sorted(wanted) if places[n] is None]:
        raise _lacking(table, absent, places)
    if not table.columns:
        return np.full((len(table), len(columns)), nan)
    chosen = table.select([place or 0 for place in places])
    for n in wanted:
        if notation.PER_CENT in chosen.columns[n].style + columns[n].style:
            _refuse_other_scale(chosen.field(n), columns[n], table)
        if "," in columns[n].style and chosen.columns[n].style == ".":
            _refuse_other_mark(chosen.field(n), table)
    changed = [n for n in wanted if not _reads_as(chosen.columns[n], columns[n])]
    if not changed:
        return chosen.values
    values = dense(chosen.values).astype(float, copy=chosen is table)
    for n in changed:
        values[:, n] = converted(chosen.field(n), columns[n], table)
    return values


def unseen_categories(
    table: Table, columns: Sequence[Column], values: Matrix, used: Collection[int]
) -> list[str]:
    """A warning for each column that `matched` has made mostly gaps: it may have been recoded."""
    if values is table.values or is_sparse(values):
        return []
    warnings = []
    for n in sorted(n for n in used if 0 < len(columns[n].levels) < MAX_BINS):
        if 2 * (is_lost := np.isnan(values[:, n])).sum() > len(table):
            field = table.field(table.position(columns[n].name, "a column"))
            is_lost &= np.isfinite(field.cells)
            if 2 * is_lost.sum() > len(table):
                first = printable(cell_text(field.column, field.cells[is_lost.argmax()]))
                warnings.append(
                    f"Most rows have a {printable(columns[n].name)} that training never saw, "
                    f"such as {first}. It counts as missing."
                )
    return warnings


def refuse_absent(table: Table, names: Sequence[str]) -> None:
    places = positions_of(names, table.names)
    if absent := [name for name, place in zip(names, places, strict=True) if place is None]:
        raise _lacking(table, absent, places)


def _lacking(table: Table, absent: Sequence[str], places: Sequence[int | None]) -> DataError:
    unused = [name for n, name in enumerate(table.names) if n not in places]
    hint = did_you_mean(absent[0], unused) or f"It has {some_of(table.names, 20)}."
    return DataError(f"the data lacks {some_of(absent)}, which the model uses", hint=hint)


def _refuse_other_scale(field: Field, column: Column, table: Table) -> None:
    """A workbook holds 0.1 where its export as text has 10%."""
    has_sign, had_sign = (notation.PER_CENT in each.style for each in (field.column, column))
    if has_sign == had_sign or not field.column.kind == column.kind == "number":
        return
    sizes = np.nan_to_num(abs(field.cells))
    if has_sign:
        texts, codes = as_written(field)
        row = int(np.isin(codes, [n for n, text in enumerate(texts) if "%" in text]).argmax())
        message = f"{column.name} holds {texts[codes[row]]}, but its other numbers had no %"
        table.refuse(Doubt(row, message, "Write it as they were: 10% as 10, or as 0.1."))
    elif 0 < sizes.max(initial=0) <= 1:
        row = int(sizes.argmax())
        message = f"{column.name} holds {field.cells[row]:g}, but its other numbers had a %"
        table.refuse(Doubt(row, message, "Write the sign, since 0.1 could be 10% or 0.1%."))


def _refuse_other_mark(field: Field, table: Table) -> None:
    """After decimal commas, 2.500 may be thousands, whatever divides the fields."""
    if not field.source:
        return
    texts, codes = field.source()
    marked = [n for n, text in enumerate(texts) if "." in text]
    if marked and all(notation.read_number(texts[n], ",") is not None for n in marked):
        hint = "The model's numbers had decimal commas. Write these with more or fewer decimals."
        clash = notation.Clash(marked[0], "whose mark could set off decimals or thousands", hint)
        table.refuse(spelling.doubt_of(field.column.name, texts, codes, clash))


def _reads_as(new: Column, known: Column) -> bool:
    return (new.kind, new.levels) == (known.kind, known.levels) and bool(
        new.style.strip(notation.PER_CENT + notation.ADORNED) or "," not in known.style
    )


def converted(field: Field, column: Column, table: Table) -> Floats:
    """The field's cells as `column` would hold them."""
    if column.kind != "category" and _reads_as(field.column, column):
        return field.cells
    if column.style in dates.CODED:
        return dates.decoded(field, column.style)
    if field.column.kind == column.kind == "number" and not field.source:
        return field.cells
    texts, codes = as_written(field)
    if column.kind == "category":
        values: Sequence[float | None] = [
            nan if n is None else n for n in places_among(texts, column.levels)
        ]
    else:
        table.refuse(field.doubt if field.doubt and field.doubt.is_firm else None)
        if column.kind == "date":
            column = _in_order_shown(column, texts, codes, table)
        # 1,250 may be decimals, unless the model's own numbers were written with such a mark.
        if column.kind == "number" and column.style in ("", "."):
            marks = ".,".strip(column.style)
            table.refuse(field.doubt if any(m in text for text in texts for m in marks) else None)
        values = [notation.read_as(column, _TRUTH.get(text, text)) for text in texts]
    unread = [n for n, value in enumerate(values) if value is None]
    if (wrong := np.isin(codes, unread)).any():
        text = codes[wrong.argmax()]
        table.refuse(field.doubt)
        message = f"{column.name} holds {texts[text]}, where the model expects a {column.kind}"
        table.refuse(Doubt(int(np.argmax(codes == text)), message, "Correct it or leave it empty."))
    return np.array([*values, nan], float)[codes]


def _in_order_shown(column: Column, texts: Sequence[str], codes: Longs, table: Table) -> Column:
    """Dates that show whether their day comes first are believed over the column's style."""
    shown, clash = notation.date_orders(texts)
    table.refuse(clash and spelling.doubt_of(column.name, texts, codes, clash))
    return column._replace(style=max(shown, default="") or column.style)


def distinct_texts(field: Field) -> tuple[Sequence[str], np.ndarray]:
    """The values as text, and each row's position among them; -1 for a gap."""
    column, cells, *_ = field
    known = np.isfinite(cells)
    if column.kind == "category":
        return column.levels, np.where(known, cells, -1).astype(np.int64)
    codes = np.full(len(cells), -1)
    values, codes[known] = np.unique(cells[known], return_inverse=True)
    return [cell_text(column, value) for value in values.tolist()], codes


def as_written(field: Field) -> tuple[Sequence[str], np.ndarray]:
    """The same, but as they were before a guess at their kind: 1.10 is not always 1.1."""
    return field.source() if field.source else distinct_texts(field)


def as_category(field: Field) -> Field:
    return spelling.categories(field.column.name, *distinct_texts(field))


def recast(table: Table, columns: Sequence[Column]) -> Table:
    """With the kinds that the columns of the same names have."""
    new = {column.name: column for column in columns}
    if all(new[column.name].kind == column.kind for column in table.columns):
        return table
    fields = []
    for field in map(table.field, range(len(table.columns))):
        column = new[field.column.name]
        is_same = column.kind == field.column.kind
        fields.append(field if is_same else Field(column, converted(field, column, table)))
    return Table.of(fields, len(table), locate=table.locate)


def with_categories(table: Table, names: Collection[str]) -> Table:
    if not (chosen := set(positions_of([*names], table.names)) - {None}):
        return table
    fields = map(table.field, range(len(table.columns)))
    changed = [as_category(each) if n in chosen else each for n, each in enumerate(fields)]
    return Table.of(changed, len(table), locate=table.locate)


def places_among(texts: Sequence[str], levels: Sequence[str]) -> list[int | None]:
    """Each text's level: the same text or, failing that, another spelling of it."""
    places = [*map(dict(zip(levels, count())).get, texts)]
    if None not in places:
        return places
    own = meanings(levels)
    loose: dict[object, int | None] = dict(zip(own, count()))
    if len(loose) < len(own):
        loose |= {meaning: None for meaning, times in Counter(own).items() if times > 1}
    for n, level in enumerate(levels if len(levels) <= _SPELLINGS else ()):
        if (plain := _meaning(level)) != own[n]:
            loose[plain] = None if plain in loose else n
    if set(own) == {0.0, 1.0}:
        loose |= {word: loose[float(n)] for pair in NO_AND_YES for n, word in enumerate(pair)}
    others = map(
        loose.get, _each_meaning([t for t, n in zip(texts, places, strict=True) if n is None])
    )
    return [next(others) if place is None else place for place in places]


def meanings(levels: Sequence[str]) -> list[str | float]:
    """What each has in common with its other spellings. A database makes yes and no Booleans."""
    words = [folded(level) for level in levels[:_SPELLINGS]]
    for pair in NO_AND_YES:
        if set(words) == set(pair) and len(words) == len(levels):
            return [float(pair.index(word)) for word in words]
    return _each_meaning(levels)


def _each_meaning(texts: Sequence[str]) -> list[str | float]:
    """Plain names, which may be very many, need only be put in lower case."""
    names = (joined := " ".join(texts).lower()).split(" ")
    if len(names) == len(texts) and _NAMES.fullmatch(joined) and _WORDY_NUMBERS.isdisjoint(names):
        return [*names]
    return [*map(_meaning, texts)]


def _meaning(text: str) -> str | float:
    text = folded(text)
    if "a" <= text[:1] <= "z" and text not in _WORDY_NUMBERS:
        return text
    if time := re.fullmatch(r"(\d\d?)(:\d\d)(:\d\d)?", text):
        return f"{time[1]:0>2}{time[2]}{time[3] or ':00'}"
    number = notation.read_number(_TRUTH.get(text, text), ".") if len(text) < 16 else None
    return text if number is None else number


def stacked(tables: Sequence[Table]) -> Table:
    """The rows of tables that have the same columns, in any order."""
    first, *others = tables
    if not others:
        return first
    starts = np.cumsum([0, *map(len, tables)])
    places = [positions_of(first.names, table.names) for table in tables]
    fields = []
    for n, column in enumerate(first.columns):
        parts = [table.field(at[n] or 0) for table, at in zip(tables, places, strict=True)]
        filled = [part for part in parts if np.isfinite(part.cells).any()] or parts
        # Text that only one file leaves ambiguous is read as the others show.
        sure = [part.column for part in filled if not part.doubt] or [filled[0].column]
        common = max(sure, key=lambda each: each.kind == "category")._replace(name=column.name)
        if common.kind == "category":
            texts = (
                p.column.levels or spelling.words("", *as_written(p)).column.levels for p in parts
            )
            levels = {text for some in texts for text in some}
            common = common._replace(levels=tuple(sorted(levels)))
        for part, table in zip(parts, tables, strict=True):
            _refuse_other_scale(part, common, table)
        cells = [converted(part, common, table) for part, table in zip(parts, tables, strict=True)]
        doubt = parts[0].doubt if common.kind == "category" else None
        fields.append(Field(common, np.concatenate(cells), doubt))

    def locate(row: int) -> str:
        number = int(np.searchsorted(starts, row, "right")) - 1
        return tables[number].locate(row - int(starts[number]))

    return replace(Table.of(fields, int(starts[-1]), named=first.named), locate=locate)
