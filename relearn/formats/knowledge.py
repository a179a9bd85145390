"""Makes one task of the files of a knowledge base."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from relearn.data.task import Examples, Task
from relearn.errors import ReadErrors, RelearnError, did_you_mean
from relearn.formats import boostsrl
from relearn.formats.layouts import ALEPH_EXAMPLES
from relearn.formats.prolog import Consulter, Labelled
from relearn.logic.source import Source
from relearn.logic.terms import Predicate

_TEXT = Path("<text>")


def load(
    files: list[tuple[Path, bool]], target: str | None, ignore: Sequence[str], text: str | None
) -> Task:
    """Examples in a file that is named replace those that a folder or a `.b` file brings along."""
    consulter = _consulted([path for path, _ in files], text)
    named = {path.resolve() for path, is_named in (*files, (_TEXT, True)) if is_named}
    groups = {path: found for path, found in consulter.examples.items() if any(found)}
    chosen = [path for path in groups if path in named] or list(groups)
    task = Task(
        consulter.program,
        _merged([file for path in chosen for file in groups[path]]),
        consulter.declarations,
        files=list(consulter.files.values()),
        warnings=consulter.warnings,
        reader=consulter.reader,
    )
    if any(boostsrl.part_of(path) == "background" for path, _ in files):
        boostsrl.settle_modes(task)
    known = [*task.labelled, *task.declarations.targets, *task.program.definitions]
    if target is not None:
        choices = _named(target, known, "the target")
        if len(choices) > 1:
            hint = f"Choose from {', '.join(map(str, choices))}."
            raise RelearnError(f"more than one predicate is called {target}", hint=hint)
        task.named_target = choices[0]
    known += [mode.predicate for mode in task.declarations.modes]
    task.ignored = frozenset(p for name in ignore for p in _named(name, known, "what to ignore"))
    return task


def _consulted(paths: Sequence[Path], text: str | None) -> Consulter:
    """Any errors are raised together, in the order of the files."""
    consulter = Consulter()
    for path in paths:
        if not boostsrl.part_of(path):
            consulter.consult(path, ALEPH_EXAMPLES.get(path.suffix.lower(), "background"))
        elif path.resolve() not in consulter.files:
            source, role = boostsrl.read(path, consulter.warnings)
            consulter.read(source, path, role)
    if text is not None:
        consulter.read(Source(_TEXT.name, text), _TEXT)
    if consulter.errors:
        order = list(consulter.files.values())
        places = {
            id(e): (order.index(e.at.file), e.at.line)
            for e in consulter.errors
            if e.at and e.at.file in order
        }
        raise ReadErrors(sorted(consulter.errors, key=lambda error: places.get(id(error), (0, 0))))
    return consulter


def _merged(files: list[list[Labelled]]) -> dict[Predicate, Examples]:
    """Each predicate's examples in input order."""
    runs: dict[Predicate, list[tuple[int, Labelled]]] = {}
    for number, file in enumerate(files):
        for run in file:
            runs.setdefault(run.predicate, []).append((number, run))
    merged = {}
    for predicate, found in runs.items():
        order = np.argsort(
            np.concatenate([n << 40 | run.offsets for n, run in found]), kind="stable"
        )
        columns = np.hstack([run.columns for _, run in found])
        labels = np.concatenate([np.full(len(run.offsets), run.positive) for _, run in found])
        numbers = np.concatenate([np.full(len(run.offsets), n, np.int32) for n, run in found])
        merged[predicate] = Examples(
            predicate, columns.take(order, axis=1), labels[order], numbers[order]
        )
    return merged


def _named(text: str, known: list[Predicate], role: str) -> list[Predicate]:
    """The predicates that `name` or `name/arity` stands for."""
    found = [p for p in dict.fromkeys(known) if text in (p.name, f"{p.name}/{p.arity}", str(p))]
    if not found:
        hint = did_you_mean(text, map(str, known))
        raise RelearnError(f"{text}, named as {role}, is not in the sources", hint=hint)
    return found
