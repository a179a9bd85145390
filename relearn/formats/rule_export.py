"""A tree or a list of rules as a Prolog program."""

from collections.abc import Iterator
from functools import cache, partial

from relearn.data.labels import Label
from relearn.data.table import Column
from relearn.errors import RelearnError, printable
from relearn.features.aggregates import Aggregate
from relearn.features.formulas import ARITHMETIC, Formula, column_of
from relearn.features.goals import tested, valued
from relearn.features.queries import Feature
from relearn.features.words import Word
from relearn.formats import aggregate_clauses, word_clauses
from relearn.formats.export import atom, indicator, permission, with_atoms
from relearn.logic.clauses import Clause
from relearn.logic.reader import read_term
from relearn.logic.terms import Predicate, Term, Var, compound, conjunction
from relearn.models.conditions import Condition
from relearn.models.table_model import TableModel


def rules_as_prolog(model: TableModel) -> str:
    """The rules speak of `cell(Example, Column, Value)`, which has no answer for a gap.

    A table's cells are facts that the user gives. Those that are queries are defined here.
    """
    schema, target, rules = model.schema, model.target, model.predictor.rules()
    if rules is None:
        hint = "Trees and rules export as Prolog. Any model can be shown as text or json."
        raise RelearnError(
            f"{model.predictor.summary().lower()} has no exact form in Prolog", hint=hint
        )
    subject = schema.subject
    name = subject.predicate.name if subject else "prediction"
    cell, decide = (f"{name}_cell", f"{name}_outcome") if subject else ("cell", name)
    row, outcome = Var(), Var()

    @cache
    def goals(condition: Condition) -> list[Term]:
        column = schema.columns[condition.column]

        def source() -> tuple[list[Term], Term]:
            value = Var()
            return [compound(cell, row, column.name, value)], value

        made = (
            schema.features[condition.column - schema.own]
            if condition.column >= schema.own
            else None
        )
        return tested(
            source, column, read_term if isinstance(made, Feature) else atom, *condition[1:]
        )

    def label(value: Label) -> Term:
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, str):
            return read_term(value) if subject else atom(value)
        return value

    lines = [f":- dynamic {indicator(Predicate(cell, 3))}."]
    if subject:
        inputs = [Var() for _ in range(subject.predicate.arity - (subject.label_at is not None))]
        args = list[Term](inputs)
        if subject.label_at is not None:
            args.insert(subject.label_at, outcome)
        call = compound(
            decide, compound("example", *inputs), "true" if schema.of_truth else outcome
        )
        lines = [
            *permission(subject.predicate),
            *lines,
            "",
            str(Clause(compound(name, *args), (call,))),
        ]
    else:
        lines = [
            printable(f"% {decide}(Row, Value) predicts {target.name}."),
            "% Give a fact cell(Row, Column, Value) for each cell that is not missing.",
            "% A category is an atom, and a date is a number of days from 1970.",
            *lines,
            f":- multifile {indicator(Predicate(cell, 3))}.",
        ]
    used = [schema.features[n - schema.own] for n in model.predictor.used if n >= schema.own]
    lines += ["", aggregate_clauses.SUMMARIES] * any(isinstance(each, Aggregate) for each in used)
    words = [test.word for each in used if isinstance(each, Aggregate) for test in each.filters]
    lines += word_clauses.definitions(words + [w.term for w in used if isinstance(w, Word)])
    lines += ["", *map(str, _definitions(model, cell))]
    for rule in rules:
        value = rule.outcome if target.classes is None else label(target.classes[int(rule.outcome)])
        body = [goal for condition in rule.conditions for goal in goals(condition)]
        lines.append(f"% {rule.conclusion(target)}")
        lines.append(
            str(Clause(compound(decide, row, outcome), (*body, "!", compound("=", outcome, value))))
        )
    return with_atoms("\n".join(lines))


def _definitions(model: TableModel, cell: str) -> Iterator[Clause]:
    schema = model.schema
    for number in sorted(n for n in model.predictor.used if n >= schema.own):
        feature, value = schema.features[number - schema.own], Var()
        if isinstance(feature, Formula):
            if feature.operator == "same":
                continue
            goals, result = _worked_out(feature, cell, row := Var())
            yield Clause(compound(cell, row, feature.name, result), (*goals,))
            continue
        if isinstance(feature, Word):
            yield word_clauses.valued(feature, cell, schema.columns[number].name)
            continue
        if isinstance(feature, Aggregate):
            head = compound(cell, row := Var(), schema.columns[number].name, value)
            yield Clause(head, (*aggregate_clauses.valued(feature, row, value),))
            continue
        inputs, row = [Var() for _ in feature.inputs], Var()
        body = [compound(cell, row, key, v) for key, v in zip(schema.keys, inputs, strict=False)]
        example = row if schema.keys else compound("example", *inputs)
        general = feature.over(inputs)
        yield Clause(
            compound(cell, example, schema.columns[number].name, value),
            (*body, *valued(general, value)),
        )


def _worked_out(part: Formula | Column, cell: str, row: Var) -> tuple[list[Term], Term]:
    """Goals that bind its value, and fail for a gap."""
    value = Var()
    if not isinstance(part, Formula):
        return [compound(cell, row, part.name, value)], value
    if part.operator in ARITHMETIC:
        (first, left), (second, right) = (_worked_out(each, cell, row) for each in part.parts)
        result = compound(part.operator, compound("float", left), compound("float", right))
        guard = [compound("=\\=", right, 0)] * (part.operator == "/")
        return [*first, *second, *guard, compound("is", value, result)], value
    goals = [
        goal
        for each, test in zip(part.parts, part.tests, strict=True)
        for goal in tested(partial(_worked_out, each, cell, row), column_of(each), atom, *test)
    ]
    holds = compound("->", conjunction(goals or ["true"]), compound("=", value, 1))
    return [compound(";", holds, compound("=", value, 0))], value
