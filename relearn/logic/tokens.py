"""The values of quoted text and numbers."""

import math
import re
from decimal import Decimal

from relearn.logic.limits import MAX_DIGITS

ESCAPES = dict(zip("abfnrtves\\'\"`", "\a\b\f\n\r\t\v\x1b \\'\"`", strict=True))
_ESCAPE = r"\\(?:x([0-9a-fA-F]+)\\?|([0-7]+)\\?|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})|(c\s*|\r\n|.))"


class Malformed(Exception):
    """A syntax error, `position` characters into the sentence."""

    def __init__(self, message: str, position: int = 0, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.position = position
        self.hint = hint


def unquote(token: str, position: int = 0) -> str:
    """The text between the quotes, with escapes and doubled quotes replaced."""
    quote = token[0]

    def replacement(found: re.Match[str]) -> str:
        if found[0] == quote * 2:
            return quote
        at = position + 1 + found.start()
        if found[5] is None:
            code = int(found[2], 8) if found[2] else int(found[1] or found[3] or found[4], 16)
            if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
                raise Malformed(f"{found[0]} is not a character", at)
            return chr(code)
        if found[5][0] in "c\r\n":
            return ""
        if found[5] not in ESCAPES:
            raise Malformed("unknown escape sequence", at, "Write a backslash as \\\\.")
        return ESCAPES[found[5]]

    return re.sub(f"{_ESCAPE}|{quote * 2}", replacement, token[1:-1], flags=re.DOTALL)


def number(token: str, position: int = 0) -> int | float:
    if len(token) > MAX_DIGITS:
        hint = "Put it in quotes if it is a name."
        raise Malformed(f"a number may have at most {MAX_DIGITS:,} digits", position, hint)
    try:
        if token.startswith("0'"):
            return ord(unquote(f"'{token[2:]}'", position + 1))
        if "'" in token:
            radix, digits = token.split("'")
            return int(digits, int(radix))
        if token[1:2] in ("x", "o", "b"):
            return int(token, 0)
        if token.endswith(("Inf", "NaN")):
            return float(token[-3:])
        if not any(mark in token for mark in ".eE"):
            return int(Decimal(token))  # `int` refuses very long text
        if math.isfinite(float(token)):
            return float(token)
    except (ValueError, TypeError):
        pass
    raise Malformed("this number is malformed or too large", position)
