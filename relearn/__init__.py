"""relearn learns readable rules from related data.

task = relearn.load("kb/trains.pl")
print(relearn.learner("foil").fit(task))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from relearn.api import describe, learner, load, load_model, query
    from relearn.data.task import Task
    from relearn.errors import RelearnError
    from relearn.learners.foil import Foil

__all__ = ["Foil", "RelearnError", "Task", "describe", "learner", "load", "load_model", "query"]

# Importing the package imports nothing else, so that `relearn --help` is quick.
_HOMES = {"Foil": "learners.foil", "RelearnError": "errors", "Task": "data.task"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'relearn' has no attribute {name!r}")
    return getattr(import_module(f"relearn.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
