"""One fit: what it works with while it goes on, and what it has to report afterwards."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from relearn.control import Stop, Watch, Workers

if TYPE_CHECKING:
    import numpy as np

    from relearn.learners.base import Judged

Progress = Callable[[str], None]
_CELL_BYTES, _FEWER = 32, "Fewer features were kept, to stay within the memory limit."
STOPS = {
    "budget": "The search used its work budget; raise it with -s budget=N.",
    "time-limit": "The search reached its time limit; raise it with --time-limit.",
    "memory": "The search reached its memory limit; raise it with --memory-limit.",
    "interrupted": "The search was interrupted.",
}


def silence(_: str) -> None:
    pass


@dataclass
class AtHome:
    """News for the caller, which does not go with the work to another machine."""

    tell: Progress = silence

    def __call__(self, news: str) -> None:
        self.tell(news)

    def __reduce__(self) -> tuple[Any, ...]:
        return AtHome, ()


class Separation(NamedTuple):
    """What folds keep apart: the groups that a column or an argument makes, or periods of time."""

    group: str | None = None
    by_time: bool = False


@dataclass
class Run:
    """`notes` say what was assumed and what could be tried. `warnings` are about the input."""

    watch: Watch
    workers: Workers
    seed: int
    progress: Progress = silence
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0
    timing: str | None = None  # the note that says which rows an example sees
    separation: Separation = field(default_factory=Separation)  # for inner folds
    evaluate: "Callable[[], Judged | None] | None" = None

    @property
    def stop(self) -> Stop:
        """Memory counts as a budget."""
        return "budget" if self.watch.stop == "memory" else self.watch.stop

    @cached_property
    def random(self) -> "np.random.Generator":
        import numpy as np

        return np.random.default_rng(self.seed)

    @cached_property
    def train(self) -> "Judged | None":
        """How the model does on its own examples. None for arrays, which are not kept."""
        return self.evaluate() if self.evaluate else None

    def has_room_for(self, features: int, examples: int) -> bool:
        """For a table of them, and its bins. If not, that is noted."""
        fits = features < 2 or _CELL_BYTES * features * examples < self.watch.spare_bytes()
        self.notes += [_FEWER] * (not fits and _FEWER not in self.notes)
        return fits

    def new_seeds(self, count: int) -> list[int]:
        return self.random.integers(1 << 62, size=count).tolist()

    def for_member(self, seed: int) -> "Run":
        """For one member of an ensemble, on one thread."""
        return Run(self.watch, Workers(), seed)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds no training data."""
        return _finished, (self.stop, self.seed, self.notes, self.warnings, self.seconds)


def _finished(stop: Stop, seed: int, *report: Any) -> Run:
    run = Run(Watch(), Workers(), seed, silence, *report)
    run.watch.stop = stop
    return run
