"""Constructed attributes, laws, and the measures of separability."""

import json
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

import relearn
from benchmarks.exports import rows_agree, swi_agrees_on_rows
from relearn.learners import CLASSES
from relearn.models.conditions import Condition
from tests.learners.test_contract import reloaded, small
from tests.tables import numbers


def loans(seed=0, size=500):
    random = np.random.default_rng(seed)
    debt, income = random.lognormal(3, 1, (2, size)).round()
    due, paid = pd.Timestamp("2024-01-01") + random.integers(400, size=(2, size)).astype("m8[D]")
    X = pd.DataFrame({"debt": debt, "income": income, "due": due, "paid": paid})
    X["o'kind"] = random.choice(["a", "b", "it's"], size)
    y = np.where(paid > due, "late", np.where(debt > 0.8 * income, "risky", "fine"))
    y[(X["o'kind"] == "it's") & (debt > 40)] = "fine"
    X.loc[::31, "income"], X.loc[::37, "debt"], X.loc[::41, "o'kind"] = 0, np.nan, None
    X.loc[::43, "paid"] = None
    return X, y


def gas(seed):
    random = np.random.default_rng(seed)
    n, T, V, other = random.uniform([1, 250, 0.01, 1], [5, 500, 0.05, 2], (60, 4)).T
    exact = pd.DataFrame({"P": 8.314 * n * T / V, "V": V, "n": n, "T": T, "other": other})
    return exact * (1 + 0.01 * random.normal(size=exact.shape))


def test_a_comparison_becomes_one_test():
    X = pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=[*"xyz"])
    learner = relearn.Tree(construct="pick_and_mix").fit(X, X["x"] > X["y"])
    assert learner.model.size.rules == 2
    assert "x > y: true" in str(learner)


def test_ratios_and_dates_are_named_in_rules():
    learner = relearn.Rules(construct="pick_and_mix").fit(*loans())
    assert "due > paid" in str(learner) or "due - paid" in str(learner)
    assert "debt / income" in str(learner)
    assert learner.score(*loans(1)) > relearn.Rules().fit(*loans()).score(*loans(1))


def test_nothing_is_made_of_noise():
    X = np.random.default_rng(0).normal(size=(300, 9))
    maker = relearn.Features(construct="pick_and_mix").fit(X[:, 1:], X[:, 0] > 0)
    assert len(maker.get_feature_names_out()) <= 9


def test_monk_2_is_super_charged_to_17_columns():
    X = pd.DataFrame(product("abc", "abc", "ab", "abc", "abcd", "ab"), columns=[*"uvwxyz"])
    made = relearn.Features(construct="super_charge").fit_transform(X)
    assert made.shape == (432, 17)
    assert np.array_equal(made, pd.get_dummies(X))


def test_recoding_lets_a_linear_model_fit_a_chequer():
    X = np.random.default_rng(0).random((900, 3))
    y = (X[:, 0] > 0.3) ^ (X[:, 1] > 0.6)
    assert relearn.Logistic().fit(X[:600], y[:600]).score(X[600:], y[600:]) < 0.8
    assert relearn.Logistic(construct="recode").fit(X[:600], y[:600]).score(X[600:], y[600:]) > 0.95


def test_winnowing_keeps_the_columns_that_matter():
    X = np.random.default_rng(0).normal(size=(600, 60))
    maker = relearn.Features(construct="winnow").fit(X, X[:, 3] + X[:, 7] > 0)
    assert {"c4", "c8"} <= set(maker.get_feature_names_out())
    assert maker.transform(X).shape[1] < 8


def test_keplers_third_law():
    period = [0.24, 0.61, 1, 1.88, 11.86, 29.46, 84.01, 164.8]
    distance = [0.39, 0.72, 1, 1.52, 5.20, 9.54, 19.19, 30.07]
    law = relearn.invariant(pd.DataFrame({"period": period, "distance": distance}))
    assert law.powers == {"period": 2, "distance": -3}
    assert law.constant == pytest.approx(1, abs=0.01) and law.error < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_the_ideal_gas_law_is_found_through_noise(seed):
    law = relearn.invariant(gas(seed))
    assert law.powers == {"P": 1, "V": 1, "n": -1, "T": -1}
    assert law.constant == pytest.approx(8.314, rel=0.01)
    assert relearn.invariant(gas(seed).drop(columns="P")) is None


def test_a_law_becomes_a_column(tmp_path):
    learner = relearn.Perceptron(construct="bacon").fit(gas(0), "P")
    assert "n * T / V" in str(learner)
    assert reloaded(learner, tmp_path).score(gas(1)) > 0.99


@pytest.mark.parametrize("name", CLASSES)
def test_every_learner_stores_what_was_constructed(name, tmp_path):
    learner, (X, y) = small(name, construct="pick_and_mix,winnow").fit(*loans()), loans(1)
    assert np.array_equal(reloaded(learner, tmp_path).predict_proba(X), learner.predict_proba(X))
    assert learner.score(X, y) > 0.8


METHODS = ["pick_and_mix", "super_charge,pick_and_mix,recode"]


@pytest.mark.parametrize("construct", METHODS)
def test_sql_predicts_the_same(judge, construct):
    learner, X = relearn.Tree(construct=construct, prune=False).fit(*loans()), loans(1)[0]
    assert rows_agree(judge, learner, X, learner.predict(X))


@pytest.mark.parametrize("construct", METHODS)
def test_prolog_predicts_the_same(swi, construct):
    learner, X = relearn.Tree(construct=construct, prune=False).fit(*loans()), loans(1)[0]
    assert swi_agrees_on_rows(swi, learner, X, learner.predict(X))


def test_a_damaged_formula_is_refused(tmp_path):
    record = json.loads(relearn.Tree(construct="pick_and_mix").fit(*loans()).export("json"))
    next(filter(None, record["model"]["features"]))["parts"].pop()
    (tmp_path / "m.json").write_text(json.dumps(record))
    with pytest.raises(relearn.RelearnError, match="damaged"):
        relearn.load_model(tmp_path / "m.json")


def test_what_cannot_be_constructed_is_refused():
    with pytest.raises(relearn.RelearnError, match="columns of a table"):
        relearn.invariant(relearn.load("kb/trains.pl"))
    with pytest.raises(relearn.RelearnError, match="Did you mean winnow"):
        relearn.Tree(construct="winow").fit(*numbers())
    with pytest.raises(relearn.RelearnError, match="that is a number"):
        relearn.Tree(construct="bacon").fit(*numbers())
    with pytest.raises(relearn.RelearnError, match="columns of a table"):
        relearn.Foil(construct="winnow").fit(relearn.load("kb/trains.pl"))


def test_parity_is_not_separable_and_a_comparison_is():
    X = np.array([*product([0.0, 1.0], repeat=5)])
    found = relearn.separability(X, y := X.sum(axis=1) % 2 == 1)
    assert found.geometric == found.radial == 0
    assert "relations" in found.advice
    assert relearn.separability(X, y, radius=2, with_self=True).radial == pytest.approx(1 / 6)
    X = np.random.default_rng(0).random((400, 2))
    found = relearn.separability(X, X[:, 0] > X[:, 1])
    assert min(found.linear, found.geometric) > 0.95


def test_geometric_separability_is_the_accuracy_of_one_neighbour():
    X, y = (each[:120] for each in numbers())
    expected = cross_val_score(KNeighborsClassifier(1), scale(X), y, cv=LeaveOneOut()).mean()
    assert relearn.separability(X, y).geometric == pytest.approx(expected)


def test_describe_gives_the_separability_of_classes_only():
    tennis = relearn.describe(relearn.load("kb/tennis.csv", target="play"))
    assert "geometric" in str(tennis) and "advice" in tennis.as_dict()["separability"]
    assert "geometric" not in str(relearn.describe(relearn.load("kb/tennis.csv")))


def test_rules_can_be_given_the_columns_that_were_taken_away(judge, swi, tmp_path):
    X, y = loans()
    learner = reloaded(relearn.Rules(construct="super_charge,winnow").fit(X, y), tmp_path)
    record = json.loads(learner.export("json"))["model"]
    [at] = [n for n, each in enumerate(record["features"]) if each["name"] == "o'kind"]
    model, column = learner.model, len(record["columns"]) + at
    bodies = ((Condition(column, levels=frozenset([1])),), *model.predictor.bodies[1:])
    learner.model_ = replace(model, predictor=replace(model.predictor, bodies=bodies))
    said = reloaded(learner, tmp_path).predict(X)
    assert len(set(said[X["o'kind"] == "b"])) == 1
    assert rows_agree(judge, learner, X, said) and swi_agrees_on_rows(swi, learner, X, said)


def test_names_stay_distinct_and_read_as_they_are_worked_out():
    X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (300, 3)), columns=["a", "b", "a / b"])
    learner, y = relearn.Tree(construct="pick_and_mix"), X["a"] / X["b"] > 0.6
    assert str(learner.fit(X, y)).startswith("(a / b) <= ")
    assert str(learner.fit(X.rename(columns={"a": "a - x"}), y)).startswith("(a - x) / b <= ")


def test_a_border_that_fits_any_labels_is_not_advised():
    X = np.random.default_rng(0).normal(size=(20, 30))
    assert "too few rows" in relearn.separability(X, np.arange(20) % 2).advice
