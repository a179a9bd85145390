"""Graphs as files of triples: a head, a relation and a tail on each line, between tabs."""

import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np

from relearn.data.graph import OPEN, HeldOut
from relearn.data.task import Examples, Task
from relearn.engine.jit import Ids
from relearn.engine.program import Program
from relearn.errors import Place, ReadError, RelearnError, did_you_mean
from relearn.formats.suffixes import files_in
from relearn.logic.source import read_text
from relearn.logic.terms import Predicate

SUFFIXES = ".txt", ".tsv", ".triples"
_ROLES = {"train": "train", "valid": "valid", "dev": "valid", "test": "test"}
_HEADER = re.compile(
    r"(?i)(head|subject|source|h|s)\s+(relation|predicate|r|p)\s+(tail|object|target|t|o)"
)
_GLANCE = 1 << 18


def _role(path: Path) -> str | None:
    found = re.search(r"(?:^|[^a-z])(train|valid|dev|test)", path.stem.lower())
    return _ROLES[found[1]] if found else None


def _rows(text: str) -> list[list[str]]:
    """One for each line."""
    mark = _mark(text)
    rows = [[*map(str.strip, line.strip().split(mark))] for line in text.split("\n")]
    return [[*map(_unquoted, row)] for row in rows] if '"' in text else rows


def _mark(text: str) -> str | None:
    """Tabs divide a line; or else semicolons, commas or spaces."""
    early = [line.strip() for line in text.split("\n", 50)[:50] if line.strip()]
    return next((m for m in "\t;," if 2 * sum(x.count(m) > 1 for x in early) > len(early)), None)


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def is_graph(path: Path, target: str | None) -> bool:
    """Three columns, where the first and the last share their values and the middle has others."""
    if path.suffix.lower() not in SUFFIXES[:2]:
        return path.suffix.lower() in SUFFIXES
    rows = [row for row in _rows(read_text(path, _GLANCE)) if any(row)]
    if len(triples := [row for row in rows if len(row) == 3]) <= 0.9 * len(rows):
        return False
    if any(row[2].endswith(").") for row in triples):  # Prolog
        return False
    heads, relations, tails = map(set, zip(*triples, strict=True))
    if target and (target in triples[0][::2] or re.fullmatch(r"c[123]", target)):
        return False
    is_words = not any(re.fullmatch(r"[-+.,\d]+|:-", name) for name in relations)
    shares = 5 * len(heads & tails) >= min(len(heads), len(tails)) > 2 and not relations & heads
    return bool(
        _HEADER.fullmatch("\t".join(triples[0]))
        or (is_words and shares and len(relations) < len(rows))
    )


def in_folder(folder: Path) -> list[Path]:
    files = [f for f in files_in(folder) if f.suffix.lower() in SUFFIXES and _role(f)]
    return files if any(_role(f) == "train" and is_graph(f, None) for f in files) else []


def load(named: Sequence[Path], target: str | None, ignore: Sequence[str], is_scored: bool) -> Task:
    """Files for validation and tests are never background. A lone one brings the others."""
    roles = {path: _role(path) for path in named}
    if len(named) == 1 and roles[named[0]] in ("valid", "test"):
        roles = {path: _role(path) for path in in_folder(named[0].parent)} | roles
    held = [path for path in named if roles[path] in ("valid", "test")]
    asked = [path for path in held if roles[path] == "test"] or held
    if is_scored and (unnamed := [path for path in named[1:] if roles[path] is None]):
        asked = unnamed[-1:]
    program = Program()
    triples = {path: _read(path, program) for path in roles}

    def of(paths: Sequence[Path]) -> Ids:
        return np.hstack([np.empty((3, 0), np.int32), *map(triples.__getitem__, paths)])

    facts = of(
        [path for path, role in roles.items() if role in ("train", None) and path not in asked]
    )
    is_open = (facts == program.symbols.intern(OPEN)).any(axis=0)
    questions, facts = np.hstack([of(asked), facts[:, is_open]]), facts[:, ~is_open]
    for relation in dict.fromkeys(facts[1].tolist()):
        program.add_facts(
            Predicate(str(program.symbols.term(relation)), 2), facts[::2, facts[1] == relation]
        )
    known = of(
        [path for path, role in roles.items() if role in ("valid", "test") and path not in asked]
    )
    task = Task(program, files=[*map(str, roles)], held_out=HeldOut(questions, known))
    task.named_target = _relation(target, program, "the target") if target else None
    task.ignored = frozenset(_relation(name, program, "what to ignore") for name in ignore)
    for predicate in program.definitions if is_scored else ():
        own = questions[::2, questions[1] == program.symbols.intern(predicate.name)]
        if own.size:  # for a model of one relation, which takes no triples
            task.labelled[predicate] = Examples(
                predicate, np.ascontiguousarray(own), np.ones(own.shape[1], np.bool_)
            )
    return task


def _relation(name: str, program: Program, role: str) -> Predicate:
    for predicate in Predicate(name, 2), Predicate(name.removesuffix("/2"), 2):
        if predicate in program.definitions:
            return predicate
    hint = did_you_mean(name, (predicate.name for predicate in program.definitions))
    raise RelearnError(f"{name}, named as {role}, is not a relation of the graph", hint=hint)


def _read(path: Path, program: Program) -> Ids:
    text = normalize("NFC", read_text(path))
    # Most files have nothing to strip, skip or refuse, and need no look at each line.
    data = np.frombuffer((text if text.endswith("\n") else f"{text}\n").encode(), np.uint8)
    ends = np.flatnonzero(np.concatenate([[True], data <= ord(" ")])) - 1
    is_plain = data[ends[1:]].tobytes() == b"\t\t\n" * (len(ends) // 3) and np.diff(ends).min() > 1
    is_plain = is_plain and OPEN not in text and '"' not in text and not _HEADER.match(text)
    if is_plain and (text.isascii() or not re.search(r"[^\S\t\n]", text)):
        return program.symbols.intern_atoms(data, ends).reshape(-1, 3).T
    return program.symbols.intern_all(_checked(path, text)).reshape(-1, 3).T


def _checked(path: Path, text: str) -> list[str]:
    cells = list[str]()
    for number, row in enumerate(_rows(text)):
        if not any(row) or (not cells and (len(row) == 1 or _HEADER.fullmatch("\t".join(row)))):
            continue
        if len(row) != 3 or not all(row) or row[1] == OPEN or row.count(OPEN) > 1:
            place = Place(str(path), number + 1, 1, text.split("\n")[number])
            hint = f"A line has a head, a relation and a tail, between tabs. One end may be {OPEN}."
            raise ReadError("this is not a triple", place, hint)
        cells += row
    return cells
