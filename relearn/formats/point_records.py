"""Networks, neighbours and prototypes as JSON."""

from typing import Any, get_args

import numpy as np

from relearn.data.table import is_sparse
from relearn.engine.jit import Ids
from relearn.formats.records import Record, field, numbers, positions, require
from relearn.models.neighbours import VOTES, Neighbours, Prototypes
from relearn.models.networks import Activation, Network
from relearn.models.predictor import score_count
from relearn.models.vectors import Points, Scaling

_PARTS = "origins", "bends", "centres", "factors", "marks"


def to_record(model: Network | Neighbours | Prototypes) -> Record:
    scaling = {name: getattr(model.scaling, name).tolist() for name in _PARTS}
    if isinstance(model, Network):
        layers = [*map(_listed, model.layers)]
        return {
            "kind": "network",
            "activation": model.activation,
            "shortcuts": model.shortcuts,
            **scaling,
            "layers": layers,
        }
    points = {**scaling, "labels": model.labels.tolist(), **_points_record(model.points)}
    if isinstance(model, Prototypes):
        own = {"sharpness": [model.sharpness], "priors": model.priors.tolist()}
        return {"kind": "prototypes", **own, **points}
    return {
        "kind": "neighbours",
        "k": model.k,
        "votes": model.votes,
        "weights": model.weights.tolist(),
        **points,
    }


def _points_record(points: Points) -> Record:
    if not is_sparse(points):
        return {"points": _listed(points)}
    sizes, places = np.diff(points.indptr).tolist(), points.indices.tolist()
    return {"sizes": sizes, "places": places, "cells": _listed(points.data)}


def _points(record: Record, width: int) -> Points:
    if "sizes" not in record or record["kind"] == "prototypes":
        return _single(numbers(record, "points", None, width))
    from scipy.sparse import csr_array

    starts = np.append(0, np.cumsum(positions(record, "sizes", None, width + 1), dtype=np.int64))
    places = positions(record, "places", int(starts[-1]), width)
    cells = _single(numbers(record, "cells", len(places)))
    return csr_array((cells, places, starts), (len(starts) - 1, width))


def _listed(array: np.ndarray) -> list[Any]:
    """With no more digits than single precision has, if that is what it is in."""
    return (array.astype(str).astype(float) if array.dtype == np.float32 else array).tolist()


def from_record(record: Record, levels: Ids, classes: int) -> Network | Neighbours | Prototypes:
    scaling = Scaling(levels, *(numbers(record, name, len(levels)) for name in _PARTS))
    require((scaling.bends >= 0).all(), "bends")
    if record["kind"] == "network":
        return _network(record, scaling, classes)
    points = _points(record, scaling.width)
    labels = (
        positions(record, "labels", points.shape[0], classes)
        if classes
        else numbers(record, "labels", points.shape[0])
    )
    if record["kind"] == "prototypes":
        require(classes, "kind")
        [sharpness], priors = numbers(record, "sharpness", 1), numbers(record, "priors", classes)
        return Prototypes(scaling, points, labels, float(sharpness), priors, classes)
    k, votes = field(record, "k", int), field(record, "votes", str)
    require(
        0 < k <= points.shape[0] and votes in VOTES and (classes or votes != "ranking"), "votes"
    )
    weights = numbers(record, "weights", points.shape[0], least=1e-300)
    return Neighbours(scaling, points, labels.astype(float), weights, k, votes, classes)


def _single(array: np.ndarray) -> Points:
    require((abs(array) < 1e15).all(), "points")
    return array.astype(np.float32)


def _network(record: Record, scaling: Scaling, classes: int) -> Network:
    shortcuts, inputs, layers = field(record, "shortcuts", bool), scaling.width, []
    for each in field(record, "layers", list):
        layers.append(numbers({"layers": each}, "layers", inputs + 1, None))
        inputs = inputs * shortcuts + layers[-1].shape[1]
    require(layers and layers[-1].shape[1] == score_count(classes), "layers")
    require(field(record, "activation", str) in get_args(Activation), "activation")
    return Network(
        scaling, (*map(_single, layers[:-1]), layers[-1]), record["activation"], classes, shortcuts
    )
