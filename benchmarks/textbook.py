"""A two-class SVM as textbooks hand it to cvxopt."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from cvxopt import matrix, solvers, spmatrix
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

QUIET = {"show_progress": False}


@dataclass
class Textbook:
    """The RBF dual with every matrix dense or, without `gamma`, the linear primal, sparse."""

    C: float
    gamma: float | None

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        sides = np.where(y == y.max(), 1.0, -1.0)
        (self._dual if self.gamma else self._primal)(X, sides)
        return self

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        features = rbf_kernel(X, self.rows, gamma=self.gamma) if self.gamma else X
        return features @ self.weights + self.bias

    def _dual(self, X: np.ndarray, y: np.ndarray) -> None:
        n, P = len(y), np.outer(y, y) * rbf_kernel(X, gamma=self.gamma)
        G, h = np.vstack([-np.eye(n), np.eye(n)]), np.repeat([0.0, self.C], n)
        found = solvers.qp(
            *map(matrix, (P, -np.ones(n), G, h, y[None], np.zeros(1))), options=QUIET
        )
        self.rows, self.weights, self.bias = X, y * np.ravel(found["x"]), found["y"][0]
        self.objective = -found["primal objective"]

    def _primal(self, X: np.ndarray, y: np.ndarray) -> None:
        (n, d), slack = X.shape, sparse.eye(len(y))
        margins = y[:, None] * np.column_stack([X, np.ones(n)])
        G = -sparse.bmat([[margins, slack], [None, slack]])
        P = sparse.diags(np.repeat([1.0, 0.0], [d, n + 1]))
        q, h = np.repeat([0.0, self.C], [d + 1, n]), np.repeat([-1.0, 0.0], n)
        found = solvers.qp(_sparse(P), matrix(q), _sparse(G), matrix(h), options=QUIET)
        self.weights, self.bias = np.ravel(found["x"][:d]), found["x"][d]


def _sparse(values: Any) -> Any:
    entries = values.tocoo()
    return spmatrix(entries.data, entries.row.tolist(), entries.col.tolist(), entries.shape)
