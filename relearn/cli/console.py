"""What goes to standard error: summaries, warnings and progress."""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from relearn.errors import ReadErrors, RelearnError, printable

_QUIET_SECONDS = 0.7  # a run that ends sooner shows no progress, and never imports rich


def say(text: str) -> None:
    show(text, err=True)


def show(text: str, err: bool = False) -> None:
    click.echo("\n".join(map(printable, text.split("\n"))), err=err)


def report(failure: RelearnError) -> None:
    for error in failure.errors if isinstance(failure, ReadErrors) else [failure]:
        say(f"Error: {error}")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}")


@contextmanager
def announcing_compilation() -> Iterator[None]:
    from relearn.engine.jit import on_compile

    announced = threading.Event()

    def announce() -> None:
        if not announced.is_set():
            announced.set()
            say("Compiling kernels. This takes some seconds, and later runs reuse them.")

    with on_compile(announce, lambda _: None):
        yield


@contextmanager
def progress(first: str) -> Iterator[Callable[[str], None]]:
    """A spinner with the latest news, on a terminal only."""
    latest, shown, lock = [first], list[Any](), threading.Lock()

    def update(text: str) -> None:
        latest[0] = printable(" ".join(text.split()))

    def show() -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        console, spinner = Console(stderr=True), Spinner("dots")

        def render() -> Spinner:
            text = Text(f"(Ctrl-C keeps the best so far) {latest[0]}")
            text.truncate(console.width - 3, overflow="ellipsis")
            spinner.update(text=text)
            return spinner

        with lock:
            if not timer.finished.is_set():
                shown.append(Live(console=console, get_renderable=render, transient=True))
                shown[0].start()

    timer = threading.Timer(_QUIET_SECONDS, show)
    if sys.stderr.isatty():
        timer.start()
    try:
        yield update
    finally:
        with lock:
            timer.cancel()
            for live in shown:
                live.stop()
