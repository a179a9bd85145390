"""Reads the answer-set syntax of Popper's bias files into ordinary terms.

`(t,)` becomes `'$tuple'(t)`, `not G` becomes `\\+ G`, and `#count{V : Body}` becomes
`'$count'(V, Body)`.
"""

from typing import Any

from relearn.logic.reader import grammar
from relearn.logic.terms import Term, Var, compound, conjunction

TUPLE, COUNT = "$tuple", "$count"
_COMPARATORS = {"!=": "\\=", "==": "=", "<=": "=<"}


def read_statement(text: str) -> Term | None:
    """None if the text is not in the part of the language that relearn reads."""
    from lark import UnexpectedInput

    named: dict[str, Var] = {}

    def build(tree: Any) -> Term:
        tokens = [str(child) for child in tree.children if isinstance(child, str)]
        parts = [build(child) for child in tree.children if not isinstance(child, str)]
        match tree.data:
            case "atom" | "compound":
                return compound(tokens[0], *parts)
            case "variable":
                return Var() if tokens[0] == "_" else named.setdefault(tokens[0], Var(tokens[0]))
            case "integer":
                return int(tokens[0])
            case "tuple":
                return conjunction(parts) if len(parts) > 1 else compound(TUPLE, *parts)
            case "comparison":
                return compound(_COMPARATORS.get(tokens[0], tokens[0]), *parts)
            case "conditions":
                return conjunction(parts)
        return compound({"negation": "\\+", "count": COUNT}.get(tree.data, ":-"), *parts)

    try:
        return build(grammar("asp").parse(text))
    except (UnexpectedInput, RecursionError, ValueError):
        return None
