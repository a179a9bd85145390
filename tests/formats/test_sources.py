from pathlib import Path

import pytest

import relearn
from relearn.errors import ReadError, RelearnError
from relearn.logic.writer import write
from relearn.resources import bundled


def labelled(task):
    examples = task.examples()
    atoms = map(write, examples.terms(task.program.symbols))
    return " ".join(
        "-+"[label] + atom for atom, label in zip(atoms, examples.positive.tolist(), strict=True)
    )


def test_examples_keep_their_order_whichever_reader_takes_them(files):
    text = "neg(t(a)).\npos(t('b\\n')).\nq(x).\npos(t(c)). /* */ neg(t(1+2)).\nneg(t(e))."
    assert labelled(relearn.load(*files(all_pl=text))) == r"-t(a) +t('b\n') +t(c) -t(1+2) -t(e)"


def test_an_aleph_task_by_folder_file_or_stem(files):
    files(x_b="q(a).", x_f="t(a).", x_n="t(b).", other_pl="pos(t(c)).")
    assert [labelled(relearn.load(source)) for source in (".", "x.b", "x")] == ["+t(a) -t(b)"] * 3
    assert labelled(relearn.load("x.b", "other.pl")) == "+t(c)"
    assert labelled(relearn.load("x.b", "x.f", "x.n")) == "+t(a) -t(b)"


@pytest.mark.parametrize("name", ["exs_pl", "train_pl"])
def test_a_folders_test_file_is_never_training_data(files, name):
    files(bk_pl="q(a).", test_pl="pos(t(held_out)).", **{name: "#T1\npos(t(a))."})
    assert labelled(relearn.load(".")) == "+t(a)"
    assert labelled(relearn.load(".", "test.pl")) == "+t(held_out)"


def test_sections_of_a_one_file_aleph_task():
    text = ":- begin_bg.\nq(a).\n:- end_bg.\n:- begin_in_pos.\nt(a).\n:- end_in_pos.\n:- begin_in_neg.\nt(b).\n:- end_in_neg."
    assert labelled(relearn.load(text=text)) == "+t(a) -t(b)"


def test_included_files_are_read_once_and_in_place(files):
    files(
        a_pl="n(1).\n:- [b].\nn(4).\n:- ensure_loaded(b).",
        b_pl="n(2).\n:- include('c.pl').",
        c_pl="n(3). :- consult(a).",
    )
    assert list(relearn.query(relearn.load("a.pl", "b.pl"), "findall(_X, n(_X), L)").texts()) == [
        {"L": "[1,2,3,4]"}
    ]


def test_operators_and_flags_last_into_queries():
    task = relearn.load(
        text=':- op(700,xfx,likes). :- set_prolog_flag(double_quotes,codes).\na likes "b". s("c").'
    )
    assert list(relearn.query(task, "a likes [X], s([Y])")) == [(98, 99)]


def test_every_syntax_error_is_listed(files):
    paths = files(a_pl="ok(1).\nbad(1 2).\nok(2).\nworse(.\n:- [missing].", b_pl="also bad.")
    with pytest.raises(ReadError) as raised:
        relearn.load(*paths)
    assert [str(e.at) for e in raised.value.errors] == [
        "a.pl:2:7",
        "a.pl:4:7",
        "a.pl:5:1",
        "b.pl:1:6",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    path = tmp_path / "my task.PL"
    path.write_text(
        "% née\n\npos(t('Zoë')).  \nneg(t(café)).\t\n", encoding=encoding, newline=newline
    )
    assert (
        labelled(relearn.load(path)) == labelled(relearn.load(tmp_path)) == "+t('Zoë') -t('café')"
    )


def test_samples_are_found_from_anywhere_unless_a_file_has_the_name(files):
    files()
    assert relearn.load("kb/trains.pl").files == [str(bundled("kb") / "trains.pl")]
    Path("kb").mkdir()
    Path("kb/trains.pl").write_text("pos(mine(a)).")
    assert labelled(relearn.load("kb/trains.pl")) == "+mine(a)"


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        ("q(a).", None, "no examples"),
        ("pos(s(a)). pos(t(a)).", None, "several targets: s/1, t/1"),
        ("pos(parent(a,b)).", "parnet", "Did you mean parent/2"),
        ("t(a). t(a,b).", "t", "Choose from t/1, t/2"),
        ("neg(t(a)).", None, "no positive examples"),
    ],
)
def test_an_unclear_target_is_explained(text, target, message):
    with pytest.raises(RelearnError, match=message):
        relearn.learner().fit(relearn.load(text=text, target=target))


def test_an_error_in_what_a_grammar_rule_pushes_back_has_a_place():
    with pytest.raises(relearn.RelearnError, match=r":2:1: 0\.5 cannot be part of a grammar rule"):
        relearn.load(text="a.\ns, 0.5 --> [a].")


def test_an_example_without_arguments_is_refused():
    with pytest.raises(relearn.RelearnError, match=":2:1: an example is a fact, such as"):
        relearn.load(text=":- begin_in_pos.\nrain.\n:- end_in_pos.")
