"""The learners that treat rows as points, beside their peers."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import click
import numpy as np
from threadpoolctl import threadpool_limits

import relearn
from benchmarks.common import least_time, runs, table
from benchmarks.table_peers import Timing, generated, timed


class Faiss:
    """Its exact index, with a majority of two classes."""

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        import faiss

        faiss.omp_set_num_threads(1)
        self.index, self.y = faiss.IndexFlatL2(X.shape[1]), y
        self.index.add(X.astype(np.float32))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.y[self.index.search(X.astype(np.float32), self.k)[1]].mean(axis=1) > 0.5


def _row(work: str, own: Timing, peer: Timing, part: str) -> tuple[object, ...]:
    ours, theirs = getattr(own, part), getattr(peer, part)
    accuracies = f"{100 * own.accuracy:.1f} / {100 * peer.accuracy:.1f}"
    return work, ours, f"{peer.name} {theirs:.3f}", f"{theirs / ours:.2f}", accuracies


def _networks(runs: int) -> Iterator[tuple[object, ...]]:
    from sklearn.neural_network import MLPClassifier

    for rows, hidden, epochs in ((200_000, (100,), 10), (5_000, (64, 32), 50)):
        problem = generated("", rows, 20, 20_000)
        ours = partial(relearn.Mlp, hidden=[*hidden], epochs=epochs, batch_size=200, jobs=1)
        theirs = partial(MLPClassifier, hidden, max_iter=epochs, n_iter_no_change=epochs)
        ours().set_params(epochs=1).fit(problem.own[0], problem.y)
        own = timed("", ours, problem.own, problem, runs)
        work = f"mlp fit, {rows:,} rows, {'x'.join(map(str, hidden))} units, {epochs} epochs"
        yield _row(work, own, timed("scikit-learn", theirs, problem.own, problem, runs), "fit")


def _neighbours(runs: int) -> Iterator[tuple[object, ...]]:
    from sklearn.neighbors import KNeighborsClassifier

    for rows, columns in ((100_000, 20), (20_000, 200), (100_000, 5)):
        problem = generated("", rows, columns, 10_000)
        ours = partial(relearn.Knn, k=5, votes="uniform", scale="none", jobs=1)
        fitted = ours().fit(problem.own[0], problem.y)
        fitted.predict(problem.own[1][:10])
        tracemalloc.start()
        fitted.predict(problem.own[1])
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        own = timed("", ours, problem.own, problem, runs)
        work = f"knn, 10,000 among {rows:,} rows of {columns}, in {megabytes:.0f} MB"
        for name, peer in (("scikit-learn", KNeighborsClassifier), ("faiss", Faiss)):
            theirs = timed(name, partial(peer, 5), problem.own, problem, runs)
            yield _row(work, own, theirs, "predict")


def _passes(runs: int) -> Iterator[tuple[object, ...]]:
    """A pass is a twentieth of the difference between fits of 1 and 21 epochs."""
    problem, timings = generated("", 200_000, 20, 20_000), []
    for learner in (relearn.Lvq(k=10, update="lvq", scale="standard"), relearn.Perceptron()):
        fit = partial(learner.fit, problem.own[0], problem.y)
        one, many = (
            (learner.set_params(epochs=epochs, jobs=1), least_time(fit, runs)[0])[1]
            for epochs in (1, 21)
        )
        accuracy = learner.score(problem.own[1], problem.truth)
        timings.append(Timing(learner.name, (many - one) / 20, None, accuracy))
    yield _row("lvq pass, 200,000 rows, 10 prototypes", *timings, "fit")


@click.command()
@runs
def points(runs: int) -> None:
    """mlp, knn and lvq beside their peers. Needs faiss."""
    import faiss  # noqa: F401  so that its threads are limited too

    with threadpool_limits(1):
        rows = (row for part in (_networks, _neighbours, _passes) for row in part(runs))
        table("Work, Seconds, Peer, Ratio, Accuracy in %", rows)
