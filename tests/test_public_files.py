"""Every public table, database and graph holds what an independent reader finds in it."""

import csv
import io
import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import relearn
from relearn.data.table import cell_text
from relearn.errors import RelearnError
from relearn.formats.databases import read_file
from relearn.logic.writer import write


def assert_holds(table, rows, place, gaps=("", "?")):
    """The rows are of text. Numbers are compared by value."""
    assert (len(table), len(table.columns)) == (len(rows), len(rows[0])), place
    for n, texts in enumerate(zip(*rows, strict=True)):
        column, cells, doubt, _ = table.field(n)
        texts = [None if text in gaps else text for text in texts]
        assert not doubt, place
        if column.kind == "number":
            assert np.array_equal(cells, np.array(texts, float), equal_nan=True), (place, column)
        else:
            found = [column.levels[int(x)] if x == x else None for x in cells.tolist()]
            assert found == texts, (place, column.name)


def records(text, **dialect):
    rows = csv.reader(io.StringIO(text), skipinitialspace=True, **dialect)
    return [row for row in ([cell.strip() for cell in row] for row in rows) if any(row)]


def test_arff_files(data):
    paths = sorted(set(data.glob("tables/*/*.arff")) - set(data.glob("tables/arff-edge/*")))
    for path in paths:
        text = re.sub(r"(?m)^\s*%.*", "", path.read_text("latin-1"))
        head, body = re.split(r"(?im)^@data", text)
        # The csv module does not tell the value '?' from a gap.
        body = re.sub(r"(?m)(^|,) *\?(?=,|\s*$)", r"\1", body)
        task = relearn.load(path)
        assert_holds(task.table, records(body, quotechar="'", escapechar="\\"), path, [""])
        names = re.findall(r"(?im)^@attribute\s+(?:'([^']+)'|([^\s{]+))", head)
        assert task.table.names == ["".join(name) for name in names]
    assert paths


@pytest.mark.parametrize(
    ("name", "row", "expected", "rows"),
    [
        ("liac-arff-issue69", 0, ['"mean"', '\\"mean\\"', '"mean"', "0"], 4),
        ("scipy-quoted_nominal", 2, ["44", "no"], 6),
        ("scipy-test11", 1, ["-0.1", "-0.2", "-0.3", "-0.4", "class2"], 3),
        (
            "scipy-test7",
            2,
            ["1817-01-01", "1817-04-01", "1817-04-28", "1817-04-28 13:00:00", ""],
            6,
        ),
        ("scipy-test8", 0, ["1999-01-31 00:01:00", "1999-01-30 19:31:08"], 6),
    ],
)
def test_unusual_arff_files(data, name, row, expected, rows):
    table = relearn.load(data / f"tables/arff-edge/{name}.arff").table
    assert ([*map(cell_text, table.columns, table.values[row])], len(table)) == (expected, rows)


@pytest.mark.parametrize(
    ("name", "cause"), [("scipy-nodata", "no (rows|examples)"), ("scipy-test9", "inner rows")]
)
def test_arff_files_that_give_nothing_to_learn_from(data, name, cause):
    with pytest.raises(RelearnError, match=cause):
        relearn.Tree().fit(relearn.load(data / f"tables/arff-edge/{name}.arff"))


def test_c45_files(data):
    for path in (paths := sorted(data.glob("tables/*/*.data"))):
        rows = records(re.sub(r"(?m)\.?(\|.*)?$", "", path.read_text()))
        assert_holds(relearn.load(path).table, rows, path)
    assert paths


def test_delimited_files(data):
    for path in (paths := sorted(data.glob("*/*/*.csv"))):
        text, table = path.read_text(), relearn.load(path).table
        header, *rows = records(text, delimiter=";" if ";" in text[:20] else ",")
        rows = rows[2:] if rows[0][0] == "varchar" else rows
        rows = [[re.sub(r'^"(.*)"$', r"\1", cell).strip() for cell in row] for row in rows]
        assert_holds(table, rows, path)
        assert table.names == [name or "c1" for name in header]
    assert paths
    path = data / "tables/sms-spam/sms.tsv"
    rows = records(path.read_text("utf-8"), delimiter="\t", quoting=csv.QUOTE_NONE)
    table = relearn.load(path).table
    found = [[*map(cell_text, table.columns, row)] for row in table.values.tolist()]
    assert str(found).lower() == str(rows).lower() and len(rows) == 5574


def test_databases(data):
    for path in (paths := sorted(data.glob("databases/*/*.sqlite3"))):
        tables = read_file(path).tables
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as stored:
            listed = (
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
            )
            assert set(tables) == {name for (name,) in stored.execute(listed)}
            for name, table in tables.items():
                rows = stored.execute(f'SELECT * FROM "{name}"')
                texts = [["" if cell is None else str(cell) for cell in row] for row in rows]
                assert_holds(table, texts, (path, name))
    assert paths


def test_graphs(data):
    def triples(part):
        return {tuple(line.split("\t")) for line in (folder / part).read_text().splitlines()}

    for folder in (folders := sorted(data.glob("graphs/*"))):
        task = relearn.load(folder)
        assert {(a, name, b) for name, (a, b) in facts_of(task)} == triples("train.txt")
        for ids, part in zip(task.held_out, ("test.txt", "valid.txt"), strict=True):
            assert {tuple(map(task.program.symbols.term, t)) for t in ids.T.tolist()} == triples(
                part
            )
    assert folders


def test_boostsrl_folds(data):
    def lines(part):
        return (folder / f"{folder.name}_{part}.txt").read_text().split()

    for folder in (folders := sorted(data.glob("boostsrl/*/fold1/*"))):
        task = relearn.load(folder)
        found = {f"{name}({','.join(map(str, row))})." for name, row in facts_of(task)}
        assert found == set(lines("facts")), folder
        examples = task.examples()
        atoms = np.array([f"{write(atom)}." for atom in examples.terms(task.program.symbols)])
        assert atoms[examples.positive].tolist() == lines("pos")
        assert atoms[~examples.positive].tolist() == lines("neg")
    assert folders


def facts_of(task):
    for name, arity in task.program.definitions:
        goal = f"{write(name)}({','.join('ABCDEF'[:arity])})"
        yield from ((name, row) for row in relearn.query(task, goal))
