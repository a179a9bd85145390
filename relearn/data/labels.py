"""What is to be predicted: one of some classes, or a number."""

from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from relearn.data.frames import text_of
from relearn.data.matching import distinct_texts, places_among
from relearn.data.notation import read_number
from relearn.data.table import Field
from relearn.engine.jit import Floats
from relearn.errors import DataError, did_you_mean, some_of

Label: TypeAlias = str | int | float | bool
Aim = Literal["auto", "classify", "regress"]

MAX_TARGET = 1e100
_FEW_CLASSES, _ECHO_ROWS = 20, 20
_COUNTED = 1 << 16


class Target(NamedTuple):
    """`classes` are sorted, and None for a number.

    `positive` lists the labels that the user called positive. If the data has any but those and
    one more, the classes are `other` and all of these as one.
    """

    name: str
    classes: tuple[Label, ...] | None
    positive: tuple[str, ...] = ()
    merged: bool = False
    is_date: bool = False

    @property
    def texts(self) -> list[str]:
        return [text_of(label) for label in self.classes or ()]

    @property
    def outputs(self) -> int:
        return len(self.classes or [0])

    @property
    def positive_class(self) -> int:
        """The class that precision and recall speak of, if there are two."""
        name = "+".join(self.positive)
        return self.texts.index(name) if name in self.texts else 1


class Labels(NamedTuple):
    """`values` are positions among the target's classes, as int32, or its numbers."""

    target: Target
    values: np.ndarray

    def take(self, rows: np.ndarray) -> "Labels":
        return Labels(self.target, self.values[rows])

    def present(self) -> "Labels":
        """Without the classes that no example has."""
        classes = self.target.classes
        if classes is None or (used := np.bincount(self.values, minlength=len(classes)) > 0).all():
            return self
        kept = tuple(label for label, occurs in zip(classes, used, strict=True) if occurs)
        places = np.cumsum(used, dtype=np.int32) - 1
        return Labels(self.target._replace(classes=kept), places[self.values])

    def as_booleans(self) -> "Labels":
        """For classes that are spelt false and true."""
        classes = tuple(text == "true" for text in self.target.texts)
        return Labels(self.target._replace(classes=classes), self.values)

    def are_told_by(self, cells: Floats) -> bool:
        """Whether these are the labels over again, in more rows than chance would have it."""
        if len(cells) < _ECHO_ROWS or not self.target.classes:
            return len(cells) >= _ECHO_ROWS and np.array_equal(cells, self.values)
        marks = np.nan_to_num(cells, nan=-np.inf)
        of_class = np.zeros(self.target.outputs)
        of_class[self.values] = marks
        is_function = np.array_equal(of_class[self.values], marks)
        return is_function and len(np.unique(marks)) == len(np.unique(self.values)) > 1

    def refuse_measurements(self, learner: str | None) -> None:
        """Numbers with fractions are classes only on request. None stands for decision settings."""
        classes = self.target.classes or ()
        if len(classes) > 2 and isinstance(classes[0], float):
            if learner is None:
                problem = "costs, balance and thresholds are for classes"
                hint = "For classes, say --task classify."
                raise DataError(f"{self.target.name} is a number, and {problem}", hint=hint)
            hint = "Predict it with a learner such as tree or boost, or say --task classify."
            raise DataError(
                f"{self.target.name} is a number, and {learner} predicts classes", hint=hint
            )

    def with_positive(self, names: Sequence[str]) -> "Labels":
        texts = self.target.texts
        places = places_among(names, texts)
        if None in places:
            name = names[places.index(None)]
            hint = did_you_mean(name, texts) or f"Its values are {some_of(texts, 20)}."
            raise DataError(f"{self.target.name} is never {name}", hint=hint)
        named = tuple(dict.fromkeys(texts[place or 0] for place in places))
        if len(named) == 1 and len(texts) <= 2:
            return Labels(self.target._replace(positive=named), self.values)
        other = "rest" if named == ("other",) else "other"
        merged = Target(self.target.name, tuple(sorted(["+".join(named), other])), named, True)
        return self.in_terms_of(merged)

    def in_terms_of(self, target: Target) -> "Labels":
        """As a model knows them. Classes that it has never seen follow its own."""
        if self.target == target or target.classes is None:
            return Labels(target, self.values)
        texts, classes = self.target.texts, list(target.classes)
        if target.merged and not self.target.merged:
            positive = target.positive_class
            found = places_among(texts, target.positive)
            places = [1 - positive if place is None else positive for place in found]
        else:
            places = []
            for text, place in zip(texts, places_among(texts, target.texts), strict=True):
                places.append(len(classes) if place is None else place)
                classes += [text] if place is None else []
        values = np.array(places, np.int32)[self.values]
        return Labels(target._replace(classes=tuple(classes)), values)


def labels_of_field(field: Field, aim: Aim) -> Labels:
    """For a column of a file, which has no gaps. A number with two values is a class."""
    column, cells, *_ = field
    if column.kind == "category" and aim == "regress":
        numbers = [read_number(text, ".") for text in column.levels]
        if None in numbers:
            word = column.levels[numbers.index(None)]
            raise DataError(f"{column.name} holds {word}, so it is not a number to predict")
        cells = np.array(numbers)[cells.astype(np.intp)]
    elif column.kind == "category" or (column.kind == "date" and aim == "classify"):
        texts, codes = distinct_texts(field)
        return Labels(Target(column.name, tuple(texts)), codes.astype(np.int32)).present()
    if aim == "regress" or (aim == "auto" and len(np.unique(cells)) > 2):
        return labels_of_numbers(column.name, cells, column.kind == "date")
    return _classes(column.name, cells.astype(np.int64) if _are_whole(cells) else cells)


def labels_of_array(y: Any, aim: Aim) -> Labels:
    """Whole numbers are classes if they are few, or if they run on from 0 or 1 as codes do."""
    name = getattr(y, "name", None)
    name = name if isinstance(name, str) and name else "y"
    values = np.asarray(y)
    if values.ndim != 1:
        raise DataError(f"y should be a 1d array, but its shape is {values.shape}")
    if values.dtype.kind == "c":
        raise DataError("Complex data not supported")
    if values.dtype.kind not in "biuf":
        labels = _from_objects(name, values.tolist())
        numeric = all(
            isinstance(c, Real) and type(c) is not bool for c in labels.target.classes or ()
        )
        if not numeric and aim == "regress":
            raise DataError(
                f"{name} holds {labels.target.texts[0]}, so it is not a number to predict"
            )
        if not numeric:
            return labels
        values = np.array(labels.target.classes)[labels.values]
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise DataError(
            f"Input y contains NaN or infinity, first in row {np.isfinite(values).argmin() + 1}"
        )
    whole = values.dtype.kind != "f" or _are_whole(values)
    if aim != "regress" and (whole or len(np.unique(values)) <= 2):
        labels = _classes(name, values)
        classes = np.array(labels.target.classes, float)
        coded = (
            classes[0] >= 0
            and len(classes) >= 0.95 * classes[-1]
            and len(values) >= 2 * len(classes)
        )
        if aim == "classify" or len(classes) <= _FEW_CLASSES or coded:
            return labels
    if aim == "classify":
        hint = "Predict it with a learner such as tree or boost, or turn it into classes."
        raise DataError(
            f"Unknown label type: continuous. {name} is not a set of classes", hint=hint
        )
    return labels_of_numbers(name, values.astype(float))


def labels_of_numbers(name: str, values: Floats, is_date: bool = False) -> Labels:
    if (largest := abs(values).max(initial=0)) > MAX_TARGET:  # sums of squares must stay finite
        hint = "Scale it, or predict its logarithm."
        raise DataError(f"{name} reaches {largest:g}, and may not pass {MAX_TARGET:g}", hint=hint)
    return Labels(Target(name, None, is_date=is_date), values)


def _are_whole(values: Floats) -> bool:
    return bool((values == np.rint(values)).all() and abs(values).max(initial=0) < 2**53)


def _classes(name: str, values: np.ndarray) -> Labels:
    if values.dtype.kind in "ib" and len(values) and 0 <= values.min() <= values.max() < _COUNTED:
        every = np.arange(int(values.max()) + 1).astype(values.dtype)  # much faster than a sort
        return Labels(Target(name, tuple(every.tolist())), values.astype(np.int32)).present()
    classes, codes = np.unique(values, return_inverse=True)
    return Labels(Target(name, tuple(classes.tolist())), codes.astype(np.int32))


def _from_objects(name: str, values: list[Any]) -> Labels:
    found = [v.item() if isinstance(v, np.generic) else v for v in dict.fromkeys(values)]
    for label in found:
        if not isinstance(label, str | int | float) or label != label:
            row = next(n for n, v in enumerate(values) if v is label or repr(v) == repr(label))
            raise DataError(f"Unknown label type: row {row + 1} of {name} is {label!r}")
    if len({isinstance(label, str) for label in found}) > 1:
        raise DataError(f"Unknown label type: {name} mixes text and numbers")
    places = {label: n for n, label in enumerate(sorted(found))}
    codes = np.fromiter(map(places.__getitem__, values), np.int32, len(values))
    return Labels(Target(name, tuple(places)), codes)


def checked_weights(weights: Any, rows: int) -> Floats:
    """Whole numbers count as so many rows. Other weights are scaled to a mean of 1."""
    found = np.asarray(weights, float)
    found = np.full(rows, found) if found.ndim == 0 else found
    if found.shape != (rows,):
        raise DataError(f"there are {rows:,} rows, but the weights have shape {found.shape}")
    if not (usable := np.isfinite(found) & (found >= 0)).all():
        raise DataError(f"the weight of row {usable.argmin() + 1} is missing or negative")
    if not found.any():
        raise DataError("every weight is zero")
    return found if _are_whole(found) else found / found[found > 0].mean()
