"""Compares the values of key columns across tables."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from relearn.data.bin_kernels import dense_codes
from relearn.data.frames import ManyTexts
from relearn.data.matching import as_written
from relearn.data.spelling import gaps_among
from relearn.data.table import Field, folded
from relearn.engine.jit import Floats, Ids
from relearn.errors import DataError, printable

_GLANCE = 2000
_MOSTLY = 0.9


class Codes(NamedTuple):
    """Equal keys have equal codes, below `size`. A gap is -1, and so may be what has no match."""

    near: Ids
    far: Ids
    size: int

    def shares(self) -> tuple[int, int]:
        """How many distinct keys both sides have, and how many rows of the near side match."""
        near, far = (np.bincount(side + 1, minlength=self.size + 1)[1:] for side in self[:2])
        return int(np.count_nonzero(near[far > 0])), int(near[far > 0].sum())


def shared_codes(near: Sequence[Field], far: Sequence[Field]) -> Codes:
    """For the two ends of a link, whose keys have to be spelt alike."""
    for one, other in zip(near, far, strict=True):
        if one is not other and (one.column.levels or other.column.levels):
            _refuse_respelt(one, other)
    return codes_as_written(near, far)


def codes_as_written(near: Sequence[Field], far: Sequence[Field]) -> Codes:
    """Several columns are one key, which is missing if any part is."""
    codes, *others = map(_of_columns, near, far)
    for part in others:
        sides = (
            np.where((first < 0) | (second < 0), np.nan, first * float(part.size) + second)
            for first, second in zip(codes[:2], part[:2], strict=True)
        )
        codes = _of_numbers(*sides)
    return codes


def own_codes(fields: Sequence[Field]) -> Codes:
    return codes_as_written(fields, fields)


def is_unique(fields: Sequence[Field]) -> bool:
    """Whether no two rows have the same key, and most have one."""
    early = fields[0].cells[:_GLANCE]
    is_number = len(fields) == 1 and fields[0].column.kind == "number" and is_whole(early)
    if is_number and len(np.unique(early, equal_nan=False)) < len(early):
        return False
    codes, _, size = own_codes(fields)
    counts = np.bincount(codes + 1, minlength=size + 1)
    return bool(2 * counts[0] < len(codes) and counts[1:].max(initial=0) == 1)


def is_whole(cells: Floats) -> bool:
    return (
        not (np.floor(cells[:_GLANCE]) < cells[:_GLANCE]).any()
        and not (np.floor(cells) < cells).any()
    )


def key_texts(field: Field) -> tuple[Sequence[str | None], np.ndarray]:
    """A key is what was written, though 7.0 is how some programs write 7."""
    texts, codes = as_written(field)
    if isinstance(texts, ManyTexts):
        return texts, codes
    known = gaps_among(texts) if field.source else texts
    return [re.sub(r"^(-?\d+)\.0+$", r"\1", t) if t and "." in t else t for t in known], codes


def _refuse_respelt(near: Field, far: Field) -> None:
    """A spreadsheet drops the zeros of 007, and its rows must not silently lose their links."""
    near_keys, far_keys = key_texts(near)[0], key_texts(far)[0]
    for own, other, (keys, others) in (
        (near, far, _comparable(near_keys, far_keys)),
        (far, near, _comparable(far_keys, near_keys)),
    ):
        if not (strays := sorted(keys - others)[:_GLANCE]):
            continue
        spelt = dict(zip(_loosely(others), others, strict=True))
        twins = [
            (key, spelt[k]) for key, k in zip(strays, _loosely(strays), strict=True) if k in spelt
        ]
        # Where two keys of one table differ only in spelling, it is meant to tell them apart.
        if len(twins) > _MOSTLY * len(strays) and len(spelt) == len(others):
            key, twin = map(printable, twins[0])
            raise DataError(
                f"the key {key} in {own.column.name} is spelt {twin} in {other.column.name}",
                hint="Write keys alike in each table: leading zeros, letter case and accents.",
            )


def _comparable(keys: Sequence[str | None], others: Sequence[str | None]) -> list[set[str]]:
    """Of very many keys, a sample; and then only the others that could be twins of those."""
    if isinstance(keys, ManyTexts) or isinstance(others, ManyTexts):
        keys = keys[:: 1 + len(keys) // _GLANCE]
        others = others.resembling(keys) if isinstance(others, ManyTexts) else others
    return [{*filter(None, each)} for each in (keys, others)]


def _loosely(keys: Iterable[str]) -> list[str]:
    return [key.lstrip("0") if key.isdigit() else folded(key) for key in keys]


def _of_columns(near: Field, far: Field) -> Codes:
    def is_by_value(field: Field) -> bool:
        kind = field.column.kind
        return kind == "date" or (kind == "number" and (not field.source or is_whole(field.cells)))

    if is_by_value(near) and (far is near or is_by_value(far)):
        return _of_numbers(near.cells, far.cells)
    near_texts, near_codes = key_texts(near)
    far_texts, far_codes = (near_texts, near_codes) if far is near else key_texts(far)
    if isinstance(far_texts, ManyTexts):
        of_near, of_far = far_texts.positions(near_texts), np.arange(len(far_texts))
    else:
        places = {text: n for n, text in enumerate(far_texts) if text is not None}
        of_near, of_far = (
            np.array([places.get(text or "", -1) if text is not None else -1 for text in texts])
            for texts in (near_texts, far_texts)
        )
    return Codes(
        np.append(of_near, -1).astype(np.int32)[near_codes],
        np.append(of_far, -1).astype(np.int32)[far_codes],
        len(far_texts),
    )


def _of_numbers(near: Floats, far: Floats) -> Codes:
    """Keys that run nearly without holes are their own codes, which spares a search."""
    fewer = min(near, far, key=len)
    low, high = np.fmin.reduce(fewer, initial=np.inf), np.fmax.reduce(fewer, initial=-np.inf)
    is_dense = 0 <= high - low < 2 * (len(near) + len(far)) and is_whole(fewer)
    values = np.empty(0) if is_dense else np.unique(fewer[np.isfinite(fewer)])

    def coded(cells: Floats) -> Ids:
        if is_dense:
            dense_codes(cells, low, high, codes := np.empty(len(cells), np.int32))
            return codes
        places = np.searchsorted(values, cells)
        return np.where(np.append(values, np.nan)[places] == cells, places, -1).astype(np.int32)

    own = coded(near)
    size = int(high - low) + 1 if is_dense else len(values)
    return Codes(own, own if far is near else coded(far), size)
