"""Folds a flat run of operands and operators into one term."""

from collections.abc import Sequence
from typing import NamedTuple

from relearn.logic.operators import Operator, Operators
from relearn.logic.terms import Term, compound
from relearn.logic.tokens import Malformed


class Item(NamedTuple):
    """A token, or a bracketed term that is already folded.

    `name` is set where the item could be an operator. `inner` is what an infix operator's brackets
    hold in `name(...)`, because `2*(3+4)` is first read as 2 followed by the compound `*(3+4)`.
    """

    term: Term
    position: int
    name: str | None = None
    inner: Term | None = None


class _Pending(NamedTuple):
    name: str
    operator: Operator
    position: int
    left: tuple[Term, ...]  # empty for a prefix operator


def fold(items: Sequence[Item], operators: Operators) -> Term:
    """Operator-precedence parsing with an explicit stack, so that a clause may be any length."""
    pending: list[_Pending] = []
    operand: Term | None = None
    priority = 0

    def reduce(limit: int) -> Term:
        nonlocal priority
        assert operand is not None
        term = operand
        while pending and pending[-1].operator.priority <= limit:
            name, operator, position, left = pending.pop()
            if priority > operator.right:
                raise Malformed(f"operator priority clash at {name}", position, "Add brackets.")
            term, priority = compound(name, *left, term), operator.priority
        return term

    index = 0
    while index < len(items):
        item, rest = items[index], items[index + 1 : index + 3]
        name = item.name or ""
        index += 1
        if operand is None:
            priority = 0
            if item.inner is not None:
                operand = item.term
            elif (negative := _negative_number(item, rest)) is not None:
                operand, index = negative, index + 1
            elif name in operators.prefix and _starts_operand(rest, operators):
                pending.append(_Pending(name, operators.prefix[name], item.position, ()))
            elif name in (",", "|"):
                raise Malformed(f"a term is missing before {name}", item.position)
            else:
                operand = item.term
        elif name in operators.infix and (rest or item.inner is not None):
            infix = operators.infix[name]
            pending.append(_Pending(name, infix, item.position, (reduce(infix.left),)))
            operand, priority = item.inner, 0
        elif name in operators.postfix:
            postfix = operators.postfix[name]
            operand, priority = compound(name, reduce(postfix.left)), postfix.priority
        elif name in operators.infix:
            raise Malformed(f"a term is missing after {name}", item.position)
        else:
            raise Malformed("an operator, comma or full stop is missing here", item.position)
    return reduce(1200)


def _negative_number(item: Item, rest: Sequence[Item]) -> int | float | None:
    """`-1` is a number, `- 1` a compound. Brackets count as a gap, being the item's start."""
    if item.name == "-" and rest and rest[0].position == item.position + 1 and rest[0].name == "":
        assert isinstance(rest[0].term, int | float)
        return -rest[0].term
    return None


def _starts_operand(rest: Sequence[Item], operators: Operators) -> bool:
    """Whether a prefix operator before these items applies to them, or is a plain atom."""
    if not rest:
        return False
    name = rest[0].name or ""
    if rest[0].inner is not None or name in operators.prefix:
        return True
    return name not in operators.infix or len(rest) == 1
