"""Labels, weights, backgrounds and settings in the forms that only Python can give them."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import relearn
from relearn import Bagging, Bayes, Progol, Tree, Vote
from relearn.errors import DataError, SettingError
from relearn.learners.settings import settings_of

X = pd.DataFrame({"a": np.linspace(-1, 1, 40)})
y = np.where(X.a > 0, "Yes", "No")


@pytest.mark.parametrize("odd", [float("nan"), 1])
def test_a_gap_or_a_number_in_a_list_of_texts_is_no_class(odd):
    with pytest.raises(DataError, match="Unknown label type"):
        Tree().fit(X, [odd, *y[1:].tolist()])


def test_score_drops_the_weights_of_rows_with_no_label():
    tree, wrong = Tree().fit(X, y), X.assign(y=[None, "Yes", *y[2:]])
    assert tree.score(wrong, "y", [100, 38, *[1] * 38]) == 0.5
    with pytest.raises(DataError, match="40 rows"):
        tree.score(X, y, [1, 2])


def test_sql_takes_a_background_that_was_given_as_a_path(tmp_path):
    (path := tmp_path / "kb.pl").write_text("".join(f"size(k{n},{n}).\n" for n in range(40)))
    rows = pd.DataFrame({"id": [f"k{n}" for n in range(40)]})
    assert '"size"' in Tree(background=str(path)).fit(rows, y).to_sql()


def test_sql_does_not_name_its_answer_as_the_labels_are_named():
    rows, database = X.assign(prediction=y), sqlite3.connect(":memory:")
    rows.to_sql("examples", database, index=False)
    assert pd.read_sql(Tree().fit(rows, "prediction").to_sql(), database).columns.is_unique


def test_a_member_does_not_lose_the_settings_of_its_base_unnoticed():
    with pytest.raises(SettingError, match="base of a member"):
        Vote(members=[Bagging(base=Tree(max_depth=1)), Bayes()]).fit(X, y)


def test_the_weights_of_a_vote_may_be_tiny():
    vote = Vote(members="tree,bayes", weights=[1e-5, 1]).fit(X, y)
    assert vote.model.predictor.weights.tolist() == [1e-5, 1]
    for weights in "1,-1", "0,0", "1,nan", "1,inf", "1":
        with pytest.raises(SettingError, match="weights cannot be"):
            Vote(members="tree,bayes", weights=weights).fit(X, y)


def test_every_default_can_be_set_as_it_is_shown():
    for name, known in settings_of(Progol).items():
        if name not in ("background", "links", "time", "text"):
            assert known.parse(known.spell(known.default)) == known.default


def test_tuning_tries_each_setting_of_a_base_on_a_copy():
    bagging, bands = Bagging(base=Tree(), trees=3, jobs=1), abs(X.a) > 0.5
    tuning = relearn.tune(bagging, {"base__max_depth": [1, 4]}, X, bands, folds=2, inner_folds=2)
    assert tuning.trials[0].value > tuning.trials[1].value
    assert "base__max_depth=4" in str(tuning)
    assert bagging.base.max_depth is None


def test_a_tree_for_a_number_is_its_own_theory():
    tree = Tree(max_depth=2).fit(X, X.a * 2)
    assert str(relearn.theory(tree, X, X.a * 2).model) == str(tree)


def test_a_report_gives_the_true_date_as_a_date():
    rows = X.assign(when=pd.date_range("2020-01-01", periods=40))
    [label, _, _], *_ = relearn.report(Tree(max_depth=1).fit(rows, "when"), rows).errors()
    assert label.startswith("2020-0")
