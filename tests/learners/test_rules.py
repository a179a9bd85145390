import itertools

import numpy as np
import pandas as pd
import pytest

import relearn
from tests.tables import mixed, numbers, tennis


def test_play_tennis_is_fitted_exactly_by_two_rules():
    learner = relearn.Rules().fit(tennis())
    assert (learner.model_.size, learner.score(tennis())) == ((2, 6), 1)


def test_three_in_a_row_is_eight_rules():
    boards = np.array([*itertools.product("xo.", repeat=9)])[::7]
    lines = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
    won = np.any([(boards[:, line] == "x").all(axis=1) for line in lines], axis=0)
    learner = relearn.Rules().fit(boards, won)
    assert (learner.model_.size, learner.score(boards, won)) == ((8, 32), 1)


def test_a_single_positive_of_a_clean_table_gets_its_rule():
    X = pd.DataFrame([*itertools.product("abc", "def", "ghij")], columns=["p", "q", "r"])
    y = (X["p"] == "a") & (X["q"] == "e") & (X["r"] == "j")
    assert relearn.Rules().fit(X, y).score(X, y) == 1


def test_noise_is_not_memorised():
    X, _ = numbers(1000)
    y = (X[:, 0] > 0.5) ^ (np.random.default_rng(1).random(1000) < 0.1)
    assert relearn.Rules().fit(X, y).model_.size == (1, 2)
    assert relearn.Rules(prune=False).fit(X, y).score(X, y) > 0.99


def test_many_small_rules_are_found_when_the_classes_are_even():
    X = np.random.default_rng(0).integers(0, 6, (1500, 2))
    y = (X.sum(axis=1) % 2 == 0) | (X[:, 0] == 0) & (X[:, 1] == 1)
    assert (
        relearn.Rules().fit(X.astype(str).astype(object), y).score(X.astype(str).astype(object), y)
        == 1
    )


@pytest.mark.parametrize("name", ["rules", "foil", "linus"])
@pytest.mark.parametrize("prune", [True, False])
@pytest.mark.parametrize(("most", "longest"), [(1, 1), (3, 2), (5, 3), (2, 0)])
def test_the_final_list_obeys_its_caps(name, prune, most, longest):
    X, y = numbers(600)
    y = y + 2 * (X[:, 2] * X[:, 3] > 0.3)
    learner = relearn.learner(name, max_clauses=most, max_body=longest, prune=prune).fit(X, y)
    bodies = learner.model_.predictor.bodies
    bounds = [sum(np.isfinite([c.above, c.up_to]).sum() for c in body) for body in bodies]
    assert len(bodies) <= most
    assert max(bounds, default=0) <= longest
    assert bool(bodies) == (longest > 0)


def test_the_printed_counts_are_of_the_rows_that_each_rule_decides():
    X, y = mixed(800, noise=0.15, gaps=0.1)
    learner = relearn.Rules().fit(X, y)
    rules = learner.model_.predictor.rules()
    assert sum(rule.weight for rule in rules) == 800
    assert sum(rule.errors for rule in rules) == (learner.predict(X) != y).sum()


def test_revision_improves_on_covering_alone():
    X, _ = numbers(12_000)
    y = X[:, 0] * X[:, 1] + X[:, 2] + np.random.default_rng(1).normal(0, 0.3, 12_000) > 0
    revised, plain = (
        relearn.Rules(passes=n).fit(X[:4000], y[:4000]).score(X[4000:], y[4000:]) for n in (2, 0)
    )
    assert revised > plain + 0.01
