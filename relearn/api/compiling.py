"""Compiles the kernels ahead of their use, by learning from small tasks of every kind."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from relearn.api.learning import learner, load, query
from relearn.learners import CLASSES, FOR_SEQUENCES, FOR_TWO_CLASSES
from relearn.learners.run import Progress, silence

_ROWS, _MANY_ROWS = 120, 40_000
_VARIANTS: list[tuple[str, dict[str, Any]]] = [
    ("bayes", {"numbers": "gaussian"}),
    ("perceptron", {"batch": True}),
    ("lvq", {"update": "lvq2"}),
    ("tree", {"construct": "pick_and_mix,recode,winnow"}),
]


def precompile(progress: Progress = silence) -> None:
    """Later runs load what this leaves in the cache."""
    with tempfile.TemporaryDirectory() as scratch:
        for title, work in _jobs(Path(scratch)):
            progress(title)
            work()


def _learned(name: str, X: Any, y: Any = None, **settings: Any) -> None:
    fitted = learner(name, jobs=1, **settings).fit(X, y)
    fitted.predictions(X).table()
    str(fitted), fitted.test(X, y).as_dict()


def _jobs(scratch: Path) -> Iterator[tuple[str, Callable[[], object]]]:
    import numpy as np
    from scipy.sparse import csr_array

    random = np.random.default_rng(0)
    numbers, kinds = random.normal(size=(_ROWS, 3)), random.choice([*"abc"], _ROWS)
    two, mixed = numbers[:, 0] > 0, [[*row, kind] for row, kind in zip(numbers, kinds, strict=True)]
    for name in *CLASSES, *FOR_TWO_CLASSES:
        for X in mixed, numbers.astype(np.float32), csr_array(numbers * (numbers > [0, 1.2, 1.2])):
            yield name, partial(_learned, name, X, two)
        yield from [(name, partial(_learned, name, mixed, kinds))] * (name in CLASSES)
        if learner(name).regresses:
            yield name, partial(_learned, name, mixed, numbers[:, 0])
    for name, settings in _VARIANTS:
        yield name, partial(_learned, name, numbers, two, **settings)
    many = random.normal(size=(_MANY_ROWS, 2))
    for name, X in ("knn", many), ("tree", many), ("tree", many.astype(np.float32)):
        yield name, partial(_learned, name, X, many[:, 0] > 0)
    texts = [" ".join(random.choice([*"abcdef"], 4)) for _ in two]
    for name in "bayes", "rules", *FOR_SEQUENCES:
        yield name, partial(_learned, name, texts, two, **{"ngrams": 2} if name == "bayes" else {})
    yield "hmm", partial(_learned, "hmm", texts)
    yield "databases", partial(_linked, scratch, random)
    yield "graphs", partial(_graph, scratch, random)
    for sample in "trains", "family", "member", "bongard", "graph":
        for name in "mdl", "foil", "progol", "linus", "tree", "boost":
            yield f"{name} on relations", partial(_learned, name, load(f"kb/{sample}.pl"))
    facts = (f"p{k}(e{n}).\n" for n in range(_ROWS) for k in range(40) if random.random() < 0.5)
    signs = (f"{'pos' if is_true else 'neg'}(t(e{n})).\n" for n, is_true in enumerate(two))
    links = (f"q(e{n}).\n" for n in np.flatnonzero(two ^ (random.random(_ROWS) < 0.1)))
    yield "mdl with noise", partial(_learned, "mdl", load(text="".join([*facts, *signs, *links])))
    yield "queries", query(load("kb/family.pl"), "parent(A,B), parent(B,C)").count


def _linked(scratch: Path, random: Any) -> None:
    people = (f"{n},2024-02-01,{'ab'[n % 2]}" for n in range(_ROWS))
    drawn = random.integers(1, [_ROWS, 29, 99], (4 * _ROWS, 3))
    orders = (f"{who},2024-01-{day:02},{x},{'xyz'[x % 3]}" for who, day, x in drawn)
    (scratch / "people.csv").write_text("\n".join(["id,asked,y", *people]))
    (scratch / "orders.csv").write_text("\n".join(["people_id,placed,amount,kind", *orders]))
    for name in "rules", "boost":
        _learned(name, load(scratch / "people.csv", scratch / "orders.csv", target="y"))


def _graph(scratch: Path, random: Any) -> None:
    (folder := scratch / "graph").mkdir()
    for name in "train", "test":
        triples = random.integers([20, 3, 20], size=(_ROWS, 3))
        (folder / f"{name}.txt").write_text("".join(f"n{a}\tr{r}\tn{b}\n" for a, r, b in triples))
    _learned("paths", load(folder))
