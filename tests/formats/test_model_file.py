import json
import os
from pathlib import Path

import numpy as np
import pytest

import relearn
from relearn.errors import ReadError, RelearnError
from relearn.formats import model_file
from relearn.formats.records import Room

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


def sample(name):
    return json.loads((Path(__file__).parent / "stored" / name / "model.json").read_bytes())


@pytest.mark.parametrize(
    ("name", "keys", "value", "message"),
    [
        ("bayes", ["decision", "positive"], 2, '"positive" is'),
        ("decision", ["decision", "threshold"], np.nan, '"threshold" is'),
        ("prototypes", ["predictor", "bends", 0], -1, '"bends" is'),
        ("spam", ["predictor", "recipe", "telling"], 0, "model.json: telling cannot be 0"),
        ("rules", ["target", "classes"], ["no", "no"], '"classes" is'),
        ("rules", ["target", "classes"], ["no", "\ud800"], '"classes" is'),
        ("narrowed", ["predictor", "members", 0, "columns"], [1, 1], '"columns" is'),
        ("acceptor", ["predictor", "moves", 0, 0], 0.5, '"moves" is'),
        ("linked_words", ["predictor", "steered"], "no", '"steered" is'),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(files, name, keys, value, message):
    owner = (document := sample(name))["model"]
    for key in keys[:-1]:
        owner = owner[key]
    owner[keys[-1]] = value
    with pytest.raises(ReadError, match=message):
        relearn.load_model(*files(model_json=json.dumps(document)))


def test_predictors_nest_forty_deep_and_no_more(files):
    def nested(depth):
        model = (document := sample("rules"))["model"]
        for _ in range(depth - 1):
            inner = {"members": [model["predictor"]], "weights": [1], "trials": []}
            model["predictor"] = {"kind": "vote"} | inner
        return relearn.load_model(*files(model_json=json.dumps(document)))

    task = relearn.load(Path(__file__).parent / "stored" / "rules" / "input.csv")
    assert nested(40).predict(task).tolist() == nested(1).predict(task).tolist()
    with pytest.raises(ReadError, match="nested more than 40 deep"):
        nested(41)


def test_a_file_past_the_limit_is_neither_opened_nor_written(files, monkeypatch):
    (path,) = files(model_json=json.dumps(STORED))
    (model := relearn.load_model(path)).save(path)
    whole = path.read_bytes()
    monkeypatch.setattr(model_file, "MOST_BYTES", len(whole))
    relearn.load_model(path).save(path)
    monkeypatch.setattr(model_file, "MOST_BYTES", len(whole) - 1)
    with pytest.raises(ReadError, match=r"model\.json: it has more than"):
        relearn.load_model(path)
    with pytest.raises(RelearnError, match="would not open: it has more than"):
        model.save(path)
    assert path.read_bytes() == whole


@pytest.mark.parametrize("name", ["tree", "bayes", "stack"])
def test_a_model_that_unfolds_past_the_limit_is_refused(files, monkeypatch, name):
    monkeypatch.setattr(Room, "MOST_BYTES", 3)
    with pytest.raises(ReadError, match="unfolds to more than 3 bytes"):
        relearn.load_model(*files(model_json=json.dumps(sample(name))))


def test_a_model_with_a_number_that_is_not_finite_is_not_saved(files):
    model = relearn.load_model(*files(model_json=json.dumps(sample("linear"))))
    model.model.predictor.intercept[0] = np.nan
    with pytest.raises(RelearnError, match='would not open: "intercept"'):
        model.save("new.json")
    assert os.listdir() == ["model.json"]
