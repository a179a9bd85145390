import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import relearn
from relearn.control import Watch
from relearn.data.dataset import Dataset
from relearn.data.frames import as_table
from relearn.data.labels import labels_of_array
from relearn.models.tree import leaves_reached
from relearn.search.growing import Grower, Statistics
from relearn.search.pruning_kernels import estimated_errors
from relearn.search.trees import Recipe, table_space
from tests.tables import mixed, numbers, tennis
from tests.tasks import examples, facts

ID3 = {"criterion": "gain", "branching": "multiway", "prune": False}


@pytest.mark.parametrize("settings", [{}, ID3])
def test_play_tennis_has_five_leaves(settings):
    learner = relearn.Tree(**settings).fit(tennis())
    assert learner.model_.size.rules == 5
    assert str(learner).startswith("outlook = overcast: yes (4)")
    assert learner.predict([["sunny", "cool", "high", "strong"]]).tolist() == ["no"]


@pytest.mark.parametrize(
    ("column", "gain"),
    [
        ("outlook", 0.2467),
        ("humidity", 0.1518),
        ("wind", 0.0481),
        ("temperature", 0.0292),
        ("play", 0.9403),
    ],
)
def test_play_tennis_has_the_published_gains(column, gain):
    frame = pd.read_csv("kb/tennis.csv")

    def splits(least):
        learner = relearn.Tree(**ID3, min_gain=least).fit(frame[[column]], frame["play"].tolist())
        return learner.model_.size.rules > 1

    assert splits(gain - 0.0001)
    assert not splits(gain + 0.0001)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("ours", "theirs"), [("gini", "gini"), ("gain", "entropy")])
def test_an_unpruned_tree_divides_the_rows_as_scikit_learns_does(ours, theirs, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(250, 5)).astype(np.float32)
    y, weights = (
        (X[:, 0] > 0) * 1 + (X[:, 1] + random.normal(size=250) > 0),
        random.uniform(1, 2, 250),
    )
    learner = relearn.Tree(criterion=ours, prune=False, max_depth=3, min_leaf=0.01).fit(
        X, y, weights
    )
    other = DecisionTreeClassifier(criterion=theirs, max_depth=3).fit(X, y, weights)
    assert np.array_equal(learner.predict(X), other.predict(X))
    assert learner.model_.size.rules == other.get_n_leaves()


@pytest.mark.parametrize("seed", range(3))
def test_a_regression_tree_equals_scikit_learns(seed):
    X = np.random.default_rng(seed).normal(size=(250, 4)).astype(np.float32)
    y = 1000 + X[:, 0].astype(float) ** 2 + np.sin(3 * X[:, 1])
    ours = relearn.Tree(prune=False, max_depth=5, min_leaf=5).fit(X, y).predict(X)
    assert np.allclose(
        ours,
        DecisionTreeRegressor(max_depth=5, min_samples_leaf=5).fit(X, y).predict(X),
        rtol=0,
        atol=1e-8,
    )


@pytest.mark.parametrize("rows", [60, 3000])
@pytest.mark.parametrize(
    "recipe",
    [
        Recipe("gain_ratio", "auto", None, 2, exact=True),
        Recipe("gini", "binary", None, 1, tried=2),
        Recipe("gain", "multiway", 4, 1),
    ],
)
def test_the_sums_at_each_leaf_are_those_of_the_rows_that_prediction_sends_there(recipe, rows):
    X, y = mixed(rows, noise=0.3, gaps=0.1)
    data = Dataset(as_table(X), labels_of_array(y, "auto"), np.ones(rows))
    grower = Grower(
        Statistics.of_classes(data.y, data.weights, 3),
        recipe.growth(3, 5),
        np.arange(rows, dtype=np.uint32),
        0,
    )
    grown = grower.grow(table_space(data, recipe.exact), Watch())
    counted = np.zeros_like(grown.sums)
    np.add.at(counted, (leaves_reached(grown.shape, data.table.values), data.y), 1)
    is_leaf = grown.shape.child == 0
    assert is_leaf.sum() > 5
    assert np.array_equal(counted[is_leaf], grown.sums[is_leaf])


def test_after_raising_subtrees_the_printed_counts_are_true():
    X, y = mixed(2000, noise=0.3, gaps=0.1)
    learner = relearn.Tree(confidence=0.5).fit(X, y)
    rules = learner.model_.predictor.rules()
    assert sum(rule.weight for rule in rules) == 2000
    assert round(sum(rule.errors for rule in rules)) == (learner.predict(X) != y).sum()


@pytest.mark.parametrize(
    ("weight", "errors", "rate"), [(6, 0, 0.206), (9, 0, 0.143), (1, 0, 0.750), (16, 1, 0.157)]
)
def test_the_estimate_of_errors_is_that_of_c45(weight, errors, rate):
    estimate = estimated_errors(np.array([weight - errors, errors], float), 0.25, 0.6745) - 0.1
    assert estimate / weight == pytest.approx(rate, abs=0.003)


@pytest.mark.parametrize("settings", [{}, {"validation": 0.3}, {"min_gain": 0.1, "prune": False}])
def test_pruning_removes_noise(settings):
    X, _ = numbers(2000)
    y = (X[:, 0] > 0) ^ (np.random.default_rng(1).random(2000) < 0.1)
    assert relearn.Tree(**settings).fit(X, y).model_.size.rules <= 6
    assert relearn.Tree(criterion="gain", prune=False).fit(X, y).model_.size.rules > 100


@pytest.mark.parametrize("settings", [{}, {"validation": 0.3}])
def test_a_regression_tree_is_pruned_to_the_steps_that_there_are(settings):
    X, _ = numbers(1000)
    y = 5.0 * (X[:, 0] > 0) + 2.0 * (X[:, 1] > 0) + np.random.default_rng(1).normal(0, 0.3, 1000)
    assert 4 <= relearn.Tree(**settings).fit(X, y).model_.size.rules <= (4 if not settings else 30)
    assert relearn.Tree(prune=False).fit(X, y).model_.size.rules == 1000


@pytest.mark.parametrize("name", ["tree", "rules"])
@pytest.mark.parametrize("scale", [1e-5, 1.0, 1e12])
def test_a_printed_threshold_selects_the_rows_that_the_model_does(name, scale):
    x = scale * (1 + np.random.default_rng(0).random(20_000))
    y = x > scale * 1.3137
    learner = relearn.learner(name).fit(x[:, None], y)
    [printed] = set(re.findall(r"c1 (?:<=|>) (\S+?):?\s", str(learner)))
    assert np.array_equal(x > float(printed), y)
    assert np.array_equal(learner.predict(x[:, None]), y)


def test_being_missing_can_be_the_test():
    x = np.where(np.arange(100) % 3, np.random.default_rng(0).random(100), np.nan)
    learner = relearn.Tree().fit(x[:, None], np.isnan(x))
    assert str(learner) == "c1 is missing: true (34)\nc1 is known: false (66)"
    assert learner.predict([[np.inf], [-5.0]]).tolist() == [True, False]


def test_exclusive_or_is_learned_without_pruning():
    X = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    assert relearn.Tree(**ID3).fit(X, X[:, 0] ^ X[:, 1]).score(X, X[:, 0] ^ X[:, 1]) == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("settings", [{}, ID3, {"criterion": "gini"}])
def test_a_table_and_its_encoding_as_facts_give_the_same_tree(settings, seed):
    frame, y = mixed(200, seed, noise=0.15, gaps=0.04)
    frame = (
        frame.drop(columns="seen").replace("it's pink", "pink").rename(columns={"count": "parts"})
    )
    frame["level"] = np.arange(200) % 14
    frame["other"] = np.random.default_rng(seed).choice(["red", "green", "blue"], 200)
    text = "".join(
        facts(name, [(f"r{n}", value) for n, value in column.dropna().items()])
        for name, column in frame.items()
    )
    text += "".join(f"pos(kind(r{n},{label})).\n" for n, label in enumerate(y))
    on_facts = str(relearn.Tree(**settings).fit(relearn.load(text=text))).removeprefix(
        "For kind(A,_):\n"
    )
    on_table = str(relearn.Tree(**settings).fit(frame, y))
    assert re.sub(r"\{B: (\w+)\(A,B\)\}", r"\1", on_facts) == on_table
    assert on_table.count("\n") > 3


def test_a_first_order_tree_goes_on_from_the_query_that_held():
    random = np.random.default_rng(0)
    cars = [(f"t{n // 3}", f"c{n}", *random.integers(0, 2, 3)) for n in range(900)]
    text = facts("has_car", [car[:2] for car in cars])
    for at, name in enumerate(["short", "closed", "loaded"], 2):
        text += facts(name, [car[1] for car in cars if car[at]])
    east = {car[0] for car in cars if all(car[2:])}
    task = relearn.load(
        text=text + examples("east", [f"t{n}" for n in range(300)], east.__contains__)
    )
    # Two steps reach only `has_car(A,B), short(B)` and the like.
    assert (
        relearn.Forest(max_chain=2, trees=1, bootstrap=False, max_depth=4).fit(task).score(task)
        < 0.95
    )
    assert relearn.Tree(max_chain=2, max_depth=4).fit(task).score(task) == 1
