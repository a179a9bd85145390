"""Kernels that turn rows into points, and measure between points."""

from functools import partial

import numpy as np

from relearn.engine.jit import Floats, Ids, Longs, Rows, inlined, kernel

_FAR, _RUN = 1e6, 64
_in_any_order = partial(kernel, fastmath={"reassoc", "contract", "nsz"})


@kernel
def place(
    values: Floats,
    levels: Ids,
    origins: Floats,
    bends: Floats,
    centres: Floats,
    factors: Floats,
    marks: Floats,
    starts: Longs,
    out: np.ndarray,
) -> None:
    for row in range(len(values)):
        for n in range(len(levels)):
            x = values[row, n]
            if factors[n] <= 0:
                continue
            if not abs(x) < np.inf or (levels[n] and not 0 <= x < levels[n]):
                if marks[n] > 0:
                    out[row, starts[n + 1] - 1] = marks[n]
            elif levels[n]:
                out[row, starts[n] + int(x)] = factors[n]
            else:
                x = np.arcsinh((x - origins[n]) / bends[n]) if bends[n] > 0 else x
                out[row, starts[n]] = min(_FAR, max(-_FAR, (x - centres[n]) * factors[n]))


@inlined
def _insert(best: np.ndarray, places: Ids, value: float, place: int, slack: float) -> None:
    k = len(best) - 1
    while k and best[k - 1] > value + slack:
        best[k], places[k] = best[k - 1], places[k - 1]
        k -= 1
    best[k], places[k] = value, place


@kernel
def keep_least(
    tile: np.ndarray, offset: int, slacks: np.ndarray, best: np.ndarray, places: Ids
) -> None:
    """Each row of `best` stays sorted. Of values within its slack of each other, the first wins.

    Runs with nothing to offer are passed over in one sweep.
    """
    last = best.shape[1] - 1
    for row in range(len(tile)):
        cells, own, at = tile[row], best[row], places[row]
        for start in range(0, len(cells), _RUN):
            run, limit, below = cells[start : start + _RUN], own[last] - slacks[row], False
            for n in range(len(run)):
                below |= run[n] < limit
            for n in range(len(run) * below):
                if run[n] < own[last] - slacks[row]:
                    _insert(own, at, run[n], offset + start + n, slacks[row])


@_in_any_order
def measure(points: np.ndarray, stored: np.ndarray, places: Ids, out: Floats) -> None:
    for row in range(len(points)):
        for k in range(places.shape[1]):
            own, other, total = points[row], stored[places[row, k]], 0.0
            for n in range(len(own)):
                total += (np.float64(own[n]) - other[n]) ** 2
            out[row, k] = np.sqrt(total)


@kernel
def plant(points: np.ndarray, places: Ids, spans: Ids, boxes: np.ndarray) -> None:
    """Orders the points as a k-d tree. Node n has a span and a box, and children 2n and 2n + 1.

    SciPy's tree takes 1.3 to 2 times as long to search, and has to be imported.
    """
    spans[1, 1] = len(points)
    for node in range(1, len(spans)):
        start, end, axis, widest = spans[node, 0], spans[node, 1], 0, -1.0
        for n in range(points.shape[1]):
            low = high = points[start, n]
            for row in range(start, end):
                low, high = min(low, points[row, n]), max(high, points[row, n])
            boxes[node, 0, n], boxes[node, 1, n] = low, high
            if high - low > widest:
                axis, widest = n, high - low
        if 2 * node >= len(spans):
            continue
        middle, first, last = (start + end) // 2, start + 0, end - 1
        spans[2 * node, 0], spans[2 * node, 1] = start, middle
        spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, end
        while first < last:  # Hoare's selection of the median
            pivot, a, b = points[middle, axis], first, last
            while a <= b:
                while points[a, axis] < pivot:
                    a += 1
                while points[b, axis] > pivot:
                    b -= 1
                if a <= b:
                    for n in range(points.shape[1]):
                        points[a, n], points[b, n] = points[b, n], points[a, n]
                    places[a], places[b] = places[b], places[a]
                    a, b = a + 1, b - 1
            first, last = a if b < middle else first, b if middle < a else last


@inlined
def _to_box(point: np.ndarray, boxes: np.ndarray, node: int) -> float:
    total = 0.0
    for n in range(len(point)):
        x = np.float64(point[n])
        total += (x - min(max(point[n], boxes[node, 0, n]), boxes[node, 1, n])) ** 2
    return total


@kernel
def search(
    asked: np.ndarray,
    points: np.ndarray,
    places: Ids,
    spans: Ids,
    boxes: np.ndarray,
    stack: Floats,
    squares: Floats,
    found: Ids,
) -> None:
    """The `stack` has the nodes that are still to visit, each with how near its box is."""
    for row in range(len(asked)):
        point, best, depth = asked[row], squares[row], 1
        stack[0, 0], stack[0, 1] = 1, 0
        while depth:
            depth -= 1
            node, gap = int(stack[depth, 0]), stack[depth, 1]
            while 2 * node < len(spans) and gap < best[-1]:
                left, right = _to_box(point, boxes, 2 * node), _to_box(point, boxes, 2 * node + 1)
                node, gap = 2 * node + (right < left), min(left, right)
                stack[depth, 0], stack[depth, 1] = node ^ 1, max(left, right)
                depth += 1
            for other in range(spans[node, 0], spans[node, 1] if gap < best[-1] else 0):
                total = 0.0
                for n in range(len(point)):
                    total += (np.float64(point[n]) - points[other, n]) ** 2
                if total < best[-1]:
                    _insert(best, found[row], total, places[other], 0.0)


@kernel
def search_sparse(
    asked: np.ndarray,
    starts: Longs,
    rows: Rows,
    cells: np.ndarray,
    lengths: Floats,
    sums: Floats,
    squares: Floats,
    found: Ids,
) -> None:
    """The stored points are given by columns, with their squared lengths.

    All sums go in the order of the columns, so the distance between equal points is exactly 0.
    """
    for row in range(len(asked)):
        best, length = squares[row], 0.0
        for other in range(len(sums)):
            sums[other] = 0.0
        for column in range(asked.shape[1]):
            x = np.float64(asked[row, column])
            if x != 0:
                length += x * x
                for at in range(starts[column], starts[column + 1]):
                    sums[rows[at]] += x * cells[at]
        for other in range(len(sums)):
            total = max(0.0, length + lengths[other] - 2 * sums[other])
            if total < best[-1]:
                _insert(best, found[row], total, other, 0.0)
