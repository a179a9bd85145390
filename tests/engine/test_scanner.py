from hypothesis import given
from hypothesis import strategies as st

from benchmarks.agreement import terms_of
from benchmarks.swi import flattened
from relearn.engine.scanner import Scanner
from relearn.engine.symbols import Symbols
from relearn.errors import ReadError
from relearn.logic.reader import Reader, read_term
from relearn.logic.source import Source

plain = st.sampled_from(
    ["a", "bB_9", "'A b'", "''", "'é.'", '"s t"', "[]", "[ ]", "'[]'", "0", "-7", "007", "0.10"]
) | st.one_of(st.integers(), st.floats(allow_nan=False, allow_infinity=False)).map(str)
odd = st.sampled_from(
    [
        *[
            "X",
            "_",
            "é",
            "-",
            "1.",
            "1e",
            "1e+",
            "0'a",
            "0x1F",
            "1_0",
            "a-b",
            "'it''s'",
            "'a\\nb'",
            "[a|b]",
            "f()",
            "(a)",
            "a,",
            "1.0Inf",
        ],
        "- 1",
        "",
    ]
)
gaps = st.sampled_from(["", "", " ", "\n", "\r\n\t", " % c.\n", "/* c */"])


def joined(parts):
    return st.lists(st.tuples(gaps, parts, gaps).map("".join), min_size=1, max_size=3).map(",".join)


def call(parts):
    return st.builds("{}({})".format, st.sampled_from(["f", "g", "'Q r'", "':-'"]), joined(parts))


def sentences(leaves):
    nested = st.recursive(leaves, lambda t: call(t) | joined(t).map("[{}]".format), max_leaves=5)
    sentence = st.builds("{}{}.{}".format, gaps, call(nested), st.sampled_from(["\n", " ", "%\n"]))
    return st.lists(sentence, max_size=4).map("".join)


def outcome(terms):
    try:
        return [repr(flattened(term)) for term in terms]
    except ReadError as error:
        return str(error)


@given(sentences(plain) | sentences(plain | odd), st.integers(0, 3))
def test_scanner_reads_what_the_grammar_reads(text, cut):
    source = Source("test.pl", text[: len(text) - cut])
    assert outcome(terms_of(source)) == outcome(term for term, _ in Reader().sentences(source))


def test_scanner_takes_plain_facts_and_stops_at_a_rule():
    text = "% c\nf(a, 'B', -1.25e-7, \"s\").\npos(g([1, h(x)], [])).\nr(X) :- f(X).\nf(b)."
    runs, offset = Scanner(Source("test.pl", text), Symbols()).scan(0, True)
    assert [str(run.predicate) for run in runs] == ["f/4", "pos/1"]
    assert text[offset:].startswith("\nr(X)")


def test_tables_grow_under_a_long_list_and_many_symbols():
    text = f"l({list(range(3000))}).\n" + "".join(f"n({n}).\n" for n in range(5000))
    symbols = Symbols()
    runs, _ = Scanner(Source("test.pl", text), symbols).scan(0, True)
    rows = [row for run in runs for row in symbols.rows(run.columns)]
    assert rows == [(read_term(str(list(range(3000)))),), *((n,) for n in range(5000))]


def test_terms_that_python_equates_get_different_ids():
    symbols = Symbols()
    texts = ["1", "1.0", "'1'", '"1"', "0.0", "-0.0", "f(1)", "f(1.0)", str(2**63), str(-(2**63))]
    ids = [symbols.intern(read_term(text)) for text in texts]
    assert len(set(ids)) == len(texts)
    assert [repr(symbols.term(n)) for n in ids] == [repr(read_term(text)) for text in texts]


def test_a_fork_and_its_original_grow_apart():
    original = Symbols()
    shared = original.intern("shared")
    fork = original.fork()
    forked, own = fork.intern("forked"), original.intern("own")
    assert [fork.term(shared), fork.term(forked), original.term(own)] == ["shared", "forked", "own"]
    assert len(fork) == len(original) == shared + 2


def test_atoms_in_bulk_get_the_ids_that_they_get_one_by_one():
    names = ["", "[]", "é", "a b", *(f"{'n' * (n % 11)}{n % 50_000}" for n in range(70_000))]
    symbols = Symbols()
    ids = symbols.intern_all(names).tolist()
    assert [*map(symbols.term, ids)] == names
    assert [*map(Symbols.intern, [symbols.fork()] * 50, names[:50])] == ids[:50]
    assert len(set(ids)) == len(set(names))
