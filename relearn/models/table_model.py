"""A model over columns, with all that it takes to get those columns from new data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column
from relearn.errors import printable
from relearn.features.aggregates import Aggregate
from relearn.features.formulas import Formula
from relearn.features.queries import Feature
from relearn.features.words import Word, Wording
from relearn.logic.terms import Predicate
from relearn.logic.writer import letters, write
from relearn.models.decision import Decision
from relearn.models.predictor import Predictor
from relearn.models.size import Size


class Subject(NamedTuple):
    """Examples that are atoms. They are true or false, unless one argument is the label."""

    predicate: Predicate
    label_at: int | None

    def __str__(self) -> str:
        names = letters()
        args = ["_" if n == self.label_at else next(names) for n in range(self.predicate.arity)]
        return f"{write(self.predicate.name)}({','.join(args)})"


class Schema(NamedTuple):
    """Where a model's columns come from: the first from a table, and the rest from `features`."""

    columns: tuple[Column, ...]
    inputs: tuple[str, ...] = ()  # the table's columns but the target, used or not, in their order
    named: bool = False
    identifier: str | None = None  # the column that predictions are listed by
    features: tuple[Feature | Aggregate | Formula | Word, ...] = ()
    keys: tuple[str, ...] = ()  # the columns whose values queries are asked about
    subject: Subject | None = None  # or, with no table, the atoms that they are asked about
    max_steps: int = 0
    table: str | None = None  # of a database, that the examples were rows of
    dialect: str | None = None  # of that database

    @property
    def own(self) -> int:
        """How many columns come from the table."""
        return len(self.columns) - len(self.features)

    @property
    def of_truth(self) -> bool:
        """Whether the classes are those of an atom's being false and true."""
        return self.subject is not None and self.subject.label_at is None

    def legend(self) -> str | None:
        if self.subject:
            return f"For {self.subject}:"
        named = (
            f"{letter} is {printable(key)}"
            for key, letter in zip(self.keys, letters(), strict=False)
        )
        return f"Where {' and '.join(named)}:" if self.keys else None


class Sources(NamedTuple):
    """The table's own columns are followed by these, which `places` then put in order."""

    others: list[int]  # formulas, aggregates and queries
    wording: Wording
    idle: int  # words of texts that the model does not use, and so need not be there
    places: np.ndarray | None


@dataclass(frozen=True)
class TableModel:
    target: Target
    schema: Schema
    predictor: Predictor
    decision: Decision | None = None

    @cached_property
    def used(self) -> set[int]:
        return self.predictor.used

    @cached_property
    def own_used(self) -> set[int]:
        return self.used.intersection(range(self.schema.own))

    @cached_property
    def queries(self) -> dict[int, Feature]:
        """Those that are used, by column."""
        features = enumerate(self.schema.features, self.schema.own)
        return {n: each for n, each in features if n in self.used and isinstance(each, Feature)}

    @cached_property
    def sources(self) -> Sources:
        own, features = self.schema.own, self.schema.features
        words = {n: each for n, each in enumerate(features, own) if type(each) is Word}
        others = [n for n in range(own, own + len(features)) if n not in words]
        read = {words[n].reading for n in self.used if n in words}
        counted = [n for n, word in words.items() if word.reading in read]
        order = [*range(own), *others, *counted, *sorted(words.keys() - counted)]
        places = None if order == sorted(order) else np.argsort(order)
        return Sources(
            others, Wording([words[n] for n in counted]), len(words) - len(counted), places
        )

    @property
    def size(self) -> Size:
        return self.predictor.size

    def summary(self) -> str:
        return self.predictor.summary()

    def decision_text(self) -> str | None:
        is_apart = self.decision and not self.predictor.names_classes
        return self.decision.text(self.target.texts) if self.decision and is_apart else None

    def __str__(self) -> str:
        text, legend = self.predictor.text(self.schema.columns, self.target), self.schema.legend()
        return "\n".join(filter(None, [legend, text, self.decision_text()]))
