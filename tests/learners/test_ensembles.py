import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier

import relearn
from tests.tables import mixed, numbers
from tests.tasks import examples, things

STUMP = {"criterion": "gini", "max_depth": 1, "prune": False, "min_leaf": 1e-9}


@pytest.mark.parametrize("classes", [2, 3])
def test_boosted_stumps_have_the_errors_and_says_of_scikit_learns(classes):
    X, y = numbers(250)
    X, y = X.astype(np.float32), y + (classes - 2) * (X[:, 2] > 0.5)
    ours = relearn.AdaBoost(base=relearn.Tree(**STUMP), rounds=12).fit(X, y)
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=12).fit(X, y)
    assert np.allclose(ours.model_.predictor.weights, theirs.estimator_weights_)
    assert np.allclose(
        [trial.weighted for trial in ours.model_.predictor.trials], theirs.estimator_errors_
    )
    assert np.array_equal(ours.predict(X), theirs.predict(X))
    assert ours.model_.predictor.trials[-1].together == pytest.approx(1 - ours.score(X, y))


def test_gradient_boosting_with_no_refinements_equals_scikit_learns():
    X = numbers(250)[0].astype(np.float32)
    y = X[:, 0].astype(float) * X[:, 1] + X[:, 2]
    plain = {"l2": 0, "row_share": 1, "column_share": 1, "choice_cost": 0, "min_leaf": 2}
    ours = relearn.Boost(rounds=20, max_depth=3, rate=0.3, **plain).fit(X, y)
    theirs = GradientBoostingRegressor(n_estimators=20, learning_rate=0.3, min_samples_leaf=10).fit(
        X, y
    )
    assert np.allclose(ours.predict(X), theirs.predict(X), atol=1e-8)


def test_a_newton_step_on_log_loss_has_the_size_that_the_formula_gives():
    X, y = np.repeat([[0.0], [1.0]], 10, axis=0), [0] * 8 + [1] * 2 + [1] * 8 + [0] * 2
    learner = relearn.Boost(rounds=1, rate=1, l2=0.5, row_share=1, choice_cost=0).fit(X, y)
    assert np.log(np.divide(*learner.predict_proba([[1.0]])[0][::-1])) == pytest.approx(
        3 / (2.5 + 0.5)
    )


@pytest.mark.parametrize("rate", [5, 100, 1e6])
def test_a_large_rate_leaves_finite_weights_and_says_why_it_stopped(rate):
    X, y = numbers()
    learner = relearn.AdaBoost(max_depth=1, rate=rate).fit(X, y)
    assert np.isfinite(learner.predict_proba(X)).all()
    assert len(learner.model_.predictor.members) == 50 or "Boosting ended" in learner.run_.notes[0]


def test_boosting_ends_on_a_perfect_trial_and_on_a_useless_one():
    X, _ = numbers(200)
    assert relearn.AdaBoost().fit(X, X[:, 0] > 0).run_.notes == [
        "Boosting ended at round 1: the trial made no errors."
    ]
    assert (
        "no better than chance" in relearn.AdaBoost().fit(0 * X, np.arange(200) % 2).run_.notes[0]
    )


@pytest.mark.parametrize("base", ["bayes", "rules", "perceptron", "logistic", "forest"])
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("adaboost", {"rounds": 3}),
        ("adaboost", {"rounds": 3, "resample": True}),
        ("bagging", {"trees": 3}),
    ],
)
def test_any_learner_can_be_the_base(name, settings, base, tmp_path):
    learner, (X, y) = (
        relearn.learner(name, base=base, **settings).fit(*mixed(noise=0.05)),
        mixed(seed=1),
    )
    learner.save(tmp_path / "model.json")
    assert np.array_equal(
        relearn.load_model(tmp_path / "model.json").predict_proba(X), learner.predict_proba(X)
    )
    assert learner.score(X, y) > 0.8


@pytest.mark.parametrize("name", ["adaboost", "bagging"])
def test_a_clause_learner_can_be_the_base(name, tmp_path):
    text, rows = things(200)
    task = relearn.load(
        text=text
        + examples(
            "good",
            rows,
            lambda o: (rows[o][0] == "red") + (rows[o][1] == "round") + (rows[o][2] > 50) > 1,
        )
    )
    base = relearn.Foil(max_clauses=2 if name == "adaboost" else None)
    relearn.learner(name, base=base, **{"rounds" if name == "adaboost" else "trees": 7}).fit(
        task
    ).save(tmp_path / "model.json")
    loaded = relearn.load_model(tmp_path / "model.json")
    assert loaded.score(task) > max(0.95, relearn.Foil(max_clauses=2).fit(task).score(task))
    assert "colour(A,red)" in str(loaded) or "shape(A,round)" in str(loaded)


@pytest.mark.parametrize(
    "learner",
    [relearn.Forest(), relearn.Forest(criterion="random"), relearn.Bagging(base="bayes", trees=20)],
)
def test_the_error_out_of_bag_is_near_that_on_new_rows(learner):
    learner.fit(*mixed(1500, noise=0.3))
    assert learner.model_.predictor.out_of_bag == pytest.approx(
        1 - learner.score(*mixed(3000, 1, noise=0.3)), abs=0.04
    )


def test_the_seed_changes_a_forest():
    X, y = numbers()
    first, again, other = (
        relearn.Forest(trees=5, seed=seed).fit(X, y).predict_proba(X) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
