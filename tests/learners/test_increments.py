"""Naive Bayes, a batch at a time."""

import numpy as np
import pytest

import relearn
from relearn import Bayes
from relearn.errors import DataError, SettingError

X = np.linspace(-1, 1, 60)[:, None]
y = np.where(X[:, 0] > 0, "yes", "no")
MORE = np.where(X[:, 0] > 0.5, "new", y)


def test_costs_take_in_a_new_class():
    bayes = Bayes(costs="yes=500").partial_fit(X, y).partial_fit(X, MORE)
    assert bayes.model.decision.costs[:, 0].tolist() == [0, 1, 500]
    assert bayes.predict(X)[-1] == "yes"


def test_a_threshold_refuses_a_third_class_and_keeps_the_model():
    bayes = Bayes(threshold=0.3).partial_fit(X, y)
    with pytest.raises(DataError, match="two classes"):
        bayes.partial_fit(X, MORE)
    assert bayes.classes_.tolist() == ["no", "yes"]


@pytest.mark.parametrize("settings", [{"balance": "weights"}, {"calibrate": "sigmoid"}])
def test_what_takes_all_the_rows_is_refused(settings):
    with pytest.raises(SettingError, match="partial_fit cannot"):
        Bayes(**settings).partial_fit(X, y)


def test_added_rows_are_not_reported_as_held_out():
    bayes = Bayes().fit(X[::2], y[::2]).partial_fit(X[1::2], y[1::2])
    assert relearn.report(bayes, X[1::2], y[1::2]).source == "unknown"


def test_rows_can_be_added_to_a_loaded_model(tmp_path):
    Bayes().fit(X, y).save(path := tmp_path / "bayes.json")
    assert relearn.load_model(path).partial_fit(X, y).model.predictor.priors.sum() == 120
