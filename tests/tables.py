"""Small tables."""

import numpy as np
import pandas as pd

import relearn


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


def awkward(rows=300, seed=0):
    """Names and values that break a careless export, with gaps, and labels that need them all."""
    random = np.random.default_rng(seed)
    words = [
        "it's",
        'say "no"',
        "a,b",
        "select",
        "Größe",
        "größe",
        "日本",
        "50%",
        "a\\b",
        "x\n y",
        "--",
    ]
    frame = pd.DataFrame(
        {
            "order": random.choice(words, rows),
            'a "b", c': random.normal(size=rows) * 1e-7,
            "Maß; DROP TABLE examples --": random.choice(["1", "2", "10"], rows),
            "it's\nnew": random.integers(0, 2, rows) == 1,
            "_order": random.integers(-5, 5, rows) / 3,
        }
    )
    score = frame["order"].map(words.index) % 3 + (frame.iloc[:, 1] > 0) + frame.iloc[:, 3]
    score += (frame.iloc[:, 2] == "2") + (frame["_order"] > 0.5) * 1
    gaps = random.random(frame.shape) < [0.1, 0.1, 0.1, 0, 0.1]
    return frame.mask(gaps), np.array(words, object)[score]
