from contextlib import closing
from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import relearn
from relearn.engine.coverage import cover, prove
from relearn.engine.database import Database
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.solver import Solver
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term

# Cuts, errors, answers with variables, and rules that mean different things in different modes.
BACKGROUND = relearn.load(
    text="""
    e(1,2). e(2,3). e(3,1). e(a,1). e(2,[1,2]). e(w(1,2),a).
    head([H|_],H). tail([_|T],T). pair(X,w(X,_)).
    inc(X,Y) :- number(X), Y is X + 1.
    big(X,Y) :- X > Y.
    elem([X|_],X) :- !.
    elem([_|T],X) :- elem(T,X).
    geq(X,Y) :- number(X), number(Y), X >= Y, !.
    geq(X,X).
    first(X,Y) :- e(X,Y), !.
    sym(X,Y) :- e(X,Y) ; e(Y,X).
    neither(X,Y) :- \\+ e(X,Y), \\+ e(Y,X).
    pick(X,Y) :- ( e(X,Z) -> Y = Z ; Y = X ).
    path(X,Y) :- e(X,Y).
    path(X,Y) :- path(X,Z), e(Z,Y).
    shares(X,Y) :- member(Z,X), member(Z,Y), !.
    """
).program
VALUES = ["1", "2", "3", "1.0", "a", "[]", "[1,2]", "[2,a]", "w(1,2)"]
NAMES = "e e head tail pair inc big elem geq first sym neither pick path shares = \\= < == member"
arguments = st.sampled_from([*"AABBCD", "1", "a", "[C|D]", "w(A,C)"])
atoms = st.builds("{}({},{})".format, st.sampled_from(NAMES.split()), arguments, arguments)
goals = atoms | atoms | atoms.map("\\+ {}".format) | st.builds("({} ; {})".format, atoms, atoms)
heads = st.sampled_from(["t(A,B)", "t(A,B)", "t(A,A)", "t(A,[B|C])", "t(A,1)"])


def columns_of(database, rows):
    return np.array([database.symbols.intern_all(map(read_term, row)) for row in rows]).T


def by_solver(clause, row):
    solver = Solver(
        BACKGROUND.redefined(clause.predicate, [clause]).fork(), 3000, tabled=[("path", 2)]
    )
    try:
        with closing(solver.solve(read_term(f"t({','.join(row)})"))) as proofs:
            return any(True for _ in proofs)
    except (ProofError, OutOfSteps):
        return False


@given(heads, st.lists(goals, min_size=1, max_size=3))
def test_joins_cover_what_the_solver_proves(head, body):
    clause, rows = (
        to_clause(read_term(f"{head} :- {', '.join(body)}")),
        list(product(VALUES, repeat=2)),
    )
    database = Database(BACKGROUND, 3000)
    covered = cover(database, clause, columns_of(database, rows)).covered
    assert covered.tolist() == [by_solver(clause, row) for row in rows]


def run(background, program, *examples):
    database = Database(relearn.load(text=background).program, 2000)
    clauses = [to_clause(read_term(text)) for text in program]
    return prove(database, clauses, columns_of(database, [(example,) for example in examples]))


def test_a_proof_that_runs_out_of_steps_is_reported():
    proofs = run("up(0). up(N) :- M is N + 1, up(M).", ["t(X) :- up(X)"], "-3", "1", "0", "2")
    assert proofs.covered.tolist() == [True, False, True, False]
    assert {n: type(error) for n, error in proofs.errors.items()} == {1: OutOfSteps, 3: OutOfSteps}


def test_an_error_in_an_earlier_clause_ends_the_proof_as_in_prolog():
    clauses = ["t(X) :- X > 1", "t(a)"]
    assert run("", clauses, "a", "2").covered.tolist() == [False, True]
    assert run("", clauses[::-1], "a", "2").covered.tolist() == [True, True]


def test_an_undefined_predicate_matters_only_when_it_is_reached():
    proofs = run("ok(a). ok(X) :- odd(X), missing(X). odd(c).", ["t(X) :- ok(X)"], "a", "b", "c")
    assert proofs.covered.tolist() == [True, False, False]
    assert [(n, e.message) for n, e in proofs.errors.items()] == [(2, "missing/1 is not defined")]
