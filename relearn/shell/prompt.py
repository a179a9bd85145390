"""The prompt on a terminal: history, completion, highlighting and rules of several lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from pygments.lexers.prolog import PrologLexer

from relearn.data.table_task import TableTask
from relearn.errors import printable, without_passwords
from relearn.learners import EVERY, learner_class
from relearn.learners.settings import settings_of
from relearn.logic.writer import write
from relearn.shell.commands import COMMANDS
from relearn.shell.session import Session

_LEVELS_OFFERED = 50  # of one column


class Completions(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        name, space, rest = document.text_before_cursor.lstrip().partition(" ")
        if name in ("load", "model", "save", "test") and space:
            path = Document(rest.rpartition(" ")[2])
            yield from PathCompleter(expanduser=True).get_completions(path, complete_event)
            return
        begun = re.split(r"[\s(),;{}=<>+]", rest)[-1] if space else name
        for word in dict.fromkeys(self._words(name if space else "help")):
            if word.lower().startswith(begun.lower()):
                yield Completion(word, -len(begun))

    def _words(self, command: str) -> Iterable[str]:
        if command == "help":
            return [*COMMANDS, "quit"]
        if command in ("learn", "cv"):
            return EVERY
        if command == "set":
            return (f"{name}=" for each in EVERY for name in settings_of(learner_class(each)))
        return map(printable, self._names())

    def _names(self) -> Iterator[str]:
        task = self.session.state.task
        if isinstance(task, TableTask):
            yield from task.table.names
            yield from (x for column in task.table.columns for x in column.levels[:_LEVELS_OFFERED])
            tables = task.catalog.tables if task.catalog else {}
            yield from (
                f"{title}.{name}" for title, table in tables.items() for name in table.names
            )
            task = task.background and task.background.knowledge
        if task:
            yield from (write(p.name) for p in [*task.labelled, *task.program.definitions])


class _History(FileHistory):
    def store_string(self, string: str) -> None:
        super().store_string(without_passwords(string))


def _history() -> History:
    path = Path(click.get_app_dir("relearn"), "history")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
    except OSError:
        return InMemoryHistory()
    return _History(path)


class Prompt:
    def __init__(self, session: Session, is_whole: Callable[[str], bool]) -> None:
        keys = KeyBindings()

        @keys.add("enter")
        def _(event: KeyPressEvent) -> None:
            if is_whole(event.current_buffer.text):
                event.current_buffer.validate_and_handle()
            else:
                event.current_buffer.insert_text("\n")

        self._lines = PromptSession[str](
            "relearn> ",
            history=_history(),
            completer=Completions(session),
            complete_while_typing=False,
            lexer=PygmentsLexer(PrologLexer),
            key_bindings=keys,
            multiline=True,
            prompt_continuation="     ... ",
        )

    def read(self, offered: str) -> str:
        return self._lines.prompt(default=offered)

    def confirms(self, question: str) -> bool:
        """Ctrl-C says no. Ctrl-D says yes, as it must once the terminal has gone."""
        try:
            return PromptSession[str]().prompt(f"{question} [y/N] ").strip().lower() in ("y", "yes")
        except KeyboardInterrupt:
            return False
        except EOFError:
            return True
