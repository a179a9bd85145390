"""From the answers to a trial mailing to the most profitable list for the real one."""

import numpy as np
import pandas as pd

import relearn

random, size = np.random.default_rng(0), 60_000
customers = pd.DataFrame(
    {
        "customer": [f"c{n}" for n in range(size)],
        "days_since_order": random.integers(1, 720, size),
        "orders": random.geometric(0.3, size),
        "spent": random.gamma(2, 60, size).round(2),
        "channel": random.choice(["web", "shop", "catalogue"], size),
    }
)
odds = -4.2 - customers["days_since_order"] / 300 + 0.15 * customers["orders"]
odds += 1.8 * (customers["channel"] == "catalogue")
customers["ordered"] = np.where(random.random(size) < 1 / (1 + np.exp(-odds)), "yes", "no")
trial, others = customers[:15_000], customers[15_000:]

# Profit is worked out from the probabilities, so they have to be true to life.
model = relearn.learner("boost", max_depth=2, calibrate="sigmoid").fit(trial, "ordered")
terms = relearn.Terms(gain=45, unit_cost=1, fixed_cost=2000, budget=14_000)

# Here the answers of the others are known, so the plan can be judged. It does not use them.
print(relearn.curves(model, others).text(terms), end="\n\n")
plan = relearn.campaign(model, others, terms=terms, rfm=["days_since_order", "orders", "spent"])
print(plan, end="\n\n")

header, *rows = plan.table()
print(pd.DataFrame(rows, columns=header).head())
