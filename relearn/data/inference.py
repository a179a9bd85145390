"""Completes a task's declarations into a whole bias."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from relearn.data.bias import Bias, Extras
from relearn.data.modes import CONSTANT, INPUT, OUTPUT, Argument, Mode, distinct_modes
from relearn.data.task import Examples, Task
from relearn.data.trials import Trials
from relearn.data.types import ELEMENT, Position, Type, Typing
from relearn.engine.database import Database
from relearn.engine.jit import Ids
from relearn.engine.procedures import is_provided
from relearn.engine.rowset import RowSet, distinct
from relearn.errors import Place, did_you_mean
from relearn.logic.terms import CONS, Predicate, Var, compound

_MAX_FAN_OUT = 50  # an argument that leads to more rows than this on average is no way in
_MAX_NEGATED_VALUES = 16
_MAX_CLASSES = 32  # for integers; names can be any number


def is_function(columns: Ids, outputs: Iterable[int]) -> bool:
    """Whether the other columns determine these."""
    inputs = np.delete(columns, list(outputs), axis=0)
    return bool(distinct(inputs).shape[1] == distinct(columns).shape[1])


class Inference:
    """`database` holds the task's background. Warnings gather in `warnings`."""

    def __init__(self, task: Task, examples: Examples, database: Database) -> None:
        self.task = task
        self.declared = task.declarations
        self.examples = examples
        self.target = examples.predicate
        self.database = database
        self.warnings: list[str] = []
        determined = self.declared.determinations.get(self.target)
        self.given = [
            mode
            for mode in self.declared.modes
            if determined is None
            or mode.predicate in determined
            or (mode.negated and ("not", 1) in determined)
        ]
        named: dict[Predicate, Place | None] = {
            **{mode.predicate: mode.place for mode in self.given},
            **(determined or {}),
            **self.declared.body_predicates,
        }
        self._warn_of_wrong_arities()
        self.complete = bool(named)
        self.recursive = self.declared.recursion or self.target in named or not named
        self.predicates = self._usable(named or dict.fromkeys(task.program.definitions))

    def bias(self, extras: Extras) -> Bias:
        wanted = Extras(*(not self.complete if extra is None else extra for extra in extras))
        body = [mode for mode in self.given if mode.predicate in (*self.predicates, self.target)]
        moded = {mode.predicate for mode in self.declared.modes}
        # Aleph ignores a determination that has no mode, unless no modes are given at all.
        unmoded = [p for p in self.predicates if not moded or p in self.declared.body_predicates]
        body += self._inferred_modes([p for p in unmoded if p not in moded])
        heads = self._heads(body)
        if wanted.constants:
            body += [*self._constant_modes(body)]
        if wanted.thresholds:
            self._warn_of_row_numbers()
            body += self._numeric_modes()
        if wanted.negation or (self.declared.negation and extras.negation is None):
            body += [*self._negated_modes(body)]
        recursion = self.recursive if extras.recursion is None else extras.recursion
        if recursion and self.target not in moded and CONSTANT not in heads[0].roles:
            body += self._recursive_modes(heads[0])
        body = [mode for mode in body if not self._is_refused(mode, extras)]
        popper = bool(self.declared.body_predicates)
        datalog = popper or (self.examples.positive.all() and set(heads[0].roles) == {INPUT})
        return Bias(
            heads,
            distinct_modes(body),
            self.declared.limits,
            self.declared.constraints,
            equate=not popper if self.declared.equate is None else self.declared.equate,
            datalog=bool(datalog if self.declared.datalog is None else self.declared.datalog),
            inferred=not self.complete,
        )

    def _usable(self, named: dict[Predicate, Place | None]) -> list[Predicate]:
        defined, usable = self.task.program.definitions, []
        for predicate, place in named.items():
            if predicate == self.target or predicate in self.task.ignored:
                continue
            if predicate not in defined and not is_provided(predicate):
                nearest = did_you_mean(str(predicate), map(str, defined))
                warning = f"{place}: {predicate} is declared but not defined, so it is empty."
                self.warnings.append(f"{warning} {nearest}" if nearest else warning)
            elif self.target in self.database.dependencies.reach(predicate):
                self.warnings.append(f"{predicate} is left out, because it depends on the target.")
            elif not self.task.ignored & self.database.dependencies.reach(predicate):
                usable.append(predicate)
        return usable

    def _warn_of_row_numbers(self) -> None:
        for position in self.typing.row_numbers:
            if self.typing.of[position].positions == [position]:
                what = f"Argument {position.number + 1} of {self.target}"
                self.warnings.append(f"{what} looks like a row number, and is left out.")

    def _warn_of_wrong_arities(self) -> None:
        declared = self.declared
        used = {self.target, *declared.body_predicates}
        arities = {predicate.name: predicate for predicate in used}
        for kind, given in (("type", declared.types), ("direction", declared.directions)):
            for predicate in given:
                if predicate not in used and (meant := arities.get(predicate.name)):
                    self.warnings.append(
                        f"A {kind} for {predicate} does not fit {meant}, and is unused."
                    )

    def _is_refused(self, mode: Mode, extras: Extras) -> bool:
        threshold = mode.roles == INPUT + CONSTANT and mode.predicate.name in ("<", ">", "=<", ">=")
        return (
            (extras.recursion is False and mode.predicate == self.target)
            or (extras.negation is False and mode.negated)
            or (extras.thresholds is False and threshold)
            or (extras.constants is False and CONSTANT in mode.roles and not threshold)
        )

    @cached_property
    def relations(self) -> dict[Predicate, Ids]:
        found = {predicate: self.database.relation(predicate) for predicate in self.predicates}
        return {p: rows.since() for p, rows in found.items() if rows is not None}

    @cached_property
    def declared_types(self) -> dict[Predicate, tuple[str, ...]]:
        modes = reversed([*self.declared.heads, *self.declared.modes])
        return {mode.predicate: mode.types for mode in modes if mode.is_flat} | self.declared.types

    @cached_property
    def typing(self) -> Typing:
        relations = {self.target: self.examples.columns, **self.relations}
        has_rules = len(self.relations) < len(self.predicates)
        return Typing(self.database.symbols, self.target, relations, self.declared_types, has_rules)

    def _types_at(self, predicate: Predicate) -> Iterator[tuple[str, ...]]:
        if predicate in self.declared_types:
            return iter([self.declared_types[predicate]])
        positions = [Position(predicate, n) for n in range(predicate.arity)]
        choices = [[kind.name for kind in self.typing.alternatives(p)] for p in positions]
        if predicate.arity <= 2:
            return product(*choices)
        return iter(dict.fromkeys(tuple(names[end] for names in choices) for end in (0, -1)))

    def _inferred_modes(self, predicates: list[Predicate]) -> list[Mode]:
        modes, computed = [], []
        for predicate in predicates:
            roles, types = (
                self.declared.directions.get(predicate),
                self.declared_types.get(predicate),
            )
            if roles and types:
                modes.append(Mode.of(predicate.name, roles, types))
            elif predicate not in self.relations:
                computed.append((predicate, roles, types))
            elif self.relations[predicate].size:
                modes += self._relation_modes(predicate, roles)
        if computed:
            trials = Trials(self.database, self.typing)
            modes += trials.modes(computed)
            self.warnings += [f"{p} is not used: {e.message}." for p, e in trials.broken.items()]
        if not self.complete and (element := self.typing.of.get(Position(ELEMENT, 0))):
            lists = next(kind.name for kind in self.typing.types.values() if kind.kind == "list")
            if not any(lists in mode.types and OUTPUT in mode.roles for mode in modes):
                modes.append(_list_mode(lists, element.name))
        return modes

    def _relation_modes(self, predicate: Predicate, roles: str | None) -> Iterator[Mode]:
        """A mode for each argument that is a way into the relation."""
        columns, arity = self.relations[predicate], predicate.arity
        patterns = [roles] if roles else []
        if not roles:
            fan_outs = [
                columns.shape[1] / np.count_nonzero(np.bincount(column)) for column in columns
            ]
            narrow = [n for n, fan_out in enumerate(fan_outs) if fan_out <= _MAX_FAN_OUT or n == 0]
            patterns = [OUTPUT * n + INPUT + OUTPUT * (arity - n - 1) for n in narrow]
        for types, pattern in product(self._types_at(predicate), patterns):
            entry = pattern.find(INPUT)
            if roles or self.complete or entry <= 0 or self._is_linked(types[entry], predicate):
                yield Mode.of(predicate.name, pattern, types)

    def _is_linked(self, name: str, predicate: Predicate) -> bool:
        """Whether values of the type are worth following back into this predicate."""
        kind = self.typing.types.get(name)
        elsewhere = (
            kind is None or len(kind.positions) > 1 or not (kind.measured or kind.categorical)
        )
        return elsewhere or predicate.arity == 1

    def _heads(self, body: list[Mode]) -> tuple[Mode, ...]:
        declared = [mode for mode in self.declared.heads if mode.predicate == self.target]
        if not declared:
            roles = self.declared.directions.get(self.target, INPUT * self.target.arity)
            if not self.declared.body_predicates and self._ends_in_class():
                roles = roles[:-1] + CONSTANT
            declared = [Mode.of(self.target.name, roles, next(self._types_at(self.target)))]
        if self.declared.body_predicates:
            return tuple(declared)
        # No literal could bind such an output, so it is a class.
        produced = {a.type for mode in body for a in mode.having(OUTPUT)}
        produced |= {a.type for mode in declared for a in mode.having(INPUT)}
        return distinct_modes(
            replace(
                head.with_roles(
                    CONSTANT
                    if n == self.declared.class_argument
                    or (a.role == OUTPUT and a.type not in produced)
                    else a.role
                    for n, a in enumerate(head.arguments)
                ),
                recall=head.recall,
            )
            for head in declared
        )

    def _ends_in_class(self) -> bool:
        """Whether the target gives its other arguments one of a few labels."""
        last, (_, columns, positive, _) = self.target.arity - 1, self.examples
        if last < 1:
            return False
        kind, values = (
            self.typing.of[self.typing.head[-1]],
            self.typing.values[self.typing.head[-1]],
        )
        shared = any(self.typing.of[position] is kind for position in self.typing.head[:-1])
        is_computed = (
            kind.kind == "integer"
            and self.typing.has_rules
            and set(self.typing.head) <= set(kind.positions)
        )
        labels = len(values.ids) < positive.sum() or values.repeat
        labels &= kind.kind == "term" or (
            kind.kind == "integer" and len(values.ids) <= _MAX_CLASSES
        )
        links = [p for p in kind.positions if p.predicate != self.target and p.predicate.arity > 1]
        if (
            not labels
            or Position(ELEMENT, 0) in kind.positions
            or (shared and (last == 1 or is_computed))
        ):
            return False
        if any(self.typing.of[position].kind == "list" for position in self.typing.head):
            return kind.kind == "term" and not links
        if positive.all():
            attribute = kind.categorical and all(position.number for position in links)
            return (not links or attribute) and is_function(columns, [last])
        inputs = RowSet(last).add(columns[:last])
        return not links and bool(np.isin(inputs[~positive], inputs[positive]).any())

    def _constant_modes(self, body: list[Mode]) -> Iterator[Mode]:
        types = self.typing.types
        categorical = [name for name, kind in types.items() if kind.categorical]
        for name in categorical:
            yield Mode.of("=", INPUT + CONSTANT, [name, name])
        for mode in body:
            if mode.negated or not mode.is_flat or INPUT not in mode.roles:
                continue
            named = [a.role == OUTPUT and a.type in categorical for a in mode.arguments]
            if any(named):
                yield mode.with_roles(
                    CONSTANT if name else role for name, role in zip(named, mode.roles, strict=True)
                )
            if len(set(mode.types)) == 1 and len(mode.types) == 3 and mode.roles[0] == INPUT:
                arithmetic = mode.types[0] in types and types[mode.types[0]].kind == "integer"
                if arithmetic:  # as in add(X, 1, Y)
                    yield mode.with_roles(INPUT + CONSTANT + OUTPUT)

    def _numeric_modes(self) -> Iterator[Mode]:
        for name, kind in self.typing.types.items():
            if kind.measured:
                yield Mode.of(">=", INPUT + CONSTANT, [name, name])
                yield Mode.of("=<", INPUT + CONSTANT, [name, name])
            if kind.ordered:
                yield Mode.of("<", INPUT * 2, [name, name])
            if kind.ordered and kind.kind == "integer":
                result, base, step = (Argument(role, name, Var()) for role in INPUT * 2 + CONSTANT)
                total = compound("+", base.variable, step.variable)
                yield Mode(compound("is", result.variable, total), (result, base, step))

    def _negated_modes(self, body: list[Mode]) -> Iterator[Mode]:
        types = self.typing.types
        for name, kind in types.items():
            if kind.kind != "real" and not kind.measured:
                yield Mode.of("\\=", INPUT * 2, [name, name])
        for mode in body:
            own = mode.predicate in self.predicates and not is_provided(mode.predicate)
            if (
                mode.negated
                or INPUT not in mode.roles
                or not (own or mode.predicate in self.relations)
            ):
                continue
            constants: list[Type | None] = [types.get(a.type) for a in mode.having(CONSTANT)]
            if len(constants) < 2 and all(
                c and len(c.ids) <= _MAX_NEGATED_VALUES for c in constants
            ):
                yield mode.negation()

    def _recursive_modes(self, head: Mode) -> Iterator[Mode]:
        yield head
        columns, positive = self.examples.columns, self.examples.positive
        last = self.target.arity - 1
        if last > 0 and OUTPUT not in head.roles and self.target not in self.declared.directions:
            chain = last == 1 and head.types[0] == head.types[1]
            if chain or is_function(columns[:, positive], [last]):
                yield head.with_roles(INPUT * last + OUTPUT)


def _list_mode(lists: str, element: str) -> Mode:
    whole, first, rest = (
        Argument(role, name, Var())
        for role, name in zip(INPUT + OUTPUT * 2, (lists, element, lists), strict=True)
    )
    cell = compound(CONS, first.variable, rest.variable)
    return Mode(compound("=", whole.variable, cell), (whole, first, rest))
