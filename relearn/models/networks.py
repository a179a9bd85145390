"""Networks of units: in layers, in a cascade, or round centres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from relearn.data.labels import Target
from relearn.data.table import Column, Matrix, side_by_side
from relearn.engine.jit import Floats
from relearn.errors import count, printable, some_of
from relearn.models.predictor import Scored
from relearn.models.size import Size
from relearn.models.vectors import Points, Scaling, squared_distances

Activation = Literal["relu", "tanh", "sigmoid", "elu", "radial"]


def _sigmoid(sums: Points) -> Points:
    sums[:] = 0.5 + 0.5 * np.tanh(0.5 * sums)
    return sums


def _elu(sums: Points) -> Points:
    return np.maximum(sums, np.expm1(np.minimum(sums, 0)), out=sums)


# Each works in place; and has its slope, in terms of what it gave.
ACTIVATIONS: dict[str, tuple[Callable[[Points], Points], Callable[[Points], np.ndarray]]] = {
    "relu": (lambda sums: np.maximum(sums, 0, out=sums), lambda out: out > 0),
    "tanh": (lambda sums: np.tanh(sums, out=sums), lambda out: 1 - out * out),
    "sigmoid": (_sigmoid, lambda out: out * (1 - out)),
    "elu": (_elu, lambda out: np.minimum(out + 1, 1)),
}


def through(layer: Points, points: Points, activation: str | None) -> Points:
    """A layer is (inputs + 1, units), with its biases last.

    A radial unit has its centre as weights, and in place of a bias how fast it falls from there.
    """
    if activation == "radial":
        return np.exp(squared_distances(points, layer[:-1].T) * -layer[-1])
    sums = points @ layer[:-1]
    sums += layer[-1]
    return ACTIVATIONS[activation][0](sums) if activation else sums


@dataclass(frozen=True)
class Network(Scored):
    """The last layer is linear. With `shortcuts`, each sees the inputs and all earlier units."""

    scaling: Scaling
    layers: tuple[Points, ...]
    activation: Activation
    classes: int
    shortcuts: bool = False

    def hidden(self, points: Points) -> Points:
        """What the last layer sees."""
        for layer in self.layers[:-1]:
            units = through(layer.astype(points.dtype, order="C"), points, self.activation)
            points = side_by_side([points, units]) if self.shortcuts else units
        return points

    def scores(self, values: Matrix) -> Floats:
        parts = self.scaling.in_blocks(values, max(map(len, self.layers)))
        # In double precision, so that a row's score does not depend on those beside it.
        last = self.layers[-1].astype(float)
        seen = (self.hidden(points.astype(float)) for points in parts)
        return np.vstack([through(last, each, None) for each in seen]).astype(float, copy=False)

    @property
    def used(self) -> set[int]:
        return self.scaling.used

    @property
    def size(self) -> Size:
        return Size(sum(layer.shape[1] for layer in self.layers), sum(x.size for x in self.layers))

    def summary(self) -> str:
        units = sum(layer.shape[1] for layer in self.layers[:-1])
        return (
            f"A network of {count(units, 'hidden unit')} and {count(self.size.literals, 'weight')}"
        )

    def text(self, columns: Sequence[Column], target: Target) -> str:
        names = some_of([printable(columns[n].name) for n in sorted(self.used)]) or "no column"
        sizes = [layer.shape[1] for layer in self.layers[:-1]]
        hidden = " then ".join(map(str, sizes))
        if self.shortcuts and self.activation != "radial":
            hidden = f"a cascade of {sum(sizes)}"
        lines = [f"Inputs: {self.scaling.width:,}, from {names}."]
        lines += [f"Hidden: {hidden} {self.activation} units."] * bool(sizes)
        return "\n".join([*lines, f"Output: {printable(target.name)}."])
