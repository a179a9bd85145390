"""What the learners of sequences share."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from relearn.errors import DataError, some_of
from relearn.learners.base import Model
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.text_learner import TextLearner, Texts

if TYPE_CHECKING:
    from relearn.data.labels import Aim
    from relearn.data.sequences import Alphabet, Sequences
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.engine.jit import Floats
    from relearn.models.predictor import OfTexts
    from relearn.models.sequences import SequenceModel, Source

SMOOTHING = "How much probability is kept for what training did not show. With 0, none."


@dataclass(kw_only=True, eq=False, repr=False)
class SequenceLearner(TextLearner):
    """X may also be a list, of strings or of lists of symbols."""

    symbols: str = setting(
        "auto",
        "If auto, words where there are spaces or commas.",
        choices=("auto", "characters", "words"),
    )

    def as_task(
        self, X: Any, y: Any = None, weights: Any = None, aim: "Aim | None" = None
    ) -> "Task | TableTask":
        from relearn.data.frames import is_frame
        from relearn.data.sequence_tables import framed, listed, with_states
        from relearn.data.table_task import TableTask
        from relearn.data.task import Task

        if is_frame(X):
            X = TableTask(framed(X))
        elif not isinstance(X, Task | TableTask):
            X = TableTask(listed(X))
        if isinstance(X, TableTask) and (tagged := with_states(X, y)):
            X, y = tagged, None
        return super().as_task(X, y, weights, aim and "classify")

    def alphabet_of(self, texts: list[str], run: Run) -> "Alphabet":
        from relearn.data.sequences import Alphabet

        if not (alphabet := Alphabet.of(texts, self.symbols)).symbols:
            raise DataError("the sequences have no symbols")
        run.notes += {alphabet.described()} - {*run.notes}
        return alphabet

    def text_columns(self, task: "TableTask") -> list[str]:
        if len(names := super().text_columns(task)) > 1:
            raise DataError(f"the sequences could be any of {some_of(names)}", hint="Use --text.")
        return names


@dataclass(kw_only=True, eq=False, repr=False)
class SourceLearner(SequenceLearner):
    """Learns how likely each sequence is. Given classes, it does that for each."""

    def learn_source(
        self, sequences: "Sequences", alphabet: "Alphabet", weights: "Floats", run: Run
    ) -> "Source":
        raise NotImplementedError

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.sequence_tables import STATES

        task = self.rows_of(task)
        if task.labels or task.target not in (None, STATES):
            classes = task.labelled("classify").labels
            if classes and classes.present().target.outputs > 1:
                return super().learn_task(task, run)
        model = self.learn_unlabelled(task, run)
        self.evaluate_later(model, task, run)
        return model

    def learn_unlabelled(self, task: "TableTask", run: Run) -> "SequenceModel":
        from relearn.data.labels import Target
        from relearn.models.sequences import SequenceModel

        alphabet, sequences, weights = self.encoded(task, run)
        source = self.learn_source(sequences, alphabet, weights, run)
        return SequenceModel(Target("", None), self.schema_for(task), alphabet, source)

    def evaluate_later(self, model: "SequenceModel", task: "TableTask", run: Run) -> None:
        from relearn.learners.sequence_results import Reader

        run.evaluate = Reader(model, task).evaluation

    def encoded(self, task: "TableTask", run: Run) -> "tuple[Alphabet, Sequences, Floats]":
        from relearn.data.texts import whole
        from relearn.learners.rows import weights_of

        texts = whole(task.table, self.text_columns(task)).tolist()
        alphabet = self.alphabet_of(texts, run)
        return alphabet, alphabet.encode(texts), weights_of(task)

    def learn_texts(self, data: Texts, run: Run) -> "OfTexts":
        import numpy as np

        from relearn.models.sequences import ByClass

        alphabet = self.alphabet_of(texts := data.values.tolist(), run)
        target, labels = data.labels
        if len(labels) > 10 and 2 * target.outputs > len(labels):
            hint = "For a state beside each symbol, use hmm."
            raise DataError(f"nearly every sequence has its own {target.name}", hint=hint)
        sequences, sources = alphabet.encode(texts), []
        for label, seed in enumerate(run.new_seeds(target.outputs)):
            rows, own = np.flatnonzero(labels == label), replace(run, seed=seed)
            with run.watch.leaving(1 - 1 / (target.outputs - label)):
                sources.append(
                    self.learn_source(sequences.take(rows), alphabet, data.weights[rows], own)
                )
        return ByClass(alphabet, np.bincount(labels, data.weights).astype(float), tuple(sources))
