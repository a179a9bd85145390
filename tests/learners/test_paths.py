"""Link prediction, against enumeration and SWI-Prolog."""

import json
from itertools import permutations, product
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import relearn
from relearn.cli.commands import main
from relearn.data.graph import Edges
from relearn.errors import RelearnError
from relearn.models.path_kernels import NONE, OF_END, OF_START
from relearn.models.paths import Rules, Walker


def naive(edges, nodes, body, start, end):
    def has(a, step, b):
        return (b, step >> 1, a) in edges if step & 1 else (a, step >> 1, b) in edges

    others, steps = set(range(nodes)) - {start, end}, [s for s in body if s >= 0]
    if body[0] < NONE:
        return any(has(start if body[0] == OF_START else end, steps[0], n) for n in others)
    paths = ((start, *inner, end) for inner in permutations(others, len(steps) - 1))
    return any(all(map(has, path, steps, path[1:])) for path in paths)


@pytest.mark.parametrize("seed", range(4))
def test_the_kernels_match_enumeration_in_both_directions(seed):
    random, nodes = np.random.default_rng(seed), 7
    triples = np.array(
        [
            t
            for t in product(range(nodes), range(2), range(nodes))
            if t[0] != t[2] and random.random() < 0.22
        ],
        np.int32,
    )
    bodies = [(*steps, NONE, NONE)[:3] for n in (1, 2, 3) for steps in product(range(4), repeat=n)]
    bodies += [(side, step, NONE) for side in (OF_START, OF_END) for step in range(4)]
    rules = Rules(np.array(bodies, np.int32), random.integers(1, 999, len(bodies)))
    edges, every = {*map(tuple, triples.tolist())}, np.arange(nodes, dtype=np.int32)
    expected = np.array(
        [
            [[a != b and naive(edges, nodes, body, a, b) for b in every] for body in bodies]
            for a in every
        ]
    )
    walker = Walker(Edges.of(triples.T, nodes))
    for a in range(nodes):
        assert np.array_equal(
            walker.holds(rules.bodies, a, np.delete(every, a)), np.delete(expected[a], a, axis=1)
        )
    assert np.array_equal(walker.scores(rules, every), rules.weights @ expected)
    assert np.array_equal(walker.scores(rules.backwards(), every), (rules.weights @ expected).T)


def world(files, people=60, seed=0):
    """People speak the language of their town's country. Whom they like is a matter of chance."""
    random = np.random.default_rng(seed)
    towns = random.integers(20, size=people)
    rows = [f"Town {n}\tis in\tland{n % 5}" for n in range(20)] + [
        f"land{n}\ttongue\tword{n}" for n in range(5)
    ]
    rows += [f"p{n}\tlives\tTown {town}" for n, town in enumerate(towns)]
    speaks = [f"p{n}\tspeaks\tword{town % 5}" for n, town in enumerate(towns)]
    likes = [
        *dict.fromkeys(
            f"p{a}\tlikes\tp{b}" for a, b in random.integers(people, size=(3 * people, 2)) if a != b
        )
    ]
    files(
        train_txt="\n".join(rows + speaks[20:] + likes[40:]),
        valid_txt="\n".join(speaks[:5]),
        test_txt="\n".join(speaks[5:20] + likes[:40]),
    )
    return relearn.load(".")


@pytest.mark.parametrize("people", [60, 400])
def test_a_planted_path_is_found_and_chance_is_not_memorised(files, people):
    task = world(files, people)
    speaks, likes = (
        relearn.Paths().fit(relearn.load(".", target=name)) for name in ("speaks", "likes")
    )
    assert "speaks(A,B) :- lives(A,C), 'is in'(C,D), tongue(D,B)." in str(speaks).split("\n")[2]
    assert speaks.test(task).scores.examples == 15 and speaks.score(task) == 1
    assert likes.score(task) < 0.25 and likes.run_.train.scores.mrr < 0.4


def test_ranks_are_filtered_by_every_file_and_ties_share_their_places(files):
    files(
        train_txt="a\tr\tb\nb\tr\tc\nc\tr\td\nd\tr\te",
        valid_txt="a\tr\tc",
        test_txt="a\tr\td\na\tr\te",
    )
    document = json.loads(relearn.Paths().fit(relearn.load(".")).export("json"))
    document["model"]["rules"][0] |= {"bodies": [], "weights": []}
    Path("m.json").write_text(json.dumps(document))
    # Among tails only a itself is a rival. Among heads, three of the five are.
    assert relearn.load_model("m.json").test(relearn.load("test.txt")).scores.ranks.tolist() == [
        [1.5, 1.5],
        [2.5, 2.5],
    ]


def test_held_out_triples_are_never_learned_from(files):
    whole = relearn.Paths(jobs=2).fit(world(files))
    assert whole.export("json") == relearn.Paths(jobs=1).fit(relearn.load("train.txt")).export(
        "json"
    )


def test_swi_prolog_gives_the_same_scores(files, swi):
    learner = relearn.Paths().fit(task := world(files))
    rows = learner.predictions(task).table()[1:]
    facts = sorted(
        "'{1}'('{0}','{2}').".format(*line.split("\t"))
        for line in Path("train.txt").read_text().split("\n")
    )
    goals = [f"triple_score('{h}', '{r}', '{t}', _)" for h, r, t, *_ in rows]
    answers = swi.answers("\n".join([*facts, learner.export("prolog")]), goals)
    assert [answer[-2]["float"] for answer in answers] == [row[5] for row in rows]
    assert len({row[5] for row in rows}) > 10


def test_the_commands(files):
    world(files)
    run, (person, _, language) = (
        CliRunner().invoke,
        Path("valid.txt").read_text().split("\n")[0].split("\t"),
    )
    assert (
        json.loads(run(main, ["learn", ".", "-o", "m.json", "--json"]).stdout)["learner"] == "paths"
    )
    found = json.loads(run(main, ["test", "m.json", "valid.txt", "--json"]).stdout)
    assert (found["examples"], found["mrr"], found["hits"]["1"], found["accuracy"]) == (
        5,
        1,
        1,
        None,
    )
    files(ask_txt=f"{person}\tspeaks\t?\n{person}\tspeaks\t{language}")
    rows = run(main, ["predict", "m.json", "train.txt", "ask.txt"]).stdout.split("\n")
    assert [row.split(",")[3] for row in rows[1:3]] == [language, "true"]
    assert (
        f"lives({person},'Town"
        in run(main, ["explain", "m.json", ".", "-e", f"{person} speaks {language}"]).stdout
    )
    assert "right on 40 of 40" in run(main, ["learn", ".", "-t", "speaks", "-l", "mdl"]).stdout
    for args in (["cv", "."], ["rules", "m.json", "."], ["show", "m.json", "--as", "sql"]):
        assert (result := run(main, args)).exit_code == 1 and "Error" in result.stderr


def test_a_line_that_is_no_triple_is_named(files):
    world(files)
    files(test_txt="a\tb\tc\n\na\tb\n")
    with pytest.raises(RelearnError, match=r"test\.txt:3"):
        relearn.load(".")


def test_a_damaged_body_is_refused(files):
    document = json.loads(relearn.Paths().fit(world(files)).export("json"))
    document["model"]["rules"][-1]["bodies"][0] = [0, -1, 2]
    Path("m.json").write_text(json.dumps(document))
    with pytest.raises(RelearnError, match="bodies"):
        relearn.load_model("m.json")
