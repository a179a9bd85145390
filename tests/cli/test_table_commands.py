import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main
from tests.cli.test_commands import python, run
from tests.features.test_queries import as_facts, returned_twice, shop
from tests.tables import mixed


def printed(line):
    return json.loads(run(f"{line} --json").stdout)


@pytest.fixture
def table(files):
    for name, seed in (("train", 0), ("test", 1)):
        X, y = mixed(seed=seed, gaps=0.02)
        X.assign(kind=y).rename_axis("id").to_csv(f"{name}.csv")


def test_learn_test_and_predict(table):
    learned = printed("learn train.csv -t kind -o m.json")
    assert (learned["learner"], learned["stop"], learned["train"]["examples"]) == (
        "rules",
        "complete",
        300,
    )
    assert "identifier column" in learned["warnings"][0]
    scores = printed("test m.json test.csv")
    assert scores["accuracy"] > 0.9 < scores["auc"]
    rows = [*csv.DictReader(run("predict m.json test.csv").stdout.splitlines())]
    assert [*rows[0]] == ["id", "prediction", "p_big", "p_cold", "p_warm"]
    truth = [row["kind"] for row in csv.DictReader(Path("test.csv").read_text().splitlines())]
    assert (
        sum(row["prediction"] == label for row, label in zip(rows, truth, strict=True)) / 300
        == scores["accuracy"]
    )


def test_a_number_gets_a_tree_and_rows_with_no_label_are_left_out(table):
    learned = printed("learn train.csv -t size -o m.json")
    assert (learned["learner"], [*learned["train"]]) == ("tree", ["examples", "rmse", "mae", "r2"])
    assert "with no size; the first is at train.csv:" in learned["warnings"][0]
    assert printed("test m.json test.csv")["r2"] > 0.4
    assert printed("learn train.csv -t count --task classify")["learner"] == "rules"


def test_positive_names_or_merges_classes(table):
    run("learn train.csv -t kind --positive WARM,cold -o m.json")
    scores = printed("test m.json test.csv")
    assert (scores["positive"], [*scores["confusion"]]) == ("warm+cold", ["other", "warm+cold"])
    assert scores["accuracy"] > 0.9
    assert printed("learn kb/tennis.csv -t play --positive no")["train"]["positive"] == "no"
    assert "Did you mean warm" in run("learn train.csv -t kind --positive worm", status=1).stderr


def test_cv_compares_learners_with_settings_of_their_own(table):
    results = printed(
        "cv train.csv -t kind -l tree -l forest -l bayes -s max_depth=1 -s forest.max_depth=2 -s trees=5 --folds 3"
    )["results"]
    assert [(r["learner"], r["examples"]) for r in results] == [
        ("tree", 300),
        ("forest", 300),
        ("bayes", 300),
    ]
    assert results[0]["rules"] == 2 < 10 < results[1]["rules"] <= 20
    assert run("cv kb/trains.pl --folds 4").stdout.split("\n")[1].startswith("mdl ")


@pytest.mark.parametrize(
    "options",
    [
        "--folds 1",
        "-l tree -s boost.rounds=3",
        "-l tree -s criterion=best",
        "-l bayes -s max_depth=2",
        "-s background=x",
    ],
)
def test_bad_usage_has_status_2(table, options):
    run(f"cv train.csv -t kind {options}", status=2)


def test_a_table_with_no_target_lists_its_columns(table):
    assert "size, colour" in run("learn train.csv", status=1).stderr
    roles = {
        column["name"]: column["role"]
        for column in printed("describe train.csv -t kind --ignore shape")["columns"]
    }
    assert (roles["id"], roles["kind"], roles["shape"], roles["size"]) == (
        "identifier",
        "target",
        "ignored",
        "attribute",
    )


def test_features_writes_a_column_for_each_query(files):
    described = printed("features kb/trains.pl -o f.csv")
    header, *rows = csv.reader(Path("f.csv").read_text().splitlines())
    assert (header[1:-1], len(rows)) == (described["features"], 20)
    goal = "has_car(A,B), roof(B,closed), short(B)"
    assert all(
        (int(row[header.index(f"count{{{goal}}}")]) > 0) == (row[-1] == "true") for row in rows
    )


@pytest.mark.parametrize("background", ["orders.csv", "orders.pl"])
def test_a_table_links_into_other_sources(files, background):
    for folder, seed in (("old", 0), ("new", 1)):
        people, orders = shop(seed)
        Path(folder).mkdir()
        people.assign(left=returned_twice(people, orders)).to_csv(
            f"{folder}/people.csv", index=False
        )
        orders.to_csv(f"{folder}/orders.csv", index=False)
        Path(folder, "orders.pl").write_text(as_facts(orders))
    run(f"learn old/{background} old/people.csv -t left -o m.json")
    assert printed(f"test m.json new/{background} new/people.csv")["accuracy"] == 1


def test_users_text_stays_text(files):
    files(t_csv="x\x1b[31m,y\n" + "=1+1\x07,=cmd\nb,-x\n" * 5)
    shown = run("learn t.csv -t y -l tree -o m.json")
    assert not {"\x1b", "\x07"} & set(shown.stdout + shown.stderr + run("describe t.csv").stdout)
    assert run("predict m.json t.csv").stdout.split("\n")[1].startswith("1,'=cmd,")


def test_reading_a_table_imports_no_pandas_or_scikit_learn():
    script = """import sys; from relearn.cli.commands import main
main(["learn", "kb/tennis.csv", "-t", "play"], standalone_mode=False)
print(sorted({"pandas", "sklearn"} & set(sys.modules)))"""
    assert python(script).stdout.endswith("[]\n")


def test_a_measurement_is_a_class_only_on_request(table, files):
    for line in ("learn train.csv -t size -l bayes", "cv train.csv -t size -l tree -l bayes"):
        assert "size is a number, and bayes predicts classes" in run(line, status=1).stderr
    assert (
        "taken as classes"
        in printed("cv train.csv -t count -l tree -l bayes --folds 2")["notes"][0]
    )
    files(t_pl="".join(f"volume(o{n},{n}). pos(mass(o{n},{n // 10}.5)).\n" for n in range(40)))
    learned = printed("learn t.pl")
    assert (learned["learner"], learned["rules"]) == ("tree", 4)


@pytest.mark.parametrize("name", ["big.csv", "big.parquet"])
def test_a_large_table_is_predicted_in_parts_as_it_is_whole(files, monkeypatch, name):
    X, y = mixed(noise=0.2, gaps=0.1)
    X["note"] = ['a "b",\nc', "d"] * (len(X) // 2)
    relearn.Tree().fit(X, y).save("m.json")
    X.to_parquet("big.parquet")
    Path("big.csv").write_text(text := "A title\n" + X.to_csv(index=False, sep=";", decimal=","))
    whole = CliRunner().invoke(main, ["predict", "m.json", name])
    table = relearn.load(name).table
    monkeypatch.setattr("relearn.formats.delimited.BLOCK_BYTES", 1500)
    monkeypatch.setattr("relearn.formats.table_parts._PARQUET_CELLS", 500)
    again = relearn.load(name).table
    assert again.columns == table.columns and again.values.tobytes() == table.values.tobytes()
    parts = CliRunner().invoke(main, ["predict", "m.json", name])
    assert "a part at a time" in parts.stderr and parts.stdout == whole.stdout != ""
    Path("big.csv").write_text(text + "1;2\n")
    failed = CliRunner().invoke(main, ["predict", "m.json", "big.csv", "-o", "out.csv"])
    assert (
        f"big.csv:{len(text.splitlines()) + 1}:" in failed.stderr and not Path("out.csv").exists()
    )


def test_parts_agree_on_dates_totals_and_stray_quotes(files, monkeypatch):
    days = [(1 + n % 12, 1 + n % 11) for n in range(300)]
    old = "".join(f"a,2020-{month:02}-{day:02},{month > 5}\n" for day, month in days)
    new = [f'"x\ny",{day:02}/{month:02}/2020\n' for day, month in days]
    new[1::50], new[0], new[150] = ["Total,\n"] * 6, '12" pipe,01/01/2020\n', "b,25/01/2020\n"
    files(old_csv="who,day,y\n" + old, new_csv="day\n\nwho,day\n" + "".join(new))
    run("learn old.csv -t y -o m.json")
    whole = run("predict m.json new.csv").stdout
    assert whole.count("\n") == 301
    for size in range(200, 230):
        monkeypatch.setattr("relearn.formats.delimited.BLOCK_BYTES", size)
        assert run("predict m.json new.csv").stdout == whole
