"""A script that puts the facts which an export reads, and the examples, into a database."""

from collections.abc import Iterator

import numpy as np

from relearn.engine.jit import Ids
from relearn.engine.symbols import Symbols
from relearn.formats.sql import syntax
from relearn.formats.sql.export import Export
from relearn.formats.sql.goals import Table
from relearn.formats.sql.syntax import NoExactSql
from relearn.formats.sql.terms import encoded
from relearn.logic.writer import write

_ROWS_AT_ONCE = 500


def loading_script(export: Export, examples: Ids | None) -> str:
    """`examples` is (arguments, examples). The tables are new, so that none is written over."""
    program = export.translator.program
    tables = {t: program.definitions[p].facts for p, t in export.translator.facts.items()}
    tables |= {} if examples is None else {export.arguments: examples}
    every = [np.empty(0, np.int32), *(rows.ravel() for rows in tables.values())]
    texts = _texts(np.unique(np.concatenate(every)), program.symbols)
    lines = ["BEGIN;"]
    for table, rows in tables.items():
        lines += _created(table, rows, texts)
        for column in table.columns if table != export.arguments else ():
            index = syntax.name(export.names.new(f"{table.name[1:-1]} {column}"))
            lines.append(f"CREATE INDEX {index} ON {table.name} ({column});")
    return "\n".join([*lines, "COMMIT;", *(f"ANALYZE {table.name};" for table in tables)])


def _texts(ids: Ids, symbols: Symbols) -> dict[int, str]:
    meanings: dict[str, int] = {}
    for symbol in ids.tolist():
        term = symbols.term(symbol)
        if (other := meanings.setdefault(encoded(term), symbol)) != symbol:
            both = f"{write(symbols.term(other))} and {write(term)}"
            raise NoExactSql(f"the facts have both {both}, which a database would store alike")
    return {symbol: syntax.string(text) for text, symbol in meanings.items()}


def _created(table: Table, rows: Ids, texts: dict[int, str]) -> Iterator[str]:
    columns = ", ".join(f"{column} TEXT" for column in table.columns or ["holds"])
    yield f"CREATE TABLE {table.name} ({columns});"
    for start in range(0, rows.shape[1], _ROWS_AT_ONCE):
        some = rows[:, start : start + _ROWS_AT_ONCE].T.tolist()
        values = (", ".join(texts[symbol] for symbol in row) or "'true'" for row in some)
        yield f"INSERT INTO {table.name} VALUES\n" + ",\n".join(f"({row})" for row in values) + ";"
