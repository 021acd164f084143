"""Choosing the variables that the next round improves."""

import numpy as np

from svmlab.core.arrays import Indices
from svmlab.core.compiled import compiled, finite, inner
from svmlab.core.descent.scratch import LEVELS
from svmlab.core.descent.state import State
from svmlab.core.optimality import Balance

TAKEN = 2 * LEVELS - 1


@finite
def _take_worst(
    state: State, group: slice, standing: Balance, keep_free: bool, quota: int, counts: Indices
) -> None:
    """Take from one sum's variables the `quota` that most want to rise, and as many to fall.

    A histogram finds them. It reaches as far below the violators as they reach above it, because
    the nearest of the others are the next to violate.
    """
    _, beta, lower, upper, residuals = state.variables
    beta, lower, upper, residuals = beta[group], lower[group], upper[group], residuals[group]
    levels, present, wanted = state.levels[group], counts[0], counts[1]
    violation = standing.top - standing.bottom
    middle = standing.bottom + violation / 2 if violation > 0 else 0.0
    steepness = (LEVELS - 2) / (2 * violation) if violation > 0 else 0.0
    for t in range(len(beta)):
        lean, can_rise, can_fall = residuals[t] - middle, beta[t] < upper[t], beta[t] > lower[t]
        rises = can_rise & ((lean > 0) | (not can_fall))
        height = (lean if rises else -lean) * steepness + 0.75 * (LEVELS - 2)
        rung = np.int32(max(0.0, min(height, LEVELS - 2.0))) * (violation > 0)
        levels[t] = TAKEN if keep_free & can_rise & can_fall else 2 * rung + rises
    for level in range(2 * LEVELS):
        present[level] = wanted[level] = counts[2, level] = 0
    for t in range(len(beta)):
        present[levels[t]] += 1
    for side in range(2):
        left = quota
        for level in range(2 * LEVELS - 4 + side, 1, -2):
            wanted[level] = min(left, present[level])
            left -= wanted[level]
    # Of a level with too many, take evenly spaced ones: neighbouring rows are often alike.
    for t in range(len(beta)):
        level = levels[t]
        if wanted[level]:
            counts[2, level] += wanted[level]
            if counts[2, level] >= present[level]:
                counts[2, level] -= present[level]
                levels[t] = TAKEN


@compiled
def select(
    state: State,
    split: int,
    first: Balance,
    second: Balance,
    keep_free: bool,
    others: int,
    counts: Indices,
) -> None:
    """Mark as TAKEN, in `levels`, every free variable if asked, and up to so many others."""
    n = len(state.levels)
    if others >= n:
        for t in range(n):
            state.levels[t] = TAKEN
        return
    quota = others // (4 if split < n else 2)
    for group in range(2 if split < n else 1):
        members = slice(split, n) if group else slice(0, split)
        _take_worst(state, members, second if group else first, keep_free, quota, counts)


@inner
def list_taken(levels: Indices, chosen: Indices) -> int:
    size = 0
    for t in range(len(levels)):
        if levels[t] == TAKEN:
            chosen[size] = t
            size += 1
    return size
