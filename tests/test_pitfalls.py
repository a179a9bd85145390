"""Inputs on which rule learners often go wrong. More are among the tests of each part."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import relearn
from benchmarks.exports import rows_agree, swi_agrees_on_rows
from tests.tasks import clauses, examples, facts, learn, things

CLAUSE_LEARNERS = ["foil", "mdl", "progol"]


def test_a_first_line_that_starts_with_a_hash_is_skipped():
    task = relearn.load(text="# pos(t(a)).\npos(t(b)).\nneg(t(c)).\n")
    assert [*map(str, task.examples().terms(task.program.symbols))] == ["t(b)", "t(c)"]


@pytest.mark.parametrize("name", CLAUSE_LEARNERS)
def test_a_constant_that_the_concept_needs_appears_in_the_clause(name):
    text, rows = things(40)
    text += examples("ripe", rows, lambda thing: rows[thing][0] == "red")
    assert clauses(learn(text, name=name)) == ["ripe(A) :- colour(A,red)."]


@pytest.mark.parametrize("name", CLAUSE_LEARNERS)
def test_three_positives_give_a_rule_with_a_body_and_say_what_was_assumed(name):
    text = facts("next", [(f"n{n}", f"n{n + 1}") for n in range(20)])
    learner = learn(text + "pos(skip(n0,n2)). pos(skip(n7,n9)). pos(skip(n12,n14)).", name=name)
    assert clauses(learner) == ["skip(A,B) :- next(A,C), next(C,B)."]
    assert "taken as a sample" in " ".join(learner.run_.notes)


def test_a_gap_in_the_column_that_the_root_tests_is_exported_as_it_is_predicted(swi, judge):
    X = pd.DataFrame({"x": np.arange(60) + 0.5, "z": np.arange(60) % 2})
    learner = relearn.Tree().fit(X, np.where(X["x"] < 20, "low", np.where(X["z"], "odd", "even")))
    assert str(learner).startswith("x ")
    new = pd.DataFrame({"x": [np.nan, np.nan, 3], "z": [0, 1, 1]})
    predicted = learner.predict(new)
    assert predicted.tolist() == ["even", "odd", "low"]
    assert rows_agree(judge, learner, new, predicted)
    assert swi_agrees_on_rows(swi, learner, new, predicted)


@pytest.fixture(scope="module")
def features():
    """Of member n, who has n % 4 loans from before the day of asking. Member 4 has one at it."""
    asked, random = pd.Timestamp("2024-06-01 12:00"), np.random.default_rng(0)
    members = pd.DataFrame({"id": range(60), "asked": asked, "left": np.arange(60) % 4 > 1})
    owners = np.repeat(np.arange(60), np.arange(60) % 4)
    taken = [*(asked - pd.to_timedelta(random.integers(1, 9, len(owners)), "s")), asked]
    loans = pd.DataFrame({"member_id": [*owners, 4], "taken": taken})
    frames = {"members": members, "loans": loans.assign(fee=random.random(len(loans)))}
    task, maker = relearn.load(frames, target="left"), relearn.Features()
    return pd.DataFrame(maker.fit(task).transform(task), columns=maker.get_feature_names_out())


def test_a_row_with_no_children_counts_none_and_has_no_other_aggregate(features):
    features = features.drop(columns="asked")
    is_count = features.columns.str.match("count|exists")
    assert features.loc[0, is_count].eq(0).all() and is_count.any()
    assert features.loc[0, ~is_count].isna().all() and features.loc[3, ~is_count].notna().any()


def test_a_child_row_at_the_examples_very_time_is_left_out(features):
    assert features["count(loans)"].tolist() == [n % 4 for n in range(60)]
    assert features.loc[4].equals(features.loc[0])


def test_it_runs_with_no_home_folder(tmp_path):
    (home := tmp_path / "home").touch()  # a file, so that nothing can be made in it
    done = subprocess.run(
        [sys.executable, "-m", "relearn", "learn", "kb/daughter.pl"],
        env={k: v for k, v in os.environ.items() if not k.startswith("XDG_")} | {"HOME": str(home)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout[:17]) == (0, "daughter(A,B) :- ")
