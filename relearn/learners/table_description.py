"""What a table holds, column by column."""

from typing import Any

import numpy as np

from relearn.data.identifiers import identifiers
from relearn.data.table import Field, cell_text
from relearn.data.table_task import TableTask
from relearn.errors import aligned, printable, some_of


class TableDescription:
    def __init__(self, task: TableTask) -> None:
        self.task = task
        table = task.table
        self.warnings = [f"{table.settled(d).message}. {d.hint}" for d in table.doubts.values()]
        roles = dict.fromkeys(identifiers(table), "identifier")
        roles |= {n: "ignored" for n, name in enumerate(table.names) if name in task.ignored}
        roles |= {n: "target" for n, name in enumerate(table.names) if name == task.target}
        self.columns = [
            _described(table.field(n)) | {"role": roles.get(n, "attribute")}
            for n in range(len(table.columns))
        ]

    def as_dict(self) -> dict[str, Any]:
        task = self.task
        return {
            "files": task.files,
            "target": task.target,
            "examples": len(task.table),
            "columns": self.columns,
        }

    def __str__(self) -> str:
        rows = [["Column", "Kind", "Role", "Missing", "Distinct"]]
        rows += [
            [printable(c["name"]), c["kind"], c["role"], f"{c['missing']:,}", f"{c['distinct']:,}"]
            for c in self.columns
        ]
        values = ["Values", *(printable(column["values"])[:80] for column in self.columns)]
        return "\n".join(
            f"{line}  {text}".rstrip() for line, text in zip(aligned(rows), values, strict=True)
        )


def _described(field: Field) -> dict[str, Any]:
    column, cells, *_ = field
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if column.kind == "category":
        common = np.argsort(-counts, kind="stable").tolist()
        text = some_of([f"{cell_text(column, values[n])} ({counts[n]:,})" for n in common], 4)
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
