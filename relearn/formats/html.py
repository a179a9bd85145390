"""Models as fragments of HTML, for notebooks. Every name and value is escaped."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from relearn.models.clauses import ClauseModel
from relearn.models.conditions import GAP_MARK, GAP_NOTE
from relearn.models.predictor import amount
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree

_MOST_ROWS, _MOST_COLUMNS, _OPEN_LEVELS = 200, 15, 3
_LEFT = ' style="text-align:left;white-space:pre-wrap"'


def model_as_html(model: ClauseModel | TableModel, importance: dict[str, float]) -> str:
    """`importance` is shown for a model that is too large to read."""
    notes = [model.summary(), (isinstance(model, TableModel) and model.schema.legend()) or ""]
    if isinstance(model, ClauseModel):
        body = _clauses(model)
    elif isinstance(model.predictor, DecisionTree):
        body = _tree(model, model.predictor)
    elif rules := model.predictor.rules():
        columns, target = model.schema.columns, model.target
        rows = (
            [
                "\nand ".join(c.text(columns) for c in rule.conditions) or "otherwise",
                rule.outcome_text(target),
                amount(rule.weight),
                amount(rule.errors),
            ]
            for rule in rules
        )
        body = table(["If", target.name, "Rows", "Errors"], rows)
    elif importance:
        shares = ([name, f"{share:.1%}"] for name, share in importance.items())
        body = table(["Column", "Share of the gain"], [*shares][:_MOST_COLUMNS])
    else:
        return f"<pre>{escape(str(model))}</pre>"
    footnote = (
        f"<small>{escape(GAP_NOTE)}</small>"
        if re.search(f"{re.escape(GAP_MARK)}[<\\n]", body)
        else ""
    )
    return f"<div><p>{escape('. '.join(notes))}</p>{body}{footnote}</div>"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        first, *others = map(escape, cells)
        rest = "".join(f"<{tag}>{cell}</{tag}>" for cell in others)
        return f"<tr><{tag}{_LEFT}>{first}</{tag}>{rest}</tr>"

    lines = [line(row, "td") for row in rows]
    if len(lines) > _MOST_ROWS:
        lines[_MOST_ROWS:] = [line([f"and {len(lines) - _MOST_ROWS:,} more"], "td")]
    return f"<table><thead>{line(header, 'th')}</thead><tbody>{''.join(lines)}</tbody></table>"


def _clauses(model: ClauseModel) -> str:
    if not (model.rules and model.is_counted):
        return f"<pre>{escape(str(model))}</pre>"
    rows = [
        [str(r.clause), f"{r.covers.positives:,}", f"{r.covers.negatives:,}"] for r in model.rules
    ]
    helpers = ([str(clause), "", ""] for clause in model.invented)
    return table(["Clause", "Positives", "Negatives"], [*rows, *helpers])


def _tree(model: TableModel, predictor: DecisionTree) -> str:
    """Branches fold, and the deep ones start folded."""
    columns, tree, rule = model.schema.columns, predictor.tree, predictor.rule_at()
    parts, depth = list[str](), 0
    for node, level, condition in tree.outline(columns):
        if condition is None and tree.shape.child[node]:
            continue
        parts.append("</details>" * (depth - level))
        text, depth = escape(condition.text(columns)) if condition else "always", max(0, level)
        margin = f' style="margin-left:{1.5 * bool(depth)}em"'
        if tree.shape.child[node]:
            parts.append(
                f"<details{' open' * (level < _OPEN_LEVELS)}{margin}><summary>{text}</summary>"
            )
            depth += 1
        else:
            conclusion = escape(rule(node, ()).conclusion(model.target))
            parts.append(f"<div{margin}>{text}: <b>{conclusion}</b></div>")
    return "".join(parts) + "</details>" * depth
