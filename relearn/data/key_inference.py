"""Finds the keys that link tables, from the names of columns and the values that they share."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np

from relearn.data.catalog import Link, Names
from relearn.data.identifiers import is_named_as_key, words_of
from relearn.data.keys import codes_as_written, is_unique, is_whole, own_codes
from relearn.data.table import Field, Table

_KEY_WORDS = frozenset(
    ["id", "key", "fk", "pk", "no", "nr", "num", "number", "code", "ref", "uuid"]
)
_GENERIC = _KEY_WORDS | {"index", "row", "name", "title", "label", "type", "value", "description"}
_ROW_NUMBER = re.compile(r"(?i)c\d+|unnamed: \d+|index|rowid|level_0|column0+")
_OWN_KIND = re.compile(r"(?i)parent|manager|boss|supervisor|mentor|refer|reports|father|mother")
_POINTS = re.compile(r"(?i)[ _](?:by|to|of|ref|fk)$")
# How a column's name points to a key: not at all, in part, by being the same, or by the table's.
_NAMELESS, _IN_PART, _SAME, _BY_TABLE = range(4)
_LEAST_SHARED = {_BY_TABLE: 0.02, _SAME: 0.3, _IN_PART: 0.8}
_MOST_SHARED_COLUMNS = 6


class _Overlap(NamedTuple):
    """Distinct values: in both, in the child and in the parent."""

    both: int
    child: int
    parent: int

    @property
    def contained(self) -> float:
        return self.both / max(1, self.child)

    @property
    def either_way(self) -> float:
        """The parent may hold only a sample of its rows, as the examples do."""
        return self.both / max(1, min(self.child, self.parent))

    @property
    def likeness(self) -> float:
        return self.both / max(1, self.child + self.parent - self.both)


def is_row_number(table: Table, name: str) -> bool:
    """What a program adds when it saves a table."""
    if not (table.named and _ROW_NUMBER.fullmatch(name) and table.names[0] == name):
        return False
    field = table.field(0)
    return field.column.kind == "number" and is_whole(field.cells) and is_unique([field])


class KeyInference:
    """`settled` are the columns, as (table, name), that must not become the child of a link."""

    def __init__(
        self,
        tables: Mapping[str, Table],
        primary: Mapping[str, Names],
        settled: Collection[tuple[str, str]],
    ) -> None:
        self.tables, self.declared, self.settled = tables, primary, settled
        self.fields = {
            title: {
                field.column.name: field
                for field in map(table.field, range(len(table.columns)))
                if _may_be_key(field) and not is_row_number(table, field.column.name)
            }
            for title, table in tables.items()
        }
        self.primary = cache(self._primary)
        self._is_unique = cache(lambda table, names: is_unique(self._some(table, names)))
        self._distinct = cache(lambda table, names: own_codes(self._some(table, names)).shares()[0])

    def _some(self, table: str, names: Names) -> list[Field]:
        return [self.fields[table][name] for name in names]

    def _primary(self, table: str) -> Names:
        """The declared key; or the first distinct column that is named as one, or comes first."""
        if table in self.declared:
            return self.declared[table]
        names = [*self.fields[table]]
        ranked = sorted(names, key=lambda n: (not _names_table(n, table), words_of(n) != ("id",)))
        likely = (n for n in ranked if _is_key_name(n) or _names_table(n, table) or n == names[0])
        return next(((name,) for name in likely if self._is_unique(table, (name,))), ())

    def links(self, known: Sequence[Link], home: str) -> list[Link]:
        found = [*known, *self._twins(home)]
        for child, fields in self.fields.items():
            for name in fields:
                if (child, name) not in self.settled and (link := self._parent_of(child, name)):
                    found += [link] * (not any(_is_same(link, other) for other in found))
        for link in self._composite(found):
            found += [link] * (not any(_is_same(link, other) for other in found))
        while link := self._bridge(found, home):
            found.append(link)
        return found

    def _overlap(self, link: Link) -> _Overlap:
        child, parent = (link.child, link.columns), (link.parent, link.keys)
        both = codes_as_written(self._some(*child), self._some(*parent)).shares()[0]
        return _Overlap(both, self._distinct(*child), self._distinct(*parent))

    def _parent_of(self, child: str, name: str) -> Link | None:
        is_own = self.primary(child) == (name,)
        if is_own and _names_table(name, child):
            return None
        options = []
        for parent, fields in self.fields.items():
            for key in fields:
                link = Link(child, (name,), parent, (key,), "inferred")
                if (parent, key) != (child, name) and (rank := self._rank(link, is_own)):
                    options.append((rank, link))
        if not options:
            return None
        (naming, *_), best = max(options, key=lambda option: option[0])
        is_guess = naming == _NAMELESS and not self.fields[child][name].column.levels
        return best._replace(origin="guessed") if is_guess else best

    def _rank(self, link: Link, is_own: bool) -> tuple[float, ...] | None:
        """None if the evidence is too weak."""
        child, (name,), parent, (key,), _ = link
        is_primary, near, far = self.primary(parent) == (key,), *self._ends(link)
        naming, is_text = _naming(name, parent, key, is_primary), bool(near.column.levels)
        if parent == child and not (is_primary and not is_own):
            return None
        if naming == _SAME and set(words_of(name)) <= _GENERIC:
            naming = (
                _SAME
                if is_primary and not self._is_unique(child, (name,)) and _is_key_name(name)
                else _NAMELESS
            )
        if naming == _SAME and not (is_primary or is_text or _is_key_name(name)):
            return None
        if naming == _NAMELESS:
            may_point = is_text or (not is_own and _is_pointer_name(name))
            if not (may_point and is_primary and is_text == bool(far.column.levels)):
                return None
        if not self._is_unique(parent, (key,)):
            return None
        overlap = self._overlap(link)
        if words_of(name) == words_of(key) == ("id",):  # every table counts its rows from 1
            is_likely = (naming == _SAME and overlap.likeness >= 0.5) or (
                is_text and overlap.contained >= 0.9
            )
        elif naming != _NAMELESS:
            is_likely = overlap.either_way >= _LEAST_SHARED[naming]
        elif parent == child and _OWN_KIND.search(name):
            is_likely, naming = overlap.contained >= 0.9, _IN_PART
        elif is_text:
            is_likely = overlap.both > 2 and (overlap.contained >= 0.9 or overlap.likeness >= 0.5)
        else:  # any run of numbers from 1 lies within a longer one
            span = np.ptp(_known(near)) / max(1.0, np.ptp(_known(far))) if overlap.both else 0.0
            is_likely = overlap.likeness >= 0.5 or (overlap.contained >= 0.95 and span >= 0.7)
        return (
            (naming, is_primary, overlap.likeness if naming == _NAMELESS else overlap.contained)
            if is_likely
            else None
        )

    def _ends(self, link: Link) -> tuple[Field, Field]:
        return self.fields[link.child][link.columns[0]], self.fields[link.parent][link.keys[0]]

    def _shared(self, first: str, second: str) -> list[tuple[str, str]]:
        others = {words_of(name): name for name in self.fields[second]}
        names = (name for name in self.fields[first] if (first, name) not in self.settled)
        return [(name, others[words_of(name)]) for name in names if words_of(name) in others]

    def _twins(self, home: str) -> Iterator[Link]:
        """To a table that the examples were taken from, which agrees in all that it shares."""
        for other in (table for table in self.fields if table != home):
            pairs, key = self._shared(home, other), self.primary(home)
            if (
                len(pairs) > 1
                and key
                and (*key, *self.primary(other)) in pairs
                and words_of(key[0]) == ("id",)
            ):
                columns, keys = zip(*pairs, strict=True)
                if self._overlap(Link(home, columns, other, keys)).contained >= 0.95:
                    yield Link(home, key, other, self.primary(other), "inferred")

    def _composite(self, links: Sequence[Link]) -> Iterator[Link]:
        """Columns of the same names that are distinct in the parent only when taken together."""
        linked = {(link.child, name) for link in links for name in link.columns}
        for child, parent in permutations(self.fields, 2):
            pairs = [
                pair
                for pair in self._shared(child, parent)
                if not self._is_unique(parent, pair[1:])
            ]
            keyed = [p for p in pairs if _is_key_name(p[0]) or (child, p[0]) in linked]
            coarse = (
                p for p in pairs if 2 * self._distinct(parent, p[1:]) <= len(self.tables[parent])
            )
            pairs = (
                [*dict.fromkeys([*keyed, *coarse])][:_MOST_SHARED_COLUMNS] if len(pairs) > 1 else []
            )
            for parts in (*combinations(pairs, 2), *combinations(pairs, 3)):
                columns, keys = zip(*parts, strict=True)
                link = Link(child, columns, parent, keys, "inferred")
                is_leading = set(keys) == {*[*self.fields[parent]][: len(keys)]}
                if (parts[0] in keyed or is_leading) and self._is_unique(parent, keys):
                    if self._overlap(link).contained >= 0.8:
                        yield link
                    break

    def _bridge(self, links: Sequence[Link], home: str) -> Link | None:
        """For a table that nothing reaches: the shared column with most values, distinct or not."""
        reached, options = reachable(links, home), []
        for parent in reached:
            for child in (table for table in self.fields if table not in reached):
                for name, key in self._shared(child, parent):
                    link = Link(child, (name,), parent, (key,), "inferred")
                    is_key = _is_key_name(name) or words_of(name)[0] not in _GENERIC
                    overlap = self._overlap(link)
                    is_serial = words_of(name) == ("id",) and (
                        len(reached) > 1 or overlap.likeness < 0.5
                    )
                    is_fine = _is_key_name(name) or overlap.both >= min(
                        20, len(self.tables[parent]) / 4
                    )
                    if is_key and is_fine and not is_serial and overlap.either_way >= 0.3:
                        options.append(((overlap.both, parent == home), link))
        return max(options, key=lambda option: option[0])[1] if options else None


def reachable(links: Sequence[Link], start: str) -> list[str]:
    """The tables that links lead to, the nearest first."""
    found = [start]
    for table in found:
        ends = ((link.child, link.parent) for link in links)
        beside = (far for pair in ends for near, far in (pair, pair[::-1]) if near == table)
        found += [other for other in dict.fromkeys(beside) if other not in found]
    return found


def _is_same(link: Link, other: Link) -> bool:
    def ends(each: Link) -> set[tuple[str, frozenset[str]]]:
        return {(each.child, frozenset(each.columns)), (each.parent, frozenset(each.keys))}

    return ends(link) == ends(other)


def _known(field: Field) -> np.ndarray:
    return field.cells[np.isfinite(field.cells)]


def _may_be_key(field: Field) -> bool:
    if field.column.kind == "number":
        return is_whole(field.cells) or _is_key_name(field.column.name)
    return field.column.kind == "category"


def _is_key_name(name: str) -> bool:
    return (
        is_named_as_key(name) or name.lower() in _KEY_WORDS or name.lower().endswith(("id", "key"))
    )


def _is_pointer_name(name: str) -> bool:
    is_id = words_of(name)[-1] in ("id", "key") and len(words_of(name)) > 1
    return is_id or bool(_POINTS.search(name) or _OWN_KIND.search(name))


@lru_cache(maxsize=1 << 14)
def _stem(name: str) -> str:
    """`Customer_ID`, `id_customer`, `customers` and `dim_customer` all give `customer`."""
    words = (word for word in words_of(name) if word not in _KEY_WORDS | {"dim", "tbl", "fact"})
    text = re.sub(r"(?<=.)(?:id|key)$", "", "".join(word for word in words if not word.isdigit()))
    return re.sub(r"(?:ie|y|e)?s?$", "", re.sub(r"people$", "person", text), count=1) or text


def _names_table(name: str, table: str) -> bool:
    return bool(_stem(name)) and _stem(name) == _stem(table)


def _naming(name: str, parent: str, key: str, is_primary: bool) -> int:
    words, stem = words_of(name), _stem(name)
    is_same = words == words_of(key)
    if (_names_table(name, parent) and (is_primary or is_same)) or words == (
        *words_of(parent),
        *words_of(key),
    ):
        return _BY_TABLE
    if is_same:
        return _SAME
    if not (is_primary and stem and _is_key_name(name)):
        return _NAMELESS
    is_prefixed = len(words) > 1 and len(words[0]) <= 2 and words[1:] == words_of(key)[1:]
    has_role = any(other and stem.endswith(other) for other in (_stem(parent), _stem(key)))
    return _IN_PART if is_prefixed or has_role or _stem(parent).startswith(stem) else _NAMELESS
