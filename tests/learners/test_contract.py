"""What every learner promises."""

import json
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import relearn
from relearn.errors import RelearnError, SettingError
from relearn.learners import CLASSES, learner_class
from tests.tables import mixed, numbers
from tests.tasks import examples, things

pytestmark = pytest.mark.parametrize("name", CLASSES)
DRAWS_ROWS = (
    "boost",
    "forest",
    "bagging",
    "perceptron",
    "mlp",
    "cascor",
    "rbf",
    "knn",
    "lvq",
    "vote",
    "stack",
)


def small(name, **settings):
    fewer = {
        "forest": {"trees": 15},
        "bagging": {"trees": 8},
        "adaboost": {"rounds": 8},
        "boost": {"rounds": 40},
        "mlp": {"hidden": "32", "epochs": 40, "rate": 0.03},
        "cascor": {"units": 3},
        "vote": {"members": "tree,knn,boost(rounds=30)"},
        "stack": {"members": "tree,knn", "folds": 3},
    }
    return relearn.learner(name, **fewer.get(name, {}) | settings)


def task(seed):
    text, rows = things(80, seed)
    text = text.replace("(o", f"(o{seed}_")
    labelled = examples("good", rows, lambda o: rows[o][0] == "red" and rows[o][2] > 25)
    return relearn.load(text=text + labelled.replace("(o", f"(o{seed}_"))


def reloaded(learner, tmp_path):
    learner.save(tmp_path / "model.json")
    loaded = relearn.load_model(tmp_path / "model.json")
    assert (str(loaded), loaded.get_params()) == (str(learner), learner.get_params())
    return loaded


def test_a_saved_model_predicts_the_same_on_new_constants(name, tmp_path):
    learner, fresh = relearn.learner(name).fit(task(0)), task(1)
    loaded = reloaded(learner, tmp_path)
    assert np.array_equal(loaded.predict_proba(fresh), learner.predict_proba(fresh))
    assert np.array_equal(loaded.predict_proba(fresh)[:, 1] > 0.5, loaded.predict(fresh))
    assert loaded.score(fresh) > 0.9


def test_a_saved_model_predicts_the_same_on_new_rows_with_gaps(name, tmp_path):
    learner, (X, y) = small(name).fit(*mixed(noise=0.05, gaps=0.05)), mixed(seed=1, gaps=0.05)
    loaded = reloaded(learner, tmp_path)
    chances = loaded.predict_proba(X)
    assert np.array_equal(chances, learner.predict_proba(X))
    assert np.allclose(chances.sum(axis=1), 1)
    assert np.array_equal(loaded.classes_[chances.argmax(axis=1)], loaded.predict(X))
    assert loaded.score(X, y) > 0.8


def test_a_number_is_predicted_or_refused(name, tmp_path):
    X, _ = mixed(gaps=0.02)
    y = (3 * X["size"].fillna(0) + 2 * (X["colour"] == "red") + 100).to_numpy()
    if not learner_class(name).regresses:
        with pytest.raises(RelearnError, match="not a set of classes"):
            small(name).fit(X, y)
        return
    learner = small(name).fit(X, y)
    assert learner.score(X, y) > 0.85
    assert np.array_equal(reloaded(learner, tmp_path).predict(X), learner.predict(X))
    assert not hasattr(learner, "predict_proba")


def test_new_data_is_matched_by_name_and_an_unseen_category_is_a_gap(name):
    X, y = mixed()
    learner = small(name).fit(X, y)
    shuffled = X[X.columns[::-1]].rename(columns=str.upper).assign(extra=1)
    assert np.array_equal(learner.predict_proba(shuffled), learner.predict_proba(X))
    unseen = learner.predict_proba(X.assign(colour="mauve"))
    assert np.isfinite(unseen).all()
    assert np.array_equal(unseen, learner.predict_proba(X.assign(colour=None)))
    with pytest.raises(RelearnError, match=r"lacks size(.|\n)*Did you mean sise"):
        learner.predict(X.rename(columns={"size": "sise"}))


def test_every_container_gives_the_same_model(name):
    X, y = mixed(gaps=0.05)
    assert str(small(name).fit(pl.from_pandas(X), pl.Series(y.tolist()))) == str(
        small(name).fit(X, y)
    )
    X, y = numbers()
    X = np.where(abs(X) < 0.5, 0, X).astype(np.float32)
    expected = small(name).fit(X.astype(float), y).predict_proba(X.astype(float))
    for same in (X, np.asfortranarray(X), X.tolist(), pd.DataFrame(X)):
        assert np.allclose(small(name).fit(same, y).predict_proba(same), expected, atol=1e-6)
    learner = small(name).fit(sparse.csr_array(X), y)
    assert np.allclose(
        learner.predict_proba(sparse.coo_matrix(X)), learner.predict_proba(X), atol=1e-6
    )
    assert (learner.predict(X) == expected.argmax(axis=1)).mean() > 0.9


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-3, 70], [0.5, 2.0]])
def test_predictions_are_the_original_labels(name, labels):
    X, y = numbers()
    predicted = small(name).fit(X, np.array(labels)[y]).predict(X).tolist()
    assert set(predicted) == set(labels)
    assert type(predicted[0]) is type(labels[0])


def test_three_hundred_classes_need_no_option(name):
    y = np.arange(1200) % 300
    X = pd.DataFrame(
        {"code": [f"k{n}" for n in y], "x": y + np.random.default_rng(0).uniform(0, 0.5, 1200)}
    )
    assert small(name).fit(X, y).score(X, y) > 0.9


def test_one_class_one_row_and_constant_columns_give_a_model(name):
    assert small(name).fit([[1.0, "a"]], ["only"]).predict([[2.0, "b"]]).tolist() == ["only"]
    X = np.array([[1.0, np.nan]] * 30)
    assert set(small(name).fit(X, [0] * 5 + [1] * 25).predict(X)) == {1}


def test_weights_count(name):
    X, y = numbers()
    both, labels = np.vstack([X, X]), np.append(y, 1 - y)
    for weights in ([1, 0], [5, 1], [0.003, 0.0001]):
        assert small(name).fit(both, labels, np.repeat(weights, len(y))).score(X, y) > 0.7
        assert small(name).fit(both, labels, np.repeat(weights[::-1], len(y))).score(X, y) < 0.3


def test_threads_do_not_change_the_model(name):
    X, y = mixed(noise=0.1, gaps=0.05)
    assert small(name, jobs=1).fit(X, y).export("json") == small(name, jobs=3).fit(X, y).export(
        "json"
    )


def test_several_fits_equal_the_fit_in_a_fresh_process(name):
    script = f"import relearn; print(relearn.learner('{name}').fit(relearn.load('kb/member.pl')).export('json'))"
    fresh = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    learner, member = relearn.learner(name), relearn.load("kb/member.pl")
    symbols = len(member.program.symbols)
    for each in (task(0), member, task(1), member):
        learner.fit(each)
    assert json.loads(learner.export("json")) == json.loads(fresh)
    assert len(member.program.symbols) == symbols


def test_scikit_learn_can_clone_pickle_and_search_it(name):
    learner = relearn.learner(name, seed=3).fit(task(0))
    assert clone(learner).get_params() == learner.get_params()
    assert str(pickle.loads(pickle.dumps(learner))) == str(learner)
    with pytest.raises(RelearnError, match="Call fit first"):
        clone(learner).predict(task(0))
    pipeline = make_pipeline(StandardScaler(), small(name))
    assert (
        GridSearchCV(pipeline, {f"{name}__seed": [0, 1]}, cv=2).fit(*numbers()).best_score_ > 0.65
    )


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks_pass(name):
    excused = {
        f"check_sample_weight_equivalence_on_{kind}_data": "rows are drawn"
        for kind in ("dense", "sparse")
    }
    for aim in ["classify", "regress"] if learner_class(name).regresses else ["auto"]:
        check_estimator(
            small(name, task=aim), expected_failed_checks=excused if name in DRAWS_ROWS else {}
        )


@pytest.mark.parametrize(
    "settings",
    [{"sed": 1}, {"seed": -1}, {"seed": "x"}, {"jobs": 1.5}, {"jobs": True}, {"task": "guess"}],
)
def test_bad_settings_are_refused(name, settings):
    with pytest.raises(SettingError):
        relearn.learner(name, **settings)


def test_with_no_time_there_is_still_a_model(name):
    slow = relearn.load(text="p(X) :- q(X), \\+ r(X). q(1). q(2). r(2). pos(f(1)). neg(f(2)).")
    assert len(relearn.learner(name, time_limit=0).fit(slow).predict(slow)) == 2
    learner = relearn.learner(name, time_limit=0).fit(task(0))
    assert learner.stop_ == "time-limit"
    assert len(learner.predict(task(1))) == 80
    X, y = mixed(noise=0.2)
    learner = relearn.learner(name, time_limit=0).fit(X, y)
    assert learner.stop_ == ("complete" if name == "bayes" else "time-limit")
    assert np.isfinite(learner.predict_proba(X)).all()


def test_ctrl_c_keeps_the_first_rule_or_member(name):
    text, rows = things(300)
    stripes = relearn.load(
        text=text + examples("good", rows, lambda o: int(rows[o][2]) // 10 % 2 == 0)
    )
    news = []

    def interrupt(line):
        news.append(line)
        signal.raise_signal(signal.SIGINT)

    learner = relearn.learner(name, jobs=1, **({"max_depth": 1} if name == "adaboost" else {}))
    learner.fit(stripes, progress=interrupt)
    reports = name in ("mdl", "foil", "progol", "adaboost", "boost", "bagging", "forest")
    assert (learner.stop_, len(news)) == (("interrupted", 1) if reports else ("complete", 0))
    assert learner.model_.size.rules == 1 if name == "foil" else learner.model_.size.rules > 0
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_with_shuffled_labels_it_scores_at_chance(name):
    random = np.random.default_rng(1)
    X, _ = mixed(400)
    y = np.sort(random.integers(0, 2, 400))
    X = X.assign(row=np.arange(400), ticket=[f"t{n}" for n in range(400)])
    text, rows = things(200)
    atoms = relearn.load(text=text + examples("good", rows, lambda _: random.random() < 0.5))
    for comparison in (
        relearn.cv(small(name), X, y, folds=4),
        relearn.cv(small(name), atoms, folds=4),
    ):
        assert abs(comparison.results[0].scores.balanced_accuracy - 0.5) < 0.1


def test_a_stop_while_rows_are_being_binned_leaves_a_model(name):
    X = sparse.eye_array(3000)
    learner = relearn.learner(name, time_limit=0).fit(X, np.arange(3000) % 3 > 0)
    assert (learner.stop_, len(learner.predict(X))) == ("time-limit", 3000)
