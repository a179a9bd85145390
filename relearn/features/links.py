"""Links the rows of a table into a knowledge base."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path

import numpy as np

from relearn.data.bias import Declarations
from relearn.data.catalog import Catalog, by_columns
from relearn.data.frames import as_table, is_frame
from relearn.data.identifiers import identifiers, is_named_as_key
from relearn.data.keys import key_texts
from relearn.data.spelling import categories
from relearn.data.table import Field, Table
from relearn.data.table_task import Background, TableTask
from relearn.data.task import Task
from relearn.data.wiring import columns_named
from relearn.engine.jit import Ids
from relearn.engine.memo import Memo
from relearn.engine.symbols import Symbols
from relearn.errors import DataError, count, some_of
from relearn.logic.terms import Predicate

NO_KEY = "$missing"
_LINKED_SHARE = 0.3  # of a column's values, that the background has to mention


def as_symbols(field: Field, symbols: Symbols, known: int = 0) -> Ids:
    """Digits are an integer, unless they are an atom among the first `known` symbols."""
    column, cells, *_ = field
    present = np.isfinite(cells)
    ids = np.full(len(cells), symbols.intern(NO_KEY), np.int32)
    if column.kind != "category":
        ids[present] = symbols.intern_numbers(cells[present])
        return ids
    levels = symbols.intern_all(column.levels)
    for n, level in enumerate(column.levels):
        if levels[n] >= known and re.fullmatch(r"0|-?[1-9]\d{0,99}", level):
            levels[n] = symbols.intern(int(level))
    ids[present] = levels[cells[present].astype(np.intp)]
    return ids


def _as_key(field: Field) -> Field:
    if field.source is None:
        return field
    return categories(field.column.name, *key_texts(field))


class Linked:
    """The background as one program, in which new terms may be interned."""

    def __init__(self, knowledge: Task, hidden: Collection[str]) -> None:
        """Predicates with a `hidden` name are left out."""
        definitions = dict(knowledge.program.definitions)
        program = replace(knowledge.program.fork(), definitions=definitions, memo=Memo())
        self.known = len(program.symbols)
        names = {name.casefold() for name in hidden}
        unseen = {p for p in program.definitions if p.name.casefold() in names}
        unseen |= {*knowledge.ignored, *knowledge.labelled, *knowledge.declarations.targets}
        self.task = replace(knowledge, program=program, ignored=frozenset(unseen))

    def examples(self, table: Table, keys: Sequence[str]) -> Ids:
        fields = (_as_key(table.field(table.position(key, "the key"))) for key in keys)
        return np.array(
            [as_symbols(field, self.task.program.symbols, self.known) for field in fields]
        )

    @cached_property
    def _mentioned(self) -> np.ndarray:
        """For each known symbol, whether a fact has it; and last, for all the others."""
        mentioned = np.zeros(self.known + 1, np.bool_)
        for definition in self.task.program.definitions.values():
            mentioned[definition.facts] = True
        return mentioned

    def warnings(self, examples: Ids, keys: Sequence[str]) -> list[str]:
        """A few rows may well have no related facts. If most have none, the key may be wrong."""
        unlinked = int((~self._mentioned.take(examples, mode="clip")).any(axis=0).sum())
        warning = (
            f"The background says nothing of the {' or '.join(keys)} of {count(unlinked, 'row')}."
        )
        return [warning] if 2 * unlinked > examples.shape[1] else []

    def keys(self, table: Table, named: str | None, usable: Sequence[int]) -> list[str]:
        """Those named; or the column with most values that the facts share."""
        if named:
            return [*columns_named(table, named)] or [table.names[table.position(named, "the key")]]
        names, found = set(identifiers(table)), dict[str, int]()
        for n in usable:
            column = table.columns[n]
            if column.kind == "category" or n in names or is_named_as_key(column.name):
                ids = np.unique(self.examples(table, [column.name]))
                linked = int(self._mentioned.take(ids, mode="clip").sum())
                if linked and linked >= _LINKED_SHARE * min(len(ids), self._mentioned.sum()):
                    found[column.name] = linked
        best = [name for name, linked in found.items() if linked >= 0.9 * max(found.values())]
        if len(best) == 1:
            return best
        problem = f"any of {some_of(best)} could link" if best else "no column links"
        hint = "Name the key with --key, or key= in Python. Several are separated by commas."
        raise DataError(f"{problem} the table to the background", hint=hint)

    def declarations(self, target: Predicate) -> Declarations:
        """The knowledge base's own, for another target."""
        declared = replace(
            self.task.declarations, heads=[], head_predicates=[], class_argument=None
        )
        own = self.task.declarations.targets
        if len(own) == 1 and own[0] in declared.determinations:
            declared.determinations = {target: declared.determinations[own[0]]}
        return declared


def as_background(given: object) -> Background:
    """From a task, a dictionary of data frames by name, or a list of those."""
    if isinstance(given, Background):
        return given
    parts = list(given) if isinstance(given, list | tuple) else [given]
    tasks, catalogs = [part for part in parts if isinstance(part, Task)], []
    for number, part in enumerate(parts, 1):
        if isinstance(part, TableTask):
            tasks += filter(None, [part.background and part.background.knowledge])
            name = Path(part.files[0]).stem if part.files else "related"
            catalogs.append(
                replace(part.catalog or Catalog({name: by_columns(part.table)}), home=None)
            )
        elif isinstance(part, Mapping) or is_frame(part):
            frames = (
                part
                if isinstance(part, Mapping)
                else {f"related{number if len(parts) > 1 else ''}": part}
            )
            catalogs.append(
                Catalog({str(name): by_columns(as_table(f, True)) for name, f in frames.items()})
            )
        elif not isinstance(part, Task) or len(tasks) > 1:
            hint = (
                "It is a task from relearn.load, or a dictionary of data frames by name, or both."
            )
            raise DataError(f"cannot use a {type(part).__name__} as background", hint=hint)
    return Background(
        tasks[0] if tasks else None, reduce(Catalog.beside, catalogs) if catalogs else None
    )
