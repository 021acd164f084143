"""A start for many variables on few features, by Newton's method on a smooth primal.

With squared slack or pairs, thousands of multipliers are tightly coupled there, and dual steps on
some of them at a time crawl.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lstsq
from scipy.linalg.lapack import dpstrf
from scipy.optimize import brentq

from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.core.features import ALWAYS_ALLOWED_BYTES, NEGLIGIBLE, anchored_features
from svmlab.core.gram import Gram
from svmlab.core.problem import DualProblem
from svmlab.core.workers import checkpoint

# Up to this many variables, exact steps take every free one at once.
FEW_VARIABLES = 1000
SAMPLE_ROWS, MOST_FEATURES = 500, 1024
MOST_STEPS = 50
# Up to this size, the dense product D F costs less than the overheads of sparse D.
DENSE_ENTRIES = 2**19


def few_features(gram: Gram, rows: Indices, n_variables: int) -> Floats | None:
    """The rows' features, if a sample of the rows has clearly fewer features than rows."""
    if n_variables <= FEW_VARIABLES or not gram.convex:
        return None
    sample = rows[spread_over(len(rows), SAMPLE_ROWS)]
    K = gram.values(sample, sample)
    rank = dpstrf(K - K[0] - K[:, :1] + K[0, 0], tol=NEGLIGIBLE * gram.magnitude)[2]
    if not 0 < rank < 0.8 * len(sample):
        return None
    most = min(MOST_FEATURES, max(gram.budget, ALWAYS_ALLOWED_BYTES) // (32 * len(rows)))
    F = anchored_features(gram, rows, most)
    return F if F.shape[1] < most else None


def squared_start(F: Floats, y: Floats, ridge: Floats) -> Floats:
    """The signed multipliers for squared slack, with a bias."""
    F, penalised = np.column_stack([F, np.ones(len(F))]), np.append(np.ones(F.shape[1]), 0.0)
    return y * _minimise(sparse.diags_array(y), F, penalised, 0 * penalised, ridge, np.inf)


def hinge_start(D: Any, F: Floats, limits: Floats, tol: float) -> Floats:
    """The multipliers for the hinge loss on the margins D F w, rounded ever less at its corner."""
    w, penalised = np.zeros(F.shape[1]), np.ones(F.shape[1])
    for width in np.geomspace(1, max(tol, 1e-6) / 4, 5):
        alpha = _minimise(D, F, penalised, w, width / limits, limits)
    return alpha


def if_useful(start: Floats, problem: DualProblem, gram: Gram) -> Floats | None:
    """On badly scaled features, rounding can leave a start that is worse than none."""
    beta = problem.feasible(start)
    gain = beta @ (problem.targets - gram.fitted(problem.rows, problem.rows, beta) / 2)
    return beta if gain > 0 else None


def _minimise(
    D: Any, F: Floats, penalised: Floats, w: Floats, ridge: Floats, limits: Floats | float
) -> Floats:
    """Move w to the minimum of |w|^2 / 2 plus a loss on each slack, 1 - D F w.

    The loss has the slope alpha = clip(slack / ridge, 0, limit). Returns those multipliers.
    """

    def multipliers(slacks: Floats) -> Floats:
        return np.clip(slacks / ridge, 0, limits)

    def slope(length: float) -> float:
        return penalised * (w + length * step) @ step - change @ multipliers(
            slacks - length * change
        )

    D, slacks = sparse.csr_array(D), 1 - D @ (F @ w)
    if D.shape[0] * F.shape[1] <= DENSE_ENTRIES:
        D, F = D @ F, np.eye(F.shape[1])
    for _ in range(MOST_STEPS):
        checkpoint()
        alpha = multipliers(slacks)
        curved = np.flatnonzero((alpha > 0) & (alpha < limits))
        bent = D[curved]
        hessian = np.diag(penalised) + F.T @ ((bent.T @ (bent / ridge[curved, None])) @ F)
        step = lstsq(hessian, (alpha @ D) @ F - penalised * w, lapack_driver="gelsy")[0]
        change = D @ (F @ step)
        if not slope(0) < 0:
            break
        length = 1.0 if slope(1) <= 0 else brentq(slope, 0, 1, rtol=1e-3, disp=False)
        w += length * step
        slacks -= length * change
        if np.abs(change).max() < 1e-10:
            break
    return multipliers(slacks)
