"""Finite acceptors, by merging states."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import DataError
from relearn.learners.base import Model
from relearn.learners.run import Run
from relearn.learners.sequence_learner import SequenceLearner
from relearn.learners.settings import setting
from relearn.learners.text_learner import Texts

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.acceptor import Automaton

CUT_SHORT = "The search reached its limit of states or of work. See max_states."
_ACCEPTED = re.compile(r"(?i)\+|accept\w*|pos(itive)?|in|member|valid|good|ok|grammatical")
_NEEDS_BOTH = "an acceptor is learned from sequences of two or more classes"
_POSITIVES = "From positives alone, use grammar or markov. Name a table's labels with -t."


@dataclass(kw_only=True, eq=False, repr=False)
class Acceptor(SequenceLearner):
    """Finds a small finite automaton that gives each sequence its class."""

    name: ClassVar[str] = "acceptor"

    search: str = setting(
        "auto",
        "Which state to merge next: the one that most sequences reach, the first, or the one with "
        "most evidence. If auto, they are tried in turn.",
        choices=("auto", "heaviest", "rpni", "edsm"),
    )
    noise_share: float | None = setting(
        None, "The share of labels that may be wrong. If none, it is found.", 0, 0.45
    )
    max_states: int = setting(5000, "The search stops past so many.", 1)
    predicate: str = setting("accepts", "Its name as Prolog.")

    def positive_among(self, classes: list[str]) -> str | None:
        return next(filter(_ACCEPTED.fullmatch, classes), None)

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        if not ((task := self.rows_of(task)).labels or task.target):
            raise DataError(_NEEDS_BOTH, hint=_POSITIVES)
        return super().learn_task(task, run)

    def learn_texts(self, data: Texts, run: Run) -> "Automaton":
        import numpy as np

        from relearn.models.acceptor import Automaton
        from relearn.search.merging import AcceptorSearch

        (target, labels), texts = data.labels, data.values.tolist()
        if target.outputs < 2:
            raise DataError(_NEEDS_BOTH, hint=_POSITIVES)
        alphabet = self.alphabet_of(texts, run)
        commonest = np.bincount(labels, data.weights).argmax()
        default = 1 - target.positive_class if target.outputs == 2 else int(commonest)
        search = AcceptorSearch(
            alphabet.encode(texts), len(alphabet.symbols), labels, data.weights, default, run.watch
        )
        found = search.learn(self.search, self.noise_share, self.max_states)
        if not search.best.is_whole and run.stop == "complete":
            run.notes.append(CUT_SHORT)
        elif search.noise and self.noise_share is None:
            run.notes.append(
                "Some labels were taken to be wrong. To fit all, use -s noise_share=0."
            )
        elif search.is_rote:
            run.notes.append(
                "It is no shorter than a list of the labels, so it may not generalise."
            )
        return Automaton(alphabet, *found, self.predicate)
