"""What `foil` and `mdl` both have to get right."""

import random
import re
from functools import partial
from itertools import product

import pytest

import relearn
from relearn.resources import bundled
from tests import tasks
from tests.tasks import (
    clauses,
    closure,
    examples,
    facts,
    family,
    meanings,
    mistakes,
    pairs_of,
    things,
)

PEOPLE, PARENTS = family(16)
ANCESTORS = closure(PARENTS)
GRANDPARENTS = {(a, c) for a, b in PARENTS for other, c in PARENTS if b == other}
TWO_STEPS = ["grandparent(A,B) :- parent(A,C), parent(C,B)."]
EAGER = {"foil": {"prune": False}, "mdl": {"cost": "size+errors"}}
WIDER = {"foil": {"beam": 12, "lookahead": 3}, "mdl": {"beam": 12, "max_vars": 8}}


@pytest.fixture(params=["foil", "mdl"])
def learner_name(request):
    return request.param


@pytest.fixture
def learn(learner_name):
    return partial(tasks.learn, name=learner_name)


def kin(name, pairs):
    return examples(name, pairs_of(PEOPLE), lambda *pair: pair in pairs)


@pytest.mark.parametrize("path", sorted(bundled("kb").glob("*.pl")), ids=lambda path: path.stem)
def test_each_sample_gives_the_result_that_it_states(learner_name, path, swi):
    expected = re.findall(r"^%   (.*)$", path.read_text().partition("% Expected:")[2], re.MULTILINE)
    task = relearn.load(path)
    learner = relearn.learner(learner_name).fit(task)
    assert len(clauses(learner)) == len(expected)
    assert learner_name != "mdl" or clauses(learner) == expected
    labelled = task.examples()
    proved = swi.proved(path, learner.export("prolog"), labelled.terms(task.program.symbols))
    assert proved == labelled.positive.tolist()


def test_relative_from_ancestor(learn):
    related = {(b, d) for a, b in ANCESTORS for c, d in ANCESTORS if a == c}
    related |= ANCESTORS | {(b, a) for a, b in ANCESTORS}
    learner = learn(facts("ancestor", ANCESTORS) + kin("relative", related), recursion=False)
    assert mistakes(learner) == 0
    assert len(clauses(learner)) <= 3


def test_inequality_where_it_is_needed(learn):
    siblings = {(b, d) for a, b in PARENTS for c, d in PARENTS if a == c and b != d}
    (clause,) = clauses(learn(facts("parent", PARENTS) + kin("sibling", siblings)))
    assert meanings([clause]) == meanings(["sibling(A,B) :- parent(C,A), parent(C,B), A \\= B."])


@pytest.mark.parametrize("seed", range(6))
def test_one_wrong_negative_and_one_repeat_leave_the_two_step_rule(learn, seed):
    draw = random.Random(seed)
    wrong, *positives = draw.sample(sorted(GRANDPARENTS), 9)
    negatives = [
        *draw.sample(sorted(set(pairs_of(PEOPLE)) - GRANDPARENTS), 30),
        *PARENTS[:4],
        wrong,
    ]
    rows = [*positives, positives[0], *negatives]
    learner = learn(
        facts("parent", PARENTS) + examples("grandparent", rows, lambda *p: p in positives)
    )
    assert clauses(learner) == TWO_STEPS
    assert learner.run_.train.mistakes() == [
        f"Negative but covered: grandparent({','.join(wrong)})."
    ]
    assert "repeated example" in learner.run_.warnings[0]


def test_an_example_with_both_labels_is_reported_and_treated_as_noise(learn):
    both = f"grandparent({','.join(min(GRANDPARENTS))})"
    learner = learn(facts("parent", PARENTS) + kin("grandparent", GRANDPARENTS) + f"neg({both}).")
    assert clauses(learner) == TWO_STEPS
    assert f"treated as noise: {both}" in learner.run_.warnings[0]


def test_a_clean_task_with_one_positive_is_fitted_exactly(learn):
    text = "part(a,x). part(b,y). part(c,z). part(c,w). red(x). red(y). red(z). big(x). big(w)."
    learner = learn(text + " pos(good(a)). neg(good(b)). neg(good(c)).")
    assert mistakes(learner) == 0
    assert sorted(re.findall(r"\w+(?=\()", clauses(learner)[0])) == ["big", "good", "part", "red"]


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_memorised(learn, seed):
    text, rows = things(400, seed)
    draw = random.Random(seed)

    def label(thing):
        colour, shape, _ = rows[thing]
        return (colour == "red" and shape == "round") != (draw.random() < 0.1)

    (clause,) = clauses(learn(text + examples("good", rows, label)))
    assert sorted(re.findall(r"\w+\(A,\w+\)", clause)) == ["colour(A,red)", "shape(A,round)"]


def test_random_labels_give_next_to_no_rules(learn):
    text, rows = things(200)
    draw = random.Random(0)
    learner = learn(text + examples("good", rows, lambda _: draw.random() < 0.4))
    assert len(clauses(learner)) <= 1
    assert "To search further" in learner.run_.notes[-1]


def test_no_clause_names_an_example_or_its_row_number(learn, learner_name):
    ids = range(1, 61)
    text = facts("serial", [(n, 1000 + n) for n in ids]) + facts(
        "name", [(n, f"x{n}") for n in ids]
    )
    text += facts("odd", ids[::2]) + examples("early", ids, lambda n: n <= 30)
    assert not re.search(r"\d", " ".join(clauses(learn(text, **EAGER[learner_name]))))


def test_thresholds_on_tiny_numbers_select_the_right_rows(learner_name, swi, files):
    sizes = {f"o{n}": (n * 37 % 100 + 1) * 1e-7 for n in range(100)}
    rows = [(thing, f"{size:.9f}") for thing, size in sizes.items()]
    (path,) = files(bk_pl=facts("size", [*rows, ("odd", "unknown")]))
    labelled = examples("mid", [*sizes, "odd"], lambda o: 2.05e-6 < sizes.get(o, 0) < 6.05e-6)
    task = relearn.load(path, text=labelled)
    learner, given = relearn.learner(learner_name).fit(task), task.examples()
    assert (len(clauses(learner)), mistakes(learner)) == (1, 0)
    assert "number(B)" in clauses(learner)[0]
    atoms = given.terms(task.program.symbols)
    assert swi.proved(path, learner.export(), atoms) == given.positive.tolist()


def test_an_offset_appears_as_a_constant(learn):
    rows = pairs_of(range(10))
    text = examples("next", rows, lambda x, y: y == x + 1)
    assert clauses(learn(text)) in (["next(A,B) :- B is A+1."], ["next(A,B) :- A is B-1."])
    sums = facts("add", [(x, y, x + y) for x, y in rows])
    assert clauses(learn(sums + text)) in (
        ["next(A,B) :- add(A,1,B)."],
        ["next(A,B) :- add(1,A,B)."],
    )


def test_a_constant_as_the_input_of_a_rule(learn):
    modes = ":- modeh(1,next(+n,+n)). :- modeb(1,add(+n,#n,-n)).\nadd(X,Y,Z) :- Z is X + Y.\n"
    text = modes + examples("next", pairs_of(range(10)), lambda x, y: y == x + 3)
    assert clauses(learn(text)) == ["next(A,B) :- add(A,3,B)."]


def kind_of(colour, shape, _):
    return "apple" if colour == "red" else "pea" if shape == "round" else "box"


def test_a_class_in_the_head_from_positives_alone(learn):
    text, rows = things(60)
    learner = learn(text + facts("kind", [(o, kind_of(*row)) for o, row in rows.items()]), "kind/2")
    assert "kind(A,apple) :- colour(A,red)." in clauses(learner)
    assert "only the output given" in learner.run_.notes[0]
    text, rows = things(40, seed=1)
    fresh = examples(
        "kind", product(rows, ["apple", "pea", "box"]), lambda o, k: kind_of(*rows[o]) == k
    )
    assert learner.score(relearn.load(text=text + fresh)) == 1


def test_table_rows_as_facts(learn):
    rows = [(n, *row, kind_of(*row)) for n, row in enumerate(things(60)[1].values())]
    learner = learn(facts("row", rows), "row/5")
    assert "row(_,red,_,_,apple)." in clauses(learner)
    assert mistakes(learner) == 0


def test_play_tennis_as_facts_is_fitted_exactly(learn):
    no = "sunny hot high weak; sunny hot high strong; rain cool normal strong; sunny mild high weak; rain mild high strong"
    yes = (
        "overcast hot high weak; rain mild high weak; rain cool normal weak; "
        "overcast cool normal strong; sunny cool normal weak; rain mild normal weak; "
        "sunny mild normal strong; overcast mild high strong; overcast hot normal weak"
    )
    days = [
        (*day.split(), play) for text, play in ((no, "no"), (yes, "yes")) for day in text.split(";")
    ]
    learner = learn(facts("play", days), "play")
    assert "play(overcast,_,_,_,yes)." in clauses(learner)
    assert {rule.covers.assumed for rule in learner.model_.rules} == {0}
    assert mistakes(learner) == 0


def test_three_hundred_classes(learn):
    rows = [(f"o{n}", n % 300) for n in range(900)]
    text = facts("code", [(o, f"c{k}") for o, k in rows]) + facts(
        "kind", [(o, f"k{k}") for o, k in rows]
    )
    learned = clauses(learn(text, "kind"))
    assert learned == [f"kind(A,k{k}) :- code(A,c{k})." for k in range(300)]


def test_a_sample_of_positives_gives_the_general_rule(learn):
    _, parents = family(60)
    pairs = sorted({(a, c) for a, b in parents for other, c in parents if b == other})
    learner = learn(facts("parent", parents) + facts("grandparent", pairs[::3]), "grandparent")
    assert clauses(learner) == TWO_STEPS
    assert "taken as a sample" in learner.run_.notes[0]


def test_three_distant_pairs_give_the_whole_ancestor_relation(learn):
    line = [(f"g{n}", f"g{n + 1}") for n in range(9)]
    text = facts("mother", line[::3] + line[1::3]) + facts("father", line[2::3])
    text += facts("mother", [("m1", "g3"), ("m2", "g6")]) + facts(
        "father", [("f1", "g1"), ("f2", "g5")]
    )
    learner = learn(text + "pos(anc(g0,g1)). pos(anc(g1,g6)). pos(anc(g4,g8)).")
    everyone = pairs_of([f"g{n}" for n in range(10)])
    assert (
        learner.score(relearn.load(text=text + examples("anc", everyone, lambda a, b: a < b))) == 1
    )


def test_the_closed_world_is_a_setting(learn):
    text = facts("parent", PARENTS) + facts("ancestor", ANCESTORS)
    learner = learn(text, "ancestor", closed_world=True)
    assert clauses(learner)[0] == "ancestor(A,B) :- parent(A,B)."
    assert (len(clauses(learner)), mistakes(learner)) == (2, 0)
    assert "Every other combination" in learner.run_.notes[0]


@pytest.mark.parametrize("bias", ["", "head_pred(lt,2). body_pred(succ,2). enable_recursion.\n"])
def test_less_than_from_successor(learn, bias):
    text = facts("succ", [(n, n + 1) for n in range(10)])
    base, step = clauses(learn(bias + text + examples("lt", pairs_of(range(11)), int.__lt__)))
    assert base == "lt(A,B) :- succ(A,B)."
    assert step in ("lt(A,B) :- succ(A,C), lt(C,B).", "lt(A,B) :- succ(C,B), lt(A,C).")


def test_directions_for_one_predicate_leave_the_rest_to_be_inferred(learn):
    bias = "head_pred(reach,2). body_pred(parent,2). enable_recursion. direction(reach,(in,out)).\n"
    learner = learn(bias + facts("parent", PARENTS) + kin("reach", ANCESTORS))
    assert (len(clauses(learner)), mistakes(learner)) == (2, 0)


def test_no_rule_proves_an_example_from_itself(learn):
    inverse = facts("child", [(b, a) for a, b in PARENTS]) + facts("parent", PARENTS)
    leaks = facts("ancestor", ANCESTORS) + "descendant(X,Y) :- ancestor(Y,X).\n"
    learner = learn(inverse + leaks + kin("ancestor", ANCESTORS))
    assert learner.score(relearn.load(text=inverse + kin("ancestor", ANCESTORS))) == 1
    assert [w for w in learner.run_.warnings if "hidden" in w or "depends on the target" in w][1]


def test_coverage_is_that_of_the_whole_recursive_program(learner_name, swi, files):
    (path,) = files(bk_pl="wrap(L,M) :- L = [a|R], append(M,[b],R).\nempty([]).\n")
    words = [list(word) for size in range(7) for word in product("ab", repeat=size)]
    words += [list("a" * n + "b" * n) for n in (5, 9)]  # their shorter forms are not examples
    rows = [(f"[{','.join(word)}]",) for word in words]
    balanced = {f"[{','.join('a' * n + 'b' * n)}]" for n in range(10)}
    task = relearn.load(path, text=examples("s", rows, balanced.__contains__))
    learner = relearn.learner(learner_name).fit(task)
    assert clauses(learner) == ["s(A) :- empty(A).", "s(A) :- wrap(A,B), s(B)."]
    proved = swi.proved(path, learner.export(), task.examples().terms(task.program.symbols))
    assert sum(proved) == sum(rule.covers.positives for rule in learner.model_.rules) == 6


def test_lists_need_no_background(learn):
    rows = [
        (x, list(word)) for x in range(3) for n in range(4) for word in product(range(3), repeat=n)
    ]
    assert clauses(learn(examples("mem", rows, lambda x, items: x in items))) == [
        "mem(A,B) :- B = [A|_].",
        "mem(A,B) :- B = [_|C], mem(A,C).",
    ]


def test_comparisons_that_rules_define_are_called_with_bound_arguments(learn, learner_name):
    ages = dict(zip(PEOPLE, random.Random(0).sample(range(90), len(PEOPLE)), strict=True))
    text = facts("age", ages.items()) + "more(X,Y) :- X > Y.\ndiffer(X,Y) :- X \\= Y.\n"
    text += "head_pred(older,2). body_pred(age,2). body_pred(more,2). body_pred(differ,2).\n"
    text += examples("older", pairs_of(PEOPLE), lambda a, b: ages[a] > ages[b])
    for settings in ({}, WIDER[learner_name]):
        learner = learn(text, **settings)
        assert clauses(learner) == ["older(A,B) :- age(A,C), age(B,D), more(C,D)."]
        assert not learner.run_.notes


def test_accessors_given_as_facts_with_variables(learn):
    text = "left(pair(X,_),X). right(pair(_,Y),Y). hot(red). hot(pink). big(x).\n"
    rows = [f"pair({c},{s})" for c in ("red", "pink", "blue", "grey") for s in "xyz"]
    learner = learn(text + examples("good", rows, lambda row: row[5] in "rp"))
    assert clauses(learner) == ["good(A) :- left(A,B), hot(B)."]


def test_ill_typed_candidates_are_dropped_and_counted(learn):
    text = "head([H|_],H). tail([_|T],T). even(X) :- 0 is X mod 2.\n"
    text += ":- modeh(1,f(+t)). :- modeb(1,head(+t,-t)). :- modeb(1,tail(+t,-t)). :- modeb(1,even(+t)).\n"
    rows = [([x, y, 1],) for x, y in pairs_of(range(4))]
    learner = learn(text + examples("f", rows, lambda items: items[1] % 2 == 0))
    assert clauses(learner) == ["f(A) :- tail(A,B), head(B,C), even(C)."]
    assert re.match(r"Dropped \d+ candidates that raised an error", learner.run_.notes[0])


def test_an_anonymous_variable_under_negation_exports_exactly(learner_name, swi, files):
    (path,) = files(bk_pl=facts("parent", PARENTS) + facts("person", PEOPLE))
    childless = set(PEOPLE) - {parent for parent, _ in PARENTS}
    task = relearn.load(path, text=examples("childless", PEOPLE, childless.__contains__))
    learner = relearn.learner(learner_name).fit(task)
    assert clauses(learner) == ["childless(A) :- \\+ parent(A,_)."]
    atoms = task.examples().terms(task.program.symbols)
    assert swi.proved(path, learner.export(), atoms) == [person in childless for person in PEOPLE]


@pytest.mark.parametrize("name", ["'Is Odd'", "length", "close", "'a''b\\n'", "mod"])
def test_odd_and_protected_names_export(learner_name, swi, files, name):
    (path,) = files(bk_pl="'has part'('A 1','x,y'). 'has part'(b,\"z\"). 'has part'(c,'x,y').")
    rows = pairs_of(["'A 1'", "b", "c"])
    task = relearn.load(path, text=examples(name, rows, lambda x, y: (x == "b") == (y == "b")))
    learner, given = relearn.learner(learner_name).fit(task), task.examples()
    atoms = given.terms(task.program.symbols)
    assert swi.proved(path, learner.export(), atoms) == given.positive.tolist()


@pytest.mark.parametrize("classes", [False, True])
def test_caps_hold_for_the_final_model(learn, classes):
    text, rows = things(120)
    labelled = examples(
        "kind",
        rows,
        lambda o: rows[o][:2] in [("red", "round"), ("blue", "square")] or rows[o][2] > 90,
    )
    text += facts("kind", [(o, kind_of(*row)) for o, row in rows.items()]) if classes else labelled
    assert len(clauses(learn(text, "kind"))) > 2
    assert len(clauses(learn(text, "kind", max_clauses=2))) == 2
    assert {len(clause.body) for clause in learn(text, "kind", max_body=1).model_.clauses} <= {0, 1}


def test_a_work_budget_keeps_the_rules_so_far(learn):
    text, rows = things(300)
    text += examples("good", rows, lambda o: int(rows[o][2]) // 10 % 2 == 0)
    whole, part = learn(text), learn(text, budget=0.0003)
    assert (whole.stop_, part.stop_) == ("complete", "budget")
    assert 0 < len(clauses(part)) < len(clauses(whole))
    assert "-s budget=" in part.run_.notes[-1]


def test_sampled_scoring_gives_one_exact_model_for_any_number_of_threads(learner_name):
    people, parents = family(230)
    pairs = {(a, c) for a, b in parents for other, c in parents if b == other}
    text = facts("parent", parents) + examples(
        "grandparent", pairs_of(people), lambda *p: p in pairs
    )
    task = relearn.load(text=text)
    assert [clauses(relearn.learner(learner_name, jobs=jobs).fit(task)) for jobs in (1, 3)] == [
        TWO_STEPS
    ] * 2


@pytest.mark.parametrize("step", [1, 2])
def test_a_row_number_in_the_head_is_left_out_and_named(learn, step):
    rows = [(n, 20 + n * 37 % 60) for n in range(1, 120, step)]
    learner = learn(examples("patient", [(*row, "m") for row in rows], lambda n, *_: n <= 60))
    assert all(clause.startswith("patient(_,") for clause in clauses(learner))
    assert "Argument 1 of patient/3 looks like a row number" in learner.run_.warnings[0]


def test_one_wrong_negative_among_a_handful(learn):
    line = list(zip("abcdef", "bcdefg", strict=True))
    text = (
        facts("parent", line)
        + "neg(grandparent(e,g)). neg(grandparent(a,b)). neg(grandparent(b,a)).\n"
    )
    text += "neg(grandparent(a,d)).\n" + facts(
        "pos", [f"grandparent({a},{c})" for a, c in zip("abcd", "cdef", strict=True)]
    )
    assert clauses(learn(text)) == TWO_STEPS


def test_recursion_that_builds_ever_larger_terms_is_given_up(learn):
    numerals = ["s(" * n + "0" + ")" * n for n in range(9)]
    text = "zero(0). pre(s(X),X).\n" + examples("odd", numerals, lambda n: n.count("s") % 2)
    learner = learn(text, budget=0.5)
    assert (learner.stop_, len(clauses(learner)), mistakes(learner)) == ("complete", 2, 0)


def test_length_with_no_bias(learn):
    draw = random.Random(0)
    lists = [[draw.randrange(9) for _ in range(n % 7)] for n in range(40)]
    rows = [(items, n) for items in lists for n in (len(items), draw.randrange(7))]
    background = "head([H|_],H). tail([_|T],T). empty([]). zero(0). inc(X,Y) :- Y is X + 1.\n"
    learner = learn(background + examples("len", rows, lambda items, n: len(items) == n))
    longer = examples("len", [([1] * 12, n) for n in range(20)], lambda _, n: n == 12)
    assert learner.score(relearn.load(text=background + longer)) == 1


def test_a_predicate_called_not_is_background_like_any_other(learn):
    assert clauses(learn("not(a). not(b). pos(t(a)). pos(t(b)). neg(t(c)).")) == ["t(A) :- not(A)."]


def test_background_that_calls_something_undefined_is_named(learn):
    text = "q(a). broken(X) :- nowhere(X). pos(t(a)). neg(t(b))."
    assert learn(text).run_.warnings == ["broken/1 is not used: nowhere/1 is not defined."]


def test_a_test_on_positives_warns_of_rival_classes(learn):
    learner = learn(
        "r(a). r(b). s(c). s(d). kind(a,x). kind(b,x). kind(c,y). kind(d,y). o(e).",
        "kind",
        negation=False,
    )
    result = learner.test(relearn.load(text="r(n). s(n). r(m). kind(n,x). kind(m,x)."))
    assert result.predictions.warnings == [
        "1 example counted as right can be proved for another class too."
    ]
