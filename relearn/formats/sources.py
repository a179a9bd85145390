"""Makes one task of files and folders."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from relearn.data.task import Examples, Task
from relearn.errors import ReadError, ReadErrors, RelearnError, did_you_mean
from relearn.formats.prolog import Consulter, Labelled, Role
from relearn.logic.source import Source
from relearn.logic.terms import Predicate
from relearn.resources import bundled

_ROLES: dict[str, Role] = {".f": "positive", ".n": "negative"}
_POPPER_FILES = ("bk.pl", "bias.pl", "exs.pl")


def load(
    sources: Sequence[str | PathLike[str]],
    target: str | None = None,
    ignore: Iterable[str] = (),
    text: str | None = None,
) -> Task:
    """Examples in a file that is named replace those that a folder or a `.b` file brings along."""
    consulter = Consulter()
    files = [pair for source in sources for pair in _files(_locate(Path(source)))]
    named = {path.resolve() for path, is_named in files if is_named}
    for path, _ in files:
        consulter.consult(path, _ROLES.get(path.suffix.lower(), "background"))
    if text is not None:
        consulter.read(Source("<text>", text), Path("<text>"))
        named.add(Path("<text>").resolve())
    if consulter.errors:
        order = list(consulter.files.values())
        places = {
            id(e): (order.index(e.at.file), e.at.line)
            for e in consulter.errors
            if e.at and e.at.file in order
        }
        raise ReadErrors(sorted(consulter.errors, key=lambda error: places.get(id(error), (0, 0))))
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


def _locate(path: Path) -> Path:
    """`kb/NAME.pl` is a bundled sample wherever there is no such file."""
    sample = bundled("kb") / path.name
    if path.exists():
        return path
    if path.parent == Path("kb") and sample.is_file():
        return sample
    if (stem := Path(f"{path}.b")).is_file():  # as in Aleph's read_all/1
        return stem
    folder = bundled("kb") if path.parent == Path("kb") else path.parent
    beside = (str(path.parent / other.name) for other in folder.glob("*"))
    raise ReadError(f"there is no file or folder {path}", hint=did_you_mean(str(path), beside))


def _files(path: Path) -> Iterator[tuple[Path, bool]]:
    """The files that a source stands for, and whether each was named for its own content."""
    if not path.is_dir():
        is_aleph = path.suffix.lower() == ".b"
        yield path, not is_aleph
        if is_aleph:
            beside = {other.name.lower(): other for other in path.parent.iterdir()}
            for suffix in _ROLES:
                if other := beside.get(path.with_suffix(suffix).name.lower()):
                    yield other, False
        return
    inside = {file.name.lower(): file for file in sorted(path.iterdir()) if file.is_file()}
    usable = {name: file for name, file in inside.items() if not name.startswith(("test.", "."))}
    aleph = [file for name, file in usable.items() if name.endswith(".b")]
    if len(aleph) > 1:
        hint = f"Name one of {', '.join(file.name for file in aleph)}."
        raise ReadError(f"{path} holds several Aleph tasks", hint=hint)
    if aleph:
        yield from _files(aleph[0])
        return
    if "exs.pl" in usable:
        found = [usable[name] for name in _POPPER_FILES if name in usable]
    else:
        found = [file for name, file in usable.items() if name.endswith(".pl")]
    if not found:
        raise ReadError(f"{path} holds no task", hint="A task folder has .pl files, or a .b file.")
    yield from ((file, False) for file in found)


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
        merged[predicate] = Examples(predicate, columns.take(order, axis=1), labels[order])
    return merged


def _named(text: str, known: list[Predicate], role: str) -> list[Predicate]:
    """The predicates that `name` or `name/arity` stands for."""
    found = [p for p in dict.fromkeys(known) if text in (p.name, f"{p.name}/{p.arity}", str(p))]
    if not found:
        hint = did_you_mean(text, map(str, known))
        raise RelearnError(f"{text}, named as {role}, is not in the sources", hint=hint)
    return found
