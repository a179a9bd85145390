"""The kernel that samples rows for a round of gradient boosting."""

import numpy as np

from relearn.engine.jit import Floats, Rows, kernel

_GLANCE = 4096  # rows from which to estimate the mean slope


@kernel
def draw_rows(
    truth: Floats,
    guess: Floats,
    weights: Floats,
    is_chance: bool,
    share: float,
    seed: int,
    amounts: Floats,
    rows: Rows,
    riders: Rows,
) -> int:
    """Draw about a share of the rows, those with a steep loss more often, and weigh them to match.

    Gives their number. The others become riders.
    """
    total, glanced = 1e-300, range(0, len(truth), 1 + len(truth) // _GLANCE)
    for row in glanced:
        total += abs(truth[row] - guess[row])
    mean = total / len(glanced)
    floor, scale = 0.25 * share if share < 1 else 1.0, 0.75 * share / mean
    for row in range(len(truth)):
        slope = truth[row] - guess[row]
        curve = max(guess[row] * (1 - guess[row]), 1e-6) if is_chance else 1.0
        chance = min(1.0, floor + scale * abs(slope))
        mixed = (row + seed) * 0x2545F4914F6CDD1D
        mixed = (mixed ^ (mixed >> 29 & 0x7FFFFFFFF)) * 0x5851F42D4C957F2D
        weight = weights[row] / chance * ((mixed >> 40 & 0xFFFFFF) < chance * 0x1000000)
        amounts[row, 0], amounts[row, 1] = slope * weight, curve * weight
    drawn = 0
    for row in range(len(truth)):
        rows[np.uint64(drawn)] = riders[np.uint64(row - drawn)] = row
        drawn += amounts[row, 1] > 0
    return drawn
