"""Checked access to the fields of a model file. Nothing in one is trusted."""

from typing import Any, TypeVar

import numpy as np

from relearn.errors import ReadError

Value = TypeVar("Value")


def require(holds: object, name: str) -> None:
    if not holds:
        raise ReadError(f'"{name}" is missing or damaged')


def field(record: object, name: str, kind: type[Value]) -> Value:
    value = record.get(name) if isinstance(record, dict) else None
    require(
        isinstance(value, kind) and not (isinstance(value, int) and not 0 <= value < 2**53), name
    )
    assert isinstance(value, kind)
    return value


def optional(record: dict[str, Any], name: str, kind: type[Value]) -> Value | None:
    return None if record.get(name) is None else field(record, name, kind)


def texts(record: object, name: str) -> tuple[str, ...]:
    found = field(record, name, list)
    require(all(isinstance(text, str) for text in found), name)
    return tuple(found)


def numbers(record: object, name: str, *shape: int | None, least: float = -np.inf) -> np.ndarray:
    """Finite numbers, in an array of this shape. None is any length."""
    try:
        found = np.array(field(record, name, list), float)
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
    require((found < min(below, 2**31)).all() and not (found % 1).any(), name)
    return found.astype(np.int32)
