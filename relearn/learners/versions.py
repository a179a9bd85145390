"""Candidate elimination."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import count
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import setting

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.models.predictor import Predictor


@dataclass(kw_only=True, eq=False, repr=False)
class Versions(Learner):
    """Keeps every conjunction that fits the examples so far, taking one example at a time."""

    name: ClassVar[str] = "versions"
    works_in_python: ClassVar[bool] = True

    max_clauses: int = setting(200, "Most conjunctions in the general boundary.", 1)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        import numpy as np

        from relearn.models.versions import VersionSpace
        from relearn.search.conjunctions import CandidateElimination, Propositions, bits
        from relearn.search.trees import lone_leaf

        propositions = Propositions.of(data, positive := data.positive_of_two(self.name))
        space, refused = CandidateElimination(propositions, self.max_clauses), []
        packed = np.packbits(propositions.holds.T, axis=1, bitorder="little")
        with run.watch.stoppable():
            for row, own in zip(propositions.rows.tolist(), packed, strict=True):
                run.watch.check()
                if not space.take(int.from_bytes(own, "little"), data.y[row] == positive):
                    refused.append(row + 1)
        if refused:
            run.warnings.append(
                f"The version space became empty at example {refused[0]}: the data is noisy, or no "
                f"conjunction describes it. {count(len(refused), 'example')} had to be passed over."
            )
        if space.was_cut:
            run.notes.append("The general boundary was cut short; raise it with -s max_clauses=N.")
        if space.specific is None or data.target.outputs < 2:
            return lone_leaf(data)
        specific, *general = (
            propositions.body(bits(each)) for each in (space.specific, *space.general)
        )
        return VersionSpace(specific, tuple(general), positive)
