"""What `learn` and `learners` print."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from relearn.errors import count, printable
from relearn.learners.settings import settings_of

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask
    from relearn.data.task import Task
    from relearn.learners.base import Learner
    from relearn.learners.sequence_results import Likelihood
    from relearn.metrics.ranks import RankScores
    from relearn.metrics.scores import NumberScores, Scores

_HEADINGS = {
    "task": "every learner",
    "run": "every learner",
    "text": "text",
    "decisions": "decisions",
    "queries": "features of background, and clauses",
}


def learned_as_dict(learner: "Learner", task: "Task | TableTask", loading: float) -> dict[str, Any]:
    from relearn.models.clauses import ClauseModel

    model, run = learner.model_, learner.run_
    own: dict[str, Any]
    if isinstance(model, ClauseModel):
        clauses = [{"clause": str(clause), **covers._asdict()} for clause, covers in model.rules]
        own = {
            "target": str(model.target),
            "clauses": clauses,
            "invented": [*map(str, model.invented)],
        }
    else:
        own = {"target": model.target.name, "text": str(model)}
    return {
        "learner": learner.name,
        "stop": run.stop,
        **model.size._asdict(),
        "train": run.train and run.train.as_dict(),
        "seconds": {"load": loading, "learn": run.seconds},
        **own,
        "notes": run.notes,
        "warnings": task.warnings + run.warnings,
    }


def learned_as_text(learner: "Learner") -> str:
    """Clauses make a Prolog file, with the summary as comments."""
    from relearn.models.clauses import ClauseModel

    model, run = learner.model_, learner.run_
    lines = [
        f"{model.summary()} in {run.seconds:.2f} s",
        *(run.train.mistakes() if run.train else ()),
        *run.notes,
    ]
    doubt = getattr(run.train and run.train.scores, "doubt", None)
    lines[1:1] = [f"That is {doubt}."] * bool(doubt)
    lines[0] += f"; {_fit(run.train.scores)}." if run.train else "."
    if isinstance(model, ClauseModel):
        return "\n".join(
            [learner.export("prolog"), "", *(f"% {printable(line)}" for line in lines)]
        )
    return "\n".join([str(model), "", *map(printable, lines)])


def _fit(scores: "Scores | NumberScores | RankScores | Likelihood") -> str:
    from relearn.metrics.ranks import RankScores
    from relearn.metrics.scores import NumberScores, Scores

    examples = count(scores.examples, "training example")
    if isinstance(scores, Scores):
        cost = "" if scores.cost is None else f", at a cost of {scores.cost:,.6g}"
        return f"right on {scores.right:,} of {examples}{cost}"
    if isinstance(scores, NumberScores):
        return f"RMSE {scores.rmse:.4g} on {examples}"
    if isinstance(scores, RankScores):
        return f"MRR {scores.mrr:.3f} on {examples}"
    return f"perplexity {scores.figures()['perplexity']:.4g} on {examples}"


def answer_as_text(answer: dict[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in answer.items()) or "true"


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
    """The settings that all learners have are listed once, at the end."""
    formatter = click.HelpFormatter()
    shared: dict[str, dict[str, tuple[str, str]]] = {}
    for learner in learners:
        own = []
        for s in settings_of(learner).values():
            row = f"{s.name}={s.spell(s.default)}", s.explanation
            if s.group == "own":
                own.append(row)
            else:
                shared.setdefault(_HEADINGS[s.group], {})[s.name] = row
        with formatter.section(learner.name):
            formatter.write_text(learner.__doc__ or "")
            formatter.write_paragraph()
            formatter.write_dl(own)
    for heading, rows in shared.items():
        with formatter.section(f"For {heading}"):
            formatter.write_dl([*rows.values()])
    return formatter.getvalue().strip("\n")
