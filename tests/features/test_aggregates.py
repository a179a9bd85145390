"""Aggregates over linked tables, against pandas, three databases and SWI-Prolog."""

from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import relearn
from benchmarks.exports import cells_as_facts
from benchmarks.shop import shop
from relearn.features import joined
from relearn.features.aggregates import Summary
from relearn.features.store import Store
from relearn.formats import aggregate_clauses
from relearn.formats.sql.aggregates import Subqueries
from relearn.formats.sql.syntax import Dialect, Names
from relearn.logic.clauses import Clause
from relearn.logic.terms import Var, compound
from tests.databases import tangled


def features(frames, target, **settings):
    maker = relearn.Features(**settings).fit(frames, target)
    names = [column.name for column in maker.model_.schema.columns]
    return pd.DataFrame(maker._computed(frames).values, columns=names)


def test_each_summary_equals_that_of_pandas_on_the_rows_before_the_cutoff():
    frames = shop(150, leaks=True)
    found, people = features(frames, "customers.churned"), frames["customers"].set_index("id")
    rows = frames["orders"].join(people["asked"], on="customer_id")
    rows = rows.assign(age=(rows["asked"] - rows["placed"]) / pd.Timedelta(days=1)).query("age > 0")
    groups, returned = rows.groupby("customer_id"), rows.query("status == 'returned'")
    expected = {
        "count(orders)": groups.size(),
        "spread(orders.amount)": groups["amount"].std(),
        "distinct(orders.product_id)": groups["product_id"].nunique(),
        "days since last(orders)": groups["age"].min(),
        "days since first(orders)": groups["age"].max(),
        "latest(orders.amount)": rows.sort_values("placed").groupby("customer_id")["amount"].last(),
        "trend(orders.amount)": groups.apply(lambda g: np.polyfit(-g["age"], g["amount"], 1)[0]),
        "share(orders where status = returned)": returned.groupby("customer_id").size()
        / groups.size(),
        "count(orders where status = returned, last 90 days)": returned.query("age <= 90")
        .groupby("customer_id")
        .size(),
        **{
            f"{how}(orders.amount)": groups["amount"].agg(how)
            for how in ("sum", "mean", "min", "max")
        },
    }
    for name, values in expected.items():
        assert np.allclose(found[name], values.reindex(people.index).fillna(0)), name
    assert not [name for name in found if "cancelled" in name]


@cache
def some_of_each_kind(time):
    """Chosen on one state of the database, and worked out on another."""
    maker = relearn.Features(time=time).fit(tangled(), "people.label")
    kinds = {}
    for each in maker.model_.schema.features:
        guards = any(join.guards for join in each.route.joins)
        column = each.column and each.column.kind
        kinds[each.summary, column, each.window is None, bool(each.filters)] = each
        kinds[each.route.text(1), guards] = each
        kinds |= {(test.sign, test.column.kind): each for test in each.filters}
    aggregates, frames = [*dict.fromkeys(kinds.values())], tangled(seed=1, size=30)
    task = relearn.load(frames, target="people.label")
    return aggregates, frames, joined.compute(aggregates, Store(task.catalog.tables, task.table))


def test_the_tangled_database_brings_out_every_kind():
    aggregates = some_of_each_kind(None)[0]
    assert {each.summary for each in aggregates} == set(get_args(Summary))
    joins = [join for each in aggregates for join in each.route.joins]
    assert any(join.guards for join in joins) and any(len(join.near) == 2 for join in joins)


def as_number(value, aggregate):
    levels = aggregate.result.levels
    return np.nan if value is None else levels.index(value) if levels else float(value)


@pytest.mark.parametrize("time", [None, "none"])
def test_databases_compute_the_same(judge, time):
    aggregates, frames, expected = some_of_each_kind(time)
    sql = Subqueries(Dialect(judge.dialect), Names())
    columns = ", ".join(sql.of(each) for each in aggregates)
    rows = f"SELECT {', '.join(['example.*', *sql.times()])} FROM people AS example"
    found = (
        judge.run(
            f"{'WITH ' * bool(sql.named)}{', '.join(sql.named)} SELECT {columns} FROM ({rows}) AS example ORDER BY id",
            frames,
        )
        .to_numpy()
        .T
    )
    for each, theirs, ours in zip(aggregates, found, expected, strict=True):
        assert np.allclose([as_number(x, each) for x in theirs], ours, 1e-9, 1e-9, True), str(each)


def test_swi_prolog_computes_the_same(swi):
    aggregates, frames, expected = some_of_each_kind(None)
    lines = [aggregate_clauses.SUMMARIES, cells_as_facts(frames["people"])]
    lines += [cells_as_facts(frame, name) for name, frame in frames.items()]
    for n, each in enumerate(aggregates):
        row, value = Var(), Var()
        lines.append(
            str(
                Clause(compound("f", n, row, value), (*aggregate_clauses.valued(each, row, value),))
            )
        )
    goals = [
        f"f({n}, {row}, _)" for n in range(len(aggregates)) for row in range(expected.shape[1])
    ]
    answers = swi.answers("\n".join(lines), goals)
    values = [
        None if len(a) < 2 else a[-2]["float"] if isinstance(a[-2], dict) else a[-2]
        for a in answers
    ]
    found = np.array(values, object).reshape(expected.shape)
    for each, theirs, ours in zip(aggregates, found, expected, strict=True):
        assert np.allclose([as_number(x, each) for x in theirs], ours, 1e-9, 1e-9, True), str(each)


def test_small_batches_and_a_horizon_change_nothing():
    aggregates, frames, expected = some_of_each_kind(None)
    task = relearn.load(frames, target="people.label")
    store, everyone = Store(task.catalog.tables, task.table), np.arange(30, dtype=np.int32)
    for each, values in zip(aggregates, expected, strict=True):
        horizon = np.inf if each.window is None or each.summary == "share" else each.window
        parts = [
            r.value(replace(each, decimals=None))
            for r in joined.reaches(store, each.route, everyone, horizon, 7)
        ]
        assert np.allclose(np.concatenate(parts), values, 1e-8, 1e-8, True)
