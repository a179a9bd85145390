"""The predictors that read whole texts, as JSON."""

from relearn.formats import sequence_records
from relearn.formats.records import Record, field, numbers, require, texts
from relearn.mail.scoring import Recipe
from relearn.models.acceptor import Automaton
from relearn.models.predictor import OfTexts
from relearn.models.sequences import ByClass
from relearn.models.spam import SpamModel


def to_record(model: OfTexts) -> Record:
    if isinstance(model, Automaton | ByClass):
        return sequence_records.to_record(model)
    assert isinstance(model, SpamModel)
    tokens = sorted(model.known)
    counts = [[n if n % 1 else int(n) for n in model.known[token]] for token in tokens]
    own = {"kind": "spam", "positive": model.positive, "recipe": model.recipe._asdict()}
    return own | {"totals": model.totals, "tokens": tokens, "counts": counts}


def from_record(record: Record, classes: int) -> OfTexts:
    if record["kind"] != "spam":
        return sequence_records.predictor_from(record, classes)
    tokens, positive = texts(record, "tokens"), field(record, "positive", int)
    require(positive < 2 == classes, "positive")
    counts = map(tuple, numbers(record, "counts", len(tokens), 2, least=0).tolist())
    recipe = Recipe.checked(field(record, "recipe", dict))
    spam, ham = numbers(record, "totals", 2, least=0).tolist()
    return SpamModel(recipe, dict(zip(tokens, counts, strict=True)), (spam, ham), positive)
