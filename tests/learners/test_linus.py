import numpy as np
import pytest

import relearn
from tests.tasks import clauses, examples, facts, mistakes, things

DAUGHTER = """parent(eve,sue). parent(ann,tom). parent(pat,ann). parent(tom,sue).
female(ann). female(sue). female(eve).
pos(daughter(sue,eve)). pos(daughter(ann,pat)). neg(daughter(tom,ann)). neg(daughter(eve,ann))."""


@pytest.mark.parametrize("settings", [{}, {"max_chain": 0, "constants": False, "prune": False}])
def test_the_daughter_rule_is_the_published_one(settings):
    [clause] = relearn.Linus(**settings).fit(relearn.load(text=DAUGHTER)).model_.clauses
    head, body = str(clause).rstrip(".").split(" :- ")
    assert (head, sorted(body.split(", "))) == ("daughter(A,B)", ["female(A)", "parent(B,A)"])


@pytest.mark.parametrize("base", ["rules", "tree"])
@pytest.mark.parametrize(
    ("sample", "goals"),
    [("trains", ["has_car", "short", "closed"]), ("bongard", ["inside", "triangle", "circle"])],
)
def test_scenes_of_any_size_get_one_clause(base, sample, goals):
    learner = relearn.Linus(base=base).fit(relearn.load(f"kb/{sample}.pl"))
    [clause] = clauses(learner)
    assert all(goal in clause for goal in goals)
    assert not mistakes(learner)


def test_a_class_in_the_head_gets_rules_with_constants_and_thresholds():
    text, rows = things(120)
    kinds = [(o, "heavy" if weight > 60 else colour) for o, (colour, _, weight) in rows.items()]
    learner = relearn.Linus().fit(
        relearn.load(text=text + examples("kind", kinds, lambda *_: True))
    )
    assert len(clauses(learner)) == 4
    assert not mistakes(learner)


def test_negation_is_used_only_where_the_bias_allows_it():
    text = (
        facts("p", range(0, 40, 2))
        + facts("q", range(0, 40, 3))
        + examples("f", range(40), lambda n: n % 2 == 0 and n % 3)
    )
    bias = "head_pred(f,1). body_pred(p,1). body_pred(q,1)."
    assert clauses(relearn.Linus().fit(relearn.load(text=text + bias))) == ["f(A) :- p(A)."]
    assert clauses(relearn.Linus(negation=True).fit(relearn.load(text=text + bias))) == [
        "f(A) :- p(A), \\+ q(A)."
    ]


@pytest.mark.parametrize("base", ["rules", "tree"])
@pytest.mark.parametrize("seed", range(3))
def test_the_clauses_say_what_the_attribute_learner_said(base, seed, swi, tmp_path):
    random = np.random.default_rng(seed)
    parts = [
        (
            f"b{random.integers(150)}",
            f"p{n}",
            random.choice(["x", "y", "z"]),
            round(random.normal(), 2),
        )
        for n in range(300)
    ]
    background = (
        facts("part", [p[:2] for p in parts])
        + facts("kind", [p[1:3] for p in parts])
        + facts("mass", [(p[1], p[3]) for p in parts])
    )
    task = relearn.load(
        text=background
        + examples("good", [f"b{n}" for n in range(150)], lambda _: random.random() < 0.5)
    )
    learner = relearn.Linus(base=base, prune=False, aggregates=True, max_chain=2).fit(task)
    (tmp_path / "bk.pl").write_text(background)
    proved = swi.proved(
        tmp_path / "bk.pl", learner.export("prolog"), task.examples().terms(task.program.symbols)
    )
    assert proved == learner.predict(task).tolist()
    # Only boxes with no parts cannot be told apart.
    assert mistakes(learner) <= 150 - len({part[0] for part in parts})
