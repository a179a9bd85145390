"""A learner's settings are its dataclass fields. Help, parsing and checks all come from them."""

import dataclasses
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar, get_args

from relearn.errors import SettingError, did_you_mean

Value = TypeVar("Value")
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "auto": None, "none": None}


def setting(default: Value, meaning: str, least: float = 0, of_run: bool = False) -> Value:
    """`of_run` marks a setting of how a run goes, which the model file does not keep."""
    metadata = {"meaning": meaning, "least": least, "of_run": of_run}
    return dataclasses.field(default=default, metadata=metadata)


class Setting(NamedTuple):
    name: str
    kind: type
    optional: bool
    default: Any
    meaning: str
    least: float
    of_run: bool

    def spell(self, value: object) -> str:
        return ("auto" if self.kind is bool else "none") if value is None else str(value).lower()

    def parse(self, text: str) -> Any:
        word = text.strip().lower()
        value: Any
        try:
            value = _WORDS[word] if word in _WORDS else float(word)
        except ValueError:
            value = text
        if isinstance(value, float) and value.is_integer() and self.kind is int:
            value = int(word) if word.isdigit() else int(value)
        return self.checked(value)

    def checked(self, value: Any) -> Any:
        if value is None and self.optional:
            return None
        if self.kind is bool:
            expected, fits = "true or false", isinstance(value, bool)
        else:
            expected = f"a {'whole ' if self.kind is int else ''}number, at least {self.least}"
            numeric = isinstance(value, Integral if self.kind is int else Real)
            fits = numeric and not isinstance(value, bool) and value >= self.least
        if not fits:
            otherwise = f", or {self.spell(None)}" if self.optional else ""
            raise SettingError(
                f"{self.name} cannot be {value}", hint=f"It is {expected}{otherwise}."
            )
        return self.kind(value)


def settings_of(learner: Any) -> dict[str, Setting]:
    """The learner's own settings first, then those that all share."""
    found = []
    for field in dataclasses.fields(learner):
        kind, *others = get_args(field.type) or (field.type,)
        found.append(Setting(field.name, kind, bool(others), field.default, **field.metadata))
    return {entry.name: entry for entry in sorted(found, key=lambda entry: entry.of_run)}


def find(name: str, learner: str, known: Iterable[str]) -> str:
    known = list(known)
    if name not in known:
        hint = did_you_mean(name, known) or f"`relearn learners {learner}` lists its settings."
        raise SettingError(f"{learner} has no setting called {name}", hint=hint)
    return name
