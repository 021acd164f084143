"""Second-order SMO on a block, in float32, as two branch-free vector loops a step.

LLVM does not vectorise argmax, but it does an integer max, and non-negative floats order as their
bit patterns do. So each index rides in the low bits of its score.

float32 only steers here: the multipliers are float64, and the caller works out true residuals.
"""

from typing import Any

import numpy as np

from svmlab.core.arrays import Floats
from svmlab.core.compiled import inlined
from svmlab.core.descent.pair_block import gather_row, power_of_two
from svmlab.core.descent.scratch import LANES, PairBlock
from svmlab.core.descent.state import LARGEST_BLOCK, Variables
from svmlab.core.held import HeldRows

f32, i32 = np.float32, np.int32
INDEX_BITS = i32(LARGEST_BLOCK - 1)
# Curvature below this share of its terms is rounding noise.
CURVATURE_FLOOR, TINY = f32(1e-6), f32(1e-25)
# Residuals are scaled so that the violators start within +-1.
RESIDUAL_FLOOR = f32(-2)
# Once steps start to zigzag, going this far past each pair's own optimum saves many of them.
OVERSHOOT = 1.6


@inlined
def _tagged(score: Any, index: int) -> Any:
    return i32(i32(score & ~INDEX_BITS) | i32(index))


@inlined
def _index(tagged: Any) -> int:
    return tagged & INDEX_BITS if tagged > INDEX_BITS else -1


@inlined
def _move(residuals: Floats, step: float, row_i: Floats, row_j: Floats, rises: Floats) -> int:
    """Update the residuals. Returns the variable that most wants to rise, or -1."""
    best = i32(0)
    for t in range(len(residuals)):
        residual = residuals[t] - f32(step) * (row_i[t] - row_j[t])
        residuals[t] = residual
        best = max(best, _tagged(f32((residual - RESIDUAL_FLOOR) * rises[t]).view(i32), t))
    return _index(best)


@inlined
def _partner(
    residuals: Floats, falls: Floats, diagonal: Floats, row: Floats, i: int, goal: float
) -> int:
    """The variable whose fall gains most with i's rise, or -1 if none violates by `goal`."""
    top, own, best = residuals[i], diagonal[i] * (f32(1) + CURVATURE_FLOOR) + TINY, i32(0)
    for t in range(len(residuals)):
        slope = f32((top - residuals[t]) * falls[t])
        curvature = f32(abs(own + diagonal[t] - f32(2) * row[t]))
        # A float's bits are nearly its logarithm, so this ranks slope^2 / curvature with no
        # division. A slope of zero or less gives a negative integer, and so is never the best.
        score = i32(i32(slope.view(i32) >> i32(1)) - i32(curvature.view(i32) >> i32(2)))
        best = max(best, _tagged(score, t))
    j, steepest = _index(best), i32(0)
    if j < 0 or top - residuals[j] >= goal:
        return j
    for t in range(len(residuals)):
        steepest = max(steepest, f32((top - residuals[t]) * falls[t]).view(i32))
    return j if steepest >= f32(goal).view(i32) else -1


@inlined
def pair_steps(
    held: HeldRows,
    block: PairBlock,
    variables: Variables,
    split: int,
    violation: float,
    goal: float,
    most_steps: int,
) -> int:
    """Improve the block until its violation is under `goal`. Returns the number of steps.

    `variables` are the block's own, with residuals less their offsets. Two sums take turns.
    """
    _, beta, lower, upper, _ = variables
    violation = power_of_two(violation)
    size, unit = len(beta), violation * block.shape[0].scale
    width, n_sums = -(-size // LANES) * LANES, 1
    residuals, diagonal, rises, falls = (
        block.residuals[:width],
        block.diagonal,
        block.rises,
        block.falls,
    )
    for t in range(width):
        residuals[t] = max(-1e15, min(1e15, variables.residuals[t] / violation)) if t < size else 0
        for group in range(2):
            member = t < size and (block.members[t] >= split) == group
            rises[group, t] = member and beta[t] < upper[t]
            falls[group, t] = member and beta[t] > lower[t]
            n_sums = 2 if member and group else n_sums
    steps = group = idle = 0
    row_i = row_j = diagonal
    step = 0.0
    while steps < most_steps and idle < n_sums:
        group, idle = (group + 1) & (n_sums - 1), idle + 1
        i, step = _move(residuals, step / unit, row_i, row_j, rises[group]), 0.0
        if i < 0:
            continue
        row_i = block.values[gather_row(block, held, i, width) :]
        j = _partner(residuals, falls[group], diagonal, row_i, i, goal / violation)
        if j < 0:
            continue
        row_j, terms = block.values[gather_row(block, held, j, width) :], diagonal[i] + diagonal[j]
        curvature = max(terms - 2.0 * row_i[j], CURVATURE_FLOOR * abs(terms) + TINY)
        reach = unit * (OVERSHOOT if steps > size else 1.0)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        step = min((residuals[i] - residuals[j]) / curvature * reach, room_i, room_j)
        beta[i] = upper[i] if step == room_i else beta[i] + step
        beta[j] = lower[j] if step == room_j else beta[j] - step
        rises[group, i], falls[group, i] = beta[i] < upper[i], beta[i] > lower[i]
        rises[group, j], falls[group, j] = beta[j] < upper[j], beta[j] > lower[j]
        steps, idle = steps + 1, 0
        # Without bounds or curvature, steps compound: the caller must see them before overflow.
        if step > 1e12 * unit:
            break
    return steps
