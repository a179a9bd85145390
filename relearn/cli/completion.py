"""What Tab offers in the user's own shell."""

import click
from click.shell_completion import CompletionItem, get_completion_class

from relearn.learners import EVERY, learner_class


def files(_: click.Context, __: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def learners(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    return [name for name in EVERY if name.startswith(typed)]


def settings(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    """Those of the learners that have been named, or else of all."""
    from relearn.learners.settings import settings_of

    named = {context.params.get("name"), *(context.params.get("names") or ())}
    chosen = [name for name in EVERY if name in named] or EVERY
    known = {setting for name in chosen for setting in settings_of(learner_class(name))}
    return sorted(f"{setting}=" for setting in known if setting.startswith(typed))


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script that makes Tab complete this command.

    For bash, add to ~/.bashrc: eval "$(relearn completion bash)"
    """
    kind, root = get_completion_class(shell), click.get_current_context().find_root()
    assert kind
    click.echo(kind(root.command, {}, "relearn", "_RELEARN_COMPLETE").source())
