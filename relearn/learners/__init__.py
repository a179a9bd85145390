"""The learners, by name. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from relearn.errors import SettingError, did_you_mean

if TYPE_CHECKING:
    from relearn.learners.base import Learner

# These take any task with examples.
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
    "mlp": "Mlp",
    "cascor": "Cascor",
    "rbf": "Rbf",
    "knn": "Knn",
    "lvq": "Lvq",
    "vote": "Vote",
    "stack": "Stack",
}
# These describe one class against the rest.
FOR_TWO_CLASSES = {"conjunction": "Conjunction", "versions": "Versions", "cascade": "Cascade"}
# These read each example as one text.
FOR_SEQUENCES = {"acceptor": "Acceptor", "grammar": "Grammar", "markov": "Markov", "hmm": "Hmm"}
FOR_TEXTS = {"spam": "Spam"} | FOR_SEQUENCES
EVERY = CLASSES | FOR_TWO_CLASSES | FOR_TEXTS | {"paths": "Paths"}
FOR_RELATIONS, FOR_CLASSES, FOR_NUMBERS, FOR_GRAPHS = "mdl", "rules", "tree", "paths"


def for_numbers() -> list[str]:
    return [name for name in CLASSES if learner_class(name).regresses]


def learner_class(name: str) -> "type[Learner]":
    if name not in EVERY:
        hint = did_you_mean(name, EVERY) or f"The learners are: {', '.join(EVERY)}."
        raise SettingError(f"there is no learner called {name}", hint=hint)
    found: type[Learner] = getattr(import_module(f"relearn.learners.{name}"), EVERY[name])
    return found
