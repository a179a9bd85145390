"""Learning from linked tables, with no sight of the future or of the labels."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import relearn
from benchmarks.exports import cells_as_facts
from benchmarks.shop import shop
from relearn.cli.commands import main
from relearn.errors import RelearnError
from relearn.learners import CLASSES
from tests.databases import stored, tangled

TARGET = "customers.churned"
PLANTED = "count(orders where status = returned, last 90 days) > 2"


def names(frames, target=TARGET, **settings):
    return " ".join(relearn.Features(**settings).fit(frames, target).get_feature_names_out())


def accuracy(frames, target=TARGET, **settings):
    return (
        relearn.cv(relearn.Tree(**settings), frames, target, folds=3, jobs=1)
        .results[0]
        .scores.accuracy
    )


@pytest.mark.parametrize("noise", [0.0, 0.1])
def test_a_planted_rule_is_recovered_as_it_was_written(noise):
    learner = relearn.Rules().fit(shop(800, noise=noise, leaks=True), TARGET)
    assert str(learner).startswith(f"if {PLANTED} then yes") and learner.model.size == (1, 2)
    assert "before its customers.asked, going by orders.placed" in learner.run_.notes[0]


def test_rows_from_the_cutoff_on_count_as_if_they_were_absent():
    frames = shop(noise=0.3, leaks=True)
    orders = frames["orders"]
    earlier = orders[
        orders["placed"] < orders["customer_id"].map(frames["customers"].set_index("id")["asked"])
    ]
    # Other customers' orders are in an example's past as well, so this keeps to its own.
    with_them, without = (
        relearn.Tree(max_joins=2).fit(frames | {"orders": o}, TARGET) for o in (orders, earlier)
    )
    assert str(with_them) == str(without)
    assert accuracy(frames) < 0.75 and accuracy(frames, time="none") == 1


def test_undated_rows_are_held_back_by_their_dated_parents():
    frames = shop(noise=0.5, leaks=True)
    late = frames["orders"].query("status == 'cancelled'")
    frames["notes"] = pd.DataFrame(
        {"order_id": late["id"], "customer_id": late["customer_id"], "tone": 1.0}
    )
    assert accuracy(frames) < 0.65


def test_a_second_date_tells_nothing_until_it_has_passed():
    frames = shop(noise=0.5)
    people, orders = frames["customers"].set_index("id"), frames["orders"]
    left = (people["asked"] + pd.Timedelta(days=9)).where(people["churned"] == "yes")
    orders["refunded"] = orders["customer_id"].map(left)
    frames["customers"]["closed"] = left.to_numpy()
    assert accuracy(frames, time=["customers.asked", "orders.placed"]) < 0.65


def test_an_example_with_no_date_takes_that_of_its_parent():
    frames = shop(noise=0.5, leaks=True)
    people = frames["customers"]
    frames["reviews"] = people[["id", "churned"]].set_axis(["customer_id", "bad"], axis=1)
    frames["customers"] = people.drop(columns="churned")
    assert accuracy(frames, "reviews.bad") < 0.65
    assert "customers.age" in names(frames, "reviews.bad")


def test_an_unclear_time_stops_the_run_and_lists_the_choices():
    frames = shop(50)
    frames["orders"]["shipped"] = frames["orders"]["placed"] + pd.Timedelta(days=2)
    with pytest.raises(RelearnError, match=r"--time orders.placed or --time orders.shipped"):
        relearn.Tree().fit(frames, TARGET)
    assert (
        "going by orders.shipped"
        in relearn.Tree(time="orders.shipped").fit(frames, TARGET).run_.timing
    )


def test_a_day_of_signing_up_is_no_cutoff():
    frames = shop(50)
    frames["customers"] = (
        frames["customers"].drop(columns="asked").assign(signup=pd.Timestamp("2020-01-01"))
    )
    with pytest.raises(RelearnError, match="--time none"):
        relearn.Tree().fit(frames, TARGET)


def test_an_ignored_date_still_shuts_the_future_out():
    task = relearn.load(
        shop(noise=0.5, leaks=True),
        target=TARGET,
        ignore=["asked", "orders.placed", "orders.amount"],
    )
    assert accuracy(task, None) < 0.65
    assert "amount" not in names(task, None)


def test_no_path_reaches_a_label():
    """Teams share their label, and it is repeated under its own name and under another."""
    random = np.random.default_rng(0)
    teams = pd.DataFrame({"id": range(1, 101), "flat": 1.0})
    team = np.repeat(teams["id"], 3).to_numpy()
    won = random.choice(["yes", "no"], 101)[team]
    players = pd.DataFrame({"id": range(1, 301), "team_id": team, "won": won})
    frames = {
        "teams": teams,
        "players": players,
        "history": pd.concat([players[["id", "won"]].set_axis(["player_id", "Won"], axis=1)] * 2),
        "outcomes": pd.DataFrame({"player_id": players["id"], "flag": won == "yes"}),
    }
    assert accuracy(frames, "players.won") < 0.62
    learner = relearn.Tree(background=frames).fit(
        players.drop(columns="won").assign(x=1.0), players["won"]
    )
    assert learner.model.size.rules == 1


def test_keys_are_never_features():
    found = relearn.Features().fit(tangled(), "people.label").model_.schema
    read = [f.column for f in found.features if f.summary != "distinct"] + [
        t.column for f in found.features for t in f.filters
    ]
    used = {column.name for column in [*found.columns[: found.own], *read] if column}
    assert used == {
        "asked",
        "born",
        "grade",
        "placed",
        "refunded",
        "status",
        "amount",
        "area",
        "units",
        "aisle",
    } - {"placed"}


@pytest.mark.parametrize("name", CLASSES)
def test_every_learner_learns_from_a_database(name, tmp_path):
    relearn.learner(name, aggregates=True, max_joins=1, max_features=60).fit(
        shop(300), TARGET
    ).save(tmp_path / "m.json")
    learner = relearn.load_model(tmp_path / "m.json")
    assert learner.score(shop(200, seed=1)) > 0.8
    assert learner.explain(shop(20), 7).prediction in ("yes", "no")


def test_a_number_is_predicted():
    frames = shop()
    people, orders = frames["customers"], frames["orders"]
    before = orders[orders["placed"] < orders["customer_id"].map(people.set_index("id")["asked"])]
    people["worth"] = people["id"].map(before.groupby("customer_id")["amount"].sum()) * 0.3
    assert relearn.cv("boost", frames, "customers.worth", folds=3).results[0].scores.r2 > 0.9


@pytest.mark.parametrize(
    "learner", [relearn.Tree(prune=False, criterion="gain"), relearn.Rules(prune=False)], ids=repr
)
def test_exported_sql_predicts_as_the_model_on_a_new_state(judge, learner, tmp_path):
    learner.fit(
        relearn.load(stored(judge, tmp_path / "old", tangled()), target="people.label")
    ).save(tmp_path / "m.json")
    learner, new = relearn.load_model(tmp_path / "m.json"), tangled(seed=1)
    new["people"] = new["people"].drop(columns="label")
    predicted = learner.predict(relearn.load(stored(judge, tmp_path / "new", new)))
    assert len(learner.model.predictor.used) > 4 and len(set(predicted)) == 2
    assert (
        judge.run(learner.to_sql(), new).sort_values("id")["prediction"].tolist()
        == predicted.tolist()
    )


def test_exported_prolog_predicts_as_the_model(swi):
    learner, new = (
        relearn.Rules(prune=False).fit(tangled(), "people.label"),
        tangled(seed=1, size=30),
    )
    facts = [
        cells_as_facts(new["people"]),
        *(cells_as_facts(frame, name) for name, frame in new.items()),
    ]
    answers = swi.answers(
        "\n".join([learner.export("prolog"), *facts]), [f"prediction({n}, _)" for n in range(30)]
    )
    assert [answer[-2] for answer in answers] == learner.predict(new).tolist()


@pytest.mark.parametrize(
    "spell",
    [
        lambda d: d.dt.strftime("%y%m%d").astype(int),
        lambda d: d.dt.strftime("%y%m%d %H:%M:%S"),
        lambda d: d.dt.strftime("%Y%m%d").astype(int),
        lambda d: (d - pd.Timestamp(0)) // pd.Timedelta(seconds=1),
        lambda d: (d - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
        lambda d: d.dt.strftime("%Y-%m-%d %H:%M:%S+00"),
        lambda d: d.dt.strftime("%Y-%m-%dT%H:%M:%S"),
        lambda d: (d + pd.Timedelta(hours=2)).dt.strftime("%Y-%m-%d %H:%M:%S+02:00"),
    ],
)
def test_dates_in_any_spelling_give_the_same_rule_and_the_same_sql(judge, spell):
    frames = shop(300)
    for table, old, new in ("customers", "asked", "asked_at"), ("orders", "placed", "placed_at"):
        frames[table][new] = spell(frames[table].pop(old))
    learner = relearn.Rules(max_joins=1).fit(frames, TARGET)
    assert PLANTED in str(learner)
    found = judge.run(learner.to_sql(dialect=judge.dialect), frames).sort_values("id")
    assert found["prediction"].tolist() == learner.predict(frames).tolist()


def test_plain_numbers_can_be_times():
    frames = shop(noise=0.5, leaks=True)
    for table, column in ("customers", "asked"), ("orders", "placed"):
        frames[table]["week"] = (
            frames[table].pop(column).dt.isocalendar().eval("year * 53 + week").astype(int)
        )
    assert accuracy(frames, time="customers.week") < 0.65 < 0.95 < accuracy(frames)


def test_validation_by_time_trains_only_on_the_past():
    """The rule turns round halfway, which folds at random do not feel."""
    days = pd.date_range("2020-01-01", periods=400)
    x = np.random.default_rng(0).random(400)
    frame = pd.DataFrame({"day": days, "x": x, "y": (x > 0.4) ^ (np.arange(400) >= 200)}).sample(
        frac=1, random_state=0
    )
    [result] = relearn.cv("tree", frame, "y", folds=3, by_time=True).results
    assert result.scores.examples == 300
    assert result.by_fold[0] > 0.95 and result.by_fold[1] < 0.05


def test_the_model_is_the_same_on_any_number_of_threads():
    frames = shop(5000, 12, noise=0.2)
    assert (
        len(
            {
                relearn.Boost(rounds=5, jobs=jobs).fit(frames, TARGET).export("json")
                for jobs in (1, 3)
            }
        )
        == 1
    )


def test_a_damaged_aggregate_is_refused(tmp_path):
    document = json.loads(relearn.Rules().fit(shop(), TARGET).export("json"))
    [feature] = filter(None, document["model"]["features"])
    feature["filters"][0]["step"] = 1
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(RelearnError, match="filters"):
        relearn.load_model(tmp_path / "m.json")


def test_the_commands_on_a_folder_and_new_examples(files):
    frames, run = shop(), CliRunner().invoke
    for name, frame in frames.items():
        frame.to_csv(f"{name}.csv")
    assert PLANTED in run(main, ["learn", ".", "-t", TARGET, "-o", "m.json"]).stdout
    frames["customers"][5:8].drop(columns="churned").to_parquet("few.pq")
    rows = run(main, ["predict", "m.json", "few.pq", "orders.csv"]).stdout.split()
    assert [row.split(",")[:2] for row in rows[1:]] == frames["customers"][5:8][
        ["id", "churned"]
    ].astype(str).to_numpy().tolist()
    assert (
        "lacks the table orders"
        in run(main, ["predict", "m.json", "few.pq", "products.csv"]).stderr
    )
    script = f"learn\ntry if {PLANTED} and age > 30 then yes\nban orders.status\nlearn"
    result = run(main, ["shell", "customers.csv", "orders.csv", "-t", TARGET], input=script)
    assert result.exit_code == 0 and "status" not in result.stdout.rpartition("Banned")[2][20:]


@pytest.mark.parametrize(
    "spell",
    [
        lambda d: d.dt.strftime("%Y-%m"),
        lambda d: d.dt.strftime("%Y%m%d%H%M%S").astype(int),
        lambda d: d.dt.strftime("%Y-%m-%d %H:%M:%S EST"),
        lambda d: d.dt.strftime("%d-%b-%y %I.%M.%S %p"),
        lambda d: d.dt.strftime("%d/%b/%Y:%H:%M:%S +0000"),
        lambda d: d.astype(str).where(d.index % 30 > 0, "soon"),
    ],
)
def test_times_that_cannot_be_read_stop_the_run_even_if_ignored(spell):
    frames = shop(50)
    frames["orders"]["created_at"] = spell(frames["orders"].pop("placed"))
    with pytest.raises(RelearnError, match=r"orders\.created_at looks like a time"):
        relearn.Tree().fit(relearn.load(frames, target=TARGET, ignore="created_at"))


@pytest.mark.parametrize(
    "change",
    [
        lambda o: o.assign(placed=o["placed"].astype(str).astype("category")),
        lambda o: o.set_index("placed"),
        lambda o: o.set_index("placed").rename_axis(None),
        lambda o: o.assign(placed=o["placed"].dt.floor("D")),
        lambda o: o.assign(placed=o["placed"].astype(str).where(o.index % 30 > 0, "0000-00-00")),
    ],
)
def test_dates_in_other_places_still_shut_the_future_out(change):
    frames = shop(noise=0.5, leaks=True)
    assert accuracy(frames | {"orders": change(frames["orders"])}) < 0.65


def test_a_row_whose_dated_parent_is_missing_is_not_seen():
    frames = shop(noise=0.5, leaks=True)
    orders = frames["orders"]
    frames["items"] = (
        orders[["id", "customer_id"]]
        .rename(columns={"id": "order_id"})
        .assign(is_odd=orders["status"] == "cancelled")
    )
    assert accuracy(frames | {"orders": orders.query("status != 'cancelled'")}) < 0.65
