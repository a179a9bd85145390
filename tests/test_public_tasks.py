"""A quick pass over the public tasks. The benchmarks make the full one."""

import pytest

import relearn
from benchmarks import agreement
from benchmarks.tasks import PublicTask, public_tasks
from tests.tasks import clauses, pairs_of

TRAINS = {
    "popper/trains1": 0.99,
    "popper/trains2": 0.95,
    "popper/trains3": 0.99,
    "popper/trains4": 0.99,
}
WITHOUT_BIAS = TRAINS | {"popper/imdb3": 0.99}
WITH_BIAS = WITHOUT_BIAS | {
    "popper/zendo2": 0.95,
    "aleph/bongard": 0.99,
    "aleph/krk": 0.99,
    "aleph/mutagenesis": 0.81,
    "aleph/mem": 1,
}


def test_every_task_loads_and_its_bias_reads_back(data):
    tasks = public_tasks(data)
    for public in tasks:
        described = relearn.describe(relearn.load(public.folder))
        if public.name.startswith("popper"):
            again = relearn.load(public.background, public.folder / "exs.pl", text=str(described))
            assert relearn.describe(again).bias == described.bias, public.name
    assert tasks


@pytest.mark.parametrize(
    ("name", "bias", "least"),
    [(name, True, least) for name, least in WITH_BIAS.items()]
    + [(name, False, least) for name, least in WITHOUT_BIAS.items()],
)
def test_accuracy_and_exact_export(data, swi, name, bias, least):
    public = PublicTask(data / name)
    learner, held_out = relearn.Foil().fit(public.load("train", bias)), public.load("test")
    assert learner.score(held_out) >= least
    atoms = held_out.examples().terms(held_out.program.symbols)
    assert (
        swi.proved(public.background, learner.export(), atoms) == learner.predict(held_out).tolist()
    )


def test_mem_is_learned_recursively(data):
    learner = relearn.Foil().fit(relearn.load(data / "aleph/mem"))
    assert clauses(learner) == ["mem(A,B) :- B = [A|_].", "mem(A,B) :- B = [_|C], mem(A,C)."]


def test_three_pairs_give_all_ancestors(data):
    folder = data / "popper/kinship-ancestor"
    learner, background = relearn.Foil().fit(relearn.load(folder)), relearn.load(folder / "bk.pl")
    people = [
        name
        for (name,) in relearn.query(
            background, "mother(X,_) ; mother(_,X) ; father(X,_) ; father(_,X)"
        )
    ]
    questions = "".join(f"ancestor({a},{b}).\n" for a, b in pairs_of(people))
    assert learner.predict(relearn.load(folder / "bk.pl", text=questions)).sum() == 46


@pytest.mark.parametrize(
    "name", ["aleph/mutagenesis", "popper/synthesis-dropk", "popper/robots-linear"]
)
def test_terms_and_coverage_agree_with_swi_prolog(data, swi, name):
    found = agreement.check(PublicTask(data / name), swi, clauses=40)
    assert (found.files_that_differ, found.clauses_that_differ) == ([], [])
    assert found.partial >= 20
