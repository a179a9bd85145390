"""Networks, and the criteria that they share with the linear machine and the prototypes."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_info, threadpool_limits

import relearn
from relearn.models.vectors import Scaling
from relearn.search.networks import Backpropagation, Lesson
from relearn.search.objectives import CRITERIA
from relearn.search.points import Cloud
from relearn.search.prototypes import prototype_loss
from tests.tables import mixed, numbers


def cloud(classes):
    random = np.random.default_rng(classes)
    scaling = Scaling(np.zeros(3, np.int32), *np.zeros((3, 3)), np.ones(3), np.zeros(3))
    y = np.arange(12) % classes if classes else random.normal(size=12)
    return Cloud(scaling, random.normal(size=(12, 3)), y, random.uniform(0.5, 2, 12), classes)


def assert_slopes(objective, start):
    measured = approx_fprime(start.ravel(), lambda x: objective(x.reshape(start.shape))[0], 1e-7)
    assert abs(measured).max() > 1e-3
    assert np.allclose(objective(start)[1].ravel(), measured, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("activation", ["relu", "elu", "tanh", "sigmoid"])
@pytest.mark.parametrize(("classes", "criterion"), [(0, "mmi"), *product([2, 4], CRITERIA)])
def test_backpropagation_gives_the_measured_slopes(classes, criterion, activation):
    lesson = Lesson.of(cloud(classes), criterion)
    training = Backpropagation(lesson, [4, 3], activation, np.random.default_rng(0), np.float64)

    def objective(weights):
        training.weights[:] = weights
        return training.loss(*lesson.cloud[1:4]), training.slopes.copy()

    assert_slopes(objective, training.weights.copy())


@pytest.mark.parametrize("criterion", CRITERIA)
def test_prototypes_get_the_measured_slopes(criterion):
    loss = prototype_loss(cloud(3), np.array([0, 0, 1, 2, 2]), CRITERIA[criterion], 0.7)
    assert_slopes(loss, np.random.default_rng(1).normal(size=(5, 3)))


def test_the_criteria_have_their_textbook_values():
    scores, y = np.array([[2.0, 1.5, -1.0]]), np.array([0])
    chances, rival = np.exp(scores) / np.exp(scores).sum(), np.logaddexp(1.5, -1)
    assert {name: each(scores, y)[0][0] for name, each in CRITERIA.items()} == pytest.approx(
        {
            "mmi": log_loss(y, chances, labels=[0, 1, 2]),
            "squared": (1**2 + 2.5**2) / 2,
            "mce": 1 / (1 + np.exp(2 - rival)),
            "corrective": 0.5**2 / 2,
        }
    )


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("name", ["logistic", "mlp", "cascor", "rbf", "lvq"])
def test_every_discriminant_learns_by_every_criterion(name, criterion):
    learner = relearn.learner(name, **{"update" if name == "lvq" else "criterion": criterion})
    assert learner.fit(*mixed(noise=0.05)).score(*mixed(seed=1)) > 0.8


@pytest.mark.parametrize("name", ["mlp", "cascor"])
def test_monk_2_is_learned_from_169_of_its_432_cases(name):
    X = pd.DataFrame(product("abc", "abc", "ab", "abc", "abcd", "ab"), columns=[*"uvwxyz"])
    y = (X == "a").sum(axis=1) == 2
    assert y.sum() == 142
    seen = np.random.default_rng(0).permutation(432)[:169]
    assert relearn.learner(name).fit(X.iloc[seen], y.iloc[seen]).score(X, y) == 1


@pytest.mark.parametrize(
    "learner", [relearn.Mlp(), relearn.Mlp(solver="lbfgs"), relearn.Cascor(prune=False)], ids=repr
)
@pytest.mark.parametrize("bits", [2, 5])
def test_parity_is_fitted(learner, bits):
    X = np.array([*product([0.0, 1.0], repeat=bits)])
    assert learner.fit(X, X.sum(axis=1) % 2 == 1).score(X, X.sum(axis=1) % 2 == 1) == 1


def test_early_stopping_keeps_an_epoch_before_the_noise_is_learned():
    (X, y), (fresh, truth) = mixed(noise=0.3), mixed(seed=1, noise=0.3)
    early, late = (relearn.Mlp(epochs=200, l2=0, validation=v).fit(X, y) for v in (0.2, 0))
    assert log_loss(truth, early.predict_proba(fresh)) < log_loss(truth, late.predict_proba(fresh))
    assert int(early.run_.notes[0].split()[1]) < 50


def test_units_of_measurement_do_not_matter():
    X, y = numbers()
    moved = X * 10.0 ** np.arange(X.shape[1]) + 500
    for name in ("mlp", "knn", "rbf", "lvq"):
        own, other = (relearn.learner(name).fit(each, y).predict(each) for each in (X, moved))
        assert (own == other).mean() > 0.98


@pytest.mark.parametrize("hidden", ["0", "ten", "4x", "99999"])
def test_bad_layers_are_refused(hidden):
    with pytest.raises(relearn.RelearnError, match="hidden cannot be"):
        relearn.Mlp(hidden=hidden).fit(*numbers())


@pytest.mark.parametrize("name", ["mlp", "cascor"])
def test_a_number_is_not_spoilt_by_noise_or_by_one_wild_cell(name):
    X, fresh = np.random.default_rng(0).normal(size=(2, 300, 10))
    y = X[:, 0] + np.random.default_rng(1).normal(size=300)
    assert relearn.learner(name).fit(X, y).score(fresh, fresh[:, 0]) > 0.8
    y, X[5, 0] = 3 * X[:, 0] + X[:, 1], 9999
    assert relearn.learner(name).fit(X, y).score(fresh, 3 * fresh[:, 0] + fresh[:, 1]) > 0.9


def test_a_network_does_not_depend_on_the_threads_of_blas(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    X, models = np.random.default_rng(0).normal(size=(3000, 60)), []
    for threads in 1, 2:
        with threadpool_limits(threads):
            models.append(relearn.Rbf().fit(X, X[:, 0] > X[:, 1]).export("json"))
            assert {each["num_threads"] for each in threadpool_info()} == {threads}
    assert models[0] == models[1]
