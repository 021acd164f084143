"""The optimality (KKT) conditions of a DualProblem.

With residuals r = targets - Kb, b is optimal when, within each sum, no variable that can rise has
a larger residual than one that can fall. The level between them is that sum's offset.
"""

import math
from typing import NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, finite


class Balance(NamedTuple):
    """How the variables of one sum stand. `top - bottom` is the violation, where positive."""

    top: float
    bottom: float
    offset: float
    n_free: int


@finite
def balance(residuals: Floats, beta: Floats, lower: Floats, upper: Floats) -> Balance:
    """The offset is the mean over free variables; with none, the middle of the interval."""
    top, bottom, total, n_free = -math.inf, math.inf, 0.0, 0
    for t in range(len(beta)):
        residual, rises, falls = residuals[t], beta[t] < upper[t], beta[t] > lower[t]
        high, low = residual if rises else -math.inf, residual if falls else math.inf
        top, bottom = high if high > top else top, low if low < bottom else bottom
        total += residual if rises & falls else 0.0
        n_free += rises & falls
    if n_free:
        return Balance(top, bottom, total / n_free, n_free)
    if math.isinf(top) or math.isinf(bottom):
        return Balance(top, bottom, bottom if math.isinf(top) else top, 0)
    return Balance(top, bottom, (top + bottom) / 2, 0)


@finite
def term_size(beta: Floats, rows: Indices, lengths: Floats) -> float:
    """A bound on sum(|b_j K_ij|) at any support vector i. Rounding errors are a share of it."""
    total = longest = 0.0
    for t in range(len(beta)):
        length = lengths[np.uint64(rows[t])] * (beta[t] != 0)
        total += abs(beta[t]) * length
        longest = length if length > longest else longest
    return total * longest


@compiled
def tolerance_unit(
    unit: float, two_sums: bool, offset_gap: float, variation: float, terms: float
) -> float:
    """What a tolerance is a share of. A `unit` of zero stands for a DualProblem's None.

    It is then the margin or, with one sum, how much Kb can vary, as far as float64 can tell.
    """
    if unit > 0:
        return unit
    if two_sums:
        return min(1.0, max(offset_gap / 2, 0.0))
    return min(1.0, terms, max(variation, 1e-5 * terms))
