"""Links the rows of a table into background: a knowledge base, other tables, or both.

A related table becomes facts, one predicate for each column: `orders_amount(Row, Amount)`.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from relearn.data.bias import Declarations
from relearn.data.frames import as_table, is_frame
from relearn.data.identifiers import identifiers, is_named_as_key
from relearn.data.modes import Mode
from relearn.data.spelling import words
from relearn.data.table import Field, Table, positions_of
from relearn.data.table_task import Background
from relearn.data.task import Task
from relearn.engine.jit import Ids
from relearn.engine.program import Program
from relearn.engine.symbols import Symbols
from relearn.errors import DataError, count, some_of
from relearn.logic.terms import Predicate

NO_KEY = "$missing"
_OWN_NUMBER = re.compile(r"(?i)id|index|row|c\d+|unnamed: \d+")
_LINKED_SHARE = 0.3  # of a column's values, that the background has to mention


def predicate_for(table: str, column: str) -> Predicate:
    return Predicate(f"{table}_{column}", 2)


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
    """A key is what was written, though 7.0 is how some programs write 7."""
    if field.source is None:
        return field
    texts, codes = field.source()
    return words(
        field.column.name, [re.sub(r"^(-?\d+)\.0+$", r"\1", text) for text in texts], codes
    )


class Linked:
    """The background as one program, in which new terms may be interned."""

    def __init__(
        self, background: Background, hidden: Collection[str], keys: Sequence[str] = ()
    ) -> None:
        """Columns and predicates with a `hidden` name are left out."""
        knowledge = background.knowledge or Task(Program())
        program = replace(knowledge.program.fork(), definitions=dict(knowledge.program.definitions))
        self.known = len(program.symbols)
        names = {name.casefold() for name in hidden}
        unseen = {p for p in program.definitions if p.name.casefold() in names}
        unseen |= {*knowledge.ignored, *knowledge.labelled, *knowledge.declarations.targets}
        self.task = replace(knowledge, program=program, ignored=frozenset(unseen))
        self.has_knowledge = background.knowledge is not None
        self.tables = {
            name: table.select(
                [n for n, c in enumerate(table.columns) if c.name.casefold() not in names]
            )
            for name, table in background.tables.items()
        }
        symbols = program.symbols
        for name, table in self.tables.items():
            rows = symbols.compounds(
                name, symbols.intern_numbers(np.arange(1, len(table) + 1, dtype=float))[None]
            )
            as_text = positions_of(keys, table.names)
            for n, field in enumerate(map(table.field, range(len(table.columns)))):
                field = _as_key(field) if n in as_text else field
                facts = np.array([rows, as_symbols(field, symbols, self.known)])
                predicate = predicate_for(name, field.column.name)
                if predicate in program.definitions:
                    raise DataError(
                        f"the background has {predicate} twice", hint=f"Rename the table {name}."
                    )
                program.add_facts(predicate, facts[:, np.isfinite(field.cells)])

    def examples(self, table: Table, keys: Sequence[str]) -> Ids:
        fields = (_as_key(table.field(table.position(key, "the key"))) for key in keys)
        return np.array(
            [as_symbols(field, self.task.program.symbols, self.known) for field in fields]
        )

    def _mentioned(self) -> np.ndarray:
        """For each symbol, whether a fact has it."""
        mentioned = np.zeros(len(self.task.program.symbols), np.bool_)
        for definition in self.task.program.definitions.values():
            mentioned[definition.facts] = True
        return mentioned

    def warnings(self, examples: Ids, keys: Sequence[str]) -> list[str]:
        """A few rows may well have no related facts. If most have none, the key may be wrong."""
        unlinked = int((~self._mentioned()[examples]).any(axis=0).sum())
        warning = (
            f"The background says nothing of the {' or '.join(keys)} of {count(unlinked, 'row')}."
        )
        return [warning] if 2 * unlinked > examples.shape[1] else []

    def keys(self, table: Table, named: str | None, usable: Sequence[int]) -> list[str]:
        """Those named; or the column with most values that a related table or the facts share."""
        if named:
            parts = [named] if table.find(named) is not None else named.split(",")
            return [table.names[table.position(part.strip(), "the key")] for part in parts]
        names, found = set(identifiers(table)), dict[str, int]()
        for n in usable:
            column = table.columns[n]
            shared = _is_link([table, *self.tables.values()], column.name)
            is_key = column.kind == "category" or n in names or is_named_as_key(column.name)
            if shared or (is_key and self.has_knowledge):
                ids = np.unique(self.examples(table, [column.name]))
                linked = int(self._mentioned()[ids].sum())
                if linked >= _LINKED_SHARE * len(ids) and (
                    is_key or not (table.field(n).cells % 1 > 0).any()
                ):
                    found[column.name] = linked
        best = [name for name, linked in found.items() if linked >= 0.9 * max(found.values())]
        if len(best) == 1:
            return best
        problem = f"any of {some_of(best)} could link" if best else "no column links"
        hint = "Name the key with --key, or key= in Python. Several are separated by commas."
        raise DataError(f"{problem} the table to the background", hint=hint)

    def declarations(self, table: Table, keys: Sequence[str], target: Predicate) -> Declarations:
        """The knowledge base's own, or modes for the related tables. With both, all is inferred."""
        declared = replace(
            self.task.declarations, heads=[], head_predicates=[], class_argument=None
        )
        own = self.task.declarations.targets
        if len(own) == 1 and own[0] in declared.determinations:
            declared.determinations = {target: declared.determinations[own[0]]}
        self._refuse_dates(table)
        if self.has_knowledge:  # whose bias would leave any related tables out
            return Declarations() if self.tables else declared
        links = {key: self._link_for(key) for key in keys}
        declared.heads = [Mode.of(target.name, "+" * len(keys), links.values())]
        declared.modes = [*self._modes({*links.values()})]
        return declared

    def _link_for(self, key: str) -> str:
        """The name that the related tables have for a key."""
        found = (t.names[n] for t in self.tables.values() if (n := t.find(key)) is not None)
        if (name := next(found, None)) is None:
            hint = "Give the column the same name in each table."
            raise DataError(f"no table of the background has a column {key}", hint=hint)
        return name

    def _refuse_dates(self, table: Table) -> None:
        own = [column.name for column in table.columns if column.kind == "date"]
        related = [
            f"{name}.{c.name}"
            for name, t in self.tables.items()
            for c in t.columns
            if c.kind == "date"
        ]
        if own and related:
            raise DataError(
                f"the examples have a date, {own[0]}, and so has {related[0]}: rows from "
                "after an example's time could give its label away",
                hint="Remove such rows, and then leave out the dates of one side with --ignore.",
            )

    def _modes(self, keys: set[str]) -> Iterator[Mode]:
        """Tables link by a column that they share, if its values are distinct in one of them."""
        tables = [*self.tables.values()]
        links = keys | {
            name
            for table in tables
            for name in table.names
            if _is_link(tables, name) and _is_unique(table, name)
        }
        for name, table in self.tables.items():
            unusable = set(identifiers(table))
            for n, column in enumerate(table.columns):
                predicate, row = predicate_for(name, column.name).name, f"{name} row"
                if column.name in links:
                    yield Mode.of(predicate, "-+", [row, column.name])
                    if column.name not in keys:
                        yield Mode.of(predicate, "+-", [row, column.name])
                elif n not in unusable:
                    table.refuse(table.doubts.get(column.name))
                    yield Mode.of(predicate, "+-", [row, predicate])
                    yield Mode.of("=" if column.kind == "category" else ">=", "+#", [predicate] * 2)


def _is_link(tables: Sequence[Table], name: str) -> bool:
    """Whether several have the column, and it is not just each one's own row number."""
    having = [table for table in tables if table.find(name) is not None]
    is_own = _OWN_NUMBER.fullmatch(name) and all(_is_unique(table, name) for table in having)
    return len(having) > 1 and not is_own


def _is_unique(table: Table, name: str) -> bool:
    column, cells, *_ = table.field(table.position(name, "a key"))
    is_key = column.kind == "category" or (column.kind == "number" and not (cells % 1 > 0).any())
    return is_key and len(np.unique(cells)) == len(cells)


def as_background(given: object) -> Background:
    """From a task, a dictionary of data frames by name, or a list of those."""
    if isinstance(given, Background):
        return given
    parts = list(given) if isinstance(given, list | tuple) else [given]
    tasks = [part for part in parts if isinstance(part, Task)]
    frames: dict[str, object] = {}
    for number, part in enumerate(parts, 1):
        if isinstance(part, Mapping):
            frames |= {str(name): frame for name, frame in part.items()}
        elif is_frame(part):
            frames[f"related{number if len(parts) > 1 else ''}"] = part
        elif not isinstance(part, Task) or len(tasks) > 1:
            hint = (
                "It is a task from relearn.load, or a dictionary of data frames by name, or both."
            )
            raise DataError(f"cannot use a {type(part).__name__} as background", hint=hint)
    return Background(
        tasks[0] if tasks else None, {name: as_table(f) for name, f in frames.items()}
    )
