"""Small tables."""

import numpy as np
import pandas as pd

import relearn
from relearn.logic.writer import write


def mixed(rows=300, seed=0, noise=0.0, gaps=0.0):
    """A frame of numbers, categories and dates, and three classes that depend on it."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": random.normal(size=rows).round(3),
            "colour": random.choice(["red", "green", "blue", "it's pink"], rows),
            "count": random.integers(0, 9, rows).astype(float),
            "seen": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "shape": random.choice(["round", "square"], rows),
        }
    )
    warm = frame["colour"].isin(["red", "it's pink"])
    y = np.where(frame["size"] > 0.5, "big", np.where(warm, "warm", "cold")).astype(object)
    y[random.random(rows) < noise] = "big"
    return frame.mask(random.random(frame.shape) < gaps), y


def numbers(rows=400, columns=4, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, columns))
    return X, (X[:, 0] + X[:, 1] ** 2 > 1).astype(int)


def tennis():
    return relearn.load("kb/tennis.csv", target="play")


def cells_as_facts(frame):
    """As the export of a model on a table asks for them."""
    lines = []
    for name, column in frame.items():
        for row, value in enumerate(column):
            if isinstance(value, pd.Timestamp):
                value = (value - pd.Timestamp("1970-01-01")).days
            if not pd.isna(value):
                lines.append(f"cell({row}, {write(name)}, {write(value)}).")
    return "\n".join(lines)
