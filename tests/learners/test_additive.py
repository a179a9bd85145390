"""Naive Bayes, the perceptron and logistic regression."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import scale

import relearn
from relearn.errors import RelearnError
from tests.tables import mixed, numbers


def three_classes():
    X, y = numbers()
    return X, y + (X[:, 2] > 0.8), np.random.default_rng(0).integers(1, 4, len(y))


def test_gaussian_bayes_equals_scikit_learns():
    X, y, weights = three_classes()
    ours = relearn.Bayes(numbers="gaussian").fit(X + 1e6, y, weights).predict_proba(X + 1e6)
    assert np.allclose(ours, GaussianNB().fit(X, y, weights).predict_proba(X), atol=1e-6)


def test_bayes_on_categories_equals_scikit_learns():
    X, y, _ = three_classes()
    codes = np.digitize(X, [-1, 0, 1])
    words = np.array(list("abcd"))[codes]
    assert np.allclose(
        relearn.Bayes(smoothing=1).fit(words, y).predict_proba(words),
        CategoricalNB().fit(codes, y).predict_proba(codes),
    )


@pytest.mark.parametrize("kind", ["gaussian", "intervals"])
def test_a_gap_leaves_its_column_out(kind):
    X, y = numbers(200)
    blanked = np.column_stack([X[:, 0], np.full((200, 3), np.nan)])
    alone = relearn.Bayes(numbers=kind).fit(X[:, :1], y).predict_proba(X[:, :1])
    assert np.allclose(relearn.Bayes(numbers=kind).fit(X, y).predict_proba(blanked), alone)


def test_intervals_fall_where_the_classes_change():
    X = np.random.default_rng(0).integers(0, 20, (600, 2))
    learner = relearn.Bayes().fit(X, (X[:, 0] > 4) & (X[:, 0] <= 12))
    assert [line.split("  ")[0] for line in str(learner).split("\n")[2:]] == [
        "c1 <= 4",
        "4 < c1 <= 12",
        "c1 > 12",
    ]


def test_batches_add_up_to_one_fit_even_with_late_classes_and_categories():
    X, y = mixed(gaps=0.05)
    X = X.assign(label=y).sort_values(["label", "colour"])
    y = X.pop("label")
    learner = relearn.Bayes(numbers="gaussian")
    for start in range(0, 300, 30):
        learner.partial_fit(X[start : start + 30], y[start : start + 30])
    assert np.allclose(
        learner.predict_proba(X), relearn.Bayes(numbers="gaussian").fit(X, y).predict_proba(X)
    )


@pytest.mark.parametrize("merged", [False, True])
def test_logistic_equals_scikit_learns(merged):
    X, y, weights = three_classes()
    y = np.minimum(y, 1) if merged else y
    repeated, labels = scale(X.repeat(weights, axis=0)), y.repeat(weights)
    theirs = LogisticRegression(C=0.2, tol=1e-9).fit(repeated, labels).predict_proba(repeated)
    ours = relearn.Logistic(l2=5).fit(X, y, weights).predict_proba(X).repeat(weights, axis=0)
    assert np.allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("name", ["logistic", "perceptron"])
def test_a_very_wide_sparse_matrix_stays_sparse(name):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 20_000)
    columns = np.column_stack([y, random.integers(2, 300_000, (20_000, 3))])
    X = sparse.csr_array(
        (np.ones(80_000), columns.ravel(), np.arange(0, 80_001, 4)), (20_000, 300_000)
    )
    assert relearn.learner(name).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"keep": "last", "shuffle": False},
        {"batch": True},
        {"decay": 0.05},
        {"keep": "pocket", "rate": 0.1},
    ],
)
def test_the_perceptron_converges_on_separable_data(settings, classes):
    X, _ = numbers(300)
    scores = np.sort(X[:, :classes], axis=1)
    X = X[scores[:, -1] - scores[:, -2] > 0.3]
    y = X[:, :classes].argmax(axis=1)
    learner = relearn.Perceptron(**settings).fit(X, y)
    assert learner.score(X, y) == 1
    assert "made no mistakes" in learner.run_.notes[0]


def test_the_classic_rule_equals_a_plain_loop():
    X, y = numbers(100)
    rows, weights = np.column_stack([scale(X), np.ones(100)]), np.zeros(5)
    for row, sign in [*zip(rows, 2 * y - 1, strict=True)] * 3:
        weights += sign * row * (sign * row @ weights <= 0)
    slopes = relearn.Perceptron(keep="last", shuffle=False, epochs=3).fit(
        X, y
    ).model_.predictor.slopes[:, 0] * X.std(axis=0)
    assert np.allclose(slopes / slopes[0], weights[:4] / weights[0], atol=1e-4)


def test_the_pocket_keeps_the_best_weights_of_any_pass():
    X, y = numbers()
    passes = [relearn.Perceptron(keep="last", epochs=n).fit(X, y).score(X, y) for n in range(1, 16)]
    assert (
        passes[-1]
        < max(passes)
        == relearn.Perceptron(keep="pocket", epochs=15).fit(X, y).score(X, y)
    )


@pytest.mark.parametrize(("batch", "tolerance"), [(True, 1e-6), (False, 0.05)])
def test_least_mean_squares_reaches_the_least_squares_line(batch, tolerance):
    X, labels = numbers()
    y = X @ [1, -2, 0.5, 0] + 7 + np.random.default_rng(1).normal(size=400)
    assert np.allclose(
        relearn.Perceptron(batch=batch).fit(X, y).predict(X),
        LinearRegression().fit(X, y).predict(X),
        rtol=0,
        atol=3 * tolerance,
    )
    adaline = relearn.Perceptron(update="lms", batch=batch).fit(X, labels).predict(X)
    assert (adaline != (LinearRegression().fit(X, labels).predict(X) > 0.5)).mean() <= tolerance


def test_log_linear_regression_recovers_its_law():
    X, _ = numbers()
    y = 3 * np.exp(0.5 * X[:, 0] - X[:, 1])
    assert np.allclose(relearn.Perceptron(link="log").fit(X, y).predict(X), y, rtol=1e-5)
    with pytest.raises(RelearnError, match="above 0"):
        relearn.Perceptron(link="log").fit(X, y - 1)
