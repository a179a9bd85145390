"""What the shell holds: a task, a model, the choices for the next fit, and the way back."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from relearn import api
from relearn.cli import options
from relearn.data.catalog import holders, table_called
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.editing.clause_theory import ClauseTheory
from relearn.editing.theory import Theory
from relearn.errors import RelearnError, did_you_mean
from relearn.learners import learner_class
from relearn.learners.base import Learner
from relearn.learners.run import Progress
from relearn.learners.settings import settings_of


@dataclass(frozen=True)
class State:
    """`kept` has the text of each rule that learning has to keep."""

    task: Task | TableTask | None = None
    learner: Learner | None = None
    kept: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()
    is_edited: bool = False

    @property
    def data(self) -> Task | TableTask:
        if self.task is None:
            raise RelearnError("there is no task yet", hint="Try: load kb/trains.pl")
        return self.task

    @property
    def fitted(self) -> Learner:
        if self.learner is None:
            raise RelearnError(
                "there is no model yet", hint="Make one with learn, or open one with model."
            )
        return self.learner

    @cached_property
    def theory(self) -> Theory:
        return api.theory(self.fitted, self.data)

    def with_theory(self, theory: Theory, **changes: Any) -> "State":
        learner, texts = copy.copy(self.fitted), {*map(theory.text, theory.rules)}
        vars(learner).pop("run_", None)
        learner.model_ = theory.model
        state = replace(
            self, learner=learner, kept=tuple(t for t in self.kept if t in texts), **changes
        )
        vars(state)["theory"] = theory
        return state

    def but(self, **changes: Any) -> "State":
        """With the same task and model."""
        state = replace(self, **changes)
        vars(state).update({k: v for k, v in vars(self).items() if k == "theory"})
        return state


@dataclass
class Session:
    """A command works out its whole result before `go` takes it, so a failure changes nothing."""

    state: State = field(default_factory=State)
    past: list[State] = field(default_factory=list)
    assignments: dict[str, str] = field(default_factory=dict)
    name: str | None = None  # of the learner that was last asked for
    saved: list[Learner] = field(default_factory=list)

    @property
    def has_unsaved_edits(self) -> bool:
        return self.state.is_edited and not any(self.state.learner is x for x in self.saved)

    def go(self, state: State) -> None:
        self.past.append(self.state)
        self.state = state

    def undo(self) -> None:
        if not self.past:
            raise RelearnError("there is nothing to undo")
        self.state = self.past.pop()

    def forget_tables(self) -> None:
        """After Ctrl-C, which may have caught an index half built."""
        self.state, self.past = replace(self.state), [*map(replace, self.past)]

    def edited(self, change: Callable[[list[Any]], object]) -> State:
        rules = list(self.state.theory.rules)
        change(rules)
        return self.state.with_theory(self.state.theory.with_rules(rules), is_edited=True)

    def new_learners(self, names: Sequence[str]) -> list[Learner]:
        """Each takes those of the settings that it has."""
        aim = self.assignments.get("task", "auto")
        made = []
        for name in names or [self.name or api.default_learner(self.state.data, aim)]:
            known = settings_of(learner_class(name))
            own = [
                f"{k}={v}"
                for k, v in self.assignments.items()
                if k.removeprefix(f"{name}.") in known
            ]
            made += options.learners_with([name], own, {})
        return made

    def allowed(self) -> Task | TableTask:
        """The task without what is banned."""
        task = self.state.data
        for name in self.state.banned:
            task = without(task, name)
        return task

    def learned(self, name: str | None, progress: Progress) -> tuple[State, Learner]:
        """Kept rules come first, and the rest is learned from what they leave."""
        state, task = self.state, self.allowed()
        (learner,) = self.new_learners([name] if name else [])
        if not state.kept:
            learner.fit(task, progress=progress)
            return replace(state, learner=learner, is_edited=False), learner
        old = state.theory
        kept = old.with_rules([*map(old.parse, state.kept), *_helpers(old)])
        learner.fit(kept.rest_of(task), progress=progress)
        new = replace(state, learner=learner)
        if type(new.theory) is not type(old):
            raise RelearnError(
                f"{learner.name} learns another kind of rule than those that are kept"
            )
        return new.with_theory(new.theory.after(kept), is_edited=True), learner


def _helpers(theory: Theory) -> Sequence[Any]:
    return theory.model.invented if isinstance(theory, ClauseTheory) else ()


def without(task: Task | TableTask, name: str) -> Task | TableTask:
    """A column, or a predicate as `name` or `name/arity`."""
    knowledge = task if isinstance(task, Task) else task.background and task.background.knowledge
    defined = list(knowledge.program.definitions) if knowledge else []
    if isinstance(task, TableTask) and (position := task.table.find(name)) is not None:
        return replace(task, ignored=task.ignored | {task.table.names[position]})
    tables = task.catalog.tables if isinstance(task, TableTask) and task.catalog else {}
    if isinstance(task, TableTask) and (holders(tables, name) or table_called(tables, name)):
        return replace(task, ignored=task.ignored | {name})
    if knowledge and (named := {p for p in defined if name in (p.name, str(p))}):
        knowledge = replace(knowledge, ignored=knowledge.ignored | named)
        if isinstance(task, Task) or not task.background:
            return knowledge
        return replace(task, background=task.background._replace(knowledge=knowledge))
    known = [*(p.name for p in defined), *(task.table.names if isinstance(task, TableTask) else ())]
    raise RelearnError(f"there is no predicate or column {name}", hint=did_you_mean(name, known))
