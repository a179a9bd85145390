"""Votes and stacks."""

import numpy as np
import pytest
from sklearn.ensemble import VotingClassifier

import relearn
from relearn.models.committees import combined
from tests.learners.test_contract import reloaded, task
from tests.tables import mixed, numbers


def test_the_bayes_optimal_vote_can_overrule_the_likeliest_hypothesis():
    says = np.array([[[0.0, 1.0]], [[1.0, 0.0]], [[1.0, 0.0]]])
    for rule in ("mean", "majority"):
        assert combined(says, np.array([0.4, 0.3, 0.3]), rule, 2)[0] == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize("size", [3, 4])
def test_a_weighted_median_is_that_of_repeated_members(size):
    outputs, weights = np.random.default_rng(0).normal(size=(size, 20, 1)), np.arange(1, size + 1)
    expected = np.median(outputs.repeat(weights, axis=0), axis=0)
    assert np.allclose(combined(outputs, weights.astype(float), "median", 0), expected)


def test_a_vote_agrees_with_scikit_learns():
    members, (X, y) = (
        [relearn.Knn(k=3, scale="none"), relearn.Bayes(), relearn.Logistic()],
        numbers(),
    )
    theirs = VotingClassifier([(m.name, m) for m in members], voting="soft", weights=[3, 1, 2])
    ours = relearn.Vote(members=members, weights=[3, 1, 2]).fit(X, y)
    assert np.allclose(ours.predict_proba(X), theirs.fit(X, y).predict_proba(X))


@pytest.mark.parametrize(
    "learner",
    [relearn.Stack(), relearn.Vote(weights="posterior"), relearn.Vote(weights="accuracy")],
    ids=repr,
)
def test_members_are_judged_on_rows_that_they_have_not_seen(learner):
    """One neighbour is always right about its own rows."""
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 8))
    y = X[:, 0] + random.normal(size=400) > 0
    learner.set_params(members="knn(k=1, scale=none), logistic").fit(X, y)
    neighbour, logistic = learner.model.predictor.weights
    assert neighbour < logistic


@pytest.mark.parametrize("mode", ["combine", "cascade", "arbiter"])
def test_a_learned_combiner_is_saved(mode, tmp_path):
    learner = relearn.Stack(members="tree,bayes,knn", combiner="logistic", mode=mode)
    loaded, (X, y) = reloaded(learner.fit(*mixed(noise=0.1)), tmp_path), mixed(seed=1)
    assert np.array_equal(loaded.predict_proba(X), learner.predict_proba(X))
    assert loaded.score(X, y) > 0.85


@pytest.mark.parametrize("name", ["vote", "stack"])
def test_clause_learners_sit_beside_attribute_learners(name, tmp_path):
    learner = relearn.learner(name, members="foil,mdl,tree,knn").fit(task(0))
    loaded, fresh = reloaded(learner, tmp_path), task(1)
    assert np.array_equal(loaded.predict_proba(fresh), learner.predict_proba(fresh))
    assert loaded.score(fresh) > 0.9


def test_members_of_a_bag_can_each_see_a_share_of_the_columns(tmp_path):
    X, y = numbers()
    learner = relearn.Bagging(base="logistic", trees=6, column_share=0.5).fit(X, y)
    used = {frozenset(member.used) for member in learner.model.predictor.members}
    assert len(used) > 1
    assert max(map(len, used)) < X.shape[1]
    assert np.array_equal(reloaded(learner, tmp_path).predict(X), learner.predict(X))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"members": "tree,byes"}, "no learner called byes"),
        ({"members": "tree(depth=2)"}, "no setting called depth"),
        ({"members": "tree(max_depth=2"}, "not a list of learners"),
        ({"members": "paths"}, "cannot be a member"),
        ({"members": "tree,bayes", "weights": "1,2,3"}, "weights cannot be"),
    ],
)
def test_bad_members_are_refused(settings, message):
    with pytest.raises(relearn.RelearnError, match=message):
        relearn.Vote(**settings).fit(*numbers())
