"""See what a readable model costs in accuracy, on the wines that come with scikit-learn."""

from sklearn.datasets import load_wine

import relearn

wines = load_wine(as_frame=True)
print(relearn.cv(["rules", "tree", "bayes", "forest", "boost"], wines.data, wines.target))
print()
print(relearn.learner("rules").fit(wines.data, wines.target))
