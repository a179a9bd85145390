import pytest

import relearn
from relearn.errors import RelearnError
from relearn.formats.equations import as_equation
from relearn.logic.clauses import to_clause
from relearn.logic.reader import read_term


@pytest.mark.parametrize(
    ("clause", "equation"),
    [
        ("len(A,B) :- tail(A,C), len(C,D), succ(D,B)", "len(A) = succ(len(tail(A)))"),
        ("len(A,B) :- tail(A,C), B is D+1, len(C,D)", "len(A) = len(tail(A))+1"),
        ("len(A,B) :- empty(A), zero(B)", "len(A) = B if empty(A), zero(B)"),
        (
            "kind(A,pea) :- colour(A,green), size(A,B), B < 2",
            "kind(A) = pea if colour(A) = green, size(A) < 2",
        ),
        ("f(A,B) :- head(A,C), odd(C), double(C,B)", "f(A) = double(B) if head(A) = B, odd(B)"),
        ("f(A,B) :- head(A,C), \\+ odd(C), tail(A,B)", "f(A) = tail(A) if head(A) = B, \\+ odd(B)"),
        ("f(A,B) :- cons(C,B,A), link(C,_)", "f(A) = B if cons(C,B) = A, link(C,_)"),
        ("f(A,A)", "f(A) = A"),
    ],
)
def test_a_value_that_is_used_once_stands_in_its_place(clause, equation):
    assert as_equation(to_clause(read_term(clause))) == equation


def test_a_target_with_no_value_is_refused():
    with pytest.raises(RelearnError, match="cannot be shown as equations"):
        relearn.learner().fit(relearn.load("kb/trains.pl")).export("equations")
