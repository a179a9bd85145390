"""SQLite, DuckDB and a PostgreSQL server as the judges of exported SQL."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import psycopg

PASSWORD = "s3cret-Pa55"
_TYPES = {"b": "BOOLEAN", "i": "BIGINT", "f": "DOUBLE PRECISION", "M": "TIMESTAMP"}


def postgres_programs() -> Path | None:
    """The folder with `initdb`, which Debian keeps off the path."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).parent if found else None


@contextmanager
def postgres_server(programs: Path) -> Iterator[str]:
    """The URL of a new server on loopback. PostgreSQL refuses to run as root."""
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:

        def run(program: str, *args: object) -> None:
            command = [programs / program, "-D", f"{folder}/data", *map(str, args)]
            subprocess.run(command, user=user, cwd=folder, check=True, capture_output=True)

        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        Path(folder, "password").write_text(PASSWORD)
        run("initdb", "-U", "judge", "-E", "UTF8", "-N", "-A", "password", "--pwfile", "password")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off -c jit=off"
        run("pg_ctl", "-o", options, "-l", f"{folder}/log", "-w", "start")
        try:
            yield f"postgresql://judge:{PASSWORD}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")


@dataclass(frozen=True)
class Judge:
    dialect: str
    url: str = ""

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """To an empty database."""
        if self.dialect == "postgres":
            with psycopg.connect(self.url, autocommit=True) as connection:
                connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
                yield connection
        else:
            # With nowhere to spill, a runaway query fails and does not fill the disk.
            limits = {"temp_directory": "", "memory_limit": "4GB"}
            is_sqlite = self.dialect == "sqlite"
            with closing(
                sqlite3.connect(":memory:") if is_sqlite else duckdb.connect(config=limits)
            ) as c:
                yield c

    def run(self, script: str, frames: Mapping[str, pd.DataFrame] | None = None) -> pd.DataFrame:
        """The rows of the last statement, once the frames have been stored as tables."""
        loading, mark, query = script.rpartition("-- Predicts ")
        with self.connected() as connection:
            for name, frame in (frames or {}).items():
                self.store(connection, name, frame)
            if loading:
                getattr(connection, "executescript", connection.execute)(loading)
            cursor = connection.execute(mark + query)
            names = [column[0] for column in cursor.description]
            return pd.DataFrame(cursor.fetchall(), columns=names, dtype=object)

    def store(self, connection: Any, name: str, frame: pd.DataFrame) -> None:
        def quoted(text: str) -> str:
            return '"' + text.replace('"', '""') + '"'

        columns = (f"{quoted(c)} {_TYPES.get(t.kind, 'TEXT')}" for c, t in frame.dtypes.items())
        connection.execute(f"CREATE TABLE {quoted(name)} ({', '.join(columns)})")
        if self.dialect == "duckdb":
            connection.from_df(frame).insert_into(quoted(name))
            return
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
        rows = [[str(x) if isinstance(x, pd.Timestamp) else x for x in row] for row in cells]
        if self.dialect == "sqlite":
            marks = ", ".join("?" * frame.shape[1])
            connection.executemany(f"INSERT INTO {quoted(name)} VALUES ({marks})", rows)
            return
        with connection.cursor().copy(f"COPY {quoted(name)} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        connection.execute(f"ANALYZE {quoted(name)}")
