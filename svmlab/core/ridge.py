"""Squared slack: the hard margin on K plus a diagonal, which shrinks as C grows."""

from typing import final

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices
from svmlab.core.gram import Gram, WholeGram
from svmlab.core.problem import DualProblem


def absorb_ridge(problem: DualProblem, gram: Gram) -> tuple[DualProblem, Gram]:
    """The same problem with its ridge in the matrix, so that no solver need know of it."""
    if problem.ridge is None:
        return problem, gram
    n = len(problem)
    plain = DualProblem(np.arange(n), problem.targets, problem.lower, problem.upper, problem.split)
    ridged = RidgedGram(gram, problem.rows, problem.ridge)
    if gram.held is None:
        return plain, ridged
    return plain, WholeGram(ridged.values(plain.rows, plain.rows), gram.convex, gram.budget)


@final
class RidgedGram(Gram):
    """K[rows][:, rows] + diag(ridge), on a matrix that is too large to hold."""

    def __init__(self, source: Gram, rows: Indices, ridge: Floats) -> None:
        self._source, self._rows, self._ridge = source.exact(), rows, ridge
        self.size, self.budget = len(rows), source.budget
        self.positive_semidefinite = source.convex
        self.magnitude, self.spread = source.magnitude + ridge.max(), source.spread + ridge.max()
        self.lengths = np.sqrt(source.lengths[rows] ** 2 + ridge)

    def values(self, rows: Indices, columns: Indices) -> Floats:
        block = self._source.values(self._rows[rows], self._rows[columns])
        shared, down, across = np.intersect1d(rows, columns, return_indices=True)
        block[down, across] += self._ridge[shared]
        return block

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        own = np.zeros((self.size, *coefficients.shape[1:]))
        own[rows] = coefficients
        plain = self._source.product(self._rows[at], self._rows[rows], coefficients)
        return plain + (self._ridge[at] * own[at].T).T

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        plain = np.zeros(self._source.size)
        self._source.add_rows(plain, self._rows[rows], change, again)
        total += plain[self._rows] + self._ridge * np.bincount(rows, change, self.size)
