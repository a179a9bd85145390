"""Finds Kepler's third law. Periods are in years, and distances in astronomical units."""

import pandas as pd

import relearn

planets = pd.DataFrame(
    {
        "period": [0.24, 0.61, 1, 1.88, 11.86, 29.46, 84.01, 164.8],
        "distance": [0.39, 0.72, 1, 1.52, 5.20, 9.54, 19.19, 30.07],
    }
)
print(relearn.invariant(planets))
