"""A row for each kind of source. A peer only has to bring the same file into memory."""

import email
import json
import mailbox
import re
import sqlite3
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from pyarrow import csv, parquet

import relearn
from benchmarks.matrix import inputs, shapes
from benchmarks.matrix.measuring import Row, in_shell


def _customers(scale: int) -> pd.DataFrame:
    return inputs.frame(shapes.customers, 4 * scale)


def _kinds(frame: pd.DataFrame) -> dict[str, str]:
    return {n: "" if own.dtype == float else ",".join(own.unique()) for n, own in frame.items()}


def _arff(scale: int, path: Path) -> None:
    kinds = _kinds(frame := _customers(scale)).items()
    header = "".join(
        f"@attribute {n} {f'{{{kind}}}' if kind else 'numeric'}\n" for n, kind in kinds
    )
    path.write_text(f"@relation r\n{header}@data\n{frame.to_csv(index=False, header=False)}")


def _c45(scale: int, path: Path) -> None:
    *kinds, (_, classes) = _kinds(frame := _customers(scale)).items()
    names = "".join(f"{name}: {kind or 'continuous'}.\n" for name, kind in kinds)
    Path(path.name.removeprefix("part-")).with_suffix(".names").write_text(f"{classes}.\n{names}")
    frame.to_csv(path, index=False, header=False)


def _sqlite(scale: int, path: Path) -> None:
    with closing(sqlite3.connect(path)) as database:
        _customers(scale).to_sql("t", database, index=False)


def _duckdb(scale: int, path: Path) -> None:
    with duckdb.connect(path) as database:
        database.from_df(_customers(scale)).create("t")


def _folder(files: Callable[[int], dict[str, str]], scale: int, path: Path) -> None:
    for name, text in files(scale).items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)


def _parts(scale: int) -> tuple[str, str, str]:
    text = inputs.made(shapes.orders, 4 * scale)
    signed = (
        "".join(f"{a}.\n" for a in re.findall(rf"{s}\((.*)\)\.", text)) for s in ("pos", "neg")
    )
    return text[: re.search(r"pos\(|neg\(", text).start()], *signed


def _layout(*names: str) -> Callable[[int, Path], None]:
    return partial(_folder, lambda scale: dict(zip(names, _parts(scale), strict=True)))


def _popper(scale: int) -> dict[str, str]:
    text, facts = inputs.made(shapes.orders, 4 * scale), _parts(scale)[0]
    return {"bk.pl": facts, "exs.pl": text[len(facts) :], "bias.pl": "head_pred(t,1)."}


def _triples(scale: int) -> dict[str, str]:
    found = re.findall(r"(\w+)\((\w+),(\w+)\)", _parts(scale)[0])
    lines = [f"{a}\t{relation}\t{b}\n" for relation, a, b in found]
    return {"train.txt": "".join(lines), "test.txt": "".join(lines[:9])}


def _mail(scale: int, path: Path) -> None:
    head = "From a@b.c Mon Jan  1 00:00:00 2024\nFrom: a@b.c\nSubject: "
    texts = inputs.made(shapes.texts, scale)[0]["text"]
    path.write_text("".join(f"{head}{text[:30]}\n\n{text}\n\n" for text in texts))


def _sequences(scale: int, path: Path) -> None:
    X, y = inputs.made(shapes.strings, 10 * scale)
    lines = (f"{int(k)} {len(s)} {' '.join(s)}\n" for s, k in zip(X["text"], y, strict=True))
    path.write_text(f"{len(y)} 3\n{''.join(lines)}")


def _consult(swipl: str, path: Path) -> None:
    files = [f"consult('{each}')" for each in _files(path) if each.name != "bias.pl"]
    goal = ", ".join(["style_check(-discontiguous)", "multifile(t/1)", *files])
    subprocess.run([swipl, "-g", goal, "-t", "halt"], check=True)


def _files(path: Path) -> list[Path]:
    return [each for each in sorted(path.rglob("*")) if each.is_file()] or [path]


def _row(title: str, suffix: str, write: Any, peer: str = "", read: Any = None) -> Row:
    def path(scale: int) -> Path:
        return inputs.once(f"{re.sub('[ .]', '', title)}{scale}{suffix}", partial(write, scale))

    ways = {"Python": lambda n: partial(relearn.load, path(n))}
    ways["Shell"] = lambda n: in_shell(f"load {path(n)}")
    theirs = (peer, lambda n: partial(read, path(n))) if read else None
    return Row(
        f"Read: {title}", ways, theirs, lambda n: b"".join(map(Path.read_bytes, _files(path(n))))
    )


def rows(swipl: str | None) -> Iterator[Row]:
    from scipy.io.arff import loadarff

    def framed(read: Any, **options: Any) -> Any:
        return lambda path: read(path, **options).to_pandas()

    def from_sqlite(path: Path) -> Any:
        return pd.read_sql("select * from t", sqlite3.connect(path))

    def from_duckdb(path: Path) -> Any:
        return duckdb.connect(path, read_only=True).table("t").df()

    def from_mbox(path: Path) -> Any:
        return [
            m.get_payload(decode=True) for m in mailbox.mbox(path, email.message_from_binary_file)
        ]

    unnamed = csv.ReadOptions(autogenerate_column_names=True)
    tabs = {"read_options": unnamed, "parse_options": csv.ParseOptions(delimiter="\t")}
    yield _row(
        "CSV",
        ".csv",
        lambda n, p: _customers(n).to_csv(p, index=False),
        "Arrow",
        framed(csv.read_csv),
    )
    yield _row(
        "Parquet",
        ".parquet",
        lambda n, p: _customers(n).to_parquet(p),
        "Arrow",
        framed(parquet.read_table),
    )
    yield _row(
        "Excel",
        ".xlsx",
        lambda n, p: (
            inputs.frame(shapes.customers, 1)
            .sample(1000 * n, replace=True)
            .to_excel(p, index=False)
        ),
        "pandas",
        partial(pd.read_excel, engine="calamine"),
    )
    yield _row("ARFF", ".arff", _arff, "SciPy", loadarff)
    yield _row("C4.5", ".data", _c45, "Arrow", framed(csv.read_csv, read_options=unnamed))
    yield _row("SQLite", ".sqlite", _sqlite, "pandas", from_sqlite)
    yield _row("DuckDB", ".duckdb", _duckdb, "DuckDB", from_duckdb)
    prolog = ("SWI-Prolog", partial(_consult, swipl)) if swipl else ()
    yield _row(
        "Prolog", ".pl", lambda n, p: p.write_text(inputs.made(shapes.orders, 4 * n)), *prolog
    )
    yield _row("Aleph", "", _layout("t.b", "t.f", "t.n"), *prolog)
    yield _row("Popper", "", partial(_folder, _popper), *prolog)
    yield _row(
        "BoostSRL", "", _layout(*(f"train/train_{n}.txt" for n in ("facts", "pos", "neg"))), *prolog
    )
    yield _row(
        "Triples",
        "",
        partial(_folder, _triples),
        "Arrow",
        lambda p: framed(csv.read_csv, **tabs)(p / "train.txt"),
    )
    yield _row("Mail", ".mbox", _mail, "mailbox", from_mbox)
    yield _row("Sequences", ".abbadingo", _sequences)
    stored = partial(inputs.model, shapes.customers, name="forest", trees=10)
    yield Row(
        "Read: a model",
        {
            "Python": lambda n: partial(relearn.load_model, stored(n)),
            "Shell": lambda n: in_shell(f"model {stored(n)}"),
        },
        ("json", lambda n: lambda: json.loads(stored(n).read_text())),
        lambda n: stored(n).read_bytes(),
    )
