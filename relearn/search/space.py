"""What a search needs from the space that it searches, whatever the data looks like."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from relearn.engine.jit import Floats, Ids, Longs, Mask


class Node(Protocol):
    """A conjunction of conditions that is still being built."""

    @property
    def examples(self) -> Ids:
        """Those that satisfy it."""

    @property
    def bits(self) -> float:
        """The cost of stating it."""

    @property
    def debts(self) -> int:
        """How many things it still has to mention before it may be a rule."""


class Rule(Protocol):
    @property
    def bits(self) -> float: ...

    @property
    def loose_ends(self) -> int:
        """How many of its conditions only ask whether something exists."""

    @property
    def is_tight(self) -> bool:
        """Whether it has no loose end, and ignores no part of an example."""

    @property
    def tentative(self) -> bool:
        """Whether what it covers depends on the other rules."""


class Candidates(NamedTuple):
    """Refinements of a batch of nodes. `sums` may be estimated from a sample of the examples."""

    parents: Longs
    sums: Floats  # (statistics, candidates), over the examples that satisfy the refined node
    bits: Floats  # of the refined node
    debts: Floats
    tentative: Mask  # whether the sums rest on an assumption that only running the rules can check
    estimated: Mask
    opens: Mask  # whether it makes further conditions possible, as a new variable does
    handles: Any  # the space's own means of making each


NodeType = TypeVar("NodeType", bound=Node)
RuleType = TypeVar("RuleType", bound=Rule)

# The numbers of the candidates that are worth looking past, the best first.
Promise = Callable[[Candidates], Longs]


class Space(Protocol[NodeType, RuleType]):
    """Calls are per batch, never per candidate or per row."""

    @property
    def work(self) -> int:
        """Done so far, in tests of one row."""

    def root(self, examples: Ids, theory: Sequence[RuleType], thorough: bool) -> NodeType:
        """The node with no conditions, for the rule that will follow those in `theory`.

        A `thorough` search may take several times the usual work.
        """

    def score(self, nodes: Sequence[NodeType], statistics: Floats, promise: Promise) -> Candidates:
        """Sum additive statistics, (kinds, examples), for every refinement of these nodes."""

    def refine(self, candidates: Candidates, number: int) -> NodeType | None:
        """None if the refinement turns out not to be allowed."""

    def rule(self, candidates: Candidates, number: int) -> RuleType | None:
        """A refinement without debts as a finished rule, if it is allowed as one."""

    def bare_rule(self) -> RuleType | None:
        """The rule with no conditions, if that is allowed."""

    def generalisations(self, rule: RuleType) -> Iterator[RuleType]:
        """The rule less one condition, in each way that is well formed."""

    def covers(self, theory: Sequence[RuleType]) -> Mask | None:
        """Exactly what each rule covers, (rules, examples). None if the theory is not allowed."""
