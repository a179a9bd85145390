"""Columns of free text."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from relearn.data.catalog import entries, holders, no_such_column
from relearn.data.identifiers import is_named_as_key, words_of
from relearn.data.matching import as_written, refuse_absent
from relearn.data.notation import GAPS
from relearn.data.table import WHOLE, Field, Table, positions_of
from relearn.data.table_task import TableTask
from relearn.errors import DataError

_GLANCE, _FEWEST_ROWS, _MANY_VALUES = 200, 6, 50
_FEWEST_WORDS, _LONGEST_NAME = 3, 6
_ROWS_A_CATEGORY = 10
_PERSONAL = {"name", "fullname", "address", "street", "author"}
_HAS_WORDS = re.compile("[\\s\u3040-\u9fff]")
_IDEOGRAPHS = re.compile("[\u3040-\u9fff]{2}")


def text_columns(table: Table) -> list[int]:
    """Those whose values are many, and have several words. Names and addresses are not text."""
    suspects = [
        n
        for n, column in enumerate(table.columns)
        if len(column.levels) >= _FEWEST_ROWS
        and column.style not in WHOLE
        and column.name not in table.doubts
    ]
    found = [n for n, column in enumerate(table.columns) if column.style in WHOLE]
    for n in suspects:
        column, step = table.columns[n], 1 + len(table.columns[n].levels) // _GLANCE
        if not _HAS_WORDS.search("".join(column.levels[::step])):
            continue
        cells = table.field(n).cells
        known = cells[np.isfinite(cells)]
        codes = known[:: 1 + len(known) // _GLANCE].astype(int).tolist()
        distinct = np.count_nonzero(np.bincount(known.astype(np.intp)))
        if distinct < min(_MANY_VALUES, max(_FEWEST_ROWS, 2 * len(known) / 3)):
            continue
        texts = [column.levels[code][:200] for code in codes[:: 1 + len(codes) // _MANY_VALUES]]
        words = _IDEOGRAPHS.sub(" x ", " ".join(texts)).split()
        words = [word for word in words if not word.isdigit()]
        is_name = len(words) < _LONGEST_NAME * len(texts) and (
            words_of(column.name)[-1] in _PERSONAL
            or sum(word.istitle() for word in words) > 0.8 * len(words)
        )
        found += [n] * (len(words) >= _FEWEST_WORDS * len(texts) and not is_name)
    return found


def is_also_category(field: Field) -> bool:
    """Whether its whole values recur enough to be learned from, besides their words."""
    if field.column.style in WHOLE:
        return False
    known = field.cells[np.isfinite(field.cells)]
    return bool(field.column.levels) and len(known) >= _ROWS_A_CATEGORY * len(np.unique(known))


def texts_of(field: Field, verbatim: bool = False) -> tuple[list[str], np.ndarray]:
    """The distinct texts that its rows have, and each row's position among them.

    A gap is the empty text. So is a spelling of one, such as NA, unless it is taken `verbatim`.
    """
    every, codes = as_written(field)
    is_used = np.bincount(codes + 1, minlength=len(every) + 1) > 0
    used = np.flatnonzero(is_used[1:])
    some: Sequence[str] = [*every] if 4 * len(used) > len(every) else every
    texts = [""] * int(is_used[0]) + [some[n] for n in used.tolist()]
    if not verbatim:
        texts = ["" if len(text) < 8 and text.strip().lower() in GAPS else text for text in texts]
    return texts, (np.cumsum(is_used) - 1)[codes + 1]


def whole(table: Table, names: Sequence[str]) -> np.ndarray:
    """Each row's text as it was written. Those of several columns follow each other."""
    refuse_absent(table, names)
    parts = (texts_of(field, verbatim=True) for field in table.fields(names))
    first, *others = (np.array(texts, object)[codes] for texts, codes in parts)
    return sum(("\n\n" + other for other in others), first)


def texts_among(tables: Mapping[str, Table], setting: str | None) -> dict[str, list[str]]:
    """The columns of text in each table: those that are named, and any that look like it."""
    given, named = entries(setting), set[tuple[str, str]]()
    for name in (name for name in given if name.lower() != "none"):
        if not (found := holders(tables, name)):
            raise no_such_column(tables, name, "text")
        named.update(found)
    for title, table in () if "none" in map(str.lower, given) else tables.items():
        named.update((title, table.columns[n].name) for n in text_columns(table))
    return {
        title: [name for name in table.names if (title, name) in named] if named else []
        for title, table in tables.items()
    }


def texts_in(table: Table, setting: str | None) -> list[str]:
    return texts_among({"examples": table}, setting)["examples"]


def whole_texts(task: TableTask, setting: str | None) -> list[str]:
    """For a learner that needs some text: what is named; or else what is found, or the longest."""
    table, given = task.table, [name for name in entries(setting) if name.lower() != "none"]
    hidden = positions_of([*task.ignored, *filter(None, [task.target])], table.names)
    usable = [name for n, name in enumerate(table.names) if n not in hidden]
    found = texts_in(table, "; ".join([*given, "none"]) if given else None)
    if names := [name for name in found if name in usable]:
        return names
    if not usable:
        raise DataError("there is no column to read besides the target")
    glance = table.take(np.arange(0, len(table), 1 + len(table) // _GLANCE))
    return [max(usable, key=lambda n: (not is_named_as_key(n), sum(map(len, whole(glance, [n])))))]
