"""Draws each learner's decision boundary on three problems, into the file that is named.

Needs matplotlib and scikit-learn.
"""

import sys

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_circles, make_moons

import relearn

NAMES = """logistic perceptron bayes conjunction versions rules tree cascade adaboost boost forest
knn lvq rbf mlp cascor vote stack""".split()  # noqa: SIM905

random = np.random.default_rng(0)
points = random.normal(size=(1200, 2))
problems = {
    "a slope": (points, points.sum(axis=1) + 0.4 * random.normal(size=1200) > 0),
    "moons": make_moons(1200, noise=0.2, random_state=0),
    "a ring": make_circles(1200, noise=0.15, factor=0.45, random_state=0),
}
figure = Figure(figsize=(12.6, 9.4), layout="constrained")
panels = np.hstack(np.split(figure.subplots(6, 9), 2))
for row, (problem, (X, y)) in zip(panels, problems.items(), strict=True):
    X = X / X.std(axis=0) - (X / X.std(axis=0)).mean(axis=0)
    across, up = np.meshgrid(*[np.linspace(-2.6, 2.6, 130)] * 2)
    for panel, name in zip(row, NAMES, strict=True):
        learner = relearn.learner(name).fit(X[:200], y[:200])
        says = learner.predict(np.column_stack([across.ravel(), up.ravel()]))
        panel.contourf(across, up, says.reshape(up.shape), [-1, 0.5, 2], colors=["#cde", "#fdb"])
        panel.scatter(*X[:200].T, 3, np.where(y[:200], "#c60", "#258"), linewidths=0)
        panel.set(xticks=[], yticks=[], xlim=(-2.6, 2.6), ylim=(-2.6, 2.6))
        panel.text(2.5, -2.5, f"{learner.score(X[200:], y[200:]):.0%}", ha="right", size=9)
        panel.set_title(name if problem == "a slope" else "", size=11)
        panel.set_ylabel(problem if name in NAMES[::9] else "")
figure.savefig(sys.argv[1], dpi=80)
