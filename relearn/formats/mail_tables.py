"""Mail as a table of messages and labels, and the messages of a table."""

from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from relearn.data.catalog import by_rows
from relearn.data.frames import text_field
from relearn.data.matching import distinct_texts, meanings, places_among
from relearn.data.spelling import categories
from relearn.data.table import Table
from relearn.data.table_task import TableTask
from relearn.data.texts import whole, whole_texts
from relearn.errors import DataError, ReadError, count, some_of
from relearn.formats import tables
from relearn.formats.cells import Hints
from relearn.mail.mailboxes import label_in, letters, spam_among
from relearn.mail.messages import as_text


def load(paths: Sequence[Path], classes: Collection[str] = ()) -> TableTask:
    """The label is spam for what a name says is that, and ham for the rest. Where no name says
    so, and the `classes` of a model do not either, it is that of the mailbox."""
    texts, names, labels, origins, skipped = [], [], [], [], list[str]()
    for number, path in enumerate(paths):
        for letter in letters(path, skipped):
            texts.append(as_text(letter.data))
            names.append(letter.name)
            labels.append(letter.label or letter.boxes[0])
            origins.append(number)
    if not texts:
        raise ReadError(f"there is no message in {some_of([*map(str, paths)])}")
    labels = (
        [x if x == "spam" else "ham" for x in labels] if "spam" in {*labels, *classes} else labels
    )
    fields = [text_field("message", texts), categories("label", labels, np.arange(len(labels)))]
    warning = f"Skipped {count(len(skipped), 'file')} with no mail: {some_of(skipped, 3)}."
    return TableTask(
        Table.of(fields, len(texts), locate=names.__getitem__),
        "label",
        origins=np.array(origins, np.int32),
        files=[*dict.fromkeys([*map(str, paths), *(n for n in names if Path(n).is_file())])],
        warnings=[warning] * bool(skipped),
    )


def messages_in(
    path: Path, target: str | None, text: str | None, positive: str | None, wants_labels: bool
) -> tuple[list[str], list[str | None]]:
    """Each row's message; and its label, spam or ham, if a column holds those."""
    sheet = tables.read(path, Hints([*filter(None, [target])]))
    table, labels = by_rows(sheet.table), list[str | None]([None] * len(sheet.table))
    named = (c.name for c in table.columns if len(c.levels) <= 3 and any(map(label_in, c.levels)))
    task = TableTask(table, target or sheet.target or next(named, None))
    if task.target and wants_labels:
        classes, codes = distinct_texts(table.field(table.position(task.target, "the target")))
        spam = _spam_value(task.target, classes, positive)
        own = ["spam" if name == spam else "ham" for name in classes]
        labels = [own[code] if code >= 0 else None for code in codes.tolist()]
    return whole(table, whole_texts(task, text)).tolist(), labels


def _spam_value(column: str, classes: Sequence[str], positive: str | None) -> str | None:
    """None if all are wanted."""
    if positive is not None:
        place = places_among([positive], classes)[0]
        found = None if place is None else classes[place]
    elif set(meanings(classes)) == {0.0, 1.0}:  # the heading says of what it is true
        found = classes[meanings(classes).index(float(label_in(column) != "ham"))]
    elif [*map(label_in, classes)] == ["ham"]:
        return None
    else:
        found = spam_among(classes) if len(classes) <= 2 else None
    if found is None:
        hint = f"Name it with --positive. They are {some_of(classes)}."
        raise DataError(f"it is not clear which value of {column} means spam", hint=hint)
    return found
