import numpy as np
import pytest
from sklearn import metrics

from relearn.metrics.scores import Scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_match_scikit_learn_with_ties(seed):
    random = np.random.default_rng(seed)
    actual, scores = random.random(200) < 0.3, random.random(200).round(1)
    ours = Scores.of(actual, scores > 0.5, scores)
    assert [[ours.tn, ours.fp], [ours.fn, ours.tp]] == metrics.confusion_matrix(
        actual, scores > 0.5
    ).tolist()
    assert ours.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(actual, scores > 0.5)
    )
    assert ours.auc == pytest.approx(metrics.roc_auc_score(actual, scores))
    assert ours.pr_auc == pytest.approx(metrics.average_precision_score(actual, scores))


def test_undefined_figures_are_none():
    scores = Scores.of(np.array([True, True]), np.array([False, False]), np.array([0.1, 0.2]))
    assert (scores.auc, scores.precision, scores.balanced_accuracy) == (None, None, 0)
