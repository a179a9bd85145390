"""Acceptors, grammars, Markov chains and hidden Markov models."""

import json
import math
import shutil
import subprocess
from collections import Counter
from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import cross_val_score

import relearn
from benchmarks.languages import TOMITA, every_string, random_hmm, random_language, random_strings
from relearn.cli.commands import main
from relearn.data.sequences import UNIT
from relearn.data.texts import whole
from relearn.learners import FOR_SEQUENCES
from tests.learners.test_contract import reloaded

REBER = {0: "T1 P2", 1: "S1 X3", 2: "T2 V4", 3: "X2 S5", 4: "P3 V5"}


def reber(size, seed=0):
    random, found = np.random.default_rng(seed), []
    for _ in range(size):
        text, state = "", 0
        while state in REBER:
            symbol, following = random.choice(REBER[state].split())
            text, state = text + symbol, int(following)
        found.append(text)
    return found


def casino(size, length, seed=0):
    random = np.random.default_rng(seed)
    is_loaded = np.cumsum(random.random((size, length)) < 0.05, axis=1) % 2 > 0
    rolls = np.where(
        is_loaded & (random.random((size, length)) < 0.6), 6, random.integers(1, 7, (size, length))
    )
    return rolls.tolist(), np.where(is_loaded, "loaded", "fair").tolist()


def acceptor(language, texts, **settings):
    return relearn.Acceptor(**settings).fit(texts, [*map(language, texts)])


@pytest.mark.parametrize("search", ["auto", "rpni", "edsm", "heaviest"])
@pytest.mark.parametrize(("language", "states"), TOMITA)
def test_tomitas_languages_are_identified(language, states, search):
    """Two automata of five states that differ do so on a string of under ten symbols."""
    for sample in every_string(5), random_strings(300, 15, 0):
        learner = acceptor(language, sample, search=search)
        assert learner.model.size.rules == states
        assert learner.predict(every_string(10)).tolist() == [*map(language, every_string(10))]


def slow_rpni(texts, labels):
    """By partitions of the prefixes, as Oncina and Garcia give it."""
    prefixes = sorted({t[:n] for t in texts for n in range(len(t) + 1)}, key=lambda p: (len(p), p))

    def closed(block, one, other):
        pending = [(one, other)]
        while pending:
            a, b = sorted((block[p] for p in pending.pop()), key=prefixes.index)
            block, moves = {p: a if own == b else own for p, own in block.items()}, {}
            for p in prefixes[1:]:
                if block[first := moves.setdefault((block[p[:-1]], p[-1]), p)] != block[p]:
                    pending = [(first, p)]
        return block

    block, reds = {p: p for p in prefixes}, [""]
    while blues := [p for p in prefixes if p and block[p[:-1]] in reds and block[p] not in reds]:
        blue = min((block[p] for p in blues), key=prefixes.index)
        for red in reds:
            tried = closed(block, red, blue)
            said = {(tried[t], y) for t, y in zip(texts, labels, strict=True)}
            if len(said) == len(dict(said)):
                block = tried
                break
        else:
            reds.append(blue)
    moves = {(block[p[:-1]], p[-1]): block[p] for p in prefixes[1:]}
    final = {block[t] for t, y in zip(texts, labels, strict=True) if y}

    def accepts(text, state=""):
        return accepts(text[1:], moves.get((state, text[0]))) if text else state in final

    return accepts


@pytest.mark.parametrize("seed", range(12))
def test_rpni_is_that_of_a_slow_twin(seed):
    texts = [
        t for t in every_string(4) if np.random.default_rng([seed, int(f"1{t}", 2)]).random() < 0.6
    ]
    labels = (np.random.default_rng(seed).permutation(len(texts)) % 2 == 0).tolist()
    learner = relearn.Acceptor(search="rpni", noise_share=0).fit(texts, labels)
    assert learner.predict(texts).tolist() == labels
    assert learner.predict(every_string(7)).tolist() == [
        *map(slow_rpni(texts, labels), every_string(7))
    ]


def test_wrong_labels_are_not_memorised_and_a_large_clean_task_is_exact():
    language, texts = random_language(12, 0), random_strings(2000, 16, 0)
    labels = np.array([*map(language, texts)]) ^ (np.random.default_rng(0).random(2000) < 0.08)
    learner, new = relearn.Acceptor().fit(texts, labels), random_strings(500, 22, 1)
    assert learner.model.size.rules <= 12 and learner.score(new, [*map(language, new)]) == 1
    assert relearn.Acceptor(noise_share=0).fit(texts, labels).score(texts, labels) == 1
    language, texts = random_language(256, 3), random_strings(20_000, 18, 0)
    assert acceptor(language, texts).score(texts, [*map(language, texts)]) == 1


@pytest.mark.parametrize(
    ("language", "settings"),
    [
        (lambda t: "aa" not in t, {}),
        (lambda t: t.count("1") % 3, {"predicate": "length"}),
        (lambda t: "yes" if t.startswith("1") else "no", {"costs": "yes=1000", "threshold": 0.001}),
    ],
)
def test_the_clauses_accept_what_the_acceptor_does(swi, language, settings):
    learner, new = acceptor(language, every_string(4, "a1'"), **settings), every_string(3, "a1'z")
    spelt = {"a": "a", "1": "1", "'": "'\\''", "z": "z"}
    lists = [f"[{','.join(spelt[s] for s in text)}]" for text in new]
    name, classes = learner.predicate, learner.classes_.tolist()
    goals = [
        f"{name}({each}{f',{label}' * (len(classes) > 2)})"
        for each, label in zip(lists, learner.predict(new).tolist(), strict=True)
    ]
    expected = [len(classes) > 2 or label == classes[1] for label in learner.predict(new)]
    assert [len(found) > 2 for found in swi.answers(learner.export("prolog"), goals)] == expected
    task = relearn.load(text=learner.export("prolog"))
    assert [relearn.query(task, goal).count() for goal in goals] == expected


def test_the_symbol_of_two_brackets_is_exported_as_an_atom(swi):
    texts = [["[]"], ["a"], ["[]", "a"], ["a", "a"], ["a", "[]"], ["[]", "[]"]]
    labels = [text[0] == "[]" for text in texts]
    learner = relearn.Acceptor(predicate="opens").fit(texts, labels)
    goals = [f"opens({text})" for text in texts]
    assert [len(found) > 2 for found in swi.answers(learner.export("prolog"), goals)] == labels
    task = relearn.load(text=learner.export("prolog"))
    assert [relearn.query(task, goal).count() for goal in goals] == labels


def test_rebers_grammar_is_found_from_positives():
    learner = relearn.Grammar(smoothing=0).fit(reber(1000))
    assert learner.model.size == (6, 11)
    chances = learner.predictions(new := ["TXS", "PTVPXVV", "TXX"]).probabilities
    assert np.allclose(chances, [0.5**3, 0.5**7, 0], rtol=0.2, atol=1e-9)
    assert learner.predict(new)[0] == "(end)"


def test_a_smoothed_model_is_a_distribution():
    texts = ["", "a", "a", "ab", "b", "a", "", "aab"] * 3
    assert (
        0.99
        < relearn.Grammar().fit(texts).predictions(every_string(8, "abz")).probabilities.sum()
        <= 1
    )
    for learner in relearn.Markov(order=2), relearn.Hmm(states=2):
        every = ["".join(each) for each in product("abz", repeat=4)]
        assert learner.fit(texts).predictions(every).probabilities.sum() == pytest.approx(1)


@pytest.mark.parametrize("order", [0, 1, 3])
def test_a_markov_chain_has_the_frequencies(order):
    def grams(text):
        return [("^" * order + text)[n : n + order + 1] for n in range(len(text))]

    texts = reber(60)
    seen = Counter(gram for text in texts for gram in grams(text))
    contexts = Counter(gram[:-1] for gram in seen.elements())
    expected = [sum(math.log(seen[g] / contexts[g[:-1]]) for g in grams(text)) for text in texts]
    learner = relearn.Markov(order=order, smoothing=0).fit(texts)
    assert np.allclose(learner.predictions(texts).log_probabilities, expected)


def test_the_order_is_chosen():
    symbols = np.random.default_rng(0).integers(3, size=4000)
    assert "order 0" in relearn.Markov().fit([symbols]).model.summary()
    for n in np.flatnonzero(np.random.default_rng(1).random(4000) < 0.7):
        symbols[n] = (symbols[n - 1] + symbols[n - 2]) % 3
    assert "order 2" in relearn.Markov().fit([symbols]).model.summary()


@pytest.mark.parametrize("states", [1, 3, 5])
def test_viterbi_and_the_likelihood_are_those_of_every_path(states):
    first, moves, emits = given = random_hmm(states, 4, states)
    learner = relearn.Hmm.given(*given)
    for symbols in np.random.default_rng(0).integers(4, size=(6, 5)):
        chances = {
            path: first[path[0]]
            * math.prod(moves[p] for p in pairwise(path))
            * emits[path, symbols].prod()
            for path in product(range(states), repeat=5)
        }
        path, log = learner.viterbi(symbols)
        assert chances[*path] == pytest.approx(max(chances.values())) == math.exp(log)
        assert learner.predict([symbols])[0] == [*map(str, path)]
        assert learner.predictions([symbols]).probabilities[0] == pytest.approx(
            sum(chances.values())
        )


def test_hidden_states_are_found_with_or_without_labels():
    (rolls, states), new = casino(40, 200), casino(10, 200, 1)
    found = relearn.Hmm().fit(rolls).model.source
    assert np.allclose(np.diag(found.moves), [0.95, 0.95], atol=0.03)
    assert np.allclose(np.sort(found.emits[5]), [1 / 6, 2 / 3], atol=0.04)
    assert relearn.Hmm().fit(rolls, states).score(*new) > 0.85
    with pytest.raises(relearn.RelearnError, match="200 symbols and 199 states"):
        relearn.Hmm().fit(rolls, [each[1:] for each in states])


@pytest.mark.parametrize("name", FOR_SEQUENCES)
def test_each_tells_classes_apart_and_is_saved_drawn_and_explained(name, tmp_path):
    texts = [t + '"\\&' for t in reber(60)] + [t[::-1] + '"\\&' for t in reber(60, 1)]
    labels = ["forth"] * 60 + ["back"] * 60
    assert cross_val_score(relearn.learner(name), texts, labels, cv=3).mean() > 0.95
    for y in [labels] if name == "acceptor" else [labels, None]:
        learner = relearn.learner(name).fit(texts, y)
        again, new = reloaded(learner, tmp_path), [*texts, "", "TQ"]
        assert again.predictions(new).table() == learner.predictions(new).table()
        assert str(again) == str(learner) and again.explain(new, 1).reasons
        if shutil.which("dot"):
            drawn = subprocess.run(
                ["dot", "-Tsvg"], input=again.export("dot").encode(), capture_output=True
            )
            assert b"&quot;" in drawn.stdout and not drawn.stderr
    stopped = relearn.learner(name, time_limit=0).fit(texts, labels)
    assert stopped.stop_ == "time-limit" and len(stopped.predict(texts)) == 120


@pytest.mark.parametrize("name", FOR_SEQUENCES)
def test_a_damaged_file_is_refused(name, tmp_path):
    texts = reber(40)
    learner = relearn.learner(name).fit(
        texts, ["X" in t for t in texts] if name == "acceptor" else None
    )
    record = json.loads(learner.export("json"))
    own = record["model"].get("source") or record["model"]["predictor"]
    for key in {"moves", "targets", "starts", "fallback", "emits"} & own.keys():
        kept, own[key] = own[key], (np.array(own[key]) + 99).tolist()
        (tmp_path / "m.json").write_text(json.dumps(record))
        with pytest.raises(relearn.RelearnError, match="damaged"):
            relearn.load_model(tmp_path / "m.json")
        own[key] = kept


PAIRS = [(text, int(TOMITA[5][0](text))) for text in every_string(5)]
FORMS = {
    "signs_seq": "# a comment\n\n" + "".join(f"{'-+'[y]} {t}\r\n" for t, y in PAIRS),
    "last_txt": "".join(f"{t or 'ε'} {'-+'[y]}\n" for t, y in PAIRS),
    "spaced_txt": "".join(f"{'-+'[y]} {' '.join(t)}\n" for t, y in PAIRS),
    "tabs_seq": "label\tsequence\n" + "".join(f"{y}\t{','.join(t)}\n" for t, y in PAIRS),
    "after_seq": "".join(f"{t};{y}\n" for t, y in PAIRS),
    "abbadingo_dat": "63 2\n" + "".join(f"{y} {len(t)} {' '.join(t)}\n" for t, y in PAIRS),
    "table_csv": "id,bits,ok\n" + "".join(f"{n},{t},{y}\n" for n, (t, y) in enumerate(PAIRS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_file_gives_the_same_acceptor(files, form):
    path, plain = map(str, files(**{form: FORMS[form]}, plain_txt="01\n0 0\n000\n"))
    words = ["learn", path, "-l", "acceptor", "-o", "m.json", *["-t", "ok"] * path.endswith("csv")]
    expected = relearn.Acceptor().fit(*map(list, zip(*PAIRS, strict=True)))
    assert CliRunner().invoke(main, words).stdout.startswith(f"{expected}\n")
    assert "1.0000" in CliRunner().invoke(main, ["test", "m.json", path]).stdout
    rows = CliRunner().invoke(main, ["predict", "m.json", plain]).stdout.splitlines()[1:]
    assert [row.split(",")[1] for row in rows] == ["1", "0", "1"]


def test_defaults_fasta_tags_and_frames(files):
    fasta, tagged = files(a_fasta=">x one\nACgt\nAC\n>y\nGG\n", b_seq="a/D dog/N\n1/2/Q dog/N\n")
    assert relearn.api.default_learner(task := relearn.load(fasta)) == "grammar"
    assert [row[0] for row in relearn.Markov().fit(task).predictions(task).table()] == [
        "id",
        "x",
        "y",
    ]
    assert relearn.api.default_learner(task := relearn.load(tagged)) == "hmm"
    assert relearn.Hmm().fit(task).predict(["1/2 cat"])[0] == ["Q", "N"]
    frame = pd.DataFrame({"clicks": ["home,cart", "home, home"], "n": [1, 2]})
    assert relearn.Markov().fit(frame).model.alphabet.symbols == ("cart", "home")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("+ a\n- b\n+ c\n- d\n+ e\nff\n", "bad.seq:6:1: this sequence has no label"),
        ("6 2\n" + "1 1 0\n" * 5 + "0 3 0 1\n", "bad.seq:7:1: the length"),
        ("+ a\n+ b\n", "From positives alone"),
        ("# nothing here\n", "is empty"),
    ],
)
def test_a_bad_file_gets_its_cause(files, text, complaint):
    files(bad_seq=text)
    assert complaint in CliRunner().invoke(main, ["learn", "bad.seq", "-l", "acceptor"]).stderr


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("accept\tab\nreject\tba", "ab:accept ba:reject"),
        ("1\t\n0\ta\n1\taa", ":1 a:0 aa:1"),
        ("+1\t01\n-1\t0", "01:1 0:0"),
        ("#mine\n+ab\n-b # too short\n", "ab:1 b:0"),
        ("++-+\n--+", "++-+: --+:"),
        ("#a#\nb#", "#a#: b#:"),
        ("+ [0,1]\n- []", "01:1 :0"),
        ('+ "ab"\n- ""', "ab:1 :0"),
        ("w,ok\na,yes\nb,no\nab,no\nba,no\naa,yes", "a:yes b:no ab:no ba:no aa:yes"),
    ],
)
def test_labels_are_told_from_symbols(files, text, rows):
    task = relearn.load(*files(a_seq=text))
    labels = whole(task.table, ["label"]) if task.target else [""] * len(task.table)
    found = zip(whole(task.table, ["sequence"]), labels, strict=True)
    assert " ".join(f"{s.replace(UNIT, '')}:{y}" for s, y in found) == rows


def test_a_model_says_how_to_read_its_files(files):
    clicks = relearn.Acceptor().fit(["home cart", "home pay", "home help", "cart"], [1, 1, 1, 0])
    bits = acceptor(lambda text: 1 - text.count("1") % 2, every_string(4))
    a, b = files(a_seq="home cart\nhome pay\nhome help\nhome,pay", b_seq="11,1\n10,0\n101,1")
    found = clicks.predictions(relearn.load(a, for_model=clicks))
    assert found.predicted[:3].tolist() == [1, 1, 1] and "never saw 1 of" in found.warnings[0]
    assert bits.score(relearn.load(b, for_model=bits)) == 1


def test_other_shapes_of_sequences_in_python():
    texts = every_string(4)[1:]
    labels = [*map(TOMITA[4][0], texts)]
    stray = [texts[0], texts[1], "0 0", *texts[3:]]
    for X in np.array(texts)[:, None], pd.DataFrame({"s": [*map(list, texts)]}), stray:
        assert str(relearn.Acceptor().fit(X, labels)) == str(relearn.Acceptor().fit(texts, labels))
    codons = relearn.Hmm().fit(["ACG", "AAG", "TTG"] * 9, ["ala", "lys", "leu"] * 9)
    assert codons.predict(["AAG"]).tolist() == ["lys"]
