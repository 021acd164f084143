"""Whether the dual problem on a matrix of unknown origin is convex, by Cholesky's method."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

import numpy as np
from scipy.linalg.lapack import dpotrf, spotrf

from svmlab.core.arrays import Floats, Indices, tiles
from svmlab.core.workers import checkpoint, parallel_map

# A matrix that was computed elsewhere may have passed through float32, or a file of six digits.
GIVEN_ROUNDING = 1e-6
MOST_FACTORED_ROWS = 2000
# Rows are dealt in this many runs to a group, since scattered entries are slow to read.
RUNS, STRIP = 8, 64

Values: TypeAlias = Callable[[Indices, Indices], Floats]


def group_matrices(values: Values, size: int, magnitude: float) -> Iterator[Floats]:
    """The matrices to test, in units of the largest entry.

    A large matrix is dealt into groups of rows, so that time stays linear and each row is tried.
    """
    n_groups = -(-size // MOST_FACTORED_ROWS)
    groups = np.arange(size) * RUNS * n_groups // size % n_groups
    for group in range(n_groups):
        yield scaled_block(values, np.flatnonzero(groups == group), magnitude)


def scaled_block(values: Values, rows: Indices, magnitude: float) -> Floats:
    """In float32, whose rounding is well within GIVEN_ROUNDING."""
    out = np.empty((len(rows), len(rows)), np.float32)

    def fill(strip: slice) -> None:
        block = values(rows[strip], rows)
        block *= 1 / (magnitude or 1.0)
        out[strip] = block

    with np.errstate(over="ignore"):
        parallel_map(fill, tiles(len(rows), STRIP))
    return out


def all_convex(matrices: Iterable[Floats]) -> bool:
    return all(map(_is_convex, matrices))


def _is_convex(block: Floats) -> bool:
    checkpoint()
    for some in tiles(len(block), STRIP):
        later = slice(some.start, None)
        if not np.abs(block[some, later] - block[later, some].T).max() <= 2 * GIVEN_ROUNDING:
            return False
    # Only steps that keep the sums count, and centring leaves just those.
    matrix = block - block.mean(axis=0, dtype=float)
    matrix -= matrix.mean(axis=1)[:, None]
    matrix.flat[:: len(block) + 1] += GIVEN_ROUNDING * len(block) ** 0.5
    # float32's own rounding is far less than that allowance. Only a failure is tried again.
    return any(
        factor(matrix.T.astype(real), lower=True, overwrite_a=True, clean=False)[1] == 0
        for factor, real in ((spotrf, np.float32), (dpotrf, np.float64))
    )
