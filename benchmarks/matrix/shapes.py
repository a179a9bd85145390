"""Generated data, ordinary and awkward. A scale of 10 gives ten times as much as a scale of 1."""

from typing import Any

import numpy as np
import pandas as pd

Draw = np.random.Generator


def _signal(X: np.ndarray, draw: Draw) -> np.ndarray:
    return X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + 0.3 * draw.normal(size=len(X))


def customers(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    rows = 5000 * scale
    X = pd.DataFrame(draw.gamma(2, 10, (rows, 12)).round(2), columns=[f"x{n}" for n in range(12)])
    codes = {f"kind{size}": draw.zipf(1.3, rows) % size for size in (4, 12, 50)}
    risk = np.log1p(X["x0"]) - np.log1p(X["x1"]) + (X["x2"] > 25) * (codes["kind4"] == 1)
    risk += (codes["kind12"] % 3 == 0) / 2 + draw.logistic(0, 0.25, rows)
    for name, own in codes.items():
        X[name] = pd.Categorical.from_codes(own, [f"v{n}" for n in range(int(name[4:]))])
    return X, risk.to_numpy() > 0.8


def texts(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    y, words = draw.random(1000 * scale) < 0.3, draw.zipf(1.2, (1000 * scale, 40)) % 20_000
    words[:, :5] += 7 * y[:, None]
    spelt = ["".join(own) for own in draw.choice([*"bcdfglmnprstaeiou"], (20_007, 6))]
    return pd.DataFrame({"text": [" ".join(spelt[n] for n in own) for own in words]}), y


def strings(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    found = ["".join(draw.choice([*"abc"], n)) for n in draw.integers(1, 20, 500 * scale)]
    y = [own.count("a") % 3 == 0 and "ccc" not in own for own in found]
    return pd.DataFrame({"text": found}), np.array(y)


def wide(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    X = draw.normal(size=(1000, 1000 * scale))
    return X, _signal(X, draw) > 0


def categories(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    X, codes = (
        draw.normal(size=(30_000 * scale, 4)),
        draw.integers(10_000 * scale, size=30_000 * scale),
    )
    shop = pd.Categorical.from_codes(codes, [f"s{n}" for n in range(10_000 * scale)])
    return pd.DataFrame(X, columns=[*"abcd"]).assign(shop=shop), _signal(X, draw) + codes % 2 > 0.5


def classes(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    y = draw.integers(300, size=3000 * scale)
    return draw.normal(size=(300, 12))[y] + 0.5 * draw.normal(size=(len(y), 12)), y


def rare(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    signal = _signal(X := draw.normal(size=(20_000 * scale, 12)), draw)
    return X, signal > np.quantile(signal, 0.99)


def _task(facts: list[str], labels: Any) -> str:
    return "\n".join(
        [*facts, *(f"{'pos' if y else 'neg'}(t(e{n}))." for n, y in enumerate(labels))]
    )


def orders(scale: int, draw: Draw) -> str:
    """With 5% of the labels flipped."""
    size = 1000 * scale
    owners, (items, amounts) = (
        draw.integers(size, size=4 * size),
        draw.integers(40, size=(2, 4 * size)),
    )
    facts = [f"aisle(i{n},a{n % 7})." for n in range(40)]
    for n, (e, item, amount) in enumerate(zip(owners, items, amounts, strict=True)):
        facts.append(f"placed(e{e},o{n}). item(o{n},i{item}). amount(o{n},{amount}).")
    is_keen = np.isin(np.arange(size), owners[(items % 7 == 2) & (amounts > 15)])
    return _task(facts, is_keen ^ (draw.random(size) < 0.05))


def hub(scale: int, draw: Draw) -> str:
    owners = np.append(np.zeros(100_000 * scale, int), draw.integers(1, 400, 1200))
    kinds = draw.integers(8, size=len(owners))
    pairs = enumerate(zip(owners.tolist(), kinds.tolist(), strict=True))
    facts = [f"has(e{e},p{n}). kind(p{n},k{k})." for n, (e, k) in pairs]
    return _task(facts, np.isin(np.arange(400), owners[kinds == 3]))


def predicates(scale: int, draw: Draw) -> str:
    owners, holds = draw.integers(300, size=900), draw.random((900, 50 * scale)) < 0.3
    facts = [f"has(e{e},p{n})." for n, e in enumerate(owners)]
    facts += [f"q{k}(p{n})." for k, n in np.argwhere(holds.T)]
    return _task(facts, np.isin(np.arange(300), owners[holds[:, 7] & holds[:, 21]]))


def arity(scale: int, draw: Draw) -> str:
    owners, cells = (
        draw.integers(300 * scale, size=900 * scale),
        draw.integers(4, size=(900 * scale, 11)),
    )
    facts = [
        f"row(e{e},{','.join(f'v{k}_{x}' for k, x in enumerate(own))})."
        for e, own in zip(owners, cells, strict=True)
    ]
    return _task(
        facts, np.isin(np.arange(300 * scale), owners[(cells[:, [2, 9]] == 1).all(axis=1)])
    )


def cycles(scale: int, draw: Draw) -> str:
    size = 200 * scale
    ends, is_red = draw.integers(size, size=(size, 30)), draw.random(size) < 0.025
    facts = [f"edge(e{a},e{b})." for a, own in enumerate(ends) for b in own]
    facts += [f"red(e{n})." for n in np.flatnonzero(is_red)]
    return _task(facts, is_red[ends].any(axis=1))


def lists(scale: int, draw: Draw) -> str:
    items = draw.integers(150, size=(40 * scale, 100))
    facts = [f"items(e{n},{own})." for n, own in enumerate(items.tolist())]
    facts += [f"holds{k}(E) :- items(E,L), inside({k},L)." for k in range(5)]
    facts += ["inside(X,[X|_]).", "inside(X,[_|T]) :- inside(X,T)."]
    return _task(facts, (items == 2).any(axis=1) & (items == 4).any(axis=1))


TABLES = {
    "10,000 columns": wide,
    "100,000 categories": categories,
    "300 classes": classes,
    "1% positives": rare,
}
RELATIONS = {
    "One object with a million parts": hub,
    "500 predicates": predicates,
    "Arity 12": arity,
    "A dense cyclic graph": cycles,
    "Rules over long lists": lists,
}
