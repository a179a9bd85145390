"""The distinct answers to a goal."""

from collections.abc import Iterator
from contextlib import closing

from relearn.engine.database import Database
from relearn.engine.datalog import NotDecided, derive
from relearn.engine.dependencies import alternatives
from relearn.engine.faults import too_large
from relearn.engine.jit import Ids
from relearn.engine.rowset import RowSet
from relearn.engine.views import select
from relearn.logic.clauses import Clause, check_nesting
from relearn.logic.terms import (
    Struct,
    Term,
    TermTooLarge,
    arguments,
    compound,
    operands,
    predicate_of,
    rename,
    variables,
    variant_key,
)
from relearn.logic.writer import write


class Query:
    """Answers give values to the goal's variables, except those whose names start with `_`."""

    def __init__(self, database: Database, goal: Term) -> None:
        check_nesting(goal, None)
        self.database = database
        self.goal = goal
        negated = [part for part in operands(goal) if database.is_negation(part)]
        others = variables(*(part for part in operands(goal) if part not in negated))
        self.shown = [v for v in variables(goal) if v in others and not v.name.startswith("_")]

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.shown]

    def count(self) -> int:
        rows = self._by_joins()
        return sum(1 for _ in self._by_solver()) if rows is None else int(rows.shape[1])

    def __iter__(self) -> Iterator[tuple[Term, ...]]:
        rows = self._by_joins()
        return self._by_solver() if rows is None else self.database.symbols.stream(rows)

    def texts(self) -> Iterator[dict[str, str]]:
        """Each answer with its values written as Prolog, by the variables' names."""
        names = self.names
        for answer in self:
            unbound = {variable: f"_G{n}" for n, variable in enumerate(variables(*answer), 1)}
            try:
                written = [write(value, unbound, 699) for value in answer]
            except TermTooLarge:
                raise too_large() from None
            yield dict(zip(names, written, strict=True))

    def _by_joins(self) -> Ids | None:
        database = self.database
        rule = Clause(compound("answer", *self.shown), tuple(operands(self.goal)))
        if not database.dependencies.is_safe(rule):
            return None
        relation = database.relation(predicate_of(self.goal))
        if relation is not None and self.shown == variables(self.goal):
            return select(relation.since(), self.goal, self.shown, database.symbols)
        answers = RowSet(len(self.shown))
        try:
            for option in alternatives(rule) or ():
                derive(database, option, answers)
        except NotDecided:
            return None
        return answers.since()

    def _by_solver(self) -> Iterator[tuple[Term, ...]]:
        seen: set[Term] = set()
        with closing(self.database.solver_for(self.goal).solve(self.goal)) as proofs:
            for _ in proofs:
                try:
                    answer = rename(Struct("", tuple(self.shown)))
                    is_new = (key := variant_key(answer)) not in seen
                except TermTooLarge:
                    raise too_large() from None
                if is_new:
                    seen.add(key)
                    yield arguments(answer)
                if not self.shown:
                    return
