"""Conditions on columns as Prolog goals."""

from collections.abc import Callable, Sequence
from math import inf

from relearn.data.table import Column
from relearn.features.queries import Feature
from relearn.logic.terms import Term, Var, compound, conjunction, make_list, substitute


def number_term(number: float) -> Term:
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def negation(goals: Sequence[Term]) -> Term:
    return compound("\\+", conjunction(goals))


def rounding(exact: Term, decimals: int | None) -> Term:
    if decimals is None:
        return exact
    return compound("/", compound("round", compound("*", exact, 10.0**decimals)), 10.0**decimals)


def valued(feature: Feature, value: Var) -> list[Term]:
    """Goals that bind `value` to the feature's, for its inputs. They fail where it is missing."""
    body, summary = list(feature.clause.body), feature.summary
    if summary == "exists":
        either = compound("->", conjunction(body), compound("=", value, 1)), compound("=", value, 0)
        return [compound(";", *either)]
    if summary not in ("category", "count"):
        body.append(compound("number", feature.value))
    found, distinct, numbers, total, size = (Var() for _ in range(5))
    template = make_list(feature.outputs) if summary == "count" else feature.value
    if summary in ("mean", "sum"):
        template = compound("-", feature.value, make_list(feature.outputs[1:]))
    sums = [compound("pairs_keys", distinct, numbers), compound("sum_list", numbers, total)]

    def result(exact: Term) -> Term:
        return compound("is", value, rounding(exact, feature.decimals))

    endings = {
        "count": [compound("length", distinct, value)],
        "min": [compound("=", distinct, make_list([value], Var()))],
        "max": [compound("last", distinct, value)],
        "sum": [compound("\\==", distinct, "[]"), *sums, result(total)],
        "mean": [
            *sums,
            compound("length", numbers, size),
            compound(">", size, 0),
            result(compound("/", total, size)),
        ],
    }
    gathered = [
        compound("findall", template, conjunction(body), found),
        compound("sort", found, distinct),
    ]
    return gathered + endings.get(summary, [compound("=", distinct, make_list([value]))])


def tested(
    source: Callable[[], tuple[list[Term], Term]],
    column: Column,
    level: Callable[[str], Term],
    above: float,
    up_to: float,
    levels: frozenset[int] | None,
    gaps: bool,
) -> list[Term]:
    """A condition on a value. `source` gives fresh goals that bind it, and its variable."""

    def within(*bounds: tuple[str, Term]) -> list[Term]:
        goals, value = source()
        return [*goals, *(compound(name, value, bound) for name, bound in bounds)]

    if levels is not None:
        listed = sorted(set(range(len(column.levels))) - levels if gaps else levels)
        terms = [level(column.levels[n]) for n in listed]
        goals, value = source()
        if len(terms) == 1 and type(value) is Var and goals:
            goals = [substitute(goal, {value: terms[0]}) for goal in goals]
        else:
            goals.append(
                compound("memberchk", value, make_list(terms))
                if len(terms) != 1
                else compound("=", value, terms[0])
            )
        return goals if not gaps else [negation(goals)] if terms else []
    if above >= up_to:
        return [negation(within())] if gaps else ["fail"]
    bounds = [(op, number_term(x)) for op, x in ((">", above), ("=<", up_to)) if abs(x) < inf]
    if not gaps or column.kind in ("truth", "count"):
        return within(*bounds)
    return [negation(within(("=<" if name == ">" else ">", bound))) for name, bound in bounds]
