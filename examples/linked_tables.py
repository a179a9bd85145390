"""Predict which customers leave, from their own columns and from their orders."""

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

import relearn

random = np.random.default_rng(0)
customers = pd.DataFrame(
    {"customer": [f"c{n}" for n in range(300)], "plan": random.choice(["basic", "plus"], 300)}
)
orders = pd.DataFrame(
    {
        "customer": random.choice(customers["customer"], 1500),
        "status": random.choice(["delivered", "returned"], 1500, p=[0.75, 0.25]),
        "amount": random.gamma(2, 30, 1500).round(2),
    }
)
returns = orders[orders["status"] == "returned"]["customer"].value_counts()
left = (customers["customer"].map(returns) >= 2) & (customers["plan"] == "basic")

background = {"orders": orders}
print(relearn.learner("rules", background=background).fit(customers, left))
scores = cross_val_score(relearn.learner("boost", background=background), customers, left)
print(f"Accuracy of boost on held-out customers: {scores.mean():.2f}")
