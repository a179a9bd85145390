"""Trees, automata and explanations in Graphviz's DOT language."""

from collections.abc import Sequence

from relearn.errors import RelearnError, printable
from relearn.models.acceptor import Automaton
from relearn.models.conditions import GAP_MARK, GAP_NOTE
from relearn.models.explanations import Explanation, outline
from relearn.models.sequences import ByClass, Diagram, SequenceModel
from relearn.models.table_model import TableModel
from relearn.models.tree import DecisionTree


def _quoted(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes, and to entities such as `&lt;`."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines if line) + '"'


def _graph(statements: list[str], *caption: str) -> str:
    common = [f"label={_quoted(*caption)}", "node [shape=box]", "ordering=out"]
    return "\n".join(["digraph {", *(f"  {line};" for line in [*common, *statements]), "}"])


def _automata(diagrams: Sequence[tuple[str, Diagram]]) -> str:
    """Each has a title, unless it is alone. A final state has two rings."""
    statements = ["rankdir=LR"]
    for part, (title, (states, edges)) in enumerate(diagrams):
        own = [f"label={_quoted(title)}"]
        for n, (lines, is_final) in enumerate(states):
            shape = "ellipse" if len(lines) > 1 or len(lines[0]) > 4 else "circle"
            own.append(
                f"n{part}_{n} [label={_quoted(*lines)}, shape={shape}, peripheries={1 + is_final}]"
            )
        own.append(f"start{part} [shape=point]")
        for source, target, text in edges:
            tail = f"start{part}" if source < 0 else f"n{part}_{source}"
            own.append(f"{tail} -> n{part}_{target} [label={_quoted(text)}]")
        statements += [f"subgraph cluster{part} {{ {'; '.join(own)} }}"] if title else own[1:]
    return _graph(statements)


def model_as_dot(model: object) -> str:
    if isinstance(model, SequenceModel):
        return _automata([("", model.source.diagram(model.alphabet))])
    if isinstance(model, TableModel) and isinstance(model.predictor, Automaton):
        return _automata([("", model.predictor.diagram(model.target))])
    if isinstance(model, TableModel) and isinstance(each := model.predictor, ByClass):
        diagrams = (source.diagram(each.alphabet) for source in each.sources)
        return _automata([*zip(model.target.texts, diagrams, strict=True)])
    if not isinstance(model, TableModel) or not isinstance(model.predictor, DecisionTree):
        hint = (
            "A tree, an automaton or any explanation can be drawn: see `relearn explain --as dot`."
        )
        raise RelearnError("this model is not a tree", hint=hint)
    columns, tree, rule = model.schema.columns, model.predictor.tree, model.predictor.rule_at()
    statements, path, has_gaps = [], list[int](), False
    for node, level, condition in tree.outline(columns):
        if tree.shape.child[node]:
            statements.append(f"n{node} [label={_quoted(columns[tree.shape.column[node]].name)}]")
        else:
            text = rule(node, ()).conclusion(model.target)
            statements.append(f"n{node} [label={_quoted(text)}, style=rounded]")
        path[level + 1 :] = [node]
        if condition:
            column, text = columns[condition.column], condition.text(columns)
            has_gaps |= text.endswith(GAP_MARK)
            if column.kind == "truth":
                text = "yes" if condition.up_to >= 1 else "no"
            text = text.removeprefix(f"{printable(column.name)} ")
            statements.append(f"n{path[-2]} -> n{node} [label={_quoted(text)}]")
    return _graph(statements, model.schema.legend() or "", GAP_NOTE * has_gaps)


def explanation_as_dot(explanation: Explanation) -> str:
    """What fails is dashed. A goal that is used twice is drawn once."""
    statements, path, numbers = [], list[int](), dict[object, int]()
    for depth, reason, _ in outline(explanation.reasons):
        if reason not in numbers:
            amount = "" if reason.amount is None else f"{reason.amount:+.4g}"
            label = _quoted(reason.text, reason.note, amount)
            style = "solid" if reason.holds else "dashed"
            statements.append(
                f"n{numbers.setdefault(reason, len(numbers))} [label={label}, style={style}]"
            )
        path[depth:] = [numbers[reason]]
        statements += [f"n{path[-2]} -> n{path[-1]}"] if depth else []
    return _graph(statements, explanation.verdict, explanation.heading)
