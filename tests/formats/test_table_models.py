"""A damaged model file gives an error or a model that runs, and nothing worse."""

import json
import random

import pytest

import relearn
from relearn.errors import RelearnError
from tests.tables import mixed

LEARNERS = [
    relearn.Tree(),
    relearn.Rules(),
    relearn.Boost(rounds=2),
    relearn.AdaBoost(rounds=2, max_depth=2),
    relearn.Bayes(),
    relearn.Bayes(numbers="gaussian"),
    relearn.Logistic(),
]
DAMAGE = [None, -1, 0, 1, 2, 7, 10**12, 0.5, "x", [], [[]], {}, True]


def places(value):
    for key in (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    ):
        yield value, key
        yield from places(value[key])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("source", ["table", "relations"])
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
def test_any_one_damaged_field(learner, source, tmp_path):
    data = mixed(120, noise=0.1, gaps=0.1) if source == "table" else (relearn.load("kb/trains.pl"),)
    text, draw, refused = (
        learner.set_params(max_features=6).fit(*data).export("json"),
        random.Random(0),
        0,
    )
    for _ in range(150):
        document = json.loads(text)
        holder, key = draw.choice([*places(document["model"])])
        holder[key] = draw.choice(DAMAGE)
        (tmp_path / "model.json").write_text(json.dumps(document))
        try:
            loaded = relearn.load_model(tmp_path / "model.json")
            assert str(loaded)
            assert len(loaded.predict(data[0])) in (120, 20)
        except RelearnError:
            refused += 1
    assert refused > 40
