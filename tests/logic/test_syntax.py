import pytest
from hypothesis import given
from hypothesis import strategies as st

import relearn
from benchmarks.swi import flattened
from relearn.errors import ReadError
from relearn.logic.clauses import to_clause
from relearn.logic.operators import STANDARD
from relearn.logic.reader import Reader, read_term
from relearn.logic.source import Source
from relearn.logic.terms import String, Var, compound, make_list, split_list
from relearn.logic.writer import write

TRICKY = r"""
:- op(450, xfx, ..).
:- op(700, xfx, likes).
a('it\'s.', 'it''s', "say \"so\". ", `ab`, '%not a comment', '/* nor this */').
b(0'a, 0''', 0'\n, 0' , 0'%, 0'., 0x1F, 0o17, 0b101, 36'z, 1_000, 1.0e10, 1e-3, 2.5E+2, 007).
c(1..5, - 1, -(1), -1, a- -1, a - 1, a-1, - a, -(-(1)), -(-1), 1 - -1, -1^2, - 1^2, -a^2, +1).
d(2*(3+4), 2*3+4, 2-3-4, 2^3^4, a:b:c, \+a, \+ (a,b), - (-), -(a,b), (a:-b,c->d;e)).
e([a,b|T], [T], [], [-], [a:-b|c], {a,b}, {}, '{}'(x), f(;), f(a|b), f(:-, a), * = *, _, _X, _X).
f('\x41\\101\\u00e9\t\e\s', 'split \
line', 'é', élan, 123456789012345678901234567890).  /* a. comment */ g(a likes b). % trailing.
h :- a, ( b -> c ; d ), \+ e, !.
i --> [x], j, {k}.
:- dynamic a/1, b/2.
"""

operator_names = sorted({name for _, _, names in STANDARD for name in names.split()} - {"$"})
names = st.sampled_from(operator_names) | st.sampled_from(["a", "f", "B c", "{}", ".", "/*", ""])
text = st.text(st.characters(exclude_categories=["Cs"], max_codepoint=0x1FFFF), max_size=4)
leaves = (
    names
    | text
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | text.map(String)
    | st.sampled_from([Var("X"), Var("Y")])
)
terms = st.recursive(
    leaves,
    lambda inner: (
        st.builds(lambda name, args: compound(name, *args), names, st.lists(inner, max_size=2))
        | st.builds(make_list, st.lists(inner, max_size=3), inner | st.just("[]"))
    ),
    max_leaves=8,
)


def read_all(text):
    reader = Reader()
    for term, _ in reader.sentences(Source("test.pl", text)):
        yield term
        if write(term).startswith(":- op("):
            reader.operators.declare(*term.args[0].args)


def test_tricky_text_reads_as_in_swi_prolog(swi):
    assert [flattened(term) for term in read_all(TRICKY)] == swi.terms(TRICKY)


def test_tricky_terms_are_written_so_that_they_read_back():
    for term in read_all(TRICKY):
        assert flattened(read_term(write(term) + " .")) == flattened(term)


@given(terms)
def test_what_is_written_reads_back(term):
    assert flattened(read_term(f"{write(term)} .")) == flattened(term)


def test_swi_prolog_reads_what_is_written(swi):
    drawn = []

    @given(st.lists(terms, min_size=5, max_size=5))
    def collect(some):
        drawn.extend(compound("t", term) for term in some)

    collect()
    drawn = [term for term in drawn if [".", 2] not in flattened(term)]  # its syntax for dicts
    assert swi.terms("\n".join(f"{write(t)}." for t in drawn)) == [flattened(t) for t in drawn]


def test_postfix_operators():
    reader = Reader()
    reader.operators.declare(200, "xf", "squared")
    assert write(read_term("1 + 3 squared * 2", reader=reader)) == "1+squared(3)*2"


def test_long_and_deep_terms_do_not_recurse():
    long, deep = f"[{','.join(['X'] * 5000)}]", "s(" * 5000 + "z" + ")" * 5000
    assert len(split_list(read_term(long))[0]) == 5000
    assert [write(read_term(text)) for text in (long, deep)] == [long, deep]
    assert len(to_clause(read_term("h :- " + ", ".join(["g"] * 5000))).body) == 5000


@pytest.mark.parametrize(
    ("text", "place", "advice"),
    [
        ("ok(a).\nParent(a, b).", "2:7", "lower case, parent(...), or in quotes, 'Parent'(...)"),
        ("has-car(t, c).", "1:1", "has_car(...), or in quotes: 'has-car'(...)"),
        ("p(X) :- has-car(X, _).", "1:1", "hyphen"),
        ("pos(is-red(a)).", "1:1", "hyphen"),
        ("a(1)\nb(2).", "2:1", "lack its full stop"),
        ("a(1).\nb(2)", "2:5", "no full stop"),
        ("a(1).b(2).", "1:5", "needs a space"),
        ("city(new york).", "1:10", "'New York'"),
        ("name(o'brien).", "1:7", "quote is not closed"),
        ("name(\u2018x\u2019).", "1:6", "plain '"),
        ("é(a) b.", "1:6", "missing"),
        ("f (a).", "1:3", "no space"),
        ("f(a, [b).", "1:8", "unexpected )"),
        ("f(a). /* open\ng(b).", "1:", "never closed"),
        ("f('\\z').", "1:4", "unknown escape"),
        ("f(1e999).", "1:3", "too large"),
        ("x(a = b = c).", "1:5", "priority clash"),
        ("a(1), a(2).", "1:1", "full stop, not a comma"),
        ("pos(likes(Ann, tea)).", "1:1", "capital"),
    ],
)
def test_errors_give_the_place_and_a_remedy(text, place, advice):
    with pytest.raises(ReadError) as raised:
        relearn.load(text=text)
    assert f"<text>:{place}" in str(raised.value)
    assert advice in str(raised.value)


def test_terminal_escapes_in_text_stay_text():
    assert write("\x1b[2J") == r"'\x1b\[2J'"
    with pytest.raises(ReadError) as raised:
        relearn.load(text="f(\x1b[2J).")
    assert "\x1b" not in str(raised.value)


def test_a_place_on_a_long_line_keeps_only_what_is_near_it():
    source = Source("f.pl", "a.\n" + "é(1). " * 1000 + "bad")
    assert (source.place(10).line, source.place(10).column) == (2, 7)
    place = source.place(len(source.data) - 3)
    assert (place.line, place.column, len(place.text) < 400) == (2, 6001, True)
    text, caret = place.excerpt().split("\n")
    assert text[caret.index("^") :] == "bad"
