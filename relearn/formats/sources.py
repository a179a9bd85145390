"""Makes one task of files and folders."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from relearn.data.task import Task
from relearn.errors import ReadError, SettingError
from relearn.formats import boostsrl, knowledge, triples
from relearn.formats.layouts import files_of, located
from relearn.formats.suffixes import (
    DATABASES,
    EITHER,
    PACKED,
    PERHAPS_SEQUENCES,
    SEQUENCES,
    TABLES,
)
from relearn.logic.source import read_text

if TYPE_CHECKING:
    from relearn.data.table_task import TableTask

Given: TypeAlias = str | PathLike[str] | Mapping[str, object]
_Located: TypeAlias = Path | str | Mapping[str, object]
Scored = Literal["table", "atoms"] | None


def load(
    sources: Sequence[Given],
    target: str | None = None,
    ignore: Sequence[str] = (),
    text: str | None = None,
    scored: Scored = None,
    **choices: Any,
) -> "Task | TableTask":
    """`scored` is the kind of model that the task is for, if any. `choices` are about tables."""
    given = [located(each) if isinstance(each, Path) else each for each in map(_as_path, sources)]
    paths = [each for each in given if isinstance(each, Path)]
    is_expected, known = choices.pop("sequences", False) and not target, choices.pop("known", None)
    if paths and len(paths) == len(given):
        if all(_has_sequences(path, is_expected, target) for path in paths):
            from relearn.formats import sequence_files

            return _as_asked(sequence_files.load(paths, known), target, choices)
        if all(map(_is_mail, paths)):
            from relearn.formats import mail_tables

            return _as_asked(
                mail_tables.load(paths, known.classes if known else ()), target, choices
            )
        if scored != "table" and (graph := _graph_files(paths, target)):
            return triples.load(graph, target, ignore, scored is not None)
    tables, files = _tables_and_others(given, scored is not None)
    if not tables:
        for name in ("positive", "weight", "categories"):
            if choices.get(name):
                raise SettingError(f"{name} is for the columns of a table, and there is none")
        task = knowledge.load(files, target, ignore, text)
        task.folds = tuple(partial(_both_parts, fold, target, ignore) for fold in _folds(paths))
        return task
    from relearn.formats import cells, table_sources

    background = _background(files, ignore, text) if files or text else None
    found = table_sources.load(tables, background, target, ignore, table_sources.Choices(**choices))
    cells.release(len(found.table))
    return found


def _tables_and_others(
    given: Sequence[_Located], is_scored: bool
) -> tuple[list[tuple[_Located, bool]], list[tuple[Path, bool]]]:
    """Each with whether it was named for its own content."""
    tables, others = list[tuple[_Located, bool]](), list[tuple[Path, bool]]()
    for source in given:
        if not isinstance(source, Path):
            tables.append((source, False))
            continue
        for path, is_named in files_of(source, is_scored):
            if not _is_table(path):
                others.append((path, is_named))
            elif not any(path == known for known, _ in tables):
                tables.append((path, is_named))
    return tables, others


def _background(files: list[tuple[Path, bool]], ignore: Sequence[str], text: str | None) -> Task:
    """Of a table, whose columns may be among the names to ignore."""
    task = knowledge.load(files, None, (), text)
    task.ignored = frozenset(p for p in task.program.definitions if {p.name, str(p)} & set(ignore))
    return task


def _folds(paths: Sequence[Path]) -> list[Path]:
    """Those that a BoostSRL folder gives."""
    if len(paths) != 1 or not (paths[0].is_dir() and boostsrl.files_in(paths[0], False)):
        return []
    return boostsrl.folds_in(paths[0]) or [path for path in paths if (path / "test").is_dir()]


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
    train, test = ([*files_of(fold, is_scored)] for is_scored in (False, True))
    return knowledge.load(train, target, ignore, None), knowledge.load(test, target, (), None)


def _graph_files(paths: Sequence[Path], target: str | None) -> list[Path]:
    """All the files, if they are those of a graph. A few questions need not look like one."""
    in_folders = {path: triples.in_folder(path) for path in paths if path.is_dir()}
    files = [file for path in paths for file in in_folders.get(path) or [path]]
    if not all(file.suffix.lower() in triples.SUFFIXES and file.is_file() for file in files):
        return []
    if in_folders and not target:
        return files
    fellows = triples.in_folder(files[0].parent) if len(files) == 1 and not target else []
    return files if any(f in fellows or triples.is_graph(f, target) for f in files) else []


def _as_path(source: Given) -> _Located:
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
