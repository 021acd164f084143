"""LIBSVM's five problems, squared slack and ranking, each posed as a DualProblem at C = 1.

Below, b is the vector of signed multipliers, w the rows' weights, and f = Kb + bias.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, final

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.bundle import Answers
from svmlab.core.problem import DualProblem
from svmlab.core.solution import RANKS, StopReason


class Formulation(ABC):
    """Poses a problem, and reads the model off its solution. It names no solver.

    `balanced` says that the multipliers sum to zero. `separates` says that y is a sign, and the
    rows that are +1 come first.
    """

    balanced: ClassVar[bool] = True
    separates: ClassVar[bool] = False

    @abstractmethod
    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        """The problem for these rows. Every weight is positive."""

    def level(self, y: Floats) -> float:
        """What `pose` took off the targets, and the bias gives back."""
        return 0.0

    def decode(self, answers: Answers) -> tuple[Floats, Floats]:
        """A factor and a bias for each problem and C: f = factor * Kb + bias + level."""
        return np.ones(answers.ranks.shape), answers.offsets.sum(axis=2) / 2


@final
@dataclass(frozen=True)
class Classification(Formulation):
    """Minimise b'Kb/2 - y'b over 0 <= y b <= C w, with sum(b) = 0."""

    separates: ClassVar[bool] = True

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        return DualProblem(rows, y, *_bounds(y, weights), split=len(y))


@final
@dataclass(frozen=True)
class SquaredClassification(Formulation):
    """Slack costs C w slack^2. Minimise b'Kb/2 + sum(b^2 / (4 C w)) - y'b over 0 <= y b, with
    sum(b) = 0."""

    separates: ClassVar[bool] = True

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        return DualProblem(
            rows, y, *_bounds(y, np.full(len(y), np.inf)), len(y), ridge=0.5 / weights
        )


@final
@dataclass(frozen=True)
class Ranking(Formulation):
    """Minimise b'Kb/2 - y'b over 0 <= b <= C w. Each row is a difference, to be scored above y.

    There is no bias, so no sum is fixed. One more variable, on a zero vector in the row after the
    last, takes up the sum at no cost: it never meets its limit.
    """

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        sides, limits = np.append(np.ones(len(y)), -1.0), np.append(weights, 2 * weights.sum())
        return DualProblem(
            np.append(rows, rows[-1] + 1), np.append(y, 0.0), *_bounds(sides, limits), len(sides)
        )


@final
@dataclass(frozen=True)
class NuClassification(Formulation):
    """Minimise b'Kb/2 over 0 <= y b <= w, where each class's y b sums to nu sum(w) / 2.

    The two sums' offsets put the margins at +-rho. Dividing by rho moves them to +-1.

    Where the smaller class cannot supply its sum, rho would grow without end. It is then held at
    1, which is plain classification at C = 1.
    """

    nu: float
    separates: ClassVar[bool] = True

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        split = int((y > 0).sum())
        smaller = min(weights[:split].sum(), weights[split:].sum())
        half = self.nu * weights.sum() / 2
        if half > smaller * (1 + 1e-12):
            return Classification().pose(rows, y, weights)
        half = min(half, smaller)
        return DualProblem(rows, np.zeros(len(y)), *_bounds(y, weights), split, (half, -half), None)

    def decode(self, answers: Answers) -> tuple[Floats, Floats]:
        positive, negative = answers.offsets.transpose(2, 0, 1)
        rho = (negative - positive) / 2
        has_margin = (rho > 0) & (answers.ranks != RANKS[StopReason.NOT_SEPARABLE])
        factors = 1 / np.where(has_margin, rho, 1.0)
        return factors, factors * (positive + negative) / 2


@dataclass(frozen=True)
class _Tube(Formulation):
    """Each b splits into a part in [0, C w] and a part in [-C w, 0]. On each, |b| is linear."""

    def level(self, y: Floats) -> float:
        return float(np.partition(y, len(y) // 2)[len(y) // 2])

    def _pose(
        self, rows: Indices, y: Floats, weights: Floats, epsilon: float, sums: tuple[float, ...]
    ) -> DualProblem:
        centred = y - self.level(y)
        sides = np.repeat([1.0, -1.0], len(y))
        return DualProblem(
            np.tile(rows, 2),
            np.tile(centred, 2) - epsilon * sides,
            *_bounds(sides, np.tile(weights, 2)),
            split=len(sides) // len(sums),
            sums=sums,
            unit=regression_unit(float(centred.std()) or 1.0),
        )


@final
@dataclass(frozen=True)
class Regression(_Tube):
    """Minimise b'Kb/2 - y'b + epsilon sum(|b|) over |b| <= C w, with sum(b) = 0."""

    epsilon: float

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        return self._pose(rows, y, weights, self.epsilon, (0.0,))


@final
@dataclass(frozen=True)
class NuRegression(_Tube):
    """Minimise b'Kb/2 - y'b over |b| <= C w, where each sign's parts sum to C nu sum(w) / 2."""

    nu: float

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        half = self.nu * weights.sum() / 2
        return self._pose(rows, y, weights, 0.0, (half, -half))


@final
@dataclass(frozen=True)
class Novelty(Formulation):
    """Minimise b'Kb/2 over 0 <= b <= w, with sum(b) = nu sum(w)."""

    nu: float
    balanced: ClassVar[bool] = False

    def pose(self, rows: Indices, y: Floats, weights: Floats) -> DualProblem:
        zeros = np.zeros(len(rows))
        return DualProblem(rows, zeros, zeros, weights, len(rows), (self.nu * weights.sum(),), None)

    def decode(self, answers: Answers) -> tuple[Floats, Floats]:
        # Rows on the boundary are inliers, whichever side the tolerance left them on. Only then
        # is nu a bound on the share of training outliers.
        factors, biases = super().decode(answers)
        return factors, biases + answers.doubts


def regression_unit(spread: float) -> float:
    """What tol is a share of: the targets' spread, but no looser than LIBSVM's absolute tolerance
    for as long as float64 can keep that."""
    return min(spread, max(1.0, 1e-6 * spread))


def nu_limits(sizes: Floats) -> Floats:
    """The largest feasible nu for each pair of classes."""
    first, second = (sizes[members] for members in np.triu_indices(len(sizes), 1))
    return 2 * np.minimum(first, second) / (first + second)


def _bounds(sides: Floats, weights: Floats) -> tuple[Floats, Floats]:
    reach = sides * weights
    return np.minimum(reach, 0.0), np.maximum(reach, 0.0)
