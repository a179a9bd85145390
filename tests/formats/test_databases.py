"""Databases and folders of tables as sources."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner

import relearn
from benchmarks.databases import PASSWORD, Judge
from benchmarks.shop import shop
from relearn.cli.commands import main
from relearn.errors import RelearnError
from tests.databases import stored

DECLARED = """
CREATE TABLE "a b" (p INTEGER, q TEXT, y TEXT, PRIMARY KEY (p, q));
CREATE TABLE "it's ""c"" :x %s" (u INTEGER, v TEXT, size DECIMAL(9, 2), FOREIGN KEY (u, v) REFERENCES "a b" (p, q));
CREATE VIEW seen AS SELECT p, q, y AS z FROM "a b";
INSERT INTO "a b" VALUES (1, 'x', 'yes'), (1, 'y', 'no');
INSERT INTO "it's ""c"" :x %s" VALUES (1, 'x', 0.1), (NULL, NULL, 2.35);
"""


def test_every_kind_of_source_gives_the_same_model(judge, tmp_path):
    frames = shop(200, noise=0.1)
    for name, frame in frames.items():
        frame.to_csv(
            tmp_path / f"{name}.csv", sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S"
        )
    sources = frames, tmp_path, stored(judge, tmp_path / "shop", frames)
    tasks = [relearn.load(sources[0], target="churned")]
    (tmp_path / "db").mkdir()
    for path in tmp_path.glob("*.csv"):
        path.rename(tmp_path / "db" / path.name)
    tasks += [
        relearn.load(source, target="customers.churned") for source in (tmp_path / "db", sources[2])
    ]
    assert len({str(relearn.Tree().fit(task)) for task in tasks}) == 1


def test_declared_keys_are_used_and_views_are_left_alone(judge, tmp_path):
    source = stored(judge, tmp_path / "keys", {})
    if judge.dialect == "postgres":
        with judge.connected() as connection:
            connection.execute(DECLARED)
    else:
        with closing(
            __import__("sqlite3" if judge.dialect == "sqlite" else "duckdb").connect(source)
        ) as connection:
            getattr(connection, "executescript", connection.execute)(DECLARED)
    found = relearn.describe(relearn.load(source, target="y")).as_dict()
    [link] = found["links"]
    assert (link["columns"], link["keys"], link["origin"], link["unmatched"]) == (
        ("u", "v"),
        ("p", "q"),
        "declared",
        1,
    )
    assert [*found["tables"]] == ["a b", 'it\'s "c" :x %s']
    assert found["tables"]['it\'s "c" :x %s']["columns"][2]["values"] == "0.1 to 2.35"
    assert relearn.load(source, target="seen.z").catalog.home == "seen"


def test_a_file_is_not_changed_and_not_made(files):
    path = Path(stored(Judge("sqlite"), "a shop?", shop(30)))
    before = path.read_bytes()
    relearn.load(path, target="churned")
    assert path.read_bytes() == before
    with pytest.raises(RelearnError, match="no file"):
        relearn.load("sqlite:///absent.db")
    assert [*Path().iterdir()] == [path]


def test_a_column_of_numbers_and_text_is_read_as_a_file_would_be(files):
    with closing(sqlite3.connect("t.db")) as connection:
        connection.executescript(
            "CREATE TABLE t (x, y); INSERT INTO t VALUES (1, 'a'), ('', 'b'), ('2.5', 'a'), (NULL, 'b')"
        )
    [x, _] = relearn.describe(relearn.load("t.db")).columns
    assert (x["kind"], x["missing"], x["values"]) == ("number", 2, "1 to 2.5")


def test_a_password_reaches_no_output(postgres, files):
    url, run = stored(Judge("postgres", postgres), "", shop(60)), CliRunner().invoke
    by_query = url.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}"
    results = [
        run(main, ["learn", url, "-t", "churned", "-o", "m.json", "--json"]),
        run(main, ["describe", by_query, "--json"]),
        run(main, ["predict", "m.json", url, "-o", "m.csv"]),
        run(main, ["describe", url.replace("judge", "nobody")]),
        run(main, ["describe", url.replace(PASSWORD, f"{PASSWORD}@/#")]),
        run(main, ["describe", url.replace("postgresql", "postgressql")]),
        run(main, ["test", url, "m.json"]),
        run(main, ["shell"], input=f"load {url} -t nothing"),
    ]
    assert [result.exit_code for result in results] == [0] * 3 + [1] * 5
    assert not any(
        PASSWORD in text for text in [Path("m.json").read_text(), *(r.output for r in results)]
    )


def test_rows_of_types_and_keys_under_the_header(files):
    files(
        m_csv="name,y\nvarchar,varchar\nprimary key,\n1,yes\n2,no",
        a_csv="of,kind\nvarchar,integer\nforeign key [m.name],\n1,7\n1,8",
        b_csv="name,x\nvarchar,float\n,\n1,0.5\n2,1.5\n2,1.5",
    )
    found = relearn.describe(relearn.load(".", target="y")).as_dict()
    assert [table["rows"] for table in found["tables"].values()] == [2, 2, 3]
    assert (found["links"][0]["link"], found["links"][0]["origin"]) == ("a.of=m.name", "declared")


def test_files_with_the_same_columns_are_one_table_only_if_their_names_say_so(files):
    files(
        things_csv="colour_id,shape_id,y\n1,1,a\n2,2,b",
        colours_csv="id,name\n1,red\n2,blue",
        shapes_csv="id,name\n1,box\n2,ball",
        sales_2020_csv="thing,x\n1,2",
        sales_2021_csv="thing,x\n1,3",
    )
    sizes = {
        name: len(table) for name, table in relearn.load(".", target="y").catalog.tables.items()
    }
    assert sizes == {"things": 2, "colours": 2, "shapes": 2, "sales": 2}


def test_a_target_that_two_tables_have_is_asked_about():
    with pytest.raises(RelearnError, match=r"customers\.id, orders\.id"):
        relearn.load(shop(20), target="id")


def test_a_file_that_was_downloaded_twice_is_refused(files):
    for name, frame in (frames := shop(30)).items():
        frame.to_csv(f"{name}.csv", index=False)
    frames["orders"].to_csv("orders (1).csv", index=False)
    with pytest.raises(RelearnError, match="repeats rows"):
        relearn.load(".", target="churned")


def test_a_folder_of_parts_is_one_table(files):
    (frames := shop(30))["customers"].to_parquet("customers.parquet")
    frames["orders"].to_parquet("orders", partition_cols=["status"])
    assert (
        relearn.load(".", target="churned").catalog.tables["orders"].values.shape
        == frames["orders"].shape
    )
