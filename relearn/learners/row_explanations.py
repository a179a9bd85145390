"""Explains a model over columns: the path or rule that decides a row, or what each column adds."""

from collections.abc import Iterator, Sequence

import numpy as np

from relearn.data.table import Column, cell_text, dense
from relearn.data.table_task import TableTask
from relearn.data.task import Task
from relearn.engine.jit import Floats
from relearn.errors import RelearnError, count, did_you_mean, printable
from relearn.learners.proof_explanations import atom_of, goal_text
from relearn.learners.table_results import TablePredictions, for_atoms, predictions, subject_of
from relearn.logic.terms import arguments, is_ground
from relearn.models.conditions import GAP_MARK, Condition
from relearn.models.explanations import Explanation, Reason
from relearn.models.neighbours import Neighbours
from relearn.models.predictor import OfTexts, Rule
from relearn.models.rule_list import RuleList
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree

_COLUMNS_SHOWN = 15


def explain_row(
    model: TableModel, task: Task | TableTask, example: object, every_rule: bool
) -> Explanation:
    name, found = (
        _row(model, task, example) if isinstance(task, TableTask) else _atom(model, task, example)
    )
    return _explained(name, found, every_rule)


def explain_at(found: TablePredictions, rows: Sequence[int]) -> Iterator[Explanation]:
    title, names = found.listing()
    for at in rows:
        one = TablePredictions(found.model, found.values[at : at + 1], lambda: ("", [""]))
        yield _explained(printable(f"{title} {names[at]}".removeprefix("example ")), one, False)


def _explained(name: str, found: TablePredictions, every_rule: bool) -> Explanation:
    model = found.model
    predictor = model.predictor
    row = found.values if isinstance(predictor, OfTexts) else dense(found.values)[0].astype(float)
    label = int(found.decided[0]) if found.classes else 0
    prediction = printable(found.classes[label]) if found.classes else found.table()[1][1]
    if isinstance(predictor, OfTexts):
        heading, reasons = predictor.reasons(row[0], label, model.target)
    elif isinstance(predictor, DecisionTree):
        rule = predictor.rule_for(row)
        heading = f"It reaches the leaf {rule.conclusion(model.target)} by:"
        reasons = [_tested(model, condition, row) for condition in rule.conditions]
    elif isinstance(predictor, RuleList):
        heading = "The first rule that applies decides:"
        reasons = _rules(model, predictor, row, every_rule)
    elif isinstance(predictor, Neighbours):
        heading, reasons = "Its nearest training rows, counted from 1, are:", []
        for place, own, distance in predictor.nearest_to(row)[:_COLUMNS_SHOWN]:
            outcome = Rule((), own, 0, 0).outcome_text(model.target)
            reasons.append(Reason(f"row {place + 1:,}: {outcome}", note=f"at {distance:.3g}"))
    else:
        what = prediction if found.classes else printable(model.target.name)
        heading = f"What each column adds to the {predictor.measure_name} of {what}:"
        reasons = _contributions(model, row, label)
    heading = " ".join(filter(None, [model.decision_text(), model.schema.legend(), heading]))
    probability = float(found.outputs[0, label]) if found.classes else None
    return Explanation(name, prediction, probability, heading, reasons, found.warnings)


def row_called(title: str, names: Sequence[object], example: object) -> tuple[str, int]:
    """Rows go by what `predict` lists them by: an identifier, or else their number from 1."""
    texts, wanted = [*map(str, names)], str(example).strip()
    if (times := texts.count(wanted)) != 1:
        hint = did_you_mean(wanted, texts[:10_000]) if title != "row" else None
        hint = hint or (f"Rows are numbered from 1 to {len(texts):,}." if title == "row" else None)
        some = f"{count(times, 'row')} have" if times else "no row has"
        raise RelearnError(
            f"{some} the {'number' if title == 'row' else title} {wanted}", hint=hint
        )
    return title, texts.index(wanted)


def _row(model: TableModel, task: TableTask, example: object) -> tuple[str, TablePredictions]:
    found, wanted = predictions(model, task, "the model"), str(example).strip()
    title, at = row_called(*found.listing(), example)
    one = TablePredictions(
        model, found.values[at : at + 1], lambda: (title, [wanted]), found.warnings
    )
    return printable(f"{title} {wanted}"), one


def _atom(model: TableModel, task: Task, example: object) -> tuple[str, TablePredictions]:
    (predicate, label_at), task = subject_of(model), task.fork()
    atom = atom_of(example, predicate, task)
    inputs = [term for n, term in enumerate(arguments(atom)) if n != label_at]
    if not all(map(is_ground, inputs)):
        raise RelearnError(f"{example} may hold a variable only for what is predicted")
    columns = task.program.symbols.intern_all(inputs)[:, None]
    return goal_text(atom), for_atoms(model, task, columns, lambda: [goal_text(atom)])


def _value(column: Column, cell: float) -> str:
    if column.kind == "truth":
        return "true" if cell >= 1 else "false"
    return printable(cell_text(column, cell)) if np.isfinite(cell) else "missing or unseen"


def _tested(model: TableModel, condition: Condition, row: Floats) -> Reason:
    columns, cell = model.schema.columns, row[condition.column]
    holds = bool(condition.holds(np.array([cell]))[0])
    text = condition.text(columns).removesuffix(GAP_MARK)
    value = _value(columns[condition.column], cell)
    is_plain = columns[condition.column].kind == "truth" or text.endswith(f" = {value}")
    notes = ["fails"] * (not holds) + [f"it is {value}"] * (not (is_plain and holds))
    return Reason(text, holds, ": ".join(notes[: 1 if is_plain else 2]))


def _rules(model: TableModel, rules: RuleList, row: Floats, every_rule: bool) -> list[Reason]:
    reasons: list[Reason] = []
    for number, rule in enumerate(rules.rules(), 1):
        parts = [_tested(model, condition, row) for condition in rule.conditions]
        failed = [part for part in parts if not part.holds]
        title = f"rule {number}:" if number <= len(rules.bodies) else "otherwise"
        if not rule.conditions and any(reason.holds for reason in reasons):
            break
        reasons.append(
            Reason(f"{title} {rule.conclusion(model.target)}", not failed, parts=failed or parts)
        )
        if not (failed or every_rule):
            break
    return reasons


def _contributions(model: TableModel, row: Floats, label: int) -> list[Reason]:
    predictor, columns = model.predictor, model.schema.columns
    base, amounts = predictor.contributions(row, label)
    shown = sorted(filter(amounts.get, amounts), key=lambda n: -abs(amounts[n]))[:_COLUMNS_SHOWN]
    reasons = [Reason("to begin with", amount=base)]
    for n in shown:
        text = f"{printable(columns[n].name)} is {_value(columns[n], row[n])}"
        reasons.append(Reason(text, amount=amounts[n]))
    rest = float(predictor.measure(row[None], label)[0]) - sum(r.amount or 0 for r in reasons)
    return reasons + [Reason("the other columns", amount=rest)] * (
        abs(rest) > 1e-9 * (1 + abs(base))
    )
