import pytest

import relearn
from relearn.engine.faults import ProofError
from relearn.logic import limits

MILLION = 10**6


def doubling(shape, name="L", first="1"):
    """Goals that make `L60` a term of 2^60 parts."""
    steps = (f"{name}{n + 1} = {shape.format(f'{name}{n}')}" for n in range(60))
    return ", ".join([f"{name}0 = {first}", *steps])


def listed(item, count, separator=","):
    return separator.join([item] * count)


def answers(program, goal):
    return [
        [*answer.values()] for answer in relearn.query(relearn.load(text=program), goal).texts()
    ]


PAIR = "f({0},{0})"
REFUSED = {
    "brackets": (f"p({'(' * MILLION}a{')' * MILLION}).", "nest at most 10,000 deep"),
    "arity of a fact": (f"p({listed('a', MILLION)}).", "at most 10,000 arguments"),
    "arity of an example": (f"pos(p({listed('a', 10_001)})).", "at most 10,000 arguments"),
    "arity of a goal": (f"p :- q({listed('_', 10_001)}).", "at most 10,000 arguments"),
    "arity in a bias": ("body_pred(p, 99999999999).", "at most 10,000 arguments"),
    "arity in a directive": (":- dynamic p/99999999999.", "at most 10,000 arguments"),
    "tokens": (f"p(X) :- X is {listed('1', MILLION, '+')}.", "at most 500,000 tokens"),
    "digits": (f"p({'9' * MILLION}).", "at most 100,000 digits"),
    "goals": ("p :- " + "\\+ " * 2000 + "q.", "nest at most 100 deep"),
    "comments left open": ("p " + "/* " * MILLION, "never closed"),
    "a file name": (f":- include({'a' * 5000}).", "there is no file"),
    "a doubling type": (f"type(p,(L60,a)) :- {doubling(PAIR)}.", "too large a term"),
}
TOO_LARGE = {
    "power": "_ is 2 ** (2 ** 30)",
    "shift": "_ is 1 << 10000000000",
    "text": f"{doubling(PAIR)}, term_to_atom(L60, _)",
    "culprit": f"{doubling(PAIR)}, atom_length(L60, _)",
    "copy": f"{doubling(PAIR, first='_')}, copy_term(L60, _)",
    "comparison": f"{doubling(PAIR)}, {doubling(PAIR, 'K')}, L60 == K60",
    "unification": f"{doubling(PAIR)}, {doubling(PAIR, 'K')}, L60 = K60",
    "grammar": f"{doubling('({0};{0})', first='[]')}, phrase(L60, [a])",
}
DEEP = "s(" * 3000 + "{}" + ")" * 3000
WORKING = {
    "a long list": (f"q([{listed('a', 5000)}]). p(N) :- q(L), length(L, N).", "5000"),
    "a long sum": (f"q(1). p(X) :- q(Y), X is {listed('Y', 3000, '+')}.", "3000"),
    "a doubling sum": (f"p(X) :- {doubling('{0}+{0}')}, X is L60.", str(2**60)),
    "nested products": (f"p(X) :- X is {'1*(' * 3000}7{')' * 3000}.", "7"),
    "many choices": (f"p(X) :- {listed('fail', 3000, ';')} ; X = last.", "last"),
    "a deep goal": (f"q(a). p(X) :- q(Y), X = {DEEP.format('Y')}.", DEEP.format("a")),
    "a deep head": (f"q({DEEP.format('Y')}, Y). p(X) :- q({DEEP.format('a')}, X).", "a"),
    "nested calls": (f"p(X) :- {'call(' * 2000}X = a{')' * 2000}.", "a"),
    "many escapes": ("p('" + "\\x61\\" * 200 + "').", "a" * 200),
    "a long integer": (f"p({'9' * 5000}).", "9" * 5000),
}


@pytest.mark.parametrize("name", REFUSED)
def test_text_past_a_limit_is_refused_with_its_place(name):
    text, message = REFUSED[name]
    with pytest.raises(relearn.RelearnError, match=message) as raised:
        relearn.load(text=f"fine.\n{text}")
    assert raised.value.at.line == 2


@pytest.mark.parametrize("name", TOO_LARGE)
def test_a_proof_past_a_limit_is_stopped_at_its_clause(name):
    with pytest.raises(ProofError, match="resource_error") as raised:
        answers(f"p :- q, true, fail.\nq :- !, {TOO_LARGE[name]}, q.", "p")
    assert raised.value.at.line == 2


@pytest.mark.parametrize(
    "body", [doubling(PAIR) + ", X = L60", doubling("({0};{0})", first="fail") + ", L60"]
)
def test_an_answer_or_a_goal_that_doubles_is_refused(body):
    with pytest.raises(ProofError, match="resource_error"):
        answers(f"p(X) :- {body}.", "p(X)")


@pytest.mark.parametrize("name", WORKING)
def test_long_and_deep_text_within_the_limits_works(name):
    program, answer = WORKING[name]
    assert answers(program, "p(X)") == [[answer]]


def test_a_chain_of_files_that_each_include_the_next_twice(files):
    last = limits.MAX_INCLUDE_DEPTH
    files(**{f"f{n}_pl": f"n({n}).\n:- [f{n + 1}, f{n + 1}]." for n in range(last)})
    files(**{f"f{last}_pl": "n(last)."})
    assert relearn.query(relearn.load("f1.pl"), "findall(X, n(X), L), length(L, 32)").count() == 1
    with pytest.raises(
        relearn.RelearnError, match=r"f31\.pl:2:1: files include each other over 32"
    ):
        relearn.load("f0.pl")
