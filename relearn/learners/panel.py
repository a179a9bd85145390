"""The members of a vote or a stack: who they are, and what they say of rows they have not seen."""

import re

import numpy as np

from relearn.control import Workers
from relearn.data.dataset import Dataset
from relearn.data.folds import stratified
from relearn.data.table import Table
from relearn.data.table_task import TableTask
from relearn.data.task import Examples, Task
from relearn.engine.jit import Floats
from relearn.errors import SettingError
from relearn.learners import CLASSES, FOR_TWO_CLASSES, learner_class
from relearn.learners.base import Learner
from relearn.learners.inner_folds import separated
from relearn.learners.preparation import Prepared
from relearn.learners.rows import example_rows
from relearn.learners.run import Run
from relearn.learners.settings import find, settings_of
from relearn.models.committees import Narrowed
from relearn.models.predictor import Predictor
from relearn.models.table_model import Schema
from relearn.search.trees import lone_leaf

_DOUBT = 5.0  # errors, below which weights stay nearly equal
_ONE = re.compile(r"\s*(\w+)\s*(?:\(([^()]*)\))?\s*(?:[,;+]|$)")


def learners_in(text: str, for_number: bool) -> dict[str, Learner]:
    """From `tree(max_depth=3), bayes`, by the text of each."""
    found, end = dict[str, Learner](), 0
    while end < len(text) or not found:
        if not (one := _ONE.match(text, end)):
            raise SettingError(
                f"{text} is not a list of learners", hint="Write tree(max_depth=3),bayes."
            )
        member, end = learner_class(one[1])(), one.end()
        for name, _, value in (
            part.partition("=") for part in re.split(r",\s*(?=\w+\s*=)", one[2] or "") if part
        ):
            known = settings_of(member)
            name = find(name.strip(), member.name, known)
            setattr(member, name, known[name].parse(value))
        if member.decides or member.construct or member.name not in {**CLASSES, **FOR_TWO_CLASSES}:
            raise SettingError(
                f"{one[0].strip(' ,;+')} cannot be a member",
                hint="Give costs and construct to the whole.",
            )
        if for_number and not member.regresses:
            raise SettingError(f"{member.name} predicts only classes", hint="Say --task classify.")
        title = one[0].strip(" ,;+")
        found[title if title not in found else f"{title} {len(found) + 1}"] = member
    return found


class Panel:
    """On true and false atoms, each clause that a clause learner finds becomes one more column."""

    def __init__(
        self,
        whole: Learner,
        members: dict[str, Learner],
        prepared: Prepared,
        task: Task | TableTask | None,
        run: Run,
    ) -> None:
        """There is no `task` for a committee that is itself a member."""
        self.whole, self.task = whole, task
        self.members, self.prepared, self.data, self.run = members, prepared, prepared.data, run
        self.clauses, relations = None, prepared.relations
        searches = any(member.searches_clauses for member in members.values())
        if searches and relations and isinstance(task, Task) and prepared.schema().of_truth:
            from relearn.learners.clause_members import ClauseMembers, inherit_queries

            for member in members.values():
                inherit_queries(member, whole)
            own = self._of_atoms(task)
            self.clauses = ClauseMembers(own, relations.database.max_steps, relations.fields)

    def _of_atoms(self, task: Task) -> Task:
        """With one example for each row of the data, which may have assumed negatives."""
        relations = self.prepared.relations
        if relations and self.prepared.schema().of_truth:
            return task.with_examples(Examples(task.target, relations.inputs, self.data.y == 1))
        return task.with_examples(task.examples().take(task.examples().positive))

    def _folds(self, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each, whether each row is learned from, and whether it is tested."""
        data, task = self.data, self.task
        if task is not None and any(self.run.separation):
            if isinstance(task, Task):
                task = self._of_atoms(task)
            else:
                task = example_rows(task, self.whole.aim, [])
            if splits := separated(self.whole, task, folds, self.run):
                return [*map(splits.rows, splits.tested)]
        strata = data.y if data.target.classes else np.zeros(len(data))
        parts = stratified(strata, folds, self.run.random)
        return [(parts != fold, parts == fold) for fold in range(min(folds, len(data)))]

    def learn(self, weights: Floats) -> list[Predictor]:
        data, seeds = self.data.weighted(weights), self.run.new_seeds(len(self.members))
        members, clauses, watch = [*self.members.values()], self.clauses, self.run.watch

        def one(number: int) -> Predictor | None:
            member = members[number]
            run = Run(watch, Workers(), seeds[number] + member.seed)
            with watch.stoppable():
                if clauses and member.searches_clauses:
                    return clauses.learn(member, data, run)
                found = member.learn_member(data, run)
                columns = np.arange(len(data.table.columns), dtype=np.int32)
                return Narrowed(found, columns) if clauses else found
            return None

        found = (Workers() if clauses else self.run.workers).spread(
            one, range(len(members)), watch.check
        )
        with watch.stoppable():  # a stop elsewhere is to be noted here
            watch.check()
        return [lone_leaf(data) if each is None else each for each in found]

    def held_out(self, folds: int) -> tuple[Floats, Dataset]:
        """(members, rows, outputs); and the data, with no weight on rows that no fold tests.

        A stop leaves the rest to the base rates.
        """
        data, is_judged = self.data, np.zeros(len(self.data), np.bool_)
        prior = lone_leaf(data).outputs(data.table.values[:1])
        found = np.tile(prior, (len(self.members), len(data), 1))
        for is_learned, is_tested in self._folds(folds):
            rows, weights = np.flatnonzero(is_tested), data.weights * is_learned
            is_judged |= is_tested
            if weights.any() and not self.run.watch.is_over:
                members = self.learn(weights)
                cells = (self.clauses.data if self.clauses else data).cells()[rows]
                found[:, rows] = [member.outputs(cells) for member in members]
        return found, data.weighted(data.weights * is_judged)

    def schema(self) -> Schema:
        own = self.prepared.schema()
        if not self.clauses:
            return own
        more = self.clauses.schema()
        return own._replace(columns=more.columns, features=(*own.features, *more.features))


def with_columns(data: Dataset, table: Table) -> Dataset:
    return Dataset(table, data.labels, data.weights, check=data.check)


def likelihoods(outputs: Floats, data: Dataset) -> Floats:
    """(members, rows): of each row's label, for a number under a normal curve of the best error."""
    if data.target.classes:
        return 1e-3 + outputs[:, np.arange(len(data)), data.y]
    squares = (outputs[..., 0] - data.y) ** 2
    return 1e-9 + np.exp(
        -squares / (2 * (squares @ data.weights).min() / data.weights.sum() + 1e-300)
    )


def blend(outputs: Floats, data: Dataset) -> Floats:
    """The weights of the mean with the least squared error, drawn a little towards equal ones."""
    from scipy.optimize import nnls

    wanted = np.eye(outputs.shape[2])[data.y] if data.target.classes else data.y[:, None]
    errors = ((outputs - wanted) * np.sqrt(data.weights)[:, None]).reshape(len(outputs), -1)
    products = errors @ errors.T
    pull = np.eye(len(outputs)) * _DOUBT / max(1, _errors_in(outputs, data))
    products = products / (products.diagonal().min() + 1e-300) + pull
    # Least squares with weights that add up to 1 is a rescaling of this.
    root = np.linalg.cholesky(products + 1e-9 * np.diag(products.diagonal())).T
    weights = nnls(np.vstack([root, np.ones(len(root))]), np.append(np.zeros(len(root)), 1))[0]
    return weights / weights.sum() if weights.any() else np.ones(len(weights))


def _errors_in(outputs: Floats, data: Dataset) -> float:
    """How many rows the difference between the members rests on."""
    counts = data.weights > 0
    if not data.target.classes:
        return float(counts.sum())
    return float((outputs.argmax(axis=2) != data.y)[:, counts].sum(axis=1).min())
