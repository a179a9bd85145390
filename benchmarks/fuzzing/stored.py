"""The readers of ARFF, C4.5 and model files."""

import json
import random
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import relearn
from benchmarks.fuzzing.cases import Files, Reader, spliced
from relearn.data.table import dense

STORED = Path(__file__).parents[2] / "tests" / "formats" / "stored"

_DENSE = rb"""% Boxes
@relation boxes
@attribute 'net weight' numeric
@attribute colour {red, 'pale blue',
  green}
@attribute note string
@attribute made date "yyyy-MM-dd'T'HH:mm"
@ATTRIBUTE fits {yes,no}
@data
1.5,red,'it\'s new',2024-01-31T10:00,yes
?,'pale blue',"a, b",?,no,{2.5}
-3e2, green, old, "2023-12-01T00:30", no % a comment
"""
_SPARSE = b"""@relation words
@attribute count integer
@attribute note string
@attribute seen date
@attribute fits {no,yes}
@data
{0 2, 1 'a b', 3 yes}
{2 2024-01-31T10:00:00}, {3}
{}
4,c,?,no
"""
_C45 = {
    "boxes.names": b"""yes, no. | the classes
weight: continuous.
colour: red, pale blue, a\\,b.
size: [ordered] small, large.
code: discrete 20.
note: ignore.
""",
    "boxes.data": b"1.5,red,small,x,a,yes.\n?,pale blue,large,y,b,no | why\n3,a\\,b,N/A,x,c,no\n",
}
_C50 = {
    "boxes.data": b"b1,2024/01/31,10:00:00,2.5,7\nb2,?,11:30:00,1,8.5\n",
    "boxes.names": b"""price.
name: label.
made: date.
hour: time.
weight: continuous.
price: continuous.
attributes excluded: hour.
""",
}
_ANY_TEXT = [b"\n", b"\r", b"\t", b" ", b",", b"?", b"\\", b"'", b'"', b"\0", b"\x1f", b"\x02"]
_ANY_TEXT += [b"\xef\xbb\xbf", "é²٣\u2028".encode(), b"-1", b"1e999", b"nan", b"9" * 20]
_OF_ARFF = b"@attribute @data @relation numeric string date relational { } % {0} {-1} yyyy MM Z"
_OF_C45 = b". : | := continuous discrete ignore label date timestamp N/A [ordered] class"
_OF_JSON = rb"{ } [ ] : null true NaN Infinity 0 .5 e9 \ud800 \u0000 ( ) :- \\+ A _"
_ODD = [None, True, False, "", "x", "\ud800", [], {}, [[]], [None], [{}], 0, 1, 2, -1, -2, 0.5]
_ODD += [255, 65_536, 2**31 - 1, 2**31, 2**53 - 1, 10**400, 1e308, -1e308, 5e-324, np.nan, np.inf]
_damage_text = spliced([*_ANY_TEXT, *_OF_JSON.split()])


def _read_table(folder: Path) -> None:
    [path] = (path for path in folder.iterdir() if path.suffix != ".names")
    dense(relearn.load(path).table.values[:])


def _models() -> list[Files]:
    paths = sorted(STORED.glob("*/model.json"))
    return [{f"{path.parent.name}.json": path.read_bytes()} for path in paths]


def _slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Each container and key within a value."""
    keys = value if isinstance(value, dict) else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from _slots(value[key])


def _changed(value: Any, draw: random.Random) -> Any:
    """Still of its type, so that it gets past the first checks."""
    match value:
        case bool():
            return not value
        case int() | float():
            return draw.choice([value + 1, value - 1, -value, 0, value * 2, value * 10**12])
        case str():
            return _damage_text(value.encode(errors="replace"), draw).decode(errors="replace")
        case list():
            return deepcopy(
                draw.choice([value[1:], value[:-1], value + value[-1:], value[::-1], []])
            )
    return value


def _nested(value: Any, draw: random.Random) -> Any:
    """Within itself, many times, if it is an object that holds a list; or else within lists."""
    lists = [key for key in value if type(value[key]) is list] if isinstance(value, dict) else []
    key, inner = lists and draw.choice(lists), value
    for _ in range(draw.choice([1, 1, 2, 10, 70])):
        inner = value | {key: [inner, *value[key][1:]]} if key else [inner]
    return inner


def _damage_model(data: bytes, draw: random.Random) -> bytes:
    if draw.random() < 0.1:
        return _damage_text(data, draw)
    document = json.loads(data)
    for _ in range(draw.choice([1, 1, 1, 2, 3])):
        parts = ["model", "model", "predictor", "predictor", "features", None]
        wanted, every = draw.choice(parts), [*_slots(document)]
        within = [slot for owner, key in every if key == wanted for slot in _slots(owner[key])]
        (owner, key), (other, other_key) = draw.choices(within or every, k=2)
        match draw.randrange(12):
            case 0:
                del owner[key]
            case 1:
                owner[key], other[other_key] = deepcopy(other[other_key]), deepcopy(owner[key])
            case 2:
                owner[key] = _nested(owner[key], draw)
            case 3 | 4:
                owner[key] = deepcopy(draw.choice(_ODD))
            case 5 | 6:
                owner[key] = json.loads(draw.choice(_seen().get(key) or ["0"]))
            case _:
                owner[key] = _changed(owner[key], draw)
    return json.dumps(document).encode()


@cache
def _seen() -> dict[str, list[str]]:
    """What each field holds in any of the samples, as JSON."""
    found: dict[str, list[str]] = {}
    for files in _models():
        for owner, key in _slots(json.loads(*files.values())):
            if isinstance(key, str):
                found.setdefault(key, []).append(json.dumps(owner[key]))
    return {key: sorted(set(values)) for key, values in found.items()}


@cache
def _questions(sample: str) -> Any:
    whole = relearn.load_model(STORED / sample / "model.json")
    return relearn.load(*sorted((STORED / sample).glob("input*")), for_model=whole)


def _use_model(folder: Path) -> None:
    """Absurd numbers may give absurd answers, and a model that opens may not suit the data."""
    [path] = folder.iterdir()
    with np.errstate(all="ignore"):
        model = relearn.load_model(path)
        with suppress(relearn.RelearnError):
            model.predictions(_questions(path.stem)).table()
        for form in ("text", "prolog", "sql", "equations", "dot", "json"):
            with suppress(relearn.RelearnError):
                model.export(form).encode()


READERS = {
    "arff": Reader(
        lambda: [{"boxes.arff": _DENSE}, {"words.arff": _SPARSE}],
        spliced([*_ANY_TEXT, *_OF_ARFF.split()]),
        _read_table,
    ),
    "c45": Reader(lambda: [_C45, _C50], spliced([*_ANY_TEXT, *_OF_C45.split()]), _read_table),
    "model": Reader(_models, _damage_model, _use_model),
}
