from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import relearn
from relearn.data.splits import split
from relearn.errors import RelearnError
from tests.tables import mixed, numbers
from tests.tasks import examples, facts, pairs_of


def test_unshuffled_folds_and_pooled_scores_equal_scikit_learns():
    X, y = mixed(noise=0.2)
    folds = np.array([(y[:n] == label).sum() % 4 for n, label in enumerate(y)])
    chances = cross_val_predict(
        relearn.Bayes(), X, y, cv=PredefinedSplit(folds), method="predict_proba"
    )
    predicted = np.unique(y)[chances.argmax(axis=1)]
    scores = relearn.cv("bayes", X, y, folds=4, shuffle=False).results[0].scores
    expected = (
        accuracy_score(y, predicted),
        balanced_accuracy_score(y, predicted),
        roc_auc_score(y, chances, multi_class="ovr"),
    )
    assert (scores.accuracy, scores.balanced_accuracy, scores.auc) == pytest.approx(expected)


def test_a_number_is_scored_as_scikit_learn_scores_it():
    X, _ = numbers()
    y = X[:, 0] * X[:, 1]
    predicted = cross_val_predict(relearn.Tree(), X, y, cv=PredefinedSplit(np.arange(400) % 5))
    scores = relearn.cv("tree", X, y, folds=5, shuffle=False).results[0].scores
    assert (scores.r2, scores.mae, scores.rmse) == pytest.approx(
        (r2_score(y, predicted), abs(y - predicted).mean(), np.sqrt(((y - predicted) ** 2).mean()))
    )


def test_shuffled_folds_are_stratified_and_the_same_on_any_number_of_threads():
    X, y = mixed(noise=0.2)
    [folds] = split(
        relearn.Tree().as_task(X, y, aim="auto"), 5, None, np.random.default_rng(0)
    ).folds
    assert all(np.ptp(np.bincount(folds[y == label])) <= 1 for label in set(y))
    one, many = (
        [
            replace(r, seconds=0).as_dict()
            for r in relearn.cv(["tree", "boost"], X, y, jobs=jobs).results
        ]
        for jobs in (1, 3)
    )
    assert one == many


def test_a_class_that_a_fold_never_saw_counts_as_an_error():
    X, y = numbers(60)
    y = y.astype(str).astype(object)
    y[0] = "0 and a half"
    confusion = relearn.cv("tree", X, y, folds=3).results[0].as_dict()["confusion"]
    assert (sum(confusion["0 and a half"].values()), confusion["0 and a half"]["0 and a half"]) == (
        1,
        0,
    )


def test_groups_stay_together():
    X, _ = mixed(60)
    X = X.assign(patient=np.arange(60), label=np.random.default_rng(0).integers(0, 2, 60)).loc[
        np.repeat(np.arange(60), 6)
    ]
    accuracies = [
        relearn.cv("forest", X, "label", folds=5, group=group).results[0].scores.accuracy
        for group in (None, "patient")
    ]
    assert accuracies[0] > 0.95 > 0.7 > accuracies[1]


def test_both_members_of_a_tested_pair_are_unseen():
    drugs = [f"d{n}" for n in range(12)]
    text = ":- modeh(1, better(+drug,+drug)). :- modeb(1, dose(+drug,-mg)).\n" + facts(
        "dose", [*zip(drugs, range(12), strict=True)]
    )
    splits = split(
        relearn.load(text=text + examples("better", pairs_of(drugs), str.__gt__)), 3, "drug", None
    )
    for fold in splits.tested:
        train, test = (set(part.examples().columns.ravel()) for part in splits.parts(fold))
        assert (len(train), len(test), train & test) == (8, 4, set())
    assert splits.notes == ["96 examples with a drug in two folds could not be tested."]


def test_an_example_that_is_listed_twice_is_never_on_both_sides():
    task = relearn.load(text="p(0).\n" + examples("f", range(30), lambda n: n % 2) * 2)
    train, test = split(task, 3, None, np.random.default_rng(0)).parts(0)
    assert not set(train.examples().columns[0]) & set(test.examples().columns[0])


def test_given_folds_are_the_files(files):
    paths = files(a_csv="x,y\n1,p\n2,q\n3,p\n", b_csv="y,x\nq,4\np,5\n")
    assert split(
        relearn.load(*paths, target="y").labelled("auto"), "given", None, None
    ).folds.tolist() == [[0, 0, 0, 1, 1]]
    with pytest.raises(RelearnError, match="two or more files"):
        relearn.cv("tree", relearn.load(paths[0], target="y"), folds="given")


def test_folds_in_forks_give_the_same_results_and_the_same_errors():
    task = relearn.load("kb/trains.pl")
    one, two = (relearn.cv("tree", task, folds=3, jobs=jobs).results[0] for jobs in (1, 2))
    assert replace(one, seconds=0).as_dict() == replace(two, seconds=0).as_dict()
    with pytest.raises(RelearnError, match="no number to predict") as raised:
        relearn.cv(relearn.Tree(task="regress"), task, folds=3, jobs=2)
    assert raised.value.hint


def test_leave_one_out_equals_scikit_learns():
    from sklearn.model_selection import LeaveOneOut, cross_val_score

    X, y = mixed(60, noise=0.3)
    [result] = relearn.cv("bayes", X, y, folds="loo").results
    assert (len(result.by_fold), result.value) == (
        60,
        cross_val_score(relearn.Bayes(), X, y, cv=LeaveOneOut()).mean(),
    )


@pytest.mark.parametrize(("rows", "share", "tested"), [(1000, 0.3, 300), (40, 0.25, 10)])
def test_a_holdout_tests_its_share_of_each_class(rows, share, tested):
    X, y = np.arange(rows)[:, None] % 7, np.arange(rows) % 10 < 2
    [result] = relearn.cv("tree", X, y, holdout=share, repeats=3).results
    assert [(len(part.actual), part.actual.sum()) for part in result.parts] == [
        (tested, tested // 5)
    ] * 3
    assert result.trained_on == rows - tested


def test_a_real_difference_is_told_from_chance():
    X, y = mixed(noise=0.1)
    found = relearn.cv(
        [relearn.Forest(trees=9), relearn.Forest(trees=9, seed=1), relearn.Tree(max_depth=0)],
        X,
        y,
        repeats=2,
    )
    text = str(found)
    assert "by no more than chance" in text and "Tree" not in text
    assert (
        "tree trails Forest" in text
        and "by more than chance" in text
        and "tree is no better than always" in text
    )


def test_bootstrap_intervals_are_those_of_a_binomial_however_often_the_folds_are_repeated():
    X, y = mixed(noise=0.3)
    for repeats in (1, 4):
        [result] = relearn.cv("bayes", X, y, repeats=repeats).results
        low, high = result.intervals()["accuracy"]
        assert high - low == pytest.approx(
            2 * 1.96 * np.sqrt(result.value * (1 - result.value) / len(y)), rel=0.15
        )


def test_a_learning_curve_rises_on_the_same_test_examples():
    X, y = mixed()
    small, whole = relearn.learning_curve("tree", X, y, sizes=[0.03, 1]).results["tree"]
    assert small.trained_on < 0.05 * whole.trained_on and small.value < whole.value - 0.1
    assert np.array_equal(small.outcomes.actual, whole.outcomes.actual)
