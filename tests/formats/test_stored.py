"""Files that release 1 wrote. Every later release has to open them, so none is ever rewritten.

A folder of `stored` has a model, its input, and what `show` and `predict` gave when it was new.
"""

import csv
import json
import shutil
from dataclasses import fields, is_dataclass
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import get_args, get_type_hints

import pytest

import relearn
import relearn.models
from relearn.formats.forms import AnyModel
from relearn.models.decision import Decision
from relearn.models.predictor import Columns, OfTexts, Predictor, Scored
from relearn.models.sequences import Source
from relearn.models.table_model import Schema

STORED = Path(__file__).parent / "stored"
SAMPLES = sorted(path.parent.name for path in STORED.glob("*/model.json"))


def predicted(sample):
    return [*csv.reader((STORED / sample / "predicted.csv").read_text().splitlines())]


def assert_alike(rows, expected):
    for row, cells in zip(rows, expected, strict=True):
        for found, cell in zip(row, cells, strict=True):
            if isinstance(found, float):
                assert found == pytest.approx(float(cell), rel=1e-5, abs=1e-5)
            else:
                assert str(found) == cell


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_stored_model_prints_and_predicts_as_it_did_and_again_once_saved(sample, tmp_path):
    folder = STORED / sample
    relearn.load_model(folder / "model.json").save(tmp_path / "again.json")
    for path in (folder / "model.json", tmp_path / "again.json"):
        model = relearn.load_model(path)
        task = relearn.load(*sorted(folder.glob("input*")), for_model=model)
        assert model.export("text") + "\n" == (folder / "printed.txt").read_text("utf-8")
        assert_alike(model.predictions(task).table(), predicted(sample))


def kinds_within(value):
    yield type(value)
    if is_dataclass(value):
        value = [getattr(value, each.name) for each in fields(value)]
    for part in value if isinstance(value, tuple | list) else ():
        yield from kinds_within(part)


def descendants(kind):
    for child in kind.__subclasses__():
        yield from (child, *descendants(child))


def test_every_kind_of_model_predictor_source_and_feature_has_a_sample():
    for module in iter_modules(relearn.models.__path__, "relearn.models."):
        import_module(module.name)
    features = get_args(get_args(get_type_hints(Schema)["features"])[0])
    kinds = {*get_args(AnyModel), *descendants(Predictor), *descendants(Source), *features}
    models = [relearn.load_model(STORED / sample / "model.json").model for sample in SAMPLES]
    sampled = {kind for model in models for kind in kinds_within(model)}
    lacking = {
        kind
        for kind in {*kinds, Decision} - sampled
        if kind.__module__.startswith("relearn.") and not kind.__name__.startswith("_")
    }
    assert lacking == {Scored, OfTexts, Columns}  # which are never saved


def test_the_manual_names_every_stored_field_and_kind():
    page, names = (STORED.parents[2] / "docs" / "model-file.md").read_text("utf-8"), set()

    def note(record):
        names.update(record, [record["kind"]] if "kind" in record else [])

    for sample in SAMPLES:
        document = json.loads((STORED / sample / "model.json").read_bytes())
        json.loads(json.dumps(document | {"settings": None}), object_hook=note)
    assert {name for name in names if f"`{name}`" not in page and f'"{name}"' not in page} == set()


def test_a_stored_spam_filter_judges_as_it_did_and_still_knows_its_messages(tmp_path):
    spam = relearn.SpamFilter(shutil.copy(STORED / "spam_store" / "spam.sqlite", tmp_path))
    _, *expected = predicted("spam_store")
    verdicts = {message: spam.check(message) for message, _, _ in expected}
    assert_alike([(m, v.label, v.probability) for m, v in verdicts.items()], expected)
    assert spam.totals() == (14, 16)
    assert spam.train([("free lunch today", "spam")]).kept == 1
    assert spam.forget("free lunch today").forgotten == 1
    assert spam.totals() == (14, 15)
