"""Tables of the sequences that a Python program holds, and the states that may go with them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from relearn.data.frames import as_table, text_field
from relearn.data.sequences import Alphabet, Sequences, as_text
from relearn.data.table import SEQUENCES, Table
from relearn.data.table_task import TableTask
from relearn.data.texts import whole
from relearn.errors import DataError

COLUMN, STATES = "sequence", "states"


def listed(sequences: Any) -> Table:
    is_list = isinstance(sequences, Iterable) and not isinstance(sequences, str | bytes | dict)
    if (
        isinstance(sequences, np.ndarray)
        and sequences.shape[1:] == (1,)
        and sequences.dtype.kind in "OUT"
    ):
        sequences = sequences[:, 0]
    texts = [*map(as_text, sequences)] if is_list else []
    if not texts or not all(isinstance(text, str) for text in texts):
        hint = "Each is a string, or a list of symbols. Put even one sequence in a list."
        raise DataError("expected a list of sequences", hint=hint)
    return Table.of([text_field(COLUMN, texts, SEQUENCES)], len(texts), named=False)


def framed(frame: Any) -> Table:
    """Its cells may be lists of symbols."""
    table = as_table(frame)
    fields = [*map(table.field, range(len(table.columns)))]
    for n, name in enumerate(table.names):
        cells = frame[name] if table.named else frame.iloc[:, n]
        if name in table.doubts and hasattr(cells, "to_list"):
            fields[n] = text_field(name, [*map(as_text, cells.to_list())], SEQUENCES)
    return Table.of(fields, len(table), named=table.named)


def with_states(task: TableTask, y: Any) -> TableTask | None:
    """With y as its target column, if that has a list for each sequence."""
    if isinstance(y, str) or not isinstance(y, Iterable) or getattr(y, "shape", (0, 0))[1:] == (1,):
        return None
    if not isinstance(next(iter(y), None), list | tuple | np.ndarray):
        return None
    if len(texts := [*map(as_text, y)]) != len(task.table):
        raise DataError(f"X has {len(task.table):,} rows, and y has {len(texts):,}")
    table = task.table.beside(Table.of([text_field(STATES, texts)], len(texts)))
    return replace(task, table=table, target=STATES)


def label_texts(task: TableTask) -> list[str] | None:
    if task.labels:
        return np.array(task.labels.target.texts, object)[task.labels.values].tolist()
    return whole(task.table, [task.target]).tolist() if task.target else None


def refuse_unequal(table: Table, sequences: Sequences, states: Sequences) -> None:
    if (is_odd := sequences.lengths != states.lengths).any():
        row = int(is_odd.argmax())
        sizes = f"{sequences.lengths[row]:,} symbols and {states.lengths[row]:,} states"
        raise DataError(f"{table.locate(row)} has {sizes}", hint="Each symbol has one state.")


def states_of(task: TableTask, sequences: Sequences) -> tuple[Alphabet, Sequences] | None:
    """If the labels are not classes, but a state for each symbol."""
    if (texts := label_texts(task)) is None:
        return None
    states = (names := Alphabet.of(texts)).encode(texts)
    is_equal, is_long = states.lengths == sequences.lengths, sequences.lengths > 1
    # Such as yes and no, or ala and lys, beside three symbols.
    is_few = (
        5 * len(set(texts)) < len(texts)
        and not names.separator
        and (len(set(texts)) < 3 or not np.ptp(sequences.lengths))
    )
    if task.target != STATES and (is_few or not is_long.any() or is_equal[is_long].mean() < 0.8):
        return None
    refuse_unequal(task.table, sequences, states)
    return names, states
