"""Lets a clause learner be the base of an ensemble: each clause that it learns becomes a column."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from relearn.data.dataset import Dataset
from relearn.data.labels import Labels, Target
from relearn.data.table import Column, Field, Matrix, Table
from relearn.data.task import Task
from relearn.engine.database import Database
from relearn.features.queries import Feature, as_field
from relearn.features.solving import compute
from relearn.learners.base import Learner
from relearn.learners.run import Run
from relearn.learners.settings import settings_of
from relearn.logic.clauses import Clause
from relearn.logic.terms import arguments, compound
from relearn.models.clauses import ClauseModel
from relearn.models.conditions import Condition
from relearn.models.predictor import Predictor
from relearn.models.rule_list import RuleList
from relearn.models.table_model import Schema, Subject


@dataclass(frozen=True)
class _Growing(Dataset):
    fields: list[Field] = field(default_factory=list)

    def cells(self) -> Matrix:
        return Table.of(self.fields, len(self)).values


def inherit_queries(member: Learner, whole: Learner) -> None:
    """What the whole's queries may say holds for a member's clauses, unless it has its own say.

    The closed world does not: it would make negatives of the positives that a sample lacks.
    """
    for name, known in settings_of(member).items():
        is_shared = known.group == "queries" and name != "closed_world"
        if is_shared and getattr(member, name) == known.default:
            setattr(member, name, getattr(whole, name))


class ClauseMembers:
    """Each member gets a sample of the examples that is drawn by their weights.

    The columns of its clauses follow any `first` ones.
    """

    def __init__(self, task: Task, max_steps: int, first: Sequence[Field] = ()) -> None:
        self.task, self.examples = replace(task, counts_repeats=True), task.examples()
        self.database = Database(task.background(task.target), max_steps)
        labels = Labels(
            Target(str(task.target), (False, True)), self.examples.positive.astype(np.int32)
        )
        self.data = _Growing(Table.of([], self.examples.size), labels, np.ones(self.examples.size))
        self.data.fields.extend(first)
        self.features: dict[object, tuple[int, Feature]] = {}

    def learn(self, member: Learner, data: Dataset, run: Run) -> Predictor:
        # A clause that recurses, or calls an invented predicate, means nothing by itself.
        member.set_params(**{n: False for n in ("recursion", "invent") if hasattr(member, n)})
        weights = (
            data.weights
            if not (data.weights % 1).any()
            else data.resampled(run.random, by_weight=True)
        )
        sample = self.examples.take(np.repeat(np.arange(len(weights)), weights.astype(int)))
        clauses = list[Clause]()
        if sample.positive.any() and not sample.positive.all() and run.stop == "complete":
            own = replace(run, watch=run.watch.part())
            model = member.learn_task(self.task.with_examples(sample), own)
            assert isinstance(model, ClauseModel)
            clauses = model.clauses
            with run.watch.stoppable():  # a stop of the member is to be noted for the whole
                run.watch.check()
        bodies = [(Condition(self._column(clause), above=0.0),) for clause in clauses]
        classes = [1] * len(bodies) + [int(sample.positive.all())]
        return RuleList.counted(bodies, classes, self.data.cells(), data.y, weights, 2)

    def _column(self, clause: Clause) -> int:
        if clause.key not in self.features:
            feature = Feature("exists", Clause(compound("f", *arguments(clause.head)), clause.body))
            [(cells, _)] = compute([feature], self.database, self.examples.columns)
            self.features[clause.key] = len(self.data.fields), feature
            self.data.fields.append(as_field(feature, cells, self.database.symbols))
        return self.features[clause.key][0]

    def schema(self) -> Schema:
        columns: tuple[Column, ...] = tuple(each.column for each in self.data.fields)
        features = tuple(feature for _, feature in self.features.values())
        return Schema(
            columns,
            features=features,
            subject=Subject(self.task.target, None),
            max_steps=self.database.max_steps,
        )
