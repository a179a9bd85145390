"""Gives an attribute learner columns made of background knowledge."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from relearn.data.bias import Constraints, Limits
from relearn.data.dataset import Binned, Dataset, without_rare_levels
from relearn.data.inference import is_function
from relearn.data.labels import Aim, Labels, Target
from relearn.data.modes import CONSTANT, INPUT, Mode
from relearn.data.problems import Problem
from relearn.data.table import Column, Field, Matrix, Table
from relearn.data.task import Examples, Task
from relearn.engine.jit import Floats, Ids, Mask, Rows
from relearn.engine.rowset import RowSet
from relearn.engine.symbols import Symbols
from relearn.errors import DataError, RelearnError
from relearn.features.links import Linked
from relearn.features.queries import Feature, as_field, compute
from relearn.learners.classes import open_questions
from relearn.learners.clause_run import ClauseRun
from relearn.learners.estimator import Estimator
from relearn.learners.run import Run
from relearn.logic.terms import Predicate, Var, arguments, is_ground, variables
from relearn.logic.writer import write
from relearn.models.conditions import Condition
from relearn.models.table_model import Subject
from relearn.search.clause_space import ClauseSpace
from relearn.search.discovery import Discovery, Found
from relearn.search.feature_offers import Offering
from relearn.search.growing import TreeSpace
from relearn.search.layout import Layout
from relearn.search.offers import Offers
from relearn.search.scoring import Scorer
from relearn.search.vocabulary import Vocabulary

_EXAMPLE = "$example"
_SAMPLE = 3000  # examples that features are chosen on
_SIGNALS = 12
_NODE_SAMPLE, _NODE_STEPS, _NODE_FEATURES, _NODE_BEAM = 1000, 2, 16, 4


class Relations:
    """The features of some examples. More can be made while a tree grows."""

    def __init__(
        self,
        learner: Estimator,
        clauses: ClauseRun,
        inputs: Ids,
        types: Sequence[str],
        labels: Labels,
        weights: Floats,
        subject: Subject | None,
    ) -> None:
        self.clauses, self.database, self.random = clauses, clauses.database, clauses.random
        self.inputs, self.labels, self.weights, self.subject = inputs, labels, weights, subject
        self.found: list[Found] = []
        self.fields: list[Field] = []
        self.max_chain = learner.max_chain
        self.discovery: Discovery | None = None
        with self.database.watch.stoppable():
            space = self._space(Mode.of(_EXAMPLE, INPUT * len(types), types), learner.max_chain)
            self.discovery = Discovery(
                Offering(space, clauses.inference.typing, learner.aggregates), _signals(labels)
            )
            everyone = np.arange(len(weights), dtype=np.int32)
            sample = self._sample(everyone, _SAMPLE)
            self._add(
                self.discovery.search(sample, (), learner.max_chain, learner.max_features),
                len(sample),
            )
        run = clauses.run
        run.warnings += clauses.inference.warnings
        if not self.found and run.stop == "complete":
            run.warnings.append("No query on the background tells any of the examples apart.")
        clauses.inference.warnings.clear()

    def _space(self, mode: Mode, steps: int) -> ClauseSpace:
        """A bias's limits on the size of a clause say nothing about one feature of a model."""
        bias = self.clauses.bias
        bias = replace(
            bias,
            heads=(mode,),
            limits=Limits(max_depth=bias.limits.max_depth if steps else 0),
            constraints=Constraints(fixed_arguments=bias.constraints.fixed_arguments),
            datalog=False,
        )
        size = len(self.weights)
        problem = Problem(
            mode,
            mode.template,
            self.inputs,
            self.inputs,
            np.ones((1, size)),
            np.zeros(size, np.bool_),
            False,
        )
        layout = Layout(Vocabulary(self.database, bias, problem), bias, mode)
        return ClauseSpace(
            layout,
            problem,
            Scorer(self.database, self.clauses.run.workers),
            Offers(layout),
            0,
            self.random,
        )

    def _sample(self, examples: Ids, size: int) -> Ids:
        """Rare classes are drawn more often."""
        if len(examples) <= size:
            return examples
        keys = self.random.uniform(size=len(examples))
        if self.labels.target.classes:
            own = self.labels.values[examples]
            keys *= np.bincount(own)[own]
        return np.sort(examples[np.argpartition(keys, size)[:size]])

    def _add(self, found: Sequence[Found], sampled: int) -> None:
        """If the search saw only a sample, its features are now worked out for every example."""
        cells = (each.cells for each in found)
        if sampled < len(self.weights):
            cells = (
                each.cells
                for each in compute([f.feature for f in found], self.database, self.inputs)
            )
        for each, values in zip(found, cells, strict=True):
            field = as_field(each.feature, values, self.database.symbols)
            if field.column.levels:
                field = without_rare_levels(Table.of([field], len(values))).field(0)
            self.fields.append(field)
            self.found.append(each._replace(cells=values[:0]))

    @property
    def features(self) -> list[Feature]:
        return [each.feature for each in self.found]

    @property
    def columns(self) -> list[Column]:
        return [field.column for field in self.fields]

    def dataset(self, own: Table | None = None, start: int = 0) -> Dataset:
        """The features from `start` on, after any columns of the examples' `own`."""
        table = Table.of(self.fields[start:], len(self.weights))
        bits = [0.0] * len(own.columns if own else ()) + [
            found.bits for found in self.found[start:]
        ]
        return Dataset(
            own.beside(table) if own else table, self.labels, self.weights, np.array(bits)
        )

    def tree_space(self, data: Dataset) -> TreeSpace:
        offset = len(data.table.columns) - len(self.found)
        return _QuerySpace(
            self, offset, data, data.binned(), np.arange(len(data.table.columns), dtype=np.int32)
        )

    def opens(self, number: int) -> bool:
        """Whether more could be asked about the solutions of this feature's query."""
        return number >= 0 and not self.found[number].is_single and self.max_chain > 1

    def deepen(self, number: int, condition: Condition, rows: Rows) -> int:
        """Add features that go on from one whose query these rows satisfy, and give their start."""
        first, found = len(self.found), self.found[number]
        satisfied = not condition.gaps if found.feature.has_value else condition.above >= 0
        if self.discovery and satisfied and not self.discovery.is_spent:
            examples = self._sample(np.sort(rows).astype(np.int32), _NODE_SAMPLE)
            route = self.discovery.beyond(found, examples, condition.above, condition.up_to)
            self._add(
                self.discovery.search(examples, route, _NODE_STEPS, _NODE_FEATURES, _NODE_BEAM), 0
            )
        return first


class _QuerySpace(TreeSpace):
    """For first-order trees: where a query holds, later tests may say more of its variables."""

    def __init__(
        self, relations: Relations, offset: int, data: Dataset, binned: Binned, names: Ids
    ) -> None:
        self.relations, self.offset, self.data, self.binned = relations, offset, data, binned
        opens: Mask = np.array(
            [relations.opens(name - offset) for name in names.tolist()], np.bool_
        )
        super().__init__(binned, data.table.values if len(names) else None, names, opens)

    def refined(self, condition: Condition, rows: Rows) -> TreeSpace:
        relations = self.relations
        first = relations.deepen(condition.column - self.offset, condition, rows)
        if first == len(relations.found):
            return self
        more = relations.dataset(start=first)
        names = np.append(
            self.columns.names, self.offset + np.arange(first, len(relations.found))
        ).astype(np.int32)
        data = replace(more, table=self.data.table.beside(more.table))
        return _QuerySpace(relations, self.offset, data, self.binned.beside(more.binned()), names)

    def cells(self, data: Dataset) -> Matrix:
        return self.relations.dataset(
            data.table, len(data.table.columns) - self.offset
        ).table.values


def _signals(labels: Labels) -> Floats:
    if labels.target.classes is None:
        return labels.values[None]
    common = np.argsort(-np.bincount(labels.values), kind="stable")
    return (labels.values == common[: 1 if len(common) == 2 else _SIGNALS, None]).astype(float)


def of_rows(
    learner: Estimator,
    linked: Linked,
    table: Table,
    keys: Sequence[str],
    labels: Labels,
    weights: Floats,
    run: Run,
) -> Relations:
    inputs, target = linked.examples(table, keys), Predicate(_EXAMPLE, len(keys))
    run.warnings += linked.warnings(inputs, keys)
    rows = RowSet(len(keys))
    rows.add(inputs)
    examples = Examples(target, rows.since(), np.ones(len(rows), np.bool_))
    task = replace(
        linked.task, declarations=linked.declarations(table, keys, target)
    ).with_examples(examples)
    clauses = ClauseRun(learner, task, run)
    return Relations(learner, clauses, inputs, _head_types(clauses), labels, weights, None)


def of_atoms(learner: Estimator, task: Task, run: Run) -> Relations:
    clauses = ClauseRun(learner, task, run)
    examples, types = clauses.examples, _head_types(clauses)
    label_at, is_number = _label_argument(clauses, learner.aim)
    if label_at is not None:
        examples = examples.take(examples.positive)
        labels = labels_at(examples, label_at, clauses.database.symbols, is_number)
        inputs, weights = np.delete(examples.columns, label_at, axis=0), np.ones(examples.size)
        del types[label_at]
    else:
        problems = clauses.labelled()
        examples, weights = problems.examples, problems.weights
        if problems.assumption == "sampled" and not examples.positive.all():
            # Unlabelled tuples count for as much as the positives, however many they are.
            weights = np.where(
                examples.positive, 1.0, min(1, examples.positive.sum() / (~examples.positive).sum())
            )
        labels = Labels(
            Target(str(examples.predicate), (False, True)), examples.positive.astype(np.int32)
        )
        inputs = examples.columns
    subject = Subject(examples.predicate, label_at)
    return Relations(
        learner, clauses, np.ascontiguousarray(inputs), types, labels, weights, subject
    )


def _head_types(clauses: ClauseRun) -> list[str]:
    with clauses.watch.stoppable():
        return _types_in_bias(clauses)
    # The labels still have to be made out, so go on without the background.
    clauses.forget_background()
    return _types_in_bias(clauses)


def _types_in_bias(clauses: ClauseRun) -> list[str]:
    typing = clauses.inference.typing
    flat = next((head for head in clauses.bias.heads if head.is_flat), None)
    return [*flat.types] if flat else [typing.of[position].name for position in typing.head]


def _label_argument(clauses: ClauseRun, aim: Aim) -> tuple[int | None, bool]:
    """The argument that the others determine, if it is a class or a measurement; and which."""
    _, columns, positive, _ = clauses.examples
    head, typing, last = clauses.bias.heads[0], clauses.inference.typing, len(columns) - 1
    numbers = clauses.database.symbols.numbers[columns[last]]
    functional = (
        last > 0 and positive.all() and np.isfinite(numbers).all() and is_function(columns, [last])
    )
    if functional and (
        aim == "regress" or (aim == "auto" and typing.of[typing.head[last]].kind == "real")
    ):
        return last, True
    if aim == "regress":
        hint = "It is the last argument of each positive, as in pos(price(house1, 250))."
        raise DataError(f"{clauses.examples.predicate} gives no number to predict", hint=hint)
    if head.is_flat and head.roles.count(CONSTANT) == 1 and last > 0:
        at = head.roles.index(CONSTANT)
        owners = RowSet(last).add(np.delete(columns, at, axis=0))
        labelled = np.isin(owners, owners[positive]).all() and np.ptp(columns[at, positive]) > 0
        if labelled and (is_function(columns[:, positive], [at]) or positive.all()):
            return at, False
    return None, False


def labels_at(examples: Examples, position: int, symbols: Symbols, is_number: bool) -> Labels:
    """A class is known by its text in Prolog."""
    name, ids = str(examples.predicate), examples.columns[position]
    if is_number:
        if not np.isfinite(numbers := symbols.numbers[ids]).all():
            raise DataError(f"the last argument of {name} is not always a number")
        return Labels(Target(name, None), numbers)
    distinct, codes = np.unique(ids, return_inverse=True)
    texts = [write(symbols.term(n), priority=999) for n in distinct.tolist()]
    classes = sorted(texts)
    return Labels(
        Target(name, tuple(classes)), np.array([classes.index(t) for t in texts], np.int32)[codes]
    )


def texts_of(examples: Examples, symbols: Symbols) -> list[str]:
    return [write(term) for term in examples.terms(symbols)]


def asked(subject: Subject, task: Task) -> tuple[Ids, Callable[[], list[str]]]:
    """The arguments of the task's questions, but for any label; and a way to list them."""
    symbols, (predicate, label_at) = task.program.symbols, subject
    if questions := open_questions(predicate, task):
        rows = [[a for n, a in enumerate(arguments(q.head)) if n != label_at] for q in questions]
        for question, row in zip(questions, rows, strict=True):
            if not all(map(is_ground, row)):
                raise RelearnError(
                    "a question may hold a variable only for what is predicted", question.place
                )
        inputs = np.array([*map(symbols.intern_all, rows)]).T.copy()
        blank: dict[Var, str] = dict.fromkeys(variables(*(q.head for q in questions)), "_")
        return inputs, lambda: [write(q.head, blank) for q in questions]
    examples = task.questions(predicate)
    inputs = examples.columns if label_at is None else np.delete(examples.columns, label_at, axis=0)
    return inputs, lambda: texts_of(examples, symbols)
