"""The shell's commands. Each takes the rest of its line, and returns what to print."""

import os
import shlex
from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from operator import setitem
from typing import Any, NamedTuple

import click

from relearn import api
from relearn.cli import console, options, reports
from relearn.data.table_task import TableTask
from relearn.editing.clause_theory import ClauseTheory
from relearn.errors import RelearnError, did_you_mean
from relearn.formats.suffixes import is_theory
from relearn.learners import EVERY, learner_class
from relearn.learners.results import Evaluation
from relearn.learners.table_results import TableEvaluation
from relearn.models.clauses import ClauseModel
from relearn.shell import displays
from relearn.shell.session import Session, State, without

_ANSWERS_SHOWN = 20


class Command(NamedTuple):
    run: Callable[[Session, str], str]
    usage: str

    @property
    def summary(self) -> str:
        return self.run.__doc__ or ""


COMMANDS: dict[str, Command] = {}


def command(usage: str) -> Callable[[Callable[[Session, str], str]], Command]:
    return lambda run: COMMANDS.setdefault(usage.split()[0], Command(run, usage))


def find(name: str) -> Command:
    if name.lower() not in COMMANDS:
        hint = did_you_mean(name, [*COMMANDS, "quit"]) or "help lists them. A query starts with ?-"
        raise RelearnError(f"there is no command {name}", hint=hint)
    return COMMANDS[name.lower()]


def _words(text: str) -> list[str]:
    try:
        return [*map(os.path.expanduser, shlex.split(text, posix=os.name != "nt"))]
    except ValueError as error:
        raise RelearnError(f"cannot read {text}: {str(error).lower()}") from None


def _needed(text: str, name: str) -> str:
    if not text:
        raise RelearnError(f"{name} needs more", hint=f"Write: {COMMANDS[name].usage}")
    return text


def _rule_number(session: Session, text: str) -> int:
    size = len(session.state.theory.rules)
    if not (text.isdecimal() and 1 <= int(text) <= size):
        hint = f"They are numbered from 1 to {size}, as rules lists them." if size else None
        raise RelearnError(
            f"there is no rule {text}" if text else "name a rule by its number", hint=hint
        )
    return int(text) - 1


def _most(text: str) -> int:
    if text not in ("", "all"):
        raise RelearnError(f"{text} is not expected here", hint="Write all to list every example.")
    return 10**9 if text else displays.EXAMPLES_SHOWN


@click.command("load", add_help_option=False)
@options.sources
@options.reading
def _load_options(**given: Any) -> dict[str, Any]:
    return given


def load_task(session: Session, sources: tuple[str, ...], **given: Any) -> None:
    """A model that was there stays, so that it can be tried on other data."""
    (choices, common), state = options.divided(given), session.state
    task = api.load(*sources, **choices)
    console.say(str(task))
    console.warn(task.warnings)
    session.assignments |= {name: str(value) for name, value in common.items()}
    session.go(State(task, state.learner, is_edited=state.is_edited))


@command("load SOURCE... [-t TARGET]")
def load(session: Session, text: str) -> str:
    """Read a task. It takes the options of `relearn learn` that are about reading."""
    load_task(
        session, **_load_options.main(_words(_needed(text, "load")), "load", standalone_mode=False)
    )
    return ""


def open_model(session: Session, path: str) -> str:
    learner = api.load_model(path)
    session.go(State(session.state.task, learner, banned=session.state.banned))
    return str(learner)


@command("model FILE")
def model(session: Session, text: str) -> str:
    """Open a saved model, or a theory in a .pl file."""
    return open_model(session, " ".join(_words(_needed(text, "model"))))


@command("set [NAME=VALUE]...")
def set_(session: Session, text: str) -> str:
    """Change settings for the learners that have them. NAME= puts one back."""
    changed = dict(session.assignments)
    for word in _words(text if "=" in text else "=".join(text.split(None, 1))):
        name, equals, value = word.replace("-", "_", word.split("=")[0].count("-")).partition("=")
        if value or not equals:
            options.parse_settings([*map(learner_class, _having(name))], [word])
        changed[name] = value
    session.assignments = {name: value for name, value in changed.items() if value}
    return (
        " ".join(f"{k}={v}" for k, v in session.assignments.items()) or "All are at their defaults."
    )


def _having(setting: str) -> list[str]:
    return [name for name in EVERY if setting in api.learner(name).get_params()][:1] or list(EVERY)


@command("learn [LEARNER]")
def learn(session: Session, text: str) -> str:
    """Learn a model, around any kept rules. Ctrl-C keeps the best so far."""
    with console.progress("Learning") as progress:
        state, learner = session.learned(text or None, progress)
    console.warn(learner.run_.warnings)
    shown = reports.learned_as_text(learner)
    if state.kept:
        table = displays.rule_table(state.theory.table(), state.kept)
        shown = "\n".join(
            [table, displays.change(session.state.theory, state.theory), *learner.run_.notes]
        )
    session.name = text or session.name
    session.go(state)
    return shown


@command("rules")
def rules(session: Session, text: str) -> str:
    """List the rules by number, with their figures on the task."""
    console.warn(session.state.theory.warnings)
    return displays.rule_table(session.state.theory.table(), session.state.kept)


@command("show [FORM]")
def show(session: Session, text: str) -> str:
    """Print the model, in any form of `relearn show`."""
    state = session.state
    return state.fitted.to_sql(state.task) if text == "sql" else state.fitted.export(text or "text")


@command("test [SOURCE...]")
def test(session: Session, text: str) -> str:
    """Score the model on the task, or on other sources."""
    learner = session.state.fitted
    evaluation = learner.test(
        api.load(*_words(text), for_model=learner) if text else session.state.data
    )
    console.warn(evaluation.warnings)
    return str(evaluation)


@command("cv [LEARNER]... [FOLDS]")
def cv(session: Session, text: str) -> str:
    """Cross-validate learners with the settings and bans, but not the edits."""
    folds = [int(word) for word in text.split() if word.isdecimal()] or [10]
    learners = session.new_learners([word for word in text.split() if not word.isdecimal()])
    if folds[-1] < 2:
        raise RelearnError("cross-validation takes 2 or more folds")
    with console.progress("Validating") as progress:
        first = learners[0]
        comparison = api.cv(
            learners,
            session.allowed(),
            folds=folds[-1],
            seed=first.seed,
            jobs=first.jobs,
            progress=progress,
        )
    console.warn(comparison.warnings)
    return str(comparison)


@command("covers N [all]")
def covers(session: Session, text: str) -> str:
    """List a rule's examples, and those that only it covers."""
    number, _, rest = text.partition(" ")
    return displays.covers(session.state.theory, _rule_number(session, number), _most(rest.strip()))


@command("errors [all]")
def errors(session: Session, text: str) -> str:
    """List the examples that the model gets wrong."""
    most, found = _most(text), session.state.fitted.test(session.state.data)
    if isinstance(found, Evaluation):
        return displays.errors(found.outcomes, session.state.theory.names, most)
    if not isinstance(found, TableEvaluation):
        raise RelearnError("this model has no errors to list", hint="Try test.")
    listed = found.predictions.listing()[1]
    return displays.errors(found.outcomes, lambda rows: [str(listed[n]) for n in rows], most)


def _explained(session: Session, example: str, every_rule: bool = False) -> str:
    explanation = session.state.fitted.explain(session.state.data, example, every_rule)
    console.warn(explanation.warnings)
    return str(explanation)


@command("why EXAMPLE")
def why(session: Session, text: str) -> str:
    """Show the proof down to facts, the path through a tree, or what each column adds."""
    return _explained(session, _needed(text, "why"))


@command("whynot EXAMPLE")
def whynot(session: Session, text: str) -> str:
    """For each rule, show how far it gets and what fails."""
    return _explained(session, _needed(text, "whynot"), every_rule=True)


def _edit(session: Session, change: Callable[[list[Any]], object]) -> str:
    before, state = session.state, session.edited(change)
    console.warn(state.theory.warnings)
    known = {*map(before.theory.text, before.theory.rules)}
    new = [n for n, rule in enumerate(state.theory.rules) if state.theory.text(rule) not in known]
    table = [displays.rule_table([*map(state.theory.figures, new)])] if new else []
    shown = "\n".join([*table, displays.change(before.theory, state.theory)])
    session.go(state)
    return shown


def _begin_theory(session: Session) -> None:
    """Clauses can be written before any has been learned."""
    state = session.state
    if state.learner is None and not isinstance(state.data, TableTask):
        learner = api.learner()
        learner.model_ = ClauseModel.empty(state.data.target, learner.max_steps)
        session.state = replace(state, learner=learner)


@command("try RULE")
def try_(session: Session, text: str) -> str:
    """Score a rule, and show what adding it would change."""
    _begin_theory(session)
    theory = session.state.theory
    rule = theory.parse(_needed(text, "try"))
    longer = theory.with_rules([*theory.rules, rule])
    console.warn(longer.warnings)
    number = max(n for n, each in enumerate(longer.rules) if each is rule)
    return f"{displays.rule_table([longer.figures(number)])}\n{displays.change(theory, longer)}"


@command("refine N")
def refine(session: Session, text: str) -> str:
    """List the best conditions to add to a rule."""
    return displays.refinement_table(session.state.theory.refinements(_rule_number(session, text)))


@command("add RULE")
def add(session: Session, text: str) -> str:
    """Add a rule after the others."""
    _begin_theory(session)
    rule = session.state.theory.parse(_needed(text, "add"))
    return _edit(session, lambda rules: rules.append(rule))


@command("edit N [RULE]")
def edit(session: Session, text: str) -> str:
    """Replace a rule. With no RULE, the prompt offers the old one to change."""
    number, *rest = _needed(text, "edit").split(None, 1)
    at = _rule_number(session, number)
    rule = session.state.theory.parse(_needed("".join(rest), "edit"))
    return _edit(session, lambda rules: setitem(rules, at, rule))


@command("drop N...")
def drop(session: Session, text: str) -> str:
    """Remove rules."""
    numbers = {_rule_number(session, word) for word in _needed(text, "drop").split()}
    return _edit(session, lambda rules: [*map(rules.pop, sorted(numbers, reverse=True))])


@command("move N M")
def move(session: Session, text: str) -> str:
    """Make rule N rule M. On a table, the first rule that applies decides."""
    old, _, new = _needed(text, "move").partition(" ")
    first, second = _rule_number(session, old), _rule_number(session, new.strip())
    return _edit(session, lambda rules: rules.insert(second, rules.pop(first)))


@command("undo")
def undo(session: Session, text: str) -> str:
    """Take back the last edit, fit, load, keep or ban."""
    before = session.state
    session.undo()
    known = all("theory" in vars(state) for state in (before, session.state))
    if known and before.task is session.state.task and session.state.theory.classes:
        return displays.change(before.theory, session.state.theory)
    return "Undone."


@command("keep [N]...")
def keep(session: Session, text: str) -> str:
    """Keep just these rules in later fits, which learn from what they leave."""
    theory = session.state.theory
    chosen = [
        theory.rules[n] for n in sorted({_rule_number(session, word) for word in text.split()})
    ]
    theory.with_rules(
        [*chosen, *(theory.model.invented if isinstance(theory, ClauseTheory) else ())]
    )
    session.go(session.state.but(kept=tuple(map(theory.text, chosen))))
    return "\n".join(["Keeping:", *session.state.kept]) if chosen else "No rules are kept."


@command("ban [NAME]...")
def ban(session: Session, text: str) -> str:
    """Leave just these predicates or columns out of later fits."""
    for name in (names := _words(text)):
        without(session.state.data, name)
    session.go(session.state.but(banned=tuple(names)))
    return f"Banned: {', '.join(names)}" if names else "Nothing is banned."


@command("save FILE")
def save(session: Session, text: str) -> str:
    """Write the model: as Prolog if the name ends in .pl, and otherwise as JSON."""
    path, state = " ".join(_words(_needed(text, "save"))), session.state
    options.check_output(path, state.task.files if state.task else ())
    state.fitted.save(path)
    if isinstance(state.fitted.model, ClauseModel) or not is_theory(path):
        session.saved.append(state.fitted)
    return f"Wrote {path}."


@command("?- GOAL")
def query(session: Session, text: str) -> str:
    """Ask the background, with the model's clauses as the target's definition."""
    task, learner = session.state.data, session.state.learner
    task = (
        task.background.knowledge or task
        if isinstance(task, TableTask) and task.background
        else task
    )
    if learner and isinstance(learner.model, ClauseModel) and not isinstance(task, TableTask):
        task = replace(task, program=learner.model.defined_in(task.program))
    answers = islice(api.query(task, _needed(text, "?-")).texts(), _ANSWERS_SHOWN + 1)
    lines = [reports.answer_as_text(answer) for answer in answers]
    lines[_ANSWERS_SHOWN:] = ["... and more"] * (len(lines) > _ANSWERS_SHOWN)
    return "\n".join(lines) or "false"


@command("help [COMMAND]")
def help_(session: Session, text: str) -> str:
    """List the commands, or a learner's settings."""
    if text in EVERY and text not in COMMANDS:
        return reports.learners_as_text([learner_class(text)])
    rows = [(each.usage, each.summary) for each in ([find(text)] if text else COMMANDS.values())]
    formatter = click.HelpFormatter()
    formatter.write_dl(rows + [("quit", "Leave. So does Ctrl-D.")] * (not text))
    return formatter.getvalue().rstrip()
