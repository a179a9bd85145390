from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import relearn
from relearn.engine import joins
from relearn.engine.database import Database
from relearn.engine.query import Query
from relearn.engine.solver import Solver
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate, resolve
from tests.tasks import closure, facts

VALUES, VARIABLES = range(4), "XYZ"
STRATA = [["e", "f"], ["p", "q"], ["r"]]
relations = st.lists(st.tuples(*[st.sampled_from(VALUES)] * 2), min_size=1, max_size=7)


@st.composite
def rules(draw, stratum):
    """(head, body), where an atom is (name, argument, argument) and `~` negates."""
    below = [name for names in STRATA[:stratum] for name in names]
    argument = st.sampled_from([*VARIABLES * 3, 1])
    atom = st.tuples(st.sampled_from(below + STRATA[stratum]), argument, argument)
    body = draw(st.lists(atom, min_size=1, max_size=3))
    bound = st.sampled_from(sorted({arg for _, *args in body for arg in args}, key=str))
    tests = st.sampled_from(["<", "\\=", *(f"~{name}" for name in below)])
    body += draw(st.lists(st.tuples(tests, bound, bound), max_size=1))
    return draw(st.tuples(st.sampled_from(STRATA[stratum]), bound, bound)), body


def naive(model, strata):
    """Try every assignment to every rule until nothing is new."""

    def holds(name, x, y):
        if name[0] == "~":
            return (x, y) not in model[name[1:]]
        return x < y if name == "<" else x != y if name == "\\=" else (x, y) in model[name]

    for stratum in strata:
        size = -1
        while size != (size := sum(map(len, model.values()))):
            for ((name, *args), body), values in product(stratum, product(VALUES, repeat=3)):
                value = dict(zip(VARIABLES, values, strict=True)) | {1: 1}
                if all(holds(goal, value[x], value[y]) for goal, x, y in body):
                    model[name].add(tuple(value[arg] for arg in args))
    return model


def text_of(name, x, y):
    return f"\\+ {name[1:]}({x},{y})" if name[0] == "~" else f"{name}({x},{y})"


@given(relations, relations, st.lists(rules(1), max_size=5), st.lists(rules(2), max_size=2))
def test_bottom_up_and_tabling_match_naive_evaluation(e, f, first, second):
    text = ":- table p/2, q/2, r/2.\n" + facts("e", e) + facts("f", f)
    for head, body in first + second:
        text += f"{text_of(*head)} :- {', '.join(text_of(*goal) for goal in body)}.\n"
    model = naive({"e": set(e), "f": set(f), "p": set(), "q": set(), "r": set()}, [first, second])
    program = relearn.load(text=text).program
    database, solver = Database(program), Solver(program)
    for name in "pqr":
        rows = database.symbols.rows(database.relation(Predicate(name, 2)).since())
        assert sorted(rows) == sorted(model[name])
        for x, y in product(VALUES, repeat=2):
            proofs = list(solver.solve(read_term(f"{name}({x},{y})")))
            assert bool(proofs) == ((x, y) in model[name])
        goal = read_term(f"{name}(X,Y)")
        assert {resolve(goal).args for _ in solver.solve(goal)} == model[name]


EDGES = [(n, (n * 7 + 3) % 40) for n in range(40)] + [(n, n + 1) for n in range(0, 30, 3)]


@pytest.mark.parametrize("step", ["e(X,Z), t(Z,Y)", "t(X,Z), e(Z,Y)", "t(X,Z), t(Z,Y)"])
@pytest.mark.parametrize("max_rows", [50, 10_000])
def test_closure_in_small_chunks_and_when_too_large_to_hold(monkeypatch, step, max_rows):
    monkeypatch.setattr(joins, "CHUNK_ROWS", 16)
    task = relearn.load(text=facts("e", EDGES) + f"t(X,Y) :- e(X,Y) ; {step}.")
    database = Database(task.program, 10**7, max_rows=max_rows)
    assert sorted(Query(database, read_term("t(X,Y)"))) == sorted(closure(EDGES))
    assert (database.relation(Predicate("t", 2)) is None) == (max_rows == 50)


@pytest.mark.parametrize(
    "rule",
    [
        "p(X) :- \\+ b(X), a(X).",
        "p(X) :- a(X), !.",
        "p(X) :- X \\= 1, a(X).",
        "p(f(_)).",
        "p(0). p(Y) :- p(X), Y is X + 1.",
        "p(X) :- a(X), \\+ p(X).",
    ],
)
def test_rules_whose_meaning_depends_on_the_call_are_not_computed_whole(rule):
    database = Database(relearn.load(text=f"a(1). a(2). b(1). {rule}").program)
    assert database.relation(Predicate("p", 1)) is None


def test_a_query_counts_distinct_answers_and_hides_underscored_variables():
    task = relearn.load(text="e(a,1). e(a,1). e(a,2). e(b,2).")
    counts = [
        relearn.query(task, goal).count() for goal in ("e(X,Y)", "e(X,_)", "e(_X,_Y)", "e(c,_)")
    ]
    assert counts == [3, 2, 1, 0]
    assert list(relearn.query(task, "e(X,N), \\+ e(X,1), M is N * 2")) == [("b", 2, 4)]
