"""Covering by beam search, which reaches long clauses, fine thresholds, and more than one call."""

from collections.abc import Callable
from contextlib import suppress

from relearn.control import Stopped
from relearn.logic.clauses import Clause
from relearn.search.closures import is_transitive, transitive_closures
from relearn.search.covering import Covering
from relearn.search.drafts import Draft
from relearn.search.presentation import in_reading_order
from relearn.search.probes import Query
from relearn.search.programs.bench import Bench
from relearn.search.theories import Judge

_GRACE_SECONDS = 0.3


class BeamPass:
    """Its theory goes to the bench, and all its clauses to `take`, even if the run is stopped."""

    def __init__(
        self,
        bench: Bench,
        judge: Judge[Query, Draft],
        width: int,
        take: Callable[[list[Clause]], None],
    ) -> None:
        self.bench, self.take, self.watch = bench, take, bench.space.database.watch
        self.covering = Covering(judge, width, bench.space.bias.limits.max_clauses, lambda _: None)

    def run(self, work: float, recursion_work: float) -> bool:
        """Returns whether covering ran out of work."""
        try:
            with self.watch.allowing(work) as allowance:
                self.covering.run(prune=True)
            if allowance.ran_out:
                self.covering.wind_up()
            if self._wants_recursion():
                with self.watch.allowing(recursion_work):
                    self.covering.try_recursion(transitive_closures(self.bench.space))
        except Stopped:
            self.watch.restart(_GRACE_SECONDS)
            with suppress(Stopped):
                self._hand_over()
            raise
        self._hand_over()
        return allowance.ran_out

    def _wants_recursion(self) -> bool:
        bench = self.bench
        has_it = bench.fits and any(map(bench.is_recursive, bench.best.clauses))
        return bench.space.recurses and (bench.criterion.open_world or not has_it)

    def _hand_over(self) -> None:
        bench, theory = self.bench, self.covering.theory
        clauses = [
            in_reading_order(rule.clause, rule.inputs, bench.space.layout.vocabulary)
            for rule in (*theory.rules, *self.covering.learned)
        ]
        chosen = clauses[: len(theory.rules)]
        # A transitive closure has a given form, and costs only the naming of its predicates.
        is_closure = bench.criterion.open_world and not bench.fixed and is_transitive(chosen)
        price = theory.fit.rule_bits / bench.literal_bits if is_closure else None
        bench.offer(bench.run(chosen, price))
        self.take(clauses)
