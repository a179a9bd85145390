"""Three databases run exported SQL, and have to predict as the model does."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import relearn
from benchmarks.exports import atoms_agree, rows_agree
from relearn.cli.commands import main
from relearn.errors import RelearnError
from tests.features.test_queries import as_facts, shop
from tests.formats.test_rule_export import DETAILED
from tests.tables import awkward, mixed
from tests.tasks import examples, facts


@pytest.mark.parametrize("learner", DETAILED, ids=repr)
def test_gaps_dates_and_unseen_categories(judge, learner):
    (X, y), (new, _) = mixed(noise=0.2, gaps=0.15), mixed(seed=1, gaps=0.2)
    y[X["seen"] > "2021-11-11"] = "late"
    new.loc[::7, "colour"], new.loc[::11, "colour"], new.loc[::13, "size"] = "mauve", " RED", np.inf
    assert "seen" in str(learner.fit(X, y))
    assert rows_agree(judge, learner, new, learner.predict(new))


@pytest.mark.parametrize("learner", DETAILED, ids=repr)
def test_awkward_names_and_values(judge, learner):
    new = awkward(seed=1)[0]
    learner.fit(*awkward())
    assert len(learner.model.predictor.used) >= 4
    assert rows_agree(judge, learner, new, learner.predict(new))


def test_a_regression_tree_on_numbers_that_are_stored_as_text(judge):
    X = mixed(gaps=0.1)[0].drop(columns="seen")
    learner = relearn.Tree().fit(X, X["size"].fillna(9) / 3 + X["count"].fillna(0))
    stored = X.assign(size=X["size"].map(str).replace("nan", "?"), count=X["count"].map(str))
    assert rows_agree(judge, learner, stored, learner.predict(X))


def test_a_category_of_numbers_that_is_stored_as_numbers(judge):
    X = pd.DataFrame({"zone": pd.Categorical([1, 2, 3, 4] * 10)})
    learner = relearn.Tree().fit(X, X["zone"].isin([1, 3]))
    assert rows_agree(judge, learner, X.astype(float), [True, False] * 20)


@pytest.mark.parametrize(
    ("separator", "texts"),
    [
        (",", ["$50", '"$1,200.50"', "-$7", "(30)", "9-", "12", "3", "n/a"]),
        (",", ["50%", "1%", "-7%", "12.5 %", "9", "30%", "3", "n/a"]),
        (";", ["50", "1.200,50", "-7,5", "1.234", "2,5 €", "12", "0,25", "-"]),
    ],
)
def test_numbers_as_a_spreadsheet_wrote_them(judge, files, separator, texts):
    rows = [f"{text}{separator}k{n}" for n, text in enumerate(texts)] * 6
    [path] = files(sums_csv="\n".join([f"sum{separator}kind", *rows]))
    task = relearn.load(path, target="kind")
    learner = relearn.Tree().fit(task)
    stored = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
    assert len(set(learner.predict(task))) >= 7
    assert rows_agree(judge, learner, stored, learner.predict(task))


def test_words_that_a_database_stores_as_booleans_and_times(judge):
    X = pd.DataFrame({"paid": ["yes", "no"] * 20, "at": ["9:00", "9:00", "17:30", "17:30"] * 10})
    learner = relearn.Tree().fit(X, y := (X["paid"] == "yes") & (X["at"] == "9:00"))
    stored = X.assign(paid=X["paid"] == "yes", at=X["at"].str.zfill(5) + ":00\t")
    assert learner.predict(stored).tolist() == y.tolist()
    assert rows_agree(judge, learner, stored, y)


def test_the_order_of_a_sum_decides_nothing(judge):
    """0.1 + 0.2 and 0.3 are one total, though the labels would reward telling them apart."""
    parts = {f"e{n}": [(0.1, 0.2), (0.3,), (0.05, 0.25), (0.9, 0.1)][n % 4] for n in range(80)}
    text = facts("part", [(e, f"{e}_{k}", x) for e in parts for k, x in enumerate(parts[e])])
    task = relearn.load(text=text + examples("big", parts, lambda e: sum(parts[e]) > 0.3))
    maker = relearn.Features().fit(task)
    sums = [n for n, name in enumerate(maker.get_feature_names_out()) if name.startswith("sum{")]
    assert set(maker.transform(task)[:, sums[0]]) == {0.3, 1.0}
    assert atoms_agree(judge, relearn.Tree().fit(task), task)


@pytest.mark.parametrize("learner", DETAILED[1::2], ids=repr)
def test_counts_and_aggregates_on_new_background(judge, learner):
    random = np.random.default_rng(0)

    def task(seed):
        people, orders = shop(seed)
        mean = orders.groupby("customer")["amount"].mean()
        labels = examples(
            "good", people["customer"], lambda c: (mean.get(c, 0) > 5) ^ (random.random() < 0.2)
        )
        return relearn.load(text=as_facts(orders) * 2 + labels)

    assert "mean{" in str(learner.fit(task(0)))
    assert atoms_agree(judge, learner, task(1))


def test_a_table_that_links_into_a_knowledge_base(judge):
    people, orders = shop()
    rich = people["customer"].map(orders.groupby("customer")["amount"].sum()) > 15
    background = relearn.load(text=as_facts(orders))
    learner = relearn.Tree(background=background).fit(
        people, np.where(people["age"] > 50, "old", rich)
    )
    found = judge.run(learner.to_sql(table="people", with_facts=True), {"people": people})
    predicted = dict(zip(found["customer"], found["prediction"], strict=True))
    assert [*map(predicted.get, people["customer"])] == learner.predict(people).tolist()


BACKGROUND = """
edge(a,b). edge(b,c). edge(c,a). edge(c,'it''s, %2C'). edge(1,2). edge(2,2.5). road(b,1). road(2,a).
weight(a,1). weight(b,2.5). weight(c,heavy). weight(1,-3). open.
link(X,Y) :- edge(X,Y) ; road(X,Y).
sign(X,S) :- number(X), ( X > 0 -> S = 1 ; X < 0 -> S = -3 ; S = a ).
most(X,Y,X) :- X >= Y, !.
most(_,Y,Y).
"""
TERMS = "a; b; c; 'it''s, %2C'; 1; 2; 2.5; -3; []; [a]; [1,2]; [2,1]; [[1,2],'it''s, %2C',a]; w(1,[1,2]); w(2,a)"


@pytest.mark.parametrize(
    "theory",
    [
        "p(A,B) :- edge(A,C), edge(C,B), \\+ road(A,_), open.",
        "p(A,A). p(a,_).",
        "p(A,B) :- edge(A,_), road(_,B), A \\= B.",
        "p(A,B) :- link(A,C), link(C,B), not((edge(B,D), road(D,_))).",
        "p(A,B) :- edge(A,B). p(A,B) :- edge(A,C), p(C,B).",
        "p(A,B) :- road(A,B). p(A,B) :- p(A,C), edge(C,B). p(A,B) :- road(A,C), p(C,B).",
        "p(A,B) :- edge(A,B). p(A,B) :- road(A,B). p(A,B) :- p(A,C), p(C,B).",
        "p(A,B) :- edge(A,B). p(A,B) :- q(A,C), road(C,B). q(A,B) :- p(A,B).",
        "p(A,B) :- weight(A,W), number(W), number(B), W * 2 - 1 >= B / 2.",
        "p(A,B) :- integer(A), integer(B), A mod 2 =:= 1, B // 2 + abs(A) < 4.",
        "p(A,B) :- number(A), number(B), 0.1 + 0.2 > 0.3, A + B < 86400 * 365 * 100.",
        "p(A,B) :- sign(A,B).",
        "p(A,B) :- integer(A), integer(B), most(A,B,M), M == A.",
        "p(A,B) :- atom(A), compound(B). p(A,B) :- float(A), is_list(B).",
        "p(A,B) :- is_list(B), member(A,B).",
        "p(A,B) :- is_list(A), length(A,B).",
        "p(A,B) :- is_list(A), last(A,B).",
        "p(w(X,Y),B) :- B = [X|_], is_list(Y). p(w(_,Y),Y).",
        "p([],[]). p([H|T],R) :- p(T,S), append(S,[H],R).",
        "p(A,B) :- atom(A), A \\== [], name(A,[C|_]), integer(B), C =:= 96 + B.",
    ],
)
def test_clauses_on_every_pair_of_terms(judge, files, theory):
    [path] = files(theory_pl=theory)
    questions = facts("p", product(TERMS.split("; "), repeat=2))
    learner, task = relearn.load_model(path), relearn.load(text=BACKGROUND + questions, target="p")
    assert 0 < learner.predict(task).sum() < 200
    assert atoms_agree(judge, learner, task)


def test_without_background_every_predicate_is_a_table(judge, files):
    [path] = files(theory_pl="p(A,B) :- succ(A,B), B > 1. p(A,B) :- succ(A,C), p(C,B).")
    frames = {
        "succ": pd.DataFrame({"c1": [0, 1, 7], "c2": [1, 7, 9]}),
        "asked": pd.DataFrame({"c1": [0, 0, 7], "c2": [1, 9, 8]}),
    }
    found = judge.run(relearn.load_model(path).to_sql(table="asked"), frames)
    assert sorted(found.itertuples(index=False, name=None)) == [(0, 1, 0), (0, 9, 1), (7, 8, 0)]


@pytest.mark.parametrize(
    ("theory", "reason"),
    [
        ("p(A,B) :- edge(A,B). p(A,B) :- p(A,C), road(C,D), p(D,B).", "calls it twice"),
        ("p(A,B) :- once(edge(A,C)), road(C,B).", "only the first"),
        ("p(A,B) :- findall(C,edge(A,C),B).", "findall/3"),
        ("p(A,B) :- B is sqrt(A).", "sqrt/1"),
        ("p(A,B) :- edge(A,B), \\+ p(B,A).", "inside a negation"),
    ],
)
def test_what_sql_cannot_say_is_refused_with_the_reason(files, theory, reason):
    [path] = files(theory_pl=theory)
    with pytest.raises(RelearnError, match=reason):
        relearn.load_model(path).to_sql(relearn.load(text=BACKGROUND))


@pytest.mark.parametrize(
    ("theory", "background", "reason"),
    [
        ("p(A) :- q(A).", "q('1'). p(1).", "store alike"),
        ("p(A) :- q(A,1).", "q(a,'1'). p(a).", "store alike"),
        ("p(A) :- q(A,B), atom(B).", "q(a,'Paris (France)'). p(a).", "unclear as text"),
        ("p(A) :- q(A,B), number(B).", "q(a,'1.2.3'). p(a).", "unclear as text"),
    ],
)
def test_terms_that_a_database_would_confuse_are_refused(files, theory, background, reason):
    [path] = files(theory_pl=theory)
    with pytest.raises(RelearnError, match=reason):
        relearn.load_model(path).to_sql(relearn.load(text=background))


def test_an_atom_that_begins_with_a_digit_is_no_number(judge, files):
    [path] = files(theory_pl="p(A) :- q(A,B), number(B), between(1,5,B). p(A) :- q(A,'f(x)').")
    text = "q(a,'3rd'). q(b,3). q(c,2.5). q(d,'f(x)'). q(e,'2020-01-01'). p(a). p(b). p(c). p(d). p(e)."
    assert atoms_agree(judge, relearn.load_model(path), relearn.load(text=text, target="p"))


def test_the_command(judge, files):
    run = CliRunner().invoke
    assert run(main, ["learn", "kb/trains.pl", "-o", "m.json"]).exit_code == 0
    script = run(main, ["show", "m.json", "kb/trains.pl", "--as", "sql", "--with-facts"]).stdout
    found = judge.run(script)
    task = relearn.load("kb/trains.pl")
    eastbound = task.program.symbols.rows(task.examples().columns[:, task.examples().positive])
    assert sorted(found["c1"][found["prediction"] == 1]) == sorted(train for (train,) in eastbound)
    assert run(main, ["show", "m.json", "--table", "t"]).exit_code == 2
