"""The commands that evaluate, choose and decide."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from click.testing import CliRunner

from relearn.cli.commands import main
from tests.learners.test_decisions import rare


def run(line, status=0):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in line else result.output


@pytest.fixture(autouse=True)
def mailing(files):
    for seed, name in enumerate(("a", "b")):
        X, y, _ = rare(800, seed)
        X.assign(bought=y).to_csv(f"{name}.csv", index=False)
    run("learn a.csv -t bought -l logistic -o m.json")


def test_a_model_that_always_says_no_is_called_out_until_it_has_costs():
    assert "no better than always saying no" in run(
        "learn a.csv -t bought -l tree -s max_depth=1 -o r.json"
    )
    assert "no better than always saying no" in run("test r.json b.csv --intervals")
    plain = run("test r.json b.csv --cost yes=10 --json")
    run("learn a.csv -t bought --cost yes=10 -o r.json")
    aware = run("test r.json b.csv --json --intervals")
    assert aware["cost"] < 0.5 * plain["cost"] and len(aware["intervals"]["accuracy"]) == 2


def test_a_threshold_is_stored_or_given_for_one_prediction():
    threshold = run("decide m.json b.csv --max-fpr 0.2 -o d.json --json")["threshold"]
    assert (
        run("predict d.json a.csv")
        == run(f"predict m.json a.csv --threshold {threshold}")
        != run("predict m.json a.csv")
    )
    assert "takes examples" in run("decide m.json --max-fpr 0.2 -o d.json", 2)


def test_curves_as_a_table_as_data_and_as_pictures():
    run("learn a.csv -t bought -l bayes -o n.json")
    assert "profit" in run("curves m.json b.csv --with n.json --gain 10 --unit-cost 1 -o c.svg")
    assert {"ROC", "Profit", "n"} <= {*ElementTree.parse("c.svg").getroot().itertext()}
    [found] = run("curves m.json b.csv --kind roc -o c.csv --json")["models"]
    assert pd.read_csv("c.csv")["y"].tolist() == pytest.approx(found["roc"][1])
    assert found["auc"] == run("test m.json b.csv --json")["auc"]
    run("curves m.json b.csv -o c.jpg", 2)


@pytest.mark.parametrize(
    "command",
    ["cv -l tree -l bayes --holdout 0.3", "compare --folds 2", "learning-curve --sizes 0.2,1"],
)
def test_comparisons_draw_themselves(command):
    assert len(run(f"{command} a.csv -t bought --plot p.png --json")["results"]) > 1
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_tune_saves_the_best():
    found = run(
        "tune a.csv -t bought -l tree -s max_depth=0..1,9 -s prune=false --by auc -o t.json --json"
    )
    assert (found["best"], len(found["trials"]), found["examples"]) == ({"max_depth": 1}, 3, 800)
    assert json.loads(Path("t.json").read_text())["settings"]["max_depth"] == 1


def test_campaigns_write_their_lists():
    found = run("campaign m.json b.csv --gain 10 --unit-cost 1 --budget 50 -o list.csv --json")
    listed = pd.read_csv("list.csv")
    assert found["contacts"] == len(listed) == 50 and listed["chance"].is_monotonic_decreasing
    assert listed["expected_profit"].sum() == pytest.approx(found["expected_profit"], abs=1e-3)
    run(
        "campaigns b.csv --offer m.json gain=20,unit_cost=1,budget=30 --offer m.json gain=10,unit_cost=1,budget=40 -o two.csv"
    )
    shared = pd.read_csv("two.csv")
    assert (
        shared["campaign"].value_counts().to_dict() == {"m": 30, "m 2": 40}
        and shared["row"].is_unique
    )
    assert set(shared.query("campaign == 'm'")["row"]) == set(listed["row"][:30])


def test_the_report_says_where_its_figures_come_from():
    assert [run(f"report m.json {name}.csv -o r.html --json")["data"] for name in "ab"] == [
        "training",
        "held out",
    ]
    assert "one of the inputs" in run("report m.json a.csv -o a.csv", 1)
