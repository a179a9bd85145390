"""A learner's settings are its dataclass fields. Help, parsing and checks all come from them."""

import dataclasses
import re
import sys
from collections.abc import Iterable
from functools import cache
from math import inf
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from relearn.errors import SettingError, did_you_mean

Value = TypeVar("Value")
_NONE_IS_A_WORD = "links", "time", "text"  # where it says that there are none to be found
# Text, which Python may give as a list, a dictionary or a number.
_COMPOSITE = (
    *_NONE_IS_A_WORD,
    *("costs", "threshold", "combiner", "construct", "stem", "stop_words", "memory_limit"),
    *("hidden", "members", "weights"),
)
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "auto": None, "none": None}


Group = Literal["own", "task", "text", "decisions", "queries", "run"]
_GROUPS: tuple[Group, ...] = get_args(Group)


def setting(
    default: Value,
    meaning: str,
    least: float = 0,
    most: float = inf,
    choices: tuple[str, ...] = (),
    group: Group = "own",
) -> Value:
    """Every learner has the settings of the other groups. The model file keeps none of `run`."""
    metadata = {
        "meaning": meaning,
        "least": least,
        "most": most,
        "choices": choices,
        "group": group,
    }
    return dataclasses.field(default=default, metadata=metadata)


class Setting(NamedTuple):
    name: str
    kind: type
    optional: bool
    default: Any
    meaning: str
    least: float
    most: float
    choices: tuple[str, ...]
    group: Group

    @property
    def explanation(self) -> str:
        return self.meaning + (f" One of: {', '.join(self.choices)}." if self.choices else "")

    def spell(self, value: object) -> str:
        if value is None:
            return "auto" if self.kind is bool else "none"
        return str(value).lower() if self.kind is bool else str(as_text(value))

    def parse(self, text: str) -> Any:
        word = text.strip().lower()
        value: Any
        if (
            self.kind is str
            and self.optional
            and word == "none"
            and self.name not in _NONE_IS_A_WORD
        ):
            return None
        if self.kind is str:
            return self.checked(word.replace("-", "_") if self.choices else text.strip())
        if self.name == "cluster":
            return None if word == "none" else text.strip()
        if self.kind is object:
            raise SettingError(f"{self.name} is for Python", hint="Name it among the sources.")
        try:
            value = _WORDS[word] if word in _WORDS else float(word)
        except ValueError:
            value = text
        if isinstance(value, float) and value.is_integer() and self.kind is int:
            value = int(word) if word.isdigit() else int(value)
        return self.checked(value)

    def checked(self, value: Any) -> Any:
        """The value as a plain Python object. A learner stands for its name."""
        if (value is None and self.optional) or self.kind is object:
            return value
        if self.kind is bool:
            expected, fits = "true or false", type(value).__name__ == "bool"
        elif self.kind is str:
            value = value.name if hasattr(value, "get_params") and hasattr(value, "name") else value
            value = as_text(value) if self.name in _COMPOSITE else value
            expected = f"one of {', '.join(self.choices)}" if self.choices else "a name"
            fits = isinstance(value, str) and (value in self.choices or not self.choices)
        else:
            bounds = (
                f"from {self.least} to {self.most}" if self.most < inf else f"at least {self.least}"
            )
            expected = f"a {'whole ' if self.kind is int else ''}number, {bounds}"
            numeric = isinstance(value, Integral if self.kind is int else Real)
            fits = numeric and not isinstance(value, bool) and self.least <= value <= self.most
            fits = fits and not (isinstance(value, int) and value > sys.float_info.max)
        if not fits:
            otherwise = f", or {self.spell(None)}" if self.optional else ""
            raise SettingError(
                f"{self.name} cannot be {value}", hint=f"It is {expected}{otherwise}."
            )
        if self.name == "memory_limit":
            size_in_bytes(value)
        return self.kind(value)


def size_in_bytes(text: object) -> float:
    if text is None:
        return inf
    if not (found := re.fullmatch(r"(?i)\s*(\d+\.?\d*|\.\d+)\s*([mgt])(i?)b?\s*", str(text))):
        raise SettingError(f"memory_limit cannot be {text}", hint="Write it as 500MB or 4GB.")
    return float(found[1]) * (1024 if found[3] else 1000) ** (2 + "mgt".index(found[2].lower()))


def as_text(value: Any) -> Any:
    """Python may give as a list, a dictionary or a number what the command line gives as text."""

    def joined(parts: Any, mark: str) -> str:
        return (
            mark.join(map(str, parts)) if isinstance(parts, list | tuple) else str(as_text(parts))
        )

    if _is_learner(value):
        return _learner_text(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return "; ".join(f"{joined(names, ':')}={amount}" for names, amount in value.items())
    if isinstance(value, set | frozenset):
        value = sorted(value)
    if isinstance(value, list | tuple):
        return "; ".join(joined(part, ",") for part in value)
    return str(value) if isinstance(value, Real) and not isinstance(value, bool) else value


def _is_learner(value: Any) -> bool:
    return dataclasses.is_dataclass(value) and hasattr(value, "get_params")


def _learner_text(learner: Any) -> str:
    """As `tree(max_depth=3)`, which has no room for the settings of a learner within it."""
    changed = []
    for name, known in settings_of(learner).items():
        if known.group == "run":
            continue
        given = getattr(learner, name)
        if (value := known.checked(given)) != known.default:
            changed.append(f"{name}={known.spell(value)}")
        if _is_learner(given) and _learner_text(given) != given.name:
            hint = f"Give the {name} by name, and any max_depth to {learner.name} itself."
            raise SettingError(f"the {name} of a member cannot have settings", hint=hint)
    return f"{learner.name}({','.join(changed)})".removesuffix("()")


def settings_of(learner: Any) -> dict[str, Setting]:
    """The learner's own settings first, then those that all share."""
    return _settings_of(learner if isinstance(learner, type) else type(learner))


@cache
def _settings_of(learner: type) -> dict[str, Setting]:
    found = []
    for field in dataclasses.fields(learner):
        kind, *others = get_args(field.type) or (field.type,)
        found.append(Setting(field.name, kind, NoneType in others, field.default, **field.metadata))
    return {
        entry.name: entry for entry in sorted(found, key=lambda entry: _GROUPS.index(entry.group))
    }


def find(name: str, learner: str, known: Iterable[str]) -> str:
    known = list(known)
    if name not in known:
        hint = did_you_mean(name, known) or f"`relearn learners {learner}` lists its settings."
        raise SettingError(f"{learner} has no setting called {name}", hint=hint)
    return name
