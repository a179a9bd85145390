import random
from functools import partial
from itertools import pairwise, product

import pytest

import relearn
from relearn.errors import SettingError
from tests import tasks
from tests.tasks import (
    clauses,
    examples,
    exports_exactly,
    facts,
    family,
    meanings,
    mistakes,
    pairs_of,
    trains,
)

learn = partial(tasks.learn, name="mdl")
LISTS = """
head([H|_],H). tail([_|T],T). empty([]). zero(0). inc(X,Y) :- Y is X + 1. add(X,Y,Z) :- Z is X + Y.
cons(H,T,[H|T]). snoc(L,X,M) :- append(L,[X],M). even(X) :- 0 is X mod 2. odd(X) :- 1 is X mod 2.
"""
MODES = {
    "head": "+list,-int",
    "tail": "+list,-list",
    "empty": "-list",
    "zero": "-int",
    "inc": "+int,-int",
    "add": "+int,+int,-int",
    "cons": "+int,+list,-list",
    "snoc": "+list,+int,-list",
    "even": "+int",
    "odd": "+int",
}


def list_bias(result, names):
    modes = [f"f(+list,-{result})", *(f"{name}({MODES[name]})" for name in names.split())]
    return f":- modeh(1,{modes[0]}). :- set(equate,false).\n" + "".join(
        f":- modeb(1,{mode}).\n" for mode in modes
    )


def lists(count, seed, longest=8):
    draw = random.Random(seed)
    return [draw.choices(range(1, 20), k=draw.randint(1, longest)) for _ in range(count)]


def right_and_nearly(function, inputs):
    """Each input with its output, and with that of a list that differs in one place."""
    edits = (
        items[:at] + more + items[at + 1 :]
        for items in inputs
        for at in [len(items) // 2]
        for more in [[[], [4, 7], [20]][sum(items) % 3]]
    )
    rows = [
        (a, function(b))
        for a, edited in zip(inputs, edits, strict=True)
        for b in (a, edited or [3])
    ]
    return rows, lambda a, b: function(a) == b


@pytest.mark.parametrize(
    ("function", "result", "names"),
    [
        (len, "int", "head tail empty zero inc"),
        (sum, "int", "head tail empty zero add"),
        (lambda a: a[-1], "int", "head tail empty"),
        (lambda a: a[::-1], "list", "head tail empty snoc"),
        (lambda a: a[:-1], "list", "head tail empty cons"),
        (lambda a: [n for n in a if n % 2], "list", "head tail empty cons even odd"),
    ],
    ids=["length", "sum", "last", "reverse", "droplast", "filter"],
)
def test_a_function_is_learned_from_positives_alone(swi, files, function, result, names):
    (path,) = files(bk_pl=LISTS)
    known = facts("pos", [f"f({items},{function(items)})" for items in lists(25, 0)])
    learner = relearn.Mdl().fit(relearn.load(path, text=list_bias(result, names) + known))
    fresh = relearn.load(path, text=examples("f", *right_and_nearly(function, lists(60, 1, 25))))
    assert learner.score(fresh) == 1
    assert exports_exactly(swi, path, learner, fresh)


def test_a_program_that_allows_other_outputs_loses_to_one_that_does_not():
    """No negative here tells "drop the last" from the shorter "drop any one"."""
    rows = [(items, other) for items in lists(25, 0) for other in (items[:-1], [*items, 1])]
    text = LISTS + list_bias("list", "head tail empty cons")
    learner = learn(text + examples("f", rows, lambda a, b: a[:-1] == b))
    asked = relearn.load(text=LISTS + "pos(f([1,2,3],[1,2])). neg(f([1,2,3],[1,3])).")
    assert learner.score(asked) == 1


def test_recursion_is_found_through_noise():
    draw, (rows, holds) = random.Random(0), right_and_nearly(lambda a: a[::-1], lists(60, 0))
    noisy = examples("f", rows, lambda *row: holds(*row) != (draw.random() < 0.1))
    learner = learn(LISTS + list_bias("list", "head tail empty snoc") + noisy)
    fresh = examples("f", *right_and_nearly(lambda a: a[::-1], lists(60, 1, 25)))
    assert mistakes(learner) > 3
    assert learner.score(relearn.load(text=LISTS + fresh)) == 1


def test_recursion_on_a_cyclic_graph_ends_in_swi_prolog(swi, files):
    edges = [(n, (n + 1) % 5) for n in range(5)] + [(4, 5), (5, 6), (6, 7), (7, 6), (8, 0)]
    edges = [(f"n{a}", f"n{b}") for a, b in edges]
    (path,) = files(bk_pl=facts("edge", edges))
    pairs = pairs_of([f"n{n}" for n in range(9)])
    task = relearn.load(path, text=examples("reach", pairs, lambda *p: p in tasks.closure(edges)))
    learner = relearn.Mdl().fit(task)
    assert (learner.model_.literals, mistakes(learner)) == (5, 0)
    assert exports_exactly(swi, path, learner, task)


POPPER = "head_pred(f,1). body_pred(has_car,2). body_pred(short,1). body_pred(closed,1).\n"


@pytest.mark.parametrize(("bias", "settings"), [("", {}), (POPPER, {"negation": True})])
def test_every_car_is_short(swi, files, tmp_path, bias, settings):
    text, cars = trains(60, short=0.7, closed=0.5)
    (path,) = files(bk_pl=text)
    labels = examples("f", cars, lambda train: all("short" in car for car in cars[train]))
    task = relearn.load(path, text=bias + labels)
    relearn.Mdl(**settings).fit(task).save(tmp_path / "model.json")
    learner = relearn.load_model(tmp_path / "model.json")
    assert clauses(learner) == ["f(A) :- \\+ inv1(A)."]
    assert [*map(str, learner.model_.invented)] == ["inv1(A) :- has_car(A,B), \\+ short(B)."]
    assert learner.score(task) == 1
    assert exports_exactly(swi, path, learner, task)


def test_a_given_bias_gets_no_negation_unasked():
    text, cars = trains(60, short=0.7, closed=0.5)
    labels = examples("f", cars, lambda train: all("short" in car for car in cars[train]))
    learner = learn(POPPER + "enable_pi.\n" + text + labels)
    assert "\\+" not in str(learner)
    assert any("-s negation=true" in note for note in learner.run_.notes)


@pytest.mark.parametrize(("declared", "literals"), [("enable_pi.", 7), ("", 12)])
def test_a_union_is_invented_under_enable_pi(swi, files, declared, literals):
    people, parents = family(30)
    (path,) = files(
        bk_pl=facts("mother", parents[::2]) + facts("father", parents[1::2]) + "inv1(x)."
    )
    pairs = {(a, c) for a, b in parents for other, c in parents if b == other}
    bias = f"head_pred(g,2). body_pred(mother,2). body_pred(father,2). {declared}\n"
    task = relearn.load(path, text=bias + examples("g", pairs_of(people), lambda *p: p in pairs))
    learner = relearn.Mdl().fit(task)
    assert (learner.model_.literals, mistakes(learner)) == (literals, 0)
    assert {clause.predicate.name for clause in learner.model_.invented} <= {"inv2"}
    assert exports_exactly(swi, path, learner, task)


def test_a_shared_part_gets_a_name_where_that_is_shorter(swi, files):
    rows = {f"o{n}": bits for n, bits in enumerate([*product([0, 1], repeat=7)] * 6)}
    (path,) = files(
        bk_pl="".join(facts(f"p{k}", [o for o in rows if rows[o][k]]) for k in range(7))
    )
    labels = examples("f", rows, lambda o: all(rows[o][:4]) and any(rows[o][4:]))
    task = relearn.load(path, text=labels)
    plain, learner = (relearn.Mdl(invent=x, negation=False).fit(task) for x in (False, None))
    assert (plain.model_.literals, mistakes(plain), mistakes(learner)) == (18, 0, 0)
    assert learner.model_.literals <= 14
    assert exports_exactly(swi, path, learner, task)


def test_a_clause_whose_literals_gain_nothing_alone_is_found():
    rows = {f"o{n}": bits for n, bits in enumerate(product([0, 1], repeat=6))}
    text = "".join(facts(f"p{k}", [(o, "ab"[rows[o][k]]) for o in rows]) for k in range(6))
    learner = learn(text + examples("f", rows, lambda o: sum(rows[o][1:4]) % 2))
    assert mistakes(learner) == 0
    assert not any(name in str(learner) for name in ("p0", "p4", "p5"))


def test_a_loose_variable_is_tied_where_the_examples_allow():
    text = "head_pred(f,2). body_pred(pay,2). body_pred(five,1). five(v). pay(a,v). pay(b,w).\n"
    learner = learn(text + "pos(f(a,v)). neg(f(a,w)). neg(f(b,w)).")
    assert meanings(clauses(learner)) == meanings(["f(A,B) :- five(B), pay(A,B)."])


def test_only_exact_reports_a_proof_and_names_its_cost_and_bias():
    text, cars = trains(40, short=0.6, closed=0.5)
    text += POPPER + examples("f", cars, lambda t: {"short", "closed"} in cars[t])
    assert learn(text).stop_ == "complete"
    learner = learn(text, exact=True, max_vars=4)
    assert (learner.stop_, learner.model_.literals) == ("proved", 4)
    assert learner.run_.notes == [
        "Proved best for the cost size, with no errors allowed, within the given bias and max_body=10, max_vars=4."
    ]


def test_no_proof_is_claimed_for_a_bias_that_the_enumerator_does_not_exhaust():
    text = (
        ":- modeh(1,f(+n)). :- modeb(1,inc(+n,-n)). :- modeb(1,+n >= #n). inc(X,Y) :- Y is X + 1.\n"
    )
    learner = learn(text + examples("f", range(12), lambda n: n > 4), exact=True, max_body=2)
    assert (learner.stop_, mistakes(learner)) == ("complete", 0)
    assert "not proved best" in learner.run_.notes[0]


def test_a_proof_that_runs_out_of_time_is_not_reported():
    text, cars = trains(200, **dict.fromkeys("abcdefgh", 0.5))
    draw = random.Random(0)
    labels = examples(
        "f", cars, lambda t: any("a" in car for car in cars[t]) != (draw.random() < 0.3)
    )
    learner = learn(text + labels, exact=True, cost="size+errors", max_vars=8, time_limit=0.5)
    assert learner.stop_ == "time-limit"
    assert not any("Proved" in note for note in learner.run_.notes)


def test_a_clause_is_folded_to_come_within_the_limits(swi, files):
    nodes = [f"n{n}" for n in range(16)]
    (path,) = files(bk_pl=facts("p", pairwise(nodes)))
    labels = examples("f", pairs_of(nodes), lambda a, b: int(a[1:]) + 4 == int(b[1:]))
    bias = "head_pred(f,2). body_pred(p,2). max_body(2). max_vars(3).\n"
    task = relearn.load(path, text=bias + "enable_pi.\n" + labels)
    learner = relearn.Mdl(exact=True).fit(task)
    assert clauses(learner) == ["f(A,B) :- inv1(A,C), inv1(C,B)."]
    assert (mistakes(learner), learner.stop_) == (0, "complete")
    assert exports_exactly(swi, path, learner, task)
    assert clauses(relearn.Mdl().fit(relearn.load(path, text=bias + labels))) == []


def test_exact_keeps_an_invented_fit_and_says_why_it_is_not_proved():
    text, cars = trains(40, short=0.7)
    labels = examples("f", cars, lambda train: all("short" in car for car in cars[train]))
    learner = learn(text + labels, exact=True, max_body=3)
    assert (mistakes(learner), learner.stop_) == (0, "complete")
    assert "invented predicates are not enumerated" in learner.run_.notes[0]


def test_exact_does_not_fit_random_labels():
    text, cars = trains(300, **dict.fromkeys("abcde", 0.4))
    draw = random.Random(0)
    labels = examples("f", cars, lambda _: draw.random() < 0.5)
    learner = learn(text + labels, exact=True, invent=False, negation=False, max_body=3)
    assert learner.stop_ == "proved"
    assert learner.model_.literals <= 4


@pytest.mark.parametrize("negatives", [False, True])
def test_arithmetic_needs_no_bias(negatives):
    rows = [(a, b, a * b + a + k) for a, b in pairs_of(range(2, 9)) for k in range(1 + negatives)]
    text = "add(X,Y,Z) :- Z is X+Y.\nmul(X,Y,Z) :- Z is X*Y.\n"
    learner = learn(text + examples("f", rows, lambda a, b, c: c == a * b + a))
    fresh = examples("f", [(20, 30, 620), (11, 3, 44), (11, 3, 43)], lambda a, b, c: c == a * b + a)
    assert (len(clauses(learner)), learner.score(relearn.load(text=text + fresh))) == (1, 1)


def test_append_is_learned():
    modes = [f"{name}({MODES[name]})" for name in ("head", "tail", "empty", "cons")]
    text = "".join(f":- modeb(1,{mode}).\n" for mode in [*modes, "same(+list,-list)"])
    text += ":- mode(1,f(+list,+list,-list)). :- set(equate,false).\nsame(X,X).\n" + LISTS
    pairs = list(zip([[], [], *lists(20, 0, 4)], lists(22, 1, 4), strict=True))
    learner = learn(text + facts("pos", [f"f({a},{b},{a + b})" for a, b in pairs]))
    rows = [
        (a, b, c) for a, b in zip(lists(9, 2), lists(9, 3), strict=True) for c in (a + b, b + a)
    ]
    fresh = examples("f", rows, lambda a, b, c: a + b == c)
    assert learner.score(relearn.load(text="same(X,X).\n" + LISTS + fresh)) == 1


def test_a_setting_that_a_table_cannot_honour_is_refused():
    with pytest.raises(SettingError, match="exact is for examples in a knowledge base"):
        relearn.Mdl(exact=True).fit(relearn.load("kb/tennis.csv", target="play"))
