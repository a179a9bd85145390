"""Writes files so that a failure leaves the old one whole."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from relearn.errors import RelearnError


@contextmanager
def replacing(destination: str | PathLike[str]) -> Iterator[TextIO]:
    """Write beside the destination, and rename once all is on disk."""
    path = Path(os.path.realpath(destination))
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        if Path(destination).is_char_device() or Path(destination).is_fifo():
            with open(destination, "w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        with partial.open("x", encoding="utf-8", newline="") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise RelearnError(f"cannot write {destination}: {error.strerror}") from None
    finally:
        if os.path.exists(partial):
            partial.unlink()


def spreadsheet_safe(cell: object) -> object:
    """A spreadsheet would run text that starts with one of these marks as a formula."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return (
        f"'{cell}" if risky and not re.fullmatch(r"-[0-9.]+(?:e[-+]?[0-9]+)?", str(cell)) else cell
    )
