"""The sigmoid kernel."""

from dataclasses import dataclass
from typing import Self, final

import numpy as np

from svmlab.core.arrays import Floats, Rows
from svmlab.core.axis import Axis
from svmlab.core.curves import Curve
from svmlab.core.kernel import DotKernel
from svmlab.core.settings import check_gamma, check_number, resolve_gamma
from svmlab.registry import register
from svmlab_plugins.kernels.norms import mean_squared_norm


@register("sigmoid")
@final
@dataclass(frozen=True)
class Sigmoid(DotKernel):
    """K(x, z) = tanh(gamma x.z + coef0). Its matrix often has negative eigenvalues."""

    gamma: float | str = "scale"
    coef0: float = 0.0

    positive_semidefinite = False

    def __post_init__(self) -> None:
        check_gamma(self.gamma)
        check_number("kernel.coef0", self.coef0)

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        """From nearly linear to where tanh flattens. With coef0 = 0 alone, K would be odd in x."""
        bend = 1 / mean_squared_norm(X)
        values = tuple(bend * 4.0**k for k in range(-3, 1))
        return (
            Axis("gamma", values, limits=(bend / 4**6, bend * 4**3)),
            Axis("coef0", (0, -1), limits=(-1, 0), whole=True),
        )

    def resolved(self, X: Rows, weights: Floats) -> Self:
        return self.replace(gamma=resolve_gamma(self.gamma, X, weights))

    def from_base(self, base: Floats) -> Floats:
        return np.tanh(base * float(self.gamma) + float(self.coef0))

    def curve(self) -> Curve:
        return Curve.tanh(float(self.gamma), self.coef0)
