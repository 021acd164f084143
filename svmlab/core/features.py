"""Features that give a kernel matrix, for the solvers that work with w itself."""

import sys

import numpy as np

from svmlab.core.arrays import Floats, Indices, tiles
from svmlab.core.errors import UserError
from svmlab.core.gram import Gram
from svmlab.core.workers import checkpoint

# A small problem is let through whatever the budget, which may be one share of many.
ALWAYS_ALLOWED_BYTES = 2**30
# A direction shorter, squared, than this share of the longest row is rounding error.
NEGLIGIBLE = 1e-13


def diagonal(gram: Gram, rows: Indices) -> Floats:
    """K[i, i] for each of these rows."""
    if gram.held is not None and (gram.held.slots[rows] >= 0).all() and not gram.entry_error:
        return gram.held.diagonal[rows]
    blocks = (gram.values(rows[some], rows[some]) for some in tiles(len(rows), 64))
    return np.concatenate([block.diagonal() for block in blocks])


def features(
    gram: Gram, rows: Indices, shift: Floats | None = None, most: int = sys.maxsize
) -> Floats:
    """F with F F' = K[rows][:, rows], by Cholesky steps on the longest remaining row.

    F has as many columns as K has rank, and only that many columns of K are computed. So a finite
    feature map comes back as itself, but for a rotation. With a `shift` s, the matrix is
    K[i, j] - s[i] - s[j]. It ends early at `most` columns.
    """
    n, shift = len(rows), np.zeros(len(rows)) if shift is None else shift
    left = diagonal(gram, rows) - 2 * shift
    floor, lines = NEGLIGIBLE * max(left.max(), gram.magnitude), np.empty((min(n, 64), n))
    for rank in range(n):
        checkpoint()
        pivot = int(left.argmax())
        if left[pivot] <= floor or rank == most:
            return lines[:rank].T
        if rank == len(lines):
            require_memory(32 * rank * n, gram, f"The features of {n:,} rows")
            lines = np.concatenate([lines, np.empty((min(rank, n - rank), n))])
        line = gram.values(rows[[pivot]], rows)[0] - shift - shift[pivot]
        lines[rank] = (line - lines[:rank, pivot] @ lines[:rank]) / np.sqrt(left[pivot])
        left -= lines[rank] ** 2
    return lines.T


def anchored_features(gram: Gram, rows: Indices, most: int = sys.maxsize) -> Floats:
    """`features` with their origin at the first row, which undoes any constant that K dropped."""
    first = gram.values(rows[:1], rows)[0]
    return features(gram, rows, first - first[0] / 2, most)


def require_memory(n_bytes: int, gram: Gram, what: str) -> None:
    if n_bytes > max(gram.budget, ALWAYS_ALLOWED_BYTES):
        raise UserError(
            f"{what} would take {n_bytes / 2**30:.1f} GB, which is over the memory budget. "
            "Use solver=smo, or raise the budget."
        )
