import json
import re

import numpy as np
import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main
from relearn.errors import RelearnError
from relearn.formats.dot import explanation_as_dot
from relearn.learners import CLASSES
from relearn.models.explanations import outline
from tests.tables import mixed, numbers, tennis
from tests.tasks import closure, facts, pairs_of


def written(files, theory, background):
    (path,) = files(theory_pl=theory)
    return relearn.load_model(path), relearn.load(text=background)


def lines(explanation):
    return [(depth, reason.text, reason.holds) for depth, reason, _ in outline(explanation.reasons)]


def test_a_proof_goes_down_to_facts_through_the_background(files):
    background = (
        "parent(X,Y) :- mother(X,Y).\nparent(X,Y) :- father(X,Y).\nmother(a,b). father(b,c)."
    )
    learner, task = written(files, "grand(A,B) :- parent(A,C), parent(C,B), A \\= B.", background)
    assert str(learner.explain(task, "grand(a,c)")).split("\n") == [
        "grand(a,c): true, with probability 1.000.",
        "  grand(a,c)  % rule 1",
        "    parent(a,b)",
        "      mother(a,b)",
        "    parent(b,c)",
        "      father(b,c)",
        "    a \\= c",
    ]


@pytest.mark.parametrize("step", ["r(A,C), r(C,B)", "r(A,C), e(C,B)", "e(A,C), r(C,B)"])
def test_every_proof_on_a_cyclic_graph_is_sound_and_finite(files, step):
    edges = [
        (f"n{a}", f"n{b}") for a, b in [(0, 1), (1, 2), (2, 0), (2, 3), (3, 3), (3, 4), (5, 0)]
    ]
    learner, task = written(files, f"r(A,B) :- {step}.\nr(A,B) :- e(A,B).", facts("e", edges))
    for pair in pairs_of([f"n{n}" for n in range(6)]):
        explanation = learner.explain(task, "r({},{})".format(*pair))
        assert (explanation.prediction == "true") == (pair in closure(edges))
        for _, reason, _ in outline(explanation.reasons if pair in closure(edges) else []):
            own, parts = (tuple(re.findall(r"n\d", r.text)) for r in [reason]), reason.parts
            ends = [re.findall(r"n\d", part.text) for part in parts]
            if parts:
                assert (ends[0][0], ends[-1][1]) == next(own)
            else:
                assert reason.text.startswith("e(")
                assert next(own) in edges


def test_a_proof_may_be_deeper_than_pythons_stack(files):
    chain = facts("e", [(n, n + 1) for n in range(1500)])
    learner, task = written(files, "r(A,B) :- e(A,B).\nr(A,B) :- e(A,C), r(C,B).", chain)
    explanation = learner.explain(task, "r(0,1500)")
    assert max(depth for depth, _, _ in lines(explanation)) == 1500
    assert json.dumps(explanation.as_dict())


def test_a_failure_shows_the_furthest_bindings_and_what_defeats_a_negation(files):
    theory = "f(T) :- car(T,C), short(C), closed(C).\nf(T) :- \\+ bad(T).\nf(z).\nbad(T) :- car(T,C), \\+ short(C)."
    learner, task = written(files, theory, "car(t,a). car(t,b). short(b). closed(a).")
    assert [line for line in lines(learner.explain(task, "t")) if line[0]] == [
        (1, "car(t,b)", True),
        (1, "short(b)", True),
        (1, "closed(b)", False),
        (1, "\\+ bad(t)", False),
        (2, "bad(t)", True),
        (3, "car(t,a)", True),
        (3, "\\+ short(a)", True),
        (1, "the head does not match", False),
    ]


def test_an_error_and_an_unknown_name_are_named(files):
    learner, task = written(files, "f(A) :- size(A,S), S > 2.", "size(a,big).")
    assert "big" in learner.explain(task, "a").reasons[0].parts[-1].note
    assert learner.explain(task, "f(b)").warnings == ["b is nowhere in the sources."]
    with pytest.raises(RelearnError, match="not an example of f/1"):
        learner.explain(task, "g(a,b)")


def test_an_open_class_is_that_of_the_first_rule(files):
    learner, task = written(files, "k(A,x) :- p(A).\nk(A,y) :- q(A).", "p(a). q(a). q(b).")
    assert [learner.explain(task, f"k({a},_)").example for a in "ab"] == ["k(a,x)", "k(b,y)"]


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize("classes", [2, 3])
def test_every_learner_explains_the_prediction_that_it_makes(name, classes):
    X, y = mixed(200, noise=0.05, gaps=0.1)
    learner = relearn.learner(name).fit(X, y if classes == 3 else y == "big")
    predicted, shares = learner.predict(X), learner.predict_proba(X)
    for row in range(0, 200, 23):
        explanation = learner.explain(X, row + 1)
        assert explanation.prediction == str(predicted[row]).lower()
        assert explanation.probability == pytest.approx(shares[row].max())
        amounts = [r.amount for r in explanation.reasons if r.amount is not None]
        if "share of the vote" in explanation.heading:
            assert sum(amounts) == pytest.approx(shares[row].max())
        elif "log-odds" in explanation.heading:
            assert 1 / (1 + np.exp(-sum(amounts))) == pytest.approx(shares[row].max())
        else:
            assert explanation.reasons[-1].holds
        assert not any(reason.text == "the other columns" for reason in explanation.reasons)


def test_a_linear_models_contributions_are_its_terms():
    X, y = numbers()
    learner = relearn.Logistic().fit(X, y)
    terms = learner.model_.predictor.slopes[:, 0] * (X[4] - learner.model_.predictor.means)
    found = {r.text.split()[0]: r.amount for r in learner.explain(X, 5).reasons[1:]}
    sign = 2 * learner.predict(X)[4] - 1
    assert [found[f"c{n + 1}"] for n in range(4)] == pytest.approx(sign * terms)


@pytest.mark.parametrize("name", ["boost", "forest"])
def test_the_columns_that_matter_get_the_credit(name):
    X, _ = numbers(600)
    learner = relearn.learner(name).fit(X, 5 * X[:, 2] + 0.01)
    row = int(X[:, 2].argmax())
    base, first, *others = learner.explain(X, row + 1).reasons
    assert first.text.startswith("c3 is")
    assert base.amount == pytest.approx(5 * X[:, 2].mean(), abs=0.3)
    assert sum(r.amount for r in (base, first, *others)) == pytest.approx(learner.predict(X)[row])
    assert next(iter(learner.importance())) == "c3"
    assert sum(learner.importance().values()) == pytest.approx(1)


def test_a_feature_is_shown_as_its_query():
    task = relearn.load("kb/trains.pl")
    example = str(task.examples().terms(task.program.symbols)[0])
    assert "has_car(A,B)" in str(relearn.Boost().fit(task).explain(task, example))


def test_a_row_that_is_not_there_is_refused():
    with pytest.raises(RelearnError, match="no row has the number 15"):
        relearn.Tree().fit(tennis()).explain(tennis(), 15)


def test_names_stay_text_in_dot_and_html():
    odd = 'a"];\\N <b>&amp;'
    X, y = [[odd], ["plain"]] * 6, [odd, "no"] * 6
    learner = relearn.Tree().fit(X, y)
    for text in learner.export("dot"), explanation_as_dot(learner.explain(X, 1)):
        assert 'a\\"];\\\\N <b>&amp;amp;' in text
        assert "<b>" not in re.sub(r'"(?:[^"\\]|\\.)*"', "", text)
    assert "&lt;b&gt;" in learner._repr_html_()
    assert "<b>" not in learner.explain(X, 1)._repr_html_()


def test_a_drawn_tree_has_an_edge_to_each_node_but_the_root():
    text = relearn.Tree().fit(tennis()).export("dot")
    nodes, ends = re.findall(r"^  (n\d+) \[", text, re.M), re.findall(r"-> (n\d+)", text)
    assert (nodes[1:], text.count("rounded")) == (ends, 5)


def test_the_command_takes_a_theory_written_by_hand(files):
    files(mine_pl="daughter(A,B) :- parent(B,A).", cut_pl="daughter(A,B) :- parent(B,A), !.")

    def run(line):
        return CliRunner().invoke(main, line.split())

    assert json.loads(run("test mine.pl kb/daughter.pl --json").stdout)["recall"] == 1
    (rule,) = json.loads(run("rules mine.pl kb/daughter.pl --json").stdout)["rules"]
    assert (rule["right"], rule["recall"]) == (4, 1) and rule["support"] > 4
    assert "cannot have a cut" in run("show cut.pl").stderr
    files(data_pl="pos(daughter(a,b)).")
    assert "not a relearn model" in run("test data.pl mine.pl").stderr


def test_a_goal_that_denies_itself_is_explained_as_it_is_predicted(files):
    [path] = files(theory_pl="p(A) :- \\+ p(A).")
    learner, task = relearn.load_model(path), relearn.load(text="pos(p(a)).")
    assert learner.explain(task, "p(a)").prediction == str(learner.predict(task)[0]).lower()


def test_a_theory_keeps_what_it_declares(files):
    [path] = files(theory_pl=":- dynamic z/1.\np(A) :- \\+ z(A).")
    relearn.load_model(path).save("m.json")
    assert ":- dynamic z/1." in relearn.load_model("m.json").export()
