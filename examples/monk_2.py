"""MONK-2, of Thrun and others: exactly two of six attributes take their first value."""

from itertools import product

import pandas as pd

import relearn

X = pd.DataFrame(product("abc", "abc", "ab", "abc", "abcd", "ab"), columns=[*"uvwxyz"])
y = (X == "a").sum(axis=1) == 2
seen = X.sample(169, random_state=0).index

print(relearn.separability(X, y), end="\n\n")
binary = relearn.Features(construct="super_charge").fit(X)
print(f"Super-charging gives {len(binary.get_feature_names_out())} columns.")
for name in ("tree", "knn", "mlp"):
    learner = relearn.learner(name, construct="super_charge").fit(X.loc[seen], y[seen])
    print(
        f"{name} is right on {learner.score(X.drop(seen), y.drop(seen)):.0%} of the unseen cases."
    )
