"""Features that are queries, as subqueries."""

from collections.abc import Sequence

from relearn.features.queries import Feature
from relearn.formats.sql import syntax
from relearn.formats.sql.aggregates import ONE
from relearn.formats.sql.goals import Translator
from relearn.formats.sql.terms import Branch, Cell
from relearn.logic.terms import Var

_SUMMARIES = {"count": "count(*)", "mean": "avg(value)", "number": ONE, "category": ONE}


def query_value(feature: Feature, inputs: Sequence[Cell], row: Branch, sql: Translator) -> str:
    """For the example that has these arguments. A category is the text of its term."""
    variables = [Var() for _ in inputs]
    general, summary = feature.over(variables), feature.summary
    [row] = row.unified(*zip(variables, inputs, strict=True))
    if summary == "exists":
        return f"CASE WHEN {sql.holds(general.clause.body, row)} THEN 1 ELSE 0 END"
    solutions = []
    for branch in sql.solve(general.clause.body, row.inner()):
        columns = [
            f"{branch.text(term)} AS v{n}"
            for n, term in enumerate(general.outputs)
            if not branch.free(term) and (summary in ("count", "mean", "sum"))
        ]
        if feature.has_value:
            value = (branch.text if summary == "category" else branch.number)(general.value)
            columns.insert(0, f"{value} AS value")
        solutions.append(branch.select(columns).replace("SELECT", "SELECT DISTINCT", 1))
    if not solutions:
        return "0" if summary == "count" else "NULL"
    total = syntax.rounded(_SUMMARIES.get(summary, f"{summary}(value)"), feature.decimals)
    distinct = syntax.bracketed("\nUNION\n".join(solutions))
    return syntax.bracketed(f"SELECT {total} FROM {distinct} AS solutions")
