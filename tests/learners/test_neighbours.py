"""Nearest neighbours and prototypes."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import relearn
from relearn.models.vectors import Nearest
from relearn.search.network_kernels import quantise


@pytest.mark.parametrize("votes", ["uniform", "distance"])
@pytest.mark.parametrize("k", [1, 5, 20])
def test_it_agrees_with_scikit_learn(k, votes):
    random = np.random.default_rng(k)
    X, fresh = random.normal(size=(2, 1500, 6)) + 1000
    y, own = X[:, 0] * 3 + random.normal(size=1500), {"k": k, "votes": votes, "scale": "none"}
    expected = KNeighborsRegressor(k, weights=votes).fit(X, y).predict(fresh)
    assert np.allclose(relearn.Knn(**own).fit(X, y).predict(fresh), expected, rtol=0, atol=1e-4)
    y = y.astype(int) % 3
    expected = KNeighborsClassifier(k, weights=votes).fit(X, y).predict_proba(fresh)
    assert np.allclose(relearn.Knn(**own).fit(X, y).predict_proba(fresh), expected, atol=1e-5)


@pytest.mark.parametrize("stored", [1, 3, 1024, 2500, 9000])
def test_the_nearest_are_those_of_a_full_table_of_distances(stored):
    random = np.random.default_rng(stored)
    points, asked = (random.normal(size=(n, 4)).astype(np.float32) for n in (stored, 130))
    places, distances = Nearest(points).of(asked, 7)
    assert np.array_equal(places, cdist(asked, points).argsort(axis=1)[:, :7])
    assert np.allclose(distances, np.sort(cdist(asked, points))[:, :7])


def test_the_tree_copes_with_many_equal_points():
    random = np.random.default_rng(0)
    points, asked = (random.integers(4, size=(n, 2)).astype(np.float32) for n in (3000, 50))
    places, distances = Nearest(points).of(asked + 0.25, 200)
    assert np.allclose(distances, np.sort(cdist(asked + 0.25, points))[:, :200])
    assert all(len(set(own)) == 200 for own in places.tolist())


def test_a_tied_vote_goes_to_the_nearer():
    learner = relearn.Knn(k=2, votes="uniform").fit([[0.0], [1.0]], ["a", "b"])
    assert learner.predict([[0.4], [0.6]]).tolist() == ["a", "b"]


def test_the_ranking_score_is_the_share_of_the_distance_to_the_negative():
    learner = relearn.Knn(votes="ranking", scale="none").fit([[0.0], [4.0], [9.0]], [1, 0, 0])
    assert learner.predict_proba([[1.0], [6.0]])[:, 1] == pytest.approx([3 / 4, 2 / 8])


def moved(x, label, window, classes=(0, 1, 2)):
    """Prototypes at 0, 1 and 5, after one example at a rate of 0.1."""
    centres = np.array([[0], [1], [5]], np.float32)
    example = np.array([[x]], np.float32), np.array([label], np.int32), np.ones(1, np.float32)
    quantise(*example, np.zeros(1, int), 1, centres, np.array(classes, np.int32), 0.1, 0.0, window)
    return centres[:, 0].tolist()


def test_lvq_draws_a_right_prototype_near_and_pushes_a_wrong_one_away():
    assert moved(0.4, 0, 0.0) == pytest.approx([0.04, 1, 5])
    assert moved(0.4, 1, 0.0) == pytest.approx([-0.04, 1, 5])


def test_lvq2_moves_only_a_wrong_first_and_a_right_second_within_the_window():
    """A window of 0.3 starts where the distances are as 0.7 to 1.3, which is at 0.35."""
    assert moved(0.36, 1, 0.3) == pytest.approx([-0.036, 0.936, 5])
    assert moved(0.34, 1, 0.3) == moved(0.45, 0, 0.3) == moved(0.45, 2, 0.3) == [0, 1, 5]


@pytest.mark.parametrize("start", ["k_means", "random"])
@pytest.mark.parametrize("update", ["lvq", "lvq2"])
def test_kohonens_rules_learn_a_ring(update, start):
    X = np.random.default_rng(0).normal(size=(1500, 2))
    y = np.hypot(*X.T) > 1.2
    learner = relearn.Lvq(update=update, start=start).fit(X[:1000], y[:1000])
    assert learner.score(X[1000:], y[1000:]) > 0.9


def test_prototypes_are_printed_in_the_tables_units():
    learner = relearn.Lvq(k=2, update="lvq").fit([[100.0, "p"], [300.0, "q"]] * 9, ["a", "b"] * 9)
    assert [line.split()[1:] for line in str(learner).split("\n")[1:]] == [
        ["a", "b"],
        ["100", "300"],
        ["p", "q"],
    ]


@pytest.mark.parametrize("name", ["knn", "lvq"])
def test_equal_rows_that_are_sorted_by_class_are_judged_by_their_majority(name):
    y = np.arange(1000) >= 500
    X = (y ^ (np.arange(1000) % 5 == 0))[:, None] * 1.0
    assert relearn.learner(name).fit(X, y).score(X, y) == 0.8


def test_no_probability_is_above_one():
    X = np.random.default_rng(0).normal(size=(500, 2))
    assert relearn.Knn(k=15).fit(X, X[:, 0] > 0).predict_proba(X).max() == 1


def test_equally_near_rows_are_chosen_alike_in_any_batch():
    random = np.random.default_rng(0)
    X, new = (random.integers(3, size=(rows, 12)) * 0.7 for rows in (3000, 200))
    learner = relearn.Knn(k=5, scale="none").fit(X, random.random(3000))
    assert np.allclose([learner.predict(row[None])[0] for row in new], learner.predict(new))
