"""The smallest ball around some rows in feature space, whose radius bounds a margin's worth."""

import math

import numpy as np

from svmlab.core.arrays import Floats, Indices, spread_over
from svmlab.core.descent.driver import descend
from svmlab.core.features import diagonal
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem
from svmlab.core.solver import Limits

CORE_ROWS, ROUNDS = 600, 3
_LIMITS = Limits(tol=1e-6, max_iter=100 * CORE_ROWS)


def enclosing_radius(gram: Gram, rows: Indices) -> float:
    """The radius of a ball that holds every row: the least one, up to CORE_ROWS rows.

    Beyond that, the centre is the best for a core of the rows, which the farthest others join.
    """
    squares, core, least = diagonal(gram, rows), spread_over(len(rows), CORE_ROWS), math.inf
    for _ in range(ROUNDS):
        shares = _centre(gram.values(rows[core], rows[core]), gram.budget)
        core, shares = core[shares > 0], shares[shares > 0]
        products = gram.fitted(rows, rows[core], shares)
        distances = squares - 2 * products + shares @ products[core]
        least = min(least, distances.max())
        # No ball is smaller than the core's own.
        if least <= 1.002 * (shares @ distances[core]):
            break
        core = np.union1d(core, np.argsort(-distances)[: CORE_ROWS // 2])
    return math.sqrt(max(least, 0.0))


def _centre(K: Floats, budget: int) -> Floats:
    """The rows' shares b in the centre: minimise b'Kb - diag(K)'b over b >= 0, with sum(b) = 1."""
    n, squares = len(K), K.diagonal()
    unit = float((squares - 2 * K[0] + K[0, 0]).max()) or 1.0
    problem = DualProblem(np.arange(n), squares / 2, np.zeros(n), np.ones(n), n, (1.0,), unit)
    return descend(problem, [1.0], WholeGram(K, True, budget), _LIMITS).betas[0]
