"""The learners that describe one class: a conjunction, a version space and a cascade."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import relearn
from relearn.learners import FOR_TWO_CLASSES
from tests.learners.test_contract import reloaded, task
from tests.tables import mixed

CASES = pd.DataFrame(product("abc", "abc", "ab", "abc"), columns=[*"wxyz"])


def holds(hypothesis):
    return (([*hypothesis] == CASES) | np.array([v == "?" for v in hypothesis])).all(axis=1)


@pytest.mark.parametrize("seed", range(12))
def test_the_boundaries_are_those_of_an_enumeration(seed):
    random, hypotheses = np.random.default_rng(seed), [*product("abc?", "abc?", "ab?", "abc?")]
    y = holds(["a?b?", "?c??", "b??a"][seed % 3]).to_numpy()
    rows = [*random.choice(np.flatnonzero(y), 2), *random.choice(np.flatnonzero(~y), 5)]
    rows = random.permutation(rows)
    covers = {h: holds(h).to_numpy() for h in hypotheses}
    fitting = [own for own in covers.values() if (own[rows] == y[rows]).all()]
    X = CASES.astype("category")
    weights = np.isin(np.arange(len(X)), rows) * 1.0
    chances = relearn.Versions().fit(X, y, weights).predict_proba(X)[:, 1]
    assert np.array_equal(chances > 0.999, np.all(fitting, axis=0))
    assert np.array_equal(chances > 0, np.any(fitting, axis=0))


def test_mitchells_sport_has_two_most_general_accounts():
    days = """sunny warm normal strong warm same yes, sunny warm high strong warm same yes,
    rainy cold high strong warm change no, sunny warm high strong cool change yes"""
    names = ["sky", "air", "humidity", "wind", "water", "forecast", "sport"]
    frame = pd.DataFrame([day.split() for day in days.split(",")], columns=names)
    printed = str(relearn.Versions().fit(frame, "sport"))
    assert "sky = sunny and air = warm" in printed
    assert printed.endswith("The most general:\n  sky = sunny\n  air = warm")


def test_it_says_when_the_space_becomes_empty():
    learner = relearn.Versions().fit(CASES, holds("a???") ^ holds("?a??"))
    assert "became empty at example" in learner.run_.warnings[0]


@pytest.mark.parametrize("criterion", ["difference", "precision", "gain", "coverage"])
@pytest.mark.parametrize("search", ["specialise", "generalise"])
def test_a_planted_conjunction_is_found(search, criterion):
    X = pd.concat([CASES] * 3, ignore_index=True).assign(n=np.arange(162) * 7 % 10)
    y = (X["w"] == "b") & (X["n"] > 3)
    learner = relearn.Conjunction(search=search, criterion=criterion).fit(X, y)
    assert learner.score(X, y) == 1
    assert len(learner.model.predictor.bodies[0]) == 2
    assert len(learner.set_params(max_body=1).fit(X, y).model.predictor.bodies[0]) == 1


def test_each_stage_keeps_its_share_of_the_positives_and_sheds_negatives():
    X = np.random.default_rng(0).normal(size=(3000, 5))
    y = (X[:, :3] ** 2).sum(axis=1) < 1
    learner = relearn.Cascade(detection=0.98).fit(X, y)
    rows = np.arange(len(y))
    assert len(learner.model.predictor.stages) > 1
    for stage in learner.model.predictor.stages:
        kept = rows[stage.scores(X[rows])[:, 0] > 0]
        assert y[kept].sum() >= 0.98 * y[rows].sum()
        assert (~y[kept]).sum() < (~y[rows]).sum()
        rows = kept
    assert np.array_equal(np.flatnonzero(learner.predict(X)), rows)


@pytest.mark.parametrize("name", FOR_TWO_CLASSES)
def test_it_is_saved_explained_and_validated(name, tmp_path):
    X, _ = mixed()
    y = (X["colour"] == "red") & (X["size"] > X["size"].median())
    for train, test in (((task(0),), task(1)), ((X, y), mixed(seed=1, gaps=0.05)[0])):
        loaded = reloaded(learner := relearn.learner(name).fit(*train), tmp_path)
        assert np.array_equal(loaded.predict_proba(test), learner.predict_proba(test))
        assert relearn.cv(name, *train, folds=3).results[0].scores.balanced_accuracy > 0.8
    assert "colour" in str(learner.explain(X, int(y.argmax()) + 1))
    assert len(relearn.learner(name, time_limit=0).fit(X, y).predict(X)) == len(X)
    assert set(relearn.learner(name).fit(X, [True] * len(X)).predict(X)) == {True}


def test_a_box_among_many_numbers_leaves_the_space_whole():
    X = np.random.default_rng(0).normal(size=(400, 2))
    learner = relearn.Versions().fit(X, y := (X[:, 0] > 0) & (X[:, 1] < 0.7))
    assert (learner.score(X, y), learner.run_.warnings) == (1, [])
