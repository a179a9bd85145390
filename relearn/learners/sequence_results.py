"""Runs a model of sequences with no classes: their probabilities, next symbols and paths."""

from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log
from typing import Any, NamedTuple

import numpy as np

from relearn.data.labels import Target
from relearn.data.sequence_tables import label_texts, refuse_unequal
from relearn.data.sequences import Alphabet, Sequences
from relearn.data.table import Table
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.data.texts import whole
from relearn.engine.jit import Floats
from relearn.errors import DataError, printable
from relearn.learners.row_explanations import row_called
from relearn.learners.table_values import listing_of, with_names
from relearn.metrics.outcomes import Outcomes
from relearn.metrics.scores import Intervals, NumberScores, Scores, figure_lines
from relearn.models.explanations import Explanation, Reason
from relearn.models.hidden import Hidden
from relearn.models.sequences import STEPS_SHOWN, SequenceModel, first_steps


class Likelihood(NamedTuple):
    """For a grammar the end of each sequence is one of the `symbols`."""

    examples: int
    symbols: int
    log_likelihood: float

    @property
    def mean(self) -> float:
        return self.log_likelihood / max(1, self.symbols)

    def figures(self) -> dict[str, float | None]:
        return {
            "log_likelihood": self.log_likelihood,
            "bits_per_symbol": abs(self.mean) / log(2),
            "perplexity": exp(-self.mean),
        }

    def as_dict(self) -> dict[str, Any]:
        return self._asdict() | self.figures()

    def text(self, intervals: Intervals | None = None) -> str:
        figures = {name.replace("_", " "): x for name, x in self.figures().items()}
        return "\n".join(figure_lines(self.examples, figures, ".4f", None))


@dataclass
class SequenceEvaluation:
    """Where states are known, each symbol is an example of its state."""

    likelihood: Likelihood
    of_states: Outcomes | None
    warnings: list[str] = field(default_factory=list)

    @property
    def outcomes(self) -> Outcomes:
        if self.of_states is None:
            raise DataError("that is for a model of classes, and this one gives only probabilities")
        return self.of_states

    @cached_property
    def scores(self) -> Likelihood | Scores | NumberScores:
        return self.of_states.scores() if self.of_states else self.likelihood

    def mistakes(self) -> list[str]:
        return []

    def as_dict(self) -> dict[str, Any]:
        return self.likelihood.as_dict() | self.scores.as_dict()

    def __str__(self) -> str:
        return self.scores.text(None)


class Reader:
    """Its own `answers`: each sequence's likeliest next symbol, or its likeliest path of states."""

    def __init__(self, model: SequenceModel, task: Task | TableTask) -> None:
        if not isinstance(task, TableTask):
            raise DataError("the model is about sequences, and there are none among the sources")
        self.model, self.task = model, task

    @cached_property
    def _table(self) -> Table:
        return with_names(self.task.table, self.model, "the model")

    @cached_property
    def sequences(self) -> Sequences:
        return self.model.alphabet.encode(
            whole(self._table, [self.model.schema.columns[0].name]).tolist()
        )

    @property
    def warnings(self) -> list[str]:
        return self.model.alphabet.warnings(self.sequences)

    def answers(self) -> "Reader":
        return self

    @cached_property
    def predicted(self) -> np.ndarray:
        found = self.model.source.predictions(self.sequences, self.model.alphabet)
        return np.fromiter(found, object, len(found))

    @cached_property
    def log_probabilities(self) -> Floats:
        return self.model.source.log_chances(self.sequences)

    @property
    def probabilities(self) -> Floats:
        return np.exp(self.log_probabilities)

    def table(self) -> list[list[Any]]:
        title, names = listing_of(self._table, self.model.schema)
        shown = (each if isinstance(each, str) else " ".join(each) for each in self.predicted)
        rows = zip(names, shown, self.log_probabilities.round(6).tolist(), strict=True)
        return [[title, "prediction", "log_probability"], *map(list, rows)]

    def evaluation(self) -> SequenceEvaluation:
        sequences, source = self.sequences, self.model.source
        symbols = len(sequences.symbols) + source.ends * sequences.size
        likelihood = Likelihood(sequences.size, symbols, float(self.log_probabilities.sum()))
        return SequenceEvaluation(likelihood, self._of_states(), self.warnings)

    def _of_states(self) -> Outcomes | None:
        source, task, name = self.model.source, self.task, self.model.target.name
        if not (name and isinstance(source, Hidden)):
            return None
        texts = label_texts(task.aimed_at(name) if task.table.find(name) is not None else task)
        if texts is None:
            return None
        own = Alphabet.of(texts, "words" if max(map(len, source.names)) > 1 else "auto")
        names = tuple(dict.fromkeys([*source.names, *own.symbols]))
        refuse_unequal(task.table, self.sequences, states := own.encode(texts))
        actual = np.array([*map(names.index, own.symbols)], np.int32)[states.symbols]
        beliefs = source.expectations(self.sequences, np.ones(states.size))[1]
        return Outcomes(Target(name, names), actual, source.viterbi(self.sequences)[0], beliefs)

    def explanation(self, example: object) -> Explanation:
        title, at = row_called(*listing_of(self._table, self.model.schema), example)
        source = self.model.source
        alphabet = self.model.alphabet
        one = self.sequences.take(np.array([at]))
        [said] = source.predictions(one, alphabet)
        reasons = [Reason(a, amount=x) for a, x in source.steps(one, alphabet)]
        if not isinstance(said, str):
            said = " ".join(said[:STEPS_SHOWN] + ["..."] * (len(said) > STEPS_SHOWN))
        heading = f"Its log-probability is {source.log_chances(one)[0]:.4g}. Each symbol adds:"
        name = printable(f"{title} {example}")
        return Explanation(
            name, printable(said), None, heading, first_steps(reasons), self.warnings
        )
