"""Stochastic regular grammars, by merging states."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.learners.acceptor import CUT_SHORT
from relearn.learners.run import Run
from relearn.learners.sequence_learner import SMOOTHING, SourceLearner
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.sequences import Alphabet, Sequences
    from relearn.engine.jit import Floats
    from relearn.models.chains import Chain


@dataclass(kw_only=True, eq=False, repr=False)
class Grammar(SourceLearner):
    """Finds a regular grammar with probabilities, from positive sequences alone."""

    name: ClassVar[str] = "grammar"

    doubt: float | None = setting(
        None, "The log Bayes factor past which two states stay apart. If none, it is chosen.", 0.1
    )
    max_states: int = setting(5000, "The search stops past so many.", 1)
    smoothing: float = setting(1.0, SMOOTHING)

    def learn_source(
        self, sequences: "Sequences", alphabet: "Alphabet", weights: "Floats", run: Run
    ) -> "Chain":
        from relearn.search.merging import grammar

        letters, smoothing = len(alphabet.symbols), float(self.smoothing)
        found, is_whole = grammar(
            sequences, letters, weights, self.doubt, smoothing, self.max_states, run.watch
        )
        if not is_whole and run.stop == "complete" and CUT_SHORT not in run.notes:
            run.notes.append(CUT_SHORT)
        return found
