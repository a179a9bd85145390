"""How near the top the true answers to questions come."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from relearn.metrics.scores import Intervals, figure_lines

_TOPS = 1, 3, 10


def mean_ranks(own: np.ndarray, rivals: np.ndarray) -> NDArray[np.float64]:
    """Of each score in `own` by itself among the rivals. Those that tie share their places."""
    rivals = np.sort(rivals)
    below, up_to = (np.searchsorted(rivals, own, side) for side in ("left", "right"))
    return 1 + len(rivals) - (below + up_to) / 2


@dataclass(frozen=True)
class RankScores:
    ranks: NDArray[np.float64]  # (2, triples): of the tail, and of the head

    @property
    def examples(self) -> int:
        return int(self.ranks.shape[1])

    @property
    def mrr(self) -> float:
        return float((1 / self.ranks).mean())

    @property
    def hits(self) -> dict[str, float]:
        return {str(top): float((self.ranks <= top).mean()) for top in _TOPS}

    def as_dict(self) -> dict[str, Any]:
        undefined = dict.fromkeys(["accuracy", "balanced_accuracy", "auc", "confusion"])
        own = {"mrr": self.mrr, "hits": self.hits, "mean_rank": float(self.ranks.mean())}
        return {"examples": self.examples, **undefined, **own}

    def __str__(self) -> str:
        return self.text()

    def text(self, intervals: Intervals | None = None) -> str:
        figures = {"filtered MRR": self.mrr, **{f"hits@{k}": x for k, x in self.hits.items()}}
        return "\n".join(figure_lines(self.examples, figures, ".4f", intervals))
