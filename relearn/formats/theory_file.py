"""A model that was written by hand, as Prolog."""

from os import PathLike

from relearn.data.task import Task
from relearn.engine.dependencies import Dependencies
from relearn.engine.program import Program
from relearn.engine.solver import DEFAULT_STEPS
from relearn.errors import ReadError
from relearn.formats import sources
from relearn.logic.clauses import Clause
from relearn.logic.terms import Predicate
from relearn.models.clauses import ClauseModel, Counts, Rule


def load(path: str | PathLike[str]) -> ClauseModel:
    """The target is the first predicate that no other in the file calls, or else just the first."""
    task = sources.load([path], None, ())
    assert isinstance(task, Task)
    program, dependencies = task.program, Dependencies(task.program)
    parts = [part for own in program.definitions.values() for part in own.parts]
    only_facts = bool(parts) and not any(isinstance(part, Clause) for part in parts)
    if task.labelled or only_facts or not program.definitions:
        hint = "The model comes first, and the sources after it."
        raise ReadError(
            f"{path} is not a relearn model: a theory has rules, and no examples", hint=hint
        )
    called = {q for p in program.definitions for q in dependencies.reach(p) if q != p}
    target = next(
        (p for p in program.definitions if p not in called), next(iter(program.definitions))
    )
    clauses = [c for own in program.definitions.values() for c in own.clauses(program.symbols)]
    for clause in clauses:
        refuse_cut(clause, target)
    rules = tuple(Rule(clause, Counts(0, 0)) for clause in clauses if clause.predicate == target)
    invented = tuple(clause for clause in clauses if clause.predicate != target)
    declared = tuple(p for p, own in program.definitions.items() if not own.parts and p != target)
    return ClauseModel(target, rules, Counts(0, 0), DEFAULT_STEPS, invented, declared)


def refuse_cut(clause: Clause, target: Predicate) -> None:
    if clause.predicate == target and "!" in Dependencies(Program()).leaves(*clause.body):
        hint = "Each rule stands by itself. Use \\+, or put the cut in a predicate that it calls."
        raise ReadError(f"a rule for {target} cannot have a cut", clause.place, hint)
