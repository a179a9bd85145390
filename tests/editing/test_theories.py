import numpy as np
import pandas as pd
import pytest

import relearn
from relearn.errors import RelearnError
from tests.tables import mixed, tennis
from tests.tasks import examples, trains

ODD = ["a and b", "x then y", "p, q", "k = v", "{z}", "é *", "in", "1 < 2"]


def odd_table():
    random = np.random.default_rng(0)
    X = pd.DataFrame({name: random.choice(ODD, 600) for name in ODD[:4]})
    X["size in cm"], X["when"] = random.normal(size=600), mixed(600)[0]["seen"]
    X = X.mask(random.random(X.shape) < 0.1)
    first = X[ODD[0]].isin(ODD[:3]) & (X["size in cm"].abs() < 1) | (X["when"] > "2022-01-01")
    return X, np.where(first, ODD[1], np.where(X[ODD[3]].isin(ODD[4:]), ODD[5], ODD[2]))


@pytest.mark.parametrize("name", ["tree", "rules"])
@pytest.mark.parametrize("table", [odd_table(), mixed(400, noise=0.1, gaps=0.15)])
def test_rules_read_back_from_their_text_and_predict_as_the_model(name, table):
    learner = relearn.learner(name).fit(*table)
    theory = relearn.theory(learner, *table)
    again = theory.with_rules([theory.parse(theory.text(rule)) for rule in theory.rules])
    assert (again.applies[:-1] == theory.applies[: len(again.rules) - 1]).all()
    assert np.array(theory.classes)[theory.predicted].tolist() == learner.predict(table[0]).tolist()
    assert sum(figures.support for figures in theory.table()) == len(table[1])
    assert (again.predicted == theory.predicted).all()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("count >= 3", "count >= 3"),
        ("count<3", "count < 3"),
        ("count = 3 and Colour = RED", "count == 3 and colour == 'red'"),
        ("2 <= count < 5", "2 <= count < 5"),
        ("colour not in {red, blue}", "colour in ['green', \"it's pink\"]"),
        ("size is missing", "size != size"),
        ("colour != red *", "colour != 'red'"),
        ("seen > 2021-02-03", "seen > '2021-02-03'"),
    ],
)
def test_a_typed_condition_selects_what_pandas_does(text, query):
    X, y = mixed(300, gaps=0.1)
    theory = relearn.theory(relearn.Rules().fit(X, y), X, y)
    alone = theory.with_rules([theory.parse(f"if {text} then big")])
    assert "99999" not in alone.text(alone.rules[0])
    assert theory.parse(alone.text(alone.rules[0])) == alone.rules[0]
    assert np.flatnonzero(alone.applies[0]).tolist() == X.query(query).index.tolist()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("if outlok = sunny then no", "Did you mean outlook"),
        ("if outlook = suny then no", "Did you mean sunny"),
        ("if outlook > 3 then no", "is a category"),
        ("if outlook = sunny then maybe", "not a known class"),
        ("outlook = sunny", "is not a rule"),
    ],
)
def test_a_bad_rule_is_refused_with_its_cause(text, message):
    with pytest.raises(RelearnError, match=message):
        relearn.theory(relearn.Rules().fit(tennis()), tennis()).parse(text)


def test_the_best_refinement_on_a_table_is_the_missing_condition():
    X, y = mixed(400)
    theory = relearn.theory(relearn.Rules().fit(X, y), X, y)
    theory = theory.with_rules([theory.parse("if size <= 0.5 then warm")])
    best = theory.refinements(0)[0]
    assert (best.condition, best.right, best.wrong) == (
        "colour in {it's pink, red}",
        (y == "warm").sum(),
        0,
    )


@pytest.mark.parametrize("body", ["has_car(A,B), short(B)", "has_car(A,_)", "true"])
def test_refinements_of_a_clause_lead_to_the_concept_and_report_true_counts(body):
    text, cars = trains(80, short=0.5, closed=0.5, tall=0.5)
    task = relearn.load(
        text=text + examples("f", cars, lambda t: any({"short", "closed"} <= c for c in cars[t]))
    )
    theory = relearn.theory(relearn.Mdl().fit(task), task)
    theory = theory.with_rules([theory.parse(f"f(A) :- {body}")])
    found = theory.refinements(0)
    assert (found[0].right, found[0].wrong) == (task.examples().positive.sum(), 0)
    for each in found:
        figures = theory.with_rules([theory.parse(each.rule)]).figures(0)
        assert (figures.right, figures.support) == (each.right, each.right + each.wrong)


def test_an_edited_recursive_theory_is_run_whole():
    task = relearn.load("kb/family.pl")
    learner = relearn.Mdl().fit(task)
    theory = relearn.theory(learner, task)
    assert theory.model == learner.model_
    assert not theory.with_rules(theory.rules[1:]).predicted.any()


def test_a_saved_model_needs_only_the_columns_and_features_that_it_uses(tmp_path):
    task = relearn.load("kb/trains.pl")
    relearn.Tree().fit(task).save(tmp_path / "trains.json")
    figures = relearn.theory(relearn.load_model(tmp_path / "trains.json"), task).table()
    assert [(each.support, each.precision) for each in figures] == [(10, 1), (10, 1)]
    X, y = mixed()
    theory = relearn.theory(relearn.Rules().fit(X, y), X[["size", "colour"]], y)
    assert theory.confusion().trace() == len(y)
