"""One statement that gives each example its prediction."""

import re
from collections import Counter
from collections.abc import Sequence

from relearn.data.labels import Target
from relearn.data.table import Column
from relearn.data.task import Task
from relearn.engine.jit import Ids
from relearn.engine.program import Program
from relearn.errors import some_of
from relearn.features.aggregates import Aggregate
from relearn.features.formulas import ARITHMETIC, Formula, column_of
from relearn.features.queries import Feature
from relearn.features.words import Word
from relearn.formats.sql import cells, syntax
from relearn.formats.sql.aggregates import Subqueries
from relearn.formats.sql.features import query_value
from relearn.formats.sql.goals import Table, Translator
from relearn.formats.sql.syntax import Dialect, Names, NoExactSql, comment, indented
from relearn.formats.sql.terms import Branch, Cell, encoded
from relearn.formats.sql.words import has_word
from relearn.logic.reader import read_term
from relearn.logic.terms import Var, compound
from relearn.models.clauses import ClauseModel
from relearn.models.conditions import Condition
from relearn.models.table_model import TableModel

EXAMPLES = "examples"


class Export:
    """The rules of a `background` are translated too. `table` has rows like any `examples`."""

    def __init__(
        self,
        model: ClauseModel | TableModel,
        background: Task | None = None,
        dialect: str = "sqlite",
        table: str = EXAMPLES,
        examples: Ids | None = None,
    ) -> None:
        self.model, self.table, self.dialect = model, table, Dialect(dialect)
        features = model.schema.features if isinstance(model, TableModel) else ()
        joins = (join for f in features if isinstance(f, Aggregate) for join in f.route.joins)
        self.names = Names([table, *(join.table for join in joins)])
        program = background.program if background else Program()
        if isinstance(model, ClauseModel):
            program = model.defined_in(program)
        elif model.schema.subject:
            program = program.redefined(model.schema.subject.predicate, [])
        self.translator = Translator(program, background is not None, self.dialect, self.names)
        self.row = Branch(self.dialect, tables=(f"{syntax.name(table)} AS example",))
        self.arguments = Table.of(table, _width(model))
        if examples is not None:
            self.arguments = self.arguments.like(examples, program.symbols)
        self.statement = (
            self._of_clauses(model) if isinstance(model, ClauseModel) else self._of_columns(model)
        )

    def __str__(self) -> str:
        model, translator = self.model, self.translator
        subject = model.target if isinstance(model, ClauseModel) else model.target.name
        examples = self.arguments.described() if self.arguments.columns else self.arguments.name
        lines = [f"Predicts {subject} for each row of {examples}. For {self.dialect}."]
        lines += [
            f"The facts of {p} are in {table.described()}." for p, table in translator.facts.items()
        ]
        if translator.facts and not translator.is_whole:
            lines.append("If rules define any of these, export again with the background.")
        return "\n".join([*map(comment, lines), self.statement])

    def _of_clauses(self, model: ClauseModel) -> str:
        args = [Var() for _ in range(model.target.arity)]
        [row] = self.row.unified(*zip(args, self._inputs(), strict=True))
        goal, translator = compound(model.target.name, *args), self.translator
        is_plain = model.target not in translator.dependencies.reach(model.target) and not any(
            "!" in translator.dependencies.leaves(*clause.body) for clause in model.clauses
        )
        cases = []
        for clause in model.clauses if is_plain else ():
            test = translator.holds([compound("=", goal, clause.head), *clause.body], row)
            cases.append(_case(test, "TRUE", " ".join(str(clause).split("\n    "))))
        cases += [] if is_plain else [_case(translator.holds([goal], row), "TRUE")]
        return self._statement([], _prediction(cases, "FALSE", "example.*", row.tables[0], Names()))

    def _of_columns(self, model: TableModel) -> str:
        schema, rules = model.schema, model.predictor.rules()
        if rules is None:
            hint = "Trees, rules and clauses export as SQL. Any model can be shown as text or json."
            raise NoExactSql(f"it is {model.predictor.summary().lower()}", hint)
        folded = Counter(name.casefold() for name in schema.inputs)
        if twins := [name for name in schema.inputs if folded[name.casefold()] > 1]:
            hint = "Rename one of them, and learn again."
            raise NoExactSql(f"the names {some_of(twins)} differ only in letter case", hint)
        names, levels = Names([*schema.inputs, model.target.name, *self.arguments.columns]), {}
        values, cell_of, linked = ["example.*"], dict[int, str](), Subqueries(self.dialect, names)
        for n in sorted(model.predictor.used):
            column = schema.columns[n]
            cell_of[n] = syntax.name(names.new("_" + "_".join(re.findall(r"\w+", column.name))))
            if n < schema.own:
                value = cells.read(f"example.{syntax.name(column.name)}", column, self.dialect)
                levels[n], remark = column.levels, ""
            else:
                remark, feature = comment(column.name) + "\n", schema.features[n - schema.own]
                if isinstance(feature, Formula):
                    value, levels[n] = self._worked_out(feature), column.levels
                elif isinstance(feature, Word):
                    value, levels[n] = self._has(feature), ()
                elif isinstance(feature, Aggregate):
                    value, levels[n] = linked.of(feature), column.levels
                else:
                    value, levels[n] = self._queried(feature, column.levels)
            values.append(f"{remark}{value} AS {cell_of[n]}")
        cases, otherwise = [], "NULL"
        for rule in rules:
            tests = (cells.tested(cell_of[c.column], c, levels[c.column]) for c in rule.conditions)
            outcome = _outcome(rule.outcome, model.target)
            if not rule.conditions:
                otherwise = outcome
                break
            cases.append(_case(syntax.every(tests), outcome))
        name = syntax.name(self.names.new("cells"))
        listed = indented(",\n".join(values))
        source = self.row.tables[0]
        if times := [*linked.times()]:
            timed = syntax.name(self.names.new("timed"))
            rows = syntax.select(["example.*", *times], [source])
            linked.named.append(f"{timed} AS MATERIALIZED {syntax.bracketed(rows)}")
            source = f"{timed} AS example"
        rows = indented(f"SELECT\n{listed}\nFROM {source}")
        reading = f"{name} AS MATERIALIZED (\n{rows}\n)"
        return self._statement(
            [*linked.named, reading], _prediction(cases, otherwise, "*", name, names)
        )

    def _has(self, word: Word) -> str:
        if not word.is_plain:
            hint = "Only the presence of single words, with no stemming, is exported."
            raise NoExactSql(f"it has {word.reading.columns([word.term])[0].name}", hint)
        test = has_word(f"example.{syntax.name(word.reading.column)}", word.term, self.dialect)
        return f"CASE WHEN {test} THEN 1 ELSE 0 END"

    def _worked_out(self, part: Formula | Column) -> str:
        if not isinstance(part, Formula):
            return cells.read(f"example.{syntax.name(part.name)}", part, self.dialect)
        values = [f"({self._worked_out(each)})" for each in part.parts]
        if part.operator == "same":
            return values[0]
        if part.operator in ARITHMETIC:
            right = f"NULLIF({values[1]}, 0)" if part.operator == "/" else values[1]
            return f"{values[0]} {part.operator} {right}"
        tests = (
            cells.tested(value, Condition(0, *test), column_of(each).levels)
            for value, test, each in zip(values, part.tests, part.parts, strict=True)
        )
        return f"CASE WHEN {syntax.every(tests)} THEN 1 ELSE 0 END"

    def _queried(self, feature: Feature, levels: Sequence[str]) -> tuple[str, tuple[str, ...]]:
        """A feature's value, and the texts that it has for a category's levels."""
        value = query_value(feature, self._inputs(), self.row, self.translator)
        texts = tuple(encoded(read_term(level)) for level in levels)
        if texts:
            known = ", ".join(map(syntax.string, texts))
            one = f"(SELECT {syntax.as_text(value)} AS value) AS found"
            value = syntax.bracketed(f"SELECT value FROM {one} WHERE value IN ({known})")
        return value, texts

    def _inputs(self) -> list[Cell]:
        keys = self.model.schema.keys if isinstance(self.model, TableModel) else ()
        named = [Cell(syntax.as_text(f"example.{syntax.name(key)}")) for key in keys]
        return named or self.arguments.cells("example")

    def _statement(self, subqueries: list[str], query: str) -> str:
        needed = self.translator.subqueries("\n".join([*subqueries, query]))
        opening = "WITH RECURSIVE" if needed else "WITH"
        named = ",\n".join([*needed, *subqueries])
        return f"{opening} {named}\n{query};" if named else f"{query};"


def _width(model: ClauseModel | TableModel) -> int:
    """How many arguments an example has, if it is an atom."""
    if isinstance(model, ClauseModel):
        return model.target.arity
    subject = model.schema.subject
    return subject.predicate.arity - (subject.label_at is not None) if subject else 0


def _case(test: str, outcome: str, remark: str = "") -> str:
    return (comment(remark) + "\n") * bool(remark) + f"WHEN {test} THEN {outcome}"


def _prediction(
    cases: Sequence[str], otherwise: str, columns: str, table: str, names: Names
) -> str:
    choices = indented("\n".join([*cases, f"ELSE {otherwise}"]))
    value = f"CASE\n{choices}\nEND" if cases else otherwise
    return f"SELECT {columns}, {value} AS {names.new('prediction')}\nFROM {table}"


def _outcome(outcome: float, target: Target) -> str:
    if target.classes is None:
        return f"CAST({syntax.string(repr(float(outcome)))} AS DOUBLE PRECISION)"
    label = target.classes[int(outcome)]
    if isinstance(label, bool):
        return str(label).upper()
    return syntax.string(label) if isinstance(label, str) else syntax.number(label)
