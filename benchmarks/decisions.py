"""Metrics beside scikit-learn's, and what heeding costs saves."""

from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from sklearn import metrics as theirs

import relearn
from benchmarks.common import data, least_time, table


@click.command()
@click.option("--size", default=1_000_000, show_default=True)
def metrics(size: int) -> None:
    """Time each figure and curve by itself, from arrays, as the least of five."""
    random = np.random.default_rng(0)
    y, weights = random.random(size) < 0.2, random.random(size)
    p = 1 / (1 + np.exp(random.normal(size=size) + 1 - 2 * y))
    tied, said, many = p.round(3), p > 0.5, random.integers(10, size=(2, size))
    cases: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "ROC area": (lambda: relearn.curves(y, p).auc, lambda: theirs.roc_auc_score(y, p)),
        "The same, with ties": (
            lambda: relearn.curves(y, tied).auc,
            lambda: theirs.roc_auc_score(y, tied),
        ),
        "The same, with weights": (
            lambda: relearn.curves(y, p, sample_weight=weights).auc,
            lambda: theirs.roc_auc_score(y, p, sample_weight=weights),
        ),
        "Average precision": (
            lambda: relearn.curves(y, p).pr_auc,
            lambda: theirs.average_precision_score(y, p),
        ),
        "ROC curve": (
            lambda: relearn.curves(y, p).roc(),
            lambda: theirs.roc_curve(y, p, drop_intermediate=False)[:2],
        ),
        "Precision-recall curve": (
            lambda: relearn.curves(y, p).pr(),
            lambda: [side[::-1] for side in theirs.precision_recall_curve(y, p)[1::-1]],
        ),
        "Confusion matrix": (
            lambda: relearn.scores(y, said).confusion,
            lambda: theirs.confusion_matrix(y, said),
        ),
        "Macro F1 of ten classes": (
            lambda: relearn.scores(*many).macro["f1"],
            lambda: theirs.f1_score(*many, average="macro"),
        ),
    }

    def row(name: str) -> list[object]:
        (ours, found), (other, expected) = (least_time(work, 5) for work in cases[name])
        verdict = "same" if np.allclose(found, expected) else "DIFFERENT"
        return [name, f"{ours:.4f}", f"{other:.4f}", f"{other / ours:.1f}", verdict]

    table("Figure, relearn s, scikit-learn s, Ratio, Values", map(row, cases))


@click.command()
@data
def costs(data: Path) -> None:
    """On the bank's calls, where a missed subscriber costs ten wasted calls: five shuffles."""
    task = relearn.load(data / "tables/bank/bank.csv", target="y", ignore="duration")

    def row(name: str) -> list[object]:
        learners = relearn.learner(name), relearn.learner(name, costs="yes=10")
        plain, aware = (r.scores for r in relearn.cv(learners, task, repeats=5).results)
        figures = plain.cost, aware.cost, aware.baseline["cost"]
        return [name, *(f"{x / 5:,.0f}" for x in figures), f"{1 - aware.cost / plain.cost:.0%}"]

    header = "Learner, Plain, With costs, Calling everyone, Saved"
    table(header, map(row, ["boost", "rules", "tree", "logistic", "forest"]))
