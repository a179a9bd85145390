"""Source text, and its division into sentences."""

import io
import logging
import re
from pathlib import Path

from relearn.errors import Place, ReadError

# Before Python 3.11.5, `(?:...)*+` keeps what its last, failed turn consumed, unless the group
# ends in `|(?!)`. The readers of tables do the same.
_ESCAPE = rb"\\(?:x[0-9a-fA-F]+\\?|[0-7]+\\?|\r\n|.)"
_COMMENT = rb"%[^\n]*|/\*.*?\*/"
_LAYOUT = re.compile(rb"(?:\s|\xc2\xa0|\xef\xbb\xbf|" + _COMMENT + rb"|(?!))*+", re.DOTALL)
# Everything up to a full stop, stepping over each token that can hide one.
_UP_TO_FULL_STOP = re.compile(
    rb"(?:"
    + rb"|".join(
        [
            rb"0'(?:" + _ESCAPE + rb"|''|.)",
            rb"[0-9]+'[0-9a-zA-Z]+",
            rb"\w+",
            _COMMENT,
            rb"/\*.*",
            rb"'(?:[^'\\\n]|" + _ESCAPE + rb"|(?!))*+'",
            rb'"(?:[^"\\]|' + _ESCAPE + rb'|(?!))*+"',
            rb"`(?:[^`\\]|" + _ESCAPE + rb"|(?!))*+`",
            rb"(?!\.(?:\s|%|/\*|\xc2\xa0|\Z))(?:[-+*/\\^<>=~:.?@#&$]+|.)",
        ]
    )
    + rb"|(?!))*+",
    re.DOTALL,
)
_AROUND = 300  # bytes that a place keeps on each side

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # its warning names no file


def read_text(path: Path, most: int = -1) -> str:
    """`most` is in bytes, for a glance at a file, which may end within a character."""
    try:
        with path.open("rb") as file:
            return decoded(file.read(most), path if most < 0 else None)
    except OSError as error:
        raise ReadError(f"cannot read {path}: {error.strerror}") from None


def decoded(data: bytes, path: Path | None) -> str:
    """With every kind of line end as a line feed. With a path, no character may be lost."""
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"])
    if path and found.contains_replacement_characters:
        message = f"{path} is not text in UTF-8, UTF-16 or Windows-1252"
        raise ReadError(message, hint="Save it as UTF-8.")
    return io.IncrementalNewlineDecoder(None, True).decode(found.unicode_markup or "", True)


class Source:
    """Text held as UTF-8, so that the compiled fact scanner and the parser share offsets."""

    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.data = text.encode(errors="replace")
        self._counted = (0, 1, 1)

    @classmethod
    def open(cls, path: Path) -> "Source":
        return cls(str(path), read_text(path))

    def beginning(self) -> int:
        """Like SWI-Prolog, take a first line that starts with `#` for a script header."""
        return len(self.data.partition(b"\n")[0]) if self.data.startswith(b"#") else 0

    def sentence(self, offset: int) -> tuple[int, int] | None:
        """Where the next sentence starts, and where its full stop or else the text's end is."""
        start = _end_of(_LAYOUT, self.data, min(offset, len(self.data)))
        if start == len(self.data):
            return None
        return start, _end_of(_UP_TO_FULL_STOP, self.data, start)

    def place(self, offset: int) -> Place:
        # Places are mostly asked for in order, so count on from the last one. A line may be long.
        known, line, column = self._counted if self._counted[0] <= offset else (0, 1, 1)
        passed = self.data[known:offset]
        if ends := passed.count(b"\n"):
            line, column, passed = line + ends, 1, passed.rpartition(b"\n")[2]
        column += len(passed.decode(errors="replace"))
        self._counted = (offset, line, column)
        before = self.data[max(0, offset - _AROUND) : offset].rpartition(b"\n")[2]
        after = self.data[offset : offset + _AROUND].partition(b"\n")[0]
        head, tail = (part.decode(errors="ignore") for part in (before, after))
        return Place(self.name, line, column, head + tail, column - 1 - len(head))


def _end_of(pattern: re.Pattern[bytes], data: bytes, offset: int) -> int:
    found = pattern.match(data, offset)
    assert found, "both patterns match the empty string"
    return found.end()
