"""relearn learns readable rules and accurate models from tables and related data.

task = relearn.load("kb/trains.pl")
print(relearn.learner("foil").fit(task))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from relearn.learners import EVERY

if TYPE_CHECKING:
    from relearn.api import (
        campaign,
        campaigns,
        compare,
        criteria,
        curves,
        cv,
        describe,
        invariant,
        learner,
        learning_curve,
        load,
        load_model,
        plot,
        precompile,
        query,
        report,
        scores,
        separability,
        theory,
        tune,
    )
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.errors import RelearnError
    from relearn.learners.acceptor import Acceptor
    from relearn.learners.adaboost import AdaBoost
    from relearn.learners.bagging import Bagging
    from relearn.learners.bayes import Bayes
    from relearn.learners.boost import Boost
    from relearn.learners.cascade import Cascade
    from relearn.learners.cascor import Cascor
    from relearn.learners.conjunction import Conjunction
    from relearn.learners.foil import Foil
    from relearn.learners.forest import Forest
    from relearn.learners.grammar import Grammar
    from relearn.learners.hmm import Hmm
    from relearn.learners.knn import Knn
    from relearn.learners.linus import Linus
    from relearn.learners.logistic import Logistic
    from relearn.learners.lvq import Lvq
    from relearn.learners.markov import Markov
    from relearn.learners.mdl import Mdl
    from relearn.learners.mlp import Mlp
    from relearn.learners.paths import Paths
    from relearn.learners.perceptron import Perceptron
    from relearn.learners.progol import Progol
    from relearn.learners.rbf import Rbf
    from relearn.learners.rules import Rules
    from relearn.learners.spam import Spam
    from relearn.learners.stack import Stack
    from relearn.learners.transformer import Features
    from relearn.learners.tree import Tree
    from relearn.learners.versions import Versions
    from relearn.learners.vote import Vote
    from relearn.mail.store import SpamFilter
    from relearn.metrics.profits import Terms

__all__ = [
    "Acceptor",
    "AdaBoost",
    "Bagging",
    "Bayes",
    "Boost",
    "Cascade",
    "Cascor",
    "Conjunction",
    "Features",
    "Foil",
    "Forest",
    "Grammar",
    "Hmm",
    "Knn",
    "Linus",
    "Logistic",
    "Lvq",
    "Markov",
    "Mdl",
    "Mlp",
    "Paths",
    "Perceptron",
    "Progol",
    "Rbf",
    "RelearnError",
    "Rules",
    "Spam",
    "SpamFilter",
    "Stack",
    "TableTask",
    "Task",
    "Terms",
    "Tree",
    "Versions",
    "Vote",
    "campaign",
    "campaigns",
    "compare",
    "criteria",
    "curves",
    "cv",
    "describe",
    "invariant",
    "learner",
    "learning_curve",
    "load",
    "load_model",
    "plot",
    "precompile",
    "query",
    "report",
    "scores",
    "separability",
    "theory",
    "tune",
]

# Importing the package imports next to nothing else, so that `relearn --help` is quick.
_HOMES = {name: f"learners.{module}" for module, name in EVERY.items()} | {
    "Features": "learners.transformer",
    "RelearnError": "errors",
    "SpamFilter": "mail.store",
    "TableTask": "data.table_task",
    "Task": "data.task",
    "Terms": "metrics.profits",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'relearn' has no attribute {name!r}")
    return getattr(import_module(f"relearn.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
