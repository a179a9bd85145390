import pytest

import relearn
from benchmarks.swi import flattened
from relearn.engine.faults import OutOfSteps, ProofError
from relearn.engine.solver import Solver
from relearn.logic.reader import read_term
from relearn.logic.terms import compound, make_list, match, predicate_of, rename

PROGRAM = """
:- use_module(library(clpfd)).
:- dynamic nothing/1.
n(1). n(2). n(3).
age(ann, 30). age(bob, 25). age(cy, 30). age(ann, 30).
mixed(a). mixed(X) :- n(X). mixed(f(_)). mixed(b).
many(X, Y) :- n(X), Y = rule.
many(1, a). many(2, b). many(1, c). many(3, d). many(1, a). many(4, e). many(5, f). many([1], g).
many(1, last) :- !.
many(1, never).
first(X) :- n(X), !.
first(none).
cut_in_branch(X) :- ( n(X), X > 1, ! ; X = 0 ).
cut_in_condition(X) :- ( n(X), !, X > 1 -> true ; X = 0 ).
cut_in_condition(9).
cut_in_call(X) :- call((n(X), !)).
cut_in_call(9).
cut_in_negation :- \\+ (n(_), !, fail).
late_throw(X) :- catch(n(X), _, X = caught), X > 1, throw(late).
redo_throw(X) :- catch(( n(X), ( X > 1 -> throw(big) ; true ) ), big, X = caught).
even(X) :- 0 is X mod 2.
add(X, Y, Z) :- Z is X + Y.
ab --> [].
ab --> [a], ab, "b", { true }.
peek(X), [X] --> [X].
word --> ( [a] -> [b] ; \\+ [z], [_] ), !.
"""

GOALS = r"""
n(X)
mixed(X)
mixed(f(a))
many(1, Y)
many([X], Y)
first(X)
cut_in_branch(X)
cut_in_condition(X)
cut_in_call(X)
cut_in_negation
late_throw(X)
redo_throw(X)
nothing(X)
undefined(X)
call(X)
n(X), \+ X = 2
( n(X) *-> true ; X = none )
( nothing(X) *-> true ; X = none )
( n(X) -> Y = yes )
once(n(X)), ignore(nothing(Y)), not(nothing(_))
forall(n(X), X > 0), \+ forall(n(Y), Y > 1)
findall(E, catch(_ is 1/0, error(evaluation_error(E), _), true), L)
catch(catch(throw(a), b, X = inner), a, X = outer)
G = add(1), call(G, 2, X)
findall(X-Y, (n(X), n(Y), X < Y), L)
findall(X, n(X), L, [end])
bagof(P, age(P, A), L)
setof(A-P, age(P, A), L)
setof(P, A^age(P, A), L)
setof(X, nothing(X), L)
aggregate_all(count, n(_), A), aggregate_all(sum(X), n(X), B), aggregate_all(max(X), n(X), C)
aggregate_all(min(A, P), age(P, A), M), aggregate_all(set(Q), age(Q, _), S)
aggregate_all(max(X), nothing(X), M)
f(X, b) = f(a, Y), f(X) \= f(b), 1 \== 1.0, f(A, B) =@= f(B, A), f(A, A) \=@= f(A, B)
msort([b, 1.0, f(x), "s", 1, a, [1], 0.5, g(a, b), b, 2], L)
sort([c, a, b, a], L), sort(0, @>=, [1, 3, 2, 3], M), sort(2, @<, [f(a, 2), f(b, 1), f(c, 1)], N)
keysort([b-1, a-2, b-0, a-1], L), compare(O, 1, a), a @< b, f(b) @> f(a)
functor(f(a, b), N, A), functor(T, g, 2), functor(x, M, B), arg(2, f(a, b), X)
arg(N, f(a, b), X)
f(a, b) =.. L, T =.. [g, 1], copy_term(h(X, Y, X), C), term_variables(p(X, Y), V)
atom(a), \+ atom(1), number(1.5), integer(1), float(1.0), atomic("s"), compound([a]), var(_)
callable(a), is_list([a]), \+ is_list([a|_]), ground(f(a)), string("s"), nonvar(a)
A is 7/2, B is 6/2, C is -7//2, D is -7 mod 2, E is -7 rem 2, F is -7 div 2, G is 2**3, H is 2** -1
A is 2^100, B is 2.0**2, C is max(1, 2.0), D is abs(-3), E is sign(-2.0), F is gcd(12, 18)
A is round(2.5), B is round(-2.5), C is truncate(-2.7), D is ceiling(2.1), E is floor(-2.1)
A is sqrt(4), B is log(e), C is cos(pi), D is 5 >> 1, E is 1 << 70, F is 5 /\ 3, G is 5 xor 1
A is integer(2.5), B is float(2), C is float_integer_part(2.5), D is "a" + 0, E is atan2(1, 1)
1 =:= 1.0, 1 =\= 2, 1 < 1.5, 2 >= 2, 2 =< 2, 3 > 2
X is foo + 1
X is Y + 1
X is 1 mod 0
X is 1.5 mod 2
X is sqrt(-1)
X is 1e308 * 10
a < 1
succ(3, X), succ(Y, 3), plus(1, Z, 5)
succ(X, 0)
succ(a, X)
succ(X, Y)
between(1, 3, X)
between(1, inf, X), X > 2, !
numlist(1, 4, L), sum_list(L, S), max_list(L, A), min_list(L, B), last(L, Z), reverse(L, R)
length([a, b], N), length(L, 2), length([a|T], 3)
length(L, N), N >= 2, !
length(a, N)
append(X, Y, [1, 2])
append([[1], [2, 3], []], L), flatten([a, [b, [c]], []], F)
member(X, [a, b, a]), memberchk(Y, [c, d])
select(X, [a, b, c], R)
permutation([1, 2, 3], P)
nth0(I, [a, b], X), nth1(2, [a, b], Y)
nth1(5, [a], X)
nextto(X, Y, [1, 2, 3])
reverse(X, [1, 2])
delete([a, b, a], a, D), subtract([a, b], [b], S), union([a, b], [b, c], U), subset([a], U)
intersection([a, b], [b, c], I), list_to_set([b, a, b], S), is_set(S), max_member(M, [a, c, b])
maplist(add(1), [1, 2], L), maplist(even, [2]), maplist(add, [1], [2], M), foldl(add, L, 0, S)
include(even, [1, 2, 3], I), exclude(even, [1, 2, 3], E), pairs_keys_values(P, [a], [1])
atom_codes(abc, C), atom_chars(A, [x, y]), atom_chars(12, D), char_code(E, 97), atom_length(abc, N)
name(X, [49, 50]), name(Y, [97]), name(1.5, C), number_codes(N, " 42"), atom_number('1e3', F)
atom_number(abc, N)
atom_concat(X, Y, ab)
atom_concat(a, 1, X), atom_concat(Y, c, abc), string_concat("a", b, S), atom_string(A, "x")
sub_atom(abc, B, 2, A, S)
sub_atom(abab, B, _, _, ab)
sub_atom(hello, 1, _, 1, S), upcase_atom(S, U), string_length("abc", N), string_chars(T, [a])
atomic_list_concat([a, 1, "s"], X), atomic_list_concat(L, '-', 'a-b'), term_to_atom(T, 'f(1+2)')
split_string(" a, b ,c", ",", " ", L), number_string(N, "7")
atom_length(X, N)
X #= 1 + 2, 5 #= Y + 1, 2 #= 7 - Z, 1 #< 2, 2 #>= 2, 1 #\= 2
dif(a, b), \+ dif(a, a)
phrase(ab, [a, a, 98, 98]), \+ phrase(ab, [a]), phrase(peek(X), [q, r], R)
phrase(word, [a, b]), phrase(word, [c]), \+ phrase(word, [z]), \+ phrase(word, [a])
lists:append([a], [b], L)
maplist([X, Y]>>(Y is X * 2), [1, 2], L), foldl([A, B, C]>>(C is A + B), [1, 2], 0, S)
predsort([O, A, B]>>compare(O, B, A), [1, 3, 2, 3], L), ord_union([a, c], [b], U)
functor(T, pair, -2)
T =.. []
arg(-1, f(a), X)
atom_chars(A, word)
atom_codes(A, 7)
atom_length(word, four)
char_code(z, z)
number_codes(seven, L)
number_chars(N, ['1', 1])
number_chars(250.0, ['2', '.', '5', e, '2']), number_codes(7, "007"), number_chars(12, [A, B])
findall(C, catch(call((fail, 7)), error(type_error(_, C), _), true), L)
findall(E, catch(functor(_, g(x), 2), error(E, _), true), L)
bagof(X, A^B^C^member(X-K, [1-f(A, a), 2-f(A, b), 3-f(B, a), 4-f(B, b), 5-f(C, a)]), L)
bagof(X, ( X = A ; X = B ; X = C ), L)
""".strip().split("\n")


def outcome(task, text):
    goal = read_term(text, reader=task.reader)
    try:
        return flattened(make_list([rename(goal) for _ in Solver(task.program).solve(goal)]))
    except ProofError as error:
        formal = match(error.ball, "error", 2)
        return flattened(compound("error", predicate_of(formal[0]).name if formal else "thrown"))


@pytest.fixture(scope="module")
def expected(swi):
    return dict(zip(GOALS, swi.answers(PROGRAM, GOALS), strict=True))


@pytest.fixture(scope="module")
def task():
    return relearn.load(text=PROGRAM)


@pytest.mark.parametrize("goal", GOALS)
def test_answers_and_errors_match_swi_prolog(task, expected, goal):
    assert repr(outcome(task, goal)) == repr(expected[goal])


def answers(program, goal, **options):
    return list(relearn.query(relearn.load(text=program), goal, **options))


def test_deep_proofs_and_long_lists_do_not_overflow():
    program = "len([], 0). len([_|T], N) :- len(T, M), N is M + 1."
    goal = "numlist(1, 30000, _L), reverse(_L, _R), msort(_R, _S), _S == _L, len(_S, N)"
    assert answers(program, goal) == [(30000,)]


def test_deep_tabled_recursion_does_not_overflow():
    program = ":- table down/1. down(0). down(N) :- N > 0, M is N - 1, down(M)."
    assert answers(program, "down(20000)") == [()]


def test_tabling_ends_on_left_recursive_grammars_and_shares_work():
    program = """:- table sum//0, fib/2.
        sum --> sum, [+], [n].  sum --> [n].
        fib(0, 0). fib(1, 1).
        fib(N, F) :- N > 1, A is N - 1, B is N - 2, fib(A, X), fib(B, Y), F is X + Y."""
    assert answers(program, "phrase(sum, [n, +, n, +, n]), fib(90, F)") == [(2880067194370816120,)]


def test_an_exception_leaves_no_half_filled_table():
    program = ":- table t/1. t(1). t(X) :- t(Y), X is Y + 1, ( X < 4 -> true ; throw(stop) )."
    goal = "catch(t(_), stop, true), catch((t(_), R = finished), stop, R = thrown)"
    assert answers(program, goal) == [("thrown",)]


def test_tables_do_not_change_what_findall_counts():
    program = "e(a,b). e(a,c). e(b,d). e(c,d). p(X,Y) :- e(X,Y). p(X,Y) :- e(X,Z), p(Z,Y)."
    assert answers(program, "aggregate_all(count, p(a,d), Paths)") == [(2,)]


def test_a_loop_runs_out_of_steps_and_cannot_be_caught():
    with pytest.raises(OutOfSteps, match="5,000 steps"):
        answers("loop(X) :- loop(s(X)).", "catch(loop(z), _, true)", max_steps=5000)


@pytest.mark.parametrize("goal", ["X = f(X), Y = X", "X is 9^9^9", "length(L, 10000000000)"])
def test_terms_and_numbers_without_end_are_refused(goal):
    with pytest.raises(ProofError, match="resource_error"):
        answers("", goal)


def test_own_definitions_win_but_leave_the_library_alone():
    program = "succ(a, b). is_list(x). append(_, _, mine). not(yes). once(X) :- X = called."
    goal = "succ(a, S), is_list(L), append([1], [2], A), not(N), once(O), union([1], [2], _U), _U = [1, 2]"
    assert answers(program, goal) == [("b", "x", "mine", "yes", "called")]


def test_facts_may_be_called_call():
    assert answers("call(ann, bob). first(X) :- call(ann, X), !.", "first(X)") == [("bob",)]


@pytest.mark.parametrize("goal", ["shell('touch made')", "open(made, write, _)", "assertz(f(1))"])
def test_a_knowledge_base_cannot_act(files, goal):
    (path,) = files(kb_pl=f":- {goal}.\nact :- {goal}.")
    task = relearn.load(path)
    assert "is not run" in task.warnings[0]
    with pytest.raises(ProofError, match="cannot be used"):
        list(relearn.query(task, "act"))
    assert [file.name for file in path.parent.iterdir()] == ["kb.pl"]
