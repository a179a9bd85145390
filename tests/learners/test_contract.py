"""What every learner promises."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone

import relearn
from relearn.errors import RelearnError, SettingError
from relearn.learners import CLASSES
from tests.tasks import examples, things

pytestmark = pytest.mark.parametrize("name", CLASSES)


def task(seed):
    text, rows = things(80, seed)
    text = text.replace("(o", f"(o{seed}_")
    labelled = examples("good", rows, lambda o: rows[o][0] == "red" and rows[o][2] > 25)
    return relearn.load(text=text + labelled.replace("(o", f"(o{seed}_"))


def test_a_saved_model_predicts_the_same_on_new_constants(name, tmp_path):
    learner, fresh = relearn.learner(name).fit(task(0)), task(1)
    learner.save(tmp_path / "model.json")
    loaded = relearn.load_model(tmp_path / "model.json")
    assert (str(loaded), loaded.get_params()) == (str(learner), learner.get_params())
    assert np.array_equal(loaded.predict_proba(fresh), learner.predict_proba(fresh))
    assert np.array_equal(loaded.predict_proba(fresh)[:, 1] > 0.5, loaded.predict(fresh))
    assert loaded.score(fresh) > 0.9


def test_several_fits_equal_the_fit_in_a_fresh_process(name):
    script = f"import relearn; print(relearn.learner('{name}').fit(relearn.load('kb/member.pl')).export('json'))"
    fresh = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    learner, member = relearn.learner(name), relearn.load("kb/member.pl")
    symbols = len(member.program.symbols)
    for each in (task(0), member, task(1), member):
        learner.fit(each)
    assert json.loads(learner.export("json")) == json.loads(fresh)
    assert len(member.program.symbols) == symbols


def test_scikit_learn_can_clone_it(name):
    learner = relearn.learner(name, seed=3).fit(task(0))
    assert clone(learner).get_params() == learner.get_params()
    with pytest.raises(RelearnError, match="Call fit first"):
        clone(learner).predict(task(0))


@pytest.mark.parametrize(
    "settings", [{"sed": 1}, {"seed": -1}, {"seed": "x"}, {"jobs": 1.5}, {"jobs": True}]
)
def test_bad_settings_are_refused(name, settings):
    with pytest.raises(SettingError):
        relearn.learner(name, **settings)


def test_with_no_time_there_is_still_a_model(name):
    learner = relearn.learner(name, time_limit=0).fit(task(0))
    assert learner.stop_ == "time-limit"
    assert len(learner.predict(task(1))) == 80


def test_ctrl_c_keeps_the_rules_so_far(name):
    text, rows = things(300)
    stripes = relearn.load(
        text=text + examples("good", rows, lambda o: int(rows[o][2]) // 10 % 2 == 0)
    )
    learner = relearn.learner(name).fit(stripes, lambda _: signal.raise_signal(signal.SIGINT))
    assert (learner.stop_, len(learner.model_.rules)) == ("interrupted", 1)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
