import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, roc_auc_score

import relearn


def table(weights):
    random = np.random.default_rng(0)
    x = random.normal(size=len(weights))
    noisy = x + random.normal(size=len(x))
    return pd.DataFrame(
        {"x": x, "kind": np.where(noisy > 0, "b", "a"), "size": noisy, "w": weights}
    )


def loaded(frame, path, target, **options):
    frame.drop(columns={"kind": "size", "size": "kind"}[target]).to_csv(path, index=False)
    return relearn.load(path, target=target, **options)


@pytest.mark.parametrize("target", ["kind", "size"])
def test_whole_weights_score_as_so_many_rows(tmp_path, target):
    frame = table(np.arange(120) % 4)
    weighted = loaded(frame, tmp_path / "a.csv", target, weight="w")
    repeated = loaded(frame.loc[frame.index.repeat(frame.w)], tmp_path / "b.csv", target)
    fitted = relearn.Tree(max_depth=2).fit(weighted)
    assert str(fitted.test(weighted)) == str(fitted.test(repeated)) == str(fitted.run_.train)
    assert fitted.score(weighted) == pytest.approx(fitted.score(repeated))
    trees = [relearn.report(fitted, task).tree() for task in (weighted, repeated)]
    assert trees[0].examples == trees[1].examples == 180
    assert trees[0].errors == pytest.approx(trees[1].errors)


def test_validation_weighs_as_scikit_learn_does(tmp_path):
    frame = table(np.random.default_rng(1).exponential(size=120) * (np.arange(120) % 9 > 0))
    task = loaded(frame, tmp_path / "a.csv", "kind", weight="w")
    [result] = relearn.cv("bayes", task, folds=3, shuffle=False).results
    frame = frame[frame.w > 0]
    frame = frame.assign(fold=frame.groupby("kind").cumcount() % 3).sort_values(
        "fold", kind="stable"
    )
    found = result.outcomes
    frame["named"] = np.array(["a", "b"])[found.predicted]

    def accuracy(part):
        return accuracy_score(part.kind, part.named, sample_weight=part.w)

    auc = roc_auc_score(frame.kind, found.probabilities[:, 1], sample_weight=frame.w)
    assert (result.scores.accuracy, result.scores.auc) == pytest.approx((accuracy(frame), auc))
    assert result.by_fold == pytest.approx([accuracy(part) for _, part in frame.groupby("fold")])
    low, high = result.intervals()["accuracy"]
    assert low < result.scores.accuracy < high


def test_calibration_is_to_the_weighted_shares():
    X, y = np.random.default_rng(0).normal(size=(400, 1)), np.arange(400) % 2
    fitted = relearn.Logistic(calibrate="sigmoid").fit(X, y, 1 + 8 * y)
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(0.9, abs=0.02)
