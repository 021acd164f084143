"""Second-order SMO on a block, in float32, with loops that are branch-free and vectorise.

LLVM does not vectorise argmax, but it does an integer max, and non-negative floats order as their
bit patterns do. So each index rides in the low bits of its score.

float32 only steers here: the multipliers are float64, and the caller works out true residuals.
"""

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, inlined, vectorised
from svmlab.core.descent.state import LANES, LARGEST_BLOCK, Scratch, Variables
from svmlab.core.gram import HeldRows

f32, i32 = np.float32, np.int32
INDEX_BITS = i32(LARGEST_BLOCK - 1)
# Curvature below this share of its terms is rounding noise.
CURVATURE_FLOOR = f32(1e-6)
# Residuals are scaled so that the violators start within +-1.
RESIDUAL_FLOOR = f32(-4)


@inlined
def _best_index(bits: Indices) -> int:
    """Where the largest score is, or -1 if all are zero."""
    best = i32(0)
    for t in range(len(bits)):
        best = max(best, i32(i32(bits[t] & ~INDEX_BITS) | i32(t)))
    return best & INDEX_BITS if best > INDEX_BITS else -1


@inlined
def _score_partners(
    score: Floats, residuals: Floats, falls: Floats, diagonal: Floats, row: Floats, i: int
) -> None:
    """What a step with variable i would gain, for each variable that can fall."""
    top, own = residuals[i], diagonal[i]
    for t in range(len(score)):
        slope, terms = max(top - residuals[t], f32(0)) * falls[t], own + diagonal[t]
        floor = CURVATURE_FLOOR * abs(terms) + f32(1e-25)
        score[t] = slope * slope / max(terms - f32(2) * row[t], floor)


@inlined
def _none_below(level: float, residuals: Floats, falls: Floats) -> bool:
    below = i32(0)
    for t in range(len(residuals)):
        below = i32(below | i32((residuals[t] < f32(level)) & (falls[t] > 0)))
    return below == 0


@compiled
def _gather_row(
    out: Floats, source: Floats, rows: Indices, lean: Floats, own: float, scale: float
) -> None:
    for v in range(len(rows)):
        out[v] = (source[np.uint64(rows[v])] - lean[v] - own) * scale
    for v in range(len(rows), len(out)):
        out[v] = 0


@compiled
def _centre(held: HeldRows, rows: Indices, lean: Floats, out: Floats) -> float:
    """Move the feature space's origin to the block's shortest vector, and find a scale for it.

    That changes no step, and leaves float32's digits to the differences. Entry (u, v) becomes
    (K[u, v] - lean[u] - lean[v]) * scale. `out` gets the diagonal.
    """
    anchor, diagonal = rows[0], held.diagonal
    for row in rows:
        anchor = row if abs(diagonal[row]) < abs(diagonal[anchor]) else anchor
    largest = 1e-300
    for u in range(len(rows)):
        lean[u] = held.matrix[held.slots[anchor], rows[u]] - diagonal[anchor] / 2
        largest = max(largest, abs(diagonal[rows[u]] - 2 * lean[u]))
    for u in range(len(out)):
        out[u] = (diagonal[rows[u]] - 2 * lean[u]) / largest if u < len(rows) else 0
    return 1 / largest


@vectorised
def pair_steps(
    held: HeldRows,
    block: Variables,
    cut: int,
    violation: float,
    goal: float,
    most_steps: int,
    scratch: Scratch,
) -> int:
    """Improve the block until its violation is under `goal`. Returns the number of steps.

    The variables before `cut` are one sum, and the rest another. Residuals come less their offset.
    """
    rows, beta, lower, upper, _ = block
    size = len(rows)
    width = -(-size // LANES) * LANES
    vectors, lean, gathered = scratch.single_vectors, scratch.vectors[0], scratch.integers[0]
    score, bits = vectors[0][:width], scratch.single_bits[0][:width]
    residuals, curvatures = vectors[1][:width], vectors[2][:width]
    scale = _centre(held, rows, lean, curvatures)
    for t in range(width):
        residuals[t] = max(-1e15, min(1e15, block.residuals[t] / violation)) if t < size else 0
        gathered[t] = -1
        for group in range(2):
            member = t < size and (t >= cut) == group
            vectors[3 + group, t] = member and beta[t] < upper[t]
            vectors[5 + group, t] = member and beta[t] > lower[t]
    n_groups, n_gathered = 1 + (cut < size), 0
    steps = turns = idle = 0
    while steps < most_steps and idle < n_groups:
        group = turns & (n_groups - 1)
        turns += 1
        idle += 1
        rises, falls = vectors[3 + group][:width], vectors[5 + group][:width]
        for t in range(width):
            score[t] = max(residuals[t] - RESIDUAL_FLOOR, f32(0)) * rises[t]
        i = j = _best_index(bits)
        if i < 0 or _none_below(residuals[i] - goal / violation, residuals, falls):
            continue
        for partner in range(2):
            # Rows are gathered at first use: most blocks move only a few of their variables.
            if gathered[j] < 0:
                gathered[j] = n_gathered * width
                n_gathered += 1
                row = scratch.single_matrix[gathered[j] : gathered[j] + width]
                _gather_row(row, held.matrix[held.slots[rows[j]]], rows, lean, lean[j], scale)
            row_i = scratch.single_matrix[gathered[i] : gathered[i] + width]
            if not partner:
                _score_partners(score, residuals, falls, curvatures, row_i, i)
                j = _best_index(bits)
                if j < 0:
                    break
        if j < 0:
            continue
        row_j = scratch.single_matrix[gathered[j] : gathered[j] + width]
        terms = curvatures[i] + curvatures[j]
        curvature = max(terms - 2.0 * row_i[j], CURVATURE_FLOOR * abs(terms) + 1e-25)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        step = min((residuals[i] - residuals[j]) / curvature * (violation * scale), room_i, room_j)
        # Without bounds or curvature, steps compound. The caller must see them before they overflow.
        most_steps = 0 if step > 1e12 * violation * scale else most_steps
        beta[i] = upper[i] if step == room_i else beta[i] + step
        beta[j] = lower[j] if step == room_j else beta[j] - step
        rises[i], falls[i] = beta[i] < upper[i], beta[i] > lower[i]
        rises[j], falls[j] = beta[j] < upper[j], beta[j] > lower[j]
        scaled_step = f32(step / (violation * scale))
        for t in range(width):
            residuals[t] -= scaled_step * (row_i[t] - row_j[t])
        steps, idle = steps + 1, 0
    return steps
