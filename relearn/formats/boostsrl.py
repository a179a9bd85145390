"""BoostSRL's folders: facts, positives and negatives for training and for tests, and modes."""

import re
from pathlib import Path

from relearn.data.modes import INPUT
from relearn.data.task import Task
from relearn.formats.prolog import Role
from relearn.logic.source import Source, read_text

_PART = re.compile(r"(?i)(?:.*_)?(facts|pos|neg|bk|background)\.txt")
_ROLES: dict[str, Role] = {"pos": "positive", "neg": "negative"}
_QUOTED = r""""[^"\n]*"|'[^'\n]*'"""
_COMMENT = re.compile(rf"({_QUOTED})|//.*")
# Prolog would take these for variables, or could not read them.
_CONSTANT = re.compile(
    rf"({_QUOTED})|(?<![\w.\u0300-\u036f])((?:[^\W\da-z]|\d+(?!\d|[eE][-+]?\d+\b)[A-Za-z_])[\w\u0300-\u036f]*)"
)
_MODE = re.compile(
    r"(?m)^[ \t]*(?:mode:[ \t]*)?(\w+)\(((?:[ \t]*[-+#`@][ \t]*\w+[ \t]*,?)+)\)[ \t]*\."
)
_SETTING = re.compile(r"(?m)^[ \t]*(?!mode\b)([a-z]\w*)[ \t]*:(?!-).*")
_HARMLESS = "import", "useStdLogicVariables", "usePrologVariables", "okIfUnknown"


def part_of(path: Path) -> str | None:
    """What a file holds, if it is named as BoostSRL names them."""
    found = _PART.fullmatch(path.name)
    return found[1].lower().replace("bk", "background") if found else None


def folds_in(folder: Path) -> list[Path]:
    """The folders in it that have a part for training and one for tests."""
    inside = (
        f for f in folder.iterdir() if _parts(_inner(f, "train")) and _parts(_inner(f, "test"))
    )
    return sorted(inside, key=lambda each: (len(each.name), each.name))


def files_in(folder: Path, is_scored: bool) -> list[Path]:
    """A folder of folds stands for its first. Modes may lie up to two folders above."""
    for inner in folder, *folds_in(folder)[:1]:
        for place in inner, _inner(inner, "test" if is_scored else "train"):
            if found := _parts(place):
                above = (p for up in (place, *place.resolve().parents[:2]) for p in _texts(up))
                return [*found, *(p for p in above if part_of(p) == "background")]
    return []


def _inner(folder: Path, name: str) -> Path:
    """In any letter case."""
    return next((p for p in folder.glob("*") if p.name.lower() == name), folder / name)


def _texts(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("*.[tT][xX][tT]")) if path.name[0] != "."]


def _parts(folder: Path) -> list[Path]:
    files = [p for p in _texts(folder) if part_of(p) in ("facts", "pos", "neg")]
    return files if {"facts", "pos"} <= {*map(part_of, files)} else []


def read(path: Path, warnings: list[str]) -> tuple[Source, Role]:
    """As Prolog with the same lines. Modes become Aleph's, for the body."""
    text, part = _COMMENT.sub(lambda found: found[1] or "", read_text(path)), part_of(path)
    if part != "background":
        if ":-" not in text:
            text = _CONSTANT.sub(lambda found: found[1] or f"'{found[2]}'", text)
        return Source(str(path), text), _ROLES.get(part or "", "background")
    if idle := [name for name in dict.fromkeys(_SETTING.findall(text)) if name not in _HARMLESS]:
        warnings.append(f"{path}: BoostSRL's {', '.join(idle)} has no effect here.")

    def mode(found: re.Match[str]) -> str:
        return f":- modeb(*, {found[1]}({found[2].lower().translate(str.maketrans('`@', '-#'))}))."

    return Source(str(path), _MODE.sub(mode, _SETTING.sub("", text))), "background"


def settle_modes(task: Task) -> None:
    """The target's modes are for the head. BoostSRL's trees may deny any of the others."""
    declared = task.declarations
    own = {mode.predicate: mode for mode in declared.modes if mode.predicate in task.labelled}
    declared.heads += [mode.with_roles(INPUT * len(mode.roles)) for mode in own.values()]
    declared.modes = [mode for mode in declared.modes if mode.predicate not in own]
    declared.negation = True
