"""The shapes as arrays, tasks, files and models. Files are made once, in the working folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import relearn


def made(shape: Callable[..., Any], scale: int) -> Any:
    return shape(scale, np.random.default_rng(1))


def frame(shape: Callable[..., Any], scale: int) -> pd.DataFrame:
    X, y = made(shape, scale)
    return pd.DataFrame(X).rename(columns=str).assign(y=np.char.add("k", y.astype(int).astype(str)))


def once(name: str, write: Callable[[Path], object]) -> Path:
    if not (path := Path(name)).exists():
        write(part := Path(f"part-{name}"))
        part.rename(path)
    return path


def file(shape: Callable[..., Any], scale: int) -> Path:
    """Prolog, or else CSV with the labels in y."""
    if shape.__annotations__["return"] is str:
        return once(f"{shape.__name__}{scale}.pl", lambda path: path.write_text(made(shape, scale)))
    return once(
        f"{shape.__name__}{scale}.csv", lambda path: frame(shape, scale).to_csv(path, index=False)
    )


def source(shape: Callable[..., Any], scale: int) -> str:
    """As a command names it."""
    return f"{(path := file(shape, scale))}{' -t y' * (path.suffix == '.csv')}"


def task(shape: Callable[..., Any], scale: int) -> Any:
    path = file(shape, scale)
    return relearn.load(path, target="y" if path.suffix == ".csv" else None)


def raw(shape: Callable[..., Any], scale: int) -> bytes:
    return file(shape, scale).read_bytes()


def model(shape: Callable[..., Any], scale: int, name: str, **settings: Any) -> Path:
    return once(
        f"{shape.__name__}{scale}{name}{''.join(settings)}.json",
        lambda path: relearn.learner(name, **settings).fit(task(shape, scale)).save(path),
    )


def as_numbers(X: Any) -> Any:
    """For a peer, which gets the codes of categories."""
    if not isinstance(X, pd.DataFrame) or "text" in X:
        return X
    return X.apply(lambda own: own.cat.codes if own.dtype == "category" else own).to_numpy(float)


def halves(shape: Callable[..., Any], scale: int, is_peer: bool = False) -> tuple[Any, Any]:
    """The arguments of `fit`, and those of `score`, which has every fifth example."""
    if isinstance(data := made(shape, scale), str):
        examples = (whole := relearn.load(text=data)).examples()
        held = np.arange(examples.size) % 5 == 4
        return tuple([whole.with_examples(examples.take(rows))] for rows in (~held, held))
    X, y = as_numbers(data[0]) if is_peer else data[0], data[1]
    held = np.arange(len(y)) % 5 == 4
    return tuple((X[rows], y[rows]) for rows in (~held, held))
