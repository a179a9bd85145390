"""Damages sample files, and says which of the results a reader mishandles."""

import random
import signal
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from relearn.errors import RelearnError

Files = dict[str, bytes]  # by name
Damage = Callable[[bytes, random.Random], bytes]
_HANG_SECONDS = 20


class Reader(NamedTuple):
    """`use` reads the files in a folder, and puts what it gets to work."""

    samples: Callable[[], Sequence[Files]]
    damage: Damage
    use: Callable[[Path], object]


class Outcome(NamedTuple):
    """A `fault` is a traceback, a hang, or an error that names no file."""

    files: Files
    is_refused: bool = False
    fault: str | None = None


def spliced(pieces: Sequence[bytes]) -> Damage:
    """Cuts, repeats and swaps stretches, and puts in stray bytes and pieces of the syntax."""

    def damage(data: bytes, draw: random.Random) -> bytes:
        for _ in range(draw.choice([1, 1, 1, 2, 3, 8])):
            start, other = draw.randrange(len(data) + 1), draw.randrange(len(data) + 1)
            end = start + draw.choice([0, 0, 1, 1, 2, 5, 20, 200])
            choices = (
                b"",
                draw.choice(pieces),
                draw.choice(pieces),
                draw.choice(pieces) * draw.choice([2, 3, 50, 2000] if draw.random() < 0.1 else [2]),
                draw.randbytes(1),
                data[start:end] * 2,
                data[other : other + draw.choice([3, 10, 60])],
            )
            data = data[:start] + draw.choice(choices) + data[end:] * (draw.random() > 0.02)
        return data

    return damage


def _hang(*_: object) -> None:
    raise TimeoutError(f"no answer in {_HANG_SECONDS} s")


def outcomes(reader: Reader, numbers: range) -> Iterator[Outcome]:
    """Each number always gives the same damage, to one file of one sample."""
    samples, before = reader.samples(), signal.signal(signal.SIGVTALRM, _hang)
    try:
        for number in numbers:
            draw = random.Random(number)
            files = dict(draw.choice(samples))
            name = draw.choice([*files][: 1 + draw.randrange(len(files))])
            files[name] = reader.damage(files[name], draw)
            yield _outcome(reader, files)
    finally:
        signal.signal(signal.SIGVTALRM, before)


def _outcome(reader: Reader, files: Files) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        signal.setitimer(signal.ITIMER_VIRTUAL, _HANG_SECONDS)
        try:
            reader.use(Path(folder))
        except RelearnError as error:
            return Outcome(files, True, None if folder in str(error) else f"No place: {error}")
        except Exception:
            return Outcome(files, fault=traceback.format_exc(-3))
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return Outcome(files)
