"""Makes one task of files and folders."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from relearn.data.task import Examples, Task
from relearn.errors import ReadError, ReadErrors, RelearnError, SettingError, did_you_mean, some_of
from relearn.formats import boostsrl, triples
from relearn.formats.prolog import Consulter, Labelled, Role
from relearn.formats.suffixes import (
    DATABASES,
    EITHER,
    PACKED,
    PARQUET,
    PERHAPS_SEQUENCES,
    SEQUENCES,
    TABLES,
    files_in,
    sibling,
)
from relearn.logic.source import Source, read_text
from relearn.logic.terms import Predicate
from relearn.resources import bundled

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask

Given: TypeAlias = str | PathLike[str] | Mapping[str, object]
Scored = Literal["table", "atoms"] | None
_ROLES: dict[str, Role] = {".f": "positive", ".n": "negative"}
_POPPER_FILES = ("bk.pl", "bias.pl", "exs.pl")


def load(
    sources: Sequence[Given],
    target: str | None = None,
    ignore: Sequence[str] = (),
    text: str | None = None,
    scored: Scored = None,
    **choices: Any,
) -> "Task | TableTask":
    """`scored` is the kind of model that the task is for, if any. `choices` are about tables."""
    given = [_locate(each) if isinstance(each, Path) else each for each in map(_as_path, sources)]
    paths = [each for each in given if isinstance(each, Path)]
    is_expected, known = choices.pop("sequences", False) and not target, choices.pop("known", None)
    if (
        paths
        and len(paths) == len(given)
        and all(_has_sequences(p, is_expected, target) for p in paths)
    ):
        from relearn.formats import sequence_files

        return _as_asked(sequence_files.load(paths, known), target, choices)
    if paths and len(paths) == len(given) and all(map(_is_mail, paths)):
        from relearn.formats import mail_tables

        return _as_asked(mail_tables.load(paths, known.classes if known else ()), target, choices)
    if scored != "table" and len(paths) == len(given) and (graph := _graph_files(paths, target)):
        return triples.load(graph, target, ignore, scored is not None)
    tables: list[tuple[Path | str | Mapping[str, object], bool]] = []
    files: list[tuple[Path, bool]] = []
    for source in given:
        for part, is_named in (
            _files(source, scored is not None) if isinstance(source, Path) else ()
        ):
            if not _is_table(part):
                files.append((part, is_named))
            elif not any(part == known for known, _ in tables):
                tables.append((part, is_named))
        if not isinstance(source, Path):
            tables.append((source, False))
    if not tables:
        for name in ("positive", "weight", "categories"):
            if choices.get(name):
                raise SettingError(f"{name} is for the columns of a table, and there is none")
        task = _knowledge(files, target, ignore, text)
        if len(paths) == 1 and paths[0].is_dir() and boostsrl.files_in(paths[0], False):
            folds = boostsrl.folds_in(paths[0]) or [p for p in paths if (p / "test").is_dir()]
            task.folds = tuple(partial(_both_parts, fold, target, ignore) for fold in folds)
        return task
    from relearn.formats import cells, table_sources

    knowledge = None
    if files or text:
        knowledge = _knowledge(files, None, (), text)
        defined = knowledge.program.definitions
        knowledge.ignored = frozenset(p for p in defined if {p.name, str(p)} & set(ignore))
    found = table_sources.load(tables, knowledge, target, ignore, table_sources.Choices(**choices))
    cells.release(len(found.table))
    return found


def _has_sequences(path: Path, is_expected: bool, target: str | None) -> bool:
    suffix = path.suffix.lower()
    if suffix in SEQUENCES or suffix not in PERHAPS_SEQUENCES or not path.is_file():
        return suffix in SEQUENCES and path.is_file()
    from relearn.formats.sequence_files import looks_like_sequences

    return is_expected or (not target and looks_like_sequences(path))


def _is_mail(path: Path) -> bool:
    """A folder with files of any other kind of task is that task."""
    others = (".pl", ".b", *TABLES, *DATABASES)
    inside = path.iterdir() if path.is_dir() else [path]
    if any(each.suffix.lower() in others for each in inside):
        return False
    from relearn.mail.mailboxes import holds_mail

    return holds_mail(path)


def _as_asked(task: "TableTask", target: str | None, choices: dict[str, Any]) -> "TableTask":
    """For sources whose columns are fixed."""
    if choices.get("weight") or choices.get("categories"):
        raise SettingError("--weight and --category are for the columns of a table")
    positive = tuple(choices.get("positive") or task.positive)
    return replace(task, target=target or task.target, positive=positive)


def _both_parts(fold: Path, target: str | None, ignore: Sequence[str]) -> tuple[Task, Task]:
    train, test = ([*_files(fold, is_scored)] for is_scored in (False, True))
    return _knowledge(train, target, ignore, None), _knowledge(test, target, (), None)


def _graph_files(paths: Sequence[Path], target: str | None) -> list[Path]:
    """All the files, if they are those of a graph. A few questions need not look like one."""
    files = [
        file
        for path in paths
        for file in (triples.in_folder(path) if path.is_dir() else []) or [path]
    ]
    if not all(file.suffix.lower() in triples.SUFFIXES and file.is_file() for file in files):
        return []
    fellows = triples.in_folder(files[0].parent) if len(files) == 1 and not target else []
    return files if any(f in fellows or triples.is_graph(f, target) for f in files) else []


def _as_path(source: Given) -> Path | str | Mapping[str, object]:
    """Unless it is data frames, or the URL of a server."""
    if isinstance(source, Mapping):
        return source
    if not isinstance(source, str | PathLike):
        hint = "A source is a path, a database URL, or a dictionary of data frames by name."
        raise ReadError(f"cannot load a {type(source).__name__}", hint=hint)
    if not (url := re.match(r"([A-Za-z][\w+]+)://", str(source))):
        return Path(source)
    is_file = url[1].lower().startswith(("sqlite", "duckdb"))
    return Path(str(source)[url.end() + 1 :].partition("?")[0]) if is_file else str(source)


def _is_table(path: Path) -> bool:
    if path.is_dir():
        return True
    if path.suffix.lower() == ".json":
        hint = "A model comes before the sources; for the shell, after --model."
        raise ReadError(f"{path} is not a kind of file that holds examples", hint=hint)
    if path.suffix.lower() in PACKED:
        raise ReadError(f"{path} is compressed", hint="Unpack it first.")
    if path.suffix.lower() in EITHER:
        if boostsrl.part_of(path) and re.search(
            r"\A\s*\Z|\)\s*\.|import:", read_text(path, 100_000)
        ):
            return False
        return not re.search(r"(?m)\)\s*\.\s*(%.*)?$|:-", read_text(path, 100_000))
    return path.suffix.lower() in (*TABLES, *DATABASES)


def _knowledge(
    files: list[tuple[Path, bool]], target: str | None, ignore: Sequence[str], text: str | None
) -> Task:
    """Examples in a file that is named replace those that a folder or a `.b` file brings along."""
    consulter = Consulter()
    named = {path.resolve() for path, is_named in files if is_named}
    for path, _ in files:
        if not boostsrl.part_of(path):
            consulter.consult(path, _ROLES.get(path.suffix.lower(), "background"))
        elif path.resolve() not in consulter.files:
            source, role = boostsrl.read(path, consulter.warnings)
            consulter.read(source, path, role)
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


def _locate(path: Path) -> Path:
    """`kb/NAME.pl` is a bundled sample wherever there is no such file."""
    sample = bundled("kb") / path.name
    if path.exists():
        return path
    if path.parent == Path("kb") and sample.exists():
        return sample
    for suffix in (".b", ".names"):  # Aleph and C4.5 are given a name without its ending
        if (whole := Path(f"{path}{suffix}")).is_file():
            return whole
    folder = bundled("kb") if path.parent == Path("kb") else path.parent
    beside = (str(path.parent / other.name) for other in folder.glob("*"))
    raise ReadError(f"there is no file or folder {path}", hint=did_you_mean(str(path), beside))


def _files(path: Path, is_scored: bool = False) -> Iterator[tuple[Path, bool]]:
    """The files that a source stands for, and whether each was named for its own content."""
    suffix = path.suffix.lower()
    if path.is_dir() and not (suffix in PARQUET and _is_in_parts(path)):
        for file in boostsrl.files_in(path, is_scored) or _task_in(path):
            yield from _files(file) if file.suffix.lower() == ".b" else [(file, False)]
    elif suffix == ".names":
        if not (rows := sibling(path, ".data")):
            raise ReadError(f"there is no {path.stem}.data beside {path}")
        yield rows, True
    elif suffix == ".b":
        yield from ((file, False) for file in (path, *map(partial(sibling, path), _ROLES)) if file)
    else:
        yield path, True


def _task_in(folder: Path) -> list[Path]:
    """The files of the first kind of task that it has: Aleph's, Prolog, a database, or tables."""
    usable = {file.name.lower(): file for file in files_in(folder)}
    usable = {name: file for name, file in usable.items() if not name.startswith("test.")}

    def ending(*suffixes: str) -> list[Path]:
        return [file for name, file in usable.items() if name.endswith(suffixes)]

    def only(files: list[Path], kind: str) -> list[Path]:
        if len(files) > 1:
            hint = f"Name one of {some_of([file.name for file in files])}."
            raise ReadError(f"{folder} holds several {kind}", hint=hint)
        return files

    def tables() -> list[Path]:
        kinds = tuple(set(TABLES) - {".test", ".cases"})
        # One that is there only in compressed form is refused, rather than passed over.
        packed = [f for f in ending(*PACKED) if f.stem.lower().endswith(kinds)]
        packed = [file for file in packed if file.stem.lower() not in usable]
        return [*ending(*kinds), *packed, *filter(_is_in_parts, sorted(folder.iterdir()))]

    popper = [usable[name] for name in _POPPER_FILES if name in usable and "exs.pl" in usable]
    found = only(ending(".b"), "Aleph tasks") or popper or ending(".pl")
    if not (found := found or only(ending(*DATABASES), "databases") or tables()):
        hint = "A task folder has .pl files, a .b file, tables or a database."
        hint += " Name tables that end in .txt or .dat one by one." * bool(ending(*EITHER))
        raise ReadError(f"{folder} holds no task", hint=hint)
    return found


def _is_in_parts(folder: Path) -> bool:
    """Whether it is one table, as Spark and Arrow write a large one."""
    parts = (*folder.glob("part*.parquet"), *folder.glob("*=*/**/*.parquet"))
    return bool(parts) and not folder.name.lower().startswith(("test", "."))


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
