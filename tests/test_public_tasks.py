"""A quick pass over the public tasks. The benchmarks make the full one."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.io.arff import loadarff

import relearn
from benchmarks import agreement
from benchmarks.exports import atoms_agree
from benchmarks.tasks import PublicTask, public_tables, public_tasks
from relearn.data.table import cell_text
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
@pytest.mark.parametrize("learner", ["foil", "mdl"])
def test_accuracy_and_exact_export(data, swi, learner, name, bias, least):
    public = PublicTask(data / name)
    learner, held_out = (
        relearn.learner(learner).fit(public.load("train", bias)),
        public.load("test"),
    )
    assert learner.score(held_out) >= least
    atoms = held_out.examples().terms(held_out.program.symbols)
    assert (
        swi.proved(public.background, learner.export(), atoms) == learner.predict(held_out).tolist()
    )


@pytest.mark.parametrize("name", ["foil", "mdl", "progol"])
def test_mem_is_learned_recursively(data, name):
    learner = relearn.learner(name).fit(relearn.load(data / "aleph/mem"))
    assert clauses(learner) == ["mem(A,B) :- B = [A|_].", "mem(A,B) :- B = [_|C], mem(A,C)."]


@pytest.mark.parametrize("name", ["foil", "mdl"])
def test_three_pairs_give_all_ancestors(data, name):
    folder = data / "popper/kinship-ancestor"
    learner, background = (
        relearn.learner(name).fit(relearn.load(folder)),
        relearn.load(folder / "bk.pl"),
    )
    people = [
        person
        for (person,) in relearn.query(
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


def test_every_public_table_is_read_and_learned(data):
    sizes = {}
    for title, task in public_tables(data):
        learner = relearn.Tree().fit(task)
        sizes[title.removeprefix("tables/")] = (
            len(learner.predict(task)),
            " ".join(learner.run_.warnings),
        )
    assert [sizes[name][0] for name in ("sms-spam", "adult", "c45-allhypo", "anneal")] == [
        5574,
        32561,
        2800,
        898,
    ]
    assert "Instance_name" in sizes["splice"][1]
    assert "PassengerId, Name" in sizes["titanic"][1]
    assert {name for name, (_, warned) in sizes.items() if warned} == {"splice", "titanic"}


@pytest.mark.parametrize(
    "name",
    [
        *(f"aleph/{name}" for name in ("ineq", "krk", "mem", "mutagenesis", "weather")),
        *(f"popper/{name}" for name in ("kinship-pi", "robots-recursion", "synthesis-finddupl")),
    ],
)
@pytest.mark.parametrize("learner", ["foil", "tree"])
def test_a_database_runs_the_export_exactly(data, judge, name, learner):
    assert atoms_agree(judge, fitted(data / name, learner), PublicTask(data / name).load("test"))


@cache
def fitted(folder, learner):
    return relearn.learner(learner).fit(PublicTask(folder).load("train"))


def test_arff_files_read_as_scipy_reads_them(data):
    for name in (
        "anneal/anneal",
        "heart-c/heart-c",
        "arff-edge/scipy-test5",
        "arff-edge/scipy-missing",
        "arff-edge/scipy-quoted_nominal_spaces",
    ):
        table, (rows, _) = (
            relearn.load(data / f"tables/{name}.arff").table,
            loadarff(data / f"tables/{name}.arff"),
        )
        for column, cells, theirs in zip(
            table.columns, table.values.T, zip(*rows, strict=True), strict=True
        ):
            if column.levels:
                assert [cell_text(column, x) or "?" for x in cells] == [
                    text.decode().strip("'") for text in theirs
                ]
            else:
                assert np.array_equal(cells, theirs, equal_nan=True)


def test_the_financial_database_is_linked_and_dated_rightly(data):
    found = relearn.describe(
        relearn.load(data / "databases/financial", target="loan.status")
    ).as_dict()
    assert {link["link"].partition("=")[2] for link in found["links"]} == {
        "account.account_id",
        "district.A1",
        "disp.disp_id",
        "client.client_id",
    }
    assert len(found["links"]) == 7
    assert {name: t["time"] for name, t in found["tables"].items() if t["time"]} == {
        "loan": "date",
        "account": "start_date",
        "card": "issued",
    }
    assert {table["columns"][0]["role"] for table in found["tables"].values()} == {"row number"}


def test_a_database_of_quoted_text_and_digits_for_dates_predicts_as_the_model(data, judge):
    folder = data / "databases/financial"
    task = relearn.load(folder, target="loan.status", positive=["B", "D"])
    learner = relearn.Rules(prune=False, max_clauses=4, max_joins=3).fit(task)
    frames = {path.stem: pd.read_csv(path, index_col=0) for path in folder.glob("*.csv")}
    frames["examples"] = frames["loan"][:60]
    found = judge.run(learner.to_sql(dialect=judge.dialect, table="examples"), frames).set_index(
        "loan_id"
    )
    assert (
        found["prediction"][frames["examples"]["loan_id"]].tolist()
        == learner.predict(task)[:60].tolist()
    )
    assert found["prediction"].nunique() == 2
