"""LINUS: background becomes attributes, and what is learned on them becomes Horn clauses again."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from relearn.errors import DataError, SettingError
from relearn.learners.base import Learner, Model
from relearn.learners.rules import Rules
from relearn.learners.run import Run
from relearn.learners.settings import setting
from relearn.learners.tree import Tree

if TYPE_CHECKING:
    from relearn.data.dataset import Dataset
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.models.predictor import Predictor

_HANDFUL = 20


@dataclass(kw_only=True, eq=False, repr=False)
class Linus(Learner):
    """Learns rules or a tree on features of the background, and writes them as Horn clauses."""

    name: ClassVar[str] = "linus"
    works_in_python: ClassVar[bool] = True

    base: str = setting("rules", "The attribute learner.", choices=("rules", "tree"))
    prune: bool = setting(
        True, "Drop rules, conditions and branches that cost more than they explain."
    )
    max_body: int | None = setting(None, "Most literals in a body. If none, as the bias says.")
    max_clauses: int | None = setting(None, "Most clauses. If none, as the bias says.", 1)
    aggregates: bool = setting(False, "Let features count solutions, and take their mean and sum.")

    def _attribute_learner(self) -> Rules | Tree:
        if self.base == "tree":
            return Tree(
                prune=self.prune,
                criterion="gain_ratio" if self.prune else "gain",
                max_depth=self.max_body,
            )
        return Rules(prune=self.prune, max_body=self.max_body, max_clauses=self.max_clauses)

    def learn_columns(self, data: "Dataset", run: Run) -> "Predictor":
        if self.base == "tree" and self.max_clauses:
            raise SettingError("max_clauses cannot limit a tree on a table", hint="Use base=rules.")
        return self._attribute_learner().learn_columns(data, run)

    def learn_task(self, task: "Task | TableTask", run: Run) -> Model:
        from relearn.data.bins import nothing
        from relearn.data.task import Task
        from relearn.learners.horn import Horn
        from relearn.learners.preparation import prepare

        if not isinstance(task, Task):
            return super().learn_task(task, run)
        prepared = prepare(self, task, run)
        data, relations, inner = prepared.data, prepared.relations, self._attribute_learner()
        if relations is None or data.target.classes is None:
            raise DataError("linus predicts only classes")
        horn = Horn(relations)
        data = replace(data, check=nothing)
        if isinstance(inner, Tree):
            rules = (
                inner.recipe().learn(data, run.watch, run.seed, relations.tree_space(data)).rules()
            )
            return horn.model([(rule.conditions, int(rule.outcome)) for rule in rules])
        # As in the original, first try the literals that add no variable. They may be enough.
        for is_classic in (True, False):
            learning = inner.learning(data, run, horn.limits(is_classic))
            found = [learning.for_one_of([n], learning.space.everyone) for n in horn.labels]
            if not any(each.errors(each.theory.fit) > 1e-9 for each in found):
                break
        for each in found:  # among a handful of examples, weak rules tell the user more than none
            if not each.theory.rules and len(data) <= _HANDFUL:
                with run.watch.stoppable():
                    learning.space.aim(each.label)
                    each.cover_exactly(learning.most)
        return horn.model(
            [(rule.conditions, each.label) for each in found for rule in each.in_order()]
        )
