"""Artificial novelties, for tuning a one-class model when the data has no real ones."""

from typing import Any

import numpy as np
from scipy import sparse

from svmlab.study.target import NORMAL, NOVEL

# The box reaches this share of each column's range past both ends, so that it is not all inside.
BOX_MARGIN = 0.1


def with_random_novelties(X: Any, seed: int) -> tuple[Any, np.ndarray]:
    """The rows, labelled normal, and then as many random ones, labelled novel.

    A region that keeps the first and rejects the second is a small one that still holds the data.
    """
    random = np.random.default_rng(seed)
    y = np.repeat([NORMAL, NOVEL], X.shape[0])
    if sparse.issparse(X):
        # A box would be dense, so scatter each row's own values over random columns.
        columns = random.integers(X.shape[1], size=X.nnz)
        scattered = sparse.csr_matrix((X.data, columns, X.indptr), shape=X.shape, copy=True)
        scattered.sum_duplicates()
        return sparse.vstack([X, scattered], format="csr"), y
    margin = BOX_MARGIN * np.ptp(X, axis=0)
    box = random.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, size=X.shape)
    return np.vstack([X, box]), y
