"""What a task holds, and the bias that a learner would search."""

from typing import Any

from relearn.data.inference import Inference
from relearn.data.task import Task
from relearn.engine.database import Database
from relearn.errors import count, printable
from relearn.formats.export import bias_as_prolog
from relearn.learners.clause_run import Language


class Description:
    """Prints as Prolog: the summary is comments, so the text can be edited and given as a bias."""

    def __init__(self, task: Task, settings: Language) -> None:
        self.task = task
        self.bias: str | None = None
        self.warnings: list[str] = []
        if task.labelled or task.named_target:
            database = Database(task.background(task.target), settings.max_steps)
            inference = Inference(task, task.examples(), database)
            self.bias = bias_as_prolog(settings.bias(inference))
            self.warnings = inference.warnings

    def as_dict(self) -> dict[str, Any]:
        examples = self.task.examples() if self.bias else None
        return {
            "files": self.task.files,
            "target": examples and str(examples.predicate),
            "positives": examples and int(examples.positive.sum()),
            "negatives": examples and int((~examples.positive).sum()),
            "predicates": {
                str(predicate): {"facts": definition.facts.shape[1], "rules": len(definition.rules)}
                for predicate, definition in self.task.program.definitions.items()
            },
            "bias": self.bias,
        }

    def __str__(self) -> str:
        summary = self.as_dict()
        lines = [f"Files: {', '.join(summary['files'])}"]
        if self.bias:
            lines.append(f"Target: {summary['target']}, with {self.task.examples()}")
        lines.append("Background:")
        width = max(map(len, summary["predicates"]), default=0)
        for name, sizes in summary["predicates"].items():
            parts = [count(size, kind[:-1]) for kind, size in sizes.items() if size]
            lines.append(f"  {name:<{width}}  {', '.join(parts) or 'empty'}")
        if not self.bias:
            lines.append("There are no examples. Name a target with -t to see its bias.")
        return "\n".join([*(f"% {printable(line)}" for line in lines), *filter(None, [self.bias])])
