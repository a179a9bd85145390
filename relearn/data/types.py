"""Infers the types of arguments from the values that they share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from relearn.engine.jit import Floats, Ids
from relearn.engine.primitives import list_elements
from relearn.engine.rowset import distinct
from relearn.engine.symbol_kernels import CONS_ID, INTEGER, NIL_ID
from relearn.engine.symbols import Symbols
from relearn.logic.terms import Predicate

Kind = Literal["term", "integer", "real", "list"]

ELEMENT = Predicate("[element]", 1)  # stands for the elements of the examples' lists
# Unrelated arguments share these, so they are no sign of a link.
_MARKERS = "none nil null na unknown missing other ? - yes no true false y n t f"
_SAMPLE = 256
_FEW_ROWS = 20
_ROW_NUMBER_GAP = 5  # on average, when the examples are a sample of the rows
_MAX_CATEGORIES = 1000
_MAX_INTEGER_CATEGORIES = 32


class Position(NamedTuple):
    predicate: Predicate
    number: int


class Values(NamedTuple):
    """What stands at one position."""

    ids: Ids  # distinct, in order of first occurrence
    rows: int
    kind: Kind
    span: float  # from the least number to the greatest
    shape: int = -1  # stands for the functor and arity, if all are compound terms that share them

    @classmethod
    def of(cls, column: Ids, symbols: Symbols) -> "Values":
        ids = distinct(column[None])[0]
        numbers = symbols.numbers[ids]
        numeric = ~np.isnan(numbers)
        functors, arities = symbols.headers(ids)
        if ((ids == NIL_ID) | (functors == CONS_ID)).all():
            return cls(ids, len(column), "list", 0.0)
        if 2 * numeric.sum() <= len(ids):
            shapes = np.where(arities > 0, functors.astype(np.int64) << 31 | arities, -1)
            return cls(ids, len(column), "term", 0.0, -1 if np.ptp(shapes) else int(shapes[0]))
        whole = (symbols.kinds(ids[numeric]) == INTEGER).all()
        return cls(ids, len(column), "integer" if whole else "real", np.ptp(numbers[numeric]))

    @property
    def repeat(self) -> bool:
        """Whether rows share values enough for a value to be a category and not a name."""
        return len(self.ids) < self.rows <= _FEW_ROWS or 2 * len(self.ids) <= self.rows

    @property
    def serial(self) -> bool:
        """Whether these look like row numbers."""
        return self.kind == "integer" and len(self.ids) == self.rows == self.span + 1 > 5


@dataclass
class Type:
    name: str
    kind: Kind
    ids: Ids
    positions: list[Position] = field(default_factory=list)
    categorical: bool = False  # a rule may name its values
    ordered: bool = False  # a rule may compare two of its values
    measured: bool = False  # a rule may compare one with a threshold


class Typing:
    """The types of a target's arguments and of some relations'. Declared types are kept."""

    def __init__(
        self,
        symbols: Symbols,
        target: Predicate,
        relations: Mapping[Predicate, Ids],
        declared: Mapping[Predicate, tuple[str, ...]],
        has_rules: bool = False,
    ) -> None:
        self.has_rules = has_rules  # whether the background computes anything
        self.symbols = symbols
        self.target = target
        self.values = {
            Position(predicate, n): Values.of(column, symbols)
            for predicate, columns in relations.items()
            for n, column in enumerate(columns)
            if len(column)
        }
        lists = [self.values[p].ids for p in self.head if self.values[p].kind == "list"]
        if lists and len(elements := list_elements(symbols, np.concatenate(lists))[1]):
            self.values[Position(ELEMENT, 0)] = Values.of(elements, symbols)
        self.row_numbers = self._row_numbers(relations[target])
        self.positions = list(self.values)
        self.numbering = {position: n for n, position in enumerate(self.positions)}
        self.containment = self._containment()
        self.types: dict[str, Type] = {}
        self.of: dict[Position, Type] = {}
        self._quantities: dict[Position, Type] = {}
        names = {Position(p, n): name for p, ts in declared.items() for n, name in enumerate(ts)}
        self._taken = set(names.values())
        for group in self._groups(names):
            name = next((names[position] for position in group if position in names), None)
            self.of |= dict.fromkeys(group, self.add(name or self._name(group), group))
        for found in self.types.values():
            self._judge(found)

    @property
    def head(self) -> list[Position]:
        return [Position(self.target, n) for n in range(self.target.arity)]

    def _row_numbers(self, columns: Ids) -> list[Position]:
        """Arguments of the target that only number its examples, in order or in first place."""
        unique = [
            position
            for position in self.head
            if self.values[position].kind == "integer"
            and len(self.values[position].ids) >= max(_FEW_ROWS // 2, 0.95 * columns.shape[1])
        ]
        if self.target.arity == 1 or len(unique) == self.target.arity == 2:
            return []  # the numbers are all that there is to learn about
        found = []
        for position in unique:
            steps = np.diff(self.symbols.numbers[columns[position.number]])
            close = self.values[position].span < _ROW_NUMBER_GAP * len(steps)
            rising = (steps > 0).mean() > 0.9  # perhaps once for each label
            if (close or rising) if position.number == 0 else (close and rising):
                found.append(position)
        return found

    def add(self, name: str, positions: list[Position]) -> Type:
        parts = [self.values[position] for position in positions]
        kinds = {part.kind for part in parts}
        kind: Kind = "real" if kinds == {"integer", "real"} else max(parts, key=_size).kind
        ids = distinct(np.concatenate([part.ids for part in parts])[None])[0]
        return self.types.setdefault(name, Type(name, kind, ids, positions))

    def unused_name(self, wanted: str) -> str:
        name, suffix = wanted, 1
        while name in self._taken:
            suffix += 1
            name = f"{wanted}{suffix}"
        self._taken.add(name)
        return name

    def alternatives(self, position: Position) -> list[Type]:
        """Its own type, and others that small integers cannot be told apart from."""
        own, values = self.of[position], self.values[position]
        if values.kind != "integer" or position.predicate == self.target:
            return [own]
        if position.predicate.arity == 1:
            within = self.containment[self.numbering[position]] >= 0.5
            found = [self.of[p] for p in self.positions if within[self.numbering[p]]]
            return list({kind.name: kind for kind in [own, *found]}.values())
        alone = own.positions == [position]
        if alone or own.ordered or position.number == 0 or len(values.ids) == values.rows:
            return [own]
        # Ages or counts that happen to lie among the identifiers.
        if position not in self._quantities:
            quantity = self.add(self.unused_name(position.predicate.name), [position])
            self._judge(self._quantities.setdefault(position, quantity))
        return [own, self._quantities[position]]

    def _containment(self) -> Floats:
        """[i, j] is the share of position i's values that position j has too, from a sample."""
        markers = self.symbols.intern_all(_MARKERS.split())
        samples = [values.ids[:: 1 + len(values.ids) // _SAMPLE] for values in self.values.values()]
        sizes = np.array([len(sample) for sample in samples])
        sampled, starts = np.concatenate(samples), np.cumsum(sizes) - sizes
        every, counts = [*self.values.values()], []
        present = np.zeros(len(self.symbols), np.int64)
        for first in range(0, len(every), 4):  # four counts of 16 bits are summed as one number
            for lane, values in enumerate(every[first : first + 4]):
                present[values.ids] |= 1 << 16 * lane
            present[markers] = 0
            counts.append(np.add.reduceat(present[sampled], starts).view(np.uint16).reshape(-1, 4))
            for values in every[first : first + 4]:
                present[values.ids] = 0
        shares: Floats = np.hstack(counts)[:, : len(every)] / sizes[:, None]
        return shares

    def _links(self) -> Iterable[tuple[int, np.ndarray]]:
        """A position with others of its type, the surest first."""
        values, inside = list(self.values.values()), self.containment
        kinds = np.array([part.kind for part in values])
        spans, sizes = np.array([(part.span, len(part.ids)) for part in values]).T
        integer, is_list = kinds == "integer", kinds == "list"
        unary = np.array([p.predicate.arity == 1 and p not in self.head for p in self.positions])
        terms = np.outer(kinds == "term", kinds == "term") & (inside > 0)
        shapes = np.array([part.shape for part in values])
        terms |= (shapes[:, None] == shapes) & (shapes >= 0)
        # Any two sets of small integers overlap. Ask for the same set, or a subset as wide.
        alike = (inside >= 0.5) & (inside.T >= 0.5)
        subset = (inside >= 0.9) & (2 * spans[:, None] >= spans) & (sizes[:, None] > 2)
        integers = np.outer(integer, integer) & (alike | subset)
        reals = np.outer(kinds == "real", kinds == "real") & (alike | (inside >= 0.9))
        linked = terms | integers | reals | np.outer(is_list, is_list)
        yield from enumerate(map(np.flatnonzero, linked))

        # An argument that names the subject of its facts links to something: take its best match.
        subject = np.array([p.number == 0 or p in self.head for p in self.positions])
        fit = np.where(np.maximum(inside, inside.T) >= 0.5, inside * inside.T, 0.0)
        np.fill_diagonal(fit, 0.0)
        in_head = np.array([position in self.head for position in self.positions])
        for n in np.flatnonzero(subject & (integer | (kinds == "real"))).tolist():
            scores = fit[n] * (subject | unary[n]) * ~(in_head & in_head[n])
            if scores.any() and not (integers[n] | integers[:, n])[scores > 0].any():
                yield n, scores.argmax(keepdims=True)

    def _groups(self, declared: Mapping[Position, str]) -> list[list[Position]]:
        group_of = {position: [position] for position in self.positions}
        leaders = np.arange(len(self.positions))  # to pass over pairs that are together already

        def merge(first: Position, second: Position) -> None:
            if {first, second} <= set(self.head) and {first, second} & set(self.row_numbers):
                return
            kept, absorbed = sorted((group_of[first], group_of[second]), key=len, reverse=True)
            if kept is absorbed or len({declared[p] for p in kept + absorbed if p in declared}) > 1:
                return
            leaders[[*map(self.numbering.__getitem__, absorbed)]] = self.numbering[kept[0]]
            kept += absorbed
            group_of.update(dict.fromkeys(absorbed, kept))

        first_of: dict[str, Position] = {}
        for position in self.positions:
            if position in declared:
                merge(first_of.setdefault(declared[position], position), position)
        if not set(declared).issuperset(self.positions):
            for i, others in self._links():
                for j in others[leaders[others] != leaders[i]].tolist():
                    merge(self.positions[i], self.positions[j])
        # With nothing else to go on, integers may be related by arithmetic.
        if (self.target.arity == 2 or self.has_rules) and all(
            self.values[p].kind == "integer"
            and len(self.values[p].ids) > 3
            and set(group_of[p]) <= set(self.head)
            for p in self.head
        ):
            for position in self.head[1:]:
                merge(self.head[0], position)
        groups = {id(group): group for group in group_of.values()}.values()
        return [sorted(group, key=self.numbering.__getitem__) for group in groups]

    def _name(self, group: list[Position]) -> str:
        if self.values[group[0]].kind == "list":
            return self.unused_name("list")
        if Position(ELEMENT, 0) in group:
            return self.unused_name("element")
        outside = [position for position in group if position not in self.head] or group
        whole = [p for p in outside if all(self._holds(p, other) for other in group)]
        for position in whole:  # as in `person(ann)`, or `colour(X, red)`
            if position not in self.head and position.number + 1 == position.predicate.arity <= 2:
                return self.unused_name(position.predicate.name.removeprefix("has_"))
        return self.unused_name(f"{group[0].predicate.name}_{group[0].number + 1}")

    def _holds(self, outer: Position, inner: Position) -> bool:
        return outer == inner or self.containment[self.numbering[inner], self.numbering[outer]] == 1

    def _judge(self, found: Type) -> None:
        """Decide what rules may say of a type's values. They must never single out an example."""
        values = [self.values[position] for position in found.positions]
        in_head = [position for position in found.positions if position in self.head]
        facts = [p for p in found.positions if p not in in_head and p.predicate != ELEMENT]
        widest = max(len(self.values[position].ids) for position in self.head)
        subject = bool(facts) and any(
            len(self.values[position].ids) >= min(widest, _MAX_INTEGER_CATEGORIES)
            for position in in_head
        )
        wide = [p for p in facts if p.predicate.arity > 1]
        key = any(p.number == 0 for p in wide) or any(
            self.values[p].serial
            or (len(self.values[p].ids) == self.values[p].rows and facts != [p])
            for p in wide
        )
        row_number = not set(in_head).isdisjoint(self.row_numbers)
        identifier = row_number or (key and (found.kind == "integer" or subject))
        numeric = found.kind in ("integer", "real") and len(found.ids) > 2
        most = _MAX_INTEGER_CATEGORIES if numeric else _MAX_CATEGORIES
        found.categorical = (
            not (subject or row_number)
            and found.kind not in ("real", "list")
            and len(found.ids) <= most
            and any(part.repeat for part in values)
        )
        found.ordered = numeric and not identifier
        found.measured = found.ordered and not subject


def _size(values: Values) -> int:
    return len(values.ids)
