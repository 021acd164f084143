"""The Gaussian kernel."""

import math
from dataclasses import dataclass
from typing import Any, Self, final

import numpy as np

from svmlab.core.arrays import Floats, Rows, spread_over
from svmlab.core.axis import Axis
from svmlab.core.curves import LEAST_EXPONENT, Curve
from svmlab.core.errors import UserError
from svmlab.core.kernel import DistanceKernel, Kernel
from svmlab.core.points import Points
from svmlab.core.settings import check_gamma, check_number, resolve_gamma
from svmlab.registry import register


@register("rbf")
@final
@dataclass(frozen=True)
class RBF(DistanceKernel):
    """K(x, z) = exp(-gamma |x - z|^2). Give gamma or sigma: gamma = 1 / (2 sigma^2).

    With neither, gamma is "scale".
    """

    gamma: float | str | None = None
    sigma: float | None = None

    positive_semidefinite = True

    def __post_init__(self) -> None:
        if self.gamma is not None and self.sigma is not None:
            raise UserError("Give kernel.sigma or kernel.gamma, not both: each sets the other.")
        if self.gamma is not None:
            check_gamma(self.gamma)
        if self.sigma is not None:
            check_number("kernel.sigma", self.sigma, above=0)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """Widths in steps of two, around the median distance between rows."""
        sample = self.points(X[spread_over(X.shape[0], 256)], balanced=False)
        squares = sample.base(sample, slice(None))
        typical = math.sqrt(np.median(squares[squares > 0])) if squares.any() else 1.0
        values = tuple(typical * 2.0**k for k in range(2, -4, -1))
        return (Axis("sigma", values, (typical / 2**12, typical * 2**8), aliases=("gamma",)),)

    def resolved(self, X: Rows, weights: Floats) -> Self:
        if self.sigma is not None:
            return self
        gamma = "scale" if self.gamma is None else self.gamma
        return self.replace(gamma=resolve_gamma(gamma, X, weights))

    def settings(self) -> dict[str, Any]:
        if self.sigma is None and (self.gamma is None or isinstance(self.gamma, str)):
            return {"gamma": self.gamma or "scale"}
        sigma = self.sigma or (math.sqrt(0.5 / self._rate) if self._rate else math.inf)
        return {"sigma": sigma, "gamma": self._rate}

    def replace(self, **changes: Any) -> Self:
        return super().replace(**{"gamma": None, "sigma": None} | changes) if changes else self

    def from_base(self, base: Floats) -> Floats:
        return np.exp(-self._rate * base)

    def curve(self) -> Curve:
        return Curve.exp(-self._rate)

    def conditioned(self, points: Points) -> Kernel:
        sample = points.take(spread_over(len(points), 16))
        wide = self._rate * sample.base(sample, slice(None)).mean() < 0.5
        return _LessOne(self._rate) if wide else self

    def saturated(self, least_base: float) -> bool:
        return -self._rate * least_base <= LEAST_EXPONENT[np.dtype(np.float64)]

    @property
    def _rate(self) -> float:
        return 0.5 / self.sigma / self.sigma if self.sigma else float(self.gamma or 0.0)


@final
@dataclass(frozen=True)
class _LessOne(DistanceKernel):
    """K - 1. A wide kernel is nearly 1 everywhere, and would spend its digits on saying so."""

    gamma: float

    positive_semidefinite = True
    dropped_constant = 1.0

    def from_base(self, base: Floats) -> Floats:
        return np.expm1(-self.gamma * base)

    def curve(self) -> Curve:
        return Curve.exp(-self.gamma, less=1.0)
