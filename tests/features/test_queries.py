from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import relearn
from relearn.errors import RelearnError
from relearn.learners.base import running
from relearn.learners.preparation import prepare
from tests.tasks import examples, facts


def shop(seed=0, customers=120):
    random = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            "customer": [f"c{seed}_{n}" for n in range(customers)],
            "age": random.integers(18, 70, customers),
        }
    )
    size = 3 * customers
    orders = pd.DataFrame(
        {
            "customer": random.choice(people["customer"][5:], size),
            "status": random.choice(["sent", "returned"], size),
            "amount": np.where(
                random.random(size) < 0.1, np.nan, random.integers(1, 9, size) * 1.25
            ),
            "product": random.integers(0, 12, size),
        }
    )
    return people, orders


def as_facts(orders):
    rows = [(f"o{n}", *row) for n, row in enumerate(orders.itertuples(index=False))]
    return (
        facts("order", [(r[1], r[0]) for r in rows])
        + facts("status", [(r[0], r[2]) for r in rows])
        + facts("amount", [(r[0], r[3]) for r in rows if r[3] == r[3]])
    )


def returned_twice(people, orders):
    return (
        people["customer"].map(orders[orders["status"] == "returned"]["customer"].value_counts())
        >= 2
    )


def test_aggregates_equal_those_of_pandas_and_a_row_with_no_children_has_none():
    people, orders = shop()
    background = relearn.load(text=as_facts(orders))
    maker = relearn.Features(background=background, max_chain=3).fit(
        people, returned_twice(people, orders)
    )
    found = pd.DataFrame(maker.transform(people), people["customer"], maker.get_feature_names_out())
    groups = orders.groupby("customer")
    assert np.array_equal(
        found["count{order(A,_)}"], groups.size().reindex(found.index, fill_value=0)
    )
    for name in ("min", "max", "mean", "sum"):
        expected = (
            groups["amount"].agg(name).where(groups["amount"].count() > 0).reindex(found.index)
        )
        assert np.allclose(
            found[f"{name}{{C: order(A,B), amount(B,C)}}"],
            expected,
            equal_nan=True,
        )
    assert found.iloc[0].drop("age").fillna(0).eq(0).all()
    assert not found.T.duplicated().any()


@pytest.mark.parametrize("sample", ["trains", "bongard", "family", "member", "graph", "shop"])
def test_the_search_and_the_queries_that_it_names_give_the_same_cells(sample):
    people, orders = shop()
    text = as_facts(orders) + examples(
        "good", people["customer"], lambda name: int(name[3:]) % 3 == 0
    )
    task = relearn.load(text=text) if sample == "shop" else relearn.load(f"kb/{sample}.pl")
    maker = relearn.Features().fit(task)
    with running(maker, None, None) as run:
        searched = prepare(maker, task, run).data.table.values
    assert searched.shape[1] > 3
    assert np.array_equal(searched, maker._computed(task).values, equal_nan=True)


def test_the_budget_on_features_is_kept():
    assert relearn.Features(max_features=7).fit_transform(relearn.load("kb/trains.pl")).shape == (
        20,
        7,
    )


@pytest.mark.parametrize("kind", ["frames", "task", "path"])
def test_a_frame_links_into_background_inside_cross_validation(kind, tmp_path):
    people, orders = shop()
    (tmp_path / "bk.pl").write_text(as_facts(orders))
    background = {
        "frames": {"orders": orders},
        "task": relearn.load(tmp_path / "bk.pl"),
        "path": tmp_path / "bk.pl",
    }[kind]
    y = returned_twice(people, orders) & (people["age"] > 30)
    assert (
        cross_val_score(relearn.learner("rules", background=background), people, y, cv=3).mean()
        > 0.95
    )
    assert cross_val_score(relearn.learner("rules"), people, y, cv=3).mean() < 0.8


def test_a_saved_model_takes_new_background(tmp_path):
    (people, orders), (others, theirs) = shop(), shop(1)
    relearn.Boost(background={"orders": orders}).fit(people, returned_twice(people, orders)).save(
        tmp_path / "m.json"
    )
    assert (
        relearn.load_model(tmp_path / "m.json", {"orders": theirs}).score(
            others, returned_twice(others, theirs)
        )
        == 1
    )
    with pytest.raises(RelearnError, match="needs the background"):
        relearn.load_model(tmp_path / "m.json").predict(others)


def test_related_tables_link_to_each_other():
    people, orders = shop()
    products = pd.DataFrame({"product": range(12), "aisle": ["toys", "food", "food", "tools"] * 3})
    y = people["customer"].isin(orders[orders["product"] % 4 == 0]["customer"])
    learner = relearn.Tree(background={"orders": orders, "products": products}).fit(people, y)
    assert "exists(orders.products where aisle = toys)" in str(learner)
    assert (learner.score(people, y), learner.model_.size.rules) == (1, 2)


def test_the_label_is_hidden_wherever_the_background_repeats_it():
    people, orders = shop()
    people["left"] = np.random.default_rng(5).random(len(people)) < 0.5
    knowledge = relearn.load(
        text=as_facts(orders)
        + facts("left", people["customer"][people["left"]])
        + "gone(X) :- left(X)."
    )
    for background in ({"orders": orders, "people": people}, knowledge):
        assert (
            relearn.cv(relearn.Tree(background=background), people, "left", folds=3)
            .results[0]
            .scores.accuracy
            < 0.65
        )


def test_a_key_that_cannot_be_found_is_asked_for():
    people, orders = shop()
    with pytest.raises(RelearnError, match="no column links"):
        relearn.Tree(background={"orders": orders.drop(columns="customer")}).fit(
            people, people["age"] > 40
        )


def test_the_transformer_works_in_a_pipeline_and_without_labels():
    people, orders = shop()
    maker = relearn.Features(background={"orders": orders.drop(columns=["amount", "product"])})
    assert (
        cross_val_score(
            make_pipeline(maker, SimpleImputer(), LogisticRegression(max_iter=999)),
            people,
            returned_twice(people, orders),
            cv=3,
        ).mean()
        > 0.95
    )
    assert "count(orders where status = returned)" in maker.fit(people).get_feature_names_out()


@pytest.mark.filterwarnings("ignore")
def test_the_transformer_passes_scikit_learns_checks():
    check_estimator(relearn.Features())


def test_a_measurement_in_the_head_is_predicted():
    _, orders = shop()
    totals = orders.groupby("customer")["amount"].sum()
    task = relearn.load(
        text=as_facts(orders)
        + examples("spent", [(c, 2 * x + 0.1) for c, x in totals.items()], lambda *_: True)
    )
    assert relearn.Boost().fit(task).test(task).scores.r2 > 0.97


def test_labels_that_are_a_column_of_the_frame_are_not_learned_from():
    people, _ = shop()
    people["left"] = np.random.default_rng(5).random(len(people)) < 0.5
    learner = relearn.Tree().fit(people, people["left"])
    assert "left" not in [column.name for column in learner.model_.schema.columns]
    assert "since it is the target" in learner.run_.warnings[0]
    assert relearn.Tree().fit(people, people["age"] > 40).score(people, people["age"] > 40) == 1


def test_unnamed_labels_that_the_background_repeats_are_warned_of():
    people, orders = shop()
    left = np.random.default_rng(5).random(len(people)) < 0.5
    knowledge = relearn.load(text=as_facts(orders) + facts("left", people["customer"][left]))
    with pytest.warns(UserWarning, match=r"left\(A\) is the same as the labels"):
        relearn.Tree(background=knowledge).fit(people, left)


def test_keys_that_look_like_numbers_stay_apart():
    keys = [f"{n}.{ending}" for n in range(20) for ending in ("1", "10")]
    orders = pd.DataFrame({"key": keys[::2] * 2 + ["x"], "size": 1.0})
    frame, y = pd.DataFrame({"key": keys}), [True, False] * 20
    assert relearn.Tree(background={"orders": orders}).fit(frame, y).score(frame, y) == 1


def test_the_transformer_can_give_a_frame():
    people, orders = shop()
    found = (
        make_pipeline(relearn.Features(background={"orders": orders}))
        .set_output(transform="pandas")
        .fit_transform(people)
    )
    assert found["age"].tolist() == people["age"].tolist()


def test_with_only_a_few_positives_not_everything_is_true():
    text = Path("kb/family.pl").read_text().split("pos(")[0]
    learner = relearn.Rules().fit(
        relearn.load(text=text + "pos(elder(ada,bert)). pos(elder(bert,finn)).")
    )
    asked = relearn.load(text=text + "elder(ada,bert). elder(finn,ada).")
    assert learner.predict(asked).tolist() == [True, False]


def test_a_knowledge_base_and_related_tables_can_be_used_together():
    people, orders = shop()
    members = people["customer"][::2]
    knowledge = relearn.load(text=":- modeb(1, member(+customer)).\n" + facts("member", members))
    y = (returned_twice(people, orders) & people["customer"].isin(members)).to_numpy()
    learner = relearn.Rules(background=[knowledge, {"orders": orders}]).fit(people, y)
    assert (learner.score(people, y), learner.model_.size) == (1, (1, 3))


def test_two_tables_own_row_numbers_are_no_link():
    people, orders = shop()
    people, orders = (frame.reset_index(names="id") for frame in (people, orders))
    learner = relearn.Tree(background={"orders": orders}).fit(
        people, returned_twice(people, orders)
    )
    assert learner.model_.schema.features[0].route.joins[0].near == ("customer",)
