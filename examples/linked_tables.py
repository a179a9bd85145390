"""Predict which customers leave, from their own columns, their orders and a knowledge base."""

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

import relearn

random, start = np.random.default_rng(0), pd.Timestamp("2024-01-01")
customers = pd.DataFrame(
    {
        "customer": [f"c{n}" for n in range(600)],
        "plan": random.choice(["basic", "plus"], 600),
        "asked": start + pd.to_timedelta(random.integers(100, 200, 600), unit="D"),
    }
)
orders = pd.DataFrame(
    {
        "customer": random.choice(customers["customer"], 9000),
        "placed": start + pd.to_timedelta(random.integers(0, 250, 9000), unit="D"),
        "status": random.choice(["delivered", "returned"], 9000, p=[0.7, 0.3]),
    }
)
members = customers["customer"][::4]
club = relearn.load(text="\n".join(f"in_club({name})." for name in members))

dated = orders.merge(customers).query("status == 'returned'")
returns = dated[(dated["asked"] - dated["placed"]).dt.days.between(1, 90)][
    "customer"
].value_counts()
left = (customers["customer"].map(returns) >= 2) & ~customers["customer"].isin(members)

# Each customer is shown only the orders from before the day that they were asked.
background = [{"orders": orders}, club]
print(relearn.learner("rules", background=background).fit(customers, left))
scores = cross_val_score(relearn.learner("boost", background=background), customers, left, cv=3)
print(f"Accuracy of boost on held-out customers: {scores.mean():.2f}")
