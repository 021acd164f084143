"""The polynomial kernel."""

from dataclasses import dataclass
from typing import Self, final

from svmlab.core.arrays import Floats, Rows
from svmlab.core.axis import Axis
from svmlab.core.curves import Curve
from svmlab.core.kernel import DotKernel
from svmlab.core.settings import check_gamma, check_number, resolve_gamma
from svmlab.registry import register


@register("polynomial")
@final
@dataclass(frozen=True)
class Polynomial(DotKernel):
    """K(x, z) = (gamma x.z + coef0)^degree."""

    degree: int = 3
    gamma: float | str = 1.0
    coef0: float = 1.0

    def __post_init__(self) -> None:
        check_number("kernel.degree", self.degree, least=0, whole=True)
        check_gamma(self.gamma)
        check_number("kernel.coef0", self.coef0)

    @property
    def positive_semidefinite(self) -> bool | None:
        if self.coef0 >= 0 or self.degree == 0:
            return True
        # With degree 1 the bias absorbs coef0, though not inside a product of kernels.
        return None if self.degree == 1 else False

    def axes(self, X: Rows) -> tuple[Axis, ...]:
        return (Axis("degree", (1, 2, 3), limits=(1, 10), whole=True),)

    def resolved(self, X: Rows, weights: Floats) -> Self:
        return self.replace(gamma=resolve_gamma(self.gamma, X, weights))

    def from_base(self, base: Floats) -> Floats:
        return (base * float(self.gamma) + self.coef0) ** self.degree

    def curve(self) -> Curve | None:
        return Curve.power(float(self.gamma), self.coef0, self.degree)
