"""Public tasks, in a folder with `popper/NAME/` and `aleph/NAME/`."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import relearn


@dataclass(frozen=True)
class PublicTask:
    folder: Path

    @property
    def name(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}"

    @property
    def is_noisy(self) -> bool:
        return self.folder.name.startswith("noisy")

    @property
    def background(self) -> Path:
        return next(self.folder.glob("*.b"), self.folder / "bk.pl")

    def sources(self, part: str, bias: bool = True) -> list[Path]:
        """For `split/train.pl` or `split/test.pl`; a task with no split has one set of examples."""
        extra = [self.folder / "bias.pl"] * bias + [self.folder / "split" / f"{part}.pl"]
        return [self.background, *(path for path in extra if path.exists())]

    def load(self, part: str, bias: bool = True) -> relearn.Task:
        return relearn.load(*self.sources(part, bias))


def public_tasks(data: Path, names: tuple[str, ...] = ()) -> list[PublicTask]:
    folders = [data / name for name in names] or [*data.glob("popper/*"), *data.glob("aleph/*")]
    return [PublicTask(folder) for folder in (folders if names else sorted(folders))]


def public_tables(data: Path) -> Iterator[tuple[str, relearn.TableTask]]:
    """Each of `tables/NAME/`, with its target where the files do not say."""
    targets = {"bank": "y", "titanic": "Survived", "winequality-red": "quality", "sms-spam": "c1"}
    for folder in sorted(set(data.glob("tables/*")) - {data / "tables/arff-edge"}):
        target = "class" if "monks" in folder.name else targets.get(folder.name)
        yield f"tables/{folder.name}", relearn.load(folder, target=target)
