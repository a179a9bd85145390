"""The Python interface. The command line is a thin layer over these."""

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
    is_theory,
    learner,
    load,
    load_model,
    query,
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
    "is_theory",
    "learner",
    "learning_curve",
    "load",
    "load_model",
    "plot",
    "query",
    "report",
    "scores",
    "theory",
    "tune",
]
