"""The learners, by name. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from relearn.errors import SettingError, did_you_mean

if TYPE_CHECKING:
    from relearn.learners.base import Learner

CLASSES = {
    "mdl": "Mdl",
    "foil": "Foil",
    "progol": "Progol",
    "linus": "Linus",
    "tree": "Tree",
    "rules": "Rules",
    "bayes": "Bayes",
    "perceptron": "Perceptron",
    "logistic": "Logistic",
    "adaboost": "AdaBoost",
    "boost": "Boost",
    "bagging": "Bagging",
    "forest": "Forest",
}
FOR_RELATIONS, FOR_CLASSES, FOR_NUMBERS = "mdl", "rules", "tree"


def learner_class(name: str) -> "type[Learner]":
    if name not in CLASSES:
        hint = did_you_mean(name, CLASSES) or f"The learners are: {', '.join(CLASSES)}."
        raise SettingError(f"there is no learner called {name}", hint=hint)
    found: type[Learner] = getattr(import_module(f"relearn.learners.{name}"), CLASSES[name])
    return found
