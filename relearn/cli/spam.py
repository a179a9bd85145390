"""The commands of the spam filter. Checking mail imports no array library."""

import sys
from collections.abc import Iterator, Sequence
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from relearn.cli import console, options, shared
from relearn.errors import DataError, ReadError, SettingError, aligned, count, printable, some_of
from relearn.mail.scoring import PRESETS

if TYPE_CHECKING:
    from relearn.mail.scoring import Verdict
    from relearn.mail.store import Changes, Message, SpamFilter

_LABELS = {"--spam": "spam", "--ham": "ham"}
_FEW = 100
_IN_ORDER = {"ignore_unknown_options": True}  # so that --spam and --ham stay among the sources

store = click.option(
    "--store",
    envvar="RELEARN_SPAM_STORE",
    show_envvar=True,
    default=lambda: str(Path(click.get_app_dir("relearn"), "spam.sqlite")),
    metavar="FILE",
    help="The filter.  [default: spam.sqlite among your settings]",
)
columns = options.together(
    click.option("-t", "--target", metavar="COLUMN", help="For a table: its labels."),
    click.option("--positive", metavar="VALUE", help="For a table: the label that means spam."),
    click.option("--text", metavar="COLUMN", help="For a table: its messages."),
)
threshold = click.option(
    "--threshold", type=click.FloatRange(0, 1), metavar="P", help="Spam is above this probability."
)


@click.group()
def spam() -> None:
    """Train a mail filter, and check messages with it.

    A SOURCE is an .eml file, an mbox, a Maildir, a folder of those, or a table of messages. With
    none, or for -, standard input is read.
    """


def _filter(path: str) -> "SpamFilter":
    from relearn.mail.store import SpamFilter

    return SpamFilter(path)


def _read(
    source: str, table: dict[str, Any], wants_labels: bool = False
) -> "Iterator[tuple[str, Message, str | None]]":
    """Each message's name, itself, and the label that its table or its mailbox gives it."""
    from relearn.formats.suffixes import TABLES
    from relearn.mail.mailboxes import holds_mail, in_bytes, letters

    path, skipped = Path(source), list[str]()
    if source == "-":
        yield from (
            (name, data, None) for name, data, _ in in_bytes(sys.stdin.buffer.read(), "stdin")
        )
        return
    if not path.exists():
        raise ReadError(f"there is no file or folder {path}")
    files = [] if holds_mail(path) else sorted(path.iterdir()) if path.is_dir() else [path]
    if found := [f for f in files if f.suffix.lower() in TABLES or (f == path and table["target"])]:
        from relearn.formats.mail_tables import messages_in

        for file in found:
            rows = zip(*messages_in(file, **table, wants_labels=wants_labels), strict=True)
            yield from ((f"{file}:{n}", *row) for n, row in enumerate(rows, 1))
        return
    yield from ((each.name, each.data, each.label) for each in letters(path, skipped))
    if skipped:
        console.warn(
            [f"Skipped {count(len(skipped), 'file')} with no mail: {some_of(skipped, 3)}."]
        )


def _labelled(
    words: Sequence[str], table: dict[str, Any], corrects: bool = False
) -> "Iterator[tuple[Message, str]]":
    """--spam and --ham hold for the sources after them, or for all if there is one at the end."""
    if odd := [w for w in words if w.startswith("-") and w not in (*_LABELS, "-")]:
        raise click.NoSuchOption(odd[0])
    marks = [word for word in words if word in _LABELS]
    words = [*marks, *words[:-1]] if [*words[-1:]] == marks else words
    words, said, found = [*words, *["-"] * (len(words) == len(marks) <= 1)], None, 0
    if words[-1] in _LABELS:
        raise SettingError(f"no source follows {words[-1]}")
    for word in words:
        if word in _LABELS:
            said = _LABELS[word]
            continue
        if not said and word == "-":
            raise SettingError("say what the messages are", hint="Put --spam or --ham first.")
        seen = set[str | None]()
        for name, message, own in _read(word, table, not corrects):
            if not (label := said or own) and seen - {None}:
                console.warn([f"Skipped {name}, which has no label."])
                continue
            if not label:
                hint = "Put --spam or --ham before it; or for a table, name its labels with -t."
                raise DataError(f"nothing says whether {name} is spam", hint=hint)
            seen.add(own)
            if said and not corrects and len(seen) > 1 and seen - {said, None}:
                hint = f"Name only the part of it that is {said}."
                raise DataError(f"{word} holds both spam and ham, going by its labels", hint=hint)
            found += 1
            yield message, label
    if not found:
        raise DataError("there is no message to learn from")


def _report(changes: "Changes", learned: "SpamFilter", as_json: bool) -> None:
    bad, good = learned.totals()
    if 0 < min(bad, good) < _FEW:
        scarce = "wanted mail" if good <= bad else "spam"
        console.warn(
            [f"With so little {scarce}, the filter will often be wrong. Give it a few hundred."]
        )
    if as_json:
        shared.print_json(changes._asdict() | {"spam": bad, "ham": good})
        return
    phrases = "learned", "relabelled", "known already", "left as you corrected", "forgotten"
    done = (f"{count(n, 'message')} {what}" for n, what in zip(changes, phrases, strict=True) if n)
    click.echo(f"{', '.join(done) or 'No change'}. The filter knows {bad:,} spam and {good:,} ham.")


@spam.command(context_settings=_IN_ORDER)
@click.argument("words", nargs=-1, metavar="[--spam] SOURCE... [--ham SOURCE...]")
@store
@columns
@click.option("--preset", type=click.Choice(PRESETS), help="The recipe.  [default: robinson]")
@click.option("--ham-weight", type=float, help="How much more wanted mail counts.")
@click.option("--telling", type=int, help="How many tokens decide.")
@threshold
@options.as_json
def train(words: tuple[str, ...], store: str, as_json: bool, **given: Any) -> None:
    """Learn from messages. Each counts once, however often it is given.

    Without --spam or --ham, the labels are those of a table, or come from names such as Junk.
    """
    table = {name: given.pop(name) for name in ("target", "positive", "text")}
    wishes = {name: value for name, value in given.items() if value is not None}
    messages = _labelled(words, table) if words or not wishes else ()
    _report((learned := _filter(store)).train(messages, **wishes), learned, as_json)


@spam.command(context_settings=_IN_ORDER)
@click.argument("words", nargs=-1, metavar="--spam|--ham|--forget [SOURCE]...")
@store
@columns
@options.as_json
def correct(words: tuple[str, ...], store: str, as_json: bool, **table: Any) -> None:
    """Say what messages really are. That undoes whatever was learned from them before."""
    if len(marks := [word for word in words if word in (*_LABELS, "--forget")]) != 1:
        raise SettingError("give one of --spam, --ham and --forget")
    sources, learned = [word for word in words if word not in marks], _filter(store)
    messages = (message for message, _ in _labelled(["--ham", *sources], table, True))
    label = _LABELS.get(marks[0])
    _report(
        learned.correct(messages, label) if label else learned.forget(messages), learned, as_json
    )


def _verdicts(
    sources: Sequence[str], store: str, threshold: float | None, table: dict[str, Any]
) -> "list[tuple[str, Verdict]]":
    named, read = tee(each for source in sources or ["-"] for each in _read(source, table))
    verdicts = _filter(store).check_all((message for _, message, _ in read), threshold)
    if not (found := [*zip((printable(name) for name, *_ in named), verdicts, strict=True)]):
        raise DataError("there is no message to check")
    return found


def _as_dict(name: str, verdict: "Verdict") -> dict[str, Any]:
    return {"message": name, "prediction": verdict.label, "p_spam": round(verdict.probability, 6)}


@spam.command()
@options.any_sources
@store
@columns
@threshold
@click.option("--pipe", is_flag=True, help="Pass one message on, with a header for the verdict.")
@options.as_json
def check(
    sources: tuple[str, ...],
    store: str,
    threshold: float | None,
    pipe: bool,
    as_json: bool,
    **table: Any,
) -> None:
    """Write whether each message is spam, as CSV."""
    if pipe:
        if as_json or set(sources) - {"-"}:
            raise SettingError("--pipe reads standard input, and writes the message")
        _pass_on(sys.stdin.buffer.read(), store, threshold)
        return
    rows = [_as_dict(*each) for each in _verdicts(sources, store, threshold, table)]
    if as_json:
        shared.print_json({"predictions": rows})
    else:
        shared.write_csv(rows[0], (row.values() for row in rows), None)


def _pass_on(message: bytes, store: str, threshold: float | None) -> None:
    try:
        from relearn.mail.messages import with_header

        is_spam, probability, *_ = _filter(store).check(message, threshold)
        message = with_header(message, f"{'yes' if is_spam else 'no'}; p={probability:.4f}")
    except Exception as error:  # whatever went wrong, the mail must not be lost
        console.warn([f"The message was passed on unchecked: {error}"])
    sys.stdout.buffer.write(message)
    sys.stdout.buffer.flush()


@spam.command()
@options.any_sources
@store
@columns
@threshold
@options.as_json
def explain(
    sources: tuple[str, ...], store: str, threshold: float | None, as_json: bool, **table: Any
) -> None:
    """List the tokens that decide each message."""
    found = _verdicts(sources, store, threshold, table)
    if as_json:
        each = (
            _as_dict(name, verdict)
            | {"tokens": [c._asdict() | {"p_spam": c.probability} for c in verdict.clues]}
            for name, verdict in found
        )
        shared.print_json({"predictions": [*each]})
        return
    parts = []
    for name, verdict in found:
        rows = [["Token", "In spam", "In ham", "P(spam)"]]
        rows += [
            [printable(c.token), f"{c.spam:,}", f"{c.ham:,}", f"{c.probability:.4f}"]
            for c in verdict.clues
        ]
        label = verdict.label + ", as you corrected it" * verdict.is_corrected
        title = (
            f"{name} is {label}. Its tokens give spam a probability of {verdict.probability:.4f}."
        )
        parts.append("\n".join([title, *(aligned(rows) if verdict.clues else ["None is known."])]))
    click.echo("\n\n".join(parts))


COMMANDS = (spam,)
