"""A message as plain text: its decoded fields, a blank line, and what its parts say."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import Header, decode_header
from email.message import Message
from html import unescape

HEADER = "X-Relearn-Spam"
_FIELD_MARK = "\N{RIGHT-POINTING DOUBLE ANGLE QUOTATION MARK}"  # in place of a field's colon
MOST_BYTES, MOST_CHARACTERS = 1 << 20, 100_000  # that are read of a message
# Filters and mail programs add these, often after the user has judged the message.
_ADDED = re.compile(
    r"(?i)x-(?:relearn|status|keywords|uid|imap|mozilla|evolution|gmail|gm-|label|forefront|crm114)"
    r"|x-.*(?:spam|junk|bulk|bogo|filtered|ms-exchange-organization)|(?:status|lines|content-length)$"
)
# The standard parser takes quadratic time over a very long field.
_LONG_FIELD = re.compile(rb"(?im)^(content-[a-z]+:)((?:.*+\n[ \t]|(?!))*+.*)")
_LONGEST_FIELD, _MOST_FIELDS = 2000, 200
_NO_CHARSETS = "us-ascii", "unknown-8bit"  # the parser gives the second to a field of raw bytes
_IN_ASCII = "base64", "quoted-printable"
_FIELDS = re.compile(rb"(?:From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n|(?!))*+|(?!))*+)")
_USUAL = re.compile(rb"(?im)^(?:from|subject|to|received|return-path):")
_DECODED = re.compile(rf"([!-9;-~]+){_FIELD_MARK}(.*)\n")
_HIDDEN = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(style|script)\b.*?(?:</\1\s*>|\Z)")
_TAG = re.compile(r"<(/?[a-zA-Z][\w:]*+|[!?])([^<>]*+)>")
_LINK = re.compile(r"""(?i)(?:href|src)\s*=\s*["']?([^\s"']+)""")
_INLINE = re.compile(
    r"[abiusq!?]|abbr|big|code|em|font|mark|small|span|strong|su[bp]|tt|wbr|\w+:\w+"
)


def _trimmed(data: bytes) -> bytes:
    return (
        data[:MOST_BYTES]
        .removeprefix(BOM_UTF8)
        .replace(b"\r\n", b"\n")
        .replace(b"\r", b"\n")
        .lstrip(b"\n")
    )


def is_mail(data: bytes) -> bool:
    """Whether it begins with fields, of which one is usual, and has more than one line."""
    fields = _FIELDS.match((data := _trimmed(data)) + b"\n")
    return bool(fields and _USUAL.search(fields[1]) and b"\n" in data.strip())


def as_text(message: bytes | str) -> str:
    """Anything that does not begin as mail does is taken as text already."""
    data = _trimmed(message.encode(errors="replace") if isinstance(message, str) else message)
    if not is_mail(data):
        return _decoded(data, None).strip()[:MOST_CHARACTERS]
    try:
        parsed = message_from_bytes(_LONG_FIELD.sub(lambda f: f[1] + f[2][:_LONGEST_FIELD], data))
        parts = [*parsed.walk()]
        fields = [(name.lower(), v) for name, v in parsed.items() if not _ADDED.match(name)]
        fields += [("part", part.get_content_type()) for part in parts[1:]]
        fields += [
            ("file", name) for part in parts if isinstance(name := part.get_param("name"), str)
        ]
        body = "\n".join(_bodies(parts, isinstance(message, str))).strip()
    except (RecursionError, ValueError, TypeError, LookupError):  # the parser gives up on some spam
        return _decoded(data, None)[:MOST_CHARACTERS]
    lines = (
        f"{name}{_FIELD_MARK} {' '.join(_field(value).split())}"
        for name, value in fields[:_MOST_FIELDS]
    )
    head = "\n".join(lines)[: MOST_CHARACTERS // 2]
    # UTF-7 can spell half of a character, which could not be stored.
    return f"{head}\n\n{body}"[:MOST_CHARACTERS].encode(errors="replace").decode()


def fields_and_body(text: str) -> tuple[list[tuple[str, str]], str]:
    """Of what `as_text` gives."""
    fields, at, text = [], 0, text + "\n"
    while field := _DECODED.match(text, at):
        fields.append((field[1], field[2].strip()))
        at = field.end()
    return fields, text[at:]


def _field(value: str | Header) -> str:
    value = value[:_LONGEST_FIELD] if isinstance(value, str) else value
    with suppress(MessageError, ValueError):
        pieces = decode_header(value) if isinstance(value, Header) or "=?" in value else []
        if pieces:
            return "".join(p if isinstance(p, str) else _decoded(p, name) for p, name in pieces)
    return str(value)


def _decoded(data: bytes, charset: str | None) -> str:
    """Spam often names no character set, or a wrong one. Read as Latin-1, its words still recur."""
    with suppress(LookupError, ValueError):
        return data.decode(charset if charset and charset not in _NO_CHARSETS else "utf-8")
    with suppress(LookupError, ValueError):
        text = data.decode(charset or "utf-8", "replace")
        if text.count("\ufffd") <= len(data) // 1000:
            return text
    return data.decode("latin-1")


def _bodies(parts: list[Message], was_text: bool) -> Iterator[str]:
    """Mail that came as text is in UTF-8 now, but for any part that is spelt in ASCII."""
    for part in parts:
        data = part.get_payload(decode=True)
        if isinstance(data, bytes) and part.get_content_maintype() in ("text", "multipart"):
            transfer = str(part.get("content-transfer-encoding")).lower()
            is_recoded = was_text and not data.isascii() and transfer not in _IN_ASCII
            text = _decoded(data, None if is_recoded else part.get_content_charset())
            yield _shown(text) if part.get_content_subtype() == "html" else text


def _shown(html: str) -> str:
    """What a reader sees, so that a tag within a word does not divide it; and then the links."""
    links: list[str] = []

    def spacing(tag: re.Match[str]) -> str:
        links.extend(_LINK.findall(tag[2]) if "=" in tag[2] else ())
        return "" if _INLINE.fullmatch(tag[1].lower().lstrip("/")) else "\n"

    text = _TAG.sub(spacing, _HIDDEN.sub("", html))
    # A number of thousands of digits is more than `unescape` will read.
    return unescape(re.sub(r"(&#\d{9})\d+", r"\1", "\n".join([text, *links])))


def with_header(message: bytes, value: str) -> bytes:
    """With ours as its first field, after any `From ` line. Every other byte stays.

    A field of that name that came with the message is left below it, where it counts for nothing.
    """
    first, end, _ = message.partition(b"\n")
    at = len(first + end) if first.startswith(b"From ") and end else 0
    is_crlf = message[at:].partition(b"\n")[0].endswith(b"\r")
    line = f"{HEADER}: {value}".encode() + (b"\r\n" if is_crlf else b"\n")
    return message[:at] + line + message[at:]
