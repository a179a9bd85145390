"""Views for the built-in goals that arrays can answer without the solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from relearn.engine.arithmetic import COMPARISONS
from relearn.engine.dependencies import has_flat_arguments
from relearn.engine.index import Matches
from relearn.engine.jit import Ids, Mask
from relearn.engine.symbol_kernels import ATOM, BIG_INTEGER, COMPOUND, FLOAT, INTEGER, STRING
from relearn.engine.symbols import Symbols
from relearn.engine.views import View
from relearn.logic.terms import (
    CONS,
    Struct,
    Term,
    Var,
    arguments,
    is_deeper,
    is_ground,
    predicate_of,
    variables,
)

_KINDS = {
    "var": (),
    "nonvar": (ATOM, STRING, BIG_INTEGER, INTEGER, FLOAT, COMPOUND),
    "ground": (ATOM, STRING, BIG_INTEGER, INTEGER, FLOAT, COMPOUND),
    "atom": (ATOM,),
    "number": (BIG_INTEGER, INTEGER, FLOAT),
    "integer": (BIG_INTEGER, INTEGER),
    "float": (FLOAT,),
    "atomic": (ATOM, STRING, BIG_INTEGER, INTEGER, FLOAT),
    "compound": (COMPOUND,),
    "string": (STRING,),
}
_MAX_PATTERN = 64  # variables, or depth


class Bindings:
    """The values of some variables in each row of a table."""

    def __init__(self, symbols: Symbols, columns: dict[Var, Ids], rows: int) -> None:
        self.symbols = symbols
        self.columns = columns
        self.rows = rows

    def values(self, term: Term) -> Ids:
        """The term, all of whose variables are known, as it stands in each row."""
        if type(term) is Var:
            return self.columns[term]
        if type(term) is Struct and not term.ground:
            return self.symbols.compounds(term.name, np.array([*map(self.values, term.args)]))
        return np.full(self.rows, self.symbols.intern(term), np.int32)

    def unify(self, pattern: Term, ids: Ids) -> Mask:
        """Where the pattern matches. Its new variables become known."""
        if type(pattern) is Var and pattern not in self.columns:
            self.columns[pattern] = ids
            return np.ones(self.rows, np.bool_)
        if type(pattern) is not Struct or is_ground(pattern):
            return np.equal(self.values(pattern), ids)
        matched, parts = self.symbols.arguments(ids, pattern.name, len(pattern.args))
        for argument, part in zip(pattern.args, parts, strict=True):
            matched &= self.unify(argument, part)
        return matched

    def stacked(self, wanted: Sequence[Var]) -> Ids:
        return np.array([self.columns[v] for v in wanted], np.int32).reshape(len(wanted), self.rows)


@dataclass
class Primitive:
    answer: Callable[[Bindings], Matches]
    symbols: Symbols
    inputs: Sequence[Var]

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        columns = {v: table[key] for v, key in zip(self.inputs, keys.tolist(), strict=True)}
        return self.answer(Bindings(self.symbols, columns, table.shape[1]))


class Undecided:
    """Leaves every row that gets this far to the solver."""

    def __init__(self, outputs: int) -> None:
        self.outputs = outputs

    def lookup(self, table: Ids, keys: Ids) -> Matches:
        never = np.zeros(table.shape[1], np.bool_)
        return Matches.at_most_one(never, np.empty((self.outputs, 0), np.int32), ~never)


def primitive(goal: Term, inputs: Sequence[Var], symbols: Symbols) -> View | None:
    """The view for a call to a built-in, if it is one that arrays can answer."""
    (name, arity), args, mentioned = predicate_of(goal), arguments(goal), variables(goal)
    outputs = [variable for variable in mentioned if variable not in inputs]
    known = [set(variables(argument)).issubset(inputs) for argument in args]
    if len(mentioned) > _MAX_PATTERN or is_deeper(goal, _MAX_PATTERN):
        return None

    def unifies(rows: Bindings) -> Matches:
        given, pattern = args if known[0] else args[::-1]
        return Matches.at_most_one(rows.unify(pattern, rows.values(given)), rows.stacked(outputs))

    def is_identical(rows: Bindings) -> Matches:
        return Matches.at_most_one((rows.values(args[0]) == rows.values(args[1])) == (name == "=="))

    def has_type(rows: Bindings) -> Matches:
        wanted = sum(1 << kind for kind in _KINDS[name])
        return Matches.at_most_one(wanted >> symbols.kinds(rows.values(args[0])) & 1 == 1)

    def compares(rows: Bindings) -> Matches:
        ids = [rows.values(argument) for argument in args]
        left, right = symbols.numbers[ids[0]], symbols.numbers[ids[1]]
        other = np.isnan(left) | np.isnan(right)
        holds = COMPARISONS[name](left, right) & ~other
        return Matches.at_most_one(holds, doubtful=other if other.any() else None)

    def is_member(rows: Bindings) -> Matches:
        owners, elements = list_elements(symbols, rows.values(args[1]))
        each = Bindings(symbols, {v: ids[owners] for v, ids in rows.columns.items()}, len(owners))
        matched = each.unify(args[0], elements)
        ends = np.searchsorted(owners[matched], np.arange(rows.rows + 1)).astype(np.int32)
        return Matches(ends[:-1], ends[1:], each.stacked(outputs).compress(matched, axis=1))

    if (name, arity) == ("=", 2) and any(known):
        return Primitive(unifies, symbols, inputs)
    if (name, arity) == ("member", 2) and known[1]:
        return Primitive(is_member, symbols, inputs)
    if outputs:
        return None
    if arity == 2 and name in ("==", "\\==", "\\="):
        return Primitive(is_identical, symbols, inputs)
    if arity == 1 and name in _KINDS:
        return Primitive(has_type, symbols, inputs)
    if arity == 2 and name in COMPARISONS and has_flat_arguments(goal):
        return Primitive(compares, symbols, inputs)
    return None


def list_elements(symbols: Symbols, lists: Ids) -> tuple[Ids, Ids]:
    """Every element of every list in order, beside the position of its list."""
    owners = np.arange(len(lists), dtype=np.int32)
    found = [np.empty((2, 0), np.int32)]
    while len(owners):
        is_cell, (heads, tails) = symbols.arguments(lists, CONS, 2)
        owners, lists = owners[is_cell], tails[is_cell]
        found.append(np.array([owners, heads[is_cell]]))
    owners, elements = np.hstack(found)
    order = np.argsort(owners, kind="stable")
    return owners[order], elements[order]
