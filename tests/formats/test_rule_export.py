"""SWI-Prolog runs an exported tree or list of rules, and has to predict as the model does."""

import numpy as np
import pandas as pd
import pytest

import relearn
from benchmarks.exports import cells_as_facts, swi_agrees_on_rows
from relearn.errors import RelearnError
from relearn.logic.writer import write
from tests.features.test_queries import as_facts, shop
from tests.tables import awkward, mixed
from tests.tasks import examples

DETAILED = [
    relearn.Tree(),
    relearn.Tree(criterion="gain", prune=False),
    relearn.Rules(),
    relearn.Rules(prune=False),
]


def outcomes(swi, program, goals):
    """The one answer to each goal, which is the last thing before the end of its list."""
    answers = swi.answers(program, goals)
    assert len({len(answer) for answer in answers}) == 1
    return [
        answer[-2]["float"] if isinstance(answer[-2], dict) else answer[-2] for answer in answers
    ]


@pytest.mark.parametrize("learner", DETAILED, ids=repr)
def test_a_table_with_gaps_odd_names_and_unseen_categories(swi, learner):
    (X, y), (new, _) = mixed(noise=0.2, gaps=0.15), mixed(seed=1, gaps=0.2)
    new.loc[::7, "colour"] = "mauve"
    X, new = (frame.rename(columns={"size": "Size (m). 100%"}) for frame in (X, new))
    learner.fit(X, y)
    program = learner.export("prolog") + "\n" + cells_as_facts(new)
    assert (
        outcomes(swi, program, [f"prediction({n}, _)" for n in range(300)])
        == learner.predict(new).tolist()
    )


@pytest.mark.parametrize("learner", DETAILED, ids=repr)
def test_awkward_names_and_values(swi, learner):
    new = awkward(seed=1)[0]
    facts = new.replace({True: "true", False: "false"})
    assert swi_agrees_on_rows(swi, learner.fit(*awkward()), facts, learner.predict(new))


def test_a_category_of_two_brackets_is_an_atom(swi):
    tags = ["[]", "[1]", "[2]"]
    X = pd.DataFrame({"tags": tags * 10})
    learner = relearn.Rules().fit(X, np.where(X.tags == "[]", "bare", "tagged"))
    facts = [f"cell({n}, tags, '{text}')." for n, text in enumerate(tags)]
    program = "\n".join([learner.export("prolog"), *facts])
    goals = [f"prediction({n}, _)" for n in range(3)]
    assert outcomes(swi, program, goals) == ["bare", "tagged", "tagged"]


def test_a_regression_tree(swi):
    X, _ = mixed(gaps=0.1)
    learner = relearn.Tree().fit(X, X["size"].fillna(0) / 3 + X["count"].fillna(0))
    program = learner.export("prolog") + "\n" + cells_as_facts(X)
    assert (
        outcomes(swi, program, [f"prediction({n}, _)" for n in range(300)])
        == learner.predict(X).tolist()
    )


@pytest.mark.parametrize("learner", DETAILED, ids=repr)
def test_counts_and_aggregates_on_new_background(swi, learner, tmp_path):
    random = np.random.default_rng(0)

    def task(seed):
        people, orders = shop(seed)
        mean = orders.groupby("customer")["amount"].mean()
        background = as_facts(orders) * 2  # a fact that is given twice counts once
        return background, relearn.load(
            text=background
            + examples(
                "good", people["customer"], lambda c: (mean.get(c, 0) > 5) ^ (random.random() < 0.2)
            )
        )

    learner.fit(task(0)[1])
    background, new = task(1)
    (tmp_path / "bk.pl").write_text(background)
    assert "mean{" in str(learner)
    assert (
        swi.proved(
            tmp_path / "bk.pl", learner.export("prolog"), new.examples().terms(new.program.symbols)
        )
        == learner.predict(new).tolist()
    )


def test_a_mixed_task(swi):
    people, orders = shop()
    background = as_facts(orders)
    y = np.where(
        people["age"] > 50,
        "old",
        np.where(
            people["customer"].map(orders.groupby("customer")["amount"].sum()) > 15, "rich", "other"
        ),
    )
    learner = relearn.Tree(background=relearn.load(text=background)).fit(people, y)
    program = "\n".join([background, learner.export("prolog"), cells_as_facts(people)])
    assert (
        outcomes(swi, program, [f"prediction({write(n)}, _)" for n in range(120)])
        == learner.predict(people).tolist()
    )


def test_a_model_with_no_exact_form_is_refused():
    with pytest.raises(RelearnError, match="no exact form"):
        relearn.Bayes().fit(*mixed()).export("prolog")
