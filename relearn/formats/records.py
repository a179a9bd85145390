"""Checked access to the fields of a model file. Nothing in one is trusted."""

import re
from array import array
from typing import Any, TypeVar

import numpy as np

from relearn.errors import ReadError

Record = dict[str, Any]
Value = TypeVar("Value")

MOST_NESTED = 40
_SURROGATE = re.compile("[\ud800-\udfff]")  # which JSON can spell, and UTF-8 cannot


def require(holds: object, name: str) -> None:
    if not holds:
        raise ReadError(f'"{name}" is missing or damaged')


def deeper(depth: int, name: str) -> int:
    if depth >= MOST_NESTED:
        raise ReadError(f'"{name}" is nested more than {MOST_NESTED} deep')
    return depth + 1


def unknown_kind() -> ReadError:
    return ReadError("its kind is unknown", hint="Upgrade relearn to open it.")


def _value(record: object, name: str) -> object:
    return record.get(name) if isinstance(record, dict) else None


def field(record: object, name: str, kind: type[Value]) -> Value:
    """An `int` is a count or a position."""
    value = _value(record, name)
    require(type(value) is kind, name)
    require(not isinstance(value, int) or 0 <= value < 2**53, name)
    require(not isinstance(value, str) or not _SURROGATE.search(value), name)
    assert isinstance(value, kind)
    return value


def optional(record: object, name: str, kind: type[Value]) -> Value | None:
    return None if _value(record, name) is None else field(record, name, kind)


def items(record: object, name: str, kind: type[Value]) -> list[Value]:
    found = field(record, name, list)
    require(all(type(each) is kind for each in found), name)
    return found


def texts(record: object, name: str) -> tuple[str, ...]:
    found = items(record, name, str)
    require(not _SURROGATE.search("".join(found)), name)
    return tuple(found)


def number(record: object, name: str, least: float = -np.inf) -> float:
    return float(numbers({name: [_value(record, name)]}, name, 1, least=least)[0])


def numbers(record: object, name: str, *shape: int | None, least: float = -np.inf) -> np.ndarray:
    """Finite numbers, in an array of this shape. None is any length."""
    try:
        listed = field(record, name, list)
        found = np.array(array("d", listed) if len(shape) == 1 else listed, float)  # the quicker
    except (ValueError, TypeError, OverflowError):
        found = np.array(np.nan)
    if not found.size and 0 in shape:
        return np.zeros([size or 0 for size in shape])
    fits = found.ndim == len(shape) and all(
        want in (None, have) for want, have in zip(shape, found.shape, strict=True)
    )
    require(fits and np.isfinite(found).all() and (found >= least).all(), name)
    return found


def positions(
    record: object, name: str, length: int | None, below: int, least: int = 0
) -> np.ndarray:
    """Whole numbers from `least` up to but not including `below`."""
    found = numbers(record, name, length, least=least)
    require((found < min(below, 2**31)).all() and (found == np.floor(found)).all(), name)
    return found.astype(np.int32)


def lists(**arrays: np.ndarray) -> Record:
    """Whole numbers are written without a point."""
    whole = {
        name: own.astype(np.int64)
        for name, own in arrays.items()
        if (abs(own) < 2**53).all() and not (own % 1).any()
    }
    return {name: whole.get(name, own).tolist() for name, own in arrays.items()}


class Room:
    """Counts the arrays that are far larger in memory than in the file, before they are made."""

    MOST_BYTES = 4_000_000_000

    def __init__(self) -> None:
        self._taken = 0

    def take(self, size: int) -> None:
        self._taken += size
        if self._taken > self.MOST_BYTES:
            raise ReadError(f"it unfolds to more than {self.MOST_BYTES:,} bytes")
