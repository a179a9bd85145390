"""Markov chains."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.run import Run
from relearn.learners.sequence_learner import SMOOTHING, SourceLearner
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.sequences import Alphabet, Sequences
    from relearn.engine.jit import Floats
    from relearn.models.chains import Chain


@dataclass(kw_only=True, eq=False, repr=False)
class Markov(SourceLearner):
    """Gives each symbol a probability from the few that come before it."""

    name: ClassVar[str] = "markov"

    order: int | None = setting(None, "Symbols of context. If none, it is chosen, up to 8.", 0, 32)
    smoothing: float = setting(1.0, SMOOTHING)

    def learn_source(
        self, sequences: "Sequences", alphabet: "Alphabet", weights: "Floats", run: Run
    ) -> "Chain":
        from relearn.search.contexts import markov_chain

        letters = len(alphabet.symbols)
        return markov_chain(
            sequences, letters, weights, self.order, float(self.smoothing), run.watch
        )
