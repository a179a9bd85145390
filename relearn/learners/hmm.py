"""Hidden Markov models."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

from relearn.errors import DataError
from relearn.learners.base import Model
from relearn.learners.run import Run
from relearn.learners.sequence_learner import SMOOTHING, SourceLearner
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.sequences import Alphabet, Sequences
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.engine.jit import Floats, Ids
    from relearn.models.hidden import Hidden


@dataclass(kw_only=True, eq=False, repr=False)
class Hmm(SourceLearner):
    """Explains symbols by states that are not seen, and finds the likeliest path through those."""

    name: ClassVar[str] = "hmm"

    states: int | None = setting(
        None, "If none, it is chosen, up to 12; or the labels say.", 1, 1000
    )
    epochs: int = setting(200, "Most steps of Baum and Welch.", 1)
    smoothing: float = setting(0.1, SMOOTHING)

    def learn_source(
        self, sequences: "Sequences", alphabet: "Alphabet", weights: "Floats", run: Run
    ) -> "Hidden":
        from relearn.search.hidden_states import BaumWelch

        search = BaumWelch(sequences, len(alphabet.symbols), weights, self.smoothing, run.watch)
        return search.learn(self.states, self.epochs, run.random)

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.labels import Target
        from relearn.data.sequence_tables import states_of
        from relearn.models.sequences import SequenceModel
        from relearn.search.hidden_states import counted

        alphabet, sequences, weights = self.encoded(task := self.rows_of(task), run)
        if self.task == "classify" or (found := states_of(task, sequences)) is None:
            return super().learn_task(task, run)
        names, states = found[0].symbols, found[1].symbols
        source = counted(sequences, len(alphabet.symbols), weights, states, names, self.smoothing)
        target = Target(task.labels.target.name if task.labels else str(task.target), None)
        model = SequenceModel(target, self.schema_for(task), alphabet, source)
        self.evaluate_later(model, task, run)
        return model

    @classmethod
    def given(
        cls,
        start: Any,
        transitions: Any,
        emissions: Any,
        symbols: Sequence[object] | None = None,
        states: Sequence[object] | None = None,
    ) -> Self:
        """A model with these probabilities, in a row for each state. Names default to numbers."""
        import numpy as np

        from relearn.data.labels import Target
        from relearn.data.sequence_tables import COLUMN
        from relearn.data.sequences import Alphabet
        from relearn.data.table import Column
        from relearn.models.hidden import Hidden
        from relearn.models.sequences import SequenceModel
        from relearn.models.table_model import Schema

        try:
            first, moves, emits = (
                np.array(x, float, order="C", ndmin=2) for x in (start, transitions, emissions)
            )
        except (ValueError, TypeError):
            raise DataError("expected rows of numbers, of equal length") from None
        names = tuple(map(str, range(first.size) if states is None else states))
        letters = tuple(map(str, range(emits.shape[1]) if symbols is None else symbols))
        shapes = (1, len({*names})), (len(names), len(names)), (len(names), len({*letters}))
        for rows, shape in zip((first, moves, emits), shapes, strict=True):
            if rows.shape != shape or (rows < 0).any() or not np.allclose(rows.sum(axis=1), 1):
                raise DataError(
                    f"expected {shape[0]} by {shape[1]} probabilities, in rows that add up to 1"
                )
        source = Hidden(
            names, first[0], moves, np.pad(emits.T, ((0, 1), (0, 0)), constant_values=1e-200).copy()
        )
        alphabet = Alphabet(letters, " " * (max(map(len, letters)) > 1))
        made = cls(states=len(names))
        schema = Schema((Column(COLUMN, "category"),), (COLUMN,))
        made.model_ = SequenceModel(Target("", None), schema, alphabet, source)
        return made

    def viterbi(self, sequence: Any) -> "tuple[Ids, float]":
        """The likeliest path, as positions among the states, and its log-probability."""
        from relearn.data.sequences import one_sequence
        from relearn.models.hidden import Hidden
        from relearn.models.sequences import SequenceModel

        if not (
            isinstance(model := self.model, SequenceModel) and isinstance(model.source, Hidden)
        ):
            raise DataError("it has a model for each class, and so no one path")
        path, logs = model.source.viterbi(one_sequence(sequence, model.alphabet))
        return path, float(logs[0])
