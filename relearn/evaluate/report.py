"""One HTML page on a model and some examples, which needs no network."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from relearn.data.fingerprints import Verdict, hashes
from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, cell_text, side_by_side
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.editing.theory import Theory
from relearn.errors import RelearnError, printable
from relearn.evaluate import plots
from relearn.formats.output import replacing
from relearn.learners.applying import importance
from relearn.learners.base import Learner
from relearn.learners.proof_explanations import ProofExplainer
from relearn.learners.results import Evaluation
from relearn.learners.row_explanations import explain_at
from relearn.learners.table_results import TableEvaluation, TablePredictions
from relearn.logic.terms import is_callable, match, predicate_of
from relearn.logic.writer import write
from relearn.metrics.scores import Scores
from relearn.models.clauses import ClauseModel
from relearn.models.conditions import GAP_NOTE
from relearn.models.explanations import Explanation, outline
from relearn.models.predictor import OfTexts
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree, leaves_reached

SOURCES: dict[Verdict, str] = {
    "training": "These figures come from the training data, so they flatter the model.",
    "held out": "These figures come from held-out data: it is not what the model was learned from.",
    "mixed": "Some of these examples are in the training data too, so they may flatter the model.",
    "unknown": "It is not known whether these figures come from training or held-out data.",
}
_RULES, _LEAVES, _FEATURES, _ERRORS, _REASONS, _MATRIX, _CURVES = 100, 32, 12, 8, 14, 30, 6
_SHUFFLED_ROWS, _SHUFFLED_COLUMNS = 2000, 200


class Branch(NamedTuple):
    """A node of a drawn tree, with the examples here that reach it, and their errors."""

    test: str
    outcome: str
    examples: int
    errors: float
    children: "list[Branch]"


@dataclass
class Report:
    """`theory` is there for a model of rules or a tree."""

    learner: Learner
    task: Task | TableTask
    theory: Theory | None

    def __post_init__(self) -> None:
        evaluation = self.learner.test(self.task)
        self.outcomes, self.warnings = evaluation.outcomes, evaluation.warnings
        self.model = self.learner.model
        if not isinstance(evaluation, Evaluation | TableEvaluation):
            raise RelearnError("a report is for a model of a class or a number", hint="Use `test`.")
        self.evaluation, self.scores = evaluation, evaluation.scores

    @cached_property
    def source(self) -> Verdict:
        seen, model = getattr(self.learner, "seen_", None), self.model
        if seen is None:
            return "unknown"
        subject = model.schema.subject if isinstance(model, TableModel) else None
        target = model.target if isinstance(model, ClauseModel) else subject and subject.predicate
        return seen.verdict(hashes(self.task, model.target.name, target=target))

    def as_dict(self) -> dict[str, Any]:
        return {"data": self.source, **self.evaluation.as_dict()}

    def html(self) -> str:
        from jinja2 import Environment, StrictUndefined

        def shown(value: object) -> object:
            """Escaping leaves control characters, and those that turn text round, as they are."""
            return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value

        jinja = Environment(
            autoescape=True,
            undefined=StrictUndefined,
            finalize=shown,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        template = jinja.from_string(
            files(__package__).joinpath("report.html.j2").read_text("utf-8")
        )
        model, is_table = self.model, isinstance(self.model, TableModel)
        return template.render(
            report=self,
            target=model.target.name if is_table else str(model.target),
            source=SOURCES[self.source],
            intervals=self.outcomes.intervals(self.evaluation.costs),
            legend=isinstance(model, TableModel) and model.schema.legend(),
            rules=self.theory.table() if self.theory else [],
            most_rules=_RULES,
            gap_note=GAP_NOTE,
        )

    def _repr_html_(self) -> str:
        from html import escape

        style = "width:100%;height:60em;border:0"
        return f'<iframe srcdoc="{escape(self.html())}" style="{style}"></iframe>'

    def save(self, path: str | PathLike[str]) -> None:
        text = self.html()
        with replacing(path) as file:
            file.write(text)

    def matrix(self) -> list[tuple[str, list[tuple[int, float]], dict[str, Any]]] | None:
        """For each class: its counts, each with its share of the row; and its rates."""
        scores = self.scores
        if not isinstance(scores, Scores) or len(scores.names) > _MATRIX:
            return None
        rows = zip(scores.by_class.items(), scores.confusion.tolist(), strict=False)
        return [
            (name, [(n, n / (sum(row) or 1)) for n in row[: len(scores.names)]], rates)
            for (name, rates), row in rows
        ]

    def charts(self) -> Iterator[str]:
        target, actual = self.outcomes.target, self.outcomes.actual
        chances = self.outcomes.probabilities
        if chances is None:
            yield plots.of_numbers(actual, self.outcomes.predicted)._repr_svg_()
            return
        common = np.argsort(-np.bincount(actual), kind="stable")[:_CURVES].tolist()
        judged = [
            n
            for n in ([target.positive_class] if target.outputs == 2 else common)
            if n < chances.shape[1]
        ]
        curves = {target.texts[n]: self.outcomes.curves(target.texts[n]) for n in judged}
        if not (curves := {name: own for name, own in curves.items() if own.is_defined}):
            return
        for kind in ("roc", "pr", "lift") if target.outputs == 2 else ("roc", "gain"):
            yield plots.of_curves(curves, [kind])._repr_svg_()
        own = np.full(len(actual), judged[0]) if target.outputs == 2 else chances.argmax(axis=1)
        given = chances[np.arange(len(own)), own]
        yield plots.of_calibration(given, actual == own, self.outcomes.amounts)._repr_svg_()

    def tree(self) -> Branch | None:
        """Cut off at the depth where it would have too many leaves to draw."""
        model, found = self.model, self.evaluation.predictions
        if not (isinstance(model, TableModel) and isinstance(model.predictor, DecisionTree)):
            return None
        assert isinstance(found, TablePredictions)
        tree, rule, columns = model.predictor.tree, model.predictor.rule_at(), model.schema.columns
        leaves, child = leaves_reached(tree.shape, found.values), tree.shape.child
        amounts = self.outcomes.amounts
        totals = np.array(
            [
                np.bincount(leaves, x, len(child))
                for x in (amounts, amounts * self.outcomes.losses())
            ],
            float,
        )
        for node in np.flatnonzero(child)[::-1].tolist():
            totals[:, node] = totals[:, child[node]] + totals[:, child[node] + 1]
        shown, path = [*tree.outline(columns)], list[Branch]()

        def ends_at(depth: int) -> int:
            return sum(level == depth or (level < depth and not child[n]) for n, level, _ in shown)

        depth = max([0, *(d for d in range(5) if ends_at(d) <= _LEAVES)])
        for node, level, condition in (each for each in shown if each[1] <= depth):
            outcome = (
                "…" * (level == depth) if child[node] else rule(node, ()).outcome_text(model.target)
            )
            size, loss = totals[:, node].tolist()
            errors = loss if model.target.classes else (loss / (size or 1)) ** 0.5
            branch = Branch(
                condition.text(columns) if condition else "all", outcome, round(size), errors, []
            )
            path[level + 1 :] = [branch]
            if level >= 0:
                path[-2].children.append(branch)
        return path[0]

    def features(self) -> tuple[str, list[tuple[str, float]]]:
        """What the measure is, and the greatest first."""
        model, found = self.model, self.evaluation.predictions
        if isinstance(model, ClauseModel) and isinstance(self.evaluation, Evaluation):
            covers, uses = self.evaluation.predictions.proofs.by_clause, dict[str, list[int]]()
            for n, clause in enumerate(model.clauses):
                for goal in ((match(goal, "\\+", 1) or (goal,))[0] for goal in clause.body):
                    uses.setdefault(
                        str(predicate_of(goal)) if is_callable(goal) else write(goal), []
                    ).append(n)
            total = max(1, int(covers.any(axis=0).sum()))
            measure = (
                "The share of the proved examples that are proved by a rule with this predicate."
            )
            shares = {
                name: float(covers[rules].any(axis=0).sum() / total) for name, rules in uses.items()
            }
        elif gains := importance(model):
            measure, shares = "Each column's share of the gain in training.", gains
        else:
            assert isinstance(model, TableModel) and isinstance(found, TablePredictions)
            measure = "Each column's share of the change in the predictions when it is shuffled."
            shares = _by_shuffling(
                model, found.values[:: 1 + len(self.outcomes.actual) // _SHUFFLED_ROWS]
            )
        return measure, sorted(
            ((k, v) for k, v in shares.items() if v > 0), key=lambda pair: -pair[1]
        )[:_FEATURES]

    def errors(self) -> Iterator[tuple[str, Explanation, list[Any]]]:
        """The dearest, and among those the surest. Each with its true label, and its reasons."""
        target, actual = self.outcomes.target, self.outcomes.actual
        chances = self.outcomes.probabilities
        losses = self.outcomes.losses(self.evaluation.costs) * (self.outcomes.losses() > 0)
        own = (
            np.zeros(len(actual))
            if chances is None
            else np.pad(chances, ((0, 0), (0, target.outputs)))[
                np.arange(len(actual)), actual.astype(np.intp)
            ]
        )
        worst = [n for n in np.lexsort((own, -losses))[:_ERRORS].tolist() if losses[n] > 0]
        for n, explanation in zip(worst, self._explained(worst), strict=True):
            yield _label(target, actual[n]), explanation, [*outline(explanation.reasons)][:_REASONS]

    def _explained(self, rows: list[int]) -> Iterator[Explanation]:
        if isinstance(self.evaluation, TableEvaluation):
            yield from explain_at(self.evaluation.predictions, rows)
        elif isinstance(self.model, ClauseModel) and isinstance(self.task, Task) and rows:
            found, explainer = self.evaluation.predictions, ProofExplainer(self.model, self.task)
            for term in found.examples.take(np.array(rows)).terms(found.symbols):
                yield explainer.explain(write(term), False)


def _label(target: Target, value: float) -> str:
    if target.classes:
        return target.texts[int(value)]
    return cell_text(Column("", "date"), value) if target.is_date else f"{value:.6g}"


def _by_shuffling(model: TableModel, values: Matrix) -> dict[str, float]:
    predictor, order = model.predictor, np.random.default_rng(0).permutation(values.shape[0])
    if isinstance(predictor, OfTexts):
        return {}
    before, changes = predictor.outputs(values), {}
    for n in sorted(predictor.used)[:_SHUFFLED_COLUMNS]:
        shuffled = side_by_side([values[:, :n], values[order, n : n + 1], values[:, n + 1 :]])
        change = abs(predictor.outputs(shuffled) - before).mean()
        changes[model.schema.columns[n].name] = float(change)
    return {name: change / (sum(changes.values()) or 1) for name, change in changes.items()}
