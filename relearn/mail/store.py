"""A spam filter that is kept in SQLite. Each change is one transaction: whole, or absent."""

import json
import os
import re
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from hashlib import blake2b
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from relearn.errors import DataError, ReadError, RelearnError, SettingError
from relearn.mail.messages import as_text, fields_and_body
from relearn.mail.scoring import Counts, Recipe, Scorer, Verdict, Wishes
from relearn.mail.tokens import tokens_of
from relearn.mail.tuning import Lesson, counted, spacing, tuned

APPLICATION, VERSION = 0x726C7370, 1
_SCHEMA = (
    "CREATE TABLE tokens (token TEXT PRIMARY KEY, spam INT NOT NULL, ham INT NOT NULL) "
    "WITHOUT ROWID",
    "CREATE TABLE messages (digest BLOB PRIMARY KEY, is_spam INT NOT NULL, "
    "is_corrected INT NOT NULL, size INT NOT NULL, tokens BLOB NOT NULL)",
    "CREATE TABLE state (spam INT, ham INT, changes INT, wishes TEXT, recipe TEXT)",
    "INSERT INTO state VALUES (0, 0, 0, '{}', '{}')",
    f"PRAGMA application_id = {APPLICATION}",
    f"PRAGMA user_version = {VERSION}",
)
_WAIT = 60.0  # seconds, for another process to finish writing
_STALE = 0.02  # the share of the messages that may change before the recipe is fitted again
_FEW = 500  # messages, up to which it is fitted after every change
_TOKENS_AT_ONCE, _CHECKED_AT_ONCE = 500, 200

Message = bytes | str


class Changes(NamedTuple):
    """Numbers of messages. Those that are `kept` have the other label, from a correction."""

    added: int = 0
    relabelled: int = 0
    known: int = 0
    kept: int = 0
    forgotten: int = 0


class _Entry(NamedTuple):
    is_spam: bool
    tokens: bytes  # joined by line feeds, and compressed
    size: int


def _digest(text: str) -> bytes:
    """The same for every copy of a message, whatever fields its delivery has added."""
    fields, body = fields_and_body(text)
    own = sorted(pair for pair in fields if pair[0] in ("message-id", "date", "from", "subject"))
    plain = json.dumps([own, re.sub(r"(?m)^>+From ", "From ", body).split()])
    return blake2b(plain.encode(), digest_size=16).digest()


def _unpacked(tokens: bytes) -> list[str]:
    return zlib.decompress(tokens).decode().split()


def _is_spam(label: object) -> bool:
    if label not in ("spam", "ham", True, False):
        raise SettingError(f"a message cannot be {label}", hint="It is spam or ham.")
    return label in ("spam", True)


class SpamFilter:
    """A message is the bytes of mail, or any text. Any number of processes may share a store."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser()

    def train(self, messages: Iterable[tuple[Message, object]], **wishes: Any) -> Changes:
        """From pairs of a message and `spam` or `ham`. Each counts once, and corrections stand.

        `preset`, `ham_weight`, `telling` and `threshold` are remembered.
        """
        Wishes().updated(wishes)
        return self._learn(messages, False, wishes)

    def correct(self, messages: Iterable[Message] | Message, label: object) -> Changes:
        """Takes back whatever was learned from these, and learns them under this label."""
        return self._learn(((message, label) for message in _several(messages)), True, {})

    def forget(self, messages: Iterable[Message] | Message) -> Changes:
        digests = {_digest(as_text(message)) for message in _several(messages)}
        with self._open(writes=True) as store:
            gone = [entry for digest in digests if (entry := _take(store, digest))]
            _count(store, [], gone)
        self._tune()
        return Changes(forgotten=len(gone))

    def check(self, message: Message, threshold: float | None = None) -> Verdict:
        return next(self.check_all([message], threshold))

    def check_all(
        self, messages: Iterable[Message] | Message, threshold: float | None = None
    ) -> Iterator[Verdict]:
        """A message that has been corrected keeps that label."""
        Wishes().updated({"threshold": threshold})
        texts = map(as_text, _several(messages))
        while some := [*islice(texts, _CHECKED_AT_ONCE)]:
            yield from self._verdicts(some, threshold)

    def _verdicts(self, texts: list[str], threshold: float | None) -> Iterator[Verdict]:
        tokens = [*map(tokens_of, texts)]
        with self._open() as store:
            *totals, _, _, recipe = store.execute("SELECT * FROM state").fetchone()
            recipe = Recipe.checked(json.loads(recipe))
            known = _counts(store, set[str]().union(*tokens))
            asked = "SELECT is_spam FROM messages WHERE digest = ? AND is_corrected"
            labels = [store.execute(asked, [_digest(text)]).fetchone() for text in texts]
        if not all(totals):
            lacking = "wanted mail" if totals[0] else "spam"
            raise DataError(f"the filter has seen no {lacking}", hint="Train it on both kinds.")
        recipe = recipe if threshold is None else recipe._replace(threshold=float(threshold))
        scorer = Scorer(recipe, (totals[0], totals[1]))
        for own, corrected in zip(tokens, labels, strict=True):
            verdict = scorer.verdict(own, known)
            yield Verdict(bool(corrected[0]), *verdict[1:3], True) if corrected else verdict

    def totals(self) -> tuple[int, int]:
        """How much spam and how much wanted mail it has learned from."""
        with self._open() as store:
            spam, ham = store.execute("SELECT spam, ham FROM state").fetchone()
        return spam, ham

    def _learn(
        self, messages: Iterable[tuple[Message, object]], corrects: bool, wishes: dict[str, Any]
    ) -> Changes:
        """All is read before the store is locked, so that deliveries do not wait for that."""
        entries, tally = dict[bytes, _Entry](), dict.fromkeys(Changes._fields, 0)
        for message, label in messages:
            digest, is_spam = _digest(text := as_text(message)), _is_spam(label)
            tally["known"] += digest in entries
            # One that is given as both is wanted, which is the safer mistake.
            if digest not in entries or not is_spam:
                tokens = sorted(tokens_of(text))
                packed = zlib.compress("\n".join(tokens).encode(), 1)
                entries[digest] = _Entry(is_spam, packed, len(tokens))
        with self._open(writes=True, creates=True) as store:
            added, removed = list[_Entry](), list[_Entry]()
            for digest, entry in entries.items():
                asked = "SELECT is_spam, is_corrected FROM messages WHERE digest = ?"
                old = store.execute(asked, [digest]).fetchone()
                is_same = old and old[0] == entry.is_spam
                if old and not corrects and (is_same or old[1]):
                    tally["known" if is_same else "kept"] += 1
                    continue
                tally["known" if is_same else "relabelled" if old else "added"] += 1
                removed += filter(None, [_take(store, digest)])
                row = digest, entry.is_spam, corrects, entry.size, entry.tokens
                store.execute("INSERT INTO messages VALUES (?, ?, ?, ?, ?)", row)
                added.append(entry)
            _count(store, added, removed)
            if wishes:
                own = _wishes(store).updated(wishes)._asdict()
                store.execute("UPDATE state SET wishes = ?, changes = 1e15", [json.dumps(own)])
        self._tune()
        return Changes(**tally)

    def _tune(self) -> None:
        """If this is cut short, the changes are still on record, and the next one does it."""
        with self._open() as store:
            spam, ham, changes, _, _ = store.execute("SELECT * FROM state").fetchone()
            if changes <= _STALE * (spam + ham) * (spam + ham > _FEW):
                return
            step = spacing(store.execute("SELECT sum(size) FROM messages").fetchone()[0] or 0)
            rows = store.execute("SELECT rowid FROM messages ORDER BY digest").fetchall()[::step]
            asked = "SELECT tokens, is_spam FROM messages WHERE rowid = ?"
            found = (store.execute(asked, row).fetchone() for row in rows)
            lessons = [Lesson(_unpacked(tokens), bool(is_spam)) for tokens, is_spam in found]
            known = _counts(store, {token for lesson in lessons for token in lesson.tokens})
            wishes = _wishes(store)
        recipe = json.dumps(tuned(wishes, lessons, known, (spam, ham))._asdict())
        with self._open(writes=True) as store:
            if _wishes(store) == wishes:
                update = "UPDATE state SET recipe = ?, changes = max(0, changes - ?)"
                store.execute(update, [recipe, changes])

    @contextmanager
    def _open(self, writes: bool = False, creates: bool = False) -> Iterator[sqlite3.Connection]:
        """One transaction."""
        path = self.path
        if not (creates or path.exists()):
            raise ReadError(f"there is no filter at {path}", hint="`relearn spam train` makes one.")
        try:
            if not path.exists():  # it holds the words of private mail
                path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(path.absolute(), _WAIT, isolation_level=None)) as store:
                store.execute("PRAGMA cache_spill = OFF")  # or readers would wait for a long write
                store.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                self._recognise(store, creates)
                yield store
                store.execute("COMMIT")
        except (sqlite3.Error, OSError, zlib.error, json.JSONDecodeError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise RelearnError(f"cannot use the filter at {path}: {cause}") from None

    def _recognise(self, store: sqlite3.Connection, creates: bool) -> None:
        if not store.execute("SELECT 1 FROM sqlite_master").fetchone():
            if not creates:
                raise ReadError(f"the filter at {self.path} is empty", hint="Train it first.")
            for statement in _SCHEMA:
                store.execute(statement)
        if store.execute("PRAGMA application_id").fetchone()[0] != APPLICATION:
            raise ReadError(f"{self.path} is a database, but not a spam filter")
        if (version := store.execute("PRAGMA user_version").fetchone()[0]) > VERSION:
            hint = "Upgrade relearn to open it."
            raise ReadError(f"the filter at {self.path} is of version {version}", hint=hint)


def _several(messages: Iterable[Message] | Message) -> Iterable[Message]:
    return [messages] if isinstance(messages, bytes | str) else messages


def _wishes(store: sqlite3.Connection) -> Wishes:
    return Wishes().updated(json.loads(store.execute("SELECT wishes FROM state").fetchone()[0]))


def _counts(store: sqlite3.Connection, tokens: Collection[str]) -> dict[str, Counts]:
    known, listed = dict[str, Counts](), sorted(tokens)
    for start in range(0, len(listed), _TOKENS_AT_ONCE):
        some = listed[start : start + _TOKENS_AT_ONCE]
        asked = f"SELECT * FROM tokens WHERE token IN ({','.join('?' * len(some))})"
        known |= {token: (spam, ham) for token, spam, ham in store.execute(asked, some)}
    return known


def _take(store: sqlite3.Connection, digest: bytes) -> _Entry | None:
    """Out of the list of messages. Its tokens are still counted."""
    asked = "SELECT is_spam, tokens, size FROM messages WHERE digest = ?"
    row = store.execute(asked, [digest]).fetchone()
    store.execute("DELETE FROM messages WHERE digest = ?", [digest])
    return _Entry(bool(row[0]), *row[1:]) if row else None


def _count(store: sqlite3.Connection, added: list[_Entry], removed: list[_Entry]) -> None:
    signed = [*((entry, 1) for entry in added), *((entry, -1) for entry in removed)]
    changes, totals = counted(Lesson(_unpacked(e.tokens), e.is_spam, sign) for e, sign in signed)
    store.executemany(
        "INSERT INTO tokens VALUES (?, ?, ?) ON CONFLICT (token) "
        "DO UPDATE SET spam = spam + excluded.spam, ham = ham + excluded.ham",
        ((token, *changes[token]) for token in sorted(changes)),
    )
    lessened = ([token] for token, counts in changes.items() if min(counts) < 0)
    store.executemany("DELETE FROM tokens WHERE token = ? AND spam + ham = 0", lessened)
    update = "UPDATE state SET spam = spam + ?, ham = ham + ?, changes = changes + ?"
    store.execute(update, [*totals, len(signed)])
