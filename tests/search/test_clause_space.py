"""The kernel's scores and the binding tables, against running each clause on its own."""

import random

import numpy as np
import pytest

import relearn
from relearn.control import Watch, Workers
from relearn.engine import join_kernels
from relearn.engine.coverage import cover
from relearn.learners.clause_run import ClauseRun
from relearn.learners.run import Run
from relearn.search.drafts import threshold
from relearn.search.literals import Comparison
from tests.tasks import examples, facts, pairs_of


def scenes(draw):
    parts = [(f"s{n}", f"p{n}_{k}") for n in range(14) for k in range(draw.randrange(4))]
    names = [part for _, part in parts]
    sizes = [*range(1, 9), 2.5, 6.25, "unknown"]
    return (
        facts("part", parts)
        + facts("colour", [(part, draw.choice(["red", "blue", "grey"])) for part in names[1:]])
        + facts("size", [(part, draw.choice(sizes)) for part in names])
        + facts("touches", draw.sample(pairs_of(names), len(names)))
        + facts("tag", [(draw.choice(names), draw.choice("xy"), draw.choice("uv")) for _ in names])
        + examples("good", [f"s{n}" for n in range(14)], lambda _: draw.random() < 0.5)
    )


def lists(draw):
    rows = [(draw.randrange(5), [draw.randrange(5) for _ in range(n % 4)]) for n in range(20)]
    return (
        "head([H|_],H). tail([_|T],T). even(X) :- integer(X), 0 is X mod 2.\n"
        "elem([X|_],X) :- !. elem([_|T],X) :- elem(T,X).\n"
        + examples("good", rows, lambda *_: draw.random() < 0.5)
    )


def numbers(draw):
    rows = draw.sample(pairs_of(range(12)), 40)
    return examples("good", rows, lambda *_: draw.random() < 0.5)


def named_constants(draw):
    cells = [(f"e{n}", draw.randrange(3), draw.choice("xo")) for n in range(12) for _ in range(3)]
    rows = [(f"e{n}", k) for n in range(12) for k in range(3)]
    return (
        "head_pred(good,2). body_pred(cell,3). body_pred(c0,1). body_pred(c1,1). body_pred(x,1).\n"
        "type(good,(e,i)). type(cell,(e,i,m)). type(c0,(i,)). type(c1,(i,)). type(x,(m,)).\n"
        "non_datalog. c0(0). c1(1). x(x).\n"
        + facts("cell", cells)
        + examples("good", rows, lambda *_: draw.random() < 0.5)
    )


def own_comparisons(draw):
    return (
        ":- modeh(1,good(+s)). :- modeb(*,v(+s,-n)). :- modeb(1,above(+n,#n)).\n"
        ":- modeb(1,upto(+n,#n)). :- modeb(1,divides(+n,#n)).\n"
        "above(X,Y) :- X > Y. upto(X,Y) :- X =< Y. divides(X,Y) :- Y > 0, 0 is X mod Y.\n"
        + facts("v", [(f"s{n % 15}", draw.randrange(40)) for n in range(30)])
        + examples("good", [f"s{n}" for n in range(16)], lambda _: draw.random() < 0.5)
    )


@pytest.mark.parametrize("make", [scenes, lists, numbers, named_constants, own_comparisons])
@pytest.mark.parametrize("seed", range(2))
def test_scores_and_tables_agree_with_running_each_clause(make, seed):
    draw = random.Random(seed)
    task = relearn.load(text=make(draw))
    run = ClauseRun(relearn.Foil(recursion=False), task, Run(Watch(), Workers(1), 0))
    space, _ = next(run.problems(lookahead=2))
    count = space.problem.columns.shape[1]
    statistics = np.random.default_rng(seed).random((3, count))
    nodes, checked = [space.root(np.arange(count, dtype=np.int32), [], thorough=True)], 0
    for _ in range(3):
        candidates = space.score(nodes, statistics, lambda found: np.flatnonzero(found.opens))
        nodes = []
        for number in draw.sample(range(len(candidates.bits)), min(60, len(candidates.bits))):
            node = space.refine(candidates, number)
            if node is None:  # its table would be too large
                continue
            covered, errors = cover(run.database, node.draft.clause, space.problem.columns)
            assert not errors, node.draft.clause
            assert node.examples.tolist() == np.flatnonzero(covered).tolist(), str(
                node.draft.clause
            )
            if not candidates.estimated[number]:
                assert candidates.sums[:, number] == pytest.approx(statistics @ covered)
                checked += 1
            assert candidates.bits[number] == pytest.approx(node.bits)
            nodes = sorted([*nodes, node], key=lambda n: -len(n.examples))[:3]
    assert checked > 100


@pytest.mark.parametrize(
    ("inside", "outside", "strict", "expected"),
    [
        (18, 17, False, 18),
        (18, 17, True, 17),
        (70, 30, False, 50),
        (0.0000123, 0.0000101, False, 0.000011),
        (2.71, 3.14, False, 3.0),
        (1.0000000000000002, 1.0, False, 1.0000000000000002),
        (1e308, -1e308, False, 1e308),
    ],
)
def test_thresholds_are_round_and_separate_their_neighbours(inside, outside, strict, expected):
    kind = join_kernels.AT_LEAST if inside > outside else join_kernels.AT_MOST
    assert repr(threshold(Comparison(kind, None, strict), inside, outside)) == repr(expected)


def test_a_run_says_so_if_a_table_was_passed_over_for_want_of_memory(monkeypatch):
    task = relearn.load(text=scenes(random.Random(0)))
    assert relearn.learner("foil", memory_limit="64GB").fit(task).stop_ == "complete"
    monkeypatch.setattr(Watch, "spare_bytes", lambda _: 100.0)
    learner = relearn.learner("foil", memory_limit="64GB").fit(task)
    assert learner.stop_ == "budget"
    assert any("memory limit" in note for note in learner.run_.notes)
