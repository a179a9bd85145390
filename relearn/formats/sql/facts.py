"""A script that puts the facts which an export reads, and the examples, into a database."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from relearn.engine.jit import Ids
from relearn.formats.sql import syntax
from relearn.formats.sql.export import Export
from relearn.formats.sql.goals import Table
from relearn.formats.sql.syntax import NoExactSql
from relearn.formats.sql.terms import encoded
from relearn.logic.terms import NIL, Struct, Term, split_list
from relearn.logic.writer import write

_ROWS_AT_ONCE = 500
_LOOKALIKES = {
    "number": re.compile(r"[ +.-]*\d[ .\d]*(?:e[-+]?)?[ .\d]*", re.IGNORECASE),
    "structure": re.compile(r"\[.*]|.+\(.+\)", re.DOTALL),
}


def loading_script(export: Export, examples: Ids | None) -> str:
    """`examples` is (arguments, examples). The tables are new, so that none is written over."""
    tables, symbols = _tables(export, examples), export.translator.program.symbols
    texts = {n: syntax.string(encoded(symbols.term(n))) for n in _used(tables)}
    lines = ["BEGIN;"]
    for table, rows in tables.items():
        lines += _created(table, rows, texts)
        for column in table.columns if table != export.arguments else ():
            index = syntax.name(export.names.new(f"{table.name[1:-1]} {column}"))
            lines.append(f"CREATE INDEX {index} ON {table.name} ({column});")
    return "\n".join([*lines, "COMMIT;", *(f"ANALYZE {table.name};" for table in tables)])


def check_terms(export: Export, examples: Ids | None) -> None:
    """Refuses facts that the query would take for something else, once they are text."""
    symbols, dialect = export.translator.program.symbols, export.dialect
    meanings: dict[str, Term] = {}
    for term in [*map(symbols.term, _used(_tables(export, examples))), *dialect.constants]:
        other = meanings.setdefault(encoded(term), term)
        if write(other) != write(term):
            both = f"{write(other)} and {write(term)}"
            raise NoExactSql(f"there are both {both}, which a database would store alike")
        for guess in dialect.guessed:
            if _misleads(term, guess):
                raise NoExactSql(f"it needs the {guess} in {write(term)}, which is unclear as text")


def _misleads(term: Term, guess: str) -> bool:
    if type(term) is Struct:
        is_sum = guess == "number" and term.name in "+-*/"
        return is_sum or any(_misleads(part, guess) for part in _parts(term))
    if isinstance(term, str):
        return term != NIL and bool(_LOOKALIKES[guess].fullmatch(term))
    if isinstance(term, int | float):
        return guess == "number" and isinstance(term, int) and abs(term) > 2**53
    return guess == "structure"


def _parts(term: Struct) -> Sequence[Term]:
    items, end = split_list(term)
    return [*items, end] if items else term.args


def _tables(export: Export, examples: Ids | None) -> dict[Table, Ids]:
    program = export.translator.program
    tables = {t: program.definitions[p].facts for p, t in export.translator.facts.items()}
    return tables | ({} if examples is None else {export.arguments: examples})


def _used(tables: Mapping[Table, Ids]) -> list[int]:
    every = [np.empty(0, np.int32), *(rows.ravel() for rows in tables.values())]
    return np.unique(np.concatenate(every)).tolist()


def _created(table: Table, rows: Ids, texts: dict[int, str]) -> Iterator[str]:
    columns = ", ".join(f"{column} TEXT" for column in table.columns or ["holds"])
    yield f"CREATE TABLE {table.name} ({columns});"
    for start in range(0, rows.shape[1], _ROWS_AT_ONCE):
        some = rows[:, start : start + _ROWS_AT_ONCE].T.tolist()
        values = (", ".join(texts[symbol] for symbol in row) or "'true'" for row in some)
        yield f"INSERT INTO {table.name} VALUES\n" + ",\n".join(f"({row})" for row in values) + ";"
