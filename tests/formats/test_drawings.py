"""Graphviz and an HTML parser read what relearn writes for them."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import relearn
from relearn.errors import printable
from relearn.formats.dot import explanation_as_dot
from tests.tables import awkward

MARKUP = '<script>&amp; "\\N"'


def marked():
    X, y = awkward()
    return X.rename(columns={"order": MARKUP}), y


def drawn(text):
    if not shutil.which("dot"):
        pytest.skip("Graphviz is not installed")
    svg = subprocess.run(["dot", "-Tsvg"], input=text.encode(), capture_output=True, check=True)
    return [
        node.text
        for node in ElementTree.fromstring(svg.stdout).iter()
        if node.tag.endswith("}text")
    ]


def test_graphviz_draws_names_as_they_are():
    texts = drawn(relearn.Tree().fit(*marked()).export("dot"))
    assert {MARKUP, 'a "b", c', printable("it's\nnew")} <= set(texts)


def test_graphviz_draws_a_proof():
    task = relearn.load("kb/trains.pl")
    explanation = relearn.Foil().fit(task).explain(task, task_example(task))
    assert any(text.startswith("has_car(") for text in drawn(explanation_as_dot(explanation)))


def task_example(task):
    examples = task.examples()
    return repr(examples.take(examples.positive).terms(task.program.symbols)[0])


@pytest.mark.parametrize("name", ["tree", "rules", "forest", "bayes"])
def test_a_notebook_gets_whole_markup_in_which_names_stay_text(name):
    root = ElementTree.fromstring(
        relearn.learner(name).fit(*marked())._repr_html_().replace(" open", "")
    )
    assert MARKUP in "".join(root.itertext())
    assert root.find(".//script") is None


def test_a_notebook_shows_each_leaf_at_its_depth():
    learner = relearn.Tree(branching="multiway").fit(relearn.load("kb/tennis.csv", target="play"))
    root = ElementTree.fromstring(learner._repr_html_().replace(" open", ""))
    assert [len(root.findall(path)) for path in ("div", "details/div")] == [1, 4]
