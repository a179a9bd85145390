"""A model's decision as JSON."""

import numpy as np

from relearn.formats.records import Record, field, number, numbers, require
from relearn.models.decision import Decision
from relearn.models.predictor import score_count


def to_record(decision: Decision) -> Record:
    own = {n: x.tolist() if isinstance(x, np.ndarray) else x for n, x in vars(decision).items()}
    return own | {"curves": [curve.tolist() for curve in decision.curves]}


def from_record(record: Record, classes: int) -> Decision:
    given = {name for name, value in record.items() if value is not None}
    boosts = numbers(record, "boosts", classes, least=1e-300) if "boosts" in given else None
    costs = numbers(record, "costs", classes, classes) if "costs" in given else None
    threshold = number(record, "threshold", least=0) if "threshold" in given else None
    require(threshold is None or (classes == 2 and threshold <= 1), "threshold")
    require((positive := field(record, "positive", int)) < max(classes, 2), "positive")
    listed = field(record, "curves", list)
    curves = tuple(numbers({"curves": each}, "curves", 2, None) for each in listed)
    require(len(curves) in (0, score_count(classes)) and all(c.size for c in curves), "curves")
    return Decision(boosts, curves, costs, threshold, positive)
