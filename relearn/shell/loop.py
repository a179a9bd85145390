"""Reads commands from a terminal, a file or a pipe, and runs them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import click

from relearn.cli import console
from relearn.errors import RelearnError
from relearn.shell import commands
from relearn.shell.session import Session

_QUIT = ("quit", "exit", "halt", "halt.")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*""")


def split(text: str) -> tuple[str, str]:
    """A command's name, and the rest."""
    name, *rest = re.sub(r"^\?-", "?- ", text.strip()).split(None, 1) or [""]
    return name, "".join(rest)


def is_whole(text: str) -> bool:
    """A rule or a goal goes on after a line that ends in the middle of it."""
    name, rest = split(text)
    if name.lower() not in ("?-", "try", "add", "edit") or text.endswith("\n"):
        return True
    if re.match(r"(\d+\s+)?if\s", rest):
        return re.search(r"\sthen\s+\S", rest) is not None
    bare = _QUOTED.sub(lambda found: "x" * (found[0][0] != "%"), rest).rstrip()
    return not bare.endswith((":-", ",", ";", "->")) and bare.count("(") <= bare.count(")")


def execute(session: Session, text: str) -> bool:
    """False if it failed, and then the session is as it was."""
    name, rest = split(text)
    try:
        if (
            name
            and not name.startswith(("%", "#"))
            and (shown := commands.find(name).run(session, rest))
        ):
            console.show(shown)
        return True
    except RelearnError as failure:
        console.report(failure)
    except BrokenPipeError:
        raise
    except (click.ClickException, OSError) as error:
        console.say(
            f"Error: {error.format_message() if isinstance(error, click.ClickException) else error}"
        )
    except MemoryError:
        session.forget_tables()
        console.say("Error: that needs more memory than there is")
    except KeyboardInterrupt:
        session.forget_tables()
        console.say("Interrupted.")
    return False


def _whole_commands(lines: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    for line in lines:
        pending.append(line.rstrip())
        if is_whole(text := "\n".join(pending)):
            yield text
            pending = []
    yield "\n".join(pending)


def run_script(session: Session, lines: Iterable[str]) -> bool:
    """It ends at the first error, since a later `save` would write something unintended."""
    for text in _whole_commands(lines):
        if text.strip().lower() in _QUIT:
            break
        if not execute(session, text):
            return False
    console.warn(["The edits were not saved."] * session.has_unsaved_edits)
    return True


def run_terminal(session: Session) -> None:
    from relearn.shell.prompt import Prompt

    prompt, offered = Prompt(session, is_whole), ""
    console.say("Type help for the commands, and quit to leave.")
    while True:
        try:
            text, offered = prompt.read(offered), ""
        except KeyboardInterrupt:
            offered = ""
            continue
        except EOFError:
            text = "quit"
        if text.strip().lower() in _QUIT:
            if not session.has_unsaved_edits or prompt.confirms("Leave without saving the edits?"):
                return
        elif not (offered := _offer(session, text)):
            try:
                execute(session, text)
            except (
                Exception
            ) as error:  # a fault of relearn's own must not cost the user their edits
                session.forget_tables()
                console.say(f"Internal error: {error!r}. The model is as it was.")


def _offer(session: Session, text: str) -> str:
    """For `edit N` alone: the line to go on from."""
    name, number = split(text)
    with suppress(RelearnError):
        if name.lower() == "edit" and number.isdecimal():
            theory = session.state.theory
            if 1 <= int(number) <= len(theory.rules):
                return f"edit {number} {theory.text(theory.rules[int(number) - 1])}"
    return ""
