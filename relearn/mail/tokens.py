"""The tokens of a message: its words with their disguises taken off, and marks of its form."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from unicodedata import normalize

from relearn.mail.messages import fields_and_body

_LONGEST, _MOST_DOUBTS = 24, 3
_SPOKEN = {"subject"}
_ADDRESSED = {
    "from", "to", "cc", "reply-to", "sender", "return-path", "received", "message-id", "x-mailer",
    "user-agent", "content-type", "content-transfer-encoding", "part", "file", "list-id",
    "x-priority", "precedence", "organization",
}  # fmt: skip
_NAME = re.compile(r"[^\W_][\w.-]*[^\W_]")
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufeff]")
_LINK = re.compile(r"(?i)(?:https?://|www\.)[^\s<>\"')]+")
# Single characters with one and the same mark between them.
_SPELT_OUT = re.compile(
    r"(?<![\w@$|!])[\w@$|!]([-. _*~+/,:^'=#·•])(?:[\w@$|!]\1)+[\w@$|!](?![^\W_])"
)
_CHUNK = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")
_WORD = re.compile(
    r"(?:[^\W_]|[\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e])+(?:'[^\W_]+)?|[$£€¥%]|!+|\?{2,}|\.\.+|[*&/<>+=@#:;]"
)
_DISGUISED = re.compile(r"(?i)[@$|]?[a-z0-9](?:[a-z0-9@$|!]*[a-z0-9@$|])?")
_BROKEN = re.compile(r"\W*+([^\W_]++(?:[-._*~^+]{1,2}[^\W_]+)+)\W*")
_DRAWN_OUT = re.compile(r"(.)\1{2,}")
_STAND_INS = {
    "0": "o", "1": "il", "3": "e", "4": "a", "5": "s", "7": "t", "8": "b", "9": "g", "@": "a",
    "$": "s", "|": "il", "!": "il",
}  # fmt: skip
# Cyrillic and Greek letters that look Latin.
_LOOKALIKES = str.maketrans(
    "\u0430\u0435\u043e\u0440\u0441\u0443\u0445\u0456\u0455\u0458\u043a\u043c\u0442\u0432\u043d"
    "\u03b1\u03b5\u03b9\u03ba\u03bd\u03bf\u03c1\u03c4\u03c5",
    "aeopcyxisjkmtbhaeikvoptu",
)


def tokens_of(text: str) -> set[str]:
    """Of a message as `as_text` gives it."""
    found, (fields, body) = set[str](), fields_and_body(text)
    for name, value in fields:
        found.add(f"{name[: 2 * _LONGEST]}:")
        if name in _SPOKEN:
            words = _words(value)
            found.update(words, (f"{name}:{word}" for word in words))
        elif name in _ADDRESSED:
            value = value.rpartition(";")[0] or value if name == "received" else value
            names = _NAME.findall(value.lower())
            found.update(f"{name}:{each}" for each in names if len(each) <= 2 * _LONGEST)
    return found | _words(body)


def _words(text: str) -> set[str]:
    found = set[str]()
    text = text if text.isascii() else _UNSEEN.sub("", normalize("NFKD", text))
    for link in _LINK.findall(text):
        found.update(
            f"link:{part}" for part in re.findall(r"[^\W_]+", link.lower()) if len(part) <= _LONGEST
        )
    text = _SPELT_OUT.sub(_joined, text)
    for chunk in set(_CHUNK.findall(text)):
        found.update(_of_chunk(chunk[: 8 * _LONGEST]))
    return found


def _joined(spelt: re.Match[str]) -> str:
    """Spaces within words hide those between them, so then every stretch may be a word."""
    run = spelt[0][::2]
    starts = range(min(len(run), 4 * _LONGEST) if spelt[1] == " " and not run.isdigit() else 0)
    stretches = (
        run[start:end]
        for start in starts
        for end in range(start + 3, min(len(run), start + _LONGEST // 2) + 1)
        if end - start > 3 or start == 0 or end == len(run)
    )
    return " ".join([run, *stretches])


@lru_cache(maxsize=1 << 16)
def _of_chunk(chunk: str) -> tuple[str, ...]:
    """Of what stands between two spaces."""
    found: list[str] = []
    for word in _WORD.findall(chunk):
        lower = word.lower()
        if not word.isascii() and re.search("[a-z]", lower):
            lower = lower.translate(_LOOKALIKES)
        found += [lower[:3] if word[0] in "!?." else lower] * (len(word) <= _LONGEST)
        if not word.isalpha() and re.search(r"\d", word):
            found.append("shape:" + re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "9", lower))[:14])
    if not chunk.isalpha():
        for word in _DISGUISED.findall(chunk):
            found += _readings(word.lower())
    if broken := _BROKEN.fullmatch(chunk):
        found = [each for each in found if len(each) > 2 or not each.isalnum()]
        found += _of_chunk(re.sub(r"[\W_]", "", broken[1]))
    for word in [word for word in found if word.isalpha() and _DRAWN_OUT.search(word)]:
        found += _DRAWN_OUT.sub(r"\1", word), _DRAWN_OUT.sub(r"\1\1", word)
    return tuple(found)


def _readings(word: str) -> Iterator[str]:
    """What it may stand for, if it has letters and also signs that look like letters."""
    choices = [_STAND_INS.get(letter, letter) for letter in word]
    signs = sum(letter in _STAND_INS for letter in word)
    if 0 < signs < len(word) <= _LONGEST and "".join(choices).isalpha() and len(word) > 2:
        if sum(len(each) > 1 for each in choices) > _MOST_DOUBTS:
            choices = [each[0] for each in choices]
        yield from map("".join, product(*choices))
