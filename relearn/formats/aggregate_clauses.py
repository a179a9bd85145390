"""Aggregates over linked tables as Prolog, on facts `cell(Table, Row, Column, Value)`."""

from relearn.data.dates import DAY
from relearn.data.table import Column
from relearn.features.aggregates import Aggregate, Clock, Filter, Join
from relearn.features.goals import negation, number_term, rounding
from relearn.formats.export import atom
from relearn.logic.terms import Term, Var, compound, conjunction, make_list

SUMMARIES = """\
% The other tables are facts cell(Table, Row, Column, Value).
:- dynamic cell/4.
:- multifile cell/4.
summary(count, Xs, N) :- length(Xs, N).
summary(exists, Xs, N) :- ( Xs == [] -> N = 0 ; N = 1 ).
summary(distinct, Xs, N) :- sort(Xs, Set), length(Set, N).
summary(value, Xs, X) :- sort(Xs, [X]).
summary(latest, Pairs, X) :-
    msort(Pairs, [Age-_|_]), findall(Y, member(Age-[Y], Pairs), Ys), sort(Ys, [X]).
summary(min, Xs, X) :- min_list(Xs, X).
summary(max, Xs, X) :- max_list(Xs, X).
summary(sum, [X|Xs], Sum) :- sum_list([X|Xs], Sum).
summary(mean, Xs, Mean) :- summary(sum, Xs, Sum), length(Xs, N), Mean is Sum / N.
summary(spread, Xs, S) :- length(Xs, N), N > 1, comoment(Xs, Xs, C), S is sqrt(C / (N - 1)).
summary(trend, Pairs, Slope) :-
    pairs_keys_values(Pairs, Ages, Xs), sort(Ages, [_,_|_]),
    comoment(Ages, Xs, C), comoment(Ages, Ages, V), Slope is -C / V.
comoment(Xs, Ys, C) :-
    summary(mean, Xs, A), summary(mean, Ys, B), pairs_keys_values(Pairs, Xs, Ys),
    findall(P, (member(X-Y, Pairs), P is (X - A) * (Y - B)), Ps), sum_list(Ps, C)."""
_AS = {"share": "mean", "recency": "min", "age": "max"}
_Row = tuple[Term, ...]  # an example; or a table and one of its rows


def valued(aggregate: Aggregate, example: Var, value: Var) -> list[Term]:
    """Goals that bind `value` to the aggregate's. They fail where it is missing."""
    (joins, clock), summary, column = aggregate.route, aggregate.summary, aggregate.column
    rows: list[_Row] = [*((join.table, Var()) for join in joins), (example,)]
    ages, goals, item = [Var() for _ in joins], list[Term](), Var()
    for step, join in enumerate(joins):
        goals += _joined(rows[step - 1], rows[step], join)
        goals += _seen(rows[step], join, clock, example, ages[step])
    dated, last = aggregate.route.dated, rows[len(joins) - 1]
    age = Var() if dated is None or (column and summary in _AS) else ages[dated]
    passing = [goal for each in aggregate.filters for goal in _passes(rows[each.step], each)]
    if aggregate.window is not None and dated is not None:
        passing.append(compound("=<", ages[dated], number_term(aggregate.window)))
    template: Term = item
    if summary == "share":
        passing = [_either(passing, compound("=", item, 1), compound("=", item, 0))]
    elif summary in ("recency", "age") and clock:
        passing += _aged(last, column, clock, example, age) if column else []
        passing.append(compound("is", item, compound("/", age, float(clock.unit))))
    elif column and summary == "distinct":
        folded = [compound("downcase_atom", cell := Var(), item)]
        passing += [compound("cell", *last, column.name, cell), *folded]
    elif column and summary == "latest":
        found = Var()
        passing.append(compound("findall", item, conjunction(_read(last, column, item)), found))
        template = compound("-", age, found)
    elif column:
        passing += _read(last, column, item)
        template = compound("-", age, item) if summary == "trend" else item
    items, exact = Var(), value if aggregate.decimals is None and summary != "trend" else Var()
    scaled = compound("*", exact, float(clock.unit)) if summary == "trend" and clock else exact
    return [
        compound("findall", template, conjunction([*goals, *passing]), items),
        compound("summary", _AS.get(summary, summary), items, exact),
        *[compound("is", value, rounding(scaled, aggregate.decimals))] * (exact is not value),
    ]


def _either(tests: list[Term], then: Term, otherwise: Term) -> Term:
    return compound(";", compound("->", conjunction(tests), then), otherwise)


def _joined(near: _Row, far: _Row, join: Join) -> list[Term]:
    keys = [Var() for _ in join.near]
    sides = (near, join.near), (far, join.far)
    return [
        compound("cell", *row, *pair)
        for row, names in sides
        for pair in zip(names, keys, strict=True)
    ]


def _seen(row: _Row, join: Join, clock: Clock | None, example: Var, age: Var) -> list[Term]:
    goals = _aged(row, join.stamp, clock, example, age) if join.stamp and clock else []
    goals += [compound(">", age, join.lag)] * bool(goals and join.lag)
    for guard in join.guards:
        parent = guard.table, Var()
        is_late = negation(_seen(parent, guard, clock, example, Var()))
        found = _joined(row, parent, guard)
        keys, rest = found[: len(guard.near)], found[len(guard.near) :]
        goals += [negation([*keys, negation(rest)]), negation([*found, is_late])]
    return goals


def _aged(row: _Row, column: Column, clock: Clock, example: Var, age: Var) -> list[Term]:
    now, then, through = Var(), Var(), clock.through
    if through:
        parent, each, times = (through.table, Var()), Var(), Var()
        found = [*_joined((example,), parent, through), *_read(parent, clock.column, each)]
        goals = [
            compound("findall", each, conjunction(found), times),
            compound("min_list", times, now),
        ]
    else:
        goals = _read((example,), clock.column, now)
    ticks = (
        compound("round", compound("*", time, DAY)) if clock.unit == DAY else time
        for time in (now, then)
    )
    return [
        *goals,
        *_read(row, column, then),
        compound("is", age, compound("-", *ticks)),
        compound(">", age, 0),
    ]


def _read(row: _Row, column: Column, value: Term) -> list[Term]:
    known = [compound("memberchk", value, make_list(map(atom, column.levels)))] * (
        column.kind == "category"
    )
    return [compound("cell", *row, column.name, value), *known]


def _passes(row: _Row, test: Filter) -> list[Term]:
    column, value = test.column, Var()
    if test.sign == "has":
        return [compound("cell", *row, column.name, value), compound("has_word", value, test.word)]
    if test.sign == "missing":
        return [negation(_read(row, column, value))]
    if column.kind != "category":
        sign = {"=": "=:=", "!=": "=\\=", ">": ">", "<=": "=<"}[test.sign]
        return [*_read(row, column, value), compound(sign, value, number_term(test.value))]
    level = atom(column.levels[int(test.value)])
    if test.sign == "=":
        return [compound("cell", *row, column.name, level)]
    return [*_read(row, column, value), compound("\\==", value, level)]
