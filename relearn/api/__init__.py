"""The Python interface. The command line is a thin layer over these."""

from relearn.api.compiling import precompile
from relearn.api.evaluation import (
    campaign,
    campaigns,
    compare,
    criteria,
    curves,
    cv,
    learning_curve,
    plot,
    report,
    scores,
    tune,
)
from relearn.api.learning import (
    QUERY_STEPS,
    default_learner,
    describe,
    invariant,
    learner,
    load,
    load_model,
    query,
    separability,
    theory,
)

__all__ = [
    "QUERY_STEPS",
    "campaign",
    "campaigns",
    "compare",
    "criteria",
    "curves",
    "cv",
    "default_learner",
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
