"""How a task's tables hang together: their keys, their times, and what may be learned from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from relearn.data.catalog import (
    Catalog,
    Link,
    Names,
    entries,
    holders,
    no_such_column,
    qualified,
    table_called,
)
from relearn.data.dates import recognised
from relearn.data.identifiers import identifiers, words_of
from relearn.data.key_inference import KeyInference, is_row_number, reachable
from relearn.data.matching import distinct_texts, places_among
from relearn.data.table import Column, Table, positions_of
from relearn.data.table_task import TableTask
from relearn.data.texts import is_also_category, texts_among
from relearn.data.timing import Timing, choose_timing
from relearn.errors import DataError, SettingError, some_of

Role = Literal[
    "target", "ignored", "key", "row number", "text", "identifier", "unreadable", "attribute"
]
EXAMPLES = "examples"
_GLANCE = 20_000
_LOOKUP_ROWS, _LOOKUP_COLUMNS, _LOOKUP_USES = 100, 5, 5


class Wishes(NamedTuple):
    """What the user says, as the settings of these names."""

    key: str | None = None
    links: str | None = None
    time: str | None = None
    identifiers: bool = False
    text: str | None = None


class Wiring:
    """The examples are rows of `home`. Paths may come back to it only if it `is_whole`."""

    def __init__(
        self, task: TableTask, wishes: Wishes, hidden: Collection[tuple[str, str]] = ()
    ) -> None:
        catalog = task.catalog or Catalog({})
        self.task, self.wishes, self.dialect = task, wishes, catalog.dialect
        self.home = catalog.home or _home_among(catalog.tables, task.table)
        self.is_whole = self.home in catalog.tables
        dropped = {table_called(catalog.tables, name) for name in task.ignored} - {self.home}
        dropped -= {name for name in dropped if name and holders(catalog.tables, name)}
        self.tables = {self.home: task.table}
        self.tables |= {name: t for name, t in catalog.tables.items() if name not in dropped}
        self.ignored = {pair for name in task.ignored for pair in holders(self.tables, name)}
        self.labels = {*hidden, *self._copies_of_labels()}
        given, refused, infers = self._given_links()
        known = given + [
            link
            for link in self._spelt_as_here(catalog.links)
            if not any((link.child, name) in refused for name in link.columns)
        ]
        settled = refused | self.labels | {(k.child, n) for k in known for n in k.columns}
        inference = KeyInference(self.tables, catalog.primary, settled)
        self.primary = {name: inference.primary(name) for name in self.tables}
        links = inference.links(known, self.home) if infers and len(self.tables) > 1 else known
        self.links = [link for link in links if self._is_usable(link)]
        self.reached = reachable(self.links, self.home)
        self.columns = {
            name: [recognised(table.field(n)) for n in range(len(table.columns))]
            for name, table in self.tables.items()
        }

    @cached_property
    def timing(self) -> Timing:
        visible = {
            table: [c for c in self.columns[table] if (table, c.name) not in self.labels]
            for table in self.reached
        }
        given = entries(self.wishes.time)
        return choose_timing(self.tables, visible, self.links, self.home, given, self.ignored)

    @cached_property
    def roles(self) -> dict[str, dict[str, Role]]:
        return {name: dict(self._roles(name, table)) for name, table in self.tables.items()}

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        return texts_among(self.tables, self.wishes.text)

    def worded(self, table: str) -> list[str]:
        """The columns whose words may be learned from."""
        return [n for n in self.texts[table] if self.roles[table][n] in ("text", "attribute")]

    def _roles(self, title: str, table: Table) -> Iterator[tuple[str, Role]]:
        keys = {name for link in self.links if link.child == title for name in link.columns}
        keys |= {name for link in self.links if link.parent == title for name in link.keys}
        # A date or a kind may be part of a declared key, and a first column may only look like one.
        keys |= {name for name in self.primary[title] if _is_id(name)}
        glance = table.take(np.arange(min(len(table), _GLANCE)))
        naming = {table.names[n] for n in identifiers(glance)}
        if len(self.primary[title]) == 1 and len(table) >= 20:
            naming |= {c.name for c in table.columns if c.levels and c.name in self.primary[title]}
        is_lookup = self._is_lookup(title)
        for column in self.columns[title]:
            name = column.name
            if (title, name) in self.labels:
                yield name, "target"
            elif name in keys or _is_id(name):
                yield name, "key"
            elif (title, name) in self.ignored:
                yield name, "ignored"
            elif is_row_number(table, name):
                yield name, "row number"
            elif name in self.texts[title] and not is_also_category(table.fields([name])[0]):
                yield name, "text"
            elif (
                name in naming
                and column.kind != "date"
                and not (is_lookup and column.levels)
                and not self.wishes.identifiers
            ):
                yield name, "identifier"
            else:
                yield (
                    name,
                    "unreadable" if name in table.doubts and column.kind != "date" else "attribute",
                )

    def _is_lookup(self, title: str) -> bool:
        """A short list of kinds, whose names describe the many rows that point to it."""
        rows = len(self.tables[title])
        uses = (len(self.tables[k.child]) for k in self.links if k.parent == title != self.home)
        is_small = rows <= _LOOKUP_ROWS and len(self.tables[title].columns) <= _LOOKUP_COLUMNS
        return is_small and max(uses, default=0) >= _LOOKUP_USES * rows

    def _is_usable(self, link: Link) -> bool:
        """No path goes by a label. A bare list of words says no more than the words themselves."""
        ends = [(link.child, n) for n in link.columns] + [(link.parent, n) for n in link.keys]
        parent = self.tables[link.parent]
        is_list = len(parent.columns) == 1 and parent.columns[0].levels and self._is_short(link)
        return not self.labels.intersection(ends) and not is_list

    def _is_short(self, link: Link) -> bool:
        return (
            link.parent != self.home != link.child and len(self.tables[link.parent]) <= _LOOKUP_ROWS
        )

    def _copies_of_labels(self) -> Iterator[tuple[str, str]]:
        """The target; and any column of its name, unless that holds quite other values."""
        task, home = self.task, self.tables[self.home]
        if self.is_whole and task.catalog and not task.catalog.home:
            # The user has taken these out of the examples.
            yield from ((self.home, name) for name in home.names if task.table.find(name) is None)
        if (name := task.labels.target.name if task.labels else task.target) is None:
            return
        values = [*task.labels.target.texts, *task.labels.target.positive] if task.labels else []
        if (position := home.find(name)) is not None:
            yield self.home, home.names[position]
            values += home.columns[position].levels
        for title, table in self.tables.items():
            if (position := table.find(name)) is not None and title != self.home:
                texts = (
                    distinct_texts(table.field(position))[0]
                    if table.columns[position].levels
                    else []
                )
                is_other = (
                    texts and values and not any(n is not None for n in places_among(texts, values))
                )
                yield from [(title, table.names[position])] * (not (is_other and len(texts) > 2))

    def _spelt_as_here(self, links: Sequence[Link]) -> Iterator[Link]:
        """A declaration may differ in letter case, or name a table that is not here."""
        for link in links:
            ends = []
            for name, columns in (link.child, link.columns), (link.parent, link.keys):
                if (title := table_called(self.tables, name)) is not None:
                    names = self.tables[title].names
                    places = positions_of(columns, names)
                    ends += [(title, tuple(names[n or 0] for n in places))] * (None not in places)
            if len(ends) == 2 and len(link.columns) == len(link.keys) > 0:
                yield Link(*ends[0], *ends[1])

    def _given_links(self) -> tuple[list[Link], set[tuple[str, str]], bool]:
        """Also the columns that the user has spoken for, and whether to infer other links."""
        links, spoken, texts = (
            [*self._links_by_key()],
            set[tuple[str, str]](),
            entries(self.wishes.links),
        )
        for text in (text for text in texts if text.lower() != "none"):
            left, equals, right = (part.strip() for part in text.partition("="))
            if not equals:
                hint = "Write orders.buyer=customers.id, or orders.buyer=none."
                raise SettingError(f"{text} is not a link", hint=hint)
            child, columns = self._end(left)
            spoken |= {(child, name) for name in columns}
            if right.lower() != "none":
                links.append(Link(child, columns, *self._end(right), "given"))
                if len(columns) != len(links[-1].keys):
                    raise SettingError(f"the two sides of {text} have unequal numbers of columns")
        return links, spoken, "none" not in map(str.lower, texts)

    def _end(self, text: str) -> tuple[str, Names]:
        for title, rest in qualified(self.tables, text):
            if names := columns_named(self.tables[title], rest):
                return title, names
        if "." not in text:
            raise SettingError(f"{text} names no table", hint="Write it as TABLE.COLUMN.")
        raise no_such_column(self.tables, text, "part of a link")

    def _links_by_key(self) -> Iterator[Link]:
        if not (key := self.wishes.key):
            return
        if not (keys := columns_named(self.tables[self.home], key)):
            raise no_such_column({self.home: self.tables[self.home]}, key, "the key")
        for title, table in self.tables.items():
            if title != self.home and (names := columns_named(table, key)):
                yield Link(title, names, self.home, keys, "given")

    def refuse_if_unlinked(self) -> None:
        if len(self.reached) == 1 and not any(link.child == self.home for link in self.links):
            hint = "Keys have to be spelt alike in each, leading zeros and all. If they are, "
            hint += f"say how they link with --link TABLE.COLUMN={self.home}.COLUMN."
            raise DataError(f"no column links {self.home} to the other tables", hint=hint)

    def time_text(self) -> str | None:
        """What the examples may see, if any of their tables has dates."""
        clock, through, stamps, _ = self.timing
        if clock is None:
            dated = [
                t
                for t in self.reached
                if any(c.kind == "date" for c in self.attributes(t)) and t != self.home
            ]
            is_said = self.wishes.time or not dated
            return (
                None
                if is_said
                else f"The examples have no date, so they see every row of {some_of(dated)}."
            )
        source = through.parent if through else self.home
        others = [f"{table}.{stamp.name}" for table, stamp in stamps.items() if table != source]
        by = f", going by {some_of(others)}" if others else ""
        text = f"Each example sees only rows from before its {source}.{clock.name}{by}."
        undated = some_of(self.timeless())
        return text + f" But it sees every row of {undated}, which has no date." * bool(undated)

    def timeless(self) -> list[str]:
        """The tables that hang on an example with a time, and that nothing holds back."""
        _, through, stamps, _ = self.timing
        dated = {*stamps} - {self.home, through and through.parent}
        for _ in self.links:
            dated |= {link.child for link in self.links if link.parent in dated}
        said = {
            title for text in entries(self.wishes.time) for title, _ in qualified(self.tables, text)
        }
        near = {self.home, *(link.parent for link in self.links if link.child == self.home)}
        many = (k for k in self.links if k.parent in near and self.primary[k.child] != k.columns)
        children = {link.child for link in many} - dated - said - {self.home}
        return [table for table in self.reached if table in children and stamps]

    def attributes(self, table: str) -> list[Column]:
        return [c for c in self.columns[table] if self.roles[table][c.name] == "attribute"]


def columns_named(table: Table, text: str) -> Names:
    """One name, or several between commas. Nothing if the table lacks any."""
    parts = [text] if table.find(text) is not None else [part.strip() for part in text.split(",")]
    places = positions_of(parts, table.names)
    return () if None in places else tuple(table.names[n or 0] for n in places)


def _is_id(name: str) -> bool:
    return words_of(name)[-1] in ("id", "uuid", "key")


def _home_among(tables: Mapping[str, Table], examples: Table) -> str:
    """A frame may be some of the rows of a table that is in its background too."""
    has_more = any(not _is_id(c.name) and c.kind != "date" for c in examples.columns[1:])
    for name, table in tables.items():
        is_alike = set(examples.names) <= set(table.names) and 2 * len(examples.names) >= len(
            table.names
        )
        if has_more and is_alike:
            return name
    name = EXAMPLES
    while table_called(tables, name):
        name += "_"
    return name
