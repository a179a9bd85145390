"""The best literals to add to a clause that may have been written by hand."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from relearn.data.inference import Inference
from relearn.data.modes import variable_types
from relearn.data.problems import Problems
from relearn.data.task import Examples, Task
from relearn.editing.theory import MOST_REFINEMENTS, Refinement
from relearn.engine.coverage import cover, solutions, with_clauses
from relearn.engine.database import Database
from relearn.engine.jit import Ids, Mask
from relearn.errors import RelearnError
from relearn.learners.clause_run import Language
from relearn.logic.clauses import Clause
from relearn.logic.terms import arguments, compound, variables
from relearn.logic.writer import clause_names, write
from relearn.search.criteria import information_gain
from relearn.search.programs import kernels
from relearn.search.programs.answers import Answers
from relearn.search.programs.enumeration import Aim, Enumeration, Extent, unpacked
from relearn.search.programs.forms import Forms, Start, scheduled, spelled_out
from relearn.search.programs.hunt import sample_of
from relearn.search.programs.prices import Tariff
from relearn.search.vocabulary import Vocabulary

_SAMPLE, _MOST_ROWS = 400, 20_000  # examples of each class, and their bindings
_CONSTANTS, _CUTS = 48, 15
_LONGEST, _WORK = 3, 6_000_000


class Refiner:
    """Conditions of up to three literals are ranked on a sample, and the best run on all."""

    def __init__(
        self, task: Task, examples: Examples, database: Database, language: Language
    ) -> None:
        self.task, self.examples, self.database, self.language = task, examples, database, language

    @cached_property
    def answers(self) -> Answers:
        inference = Inference(self.task, self.examples, self.database)
        bias = self.language.bias(inference)
        problem = next(iter(Problems(inference, bias, False, np.random.default_rng(0))), None)
        if problem is None:
            raise RelearnError("no positive example fits the head of the bias")
        vocabulary, start = Vocabulary(self.database, bias, problem), Start.of(problem, bias)
        forms = Forms(vocabulary, bias, start, Tariff(problem.head, True))
        return Answers(forms.add_all(spelled_out(vocabulary, bias, start, _CONSTANTS, _CUTS)))

    def best(
        self,
        own: Sequence[Clause],
        invented: Sequence[Clause],
        number: int,
        counted: Mask,
        text: Callable[[Clause], str],
    ) -> list[Refinement]:
        """`counted` has the examples that the clause covers, and that matter."""
        clause, positive = own[number], self.examples.positive
        right, wrong = np.flatnonzero(counted & positive), np.flatnonzero(counted & ~positive)
        if not (len(right) and len(wrong)):
            return []
        database = with_clauses(self.database, own, invented, None)
        prior = len(right) / counted.sum()
        columns, found = self.examples.columns[:, np.append(right, wrong)], []
        for longer in self._hopeful(database, clause, right, wrong):
            covered, errors = cover(database, longer, np.ascontiguousarray(columns), gives_up=True)
            kept = np.array([part.sum() for part in np.split(covered, [len(right)])], float)
            if (
                not errors
                and (gain := float(information_gain(kept[:1], kept[1:], prior)[0])) > 1e-9
            ):
                names = clause_names(longer.head, longer.body)
                added = ", ".join(write(g, names, 999) for g in longer.body[len(clause.body) :])
                found.append(Refinement(text(longer), added, int(kept[0]), int(kept[1]), gain))
        return sorted(found, key=lambda each: -each.gain)

    def _hopeful(
        self, database: Database, clause: Clause, right: np.ndarray, wrong: np.ndarray
    ) -> list[Clause]:
        random, forms = np.random.default_rng(0), self.answers.forms
        samples = [sample_of(part, _SAMPLE, random) for part in (right, wrong)]
        order = random.permutation(sum(map(len, samples)))
        start, owners, table = self._bindings(database, clause, np.concatenate(samples)[order])
        if not len(owners):
            return []
        enumeration = Enumeration(self.answers, Extent(_LONGEST, len(start.variables) + 4, rows=32))
        enumeration.begin(forms.language(), start, Aim(kernels.DISTINCT), table, table[:, :0])
        enumeration.advance()
        found = enumeration.run(self.database.watch.work + _WORK)
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        is_right = order[owners[firsts]] < len(samples[0])
        covers = np.logical_or.reduceat(unpacked(found.covers, len(owners)), firsts, axis=1)
        kept = [
            covers[:, side].sum(axis=1) * len(whole) / max(1, side.sum())
            for side, whole in ((is_right, right), (~is_right, wrong))
        ]
        gains = information_gain(kept[0], kept[1], len(right) / (len(right) + len(wrong)))
        best: dict[bytes, Clause] = {}
        for n in np.lexsort((found.prices, -gains.round(6))).tolist():
            if len(best) == MOST_REFINEMENTS or gains[n] <= 0:
                break
            goals = scheduled(forms.goals(found.literals[n], start.variables), start) or []
            best.setdefault(covers[n].tobytes(), Clause(clause.head, (*clause.body, *goals)))
        return list(best.values())

    def _bindings(
        self, database: Database, clause: Clause, examples: np.ndarray
    ) -> tuple[Start, Ids, Ids]:
        """The variables that have a type; and for each solution, its example and values."""
        bias = self.answers.forms.bias
        modes = [m for m in (*bias.heads, *bias.body) if m.is_flat and not m.negated]
        types = variable_types(
            (clause.head, *clause.body), {m.predicate: m.types for m in modes[::-1]}
        )
        known = [v for v in variables(clause.head, *clause.body) if v in types][
            : kernels.MAX_VARS - 4
        ]
        wider = Clause(compound("", *arguments(clause.head), *known), clause.body)
        rows, _ = solutions(
            database, wider, np.ascontiguousarray(self.examples.columns[:, examples]), gives_up=True
        )
        rows = rows[:, np.argsort(rows[0], kind="stable")[:_MOST_ROWS]]
        start = Start(
            clause.head,
            tuple(known),
            tuple(map(types.__getitem__, known)),
            (1 << len(known)) - 1,
            0,
        )
        return start, rows[0], rows[1:]
