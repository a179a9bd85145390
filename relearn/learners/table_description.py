"""What a table holds, column by column; and for linked tables, their keys and times as well."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from relearn.data.identifiers import identifiers
from relearn.data.keys import shared_codes
from relearn.data.matching import recast
from relearn.data.table import SEQUENCES, Field, Table, cell_text
from relearn.data.table_task import TableTask
from relearn.data.texts import texts_in
from relearn.data.wiring import Wiring, Wishes
from relearn.errors import DataError, RelearnError, aligned, count, printable, some_of
from relearn.learners.separability import Separability, of_table


class TableDescription:
    def __init__(self, task: TableTask, wishes: Wishes) -> None:
        self.task, table = task, task.table
        self.warnings = [f"{table.settled(d).message}. {d.hint}" for d in table.doubts.values()]
        self.tables: dict[str, dict[str, Any]] = {}
        self.links: list[dict[str, Any]] = []
        self.time: str | None = None
        self.separability: Separability | None = None
        if task.catalog:
            self.columns = self._describe_all(Wiring(task, wishes))
            return
        roles = {table.names[n]: "identifier" for n in identifiers(table)}
        roles |= dict.fromkeys(texts_in(table, wishes.text), "text")
        roles |= dict.fromkeys(task.ignored, "ignored") | {task.target or "": "target"}
        self.columns = _described(table, roles)
        is_listed = any(column.style == SEQUENCES for column in table.columns)
        with suppress(RelearnError):  # there are no classes, or learning would be refused too
            if (labels := task.labelled("auto").labels) and labels.target.classes and not is_listed:
                self.separability = of_table(task, None)

    def _describe_all(self, wiring: Wiring) -> list[dict[str, Any]]:
        stamps = {}
        try:
            if self.task.is_settled:
                stamps, self.time = dict(wiring.timing.stamps), wiring.time_text()
        except DataError as error:
            self.warnings.append(
                f"{error.message[0].upper()}{error.message[1:]}. {error.hint or ''}"
            )
        for title, table in wiring.tables.items():
            stamp = stamps.get(title)
            roles = {**wiring.roles[title], **({stamp.name: "time"} if stamp else {})}
            self.tables[title] = {
                "rows": len(table),
                "key": wiring.primary[title],
                "time": stamp and stamp.name,
                "columns": _described(recast(table, wiring.columns[title]), roles),
            }
        for link in wiring.links:
            child, parent = wiring.tables[link.child], wiring.tables[link.parent]
            matching = shared_codes(child.fields(link.columns), parent.fields(link.keys)).shares()[
                1
            ]
            self.links.append(
                {"link": str(link), **link._asdict(), "unmatched": len(child) - matching}
            )
        return self.tables[wiring.home]["columns"]

    def as_dict(self) -> dict[str, Any]:
        task = self.task
        own = {"files": task.files, "target": task.target, "examples": len(task.table)}
        linked = {"tables": self.tables, "links": self.links, "time": self.time}
        measures = {"separability": self.separability.as_dict()} if self.separability else {}
        return own | {"columns": self.columns} | measures | (linked if self.tables else {})

    def __str__(self) -> str:
        if not self.tables:
            return "\n\n".join(map(str, filter(None, [_listed(self.columns), self.separability])))
        parts = []
        for title, table in self.tables.items():
            key = f", each with its own {' and '.join(table['key'])}" * bool(table["key"])
            heading = printable(f"{title}: {count(table['rows'], 'row')}{key}")
            parts.append(f"{heading}\n{_listed(table['columns'])}")
        return "\n\n".join([*parts, self.links_text()])

    def links_text(self) -> str:
        rows = [[printable(k["link"]), k["origin"], f"{k['unmatched']:,}"] for k in self.links]
        links = (
            aligned([["Link", "Origin", "Rows with no match"], *rows]) if rows else ["No links."]
        )
        advice = "Add a link with --link A.X=B.Y, and remove one with --link A.X=none."
        return "\n".join([*links, "", advice, *map(printable, filter(None, [self.time]))])


def _listed(columns: list[dict[str, Any]]) -> str:
    rows = [["Column", "Kind", "Role", "Missing", "Distinct"]]
    rows += [
        [printable(c["name"]), c["kind"], c["role"], f"{c['missing']:,}", f"{c['distinct']:,}"]
        for c in columns
    ]
    values = ["Values", *(printable(column["values"])[:80] for column in columns)]
    return "\n".join(
        f"{line}  {text}".rstrip() for line, text in zip(aligned(rows), values, strict=True)
    )


def _described(table: Table, roles: Mapping[str, str]) -> list[dict[str, Any]]:
    fields = map(table.field, range(len(table.columns)))
    return [_summary(each) | {"role": roles.get(each.column.name, "attribute")} for each in fields]


def _summary(field: Field) -> dict[str, Any]:
    column, cells, *_ = field
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if column.kind == "category":
        common = np.argsort(-counts, kind="stable")[:4].tolist()
        shown = [f"{cell_text(column, values[n])} ({counts[n]:,})" for n in common]
        text = some_of(shown + [""] * (len(values) - len(shown)), 4)
    else:
        text = " to ".join(dict.fromkeys(cell_text(column, x) for x in [*values[:1], *values[-1:]]))
    missing = len(cells) - int(counts.sum())
    return {
        "name": column.name,
        "kind": column.kind,
        "missing": missing,
        "distinct": len(values),
        "values": text,
    }
