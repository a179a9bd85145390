"""Awkward shapes of data, each at a size and at ten times that size."""

import multiprocessing
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import numpy as np

import relearn
from benchmarks.common import least_time, names, table

Draw = np.random.Generator


def _signal(X: np.ndarray, draw: Draw) -> np.ndarray:
    return X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] + 0.3 * draw.normal(size=len(X))


def wide(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    X = draw.normal(size=(1000, 1000 * scale))
    return X, _signal(X, draw) > 0


def categories(scale: int, draw: Draw) -> tuple[Any, np.ndarray]:
    import pandas as pd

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


def peer_of(name: str) -> Any:
    from lightgbm import LGBMClassifier
    from sklearn import linear_model, naive_bayes, tree

    return {
        "tree": tree.DecisionTreeClassifier(min_samples_leaf=2),
        "boost": LGBMClassifier(n_jobs=1, verbose=-1),
        "logistic": linear_model.LogisticRegression(),
        "bayes": naive_bayes.GaussianNB(),
    }.get(name)


def _measured(make: Callable[[int], Callable[[], Any]], scale: int, reply: Any) -> None:
    warnings.simplefilter("ignore")
    seconds, model = least_time(work := make(scale), 1)
    reply.send(None)
    seconds, accuracy = (
        min(seconds, least_time(work, 3)[0] if seconds < 1 else seconds),
        model.accuracy(),
    )
    tracemalloc.start()
    work()
    reply.send((seconds, tracemalloc.get_traced_memory()[1] / 1e6, accuracy))


def measured(make: Callable[[int], Callable[[], Any]], scale: int, limit: float) -> Any:
    """Seconds, the MB that the fit allocates, and accuracy, in a fork. None past the limit."""
    context = multiprocessing.get_context("fork")
    answer, reply = context.Pipe(False)
    (child := context.Process(target=_measured, args=(make, scale, reply))).start()
    reply.close()
    found = answer.recv() or answer.recv() if answer.poll(limit) else None
    child.kill(), child.join()
    return found


def fitting(shape: Callable[[int, Draw], Any], learner: Any, scale: int) -> Callable[[], Any]:
    """A fifth of the examples are held out. scikit-learn gets the codes of a category."""
    made = shape(scale, np.random.default_rng(0))
    if isinstance(made, str):
        examples = (task := relearn.load(text=made)).examples()
        is_test = np.arange(examples.size) % 5 == 4
        train, test = ([task.with_examples(examples.take(rows))] for rows in (~is_test, is_test))
    else:
        (X, y), is_test = made, np.arange(len(made[1])) % 5 == 4
        if hasattr(X, "columns") and type(learner).__module__.startswith("sklearn"):
            X = X.assign(shop=X["shop"].cat.codes)
        train, test = ((X[rows], y[rows]) for rows in (~is_test, is_test))

    def work() -> Any:
        learner.accuracy = partial(learner.fit(*train).score, *test)
        return learner

    return work


@click.command()
@click.option("--limit", default=60.0, show_default=True, help="Seconds for one fit and its data.")
@click.option("-l", "--learner", "only", multiple=True, help="Run only these.")
@names
def shapes(limit: float, only: tuple[str, ...], names: tuple[str, ...]) -> None:
    """Fit in Python on one thread. Growth is from a tenth of the size. NAMES choose shapes."""
    from threadpoolctl import threadpool_limits

    def row(title: str, shape: Any, name: str) -> Iterator[object]:
        ours, peer = (
            partial(fitting, shape, relearn.learner(name, jobs=1)),
            title in TABLES and peer_of(name),
        )
        small, large = (measured(ours, scale, limit) for scale in (1, 10))
        yield from (title, name)
        if small and large:
            yield from (
                large[0],
                round(large[1]),
                *(f"{large[n] / small[n]:.1f}" for n in (0, 1)),
                large[2],
            )
        else:
            yield from (f"over {limit:.0f}", "", "", "", "")
        has_peer = peer is not None and peer is not False
        theirs = has_peer and measured(partial(fitting, shape, peer), 10, limit)
        yield from theirs[::2] if theirs else (f"over {limit:.0f}" * has_peer, "")

    relearn.precompile()
    threadpool_limits(1)
    rows = (
        row(title, shape, name)
        for title, shape in (TABLES | RELATIONS).items()
        for name in (
            ("tree", "rules", "boost", "logistic", "bayes")
            if title in TABLES
            else ("foil", "mdl", "boost")
        )
        if (not names or shape.__name__ in names) and (not only or name in only)
    )
    header = "Shape, Learner, Seconds, MB, Growth in time, In memory, Accuracy"
    table(f"{header}, Peer's seconds, Its accuracy", rows)
