import json
import os

import pytest

import relearn
from relearn.errors import ReadError, RelearnError

# Format version 1. Every later release has to open this.
STORED = {
    "format": "relearn-model",
    "version": 1,
    "learner": "foil",
    "settings": {"beam": 2},
    "model": {
        "kind": "clauses",
        "target": {"name": "big", "arity": 1},
        "rules": [
            {
                "clause": "big(A) :- size(A,B), B >= 2.5.",
                "positives": 8,
                "negatives": 0,
                "assumed": 0,
            }
        ],
        "invented": [],
        "uncovered": {"positives": 0, "negatives": 3, "assumed": 0},
        "max_steps": 1000,
    },
}


def test_version_one_opens_and_predicts(files):
    (path,) = files(model_json=json.dumps(STORED))
    task = relearn.load(text="size(a,2.5). size(b,2). big(a). big(b). big(c).")
    assert relearn.load_model(path).predict_proba(task)[:, 1].tolist() == [0.9, 0.2, 0.2]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade relearn"),
        ('"relearn-model"', '"other"', "not a relearn model"),
        ("}}", "", "not a relearn model"),
        ('"foil"', '"fool"', "no learner called fool"),
        ('"beam": 2', '"beam": 0', "beam cannot be 0"),
        ('"positives": 8', '"positives": -8', '"positives" is missing or damaged'),
        ('"arity": 1', '"arity": 2', "not the target"),
        ("B >= 2.5", "B >=", "syntax error"),
        ('"rules": [', '"rules": [1, ', '"clause" is missing'),
    ],
)
def test_a_damaged_file_is_refused(files, old, new, message):
    (path,) = files(model_json=json.dumps(STORED).replace(old, new))
    with pytest.raises(ReadError, match=message):
        relearn.load_model(path)


def test_a_failed_save_leaves_the_old_file_whole(files, monkeypatch):
    (path,) = files(model_json=json.dumps(STORED))

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(RelearnError, match="No space left"):
        relearn.load_model(path).save(path)
    assert (os.listdir(), json.loads(path.read_text())) == (["model.json"], STORED)
