"""Choosing the block of variables that the next round improves."""

from svmlab.core.arrays import Indices
from svmlab.core.compiled import compiled
from svmlab.core.descent.state import LEVELS, Variables
from svmlab.core.optimality import Balance

TAKEN = 255


@compiled
def keep_free(variables: Variables, levels: Indices, candidates: Indices, most: int) -> int:
    """Take up to `most` free variables: all, or those among the `candidates`."""
    _, beta, lower, upper, _ = variables
    for t in range(len(levels)):
        levels[t] = 0
    taken = 0
    for k in range(len(candidates) or len(beta)):
        t = candidates[k] if len(candidates) else k
        if taken < most and lower[t] < beta[t] < upper[t]:
            levels[t] = TAKEN
            taken += 1
    return taken


@compiled
def take_worst(
    variables: Variables,
    start: int,
    stop: int,
    standing: Balance,
    quota: int,
    levels: Indices,
    counts: Indices,
) -> None:
    """Take from one sum's variables the `quota` that most want to rise, and as many to fall.

    A histogram finds them in two passes. It reaches as far below the violators as they reach
    above it, because the nearest of the others are the next to violate.
    """
    violation = standing.top - standing.bottom
    if not violation > 0:
        return
    beta, residuals = variables.beta[start:stop], variables.residuals[start:stop]
    lower, upper, own = variables.lower[start:stop], variables.upper[start:stop], levels[start:stop]
    middle, steepness = (standing.top + standing.bottom) / 2, (LEVELS - 2) / (2 * violation)
    for level in range(2 * LEVELS - 2):
        counts[level] = 0
    for t in range(len(beta)):
        lean = (residuals[t] - middle) * steepness
        rises = (beta[t] < upper[t]) & ((lean > 0) | (beta[t] <= lower[t]))
        level = int(max(0.0, min(LEVELS - 2.0, (lean if rises else -lean) + 0.75 * (LEVELS - 2))))
        own[t] = TAKEN if own[t] == TAKEN else 2 * level + rises
    for t in range(len(beta)):
        counts[own[t]] += 1
    # From here on, `counts` holds how many to take at each level.
    for side in range(2):
        left = quota
        for level in range(LEVELS - 2, -1, -1):
            counts[2 * level + side] = min(left, counts[2 * level + side]) if level else 0
            left -= counts[2 * level + side]
    counts[TAKEN] = 0
    for t in range(len(beta)):
        if counts[own[t]] > 0:
            counts[own[t]] -= 1
            own[t] = TAKEN


@compiled
def list_taken(levels: Indices, chosen: Indices) -> int:
    size = 0
    for t in range(len(levels)):
        if levels[t] == TAKEN:
            chosen[size] = t
            size += 1
    return size
