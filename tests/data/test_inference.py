import pytest

import relearn
from relearn.resources import bundled
from tests.tasks import clauses, examples, facts, learn, mistakes, pairs_of, things


def modes(text, **settings):
    lines = relearn.describe(relearn.load(text=text), **settings).bias.split("\n")
    return [line.partition(", ")[2][:-2] for line in lines if line.startswith(":- mode")]


TEXT, ROWS = things(60)
RED = TEXT + examples("good", ROWS, lambda thing: ROWS[thing][0] == "red")


def test_types_constants_and_numbers_are_inferred():
    found = modes(RED)
    assert {"colour(+good_1,#colour)", "+weight >= #weight", "\\+ shape(+good_1,#shape)"} <= set(
        found
    )
    assert not [mode for mode in found if "#good_1" in mode or "weight(+good_1,#" in mode]


def test_small_integers_do_not_all_become_one_type():
    ids = range(1, 41)
    text = facts("age", [(n, 5 + n * 7 % 30) for n in ids]) + facts(
        "legs", [(n, n % 3 * 2) for n in ids]
    )
    learner = learn(text + examples("old", ids, lambda n: 5 + n * 7 % 30 >= 21 and n % 3 != 1))
    assert mistakes(learner) == 0
    assert clauses(learner)[0].startswith("old(A) :- age(A,B), B >= 2")


def test_a_shared_marker_does_not_link_two_arguments():
    people = [f"p{n}" for n in range(12)]
    text = facts("boss", zip(people, ["none", *people], strict=False))
    text += facts("pet", [(p, ["none", "cat", "dog"][n % 3]) for n, p in enumerate(people)])
    assert clauses(learn(text + examples("ok", people, lambda p: int(p[1:]) % 3 == 1))) == [
        "ok(A) :- pet(A,cat)."
    ]


def test_the_modes_of_rules_are_found_by_trying_them():
    text = "head([H|_],H). tail([_|T],T). even(X) :- 0 is X mod 2. more(X,Y) :- X > Y.\n"
    found = modes(text + examples("f", [([x, y],) for x, y in pairs_of(range(4))], any))
    expected = [
        "head(+list,-element)",
        "tail(+list,-list)",
        "even(+element)",
        "more(+element,+element)",
    ]
    assert found[1:5] == expected


def test_a_complete_bias_gets_extras_only_on_request():
    text = RED + "head_pred(good,1). body_pred(colour,2). body_pred(weight,2)."
    learner = learn(text)
    assert not [mode for mode in modes(text) if "#" in mode or "\\+" in mode]
    assert "-s constants=true" in learner.run_.notes[0]
    assert clauses(learn(text, constants=True)) == ["good(A) :- colour(A,red)."]


@pytest.mark.parametrize(
    "partial", ["head_pred(good,1).", ":- modeh(1,good(+thing)).", "max_vars(3)."]
)
def test_what_a_partial_bias_leaves_open_is_inferred(partial):
    assert clauses(learn(RED + partial)) == ["good(A) :- colour(A,red)."]


def test_extras_can_be_switched_off():
    found = modes(RED, constants=False, thresholds=False, negation=False, recursion=False)
    assert not [mode for mode in found[1:] if {"#", "\\"} & set(mode) or "good(" in mode]


def test_an_ignored_predicate_is_not_reached_through_a_rule_either():
    task = relearn.load(text=RED + "ripe(X) :- colour(X,red).", ignore=["colour"])
    assert not {"colour", "ripe"} & set(relearn.describe(task).bias.replace("(", " ").split())


def test_a_misspelt_predicate_gets_a_warning_with_the_nearest_name():
    learner = learn("head_pred(good,1).\nbody_pred(color,2).\nbody_pred(shape,2).\n" + RED)
    assert learner.run_.warnings == [
        "<text>:2:1: color/2 is declared but not defined, so it is empty. Did you mean colour/2?"
    ]


@pytest.mark.parametrize("path", sorted(bundled("kb").glob("*.pl")), ids=lambda path: path.stem)
def test_the_described_bias_reads_back(path):
    described = relearn.describe(relearn.load(path))
    again = relearn.load(path, text=str(described))
    assert relearn.describe(again).bias == described.bias
    assert clauses(relearn.Foil().fit(again)) == clauses(relearn.Foil().fit(relearn.load(path)))


def test_the_described_bias_can_be_edited():
    kept = str(relearn.describe(relearn.load(text=RED))).split("\n")
    edited = "\n".join(line for line in kept if "#colour" not in line or "\\+" in line)
    assert clauses(learn(RED + edited))[0].count("\\+ colour") == 2


def test_an_offset_mode_reads_back():
    text = examples("next", pairs_of(range(8)), lambda x, y: y == x + 2)
    described = relearn.describe(relearn.load(text=text))
    assert " is " in described.bias
    assert clauses(learn(text + str(described))) == clauses(learn(text))


def test_a_type_of_the_wrong_arity_gets_a_warning():
    learner = learn(RED + "head_pred(good,1). body_pred(colour,2). type(good,(a,b)).")
    assert learner.run_.warnings == ["A type for good/2 does not fit good/1, and is unused."]
