import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import relearn
from relearn.errors import RelearnError
from relearn.evaluate.splits import split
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
            r._replace(seconds=0).as_dict()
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
    assert one._replace(seconds=0).as_dict() == two._replace(seconds=0).as_dict()
    with pytest.raises(RelearnError, match="no number to predict") as raised:
        relearn.cv(relearn.Tree(task="regress"), task, folds=3, jobs=2)
    assert raised.value.hint
