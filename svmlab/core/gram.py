"""The Gram contract: a kernel matrix, as a solver sees it. And its simplest form, the whole one."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, final

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices, spread_over
from svmlab.core.blocks import refuse_overflow
from svmlab.core.convexity import all_convex, group_matrices, scaled_block
from svmlab.core.held import HeldRows
from svmlab.core.loops import add_rows, gather
from svmlab.core.problem import DualProblem
from svmlab.core.sparse_rows import add_sparse_rows
from svmlab.core.thin import NEGLIGIBLE, thinned

SCREENED_ROWS = 200


class Gram(ABC):
    """K on some rows, within a budget in bytes.

    `magnitude` estimates the largest |K|, and `spread` the range of K. |K[i, j]| is at most about
    lengths[i] * lengths[j]. `add_rows` and the `held` rows may come from float32, or drop tiny
    entries, with each entry within `entry_error`. The rest is float64.
    A matrix that is too large to hold has no `held` rows, and is solved a `subset` at a time.
    If its entries are plain dot products, it offers the `vectors`.
    """

    size: int
    budget: int
    magnitude: float
    spread: float
    lengths: Floats
    positive_semidefinite: bool | None
    entry_error: float = 0.0
    held: HeldRows | None = None
    vectors: Any = None

    @abstractmethod
    def values(self, rows: Indices, columns: Indices) -> Floats:
        """K[rows][:, columns]."""

    @abstractmethod
    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        """K[at][:, rows] @ coefficients."""

    @abstractmethod
    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        """total += change @ K[rows]. `again` marks the rows that are likely to be needed again."""

    def hold(self, rows: Indices) -> None:  # noqa: B027
        """Bring these rows into `held`."""

    def subset(self, rows: Indices, room: Floats | None = None) -> "Gram":
        """K[rows][:, rows], able to hold every row. It may use `room` for them."""
        return WholeGram(self.values(rows, rows), self.positive_semidefinite, self.budget)

    def exact(self) -> "Gram":
        """This matrix with no `entry_error`. The caller stops using the old one."""
        return self

    def part(self, rows: Indices, budget: int) -> "Gram":
        """K[rows][:, rows], for problems that have this share of the budget."""
        return self.subset(rows)

    def focus(self, problem: DualProblem, budget: int) -> tuple[DualProblem, "Gram"]:
        """The same problem on a Gram that spends no work on rows outside it."""
        return problem, self

    def fitted(self, at: Indices, rows: Indices, beta: Floats) -> Floats:
        """K[at][:, rows] @ beta, with no work for zeros or for repeats in `at`."""
        distinct, repeats = np.unique(at, return_inverse=True)
        coefficients = np.bincount(rows, beta, self.size)
        support = np.flatnonzero(coefficients)
        return self.product(distinct, support, coefficients[support])[repeats]

    @property
    def convex(self) -> bool:
        """Whether a stationary point is the optimum: as the kernel declares, or a test shows."""
        if self.positive_semidefinite is None:
            self.positive_semidefinite = all_convex(self.test_matrices())
        return self.positive_semidefinite

    def test_matrices(self) -> Iterator[Floats]:
        return group_matrices(self.values, self.size, self.magnitude)

    def presume_convexity(self) -> None:
        """Go by a sample of the rows. An `optimal` on this Gram then awaits its certificate."""
        if self.positive_semidefinite is None:
            sample = scaled_block(
                self.values, spread_over(self.size, SCREENED_ROWS), self.magnitude
            )
            self.positive_semidefinite = all_convex([sample])


def row_lengths(diagonal: Floats, magnitude: float, positive_semidefinite: bool | None) -> Floats:
    """The lengths of the feature vectors, or one length for all where the diagonal hides them."""
    if positive_semidefinite is False or diagonal.min() < 0 or diagonal.max() < magnitude / 2:
        return np.full(len(diagonal), magnitude**0.5)
    return np.sqrt(diagonal)


@final
class WholeGram(Gram):
    """The whole matrix in float64. Many threads, folds and class pairs can share one."""

    def __init__(self, matrix: Floats, positive_semidefinite: bool | None, budget: int) -> None:
        self.matrix = matrix
        self.held: HeldRows = HeldRows.whole(matrix)
        self.size = len(matrix)
        self.budget = budget
        self.positive_semidefinite = positive_semidefinite
        sample = np.concatenate([self.held.diagonal, matrix[0], matrix[-1]])
        refuse_overflow(sample)
        low, high = float(sample.min()), float(sample.max())
        self.magnitude, self.spread = max(-low, high), high - low
        self.lengths = row_lengths(self.held.diagonal, self.magnitude, positive_semidefinite)

    def values(self, rows: Indices, columns: Indices) -> Floats:
        out = np.empty((len(rows), len(columns)))
        gather(self.matrix, rows, columns, out)
        return out

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        out = np.empty((len(at), *coefficients.shape[1:]))
        # By strips, which stay in cache between the gather and the product.
        height = max(16, 2**15 // max(len(rows), 1))
        for first in range(0, len(at), height):
            strip = slice(first, first + height)
            np.matmul(self.values(at[strip], rows), coefficients, out=out[strip])
        return out

    def fitted(self, at: Indices, rows: Indices, beta: Floats) -> Floats:
        # Gathering an entry costs as much as reading a cache line of them.
        if 16 * len(at) < self.size:
            return super().fitted(at, rows, beta)
        total, support = np.zeros(self.size), np.flatnonzero(beta)
        add_rows(total, self.matrix, rows[support], beta[support], at.min(), at.max() + 1)
        return total[at]

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        if self.entry_error:
            add_sparse_rows(total, self.held.neighbours, rows, change)
        else:
            add_rows(total, self.matrix, rows, change, 0, self.size)

    def thin(self) -> "WholeGram":
        """This matrix with its `neighbours`, if it is nearly diagonal."""
        if (neighbours := thinned(self.matrix)) is None:
            return self
        gram = copy.copy(self)
        gram.held = self.held._replace(neighbours=neighbours)
        gram.entry_error = NEGLIGIBLE * self.magnitude
        return gram

    def exact(self) -> "WholeGram":
        return (
            WholeGram(self.matrix, self.positive_semidefinite, self.budget)
            if self.entry_error
            else self
        )
