"""Gives an attribute learner columns made of background knowledge."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from relearn.data.bias import Bias, Constraints, Limits
from relearn.data.dataset import Binned, Dataset, without_rare_levels
from relearn.data.identifiers import identifiers, left_out
from relearn.data.labels import Labels
from relearn.data.modes import INPUT, Mode
from relearn.data.problems import Problem
from relearn.data.table import Column, Field, Matrix, Table
from relearn.data.task import Examples
from relearn.engine.jit import Floats, Ids, Mask, Rows
from relearn.engine.rowset import RowSet
from relearn.features.links import Linked
from relearn.features.queries import Feature, as_field
from relearn.features.rounding import decimals_for, rounded
from relearn.features.solving import compute
from relearn.learners.clause_run import ClauseRun
from relearn.learners.estimator import Estimator
from relearn.learners.run import Run
from relearn.logic.terms import Predicate, predicate_of
from relearn.models.conditions import Condition
from relearn.models.table_model import Subject
from relearn.search.attributes import own_attributes
from relearn.search.clause_space import ClauseSpace
from relearn.search.discovery import Discovery, Found
from relearn.search.feature_offers import Offering
from relearn.search.growing import TreeSpace
from relearn.search.layout import Layout
from relearn.search.offers import Offers
from relearn.search.relevance import SAMPLE, sample_of, signals_of
from relearn.search.scoring import Scorer
from relearn.search.trees import exact_values
from relearn.search.vocabulary import Vocabulary

_EXAMPLE = "$example"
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
        self.known: set[object] = set()
        self.max_chain = learner.max_chain
        self.discovery: Discovery | None = None
        with self.database.watch.stoppable():
            bias, settings = clauses.bias, clauses.settings
            is_free = False not in (settings.constants, settings.thresholds) and self.max_chain
            if bias.inferred and len(types) == 1 and is_free:
                attributes, bias = own_attributes(clauses.inference, bias, types[0])
                self._add_attributes(attributes[: learner.max_features], learner.identifiers)
            space = self._space(bias, Mode.of(_EXAMPLE, INPUT * len(types), types))
            offering = Offering(space, clauses.inference.typing, learner.aggregates)
            self.discovery = Discovery(offering, signals_of(labels))
            sample = sample_of(np.arange(len(weights), dtype=np.int32), SAMPLE, labels, self.random)
            if room := learner.max_features - len(self.found):
                with self.database.watch.leaving(0.5):
                    found = self.discovery.search(sample, (), self.max_chain, room)
                self._add(found, len(sample))
        run = clauses.run
        run.warnings += clauses.inference.warnings
        if not self.found and run.stop == "complete":
            run.warnings.append("No query on the background tells any of the examples apart.")
        clauses.inference.warnings.clear()

    def _space(self, bias: Bias, mode: Mode) -> ClauseSpace:
        """A bias's limits on the size of a clause say nothing about one feature of a model."""
        bias = replace(
            bias,
            heads=(mode,),
            limits=Limits(max_depth=bias.limits.max_depth if self.max_chain else 0),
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

    def _add_attributes(self, features: Sequence[Feature], with_identifiers: bool) -> None:
        self._add([Found(feature, np.empty(0), 0.0, (), None, True) for feature in features], 0)
        table = self.dataset().table
        names = (predicate_of(feature.clause.body[0]).name for feature in features)
        columns = tuple(
            column._replace(name=n) for column, n in zip(table.columns, names, strict=True)
        )
        unusable = [] if with_identifiers else identifiers(replace(table, columns=columns))
        if unusable:
            self.clauses.run.warnings.append(left_out([columns[n].name for n in unusable]))
        for n in reversed(unusable):
            del self.found[n], self.fields[n]

    def _add(self, found: Sequence[Found], sampled: int) -> None:
        """If the search saw only a sample, its features are now worked out for every example."""
        found = [
            each
            for each in found
            if (each.feature.summary, each.feature.clause.key) not in self.known or each.route
        ]
        self.known |= {(each.feature.summary, each.feature.clause.key) for each in found}
        cells: Iterable[Floats] = (each.cells for each in found)
        if sampled < len(self.weights):
            features, workers = [each.feature for each in found], self.clauses.run.workers
            if len(self.weights) > SAMPLE and workers.shards > 1:
                from relearn.learners.shards import feature_cells

                cells = feature_cells(features, self.database, self.inputs, workers)
            else:
                cells = (each.cells for each in compute(features, self.database, self.inputs))
        for each, values in zip(found, cells, strict=True):
            if not self.clauses.run.has_room_for(len(self.fields) + 1, len(values)):
                break
            if each.feature.summary in ("mean", "sum"):
                each = each._replace(feature=replace(each.feature, decimals=decimals_for(values)))
                values = rounded(values, each.feature.decimals)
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
            own.beside(table) if own else table,
            self.labels,
            self.weights,
            np.array(bits),
            self.database.watch.check,
            has_queries=True,
        )

    def echo(self) -> str | None:
        """A single fact about each example that tells its label exactly, if there is one."""
        for found, (column, cells, *_) in zip(self.found, self.fields, strict=True):
            is_fact = found.is_single and len(found.feature.clause.body) == 1
            if is_fact and self.labels.are_told_by(cells):
                return column.name
        return None

    def tree_space(self, data: Dataset) -> TreeSpace:
        offset = len(data.table.columns) - len(self.found)
        return _QuerySpace(
            self, offset, data, data.binned(), np.arange(len(data.table.columns), dtype=np.int32)
        )

    def opens(self, number: int) -> bool:
        """Whether more could be asked about the solutions of this feature's query."""
        return number >= 0 and not self.found[number].is_single and self.max_chain > 1

    def is_satisfied(self, number: int, condition: Condition) -> bool:
        """Whether a condition on this feature holds only where its query has a solution."""
        return not condition.gaps if self.found[number].feature.has_value else condition.above >= 0

    def deepen(self, number: int, condition: Condition, rows: Rows) -> int:
        """Add features that go on from one whose query these rows satisfy, and give their start."""
        first, found = len(self.found), self.found[number]
        if self.discovery and self.is_satisfied(number, condition) and not self.discovery.is_spent:
            examples = sample_of(
                np.sort(rows).astype(np.int32), _NODE_SAMPLE, self.labels, self.random
            )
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
        super().__init__(binned, exact_values(data), names, opens)

    def refined(self, condition: Condition, rows: Rows) -> TreeSpace:
        relations = self.relations
        first = relations.deepen(condition.column - self.offset, condition, rows)
        if first == len(relations.found):
            return self
        more = relations.dataset(start=first)
        names = np.append(
            self.columns.names, self.offset + np.arange(first, len(relations.found))
        ).astype(np.int32)
        data = Dataset(self.data.table.beside(more.table), more.labels, more.weights)
        return _QuerySpace(relations, self.offset, data, self.binned.beside(more.binned()), names)

    def cells(self, data: Dataset) -> Matrix:
        return self.relations.dataset(
            data.table, len(data.table.columns) - self.offset
        ).table.values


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
    task = replace(linked.task, declarations=linked.declarations(target)).with_examples(examples)
    clauses = ClauseRun(learner, task, run)
    return Relations(learner, clauses, inputs, head_types(clauses), labels, weights, None)


def head_types(clauses: ClauseRun) -> list[str]:
    with clauses.watch.stoppable():
        return _types_in_bias(clauses)
    # The labels still have to be made out, so go on without the background.
    clauses.forget_background()
    return _types_in_bias(clauses)


def _types_in_bias(clauses: ClauseRun) -> list[str]:
    typing = clauses.inference.typing
    flat = next((head for head in clauses.bias.heads if head.is_flat), None)
    return [*flat.types] if flat else [typing.of[position].name for position in typing.head]
