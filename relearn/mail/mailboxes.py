"""Finds the messages in files, mboxes, Maildirs and folders. It never writes to them."""

import mmap
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from relearn.errors import ReadError
from relearn.mail.messages import MOST_BYTES, is_mail

_MBOX_SUFFIXES = ".mbox", ".mbx"
SUFFIXES = ".eml", *_MBOX_SUFFIXES
_SEPARATOR = re.compile(rb"\nFrom (?:[^\n\d]*+\d[^\n]*+|\S*+ *\r?)\n(?=[!-9;-~]+:)")
_GLANCE, _FILES_GLANCED = 20_000, 5
_SPAM = {"spam", "spams", "junk", "junkmail"}
_HAM = {"ham", "hams", "inbox", "nonspam", "notspam", "wanted"}
_MIXED = {
    "ham",
    "and",
    "including",
    "with",
    "assassin",
    "corpus",
    "collection",
    "filter",
    "data",
    "dataset",
}


class Letter(NamedTuple):
    """`boxes` are the names of what holds it, from the nearest to the source that was given."""

    name: str
    data: bytes
    boxes: tuple[str, ...] = ()

    @property
    def label(self) -> str | None:
        return next(filter(None, map(label_in, self.boxes)), None)


@lru_cache
def label_in(name: str) -> str | None:
    """Spam or ham, if a name such as `JunkMail` or `easy_ham` says which, and that it is all."""
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if words & _SPAM:
        return "ham" if words & {"no", "non", "not"} else None if words & _MIXED else "spam"
    return "ham" if words & _HAM else None


def spam_among(classes: Sequence[str]) -> str | None:
    """The one that is spam, going by its name or by that of the only other."""
    labels = [*map(label_in, classes)]
    if len(classes) == 2 and labels.count("ham") == 1:
        return classes[1 - labels.index("ham")]
    return classes[labels.index("spam")] if labels.count("spam") == 1 else None


def holds_mail(path: Path) -> bool:
    if path.is_dir():
        firsts = zip(range(_FILES_GLANCED), _files(path), strict=False)
        return _is_maildir(path) or any(holds_mail(file) for _, file in firsts)
    if path.suffix.lower() in SUFFIXES or not path.is_file():
        return path.suffix.lower() in SUFFIXES
    try:
        with path.open("rb") as file:
            return is_mail(file.read(_GLANCE))
    except OSError:
        return False


def letters(path: Path, skipped: list[str]) -> Iterator[Letter]:
    """In a folder, a file that is neither mail nor `.txt` is `skipped`."""
    try:
        is_sorted = path.is_dir() and _sorts_spam(path)
        for file in _files(path) if path.is_dir() else [path]:
            folders = (path.resolve().name, *file.relative_to(path).parts)[-2::-1]
            is_inside = len(folders) > 1 or file.suffix.lower() in _MBOX_SUFFIXES
            folders = folders[:-1] if is_sorted and is_inside else folders
            folders = tuple(name for name in folders if name not in ("cur", "new"))
            if file == path or file.suffix.lower() == ".txt" or holds_mail(file):
                yield from _in_file(file, folders)
            else:
                skipped.append(str(file))
    except OSError as error:
        raise ReadError(f"cannot read {error.filename or path}: {error.strerror}") from None


def _sorts_spam(folder: Path) -> bool:
    """Whether it is like `spam project`, which holds `junk`: its name says nothing of the rest."""
    boxes = (p for p in folder.iterdir() if p.is_dir() or p.suffix.lower() in _MBOX_SUFFIXES)
    is_named = label_in(folder.resolve().name) == "spam" and not _is_maildir(folder)
    return is_named and any(label_in(box.stem) for box in boxes)


def _is_maildir(folder: Path) -> bool:
    return (folder / "cur").is_dir() and (folder / "new").is_dir()


def _files(folder: Path) -> Iterator[Path]:
    """Not a Maildir's hidden folders, such as `.Junk`, nor what is still being delivered."""
    for path in (
        [folder / "cur", folder / "new"] if _is_maildir(folder) else sorted(folder.iterdir())
    ):
        if path.name.startswith("."):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _files(path)


def _in_file(path: Path, folders: tuple[str, ...]) -> Iterator[Letter]:
    with path.open("rb") as file:
        if not (path.is_file() and path.stat().st_size):  # a pipe cannot be mapped
            yield from in_bytes(file.read(), str(path), folders, path.stem)
            return
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            yield from in_bytes(data, str(path), folders, path.stem)


def in_bytes(
    data: bytes | mmap.mmap, name: str, folders: tuple[str, ...] = (), stem: str = ""
) -> Iterator[Letter]:
    """One message, or those of an mbox. A message's own name says less than its folder's."""
    is_mbox = b"From " in data[:9] and not name.lower().endswith(".eml")
    starts = [0, *(found.start() + 1 for found in _SEPARATOR.finditer(data))] if is_mbox else [0]
    if len(starts) == 1:
        if data[:_GLANCE].strip():
            is_box = name.lower().endswith(_MBOX_SUFFIXES) or not folders
            yield Letter(name, data[:MOST_BYTES], (stem, *folders) if is_box else folders)
        return
    for number, (start, end) in enumerate(pairwise([*starts, len(data)]), 1):
        message = data[start : min(end, start + MOST_BYTES)].replace(b"\n>From ", b"\nFrom ")
        yield Letter(f"{name}:{number}", message, (stem, *folders))
