"""Choosing settings and learners, and campaigns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import relearn
from relearn.errors import RelearnError
from tests.learners.test_decisions import rare
from tests.tables import mixed


def test_a_search_over_fifty_settings_on_shuffled_labels_reports_chance():
    inner, outer = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        X, y = random.random((100, 20)), random.permutation(100) < 50
        found = relearn.tune(
            relearn.Tree(prune=False),
            {"max_depth": range(1, 6), "min_leaf": range(1, 21, 2)},
            X,
            y,
            inner_folds=3,
        )
        inner, outer = [*inner, found.trials[0].value], [*outer, found.as_dict()["accuracy"]]
    assert len(found.trials) == 50
    assert np.mean(outer) == pytest.approx(0.5, abs=0.05) and np.mean(inner) > np.mean(outer) + 0.02


@pytest.mark.parametrize("by", [None, "log_loss", "bic", "mdl"])
def test_the_true_depth_is_chosen(by):
    random = np.random.default_rng(0)
    X = random.integers(2, size=(600, 6))
    y = X[:, :2].all(axis=1) ^ (random.random(600) < 0.1)
    found = relearn.tune(relearn.Tree(prune=False), {"max_depth": [1, 2, 6]}, X, y, by=by, folds=2)
    assert found.learner.max_depth == 2 and found.learner.model.size.rules <= 4


def test_criteria_of_a_logistic_model_and_of_a_mean():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    y = X[:, 0] + random.normal(size=300) > 0
    fit = -300 * log_loss(y, LogisticRegression(C=1e9).fit(X, y).predict_proba(X))
    found = relearn.criteria(relearn.Logistic(l2=0).fit(X, y), X, y)
    assert (found["aic"], found["bic"]) == pytest.approx(
        (8 - 2 * fit, 4 * np.log(300) - 2 * fit), abs=0.01
    )
    found = relearn.criteria(relearn.Tree(max_depth=0).fit(X, z := X[:, 1]), X, z)
    assert found["aic"] == pytest.approx(4 - 2 * stats.norm.logpdf(z, z.mean(), z.std()).sum())
    with pytest.raises(RelearnError, match="no likelihood"):
        relearn.criteria(relearn.Boost().fit(X, y), X, y)


def test_a_contest_orders_by_size_and_prices_the_short_model():
    X = np.random.default_rng(0).normal(size=(500, 6))
    found = relearn.compare(X, X.sum(axis=1) > 0, folds=3)
    assert [r.literals for r in found.results] == sorted(r.literals for r in found.results)
    assert found.best.learner == found.front[-1].learner in ("logistic", "perceptron", "mlp")
    assert f"points of accuracy to {found.best.learner}, which is more than chance" in str(found)


def test_a_contest_suits_its_learners_to_the_task():
    X = mixed(100)[0]
    of_number = {r.learner for r in relearn.compare(X, "size", folds=2).results}
    of_atoms = {r.learner for r in relearn.compare(relearn.load("kb/daughter.pl"), folds=2).results}
    assert "perceptron" in of_number - of_atoms and {"mdl", "bayes"} <= of_atoms - of_number
    assert "no time for" in str(relearn.compare(X, "size", time_limit=1e-6))


def test_a_campaign_takes_those_who_pay_and_its_labels_only_judge_it():
    (X, y, _), (new, truth, _) = rare(), rare(seed=1)
    learner, terms = (
        relearn.Tree(balance="weights", max_depth=1).fit(X, y),
        relearn.Terms(10, 1, 100),
    )
    blind, judged = (
        relearn.campaign(learner, new, terms=terms),
        relearn.campaign(learner, new, truth, terms=terms),
    )
    assert np.array_equal(blind.chosen, judged.chosen) and new["x"][blind.chosen].min() > 0.68
    ways = {line.way: line.profit for line in judged.lines}
    assert (
        ways["as it turned out"]
        == 10 * (truth[blind.chosen] == "yes").sum() - len(blind.chosen) - 100
    )
    assert ways["everyone"] == 10 * (truth == "yes").sum() - 3100
    assert len(relearn.campaign(learner, new, terms=relearn.Terms(10, 1, 100, 350)).chosen) == 250
    assert "No campaign" in str(relearn.campaign(learner, new, terms=relearn.Terms(2, 1)))


def test_rfm_ranks_by_recency_then_frequency_then_value():
    from relearn.evaluate.campaigns import rfm_scores

    frame = pd.DataFrame(
        {"days": [9, 1, 1, 1, 5], "orders": [9, 1, 2, 2, 9], "spent": [9, 9, 1, 5, 9]}
    )
    assert np.argsort(-rfm_scores(relearn.Tree().as_task(frame), [*frame])).tolist() == [
        3,
        2,
        1,
        4,
        0,
    ]
