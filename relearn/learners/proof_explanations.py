"""Explains a model of clauses: the proof of an example, or where each rule gives out."""

from collections.abc import Sequence

import numpy as np

from relearn.data.task import Task
from relearn.engine.coverage import with_clauses
from relearn.engine.derivations import Derivation, Deriver, Obstacle
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.errors import RelearnError
from relearn.learners.results import database_for
from relearn.logic.clauses import CAPITAL_HINT, Clause
from relearn.logic.reader import read_term
from relearn.logic.terms import (
    Predicate,
    Term,
    arguments,
    compound,
    is_callable,
    is_ground,
    predicate_of,
    variables,
)
from relearn.logic.writer import write
from relearn.models.clauses import ClauseModel
from relearn.models.explanations import Explanation, Reason

_LONGEST = 200  # characters of a goal


def atom_of(example: object, target: Predicate, task: Task) -> Term:
    """The only argument of the target may stand for the whole atom."""
    term = read_term(str(example), "example", task.reader)
    if is_callable(term) and predicate_of(term) == target:
        return term
    if target.arity == 1 and is_ground(term) and not arguments(term):
        return compound(target.name, term)
    shape = f"{write(target.name)}({','.join('.' * 3 for _ in range(target.arity))})"
    hint = CAPITAL_HINT if not is_callable(term) and variables(term) else f"Write it as {shape}."
    raise RelearnError(f"{example} is not an example of {target}", hint=hint)


def goal_text(goal: Term) -> str:
    text = write(goal, dict.fromkeys(variables(goal), "_"), 999)
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 3]}..."


class ProofExplainer:
    """Keeps its tables from one example to the next."""

    def __init__(self, model: ClauseModel, task: Task) -> None:
        clauses = [*model.clauses, *model.invented]
        self.background, self.warnings = database_for(clauses, task, model.target, model.max_steps)
        self.model, self.task = model, task
        self.deriver = Deriver(with_clauses(self.background, model.clauses, model.invented, None))

    def explain(self, example: object, every_rule: bool) -> Explanation:
        model, goal = self.model, atom_of(example, self.model.target, self.task)
        try:
            answer = self._first_by_rule(goal)
        except (ProofError, OutOfSteps):
            answer = None
        asked, probability = goal if answer is None else answer, None
        is_true, warnings = answer is not None, [*self.warnings, *self._strangers(goal)]
        if is_ground(asked):
            row = self.background.symbols.intern_all(arguments(asked))[:, None]
            proofs = model.prove(self.background, np.ascontiguousarray(row))
            chance = float(model.probabilities(proofs)[0])
            if proofs.covered[0] != is_true:
                warnings.append(f"{goal_text(asked)} depends on its own negation, or on an error.")
            is_true = bool(proofs.covered[0])
            answer, probability = answer if is_true else None, chance if is_true else 1 - chance
        if answer is None:
            heading = "No rule proves it:" if model.rules else "There are no rules."
            reasons = self._failures(model.clauses, goal, nested=True)
        else:
            heading, reasons = "", [self._reason(self.deriver.derivation(answer))]
            reasons += self._failures(model.clauses, goal, nested=True) if every_rule else []
        prediction = str(is_true).lower()
        return Explanation(goal_text(asked), prediction, probability, heading, reasons, warnings)

    def _first_by_rule(self, goal: Term) -> Term | None:
        """An open class is that of the first rule that applies, whatever order a table keeps."""
        for clause in [] if is_ground(goal) else self.model.clauses:
            if (answer := self.deriver.answer_by(clause, goal)) is not None:
                return answer
        return self.deriver.first_answer(goal)

    def _strangers(self, goal: Term) -> list[str]:
        names = [term for term in arguments(goal) if isinstance(term, str)]
        ids, known = self.background.symbols.intern_all(names), len(self.task.program.symbols)
        heads = {term for clause in self.model.clauses for term in arguments(clause.head)}
        new = (name for name, n in zip(names, ids.tolist(), strict=True) if n >= known)
        return [f"{write(name)} is nowhere in the sources." for name in new if name not in heads]

    def _reason(self, root: Derivation) -> Reason:
        numbers = {rule.clause.key: n for n, rule in enumerate(self.model.rules, 1)}
        made: dict[Derivation, Reason] = {root: Reason(goal_text(root.goal))}
        pending = [root]
        for step in pending:
            if step.clause and step.clause.key in numbers:
                made[step].note = f"rule {numbers[step.clause.key]}"
            for part in step.parts:
                if part not in made:
                    made[part] = Reason(goal_text(part.goal))
                    pending.append(part)
                made[step].parts.append(made[part])
        return made[root]

    def _failures(self, clauses: Sequence[Clause], goal: Term, nested: bool) -> list[Reason]:
        reasons = []
        for number, clause in enumerate(clauses, 1):
            if obstacle := self.deriver.obstacle(clause, goal):
                note = f"rule {number}" * (clause.predicate == self.model.target)
                parts = [
                    *(Reason(goal_text(g)) for g in obstacle.held),
                    self._failed(obstacle, nested),
                ]
                reasons.append(
                    Reason(" ".join(str(clause).split("\n    ")), False, note, parts=parts)
                )
        return reasons

    def _failed(self, obstacle: Obstacle, nested: bool) -> Reason:
        """Under a negation comes the proof that defeats it; under an invented goal, its clauses."""
        goal, deriver = obstacle.failed, self.deriver
        if goal is None:
            return Reason("the head does not match", False)
        reason = Reason(
            goal_text(goal), False, obstacle.error.message if obstacle.error else "fails"
        )
        if obstacle.error or not is_callable(goal):
            return reason
        if deriver.database.is_negation(goal):
            if (answer := deriver.first_answer(arguments(goal)[0])) is not None:
                reason.note = "fails, since"
                reason.parts = [self._reason(deriver.derivation(answer))]
        elif nested:
            own = [
                clause for clause in self.model.invented if clause.predicate == predicate_of(goal)
            ]
            reason.parts = self._failures(own, goal, nested=False)
        return reason
