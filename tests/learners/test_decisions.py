"""Costs, rare classes, calibration and thresholds."""

import json

import numpy as np
import pandas as pd
import pytest

import relearn
from benchmarks.databases import Judge
from benchmarks.exports import rows_agree
from relearn.errors import RelearnError
from relearn.learners import CLASSES
from tests.learners.test_contract import reloaded, small
from tests.tasks import examples, things


def rare(size=3000, seed=0):
    """About one in eight is a yes, and nowhere are those the majority."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"x": random.random(size), "noise": random.random(size)})
    chances = np.where(X["x"] > 0.7, 0.35, 0.02)
    return X, np.where(random.random(size) < chances, "yes", "no"), chances


@pytest.mark.parametrize("name", CLASSES)
def test_costs_lower_the_cost_of_every_learner_and_are_stored(name, tmp_path):
    (X, y, _), (new, truth, _) = rare(), rare(seed=1)
    aware = reloaded(small(name, costs="yes=10").fit(X, y), tmp_path)
    plain = small(name).fit(X, y).test(new, truth, costs="yes=10").scores
    assert aware.test(new, truth).scores.cost < 0.9 * min(plain.cost, plain.baseline["cost"])


@pytest.mark.parametrize("name", ["tree", "rules", "logistic", "boost"])
@pytest.mark.parametrize("balance", ["weights", "down", "up"])
def test_balancing_finds_the_rare_class_and_leaves_probabilities_true(name, balance):
    (X, y, _), (new, truth, _) = rare(), rare(seed=1)
    learner = small(name, balance=balance).fit(X, y)
    assert learner.test(new, truth).scores.balanced_accuracy > 0.72
    assert learner.predict_proba(new)[:, 1].mean() == pytest.approx(
        (truth == "yes").mean(), abs=0.03
    )


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_mends_a_model_that_is_too_sure(method, tmp_path):
    (X, y, _), (new, _, chances) = rare(), rare(seed=1)
    X, new = (frame.assign(**{f"copy{n}": frame["x"] for n in range(6)}) for frame in (X, new))
    plain, mended = (
        relearn.Bayes().fit(X, y),
        reloaded(relearn.Bayes(calibrate=method).fit(X, y), tmp_path),
    )
    assert (
        abs(mended.predict_proba(new)[:, 1] - chances).mean()
        < 0.03
        < 0.1
        < abs(plain.predict_proba(new)[:, 1] - chances).mean()
    )


def test_a_threshold_for_a_rate_holds_on_new_examples_though_the_model_overfits():
    (X, y, _), (new, truth, _) = rare(), rare(9000, seed=1)
    scores = relearn.Forest(trees=30, max_fpr=0.1).fit(X, y).test(new, truth).scores
    assert scores.fp / (scores.fp + scores.tn) == pytest.approx(0.1, abs=0.025)


def test_the_cheapest_threshold_lies_between_the_two_chances():
    X, y, _ = rare()
    assert (
        0.02
        < relearn.Tree(costs="yes=10", threshold="cost").fit(X, y).model.decision.threshold
        < 0.35
    )


def test_with_three_classes_the_least_expected_cost_decides():
    random = np.random.default_rng(0)
    X, y = random.random((600, 1)), random.choice([*"abc"], 600, p=[0.45, 0.1, 0.45])
    for name in ("logistic", "tree", "rules"):
        assert set(relearn.learner(name, costs="a:c=9; c:a=9; b=1").fit(X, y).predict(X)) == {"b"}


@pytest.mark.parametrize("name", ["tree", "rules"])
@pytest.mark.parametrize(
    "settings",
    [{"costs": "yes=10"}, {"balance": "down"}, {"balance": "up", "max_fpr": 0.3}],
    ids=str,
)
def test_what_is_printed_and_exported_is_what_decides(name, settings):
    X, y, _ = rare()
    learner = relearn.learner(name, **settings).fit(X, y)
    predicted, rules = learner.predict(X), learner.model.predictor.rules()
    assert "yes" in predicted and rows_agree(Judge("sqlite"), learner, X, predicted)
    assert [sum(rule[n] for rule in rules) for n in (2, 3)] == pytest.approx(
        [len(y), (predicted != y).sum()]
    )


@pytest.mark.parametrize("name", ["mdl", "foil", "linus", "tree", "boost"])
def test_costs_on_a_knowledge_base(name, tmp_path):
    def task(seed):
        (text, rows), random = things(500, seed), np.random.default_rng(seed)
        return relearn.load(
            text=text
            + examples(
                "good", rows, lambda o: random.random() < (0.4 if rows[o][0] == "red" else 0.01)
            )
        )

    aware = reloaded(small(name, costs="true=8").fit(task(0)), tmp_path)
    scores = aware.test(task(1)).scores
    assert scores.cost < 0.6 * scores.baseline["cost"]
    assert aware.predict_proba(task(1))[:, 1].mean() == pytest.approx(
        (scores.tp + scores.fn) / 500, abs=0.06
    )


def test_a_fitted_model_can_be_given_other_costs_or_a_threshold():
    (X, y, _), (new, truth, _) = rare(), rare(seed=1)
    plain = relearn.Logistic().fit(X, y)
    chances = plain.predict_proba(new)[:, 1]
    assert np.array_equal(plain.deciding(costs="yes=4").predict(new) == "yes", chances > 0.2)
    assert np.array_equal(plain.deciding(threshold=0.1).predict(new) == "yes", chances > 0.1)
    scores = plain.deciding(new, truth, max_fpr=0.05).test(new, truth).scores
    assert 0.049 < scores.fp / (scores.fp + scores.tn) <= 0.05
    assert plain.model.decision is None


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"costs": "maybe=3"}, "not a class"),
        ({"threshold": 1.5}, "from 0 to 1"),
        ({"threshold": 0.2, "max_fpr": 0.1}, "not both"),
        ({"costs": "yes=2", "task": "regress"}, "number"),
    ],
)
def test_what_cannot_be_honoured_is_refused(settings, problem):
    X, y, _ = rare(200)
    with pytest.raises(RelearnError, match=problem):
        relearn.Tree(**settings).fit(X, X["x"] if "task" in settings else y)


def test_a_damaged_decision_is_refused(tmp_path):
    document = json.loads(relearn.Logistic(costs="yes=3").fit(*rare(200)[:2]).export("json"))
    document["model"]["decision"]["costs"] = [[0, 1]]
    (tmp_path / "m.json").write_text(json.dumps(document))
    with pytest.raises(RelearnError, match="costs"):
        relearn.load_model(tmp_path / "m.json")


def test_a_printed_model_says_how_its_odds_are_corrected():
    X, y, _ = rare()
    learner = relearn.Logistic(balance="weights").fit(X, y)
    divisor = float(str(learner).split("odds of yes by ")[1].split(". ")[0])
    raw, given = learner.model.predictor.outputs(X.to_numpy()), learner.predict_proba(X)
    assert np.allclose(raw[:, 1] / raw[:, 0] / divisor, given[:, 1] / given[:, 0], rtol=1e-4)


def test_a_class_with_one_example_can_be_validated_and_calibrated():
    X, y, _ = rare(200)
    y = np.array([*y[:-1], "zebra"])
    assert relearn.cv(relearn.Tree(calibrate="sigmoid"), X, y).results[0].scores.examples == 200


def test_calibrating_later_keeps_the_threshold_and_needs_both_classes():
    X, y, _ = rare()
    learner = relearn.Logistic(threshold=0.2).fit(X, y)
    assert learner.deciding(X, y, calibrate="sigmoid").model.decision.threshold == 0.2
    with pytest.raises(RelearnError, match="all of one class"):
        learner.deciding(X[y == "yes"], y[y == "yes"], max_fpr=0.05)


def test_a_hand_written_theory_is_counted_before_it_decides(files):
    [path] = files(h_pl="eastbound(T) :- has_car(T,C), short(C).")
    theory, task = relearn.load_model(path), relearn.load("kb/trains.pl")
    assert theory.test(task).scores.fp == 8
    assert theory.deciding(task, max_fpr=0.1).test(task).scores.fp == 0
    with pytest.raises(RelearnError, match="seen no examples"):
        theory.deciding(threshold=0.9)


def test_a_threshold_for_clauses_needs_negatives():
    task = relearn.load(text="q(a). r(b). q(c). r(d). pos(c(a,x)). pos(c(b,y)). pos(c(c,x)).")
    with pytest.raises(RelearnError, match="need negative examples"):
        relearn.Mdl(threshold=0.1).fit(task)


def test_learners_with_different_costs_are_not_compared():
    X, y, _ = rare(100)
    with pytest.raises(RelearnError, match="different costs"):
        relearn.tune("bayes", {"costs": [{"yes": 1}, {"yes": 5}]}, X, y, jobs=1)
    with pytest.raises(RelearnError, match="no keyword fold"):
        relearn.cv("bayes", X, y, fold=3)


def test_intervals_are_as_wide_as_the_groups_warrant():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"g": np.arange(30), "x": random.random(30), "y": random.random(30) < 0.5})
    X = X.loc[X.index.repeat(20)].reset_index(drop=True)
    [result] = relearn.cv("tree", X, "y", group="g", folds="loo").results
    assert np.ptp(result.intervals()["accuracy"]) > 3 * result.error
