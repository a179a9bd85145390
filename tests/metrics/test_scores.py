"""Figures and curves, against scikit-learn and published values."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import relearn
from relearn.errors import RelearnError
from relearn.metrics.chance import paired_p_value
from relearn.metrics.costs import cost_matrix
from relearn.metrics.profits import share_out
from relearn.metrics.scores import NumberScores

CASES = pytest.mark.parametrize(("seed", "weighted"), [*product(range(3), (False, True))])


@CASES
def test_curves_equal_scikit_learns_with_ties(seed, weighted):
    random = np.random.default_rng(seed)
    actual, scores = random.random(200) < 0.3, random.random(200).round(1)
    weights = random.integers(0, 4, 200) * 0.7 if weighted else None
    ours, given = relearn.curves(actual, scores, sample_weight=weights), {"sample_weight": weights}
    assert np.allclose(
        [*ours.roc(), ours.thresholds],
        metrics.roc_curve(actual, scores, drop_intermediate=False, **given),
    )
    assert np.allclose(
        np.flip(ours.pr()), metrics.precision_recall_curve(actual, scores, **given)[:2]
    )
    assert ours.auc == pytest.approx(metrics.roc_auc_score(actual, scores, **given))
    assert ours.pr_auc == pytest.approx(metrics.average_precision_score(actual, scores, **given))


@CASES
@pytest.mark.filterwarnings("ignore")
def test_rates_equal_scikit_learns_with_an_absent_class(seed, weighted):
    """No example is of c, and none is taken for b. Neither happens to e."""
    random, classes = np.random.default_rng(seed), [*"abcde"]
    actual, predicted = random.choice([*"abd"], 300), random.choice([*"acd"], 300)
    chances, weights = random.dirichlet([1] * 5, 300), random.random(300) if weighted else None
    ours, given = (
        relearn.scores(actual, predicted, chances, classes=classes, sample_weight=weights),
        {"sample_weight": weights},
    )
    assert np.allclose(
        ours.confusion, metrics.confusion_matrix(actual, predicted, labels=classes, **given)
    )
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(actual, predicted, **given))
    assert ours.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(actual, predicted, **given)
    )
    assert ours.log_loss == pytest.approx(
        metrics.log_loss(actual, chances, labels=classes, **given)
    )
    for average in ("macro", "micro"):
        theirs = metrics.precision_recall_fscore_support(
            actual, predicted, average=average, **given
        )
        assert [*ours.as_dict()[average].values()] == pytest.approx(theirs[:3])
    theirs = metrics.precision_recall_fscore_support(
        actual, predicted, labels=classes, zero_division=np.nan, **given
    )
    rates = [
        [rates[name] for rates in ours.by_class.values()] for name in ("precision", "recall", "f1")
    ]
    assert np.allclose(np.array(rates, float), theirs[:3], equal_nan=True)
    areas = [
        metrics.roc_auc_score(actual == c, chances[:, classes.index(c)], **given) for c in "abd"
    ]
    assert ours.auc == pytest.approx(np.mean(areas))


def test_undefined_figures_are_none():
    scores = relearn.scores([True, True], [False, False], [0.1, 0.2])
    assert (scores.auc, scores.precision, scores.balanced_accuracy) == (None, None, 0)
    assert relearn.curves([1, 1], [0.1, 0.2]).deciles()[0]["false_positive_rate"] is None


def test_the_textbook_confusion_matrix():
    counts = [170, 290, 260, 2320]
    scores = relearn.scores(
        np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts), costs={1: 10}
    )
    assert [
        round(x, 3) for x in (scores.accuracy, scores.recall, scores.by_class["0"]["recall"])
    ] == [0.819, 0.37, 0.899]
    assert (scores.cost, scores.baseline["cost"]) == (3160, 2580)
    assert "no better than always saying 1, which costs 0.8487 for each" in str(scores)


def test_gain_and_lift_spread_a_tie_evenly():
    curves = relearn.curves([1, 1, 0, 0, 1, 0, 0, 0, 0, 0], [9, 8, 8, 8, 8, 1, 1, 1, 1, 1])
    assert np.allclose(curves.gain(), [[0, 0.1, 0.5, 1], [0, 1 / 3, 1, 1]])
    assert [row["lift"] for row in curves.deciles()[:3]] == pytest.approx([10 / 3, 2.5, 20 / 9])


@pytest.mark.parametrize("text", ["b=5; a:c=2", "A:C = 2;B=5", "0,1,2; 5,0,5; 1,1,0"])
def test_ways_to_write_costs(text):
    assert cost_matrix(text, [*"abc"]).tolist() == [[0, 1, 2], [5, 0, 5], [1, 1, 0]]


@pytest.mark.parametrize("text", ["z=5", "a=much", "0,1;1,0", "a=inf"])
def test_bad_costs_are_refused(text):
    with pytest.raises(RelearnError):
        cost_matrix(text, [*"abc"])


def test_the_paired_test_is_students_until_it_is_corrected():
    differences = np.random.default_rng(0).normal(0.5, 1, 10)
    plain = stats.ttest_1samp(differences, 0)
    assert paired_p_value(differences) == pytest.approx(plain.pvalue)
    corrected = plain.statistic * np.sqrt(0.1 / (0.1 + 1 / 9))
    assert paired_p_value(differences, 1 / 9) == pytest.approx(2 * stats.t.sf(corrected, 9))


def test_the_textbook_mailing():
    terms, sizes, responses = (
        relearn.Terms(45, 1, 20_000),
        [100_000, 200_000, 1_000_000],
        [3000, 5000, 10_000],
    )
    assert terms.profit(sizes, responses).tolist() == [15_000, 5000, -570_000]
    assert terms.best_size(sizes, responses) == 100_000
    assert relearn.Terms(100, 2, budget=60_000).best_size(sizes, responses) == 30_000
    assert relearn.Terms(45, 1, 40_000).best_size(sizes, responses) == 0


@pytest.mark.parametrize("seed", range(12))
def test_sharing_customers_equals_brute_force(seed):
    random, cap = np.random.default_rng(seed), 1 + seed % 2
    chances = random.random((4, 3))
    terms = [
        relearn.Terms(
            10, 2, fixed := random.choice([0, 3, 9]), fixed + random.choice([2, 4, np.inf])
        )
        for _ in range(3)
    ]

    def profit(chosen):
        is_allowed = chosen.sum(axis=1).max() <= cap and all(
            chosen.sum(axis=0) <= [t.most_contacts for t in terms]
        )
        return (
            sum(
                t.profit(c.sum(), p @ c) for t, c, p in zip(terms, chosen.T, chances.T, strict=True)
            )
            if is_allowed
            else -1
        )

    best = max(profit(np.reshape(bits, (4, 3))) for bits in product([0, 1], repeat=12))
    assert profit(share_out(chances, terms, cap)) == pytest.approx(best)


@pytest.mark.parametrize(
    ("actual", "predicted"),
    [([1.0, 0.0], ["1", "0"]), ([True, False], ["true", "false"]), (pd.Series(["1", "0"]), [1, 0])],
)
def test_labels_match_their_texts(actual, predicted):
    assert relearn.scores(actual, predicted).accuracy == 1


@pytest.mark.parametrize(
    ("actual", "more", "problem"),
    [
        (["a", None], {}, "missing"),
        ([1, np.nan], {}, "missing"),
        (pd.Series(["a", None], dtype="string"), {}, "missing"),
        ([0, 1], {"probabilities": [-4, 3]}, "from 0 to 1"),
        ([0, 1], {"classes": [0, 1, 1]}, "twice"),
    ],
)
def test_what_cannot_be_scored_is_refused(actual, more, problem):
    with pytest.raises(RelearnError, match=problem):
        relearn.scores(actual, [0, 1], **more)


def test_one_class_has_no_costs():
    assert "cost" not in relearn.scores(["a"], ["a"], costs="a=2").as_dict()


def test_rows_of_no_weight_do_not_make_a_constant_target_vary():
    actual, weights = np.array([0.1, 0.1, 0.1, 5]), np.array([1.0, 1, 1, 0])
    assert NumberScores.of(actual, actual + 0.1, weights).r2 is None
