"""A start for squared slack on many rows and few features, by Newton's method on the primal.

There, thousands of multipliers are free and tightly coupled, and steps on some of them crawl.
"""

import numpy as np
from scipy.linalg import lstsq

from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.core.features import ALWAYS_ALLOWED_BYTES, anchored_features
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.workers import checkpoint

# Up to this many rows, exact steps take every free multiplier at once.
FEW_ROWS = 1000
SAMPLE_ROWS, MOST_SAMPLE_RANK, MOST_RANK = 700, 600, 1024
MOST_STEPS = 50


def few_features(gram: Gram, rows: Indices) -> Floats | None:
    """The rows' features and a constant one, if the rows are many and the features few."""
    if len(rows) <= FEW_ROWS or not gram.convex:
        return None
    sample = rows[spread_over(len(rows), SAMPLE_ROWS)]
    if anchored_features(gram, sample, MOST_SAMPLE_RANK).shape[1] == MOST_SAMPLE_RANK:
        return None
    most = min(MOST_RANK, max(gram.budget, ALWAYS_ALLOWED_BYTES) // (32 * len(rows)))
    F = anchored_features(gram, rows, most)
    return None if F.shape[1] == most else np.column_stack([F, np.ones(len(rows))])


def newton_start(problem: DualProblem, F: Floats, near: Floats | None) -> Floats:
    """Minimise |w|^2 / 2 + sum(slack^2 / (2 ridge)). A multiplier is its slack over its ridge."""
    assert problem.ridge is not None
    y, prices = problem.targets, 1 / problem.ridge
    penalised = np.append(np.ones(F.shape[1] - 1), 0.0)

    def objective(u: Floats) -> float:
        return float(penalised @ u**2 + prices @ np.maximum(1 - y * (F @ u), 0) ** 2)

    u, short = np.zeros(F.shape[1]), np.ones(len(y), bool) if near is None else near != 0
    for _ in range(MOST_STEPS):
        checkpoint()
        # With the rows that have slack held fixed, this is least squares.
        roots = np.sqrt(prices[short])
        weighted = F[short] * roots[:, None]
        system = weighted.T @ weighted + np.diag(penalised)
        step = lstsq(system, (roots * y[short]) @ weighted, lapack_driver="gelsy")[0] - u
        length, before = 1.0, objective(u)
        while length > 1e-3 and objective(u + length * step) > before:
            length /= 2
        u += length * step
        short, earlier = y * (F @ u) < 1, short
        if length == 1 and np.array_equal(short, earlier):
            break
    return prices * (y - F @ u) * short
