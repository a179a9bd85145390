"""Memory limits, joins that would explode, and what predictions keep."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count, product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest

import relearn
from benchmarks.shop import shop
from relearn import control
from relearn.engine import calls, index
from relearn.engine.database import Database
from relearn.features.queries import Feature
from relearn.features.solving import compute
from relearn.logic.terms import Predicate
from tests.tables import numbers
from tests.tasks import facts


def growing(monkeypatch, start, step):
    """A process that holds `step` more megabytes each time that it is asked."""
    sizes = count(start * 1e6, step * 1e6)
    monkeypatch.setattr(control, "_POLL_SECONDS", -1)
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=next(sizes)))


def test_a_forest_keeps_the_trees_that_fit(monkeypatch):
    X, y = numbers()
    growing(monkeypatch, 50, 1)
    learner = relearn.Forest(memory_limit="0.1 gb", jobs=1).fit(X, y)
    assert learner.stop_ == "budget" and "--memory-limit" in learner.run_.notes[-1]
    assert 1 < len(learner.model.predictor.members) < 100 and learner.score(X, y) > 0.9


@pytest.mark.parametrize("name", ["foil", "mdl", "progol", "linus", "boost"])
@pytest.mark.parametrize("step", [0.2, 3])
def test_a_search_that_runs_out_of_memory_leaves_a_model_that_runs(monkeypatch, name, step):
    task = relearn.load("kb/bongard.pl")
    growing(monkeypatch, 80, step)
    learner = relearn.learner(name, memory_limit="100MB").fit(task)
    assert len(learner.predict(task)) == task.examples().size
    assert step < 1 or any("memory limit" in note for note in learner.run_.notes)


def test_a_limit_that_cannot_be_met_or_read_is_refused():
    with pytest.raises(relearn.RelearnError, match="already take up"):
        relearn.Tree(memory_limit="5MB").fit(*numbers())
    with pytest.raises(relearn.RelearnError, match="500MB or 4GB"):
        relearn.Tree(memory_limit="500").fit(*numbers())


def test_a_join_too_large_for_all_examples_is_made_for_a_few_at_a_time(monkeypatch):
    nodes = [f"n{n}" for n in range(12)]
    task = relearn.load(text=facts("e", product(nodes, nodes)) + "f(A) :- e(A,B), e(B,C), e(C,_).")
    [rule] = task.program.definitions["f", 1].rules
    monkeypatch.setattr(calls, "_ROWS_PER_BATCH", 9000)
    database = Database(task.program, max_steps=100, max_rows=4000)  # too few for the solver
    ids = database.symbols.intern_all(nodes)[None]
    [(cells, errors)] = compute([Feature("count", rule)], database, ids)
    assert cells.tolist() == [12**3] * 12 and not errors


def one_by_one(learner, task):
    each = (task.examples().take(np.array([n])) for n in range(task.examples().size))
    with ThreadPoolExecutor(3) as pool:
        return np.vstack([*pool.map(learner.predict_proba, map(task.with_examples, each))])


@pytest.mark.parametrize("name", ["mdl", "boost"])
def test_examples_asked_one_by_one_get_the_same_answers_from_indexes_made_once(monkeypatch, name):
    task = relearn.load("kb/bongard.pl")
    learner = relearn.learner(name).fit(task)
    together = learner.predict_proba(task)
    assert np.array_equal(one_by_one(learner, relearn.load("kb/bongard.pl")), together)
    monkeypatch.setattr(index.Index, "__init__", None)
    assert np.array_equal(learner.predict_proba(task.with_examples(task.examples())), together)


def test_what_is_kept_does_not_outlive_a_change_of_background():
    task = relearn.load("kb/trains.pl")
    learner, size = relearn.Mdl().fit(task), len(pickle.dumps(task.program.memo))
    assert learner.predict(task).any()
    assert not learner.predict(
        replace(task, program=task.program.redefined(Predicate("has_car", 2), []))
    ).any()
    assert len(pickle.dumps(task.program.memo)) == size


def test_rows_asked_one_by_one_link_as_they_do_together():
    knowledge = relearn.load("kb/trains.pl")
    examples = knowledge.examples()
    rows = pd.DataFrame(knowledge.program.symbols.rows(examples.columns), columns=["train"])
    learner = relearn.Tree(background=knowledge).fit(rows, examples.positive)
    rows.loc[len(rows)] = "unknown"
    assert [learner.predict(rows[n : n + 1])[0] for n in rows.index] == [*examples.positive, False]

    task = relearn.load(shop(), target="customers.churned")
    learner = relearn.Boost(rounds=10).fit(task)
    alone = [learner.predict_proba(task.take(np.array([n])))[0] for n in range(30)]
    assert np.allclose(alone, learner.predict_proba(task)[:30])


@pytest.mark.parametrize("name", ["mdl", "tree"])
def test_atoms_can_be_asked_by_name(name):
    task = relearn.load("kb/trains.pl")
    learner = relearn.learner(name).fit(task)
    asked = task.asking("eastbound(t1)", "eastbound(t2)", "eastbound('never seen')")
    assert learner.predict(asked).tolist() == [True, False, False]
    with pytest.raises(relearn.RelearnError, match="no variables"):
        task.asking("eastbound(X)")
