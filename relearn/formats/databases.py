"""Reads every table of a database, with its declared keys. Nothing is ever written."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from relearn.data.catalog import Catalog, Link, Names
from relearn.data.frames import stored_table, text_of
from relearn.data.table import Table
from relearn.errors import ReadError, without_passwords
from relearn.formats.cells import row_of

_ROWS_AT_ONCE = 2_000
_DIALECTS = {"sqlite": "sqlite", "postgresql": "postgres"}
_POSTGRES = "postgresql+psycopg"


def read_file(path: Path, views: Sequence[str] = ()) -> Catalog:
    """A view is read only if it is among `views`, since it may well repeat the labels."""
    try:
        with path.open("rb") as file:
            mark = file.read(16)
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None
    if mark[8:12] == b"DUCK":
        return _read_duckdb(path, views)
    if mark != b"SQLite format 3\0":
        raise ReadError(f"{path} is neither a SQLite nor a DuckDB database")

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        connection.execute("BEGIN")  # so that all tables are of one moment
        return connection

    return _read_by_sqlalchemy("sqlite://", str(path), views, creator=connect)


def read_url(url: str, views: Sequence[str] = ()) -> Catalog:
    scheme, _, rest = url.partition("://")
    options: dict[str, Any] = {}
    if scheme.lower() in ("postgres", "postgresql", _POSTGRES):
        url = f"{_POSTGRES}://{rest}"
        options["connect_args"] = {} if "connect_timeout=" in rest else {"connect_timeout": 10}
    if url.startswith("postgresql"):
        options["execution_options"] = {"postgresql_readonly": True}
        options["isolation_level"] = "REPEATABLE READ"
    if re.match(r"[^/]*:.*@.*@", rest):  # the host would be sent part of the password
        raise ReadError(f"{url} has more than one @", hint="In a password, write @ as %40.")
    return _read_by_sqlalchemy(url, without_passwords(f"{scheme}://{rest}"), views, **options)


def _read_by_sqlalchemy(url: str, shown: str, views: Sequence[str], **options: Any) -> Catalog:
    import sqlalchemy as sql

    tables, primary, links = {}, dict[str, Names](), list[Link]()
    try:
        engine = sql.create_engine(url, poolclass=sql.NullPool, **options)
        with engine.connect() as connection:
            schema = sql.inspect(connection)
            titles = schema.get_table_names()
            for title in [*titles, *_wanted(schema.get_view_names(), views)]:
                query = sql.select(sql.text("*")).select_from(
                    sql.table(sql.quoted_name(title, True))
                )
                result = connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE))
                tables[title] = _table(_arrow([*result.keys()], result.partitions()), shown, title)
            for title in titles:
                if names := schema.get_pk_constraint(title)["constrained_columns"]:
                    primary[title] = tuple(names)
                links += [
                    Link(
                        title,
                        (*key["constrained_columns"],),
                        key["referred_table"],
                        (*key["referred_columns"],),
                    )
                    for key in schema.get_foreign_keys(title)
                    if key["referred_schema"] is None
                ]
    except ModuleNotFoundError as error:
        package = "relearn-ilp[postgres]" if error.name == "psycopg" else error.name
        hint = f"Install the driver: pip install '{package}'"
        raise ReadError(f"cannot read {shown} without {error.name}", hint=hint) from None
    except (sql.exc.SQLAlchemyError, ValueError) as error:
        cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        for secret in _secrets(url):
            cause = cause.replace(secret, "***")
        raise ReadError(f"cannot read {shown}: {cause}") from None
    return _catalog(shown, tables, primary, links, _DIALECTS.get(engine.dialect.name, ""))


def _secrets(url: str) -> Iterator[str]:
    """A driver may quote any piece of a password that was taken for another part of the URL."""
    if found := re.search(r"://[^:]*:(.+)@", url):
        pieces = [found[1], unquote(found[1]), *re.split(r"[:/?#]", found[1])]
        yield from (piece for piece in pieces if len(piece) > 2)


def _read_duckdb(path: Path, views: Sequence[str]) -> Catalog:
    import duckdb

    tables, primary, links = {}, dict[str, Names](), list[Link]()
    here = "database_name = current_database() AND schema_name = current_schema()"
    keys = "table_name, constraint_type, constraint_column_names"
    keys += ", referenced_table, referenced_column_names"
    try:
        with duckdb.connect(path, True, {"enable_external_access": False}) as connection:

            def listed(columns: str, kind: str) -> list[Any]:
                return connection.execute(
                    f"SELECT {columns} FROM duckdb_{kind}() WHERE {here} ORDER BY 1"
                ).fetchall()

            shown = _wanted([name for (name,) in listed("view_name", "views")], views)
            for title in [*(name for (name,) in listed("table_name", "tables")), *shown]:
                rows = connection.sql('FROM "{}"'.format(title.replace('"', '""')))
                tables[title] = _table(rows.to_arrow_table(), str(path), title)
            for title, kind, names, parent, referred in listed(keys, "constraints"):
                if kind == "PRIMARY KEY":
                    primary[title] = tuple(names)
                elif kind == "FOREIGN KEY":
                    links.append(Link(title, tuple(names), parent, tuple(referred)))
    except duckdb.Error as error:
        raise ReadError(f"cannot read {path}: {error}") from None
    return _catalog(str(path), tables, primary, links, "duckdb")


def _wanted(names: Iterable[str], texts: Sequence[str]) -> list[str]:
    starts = [f"{text.casefold()}." for text in texts]
    return [
        name for name in names if any(text.startswith(f"{name.casefold()}.") for text in starts)
    ]


def _catalog(
    shown: str, tables: dict[str, Table], primary: dict[str, Names], links: list[Link], dialect: str
) -> Catalog:
    if not tables:
        raise ReadError(f"{shown} holds no tables")
    return Catalog(tables, primary, tuple(links), dialect=dialect)


def _table(rows: Any, shown: str, title: str) -> Table:
    return replace(stored_table(rows), locate=partial(row_of, f"{shown}, {title}"))


def _arrow(names: Sequence[str], batches: Iterable[Sequence[Any]]) -> Any:
    import pyarrow as pa

    columns: list[list[Any]] = [[] for _ in names]
    for batch in batches:
        for parts, cells in zip(columns, zip(*batch, strict=True), strict=True):
            parts.append(_array(cells))
    return pa.table([*map(_joined, columns)], names)


def _array(cells: Sequence[Any]) -> Any:
    """SQLite lets a column hold numbers and text together. Then all of it is read as text."""
    import pyarrow as pa

    try:
        found = pa.array(cells)
    except (pa.ArrowException, TypeError, OverflowError):
        return _texts(cells)
    if isinstance(found.type, pa.BaseExtensionType):
        return _texts(cells)
    return found.cast(pa.string()).cast(pa.float64()) if pa.types.is_decimal(found.type) else found


def _joined(parts: list[Any]) -> Any:
    import pyarrow as pa

    kinds = {part.type for part in parts} - {pa.null()}
    if kinds in (set(), {pa.int64(), pa.float64()}):
        kinds = {pa.float64()}
    if len(kinds) > 1:
        return _texts(cell for part in parts for cell in part.to_pylist())
    [kind] = kinds
    return pa.chunked_array([part.cast(kind, safe=False) for part in parts], kind)


def _texts(cells: Iterable[Any]) -> Any:
    import pyarrow as pa

    return pa.array([None if cell is None else text_of(cell) for cell in cells], pa.string())
