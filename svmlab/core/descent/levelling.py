"""A step of every variable at once, for a matrix that is nearly diagonal.

There nearly every variable is free, and pair steps would level the residuals two at a time. The
diagonal matrix of K's row sums is at least K, so the exact answer for that matrix is a safe step.
"""

import math

from svmlab.core.arrays import EPSILON, Floats
from svmlab.core.compiled import inlined, inner
from svmlab.core.descent.state import Job, State, Variables
from svmlab.core.sparse_rows import SparseRows, add_sparse_rows

MOST_TRIES = 40


@inlined
def _moved(beta: float, lower: float, upper: float, change: float) -> float:
    moved = beta + change
    moved = moved if moved > lower else lower
    return moved if moved < upper else upper


@inlined
def _offset(variables: Variables, group: slice, ease: Floats, offset: float) -> float:
    """The offset at which the group's changes add up to zero, by guarded Newton steps, or NaN."""
    _, beta, lower, upper, residuals = variables
    beta, lower, upper, residuals = beta[group], lower[group], upper[group], residuals[group]
    low, high, leap = -math.inf, math.inf, abs(offset) + 1
    for _ in range(MOST_TRIES):
        excess = slope = size = 0.0
        for t in range(len(beta)):
            moved = _moved(beta[t], lower[t], upper[t], (residuals[t] - offset) * ease[t])
            excess += moved - beta[t]
            size += abs(moved) + abs(beta[t])
            slope += ease[t] if (lower[t] < moved) & (moved < upper[t]) else 0.0
        if abs(excess) <= EPSILON * (size + slope * abs(offset)):
            return offset
        low, high = (offset, high) if excess > 0 else (low, offset)
        leap *= 2
        offset += excess / slope if slope else math.copysign(leap, excess)
        offset = offset if low < offset < high else (low + high) / 2
    return math.nan


@inlined
def measure_ease(state: State, neighbours: SparseRows) -> None:
    """One over each variable's sum of K on the problem's rows. It borrows `fitted`, at zero."""
    rows, present = state.variables.rows, state.fitted
    for row in rows:
        present[row] = 1
    for t in range(len(rows)):
        total = 0.0
        for entry in range(neighbours.starts[rows[t]], neighbours.starts[rows[t] + 1]):
            total += neighbours.values[entry] * present[neighbours.columns[entry]]
        state.ease[t] = 1 / total
    for row in rows:
        present[row] = 0


@inner
def level(job: Job, state: State, neighbours: SparseRows) -> None:
    now, (rows, beta, lower, upper, residuals) = state.progress[0], state.variables
    for start, stop, guess in (
        (0, job.split, now.offset),
        (job.split, len(beta), now.second_offset),
    ):
        offset = _offset(state.variables, slice(start, stop), state.ease[start:stop], guess)
        if not math.isfinite(offset):
            continue
        # The residuals are spent, and hold the changes until the next survey.
        for t in range(start, stop):
            moved = _moved(beta[t], lower[t], upper[t], (residuals[t] - offset) * state.ease[t])
            beta[t], residuals[t] = moved, moved - beta[t]
        add_sparse_rows(state.fitted, neighbours, rows[start:stop], residuals[start:stop])
    now.work += 32.0 * len(beta) + 4 * neighbours.starts[-1]
    now.iterations, now.levelled_from, now.fresh = now.iterations + 1, now.violation, False
