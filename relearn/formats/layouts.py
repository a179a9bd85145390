"""The files that a name or a folder stands for."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from relearn.errors import ReadError, did_you_mean, some_of
from relearn.formats import boostsrl
from relearn.formats.prolog import Role
from relearn.formats.suffixes import DATABASES, EITHER, PACKED, PARQUET, TABLES, files_in, sibling
from relearn.resources import bundled

ALEPH_EXAMPLES: dict[str, Role] = {".f": "positive", ".n": "negative"}
_POPPER_FILES = ("bk.pl", "bias.pl", "exs.pl")


def located(path: Path) -> Path:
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


def files_of(path: Path, is_scored: bool = False) -> Iterator[tuple[Path, bool]]:
    """The files that a source stands for, and whether each was named for its own content."""
    suffix = path.suffix.lower()
    if path.is_dir() and not (suffix in PARQUET and _is_in_parts(path)):
        for file in boostsrl.files_in(path, is_scored) or _task_in(path):
            yield from files_of(file) if file.suffix.lower() == ".b" else [(file, False)]
    elif suffix == ".names":
        if not (rows := sibling(path, ".data")):
            raise ReadError(f"there is no {path.stem}.data beside {path}")
        yield rows, True
    elif suffix == ".b":
        yield from (
            (file, False) for file in (path, *map(partial(sibling, path), ALEPH_EXAMPLES)) if file
        )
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
