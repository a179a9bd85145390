import random
from functools import partial
from itertools import combinations, product
from math import sqrt

import pytest

import relearn
from relearn.errors import RelearnError
from tests import tasks
from tests.tasks import (
    clauses,
    examples,
    exports_exactly,
    facts,
    meanings,
    mistakes,
    pairs_of,
    things,
    trains,
)

learn = partial(tasks.learn, name="progol")
MODES = """
:- modeh(1,f(+train)). :- modeb(*,has_car(+train,-car)).
:- modeb(1,short(+car)). :- modeb(1,closed(+car)). :- modeb(1,tall(+car)).
"""


def train_task(wanted, noise=0.0, modes=MODES):
    text, cars = trains(80, short=0.6, closed=0.6, tall=0.6)
    draw = random.Random(0)

    def label(train):
        return any(set(wanted.split()) <= car for car in cars[train]) != (draw.random() < noise)

    return modes + text + examples("f", cars, label)


def test_the_default_clause_length_binds_only_progol(swi, files):
    text = train_task("short closed tall")
    assert mistakes(learn(text)) > 0 == mistakes(learn(text, name="mdl"))
    for learner in (learn(":- set(clauselength,5).\n" + text), learn(text, clauselength=5)):
        assert meanings(clauses(learner)) == meanings(
            ["f(A) :- has_car(A,B), short(B), closed(B), tall(B)."]
        )
    (path,) = files(bk_pl=trains(80, short=0.6, closed=0.6, tall=0.6)[0])
    assert exports_exactly(swi, path, learner, relearn.load(text=text))


def test_a_setting_of_the_learner_goes_before_that_of_the_task():
    text = ":- set(clauselength,2).\n" + train_task("short closed")
    assert (clauses(learn(text)), mistakes(learn(text, clauselength=4))) == ([], 0)


@pytest.mark.parametrize(
    "limit", [":- set(i,1).", ":- set(nodes,1).", ":- set(minpos,70).", ":- set(minscore,70)."]
)
def test_each_limit_can_rule_the_clause_out(limit):
    assert mistakes(learn(train_task("short closed"))) == 0
    assert clauses(learn(limit + "\n" + train_task("short closed"))) == []


def test_recall_limits_the_answers_in_the_bottom_clause():
    text = "has_car(a,x). has_car(a,y). has_car(b,z). short(y). pos(f(a)). neg(f(b)).\n"
    modes = ":- modeh(1,f(+train)). :- modeb({},has_car(+train,-car)). :- modeb(1,short(+car)).\n"
    assert [len(clauses(learn(modes.format(n) + text))) for n in (1, 2, "*")] == [0, 1, 1]


@pytest.mark.parametrize(("noise", "minacc"), [(0, 0), (4, 0), ("inf", 0.8), (2, 0.95)])
def test_every_clause_is_within_noise_and_minacc(noise, minacc):
    limits = f":- set(noise,{noise}). :- set(minacc,{minacc}).\n"
    rules = learn(limits + train_task("short closed", 0.1)).model_.rules
    assert rules or not noise or minacc > 0.9
    for _, (positives, negatives, _) in rules:
        assert negatives <= float(noise)
        assert positives / (positives + negatives) >= minacc


SCORES = {
    "coverage": lambda p, n, size, prior: p - n,
    "compression": lambda p, n, size, prior: p - n - size,
    "accuracy": lambda p, n, size, prior: p / (p + n),
    "laplace": lambda p, n, size, prior: (p + 1) / (p + n + 2),
    "mestimate": lambda p, n, size, prior: (p + prior * sqrt(p + n)) / (p + n + sqrt(p + n)),
    "wracc": lambda p, n, size, prior: p - prior * (p + n),
}


@pytest.mark.parametrize("evalfn", SCORES)
@pytest.mark.parametrize("seed", range(4))
def test_the_first_clause_has_the_best_score_of_all_below_the_bottom_clause(evalfn, seed):
    draw = random.Random(seed)
    names = [f"p{k}" for k in range(8)]
    rows = {f"o{n}": {name for name in names if draw.random() < 0.65} for n in range(90)}
    labels = {
        o: n == 0 or draw.random() < 0.2 + 0.2 * len(rows[o] & {*names[:3]})
        for n, o in enumerate(rows)
    }
    text = ":- modeh(1,f(+o)).\n" + "".join(f":- modeb(1,{name}(+o)).\n" for name in names)
    text += "".join(facts(name, [o for o in rows if name in rows[o]]) for name in names)

    def score(body):
        covered = [labels[o] for o in rows if rows[o].issuperset(body)]
        prior = sum(labels.values()) / len(labels)
        return SCORES[evalfn](sum(covered), covered.count(False), len(body), prior)

    learner = learn(text + examples("f", rows, labels.get), evalfn=evalfn, noise=float("inf"))
    best = max(score(body) for n in range(4) for body in combinations(rows["o0"], n))
    assert score([goal.name for goal in learner.model_.clauses[0].body]) == pytest.approx(best)


def test_constants_and_thresholds_come_from_the_seed():
    text, rows = things(80)
    text += ":- modeh(1,f(+o)). :- modeb(1,colour(+o,#c)). :- modeb(1,weight(+o,-w)).\n"
    text += ":- modeb(1,gteq(+w,#w)).\ngteq(X,Y) :- number(Y), !, X >= Y.\ngteq(X,X).\n"
    learner = learn(text + examples("f", rows, lambda o: rows[o][0] == "red" and rows[o][2] > 40))
    least = min(weight for colour, _, weight in rows.values() if colour == "red" and weight > 40)
    assert mistakes(learner) == 0
    assert meanings(clauses(learner)[-1:]) == meanings(
        [f"f(A) :- colour(A,red), weight(A,B), gteq(B,{least})."]
    )


@pytest.mark.parametrize("test", [">", "<", ">=", "=<"])
def test_a_comparison_is_scored_as_it_runs(test):
    text = f":- modeh(1,f(+n)). :- modeb(1,+n {test} #n).\n"
    labels = examples("f", [n / 2 for n in range(20)], lambda n: (n > 4) == (">" in test))
    learner = learn(text + labels)
    assert clauses(learner)
    assert not any(rule.covers.negatives for rule in learner.model_.rules)


def test_one_term_in_two_places_of_the_seed_is_one_variable():
    text = ":- modeh(1,f(+t,+t)). :- modeb(1,big(+t)). big(a). big(b).\n"
    learner = learn(text + examples("f", pairs_of("abcd"), lambda x, y: x == y and x < "c"))
    assert clauses(learner) == ["f(A,A) :- big(A)."]


def test_recursion_and_terms_in_modes():
    text = ":- mode(*,mem(+any,+list)). :- mode(1,+list = [-any|-list]). :- set(i,3).\n"
    rows = [
        (x, list(word))
        for n in range(1, 4)
        for x in range(3)
        for word in product(range(3), repeat=n)
    ]
    learner = learn(text + examples("mem", rows, lambda x, items: x in items))
    assert clauses(learner) == ["mem(A,B) :- B = [A|_].", "mem(A,B) :- B = [_|C], mem(A,C)."]


def test_positives_alone_are_scored_against_a_random_sample():
    text, rows = things(200)
    text += ":- modeh(1,f(+o)). :- modeb(1,colour(+o,#c)). :- modeb(1,shape(+o,#s)).\n"
    chosen = [f"f({o})" for o, row in rows.items() if row[:2] == ("red", "round")]
    learner = learn(":- set(evalfn,posonly). :- set(noise,3).\n" + text + facts("pos", chosen[::2]))
    assert meanings(clauses(learner)) == meanings(["f(A) :- colour(A,red), shape(A,round)."])
    assert learner.run_.warnings == [
        "noise has no effect: clauses are scored by posonly, on positives alone."
    ]


def test_settings_with_no_effect_are_named():
    task = relearn.load(
        text=":- set(nodes,9). :- set(evalfn,entropy). :- set(m,2).\n" + train_task("short")
    )
    assert "evalfn=entropy has no effect" in task.warnings[0]
    assert relearn.Progol().fit(task).run_.warnings == [
        "m has no effect: clauses are scored by coverage, on negatives."
    ]
    assert "nodes has an effect only on progol" in relearn.Foil().fit(task).run_.warnings[0]


@pytest.mark.parametrize("setting", ["nodes,0", "nodes,2.5", "m,-1", "minscore,high", "minacc,2"])
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(RelearnError, match=setting.split(",")[0] + " is a"):
        relearn.load(text=f":- set({setting}).")


def test_inferred_thresholds_do_not_pick_out_single_examples():
    text, rows = things(80)
    draw = random.Random(0)
    rules = learn(
        text + examples("f", rows, lambda o: rows[o][2] > 80 or draw.random() < 0.3)
    ).model_.rules
    assert min(rule.covers.positives for rule in rules) > 1
