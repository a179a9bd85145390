"""What `learn` and `learners` print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from relearn.errors import count, printable
from relearn.learners.settings import settings_of

if TYPE_CHECKING:
    from relearn.data.task import Task
    from relearn.learners.base import Learner


def learned_as_dict(learner: "Learner", task: "Task", loading: float) -> dict[str, Any]:
    model, run = learner.model_, learner.run_
    return {
        "learner": learner.name,
        "stop": run.stop,
        "rules": len(model.rules),
        "literals": model.literals,
        "train": run.train.as_dict(),
        "seconds": {"load": loading, "learn": run.seconds},
        "target": str(model.target),
        "clauses": [{"clause": str(clause), **covers._asdict()} for clause, covers in model.rules],
        "notes": run.notes,
        "warnings": task.warnings + run.warnings,
    }


def learned_as_text(learner: "Learner") -> str:
    """Prolog, with the summary as comments."""
    model, run, scores = learner.model_, learner.run_, learner.run_.train.scores
    summary = (
        f"{count(len(model.rules), 'rule')} of {count(model.literals, 'literal')} in "
        f"{run.seconds:.2f} s; right on {scores.tp + scores.tn:,} of "
        f"{count(scores.examples, 'training example')}."
    )
    comments = (f"% {printable(line)}" for line in (summary, *run.train.mistakes(), *run.notes))
    return "\n".join([learner.export("prolog"), "", *comments])


def learners_as_dict(learners: "Sequence[type[Learner]]") -> dict[str, Any]:
    return {
        learner.name: {
            "summary": learner.__doc__,
            "settings": {
                setting.name: {"default": setting.default, "meaning": setting.meaning}
                for setting in settings_of(learner).values()
            },
        }
        for learner in learners
    }


def learners_as_text(learners: "Sequence[type[Learner]]") -> str:
    formatter = click.HelpFormatter()
    for learner in learners:
        with formatter.section(learner.name):
            formatter.write_text(learner.__doc__ or "")
            formatter.write_paragraph()
            settings = settings_of(learner).values()
            formatter.write_dl([(f"{s.name}={s.spell(s.default)}", s.meaning) for s in settings])
    return formatter.getvalue().strip("\n")
