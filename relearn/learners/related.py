"""Gives an attribute learner columns made of related tables."""

import re
from dataclasses import replace
from typing import NamedTuple

from relearn.data.dataset import without_rare_levels
from relearn.data.keys import is_unique
from relearn.data.labels import Labels
from relearn.data.table import Field, Table
from relearn.data.table_task import TableTask
from relearn.data.timing import ambiguous
from relearn.data.wiring import Wiring, Wishes
from relearn.engine.jit import Floats
from relearn.errors import DataError, some_of
from relearn.features.aggregates import ROUNDED, Aggregate
from relearn.features.joined import compute
from relearn.features.rounding import decimals_for, rounded
from relearn.features.store import Store
from relearn.learners.estimator import Estimator
from relearn.learners.run import Run
from relearn.search.aggregate_search import AggregateSearch
from relearn.search.routes import Routes

_BEGINNING = re.compile(r"(?i)sign.?up|join|regist|since|creat|open|start|enrol")


class Related(NamedTuple):
    aggregates: list[Aggregate]
    table: Table
    bits: list[float]


def wishes_of(learner: Estimator) -> Wishes:
    return Wishes(*(learner.checked_params()[name] for name in Wishes._fields))


def times_of(learner: Estimator, task: TableTask) -> Floats:
    """Each example's, as the learner would take it. NO_TIME for one that has none."""
    wiring = Wiring(learner.with_background(task), wishes_of(learner))
    if (clock := Routes(wiring).start.clock) is None:
        raise DataError("the examples have no time to go by", hint="Name its column with --time.")
    return Store(wiring.tables, task.table).cutoffs(clock)


def unusable(wiring: Wiring) -> set[str]:
    """Of the examples' own columns: keys; and dates besides their time, which may be later."""
    timing, roles = wiring.timing, wiring.roles[wiring.home]
    dates = (c.name for c in wiring.columns[wiring.home] if c.kind == "date" and c != timing.clock)
    hidden = (name for name, role in roles.items() if role in ("key", "row number", "ignored"))
    return {*hidden, *(dates if timing.clock else ())}


def related(learner: Estimator, wiring: Wiring, labels: Labels, run: Run) -> Related:
    found = _searched(learner, wiring, labels, run)
    if copies := _copies_of_labels(found, wiring, labels, run):
        found = _searched(learner, Wiring(wiring.task, wiring.wishes, copies), labels, run)
    run.warnings[:], run.notes[:] = dict.fromkeys(run.warnings), dict.fromkeys(run.notes)
    return found


def _searched(learner: Estimator, wiring: Wiring, labels: Labels, run: Run) -> Related:
    store = Store(wiring.tables, wiring.task.table)
    search = AggregateSearch(wiring, store, labels, run.watch, run.random)
    found = search.search(learner.max_joins, learner.max_features, learner.aggregates)
    while not run.has_room_for(len(found), len(store.examples)):
        found = found[: len(found) * 3 // 4]
    _report(wiring, search, run)
    values = None
    with run.watch.stoppable():
        values = compute([each.aggregate for each in found], store, run.workers, run.watch.check)
    aggregates, fields = [], []
    for (aggregate, *_), cells in zip(found, () if values is None else values, strict=False):
        if aggregate.summary in ROUNDED:
            aggregate = replace(aggregate, decimals=decimals_for(cells))
            cells[:] = rounded(cells, aggregate.decimals)
        field = Field(aggregate.result, cells)
        if aggregate.column and field.column.levels:
            field = without_rare_levels(Table.of([field], len(cells))).field(0)
            aggregate = replace(
                aggregate, column=aggregate.column._replace(levels=field.column.levels)
            )
        aggregates.append(aggregate)
        fields.append(field)
    bits = [each.bits for each in found[: len(fields)]]
    return Related(aggregates, Table.of(fields, len(store.examples)), bits)


def _report(wiring: Wiring, search: AggregateSearch, run: Run) -> None:
    timing, home = wiring.timing, wiring.home
    if apart := [table for table in wiring.tables if table not in wiring.reached]:
        run.warnings.append(f"No key leads to {some_of(apart)}. --link can say how one does.")
    for title in wiring.reached[1:]:
        table = wiring.tables[title]
        for name in (name for name, role in wiring.roles[title].items() if role == "unreadable"):
            run.warnings.append(
                f"Left out {title}.{name}: {table.settled(table.doubts[name]).message}."
            )
    if guessed := [str(link) for link in wiring.links if link.origin == "guessed"]:
        run.notes.append(f"Guessed from their values alone: {some_of(guessed)}. See --link.")
    if search.too_large:
        routes = [route.text() for route in search.too_large]
        run.notes.append(f"Too many rows join by {some_of(routes, 3)}, so those were left out.")
    run.timing = wiring.time_text()
    run.notes += filter(None, [run.timing])
    late = [route.joins[0].table for route in search.unseen if route.joins[0].stamp]
    if timing.clock and late:
        is_all = not any(each.aggregate.route.dated is not None for each in search.found)
        problem = f"no row of {some_of(late)} is from before its example's {timing.clock.name}"
        if is_all and timing.is_chosen and _BEGINNING.search(timing.clock.name):
            raise ambiguous({home: [timing.clock]}, f"{problem}, so that may not be its time")
        run.warnings.append(f"{problem[0].upper()}{problem[1:]}, so none was used.")


def _copies_of_labels(
    found: Related, wiring: Wiring, labels: Labels, run: Run
) -> set[tuple[str, str]]:
    """A value that tells the labels exactly, from a row that only its example joins, is a label."""
    copies = set()
    for n, aggregate in enumerate(found.aggregates):
        column, joins = aggregate.column, aggregate.route.joins
        if column and aggregate.summary == "value" and labels.are_told_by(found.table.values[:, n]):
            tables = [wiring.task.table, *(wiring.tables[join.table] for join in joins)]
            if all(is_unique(t.fields(join.near)) for t, join in zip(tables, joins, strict=False)):
                copies.add((joins[-1].table, column.name))
                run.warnings.append(f"Left out {aggregate}, since it is the same as the labels.")
            else:
                run.warnings.append(
                    f"{aggregate} tells the labels exactly. If it is their source, --ignore it."
                )
    return copies
