"""Rows for every learner on ordinary data, and for the main ones on awkward shapes."""

import re
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import relearn
from benchmarks.matrix import inputs, shapes
from benchmarks.matrix.measuring import Make, Row, Taken, Work, command, in_shell
from relearn.learners import CLASSES, FOR_SEQUENCES, FOR_TWO_CLASSES
from relearn.logic.writer import write

_FOR_CLAUSES = "mdl", "foil", "progol", "linus"
_STATES = 4


def fitting(learner: Any, shape: Any, scale: int) -> Work:
    train, test = inputs.halves(shape, scale, not type(learner).__module__.startswith("relearn"))
    return lambda: float(learner.fit(*train).score(*test))


def _table_peer(name: str, shape: Any) -> tuple[str, Make] | None:
    from lightgbm import LGBMClassifier
    from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, tree
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    gbm = partial(LGBMClassifier, n_jobs=1, verbose=-1)
    bags = partial(
        gbm,
        boosting_type="rf",
        num_leaves=1024,
        min_child_samples=1,
        subsample=0.632,
        subsample_freq=1,
    )
    scaled = partial(make_pipeline, StandardScaler())
    peer = {
        "tree": tree.DecisionTreeClassifier(min_samples_leaf=2)
        if shape is shapes.classes
        else gbm(n_estimators=1, num_leaves=1024, learning_rate=1),
        "boost": gbm(),
        "forest": bags(feature_fraction_bynode=0.25),
        "bagging": bags(n_estimators=50),
        "adaboost": ensemble.AdaBoostClassifier(),
        "logistic": scaled(linear_model.LogisticRegression()),
        "perceptron": scaled(linear_model.Perceptron()),
        "bayes": naive_bayes.GaussianNB(),
        "mlp": scaled(neural_network.MLPClassifier(max_iter=20)),
        "knn": scaled(neighbors.KNeighborsClassifier()),
    }.get(name)
    if peer is None:
        return None
    title = "LightGBM" if isinstance(peer, LGBMClassifier) else "scikit-learn"
    return title, partial(fitting, peer, shape)


def _aleph(swipl: str, source: Path, shape: Any, scale: int) -> Work:
    """With the modes that relearn infers. Its time is that of `induce` alone."""
    [train], _ = inputs.halves(shape, scale)
    examples, bias = train.examples(), relearn.describe(train).bias
    lines = [x for x in inputs.made(shape, scale).split("\n") if not re.match(r"pos\(|neg\(", x)]
    modes = [x for x in bias.split("\n") if x.startswith(":- mode") and "\\+" not in x]
    called = [*map(str, train.program.definitions), "(=)/2", "(>=)/2", "(=<)/2"]
    modes += [f":- determination(t/1, {name})." for name in called if name != "t/1"]
    loose = ":- style_check(-discontiguous)."
    Path("aleph.b").write_text("\n".join([loose, *modes, *lines]))
    for suffix, chosen in ("f", examples.positive), ("n", ~examples.positive):
        atoms = examples.take(chosen).terms(train.program.symbols)
        Path(f"aleph.{suffix}").write_text("".join(f"{write(atom)}.\n" for atom in atoms))
    goal = (
        f"consult({write(str(source))}), read_all(aleph), set(verbosity,0), set(minacc,0.8), "
        "set(noise,inf), get_time(A), induce, get_time(B), T is B-A, format('~ninduce ~w~n', [T])"
    )

    def work() -> Taken:
        done = subprocess.run([swipl, "-g", goal, "-t", "halt"], capture_output=True, text=True)
        return Taken(float(re.findall(r"induce (\S+)", done.stdout)[-1]))

    return work if scale > 1 else lambda: None


def _text_peer(name: str) -> tuple[str, Make] | None:
    def filtering(scale: int) -> Work:
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.naive_bayes import MultinomialNB
        from sklearn.pipeline import make_pipeline

        (X, y), (new, labels) = inputs.halves(shapes.texts, scale)
        peer = make_pipeline(CountVectorizer(), MultinomialNB())
        return lambda: float(peer.fit(X["text"], y).score(new["text"], labels))

    def merging(scale: int) -> Work:
        from aalpy.learning_algs import run_RPNI

        (X, y), _ = inputs.halves(shapes.strings, scale)
        words = [*zip(map(tuple, X["text"]), y.tolist(), strict=True)]
        return partial(run_RPNI, words, "dfa", print_info=False)

    def training(scale: int) -> Work:
        from hmmlearn.hmm import CategoricalHMM

        (X, y), _ = inputs.halves(shapes.strings, scale)
        each = (X["text"][y == label] for label in (False, True))
        sets = [(np.frombuffer("".join(s).encode(), np.uint8) - 97, [*map(len, s)]) for s in each]
        peer = CategoricalHMM(_STATES, n_iter=100, implementation="scaling", random_state=0)
        return lambda: [peer.fit(codes[:, None], sizes) for codes, sizes in sets]

    peers = {"spam": ("scikit-learn", filtering), "acceptor": ("AALpy", merging)}
    return (peers | {"hmm": ("hmmlearn", training)}).get(name)


def _row(title: str, name: str, shape: Any, peer: Any, everywhere: bool = True) -> Row:
    settings = {"states": _STATES} if name == "hmm" else {}  # which its peer cannot choose
    ways: dict[str, Make] = {"Python": partial(fitting, relearn.learner(name, **settings), shape)}
    if everywhere:
        own, source = [f"{key}={x}" for key, x in settings.items()], partial(inputs.source, shape)
        ways["Command"] = lambda n: command(" -s ".join([f"learn {source(n)} -l {name}", *own]))
        lines = [*(f"set {each}" for each in own), f"learn {name}"]
        ways["Shell"] = lambda n: in_shell(f"load {source(n)}", *lines)
    return Row(f"{title}: {name}", ways, peer, partial(inputs.raw, shape))


def _graph(scale: int) -> Path:
    def write_triples(folder: Path) -> None:
        folder.mkdir()
        draw, size = np.random.default_rng(1), 500 * scale
        parents = draw.integers(size, size=(size, 2))
        lines = [f"n{a}\tparent\tn{b}\n" for a, own in enumerate(parents) for b in own]
        lines += [
            f"n{a}\telder\tn{c}\n" for a, own in enumerate(parents[parents]) for c in own.flat
        ]
        (folder / "train.txt").write_text("".join(lines[:-100]))
        (folder / "test.txt").write_text("".join(lines[-100:]))

    return inputs.once(f"graph{scale}", write_triples)


def rows(swipl: str | None, aleph: Path | None) -> Iterator[Row]:
    def ilp(name: str, shape: Any) -> tuple[str, Make] | None:
        has_peer = (
            swipl and aleph and name in _FOR_CLAUSES and shape is not shapes.lists
        )  # it fails
        return ("Aleph", partial(_aleph, swipl, aleph, shape)) if has_peer else None

    for name in (*CLASSES, *FOR_TWO_CLASSES):
        if name not in _FOR_CLAUSES:
            yield _row("Table", name, shapes.customers, _table_peer(name, shapes.customers))
    for name in *_FOR_CLAUSES, "tree", "boost":
        yield _row("Relations", name, shapes.orders, ilp(name, shapes.orders))
    yield _row("Texts", "spam", shapes.texts, _text_peer("spam"))
    for name in FOR_SEQUENCES:
        yield _row("Strings", name, shapes.strings, _text_peer(name))
    ways = {
        "Python": lambda n: partial(relearn.Paths().fit, relearn.load(_graph(n))),
        "Command": lambda n: command(f"learn {_graph(n)}"),
    }
    yield Row("Graph: paths", ways, None, lambda n: (_graph(n) / "train.txt").read_bytes())
    for title, shape in shapes.TABLES.items():
        for name in "tree", "rules", "boost", "logistic", "bayes":
            yield _row(title, name, shape, _table_peer(name, shape), False)
    for title, shape in shapes.RELATIONS.items():
        for name in "foil", "mdl", "boost":
            yield _row(title, name, shape, ilp(name, shape), False)
